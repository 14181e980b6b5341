"""diff with several runs a side, the gate's refusals, and how two builds line up."""

import random

import pytest
from harness import check_call, perf_record
from stacks import folded_text, script_text

PROFILE = {"main;load;parse": 800, "main;load;read": 2200, "main;draw;fill": 4000, "main;draw": 1000, "main;io": 2000}


@pytest.fixture
def diff(tmp_path):
    """Gives the arguments that compare two lists of runs, or two runs."""

    def arguments(before, after):
        sides = []
        for side, runs in ("before", before), ("after", after):
            runs = runs if isinstance(runs, list) else [runs]
            sides.append([tmp_path / f"{side}{number}" for number in range(len(runs))])
            for path, run in zip(sides[-1], runs):
                path.write_text(run if isinstance(run, str) else folded_text(run))
        return "diff", *sides[0], "--vs", *sides[1]

    return arguments


def drifting(seed, slower=None, everything=1.0, drift=0.05):
    generator = random.Random(seed)
    factors = {stack: everything * (slower or {}).get(stack, 1) for stack in PROFILE}
    return [
        {stack: round(weight * factors[stack] * generator.gauss(1, drift)) for stack, weight in PROFILE.items()}
        for _ in range(5)
    ]


def rows(result):
    return {row["name"]: row for row in result["rows"]}


def moves(result):
    return {(move["kind"], move["before"], move["after"]) for move in result.get("lined_up", [])}


@pytest.mark.parametrize("seed", range(4))
def test_drift_passes_and_slowdowns_trip(symfold, diff, seed):
    before = drifting(seed)
    text = symfold.text(*diff(before, drifting(seed + 100)), "--fail-above=0", "--fail-slower=0")
    assert text.startswith("No clear change: ") and "could have shown" in text.splitlines()[0]
    one = diff(before, drifting(seed + 100, {"main;load;parse": 1.6}))
    for options in (), ("--absolute",):
        assert "parse grew" in symfold.run(*one, "--fail-above=0", *options, status=3).stderr
    uniform = diff(before, drifting(seed + 100, everything=1.15))
    result = symfold.json(*uniform, "--fail-slower=0", status=3)
    assert result["total_change_percent_low"] < 15 < result["total_change_percent_high"]
    assert symfold.text(*uniform, "--fail-slower=30", "--fail-above=0").startswith("Slower: ")


def test_several_runs_list_no_noise_unless_asked(symfold, diff):
    same = diff(drifting(1), drifting(101))
    assert symfold.text(*same).endswith("by more than noise explains.\n-n 0 shows the changes anyway.\n")
    assert "parse" not in symfold.text(*same) and "parse" in symfold.text(*same, "-n0")
    assert "--absolute compares" in symfold.text(*diff(drifting(1), drifting(101, everything=1.5)))


def sampled(count, event="cpu-clock"):
    return script_text([(ms, 1_000_000, "main;work") for ms in range(count)], event)


def test_counts_of_unlike_samples_give_no_verdict(symfold, diff):
    unlike = diff(sampled(300), sampled(30, "page-faults"))
    for options in (), ("--weight=samples",):
        error = symfold.run(*unlike, "--fail-slower=0", *options, status=1).stderr
        assert "CPU time (cpu-clock) and page-faults" in error and "--weight" not in error
    assert symfold.text(*unlike, "--weight=samples", "--absolute").startswith("No verdict: ")
    alike = diff(sampled(30), sampled(300, "cycles"))
    assert "--weight samples" in symfold.run(*alike, "--fail-slower=0", status=1).stderr
    symfold.run(*alike, "--fail-slower=0", "--weight=samples", status=3)


def test_the_number_of_samples_beside_a_mean_is_a_mean(symfold, diff):
    text = symfold.text(*diff([sampled(10), sampled(20)], sampled(15)))
    assert "Before: 15.000 ms in 15 samples of cpu-clock, the mean of 2 runs" in text


def test_sides_are_means_of_their_runs(symfold, diff):
    arguments = *diff(["a 1\n", "a 1\nb 3\n", "a 2\n"], ["a 2\n", "a 3\n"]), "--absolute"
    assert symfold.text(*arguments, "--format=folded") == "a 1.333 2.5\nb 1 0\n"
    result = symfold.json(*arguments)
    assert [result[key] for key in ("runs_before", "runs_after", "total_before", "total_after")] == [3, 2, 2.333, 2.5]


@pytest.mark.parametrize("factor, status", [(3, 3), (0.3, 0)])
def test_other_shares_move_but_only_one_function_is_reported(symfold, diff, factor, status):
    arguments = diff(drifting(1, drift=0.01), drifting(2, {"main;io": factor}, drift=0.01))
    table = rows(symfold.json(*arguments, "--fail-above=0", status=status))
    assert [name for name, row in table.items() if row["exclusive_significant"]] == ["io"]
    assert table["fill"]["exclusive_displaced"]
    assert table["fill"]["exclusive_change_low"] <= 0 <= table["fill"]["exclusive_change_high"]
    assert "fill" not in symfold.text(*arguments)


def test_absolute_gates_on_points_of_the_total_before(symfold, diff):
    arguments = *diff("m;a 600\nm;b 400\n", "m;a 1200\nm;b 800\n"), "--gate-on=exclusive"
    symfold.run(*arguments, "--fail-above=0")
    symfold.run(*arguments, "--absolute", "--fail-above=60")
    assert "a grew by 60.00 points" in symfold.run(*arguments, "--absolute", "--fail-above=59", status=3).stderr


@pytest.mark.parametrize(
    "after, options, reason",
    [
        (PROFILE, ["--include=nothing"], "has no samples"),
        ({"main;[app]": 400, "main;a": 600}, [], "40% of the weight after is in code that has no name"),
        ({"main;0x7f001234": 900, "main;a": 100}, [], "has no name"),
        ({"main;a": 30_250_000, "main;b": 250_000}, [], "too large"),
        ({f"f{n}": 250 * n for n in range(1, 10)}, [], "multiples"),
        ("main;a 1.5\n", [], "fractions"),
        (script_text([(0, 7, "f")], "cycles"), ["--fail-slower=5"], "one quantity"),
    ],
)
def test_a_gate_that_cannot_judge_fails(symfold, diff, after, options, reason):
    assert reason in symfold.run(*diff(PROFILE, after), "--fail-above=5", *options, status=1).stderr


def test_usage(symfold):
    assert "each side" in symfold.run("diff", "a", "b", "--vs", status=2).stderr
    assert "only once" in symfold.run("diff", "a", "--vs", "b", "--vs", "c", status=2).stderr
    assert "--vs" in symfold.run("diff", "a", "b", "c", status=2).stderr


def changed(*replacements):
    text = folded_text(PROFILE)
    for old, new in replacements:
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "replacements, expected",
    [
        ([("parse", "scan")], {("renamed", "parse", "scan")}),
        ([("load", "open"), ("read", "slurp")], {("renamed", "load", "open"), ("renamed", "read", "slurp")}),
        ([(";fill", "")], {("inlined", "fill", "draw")}),
        ([("load;", "")], {("inlined", "load", "main")}),
        ([(";draw;fill", ""), (";draw", "")], {("inlined", "draw", "main"), ("inlined", "fill", "main")}),
    ],
)
def test_renames_and_inlining_are_told_and_pass(symfold, diff, replacements, expected):
    arguments = *diff(PROFILE, changed(*replacements)), "--fail-above=0"
    assert moves(symfold.json(*arguments)) == expected
    assert symfold.text(*arguments).endswith("No difference.\n")


def test_lining_up_hides_no_regression(symfold, diff):
    slower = symfold.json(*diff(PROFILE, changed(("parse 800", "parse_all 1400"))), "--fail-above=2", status=3)
    assert moves(slower) == {("renamed", "parse", "parse_all")}
    assert not moves(symfold.json(*diff(PROFILE, changed(("parse 800", "scan 4000"))), "--fail-above=2", status=3))
    deleted = {stack: weight for stack, weight in PROFILE.items() if "fill" not in stack}
    assert not moves(symfold.json(*diff(PROFILE, deleted)))


def test_programs_and_modules_line_up_whatever_their_names(symfold, diff):
    def trace(name):
        return "".join(f"{name} 1 {n}.0: 1 cpu-clock:\n\t1 work (/{name})\n\t2 main (/{name})\n\n" for n in range(1, 9))

    assert symfold.text(*diff(trace("old"), trace("new")), "--modules", "--format=folded") == (
        "new;new!main;new!work 8 8\n"
    )
    assert list(rows(symfold.json(*diff(trace("old"), trace("new")), "--by=module"))) == ["new"]
    assert symfold.text(*diff("old;main;work 8\n", trace("new")), "--format=folded") == "new;main;work 8 8\n"


def test_markdown_keeps_names_as_text(symfold, diff):
    name = "a|<img src=x>`@all"
    arguments = diff({name: 100, "b": 900}, {name: 900, "b": 900})
    text = symfold.text(*arguments, "--format=markdown", "--fail-above=5", status=3)
    assert text.startswith("**Slower:** ") and "The gate tripped" in text
    assert "| `` a\\|<img src=x>`@all `` | itself | 10.00% | 50.00% | +40.00 ± " in text
    assert "`b`" not in text


SOURCE = """%s
volatile unsigned long sink;
int main(void)
{
    for (long i = 0; i < 40000000; i++) sink += i;
    for (long i = 0; i < %d0000000; i++) sink ^= i;
}
"""


def test_lines_are_matched_by_their_text(symfold, tmp_path):
    for side, comment, rounds in ("old", "", 1), ("new", "// Two more\n// lines.\n", 8):
        (tmp_path / side).mkdir()
        (tmp_path / side / "app.c").write_text(SOURCE % (comment, rounds))
        check_call("cc", "-O0", "-g", "app.c", "-o", side, cwd=tmp_path / side)
        options = "-g", "--buildid-mmap", "--no-bpf-event"
        perf_record(tmp_path / f"{side}.data", tmp_path / side / side, options=options)
    arguments = "diff", tmp_path / "old.data", tmp_path / "new.data", "--by=line", "-n0"
    table = rows(symfold.json(*arguments))
    steady, slower = (table[f"{tmp_path}/new/app.c:{line}"] for line in (7, 8))
    assert steady["exclusive_before"] and steady["exclusive_after"] and "sink += i" in steady["text"]
    assert slower["exclusive_before"] and slower["exclusive_change"] > 0 and slower["function"] == "main"
    assert "80000000" in slower["text"]
    (tmp_path / "old/app.c").unlink()
    assert "matched by number" in symfold.run(*arguments).stderr
