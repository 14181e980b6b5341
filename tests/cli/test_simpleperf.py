"""What Android's simpleperf adds to perf.data, on constructed files."""

import gzip

import pytest

from perf_writer import Event, PerfData, ints, record, words

KERNEL, ELF, DEX, PERF_MAP = 0, 2, 3, 4
FILES, FACTS, FILES2 = 128, 129, 132
PIECE, PIECES_END, EVENT_IDS, TRACING_DATA = 32772, 32773, 32774, 32777
JIT_CODE = 0x4000
KERNEL_START = 0xFFFFFF8000000000


def plain_file(path, kind, symbols, address=0, offset=None):
    body = path.encode() + b"\0" + ints(kind) + words(address) + ints(len(symbols))
    body += b"".join(words(start) + ints(size) + name.encode() + b"\0" for start, size, name in symbols)
    body += ints(0) * (kind == DEX) + (b"" if offset is None else words(offset))
    return ints(len(body)) + body


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def protobuf_file(path, kind, symbols, address=0, offset=None):
    body = field(1, path.encode()) + field(2, kind) + field(3, address)
    for start, size, name in symbols:
        body += field(4, field(1, start) + field(2, size) + field(3, name.encode()))
    body += b"" if offset is None else field(6, field(1, offset))
    return ints(len(body)) + body


def android_app(section, encode):
    data = PerfData(arch="aarch64")
    data.comm(1, "app")
    data.kernel_map(KERNEL_START, 0x1000)
    data.mmap(1, 0x10000, 0x1000, "/gone/lib.so", offset=0x3000)
    data.mmap(1, 0x20000, 0x1000, "/gone/old.so", offset=0x3000)
    data.mmap(1, 0x30000, 0x1000, "/gone/base.vdex", offset=0x5000, protection=1)
    data.mmap(1, 0x40000, 0x100, "/gone/cache:0-90", protection=5 | JIT_CODE)
    data.sample(1, [0x10010, 0x10021, 0x20011, 0x30011, 0x40011], [KERNEL_START + 16])
    data.features[section] = b"".join([
        encode("[kernel.kallsyms]", KERNEL, [(KERNEL_START, 32, "schedule")]),
        encode("/gone/lib.so", ELF, [(0x7010, 16, "_ZN1a1bEv")], address=0x7008, offset=0x3008),
        encode("/gone/old.so", ELF, [(0x9010, 1, "old")], address=0x9000),
        encode("/gone/base.vdex", DEX, [(0x5010, 1, "Main.interpreted")]),
        encode("/gone/cache:0-90", ELF, [(0x40010, 1, "Main.compiled")], address=0x123, offset=0),
    ])
    return data


@pytest.mark.parametrize("section, encode", [(FILES, plain_file), (FILES2, protobuf_file)])
@pytest.mark.parametrize("options", [[], ["--no-symbols"]])
def test_stored_names_are_used(symfold, section, encode, options):
    trace = android_app(section, encode).file()
    assert symfold.run("folded", "--annotate", *options, "-", stdin=trace).stdout == (
        b"app;Main.compiled_[j];Main.interpreted;old;[lib.so];a::b;schedule_[k] 1\n"
    )
    rows = symfold.json("modules", *options, "-", stdin=trace)["rows"]
    assert [row["name"] for row in rows if row["reason"]] == ["lib.so"]


def test_pieces_of_jit_code_do_not_lend_their_module_a_path(symfold):
    data = android_app(FILES, plain_file)
    data.mmap(1, 0x50000, 0x100, "/gone/cache:90-180", protection=5 | JIT_CODE)
    data.features[FILES] += plain_file("/gone/cache:90-180", ELF, [(0x50010, 1, "Main.later")], address=0x123, offset=0)
    data.sample(1, [0x50010])
    exported = gzip.decompress(symfold.run("pprof", "-", stdin=data.file()).stdout)
    assert b"Main.compiled" in exported and b"Main.later" in exported and b"/gone/lib.so" in exported
    assert b"/gone/cache" not in exported


@pytest.mark.parametrize("section, encode", [(FILES, plain_file), (FILES2, protobuf_file)])
def test_names_before_damage_are_kept(symfold, section, encode):
    data = android_app(section, encode)
    data.features[section] = data.features[section][:-3]
    result = symfold.run("folded", "-", stdin=data.file())
    assert result.stdout.startswith(b"app;[cache:0-90];Main.interpreted;")
    assert "the section with the function names is damaged" in result.stderr


@pytest.mark.parametrize("section, encode", [(FILES, plain_file), (FILES2, protobuf_file)])
def test_an_embedded_perf_map_names_its_own_process_with_or_without_a_mapping(symfold, section, encode):
    data = PerfData(arch="aarch64")
    data.comm(1, "app")
    data.comm(2, "other")
    data.mmap(1, 0x10000, 0x1000, "//anon")
    for pid in 1, 2:
        data.sample(pid, [0x10010, 0x20011])
    data.features[section] = encode("perf-1.map", PERF_MAP, [(0x10000, 32, "mapped"), (0x20000, 32, "unmapped")])
    assert symfold.folded("--annotate", "--weight=samples", stdin=data.file()) == {
        "app;unmapped_[j];mapped_[j]": 1, "other;[unknown];[unknown]": 1}


@pytest.mark.parametrize(
    "recorded, shown",
    [
        ("main;Invoke;Execute;dex;Execute;Invoke;jit;Execute", "main;dex;jit"),
        ("Invoke;main;Execute;dex", "Invoke;main;dex"),
        ("dex;Invoke;main;Execute", "dex;main;Execute"),
        ("jit;art_jni_trampoline;Invoke;Execute;dex", "jit;Invoke;dex"),
        ("jit;art_jni_trampoline;main", "jit;main"),
        ("main;art_jni_trampoline;Execute", "main;art_jni_trampoline;Execute"),
    ],
)
def test_art_frames_next_to_java_methods_are_hidden(symfold, recorded, shown):
    files = [("/gone/libart.so", ELF, 5, ["Invoke", "Execute"]), ("/gone/boot.oat", ELF, 5, ["art_jni_trampoline"]),
             ("/gone/app", ELF, 5, ["main"]), ("/gone/base.vdex", DEX, 1, ["dex"]),
             ("/gone/cache", ELF, 5 | JIT_CODE, ["jit"])]
    data, addresses = PerfData(arch="aarch64"), {}
    data.features[FILES] = b""
    for number, (path, kind, protection, names) in enumerate(files, 1):
        start = number << 16
        data.mmap(1, start, 0x1000, path, offset=start, protection=protection)
        addresses |= {name: start + 16 * index for index, name in enumerate(names)}
        data.features[FILES] += plain_file(path, kind, [(addresses[name], 16, name) for name in names], start, start)
    data.sample(1, [addresses[name] + 4 for name in reversed(recorded.split(";"))])
    assert list(symfold.folded("--root=none", stdin=data.file())) == [shown]
    assert list(symfold.folded("--root=none", "--show-art-frames", stdin=data.file())) == [recorded]


def tracepoint_trace(*first_records):
    data = PerfData(Event(None, type=2, config=7))
    data.records += first_records
    data.sample(1, [16])
    return data


def sampled(symfold, data):
    info = symfold.json("info", "--strict", "-", stdin=data.file())
    return {row["event"]: row["samples"] for row in info["sampled"]}


@pytest.mark.parametrize("kind, in_pieces", [(66, False), (TRACING_DATA, False), (TRACING_DATA, True)])
def test_tracing_data_lies_inside_its_record(symfold, kind, in_pieces):
    text = b"name: wake\nID: 7\n"
    formats = b"\x17\x08\x44tracing0.5\0\0\x08" + ints(4096)
    formats += b"header_page\0" + words(0) + b"header_event\0" + words(0) + ints(0, 1)
    formats += b"sched\0" + ints(1) + words(len(text)) + text
    whole = record(kind, ints(len(formats)) + formats)
    records = [record(PIECE, whole[:30]), record(PIECE, whole[30:]), record(PIECES_END)] if in_pieces else [whole]
    assert sampled(symfold, tracepoint_trace(*records)) == {"sched:wake": 1}


def test_events_are_named_by_type_and_config(symfold):
    data = tracepoint_trace()
    data.features[FACTS] = b"app\0x\0event_type_info\0sched:other,2,8\nsched:wake,2,7\0"
    assert sampled(symfold, data) == {"sched:wake": 1}


def test_ids_are_added_while_recording(symfold):
    data = PerfData(Event(), Event("page-faults", config=2))
    data.records.append(record(EVENT_IDS, words(2, 1, 900, 5, 901)))
    data.sample(1, [16])
    data.records[-1] = data.records[-1].replace(words(data.id_of(0)), words(900))
    assert sampled(symfold, data) == {"cpu-clock": 0, "page-faults": 1}
