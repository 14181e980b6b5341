"""Time and memory at one and at ten times the size, on constructed traces whose answers are known."""

import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import answers
from make_perf import EXIT, FORK, Recorder, jitdump, recording
from measure import Command, Unavailable
from targets import Contest, memory_within, time_within, times_as_fast
from workbench import Workbench

PID, CODE, PAGE, METHOD_BYTES = 100, 0x7F0000000000, 4096, 32
FUNCTIONS, DEPTH, SAMPLE_BYTES = 1000, 30, 296
# Ten times the size in this many times the time is about linear; a quadratic step would show as 100.
ABOUT_LINEAR = 15


class Case(NamedTuple):
    traces: list[Path]
    stacks: int
    samples: int


def method_address(number: int) -> int:
    return CODE + METHOD_BYTES * number + 1


@contextmanager
def jit_program(path: Path, methods: int, pipe_form: bool = False) -> Iterator[Recorder]:
    """A process whose methods are named by a perf map beside the trace."""
    lines = (f"{CODE + METHOD_BYTES * number:x} {METHOD_BYTES:x} method{number}\n" for number in range(methods))
    (path.parent / "tmp").mkdir(exist_ok=True)
    (path.parent / f"tmp/perf-{PID}.map").write_text("".join(lines))
    with recording(path, pipe_form) as recorder:
        recorder.name(PID, "app")
        recorder.map(PID, CODE, methods * METHOD_BYTES, "//anon")
        yield recorder


def distinct_stacks(count: int, depth: int) -> list[list[int]]:
    """Two frames in the middle tell them apart, and their callers come from a few paths."""
    chance = random.Random(1)
    addresses = [method_address(number) for number in range(FUNCTIONS)]
    paths = [chance.choices(addresses, k=depth // 2 - 1) for _ in range(100)]
    return [
        [*chance.choice(paths), addresses[number % FUNCTIONS], addresses[number // FUNCTIONS], *chance.choice(paths)]
        for number in range(count)
    ]


def repeated(path: Path, stacks: int, depth: int, rounds: int, pipe_form: bool = False) -> Case:
    with jit_program(path, FUNCTIONS, pipe_form) as recorder:
        recorder.repeat_samples(PID, distinct_stacks(stacks, depth), rounds)
    return Case([path], stacks, stacks * rounds)


def samples(path: Path, count: int, pipe_form: bool = False) -> Case:
    if shutil.disk_usage(path.parent).free < 2 * count * SAMPLE_BYTES:
        raise Unavailable(f"{path.parent} has too little room for {count * SAMPLE_BYTES >> 20} MiB")
    return repeated(path, 10_000, DEPTH, count // 10_000, pipe_form)


def depth(path: Path, count: int) -> Case:
    return repeated(path, 5000, count, 4)


def stacks(path: Path, count: int) -> Case:
    return repeated(path, count, DEPTH, 2)


def processes(path: Path, count: int) -> Case:
    """Each forks from one parent, maps a library and generated code with no perf map, runs and exits."""
    with recording(path) as recorder:
        for number in range(20):
            recorder.map(PID, CODE + number * PAGE, PAGE, f"/gone/lib{number}.so")
        for pid in range(PID + 1, PID + 1 + count):
            recorder.task(FORK, pid, PID)
            recorder.name(pid, f"child{pid}")
            recorder.map(pid, CODE - PAGE, PAGE, "/gone/child")
            recorder.map(pid, CODE - 2 * PAGE, PAGE, "//anon")
            for number in range(5):
                recorder.sample(pid, [CODE - 2 * PAGE + 1, CODE + number * PAGE + 1, CODE - PAGE + 1])
            recorder.task(EXIT, pid, PID)
            recorder.end_round()
    return Case([path], 5 * count, 5 * count)


def mappings(path: Path, count: int) -> Case:
    """Pieces of one file, in random order."""
    with recording(path) as recorder:
        for number in random.Random(1).sample(range(count), count):
            recorder.map(PID, CODE + 2 * number * PAGE, PAGE, "/gone/app", number * PAGE)
            recorder.sample(PID, [CODE + 2 * number * PAGE + 1])
    return Case([path], 1, count)


def modules(path: Path, count: int) -> Case:
    """Each is searched for, and not found."""
    with recording(path) as recorder:
        for number in range(count):
            build_id = random.Random(number).randbytes(20)
            recorder.map(PID, CODE + number * PAGE, PAGE, f"/gone/lib{number}.so", build_id=build_id)
            recorder.sample(PID, [CODE + number * PAGE + 1])
    return Case([path], count, count)


def mapped_methods(path: Path, count: int) -> Case:
    with jit_program(path, count) as recorder:
        recorder.repeat_samples(PID, [[method_address(number)] for number in range(count)], 1)
    return Case([path], count, count)


def dumped_methods(path: Path, count: int) -> Case:
    """Each address is used for two methods in turn."""
    methods = []
    with recording(path) as recorder:
        recorder.map(PID, CODE - PAGE, PAGE, f"/jit-{PID}.dump")
        recorder.map(PID, CODE, count * METHOD_BYTES, "//anon")
        for number in range(count):
            address = method_address(number % (count // 2))
            methods.append((recorder.now_ns + 1, address - 1, METHOD_BYTES, f"method{number}"))
            recorder.sample(PID, [address])
    (path.parent / f"jit-{PID}.dump").write_bytes(jitdump(PID, methods))
    return Case([path], count, count)


def files(path: Path, count: int) -> Case:
    one = repeated(path, 1000, DEPTH, 2)
    copies = [Path(shutil.copy(path, path.with_suffix(f".{number}"))) for number in range(count)]
    return Case(copies, one.stacks, one.samples * count)


def grow(what: str, make: Callable[[Path, int], Case], size: int, bench: Workbench, piped: bool = False) -> Contest:
    commands: list[Command] = []
    checks: list[Callable[[], str]] = []
    for count in 10 * size, size:
        root = bench.scratch / str(count)
        root.mkdir()
        case = make(root / "perf.data", count)
        traces = [Path("-")] if piped else case.traces
        command = bench.symfold(f"{count:,} {what}", "folded", "--sysroot", root, *traces)
        command.stdin, command.piped = case.traces[0] if piped else None, piped
        commands.append(command)
        checks.append(partial(answers.has_totals, command, case.stacks, case.samples))
    return Contest([time_within(commands[0], commands[1], ABOUT_LINEAR)], checks)


def grow_samples(what: str, size: int, piped: bool, bench: Workbench) -> Contest:
    contest = grow(what, partial(samples, pipe_form=piped), size, bench, piped)
    large, small = contest.commands
    contest.targets = [time_within(large, small, 11), memory_within(large, small, 1.2)]
    return contest


def files_at_once(bench: Workbench) -> Contest:
    case = files(bench.scratch / "perf.data", 200)
    words: list[str | Path] = ["folded", "--sysroot", bench.scratch, *case.traces]
    ours = bench.symfold("folded of 200 traces", *words)
    alone = bench.symfold("folded of 200 traces, --jobs 1", *words, "--jobs=1")
    checks = [partial(answers.has_totals, ours, case.stacks, case.samples), partial(answers.same_bytes, ours)]
    return Contest([times_as_fast(ours, alone, 1.6)], [*checks])


CONTESTS: dict[str, Callable[[Workbench], Contest]] = {
    "samples": partial(grow_samples, "samples", 300_000, False),
    "piped-samples": partial(grow_samples, "piped samples", 300_000, True),
    "over-4-gib": partial(grow_samples, "samples", 1_500_000, False),
    "processes": partial(grow, "processes", processes, 2000),
    "mappings": partial(grow, "mappings", mappings, 50_000),
    "perf-map": partial(grow, "methods in a perf map", mapped_methods, 30_000),
    "jitdump": partial(grow, "methods in a jitdump", dumped_methods, 30_000),
    "modules": partial(grow, "modules", modules, 1000),
    "depth": partial(grow, "frames deep", depth, 300),
    "stacks": partial(grow, "distinct stacks", stacks, 50_000),
    "files": partial(grow, "files", files, 20),
    "files-at-once": files_at_once,
}
