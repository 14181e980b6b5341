"""Turns any contest into one with an earlier build of symfold, to show what a change cost or gained."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from measure import Command
from targets import Contest, time_within
from workbench import Workbench

MOST_SLOWDOWN = 1.1


@dataclass
class Rematch(Contest):
    rounds: list[Callable[[], None]] = field(default_factory=list)

    def run_round(self) -> None:
        for run in self.rounds:
            run()


def twin_of(command: Command, bench: Workbench, earlier: Workbench) -> Command:
    """The same work for the other build, which has caches of its own."""
    swaps: dict[str | Path, Path] = {
        bench.binary: earlier.binary,
        bench.cache: earlier.cache,
        bench.cold_cache: earlier.cold_cache,
    }
    words = [swaps.get(word, word) for word in command.words]
    return replace(command, words=words, empties=command.empties and earlier.cold_cache, runs=[])


def bench_of(binary: Path, bench: Workbench) -> Workbench:
    earlier = replace(bench, binary=binary, scratch=bench.scratch / "earlier")
    earlier.scratch.mkdir(exist_ok=True)
    return earlier


def rematch(make: Callable[[Workbench], Contest], bench: Workbench, binary: Path) -> Contest:
    earlier = bench_of(binary, bench)
    contest = make(replace(bench, companion=earlier))
    if ours := [command for command in contest.commands if bench.binary in command.words]:
        pairs = [(command, twin_of(command, bench, earlier)) for command in ours]
        rounds = [command.measure for pair in pairs for command in pair]
    else:
        # It is timed in parts, by a function that knows its own build.
        other = make(earlier)
        pairs = list(zip(contest.commands, other.commands, strict=True))
        rounds = [contest.run_round, other.run_round]
    for _, twin in pairs:
        twin.label = "the earlier build"
    result = Rematch([time_within(command, twin, MOST_SLOWDOWN) for command, twin in pairs], rounds=rounds)

    # This fills the page cache, as the checks do in other contests.
    result.run_round()
    for command in result.commands:
        command.runs.clear()
    return result
