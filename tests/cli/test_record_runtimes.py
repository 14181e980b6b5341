"""`symfold record` names the code of Node.js, Python, Java and .NET with no flags, and tidies up."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS, TOOLS, check_call, tool
from recording import perf_report, record, samples, share, unprivileged, wait_until
from test_dotnet_live import build as build_dotnet


def python():
    """This version keeps no frame pointer in its trampolines."""
    path = TOOLS / "python/bin/python3.13"
    return path if path.exists() else pytest.skip("conda-forge's Python 3.13.0 is not installed")


def record_runtime(symfold, folder, *command, **options):
    """The stacks, once the runtime's own files are gone, and what perf made of them before."""
    done = symfold.run("record", "-q", "sh", "-c", 'echo $$; exec "$@"', "sh", *command, cwd=folder, **options)
    pid = int(done.stdout.split()[0])
    report = perf_report(folder / "perf.data")
    perf_map = Path(f"/tmp/perf-{pid}.map")
    assert not perf_map.stat().st_mode & 0o077
    perf_map.unlink()
    assert not Path(f"/tmp/jit-{pid}.dump").exists()
    return samples(symfold, folder / "perf.data"), report


def assert_under_callers(stacks, hot, callers):
    assert share(stacks, hot) > 0.15
    assert share(stacks, rf"^(?!\[truncated).*{callers}.*{hot}") > 0.7 * share(stacks, hot)


def test_node(symfold, tmp_path):
    stacks, report = record_runtime(symfold, tmp_path, tool("node"), PROGRAMS / "hot.js")
    assert_under_callers(stacks, "JS:knownHotFunction", "JS:work ")
    assert "knownHotFunction" in report
    assert not list(tmp_path.glob("*.log"))


@pytest.mark.parametrize("attaches, names", [(False, ["first", "second", "third"]), (True, ["second", "third"])])
def test_a_reused_address_has_the_name_of_its_time(symfold, tmp_path, attaches, names):
    app, trace = tmp_path / "app", tmp_path / "perf.data"
    check_call(tool("cc"), "-O1", "-fno-stack-protector", PROGRAMS / "reusing_map.c", "-o", app)
    if attaches:
        with subprocess.Popen([app, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
            pid = int(program.stdout.readline())
            with subprocess.Popen(symfold.command("record", "-q", "-p", pid), cwd=tmp_path, env=symfold.env):
                wait_until(trace.exists)
                program.communicate()
    else:
        pid = int(symfold.text("record", "-q", app, cwd=tmp_path))
    assert "JS:" in perf_report(trace)
    Path(f"/tmp/perf-{pid}.map").unlink()
    stacks = samples(symfold, trace)
    for name in names:
        assert share(stacks, f"JS:{name} ") > 0.6 / len(names)
    assert share(stacks, "earlier code") == 0 and (share(stacks, "first") == 0) == attaches


MAP_WRITER = """import mmap, os, pathlib, time
path = pathlib.Path(f"/tmp/perf-{os.getpid()}.map")
def map_code():
    mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)
    time.sleep(0.2)
%s
path.unlink()
"""


@pytest.mark.parametrize("steps", [
    r"path.write_text('1000 10 outdated\n1000 10 outdated too\n'); os.utime(path, (1, 1)); map_code()",
    r"path.write_text('1000 10 outdated\n'); map_code(); "
    r"path.write_text('2000 10 unwanted\n1000 10 newer\n'); map_code()",
], ids=["left by an earlier process", "written again"])
def test_an_outdated_map_gives_the_trace_no_names(symfold, tmp_path, steps):
    (tmp_path / "app.py").write_text(MAP_WRITER % steps)
    trace = record(symfold, tmp_path, "--no-jit-names", python(), "-S", "app.py")
    assert b"//anon" in trace.read_bytes() and b"outdated" not in trace.read_bytes()


def test_a_log_that_the_user_asked_node_for_stays(symfold, tmp_path):
    record(symfold, tmp_path, "-F", 1, tool("node"), "--prof", "-e", "0")
    assert len(list(tmp_path.glob("isolate-*-v8.log"))) == 1


def test_node_keeps_its_output_in_a_folder_where_it_cannot_log():
    with unprivileged() as (_, folder, run):
        recorder = [folder / "symfold", "record", "-F", "1", "-o", folder / "perf.data"]
        node = [tool("node"), "-p", "fs.existsSync(`/tmp/perf-${process.pid}.map`)"]
        assert run(*recorder, *node, cwd="/").stdout == "true\n"
        assert run(*recorder, "env", *node, cwd="/").stdout == "false\n"


def test_python(symfold, tmp_path):
    stacks, report = record_runtime(symfold, tmp_path, python(), PROGRAMS / "hot.py")
    assert_under_callers(stacks, "py::known_hot_function", "py::<module>.*py::caller")
    assert "_PyEval_EvalFrameDefault" in report


def summary_of_python(symfold, folder, *options):
    script = "import os\ndef mine(): sum(range(20_000_000))\nmine(); print(os.getpid())"
    done = symfold.run("record", python(), "-S", *options, "-c", script, cwd=folder)
    Path(f"/tmp/perf-{int(done.stdout)}.map").unlink(missing_ok=True)
    return done.stderr


def test_the_summary_lists_a_scripts_own_functions(symfold, tmp_path):
    summary = summary_of_python(symfold, tmp_path)
    assert re.search(r"Function\n.* py::mine:", summary) and "`symfold top --preset no-system`" in summary
    assert "py-spy" not in summary


def test_the_summary_says_why_python_named_nothing(symfold, tmp_path):
    summary = summary_of_python(symfold, tmp_path, "-E")
    assert "without -E" in summary and "`symfold tree`" in summary


def test_java(symfold, tmp_path):
    check_call(tool("javac"), "-d", tmp_path, PROGRAMS / "Callers.java")
    stacks, report = record_runtime(symfold, tmp_path, tool("java"), "Callers")
    assert_under_callers(stacks, r"Callers\$Hot\.applyAsInt", r"JavaMain.*Callers\.(caller|main)")
    assert "applyAsInt" in report


def test_the_java_command_needs_only_one_variable(symfold, tmp_path):
    done = symfold.run("record", "-q", "-F", 1, tool("java"), "-XX:+PrintFlagsFinal", "-version", cwd=tmp_path)
    assert done.stderr.count("Picked up") == 1
    assert len(re.findall(rb"(DumpPerfMapAtExit|PreserveFramePointer) += true", done.stdout)) == 2


def test_dotnet(symfold, tmp_path):
    command, env = build_dotnet(tmp_path)
    settings = {name: value for name, value in env.items() if name.startswith("DOTNET_")}
    stacks, report = record_runtime(symfold, tmp_path, *command, env=settings)
    assert_under_callers(stacks, r"Hot\.ProcessOrders", r"Hot\.Main")
    assert share(stacks, r"Hot\.ProcessOrders;Hot\.ProcessOrders") < 0.02
    # The libraries come precompiled.
    assert share(stacks, r"System\.Diagnostics\.Tracing\.EventSource") > 0
    assert "Samples" in report


@pytest.mark.parametrize("variable, value, expected", [
    ("NODE_OPTIONS", "--no-warnings", "--perf-basic-prof .* --no-warnings"),
    ("JAVA_TOOL_OPTIONS", "-Xmx1g", r".*\+PreserveFramePointer -Xmx1g"),
    ("PYTHONPERFSUPPORT", "0", "0"),
    ("DOTNET_PerfMapEnabled", "3", "3"),
])
def test_the_users_settings_stay_in_force(symfold, tmp_path, variable, value, expected):
    printed = symfold.text("record", "-q", "printenv", variable, env={variable: value}, cwd=tmp_path)
    assert re.fullmatch(expected, printed.strip())


def test_a_map_that_no_sample_needs_is_removed(symfold, tmp_path):
    record(symfold, tmp_path, "-F", 1, "sh", "-c", 'echo $$ >pid; exec "$0" -c pass', python())
    assert not Path(f"/tmp/perf-{int((tmp_path / 'pid').read_text())}.map").exists()
