"""Real recordings keep their names, and gain no wrong ones, as their files change or go."""

import re
import shutil
import zipfile

import pytest
from builds import build_id_of, compile_app, install
from harness import SANITIZED, check_call, parse_folded, perf_record, tool
from servers import MockServer

RECORDINGS = {"build id table": (), "build ids in mappings": ("--buildid-mmap",), "no build ids": ("--no-buildid",)}


def record(directory, program, *options, rounds=1000):
    return perf_record(directory / "perf.data", program, rounds, options=("-g", *options), event="cpu-clock:u")


@pytest.mark.parametrize("kind", RECORDINGS)
def test_work_splits_three_to_one_and_a_rebuild_gives_no_wrong_name(symfold, tmp_path, kind):
    program = compile_app(tmp_path / "bin/app")
    trace = record(tmp_path, program, *RECORDINGS[kind], rounds=8000)
    top = symfold.json("top", trace, "-n", 0)
    rows = {row["name"]: row for row in top["rows"]}
    heavy, light = rows["heavy"]["inclusive"], rows["light"]["inclusive"]
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.05)
    assert rows["stir"]["exclusive"] > 0.9 * top["total"]
    assert "heavy;stir_[i] " in symfold.text("folded", trace, "--annotate", "--cache", tmp_path / "second")

    compile_app(program, "-DPREFIX=wrong_")
    done = symfold.run("folded", trace)
    assert b"wrong_" not in done.stdout and b"[app] " in done.stdout
    assert re.search("no name: app .*(another build|replaced|newer)", done.stderr)


@pytest.mark.parametrize("link", ["--build-id", "--build-id=none"])
def test_fetch_keeps_a_trace_with_no_ids_readable_after_a_rebuild(symfold, tmp_path, link):
    program = compile_app(tmp_path / "bin/app", f"-Wl,{link}")
    trace = record(tmp_path, program, "--no-buildid")
    before = symfold.text("folded", trace)
    symfold.run("fetch", trace)
    compile_app(program, "-DPREFIX=wrong_", f"-Wl,{link}")
    assert "heavy;stir" in before and symfold.text("folded", trace) == before

    # The manifest follows the trace's content, whatever its name or wrapper.
    symfold.run("cache", "export", trace, "-o", tmp_path / "symbols.zip")
    symfold.run("cache", "import", tmp_path / "symbols.zip", "--cache", tmp_path / "second")
    check_call(tool("gzip"), trace)
    packed = (tmp_path / "perf.data.gz").read_bytes()
    assert symfold.text("folded", "-", "--cache", tmp_path / "second", stdin=packed) == before


def test_export_takes_only_what_the_trace_needs(symfold, tmp_path, app, other_app):
    symfold.run("cache", "add", other_app.whole)
    symfold.run("cache", "export", app.trace(tmp_path / "perf.data", app.whole), "-o", tmp_path / "symbols.zip")
    members = " ".join(zipfile.ZipFile(tmp_path / "symbols.zip").namelist())
    assert app.id in members and other_app.id not in members


def sockets_opened(symfold, log, *args):
    # The leak checker, alone among the sanitizers, cannot work under ptrace.
    env = symfold.env | ({"ASAN_OPTIONS": "detect_leaks=0"} if SANITIZED else {})
    check_call(tool("strace"), "-f", "-e", "trace=%network", "-o", log, *symfold.command(*args), env=env)
    return re.findall(r"\bsocket(?:pair)?\(.*", log.read_text())


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_the_whole_story_gives_the_same_bytes_at_each_step(symfold, tmp_path, app, call_graph):
    program, log = install(app.whole, tmp_path / "bin/app"), tmp_path / "strace.log"
    trace = record(tmp_path, program, "--call-graph", call_graph, rounds=300)
    original = symfold.text("folded", trace, "--cache", tmp_path / "first")
    assert any(stack.endswith("heavy;stir") for stack in parse_folded(original))
    assert call_graph == "fp" or "main;heavy;stir" in original

    files = {f"/buildid/{build_id_of(program)}/{kind}": path.read_bytes()
             for kind, path in (("executable", app.stripped), ("debuginfo", app.debug))}
    shutil.rmtree(program.parent)
    assert "heavy" not in symfold.text("folded", trace)
    with MockServer(files) as server:
        served = "--symbols", f"debuginfod*{server.url}"
        assert not sockets_opened(symfold, log, "folded", trace, *served, "--offline") and not server.requests
        assert sockets_opened(symfold, log, "fetch", trace, *served)
        assert symfold.text("folded", trace, *served) == original
    assert symfold.text("folded", trace, *served, "--offline") == original

    archive, elsewhere = tmp_path / "symbols.zip", ("--cache", tmp_path / "empty")
    assert not sockets_opened(symfold, log, "cache", "export", trace, *served, "--offline", "-o", archive)
    shutil.rmtree(symfold.cache)
    symfold.run("cache", "import", archive, *elsewhere)
    assert not sockets_opened(symfold, log, "folded", trace, *served, *elsewhere, "--offline", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == original
