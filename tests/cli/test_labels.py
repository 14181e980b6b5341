"""Choosing and grouping samples by their labels, and events side by side."""

import csv
import io

import pytest
from browser import script_errors
from example_traces import write_etl
from perf_writer import Event, PerfData
from pprof_writer import Pprof
from viewer import Page, serve

MARKUP = "<img src=x>"


@pytest.fixture
def labelled(tmp_path):
    profile = Pprof(("samples", "count"), ("cpu", "nanoseconds"))
    profile.sample("main;parse", 1, 100, route="login", tenant="t-1")
    profile.sample("main;parse", 2, 200, route="search", tenant="t-1")
    profile.sample("main;draw", 4, 400, route="search", tenant="t-2", size=(10, "bytes"))
    profile.sample("main;draw", 8, 800, route=["search", MARKUP], size=(9, "bytes"))
    profile.sample("collect", 16, 1600)
    (tmp_path / "cpu.pb").write_bytes(profile.bytes())
    return tmp_path / "cpu.pb"


def weights(reply):
    return {row["name"]: row["exclusive"] for row in reply["rows"]}


@pytest.mark.parametrize(
    "labels, total",
    [
        (["route=login"], 100),
        (["route=search"], 1400),
        (["route=login", "route=search"], 1500),
        (["route=login", "tenant=t-1", "route=search"], 300),
        (["size=10"], 400),
        (["route=Login"], 0),
        (["colour=login"], 0),
    ],
)
def test_one_keys_values_are_alternatives_and_all_keys_must_match(symfold, labelled, labels, total):
    assert symfold.json("top", labelled, *(f"--label={label}" for label in labels))["total"] == total


def test_each_sample_is_in_one_row_by_label(symfold, labelled):
    by_route = {"login": 100, "search": 600, f"{MARKUP},search": 800, "[no route]": 1600}
    assert weights(symfold.json("top", labelled, "--by=label:route")) == by_route


def test_a_label_as_the_root(symfold, labelled):
    assert symfold.folded(labelled, "--root=label:tenant") == {
        "t-1;main;parse": 300,
        "t-2;main;draw": 400,
        "[no tenant];main;draw": 800,
        "[no tenant];collect": 1600,
    }
    both = symfold.text("diff", labelled, labelled, "--root=label:tenant", "--format=folded")
    assert "t-1;main;parse 300 300\n" in both


def test_info_lists_the_labels_of_the_chosen_samples(symfold, labelled):
    assert symfold.json("info", labelled)["labels"] == [
        {"key": "route", "values": [MARKUP, "login", "search"]},
        {"key": "size", "values": ["9", "10"]},
        {"key": "tenant", "values": ["t-1", "t-2"]},
    ]
    assert symfold.json("info", labelled, "--label=route=login")["labels"][1] == {"key": "tenant", "values": ["t-1"]}
    assert symfold.json("info", labelled, "--label=route=search")["events"][0] == {"count": 3, "name": "cpu"}
    assert "t-1, t-2" in symfold.text("info", labelled)


def test_labels_add_up_over_files(symfold, labelled, tmp_path):
    other = Pprof(("samples", "count"), ("cpu", "nanoseconds"))
    other.sample("main", 1, 5, tenant="t-2", route="login")
    (tmp_path / "other.pb").write_bytes(other.bytes())
    assert weights(symfold.json("top", labelled, tmp_path / "other.pb", "--by=label:tenant"))["t-2"] == 405


def test_mistakes_with_labels_are_told(symfold, labelled):
    assert "not KEY=VALUE" in symfold.run("top", labelled, "--label=route", status=2).stderr
    assert "label:KEY" in symfold.run("top", labelled, "--by=label:", status=2).stderr
    assert "no sample has the label 'rout'" in symfold.run("top", labelled, "--by=label:rout").stderr
    assert "no sample has the label 'rout'" in symfold.run("folded", labelled, "--root=label:rout").stderr
    assert "lists the processes, the labels" in symfold.run("top", labelled, "--label=rout=login").stderr
    assert "no sample matches --label" in symfold.run("info", labelled, "--label=rout=login").stderr


def test_the_viewer_spells_names_anew_without_reading_again(symfold, tmp_path):
    path = tmp_path / "script.txt"
    path.write_text("app 7/8 1.000000: 5 cpu-clock:\n\t10 inner(int) (inlined)\n\t10 outer(int) (/bin/app)\n\n")
    with serve(symfold, path, "--root=pid") as server:
        path.unlink()
        assert server.get("folded") == b"app-7;outer;inner 5\n"
        assert server.get("folded", root="tid", signatures=1, annotate=1) == b"app-7/8;outer(int);inner(int)_[i] 5\n"
        assert server.get("folded", root="none", modules=1, no_inlines=1) == b"app!outer 5\n"


def test_labels_on_the_page(symfold, labelled, driver):
    from selenium.webdriver.support.select import Select

    def choose(chooser, value):
        Select(page.find(chooser)).select_by_value(value)
        page.settle()

    with serve(symfold, labelled, "--weight=samples") as server:
        page = Page(driver, server.url + "&view=table")
        choose("#by", "label:route")
        assert [(row[0], row[2]) for row in page.rows()] == [
            ("[no route]", "16"), (f"{MARKUP},search", "8"), ("search", "6"), ("login", "1")
        ]
        page.navigating(page.actions().double_click(page.row("login")).perform)
        assert [row[0] for row in page.rows()] == ["parse", "main"]
        page.pick("#label", "route=search")
        choose("#root", "label:tenant")
        assert "--label 'route=search' --root label:tenant" in page.command_line()
        assert page.text("#total").startswith("14 samples") and not script_errors(driver)


@pytest.fixture
def counters(tmp_path):
    data = PerfData(Event("cycles", type=0), Event("cpu/event=1,umask=2/", type=4), Event("cpu-clock"))
    data.comm(10, "app")
    for module in "ab":
        data.mmap(10, ord(module) << 12, 0x1000, f"/gone/{module}")
    for module, event, period in [("a", 0, 30), ("b", 0, 10), ("b", 1, 7), ("a", 2, 1000), ("b", 2, 3000)]:
        data.sample(10, [ord(module) << 12], event=event, period=period)
    (tmp_path / "perf.data").write_bytes(data.file())
    return tmp_path / "perf.data"


def side_by_side(reply):
    return [(row["name"], *(event["exclusive"] for event in row["events"])) for row in reply["rows"]]


def test_events_stand_side_by_side_in_the_order_of_the_first(symfold, counters):
    reply = symfold.json("top", counters, "--event=cycles,cpu-clock")
    assert side_by_side(reply) == [("[a]", 30, 1000), ("[b]", 10, 3000)]
    assert [(event["event"], event["unit"], event["total"]) for event in reply["events"]] == [
        ("cycles", "cycles", 40), ("cpu-clock", "ns", 4000)
    ]
    assert (reply["total"], weights(reply)) == (40, {"[a]": 30, "[b]": 10})
    reply = symfold.json("top", counters, counters, "--event=cpu-clock,cycles", "--when")
    assert side_by_side(reply) == [("[b]", 6000, 20), ("[a]", 2000, 60)]
    rows = csv.DictReader(io.StringIO(symfold.text("top", counters, "--event=cycles,cpu-clock", "--format=csv")))
    assert [(row["exclusive_percent"], row["exclusive_percent:cpu-clock"]) for row in rows][0] == ("75.00", "25.00")


def test_a_comma_in_an_events_name_is_no_separator(symfold, counters):
    assert weights(symfold.json("top", counters, "--event=cpu/event=1,umask=2/")) == {"[b]": 7}
    reply = symfold.json("top", counters, "--event=cpu/event=1,umask=2/,cycles")
    assert side_by_side(reply) == [("[b]", 7, 10), ("[a]", 0, 30)]


def test_derived_and_recorded_events_side_by_side(symfold, tmp_path):
    path, names = write_etl(tmp_path / "a.etl"), ["off-cpu", "Timer", "commit"]
    totals = [symfold.json("top", path, "--event", name)["total"] for name in names]
    assert all(totals)
    assert [event["total"] for event in symfold.json("top", path, "--event", ",".join(names))["events"]] == totals


def test_mistakes_with_several_events_are_told(symfold, counters):
    assert "no event is called 'faults'" in symfold.run("top", counters, "--event=cycles,faults", status=1).stderr
    assert "twice" in symfold.run("top", counters, "--event=cycles,cycles", status=2).stderr
    assert "only `symfold top`" in symfold.run("flame", counters, "--event=cycles,cpu-clock", status=1).stderr
