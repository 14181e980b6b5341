"""The contests on a large debug file of C++: with LLVM's GSYM, and of later runs with the first."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import agreement
import answers
from measure import Command
from peers import installed_debug_file
from targets import Contest, Target, megabytes_within, time_within, times_as_fast
from workbench import Workbench, tool

GSYMUTIL = "llvm-gsymutil-22"
MOST_MEGABYTES = 467
MOST_SLOWDOWN = 1.2


@dataclass
class SizeTarget(Target):
    """Of the files that the two commands leave behind."""

    ratio: Callable[[], float] = float

    def values(self) -> list[float]:
        return [self.ratio()]


@dataclass
class InOrder(Contest):
    """Each command works on what the earlier ones left in the cache."""

    order: Sequence[Command] = ()

    @property
    def commands(self) -> list[Command]:
        return list(self.order)


def librbd() -> Path:
    return installed_debug_file("lib/*/librbd.so.1", "librbd1-dbg")


def some_addresses(debug_file: Path, count: int) -> list[str]:
    return list(map(hex, agreement.random_addresses(agreement.function_symbols(debug_file), count, seed=1)))


def conversion(debug_file: Path, gsym: Path) -> Command:
    return Command(f"{GSYMUTIL} --convert librbd", [tool(GSYMUTIL), "--convert", debug_file, "--quiet", "-o", gsym])


def index_of(command: Command) -> Path:
    assert command.empties
    (path,) = command.empties.glob("*/*/index-*")
    return path


def same_index_with_one_job(command: Command) -> str:
    replace(command, words=[*command.words, "--jobs=1"]).output(SYMFOLD_PORTABLE="1")
    plain = index_of(command).read_bytes()
    command.output()
    same = plain == index_of(command).read_bytes()
    return answers.require(same, f"{command.label}: {'the same' if same else 'another'} index with one job")


def convert(bench: Workbench) -> Contest:
    debug_file, gsym = librbd(), bench.scratch / "librbd.gsym"
    ours = bench.symfold("cache add librbd", "cache", "add", debug_file, cold=True)
    theirs = conversion(debug_file, gsym)
    sizes: list[int] = []
    size = SizeTarget(ours, theirs, "bytes", 1, ratio=lambda: sizes[0] / sizes[1])

    def take_sizes() -> str:
        theirs.output()
        sizes.extend(path.stat().st_size for path in (index_of(ours), gsym))
        return f"librbd: the index has {sizes[0]:,} bytes, and the GSYM file {sizes[1]:,}"

    return Contest(
        [times_as_fast(ours, theirs, 1.3), megabytes_within(ours, MOST_MEGABYTES), size],
        [partial(same_index_with_one_job, ours), take_sizes],
    )


def same_lines_as_gsym(ours: Command, theirs: Command) -> str:
    own, other = (re.findall(r" (?:at|@) \S*/(\S+:\d+)", command.output().decode()) for command in (ours, theirs))
    same = bool(own) and own == other
    verdict = "just" if same else "other than"
    return answers.require(same, f"{ours.label}: {len(own)} frames have {verdict} GSYM's lines")


def one_address(bench: Workbench) -> Contest:
    debug_file, gsym = librbd(), bench.scratch / "librbd.gsym"
    (address,) = some_addresses(debug_file, 1)
    bench.fill_cache("cache", "add", debug_file)
    conversion(debug_file, gsym).output()
    ours = bench.symfold("one address in librbd", "symbolize", debug_file, address)
    theirs = Command(f"{GSYMUTIL} librbd.gsym", [tool(GSYMUTIL), gsym, f"--address={address}"])
    return Contest([times_as_fast(ours, theirs, 2.5)], [partial(same_lines_as_gsym, ours, theirs)])


def later_runs(bench: Workbench) -> Contest:
    """Each round empties the cache, asks for one address three times, and then for two others."""
    debug_file = librbd()
    first_address, *others = some_addresses(debug_file, 3)

    def ask(label: str, address: str) -> Command:
        return replace(bench.symfold(f"librbd: {label}", "symbolize", debug_file, address, cold=True), empties=None)

    first = replace(ask("one address, first run", first_address), empties=bench.cold_cache)
    repeats = [ask(f"one address, {which} run", first_address) for which in ("second", "third")]
    news = [ask(f"another address, {which} run", address) for which, address in zip(("fourth", "fifth"), others)]
    targets = [time_within(later, first, MOST_SLOWDOWN) for later in repeats + news]
    return InOrder(targets, [partial(answers.same_cold_and_warm, first, repeats[0])], [first, *repeats, *news])


CONTESTS = {"gsym-convert": convert, "gsym-address": one_address, "later-runs": later_runs}
