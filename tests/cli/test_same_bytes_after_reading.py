"""Threads change no result or message where naming, writing and the reading of many traces are shared out."""

import gzip
import random
import re
import zipfile
import zlib
from collections import Counter

import jitdump_writer
import pytest
from builds import INLINED
from harness import parse_folded
from perf_writer import PerfData
from stacks import folded_text

pytestmark = pytest.mark.threads

CODE, SIZE, PID = 0x400000, 0x100, 40
WAYS = [("--jobs=1", ""), ("--jobs=2", "1"), ("--jobs=16", "")]


def output_and_messages(symfold, *args, status=0):
    runs = [symfold.run(*args, jobs, env={"SYMFOLD_PORTABLE": portable}, status=status) for jobs, portable in WAYS]
    outcomes = {(run.stdout, run.stderr) for run in runs}
    assert len(outcomes) == 1
    return outcomes.pop()


def same_in_every_way(symfold, *args):
    return output_and_messages(symfold, *args)[0]


def test_inlined_calls_in_enough_stacks_to_share_out(symfold, tmp_path, app):
    """One of the addresses stands for two frames, so the stacks grow in place by uneven amounts."""
    chance = random.Random(2)
    frames = {0x7F0000000000 + app.address + 1: INLINED, CODE + 1: "[other]"}
    stacks = [chance.choices(list(frames), k=chance.randrange(1, 100)) for _ in range(9000)]
    data, path = PerfData(), tmp_path / "perf.data"
    app.add_samples(data, app.whole, count=0, pid=PID)
    data.mmap(PID, CODE, SIZE, "/gone/other")
    for stack in stacks:
        data.sample(PID, stack[::-1])
    path.write_bytes(data.file())

    expected = Counter(";".join(frames[address] for address in stack) for stack in stacks)
    lines = same_in_every_way(symfold, "folded", "--root=none", "--weight=samples", path).decode().splitlines()
    assert lines == sorted(f"{stack} {count}" for stack, count in expected.items())
    profile = symfold.run("pprof", "--root=none", path).stdout
    assert symfold.folded("-", "--root=none", "--weight=samples", stdin=profile) == expected


def test_a_large_pprof_is_one_gzip_member(symfold, tmp_path):
    chance = random.Random(2)
    names = [chance.randbytes(chance.randrange(1, 400)).hex() for _ in range(9000)]
    expected = Counter(";".join(chance.choices(names, k=2)) for _ in range(12000))
    path, profile = tmp_path / "long.folded", tmp_path / "profile.pb.gz"
    path.write_text(folded_text(expected))
    profile.write_bytes(same_in_every_way(symfold, "pprof", path))
    member = zlib.decompressobj(16 + zlib.MAX_WBITS)
    assert len(member.decompress(profile.read_bytes())) > 3 << 20
    assert member.eof and not member.unused_data
    assert symfold.folded(profile) == expected


def small_trace(number):
    data = PerfData()
    data.mmap(PID, CODE, SIZE, f"/gone/app{number}")
    # Earlier traces take longer, so that later ones are ready first.
    for _ in range(3000 // (number + 1)):
        data.sample(PID, [CODE])
    data.lost(number + 1)
    return data


def test_many_traces_give_their_messages_in_order(symfold, tmp_path):
    """Among them are kinds that cannot be read ahead: a zip, and one that needs a jitdump while it is read."""
    paths = [tmp_path / f"{number}.data" for number in range(20)]
    for number, path in enumerate(paths):
        path.write_bytes(small_trace(number).file())
    paths[3].write_bytes(gzip.compress(paths[3].read_bytes()))
    paths[5].write_bytes(small_trace(5).pipe() + b"cut")
    with zipfile.ZipFile(paths[8], "w") as archive:
        archive.writestr("perf.data", small_trace(8).file())
    jitted = small_trace(12)
    jitted.mmap(PID + 1, CODE, SIZE, "//anon")
    jitted.mmap(PID + 1, 0x5000, SIZE, f"/jit-{PID + 1}.dump")
    jitted.sample(PID + 1, [CODE])
    paths[12].write_bytes(jitted.file())
    dump = jitdump_writer.header(1, pid=PID + 1) + jitdump_writer.load(1, CODE, SIZE, "generated")
    (tmp_path / f"jit-{PID + 1}.dump").write_bytes(dump)

    output, messages = output_and_messages(symfold, "folded", "--root=none", "--weight=samples", *paths)
    assert parse_folded(output.decode()) == {"generated": 1} | {f"[app{n}]": 3000 // (n + 1) for n in range(20)}
    assert re.findall(r"lost (\d+) samples", messages) == [str(number + 1) for number in range(20)]
    assert messages.rindex("/4.data") < messages.index("/5.data: the records are cut") < messages.index("lost 6 ")
    same_in_every_way(symfold, "speedscope", *paths)

    paths[15].write_bytes(b"PERFILE2" + bytes(200))
    assert "/15.data" in output_and_messages(symfold, "top", *paths, status=1)[1].splitlines()[-1]
    paths[2].unlink()
    assert "/2.data" in output_and_messages(symfold, "top", *paths, status=1)[1].splitlines()[-1]
