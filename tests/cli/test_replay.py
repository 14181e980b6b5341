"""Which weights add up, and what forks and the log of samples cost."""

import os
import subprocess
import sys

import pytest
from example_traces import write_etl, write_nettrace
from harness import SANITIZED
from perf_writer import X86_64_REGISTERS, Event, PerfData, dwarf_event
from pprof_writer import Pprof


def write(path, data):
    path.write_bytes(data)
    return path


def one_sample(event):
    data = PerfData(event)
    data.sample(10, [0x1000], period=1000)
    return data.file()


def pprof_of(*types):
    profile = Pprof(*types)
    profile.sample("main;work", *[1000] * len(types))
    return profile.bytes()


def test_cpu_time_adds_up_whichever_system_recorded_it(symfold, tmp_path):
    clock = write(tmp_path / "clock.data", one_sample(Event("task-clock", config=1)))
    go = write(tmp_path / "go.pb", pprof_of(("cpu", "nanoseconds")))
    assert symfold.json("top", write_etl(tmp_path / "a.etl"), clock, go)["total"] == 3_002_000


def test_cpu_time_and_wall_time_add_only_as_counts(symfold, tmp_path):
    traces = write_etl(tmp_path / "a.etl"), write_nettrace(tmp_path / "b.nettrace")
    message = symfold.run("top", *traces, status=1).stderr
    assert "a.etl holds CPU time" in message and "b.nettrace holds wall time" in message
    assert symfold.json("top", *traces, "--weight=samples")["total"] == 3 + 4
    assert "CPU time (Timer) and wall time" in symfold.run("diff", *traces, "--absolute", status=1).stderr


@pytest.mark.parametrize("weight", ["period", "samples"])
@pytest.mark.parametrize(
    "first, second",
    [
        (one_sample(Event()), b"main;work 1000\n"),
        (b"main;work 1000\n", b"app 1 1.000000: cpu-clock:\n\t1 main (/app)\n"),
        (pprof_of(("alloc_space", "bytes")), pprof_of(("inuse_space", "bytes"))),
        (pprof_of(("delay", "nanoseconds")), one_sample(Event())),
        (one_sample(Event("cycles", type=0)), pprof_of(("instructions", "count"))),
    ],
    ids=["folded", "folded-and-counts", "bytes", "times", "counters"],
)
def test_other_sums_are_refused_with_both_names(symfold, tmp_path, first, second, weight):
    paths = write(tmp_path / "first", first), write(tmp_path / "second", second)
    message = symfold.run("top", *paths, "--weight", weight, status=1).stderr
    assert f"{paths[0]} holds" in message and f"{paths[1]} holds" in message


def test_info_keeps_apart_what_does_not_add_up(symfold, tmp_path):
    timed = write(tmp_path / "timed", one_sample(Event()))
    counted = write(tmp_path / "counted", b"app 1 1.000000: cpu-clock:\n\t1 main (/app)\n")
    rows = symfold.json("info", timed, counted, timed)["sampled"]
    assert [(row["period"], row["unit"]) for row in rows] == [(2000, "ns"), (1, "samples")]


def test_a_sample_goes_by_the_names_of_its_time(symfold):
    data = PerfData()
    data.comm(10, "before")
    data.comm(10, "helper", tid=11)
    data.sample(10, [1], tid=11, period=1)
    data.comm(10, "after")
    data.sample(10, [1], tid=11, period=2)
    for name, weight in {"before": 1, "after": 2, "helper": 3}.items():
        assert symfold.json("top", "--process", name, stdin=data.file())["total"] == weight
        done = symfold.run("info", "--process", name, "--format=csv", stdin=data.file())
        assert not done.stderr
        assert symfold.json("info", "--process", name, stdin=data.file())["sampled"][0]["period"] == weight


def short_lived_children(data, first_pid, count, maps_own=False):
    for pid in range(first_pid, first_pid + count):
        data.fork(pid, 10)
        if maps_own:
            data.mmap(pid, 0x100, 0x100, "/gone/own")
        data.sample(pid, [0x1010])
        data.exit(pid)


def test_a_change_after_a_fork_is_seen_by_one_side_only(symfold):
    data = PerfData()
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, "/gone/shared")
    for child in 11, 12:
        data.fork(child, 10)
    data.fork(13, 12)
    data.mmap(10, 0x1000, 0x1000, "/gone/parents")
    data.mmap(12, 0x1000, 0x1000, "/gone/childs")
    for pid in 10, 11, 12, 13:
        data.sample(pid, [0x1010])
    assert set(symfold.folded("--root=pid", stdin=data.file())) == {
        "app-10;[parents]", "app-11;[shared]", "app-12;[childs]", "app-13;[shared]"
    }


def test_code_is_kept_for_late_samples_and_for_threads_that_outlive_the_main_one(symfold):
    data = PerfData()
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, "/gone/app")
    data.fork(11, 10)
    data.fork(11, 11, tid=12)
    data.exit(11)
    short_lived_children(data, 100, 300)
    data.sample(11, [0x1020], tid=12)
    data.sample(399, [0x1020])
    assert symfold.folded(stdin=data.file()) == {"app;[app]": 302}


def peak_megabytes(symfold, *arguments):
    """A child's peak starts at the size of its parent, so a small Python of its own starts it."""
    code = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    command = [sys.executable, "-Sc", code, *symfold.command(*arguments, "-q", "-o", os.devnull)]
    done = subprocess.run(command, env=symfold.env, capture_output=True, check=True)
    assert not done.stderr
    return int(done.stdout) / 1024


@pytest.mark.parametrize("maps_own", [False, True])
def test_children_that_have_ended_keep_no_mappings(symfold, tmp_path, maps_own):
    data = PerfData()
    for index in range(1, 2001):
        data.mmap(10, 0x1000 * index, 0x800, "/gone/library")
    short_lived_children(data, 100, 3000, maps_own)
    path = write(tmp_path / "forks.data", data.file())
    assert symfold.json("top", path)["rows"][0]["exclusive"] == 3000
    # A copy for each child would take 140 MB. Sanitizers hold on to memory that was freed.
    assert SANITIZED or peak_megabytes(symfold, "top", path) < 60


def test_the_log_holds_only_the_samples_that_were_asked_for(symfold, tmp_path):
    rounds, data = 2000, PerfData(Event("cycles", type=0), Event())
    data.sample(10, [0x1010], time=1)
    data.sample(11, [0x1010], time=1)
    data.sample(10, [0x1010], time=1, event=1)
    data.round()
    chosen, of_other_process, of_other_event, end_of_round = data.records
    data.records = [chosen, (250 * (of_other_process + of_other_event) + end_of_round) * rounds]
    path = write(tmp_path / "many.data", data.file())
    assert len(symfold.json("samples", path, "--pid=10")["samples"]) == 1
    # The million others would take 24 MB.
    assert SANITIZED or peak_megabytes(symfold, "samples", path, "--pid=10") < peak_megabytes(symfold, "top", path) + 6


def test_little_of_a_large_file_stays_mapped(symfold, tmp_path):
    """The few samples of one process lie all over the file."""
    data = PerfData(dwarf_event())
    registers = [0x1010] * len(X86_64_REGISTERS)
    for pid in 10, 11:
        data.sample(pid, ip=0x1010, registers=registers, stack=bytes(8192), time=1)
    data.round()
    rare, common, end_of_round = data.records
    data.records = [(rare + 63 * common + end_of_round) * 300]
    path = write(tmp_path / "large.data", data.file())
    assert path.stat().st_size > 150 << 20
    for selection in [], ["--pid=10"]:
        assert peak_megabytes(symfold, "top", path, *selection) < 70 or SANITIZED
    path.unlink()


def test_a_file_that_shrinks_while_it_is_read_is_refused(symfold, tmp_path):
    data = PerfData()
    data.sample(10, [0x1010], time=1)
    data.round()
    data.records = [b"".join(data.records) * 50_000]
    path = write(tmp_path / "shrinks.data", data.file())
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(symfold.command("events", path), env=symfold.env, **pipes) as process:
        # It cannot read on while its output fills the pipe.
        process.stdout.read(1)
        os.truncate(path, 0)
        _, messages = process.communicate()
    assert process.returncode == 1 and b"the file changed while it was being read" in messages
