"""Caches and archives of every released format must always open. See scripts/make-cache-fixtures."""

import os
from types import SimpleNamespace

import pytest
from harness import FIXTURES, check_call
from symbol_files import PDB, look_up, put, stored

VERSION_1 = FIXTURES / "cache-1"
BREAKPAD = SimpleNamespace(id=f"other.pdb/{'C' * 33}", address="10")
SYMBOL_FILES = ("binary", "debug", "pdb", "pe", "breakpad")


def assert_names(symfold):
    assert symfold.folded(VERSION_1 / "perf.data", "--offline") == {"app;start;leaf;inlined": 3, "app;compiled": 2}
    assert (look_up(symfold, PDB), look_up(symfold, BREAKPAD)) == (PDB.function, "other_name")


def lines_in_app(symfold):
    frames = symfold.json("symbolize", "--id", "ab" * 20, "1000")["addresses"][0]["frames"]
    return [(frame["function"], frame["line"]) for frame in frames]


@pytest.fixture(params=["cache.tar.gz", "export.zip"])
def filled(request, symfold, tmp_path):
    if request.param == "export.zip":
        symfold.run("cache", "import", VERSION_1 / request.param)
    else:
        check_call("tar", "-xf", VERSION_1 / request.param, "-C", tmp_path)
    return symfold


def test_version_1_opens(filled):
    filled.run("cache", "verify")
    assert {row["kind"] for row in stored(filled)} >= {*SYMBOL_FILES, "index", "manifest", "side"}
    assert len(stored(filled)) == sum(not path.name.startswith("from-") for path in filled.cache.glob("*/*/*"))
    assert_names(filled)


def test_indexes_are_built_again_from_the_stored_files(filled):
    for row in stored(filled, "index"):
        os.unlink(row["path"])
    assert_names(filled)


def test_indexes_of_version_1_serve_alone(filled):
    for row in stored(filled, *SYMBOL_FILES):
        os.unlink(row["path"])
    assert all("-1." in row["path"] for row in stored(filled, "index"))
    assert_names(filled)
    assert lines_in_app(filled) == [("inlined", 2), ("leaf", 3)]


def test_indexes_of_version_2_serve_alone(symfold):
    symfold.run("cache", "import", FIXTURES / "index-2/export.zip")
    assert not stored(symfold, *SYMBOL_FILES) and all("-2." in row["path"] for row in stored(symfold, "index"))
    assert_names(symfold)
    assert lines_in_app(symfold) == [("inlined", 2), ("leaf", 3)]


def test_an_index_of_version_1_beats_a_newer_one_of_poorer_files(filled, tmp_path):
    binary = put(tmp_path / "app", next(filled.cache.glob("elf/*/binary.*")).read_bytes())
    for row in stored(filled, *SYMBOL_FILES):
        os.unlink(row["path"])
    other = "--cache", tmp_path / "other"
    filled.run("cache", "add", binary, *other)
    filled.run("cache", "export", "-o", tmp_path / "poorer.zip", *other)
    filled.run("cache", "import", tmp_path / "poorer.zip")
    assert len(list(filled.cache.glob("elf/*/index-names-[12].*"))) == 2
    assert_names(filled)


def test_the_digests_in_a_manifest_of_format_2_never_change(filled, tmp_path):
    put(tmp_path / "root/app", next(filled.cache.glob("elf/*/binary.*")).read_bytes())
    filled.run("fetch", VERSION_1 / "perf.data", "--sysroot", tmp_path / "root")
    text = f"symfold manifest 2\n{'ab' * 20} d032885d4a3a6333 - 0 0 {b'/app'.hex()}\n"
    assert {path.name.split(".")[0]: path.read_text() for path in filled.cache.glob("trace/*/manifest-*")} == {
        "manifest-00000000000f4628": text, "manifest-ff9a6034e4936091": text}
