"""Threads and vector instructions change no result. Each trace fills many batches of samples."""

import gzip
import random
import subprocess
from collections import Counter

import pytest
from etl_writer import Dump, Etl
from harness import parse_folded, tool
from nettrace_writer import NetTrace
from perf_writer import X86_64_REGISTERS, PerfData, dwarf_event, record, words
from stacks import folded_text, script_text

pytestmark = pytest.mark.threads

SAMPLES, STACKS, FUNCTIONS = 9000, 2500, 30
CODE, SIZE, PID = 0x400000, 0x100, 40
# Halfway, the code is replaced by other code at the same addresses.
ERAS = "old", "new"
WAYS = [("--jobs=1", ""), ("--jobs=2", ""), ("--jobs=1", "1"), ("--jobs=16", "1")]


def make_samples():
    """For each era, stacks of function numbers, root first. Runs of one stack are common."""
    chance = random.Random(1)
    stacks = [chance.choices(range(FUNCTIONS), k=chance.randrange(1, 50)) for _ in range(STACKS)]
    chosen = chance.choices(stacks, k=SAMPLES)
    chosen = [chosen[number - number % 3 * (number % 2)] for number in range(SAMPLES)]
    return dict(zip(ERAS, (chosen[: SAMPLES // 2], chosen[SAMPLES // 2:])))


SAMPLES_OF_ERA = make_samples()


def named(spelling):
    return [";".join(spelling.format(era, n) for n in stack) for era in ERAS for stack in SAMPLES_OF_ERA[era]]


def addresses(stack):
    return [CODE + SIZE * number + 8 for number in reversed(stack)]


def perf_data():
    data = PerfData()
    for era in ERAS:
        for number in range(FUNCTIONS):
            data.mmap(PID, CODE + SIZE * number, SIZE, f"/gone/{era}{number}")
        for count, stack in enumerate(SAMPLES_OF_ERA[era]):
            data.sample(PID, addresses(stack), tid=PID + count % 3)
            if count % 1000 == 0:
                data.round()
    return data


def write_perf_file(path):
    path.write_bytes(perf_data().file())
    return "[{}{}]"


def write_wrapped_perf_file(path):
    """It is unpacked in several pieces."""
    path.write_bytes(gzip.compress(perf_data().file(), 1))
    return "[{}{}]"


def write_perf_pipe(path):
    path.write_bytes(perf_data().pipe())
    return "[{}{}]"


def write_script(path):
    path.write_text(script_text([(time, 1, stack) for time, stack in enumerate(named("{}{}"))]))
    return "{}{}"


def write_folded(path):
    path.write_text("".join(folded_text({stack: 1}) for stack in named("{}{}")))
    return "{}{}"


def write_etl(path):
    """Every other stack is logged by a key."""
    trace, time = Etl(), 0
    trace.process(0, PID, "app.exe")
    trace.thread(0, PID, 44)
    for era in ERAS:
        time += 100
        for number in range(FUNCTIONS):
            trace.image(time, PID, CODE + SIZE * number, SIZE, f"\\{era}{number}.dll", action=1)
        for count, stack in enumerate(SAMPLES_OF_ERA[era]):
            time += 100
            trace.sample(time, 44, addresses(stack)[0], cpu=count % 4)
            if count % 2:
                trace.stack(time, PID, 44, addresses(stack), cpu=count % 4)
            else:
                trace.stack(time, PID, 44, [time], cpu=count % 4, opcode=38)
                trace.define_key(time + 50, time, addresses(stack))
    trace.write(path)
    return "[{}{}.dll]"


def write_xperf(path):
    trace = Dump()
    trace.process(0, PID, "app.exe")
    trace.thread(0, PID, 44)
    for time, stack in enumerate(named("app.exe!{}{}"), 1):
        frames = stack.split(";")[::-1]
        trace.sample(time, 44, frames[0])
        trace.stack(time, 44, frames)
    trace.write(path)
    return "{}{}"


def write_nettrace(path):
    trace, ms = NetTrace(), 0
    for era in ERAS:
        for number in range(FUNCTIONS):
            trace.method(ms + 0.5, CODE + SIZE * number, f"App.{era}{number}", size=SIZE, method=number + 1)
        for stack in SAMPLES_OF_ERA[era]:
            ms += 1
            trace.sample(ms, addresses(stack))
            if ms % 100 == 0:
                trace.flush()
        for number in range(FUNCTIONS):
            trace.method(ms + 0.25, CODE + SIZE * number, f"App.{era}{number}", "unload", SIZE, method=number + 1)
    path.write_bytes(trace.bytes())
    return "App.{}{}"


def same_in_every_way(symfold, *args):
    runs = [symfold.run(*args, jobs, env={"SYMFOLD_PORTABLE": portable}) for jobs, portable in WAYS]
    assert len({(run.stdout, run.stderr) for run in runs}) == 1
    return runs[0].stdout


@pytest.mark.parametrize(
    "write",
    [
        write_perf_file,
        write_wrapped_perf_file,
        write_perf_pipe,
        write_script,
        write_folded,
        write_etl,
        write_xperf,
        write_nettrace,
    ],
)
def test_every_format(symfold, tmp_path, write):
    path = tmp_path / "trace"
    expected = Counter(named(write(path)))
    lines = same_in_every_way(symfold, "folded", "--root=none", "--weight=samples", path).decode().splitlines()
    assert lines == sorted(f"{stack} {count}" for stack, count in expected.items())
    # These number stacks and frames in the order in which they were first met.
    same_in_every_way(symfold, "speedscope", path)


def save_stack(data, stack, **fields):
    """As a chain of frame records, whose last leads nowhere."""
    top, (leaf, *callers) = 0x7000, addresses(stack)
    saved = b"".join(words(top + 16 * depth, caller) for depth, caller in enumerate(callers, 1))
    registers = [{"ip": leaf, "sp": top, "bp": top}.get(name, 0) for name in X86_64_REGISTERS]
    data.sample(PID, ip=leaf, registers=registers, stack=saved, stack_size=len(saved) + 8, **fields)


def test_saved_stacks_among_chains_and_damage(symfold, tmp_path):
    """A file's samples are unwound in batches, and a pipe's one by one. Binaries are first needed all along."""
    data, expected = PerfData(dwarf_event()), Counter()
    for era in ERAS:
        for number in range(FUNCTIONS):
            data.mmap(PID, CODE + SIZE * number, SIZE, f"/gone/{era}{number}")
        for count, stack in enumerate(SAMPLES_OF_ERA[era]):
            stack = [min(number, count // 100) for number in stack]
            is_saved = count % 7 > 0
            if is_saved:
                save_stack(data, stack, tid=PID + count % 3)
            else:
                data.sample(PID, addresses(stack), tid=PID + count % 3)
            expected["[truncated];" * is_saved + ";".join(f"[{era}{number}]" for number in stack)] += 1
            if count % 1000 == 0:
                data.add(1, b"")  # a mapping without its fields
                data.round()
    file, pipe = tmp_path / "file", tmp_path / "pipe"
    file.write_bytes(data.file())
    pipe.write_bytes(data.pipe())
    lines = same_in_every_way(symfold, "folded", "--root=none", "--weight=samples", file)
    assert lines.decode().splitlines() == sorted(f"{stack} {count}" for stack, count in expected.items())
    assert same_in_every_way(symfold, "samples", file) == symfold.run("samples", pipe).stdout


def zstd(content):
    return subprocess.run([tool("zstd"), "-c"], input=content, capture_output=True, check=True).stdout


@pytest.mark.parametrize("flaw", [None, "damaged", "cut"])
def test_compressed_records(symfold, tmp_path, flaw):
    """A run of equal samples unpacks to many times what one batch holds. All that precedes a flaw is kept."""
    data = perf_data()
    data.sample(PID, addresses([0] * 100))
    data.records += [data.records.pop() * 5000]
    whole = len(b"".join(data.records))
    data.sample(PID, addresses([1] * 100))
    records = b"".join(data.records)
    packed, last = zstd(records[:whole]), zstd(records[whole:-8] if flaw == "cut" else records[whole:])
    packed += b"no frame" if flaw == "damaged" else last
    data.records = [record(81, packed[at:at + 9000]) + record(68) for at in range(0, len(packed), 9000)]
    path = tmp_path / "trace"
    path.write_bytes(data.file())
    stacks = parse_folded(same_in_every_way(symfold, "folded", "--weight=samples", path).decode())
    assert stacks.total() == SAMPLES + 5000 + (not flaw)
    assert not flaw or flaw in symfold.run("folded", path).stderr


def test_pprof_input_and_every_view(symfold, tmp_path):
    trace, profile = tmp_path / "perf.data", tmp_path / "profile.pb.gz"
    write_perf_file(trace)
    profile.write_bytes(same_in_every_way(symfold, "pprof", trace))
    assert sum(symfold.folded(profile, "--weight=samples").values()) == SAMPLES
    for view in ["folded"], ["top", "-n0"], ["tree", "--invert"], ["flame"], ["callers", "old7"], ["diff", trace]:
        same_in_every_way(symfold, *view, profile)


def test_totals_of_enough_rows_to_share_out(symfold, tmp_path):
    path = tmp_path / "many.folded"
    path.write_text("".join(f"a{first};b{second} 1\n" for first in range(250) for second in range(250)))
    rows = same_in_every_way(symfold, "top", "-n0", "--format=csv", path).decode().splitlines()[1:]
    assert len(rows) == 500 and all("250" in row.split(",") for row in rows)


@pytest.mark.parametrize("padding", range(0, 66, 13))
def test_a_known_stack_keeps_line_numbers_and_its_own_end(symfold, padding):
    """A stack that was seen before is recognised whole, wherever it lies among the vectors' 32 bytes."""
    header = f"app{'x' * padding} 1 1.000000: 1 cpu-clock:\n"
    leaf, root = f"\t10 leaf{'x' * padding} (/app)\n", "\t20 main (/app)\n"
    text = (header + leaf + root + "\n") * 3 + (header + leaf + "\n") * 3 + "stray\n" + header + leaf + root
    for portable in "", "1":
        done = symfold.run("folded", "--root=none", "-", stdin=text, env={"SYMFOLD_PORTABLE": portable})
        assert done.stdout.decode() == f"leaf{'x' * padding} 3\nmain;leaf{'x' * padding} 4\n"
        assert "line 22: stray" in done.stderr
