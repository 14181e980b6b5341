"""Constructed Java Flight Recorder files."""

import gzip
import random
from collections import Counter

import pytest
from example_traces import write_jfr
from harness import ROOT, parse_folded
from jfr_writer import (
    MAIN,
    START_TICKS,
    TICKS_PER_MS,
    Chunk,
    Stored,
    counted,
    frame,
    integer,
    record,
    stack,
    string,
    thread,
)

MS = 10**6
WORK = stack("App.work", "App.main")


def folded(symfold, chunk, *options):
    data = chunk if isinstance(chunk, bytes) else chunk.bytes()
    return symfold.folded("--root", "none", "--strict", *options, stdin=data)


def rows(symfold, data, *options):
    return {row["name"]: row["exclusive"] for row in symfold.json("top", *options, stdin=data)["rows"]}


def damaged(symfold, data):
    """The stacks and the warnings of a file that fails --strict."""
    done = symfold.run("folded", "--root", "none", "--strict", stdin=data, status=3)
    return parse_folded(done.stdout.decode()), done.stderr


def test_samples_have_their_process_threads_and_times(symfold):
    chunk = Chunk().sample(30, "a/App.work", "a/App.main").sample(10.5, "a/App.run", sampledThread=thread("pool", 72))
    chunk.event("jdk.OSInformation", 0, osVersion="DISTRIB_ID=x\nuname: Linux 6.1.0-9 #1 SMP x86_64\nlibc: 2")
    data = chunk.event("jdk.CPUInformation", 0, hwThreads=8).jvm("/srv/shop.jar --port 80").bytes()
    assert symfold.folded(stdin=data) == {"shop.jar;a.App.main;a.App.work": 1, "shop.jar;a.App.run": 1}
    assert rows(symfold, data, "--by", "thread") == {"main-70/71": 1, "pool-70/72": 1}
    assert [sample["time_ms"] for sample in symfold.json("samples", stdin=data)["samples"]] == [10.5, 30]
    assert folded(symfold, data, "--start", 20) == {"a.App.main;a.App.work": 1}
    info = symfold.json("info", stdin=gzip.compress(data))
    assert [info[key] for key in ("format", "duration_ms", "events_total")] == ["jfr", 1000, 5]
    assert [process["command_line"] for process in info["processes"]] == ["/srv/shop.jar --port 80"]
    assert all(fact in str(info) for fact in ("6.1.0-9", "x86-64", "2023-11-14T22:13:20"))


def test_frames_tell_their_lines_and_how_they_ran(symfold):
    frames = [
        frame("java/lang/Object", "hashCode", -1, "Native"),
        frame("a/App", "hash", 30, "Inlined", "(I[[Ljava/lang/String;Z)J"),
        frame("a/App", "operator", 20),
        frame("a/App", "main", 10, "Interpreted"),
    ]
    data = Chunk().sample(1, *frames).sample(2, *frames[1:]).bytes()

    def deepest(*options):
        return max(folded(symfold, data, *options), key=len).split(";")

    assert deepest("--annotate") == ["a.App.main", "a.App.operator_[j]", "a.App.hash_[i]", "java.lang.Object.hashCode"]
    assert deepest("--no-inlines") == ["a.App.main", "a.App.operator", "java.lang.Object.hashCode"]
    assert deepest("--signatures")[2] == "a.App.hash(int, java.lang.String[][], boolean)"
    assert rows(symfold, data, "--by", "module") == {"[native]": 1, "[jit]": 1, "[interpreted]": 0}
    assert rows(symfold, data, "--by", "line")["a.App:30"] == 1


@pytest.mark.parametrize(
    "stored", ["a.App$$Lambda+0x00007f01/1234", "a/App$$Lambda.0x00007f01", "a/App$$Lambda/0x7f01", "a/App$$Lambda/12"]
)
def test_a_hidden_class_has_the_same_name_in_every_run(symfold, stored):
    assert folded(symfold, Chunk().sample(1, frame(stored, "run"))) == {"a.App$$Lambda.run": 1}


def test_async_profilers_native_frames_are_in_their_libraries(symfold):
    frames = [
        frame("", "vfs_read", type="Kernel", descriptor="(Lk;)L;"),
        frame("", "/usr/lib/libz.so.1", type="Native", descriptor="()L;"),
        frame("libjvm.so", "os::read", type="C++", descriptor="()L;"),
        frame("App", "main", type="C1 compiled"),
    ]
    data = Chunk(profiler=True).sample(1, *frames).bytes()
    assert folded(symfold, data, "--annotate") == {"App.main_[j];os::read;[libz.so.1];vfs_read_[k]": 1}
    assert "libjvm.so!os::read" in rows(symfold, data, "--modules")


def test_keys_of_all_64_bits_keep_their_frames_apart(symfold):
    chunk = Chunk()
    for number, name in enumerate("ab"):
        key = integer(-1 - number)
        chunk.unwritten.setdefault("Method", []).append(key + chunk.encode("Method", frame("App", name)["method"]))
        chunk.sample(1, *[{"method": key, "lineNumber": 1}] * 3, "App.main")
    assert folded(symfold, chunk) == {"App.main;App.a;App.a;App.a": 1, "App.main;App.b;App.b;App.b": 1}


def test_long_stacks_of_repeated_frames_keep_each_ones_line(symfold):
    draw, chunk = random.Random(1), Chunk()
    frames = [frame(f"C{number % 9}", "f", line=3**number) for number in range(19)]
    stacks = [draw.choices(frames, k=draw.randint(1, 90)) for _ in range(40)]
    for each in stacks:
        chunk.sample(1, *each)
    data = chunk.bytes()
    classes = [[frame["method"]["type"]["name"] for frame in each] for each in stacks]
    assert folded(symfold, data) == Counter(";".join(f"{name}.f" for name in reversed(each)) for each in classes)
    leaves = Counter(f"{names[0]}:{each[0]['lineNumber']}" for names, each in zip(classes, stacks))
    assert +Counter(rows(symfold, data, "--by", "line", "-n", 0)) == leaves


def test_a_truncated_stack_is_marked(symfold):
    done = symfold.run("folded", stdin=Chunk().sample(1, stackTrace=stack("App.deep", truncated=True)).bytes())
    assert done.stdout == b"java;[truncated];App.deep 1\n" and "stackdepth" in done.stderr


def test_threads_that_share_a_tid_keep_their_names(symfold):
    chunk = Chunk().jvm().sample(1, "App.a").sample(3, "App.a", sampledThread=thread("DestroyJavaVM", 71))
    chunk.sample(2, "App.a")
    for name in "ab":
        chunk.sample(4, "App.a", sampledThread=thread(name, 0, virtual=True))
    expected = {"main-70/71": 2, "DestroyJavaVM-70/71": 1, "[virtual threads]-70": 2}
    assert rows(symfold, chunk.bytes(), "--by", "thread") == expected


def test_each_chunk_has_its_own_types_constants_and_start(symfold):
    first = Chunk().jvm().event("jdk.ThreadPark", 1, 5, stackTrace=stack("App.park"))
    first.unwritten["GCName"] = []
    second = Chunk(1000, first_type_id=300).jvm().sample(5, "App.second")
    third = Chunk(2000, first_type_id=300).jvm("Other", 90).sample(7, "Other.third")
    data = first.bytes() + second.bytes() + third.bytes()
    assert symfold.folded("--strict", stdin=data) == {"App;App.second": 1, "Other;Other.third": 1}
    assert [sample["time_ms"] for sample in symfold.json("samples", stdin=data)["samples"]] == [1005, 2007]
    assert "oldest first" in symfold.run("top", stdin=third.bytes() + first.bytes()).stderr


@pytest.mark.parametrize(
    "settings, event, unit, weight",
    [
        ({}, "cpu", "samples", 1),
        (dict(event="cpu", interval=0), "cpu", "ns", 10 * MS),
        (dict(event="itimer", interval=MS), "cpu", "ns", MS),
        (dict(event="wall", interval=0), "wall", "ns", 50 * MS),
        (dict(event="", wall=2 * MS), "wall", "ns", 2 * MS),
        (dict(event="cache-misses", interval=1000), "cache-misses", "samples", 1),
    ],
)
def test_async_profilers_settings_say_what_its_samples_measure(symfold, settings, event, unit, weight):
    # Only the first chunk has them.
    data = Chunk(profiler=True).settings(**settings).bytes() + Chunk(1000, profiler=True).sample(1, "App.a").bytes()
    top = symfold.json("top", stdin=data)
    assert (top["event"], top["unit"], top["total"]) == (event, unit, weight)


def test_cpu_and_wall_samples_of_one_type_are_told_apart_by_state(symfold):
    chunk = Chunk(profiler=True).settings(event="cpu", interval=MS, wall=5 * MS)
    for name in "SLEEPING", "DEFAULT", "RUNNABLE":
        chunk.sample(1, f"App.{name.lower()}", state=f"STATE_{name}")
    data = chunk.bytes()
    assert folded(symfold, data) == {"App.default": MS}
    assert folded(symfold, data, "--event", "wall") == {"App.sleeping": 5 * MS, "App.runnable": 5 * MS}
    assert folded(symfold, data, "--event", "wall", "--label", "state=running") == {"App.runnable": 5 * MS}


def test_a_wall_event_stands_for_its_count_of_samples(symfold):
    chunk = Chunk(profiler=True).settings(event="wall", interval=10 * MS)
    data = chunk.event("profiler.WallClockSample", 100, stackTrace=WORK, state="STATE_SLEEPING", samples=4).bytes()
    assert folded(symfold, data, "--event", "wall") == {"App.main;App.work": 40 * MS}
    assert folded(symfold, data, "--weight", "samples") == {"App.main;App.work": 4}
    assert folded(symfold, data, "--weight", "samples", "--start", 115) == {"App.main;App.work": 2}
    assert [sample["time_ms"] for sample in symfold.json("samples", stdin=data)["samples"]] == [100, 110, 120, 130]


def test_samples_of_cpu_time_come_before_those_that_are_only_counted(symfold):
    chunk = Chunk().sample(1, "App.counted").event("jdk.CPUTimeSamplesLost", 3, lostSamples=7)
    data = chunk.event("jdk.CPUTimeSample", 2, stackTrace=stack("App.timed"), samplingPeriod=4 * TICKS_PER_MS).bytes()
    done = symfold.run("folded", stdin=data)
    assert done.stdout == b"java;App.timed 4000000\n" and "lost 7 samples" in done.stderr
    assert folded(symfold, data, "--event", "jdk.ExecutionSample") == {"App.counted": 1}


def test_lost_buffers_are_told(symfold):
    data = Chunk().sample(1, "App.a").event("jdk.DataLoss", 2, amount=9000).bytes()
    assert "lost events" in symfold.run("top", stdin=data).stderr


def test_an_allocation_counts_once_whichever_events_record_it(symfold):
    def allocate(chunk, event, name, **sizes):
        return chunk.event(f"jdk.ObjectAllocation{event}", 1, stackTrace=WORK, objectClass={"name": name}, **sizes)

    sampled = allocate(Chunk(), "Sample", "[[I", weight=700)
    assert folded(symfold, sampled, "--event", "alloc") == {"App.main;App.work;int[][]": 700}
    allocate(sampled, "InNewTLAB", "java/lang/String", allocationSize=24, tlabSize=4096)
    data = allocate(sampled, "OutsideTLAB", "[Ljava/lang/Object;", allocationSize=9000).bytes()
    expected = {"App.main;App.work;java.lang.String": 4096, "App.main;App.work;java.lang.Object[]": 9000}
    assert folded(symfold, data, "--event", "alloc") == folded(symfold, data) == expected
    assert symfold.json("gc", stdin=data)["allocated_bytes"] == 13096


def test_waits_weigh_their_time_and_other_events_count(symfold):
    chunk = Chunk().event("jdk.ThreadPark", 1, 30, stackTrace=stack("App.take"))
    for ms, name in (2, "a/Cache"), (5, "a/Log"):
        chunk.event("jdk.JavaMonitorEnter", 1, ms, stackTrace=WORK, monitorClass={"name": name})
        chunk.event("jdk.JavaExceptionThrow", 1, ms, stackTrace=stack("App.fail"))
    data = chunk.event("jdk.NativeMethodSample", 1, stackTrace=stack("App.read")).sample(9, "App.run").bytes()
    assert folded(symfold, data) == {"App.run": 1}
    assert folded(symfold, data, "--event", "jdk.ThreadPark") == {"App.take": 30 * MS}
    locks = "--event", "jdk.JavaMonitorEnter"
    assert folded(symfold, data, *locks) == {"App.main;App.work": 7 * MS}
    assert folded(symfold, data, *locks, "--label", "class=a.Log") == {"App.main;App.work": 5 * MS}
    [listed] = symfold.json("events", "--label", "class=a.Log", stdin=data)["events"]
    assert listed["fields"]["duration"] == 5 * MS
    assert folded(symfold, data, "--event", "jdk.JavaExceptionThrow") == {"App.fail": 2}
    assert folded(symfold, data, "--event", "jdk.NativeMethodSample") == {"App.read": 1}


def test_events_lists_fields_of_every_kind_in_time_order(symfold):
    chunk = Chunk().jvm()
    chunk.define("t.Point", "x:short y:float")
    chunk.define("t.Node", "number:int next:Node*")
    cases = {
        "flag:boolean": (True, "true"),
        "small:byte": (-2, -2),
        "letter:char": (0xE9, "é"),
        "count:int": (-3, -3),
        "bits:int@Unsigned": (-1, 2**32 - 1),
        "wide:long": (-(2**62), -(2**62)),
        "ratio:double": (0.1, 0.1),
        "where:long@MemoryAddress": (0x7F00, "0x7f00"),
        "took:long@Timespan=TICKS": (3 * TICKS_PER_MS, 3 * MS),
        "limit:long@Timespan=MILLISECONDS": (2**63 - 1, "forever"),
        "since:long@Timestamp=TICKS": (START_TICKS + 5 * TICKS_PER_MS, "2023-11-14T22:13:20.005Z"),
        "until:long@Timestamp=MILLISECONDS_SINCE_EPOCH": (1500, "1970-01-01T00:00:01.500Z"),
        "null:String": (None, ""),
        "pooled:String": (Stored(b"\2" + integer(chunk.constant("String", "shared"))), "shared"),
        "chars:String": (Stored(b"\4" + counted(map(integer, (0x41, 0xD83D, 0xDE00)))), "A😀"),
        "latin:String": (Stored(b"\5\2\xe9t"), "ét"),
        "list:int[]": ([1, 2], "[1, 2]"),
        "owner:Thread*": (MAIN, "main"),
        "callee:Method*": (frame("a/App", "run")["method"], "a.App.run"),
        "ring:Node*": ({"number": 1, "next": integer(1)}, "{number=1, next=" * 6 + "..." + "}" * 6),
    }
    chunk.define_event("t.All", " ".join([*cases, "point:Point"]))
    given, shown = ({field.split(":")[0]: pair[side] for field, pair in cases.items()} for side in (0, 1))
    data = chunk.event("t.All", 9, **given, point={"x": -1, "y": 0.5}).sample(4, "App.a").bytes()
    events = symfold.json("events", stdin=data)["events"]
    assert [(event["type"], event["time_ms"], event["tid"]) for event in events] == [
        ("jdk.JVMInformation", 0, None),
        ("jdk.ExecutionSample", 4, 71),
        ("t.All", 9, None),
    ]
    assert events[2]["fields"] == shown | {"point.x": -1, "point.y": 0.5}


def test_gc_ties_pauses_to_their_collections(symfold):
    chunk = Chunk().jvm()
    chunk.event("jdk.GarbageCollection", 100, 300, gcId=2, name="G1Old", cause="G1 Humongous Allocation")
    chunk.event("jdk.GarbageCollection", 200, 4, gcId=3, name="G1New", cause="G1 Evacuation Pause")
    for start, length, number in (350, 9, 2), (200, 4, 3), (390, 1, 2), (900, 2, 4):
        chunk.event("jdk.GCPhasePause", start, length, gcId=number)
    gc = symfold.json("gc", stdin=chunk.bytes())
    assert [gc[key] for key in ("collections", "background_collections", "pause_total_ns")] == [2, 1, 16 * MS]
    assert gc["collections_by_generation"] == {"0": 1, "1": 0, "2": 1}
    assert [(pause["start_ms"], pause["generation"], pause["reason"]) for pause in gc["longest_pauses"]] == [
        (350, 2, "G1 Humongous Allocation"),
        (200, 0, "G1 Evacuation Pause"),
        (900, None, None),
        (390, 2, "G1 Humongous Allocation"),
    ]
    assert gc["missing_events"] == ["jdk.ObjectAllocationSample"]


def test_a_collection_may_lack_its_cause(symfold):
    data = Chunk().event("jdk.GarbageCollection", 1, gcId=1).bytes()
    assert symfold.json("gc", stdin=data)["collections_by_reason"] == {"Unknown": 1}


def test_no_output_replaces_a_recording(symfold, tmp_path):
    path = write_jfr(tmp_path / "app.jfr")
    before = path.read_bytes()
    symfold.run("folded", "-o", path, stdin="a;b 1\n", status=1)
    assert path.read_bytes() == before


def test_a_cut_chunk_gives_the_events_whose_stacks_were_flushed(symfold):
    chunk = Chunk().sample(1, "App.early").flush().sample(2, "App.early").sample(3, "App.late")
    cut = 68 + len(chunk.body) + 10
    stacks, warnings = damaged(symfold, chunk.bytes()[:cut])
    assert stacks == {"App.early": 2}
    assert "is cut short" in warnings and "in the missing part: 1" in warnings


@pytest.mark.parametrize("kept", [2, 40, 100])
def test_a_cut_leaves_the_chunks_before_it(symfold, kept):
    cut = Chunk(1000).sample(1, "App.second").bytes()[:kept]
    stacks, warnings = damaged(symfold, Chunk().sample(1, "App.first").bytes() + cut)
    assert stacks == {"App.first": 1} and "is cut short" in warnings
    assert "is cut short" in symfold.run("top", "--input-format", "jfr", stdin=cut, status=1).stderr


def test_the_chunk_of_a_killed_jvm_is_read_up_to_its_last_flush(symfold):
    stacks, warnings = damaged(symfold, Chunk().sample(1, "App.a").bytes(state=3) + b"\x09\x20 unflushed" * 9)
    assert stacks == {"App.a": 1}
    assert "was not finished" in warnings and "ignored" not in warnings


def test_a_damaged_chunk_costs_only_its_own_events(symfold):
    stacks, warnings = damaged(symfold, Chunk().bytes(metadata=b"\0\7") + Chunk().sample(1, "App.a").bytes() + b"xyz")
    assert stacks == {"App.a": 1}
    assert "the chunk at byte 0 cannot be read" in warnings and "ignored 3 bytes" in warnings


def test_what_is_undefined_has_no_name(symfold):
    chunk = Chunk().sample(1, stackTrace=integer(99)).sample(2, {"method": integer(99)}, "App.main")
    chunk.body += record(9999, b"\0") + record(chunk.type_id("ExecutionSample"), b"\x80")
    stacks, warnings = damaged(symfold, chunk.bytes())
    assert stacks == {"[no stack]": 1, "App.main;[unknown]": 1}
    assert "lack names: 2" in warnings and "does not describe: 2" in warnings


def with_types(**types):
    chunk = Chunk()
    for name, fields in types.items():
        chunk.define(name, fields)
    return chunk.bytes()


def with_checkpoints_in_a_ring():
    chunk = Chunk()
    chunk.checkpoint(distance=len(record(1, bytes(5))))
    return chunk.bytes()


def with_pool(type, items):
    chunk = Chunk()
    chunk.unwritten[type] = items
    return chunk.bytes()


def with_endless_stack():
    return Chunk().sample(1, stackTrace={"frames": [Stored(bytes(4))] * 2**20}).bytes()


BAD_FILES = {
    "version 3.0 is newer": lambda: Chunk().bytes(version=(3, 0)),
    "version 0.9, from Oracle": lambda: Chunk().bytes(version=(0, 9)),
    "type A contains itself": lambda: with_types(A="b:B", B="a:A[]"),
    "types nest deeper": lambda: with_types(**{f"T{n}": f"t:T{n + 1}" for n in range(40)}, T40="n:int"),
    "metadata nests deeper": lambda: Chunk().bytes(metadata=counted([string("a")]) + b"\0\0\1" * 100_000),
    "refers to string 7, but has only 1": lambda: Chunk().bytes(metadata=counted([string("a")]) + b"\7\0\0"),
    "which A.b has": lambda: with_types(A="b:Missing"),
    "longer than the limit of 1024": lambda: with_types(A="b" * 2000 + ":int"),
    "has a cycle": with_checkpoints_in_a_ring,
    "which its metadata does not define": lambda: with_pool("Missing", [b"\1\1"]),
    "constants at offset 68 are damaged": lambda: with_pool("Symbol", [b"\1\3\x7f"]),
    "frames": with_endless_stack,
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused_with_the_cause(symfold, message):
    assert message in symfold.run("top", stdin=BAD_FILES[message](), status=1).stderr


def test_random_damage_ends_in_a_result_or_an_error(symfold):
    whole, draw = (ROOT / "tests/fuzz/seeds/jfr/jdk").read_bytes(), random.Random(1)
    statuses = set()
    for _ in range(40):
        data = bytearray(whole)
        data[draw.randrange(len(data))] = draw.randrange(256)
        statuses.add(symfold.run(draw.choice(["top", "events", "gc"]), stdin=bytes(data), status=None).returncode)
    assert statuses == {0, 1}


def test_wall_samples_give_no_estimate_of_cpu_use(symfold):
    chunk = Chunk(profiler=True).settings(event="wall", interval=10 * MS)
    data = chunk.event("profiler.WallClockSample", 100, stackTrace=WORK, state="STATE_SLEEPING", samples=4).bytes()
    assert not symfold.json("cpu", stdin=data)["busy_ns"]


@pytest.mark.parametrize("command, advice", [(["jit"], "jdk.Compilation"), (["top", "--event", "alloc"], "--alloc")])
def test_advice_on_missing_events_is_for_java(symfold, command, advice):
    done = symfold.run(*command, stdin=Chunk().sample(1, "App.main").bytes())
    told = done.stdout.decode() + done.stderr
    assert advice in told and "dotnet-trace" not in told


@pytest.mark.threads
def test_chunks_that_are_decoded_ahead_keep_their_own_constants(symfold):
    """The same keys mean other methods in each chunk, the types' ids change, and one chunk is damaged."""
    chunks, expected = [], Counter()
    for number in range(30):
        chunk = Chunk(1000 * number, first_type_id=2 + number // 10)
        for count in range(40):
            frames = [f"App.f{number}_{(count + depth) % 7}" for depth in range(20)]
            chunk.sample(count, *frames)
            expected[";".join(reversed(frames))] += number != 12
        chunks.append(chunk.bytes(metadata=b"\xff") if number == 12 else chunk.bytes())
    runs = [symfold.run("folded", "--root=none", f"--jobs={jobs}", stdin=b"".join(chunks)) for jobs in (1, 2, 16)]
    assert len({(run.stdout, run.stderr) for run in runs}) == 1
    assert parse_folded(runs[0].stdout.decode()) == +expected
    assert f"the chunk at byte {sum(map(len, chunks[:12]))} cannot be read" in runs[0].stderr
