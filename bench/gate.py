#!/usr/bin/python3
"""Measures how often diff's gates trip on real runs of one build, and whether they catch one slower line.

It loads the machine while it records. docs/verification.md has the method. Exits 1 if a target is missed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ENVIRONMENT

BENCH = Path(__file__).resolve().parent
RUNS, SIDE, MOST_FALSE_PERCENT = 30, 5, 5
LINE = "sum = sum * 31 + (uint8_t)text[i];"
SLOWER_LINE = "for (size_t k = 0; k < 4 + size % 2; k++) sum = (sum ^ sum >> 7) * 31 + (uint8_t)text[i];"
GATES = ["--fail-above=0", "--fail-slower=0"]
# Bursts of copying, of random length, which compete for the CPU and its caches.
LOAD = """
import random, time
while True:
    end = time.monotonic() + random.uniform(0, 1)
    while time.monotonic() < end:
        bytearray(1 << 25)[:]
    time.sleep(random.uniform(0, 0.5))
"""


@contextmanager
def loaded_machine(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def build(folder: Path, source: str) -> Path:
    folder.mkdir()
    (folder / "ledger.c").write_text(source)
    subprocess.run(["cc", "-O2", "-g", "-fno-omit-frame-pointer", "ledger.c", "-o", "ledger"], cwd=folder, check=True)
    return folder / "ledger"


def record(program: Path, number: int) -> Path:
    trace = program.with_name(f"{number}.data")
    options = ["-q", "--buildid-mmap", "--no-buildid-cache", "--no-bpf-event", "-g", "-e", "cpu-clock:u"]
    words = ["perf", "record", *options, "-o", str(trace), str(program)]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    return trace


class Symfold:
    def __init__(self, binary: Path, cache: Path):
        self.binary, self.cache = binary, cache

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.binary, *words, "--cache", self.cache]
        done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        return done

    def folded(self, trace: Path) -> Path:
        """Folded stacks give the same counts, and are quicker to read many times."""
        self.run("folded", "--weight=samples", trace, "-o", trace.with_suffix(".folded"))
        return trace.with_suffix(".folded")

    def trips(self, before: list[Path], after: list[Path]) -> bool:
        return self.run("diff", *before, "--vs", *after, *GATES).returncode == 3


def measure(symfold: Symfold, scratch: Path, splits: int, load: int) -> bool:
    source = (BENCH / "workloads/ledger.c").read_text()
    slower_source = "// An edit above moves every line.\n" + source.replace(LINE, SLOWER_LINE)
    plain, slower = build(scratch / "plain", source), build(scratch / "slower", slower_source)
    traces, slower_traces = [], []
    with loaded_machine(load):
        for number in range(RUNS):
            traces.append(record(plain, number))
            if number % (RUNS // SIDE) == 0:
                slower_traces.append(record(slower, number))
    runs, slower_runs = ([symfold.folded(trace) for trace in side] for side in (traces, slower_traces))

    generator = random.Random(1)
    draws = [generator.sample(runs, 2 * SIDE) for _ in range(splits)]
    false_alarms = sum(symfold.trips(draw[:SIDE], draw[SIDE:]) for draw in draws)
    single_alarms = sum(symfold.trips(draw[:1], draw[-1:]) for draw in draws)
    caught = sum(symfold.trips(draw[:SIDE], slower_runs) for draw in draws)
    neighbours = traces[:: RUNS // SIDE]
    done = symfold.run("diff", *neighbours, "--vs", *slower_traces, "--by=line", "--format=json", *GATES)
    result = json.loads(done.stdout)
    first = result["rows"][0]
    print(f"A run takes {result['total_before'] / 1e6:.0f} ms of CPU time.")
    print(f"One build, {SIDE} runs a side: {false_alarms} of {splits} splits trip a gate.")
    print(f"One build, one run a side: {single_alarms} of {splits} pairs trip a gate.")
    print(f"The slower build: caught against {caught} of {splits} baselines.")
    print(
        f"--by line: {Path(first['name']).name} went from {first['exclusive_percent_before']}% "
        f"to {first['exclusive_percent_after']}%: {first['text']}"
    )
    is_named = first["text"] == SLOWER_LINE and first["trips_gate"]
    return 100 * false_alarms <= MOST_FALSE_PERCENT * splits and is_named


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--symfold", type=Path, default=BENCH.parent / "build/symfold", help="the program to measure")
    parser.add_argument("--splits", type=int, default=200, help="how many to draw (default: %(default)s)")
    parser.add_argument("--load", type=int, default=2, help="how many processes compete (default: %(default)s)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        symfold = Symfold(options.symfold.resolve(), Path(folder, "cache"))
        return 0 if measure(symfold, Path(folder), options.splits, options.load) else 1


if __name__ == "__main__":
    sys.exit(main())
