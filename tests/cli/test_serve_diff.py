"""What the viewer does only for a diff."""

import pytest
from stacks import folded_text, script_text
from viewer import serve


@pytest.fixture
def server(symfold, tmp_path):
    def trace(name, pid, stacks):
        samples = [(ms, 1000, stack, "app", pid, pid) for ms, stack in enumerate(stacks)]
        (tmp_path / name).write_text(script_text(samples + [(999, 1000, "main;idle", "other", 30 - pid, 30 - pid)]))
        return tmp_path / name

    before = trace("before", 10, 150 * ["main;gone"] + 50 * ["main;scan.constprop.1"])
    after = trace("after", 20, 400 * ["main;scan.constprop.0"] + ["main;small"])
    with serve(symfold, after, "--base", before) as server:
        yield server


def test_an_id_stands_for_its_name_on_both_sides(server):
    for choice in {"pid": 20}, {"tid": 20}:
        reply = server.get("top", **choice)
        assert (reply["total_before"], reply["total"]) == (200_000, 401_000)


def test_lists_go_by_both_sides_and_mark_what_is_significant(server):
    callees = server.get("callers", function="main", rows=2)["callees"]
    assert [(row["name"], row["weight_significant"]) for row in callees] == [("scan", True), ("gone", True)]
    small = next(row for row in server.get("top")["rows"] if row["name"] == "small")
    assert not small["exclusive_significant"]


def test_a_pattern_matches_nothing_only_if_it_does_on_both_sides(server):
    def notes(pattern):
        return [note["text"] for note in server.get("top", fold=pattern)["messages"] if "nothing" in note["text"]]

    assert notes("gone") == notes("small") == []
    assert notes("absent") == ["--fold pattern 'absent' matches nothing"]


def test_a_clone_has_its_timeline_its_code_and_its_pattern(server):
    assert server.get("annotation", function="scan")["function"]["inclusive"] == 400_000
    assert sum(server.get("timeline", function="scan")["function_parts"]) == pytest.approx(400_000, rel=0.01)
    assert server.get("top", include=server.get("function", function="scan")["pattern"])["total_before"] == 50_000


def test_the_graph_names_its_sides_and_outlines_what_is_significant(symfold, tmp_path):
    for side, stacks in ("old", {"m;a": 100, "m;b": 900}), ("new", {"m;a": 900, "m;b": 900}):
        (tmp_path / side).mkdir()
        (tmp_path / side / "perf.txt").write_text(folded_text(stacks))
    graph = symfold.text("diff", tmp_path / "old/perf.txt", tmp_path / "new/perf.txt", "--format=svg")
    assert "Before: old/perf.txt → After: new/perf.txt" in graph
    frames = [line for line in graph.splitlines() if "</title>" in line]
    assert [line.split("</title>")[0][-1] for line in frames if 'class="significant"' in line] == ["a"]
