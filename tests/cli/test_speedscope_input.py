"""speedscope's files as input."""

import json
import subprocess
import sys

import pytest
from harness import PROGRAMS, tool
from stacks import script_text

SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def document(frames, *profiles, **more):
    listed = [frame if isinstance(frame, dict) else {"name": frame} for frame in frames]
    return json.dumps({"$schema": SCHEMA, "profiles": profiles, "shared": {"frames": listed}, **more})


def sampled(samples, weights, unit="milliseconds", **more):
    return {"samples": samples, "weights": weights, "type": "sampled", "unit": unit, "startValue": 0, **more}


def evented(events, **more):
    """Events are written as `O0@1.5`."""
    listed = [{"type": word[0], "frame": int(word[1]), "at": float(word[3:])} for word in events.split()]
    return {"type": "evented", "unit": "milliseconds", "startValue": 1, "endValue": 20, "events": listed, **more}


@pytest.mark.parametrize(
    "unit, shown, total",
    [("seconds", "ns", 2_500_000_000), ("milliseconds", "ns", 2_500_000), ("microseconds", "ns", 2500),
     ("nanoseconds", "ns", 3), ("bytes", "bytes", 3), ("none", "samples", 2.5)],
)
def test_each_unit_is_converted(symfold, unit, shown, total):
    top = symfold.json("top", "--strict", stdin=document("ab", sampled([[0, 1], [0]], [2, 0.5], unit)))
    assert (top["unit"], top["total"]) == (shown, total)


def test_profiles_of_different_units_are_different_events(symfold):
    text = document("ab", sampled([[0]], [2]), sampled([[1]], [64], "bytes"), sampled([[0]], [1], "seconds"))
    assert symfold.folded(stdin=text) == {"a": 1_002_000_000}
    assert symfold.folded("--event=bytes", stdin=text) == {"b": 64}


def test_events_give_the_time_between_them(symfold):
    text = document("abc", evented("O0@1 O1@2 C1@4.5 O2@4.5 O2@5 C2@6 C2@6 C0@7 O1@10 C1@11"))
    assert symfold.folded("--strict", stdin=text) == {
        "a": 2_000_000, "a;b": 2_500_000, "a;c": 500_000, "a;c;c": 1_000_000, "b": 1_000_000}
    assert symfold.folded("--start=0.5", "--end=2", stdin=text) == {"a": 500_000, "a;b": 1_000_000}


def test_frames_with_files_are_functions_with_lines(symfold):
    places = [("a.py", 3), ("a.py", 4), ("b.py", 3)]
    frames = [{"name": "run", "file": file, "line": line, "col": None} for file, line in places]
    main = sampled([[0], [1], [1]], [1] * 3, name='Process 7 Thread 8 "MainThread"')
    text = document(frames, main, sampled([[2]], [1], name="other"))
    assert symfold.folded("--weight=samples", stdin=text) == {"run (a.py)": 3, "run (b.py)": 1}
    assert symfold.folded("--weight=samples", "--tid=8", "--pid=7", stdin=text) == {"run (a.py)": 3}
    rows = symfold.json("top", "--by=line", "--weight=samples", stdin=text)["rows"]
    assert {row["name"]: row["exclusive"] for row in rows} == {"a.py:3": 1, "a.py:4": 2, "b.py:3": 1}


def test_dotnet_trace_looks_as_its_recording_would(symfold):
    frames = ["Process64 app (12) Args: --password x", "(Non-Activities)", "Threads", "Thread (34)",
              "App!App.Program.Main(class System.String[])", "CPU_TIME", "UNMANAGED_CODE_TIME"]
    events = evented("O0@1 O1@1 O2@1 O3@1 O4@1 O5@1 C5@4 O6@4 C6@5 C4@5 C3@5 C2@5 C1@5 C0@5", name="Thread (34)")
    text = document(frames, events, exporter="Microsoft.Diagnostics.Tracing.TraceEvent@3.1")
    assert symfold.folded("--root=tid", "--modules", stdin=text) == {"app-12/34;App!App.Program.Main": 4_000_000}
    assert symfold.folded("--managed-only", stdin=text) == {"app;App.Program.Main": 3_000_000}


@pytest.mark.parametrize("options", [[], ["--merged"]])
@pytest.mark.parametrize(
    "trace", ["a;b (x.py) 1.025\na 9007199254740\n", script_text([(1, 5, "a;m!b"), (2, 7, "a", "x y", 3, 4)])]
)
def test_our_own_export_reads_back(symfold, trace, options):
    exported = symfold.text("speedscope", *options, stdin=trace)
    assert symfold.text("folded", "--strict", stdin=exported) == symfold.text("folded", stdin=trace)


@pytest.mark.parametrize(
    "profile", [sampled([[0]] * 30_000, [1] * 30_000), evented("O0@0 C0@0 " * 3000 + "O0@0 C0@30000")]
)
def test_it_is_recognised_when_a_profile_fills_the_head(symfold, profile):
    text = json.dumps({"profiles": [profile], "shared": {"frames": [{"name": "a"}]}})
    assert symfold.folded(stdin=text) == {"a": 30_000_000_000}


BAD = {
    "frame 2 is out of range": document("ab", sampled([[0, 2]], [1])),
    "frame 5 is out of range": document("ab", evented("O5@1 C5@2")),
    "2 samples but 1 weights": document("ab", sampled([[0], [1]], [1])),
    "negative weight": document("ab", sampled([[0]], [-1])),
    "out of range": document("ab", sampled([[0]], [1e15], "seconds")),
    "event 3 closes frame 0": document("ab", evented("O0@1 O1@2 C0@3")),
    "event 1 closes frame 0": document("ab", evented("C0@3")),
    'unknown unit "joules"; the file may be of a newer version': document("ab", sampled([[0]], [1], "joules")),
    'unknown type of profile "tree"': document("ab", {"type": "tree", "unit": "none"}),
    "no speedscope profile": document("ab"),
    "cut short before any stack": document("ab", sampled([[0]], [1])).partition("shared")[0],
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_with_its_cause(symfold, cause):
    assert cause in symfold.run("top", stdin=BAD[cause], status=1).stderr


FRAMES_FIRST = json.dumps({"shared": {"frames": [{"name": "a"}]}, "profiles": [evented("O0@1 C0@2 O0@3 C0@45")]})


@pytest.mark.parametrize(
    "text, stacks, warning",
    [
        (document("ab", sampled([[0], [0, 1], [1, 0]], [1, 2, 4])).partition('"b"')[0], "a 1000000\n", "cut short"),
        (FRAMES_FIRST.partition("5.0")[0], "a 1000000\n", "cut short"),
        (document("a", evented("O0@1")), "a 19000000\n", "leaves frames open"),
        (document("ab", evented("O0@1 O1@3 C1@2 C0@4")), "a 3000000\n", "time runs backwards"),
    ],
)
def test_what_can_be_trusted_comes_with_a_warning(symfold, text, stacks, warning):
    done = symfold.run("folded", "--strict", stdin=text, status=3)
    assert done.stdout.decode() == stacks and warning in done.stderr


def test_py_spy_finds_a_known_split(symfold, tmp_path):
    output = tmp_path / "app.json"
    # It samples at random times. With about 1,100 samples the bound below is six standard deviations.
    command = [tool("py-spy"), "record", "--format=speedscope", "--rate=700", "--idle", "-o", output]
    # py-spy can exit with 1 after it has written the file, when it finds its child already reaped.
    command += ["--", sys.executable, PROGRAMS / "three_to_one.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Wrote speedscope file" in done.stdout, done.stderr
    rows = symfold.json("top", "-n0", "--strict", output)["rows"]
    inclusive = {row["name"].partition(" (")[0]: row["inclusive"] for row in rows if "three_to_one.py)" in row["name"]}
    assert inclusive["most"] / (inclusive["most"] + inclusive["least"]) == pytest.approx(0.75, abs=0.08)
