"""Times symfold beside its peers and at growing sizes, and checks the answers.

The tables go to standard output. Exits 1 if a target is missed or an answer is wrong.
docs/performance.md has the method.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import growth
import large_debug
import peers
import release
from earlier import rematch
from measure import Failed, Unavailable
from targets import Contest, cost_table, target_table
from workbench import BENCH, Workbench, describe_machine

GROUPS = {"peers": peers.CONTESTS | large_debug.CONTESTS, "growth": growth.CONTESTS, "release": release.CONTESTS}
CONTESTS = {name: make for group in GROUPS.values() for name, make in group.items()}


def parse_options() -> argparse.Namespace:
    listing = "\n".join(f"{group}: {' '.join(contests)}" for group, contests in GROUPS.items())
    parser = argparse.ArgumentParser(
        "bench/run", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a row or a group, as listed below (default: all)")
    parser.add_argument("--data", type=Path, help="where workloads are, or are recorded (default: build/bench-SCALE)")
    parser.add_argument("--runs", type=int, default=5, help="of each command (default: %(default)s)")
    parser.add_argument("--scale", type=int, default=10, help="of new workloads; the targets are for %(default)s")
    parser.add_argument("--symfold", type=Path, default=BENCH.parent / "build/symfold", help="the program to measure")
    parser.add_argument("--earlier", type=Path, help="time each row beside this other build, in place of its peer")
    options = parser.parse_args()
    options.names = [name for word in options.names or GROUPS for name in GROUPS.get(word, [word])]
    if unknown := set(options.names) - set(CONTESTS):
        parser.error(f"no row or group is named {min(unknown)}")
    if min(options.runs, options.scale) < 1:
        parser.error("--runs and --scale must be at least 1")
    options.data = (options.data or BENCH.parent / f"build/bench-{options.scale}").resolve()
    return options


def hold(name: str, options: argparse.Namespace, findings: list[str]) -> Contest:
    # /tmp may be in memory, and some constructed traces are large.
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.data) as scratch:
        bench = Workbench(options.symfold.resolve(), options.data, Path(scratch), options.scale)
        make = CONTESTS[name]
        contest = rematch(make, bench, options.earlier.resolve()) if options.earlier else make(bench)
        findings += [check() for check in contest.checks]
        for number in range(options.runs):
            if sys.stderr.isatty():
                print(f"{name}: {number + 1} of {options.runs}", end="\r", file=sys.stderr, flush=True)
            contest.run_round()
    return contest


def main() -> int:
    options = parse_options()
    options.data.mkdir(parents=True, exist_ok=True)
    machine = describe_machine(options.symfold)
    contests: list[Contest] = []
    findings: list[str] = []
    failed = False
    for name in dict.fromkeys(options.names):
        try:
            contests.append(hold(name, options, findings))
            summary = "; ".join(target.cells()[2] for target in contests[-1].targets)
        except (Unavailable, Failed) as problem:
            failed |= isinstance(problem, Failed)
            summary = f"{'FAILED' if isinstance(problem, Failed) else 'left out'}: {problem}"
            findings.append(f"{name}: {summary}")
        print(f"{name}: {summary}", file=sys.stderr)

    targets = [target for contest in contests for target in contest.targets]
    commands = [command for contest in contests for command in contest.commands]
    lists = ("\n".join(f"- {line}" for line in dict.fromkeys(lines)) for lines in (findings, machine))
    print(target_table(targets), cost_table(commands), *lists, sep="\n\n")
    return 1 if failed or not all(target.holds for target in targets) else 0


if __name__ == "__main__":
    sys.exit(main())
