import gzip
import random
import re
from collections import Counter

import pytest
from harness import PROGRAMS, check_call, go, perf_record, tool


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def message(*fields):
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def profile(*samples, extra=()):
    """Location 1 is `inner` inlined into `outer`, and 2 is `main`. Values are wall time and bytes."""
    strings = ["", "wall", "milliseconds", "space", "bytes", "main", "outer(int)", "_Z5inneri", "/lib/libx.so"]
    return message(
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        *((2, message(*((1, id) for id in stack), *((2, value) for value in values))) for stack, values in samples),
        (3, message((1, 9), (2, 0x1000), (3, 0x2000), (5, 8))),
        (4, message((1, 1), (2, 9), (3, 0x1100), (4, message((1, 3))), (4, message((1, 2))))),
        (4, message((1, 2), (4, message((1, 1))))),
        (4, message((1, 3), (2, 9), (3, 0x1200))),
        *((5, message((1, id), (2, 4 + id), (3, 4 + id))) for id in (1, 2, 3)),
        *((6, text.encode()) for text in strings),
        *extra,
    )


def test_sample_types_are_events_and_the_last_is_the_default(symfold):
    samples = ([1, 2], [3, 40]), ([3, 2], [5, 0])
    assert symfold.folded("--annotate", stdin=profile(*samples)) == {"main;outer(int);inner_[i]": 40}
    wall = {"main;outer(int);inner": 3_000_000, "main;[libx.so]": 5_000_000}
    assert symfold.folded("--event", "wall", stdin=profile(*samples)) == wall
    assert symfold.folded(stdin=profile(*samples, extra=[(14, 1)])) == wall
    assert symfold.json("top", "--event", "wall", stdin=profile(*samples))["unit"] == "ns"


@pytest.mark.parametrize(
    "sample, complaint",
    [(([7], [1, 1]), "no location 7"), (([2], [1]), "one value for each"), (([2], [1, -1]), "1 negative values")],
)
def test_a_bad_sample_costs_only_itself(symfold, sample, complaint):
    done = symfold.run("folded", stdin=profile(sample, ([2], [1, 2])))
    assert done.stdout == b"main 2\n" and complaint in done.stderr


def test_types_of_one_name_stay_apart_whatever_bytes_it_holds(symfold):
    twins = message(*[(1, message((1, 1)))] * 2, (2, message((2, 3), (2, 4))), (6, b""), (6, b"a\0"))
    sampled = symfold.json("info", stdin=twins)["sampled"]
    assert {row["event"]: row["period"] for row in sampled} == {"a\ufffd": 4, "a\ufffd#2": 3}


def test_a_cut_profile_is_refused(symfold):
    assert "pprof profile" in symfold.run("top", stdin=profile(([2], [1, 2]))[:-3], status=1).stderr


@pytest.mark.parametrize("seed", range(8))
def test_output_reads_back_unchanged(symfold, seed):
    draw = random.Random(seed)
    names = ["main", "f(int) const", "_Z1gv", "a b", "<&\"'>", "größe", "libc!read", "[unknown]", "x_[k]"]
    weight = (lambda: draw.randint(1, 9999) / 1000) if seed % 2 else (lambda: draw.randint(1, 1 << 50))
    text = "".join(f"{';'.join(draw.choices(names, k=draw.randint(1, 9)))} {weight()}\n" for _ in range(200))
    exported = symfold.run("pprof", stdin=text).stdout
    assert gzip.decompress(exported)
    assert symfold.text("folded", stdin=exported) == symfold.text("folded", stdin=text)


INLINING = """
static inline __attribute__((always_inline)) void step(void) { for (volatile long i = 0; i < 60000000; i++); }
__attribute__((noinline)) void work(void) { step(); }
int main(void) { work(); }
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pprof")
    (folder / "app.c").write_text(INLINING)
    check_call(tool("cc"), "-g", "-Wl,--build-id=0x0123456789abcdef", folder / "app.c", "-o", folder / "app")
    return perf_record(folder / "perf.data", folder / "app")


@pytest.mark.parametrize("options", [[], ["--weight", "samples"], ["--no-inlines"], ["--annotate"]])
def test_a_recording_reads_back_unchanged(symfold, recording, options):
    exported = symfold.run("pprof", recording).stdout
    assert symfold.folded(*options, stdin=exported) == symfold.folded(recording, *options)


def test_addresses_that_a_profile_leaves_unnamed_are_named_by_build_id(symfold, recording):
    app = recording.with_name("app")
    address = int(re.search(r"(\w+) T main", check_call(tool("nm"), app))[1], 16)
    unnamed = message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, 1), (2, 6))),
        (3, message((1, 1), (2, 0x551000), (3, 0x552000), (4, 0x1000), (5, 3), (6, 4))),
        (4, message((1, 1), (2, 1), (3, 0x550000 + address))),
        *((6, text.encode()) for text in ["", "samples", "count", str(app), "0123456789abcdef"]),
    )
    assert symfold.folded(stdin=unnamed) == {"main": 6}


def pprof_top(path, unit, *options):
    """What Go's pprof gives: the total, and each function's flat and cumulative weights."""
    text = go("tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", f"-unit={unit}", *options, path)
    flat, cumulative = Counter(), Counter()
    for own, whole, name in re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.MULTILINE):
        name = re.sub(r" \((partial-)?inline\)$", "", name)
        flat[name] += int(own)
        cumulative[name] += int(whole)
    return int(re.search(r"of (\d+)\w* total", text)[1]), +flat, +cumulative


def our_top(symfold, *arguments):
    top = symfold.json("top", "-n", 0, *arguments)
    columns = (Counter({row["name"]: row[key] for row in top["rows"]}) for key in ("exclusive", "inclusive"))
    return top["total"], *(+column for column in columns)


def test_go_reads_our_export(symfold, recording, tmp_path):
    symfold.run("pprof", recording, "--root", "none", "-o", tmp_path / "app.pb.gz")
    assert pprof_top(tmp_path / "app.pb.gz", "ns") == our_top(symfold, recording)
    raw = go("tool", "pprof", "-raw", tmp_path / "app.pb.gz")
    assert re.search(r"/app 0123456789abcdef(0*) ", raw)
    assert re.search(r" step \S*app\.c:2\b.*\n +work \S*app\.c:3\b", raw)


def test_we_read_what_a_go_program_writes(symfold, tmp_path):
    cpu, heap = tmp_path / "cpu.pprof", tmp_path / "heap.pprof"
    go("run", PROGRAMS / "go_profile/main.go", cpu, heap)
    assert our_top(symfold, cpu) == pprof_top(cpu, "ns")
    assert our_top(symfold, cpu)[2]["main.spin"] > 0
    assert our_top(symfold, heap, "--event", "alloc_space") == pprof_top(heap, "B", "-sample_index=alloc_space")
    assert symfold.json("top", heap)["rows"][0]["name"] == "main.hoard"
