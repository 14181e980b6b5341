"""The recorded command behaves as it would alone, and no way of ending loses a file."""

import os
import re
import resource
import signal
import subprocess
import sys
import urllib.request

import pytest
from harness import PROGRAMS, check_call, tool
from recording import perf_report, record, samples, share, start, wait_until

DATA_SIZE = slice(48, 56)  # in the file's header


def wait_for_samples(folder):
    """The file grows before its header counts the new records."""
    trace = folder / "perf.data"
    wait_until(lambda: trace.exists() and int.from_bytes(trace.read_bytes()[DATA_SIZE], "little") > 30_000)
    return trace


def test_the_command_keeps_its_streams_options_and_status(symfold, tmp_path):
    done = symfold.run("record", "sh", "-c", "cat; echo trouble >&2; exit 7", stdin="text", status=7, cwd=tmp_path)
    assert done.stdout == b"text" and done.stderr.startswith("trouble\n")
    crashed = symfold.run("record", "sh", "-c", "kill -KILL $$", status=128 + 9, cwd=tmp_path)
    assert "sh was killed by signal 9" in crashed.stderr


def test_the_command_inherits_nothing_of_the_recorders(symfold, tmp_path):
    def set_up():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 400))

    for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["sh", "-c", "ulimit -n; ls /proc/self/fd; env"]):
        alone = check_call(*command, env=symfold.env, preexec_fn=set_up, cwd=tmp_path)
        assert symfold.text("record", "--no-jit-names", "--", *command, preexec_fn=set_up, cwd=tmp_path) == alone


def test_an_earlier_file_becomes_old_but_only_once_the_command_starts(symfold, tmp_path):
    trace, old = tmp_path / "perf.data", tmp_path / "perf.data.old"
    trace.write_text("second")
    old.write_text("first")
    assert "cannot run absent: No such file" in symfold.run("record", "absent", status=127, cwd=tmp_path).stderr
    symfold.run("record", "/dev/null", status=126, cwd=tmp_path)
    symfold.run("record", "-e", "cylces", "true", status=2, cwd=tmp_path)
    assert (old.read_text(), trace.read_text()) == ("first", "second")
    record(symfold, tmp_path, "true")
    assert (old.read_text(), trace.stat().st_mode & 0o777) == ("second", 0o600)


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "give a command"),
    (["-p", "1", "touch", "ran"], 2, "not both"),
    (["--duration", "1", "touch", "ran"], 2, "goes with -p"),
    (["-p", "2000000000", "--duration", "0.1ms"], 2, "at least 1ms"),
    (["-p", "2000000000", "--duration", "0.5"], 1, "there is no process"),
    (["-F", "0", "touch", "ran"], 2, "is not from 1"),
    (["-F", "2000000000", "touch", "ran"], 2, "perf_event_max_sample_rate"),
    (["-e", "cpu-clock:x", "touch", "ran"], 2, "only u, k and p"),
    (["-o", "-", "touch", "ran"], 2, "regular file"),
    (["-o", "absent/perf.data", "touch", "ran"], 1, "absent/perf.data: cannot create"),
    (["-p", "2000000000"], 1, "there is no process"),
])
def test_a_mistake_is_told_before_the_command_runs(symfold, tmp_path, words, status, message):
    assert message in symfold.run("record", *words, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("precious, output", [
    ("app.py", "app.py"), ("app.py", "link.data"), ("input.data", "input.data"), ("run.old", "run"),
])
def test_another_file_is_not_taken_for_an_earlier_recording(symfold, tmp_path, precious, output):
    (tmp_path / precious).write_text("precious")
    (tmp_path / "link.data").symlink_to("app.py")
    (tmp_path / "run").write_text("PERFILE2")
    done = symfold.run("record", "-o", output, "true", "./input.data", status=1, cwd=tmp_path)
    assert f"{precious} is not a recording" in done.stderr
    assert (tmp_path / precious).read_text() == "precious"


@pytest.mark.parametrize("action", ["rm perf.data", "mv perf.data moved; echo other >perf.data"])
def test_the_file_outlasts_a_command_that_takes_it_away(symfold, tmp_path, deep_split, action):
    script = f'"$0" 10; until [ -e perf.data ]; do sleep 0.01; done; {action}'
    trace = record(symfold, tmp_path, "sh", "-c", script, deep_split)
    assert share(samples(symfold, trace, "--strict"), "spin") and trace.stat().st_mode & 0o777 == 0o600
    assert action.startswith("rm") or (tmp_path / "perf.data.old").read_text() == "other\n"


def test_a_closed_stream_stays_closed(symfold, tmp_path):
    record(symfold, tmp_path, "sh", "-c", "[ ! -e /proc/self/fd/0 ]", preexec_fn=lambda: os.close(0))


def test_a_containers_refusal_names_the_remedy(symfold, tmp_path):
    check_call(tool("gcc"), PROGRAMS / "without_perf_events.c", "-o", tmp_path / "sandbox")
    done = subprocess.run(["./sandbox", *symfold.command("record", "true")], cwd=tmp_path, env=symfold.env,
                          capture_output=True, text=True)
    assert done.returncode == 1 and "--cap-add PERFMON" in done.stderr


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_the_command_and_finishes_the_file(symfold, tmp_path, deep_split, send, number):
    with start(symfold, tmp_path, deep_split, 1000000) as recorder:
        trace = wait_for_samples(tmp_path)
        send(recorder.pid, number)
        _, messages = recorder.communicate(timeout=60)
    assert recorder.returncode == -number and re.search(r"Function\n.* spin\n", messages)
    assert share(samples(symfold, trace, "--strict"), "spin") > 0.5
    assert "spin" in perf_report(trace)


def test_a_command_that_survives_ctrl_c_gets_it_once_and_is_waited_for(symfold, tmp_path):
    # A handler may not print while the program is still in its own print().
    script = (r"import os, signal, sys; signal.signal(signal.SIGINT, lambda *_: os.write(1, b'interrupted\n'));"
              r"os.write(1, b'started\n'); os.read(0, 1); sys.exit(5)")
    with start(symfold, tmp_path, sys.executable, "-c", script, stdin=subprocess.PIPE) as recorder:
        os.killpg(recorder.pid, signal.SIGINT)
        while "is finished; waiting" not in (line := recorder.stderr.readline()):
            assert line
        symfold.run("info", "--strict", tmp_path / "perf.data")
        output, _ = recorder.communicate("\n", timeout=60)
    assert (output, recorder.returncode) == ("interrupted\n", 5)


def test_a_killed_recorder_leaves_a_readable_file(symfold, tmp_path, deep_split):
    with start(symfold, tmp_path, deep_split, 1000000) as recorder:
        trace = wait_for_samples(tmp_path)
        recorder.kill()
    assert "unfinished" in symfold.run("top", "--strict", trace, status=3).stderr
    assert share(samples(symfold, trace), "work;.*spin") > 0.5
    assert "spin" in perf_report(trace)


def test_a_full_disk_leaves_a_readable_file_and_the_command_running(symfold, tmp_path, deep_split):
    record(symfold, tmp_path, deep_split, 10)  # so that the cache needs no more room
    limit = 40_000
    done = symfold.run("record", "sh", "-c", '"$0"; echo ended', deep_split, cwd=tmp_path, status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert done.stdout == b"started\nended\n" and "perf.data: cannot write: File too large" in done.stderr
    trace = tmp_path / "perf.data"
    assert limit - 2000 < trace.stat().st_size <= limit
    assert symfold.run("top", trace).stderr.count("warning") == 1
    assert share(samples(symfold, trace), "work;.*spin") > 0.5
    assert "spin" in perf_report(trace)


def test_serve_opens_the_viewer_afterwards(symfold, tmp_path, deep_split):
    symfold.env |= {"BROWSER": "true"}
    with start(symfold, tmp_path, "--serve", deep_split, 10) as recorder:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        with opener.open(recorder.stdout.readline().strip()) as page:
            assert b"symfold" in page.read()
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0
