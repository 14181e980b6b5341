"""Modules of many units: the same index from any number of threads, and an index that is stored in pieces."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from builds import IndexerWatch, install, objcopy
from harness import ROOT, check_call, tool
from symbol_files import put, stored

sys.path.insert(0, str(ROOT / "bench"))
import agreement  # noqa: E402

UNITS, FUNCTIONS = 6, 8
# Every unit has a copy of `shared`, and a lambda that gcc describes inside an abstract function.
SOURCE = """\
extern volatile int sink;
static inline __attribute__((always_inline)) void inner(int n) { sink = n; }
inline __attribute__((noinline)) void shared() { inner(-1); }
namespace space { struct Kind { __attribute__((noinline)) static void method_UNIT() { inner(UNIT); } }; }
static inline __attribute__((always_inline)) void holder() { []() __attribute__((noinline)) { inner(UNIT); }(); }
extern "C" void entry_UNIT() { holder(); shared(); space::Kind::method_UNIT(); }
""" + "".join(f'extern "C" void work_UNIT_{n}() {{ inner({n}); asm volatile(".fill 8192, 1, 0"); inner(UNIT); }}\n'
              for n in range(FUNCTIONS))


def build(directory, compiler, *options):
    sources = [put(directory / f"unit{unit}.cpp", SOURCE.replace("UNIT", str(unit)).encode()) for unit in range(UNITS)]
    flags = "-O1", "-g", "-fPIC", *options
    check_call(tool(compiler), *flags, "-c", *sources, cwd=directory)
    objects = [source.with_suffix(".o") for source in sources]
    check_call(tool(compiler), *flags, "-shared", "-nostdlib", "-Wl,--build-id", *objects, "-o", "app", cwd=directory)
    return directory / "app"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return build(tmp_path_factory.mktemp("large"), "g++")


def starts_of(path):
    return {symbol.name: hex(symbol.start) for symbol in agreement.function_symbols(path) if symbol.size}


def chains(symfold, path, addresses, *options):
    rows = symfold.json("symbolize", path, *addresses, *options)["addresses"]
    return [[(frame["function"], frame["line"]) for frame in row["frames"]] for row in rows]


def work_chain(unit, number):
    return [("inner", 2), (f"work_{unit}_{number}", 7 + number)]


def inside(path, unit, number):
    """The address of the first store of a function, which comes after the load of `sink`'s address."""
    start = int(starts_of(path)[f"work_{unit}_{number}"], 16)
    return hex(start + 8)


def variants(symfold):
    return sorted(path.name.split("-")[1] for path in symfold.cache.glob("*/*/index-*"))


@pytest.mark.threads
@pytest.mark.parametrize("command", ["g++", "g++ -flto -flto-partition=1to1", "g++ -gsplit-dwarf", "clang++"])
def test_any_number_of_jobs_gives_the_same_index(symfold, tmp_path, command):
    path = build(tmp_path / "build", *command.split())
    indexes = set()
    for jobs in (1, 2, 16):
        symfold.run("cache", "add", path, "--jobs", jobs, "--cache", tmp_path / str(jobs))
        indexes |= {index.read_bytes() for index in (tmp_path / str(jobs)).glob("*/*/index-*")}
    assert len(indexes) == 1

    symbols = [symbol for symbol in agreement.function_symbols(path) if symbol.size and "entry" not in symbol.name]
    assert len(symbols) == UNITS * (FUNCTIONS + 2) + 1
    addresses = [hex(symbol.start + offset) for symbol in symbols for offset in range(0, 12, 4)]
    whole = chains(symfold, path, addresses, "--cache", tmp_path / "16")
    assert all(any(chain[0] == ("inner", 2) for chain in whole[i:i + 3] if chain) for i in range(0, len(whole), 3))
    assert chains(symfold, path, addresses, "--jobs", 16) == whole


@pytest.mark.threads
def test_a_large_round_is_answered_in_order_for_any_number_of_jobs(symfold, large):
    places = [(unit, number) for number in range(FUNCTIONS) for unit in range(UNITS)]
    starts = starts_of(large)
    lines = [hex(int(starts[f"work_{unit}_{number}"], 16) + 8) for unit, number in places] + ["0x1", "nonsense"]
    one_round = symfold.run("symbolize", large, stdin="\n".join(lines), status=1).stdout.decode().split("error:")[0]
    assert re.findall(r"work_\w+", one_round) == [f"work_{unit}_{number}" for unit, number in places]
    many = put(symfold.cache.parent / "addresses", "".join(f"{line}\n" for line in lines * 400).encode())
    for jobs in (1, 2, 16):
        with many.open() as source:
            done = subprocess.run(symfold.command("symbolize", large, "--jobs", jobs), stdin=source, env=symfold.env,
                                  capture_output=True, text=True)
        assert re.split(r"error:.*\n", done.stdout) == [one_round] * 400 + [""]


def test_a_repeated_run_needs_no_indexer_and_none_indexes_the_whole(symfold, tmp_path, large):
    indexers, address = IndexerWatch(symfold, tmp_path), inside(large, 2, 3)
    runs = [(chains(symfold, large, [address]), len(indexers.take_pids())) for _ in range(3)]
    assert runs == [([work_chain(2, 3)], count) for count in (1, 0, 0)]
    assert chains(symfold, large, [inside(large, 4, 1), address]) == [work_chain(4, 1), work_chain(2, 3)]
    assert variants(symfold) == ["piece"] * 2
    symfold.run("cache", "verify")

    symfold.run("cache", "add", large)
    assert variants(symfold) == ["names"]


def test_pieces_are_not_exported(symfold, tmp_path, large):
    chains(symfold, large, [inside(large, 2, 3)])
    symfold.run("cache", "export", "-o", tmp_path / "out.zip")
    assert variants(symfold) == ["piece"]
    with zipfile.ZipFile(tmp_path / "out.zip") as packed:
        assert packed.namelist() == ["symfold-cache-format"]


def test_a_large_file_without_debug_information_is_indexed_in_pieces_too(symfold, tmp_path, large):
    ballast = put(tmp_path / "ballast", bytes(4 << 20))
    path = objcopy(large, tmp_path / "app", "--strip-debug", f"--add-section=.ballast={ballast}")
    indexers, address = IndexerWatch(symfold, tmp_path), inside(large, 2, 3)
    runs = [(chains(symfold, path, [address]), len(indexers.take_pids())) for _ in range(2)]
    assert runs == [([[("work_2_3", None)]], count) for count in (1, 0)] and variants(symfold) == ["piece"]
    assert chains(symfold, large, [address]) == [work_chain(2, 3)]


def test_runs_that_each_want_a_little_more_become_warm_ahead_of_need(symfold, tmp_path, large):
    indexers, starts = IndexerWatch(symfold, tmp_path), starts_of(large)
    hot = [(unit, number) for unit in range(UNITS) for number in (0, 4)]
    started = 0
    for rare in [(unit, number) for number in (3, 7) for unit in range(UNITS)]:
        addresses = [hex(int(starts[f"work_{unit}_{number}"], 16) + 8) for unit, number in [*hot, rare]]
        assert chains(symfold, large, addresses) == [work_chain(*place) for place in [*hot, rare]]
        started += len(indexers.take_pids())
    assert started <= 8 and set(variants(symfold)) == {"piece"}


def test_a_run_that_wants_all_the_code_stores_the_whole_index(symfold, large):
    starts = [int(start, 16) for start in starts_of(large).values()]
    chains(symfold, large, map(hex, range(min(starts), max(starts) + 8192, 2048)))
    assert variants(symfold) == ["names"]


def test_a_damaged_piece_is_made_again(symfold, large):
    places = [(0, 1), (3, 5)]
    addresses = [inside(large, *place) for place in places]
    for address in addresses:
        chains(symfold, large, [address])
    first, = symfold.cache.glob("*/*/index-piece-*-0.*")
    content = first.read_bytes().replace(b"inner", b"wrong")
    first.unlink()
    first.write_bytes(content)
    assert chains(symfold, large, addresses) == [work_chain(*place) for place in places]
    symfold.run("cache", "verify")


def test_pieces_of_other_files_are_not_used(symfold, tmp_path, large):
    junk = put(tmp_path / "junk", b"\xf0\xff\xff\x7f" * 20)
    path, address = objcopy(large, tmp_path / "app", f"--update-section=.debug_info={junk}"), inside(large, 1, 1)
    for _ in range(2):
        done = symfold.run("symbolize", path, address)
        assert b"inner" not in done.stdout and "DWARF" in done.stderr
    install(large, path)
    assert chains(symfold, path, [address]) == [work_chain(1, 1)]


def test_a_piece_gains_a_split_unit_that_appears(symfold, tmp_path):
    path = build(tmp_path / "build", "g++", "-gsplit-dwarf")
    dwo, address = path.parent / "unit1.dwo", inside(path, 1, 1)
    shutil.move(dwo, tmp_path / "kept")
    indexers = IndexerWatch(symfold, tmp_path)

    def runs():
        return [(len(chains(symfold, path, [address])[0]), len(indexers.take_pids())) for _ in range(2)]

    assert runs() == [(1, 1), (1, 0)]
    dwo.write_text("left over")
    assert runs() == [(1, 1), (1, 0)]
    shutil.move(tmp_path / "kept", dwo)
    assert runs() == [(2, 1), (2, 0)]
    assert len(stored(symfold, "index")) == 1
