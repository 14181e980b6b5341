"""The routes behind the thread lanes and the flame chart."""

import random

import pytest
from etl_writer import RUNTIME, Etl
from jfr_writer import Chunk, thread
from nettrace_writer import NetTrace, pack
from perf_writer import Event, PerfData
from test_wall import jdk_recording
from viewer import serve

MS = 1_000_000
CODE = 0x10000000


def script(samples):
    """The text of `perf script` for (name, pid, tid, ms, stack), where each sample weighs a millisecond."""
    return "".join(
        f"{name} {pid}/{tid} [000] {5 + ms / 1000:.6f}: {MS} cpu-clock:\n"
        + "".join(f"\t401000 {function} (/app)\n" for function in reversed(stack.split()))
        + "\n"
        for name, pid, tid, ms, stack in sorted(samples, key=lambda sample: sample[3])
    )


def write(tmp_path, samples, name="trace.txt"):
    path = tmp_path / name
    path.write_text(script(samples))
    return path


def one_thread(stacks):
    return [("app", 1, 1, ms, stack) for ms, stack in enumerate(stacks) if stack]


def boxes(chart):
    """For each level, the name and the milliseconds of its boxes. A mixed box has no name."""
    slices, start = chart["slices"], chart["from_ms"]
    return [
        [
            (None if frame is None else chart["frames"][frame]["name"],
             start + slices[first][0] / MS, start + slices[first + count - 1][1] / MS)
            for frame, first, count, _ in level
        ]
        for level in chart["levels"]
    ]


def listed(reply):
    return [(lane["kind"], lane.get("tid", lane["pid"]), lane["weight"] / MS) for lane in reply["lanes"]]


def test_lanes_are_grouped_by_process_and_ordered_by_weight(symfold, tmp_path):
    runs = [("web", 10, 11, 0, 10), ("pool", 10, 12, 10, 30), ("cron", 20, 20, 0, 25), ("sh", 30, 30, 35, 40)]
    trace = write(tmp_path, [(*ids, ms, "main") for *ids, start, end in runs for ms in range(start, end)])
    with serve(symfold, trace) as server:
        reply = server.get("lanes", width=8)
        assert listed(reply) == [
            ("process", 10, 30), ("thread", 12, 20), ("thread", 11, 10), ("thread", 20, 25), ("thread", 30, 5)
        ]
        assert (reply["threads"], reply["from_ms"], reply["to_ms"]) == (4, 0, 40)
        assert reply["lanes"][1]["running"] == [0, 0, 100, 100, 100, 100, 0, 0]
        assert not {"waiting", "sampled", "paused"} & set(reply["lanes"][1])

        ranged = server.get("lanes", width=2, **{"from": 7.5, "to": 12.5})
        assert listed(ranged) == [
            ("process", 10, 5), ("thread", 11, 2.5), ("thread", 12, 2.5), ("thread", 20, 5), ("thread", 30, 0)
        ]
        assert [lane["running"] for lane in ranged["lanes"][1:3]] == [[100, 0], [0, 100]]

        assert [tid for _, tid, _ in listed(server.get("lanes", order="start"))] == [10, 11, 12, 20, 30]
        assert [tid for _, tid, _ in listed(server.get("lanes", closed=10))] == [10, 20, 30]
        assert listed(server.get("lanes", find="POO")) == [("thread", 12, 20)]
        assert listed(server.get("lanes", find="30")) == [("thread", 30, 5)]
        assert listed(server.get("lanes", pid=20)) == [("thread", 20, 25)]
        assert server.get("lanes", status=400, **{"from": 2, "to": 1})["parameter"] == "from"
        assert not any(lane["weight"] for lane in server.get("lanes", to=0)["lanes"])


@pytest.mark.parametrize("options", [{}, {"exclude": "b"}, {"weight": "samples"}])
def test_a_lanes_weight_is_that_of_the_table(symfold, tmp_path, options):
    chance = random.Random(1)
    samples = [("app", 1, chance.randint(1, 4), chance.uniform(0, 99), chance.choice("abc")) for _ in range(300)]
    with serve(symfold, write(tmp_path, samples)) as server:
        for _ in range(10):
            start, end = sorted(round(chance.uniform(0, 100), 3) for _ in range(2))
            table = server.get("top", by="thread", start=start, end=end, **options)["rows"]
            for window in {"from": start, "to": end}, {"start": start, "end": end}, {"start": start, "to": end}:
                lanes = server.get("lanes", **window, **options)["lanes"]
                weights = {lane["tid"]: lane["weight"] for lane in lanes if lane["weight"] and "tid" in lane}
                assert weights == {row["tid"]: row["inclusive"] for row in table if row["inclusive"]}


def test_many_threads_come_in_pages(symfold, tmp_path):
    trace = write(tmp_path, [(f"worker-{n}", 1, n, n / 10, "main") for n in range(1, 5001)])
    with serve(symfold, trace) as server:
        first = server.get("lanes")
        assert (first["count"], first["threads"], len(first["lanes"])) == (5001, 5000, 50)
        assert [lane["tid"] for lane in server.get("lanes", first=4000, rows=2)["lanes"]] == [4000, 4001]
        assert server.get("lanes", first=9000, rows=2)["first"] == 4999
        around = server.get("lanes", thread=3000, rows=10)
        assert around["lanes"][around["chosen"] - around["first"]]["name"] == "worker-3000"
        assert len(server.get("lanes", rows=5000, width=1)["lanes"]) == 300


def test_a_renamed_thread_has_one_lane_and_a_shared_id_has_two(symfold, tmp_path):
    first = write(tmp_path, [("sh", 1, 1, 0, "a"), ("make", 1, 1, 1, "b")], "first.txt")
    second = write(tmp_path, [("cc", 1, 1, 0, "c")], "second.txt")
    with serve(symfold, first, second) as server:
        lanes = server.get("lanes")["lanes"]
        assert [(lane["name"], lane["weight"] / MS) for lane in lanes] == [("make", 2), ("cc", 1)]
        assert boxes(server.get("chart", thread=1)) == [[("a", 0, 1), ("b", 1, 2)]]
        assert boxes(server.get("chart", thread=1, lane=lanes[1]["lane"])) == [[("c", 0, 1)]]


def test_the_chart_has_the_stacks_in_time_order(symfold, tmp_path):
    stacks = ["main a x", "main a x", "main b x", "main", None, None, "main a", "main a y"]
    trace = write(tmp_path, [*one_thread(stacks), ("app", 1, 2, 3, "other")])
    with serve(symfold, trace) as server:
        chart = server.get("chart")
        assert (chart["thread"]["tid"], chart["thread"]["is_chosen"], chart["depth"]) == (1, False, 3)
        assert boxes(chart) == [
            [("main", 0, 4), ("main", 6, 8)],
            [("a", 0, 2), ("b", 2, 3), ("a", 6, 8)],
            [("x", 0, 2), ("x", 2, 3), ("y", 7, 8)],
        ]
        assert [samples for _, _, samples, *_ in chart["slices"]] == 6 * [1]
        assert boxes(server.get("chart", first=1, rows=1)) == boxes(chart)[1:2]
        within_a_sample = server.get("chart", **{"from": 2.25, "to": 2.5})
        assert boxes(within_a_sample) == [[(name, 2.25, 2.5)] for name in ("main", "b", "x")]
        assert boxes(server.get("chart", thread=2)) == [[("other", 3, 4)]]
        assert "thread" not in server.get("chart", thread=3)

        assert boxes(server.get("chart", fold="!a$|!b$".replace("$", "")))[1] == [("x", 0, 3), ("y", 7, 8)]
        assert boxes(server.get("chart", exclude="!b"))[0] == [("main", 0, 2), ("main", 3, 4), ("main", 6, 8)]
        assert [frame["name"] for frame in server.get("chart", search="x")["frames"] if frame["matches"]] == ["x"]
        assert server.get("chart", search="{", status=400)["parameter"] == "search"


def test_a_chart_from_afar_shows_only_what_holds_most_of_the_time(symfold, tmp_path):
    chance = random.Random(2)
    mostly = [chance.choices(["main mostly", "main rarely"], [9, 1])[0] for _ in range(2000)]
    mixed = [f"main f{chance.randrange(50)} leaf" for _ in range(2000)]
    with serve(symfold, write(tmp_path, one_thread(mostly + mixed))) as server:
        chart = server.get("chart", width=20)
        assert boxes(chart) == [[("main", 0, 4000)], [("mostly", 0, 2000), (None, 2000, 4000)], [(None, 2000, 4000)]]
        assert [samples for _, _, samples, *_ in chart["slices"]] == 20 * [200]
        assert chart["levels"][0][0][3] == 4000 * MS
        assert chart["levels"][1][0][3] == pytest.approx(1800 * MS, rel=0.08)
        close = boxes(server.get("chart", width=20, **{"from": 3000, "to": 3010}))[1]
        names = [name for name, start, end in close for _ in range(round(end - start))]
        assert names == [stack.split()[1] for stack in mixed[1000:1010]]


def test_a_sample_of_a_counter_lasts_for_the_usual_gap(symfold, tmp_path):
    data = PerfData(Event("cycles", type=0))
    data.comm(10, "app", time=MS)
    for ms in 0, 2, 4, 6.5, 8.5, 20, 22:
        data.sample(10, [CODE], period=12345, time=round((1 + ms) * MS))
    (tmp_path / "perf.data").write_bytes(data.file())
    with serve(symfold, tmp_path / "perf.data") as server:
        assert [times for _, *times in boxes(server.get("chart"))[0]] == [[0, 10.5], [20, 24]]
        assert server.get("lanes", width=2)["lanes"][0]["running"] == [88, 33]


def paused_nettrace(path):
    trace = NetTrace()
    for ms in range(101):
        trace.sample(ms, [CODE], managed=ms < 50)
        if ms == 20:
            trace.suspend(ms)
        if ms == 35:
            trace.resume(ms)
    path.write_bytes(trace.bytes())


def paused_etl(path):
    trace = Etl(cpus=1)
    trace.process(0, 40, "app.exe")
    trace.thread(0, 40, 44)
    for ms in range(101):
        trace.sample(ms * 1000, 44, CODE)
    trace.event(20_000, RUNTIME, 9, pack("IIH", 1, 1, 0), 40, 44, version=1)
    trace.event(35_000, RUNTIME, 3, pack("H", 0), 40, 44, version=1)
    trace.write(path)


def paused_jfr(path):
    chunk = Chunk().jvm().event("jdk.GCPhasePause", 20, 15, gcId=1)
    for ms in range(0, 101, 10):
        chunk.sample(ms, "App.main", sampledThread=thread("main", 71))
    path.write_bytes(chunk.bytes())


@pytest.mark.parametrize("write_trace", [paused_nettrace, paused_etl, paused_jfr])
def test_pauses_of_the_collector_are_shown(symfold, tmp_path, write_trace):
    write_trace(tmp_path / "trace")
    with serve(symfold, tmp_path / "trace") as server:
        expected = [0, 0, 100, 50, 0, 0, 0, 0, 0, 0]
        assert server.get("lanes", width=10, to=100)["lanes"][0]["paused"] == expected
        assert server.get("chart", width=10, to=100)["paused"] == expected


def test_wall_time_of_dotnet_tells_running_from_waiting(symfold, tmp_path):
    paused_nettrace(tmp_path / "trace")
    with serve(symfold, tmp_path / "trace") as server:
        assert [server.get("profile")[key] for key in ("has_waits", "has_wakers")] == [True, False]
        assert server.get("lanes", width=2, to=100)["lanes"][0]["sampled"] == [100, 100]
        lane = server.get("lanes", event="wall", width=4, to=100)["lanes"][0]
        assert (lane["running"], lane["waiting"]) == ([100, 100, 0, 0], [0, 0, 100, 100])
        assert (lane["running_weight"], lane["waiting_weight"]) == (50 * MS, 50 * MS)


def test_wall_time_of_perf_orders_lanes_and_picks_the_chart_by_running(symfold, tmp_path):
    data = PerfData()
    data.comm(10, "app", time=MS)
    for ms, tid, out in (0, 10, False), (10, 10, True), (20, 11, False), (70, 11, True), (90, 10, False):
        data.switch(10, tid, out, time=(1 + ms) * MS, cpu=tid - 10)
    data.sample(10, [CODE], period=MS, time=101 * MS)
    (tmp_path / "perf.data").write_bytes(data.file())
    with serve(symfold, tmp_path / "perf.data") as server:
        assert server.get("profile")["has_waits"]
        lanes = server.get("lanes", event="wall", width=10, to=100, order="running")["lanes"][1:]
        assert [lane["tid"] for lane in lanes] == [11, 10]
        assert (lanes[1]["running"], lanes[1]["waiting"]) == ([100, *8 * [0], 100], [0, *8 * [100], 0])
        assert server.get("chart", event="wall")["thread"]["tid"] == 11


def test_a_jvms_waits_are_offered_and_shown(symfold, tmp_path):
    (tmp_path / "jdk.jfr").write_bytes(jdk_recording())
    with serve(symfold, tmp_path / "jdk.jfr") as server:
        assert [server.get("profile")[key] for key in ("has_waits", "has_wakers")] == [True, True]
        lane = server.get("lanes", event="wall")["lanes"][0]
        assert [lane[key] / MS for key in ("running_weight", "waiting_weight", "weight")] == [60, 180, 330]
        assert "[woken by cook]" in [name for name, *_ in boxes(server.get("chart", event="woken-by"))[1]]

    chunk = Chunk(profiler=True).settings(event="wall", interval=10 * MS).sample(5, "App.own", state="STATE_SLEEPING")
    (tmp_path / "profiler.jfr").write_bytes(chunk.bytes())
    with serve(symfold, tmp_path / "profiler.jfr") as server:
        assert [server.get("profile")[key] for key in ("has_waits", "has_wakers")] == [True, False]
        assert server.get("lanes")["lanes"][0]["waiting_weight"] == 10 * MS


@pytest.mark.parametrize("route", ["lanes", "chart"])
def test_any_window_and_page_can_be_asked_for(symfold, tmp_path, route):
    huge = 2**32 - 2
    with serve(symfold, write(tmp_path, one_thread(20 * ["main a", "main b"]))) as server:
        for more in {"from": 1e30}, {"from": 3, "to": 3}, {"start": 9, "to": 2}, {"first": huge}, {"width": huge}:
            reply = server.get(route, rows=huge, **more)
            assert reply["from_ms"] <= reply["to_ms"] and len(reply.get("slices", [])) <= 40


def test_a_diff_shows_its_newer_trace(symfold, tmp_path):
    before = write(tmp_path, one_thread(["old", "older"]), "before.txt")
    with serve(symfold, write(tmp_path, one_thread(["new"])), "--base", before) as server:
        assert listed(server.get("lanes")) == [("thread", 1, 1)]
        assert boxes(server.get("chart")) == [[("new", 0, 1)]]


def test_input_without_times_has_no_lanes(symfold, tmp_path):
    (tmp_path / "stacks").write_text("a;b 1\n")
    with serve(symfold, tmp_path / "stacks") as server:
        lanes, chart = server.get("lanes"), server.get("chart")
        assert (lanes["has_times"], lanes["lanes"], chart["has_times"], chart["slices"]) == (False, [], False, [])
