"""The derived events wall and woken-by."""

import json
import random
import struct
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from etl_writer import DC_END, READY, WAITING, Dump, Etl
from harness import PROGRAMS, check_call, corpus, perf_record, seeds, tool
from jfr_writer import DURATION, ON_THREAD, Chunk, stack, thread
from nettrace_writer import NetTrace
from perf_writer import FEATURE_TRACING, RAW, SAMPLE_ID_ALL, USUAL_FIELDS, Event, PerfData, ints, words
from viewer import Page, serve

MS = 1_000_000
START_NS = 5_000 * MS  # of perf's clock
HARDIRQ, SOFTIRQ = 0x08, 0x10
RECORDS_SWITCHES = 1 << 26
TIMER = "[woken by a timer or interrupt]"
OUTSIDE = "[woken by a timer, interrupt or other process]"
# Each function is a module of its own, so that it has a name without symbols.
FUNCTIONS = "main parse read render sleep cook write spin".split()
CLIENT, SERVER, BYSTANDER = 10, 20, 30
NAMES = {CLIENT: "client", SERVER: "server", BYSTANDER: "bystander"}


def addresses(text):
    return [0x1000 * (FUNCTIONS.index(name) + 1) + 0x10 for name in reversed(text.split())]


def tracing_data():
    def block(data):
        return words(len(data)) + data

    def layout(name, number, *fields):
        lines = [f"\tfield:int {field};\toffset:{8 + 4 * i};\tsize:4;\tsigned:1;\n" for i, field in enumerate(fields)]
        return block(f"name: {name}\nID: {number}\nformat:\n{''.join(lines)}".encode())

    return (b"\x17\x08\x44tracing0.6\0\0\x08" + ints(4096) + b"header_page\0" + block(b"") + b"header_event\0"
            + block(b"") + ints(0, 1) + b"sched\0" + ints(3)
            + layout("sched_switch", 1, "prev_pid", "prev_state", "next_pid")
            + layout("sched_waking", 2, "pid") + layout("sched_wakeup", 3, "pid") + ints(0, 0) + words(0))


class Linux:
    """Writes a scenario as perf.data. Times are milliseconds, and each thread is a process."""

    def __init__(self, wakeups="sched_waking", host_offset=0):
        fields = USUAL_FIELDS | RAW
        self.data = PerfData(Event(), Event("sched:sched_switch", 2, 1, fields),
                             Event(f"sched:{wakeups}", 2, 2 if wakeups == "sched_waking" else 3, fields))
        self.data.features[FEATURE_TRACING] = tracing_data()
        self.host_offset = host_offset
        for pid, name in NAMES.items():
            self.data.comm(pid, name, time=START_NS)
            for function in FUNCTIONS:
                self.data.mmap(pid, addresses(function)[0] - 0x10, 0x1000, f"/gone/{function}", time=START_NS)

    def emit(self, ms, cpu, tid, frames, **sample):
        self.data.sample(tid, addresses(frames), time=START_NS + round(ms * MS), cpu=cpu, **sample)

    def sample(self, ms, cpu, tid, frames):
        self.emit(ms, cpu, tid, frames, period=MS)

    def switch(self, ms, cpu, old, new, frames="", preempted=False):
        old_id, new_id = (tid and tid + self.host_offset for tid in (old, new))
        self.emit(ms, cpu, old, frames, event=1, raw=bytes(8) + ints(old_id, not preempted, new_id))

    def wake(self, ms, cpu, waker, woken, frames="", interrupt=0):
        raw = struct.pack("<HB5xI", 0, interrupt, woken + self.host_offset)
        self.emit(ms, cpu, waker, frames, event=2, raw=raw)

    def finish(self, ms):
        self.data.comm(CLIENT, NAMES[CLIENT], time=START_NS + ms * MS)
        return self.data.file()


class Windows:
    """The same as ETL, where a wait's stack comes with the switch that ends it."""

    def __init__(self):
        self.etl, self.waits_at = Etl(cpus=2), {}
        for pid, name in NAMES.items():
            self.etl.process(0, pid, name)
            self.etl.thread(0, pid, pid)
            for function in FUNCTIONS:
                self.etl.image(0, pid, addresses(function)[0] - 0x10, 0x1000, function)

    def stack(self, ms, cpu, tid, frames):
        if frames:
            self.etl.stack(round(ms * 1000), tid, tid, addresses(frames), cpu)

    def sample(self, ms, cpu, tid, frames):
        self.etl.sample(round(ms * 1000), tid, addresses(frames)[0], cpu)
        self.stack(ms, cpu, tid, frames)

    def switch(self, ms, cpu, old, new, frames="", preempted=False):
        self.etl.switch(round(ms * 1000), cpu, old, new, state=READY if preempted else WAITING)
        self.stack(ms, cpu, new, self.waits_at.get(new))
        self.waits_at[old] = frames

    def wake(self, ms, cpu, waker, woken, frames="", interrupt=0):
        self.etl.perfinfo(round(ms * 1000), 5, 50, struct.pack("<IxxBx", woken, bool(interrupt)), cpu)
        self.stack(ms, cpu, waker, frames)

    def finish(self, ms):
        self.etl.thread(ms * 1000, CLIENT, CLIENT, DC_END)
        return b"".join(self.etl.buffers())


def run(out, start, end, cpu, tid, frames, phase=0.5):
    for ms in range(start, end):
        out.sample(ms + phase, cpu, tid, frames)


def exchange(out, interrupt=HARDIRQ, phase=0.5):
    """The client has CPU 0, but for 5 ms that the bystander takes. The server, and then the bystander, have CPU 1."""
    out.switch(0, 0, 0, CLIENT)
    out.switch(0, 1, 0, SERVER)
    for ms in range(10):
        out.sample(ms + phase, 0, CLIENT, "main parse")
        out.sample(ms + phase, 1, SERVER, "main cook")
    out.switch(10, 0, CLIENT, 0, "main read")
    run(out, 10, 39, 1, SERVER, "main cook", phase)
    out.wake(39.05, 1, SERVER, CLIENT, "main write")
    run(out, 39, 40, 1, SERVER, "main cook", phase)
    out.switch(40, 0, 0, CLIENT)
    out.switch(40, 1, SERVER, BYSTANDER, "main read")
    run(out, 40, 45, 0, CLIENT, "main render", phase)
    out.switch(45, 0, CLIENT, 0, "main sleep")
    out.wake(64, 1, BYSTANDER, CLIENT, "main spin", interrupt)
    out.switch(65, 0, 0, CLIENT)
    out.switch(65, 1, BYSTANDER, 0, "main sleep")
    run(out, 65, 70, 0, CLIENT, "main render", phase)
    out.wake(69.95, 1, 0, BYSTANDER)
    out.switch(70, 0, CLIENT, BYSTANDER, "main render", preempted=True)
    out.switch(75, 0, BYSTANDER, CLIENT, "main sleep")
    out.wake(78, 0, CLIENT, SERVER, "main write")
    out.wake(79, 0, CLIENT, BYSTANDER, "main write")
    out.switch(80, 1, 0, SERVER)
    out.switch(80, 0, CLIENT, BYSTANDER, "main read")
    return out.finish(80)


def times(symfold, trace, event, *options):
    """Milliseconds by stack, with spaces between the frames and the brackets taken off those of modules."""
    found = Counter()
    for text, weight in symfold.folded("--event", event, "--no-symbols", *options, stdin=trace).items():
        found[" ".join(name[1:-1] if name[1:-1] in FUNCTIONS else name for name in text.split(";"))] += weight / MS
    return dict(found)


@pytest.fixture(params=[Linux, Windows])
def system(request):
    return request.param


@pytest.mark.parametrize("phase", [0.1, 0.5, 0.9])
def test_wall_has_each_threads_runs_and_waits(symfold, system, phase):
    trace = exchange(system(), phase=phase)
    assert times(symfold, trace, "wall", "--pid", CLIENT, "--root", "label:state") == {
        "running main parse": 10, "waiting main read": 30, "running main render": 10, "waiting main sleep": 20,
        "waiting main render": 5, "running [no stack]": 5,
    }
    assert times(symfold, trace, "wall", "--label", "state=running") == {
        "client main parse": 10, "client main render": 10, "client [no stack]": 5, "server main cook": 40,
        "bystander [no stack]": 30,
    }
    rows = symfold.json("top", "--event", "wall", "--by", "thread", stdin=trace)["rows"]
    assert [row["exclusive"] for row in rows] == [80 * MS] * 3


def test_a_range_cuts_runs_and_waits(symfold, system):
    assert times(symfold, exchange(system()), "wall", "--process", "client", "--start", 7.5, "--end", 42) == {
        "client main parse": 2.5, "client main read": 30, "client main render": 2}


def test_woken_by_names_what_ended_each_wait(symfold, system):
    trace = exchange(system())
    assert times(symfold, trace, "woken-by", "--process", "client") == {
        "client main read [woken by server] main write": 30,
        f"client main sleep {TIMER}": 20,
        "client main render [preempted]": 5,
    }
    assert times(symfold, trace, "woken-by", "--process", "bystander", "--start", 41) == {
        f"bystander main sleep {TIMER}": 5, "bystander main sleep [woken by client] main write": 5}
    totals = [symfold.json("top", "--event", event, stdin=trace)["total"] for event in ("woken-by", "off-cpu")]
    assert totals[0] == totals[1]


def test_a_soft_interrupt_is_not_the_running_threads_doing(symfold):
    assert times(symfold, exchange(Linux(), SOFTIRQ), "woken-by")[f"client main sleep {TIMER}"] == 20


def test_sched_wakeup_in_an_interrupt_may_be_another_cpus(symfold):
    found = times(symfold, exchange(Linux("sched_wakeup")), "woken-by")
    assert found["client main sleep [woken by a timer, interrupt or other CPU]"] == 20
    assert found["client main read [woken by server] main write"] == 30


def test_wakeups_in_a_pid_namespace_have_the_hosts_ids(symfold):
    out = Linux(host_offset=10)  # so the client's id on the host is the server's in the namespace
    for tid in CLIENT, SERVER:
        out.switch(1, 0, tid, 99, "main read")
    out.wake(5, 1, BYSTANDER, CLIENT, "main write")
    for tid in CLIENT, SERVER:
        out.data.switch(tid, tid, out=False, time=START_NS + 6 * MS)
    assert times(symfold, out.finish(6), "woken-by") == {
        "client main read [woken by bystander] main write": 5, f"server main read {OUTSIDE}": 5}


def test_a_wakeup_counts_if_it_overtook_the_switch_and_not_if_it_is_stale(symfold):
    out = Linux()
    for wake_ms, leave_ms, return_ms in (0.99, 1, 1.5), (2, 3, 3.25), (3.99, 4, 54):
        out.wake(wake_ms, 1, SERVER, CLIENT, "main write")
        out.switch(leave_ms, 0, CLIENT, 99, "main read")
        out.data.switch(CLIENT, CLIENT, out=False, time=START_NS + round(return_ms * MS))
    out.switch(55, 0, CLIENT, 99, "main sleep")
    trace = out.finish(60)
    assert times(symfold, trace, "woken-by") == {
        "client main read [woken by server] main write": 0.5, "client main read [waker not recorded]": 50.25,
        "client main sleep [still waiting]": 5}


def test_a_lone_sleeper_is_woken_from_outside_its_recording(symfold):
    out = Linux()
    out.switch(1, 0, CLIENT, 0, "main sleep")
    out.data.switch(CLIENT, CLIENT, out=False, time=START_NS + 9 * MS)
    assert times(symfold, out.data.file(), "woken-by") == {f"client main sleep {OUTSIDE}": 8}
    said = symfold.run("top", "--event", "woken-by", stdin=out.data.file()).stderr
    assert "perf record -a" in said and "sched_waking" not in said


def test_stacks_are_named_by_the_code_of_their_own_time(symfold):
    out = Linux()
    out.switch(1, 0, CLIENT, 99, "main read")
    out.wake(5, 1, SERVER, CLIENT, "main write")
    for pid in CLIENT, SERVER:
        out.data.mmap(pid, 0x1000, 0x10000, "/gone/later", time=START_NS + 6 * MS)
    out.data.switch(CLIENT, CLIENT, out=False, time=START_NS + 7 * MS)
    assert times(symfold, out.finish(7), "woken-by") == {"client main read [woken by server] main write": 6}


def test_text_tells_an_interrupt_by_the_kernels_frames(symfold):
    def waking(ms, tid, *kernel):
        frames = "".join(f"\tffffffff8100{i}000 {name} ([kernel.kallsyms])\n" for i, name in enumerate(kernel))
        return f"cook 9 [001] 1.{ms:03}000: sched:sched_waking: comm=a pid={tid} prio=120\n{frames}\t10 stir (/b)\n\n"

    text = "".join(f"a {tid} [000] 1.000000: sched:sched_switch: prev_comm=a prev_pid={tid} prev_prio=120 "
                   "prev_state=S ==> next_comm=z next_pid=99 next_prio=120\n\t10 wait (/a)\n\n" for tid in (1, 2, 3))
    text += waking(1, 1, "try_to_wake_up", "pipe_write")
    text += waking(2, 2, "try_to_wake_up", "hrtimer_wakeup", "asm_sysvec_apic_timer_interrupt") + waking(3, 3)
    text += "".join(f"a {tid} [000] 1.00{4 + tid}000: PERF_RECORD_SWITCH IN\n" for tid in (1, 2, 3))
    assert times(symfold, text, "woken-by") == {
        "a wait [woken by cook] stir pipe_write try_to_wake_up": 5, f"a wait {TIMER}": 6,
        "a wait [waker not recorded]": 7}


@pytest.mark.parametrize("in_dpc, end", [("", "[woken by b.exe] Set"), ("0", "[woken by b.exe] Set"), ("DPC", TIMER)])
def test_xperf_text(symfold, in_dpc, end):
    dump = Dump()
    for pid, name in (10, "a.exe"), (20, "b.exe"):
        dump.process(0, pid, name)
        dump.thread(0, pid, pid + 1)
    dump.switch(1000, 0, 11, 21)
    dump.row("ReadyThread", 3000, dump.label(20), 21, dump.label(10), 11, "Unwait", 0, 0, in_dpc)
    dump.stack(3000, 21, ["b.exe!Set"])
    dump.switch(4000, 0, 21, 11)
    dump.stack(4000, 11, ["a.exe!Wait"])
    assert times(symfold, dump.text(), "woken-by", "--pid", 10) == {f"a.exe Wait {end}": 3}


def unprivileged():
    """A recording of one process, which has switch records but no tracepoints."""
    out = Linux()
    out.data.events = (Event(flags=SAMPLE_ID_ALL | RECORDS_SWITCHES),)

    def switch(ms, leaves):
        out.data.switch(CLIENT, CLIENT, out=leaves, time=START_NS + round(ms * MS))

    return out, switch


def test_switch_records_alone_give_waits_without_stacks(symfold):
    out, switch = unprivileged()
    run(out, 0, 10, 0, CLIENT, "main parse", phase=1)
    switch(10, True)
    switch(40, False)
    run(out, 70, 75, 0, CLIENT, "main render", phase=1)  # after 30 ms in the kernel, which it may not sample
    trace = out.finish(75)
    assert times(symfold, trace, "wall", "--root", "label:state") == {
        "running main parse": 10, "waiting [no stack]": 30, "running [no stack]": 30, "running main render": 5}
    assert "-e sched:sched_switch" in symfold.run("top", "--event", "wall", stdin=trace).stderr
    assert "-e sched:sched_waking" in symfold.run("top", "--event", "woken-by", stdin=trace).stderr


def test_short_bursts_get_their_share_of_the_running_time(symfold):
    out, switch = unprivileged()
    chance, now, ran, truth = random.Random(1), 0, 0, Counter()
    for _ in range(3000):
        for function, most_ms in ("parse", 2), ("render", 0.4):
            length = chance.uniform(0, most_ms)
            for tick in range(int(ran) + 1, int(ran + length) + 1):
                out.sample(now + tick - ran, 0, CLIENT, function)
            now, ran, truth[f"client {function}"] = now + length, ran + length, truth[f"client {function}"] + length
            switch(now, True)
            switch(now := now + 1, False)
    found = times(symfold, out.data.file(), "wall", "--label", "state=running")
    assert {name: found[name] for name in truth} == pytest.approx(truth, rel=0.05)


def test_the_counters_of_a_hybrid_processor_share_out_the_running_time(symfold):
    out, switch = unprivileged()
    out.data.events = [Event(f"cpu_{core}/cycles/", type=0, flags=SAMPLE_ID_ALL | RECORDS_SWITCHES)
                       for core in ("core", "atom")]
    for ms in range(20, 401, 20):
        out.emit(ms, 0, CLIENT, "parse" if ms <= 300 else "render", period=12345, event=int(ms > 300))
    switch(400, True)
    found = times(symfold, out.data.file(), "wall")
    assert (sum(found.values()), found["client render"]) == (400, 100) and found["client parse"] >= 280


@pytest.mark.parametrize("seed", seeds(3))
def test_a_threads_pieces_neither_overlap_nor_leave_gaps_when_events_are_lost(symfold, system, seed):
    chance, out, running = random.Random(seed), system(), [0, 0]
    for step in range(1, 600):
        cpu = chance.randrange(2)
        if chance.random() < 0.6 and running[cpu]:
            out.sample(step * 0.75, cpu, running[cpu], "main cook")
            continue
        new = chance.choice([tid for tid in (0, *NAMES) if tid not in running])
        if chance.random() < 0.9:
            out.switch(step * 0.75, cpu, running[cpu], new, "main read")
        running[cpu] = new
    samples = symfold.json("samples", "--event", "wall", stdin=out.finish(450))["samples"]
    for tid in NAMES:
        pieces = [(round(each["time_ms"] * MS), each["weight"]) for each in samples if each["tid"] == tid]
        assert len(pieces) > 50
        assert all(start + length == later for (start, length), (later, _) in pairwise(pieces))


def test_a_trace_without_switches_says_how_to_record_them(symfold):
    out = Linux()
    run(out, 0, 5, 0, CLIENT, "main")
    for event in "wall", "woken-by":
        done = symfold.run("folded", "--event", event, stdin=out.data.file())
        assert not done.stdout and "symfold record --wall" in done.stderr and "xperf" in done.stderr
        java = Chunk().sample(1, "A.b").bytes()
        assert "async-profiler" in symfold.run("folded", "--event", event, stdin=java).stderr
        assert "for want of wait events" in symfold.run("top", "--event", event, stdin=java).stdout.decode()


def test_totals_of_perfs_off_cpu_add_to_the_samples(symfold):
    out = Linux()
    out.data.events = Event(), Event("offcpu-time", config=10)
    for start in 0, 305:
        run(out, start, start + 5, 0, CLIENT, "main parse", phase=1)
    out.data.round()
    out.data.sample(CLIENT, addresses("main read"), event=1, time=0xFFFFFFFF << 32, period=300 * MS)
    assert times(symfold, out.data.file(), "wall", "--root", "label:state") == {
        "running main parse": 10, "waiting main read": 300}


def test_dotnet_threads_wait_outside_managed_code(symfold):
    trace = NetTrace()
    trace.method(0, 0x1000, "App.Work")
    trace.method(0, 0x2000, "App.Wait")
    for ms in [*range(10), *range(50, 61)]:
        if ms == 50:
            trace.lose(40)
        trace.sample(ms, [0x1010 if ms < 10 else 0x2010], managed=ms < 10)
    found = times(symfold, trace.bytes(), "wall", "--root", "label:state")
    assert {name.split("(")[0]: ms for name, ms in found.items()} == {
        "running App.Work": 10, "waiting App.Wait": 10, "[no state] [no stack]": 40}
    assert "waiting or in native code" in symfold.text("top", "--event", "wall", stdin=trace.bytes())


def jdk_recording():
    chunk = Chunk().jvm()
    chunk.define_event("jdk.JavaMonitorWait", f"{DURATION} {ON_THREAD} notifier:Thread* timedOut:boolean")
    for ms in 20, 40, 60:
        chunk.sample(ms, "App.work")
    on_main = {"eventThread": thread("main", 71), "stackTrace": stack("App.await")}
    chunk.event("jdk.JavaMonitorWait", 60, 100, notifier=thread("cook", 72), **on_main)
    chunk.event("jdk.JavaMonitorWait", 160, 50, timedOut=True, **on_main)
    return chunk.event("jdk.ThreadPark", 300, 30, **on_main).bytes()


def test_the_jdks_waits_and_samples_make_wall_time(symfold):
    assert times(symfold, jdk_recording(), "wall", "--root", "label:state") == {
        "running App.work": 60, "waiting App.await": 180, "[no state] [no stack]": 90}
    assert times(symfold, jdk_recording(), "woken-by") == {
        "App App.await [woken by cook]": 100, f"App App.await {TIMER}": 50, "App App.await [waker not recorded]": 30}


def in_native_code(chunk, ms, tid, function):
    return chunk.event("jdk.NativeMethodSample", ms, sampledThread=thread(f"t{tid}", tid), stackTrace=stack(function))


@pytest.mark.parametrize("period", [5, 20])
def test_the_jdks_native_samples_have_their_threads_time_and_no_state(symfold, period):
    """Three threads take turns, and then the third is elsewhere for a round. Later the first makes two lone calls."""
    chunk = Chunk().jvm()
    for turn, tid in enumerate([0, 1, 2, 3, 1, 2, 3, 1, 2, 1, 2, 3, *5 * [None], 1, None, 1], 4):
        if tid is not None:
            in_native_code(chunk, turn * period, 80 + tid, f"Net.call{tid}")
    found = times(symfold, chunk.bytes(), "wall", "--root", "label:state")
    # The period is not known at the very first sample.
    assert found.pop("[no state] Net.call0") == 20
    assert {name: ms / period for name, ms in found.items()} == {
        "[no state] Net.call1": 9 + 2, "[no state] Net.call2": 9, "[no state] Net.call3": 4 + 1,
        "[no state] [no stack]": (7 + 1) + 4}


def native_recording():
    chunk = Chunk().jvm()
    for ms in 20, 40:
        chunk.sample(ms, "App.work")
    chunk.event("jdk.ThreadPark", 40, 50, eventThread=thread("main", 71), stackTrace=stack("App.await"))
    for ms in 60, 80, 100, 120:
        chunk.event("jdk.NativeMethodSample", ms, sampledThread=thread("main", 71), stackTrace=stack("App.deflate"))
    return chunk.bytes()


def test_a_measured_wait_comes_before_the_native_samples_within_it(symfold):
    assert times(symfold, native_recording(), "wall", "--root", "label:state") == {
        "running App.work": 40, "waiting App.await": 50, "[no state] App.deflate": 30}
    assert times(symfold, native_recording(), "off-cpu") == {"App App.await": 50}


def test_time_of_unknown_state_is_not_drawn_as_running(symfold, tmp_path, driver):
    trace = tmp_path / "app.jfr"
    trace.write_bytes(native_recording())
    svg = ElementTree.fromstring(symfold.text("flame", "--event", "wall", trace))
    assert [text.text for text in svg.find("{*}g[@class='legend']").iterfind("{*}g/{*}text")] == [
        "running", "waiting", "not known"]
    frames = {group.findtext("{*}title"): group.findall("{*}rect") for group in svg.find("{*}g[@class='frames']")}
    [native] = frames["30.0 ms, 25.00% (0.0% waiting, 100.0% not known): App.deflate"]
    whole, unknown, waiting = frames["120.0 ms, 100.00% (41.7% waiting, 25.0% not known): all"]
    assert len(set(bytes.fromhex(native.get("fill")[1:]))) == 1 and unknown.get("fill") == native.get("fill")
    assert [120 * float(band.get("height")) / float(whole.get("height")) for band in (unknown, waiting)] == [
        pytest.approx(30 + 50, abs=0.1), pytest.approx(50, abs=0.1)]

    with serve(symfold, trace) as server:
        timeline = server.get("timeline", event="wall", width=1)
        assert [timeline[key][0] / MS for key in ("parts", "running_parts", "waiting_parts")] == [120, 40, 50]
        page = Page(driver, f"{server.url}#event=wall")
        assert page.text(".flame .legend").split("\n") == ["running", "not known", "waiting"]
        # The third row has the wait, the computation and the native call, in that order.
        colors = driver.execute_script("""const canvas = document.querySelector(".flame canvas");
            const context = canvas.getContext("2d");
            const at = (x, y) => context.getImageData(x * canvas.width, y * devicePixelRatio, 1, 1).data;
            return [0.3, 0.7, 0.95].map((x) => [...at(x, 8 + 2 * 19 + 2)]);""")
        assert [(blue > red + 30) - (red > blue + 30) for red, _, blue, _ in colors] == [1, -1, 0]


def test_a_jvms_own_wall_samples_come_first(symfold):
    own = Chunk(profiler=True).settings(event="wall", interval=10 * MS).sample(5, "App.own", state="STATE_SLEEPING")
    assert times(symfold, jdk_recording() + own.bytes(), "wall", "--root", "label:state") == {"waiting App.own": 10}


@pytest.mark.parametrize("event", ["wall", "woken-by"])
def test_exports_and_diffs_keep_the_weights(symfold, tmp_path, event):
    linux, windows = tmp_path / "perf.data", tmp_path / "a.etl"
    linux.write_bytes(exchange(Linux()))
    windows.write_bytes(exchange(Windows()))
    chosen = "--event", event, "--no-symbols", "--process", "client"
    expected = symfold.folded(linux, *chosen, "--root", "none")
    for command in "pprof", "speedscope", "firefox":
        exported = symfold.run(command, linux, *chosen, "--root", "none").stdout
        assert symfold.folded("--root", "none", stdin=exported) == expected, command
    rows = symfold.json("diff", linux, windows, *chosen)["rows"]
    assert rows and not any(row["inclusive_change"] for row in rows)


def test_states_outlive_pprof_and_events_stand_side_by_side(symfold):
    trace = exchange(Linux())
    exported = symfold.run("pprof", "--event", "wall", stdin=trace).stdout
    assert symfold.folded("--event", "wall", "--label", "state=running", stdin=exported).total() == 95 * MS
    top = symfold.json("top", "--event", "wall,cpu-clock,woken-by", "--pid", CLIENT, stdin=trace)
    assert [column["total"] / MS for column in top["events"]] == [80, 20, 55]


def test_the_viewer_colours_the_part_of_a_frame_that_waited(symfold, tmp_path, driver):
    trace = tmp_path / "perf.data"
    trace.write_bytes(exchange(Linux()))
    with serve(symfold, trace, "--no-symbols") as server:
        flame = server.get("flame", event="wall", pid=CLIENT)
        nodes = {flame["frames"][node["frame"]]["name"]: node for node in flame["nodes"]}
        assert [(nodes[name]["waiting"] / MS, nodes[name]["inclusive"] / MS) for name in ("[read]", "[render]")] == [
            (30, 30), (5, 15)]
        assert "waiting" not in server.get("flame")["nodes"][0]
        timeline = server.get("timeline", event="wall", pid=CLIENT, width=1)
        assert (timeline["parts"], timeline["waiting_parts"]) == ([80 * MS], [55 * MS])
        assert "waiting_parts" not in server.get("timeline")

        page = Page(driver, f"{server.url}#event=wall&pid={CLIENT}")
        assert page.text(".flame .legend").split() == ["running", "waiting"]
        # The fourth row begins with `read`, and `parse` is the last frame in it.
        colors = driver.execute_script("""const canvas = document.querySelector(".flame canvas");
            const context = canvas.getContext("2d");
            const at = (x, y) => context.getImageData(x * canvas.width, y * devicePixelRatio, 1, 1).data;
            return [0.3, 0.9].map((x) => [...at(x, 8 + 3 * 19 + 2)]);""")
        assert [blue > red for red, _, blue, _ in colors] == [True, False]
        assert "in the flame graph" in page.text("#details").lower()
        page.click("#table-tab")
        assert "in the flame graph" not in page.text("#details").lower()
        assert {swatch.is_displayed() for swatch in page.all("#details .label .swatch")} == {False}
        kinds = {frame["name"]: frame["kind"] for frame in server.get("flame", event="woken-by")["frames"]}
        assert kinds[TIMER] == kinds["[preempted]"] == "marker"


def test_a_real_windows_trace_agrees_with_its_reports(symfold):
    path = corpus("profiles/filtrace-etw.etl.zst")
    rows = symfold.json("top", path, "--event", "wall", "--by", "label:state", "--no-symbols")["rows"]
    states = {row["name"]: row["exclusive"] for row in rows}
    assert states["running"] == pytest.approx(symfold.json("switches", path)["cpu_ns"], rel=0.02)
    assert states["waiting"] == pytest.approx(symfold.json("delays", path)["total_ns"], rel=0.02)


@pytest.fixture(scope="module")
def pipe_waits(tmp_path_factory):
    program = tmp_path_factory.mktemp("pipe") / "pipe_waits"
    check_call(tool("cc"), "-g", "-O1", "-pthread", PROGRAMS / "pipe_waits.c", "-o", program)
    options = ["--switch-events", "-e", "sched:sched_waking", "-e", "cpu-clock/freq=999/", "--call-graph", "dwarf,1024",
               "--mmap-pages", "4M"]
    measured = program.with_name("times.json")
    trace = perf_record(program.with_name("perf.data"), program, measured, event="sched:sched_switch", options=options)
    return trace, json.loads(measured.read_text())


def test_live_wall_time_is_what_the_program_measured(symfold, pipe_waits):
    trace, measured = pipe_waits
    wall = symfold.folded(trace, "--event", "wall", "--root", "label:state")

    def within(function, state=""):
        return sum(weight for text, weight in wall.items() if function in text.split(";") and text.startswith(state))

    # While the host of a virtual machine has stopped it, a thread is on its CPU but gets no samples.
    stalled = within("[no stack]", "running")
    assert stalled < measured["cook"] / 4
    for function in "cook", "digest":
        running, waiting = within(function, "running"), within(function, "waiting")
        ran = measured[function] - measured[f"{function}_preempted"]
        assert 0.95 * ran - stalled <= running <= 1.05 * ran
        assert waiting == pytest.approx(measured[f"{function}_preempted"], abs=0.05 * measured[function])
    assert within("await_reply", "waiting") == pytest.approx(measured["await_reply"], rel=0.05)


def test_live_woken_by_names_the_writer(symfold, pipe_waits):
    trace, measured = pipe_waits
    woken = symfold.folded(trace, "--event", "woken-by")
    halves = ((text.partition(";[woken by producer];"), weight) for text, weight in woken.items())
    found = sum(weight for (waiter, _, waker), weight in halves if "await_reply" in waiter and "send_reply" in waker)
    assert found == pytest.approx(measured["await_reply"], rel=0.05)
