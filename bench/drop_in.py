#!/usr/bin/python3
"""Compares symfold, started as llvm-symbolizer and as addr2line, with the real tools, byte for byte.

The addresses are random ones inside functions. docs/reference/symbolize.md explains the differences that remain.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import agreement
from measure import ENVIRONMENT

# Both print an address first, which tells the answers apart.
FLAGS = {"llvm-symbolizer": ["--addresses"], "addr2line": ["-aifC"]}
LEAST_PERCENT = 99


@dataclass
class Comparison:
    total: int
    differences: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)  # a line of ours, and theirs

    @property
    def percent(self) -> float:
        return 100 * (1 - self.differences.total() / self.total)

    def __str__(self) -> str:
        kinds = "".join(f"; {count} differ in {kind}" for kind, count in self.differences.most_common())
        return f"{self.percent:.3f}% of {self.total} answers are the same{kinds}"


def link_as(name: str, binary: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    if not (folder / name).exists():
        (folder / name).symlink_to(binary.resolve())
    return folder / name


def answers_of(words: Sequence[str | Path], addresses: list[int], cache: Path) -> list[list[str]]:
    text = "".join(f"{address:#x}\n" for address in addresses)
    environment = ENVIRONMENT | {"SYMFOLD_CACHE": str(cache)}
    output = subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout
    return [answer.splitlines() for answer in re.split(r"^(?=0x[0-9a-f]+$)", output, flags=re.MULTILINE)[1:]]


def first_difference(ours: list[str], theirs: list[str]) -> tuple[str, str, str]:
    """An answer is an address, and then a function and a place for each frame."""
    if len(ours) != len(theirs):
        return "the number of frames", " | ".join(ours), " | ".join(theirs)
    number, (own, other) = next((n, pair) for n, pair in enumerate(zip(ours, theirs)) if pair[0] != pair[1])
    same_file = own.split(":")[0] == other.split(":")[0]
    return "a name" if number % 2 else "a line or column" if same_file else "a file", own, other


def compare(name: str, binary: Path, path: Path, count: int) -> Comparison:
    addresses = agreement.random_addresses(agreement.function_symbols(path), count, seed=1)
    flags = [*FLAGS[name], "-e", str(path)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = answers_of([link_as(name, binary, scratch), *flags], addresses, scratch / "cache")
        theirs = answers_of([name, *flags], addresses, scratch / "cache")
    result = Comparison(count)
    for _, own, other in zip(addresses, ours, theirs, strict=True):
        if own != other:
            kind, own_line, other_line = first_difference(own, other)
            result.differences[kind] += 1
            result.examples.setdefault(kind, (f"{own[0]} {own_line}", f"{other[0]} {other_line}"))
    return result


def seconds_for_round_trips(words: Sequence[str | Path], addresses: list[int]) -> float:
    """Asks llvm-symbolizer's way, and waits for each answer. The first pass is not timed, so the tool is warm."""
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=ENVIRONMENT) as tool:
        assert tool.stdin and tool.stdout
        for _ in range(2):
            started = time.perf_counter()
            for address in addresses:
                tool.stdin.write(b"%#x\n" % address)
                answer = b""
                while not answer.endswith(b"\n\n"):
                    if not (piece := tool.stdout.read(65536)):
                        raise EOFError(f"{words} ended without an answer")
                    answer += piece
        return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a binary or a debug file")
    parser.add_argument("--count", type=int, default=100_000, help="of addresses in each (default: %(default)s)")
    parser.add_argument("--symfold", type=Path, default=agreement.ROOT / "build/symfold")
    options = parser.parse_args()
    holds = True
    for path in options.files:
        for name in FLAGS:
            result = compare(name, options.symfold, agreement.debug_file_of(path), options.count)
            holds &= result.percent >= LEAST_PERCENT
            print(f"{path.name}, as {name}: {result}")
            for kind, (ours, theirs) in result.examples.items():
                print(f"  {kind}:\n    ours:   {ours}\n    theirs: {theirs}")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
