"""A file names an address only when there is evidence that it ran there."""

import os
import random
import shutil
import socket
import subprocess
import time
from itertools import product

import pytest
from builds import INLINED, UNNAMED, build, install, leaves, module_row, objcopy
from harness import SANITIZED, check_call, parse_folded, perf_record, tool
from perf_writer import PerfData
from symbol_files import put, stored

HERE = socket.gethostname()
# Each build spends its time in the function NAME. The order of the two functions is that of their definitions.
SOURCE = """
#define SPIN(name) __attribute__((noinline)) void name(long turns) { for (volatile long i = 0; i < turns; i++); }
#ifdef DECOY_FIRST
__attribute__((noinline)) void decoy(long turns) { for (volatile long i = 1; i < turns; i++); }
SPIN(NAME)
#else
SPIN(NAME)
__attribute__((noinline)) void decoy(long turns) { for (volatile long i = 1; i < turns; i++); }
#endif
#ifndef TURNS
#define TURNS 8000000
#endif
int main(void) { NAME(TURNS); return 0; }
"""
# Runs ./app once for each argument, and after the first run waits while a command outside the recording changes it. A
# shell would bring the C library's debug information, which is slow to index.
LAUNCHER = """
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **arguments)
{
    for (int round = 1; round < count; round++) {
        if (!fork())
            return execl("./app", "app", NULL);
        wait(NULL);
        if (round == 1)
            close(open("ran", O_WRONLY)), close(open("changed", O_RDONLY));
    }
}
"""
ONE_ID = "-no-pie", "-Wl,--build-id=0x" + "5a" * 20


def spinner(path, name, *options, source=SOURCE):
    path.parent.mkdir(parents=True, exist_ok=True)
    check_call(tool("gcc"), "-O0", "-g", "-Wl,--build-id", f"-DNAME={name}", *options, "-x", "c", "-", "-o", path,
               input=source)
    return path


def patchelf(path):
    check_call(tool("patchelf"), "--set-rpath", "$ORIGIN/../lib/with/a/path/long/enough/to/need/room", path)
    return path


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """Records one command; `-o -` among the options saves the stream that perf would pipe. Skips where perf may not."""
    perf_record(tmp_path_factory.mktemp("probe") / "perf.data", "true", event="cpu-clock:u")

    def run(output, *command, options=("-g",), home=None):
        """With a `home`, perf links the files that were hit into its cache there, as it does by default."""
        cache = ("--buildid-dir", home / ".debug", "record") if home else ("record", "--no-buildid-cache")
        perf = tool("perf"), *cache, "-q", "--no-bpf-event", "-e", "cpu-clock:u", *options
        if home:
            # A link to the system's libc would change its date, and cost the tests beside this one its names.
            (home / ".debug").mkdir(parents=True, exist_ok=True)
            for system_folder in "usr", "lib", "lib64":
                (home / ".debug" / system_folder).touch()
        if "-" in options:
            return put(output, subprocess.check_output([*perf, "--", *command], cwd=output.parent))
        check_call(*perf, "-o", output, "--", *command, cwd=output.parent)
        return output

    return run


def functions(symfold, *arguments, **options):
    """The functions of this file's programs that were sampled, or are said to have been."""
    rows = symfold.json("top", *arguments, "-n", 0, **options)["rows"]
    return {row["name"] for row in rows if row["exclusive"] and row["name"].startswith(("ran_", "never_", "decoy"))}


def trace_of_now(output, app, path, host=HERE, **identity):
    """A constructed trace whose clock says that it was recorded a moment after all that happened so far."""
    data = PerfData(host=host)
    data.start_on_monotonic_clock(time.monotonic_ns())
    app.add_samples(data, path, **identity)
    time.sleep(0.02)  # file systems date by the kernel's tick
    return put(output, data.file())


RECORDERS = {"table": ("-g",), "mappings": ("-g", "--buildid-mmap"), "zstd": ("-g", "-z"), "stream": ("-g", "-o", "-")}
# Shell commands on `app`. The file `older` was built before it, and `newer` after it.
CHANGES = {
    "untouched": "true",
    "rebuild": "rm app && cp newer app",
    "cp": "cp newer app",
    "cp -p": "cp -p older app",
    "mv": "mv newer app",
    "strip": "strip app",
    "patchelf": "patchelf --set-rpath '$ORIGIN/../lib/with/a/path/long/enough/to/need/room' app",
}
READINGS = ("in place", "copied", "piped")
CACHES = ("cold", "warm", "fetched", "warm from the new file")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("programs")
    for file, name in (("older", "never_older"), ("app", "ran_here"), ("newer", "never_newer")):
        spinner(directory / file, name, "-static-pie")
    spinner(directory / "launcher", "", "-static", source=LAUNCHER)
    return directory


def record_with_change(record, directory, change, options=("-g",), runs=1, home=None):
    for name in ("ran", "changed"):
        os.mkfifo(directory / name)
    changer = subprocess.Popen(["sh", "-ec", f"exec 3<ran; ({change}) || touch failed; exec 3>changed"], cwd=directory)
    try:
        trace = record(directory / "perf.data", "./launcher", *["run"] * runs, options=options, home=home)
    finally:
        changer.kill()
        changer.wait()
    assert not (directory / "failed").exists()
    return trace


@pytest.mark.parametrize("recorder", RECORDERS)
@pytest.mark.parametrize("change", CHANGES)
def test_no_change_of_the_binary_gives_a_wrong_name(symfold, tmp_path, record, programs, recorder, change):
    """4 recorders x 7 changes x 3 readings x 4 caches after the recording, and 2 x 3 more for a change during it."""
    tool("patchelf")
    chance = random.Random(f"{recorder} {change}")

    def set_up(name):
        return shutil.copytree(programs, tmp_path / name)

    def read(trace, reading, cache):
        if reading == "piped":
            return functions(symfold, "-", "--cache", cache, stdin=trace.read_bytes())
        # Copying over an earlier copy leaves an old date of birth.
        return functions(symfold, trace if reading == "in place" else shutil.copy(trace, tmp_path / "copy.data"),
                         "--cache", cache)

    def judge(trace, caches, must_name):
        cases = list(product(READINGS, caches))
        chance.shuffle(cases)
        # A few of them reach all of the code, and starting a sanitized program is slow.
        for number, (reading, cache) in enumerate(cases[:3] if SANITIZED else cases):
            own = tmp_path / f"{trace.parent.name}-cache{number}"
            if (tmp_path / cache).exists():
                shutil.copytree(tmp_path / cache, own)
            names = read(trace, reading, own)
            assert names == {"ran_here"} if must_name(cache) else names <= {"ran_here"}, (reading, cache)

    after = set_up("after")
    trace = record(after / "perf.data", after / "app", options=RECORDERS[recorder], home=tmp_path / "home")
    for _ in range(2):
        assert read(trace, chance.choice(READINGS), tmp_path / "warm") == {"ran_here"}
    symfold.run("fetch", trace, "--cache", tmp_path / "fetched")
    check_call("sh", "-c", CHANGES[change], cwd=after)
    symfold.run("cache", "add", after / "app", "--cache", tmp_path / "warm from the new file")
    judge(trace, CACHES, lambda cache: change == "untouched" or cache == "fetched")

    during = set_up("during")
    # perf's link hides the only sign that `cp -p` leaves.
    home = None if change == "cp -p" else tmp_path / "home"
    trace = record_with_change(record, during, CHANGES[change], RECORDERS[recorder], home=home)
    symfold.run("fetch", trace, "--cache", tmp_path / "fetched too late")
    judge(trace, ("cold", "fetched too late"), lambda cache: change == "untouched")


def readings_of(symfold, trace, **options):
    copy = shutil.copy(trace, trace.with_suffix(".copy"))
    return [functions(symfold, trace, **options), functions(symfold, copy, **options),
            functions(symfold, "-", stdin=trace.read_bytes(), **options)]


@pytest.mark.parametrize("made", ["linked", "dated ahead"])
def test_perfs_link_is_no_change_even_where_its_cache_cannot_be_seen(symfold, tmp_path, record, made):
    program = spinner(tmp_path / "app", "ran_here", "-static-pie")
    if made == "dated ahead":
        os.utime(program, (0, time.time() + 3600))
    trace = record(tmp_path / "perf.data", program, home=tmp_path / "root")
    assert program.stat().st_nlink == 2
    assert readings_of(symfold, trace) == [{"ran_here"}] * 3


@pytest.mark.parametrize("change", ["untouched", "cp", "cp -p"])
def test_a_later_recordings_link_neither_costs_names_nor_hides_a_change(symfold, tmp_path, record, programs, change):
    work = shutil.copytree(programs, tmp_path / "work")
    (work / "app").unlink()
    spinner(work / "app", "ran_here", "-static-pie")
    first = record(work / "first.data", work / "app", options=RECORDERS["zstd"])
    check_call("sh", "-c", CHANGES[change], cwd=work)
    record(work / "second.data", work / "app", home=tmp_path / "home")
    assert (work / "app").stat().st_nlink == 2
    assert readings_of(symfold, first) == [{"ran_here"} if change == "untouched" else set()] * 3


def test_an_earlier_recordings_link_hides_no_change(symfold, tmp_path, record, programs):
    program = spinner(tmp_path / "app", "ran_here", "-static-pie")
    later = spinner(tmp_path / "later", "never_later", "-static-pie")
    record(tmp_path / "first.data", program, home=tmp_path / "home")
    second = record(tmp_path / "second.data", program, options=RECORDERS["zstd"])
    check_call("cp", "-p", later, program)
    assert readings_of(symfold, second) == [set()] * 3


@pytest.mark.parametrize("afterwards", ["rm app", "chmod 700 app"])
@pytest.mark.parametrize("change", ["rebuild", "cp", "mv"])
def test_a_file_that_was_replaced_while_perf_ran_stays_refused(symfold, tmp_path, record, programs, change, afterwards):
    work = shutil.copytree(programs, tmp_path / "work")
    trace = record_with_change(record, work, CHANGES[change] + "; sleep 0.02", home=tmp_path / "home")
    check_call("sh", "-c", afterwards, cwd=work)
    assert not functions(symfold, trace)


def test_on_an_overlay_another_inode_is_another_file(symfold, tmp_path, app):
    path = install(app.whole, tmp_path / "lower/app")
    for name in ("empty", "merged"):
        (tmp_path / name).mkdir()
    mounted = ("unshare", "-rm", "sh", "-c", 'mount -t overlay none -o lowerdir=lower:empty merged && exec "$@"', "sh")
    if subprocess.run([*mounted, "true"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("no overlay may be mounted here")
    for offset, is_named in ((0, True), (1, False)):
        trace = trace_of_now(tmp_path / "perf.data", app, tmp_path / "merged/app", has_id=False,
                             inode=path.stat().st_ino + offset)
        stacks = subprocess.check_output([*mounted, *symfold.command("folded", trace)], cwd=tmp_path, env=symfold.env)
        assert (b"heavy" in stacks) == is_named


@pytest.mark.parametrize("recorder", RECORDERS)
@pytest.mark.parametrize("change", ["mv", "cp"])
def test_one_path_that_stood_for_two_files_is_two_modules(symfold, tmp_path, record, programs, recorder, change):
    work = shutil.copytree(programs, tmp_path / "work")
    spinner(work / "next", "ran_second", "-static-pie")
    trace = record_with_change(record, work, f"{change} next app; sleep 0.05", RECORDERS[recorder], runs=2)
    for vouching in ((), ("--sysroot", "/")):
        rows = [row for row in symfold.json("modules", trace, *vouching)["rows"] if row["name"] == "app"]
        assert sorted(bool(row["symbols"]) for row in rows) == [False, True]
        assert functions(symfold, trace, *vouching) == {"ran_second"}
    assert functions(symfold, trace, "--symbols", programs / "app") == {"ran_here", "ran_second"}


def test_a_program_that_is_built_during_the_recording_has_names(symfold, tmp_path, record):
    spinner(tmp_path / "built", "ran_here")
    for recorder, evidence in (("table", "identity"), ("zstd", "unchanged")):
        trace = record(tmp_path / "perf.data", "sh", "-c", "cp built app && sleep 0.05 && ./app",
                       options=RECORDERS[recorder])
        assert functions(symfold, trace) == {"ran_here"} and module_row(symfold, trace)["evidence"] == evidence


def test_fetch_remembers_that_a_listed_id_is_another_files(symfold, tmp_path, record, programs):
    work = shutil.copytree(programs, tmp_path / "work")
    trace = record_with_change(record, work, "mv newer app")
    row = module_row(symfold, trace)
    assert (row["id"], row["evidence"], row["reason_code"]) == (None, None, "changed")
    symfold.run("fetch", trace)
    symfold.run("cache", "add", work / "app")
    (work / "app").unlink()
    assert not functions(symfold, trace)
    symfold.run("fetch", trace, "--symbols", programs / "app")
    assert functions(symfold, trace) == {"ran_here"} and module_row(symfold, trace)["evidence"] == "vouched"


@pytest.mark.parametrize("host, inode, change, evidence, code", [
    (HERE, "same", None, "unchanged", None),
    (HERE, "same", "chmod", None, "changed"),
    (HERE, "none", None, None, "no_evidence"),
    ("elsewhere", "same", None, "unchanged", None),
    ("elsewhere", "other", None, None, "no_evidence"),
    ("", "none", None, None, "no_evidence"),
])
def test_a_module_with_no_id_needs_its_inode_and_an_older_change_time(symfold, tmp_path, app, host, inode, change,
                                                                      evidence, code):
    path = install(app.whole, tmp_path / "bin/app")
    number = {"none": 0, "same": path.stat().st_ino, "other": path.stat().st_ino + 1}[inode]
    trace = trace_of_now(tmp_path / "perf.data", app, path, host, has_id=False, inode=number)
    if change:
        path.chmod(0o700)
    row = module_row(symfold, trace)
    assert (row["evidence"], row["reason_code"], row["unverified"]) == (evidence, code, bool(evidence))
    assert leaves(symfold, trace) == (INLINED if evidence else UNNAMED)
    assert evidence or "--sysroot" in row["advice"]
    assert (evidence or "--sysroot") in symfold.text("modules", trace)
    assert module_row(symfold, trace, "--sysroot", "/")["evidence"] == (evidence or "vouched")


def test_a_trace_that_nothing_dates_proves_nothing(symfold, tmp_path, app):
    path = install(app.whole, tmp_path / "bin/app")
    trace = app.trace(tmp_path / "perf.data", path, has_id=False, inode=path.stat().st_ino)
    assert module_row(symfold, "-", stdin=trace.read_bytes())["reason_code"] == "no_evidence"


def test_a_file_that_ran_outranks_a_wrong_sysroot(symfold, tmp_path, app, other_app):
    path = install(app.whole, tmp_path / "bin/app")
    install(other_app.whole, tmp_path / f"root/{path}")
    trace = trace_of_now(tmp_path / "perf.data", app, path, has_id=False, inode=path.stat().st_ino)
    assert leaves(symfold, trace, "--sysroot", tmp_path / "root") == INLINED


def test_a_named_file_vouches_only_for_the_module_that_it_is_meant_for(symfold, tmp_path, app, other_app):
    alone = app.trace(tmp_path / "alone.data", has_id=False)
    data = PerfData()
    app.add_samples(data, "/opt/gone/app", has_id=False)
    other_app.add_samples(data, "/opt/gone/other", pid=11, has_id=False)
    both = put(tmp_path / "both.data", data.file())
    renamed, debug = install(app.whole, tmp_path / "v1"), install(app.debug, tmp_path / "app.debug")
    assert leaves(symfold, alone, "--symbols", renamed) == INLINED
    assert leaves(symfold, both, "--symbols", renamed) == "[app] [other]"
    assert leaves(symfold, both, "--symbols", debug) == f"[other] {INLINED}"
    assert module_row(symfold, both, "--symbols", debug)["evidence"] == "vouched"


def test_what_fetch_stored_gives_way_to_a_file_that_is_vouched_for_later(symfold, tmp_path, app, other_app):
    trace = app.trace(tmp_path / "perf.data", has_id=False)
    for name, each in (("wrong", other_app), ("right", app)):
        install(each.whole, tmp_path / name / "opt/gone/app")
    symfold.run("fetch", trace, "--sysroot", tmp_path / "wrong")
    assert leaves(symfold, trace, "--sysroot", tmp_path / "right") == INLINED != leaves(symfold, trace)
    symfold.run("fetch", trace, "--sysroot", tmp_path / "right")
    assert leaves(symfold, trace) == INLINED


def test_a_stored_perf_map_gives_way_to_one_that_is_put_beside_the_trace(symfold, tmp_path):
    data = PerfData()
    data.mmap(7, 0x900000, 0x1000, "//anon")
    data.sample(7, [0x900010])
    trace = put(tmp_path / "perf.data", data.file())
    for name in ("outdated", "corrected"):
        put(tmp_path / "perf-7.map", f"900000 40 {name}\n".encode())
        symfold.run("fetch", trace)
        (tmp_path / "perf-7.map").unlink()
        assert leaves(symfold, trace) == name


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_manifest_belongs_to_one_trace(symfold, tmp_path, app, other_app, form):
    traces = {}
    for name, each, pid in (("first", app, 11), ("second", other_app, 12), ("third", app, 13)):
        data = PerfData()
        each.add_samples(data, "/opt/gone/app", 0, has_id=False)
        for _ in range(1500):
            data.sample(10, [0x1234])
        each.add_samples(data, "/opt/gone/app", pid=pid, has_id=False)
        traces[name] = put(tmp_path / f"{name}.data", getattr(data, form)())
        install(each.whole, tmp_path / name / "opt/gone/app")
    assert len({trace.read_bytes()[:65536] for trace in traces.values()}) == 1
    for name in ("first", "second"):
        symfold.run("fetch", traces[name], "--sysroot", tmp_path / name)
    assert [leaves(symfold, trace, "--pid", pid) for pid, trace in enumerate(traces.values(), 11)] == [
        INLINED, "other_heavy;other_stir", UNNAMED]


@pytest.mark.parametrize("has_id", [True, False])
def test_a_deleted_file_is_sought_at_its_path_but_is_not_the_one_there(symfold, tmp_path, app, has_id):
    path = install(app.whole, tmp_path / "bin/app")
    trace = trace_of_now(tmp_path / "perf.data", app, f"{path} (deleted)", has_id=has_id,
                         inode=0 if has_id else path.stat().st_ino)
    assert leaves(symfold, trace) == (INLINED if has_id else UNNAMED)
    install(app.whole, tmp_path / f"root/{path}")
    path.unlink()
    assert leaves(symfold, trace, "--sysroot", tmp_path / "root", "--cache", tmp_path / "second") == INLINED


@pytest.fixture(params=["moved segments", "moved functions"])
def twins(request, tmp_path):
    """Two files with one build id, as patchelf and BOLT make them."""
    options = *ONE_ID, "-DTURNS=50000000"  # so that a slow start is no large share
    first = spinner(tmp_path / "first/app", "ran_here", *options)
    if request.param == "moved segments":
        return first, patchelf(install(first, tmp_path / "second/app"))
    return first, spinner(tmp_path / "second/app", "ran_here", *options, "-DDECOY_FIRST")


@pytest.mark.parametrize("order", [1, -1], ids=["original first", "copy first"])
@pytest.mark.parametrize("options", [("-g",), ("--buildid-mmap", "--call-graph", "dwarf")], ids=["fp", "dwarf"])
def test_two_files_with_one_build_id_each_get_their_own_names(symfold, tmp_path, record, twins, order, options):
    traces = [record(path.parent / "perf.data", path, options=options) for path in twins[::order]]

    def assert_named(*arguments):
        stacks = parse_folded(symfold.text("folded", *arguments, "--weight", "samples"))
        named = sum(weight for stack, weight in stacks.items() if stack.endswith("main;ran_here"))
        assert named > 0.7 * sum(stacks.values()) and not any("decoy" in stack for stack in stacks)

    assert_named(*traces, "--cache", tmp_path / "together")
    for trace in (traces[0], traces[0], traces[1], traces[1], traces[0]):
        assert_named(trace)
    symfold.run("cache", "export", *traces, "-o", tmp_path / "symbols.zip")
    symfold.run("cache", "import", tmp_path / "symbols.zip", "--cache", tmp_path / "imported")
    for path in twins:
        path.unlink()
    for trace in traces:
        assert_named(trace, "--cache", tmp_path / "imported")
    for row in stored(symfold, "index"):
        os.unlink(row["path"])
    assert_named(*traces)


def test_a_build_id_that_stands_for_different_code_chooses_neither(symfold, tmp_path, record):
    programs = [spinner(tmp_path / name / "app", "ran_here", *ONE_ID, *options)
                for name, options in (("first", ()), ("second", ("-DDECOY_FIRST",)))]
    first, second = (record(path.parent / "perf.data", path) for path in programs)
    symfold.run("cache", "add", *programs[:1])
    assert functions(symfold, second) == {"ran_here"}
    kept = programs[1].rename(tmp_path / "kept")
    assert not functions(symfold, second) and module_row(symfold, second)["reason_code"] == "no_evidence"
    assert functions(symfold, second, "--symbols", kept) == functions(symfold, first) == {"ran_here"}


@pytest.mark.parametrize("link", ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-Wl,-z,noseparate-code"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_debug_file_alone_names_a_real_recording(symfold, tmp_path, record, link, kind):
    program = spinner(tmp_path / "app", "ran_here", link, kind)
    debug = objcopy(program, tmp_path / "elsewhere/symbols", "--only-keep-debug")
    trace = record(tmp_path / "perf.data", program, options=("--buildid-mmap",))
    program.unlink()
    assert functions(symfold, trace, "--symbols", debug) == {"ran_here"}


def test_a_binary_that_patchelf_moved_later_is_placed_by_the_mapping(symfold, tmp_path):
    ours = build(tmp_path / "app", "-no-pie")
    trace = ours.trace(tmp_path / "perf.data")
    assert leaves(symfold, trace, "--symbols", patchelf(ours.whole).parent) == INLINED
