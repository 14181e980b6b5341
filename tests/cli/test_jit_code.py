"""Names for JIT code, from perf maps and jitdumps."""

import gzip
import os
import re
import shutil
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

import jitdump_writer as dump
import pytest
from harness import PROGRAMS, TOOLS, check_call, perf_record, tool
from perf_writer import SAMPLE_ID_ALL, Event, PerfData, dwarf_event, ints, record, words

SECOND, DAY = 10**9, 86400 * 10**9
# As the kernel would place it, and as a program would.
CODE, FIXED_CODE = 0x7F1234567000, 0x10000000
USE_CLOCK_ID, FEATURE_CLOCK = 1 << 25, 29
BOOT = 1000 * SECOND
IN_USER_CODE = {"event": "cpu-clock:u"}


class MonotonicEvent(Event):
    def attr(self):
        attr = super().attr()
        return attr[:92] + ints(1) + attr[96:]


def recording(code=CODE, monotonic=True, dump_path=None, **options):
    """Process 10 maps its JIT memory at BOOT."""
    data = PerfData(MonotonicEvent(flags=SAMPLE_ID_ALL | USE_CLOCK_ID) if monotonic else Event(), **options)
    data.comm(10, "vm", time=BOOT)
    data.mmap(10, code, 0x1000, "//anon", time=BOOT)
    if dump_path:
        data.mmap(10, 0x5000, 0x1000, dump_path, time=BOOT)
    return data


def put(path, content, modified_ns=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if modified_ns:
        os.utime(path, ns=(modified_ns, modified_ns))
    return path


def leaves(symfold, trace, *options):
    weights = Counter()
    for stack, weight in symfold.folded(trace, *options).items():
        weights[stack.split(";")[-1]] += weight
    return weights


def jit_row(symfold, trace, *options):
    row, = [row for row in symfold.json("modules", trace, *options)["rows"] if row["name"] == "[jit]"]
    assert row["kind"] == "jit"
    return row


def sampled(tmp_path, data, *samples):
    """Each sample is (address, seconds after BOOT). Their weights are 1, 2, 4 and so on."""
    for index, (address, seconds) in enumerate(samples):
        data.sample(10, [address], time=BOOT + int(seconds * SECOND), period=1 << index)
    return put(tmp_path / "trace/perf.data", data.file())


def test_a_map_is_read_in_every_spelling_and_bad_lines_are_counted(symfold, tmp_path):
    path = put(tmp_path / "root/tmp/perf-10.map", "\n".join([
        f"{CODE:x} 10 JS:*with spaces a.js:1:2",
        f"0x{CODE + 0x10:016x} 0x10 int A.run(int)\r",
        "", "rubbish", f"{CODE:x} 10", f"{CODE:x} ffffffffffffffff wraps", f"{CODE:x} 0 empty",
        f"{CODE + 0x20:X}\t10\t_ZN2ns4lastEv",
    ]))
    trace = sampled(tmp_path, recording(), *[(CODE + offset, 1) for offset in (0xF, 0x10, 0x2F, 0x30)])
    root = ("--sysroot", tmp_path / "root")
    assert leaves(symfold, trace, *root, "--annotate") == {
        "JS:with spaces a.js:1:2_[j]": 1, "A.run_[j]": 2, "ns::last_[j]": 4, "[jit]_[j]": 8}
    assert f"{path}: skipped 3 bad lines" in symfold.run("folded", trace, *root).stderr
    assert jit_row(symfold, trace, *root)["symbols"] == str(path)
    assert leaves(symfold, trace, *root, "--no-symbols") == {"[jit]": 15}
    row = jit_row(symfold, trace)
    assert row["symbols"] is None and "/tmp/perf-10.map" in row["reason"]


def test_a_map_gives_no_method_the_samples_of_a_reused_address(symfold, tmp_path):
    lines = [(0, 0x40, "JS:~old a.js:1:2"), (0x10, 0x10, "JS:*new a.js:5:2"), (0x20, 0x10, "JS:*old a.js:1:2"),
             (0x30, 0x10, "void Shop.sell(int)")]
    put(tmp_path / "trace/perf-10.map", "".join(f"{CODE + at:x} {size:x} {name}\n" for at, size, name in lines))
    trace = sampled(tmp_path, recording(), (CODE, 1), (CODE + 0x10, 1), (CODE + 0x20, 1), (CODE + 0x30, 1))
    assert leaves(symfold, trace) == {
        "JS:old a.js:1:2": 5, "[JS:new a.js:5:2 or earlier code]": 2, "[Shop.sell(int) or earlier code]": 8}
    assert "2 sampled addresses held more than one method" in symfold.run("folded", trace).stderr


def test_a_map_of_other_addresses_is_from_another_run(symfold, tmp_path):
    put(tmp_path / "trace/perf-10.map", f"{CODE + 0x100000:x} 10 other\n")
    row = jit_row(symfold, sampled(tmp_path, recording(), (CODE, 1)))
    assert row["symbols"] is None and "another run" in row["reason"]


@pytest.mark.parametrize("knows_date, attached, is_used", [
    (True, False, False),
    (False, False, True),  # the trace may be a later copy, and the user put the map there
    (True, True, True),  # the process may have compiled nothing for a day
])
def test_a_map_older_than_its_process_is_from_another_run(symfold, tmp_path, knows_date, attached, is_used):
    data = PerfData()
    data.mmap(10, CODE, 0x1000, "//anon", time=0 if attached else BOOT)
    if knows_date:
        data.features[FEATURE_CLOCK] = ints(1, 1) + words(time.time_ns(), BOOT)
    trace = sampled(tmp_path, data, (CODE, 1))
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 f\n")
    assert leaves(symfold, trace) == {"f": 1}
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 f\n", time.time_ns() - DAY)
    assert leaves(symfold, trace) == {"f" if is_used else "[jit]": 1}
    assert is_used or "older than the process" in jit_row(symfold, trace)["reason"]


@pytest.fixture
def own_map():
    """The place of this process's map, which no runtime will write."""
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    yield path
    path.unlink(missing_ok=True)


def recent_process(pid, host=socket.gethostname()):
    """Gives a recording in which the process began 3 s ago, with that moment on both clocks."""
    data = PerfData(MonotonicEvent(flags=SAMPLE_ID_ALL | USE_CLOCK_ID), host=host)
    began, date = time.monotonic_ns() - 3 * SECOND, time.time_ns() - 3 * SECOND
    data.mmap(pid, FIXED_CODE, 0x1000, "//anon", time=began)
    data.sample(pid, [FIXED_CODE], time=began + SECOND)
    return data, began, date


@pytest.mark.parametrize("host, exits, seconds, code", [
    (socket.gethostname(), True, 1, None),
    (socket.gethostname(), False, 3, None),  # as a JVM writes it when it ends
    (socket.gethostname(), True, 3, "another_run"),
    (socket.gethostname(), True, -1, "another_run"),
    ("elsewhere", True, 1, "no_evidence"),
], ids=["sound", "outlives-recording", "later", "earlier", "foreign"])
@pytest.mark.parametrize("piped", [False, True])
def test_a_map_in_tmp_is_from_the_life_of_its_process(symfold, tmp_path, own_map, host, exits, seconds, code, piped):
    data, began, date = recent_process(os.getpid(), host)
    if exits:
        data.exit(os.getpid(), time=began + 2 * SECOND)
    trace = put(tmp_path / "perf.data", data.file())
    put(own_map, f"{FIXED_CODE:x} 10 f\n", date + seconds * SECOND)
    source, stdin = ("-", data.pipe()) if piped else (trace, b"")
    row, = symfold.json("modules", source, stdin=stdin)["rows"]
    assert (row["evidence"], row["reason_code"]) == (None if code else "unchanged", code)
    assert leaves(symfold, trace) == {"[jit]" if code else "f": 1}
    assert jit_row(symfold, trace, "--sysroot", "/")["evidence"] == "vouched"


def test_a_jitdump_that_a_later_process_wrote_over_is_neither_used_nor_stored(symfold, tmp_path):
    path = tmp_path / "jit-1.dump"
    data = PerfData(host=socket.gethostname())
    data.features[FEATURE_CLOCK] = ints(1, 1) + words(time.time_ns() - 3 * SECOND, BOOT)
    data.mmap(10, CODE, 0x1000, "//anon", time=BOOT)
    data.mmap(10, 0x5000, 0x1000, path, time=BOOT)
    data.sample(10, [CODE], time=BOOT + SECOND)
    data.exit(10, time=BOOT + 2 * SECOND)
    trace = put(tmp_path / "perf.data", data.file())
    put(path, dump.header(DAY) + dump.load(DAY, CODE, 0x10, "later"))
    symfold.run("fetch", trace, status=None)
    assert leaves(symfold, trace) == {"[jit]": 1}
    assert "after the process ended" in jit_row(symfold, trace)["reason"]


def test_a_pid_that_recurs_has_the_map_of_its_last_process(symfold, tmp_path):
    put(tmp_path / "trace/perf-10.map", f"{FIXED_CODE:x} 10 second\n")
    data = recording(FIXED_CODE)
    data.sample(10, [FIXED_CODE], period=5)
    data.exit(10)
    data.fork(10, 1)
    data.mmap(10, FIXED_CODE, 0x1000, "//anon")
    assert leaves(symfold, sampled(tmp_path, data, (FIXED_CODE, 1))) == {"[jit]": 5, "second": 1}


def test_a_forked_process_has_its_own_map_and_then_its_parents(symfold, tmp_path):
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 shared\n{CODE + 0x10:x} 10 parents\n")
    put(tmp_path / "trace/perf-11.map", f"{CODE + 0x10:x} 10 childs\n")
    data = recording()
    data.fork(11, 10)
    data.sample(11, [CODE], period=2)
    data.sample(11, [CODE + 0x10], period=4)
    assert leaves(symfold, sampled(tmp_path, data, (CODE + 0x10, 1))) == {"parents": 1, "shared": 2, "childs": 4}


@pytest.mark.parametrize("listed, other", [(FIXED_CODE, CODE), (CODE, FIXED_CODE)])
def test_a_childs_map_may_fit_its_own_memory_or_what_it_inherited(symfold, tmp_path, listed, other):
    put(tmp_path / "trace/perf-11.map", f"{listed:x} 10 childs\n")
    data = recording()
    data.fork(11, 10, time=BOOT + 1)
    data.mmap(11, FIXED_CODE, 0x1000, "//anon", time=BOOT + 2)
    data.sample(11, [other], time=BOOT + 3, period=1)
    data.sample(11, [listed], time=BOOT + 4, period=2)
    assert leaves(symfold, sampled(tmp_path, data)) == {"[jit]": 1, "childs": 2}


def test_a_containers_map_is_known_by_its_addresses(symfold, tmp_path):
    root = ("--sysroot", tmp_path / "root")
    trace = sampled(tmp_path, recording(), (CODE, 1))
    put(tmp_path / "root/tmp/perf-1.map", f"{CODE + 0x100000:x} 10 other\n")
    put(tmp_path / "root/tmp/perf-7.map", f"{CODE:x} 10 inside\n")
    assert leaves(symfold, trace, *root) == {"inside": 1}
    put(tmp_path / "root/tmp/perf-8.map", f"{CODE:x} 10 twin\n")
    assert "several other pids" in jit_row(symfold, trace, *root)["reason"]


@pytest.mark.parametrize("code", [CODE, FIXED_CODE])
def test_fitting_addresses_do_not_tie_another_pids_map_to_a_process(symfold, tmp_path, own_map, code):
    for path in tmp_path / "trace/perf-1.map", tmp_path / "trace/perf-7.map", own_map:
        put(path, f"{code:x} 10 other\n")
        trace = sampled(tmp_path, recording(code, host=socket.gethostname()), (code, 1))
        assert leaves(symfold, trace) == {"[jit]": 1}
        path.unlink()


def test_a_containers_map_that_fits_two_programs_names_neither(symfold, tmp_path):
    put(tmp_path / "root/tmp/perf-7.map", f"{CODE:x} 10 whose\n")
    data = recording()
    data.mmap(11, CODE, 0x1000, "//anon")
    data.sample(11, [CODE], period=2)
    assert leaves(symfold, sampled(tmp_path, data, (CODE, 1)), "--sysroot", tmp_path / "root") == {"[jit]": 3}


def test_what_fetch_stored_gives_way_to_a_sysroot(symfold, tmp_path):
    trace = sampled(tmp_path, recording(), (CODE, 1))
    for name in "first", "second":
        put(tmp_path / name / "tmp/perf-10.map", f"{CODE:x} 10 {name}\n")
        assert leaves(symfold, trace, "--sysroot", tmp_path / name) == {name: 1}
        symfold.run("fetch", trace, "--sysroot", tmp_path / name)
        assert leaves(symfold, trace) == {name: 1}


def test_each_map_is_read_once_and_never_mapped(symfold, tmp_path):
    for pid in 7, 8, 10:
        put(tmp_path / f"root/tmp/perf-{pid}.map", f"{CODE + (10 - pid) * 0x1000:x} 10 f\n")
    traces = []
    for count in 3, 4:
        data = recording()
        for pid in range(20, 20 + count):
            data.mmap(pid, FIXED_CODE, 0x1000, "//anon")
            data.sample(pid, [FIXED_CODE])
        data.sample(10, [CODE])
        traces.append(put(tmp_path / f"{count}.data", data.file()))
    command = symfold.command("folded", *traces, "--sysroot", tmp_path / "root")
    strace = [tool("strace"), "-fy", "-e", "trace=read,pread64,mmap", "-o", tmp_path / "calls"]
    # The leak checker cannot work under ptrace.
    assert "vm;f 2" in check_call(*strace, *command, env=symfold.env | {"ASAN_OPTIONS": "detect_leaks=0"})
    calls = re.findall(r"(\w+)\(.*/perf-(\d+)\.map>", (tmp_path / "calls").read_text())
    assert sorted(calls) == [("pread64", "10"), ("pread64", "7"), ("pread64", "8")]


@pytest.mark.parametrize("listed, shown", [
    (["java.lang.String[] shop.Till.pay(int, java.lang.String)", "Lshop/Till;::pay", "Lshop/Till;pay(I)V"],
     "shop.Till.pay"),
    (["instance class [System.Linq]List`1<!!0> [App] Shop.Till`1+Drawer[System.Int32]::Pay(int32[])[QuickJitted]",
      "int32[] [App] Shop.Till`1+Drawer[System.Int32]::Pay(string)[OptimizedTier1]"],
     "Shop.Till`1+Drawer[System.Int32].Pay"),
    ([f"{tier}get pay /app/a.js:1:2" for tier in ("JS:~", "JS:^", "JS:+", "JS:*'", "LazyCompile:*", "Function:^")],
     "JS:get pay /app/a.js:1:2"),
    (["StubRoutines (1)"], "StubRoutines (1)"),
    (["py::pay:/app/a b.py"], "py::pay:/app/a b.py"),
    (["Function::call"], "Function::call"),
], ids=["java", "dotnet", "v8", "stub", "python", "native"])
def test_a_method_is_one_row_and_spelt_as_in_other_traces(symfold, tmp_path, listed, shown):
    lines = [f"{CODE + index:x} 1 {name}\n" for index, name in enumerate(listed)]
    put(tmp_path / "trace/perf-10.map", "".join(lines))
    trace = sampled(tmp_path, recording(), *[(CODE + index, 1) for index in range(len(listed))])
    assert list(leaves(symfold, trace)) == [shown]


@pytest.mark.parametrize("path, is_shared, module", [
    ("/dev/shm/code", True, "[jit]"),
    ("/var/tmp/ffiX1 (deleted)", True, "[jit]"),
    ("/var/tmp/ffiX1 (deleted)", False, "ffiX1"),
    ("/var/tmp/unlinked-later", True, "unlinked-later"),
])
def test_a_map_names_code_in_a_file_that_the_runtime_made(symfold, tmp_path, path, is_shared, module):
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 f\n")
    data = PerfData()
    data.mmap(10, CODE, 0x1000, path, offset=0x3000, is_shared=is_shared)
    assert leaves(symfold, sampled(tmp_path, data, (CODE, 1)), "--modules") == {f"{module}!f": 1}


def test_precompiled_dotnet_code_gets_advice_of_its_own(symfold, tmp_path):
    data = recording()
    data.mmap(10, 0x8000, 0x1000, "/gone/libcoreclr.so")
    data.mmap(10, 0x9000, 0x1000, "/gone/System.Linq.dll")
    assert "DOTNET_ReadyToRun=0" in symfold.run("top", sampled(tmp_path, data, (0x9000, 1))).stderr


def test_a_library_and_the_jit_code_that_follows_it_at_one_address_keep_apart(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", dump.header(BOOT) + dump.load(BOOT + 2 * SECOND, CODE, 0x10, "generated"))
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 generated\n")
    data = PerfData(MonotonicEvent(flags=SAMPLE_ID_ALL | USE_CLOCK_ID))
    data.comm(10, "vm", is_exec=True, time=BOOT)
    data.mmap(10, FIXED_CODE, 0x1000, "/gone/vm", time=BOOT)
    data.mmap(10, 0x5000, 0x1000, "/jit-10.dump", time=BOOT)
    data.mmap(10, CODE - 0x1000, 0x3000, "/gone/plugin", time=BOOT)
    data.mmap(10, CODE, 0x1000, "//anon", time=BOOT + 2 * SECOND)
    data.mmap(10, CODE, 0x1000, "/gone/libnext.so", time=BOOT + 4 * SECOND)
    trace = sampled(tmp_path, data, (CODE, 1), (CODE, 3), (CODE + 0x10, 3), (CODE, 5))
    assert leaves(symfold, trace) == {"[plugin]": 1, "generated": 2, "[jit]": 4, "[libnext.so]": 8}


@pytest.mark.parametrize("mappings, time, is_moved", [
    ([(0, 4, "/gone/server"), (1, 2, "//anon")], None, True),
    ([(0, 4, "/gone/server"), (1, 2, "/anon_hugepage (deleted)"), (1, 2, "/anon_hugepage (deleted)")], None, True),
    ([(0, 4, "/gone/libserver.so"), (1, 2, "//anon")], None, False),  # it may have been unloaded
    ([(1, 2, "//anon"), (3, 1, "/gone/server")], 0, True),
    ([(0, 1, "/gone/libserver.so"), (1, 1, "//anon"), (2, 1, "//anon"), (3, 1, "/gone/libserver.so")], 0, True),
    ([(-2, 5, "//anon"), (3, 1, "/gone/libserver.so")], 0, False),  # it starts before the library does
])
def test_code_that_was_moved_to_huge_pages_stays_its_modules(symfold, tmp_path, mappings, time, is_moved):
    """A mapping is its place and size in huge pages, and its path. perf lists a running process with the time 0."""
    data, page = PerfData(), 2 << 20
    for start, count, path in mappings:
        data.mmap(10, FIXED_CODE + start * page, count * page, path, offset=start * page, time=time)
    data.fork(11, 10)
    data.sample(11, [FIXED_CODE + page + 5])
    sample, = symfold.json("samples", put(tmp_path / "perf.data", data.file()))["samples"]
    frame, = sample["frames"]
    assert ("server" in frame["module"] and int(frame["offset"], 16) == page + 5) == is_moved


def test_a_jitdumps_rules_lead_through_a_method_without_a_frame_pointer(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", b"".join([
        dump.header(BOOT),
        dump.rules(BOOT, 11, frame_bytes=24),
        dump.load(BOOT, CODE, 11, "inner", 1),
        dump.load(BOOT, CODE + 0x100, 11, "outer", 2),
        dump.move(BOOT + 2 * SECOND, CODE, CODE + 0x200, 11, 1),
    ]))
    data = PerfData(MonotonicEvent(**vars(dwarf_event()) | {"flags": SAMPLE_ID_ALL | USE_CLOCK_ID}))
    data.mmap(10, CODE, 0x1000, "//anon", time=BOOT)
    data.mmap(10, 0x5000, 0x1000, "/jit-10.dump", time=BOOT)
    for seconds, ip in (1, CODE + 6), (3, CODE + 0x206):
        registers = [0] * 7 + [0x7000, ip] + [0] * 11
        data.sample(10, ip=ip, registers=registers, stack=words(1, 2, CODE + 0x106, 0), time=BOOT + seconds * SECOND)
    assert symfold.folded(sampled(tmp_path, data), "--root=none") == {"[truncated];outer;inner": 2}


def reuse(start, second=SECOND):
    """`first` is at CODE from 1 s, and `second` from 3 s. At 5 s that moves on, and `third` comes at 7 s."""
    return b"".join([
        dump.load(start + second, CODE, 0x10, "first", 1),
        dump.load(start + 3 * second, CODE, 0x10, "second", 2),
        dump.move(start + 5 * second, CODE, CODE + 0x100, 0x10, 2),
        dump.load(start + 7 * second, CODE + 0xF8, 0x10, "third", 3),
    ])


REUSE_SAMPLES = [(CODE, 2), (CODE, 2.999), (CODE, 3), (CODE + 0x100, 6), (CODE, 6), (CODE + 0x100, 8)]
REUSE_NAMES = {"first": 3, "second": 12, "[jit]": 16, "third": 32}


def test_a_reused_address_has_the_name_of_its_time_also_after_fetch(symfold, tmp_path):
    # In a container, the file's name has another pid than the trace.
    path = put(tmp_path / "root/app/jit-1.dump", dump.header(BOOT, 1) + reuse(BOOT))
    trace = sampled(tmp_path, recording(dump_path="/app/jit-1.dump"), *REUSE_SAMPLES)
    root = ("--sysroot", tmp_path / "root")
    assert leaves(symfold, trace, *root) == REUSE_NAMES
    assert leaves(symfold, trace, *root, "--start", 7000) == {"third": 32}
    assert jit_row(symfold, trace, *root)["symbols"] == str(path)
    assert "-k mono" not in symfold.run("folded", trace, *root).stderr
    assert "/app/jit-1.dump: not found" in jit_row(symfold, trace)["reason"]

    symfold.run("fetch", trace, *root)
    path.unlink()
    assert leaves(symfold, trace, "--offline") == REUSE_NAMES
    symfold.run("cache", "export", trace, "-o", tmp_path / "bundle")
    symfold.run("cache", "import", tmp_path / "bundle", "--cache", tmp_path / "other")
    assert leaves(symfold, trace, "--cache", tmp_path / "other") == REUSE_NAMES


def test_a_piped_trace_finds_what_fetch_stored(symfold, tmp_path):
    path = put(tmp_path / "root/jit-10.dump", dump.header(BOOT) + reuse(BOOT))
    data = recording(dump_path="/jit-10.dump")
    sampled(tmp_path, data, *REUSE_SAMPLES)
    symfold.run("fetch", "-", "--sysroot", path.parent, stdin=data.pipe())
    assert symfold.folded("-", "--root", "none", stdin=gzip.compress(data.pipe())) == REUSE_NAMES


def test_another_clock_is_aligned_at_the_mapping_with_a_note(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", dump.header(DAY) + reuse(DAY))
    trace = sampled(tmp_path, recording(monotonic=False, dump_path="/jit-10.dump"), *REUSE_SAMPLES)
    assert leaves(symfold, trace) == REUSE_NAMES
    assert "perf record -k mono" in symfold.run("folded", trace).stderr


def test_counter_ticks_are_converted_if_the_trace_says_how(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", dump.header(4 * SECOND, ticks=True) + reuse(4 * SECOND, 4 * SECOND))
    data = recording(monotonic=False, dump_path="/jit-10.dump")
    trace = sampled(tmp_path, data, *REUSE_SAMPLES)
    assert leaves(symfold, trace) == {"[second or earlier code]": 23, "[third or earlier code]": 40}
    assert "more than one method" in symfold.run("folded", trace).stderr
    data.records.insert(0, record(79, words(10, 256, BOOT - SECOND)))  # 4 GHz
    assert leaves(symfold, put(trace, data.file())) == REUSE_NAMES


def test_a_method_that_is_logged_late_names_its_first_samples(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", dump.header(BOOT) + dump.load(BOOT + 2 * SECOND, CODE, 0x10, "late"))
    assert leaves(symfold, sampled(tmp_path, recording(dump_path="/jit-10.dump"), (CODE, 1))) == {"late": 1}


@pytest.mark.parametrize("seconds, exits", [(2, True), (20, False)])
def test_a_method_from_after_the_process_or_long_after_the_trace_names_nothing(symfold, tmp_path, seconds, exits):
    put(tmp_path / "trace/jit-10.dump", dump.header(BOOT) + dump.load(BOOT + seconds * SECOND, CODE, 0x10, "other"))
    data = recording(dump_path="/jit-10.dump")
    data.sample(10, [CODE])
    if exits:
        data.exit(10)
    assert leaves(symfold, sampled(tmp_path, data)) == {"[jit]": 1}


@pytest.mark.parametrize("padding, excess", [(0, 0), (dump.V8_PADDING, 64)], ids=["plain", "v8"])
def test_lines_follow_their_method_through_moves_and_recompiles(symfold, tmp_path, padding, excess):
    at = CODE + excess
    put(tmp_path / "trace/jit-10.dump", b"".join([
        dump.header(BOOT, padding=padding),
        dump.lines(BOOT, CODE, (at, "a.js", 5), (at + 4, None, 6), (at + 8, "b.js", 7)),
        dump.load(BOOT, CODE, 0x10, "f", 1),
        dump.move(BOOT + 2 * SECOND, CODE, CODE + 0x100, 0x10, 1),
        dump.lines(BOOT + 4 * SECOND, CODE + 0x100, (at + 0x100, "a.js", 50)),
        dump.load(BOOT + 4 * SECOND, CODE + 0x100, 0x10, "f", 2),
    ]))
    samples = [(CODE + 3, 1), (CODE + 4, 1), (CODE + 0x108, 3), (CODE + 0x108, 5)]
    trace = sampled(tmp_path, recording(dump_path="/jit-10.dump"), *samples)
    rows = symfold.json("top", "--by", "line", trace)["rows"]
    assert {row["name"]: row["exclusive"] for row in rows} == {"a.js:5": 1, "a.js:6": 2, "b.js:7": 4, "a.js:50": 8}


def test_file_names_that_v8_garbled_are_restored_or_left_out(symfold, tmp_path):
    script, freed = "/home/app/source/main.js", "@U\4\0\0\0\0\0W\1f$K\2\3\0"
    files = [freed + script[16:], "node:path", freed + "inlined/other.js", freed + script[16:]]
    put(tmp_path / "trace/jit-10.dump", b"".join([
        dump.header(BOOT, padding=dump.V8_PADDING),
        dump.lines(BOOT, CODE, *[(CODE + 64 + row, file, row + 1) for row, file in enumerate(files)]),
        dump.load(BOOT, CODE, 0x10, f"JS:*get f {script}:1:26"),
    ]))
    trace = sampled(tmp_path, recording(dump_path="/jit-10.dump"), *[(CODE + row, 1) for row in range(4)])
    rows = symfold.json("top", "--by", "line", trace)["rows"]
    assert [row["name"] for row in rows] == [f"{script}:4", f"JS:get f {script}:1:26", "node:path:2", f"{script}:1"]


def test_a_jitdump_names_precompiled_code_and_a_map_fills_its_gaps(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", dump.header(BOOT) + dump.load(BOOT, 0x9000, 0x10, "ready"))
    put(tmp_path / "trace/perf-10.map", f"{CODE:x} 10 stub\n")
    data = recording(dump_path="/jit-10.dump")
    data.mmap(10, 0x9000, 0x1000, "/app/Lib.dll")
    trace = sampled(tmp_path, data, (0x9000, 1), (CODE, 1))
    assert leaves(symfold, trace, "--modules") == {"Lib!ready": 1, "[jit]!stub": 2}


@pytest.mark.parametrize("content, cause", [
    (dump.header(BOOT + DAY) + reuse(BOOT + DAY), "another run"),
    (dump.header(SECOND) + reuse(SECOND), "another run"),
    (dump.header(BOOT)[:30], "cut short"),
    (b"JiTD" + bytes(60), "big-endian"),
    (b"", "not a jitdump"),
], ids=["later", "earlier", "cut", "swapped", "empty"])
def test_a_jitdump_that_cannot_be_used_says_why(symfold, tmp_path, content, cause):
    path = put(tmp_path / "trace/jit-10.dump", content)
    row = jit_row(symfold, sampled(tmp_path, recording(dump_path="/jit-10.dump"), (CODE, 2)))
    assert row["symbols"] is None and cause in row["reason"] and str(path) in row["reason"]


def test_bad_records_are_skipped_and_counted(symfold, tmp_path):
    put(tmp_path / "trace/jit-10.dump", b"".join([
        dump.header(BOOT),
        dump.record(0, BOOT, b"short"),
        dump.record(99, BOOT, b"of a newer kind"),
        dump.record(2, BOOT, words(CODE, 2**60)),
        dump.load(BOOT, CODE, 0x10, "sound"),
        dump.load(BOOT, CODE, 0x10, "cut")[:-1],
    ]))
    trace = sampled(tmp_path, recording(dump_path="/jit-10.dump"), (CODE, 1))
    assert leaves(symfold, trace) == {"sound": 1}
    assert "skipped 3 bad or cut records" in symfold.run("folded", trace).stderr


@pytest.mark.parametrize("clock", [("-k", "mono"), ("-k", "realtime"), ()], ids=["monotonic", "realtime", "default"])
def test_a_recorded_program_that_reuses_an_address(symfold, tmp_path, clock):
    check_call(tool("cc"), "-O1", "-fno-stack-protector", PROGRAMS / "reusing_jit.c", "-o", tmp_path / "jit")
    trace = perf_record(tmp_path / "perf.data", "./jit", options=clock, **IN_USER_CODE, cwd=tmp_path)
    weights = leaves(symfold, trace)
    assert 2.3 < weights["longer_"] / weights["shorter"] < 3.9 and not weights["[jit]"]


def check_hot_function(symfold, trace):
    """Before `fetch`, and after it with the runtime's file deleted."""
    written = Path(jit_row(symfold, trace)["symbols"])
    try:
        before = symfold.folded(trace)
        in_jit = symfold.json("top", trace, "--include", r"[jit]!", "-n", 1)["rows"]
        assert "knownHotFunction" in in_jit[0]["name"]
        symfold.run("fetch", trace)
    finally:
        written.unlink()
    assert symfold.folded(trace, "--offline") == before
    assert jit_row(symfold, trace, "--cache", trace.parent / "empty")["symbols"] is None


def test_node_with_a_perf_map(symfold, tmp_path):
    command = [tool("node"), "--perf-basic-prof", PROGRAMS / "hot.js"]
    check_hot_function(symfold, perf_record(tmp_path / "perf.data", *command, **IN_USER_CODE, cwd=tmp_path))


def test_node_with_a_jitdump(symfold, tmp_path):
    command = [tool("node"), "--perf-prof", PROGRAMS / "hot.js"]
    trace = perf_record(tmp_path / "perf.data", *command, options=("-g", "-k", "mono"), **IN_USER_CODE, cwd=tmp_path)
    check_hot_function(symfold, trace)
    line = next(number for number, text in enumerate((PROGRAMS / "hot.js").open(), 1) if "// hot" in text)
    assert symfold.json("top", "--by", "line", trace)["rows"][0]["name"] == f"{PROGRAMS}/hot.js:{line}"


def test_a_jvm_with_a_perf_map(symfold, tmp_path):
    check_call(tool("javac"), "-d", tmp_path, PROGRAMS / "Hot.java")
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer", "-XX:-Inline"]
    flags.append("-Xbatch")  # or a busy machine interprets while the compiler waits for a core
    trace = perf_record(tmp_path / "perf.data", tool("java"), *flags, "Hot", **IN_USER_CODE, cwd=tmp_path)
    check_hot_function(symfold, trace)


def test_python_without_frame_pointers_has_its_callers(symfold, tmp_path):
    """Later versions than 3.13.0 keep a frame pointer in their trampolines."""
    python = TOOLS / "python/bin/python3.13"
    if not python.exists():
        pytest.skip("conda-forge's Python 3.13.0 is not installed")
    script = "def inner():\n for i in range(5_000_000): i & 3\ndef outer(): inner()\nouter()"
    options = ("-k", "mono", "-F", "500", "--call-graph", "dwarf,16384")
    trace = perf_record(tmp_path / "perf.data", python, "-S", "-X", "perf_jit", "-c", script, options=options,
                        **IN_USER_CODE)
    row = jit_row(symfold, trace)
    stacks = symfold.folded(trace)
    Path(row["symbols"]).unlink()
    assert row["evidence"] == "unchanged"
    inner = [stack for stack in stacks if "py::inner" in stack]
    assert inner and all(re.search(";_start;.*;py::outer:.*;py::inner:", stack) for stack in inner)


def test_node_in_a_container_while_it_runs_and_after(symfold, tmp_path):
    container = [tool("unshare"), "--map-root-user", "--pid", "--mount", "--fork", "--kill-child"]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("namespaces may not be made here")
    private = tmp_path / "root/tmp"
    private.mkdir(parents=True)
    shutil.copy(PROGRAMS / "hot.js", private)
    script = f"mount --bind {private} /tmp && cd /tmp && exec {tool('node')} --perf-basic-prof hot.js forever"
    with subprocess.Popen([*container, "sh", "-c", script], stdout=subprocess.PIPE) as outer:
        try:
            outer.stdout.readline()
            pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
            trace = perf_record(tmp_path / "perf.data", "sleep", "0.3", options=("-g", "-p", pid), **IN_USER_CODE)
            assert jit_row(symfold, trace)["symbols"] == f"/proc/{pid}/root/tmp/perf-1.map"
        finally:
            outer.kill()
    (name, _), = leaves(symfold, trace, "--sysroot", private.parent).most_common(1)
    assert "knownHotFunction" in name
