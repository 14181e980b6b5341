"""The contests for `record`."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path
from statistics import quantiles

from answers import require
from measure import ENVIRONMENT, Command, Unavailable, output_of
from targets import Contest, time_within
from workbench import BENCH, Workbench, tool

RATE = "1000"
ROUNDS = 11
# It is fixed, since an allowance that grew with the noise would let anything pass on a busy machine.
NOISE = 0.03


def build(bench: Workbench) -> list[str | Path]:
    """A fixed amount of work on two threads, without frame pointers. It prints how long that took."""
    program = bench.scratch / "busy"
    output_of(tool("gcc"), "-O2", "-g", "-fomit-frame-pointer", "-pthread", BENCH / "workloads/busy.c", "-o", program)
    return [program, str(100 * bench.scale)]


def ours(bench: Workbench, program: list[str | Path]) -> Command:
    options = ["-e", "cpu-clock", "-F", RATE, f"--cache={bench.cache}", f"--output={bench.scratch}/ours.data"]
    return Command("symfold record, to its top list", [bench.binary, "record", *options, "--", *program])


def perfs(bench: Workbench, program: list[str | Path]) -> list[str | Path]:
    words = ["record", "-N", "--no-bpf-event", "--call-graph", "dwarf", "-e", "cpu-clock", "-F", RATE]
    return [tool("perf"), *words, "-o", bench.scratch / "perfs.data", "--", *program]


def slows_no_more(program: list[str | Path], our: Command, their: Command) -> str:
    commands = (Command("the program", program), our, their)
    rounds = [[float(command.output()) for command in commands] for _ in range(ROUNDS)]
    # Other work on the machine only ever adds time, so the quicker runs show a recorder's own cost best.
    alone, under_ours, under_theirs = (quantiles(times)[0] for times in zip(*rounds))
    return require(
        under_ours <= under_theirs * (1 + NOISE),
        f"record: the program takes {alone:.3f} s alone, {under_ours:.3f} s under symfold and {under_theirs:.3f} s "
        f"under perf (lower quartiles of {ROUNDS} runs; {NOISE:.0%} more than under perf is allowed)",
    )


def is_small_and_whole(bench: Workbench) -> str:
    size, perfs_size = ((bench.scratch / name).stat().st_size for name in ("ours.data", "perfs.data"))
    info = json.loads(bench.ask("info", "--format=json", bench.scratch / "ours.data"))
    outcomes = {row["outcome"]: row["stacks"] for row in info["unwound"]}
    total, lost = sum(outcomes.values()), info["events_lost"]
    return require(
        20 * size <= perfs_size and not lost and outcomes["complete"] >= 0.98 * total,
        f"record: {size / 1e6:.2f} MB, which is 1/{perfs_size / size:.0f} of perf's file; "
        f"{lost} samples lost, and {outcomes['complete']} of {total} stacks whole",
    )


def beside_perf(bench: Workbench) -> Contest:
    program = build(bench)
    our, their = ours(bench, program), perfs(bench, program)
    script = 'data=$1; shift; "$@" && "$1" report --stdio --no-children -g none -i "$data"'
    to_top = Command("perf record --call-graph dwarf, perf report",
                     ["sh", "-c", script, "sh", bench.scratch / "perfs.data", *their])
    checks = [partial(slows_no_more, program, our, Command("perf record", their)), partial(is_small_and_whole, bench)]
    return Contest([time_within(our, to_top, 1)], [*checks])


def beside_samply(bench: Workbench) -> Contest:
    """samply shows its top list only in a browser, so its time ends with a profile that has its names."""
    words = [tool("samply"), "record", "--save-only", "--unstable-presymbolicate", "-r", RATE]
    words += ["-o", str(bench.scratch / "profile.json.gz"), "--"]
    trial = subprocess.run([*words, "true"], env=ENVIRONMENT, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if trial.returncode:
        reason = re.sub(r"\s+", " ", trial.stderr.strip().split("\n")[0])
        raise Unavailable(f"samply refuses to record on this machine: {reason}")
    program = build(bench)
    our = ours(bench, program)
    our.output()  # fills the cache
    return Contest([time_within(our, Command("samply record --save-only", [*words, *program]), 1.1)])
