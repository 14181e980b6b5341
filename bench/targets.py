"""What a group of runs must show, and how it is printed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from measure import Command


@dataclass
class Target:
    work: Command
    beside: Command | None
    figure: str  # a field of Run
    limit: float
    is_speedup: bool = False  # the limit is the least of theirs over ours, and not the most of ours over theirs

    def values(self) -> list[float]:
        """One for each round."""
        ours = [getattr(run, self.figure) for run in self.work.runs]
        if not self.beside:
            return ours
        pairs = zip(ours, (getattr(run, self.figure) for run in self.beside.runs), strict=True)
        return [theirs / own if self.is_speedup else own / theirs for own, theirs in pairs]

    @property
    def holds(self) -> bool:
        value = median(self.values())
        return value >= self.limit if self.is_speedup else value <= self.limit

    def cells(self) -> list[str]:
        values = self.values()
        unit = " MB" if not self.beside else "× as fast" if self.is_speedup else "× the " + FIGURES[self.figure]
        return [
            self.work.label,
            self.beside.label if self.beside else "",
            f"{rounded(median(values))}{unit}",
            f"{rounded(min(values))} to {rounded(max(values))}",
            f"{'≥' if self.is_speedup else '≤'} {self.limit:g}",
            "yes" if self.holds else "NO",
        ]


FIGURES = {"wall_s": "time", "peak_mb": "memory", "bytes": "size"}


def times_as_fast(work: Command, beside: Command, least: float) -> Target:
    return Target(work, beside, "wall_s", least, is_speedup=True)


def time_within(work: Command, beside: Command, most: float) -> Target:
    return Target(work, beside, "wall_s", most)


def memory_within(work: Command, beside: Command, most: float) -> Target:
    return Target(work, beside, "peak_mb", most)


def megabytes_within(work: Command, most: float) -> Target:
    return Target(work, None, "peak_mb", most)


@dataclass
class Contest:
    targets: list[Target]
    # Each raises Failed, or says what it found. They run first, which also fills the page cache.
    checks: list[Callable[[], str]] = field(default_factory=list)

    @property
    def commands(self) -> list[Command]:
        named = (command for target in self.targets for command in (target.work, target.beside) if command)
        return list({id(command): command for command in named}.values())

    def run_round(self) -> None:
        """Every command runs once, so that a slow spell of the machine hits them alike."""
        for command in self.commands:
            command.measure()


def rounded(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown that also reads well as it is."""
    widths = [max(map(len, column)) for column in zip(heading, *rows)]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def target_table(targets: Sequence[Target]) -> str:
    return table(["Work", "Beside", "Median", "Range", "Target", "Holds"], [target.cells() for target in targets])


def cost_table(commands: Sequence[Command]) -> str:
    rows = [[command.label, *(rounded(median(column)) for column in zip(*command.runs))] for command in commands]
    return table(["Command", "Wall s", "CPU s", "Peak MB"], rows)
