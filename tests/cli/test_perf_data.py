"""The perf.data reader on constructed files, whose right answers are known by construction."""

import gzip
import lzma
import random
import subprocess
import zipfile

import pytest

import perf_writer as w
from harness import tool
from perf_writer import Event, PerfData, record, words

KERNEL = 0xFFFFFFFF81000000


def with_app(*events, **machine):
    data = PerfData(*events, **machine)
    data.comm(1, "app")
    data.mmap(1, 0x1000, 0x1000, "/gone/a")
    data.mmap(1, 0x2000, 0x1000, "/gone/b")
    data.kernel_map(KERNEL, 0x1000)
    return data


class Reader:
    """Runs commands on a PerfData in one of its forms."""

    def __init__(self, symfold, directory, form):
        self.symfold, self.path, self.form = symfold, directory / "perf.data", form

    def run(self, data, *args, **options):
        if self.form == "pipe":
            return self.symfold.run(*args, "-", stdin=data.pipe(), **options)
        self.path.write_bytes(data.file())
        return self.symfold.run(*args, self.path, **options)

    def folded(self, data, *args):
        return self.run(data, "folded", "--no-symbols", *args).stdout.decode().splitlines()

    def json(self, data, command, *args):
        if self.form == "pipe":
            return self.symfold.json(command, *args, "-", stdin=data.pipe())
        self.path.write_bytes(data.file())
        return self.symfold.json(command, *args, self.path)

    def frames(self, data):
        """Each sample's, leaf first, as `module+offset`."""
        samples = self.json(data, "samples", "--no-symbols")["samples"]
        return [" ".join(f"{at['module']}+{at['offset'][2:]}" for at in sample["frames"]) for sample in samples]

    def sampled(self, data):
        return {row["event"]: (row["samples"], row["period"]) for row in self.json(data, "info")["sampled"]}


@pytest.fixture(params=["file", "pipe"])
def either(request, symfold, tmp_path):
    return Reader(symfold, tmp_path, request.param)


@pytest.fixture
def read(symfold, tmp_path):
    return Reader(symfold, tmp_path, "file")


def zstd(data):
    return subprocess.run([tool("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


def test_a_sample_may_come_a_round_before_its_mapping(either):
    data, start = PerfData(), 2_000_000
    data.sample(1, [0x1010], time=start + 30, cpu=0)
    data.round()
    data.sample(1, [0x1010], time=start + 50, cpu=0)
    data.comm(1, "app", time=start + 10, cpu=1)
    data.mmap(1, 0x1000, 0x1000, "/gone/old", time=start + 20, cpu=1)
    data.mmap(1, 0x1000, 0x1000, "/gone/new", time=start + 40, cpu=1)
    data.round()
    assert either.folded(data) == ["app;[new] 1", "app;[old] 1"]


@pytest.mark.parametrize("has_rounds", [True, False])
def test_many_cpus_are_merged_by_time(either, has_rounds):
    data, chance, start = with_app(), random.Random(2), 2_000_000
    cpus = [chance.randrange(5) for _ in range(6000)]
    for first in range(0, len(cpus), 3000):
        for cpu in range(5):
            for index in range(first, first + 3000):
                if cpus[index] == cpu:
                    data.sample(1, [0x1000] * 20, time=start + index, cpu=cpu, period=index + 1)
        if has_rounds:
            data.round()
    samples = either.json(data, "samples", "--no-symbols")["samples"]
    assert [(sample["weight"], sample["cpu"]) for sample in samples] == list(enumerate(cpus, 1))


@pytest.mark.parametrize("cut", [0, 5000])
def test_large_samples_are_sorted_by_their_heads(symfold, tmp_path, cut):
    data, chance = with_app(Event(fields=w.USUAL_FIELDS | w.RAW)), random.Random(4)
    order = chance.sample(range(1, 1501), 1500)
    for index in order:
        for _ in range(chance.choice([0, 0, 0, 1, 11, 40])):
            data.comm(2, "other", time=2_000_000)
        data.sample(1, [0x1010], time=2_000_000 + index, period=index, raw=bytes(8000))
    (tmp_path / "t").write_bytes(data.file(killed=True)[:-cut] if cut else data.file())
    samples = symfold.json("samples", "--no-symbols", tmp_path / "t")["samples"]
    assert [sample["weight"] for sample in samples] == sorted(order[:-1] if cut else order)


def test_records_of_equal_time_keep_their_order(read):
    data = with_app()
    data.sample(1, [0x1010], time=5_000_000)
    data.sample(1, [0x2010], time=4_000_000)
    data.mmap(1, 0x1000, 0x1000, "/gone/c", time=5_000_000)
    data.sample(1, [0x1020], time=5_000_000)
    assert read.frames(data) == ["b+10", "a+10", "c+20"]


def test_a_child_copies_the_maps_and_a_thread_shares_them(read):
    data = with_app()
    data.fork(2, 1)
    data.fork(1, 1, tid=3)
    data.fork(4, 1, synthesized=True)
    data.mmap(1, 0x1000, 0x1000, "/gone/later")
    data.comm(1, "pool 1", tid=3)
    for pid, tid in (1, 1), (2, 2), (1, 3), (4, 4):
        data.sample(pid, [0x1010], tid=tid)
    expected = ["app-1/1;[later] 1", "app-2/2;[a] 1", "app-4/4;[unknown] 1", "pool_1-1/3;[later] 1"]
    assert read.folded(data, "--root=tid") == expected


def test_exec_renames_and_keeps_old_maps_until_they_are_replaced(read):
    data = with_app()
    data.sample(1, [0x1010])
    data.comm(1, "next", is_exec=True)
    data.sample(1, [0x1010], [KERNEL])
    data.mmap(1, 0x1000, 0x1000, "/gone/next")
    data.sample(1, [0x1010])
    assert read.folded(data) == ["app;[a] 1", "next;[a];[kernel.kallsyms] 1", "next;[next] 1"]


def test_a_map_splits_what_it_overlaps(read):
    data = PerfData()
    data.mmap(1, 0x10000, 0x3000, "/gone/big", offset=0x5000)
    data.sample(1, [0x11010])
    data.mmap(1, 0x11000, 0x1000, "/gone/small")
    for address in 0x10FFF, 0x11010, 0x12000, 0x13000:
        data.sample(1, [address])
    assert read.frames(data) == ["big+6010", "big+5fff", "small+10", "big+7000", "[unknown]+13000"]


def test_a_reused_pid_is_another_process(read):
    data = with_app()
    data.comm(9, "shell")
    data.sample(1, [0x1010])
    data.exit(1)
    data.sample(1, [0x1010], [KERNEL])
    data.fork(1, 9)
    data.sample(1, [0x1010])
    assert read.folded(data) == ["app;[a] 1", "app;[a];[kernel.kallsyms] 1", "shell;[unknown] 1"]
    processes = [(row["pid"], row["name"], row["samples"]) for row in read.json(data, "info")["processes"]]
    assert processes == [(1, "app", 2), (1, "shell", 1), (9, "shell", 0)]


def test_nameless_threads_are_called_as_perf_calls_them(read):
    data = with_app()
    data.sample(0, kernel=[KERNEL])
    data.sample(77, kernel=[KERNEL])
    assert read.folded(data) == [":77;[kernel.kallsyms] 1", "swapper;[kernel.kallsyms] 1"]


def test_only_return_addresses_are_looked_up_minus_one(read):
    data = with_app()
    data.sample(1, [0x2000, 0x2000], [KERNEL + 8, KERNEL + 8])
    assert read.frames(data) == [f"[kernel.kallsyms]+{KERNEL + 8:x} [kernel.kallsyms]+{KERNEL + 7:x} b+0 a+fff"]


def test_markers_and_not_values_choose_the_address_space(read):
    data = with_app()
    data.sample(1, [KERNEL + 8])
    data.sample(1, kernel=[0x1010], period=2)
    data.sample(1, ip=KERNEL + 8, mode=w.MODE_GUEST_KERNEL, chain=[w.IN_GUEST_KERNEL, KERNEL + 8], period=4)
    assert read.folded(data) == ["app;[unknown] 7"]


def test_kernel_modules_and_bpf_code(read):
    data = with_app()
    data.kernel_map(KERNEL + 0x10000, 0x1000, "/lib/modules/6/snd-hda.ko.xz")
    data.bpf_symbol(KERNEL + 0x20000, 64, "bpf_prog_first")
    data.sample(1, kernel=[KERNEL + 0x20000, KERNEL + 0x10010, KERNEL + 16])
    data.bpf_symbol(KERNEL + 0x20000, 64, "bpf_prog_first", removed=True)
    data.bpf_symbol(KERNEL + 0x20000, 64, "bpf_prog_second")
    data.sample(1, kernel=[KERNEL + 0x20000])
    assert read.folded(data) == ["app;[kernel.kallsyms];[snd_hda];bpf_prog_first 1", "app;bpf_prog_second 1"]


def test_kinds_of_user_mappings(read):
    data = PerfData()
    paths = ["//anon", "/memfd:doublemapper (deleted)", "/gone/lib.so (deleted)", "[vdso]"]
    for index, path in enumerate(paths, 1):
        data.mmap(1, index << 40, 0x1000, path, offset=index << 40 if path == "[vdso]" else 0)
        data.sample(1, [(index << 40) + 16])
    data.mmap(1, 0x5000, 0x1000, "[vdso]")
    data.mmap(1, 0x6000, 0x1000, "/gone/data", protection=3)
    data.sample(1, [0x5010, 0x6011])
    expected = ["[jit]+10000000010", "[jit]+20000000010", "lib.so+10", "[vdso]+10", "[vdso32]+10 [unknown]+6010"]
    assert read.frames(data) == expected


def test_build_ids_come_from_the_table_or_the_mapping(either):
    data = with_app()
    data.mmap(1, 0x3000, 0x1000, "/gone/c", build_id=b"\xcc" * 20)
    data.sample(1, [0x1010, 0x2010, 0x3010], [KERNEL])
    data.build_id("/gone/a", b"\xaa" * 8)
    data.build_id("[kernel.kallsyms]", b"\xee" * 20, w.MODE_KERNEL)
    ids = {row["name"]: row["id"] for row in either.json(data, "modules")["rows"]}
    assert ids == {"a": "aa" * 8, "b": None, "c": "cc" * 20, "[kernel.kallsyms]": "ee" * 20}


def test_events_may_differ_in_layout(either):
    bare = Event("faults", config=2, fields=w.IDENTIFIER | w.IP | w.TID | w.TIME, period=50)
    fields = w.USUAL_FIELDS | w.ADDR | w.ID | w.STREAM_ID | w.RAW | w.BRANCHES
    data = with_app(Event(), bare, Event("cycles", type=0, fields=fields, branch_type=w.LBR_HW_INDEX))
    data.sample(1, [0x1010], period=7)
    data.sample(1, [0x2010], event=1)
    data.sample(1, [0x2010, 0x1010], event=2, period=9, raw=b"12345", branches=[(1, 2)])
    assert either.sampled(data) == {"cpu-clock": (1, 7), "faults": (1, 50), "cycles": (1, 9)}
    assert either.folded(data, "--event=faults") == ["app;[b] 50"]
    assert either.folded(data, "--event=cycles") == ["app;[a];[b] 9"]
    assert "showing cpu-clock; --event chooses another: faults, cycles" in either.run(data, "folded").stderr


@pytest.mark.parametrize("size", [64, 80, 136, 256])
def test_attrs_of_older_and_newer_kernels(either, size):
    data = with_app(Event(size=size))
    data.records += [record(40, bytes(40)), record(200, b"odd")]
    data.sample(1, [0x1010])
    assert either.folded(data, "--strict") == ["app;[a] 1"]


def test_unnamed_events_are_named_from_their_attrs(read):
    kinds = {"cycles": (0, 4 << 32), "page-faults": (1, 2), "LLC-load-misses": (3, 0x10002), "raw 0x1a8": (4, 0x1A8)}
    data = PerfData(*(Event(None, *kind) for kind in kinds.values()))
    for event in range(len(kinds)):
        data.sample(1, [1], event=event)
    assert list(read.sampled(data)) == list(kinds)


def test_one_event_on_hybrid_pmus_is_one_event(read):
    data = with_app(Event("cpu_core/cycles/", 0, 4 << 32), Event("cpu_atom/cycles/", 0, 8 << 32))
    data.sample(1, [0x1010], period=3)
    data.sample(1, [0x1010], period=4, event=1)
    assert read.sampled(data) == {"cycles": (2, 7)}


@pytest.mark.parametrize("extra", [0, w.READ_TIMES | w.READ_LOST])
def test_leader_sampling_weighs_each_counter_by_its_move(either, extra):
    layout = {"fields": w.USUAL_FIELDS | w.READ, "read_format": w.READ_GROUP | w.READ_ID | extra}
    data = with_app(Event("cycles", 0, 0, **layout), Event("instructions", 0, 1, **layout))
    times, lost = ([5, 5], [0]) if extra else ([], [])
    for address, cycles, instructions in (0x1010, 100, 30), (0x2010, 250, 30), (0x2010, 300, 70):
        data.sample(1, [address], read=[2, *times, cycles, data.id_of(0), *lost, instructions, data.id_of(1), *lost])
    assert either.sampled(data) == {"cycles": (3, 300), "instructions": (2, 70)}
    assert either.folded(data, "--event=instructions") == ["app;[a] 30", "app;[b] 40"]


def test_losses_are_counted_once(read):
    data = with_app()
    data.sample(1, [0x1010])
    data.lost(10)
    data.lost(5)
    data.lost_samples(2)
    data.lost_samples(15, time=0)  # perf's summary of the first two
    assert read.json(data, "info")["events_lost"] == 17
    assert "lost 17 samples" in read.run(data, "folded").stderr


def test_mappings_that_perf_gave_up_on_are_reported(read):
    data = with_app()
    data.add(1, w.ints(1, 1) + words(0x5000, 0x1000, 0) + w.padded("/gone/last"), 1, misc=w.MODE_USER | 1 << 12)
    data.sample(1, [0x5010])
    done = read.run(data, "folded")
    assert done.stdout == b"app;[last] 1\n" and "--proc-map-timeout" in done.stderr


def test_a_deferred_user_chain_joins_its_samples(either):
    data = with_app(Event(flags=w.SAMPLE_ID_ALL | w.DEFER_CALLCHAIN))

    def sample(cookie, period):
        data.sample(1, kernel=[KERNEL], chain=[w.IN_KERNEL, KERNEL, w.USER_DEFERRED, cookie], period=period)

    sample(0x1010, 1)
    sample(0x1010, 2)
    sample(0x1011, 4)  # its chain never comes
    for _ in range(3):
        data.sample(1, [0x1010], period=8)
        data.round()
    data.deferred_chain(1, 0x1010, [0x2000, 0x2000])
    data.sample(1, ip=0x2010, chain=[w.USER_DEFERRED, 7], period=16)
    data.deferred_chain(1, 7, [0x2010, 0x1010])
    expected = ["app;[a] 24", "app;[a];[b] 16", "app;[a];[b];[kernel.kallsyms] 3", "app;[kernel.kallsyms] 4"]
    assert either.folded(data) == expected


@pytest.mark.parametrize("extra", [0, w.LBR_HW_INDEX | w.LBR_COUNTERS])
def test_lbr_call_stacks(read, extra):
    data = with_app(Event(fields=w.USUAL_FIELDS | w.BRANCHES, branch_type=w.LBR_CALL_STACK | extra))
    calls = [(0x2000, 0x2100), (0x1020, 0x1F00)]
    data.sample(1, [0x2134, 0xBAD], branches=calls)
    data.sample(1, kernel=[KERNEL], branches=calls)
    assert read.frames(data) == ["b+134 b+0 a+20", f"[kernel.kallsyms]+{KERNEL:x} b+100 b+0 a+20"]


def test_the_payload_after_an_auxtrace_record_is_skipped(either):
    data = with_app()
    data.sample(1, [0x2010])
    payload = data.records.pop()
    data.records.append(record(71, words(len(payload), 0, 0, 0, 0)) + payload)
    data.sample(1, [0x1010])
    assert either.folded(data, "--strict") == ["app;[a] 1"]


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records_straddle_their_payloads(either, kind):
    data = with_app()
    for index in range(3000):
        data.sample(1, [0x1000 + index], period=index)
    packed = zstd(b"".join(data.records))
    data.records = []
    for piece in (packed[at:at + 999] for at in range(0, len(packed), 999)):
        data.records.append(record(kind, piece if kind == 81 else words(len(piece)) + piece + bytes(-len(piece) % 8)))
        data.round()
    assert either.folded(data, "--strict") == [f"app;[a] {sum(range(3000))}"]


@pytest.mark.parametrize("wrap", [gzip.compress, lzma.compress, zstd])
@pytest.mark.parametrize("form", [PerfData.file, PerfData.pipe])
def test_wrapped_on_standard_input(symfold, form, wrap):
    data = with_app()
    data.sample(1, [0x1010])
    assert symfold.text("folded", stdin=wrap(form(data))) == "app;[a] 1\n"


def test_a_killed_recorder_leaves_its_samples(symfold, tmp_path):
    data = with_app()
    data.sample(1, [0x1010])
    data.sample(1, [0x2010])
    (tmp_path / "t").write_bytes(data.file(killed=True)[:-5])
    done = symfold.run("folded", tmp_path / "t")
    assert done.stdout == b"app;[a] 1\n"
    stop = len(data.file(killed=True)) - len(data.records[-1])
    assert f"cut short at byte {stop}: perf was killed" in done.stderr
    assert symfold.json("info", tmp_path / "t")["truncated"]
    symfold.run("folded", "--strict", tmp_path / "t", status=3)


def test_a_record_of_impossible_size_ends_the_reading(either):
    data = with_app()
    data.sample(1, [0x1010])
    data.records.append(b"\x09\0\0\0\0\0\4\0")
    data.sample(1, [0x2010])
    done = either.run(data, "folded", "--strict", status=3)
    assert done.stdout == b"app;[a] 1\n" and "stopped at byte" in done.stderr


def test_a_damaged_sample_costs_only_itself(read):
    data = with_app(Event(), Event("faults", config=2))
    data.sample(1, [0x2010])
    good = data.records.pop()
    data.records += [good[:-24] + words(1 << 61) + good[-16:], good[:8] + words(999) + good[16:]]
    data.sample(1, [0x1010])
    done = read.run(data, "folded")
    assert done.stdout == b"app;[a] 1\n"
    assert "too short for its fields" in done.stderr and "belongs to no recorded event" in done.stderr


def test_a_sound_file_without_samples_is_a_warning(either):
    for data in PerfData(), with_app():
        done = either.run(data, "folded", "--strict")
        assert not done.stdout and "no samples" in done.stderr


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"2ELIFREP" + (104).to_bytes(8, "big") + bytes(200), "big-endian"),
        (b"PERFFILE" + bytes(200), "version 1"),
        (b"PERFILE2", "ends early"),
        (PerfData().file()[:60], "ends early"),
        (PerfData().file()[:150], "list of events"),
        (b"PERFILE2" + words(16), "before it describes an event"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(symfold, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.data").write_bytes(content)
    done = symfold.run("folded", tmp_path / "bad.data", status=1)
    assert "bad.data" in done.stderr and cause in done.stderr and not done.stdout


def test_a_frequency_is_no_period(symfold):
    by_frequency = {"fields": w.USUAL_FIELDS & ~w.PERIOD, "period": 4000, "flags": w.SAMPLE_ID_ALL | w.FREQUENCY}
    data = with_app(Event(**by_frequency), Event("cycles", type=0, **by_frequency))
    data.sample(1, [0x1010])
    data.sample(1, [0x1010], event=1)
    rows = symfold.json("info", "-", stdin=data.file())["sampled"]
    assert [(row["period"], row["unit"]) for row in rows] == [(250_000, "ns"), (1, "samples")]


def test_an_event_is_chosen_without_its_terms(symfold):
    data = with_app(Event(), Event("page-faults/period=9/u", config=2))
    data.sample(1, [0x1010], event=1, period=9)
    assert symfold.json("top", "--event", "page-faults", "-", stdin=data.file())["total"] == 9


@pytest.mark.parametrize(
    "flags, chain, blamed",
    [(0, [0x1010, 7], True), (0, [0x1010, 0x2010], False), (0, [7], False), (w.NO_USER_CHAIN, [0x1010], False)],
)
def test_frame_pointers_are_blamed_only_for_chains_that_stop_in_known_code(symfold, flags, chain, blamed):
    data = with_app(Event(flags=w.SAMPLE_ID_ALL | flags))
    data.sample(1, chain)
    assert ("for want of frame pointers" in symfold.run("folded", "-", stdin=data.file()).stderr) == blamed


@pytest.mark.parametrize("name, weight", [("app", 1 + 2), ("tool", 4 + 8), ("worker", 2)])
def test_a_process_is_selected_by_its_name_of_the_moment(read, name, weight):
    data = with_app()
    data.comm(1, "worker", tid=2)
    data.sample(1, [0x1010], period=1)
    data.sample(1, [0x1010], period=2, tid=2)
    data.exit(1, tid=2)
    data.comm(1, "tool", is_exec=True)
    data.comm(1, "helper", tid=3)
    data.sample(1, [0x1010], period=4)
    data.sample(1, [0x1010], period=8, tid=3)
    assert read.json(data, "top", "--process", name)["total"] == weight
    assert read.json(data, "info", "--process", name)["sampled"][0]["period"] == weight


def test_a_directory_that_lacks_a_part_gives_the_later_ones(symfold, tmp_path):
    head, part = with_app(), PerfData()
    part.sample(1, [0x1010], period=3, time=head.now + 10)
    (tmp_path / "data").write_bytes(head.file())
    (tmp_path / "data.1").write_bytes(b"".join(part.records))
    with zipfile.ZipFile(tmp_path / "parts.zip", "w") as packed:
        for name in "data", "data.1":
            packed.write(tmp_path / name, f"perf.data/{name}")
    for trace in tmp_path, tmp_path / "parts.zip":
        done = symfold.run("folded", trace)
        assert done.stdout == b"app;[a] 3\n" and "data.0 is missing" in done.stderr


def test_a_zipped_directory_is_one_recording(symfold, tmp_path):
    head, parts = with_app(), [PerfData(), PerfData()]
    for number, part in enumerate(parts):
        part.sample(1, [0x1010], period=1 + number, time=head.now + 10 - number)
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("run/data.1", b"".join(parts[1].records))
        archive.writestr("run/data", head.file())
        archive.writestr("run/data.0", b"".join(parts[0].records))
    assert symfold.run("folded", tmp_path / "run.zip").stdout == b"app;[a] 3\n"


def test_info_counts_the_samples_that_a_pprof_file_sums(symfold):
    data = with_app()
    for _ in range(3):
        data.sample(1, [0x1010], period=50)
    profile = symfold.run("pprof", "-", stdin=data.file()).stdout
    rows = symfold.json("info", "-", stdin=profile)["sampled"]
    assert [(row["samples"], row["period"]) for row in rows if row["event"] == "cpu-clock"] == [(3, 150)]
