"""`info`, `modules` and `samples`."""

import csv

TRACE = """\
# hostname : there
app  7/8 [001]  5.000000:        300 cycles:
\t            1210 work+0x10 (/bin/app)
\t            2000 [unknown] (/lib/libc.so.6)

app  7/9 [000]  5.002000:         20 cycles:
\tffffffff81000010 idle+0x10 ([kernel.kallsyms])
\t            1210 work+0x10 (/bin/app)

sh  3/3 [000]  5.004000:          1 page-faults:
\t               1 [unknown] ([unknown])
"""


def test_info_counts_events_and_processes(symfold):
    info = symfold.json("info", stdin=TRACE)
    assert [info[key] for key in ("format", "events_total", "events_lost", "truncated")] == ["perf-script", 3, 0, False]
    assert [(row["event"], row["samples"], row["period"]) for row in info["sampled"]] == [
        ("cycles", 2, 320),
        ("page-faults", 1, 1),
    ]
    assert {(row["pid"], row["name"]) for row in info["processes"]} == {(7, "app"), (3, "sh")}
    assert symfold.json("info", "--tid", 9, stdin=TRACE)["sampled"][0]["period"] == 20
    assert "there" in symfold.text("info", stdin=TRACE)


def test_modules_give_weights_kinds_and_reasons(symfold):
    rows = symfold.json("modules", stdin=TRACE)["rows"]
    assert [(row["name"], row["kind"], row["exclusive"], row["inclusive"], bool(row["reason"])) for row in rows] == [
        ("app", "native", 300, 320, False),
        ("[kernel.kallsyms]", "kernel", 20, 20, False),
        ("libc.so.6", "native", 0, 300, True),
    ]


def test_unnamed_weight_gets_one_note_unless_quiet(symfold):
    assert symfold.run("top", "--event", "page-faults", stdin=TRACE).stderr.count("has no name") == 1
    assert symfold.run("top", "--event", "page-faults", "-q", stdin=TRACE).stderr == ""


def test_an_unknown_event_lists_the_known_ones(symfold):
    assert "cycles" in symfold.run("top", "--event", "nothing", stdin=TRACE, status=None).stderr


def test_samples_have_times_threads_and_frames(symfold):
    (sample,) = symfold.json("samples", "--start", 1, stdin=TRACE)["samples"]
    assert (sample["time_ms"], sample["pid"], sample["tid"], sample["weight"]) == (2, 7, 9, 20)
    assert [(frame["module"], frame["offset"], frame["name"]) for frame in sample["frames"]] == [
        ("[kernel.kallsyms]", "0xffffffff81000010", "idle"),
        ("app", "0x1210", "work"),
    ]
    assert len(list(csv.DictReader(symfold.text("samples", "--format", "csv", stdin=TRACE).splitlines()))) == 4
