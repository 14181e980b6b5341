#!/usr/bin/env python3
"""Compares the user stacks that symfold unwinds with those of `perf script --no-inline`.

Only stacks that perf unwinds to a thread's entry point count. Frames are equal if
their modules and file offsets are. Exits 1 if under 99% of a trace's stacks agree.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from measure import output_of

Stack = list[tuple[str, int]]

ENTRY_POINTS = {"_start", "_dl_start_user", "clone", "clone3", "__clone", "__clone3", "thread_start"}
PERF_FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")
KERNEL_START = 1 << 63
LEAST_AGREEMENT = 0.99


def perf_stacks(trace: Path) -> Iterator[tuple[Stack, bool]]:
    """Each sample's user frames, leaf first, and whether they reach an entry point."""
    text = output_of("perf", "script", "--no-inline", "-F", "tid,ip,sym,dso", "-i", trace)
    for sample in filter(str.strip, text.split("\n\n")):
        frames = [frame for frame in map(PERF_FRAME.fullmatch, sample.splitlines()) if frame]
        user = [frame for frame in frames if int(frame[1], 16) < KERNEL_START]
        stack = [(Path(frame[3]).name, int(frame[1], 16)) for frame in user]
        yield stack, bool(user) and user[-1][2] in ENTRY_POINTS


def symfold_stacks(symfold: Path, trace: Path) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory() as cache:
        text = output_of(symfold, "samples", "--cache", cache, "--no-inlines", "--format=json", trace)
    for sample in json.loads(text)["samples"]:
        frames = [(frame["module"], int(frame["offset"], 16)) for frame in sample["frames"] if frame["module"]]
        yield [frame for frame in frames if frame[1] < KERNEL_START]


def describe(stack: Stack) -> str:
    return " ".join(f"{module}+{offset:#x}" for module, offset in stack)


@dataclass
class Comparison:
    total: int = 0
    whole: int = 0  # stacks that perf unwinds to the end
    differences: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def share(self) -> float:
        return (self.whole - self.differences.total()) / (self.whole or 1)

    @property
    def passes(self) -> bool:
        return self.share >= LEAST_AGREEMENT

    def __str__(self) -> str:
        return f"perf unwinds {self.whole} of {self.total} stacks to the end, and {self.share:.3%} of those agree"


def compare(symfold: Path, trace: Path) -> Comparison:
    result = Comparison()
    for (theirs, is_whole), ours in zip(perf_stacks(trace), symfold_stacks(symfold, trace), strict=True):
        result.total += 1
        result.whole += is_whole
        if is_whole and ours != theirs:
            result.differences[describe(theirs), describe(ours)] += 1
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, help="recorded with --call-graph dwarf, one event each")
    parser.add_argument("--symfold", type=Path, default=Path(__file__).resolve().parents[1] / "build/symfold")
    parser.add_argument("--examples", type=int, default=3, help="differences to show for each trace")
    options = parser.parse_args()
    passed = True
    for trace in options.traces:
        result = compare(options.symfold, trace)
        print(f"{trace}: {result}")
        for (their_text, our_text), count in result.differences.most_common(options.examples):
            print(f"  {count} times\n    perf:    {their_text}\n    symfold: {our_text}")
        passed &= result.passes
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
