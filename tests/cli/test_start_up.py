"""Large libraries are loaded on first use, so a run that needs none of them works without them."""

import re
import zipfile

import pytest
from harness import BINARY
from servers import MockServer
from symbol_files import PDB, failure, look_up


@pytest.fixture
def broken(tmp_path):
    """An environment in which the dynamic linker finds an empty file for each of them."""
    folder = tmp_path / "lib"
    folder.mkdir()
    sonames = set(re.findall(rb"lib(?:curl|zip|microhttpd|capstone)[-\w]*\.so\.\d+", BINARY.read_bytes()))
    assert len(sonames) == 4
    for soname in sonames:
        (folder / soname.decode()).touch()
    return {"LD_LIBRARY_PATH": str(folder)}


def test_a_plain_run_needs_none(symfold, broken):
    assert symfold.folded("-", stdin="a;b 2\n", env=broken) == {"a;b": 2}


def test_a_zip_and_the_viewer_name_the_library_that_they_lack(symfold, broken, tmp_path):
    with zipfile.ZipFile(tmp_path / "trace.zip", "w") as archive:
        archive.writestr("app.folded", "a;b 2\n")
    message = symfold.run("top", tmp_path / "trace.zip", env=broken, status=1).stderr
    assert re.search(r"trace.zip: a zip file needs libzip\.so\.\d+, which could not be loaded: .*/lib/libzip", message)
    assert "needs libzip" in symfold.run("cache", "export", "-o", tmp_path / "out.zip", env=broken, status=1).stderr
    assert "the viewer needs libmicrohttpd" in symfold.run("serve", "-", stdin="a 1\n", env=broken, status=1).stderr


def test_a_server_that_could_not_be_asked_is_not_remembered_as_lacking_the_file(symfold, broken):
    with MockServer({f"/{PDB.key}": PDB.content}) as server:
        assert "HTTP needs libcurl" in failure(symfold, PDB, "--symbols", server.url, env=broken)
        assert look_up(symfold, PDB, "--symbols", server.url) == PDB.function
