"""Text in a terminal: it keeps to the width, and what it shortens can be given back."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata
from collections import Counter

import pytest
from harness import corpus
from stacks import script_text

MAP = "std::map<std::basic_string<char>, shop::Order<%s>, std::less<std::basic_string<char> > >::operator[]"
NAMES = [
    MAP % "int",
    "<rustc_middle::ty::context::TyCtxt as rustc_type_ir::interner::Interner>::mk_args_from_iterator",
    "org.springframework.beans.factory.support.DefaultListableBeanFactory.preInstantiateSingletons",
    "Shop.Orders.Pipeline.Internal.Stages.Stage`1[Shop.Orders.Order].HandleAsync",
    "注文::" + "計算" * 30,
    "a_function_whose_name_" + "goes_on_and_" * 9 + "on",
]
DEEP = ";".join(f"level{depth}" for depth in range(50))


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def in_terminal(symfold, columns, *arguments, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with subprocess.Popen(symfold.command(*arguments), stdout=theirs, stderr=subprocess.DEVNULL,
                          env=symfold.env | {"NO_COLOR": "1"} | (env or {})) as process:
        os.close(theirs)
        text = b""
        try:
            while chunk := os.read(ours, 65536):
                text += chunk
        except OSError:  # Linux reports the end of a terminal's output as an error.
            pass
    os.close(ours)
    assert process.returncode == 0
    return text.decode().splitlines()


@pytest.fixture
def trace(tmp_path):
    """The nth name has n ms, beneath 50 callers."""
    samples = [(100 * count, count * 10**6, f"{DEEP};{name}") for count, name in enumerate(NAMES, 1)]
    (tmp_path / "trace.txt").write_text(script_text(samples))
    return tmp_path / "trace.txt"


@pytest.mark.parametrize("columns", [60, 80, 120])
@pytest.mark.parametrize("command", ["top", "top --when", "tree", "tree --invert",
                                     "callers level49", "modules", "diff", "samples"])
def test_views_keep_to_the_width(symfold, trace, command, columns):
    other = trace.with_name("other.txt")
    other.write_text(script_text([(0, 1, "main")]))
    lines = in_terminal(symfold, columns, *command.split(), trace, *([other] if command == "diff" else []))
    assert len(lines) > 3 and max(map(width_of, lines)) <= columns


@pytest.mark.parametrize("command", ["info", "gc", "jit", "cpu", "modules", "events -n50", "tree"])
def test_reports_on_a_real_trace_keep_to_the_width(symfold, command):
    lines = in_terminal(symfold, 80, *command.split(), corpus("etl/gcevents.etl.zip"))
    # A path in a sentence stays whole, so that it can be copied.
    assert lines and not [line for line in lines if width_of(line) > 80 and len(line.split()) > 1]


@pytest.mark.parametrize("command, headings", [("delays", ["Delay (ms)", "TID", "Name", "Reason"]),
                                               ("switches", ["TID", "Name", "CPU (ms)", "Switches"])])
def test_a_narrow_report_keeps_the_columns_that_matter(symfold, command, headings):
    lines = in_terminal(symfold, 80, command, corpus("profiles/filtrace-etw.etl.zst"))
    assert max(map(width_of, lines)) <= 80 and any(all(heading in line for heading in headings) for line in lines)


def test_long_text_in_a_table_is_wrapped_and_none_is_lost(symfold):
    command = "events", "-n20", corpus("etl/gcevents.etl.zip")
    fitted, piped = in_terminal(symfold, 130, *command), symfold.text(*command).splitlines()
    assert len(piped) < len(fitted) < 4 * len(piped)
    assert Counter("".join("".join(fitted).split())) == Counter("".join("".join(piped).split()))


def test_a_long_identity_keeps_the_modules_in_line(symfold):
    lines = symfold.text("modules", "-n0", corpus("etl/net.4.5.2.x64.etl.zip")).splitlines()
    column = lines[2].index("Symbols")
    rows = [line for line in lines if re.match(r" *[\d.]+% ", line)]
    assert any(re.search(r"\S{65}", row[:column]) for row in rows)
    assert all(re.match("  (none: |/)", row[column - 2:]) for row in rows)


def test_help_keeps_to_the_width(symfold):
    assert max(map(len, in_terminal(symfold, 80, "--help") + in_terminal(symfold, 80, "top", "--help"))) <= 80


def test_only_a_terminal_or_columns_sets_a_width(symfold, trace, tmp_path):
    piped = symfold.text("tree", trace).splitlines()
    assert max(map(width_of, piped)) > 200 and any("First ms" in line for line in piped)
    assert in_terminal(symfold, 80, "tree", trace, env={"COLUMNS": "0"}) == piped
    assert symfold.text("tree", trace, env={"COLUMNS": "80"}).splitlines() == in_terminal(symfold, 80, "tree", trace)
    symfold.run("tree", trace, "-o", tmp_path / "tree.txt", env={"COLUMNS": "80"})
    assert (tmp_path / "tree.txt").read_text().splitlines() == piped
    for form in "csv", "json":
        whole = symfold.text("top", trace, "--format", form)
        assert in_terminal(symfold, 80, "top", trace, "--format", form) == whole.splitlines()


def test_a_tree_gives_its_room_to_names(symfold, trace):
    lines = in_terminal(symfold, 80, "tree", trace)
    assert lines[2].index("Function") <= 36 and "No room for" in "".join(lines)
    assert any(line.endswith("  level49") for line in lines) and sum("├ " in line for line in lines[:-2]) == 5
    wide = in_terminal(symfold, 300, "tree", trace)
    assert "When" in wide[2] and "No room for" not in "".join(wide)


@pytest.mark.parametrize("columns", [56, 66, 80])
def test_a_fitted_name_means_its_own_function(symfold, trace, columns):
    rows = [line.split(None, 4) for line in in_terminal(symfold, columns, "top", "-n6", trace)[3:9]]
    assert all("…" in name for *_, name in rows)
    for _, milliseconds, _, _, name in rows:
        weight = round(float(milliseconds) * 10**6)
        assert symfold.json("top", trace, "--function", name)["rows"][0]["exclusive"] == weight
        assert symfold.json("top", trace, "--include", name)["total"] == weight
        assert symfold.json("callers", name, trace)["inclusive"] == weight


def test_a_fitted_entry_group_keeps_its_name_and_can_be_given_back(symfold, tmp_path):
    (tmp_path / "stacks").write_text("main;app!std::__cxx11::basic_string<char>::basic_string<int> 3\nmain 1\n")
    options = "--preset=just-my-code", tmp_path / "stacks"
    name = in_terminal(symfold, 90, "top", *options)[3].split(None, 4)[4]
    assert name == "OTHER <<…basic_string::basic_string>>"
    assert symfold.json("top", *options, "--function", name)["rows"][0]["exclusive"] == 3
    assert symfold.json("top", *options, "--include", name)["total"] == 3
    assert symfold.json("callers", name, *options)["inclusive"] == 3


def test_wide_characters_leave_columns_in_line(symfold):
    lines = symfold.text("top", "--by=line", stdin="app 1 1.0: 1 cycles:\n\t10 f (/app)\n  計算.c:1\n\n"
                         "app 1 2.0: 1 cycles:\n\t20 g (/app)\n  abcdefgh.c:2\n\n").splitlines()[3:]
    assert len(lines) == 2 and width_of(lines[0]) == width_of(lines[1])


def test_lines_lose_the_start_of_their_paths(symfold, tmp_path):
    path = "/home/builder/" + "folder/" * 15 + "src/parser.c:84"
    (tmp_path / "trace.txt").write_text(f"app 1 1.0: 1 cycles:\n\t10 parse (/app)\n  {path}\n\n")
    row = in_terminal(symfold, 80, "top", "--by=line", tmp_path / "trace.txt")[3]
    assert re.search(r"  …(/folder)+/src/parser\.c:84 +parse$", row) and len(row) <= 80
    assert path in symfold.text("top", "--by=line", tmp_path / "trace.txt")


INLINED = "".join(f"app 1 {time}.0: 1 cycles:\n{frames}\t90 main (/app)\n\n" for time, frames in enumerate([
    "\t10 always (inlined)\n\t10 outer (/app)\n",
    "\t20 sometimes (inlined)\n\t20 outer (/app)\n",
    "\t30 sometimes (/app)\n",
]))


def test_top_marks_inlined_functions(symfold):
    def names(*options):
        return {line.split(None, 4)[4] for line in symfold.text("top", *options, stdin=INLINED).splitlines()[3:]}

    assert names() == {"always (inlined)", "sometimes (partly inlined)", "outer", "main"}
    assert names("--no-inlines") == {"sometimes", "outer", "main"}
    assert "always_[i]" in names("--annotate")
    marks = {row["name"]: row["inlined"] for row in symfold.json("top", stdin=INLINED)["rows"]}
    assert marks == {"always": "always", "sometimes": "partly", "outer": None, "main": None}
    assert "inlined" not in symfold.text("top", "--format=csv", stdin=INLINED)
    for name, weight in ("always (inlined)", 1), ("sometimes (partly inlined)", 2):
        assert symfold.json("top", "--function", name, stdin=INLINED)["rows"][0]["inclusive"] == weight
        assert symfold.json("top", "--include", name, stdin=INLINED)["total"] == weight
        assert symfold.json("callers", name, stdin=INLINED)["inclusive"] == weight


def test_modules_states_its_total_as_top_does(symfold):
    trace = script_text([(0, 2_500_000, "main;work")])
    for command in "top", "modules":
        assert symfold.text(command, stdin=trace).startswith("Total: 2.500 ms in 1 sample of cpu-clock\n")


def test_modules_gives_the_heaviest_and_the_rest_on_request(symfold):
    trace = corpus("etl/net.4.5.2.x64.etl.zip")
    rows = symfold.json("modules", trace)["rows"]
    short, whole = symfold.text("modules", trace), symfold.text("modules", trace, "-n0")
    assert len(short.splitlines()) < 70 and f"{len(rows) - 15} more; -n 0 shows all." in short
    # The program itself has little weight of its own.
    assert " Test.x64 " in short and short.count("to do:") == 3 and whole.count("to do:") > 100
    assert len(re.findall(r"^ *[\d.]+% ", whole, re.M)) == len(rows)


@pytest.mark.parametrize("start, end", [("1500", "2500"), ("1.5s", "2.5s"),
                                        ("1500000us", "2500ms"), ("0.025m", "2.5e9ns")])
def test_times_take_units(symfold, start, end):
    trace = script_text([(0, 1, "a"), (1000, 1, "b"), (2000, 1, "c"), (3000, 1, "d")])
    assert [stack[-1] for stack in symfold.folded("--start", start, "--end", end, stdin=trace)] == ["c"]


@pytest.mark.parametrize("time", ["s", "5x", "-5s", "5 s", "infs"])
def test_a_bad_time_is_refused(symfold, time):
    assert "such as 250us, 5s" in symfold.run("top", f"--start={time}", status=2).stderr
