"""The contests with symfold's first release, which is built from the history. They keep gains from slipping away."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import peers
from earlier import bench_of, twin_of
from measure import Command, Unavailable, output_of
from targets import Contest, times_as_fast
from workbench import BENCH, Workbench, tool

REVISION = "39d7c4a"


def built_release(data: Path) -> Path:
    source = data / f"symfold-{REVISION}"
    binary = source / "build/symfold"
    if not binary.exists():
        if not (BENCH.parent / ".git").exists():
            raise Unavailable(f"there is no history from which to build {REVISION}")
        print(f"Building {source}", file=sys.stderr)
        archive = source.with_suffix(".tar")
        output_of(tool("git"), "-C", BENCH.parent, "archive", f"--prefix={source.name}/", "-o", archive, REVISION)
        output_of("tar", "-xf", archive, "-C", data)
        archive.unlink()
        output_of(source / "scripts/build")
    return binary


def fill_page_cache(*commands: Command) -> str:
    for command in commands:
        command.output()
    return f"symfold {REVISION} is the release"


def beside_release(make: Callable[[Workbench], Command], least: float, bench: Workbench) -> Contest:
    release = bench_of(built_release(bench.data), bench)
    ours = make(replace(bench, companion=release))
    theirs = replace(twin_of(ours, bench, release), label=f"the release: {ours.label}")
    return Contest([times_as_fast(ours, theirs, least)], [partial(fill_page_cache, ours, theirs)])


def view(command: str, name: str, bench: Workbench) -> Command:
    return peers.view(bench, command, bench.warmed(name))


def cold_addresses(bench: Workbench) -> Command:
    return peers.symbolizers(bench, "librbd", peers.installed_debug_file("lib/*/librbd.so.1", "librbd1-dbg"))[0]


CONTESTS: dict[str, Callable[[Workbench], Contest]] = {
    "release-top": partial(beside_release, partial(view, "top", "fp.data"), 1.6),
    "release-zstd": partial(beside_release, partial(view, "top", "fp.data.zst"), 1.6),
    "release-folded": partial(beside_release, partial(view, "folded", "fp.data"), 1.5),
    "release-pprof": partial(beside_release, partial(view, "pprof", "fp.data"), 1.5),
    "release-dwarf": partial(beside_release, partial(view, "folded", "dwarf.data"), 1.8),
    "release-multi": partial(beside_release, partial(view, "folded", "multi.data"), 1.3),
    "release-librbd": partial(beside_release, cold_addresses, 1.8),
}
