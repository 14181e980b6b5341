"""symfold started as llvm-symbolizer and as addr2line, beside the real tools and under their real callers."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from builds import IndexerWatch, build, install
from coprocess import coprocess
from harness import BINARY, PROGRAMS, ROOT, check_call, go, perf_record, tool
from pprof_writer import message

sys.path.insert(0, str(ROOT / "bench"))
import drop_in  # noqa: E402


@pytest.fixture(scope="session")
def links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drop-in")
    for name in drop_in.FLAGS:
        drop_in.link_as(name, BINARY, folder)
    return folder


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Both of Debian 12's tools misread parts of gcc's DWARF 5."""
    return build(tmp_path_factory.mktemp("app") / "app", "-gdwarf-4")


def run(symfold, *words, stdin="", status=0, env=None):
    done = subprocess.run(list(map(str, words)), input=stdin, capture_output=True, text=True,
                          env=symfold.env | (env or {}))
    assert done.returncode == status, done.stderr
    return done


def assert_same(symfold, links, name, *arguments, stdin=""):
    """With a partial index, with a whole one that is new, and with the stored one."""
    expected = run(symfold, tool(name), *arguments, stdin=stdin).stdout
    for _ in range(3):
        assert run(symfold, links / name, *arguments, stdin=stdin).stdout == expected
    return expected


def start_of(path, name):
    return int(re.search(rf"(\w+) . {name}\n", check_call(tool("nm"), path))[1], 16)


@pytest.mark.parametrize("flags", [
    "", "--no-inlines", "-aps", "--verbose", "--output-style=GNU", "--output-style=GNU --no-inlines",
    "--functions=none", "--inlining -demangle=false --output-style=JSON", "--demangle --default-arch=x86_64",
])
def test_llvm_symbolizer_s_input_and_output(symfold, links, app, flags):
    lines = [f"{app.whole} {app.address:#x}", f'CODE "{app.whole}" {app.address}', f"{app.whole} 0", "junk", "",
             f"DATA {app.whole} {start_of(app.whole, '_IO_stdin_used') + 1:#x}", f"DATA {app.whole} 0x0",
             *(f"{app.whole} {start_of(app.whole, name):#x}" for name in ("_start", "frame_dummy"))]
    output = assert_same(symfold, links, "llvm-symbolizer", *flags.split(), stdin="\n".join(lines) + "\n")
    assert "_IO_stdin_used" in output and "three_to_one.c" in output


def test_llvm_symbolizer_s_arguments(symfold, links, app):
    assert "heavy" in assert_same(symfold, links, "llvm-symbolizer", "--output-style=JSON", f"--obj={app.whole}",
                                  hex(app.address), "0")
    assert "heavy" in assert_same(symfold, links, "llvm-symbolizer", "-e", app.whole, "--adjust-vma=0x1000",
                                  hex(app.address + 0x1000))
    assert assert_same(symfold, links, "llvm-symbolizer", "absent 0x1") == "??\n??:0:0\n\n"


@pytest.mark.parametrize("flags", ["", "-i -f", "-a -i -f", "-Cpafis", "--functions --demangle"])
def test_addr2line_s_input_and_output(symfold, links, app, flags):
    lines = [f"{app.address:016x}", ",", hex(app.address), "ffffffffffffffff", "0", "", "heavy+4", "main",
             *(f"{start_of(app.whole, name):x}" for name in ("_start", "frame_dummy"))]
    output = assert_same(symfold, links, "addr2line", *flags.split(), "-e", app.whole, stdin="\n".join(lines) + "\n")
    assert "three_to_one.c" in output


def test_addr2line_answers_perf_s_sentinels_at_once(symfold, links, app):
    """Since Linux 6.5 perf gives -a, and first sends a comma to learn whose addr2line it has."""
    sentinel = "0x0000000000000000\n??\n??:0\n"
    with coprocess([links / "addr2line", "-e", app.whole, "-a", "-i", "-f"], symfold.env) as ask:
        assert ask(",\n", "??:0\n") == sentinel
        for _ in range(3):
            assert ask(f"{app.address:016x}\n,\n", sentinel).split("\n")[1:4:2] == ["stir", "heavy"]


@pytest.mark.parametrize("name, arguments, status, complaint", [
    ("addr2line", "-j .text", 2, "'-j' is not supported"),
    ("addr2line", "--demangle=gnat", 2, "'--demangle=gnat' is not supported"),
    ("addr2line", "-e", 2, "needs a value"),
    ("addr2line", "-e absent 1", 1, "absent: cannot open"),
    ("addr2line", "@flags", 2, "@FILE"),
    ("llvm-symbolizer", "--relativenames", 2, "'--relativenames' is not supported"),
    ("llvm-symbolizer", "--functions=short", 2, "'--functions=short' is not supported"),
    ("llvm-symbolizer", "--print-source-context-lines=3", 2, "is not supported"),
])
def test_what_cannot_be_honoured_is_refused(symfold, links, name, arguments, status, complaint):
    assert complaint in run(symfold, links / name, *arguments.split(), status=status).stderr


def test_symbols_come_from_the_symbol_path_and_the_cache(symfold, links, tmp_path, app):
    expected = run(symfold, tool("llvm-symbolizer"), "-e", app.whole, hex(app.address)).stdout
    ours = [links / "llvm-symbolizer", "-e", app.stripped, hex(app.address)]
    assert run(symfold, *ours).stdout == "??\n??:0:0\n\n"
    install(app.debug, tmp_path / f"store/.build-id/{app.id[:2]}/{app.id[2:]}.debug")
    elsewhere = {"SYMFOLD_SYMBOLS": str(tmp_path / "store"), "SYMFOLD_CACHE": str(tmp_path / "other")}
    assert run(symfold, *ours, env=elsewhere).stdout == expected

    symfold.run("cache", "add", app.whole)
    assert not list(symfold.cache.rglob("index-details-*"))
    assert run(symfold, *ours).stdout == expected
    indexers = IndexerWatch(symfold, tmp_path)
    assert run(symfold, links / "llvm-symbolizer", f"BUILDID:{app.id} {app.address:#x}").stdout == expected
    assert "heavy" in symfold.text("symbolize", "--id", app.id, hex(app.address)) and not indexers.take_pids()
    symfold.run("cache", "verify")


def test_an_ordinary_index_serves_when_its_files_are_gone(symfold, links, app):
    symfold.run("cache", "add", app.whole)
    for path in symfold.cache.rglob("binary.*"):
        path.unlink()
    lines = run(symfold, links / "llvm-symbolizer", "--build-id", app.id, hex(app.address)).stdout.split("\n")
    assert lines[0:3:2] == ["stir", "heavy"] and re.search(r"three_to_one.c:[1-9]\d*:0$", lines[1])


@pytest.mark.parametrize("recipe", [
    "gcc -O2 -gdwarf-4 ../../examples/demo/spell.c", "clang++ -O2 -gdwarf-4 shapes.cpp", "rustc -O -g words.rs",
])
def test_the_bytes_are_those_of_the_real_tools(tmp_path, recipe):
    compiler, *flags, source = recipe.split()
    check_call(tool(compiler), *flags, PROGRAMS / source, "-o", tmp_path / "app")
    for name in drop_in.FLAGS:
        tool(name)
        result = drop_in.compare(name, BINARY, tmp_path / "app", 500)
        assert result.percent >= drop_in.LEAST_PERCENT, result.examples


def test_names_are_spelt_as_each_tool_spells_them(symfold, links, tmp_path):
    names = ["_ZZ4bestIiEdRKT_ENKUlvE_clEv", "_ZZ4bestIiET_vENKUliE0_clEi.cold", "_ZZ4abEciENKUlvE_clEv",
             "_Z4takeDn", "_ZlsI1AEvT_", "_ZN1AUt0_3runEv.isra.0", "_ZN4core3fmt5write17h0123456789abcdefE.llvm.12",
             "_ZN3a..b3run17h0123456789abcdefE", "_RNvC4shop5total", "_Z3badI", "_Z4sortIiZ4mainEUlT_E_EvS0_",
             "_Z1fIiENSt9enable_ifIXsrSt8is_arrayIT_E5valueEvE4typeEv",
             "_Z1gIiENSt9enable_ifIXsrNSt1aIT_E1bE5valueEvE4typeEv"]
    (tmp_path / "names.s").write_text("".join(f".type {name}, %function\n{name}: nop\n.size {name}, .-{name}\n"
                                              for name in names))
    check_call(tool("gcc"), "-shared", "-nostdlib", tmp_path / "names.s", "-o", tmp_path / "lib.so")
    addresses = [hex(start_of(tmp_path / "lib.so", re.escape(name))) for name in names]
    assert "{lambda()#1}" in assert_same(symfold, links, "addr2line", "-Cfe", tmp_path / "lib.so", *addresses)
    assert "double best<int>(int const&)::'lambda'()" in assert_same(
        symfold, links, "llvm-symbolizer", "-e", tmp_path / "lib.so", *addresses)


@pytest.mark.parametrize("name", drop_in.FLAGS)
def test_under_address_sanitizer(symfold, links, sanitized, name):
    def report(symbolizer):
        text = run(symfold, sanitized, status=99, env={"ASAN_SYMBOLIZER_PATH": str(symbolizer)}).stderr
        # binutils 2.40 gives the wrong file for this function, which is in a header of glibc.
        text = re.sub(r"(in __libc_start_call_main) \S+:(\d+)$", r"\1 \2", text, flags=re.MULTILINE)
        return re.findall(r"^(?: +#\d+ 0x\w+ |SUMMARY: |the variable is )(.*)", text, re.MULTILINE)

    ours = report(links / name)
    assert ours == report(tool(name))
    assert any("in shop::total(short const*, int) " in line for line in ours)
    assert ("totals" in ours) == (name == "llvm-symbolizer")


def test_under_perf_script(symfold, links, tmp_path):
    app = tmp_path / "spell"
    check_call(tool("gcc"), "-O2", "-gdwarf-4", ROOT / "examples/demo/spell.c", "-o", app)
    trace = perf_record(tmp_path / "perf.data", app, options=("--call-graph=dwarf,2048", "-F200", "--all-user"))
    # Started by a path, perf would put its own folder first on PATH.
    script = ["perf", "script", "-i", trace, "--inline", "-F", "ip,sym,srcline"]

    def frames(*folders):
        """Only the program's own, since binutils 2.40 puts some of glibc's lines in the wrong file."""
        text = run(symfold, *script, env={"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}).stdout
        return re.findall(r".*\n  spell.c:.*", text)

    ours = frames(links)
    assert list(symfold.cache.rglob("index-details-*")), "this perf does not start addr2line"
    assert ours == frames() and len(ours) > 10


@pytest.fixture(scope="module")
def pprof(tmp_path_factory):
    """Only Go's own commands may import its copy of pprof, so an overlay makes ours one of them."""
    folder = tmp_path_factory.mktemp("pprof")
    commands = go("env", "GOROOT").strip() + "/src/cmd"
    overlay = {"Replace": {f"{commands}/plainpprof/main.go": str(PROGRAMS / "pprof/main.go")}}
    (folder / "overlay.json").write_text(json.dumps(overlay))
    go("build", "-overlay", folder / "overlay.json", "-ldflags=-s -w", "-o", folder / "pprof", "./plainpprof",
       cwd=commands)
    return folder / "pprof"


@pytest.mark.parametrize("name", drop_in.FLAGS)
def test_under_pprof(symfold, links, tmp_path, app, pprof, name):
    offset, address, size = app.code
    base = 0x550000
    (tmp_path / "cpu.pprof").write_bytes(message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, 1), (2, 6))),
        (3, message((1, 1), (2, base + address), (3, base + address + size), (4, offset), (5, 3))),
        (4, message((1, 1), (2, 1), (3, base + app.address))),
        *((6, text.encode()) for text in ["", "samples", "count", str(app.whole)]),
    ))

    def locations(symbolizer):
        """pprof takes the first of the two tools that it finds."""
        folder = tmp_path / "tools"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / name).symlink_to(symbolizer)
        text = run(symfold, pprof, "-raw", "-symbolize=local", tmp_path / "cpu.pprof", env={"PATH": str(folder)}).stdout
        return text[text.index("Locations"):]

    ours = locations(links / name)
    assert ours == locations(tool(name)) and re.search(r"stir \S+three_to_one.c:\d+.*\n +heavy ", ours)
    assert symfold.cache.exists()
