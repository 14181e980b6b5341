#!/usr/bin/python3
"""Compares `symfold symbolize` with llvm-symbolizer at random addresses inside functions.

An address agrees if both give the same inline chain: as many frames, the same file and
line in each, and the same function. docs/verification.md explains the names that count as the same.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Frame(NamedTuple):
    function: str
    file: str
    line: int


class Symbol(NamedTuple):
    start: int
    size: int
    name: str


Chain = list[Frame]


@dataclass
class Comparison:
    total: int = 0
    inlined: int = 0  # addresses with more than one frame
    differences: Counter[str] = field(default_factory=Counter)
    spellings: Counter[str] = field(default_factory=Counter)  # of addresses that agree
    examples: dict[str, tuple[int, Chain, Chain]] = field(default_factory=dict)

    @property
    def percent(self) -> float:
        return 100 * (1 - sum(self.differences.values()) / self.total)


def output_of(*command: str | Path, addresses: list[int] | None = None) -> str:
    text = "".join(f"{address:#x}\n" for address in addresses or [])
    environment = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def has_magic(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def debug_file_of(path: Path) -> Path:
    """The installed debug file with this file's build id, or else the file itself."""
    if not has_magic(path, b"\x7fELF"):
        return path
    found = re.search(r"Build ID: (..)(\w+)", output_of("readelf", "-n", path))
    installed = Path(f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug") if found else path
    return installed if installed.exists() else path


def unsized_symbols(path: Path) -> list[Symbol]:
    """Those of a Mach-O or PE file, which reach to the next one. Mach-O's lose their underscore, and PE's are RVAs."""
    sections = output_of("llvm-objdump", "--section-headers", path)
    text = re.search(r"(?:__|\.)text +(\w+) (\w+)", sections)
    assert text, f"{path} has no code"
    first, end = int(text[2], 16), int(text[2], 16) + int(text[1], 16)
    base = re.search(r"ImageBase: (\w+)", output_of("llvm-readobj", "--file-headers", path))
    rows = (line.split(maxsplit=2) for line in output_of("llvm-nm", "-n", "--defined-only", path).splitlines())
    named = [(int(row[0], 16), row[2]) for row in rows if len(row) == 3 and first <= int(row[0], 16) < end]
    ends = dict(itertools.pairwise([*sorted({start for start, _ in named}), end]))
    if base:
        # Where the unwind table gives a function's end, the padding after it is left out.
        table = output_of("llvm-objdump", "--unwind-info", path) if "x86-64" in sections else ""
        for bounds in re.findall(r"Start Address: (\w+)\s+End Address: (\w+)", table):
            start, stop = (int(base[1], 16) + int(rva, 16) for rva in bounds)
            ends[start] = min(stop, ends.get(start, stop))
        return [Symbol(start - int(base[1], 16), ends[start] - start, name) for start, name in named]
    return [Symbol(start, ends[start] - start, name.removeprefix("_")) for start, name in named]


def function_symbols(path: Path) -> list[Symbol]:
    if not has_magic(path, b"\x7fELF"):
        return unsized_symbols(path)
    rows = (line.split() for line in output_of("nm", "-S", "--defined-only", path).splitlines())
    return [Symbol(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4 and row[2] in "tTWi"]


def random_addresses(symbols: list[Symbol], count: int, seed: int) -> list[int]:
    """Every byte of every function is equally likely."""
    generator = random.Random(seed)
    extents = sorted({(symbol.start, symbol.size) for symbol in symbols if symbol.size})
    chosen = generator.choices(extents, [size for _, size in extents], k=count)
    return [start + generator.randrange(size) for start, size in chosen]


def ask_symfold(binary: Path, path: Path, addresses: list[int], whole: bool) -> list[Chain]:
    with tempfile.TemporaryDirectory() as cache:
        if whole:
            output_of(binary, "cache", "add", "--cache", cache, path)
        options = ["--cache", cache, "--offline", "--no-demangle", "--format", "json"]
        rows = json.loads(output_of(binary, "symbolize", *options, path, addresses=addresses))["addresses"]
    return [[Frame(f["function"] or "", f["file"] or "", f["line"] or 0) for f in row["frames"]] for row in rows]


def ask_llvm(binary: str, path: Path, addresses: list[int], names: str) -> list[Chain]:
    options = ["--output-style=JSON", "--no-demangle", f"--functions={names}", f"--obj={path}"]
    options += ["--relative-address"] if has_magic(path, b"MZ") else []
    rows = map(json.loads, output_of(binary, *options, addresses=addresses).splitlines())
    chains = ([Frame(f["FunctionName"], f["FileName"], f["Line"]) for f in row["Symbol"]] for row in rows)
    # It gives one blank frame for an address of which it knows nothing.
    return [[] if chain == [Frame("", "", 0)] else chain for chain in chains]


def same_place(ours: Frame, theirs: Frame) -> bool:
    if not ours.file:
        # With no line table, llvm-symbolizer gives the name of the symbol's object file.
        return not theirs.line
    # It also puts a relative compilation directory before itself: ./malloc/./malloc/arena.c.
    repeated = theirs.file.removesuffix(ours.file)
    return ours.line == theirs.line and (
        os.path.normpath(ours.file) == os.path.normpath(theirs.file)
        or (repeated != theirs.file and ours.file.startswith(repeated))
    )


def spelling(ours: str, linkage: str, short: str, starts: dict[str, set[int]]) -> str | None:
    """How our name relates to llvm-symbolizer's two; None if it is another function's."""
    if ours == linkage:
        return ""
    if linkage.startswith(ours + "."):
        return "without the suffix of a compiler's copy"
    if ours == short:
        return "the source name, not the assembler label"
    if ours.endswith("::" + short):
        return "qualified by its namespace or class"
    if starts[ours] & starts[re.split("[@.]", linkage)[0]]:
        return "another symbol at the same address"
    if ours.startswith("_Z") and re.sub(r"([CD])[0-4]", r"\1", linkage).startswith(re.sub(r"([CD])[0-4]", r"\1", ours)):
        return "another variant of a constructor or destructor"
    return None


def compare(path: Path, count: int, symfold: Path, llvm: str, whole: bool = False, seed: int = 1) -> Comparison:
    symbols = function_symbols(path)
    starts: dict[str, set[int]] = defaultdict(set)
    for symbol in symbols:
        starts[symbol.name.partition("@")[0]].add(symbol.start)
        starts[symbol.name.partition(".")[0]].add(symbol.start)
    addresses = random_addresses(symbols, count, seed)
    answers = zip(
        addresses,
        ask_symfold(symfold, path, addresses, whole),
        ask_llvm(llvm, path, addresses, "linkage"),
        ask_llvm(llvm, path, addresses, "short"),
        strict=True,
    )
    result = Comparison(count)
    for address, ours, theirs, short in answers:
        kinds = {spelling(a.function, b.function, c.function, starts) for a, b, c in zip(ours, theirs, short)}
        result.inlined += len(ours) > 1
        if len(ours) != len(theirs):
            difference = "more frames" if len(ours) > len(theirs) else "fewer frames"
        elif not all(itertools.starmap(same_place, zip(ours, theirs))):
            difference = "another file or line"
        elif None in kinds:
            difference = "another function"
        else:
            result.spellings.update(kind for kind in kinds if kind)
            continue
        result.differences[difference] += 1
        result.examples.setdefault(difference, (address, ours, theirs))
    return result


def report(path: Path, result: Comparison) -> None:
    print(f"{path}: {result.percent:.3f}% of {result.total} addresses agree; {result.inlined} are in inlined code")
    for kind, count in result.spellings.most_common():
        print(f"  {count:6} agree, with a name that is {kind}")
    for kind, count in result.differences.most_common():
        address, ours, theirs = result.examples[kind]
        print(f"  {count:6} differ: {kind}, as at {address:#x}")
        for tool, chain in ("symfold", ours), ("llvm", theirs):
            for frame in chain:
                print(f"{tool:>16} {frame.function[:100]} at {frame.file}:{frame.line}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="ELF, thin Mach-O or PE files that have DWARF somewhere")
    parser.add_argument("--count", type=int, default=100_000, help="addresses in each file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--least", type=float, default=99.9, help="exit with 1 below this percentage")
    parser.add_argument("--whole", action="store_true", help="use a stored index, not one for just these addresses")
    parser.add_argument("--symfold", type=Path, default=ROOT / "build/symfold")
    parser.add_argument("--llvm-symbolizer", default="llvm-symbolizer")
    options = parser.parse_args()
    passed = True
    for path in options.files:
        result = compare(
            debug_file_of(path), options.count, options.symfold, options.llvm_symbolizer, options.whole, options.seed
        )
        report(path, result)
        passed &= result.percent >= options.least
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
