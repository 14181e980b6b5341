"""`jit`, `gc`, and the events alloc and heap, on traces whose answers are known by construction."""

import csv
import json
import random
import re

import etl_writer
import pytest
from harness import corpus
from nettrace_writer import JITTED, RUNTIME, NetTrace, method_names, pack, utf16

MS = 1_000_000
QUICK, TIER1 = JITTED | 3 << 7, JITTED | 4 << 7


def report(symfold, command, trace, *options):
    return symfold.json(command, "-", *options, stdin=trace.bytes())


def pick(answer, *keys):
    return tuple(answer[key] for key in keys)


def compilations():
    trace = NetTrace()
    trace.module(0, 1, "/srv/Shop.dll")
    trace.assembly(1, "Shop, Version=1.0")
    trace.assembly(2, "Gen.Serializers, Version=0.0")
    # Main takes from 10 to 20, but 3 ms of that go to a class constructor.
    trace.jitting(10, 1, "Shop.Program.Main", token=1, il_bytes=40)
    trace.sample(11, [0x9000], managed=False)
    trace.jitting(12, 2, "Shop.Config.Init", token=2)
    trace.method(15, 0x2000, "Shop.Config.Init", size=20, method=2, token=2, flags=QUICK)
    trace.sample(19, [0x9000], managed=False)
    trace.method(20, 0x1000, "Shop.Program.Main", size=100, method=1, token=1, flags=QUICK)
    trace.sample(21, [0x1001])
    trace.sample(22, [0x1001])
    trace.sample(23, [0x1001])
    trace.sample(24, [0x9000, 0x1001])
    trace.sample(25, [0x9000, 0x1001], managed=False)
    trace.sample(26, [0x7777])
    for ms, method, name, module in (30, 3, "Gen.Read", 2), (40, 4, "Gen.Write", 2), (50, 5, "Gen.Read", 3):
        trace.jitting(ms, method, name, module, token=method, tid=2)
        identity = {"method": method, "module": module, "token": method}
        trace.method(ms + 1, method << 12, name, size=30, flags=QUICK, tid=2, **identity)
    trace.assembly(55, "Gen.Serializers, Version=0.0")
    trace.jitting(60, 1, "Shop.Program.Main", token=1, tid=2)
    trace.method(62, 0x6000, "Shop.Program.Main", size=60, method=1, token=1, flags=TIER1, tid=2)
    trace.method(63, 0x8000, "Lib.Stub", size=5, flags=3 << 7)
    trace.method(70, 0x9000, "Lib.Sort", "rundown", flags=0)
    trace.method(70, 0x1000, "Shop.Program.Main", "rundown", size=100, method=1, flags=QUICK)
    trace.module(70, 2, "/tmp/SerializersA.dll", "rundown")
    trace.module(70, 3, "/tmp/SerializersB.dll", "rundown")
    return trace


def test_jit_totals(symfold):
    jit = report(symfold, "jit", compilations(), "-n", 3)
    assert pick(jit, "jitting_started", "methods_compiled", "distinct_names", "assembly_loads") == (6, 6, 4, 3)
    assert pick(jit, "native_bytes", "compile_ns", "samples_while_jitting", "events_lost") == (275, 15 * MS, 2, 0)
    assert jit["end_utc"].startswith("2025-03-02T10:20:30.470")
    assert [pick(tier, "name", "methods", "native_bytes") for tier in jit["tiers"]] == [
        ("Unknown", 1, 5),
        ("QuickJitted", 5, 210),
        ("OptimizedTier1", 1, 60),
    ]
    assert [(method["name"], method["compile_ns"] / MS, method["tier"]) for method in jit["slowest"]] == [
        ("Shop.Program.Main(int32)", 7, "QuickJitted"),
        ("Shop.Config.Init(int32)", 3, "QuickJitted"),
        ("Shop.Program.Main(int32)", 2, "OptimizedTier1"),
    ]
    assert {share["place"]: pick(share, "samples", "percent", "weight") for share in jit["shares"]} == {
        "compiling": (2, 25, 10 * MS),
        "jit": (3, 37.5, 3 * MS),
        "prejit": (1, 12.5, MS),
        "native": (1, 12.5, MS),
        "unknown": (1, 12.5, 0),
    }
    assert "missing_events" not in jit


def test_jit_match_sees_modules_that_are_named_last(symfold):
    match = report(symfold, "jit", compilations(), "--match", "serializers")["match"]
    assert pick(match, "jitting_started", "distinct_names", "distinct_tokens", "distinct_modules") == (3, 2, 3, 2)
    assert pick(match, "each_compiled_once", "first_ms", "last_ms", "native_bytes") == (True, 30, 50, 90)
    assert pick(match, "assembly_loads", "distinct_assemblies") == (2, 1)
    assert pick(match, "first_assembly_ms", "last_assembly_ms") == (2, 55)
    assert [pick(method, "module", "name") for method in match["methods"]] == [
        ("SerializersA", "Gen.Read(int32)"),
        ("SerializersA", "Gen.Write(int32)"),
        ("SerializersB", "Gen.Read(int32)"),
    ]
    assert match["assemblies"][0]["name"] == "Gen.Serializers, Version=0.0"


def test_jit_match_finds_a_method_compiled_twice_or_never(symfold):
    twice = report(symfold, "jit", compilations(), "--match", "^Shop!*Main")["match"]
    assert pick(twice, "jitting_started", "distinct_tokens", "each_compiled_once", "recompiled") == (2, 1, False, 1)
    never = report(symfold, "jit", compilations(), "--match", "absent")["match"]
    assert pick(never, "jitting_started", "each_compiled_once", "first_ms") == (0, None, None)
    assert "--match" in symfold.run("jit", "-", "--match", "{", stdin=compilations().bytes(), status=2).stderr


def test_jit_takes_threads_times_and_several_traces(symfold, tmp_path):
    assert pick(report(symfold, "jit", compilations(), "--tid", 2), "jitting_started", "compile_ns") == (4, 5 * MS)
    ranged = report(symfold, "jit", compilations(), "--start", 13, "--end", 45)
    assert pick(ranged, "jitting_started", "methods_compiled", "samples_while_jitting") == (2, 4, 1)
    path = tmp_path / "app.nettrace"
    path.write_bytes(compilations().bytes())
    both = symfold.json("jit", path, path, "--match", "Gen.")
    assert pick(both, "jitting_started", "distinct_names", "samples_while_jitting") == (12, 4, 4)
    assert both["match"]["each_compiled_once"]


def test_a_compilation_that_never_ends_claims_no_samples(symfold):
    trace = NetTrace()
    trace.jitting(1, 1, "App.Lost")
    for ms in 2, 3, 4:
        trace.sample(ms, [], managed=False)
    trace.jitting(5, 2, "App.Found")
    for ms in 6, 7:
        trace.sample(ms, [], managed=False)
    trace.method(8, 0x1000, "App.Found", method=2)
    trace.sample(9, [0x1000])
    assert pick(report(symfold, "jit", trace), "unfinished", "samples_while_jitting", "compile_ns") == (1, 2, 3 * MS)


def test_jit_shares_in_etl(symfold, tmp_path):
    etl = etl_writer.Etl()
    etl.interval(1, 0, 10_000)
    etl.interval(1, 19, 65_536, "InstructionRetired")
    etl.process(1, 10, "app.exe")
    etl.thread(1, 10, 11)
    etl.image(1, 10, 0x10000, 0x1000, r"C:\clrjit.dll")
    etl.image(1, 10, 0x20000, 0x1000, r"C:\mscorlib.ni.dll")
    etl.event(10, etl_writer.RUNTIME, 145, pack("2Q2I", 1, 1, 0, 0) + method_names("App.Main"), 10, 11, version=1)
    load = pack("3Q3I", 1, 1, 0x30000, 0x100, 0, JITTED) + method_names("App.Main")
    etl.event(20, etl_writer.RUNTIME, 143, load, 10, 11, version=1)
    etl.sample(14, 11, 0x10010)
    etl.sample(14, 0, 0x10010, cpu=1)  # idle
    for time, address in enumerate([0x10010] * 2 + [0x20010] * 3 + [0x30010] * 5, 10):
        etl.sample(time + 20 * (time > 10), 11, address, source=19)
    jit = symfold.json("jit", etl.write(tmp_path / "app.etl"))
    assert jit["samples_while_jitting"] == 1
    assert [pick(share, "event", "place", "weight_percent") for share in jit["shares"] if share["samples"]] == [
        ("Timer", "compiling", 100),
        ("InstructionRetired", "compiling", 10),
        ("InstructionRetired", "jit", 50),
        ("InstructionRetired", "prejit", 30),
        ("InstructionRetired", "native", 10),
    ]


def test_jit_shares_of_retired_instructions(symfold):
    trace = NetTrace(6)
    trace.jitting(1, 1, "App.Main")
    trace.universal(2, 1, 1, name="cpu", stack=[0x9000])
    trace.universal(2, 2, 300, name="instructions", stack=[0x9000])
    trace.universal(2, 3, 7, name="cache-misses", stack=[0x9000])
    trace.method(3, 0x1000, "App.Main", method=1)
    trace.universal(4, 2, 900, name="instructions", stack=[0x1000])
    shares = [share for share in report(symfold, "jit", trace)["shares"] if share["samples"]]
    assert [pick(share, "event", "place", "weight_percent") for share in shares] == [
        ("cpu", "compiling", 100),
        ("instructions", "compiling", 25),
        ("instructions", "jit", 75),
    ]


def test_pause_times(symfold):
    trace = NetTrace()
    durations = random.Random(7).sample(range(1, 201), 200)
    for number, duration in enumerate(durations, 1):
        ms = 1000 * number
        trace.suspend(ms - 500, reason=0, tid=9)
        trace.resume(ms - 100, tid=9)
        trace.suspend(ms)
        trace.event(ms, RUNTIME, 35, pack("IH", number % 2, 0))
        trace.gc_start(ms, number, generation=number % 3, reason=4 * (number % 2))
        trace.resume(ms + duration)
    gc = report(symfold, "gc", trace, "-n", 1)
    assert pick(gc, "pauses", "pause_total_ns", "pause_median_ns") == (200, 20100 * MS, 100.5 * MS)
    assert pick(gc, "pause_p99_ns", "pause_longest_ns") == (198 * MS, 200 * MS)
    assert gc["collections_by_generation"] == {"0": 66, "1": 67, "2": 67}
    assert gc["collections_by_reason"] == {"AllocSmall": 100, "AllocLarge": 100}
    assert gc["triggered_by_reason"] == {"AllocSmall": 100, "Induced": 100}
    longest = durations.index(200) + 1
    assert [pick(pause, "start_ms", "generation") for pause in gc["longest_pauses"]] == [(1000 * longest, longest % 3)]
    early = report(symfold, "gc", trace, "--end", 3500)
    assert pick(early, "collections", "pause_total_ns") == (3, sum(durations[:3]) * MS)


def test_pauses_among_other_threads_suspensions(symfold):
    trace = NetTrace()
    # The sampler lets go after the collector has asked, and asks before it is done.
    trace.suspend(9, reason=0, tid=9)
    trace.suspend(10)
    trace.resume(11, tid=9)
    trace.suspend(12, reason=0, tid=9)
    trace.resume(15)
    trace.resume(16, tid=9)
    # The background collector's thread ends a pause that another began, then has its own.
    trace.suspend(20)
    trace.gc_start(21, 1, background=True)
    trace.resume(22, tid=5)
    trace.suspend(30, reason=6, tid=5)
    trace.suspend(31)
    trace.resume(33, tid=5)
    trace.resume(37)
    trace.suspend(40)  # the trace ends first
    gc = report(symfold, "gc", trace)
    assert sorted((pause["start_ms"], pause["pause_ns"] / MS) for pause in gc["longest_pauses"]) == [
        (10, 5),
        (20, 2),
        (30, 3),
        (33, 4),
    ]
    assert gc["background_collections"] == 1


def test_a_start_that_is_logged_twice_is_one_collection(symfold):
    trace = corpus("etl/net.4.5.2.x64.etl.zip")
    counts = {event["name"].split("/", 1)[-1]: event["count"] for event in symfold.json("info", trace)["events"]}
    assert symfold.json("gc", trace)["collections"] == counts["GC/Stop"] == counts["GC/Start"] / 2


def allocations(pointer_size=8):
    trace = NetTrace(pointer_size=pointer_size)
    trace.tick(1, 100_000, "System.String", [0x2000, 0x1000])
    trace.tick(2, 110_000, "Shop.Order", [0x2000, 0x1000])
    trace.tick(3, 120_000, "System.String", [0x2000, 0x1000], tid=2)
    trace.tick(4, 5 << 30, "System.Byte[]", [0x1000], heap=1)
    trace.event(5, RUNTIME, 10, pack("2IH", 7, 2, 0))  # an old runtime's, without the type
    trace.method(6, 0x1000, "App.Main", "rundown")
    trace.method(6, 0x2000, "App.Parse", "rundown")
    return trace


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_allocations(symfold, pointer_size):
    gc = report(symfold, "gc", allocations(pointer_size))
    assert pick(gc, "allocation_ticks", "allocated_bytes") == (5, (5 << 30) + 330_007)
    assert [pick(row, "name", "ticks", "bytes") for row in gc["allocations_by_heap"]] == [
        ("Large", 1, 5 << 30),
        ("Small", 3, 330_000),
        ("Pinned", 1, 7),
    ]
    assert pick(gc["allocations_by_type"][1], "name", "ticks", "bytes") == ("System.String", 2, 220_000)
    assert symfold.folded("-", "--event", "alloc", "--root", "none", stdin=allocations(pointer_size).bytes()) == {
        "App.Main;App.Parse;System.String": 220_000,
        "App.Main;App.Parse;Shop.Order": 110_000,
        "App.Main;System.Byte[]": 5 << 30,
        "[unknown type]": 7,
    }


@pytest.mark.parametrize("name", ["etl/net.4.5.2.x64.etl.zip", "nettrace/net10-linux-x64-lost.nettrace.zst"])
def test_alloc_totals_the_allocated_bytes(symfold, name):
    top = symfold.json("top", corpus(name), "--event", "alloc", "--no-symbols")
    assert top["unit"] == "bytes"
    assert top["total"] == symfold.json("gc", corpus(name))["allocated_bytes"] > 0


def test_csv_holds_the_chosen_table(symfold):
    def rows(command, trace, *options):
        text = symfold.text(command, "-", "--format", "csv", *options, stdin=trace.bytes())
        return list(csv.reader(text.splitlines()))

    summary = dict(rows("gc", allocations()))
    assert pick(summary, "allocation_ticks", "collections") == ("5", "")
    assert rows("gc", allocations(), "--table", "types")[2] == ["220000", "0.00", "2", "System.String"]
    assert dict(rows("jit", compilations(), "--match", "Gen."))["match.jitting_started"] == "3"
    assert rows("jit", compilations(), "--table", "tiers")[2] == ["QuickJitted", "5", "210"]


@pytest.mark.parametrize(
    "command, required",
    [
        ("jit", {"jitting_started": 0, "assembly_loads": 0, "tiers": [], "samples_while_jitting": 0}),
        ("gc", dict(collections_by_generation={}, triggered_by_reason={}, allocation_ticks=0, allocated_bytes=0)),
    ],
)
def test_missing_events_are_not_zeros(symfold, command, required):
    trace = NetTrace()
    trace.sample(1, [])
    answer = report(symfold, command, trace)
    assert {key: answer[key] for key in required} == required
    text = symfold.text(command, "-", stdin=trace.bytes())
    assert answer["missing_events"] and all(name in text for name in answer["missing_events"])
    assert "dotnet-trace collect --clrevents" in text
    assert re.findall(r"^(.*?):? +0$", text, re.MULTILINE) == ["Events lost"]


@pytest.mark.parametrize("event, advice", [("alloc", "--clreventlevel verbose"), ("heap", "0x1980001")])
def test_a_derived_event_says_how_to_record_it(symfold, event, advice):
    assert advice in symfold.run("top", "-", "--event", event, stdin=compilations().bytes()).stderr


@pytest.mark.parametrize("command, build", [("jit", compilations), ("gc", allocations)])
def test_losses_are_flagged_beside_the_figures(symfold, command, build):
    trace = build()
    assert "may be wrong" not in symfold.text(command, "-", stdin=trace.bytes())
    trace.lose(12, tid=1)
    trace.sequence_point()
    assert symfold.text(command, "-", stdin=trace.bytes()).count("may be wrong") == 3
    assert report(symfold, command, trace)["events_lost"] == 12


def test_any_event_with_stacks_can_be_chosen(symfold):
    trace = allocations()
    for _ in range(2):
        trace.event(7, RUNTIME, 80, utf16("System.TimeoutException", "") + bytes(16), [0x2000, 0x1000])
    trace.gc_end(8, 1)
    data = trace.bytes()
    assert symfold.folded("-", "--event", "Exception/Start", stdin=data) == {"unknown;App.Main;App.Parse": 2}
    assert not symfold.folded("-", stdin=data)
    assert "without stacks" in symfold.run("top", "-", "--event", "GC/Stop", stdin=data).stderr
    assert "Exception/Start" in symfold.run("top", "-", "--event", "exception", stdin=data, status=1).stderr


def heap(symfold, trace, *options):
    stacks = symfold.folded("-", "--event", "heap", "--root", "none", *options, stdin=trace.bytes())
    return {stack.removeprefix("[.NET Roots];"): size for stack, size in stacks.items()}


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_heap_roots(symfold, pointer_size):
    trace = NetTrace(pointer_size=pointer_size)
    objects = {
        0x900: ("Dictionary`2[System.String,List`1[Item[]]][,]", 1, [0x100, 0xDEAD]),
        0x100: ("Item", 2, []),
        0x200: ("Buffer", 64, []),
        0x300: ("Pinned", 4, [0x100]),
        0x400: ("Attached", 8, []),
        # Garbage: a tail that comes first, the cycle that owns it, and a weakly held object.
        0x500: ("Tail", 16, []),
        0x600: ("Ping", 32, [0x700]),
        0x700: ("Pong", 128, [0x600, 0x500]),
        0x800: ("Weak", 256, []),
    }
    roots = [(0x900, 0, 0), (0x210, 0, 4), (0x300, 2, 1), (0x800, 2, 2)]
    trace.heap(1, objects, statics=[("index", 0x900)], roots=roots, dependents=[(0x200, 0x400)], batch=2)
    index = "[static vars];[static var index];Dictionary<System.String,List<Item[]>>[,]"
    assert heap(symfold, trace) == {
        index: 1,
        index + ";Item": 2,
        "[local vars];Buffer": 64,
        "[local vars];Buffer;Attached": 8,
        "[other roots];[pinning Handles];Pinned": 4,
        "[not reachable from roots];Ping": 32,
        "[not reachable from roots];Ping;Pong": 128,
        "[not reachable from roots];Ping;Pong;Tail": 16,
        "[not reachable from roots];Weak": 256,
    }


@pytest.mark.parametrize(
    "priorities, owner",
    [
        ([], "Near"),
        (["Near->-0.5"], "Link"),
        (["Far->1;Near->0.05"], "Link"),  # which inherits a tenth
        (["Far->1;Near->0.2"], "Near"),
        (["Shared->9"], "Near"),  # a priority decides what a node claims, not who claims it
        ([" ;Near -> 1; ", "Near->-1"], "Near"),  # the first match counts
    ],
)
def test_heap_priorities(symfold, priorities, owner):
    trace = NetTrace()
    objects = {
        0x100: ("Top", 1, [0x200, 0x300]),
        0x200: ("Far", 1, [0x400]),
        0x300: ("Near", 1, [0x500]),
        0x400: ("Link", 1, [0x500]),
        0x500: ("Shared", 1, []),
    }
    trace.heap(1, objects, statics=[("top", 0x100)])
    stacks = heap(symfold, trace, *(f"--priority={item}" for item in priorities))
    assert [stack.split(";")[-2] for stack in stacks if stack.endswith("Shared")] == [owner]


@pytest.mark.parametrize("priority", ["A", "A->", "A->high", "A->1x", "->1", "A=>1", "A->1;B", "{->1"])
def test_a_bad_priority_is_a_usage_error(symfold, priority):
    done = symfold.run("top", "-", "--event", "heap", f"--priority={priority}", stdin=NetTrace().bytes(), status=2)
    assert "--priority" in done.stderr


def test_long_chains_stay_small(symfold):
    count = 20_000
    trace = NetTrace()
    links = {16 * n: ("Link", 16, [16 * n + 16]) for n in range(1, count + 1)}
    turns = {2**30 + 16 * n: ("AB"[n % 2], 16, [2**30 + 16 * n + 16]) for n in range(count)}
    trace.heap(1, links | turns, statics=[("list", 16), ("turns", 2**30)])
    stacks = heap(symfold, trace, "--weight", "samples")
    assert stacks["[static vars];[static var list];Link"] == count
    assert sum(stacks.values()) == 2 * count and len(stacks) < 300
    assert sum(objects for stack, objects in stacks.items() if "[more owners]" in stack) == count - 253


@pytest.mark.parametrize("missing, total", [((19, 1), 5), ((18, 1), 4), ((19, 3), 5)])
def test_a_lost_batch_invents_no_owners(symfold, missing, total):
    trace = NetTrace()
    objects = {n << 8: (f"T{n}", 1, [n + 1 << 8] * (n < 5)) for n in range(1, 6)}
    trace.heap(1, objects, statics=[("first", 0x100)], batch=1, without=[missing])
    stacks = heap(symfold, trace)
    assert sum(stacks.values()) == total and stacks["[owner unknown];T5"] == 1
    for stack in stacks:
        numbers = [int(number) for number in re.findall(r"T(\d)", stack)]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert "incomplete" in symfold.run("top", "-", "--event", "heap", "--strict", stdin=trace.bytes(), status=3).stderr


def test_snapshots_are_not_summed(symfold):
    trace = NetTrace()
    for ms in 10, 20:
        trace.heap(ms, {0x100: ("Cache", ms, [])}, roots=[(0x100, 0, 0)])
    assert heap(symfold, trace) == {"[local vars];Cache": 20}
    assert heap(symfold, trace, "--end", 15) == {"[local vars];Cache": 10}
    assert "2 heap snapshots" in symfold.run("top", "-", "--event", "heap", stdin=trace.bytes()).stderr


def test_a_real_heap_has_every_object(symfold):
    expected = json.loads(corpus("nettrace/net10-linux-x64-heap.expected.json").read_text())["heap"]
    stacks = symfold.folded(corpus("nettrace/net10-linux-x64-heap.nettrace.zst"), "--event", "heap", "--weight=samples")
    assert stacks.total() == expected["objects"]
    orders = "dotnet;[.NET Roots];[static vars];[static var orders];Workload.Order[];Workload.Order"
    assert stacks[orders] == stacks[orders + ";System.Byte[]"] == 1000


def test_each_process_of_an_etl_has_its_own_heap(symfold, tmp_path):
    etl = etl_writer.Etl()
    for pid, name in (10, "Cache"), (20, "Session"):
        etl.process(1, pid, f"app{pid}.exe")
        events = {
            15: pack("IH2Q2IB", 1, 0, 7, 1, 0, 0, 0) + utf16(name) + pack("I", 0),
            16: pack("2IHQBIQ", 0, 1, 0, 0x100, 0, 0, 0),
            18: pack("2IH4Q", 0, 1, 0, 0x100, pid, 7, 0),
        }
        for number, payload in events.items():
            etl.event(100 + number, etl_writer.RUNTIME, number, payload, pid, pid + 1)
    assert symfold.folded(etl.write(tmp_path / "heap.etl"), "--event", "heap") == {
        "app10.exe;[.NET Roots];[local vars];Cache": 10,
        "app20.exe;[.NET Roots];[local vars];Session": 20,
    }
