"""An output destroys no file that matters, and a run ends cleanly whatever happens around it."""

import gzip
import os
import signal
import subprocess
import zipfile

import pytest
from builds import install
from example_traces import write_etl, write_jfr, write_nettrace
from perf_writer import PerfData
from v8_writer import V8Profile

STACKS = b"main;work 3\n"


def perf_data(path, samples=1):
    data = PerfData()
    data.mmap(10, 0x7F0000001000, 0x1000, "//anon")
    for _ in range(samples):
        data.sample(10, [0x7F0000001010])
    path.write_bytes(data.file())
    return path


def put(path, content=STACKS):
    path.write_bytes(content)
    return path


def cpuprofile(path):
    return put(path, V8Profile().sample(10, "main").text().encode())


def assert_refused(symfold, victim, cause, *arguments, **options):
    before = victim.read_bytes()
    assert f"will not write over {cause}" in symfold.run(*arguments, status=1, **options).stderr
    assert victim.read_bytes() == before


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize("command", [["flame"], ["info"], ["callers", "work"], ["diff", "other"], ["cache", "export"]])
def test_an_input_is_never_the_output(symfold, tmp_path, command, link):
    stacks = output = put(tmp_path / "stacks")
    put(tmp_path / "other")
    if link:
        link(stacks, output := tmp_path / "alias")
    assert_refused(symfold, stacks, "an input", *command, "stacks", "-o", output, cwd=tmp_path)


@pytest.mark.parametrize("redirection", ["<stacks -o stacks", "stacks >>stacks", "stacks -o /dev/fd/5 5<>stacks"])
def test_nor_is_it_through_a_descriptor(symfold, tmp_path, redirection):
    stacks, command = put(tmp_path / "stacks"), symfold.command()
    symfold.command = lambda: ["sh", "-c", f'"$0" folded {redirection}', *command]
    assert_refused(symfold, stacks, "an input", cwd=tmp_path)


def test_nor_is_a_file_that_the_command_finds_for_itself(symfold, tmp_path, app):
    (tmp_path / "root/tmp").mkdir(parents=True)
    perf_map = put(tmp_path / "root/tmp/perf-10.map", b"7f0000001000 100 compiled\n")
    trace = perf_data(tmp_path / "perf.data")
    assert_refused(symfold, perf_map, "an input", "top", trace, "--sysroot", tmp_path / "root", "-o", perf_map)

    binary = install(app.whole, tmp_path / "bin/app")
    assert_refused(symfold, binary, "a program", "top", app.trace(tmp_path / "app.data", binary), "-o", binary)


def test_nor_is_a_part_of_a_directory_from_perf(symfold, tmp_path):
    perf_data(tmp_path / "data")
    samples = PerfData()
    samples.sample(10, [0x7F0000001010])
    part = put(tmp_path / "data.0", b"".join(samples.records))
    assert_refused(symfold, part, "an input", "top", tmp_path, "-o", part)


def test_nor_are_the_credentials(symfold, tmp_path):
    secrets = put(tmp_path / "secrets", b"# none yet\n")
    assert_refused(symfold, secrets, "an input", "top", "--credentials", secrets, "-o", secrets, stdin=STACKS)


@pytest.mark.parametrize("wrapper", ["plain", "gzip", "zip"])
@pytest.mark.parametrize("write", [perf_data, write_etl, write_nettrace, write_jfr, cpuprofile])
def test_no_recording_is_replaced(symfold, tmp_path, write, wrapper):
    recording = write(tmp_path / "recording")
    content = recording.read_bytes()
    if wrapper == "gzip":
        recording.write_bytes(gzip.compress(content))
    if wrapper == "zip":
        with zipfile.ZipFile(recording, "w") as archive:
            archive.writestr("notes.txt", "by the way")
            archive.writestr("trace", content)
    assert_refused(symfold, recording, "a recording", "folded", "-o", recording, stdin=STACKS)


def test_no_read_only_file_is_replaced(symfold, tmp_path):
    kept = put(tmp_path / "kept", b"a baseline")
    kept.chmod(0o444)
    assert_refused(symfold, kept, "a read-only file", "folded", "-o", kept, stdin=STACKS)


@pytest.mark.parametrize("command", [["folded"], ["pprof"], ["flame"], ["cache", "export"]])
def test_an_earlier_result_is_replaced_even_among_the_symbols(symfold, tmp_path, app, command):
    trace, output = app.trace(tmp_path / "perf.data"), tmp_path / "result"
    install(app.whole, tmp_path / "app")
    inodes = []
    for _ in range(2):
        symfold.run(*command, trace, "--symbols", tmp_path, "-o", output)
        inodes.append(output.stat().st_ino)
    assert inodes[0] != inodes[1]


@pytest.mark.parametrize("closed", [[2], [0, 2], [1, 2], [0, 1, 2]])
def test_messages_never_land_in_an_output(symfold, tmp_path, app, closed):
    trace, output = app.trace(tmp_path / "perf.data"), tmp_path / "result"
    expected = symfold.run("folded", trace)
    assert "note" in expected.stderr
    symfold.run("folded", trace, "-o", output, preexec_fn=lambda: list(map(os.close, closed)))
    assert output.read_bytes() == expected.stdout
    if 1 not in closed:
        assert symfold.run("folded", trace, preexec_fn=lambda: list(map(os.close, closed))).stdout == expected.stdout


def test_a_closed_standard_output_is_an_error(symfold):
    assert "standard output" in symfold.run("folded", stdin=STACKS, status=1, preexec_fn=lambda: os.close(1)).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_run_whose_reader_has_paused(symfold, tmp_path, ending):
    command = symfold.command("samples", "-q", perf_data(tmp_path / "perf.data", 30000))
    options = {"stdout": subprocess.PIPE, "preexec_fn": lambda: signal.signal(ending, signal.SIG_DFL)}
    with subprocess.Popen(command, env=symfold.env, **options) as run:
        run.stdout.read(1)
        run.send_signal(ending)
        assert run.wait(60) == -ending


def test_sigterm_ends_the_viewer_by_that_signal(symfold, tmp_path):
    command = symfold.command("serve", "-q", "--no-open", put(tmp_path / "stacks"))
    with subprocess.Popen(command, env=symfold.env, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline().startswith(b"http")
        run.terminate()
        assert run.wait(60) == -signal.SIGTERM
