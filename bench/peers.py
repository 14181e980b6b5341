"""The contests with other tools."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import nan
from pathlib import Path

import agreement
import annotating
import answers
import drop_in
import recording
import viewer
from measure import ENVIRONMENT, Command, Run, Unavailable, output_of
from targets import Contest, megabytes_within, memory_within, time_within, times_as_fast
from workbench import BENCH, NEW_LLVM_SYMBOLIZER, Workbench, find_tool, tool

ADDRESSES = 100_000
ROUND_TRIPS = 10_000


def perf_script(trace: Path) -> Command:
    return Command(f"perf script {trace.name}", [tool("perf"), "script", "-i", trace])


def md5sum(path: Path) -> Command:
    return Command(f"md5sum {path.name}", [tool("md5sum"), path])


def view(bench: Workbench, command: str, trace: Path) -> Command:
    return bench.symfold(f"{command} {trace.name}", command, trace)


def folded(bench: Workbench) -> Contest:
    trace = bench.warmed("fp.data")
    ours, theirs = view(bench, "folded", trace), perf_script(trace)
    return Contest(
        [times_as_fast(ours, theirs, 20), memory_within(ours, theirs, 0.5)],
        [
            partial(answers.stacks_as_perf_script, bench, trace, bench.workload("fp.script.txt")),
            partial(answers.same_bytes, ours),
        ],
    )


def top(bench: Workbench) -> Contest:
    trace = bench.warmed("fp.data")
    ours = view(bench, "top", trace)
    theirs = Command("perf report fp.data", [tool("perf"), "report", "--stdio", "--no-children", "-gnone", "-i", trace])
    return Contest(
        [times_as_fast(ours, theirs, 1.5)],
        [partial(answers.hottest_as_perf_report, bench, trace), partial(answers.same_bytes, ours)],
    )


def unwinding(name: str, least_warm: float, least_cold: float, bench: Workbench) -> Contest:
    trace = bench.warmed(name)
    warm, cold = view(bench, "folded", trace), bench.symfold(f"folded {name}, cold", "folded", trace, cold=True)
    perf = perf_script(trace)
    contest = Contest(
        [times_as_fast(warm, perf, least_warm), times_as_fast(cold, perf, least_cold)],
        [
            partial(answers.unwinds_as_perf, bench, trace),
            partial(answers.same_cold_and_warm, cold, warm),
            partial(answers.same_bytes, cold),
            partial(answers.export_is_small_and_whole, bench, trace),
        ],
    )
    if samply := find_tool("samply"):
        importing = Command(f"samply import {name}", [samply, "import", "--save-only", "-o", "/dev/null", trace])
        contest.targets.append(times_as_fast(warm, importing, 1.5))
        contest.checks.append(partial(answers.samples_as_samply, bench, trace))
    else:
        print("samply is not installed, so its row is left out", file=sys.stderr)
    return contest


def unwinding_at_once(bench: Workbench) -> Contest:
    trace = bench.warmed("dwarf.data")
    ours = view(bench, "folded", trace)
    alone = bench.symfold("folded dwarf.data, --jobs 1", "folded", trace, "--jobs=1")
    return Contest([times_as_fast(ours, alone, 1.6)], [partial(answers.same_bytes, ours)])


def multi(bench: Workbench) -> Contest:
    trace = bench.warmed("multi.data")
    ours = view(bench, "folded", trace)
    return Contest(
        [times_as_fast(ours, perf_script(trace), 3)],
        [partial(answers.hottest_as_perf_report, bench, trace), partial(answers.same_bytes, ours)],
    )


def script(bench: Workbench) -> Contest:
    text = bench.workload("fp.script.txt")
    ours = view(bench, "folded", text)
    return Contest(
        [times_as_fast(ours, md5sum(text), 1)],
        [
            partial(answers.stacks_as_perf_script, bench, bench.warmed("fp.data"), text),
            partial(answers.same_bytes, ours),
        ],
    )


def as_fast_as_reading(ours: Command, trace: Path, least: float = 1) -> Contest:
    targets = [times_as_fast(ours, md5sum(trace), least), megabytes_within(ours, 200)]
    return Contest(targets, [partial(answers.same_bytes, ours)])


def nettrace(bench: Workbench) -> Contest:
    trace = bench.workload("server.nettrace")
    ours = view(bench, "top", trace)
    contest = as_fast_as_reading(ours, trace)
    for report in view(bench, "jit", trace), view(bench, "gc", trace):
        contest.targets.append(time_within(report, ours, 1))
        contest.checks.append(partial(answers.same_bytes, report))
    return contest


def etl(bench: Workbench) -> Contest:
    trace = bench.workload("big.etl")
    return as_fast_as_reading(view(bench, "top", trace), trace, 1.3)


def jfr(bench: Workbench) -> Contest:
    trace = bench.workload("service.jfr")
    ours = view(bench, "top", trace)
    theirs = Command("jfr print service.jfr", [tool("jfr"), "print", "--events", "jdk.ExecutionSample", trace])
    return Contest(
        [times_as_fast(ours, theirs, 20)],
        [partial(answers.samples_as_jfr, bench, trace), partial(answers.same_bytes, ours)],
    )


def cpuprofile(bench: Workbench) -> Contest:
    trace = bench.workload("big.cpuprofile")
    ours = view(bench, "top", trace)
    parsing = "JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'))"
    theirs = Command("JSON.parse big.cpuprofile", [tool("node"), "-e", parsing, trace])
    return Contest(
        [time_within(ours, theirs, 1), memory_within(ours, theirs, 0.5)],
        [partial(answers.lines_as_ticks, bench, trace), partial(answers.same_bytes, ours)],
    )


def flame(bench: Workbench) -> Contest:
    stacks = bench.scratch / "fp.folded"
    bench.ask("folded", bench.warmed("fp.data"), "-o", stacks)
    ours = view(bench, "flame", stacks)
    return Contest(
        [time_within(ours, md5sum(stacks), 2.5)],
        [partial(answers.flame_has_roots, ours, stacks), partial(answers.same_bytes, ours)],
    )


def installed_debug_file(pattern: str, package: str) -> Path:
    for binary in sorted(Path("/usr").glob(pattern)):
        if (debug_file := agreement.debug_file_of(binary)) != binary:
            return debug_file
    raise Unavailable(f"{package} is not installed")


def symbolizers(bench: Workbench, name: str, debug_file: Path) -> tuple[Command, Command]:
    """Ours with an empty cache, and theirs."""
    addresses = bench.scratch / "addresses"
    chosen = agreement.random_addresses(agreement.function_symbols(debug_file), ADDRESSES, seed=1)
    addresses.write_text("".join(f"{address:#x}\n" for address in chosen))
    return (
        bench.symfold(f"symbolize {name}, cold", "symbolize", debug_file, cold=True, stdin=addresses),
        Command(f"{NEW_LLVM_SYMBOLIZER} {name}", [tool(NEW_LLVM_SYMBOLIZER), f"--obj={debug_file}"], addresses),
    )


def symbolize(bench: Workbench) -> Contest:
    python = Path("/usr/bin/python3").resolve().name
    debug_file = installed_debug_file(f"bin/{python}", "python3-dbg")
    cold, theirs = symbolizers(bench, python, debug_file)
    bench.fill_cache("cache", "add", debug_file)
    warm = bench.symfold(f"symbolize {python}", "symbolize", debug_file, stdin=cold.stdin)
    return Contest(
        [times_as_fast(cold, theirs, 2), times_as_fast(warm, theirs, 15)],
        [
            partial(answers.frames_as_llvm, bench, debug_file, ADDRESSES),
            partial(answers.same_cold_and_warm, cold, warm),
        ],
    )


def large_debug_file(bench: Workbench) -> Contest:
    debug_file = installed_debug_file("lib/*/librbd.so.1", "librbd1-dbg")
    cold, theirs = symbolizers(bench, "librbd", debug_file)
    whole = bench.symfold("cache add librbd", "cache", "add", debug_file, cold=True)
    return Contest(
        [memory_within(cold, theirs, 1), memory_within(whole, theirs, 1)],
        [partial(answers.frames_as_llvm, bench, debug_file, 1000)],
    )


@dataclass
class TimedInParts(Contest):
    """One function gives the wall times of all the commands, in their order."""

    measure: Callable[[], list[float]] = list

    def run_round(self) -> None:
        for command, wall_s in zip(self.commands, self.measure(), strict=True):
            command.runs.append(Run(wall_s, nan, nan))


def serve(bench: Workbench) -> Contest:
    trace = bench.warmed("fp.data")

    def measure() -> list[float]:
        times = viewer.measure_once(bench.binary, trace, ENVIRONMENT | {"SYMFOLD_CACHE": str(bench.cache)})
        return [times.first_picture, times.folded, times.filter, times.range, times.lanes, times.chart]

    whole = Command("folded fp.data", [])
    limits = {"first picture": 2, "new filter": 0.5, "new range": 0.5, "lanes": 0.1, "any zoom of the chart": 0.1}
    targets = [time_within(Command(f"serve fp.data: {what}", []), whole, most) for what, most in limits.items()]
    return TimedInParts(targets, measure=measure)


def link_as(name: str, bench: Workbench) -> Path:
    link = drop_in.link_as(name, bench.binary, bench.scratch / "drop-in")
    if not output_of(link, "--version").startswith(name):
        raise Unavailable(f"{bench.binary} cannot stand in for {name}")
    return link


def bulk_as_other_tools(bench: Workbench) -> Contest:
    c, cpp, rust = (bench.scratch / name for name in ("spell", "templates", "words"))
    output_of(tool("gcc"), "-O2", "-g", BENCH.parent / "examples/demo/spell.c", "-o", c)
    output_of(tool("g++"), "-std=c++17", "-O2", "-g", BENCH / "workloads/templates.cpp", "-o", cpp)
    output_of(tool("rustc"), "-O", "-g", BENCH.parent / "tests/programs/words.rs", "-o", rust)
    addresses = bench.scratch / "addresses"
    chosen = agreement.random_addresses(agreement.function_symbols(cpp), ADDRESSES, seed=1)
    addresses.write_text("".join(f"{address:#x}\n" for address in chosen))
    contest = Contest([])
    for name, flags in drop_in.FLAGS.items():
        words: list[str | Path] = ["env", f"SYMFOLD_CACHE={bench.cold_cache}", link_as(name, bench), *flags, "-e", cpp]
        ours = Command(f"our {name} templates, cold", words, addresses, empties=bench.cold_cache)
        theirs = Command(f"{name} templates", [tool(name), *flags, "-e", cpp], addresses)
        contest.targets.append(times_as_fast(ours, theirs, 1))
        contest.checks += [partial(answers.bytes_as_tool, bench, name, path, ADDRESSES) for path in (c, cpp, rust)]
    return contest


def perf_with_our_addr2line(bench: Workbench) -> Contest:
    trace = bench.workload("dwarf.data")
    path = f"PATH={link_as('addr2line', bench).parent}:{Path(tool('perf')).parent}"
    # Started by a path, perf would put its own folder first on PATH.
    words: list[str | Path] = ["env", path, f"SYMFOLD_CACHE={bench.cache}", "perf", "script", "-i", trace]
    ours, theirs = Command("perf script dwarf.data, our addr2line", words), perf_script(trace)
    return Contest([times_as_fast(ours, theirs, 3)], [partial(answers.same_lines, ours, theirs)])


def round_trips(bench: Workbench) -> Contest:
    debug_file = installed_debug_file(f"bin/{Path('/usr/bin/python3').resolve().name}", "python3-dbg")
    addresses = agreement.random_addresses(agreement.function_symbols(debug_file), ROUND_TRIPS, seed=1)
    link = link_as("llvm-symbolizer", bench)
    ours = Command("round trips, our llvm-symbolizer", ["env", f"SYMFOLD_CACHE={bench.cache}", link, "-e", debug_file])
    theirs = Command(f"round trips, {NEW_LLVM_SYMBOLIZER}", [tool(NEW_LLVM_SYMBOLIZER), "-e", debug_file])
    return TimedInParts(
        [time_within(ours, theirs, 1)],
        measure=lambda: [drop_in.seconds_for_round_trips(command.words, addresses) for command in (ours, theirs)],
    )


CONTESTS: dict[str, Callable[[Workbench], Contest]] = {
    "folded": folded,
    "top": top,
    "dwarf": partial(unwinding, "dwarf.data", 40, 15),
    "dwarf-jobs": unwinding_at_once,
    "cpp": partial(unwinding, "cpp.data", 20, 8),
    "annotate": annotating.annotate,
    "record": recording.beside_perf,
    "record-samply": recording.beside_samply,
    "multi": multi,
    "script": script,
    "nettrace": nettrace,
    "etl": etl,
    "jfr": jfr,
    "cpuprofile": cpuprofile,
    "flame": flame,
    "serve": serve,
    "symbolize": symbolize,
    "large-debug-file": large_debug_file,
    "drop-in": bulk_as_other_tools,
    "addr2line": perf_with_our_addr2line,
    "round-trips": round_trips,
}
