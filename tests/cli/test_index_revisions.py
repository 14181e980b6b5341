"""Indexes that an earlier release stored, whose names may be wrong."""

import ctypes
import struct

from builds import INLINED, IndexerWatch, build, install, leaves
from harness import check_call, tool

CHECKSUM_AT, DIRECTORY_AT, REVISION_IN_INFO = 16, 24, 2


class Hash128(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def xxh3_128(content):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    checksum.restype = Hash128
    return checksum(bytes(content), ctypes.c_size_t(len(content)))


def make_revision_0(symfold, right=b"", wrong=b""):
    """Turns the one stored index into one of revision 0, perhaps with a name replaced."""
    path, = symfold.cache.rglob("index-names-*")
    index = bytearray(path.read_bytes().replace(right, wrong))
    struct.pack_into("<H", index, struct.unpack_from("<Q", index, DIRECTORY_AT)[0] + REVISION_IN_INFO, 0)
    struct.pack_into("<Q", index, CHECKSUM_AT, xxh3_128(index[DIRECTORY_AT:]).low)
    path.unlink()
    # The last part of the name tells versions of an entry apart.
    path.with_suffix("." + "0" * 32).write_bytes(index)


def test_an_old_index_serves_until_its_file_is_at_hand(symfold, tmp_path):
    app = build(tmp_path / "build/app")
    path = install(app.whole, tmp_path / "bin/app")
    trace = app.trace(tmp_path / "traces/perf.data", path)
    assert [leaves(symfold, trace) for _ in range(2)] == [INLINED] * 2
    make_revision_0(symfold, b"heavy", b"label")
    path.unlink()
    assert leaves(symfold, trace) == "label;stir"

    install(app.whole, path)
    assert leaves(symfold, trace) == INLINED
    path.unlink()
    indexers = IndexerWatch(symfold, tmp_path)
    assert leaves(symfold, trace) == INLINED and not indexers.take_pids()


def test_an_old_index_of_an_arm64_module_names_nothing(symfold, tmp_path):
    build_id, module = "4d" * 20, tmp_path / "driver.ko"
    check_call(tool("aarch64-linux-gnu-gcc"), "-r", "-nostdlib", f"-Wl,--build-id=0x{build_id}", "-xc", "-", "-o",
               module, input="void work(void) {}")
    for _ in range(2):
        assert "work" in symfold.text("symbolize", module, "0")
    assert "work" in symfold.text("symbolize", "--id", build_id, "0")
    make_revision_0(symfold)
    assert b"work" not in symfold.run("symbolize", "--id", build_id, "0", status=None).stdout
