"""Checks that the commands being timed give the right answers. Each raises Failed, or says what it found."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import agreement
import compare_unwinding
import drop_in
from measure import Command, Failed, output_of
from workbench import Workbench, tool

# Where one address has several symbols, as in libc, perf and symfold may choose different ones.
LEAST_SAME_NAMES = 0.97
LEAST_EXPORT_RATIO = 50


def require(holds: bool, finding: str) -> str:
    if not holds:
        raise Failed(finding)
    return finding


def weights_of(folded: str) -> Counter[str]:
    return Counter({stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in folded.splitlines())})


def shared_part(ours: Counter[str], theirs: Counter[str]) -> float:
    return (ours & theirs).total() / max(ours.total(), theirs.total(), 1)


def same_bytes(command: Command) -> str:
    """With one job and without vector instructions."""
    plain = replace(command, words=[*command.words, "--jobs=1"]).output(SYMFOLD_PORTABLE="1")
    same = bool(plain) and plain == command.output()
    return require(same, f"{command.label}: {'the same' if same else 'other'} bytes with one job on the portable path")


def same_cold_and_warm(cold: Command, warm: Command) -> str:
    same = cold.output() == warm.output()
    return require(same, f"{cold.label}: {'the same' if same else 'other'} bytes with a warm cache")


def bytes_as_tool(bench: Workbench, name: str, path: Path, count: int) -> str:
    result = drop_in.compare(name, bench.binary, path, count)
    return require(result.percent >= drop_in.LEAST_PERCENT, f"{path.name}, as {name}: {result}")


def same_lines(ours: Command, theirs: Command) -> str:
    own, other = (Counter(command.output().decode(errors="replace").splitlines()) for command in (ours, theirs))
    shared = shared_part(own, other)
    return require(shared >= 0.99, f"{ours.label}: {shared:.2%} of the lines are those of {theirs.label}")


def lines_as_ticks(bench: Workbench, trace: Path) -> str:
    """The samples on each line of a .cpuprofile, beside the counts that its nodes state."""
    stated: Counter[str] = Counter()
    for node in json.loads(trace.read_text())["nodes"]:
        for tick in node.get("positionTicks", []):
            stated[f"{node['callFrame']['url'].removeprefix('file://')}:{tick['line']}"] += tick["ticks"]
    ours: Counter[str] = Counter()
    for row in json.loads(bench.ask("top", trace, "-n0", "--by=line", "--weight=samples", "--format=json"))["rows"]:
        ours[row["name"]] += row["exclusive"]
    shared = shared_part(ours, stated)
    return require(shared == 1, f"{trace.name}: {shared:.1%} of the samples are on the lines that its nodes state")


def plain_name(symbol: str) -> str:
    """Without what tells apart the usual aliases, and a compiler's copies."""
    return re.sub(r"^_+(GI_+|vdso_)?|\..*|@@.*", "", symbol)


def hottest_as_perf_report(bench: Workbench, trace: Path) -> str:
    """The vdso counts as one function, since perf names its functions only if ~/.debug has a copy."""

    def ours(*rows: str) -> Counter[str]:
        plain = ["-n0", "--no-inlines", "--no-demangle", "--unnamed=module", "--weight=samples", "--format=json"]
        top = bench.ask("top", trace, *plain, *rows)
        return Counter({row["name"]: row["exclusive"] for row in json.loads(top)["rows"]})

    options = ["--stdio", "-q", "--no-children", "--no-inline", "--no-demangle", "-g", "none", "-t", "\t"]
    report = output_of(tool("perf"), "report", *options, "-F", "sample,dso,sym", "-i", trace)
    modules: Counter[str] = Counter()
    functions: Counter[str] = Counter()
    for count, module, symbol in re.findall(r"^ *(\d+) *\t(.*?) *\t\[.\] (.*?) *$", report, re.MULTILINE):
        modules[module] += int(count)
        by_its_module = module == "[vdso]" or re.fullmatch("0x[0-9a-f]+|0+", symbol)
        name = f"[{module.strip('[]')}]" if by_its_module else symbol
        functions[plain_name(name)] += int(count)
    own_functions: Counter[str] = Counter()
    for name, count in ours("--by=function", "--group", "{[vdso]}!->$1").items():
        own_functions[plain_name(name)] += count
    by_module, by_function = shared_part(ours("--by=module"), modules), shared_part(own_functions, functions)
    return require(
        own_functions.total() == modules.total() and by_module >= 0.999 and by_function >= LEAST_SAME_NAMES,
        f"{trace.name}: {own_functions.total()} samples, and perf report has {modules.total()}; "
        f"{by_module:.2%} are in the same module and {by_function:.2%} in the same function",
    )


def stacks_as_perf_script(bench: Workbench, trace: Path, script: Path) -> str:
    """The frames of libc and the vdso count as one, since perf chooses other aliases there."""
    ours, theirs = (
        weights_of(bench.ask("folded", "--no-inlines", "--group", r"{libc.so.6}!->$1;{[vdso]}!->$1", path))
        for path in (trace, script)
    )
    same = shared_part(ours, theirs)
    return require(
        ours.total() == theirs.total() and same >= 0.99,
        f"{trace.name}: {same:.2%} of the weight has the stack that {script.name} gives it",
    )


def unwinds_as_perf(bench: Workbench, trace: Path) -> str:
    result = compare_unwinding.compare(bench.binary, trace)
    return require(result.passes, f"{trace.name}: {result}")


def samples_as_samply(bench: Workbench, trace: Path) -> str:
    profile = bench.scratch / "samply.json"
    output_of(tool("samply"), "import", "--save-only", "-o", profile, trace)
    theirs = sum(thread["samples"]["length"] for thread in json.loads(profile.read_text())["threads"])
    ours = json.loads(bench.ask("top", trace, "--weight=samples", "--format=json"))["total"]
    # samply drops a thread's second sample of one instant.
    return require(abs(ours - theirs) <= ours / 1000, f"{trace.name}: {ours} samples, and samply has {theirs}")


def export_is_small_and_whole(bench: Workbench, trace: Path) -> str:
    export = bench.scratch / "export.json.gz"
    bench.ask("firefox", trace, "-o", export)
    ratio = trace.stat().st_size / export.stat().st_size
    same = bench.ask("folded", "--no-symbols", export) == bench.ask("folded", trace)
    return require(
        same and ratio >= LEAST_EXPORT_RATIO,
        f"{trace.name}: its Firefox export takes {export.stat().st_size} bytes, or 1/{ratio:.0f} of it, "
        f"and reads back to {'the same' if same else 'other'} folded bytes",
    )


def samples_as_jfr(bench: Workbench, trace: Path) -> str:
    printed = output_of(tool("jfr"), "print", "--events", "jdk.ExecutionSample", "--stack-depth", "1", trace)
    theirs = printed.count("jdk.ExecutionSample {")
    ours = json.loads(bench.ask("top", trace, "--format=json"))["total"]
    return require(ours == theirs > 0, f"{trace.name}: {ours} samples, and jfr print has {theirs}")


def frames_as_llvm(bench: Workbench, debug_file: Path, count: int) -> str:
    result = agreement.compare(debug_file, count, bench.binary, tool("llvm-symbolizer"))
    finding = f"{result.percent:.3f}% of {count} addresses have llvm-symbolizer's inline chain, files and lines"
    return require(result.percent >= 99.9, finding)


def flame_has_roots(command: Command, folded: Path) -> str:
    roots = {stack.partition(";")[0] for stack in weights_of(folded.read_text())}
    picture = command.output().decode()
    missing = sorted(root for root in roots if f"%: {root}</title>" not in picture)
    return require(not missing, f"{command.label}: draws {len(roots) - len(missing)} of {len(roots)} root frames")


def has_totals(command: Command, stacks: int, weight: int) -> str:
    """For `folded` on a constructed trace."""
    weights = weights_of(command.output().decode())
    return require(
        (len(weights), weights.total()) == (stacks, weight),
        f"{command.label}: {len(weights)} stacks of {stacks}, with a weight of {weights.total()} of {weight}",
    )
