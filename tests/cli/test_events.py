"""The `events` command, on each binary format."""

import csv

import pytest
from harness import corpus
from nettrace_writer import ARRAY, BOOLEAN, DOUBLE, GUID, INT32, RUNTIME, STRING, UINT64, NetTrace, pack, utf16
from perf_writer import PerfData


def fields_of(symfold, *arguments, **options):
    return [event["fields"] for event in symfold.json("events", *arguments, **options)["events"]]


@pytest.fixture
def shop(tmp_path):
    trace = NetTrace()
    order = {"name": "Order", "fields": [("item", STRING)]}
    trace.event(3, "Shop", 1, utf16("green tea"), [0x5010], **order)
    trace.event(5, "Shop", 1, utf16("coffee"), **order)
    trace.event(1, "Shop", 1, utf16("black tea"), tid=2, **order)
    trace.method(2, 0x5000, "Shop.Till.Sell", tid=2)
    trace.module(4, 1, "/srv/Shop.dll", tid=2)
    trace.process_info(6, "/srv/shop")
    (tmp_path / "shop.nettrace").write_bytes(trace.bytes())
    return tmp_path / "shop.nettrace"


@pytest.mark.parametrize(
    "options, times",
    [
        ([], [1, 2, 3, 4, 5, 6]),
        (["--type", "shop/order"], [1, 3, 5]),
        (["--type", "Order", "--type", "ModuleLoad"], [1, 3, 4, 5]),
        (["--text", "TEA"], [1, 3]),
        (["--tid", 2], [1, 2, 4]),
        (["--process", "shop", "--start", 2, "--end", 3], [2, 3]),
        (["--process", "other"], []),
        (["--address", "5000"], [2]),
        (["--address", "0x5000-0x50ff"], [2, 3]),
    ],
)
def test_choosing(symfold, shop, options, times):
    assert [event["time_ms"] for event in symfold.json("events", shop, *options)["events"]] == times


def test_a_process_that_is_named_last_is_named_in_every_row(symfold, shop):
    rows = list(csv.DictReader(symfold.text("events", shop, "--format", "csv").splitlines()))
    assert {row["process"] for row in rows} == {"shop"}
    assert (rows[0]["type"], rows[0]["fields"]) == ("Shop/Order", 'item="black tea"')


def test_a_limit_says_when_it_cuts(symfold, shop):
    assert "cut at 2" in symfold.run("events", shop, "-n", 2).stderr
    assert [symfold.json("events", shop, "-n", limit)["cut"] for limit in (5, 6)] == [True, False]


def test_a_missing_type_says_how_to_record_more(symfold, shop):
    assert symfold.json("events", shop, "--type", "Contention")["missing_events"] == ["Contention"]
    assert "--providers" in symfold.run("events", shop, "--type", "Contention").stderr


@pytest.mark.parametrize("options", [["--address", "9-1"], ["--address", "x"], ["--type", "images", "--type", "GC"]])
def test_wrong_usage(symfold, shop, options):
    assert symfold.run("events", shop, *options, status=2).stdout == b""


def test_folded_stacks_have_no_events(symfold):
    assert "no events to list" in symfold.run("events", "-", stdin="main;work 1\n", status=1).stderr


@pytest.mark.parametrize("version", [3, 4, 6])
def test_self_describing_events(symfold, version):
    trace = NetTrace(version)
    fields = [("n", INT32), ("big", UINT64), ("at", [("x", DOUBLE), ("ok", BOOLEAN)]), ("id", GUID), ("s", STRING)]
    payload = pack("iQdI", -5, 2**64 - 1, 0.1, 1) + bytes(range(16)) + utf16("é😀")
    trace.event(1, "Shop", 1, payload, name="Full", fields=fields)
    trace.event(2, "Shop", 1, payload[:3], name="Full", fields=fields)
    trace.event(3, RUNTIME, 9999, b"\x01\xab")
    trace.gc_start(4, 7, generation=1, reason=4)
    guid = "03020100-0504-0706-0809-0a0b0c0d0e0f"
    assert fields_of(symfold, "-", stdin=trace.bytes()) == [
        {"n": -5, "big": 2**64 - 1, "at.x": 0.1, "at.ok": "true", "id": guid, "s": "é😀"},
        {"payload": "fbffff"},
        {"payload": "01ab"},
        {"Count": 7, "Depth": 1, "Reason": 4, "Type": 0, "ClrInstanceID": 0},
    ]


def test_arrays(symfold):
    trace = NetTrace(6)
    trace.event(1, "Shop", 1, pack("H2i", 2, 7, -8), name="List", fields=[("items", (ARRAY, INT32))])
    assert fields_of(symfold, "-", stdin=trace.bytes()) == [{"items": "[7, -8]"}]


def test_real_event_sources_leave_no_bytes_undecoded(symfold):
    tracelogging = fields_of(symfold, corpus("nettrace/eventpipe-dotnetcore2.1-linux-x64-tracelogging.netperf.zst"))
    assert tracelogging[0] == {"i": 1, "s": "Hello World!"}
    arrays = corpus("nettrace/eventpipe-dotnetcore5.0-win-x64-arraytypes.nettrace.zst")
    etl = corpus("etl/TraceLoggingTester.etl.xz")
    others = fields_of(symfold, arrays, "--type", "TestEventSource") + fields_of(symfold, etl, "--type", "CSharpTrace")
    assert len(others) == 3 + 70 and all(others)
    assert not any("payload" in fields for fields in tracelogging + others)


def test_tracelogging_in_etl(symfold):
    nested = fields_of(symfold, corpus("etl/SelfDescribingSingleEvent.etl"), "--type", "MySource")
    assert nested == [{"a.b": "Hello", "a.c": "World!"}]
    planets = fields_of(symfold, corpus("etl/primitive-types.etl.zip"), "--type", "solar_system")
    assert [planet["string_type"] for planet in planets] == ["Mercury", "Venus", "Earth", "Mars", "Jupiter"]
    assert all(planet["int32_type"] == -2 * planet["uint16_type"] for planet in planets)


def test_perf_records_and_images(symfold):
    data = PerfData()
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x2000, "/bin/app")
    data.mmap(10, 0x8000, 0x1000, "/lib/libz.so")
    data.sample(10, [0x1010])
    events = symfold.json("events", "-", stdin=data.file())["events"]
    assert [event["type"] for event in events] == ["COMM", "MMAP2", "MMAP2", "cpu-clock"]
    assert (events[3]["process"], events[3]["fields"]["ip"]) == ("app", "0x1010")
    images = symfold.json("events", "-", "--type", "images", "--address", "2fff", stdin=data.file())["events"]
    assert [(i["process"], i["file"], i["base"], i["size"]) for i in images] == [("app", "/bin/app", "0x1000", 0x2000)]


def test_images_in_etl(symfold):
    trace = corpus("etl/net.4.5.x86.etl.zip")
    images = symfold.json("events", trace, "--type", "images", "--process", "test")["events"]
    assert (images[0]["action"], images[0]["file"]) == ("load", r"C:\temp\test.exe")
    assert all(image["base"] and image["size"] for image in images)


def test_managed_modules_stand_in_for_images(symfold, shop):
    images = symfold.json("events", shop, "--type", "images")["events"]
    assert [(i["time_ms"], i["process"], i["file"], i["base"]) for i in images] == [(4, "shop", "/srv/Shop.dll", None)]
