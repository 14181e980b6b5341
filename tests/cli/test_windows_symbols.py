"""PDB, PE and Breakpad files, through `symbolize`."""

import ntpath
import random
import re
import shutil
from collections import defaultdict
from types import SimpleNamespace

import pdb_writer as pdb
import pytest
from etl_writer import Etl
from harness import PROGRAMS, check_call, corpus, tool

SOURCE = PROGRAMS / "windows_calls.cpp"
LINES = {line.split("// ")[-1]: number for number, line in enumerate(SOURCE.read_text().split("\n"), 1)}


def symbolize(symfold, path, addresses, *options):
    """For each address, its (function, file's base name, line)s, innermost first."""
    answer = symfold.json("symbolize", path, *options, stdin="".join(f"{address:x}\n" for address in addresses))
    return [
        [(frame["function"], ntpath.basename(frame["file"] or ""), frame["line"]) for frame in entry["frames"]]
        for entry in answer["addresses"]
    ]


def functions(symfold, path, addresses, *options):
    return [frames[-1][0] if frames else None for frames in symbolize(symfold, path, addresses, *options)]


def written(tmp_path, content):
    path = tmp_path / "made.pdb"
    path.write_bytes(content)
    return path


def unpacked(name, directory):
    check_call(tool("zstd"), "-qd", corpus(f"pdb/{name}.zst"), "-o", directory / name)
    return directory / name


@pytest.fixture(scope="module", params=["x86_64", "i686", "aarch64"])
def linked(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    check_call(tool("clang"), f"--target={request.param}-pc-windows-msvc", "-O1", "-g", "-gcodeview",
               "-ffunction-sections", "-c", SOURCE, "-o", "calls.obj", cwd=directory)
    check_call(tool("lld-link"), "/dll", "/noentry", "/nodefaultlib", "/debug", "/opt:icf", "/base:0x10000000",
               "/map:calls.map", "calls.obj", cwd=directory)
    symbols = re.findall(r"^ 0001:\w+ +[_?]?(\w+)\S* +(\w+) ", (directory / "calls.map").read_text(), re.M)
    rvas = {name: int(address, 16) - 0x10000000 for name, address in symbols}
    return SimpleNamespace(machine=request.param, pdb=directory / "calls.pdb", dll=directory / "calls.dll", rvas=rvas)


def test_inlined_calls_have_their_names_and_lines(symfold, linked):
    start = linked.rvas["draw"]
    chain = [("shapes::Box<int>::store", "innermost"), ("shapes::relay", "middle"), ("shapes::draw", "outermost")]
    found = symbolize(symfold, linked.pdb, range(start, linked.rvas["visible"]))
    for expected in chain, [("shapes::relay", "first"), chain[-1]]:
        assert [(name, SOURCE.name, LINES[mark]) for name, mark in expected] in found


def test_every_byte_agrees_with_llvm_symbolizer(symfold, linked):
    # On x86, draw begins with two rows at one offset, of which llvm-symbolizer takes the earlier.
    addresses = range(linked.rvas["draw"] + 14 * (linked.machine == "i686"), linked.rvas["twin_a"])
    output = check_call(tool("llvm-symbolizer"), "--relative-address", "--basenames", f"--obj={linked.dll}",
                        *map(hex, addresses))
    compared = 0
    for ours, theirs in zip(symbolize(symfold, linked.pdb, addresses), output.split("\n\n")):
        lines = [int(line) for line in re.findall(r"\.cpp:(\d+):", theirs)]
        if ours and ours[-1][2]:  # not the padding between functions
            # LLVM 14 takes the next row's line within an inlined call.
            assert (len(ours), ours[-1][2]) == (len(lines), lines[-1])
            compared += 1
    assert compared > len(addresses) / 2


def test_static_and_folded_functions_are_named(symfold, linked):
    assert linked.rvas["twin_a"] == linked.rvas["twin_b"]
    hidden, twin, outside = functions(symfold, linked.pdb, [linked.rvas["hidden"], linked.rvas["twin_a"], 0x10])
    assert (hidden, outside) == ("hidden", None) and twin in ("twin_a", "twin_b")


def test_an_image_leads_to_its_pdb(symfold, linked):
    guid = re.search(r"GUID: \{(.*)\}", check_call(tool("llvm-pdbutil"), "dump", "-summary", linked.pdb))[1]
    assert symfold.json("symbolize", linked.pdb, "0")["id"] == f"calls.pdb/{guid.replace('-', '')}1"
    assert functions(symfold, linked.dll, [linked.rvas["hidden"]]) == ["hidden"]


def test_exports_are_the_last_resort(symfold, linked, tmp_path):
    alone = tmp_path / "calls.dll"
    # The image records where its PDB is.
    alone.write_bytes(linked.dll.read_bytes().replace(b"calls.pdb", b"other.pdb"))
    draw, visible, hidden = functions(symfold, alone, [linked.rvas[name] + 4 for name in ("draw", "visible", "hidden")])
    assert (draw, visible) == ("shapes::draw", "visible")
    # x86 has no unwind table to tell where an export ends.
    assert hidden is None or linked.machine == "i686"


def test_modules_marks_exports_until_the_pdb_is_there(symfold, linked, tmp_path):
    guid = re.search(r"GUID: \{(.*)\}", check_call(tool("llvm-pdbutil"), "dump", "-summary", linked.pdb))[1]
    etl, base = Etl(), 0x10000000
    etl.process(0, 100, "app.exe")
    etl.thread(0, 100, 101)
    etl.image(0, 100, base, 0x10000, r"C:\app\calls.dll", pdb=("calls.pdb", guid, 1))
    etl.sample(1000, 101, base + linked.rvas["visible"])
    trace = etl.write(tmp_path / "trace.etl")
    for file in linked.dll, linked.pdb:
        shutil.copy(file, tmp_path)
        row, = symfold.json("modules", trace)["rows"]
        assert (row["symbols"], row["exports_only"]) == (str(tmp_path / file.name), file == linked.dll)
        assert ("exports only" in symfold.text("modules", trace)) == (file == linked.dll)
        assert list(symfold.folded(trace, "--root", "none")) == ["visible"]


def test_separated_code_is_named_after_its_parent(symfold, tmp_path):
    symbols = pdb.procedure("hot", 0, 0x20) + pdb.separated_code(0x80, 0x10, 0) + pdb.procedure("other", 0x20, 0x10)
    lines = pdb.line_table(0, 0x20, (0, 10)) + pdb.line_table(0x80, 0x10, (0, 14), (8, 15))
    path = written(tmp_path, pdb.write_pdb([pdb.Module("a.obj", 0, 0x100, symbols, lines)]))
    assert symbolize(symfold, path, [0x1000, 0x1080, 0x108F, 0x1090]) == [
        [("hot", "a.c", 10)], [("hot", "a.c", 14)], [("hot", "a.c", 15)], []]


def test_the_later_of_two_rows_wins_and_markers_are_not_lines(symfold, tmp_path):
    lines = pdb.line_table(0, 0x20, (8, 12), (0, 10), (0, 11), (16, 0xFEEFEE))
    path = written(tmp_path, pdb.write_pdb([pdb.Module("a.obj", 0, 0x20, pdb.procedure("f", 0, 0x20), lines)]))
    assert [frames[0][2] for frames in symbolize(symfold, path, [0x1000, 0x1008, 0x1010])] == [11, 12, 12]


def test_a_public_ends_with_its_contribution_and_names_its_trampoline(symfold, tmp_path):
    modules = [pdb.Module("* Linker *", 0, 0x10, pdb.trampoline(5, 0x20)), pdb.Module("a.obj", 0x20, 0x10)]
    path = written(tmp_path, pdb.write_pdb(modules, pdb.public("?run@Task@@QAEXXZ", 0x20)))
    assert functions(symfold, path, [0x1004, 0x1005, 0x102F, 0x1030]) == [None, "Task::run", "Task::run", None]


def test_an_address_map_moves_copies_and_drops_code(symfold, tmp_path):
    module = pdb.Module("a.obj", 0, 0x20, pdb.procedure("f", 0, 0x20), pdb.line_table(0, 0x20, (0, 1), (0x10, 2)))
    omap = [(0x5000, 0x1010), (0x5010, 0), (0x5020, 0x1000), (0x5030, 0x1040), (0x5040, 0x1010), (0x5050, 0)]
    path = written(tmp_path, pdb.write_pdb([module], pdb.public("bare", 0x40), omap))
    first, second, bare = [("f", "a.c", 1)], [("f", "a.c", 2)], [("bare", "", None)]
    assert symbolize(symfold, path, [0x1000, *range(0x5000, 0x5060, 0x10)]) == [[], second, [], first, bare, second, []]


def test_ngen_sections_follow_each_other_page_by_page(symfold, tmp_path):
    publics = pdb.public("A.First()", 0x10, section=2) + pdb.public("A.Second()", 0x40, section=2)
    path = written(tmp_path, pdb.write_pdb(publics=publics, section_sizes=[0x1001, 0x100]))
    assert functions(symfold, path, [0x300F, 0x303F, 0x30FF, 0x3100]) == [None, "A.First", "A.Second", None]


def test_an_inlinee_may_belong_to_another_module(symfold, tmp_path):
    imported, own_id = 0x80000001, 0x80001005
    tables = pdb.subsection(0xF7, pdb.pack("4I", 32, 2, 0, own_id))
    tables += pdb.subsection(0xF6, pdb.pack("4I", 0, imported, 0, 70)) + pdb.line_table(0, 0x20, (0, 5))
    modules = [
        pdb.Module("a.obj", 0, 0x20, pdb.procedure("f", 0, 0x20, pdb.inline_site(imported, 4, 2)), tables),
        pdb.Module("b.obj", 0x20, 0x20, subsections=pdb.subsection(0xF8, pdb.pack("II", own_id, 0x1064))),
    ]
    ids = pdb.record(0x1601, bytes(8) + b"filler\0") * 100
    ids += pdb.record(0x1602, pdb.pack("I4x", 0x1000) + b"{dtor}\0")
    types = pdb.record(0x1504, pdb.pack("16xHI", 0x8004, 70000) + b"ns::Box<ns::Item>\0")
    path = written(tmp_path, pdb.write_pdb(modules, ids=ids, types=types, strings=b"B.OBJ\0"))
    assert symbolize(symfold, path, [0x1005]) == [[("ns::Box<ns::Item>::~Box<ns::Item>", "a.c", 70), ("f", "a.c", 5)]]


def test_a_damaged_module_falls_back_on_publics_and_is_read_only_when_hit(symfold, tmp_path):
    modules = [
        pdb.Module("a.obj", 0, 0x20, pdb.procedure("sound", 0, 0x20)),
        pdb.Module("b.obj", 0x20, 0x20, pdb.procedure("lost", 0x20, 0x20)[:-8]),
    ]
    path = written(tmp_path, pdb.write_pdb(modules, pdb.public("fallback", 0x20)))
    assert "damaged" not in symfold.run("symbolize", path, "1000").stderr
    assert "damaged modules" in symfold.run("symbolize", path, "1020").stderr
    assert functions(symfold, path, [0x1000, 0x1020]) == ["sound", "fallback"]


def test_damaged_publics_leave_the_procedures(symfold, tmp_path):
    module = pdb.Module("a.obj", 0, 0x40, pdb.procedure("sound", 0, 0x20))
    path = written(tmp_path, pdb.write_pdb([module], pdb.public("first", 0x20) + pdb.public("lost", 0x30)[:-8]))
    assert "public symbols are damaged" in symfold.run("symbolize", path, "1000").stderr
    assert functions(symfold, path, [0x1000, 0x1030]) == ["sound", None]


@pytest.mark.parametrize("content, cause", [
    (b"BSJB" + bytes(100), "portable PDB"),
    (b"Microsoft MSFZ Container\r\n\x1aALD\0\0" + bytes(100), "MSFZ"),
    (pdb.write_pdb([pdb.Module("Program", 0, 2)]), "no native code"),
    (pdb.write_pdb(publics=pdb.public("f", 0))[:-1], "cut short"),
], ids=["portable", "msfz", "managed", "cut"])
def test_a_pdb_that_cannot_be_used_says_why(symfold, tmp_path, content, cause):
    message = symfold.run("symbolize", written(tmp_path, content), "1000", status=1).stderr
    assert cause in message and "made.pdb" in message


def test_a_reordered_pdb_agrees_with_what_dia_made_of_it(symfold, tmp_path):
    text = unpacked("omap_reorder_bbs.sym", tmp_path)
    addresses = [int(start, 16) for start in re.findall(r"^([0-9a-f]+) [1-9a-f]\w* \d+ \d+$", text.read_text(), re.M)]
    ours = symbolize(symfold, unpacked("omap_reorder_bbs.pdb", tmp_path), addresses)
    pairs = zip(ours, symbolize(symfold, text, addresses))
    same = sum([frame[1:] for frame in a] == [frame[1:] for frame in b] != [] for a, b in pairs)
    assert same == len(addresses) > 1000


@pytest.mark.parametrize("name", ["WriteArgument", "softokn3", "crash", "dump_syms_regtest64", "basic32-min"])
def test_every_procedure_agrees_with_llvm_pdbutil(symfold, tmp_path, name):
    path = unpacked(f"{name}.pdb", tmp_path)
    dump = check_call(tool("llvm-pdbutil"), "dump", "-section-headers", "-symbols", path)
    sections = [int(address, 16) for address in re.findall(r"(\w+) virtual address", dump)]
    expected = defaultdict(set)  # folded code has several names
    for procedure, section, offset, size in re.findall(r"PROC32.*? `(.*)`\n.*addr = (\d+):(\d+), .* = (\d+)", dump):
        for inside in (0, int(size) - 1) if 0 < int(section) <= len(sections) and int(size) else ():
            expected[sections[int(section) - 1] + int(offset) + inside].add(procedure)
    found = functions(symfold, path, expected, "--no-demangle")
    assert len(found) > 50
    assert [(ours, theirs) for ours, theirs in zip(found, expected.values()) if ours not in theirs] == []


@pytest.mark.parametrize("name", ["crash.pdb", "omap_reorder_bbs.pdb", "ShowSSEConfig.pd_"])
def test_cut_and_damaged_copies_end_cleanly(symfold, tmp_path, name):
    whole = (unpacked(name, tmp_path) if name.endswith("b") else corpus(f"pdb/{name}")).read_bytes()
    addresses = "\n".join(map(hex, range(0x1000, 0x4000, 61)))
    for size in 20, 600, len(whole) // 2, len(whole) - 1:
        assert "made.pdb" in symfold.run("symbolize", written(tmp_path, whole[:size]), "1000", status=1).stderr
    chance = random.Random(name)
    for count in 3, 30, 300, 3000:
        damaged = bytearray(whole)
        for _ in range(count):
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
        done = symfold.run("symbolize", written(tmp_path, damaged), "--cache", tmp_path / str(count),
                           stdin=addresses, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "made.pdb" in done.stderr), done.stderr


def test_breakpad_inlines_from_a_real_file(symfold, tmp_path):
    frames, = symbolize(symfold, unpacked("macos-inlines.sym", tmp_path), [0xD6A])
    assert [frame[0].split("::")[-1] for frame in frames] == ["Close", "~MinidumpFileWriter"]
    assert frames[-1][1:] == ("minidump_file_writer.cc", 101)


def test_each_inline_record_of_a_real_file_is_found_at_its_depth(symfold, tmp_path):
    path, names, calls = unpacked("macos-inlines.sym", tmp_path), {}, defaultdict(dict)
    for kind, number, *rest in (line.split(" ") for line in path.read_text().splitlines()):
        if kind == "INLINE_ORIGIN":
            names[number] = " ".join(rest)
        for start, size in zip(rest[3::2], rest[4::2]) if kind == "INLINE" else ():
            for address in range(int(start, 16), int(start, 16) + int(size, 16)):
                calls[address][int(number)] = (names[rest[2]], int(rest[0]))
    assert len(calls) > 10000
    for levels, frames in zip(calls.values(), symbolize(symfold, path, calls, "--no-demangle")):
        found = [(callee[0], caller[2] or 0) for callee, caller in zip(frames, frames[1:])]
        assert found[::-1] == [levels[depth] for depth in sorted(levels)]


@pytest.mark.parametrize("head", [
    "MODULE windows x86 {zeros} {name}.dll\nINFO CODE_ID 63CF13F21F000 {name}.dll",
    "MODULE windows x86 {zeros} {name}.dll", "MODULE Linux x86 {zeros} {name}.so"])
def test_an_id_of_zeros_is_no_identity(symfold, tmp_path, head):
    for name in "first", "second":
        path = written(tmp_path, f"{head}\nFUNC 10 8 0 {name}\n".format(zeros="0" * 33, name=name).encode())
        symfold.run("cache", "add", path)
        assert functions(symfold, path, [0x10]) == [name]
    assert [row["kind"] for row in symfold.json("cache", "list")["rows"]].count("breakpad") == 2


def test_a_breakpad_file_names_an_image_that_has_no_pdb(symfold, tmp_path):
    etl = Etl()
    etl.process(0, 100, "app.exe")
    etl.thread(0, 100, 101)
    etl.image(0, 100, 0x10000000, 0x1F000, r"C:\app\mingw.dll", timestamp=0x63CF13F2)
    etl.sample(1000, 101, 0x10000010)
    head = f"MODULE windows x86 {'0' * 33} mingw.dll\nINFO CODE_ID 63CF13F21F000 mingw.dll"
    symfold.run("cache", "add", written(tmp_path, f"{head}\nFUNC 10 8 0 work\n".encode()))
    assert list(symfold.folded(etl.write(tmp_path / "trace.etl"), "--root", "none")) == ["work"]


def test_a_breakpad_file_answers_for_itself_and_functions_replace_publics(symfold, tmp_path):
    def sym(record):
        return written(tmp_path, f"MODULE windows x86 {'1' * 33} a.pdb\n{record}\n".encode())

    for record, name in ("PUBLIC 10 0 public", "public"), ("FUNC 10 8 0 full", "full"), ("PUBLIC 10 0 public", "full"):
        symfold.run("cache", "add", sym(record))
        assert name in symfold.text("symbolize", "--id", f"a.pdb/{'1' * 33}", "10")
    assert functions(symfold, sym("FUNC 10 8 0 dumped_again"), [0x10]) == ["dumped_again"]


def test_decorated_names_agree_with_llvm_undname(symfold, tmp_path):
    names = set()
    for packed in corpus("pdb").glob("*.pdb.zst"):
        if not packed.name.startswith("portable"):
            dump = check_call(tool("llvm-pdbutil"), "dump", "-publics", unpacked(packed.stem, tmp_path))
            names.update(re.findall(r"`(\?.*)`\n.*flags = .*function", dump))
    names = sorted(names)
    listing = tmp_path / "names.sym"
    listing.write_text(f"MODULE windows x86 {'1' * 33} names.pdb\n" + "".join(
        f"FUNC {address:x} 1 0 {name}\n" for address, name in enumerate(names)))
    ours = functions(symfold, listing, range(len(names)), "--signatures")
    theirs = check_call(tool("llvm-undname"), input="\n".join(names) + "\n").split("\n")[1::3]
    # The whole name and its parameters come right after the calling convention.
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if f"call {a}" not in b and f"cdecl {a}" not in b]
    print(f"{len(names) - len(differing)} of {len(names)} agree")
    assert len(names) > 1500 and len(differing) <= len(names) / 100, differing
