"""`symfold record` on native programs: whole stacks, the file, and the names that outlast a build."""

import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import BINARY, PROGRAMS, Symfold, check_call, go, perf_record, tool
from recording import build, outcomes, perf_report, record, samples, share, start, unprivileged, wait_until

ROOTS = r"^(_start|_*clone3?|thread_start|runtime\.(goexit|rt0_go|mstart)|\[libc\.so\.6\S*\]);"
# The kernel has functions with that word in their names.
SPIN = r"\bspin(;|$)"
COLUMNS = 40


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, deep_split):
    """One recording, made with no flags, and what that printed."""
    folder = tmp_path_factory.mktemp("recorded")
    symfold, narrow = Symfold(folder), {"COLUMNS": str(COLUMNS)}
    return symfold, folder / "perf.data", symfold.run("record", "--", deep_split, 200, cwd=folder, env=narrow)


def assert_whole_and_split(stacks):
    """It takes about 1,000 samples to keep chance well within these bounds."""
    assert share(stacks, ROOTS) >= 0.98
    assert share(stacks, r"(descend;[^;]*){50}(heavy|light)") >= 0.9
    assert share(stacks, "heavy;.*" + SPIN) / share(stacks, SPIN) == pytest.approx(0.75, abs=0.08)


def test_deep_stacks_are_whole_without_frame_pointers(recorded):
    symfold, trace, _ = recorded
    stacks = samples(symfold, trace)
    assert_whole_and_split(stacks)
    assert outcomes(symfold, trace)["complete"] >= 0.98 * stacks.total()


def test_the_summary_fits_the_terminal(recorded):
    table = [line for line in recorded[2].stderr.splitlines() if re.match(r" *(Excl|[\d.]+%) ", line)]
    assert table and max(map(len, table)) <= COLUMNS


@pytest.mark.parametrize("compiler", ["clang", "rustc", "go"])
def test_so_are_those_of_other_compilers(symfold, tmp_path, compiler):
    app = tmp_path / "app"
    if compiler == "rustc":
        check_call(tool("rustc"), "-O", "-g", "-Cforce-frame-pointers=no", PROGRAMS / "deep_split.rs", "-o", app)
    elif compiler == "go":
        go("build", "-o", app, PROGRAMS / "deep_split.go")
    else:
        build(app, compiler=compiler)
    trace = record(symfold, tmp_path, "-F", 4000, "--", app)
    assert_whole_and_split(samples(symfold, trace))
    assert "spin" in perf_report(trace)


def test_shares_equal_perfs_whose_default_loses_the_roots(recorded, deep_split, tmp_path):
    symfold, trace, _ = recorded
    perfs = perf_record(tmp_path / "perf.data", deep_split, options=("--call-graph", "dwarf", "-F", 3000))
    ours, theirs = samples(symfold, trace), samples(symfold, perfs)
    assert share(theirs, r"^\[truncated\].*spin") > 0.9
    assert share(ours, "heavy") == pytest.approx(share(theirs, "heavy"), abs=0.1)


def test_it_ends_with_the_hottest_functions_and_the_next_command(recorded):
    _, _, done = recorded
    assert done.stdout == b"started\n"
    assert re.search(r"Function\n.* spin\n", done.stderr)
    assert "`symfold annotate`" in done.stderr


def test_the_file_is_private_and_has_no_stack_memory(recorded):
    symfold, trace, _ = recorded
    assert trace.stat().st_mode & 0o777 == 0o600
    assert b"password" not in trace.read_bytes()
    fields = check_call(tool("perf"), "evlist", "-v", "-i", trace)
    assert "CALLCHAIN" in fields and "REGS_USER" not in fields and "STACK_USER" not in fields
    modules = symfold.json("modules", trace, "--strict")["rows"]
    assert {row["evidence"] for row in modules if row["name"] in ("app", "libc.so.6")} == {"identity"}


def test_perf_reads_chains_of_more_than_127_frames(symfold, tmp_path, deep_split):
    trace = record(symfold, tmp_path, "--", deep_split, 10, 140)
    assert share(samples(symfold, trace), ROOTS + r".*work;(descend;){140}") > 0.8
    assert "spin" in perf_report(trace)
    script = check_call(tool("perf"), "script", "-i", trace, "-F", "ip,sym", "--no-inline", "--max-stack", 200)
    assert max(stack.count(" descend") for stack in script.split("\n\n")) == 140


def test_a_stack_that_the_kernel_cuts_is_marked(symfold, tmp_path, deep_split):
    trace = record(symfold, tmp_path, "--", deep_split, 10, 400)
    stacks = samples(symfold, trace)
    assert share(stacks, r"^\[truncated\];descend.*" + SPIN) == share(stacks, SPIN) > 0.8
    assert outcomes(symfold, trace)["stack_size"] >= 0.8 * stacks.total()
    assert "64 KiB" in symfold.run("top", trace).stderr
    assert "spin" in perf_report(trace)


def test_a_user_who_is_not_root_records(deep_split):
    with unprivileged(deep_split) as (symfold, folder, run):
        # The least that systems let a user lock.
        done = run(tool("prlimit"), "--memlock=65536", "./symfold", "record", "--wall", "./app", cwd=folder)
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) == 2:
            assert "how long threads wait, but not where" in done.stderr
        stacks = samples(symfold, folder / "perf.data")
        assert share(stacks, ROOTS + r".*(descend;){50}") >= 0.9
        assert symfold.json("top", folder / "perf.data", "--event", "wall")["total"]
        assert "spin" in perf_report(folder / "perf.data")


def test_a_script_with_hundreds_of_short_children(symfold, tmp_path, deep_split):
    script = 'for i in $(seq 200); do "$0" 1 >/dev/null; done'
    trace = record(symfold, tmp_path, "--", "sh", "-c", script, deep_split)
    stacks = samples(symfold, trace, "--process", "app")
    assert share(stacks, ROOTS + r".*(descend;){50}.*" + SPIN) == share(stacks, SPIN) > 0.3
    assert len(symfold.json("top", trace, "--process", "app", "--by", "process", "-n", 0)["rows"]) > 150
    assert "spin" in perf_report(trace)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_names_outlast_programs_that_are_replaced_and_deleted(symfold, tmp_path, build_id):
    for name in ("first", "second"):
        build(tmp_path / name, f"-Dspin={name}_spin", f"-Wl,--build-id={build_id}")
    trace = record(symfold, tmp_path, "--", "sh", "-c", "mv first app; ./app 30; mv second app; ./app 30; rm app")
    build(tmp_path / "app", "-Dspin=third_spin", f"-Wl,--build-id={build_id}")
    stacks = samples(symfold, trace)
    for name in ("first", "second"):
        assert share(stacks, ROOTS + rf".*descend;.*;{name}_spin") > 0.25
    assert not share(stacks, "third_spin")


def test_inlined_calls_outlast_the_files_of_split_dwarf(symfold, tmp_path):
    (tmp_path / "app.c").write_text(
        "static inline void inner(void) { for (volatile int i = 0; i < 30000000; i++); }"
        "int main(void) { inner(); }")
    check_call(tool("gcc"), "-O2", "-g", "-gsplit-dwarf", "app.c", "-o", "app", cwd=tmp_path)
    trace = record(symfold, tmp_path, "-F", 4000, "./app")
    for built in (tmp_path / "app", *tmp_path.glob("*.dwo")):
        built.unlink()
    assert share(samples(symfold, trace), "main;inner") > 0


def test_what_was_kept_is_not_published_and_may_be_dropped(symfold, tmp_path):
    app = build(tmp_path / "app", "-Wl,--build-id")
    trace = record(symfold, tmp_path, "--", app, 10)
    app.unlink()
    assert symfold.json("top", trace, "--by", "line")["rows"][0]["function"] == "spin"
    kept = [row for row in symfold.json("cache", "list")["rows"] if row["name"] == "app"]
    assert {row["origin"] for row in kept} == {"record"}
    symfold.run("cache", "push", tmp_path / "store", status=None)
    assert not list((tmp_path / "store").glob("buildid/*"))
    other = build(tmp_path / "other", "-Dspin=other_spin")
    symfold.run("record", "-o", tmp_path / "other.data", other, 10, env={"SYMFOLD_CACHE_MAX_SIZE": "1K"})
    assert not share(samples(symfold, trace), SPIN)


def slow_indexer(folder):
    script = folder / "slow-indexer"
    script.write_text(f'#!/bin/sh\nmkdir "$0.ran" 2>/dev/null && sleep 1\nexec "{BINARY}-indexer"\n')
    script.chmod(0o755)
    return {"SYMFOLD_INDEXER": str(script)}


def test_no_sample_waits_in_the_kernel_for_unwind_rules(symfold, tmp_path, deep_split):
    trace = record(symfold, tmp_path, "--", deep_split, 120, env=slow_indexer(tmp_path))
    stacks = samples(symfold, trace)
    assert share(stacks, ROOTS) >= 0.98
    # A virtual machine may itself miss a few ticks. The rings hold only a part of this run.
    assert symfold.json("info", trace)["events_lost"] < 0.1 * stacks.total()


def test_the_memory_for_waiting_samples_is_bounded(symfold, tmp_path, deep_split):
    env = slow_indexer(tmp_path) | {"SYMFOLD_RECORD_MEGABYTES": "2"}
    done = symfold.run("record", "-F", 2000, deep_split, 120, cwd=tmp_path, env=env)
    assert "have no callers, because unwinding fell too far behind" in done.stderr
    assert share(samples(symfold, tmp_path / "perf.data"), r"^\[truncated\];spin") > 0


def test_lost_samples_are_counted_and_reported(symfold, tmp_path, deep_split):
    with start(symfold, tmp_path, "sh", "-c", 'echo started; read go; "$0" 120 >/dev/null; : >done', deep_split,
               stdin=subprocess.PIPE) as recorder:
        recorder.send_signal(signal.SIGSTOP)
        try:
            print(file=recorder.stdin, flush=True)
            wait_until((tmp_path / "done").exists)
        finally:
            recorder.send_signal(signal.SIGCONT)
        _, messages = recorder.communicate()
    lost = symfold.json("info", tmp_path / "perf.data")["events_lost"]
    assert lost > 20 and f"lost {lost} samples" in messages


@pytest.mark.parametrize("ending", ["duration", "interrupt", "exit"])
def test_attaching_finds_every_thread(symfold, tmp_path, ending):
    app = build(tmp_path / "app")
    trace = tmp_path / "perf.data"
    with subprocess.Popen([app, "1000000"], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            app.unlink()
            limit = ["--duration", "500ms"] if ending == "duration" else []
            command = symfold.command("record", "-p", program.pid, *limit)
            with subprocess.Popen(command, cwd=tmp_path, env=symfold.env) as recorder:
                if not limit:
                    wait_until(lambda: trace.exists() and trace.stat().st_size > 60_000)
                    (program if ending == "exit" else recorder).send_signal(signal.SIGINT)
                assert recorder.wait(60) == 0
            assert ending == "exit" or program.poll() is None
        finally:
            program.kill()
    stacks = samples(symfold, trace, "--strict")
    assert share(stacks, ROOTS) >= 0.98
    assert 0 < share(stacks, "^_start;.*" + SPIN) < share(stacks, SPIN)
    assert "app" in perf_report(trace, "dso")


def attach_while_threads_start(symfold, folder):
    """Gives how many threads the program had."""
    with subprocess.Popen(["../app"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        command = symfold.command("record", "-q", "-F", 1, "-p", program.pid)
        with subprocess.Popen(command, cwd=folder, env=symfold.env) as recorder:
            program.stdin.write(b"%d\n" % recorder.pid)
            program.stdin.flush()
            wait_until(lambda: (folder / "perf.data").exists() or recorder.poll() is not None)
            return int(program.communicate()[0])


def test_threads_that_start_during_an_attach_are_recorded_once(symfold, tmp_path):
    check_call(tool("gcc"), "-O2", "-pthread", PROGRAMS / "late_threads.c", "-o", tmp_path / "app")
    # Only some attaches meet a thread in the midst of its creation.
    for attempt in range(12):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        thread_count = attach_while_threads_start(symfold, folder)
        events = check_call(tool("perf"), "script", "-i", folder / "perf.data", "--show-task-events")
        renamings = Counter(re.findall(r"PERF_RECORD_COMM: renamed:\d+/(\d+)", events))
        assert Counter(renamings.values()) == {1: thread_count}


def with_tracefs(is_mounted):
    """The start of a command line. The machine's own state depends on other tests, since perf mounts tracefs."""
    script = "mount -t tmpfs none /sys/kernel/debug && mount -t tmpfs none /sys/kernel/tracing"
    if is_mounted:
        script += " && mount -t tracefs none /sys/kernel/tracing"
    return tool("unshare"), "--mount", "sh", "-c", script + ' && exec "$@"', "sh"


@pytest.mark.parametrize("is_mounted", [True, False], ids=["tracefs mounted", "tracefs not mounted"])
def test_wall_records_where_threads_wait_and_who_wakes_them(symfold, tmp_path, is_mounted):
    if subprocess.run([*with_tracefs(True), "true"], capture_output=True).returncode:
        pytest.skip("this user may not read tracepoints")
    check_call(tool("gcc"), "-O2", "-g", "-pthread", PROGRAMS / "sleeper.c", "-o", tmp_path / "app")
    began = time.monotonic()
    script = "(./app; echo done; sleep 0.01) | cat; ls /sys/kernel/tracing"
    recorder = symfold.command("record", "-q", "--wall", "--", "sh", "-c", script)
    listing = check_call(*with_tracefs(is_mounted), *recorder, cwd=tmp_path, env=symfold.env)
    assert ("events" in listing.split()) == is_mounted
    trace = tmp_path / "perf.data"
    waits = symfold.folded(trace, "--event", "wall", "--label", "state=waiting", "--process", "app")
    napped = sum(weight for stack, weight in waits.items() if "main;long_nap;nap" in stack)
    assert 0.39 < napped / 1e9 < time.monotonic() - began
    assert share(symfold.folded(trace, "--event", "woken-by", "--process", "cat"), r"\[woken by sh") > 0
    assert "prev_comm=app" in check_call(tool("perf"), "script", "-i", trace, "-G")


def test_events_can_be_named(symfold, tmp_path, deep_split):
    trace = record(symfold, tmp_path, "-e", "task-clock:u,page-faults", "-F", 4000, "--", deep_split, 10)
    assert share(samples(symfold, trace, "--event", "task-clock"), "spin") > 0.8
    assert symfold.json("top", trace, "--event", "page-faults")["total"] > 0
    assert "page-faults" in perf_report(trace)
