"""Stores of every layout: in directories, and on debuginfod, nginx and SeaweedFS."""

import shutil
import subprocess
from pathlib import Path

import pytest
import servers
from harness import check_call, tool
from symbol_files import PDB, failure, look_up, put, stored, tree


@pytest.fixture
def network(symfold):
    with servers.Namespace() as network:
        network.admit(symfold)
        yield network


def cabinet(directory, content):
    put(directory / "member", content)
    check_call(tool("gcab"), "-cz", "packed.cab", "member", cwd=directory)
    return (directory / "packed.cab").read_bytes()


def functions_of(symfold, trace, *options, **run_options):
    return {stack.split(";")[-1] for stack in symfold.folded(trace, *options, **run_options)}


@pytest.mark.parametrize("store, change, reason", [
    ("s3://builds", {"AWS_SECRET_ACCESS_KEY": "wrong-s3cret"}, "the secret key is wrong"),
    ("s3://builds", {"AWS_ACCESS_KEY_ID": "stranger"}, "the access key is unknown"),
    ("s3://builds", {"AWS_ACCESS_KEY_ID": ""}, "access denied"),
    ("s3://absent", {}, "no such bucket"),
])
def test_s3_refusals_are_explained_and_not_remembered(symfold, s3, store, change, reason):
    s3.network.admit(symfold)
    message = failure(symfold, PDB, "--symbols", store, env=s3.env | change)
    assert reason in message and "s3cret" not in message
    assert not stored(symfold)


@pytest.mark.parametrize("key", [
    PDB.key, PDB.key.lower(), f"De/{PDB.key}", "Demo.pdb", "demo.pdb", "dll/Demo.pdb", "symbols/exe/Demo.pdb",
    "DEMO.PDB", PDB.key.upper()])
def test_a_directory_is_searched_in_each_layout(symfold, tmp_path, key):
    put(tmp_path / "store" / key, PDB.content)
    if key.startswith("De/"):
        put(tmp_path / "store/index2.txt", b"")
    assert look_up(symfold, PDB, "--symbols", tmp_path / "store") == PDB.function
    assert not stored(symfold, "pdb")


def test_a_path_may_name_a_file_or_the_home_directory(symfold, tmp_path, libraries):
    file = put(tmp_path / "renamed", PDB.content)
    assert look_up(symfold, PDB, "--symbols", file) == PDB.function
    assert look_up(symfold, libraries[0], "--symbols", f"{file};{libraries[0].debug}") == libraries[0].function
    assert "no such directory" in failure(symfold, libraries[1], "--symbols", tmp_path / "mistyped")
    put(tmp_path / "home/store" / PDB.key, PDB.content)
    assert look_up(symfold, PDB, "--symbols", "srv*~/store", "--cache", tmp_path / "other") == PDB.function


def test_a_server_that_is_named_twice_is_asked_once(symfold, libraries):
    with servers.MockServer(answer=lambda handler: handler.reply(401)) as server:
        message = failure(symfold, libraries[0], "--symbols", f"debuginfod*{server.url}/",
                          env={"DEBUGINFOD_URLS": server.url})
    assert (len(server.requests), message.count("gave up")) == (1, 1)


def test_a_file_that_is_pruned_while_in_use_still_gives_its_names(symfold, libraries):
    def prune_after_the_debug_file(handler):
        if handler.path.endswith("/executable"):
            pruned.append(symfold.run("cache", "prune", "--max-size=0").stderr)
        handler.serve_file()

    pruned = []
    with servers.MockServer(libraries[0].files, prune_after_the_debug_file) as server:
        assert look_up(symfold, libraries[0], "--symbols", f"debuginfod*{server.url}") == libraries[0].function
    assert "removed 1 file" in pruned[0]


def test_a_local_pointer_is_followed(symfold, tmp_path):
    target = put(tmp_path / "elsewhere.bin", PDB.content)
    put((tmp_path / "store" / PDB.key).with_name("file.ptr"), b"PATH:%s\r\n" % bytes(target))
    assert look_up(symfold, PDB, env={"_NT_SYMBOL_PATH": f"srv*{tmp_path}/store"}) == PDB.function


def test_a_hit_is_copied_to_the_left_and_unpacked_only_in_the_leftmost_store(symfold, tmp_path):
    packed, packed_key = cabinet(tmp_path, PDB.content), PDB.key[:-1] + "_"
    put(tmp_path / "unusable", b"")
    with servers.MockServer({f"/{packed_key}": packed}) as server:
        path = "cache*{0}/all;{0}/plain;srv*{0}/near*{0}/unusable*{0}/far*{1}".format(tmp_path, server.url)
        assert look_up(symfold, PDB, "--symbols", path) == PDB.function
    assert tree(tmp_path / "all") == tree(tmp_path / "near") == {PDB.key: PDB.content}
    assert tree(tmp_path / "far") == {packed_key: packed}
    assert not (tmp_path / "plain").exists()


def test_options_come_before_the_variables_in_their_order(symfold, libraries):
    with servers.MockServer() as server:
        env = {name: f"{server.url}/{number}" for number, name in
               enumerate(["SYMFOLD_SYMBOLS", "_NT_ALT_SYMBOL_PATH", "_NT_SYMBOL_PATH", "DEBUGINFOD_URLS"], 2)}
        failure(symfold, libraries[0], "--symbols", f"{server.url}/0", "--symbols", f"{server.url}/1", env=env)
    assert "".join(dict.fromkeys(request.path[1] for request in server.requests)) == "012345"


def test_a_cached_public_pdb_gives_way_to_a_private_one(symfold, tmp_path):
    with servers.MockServer({f"/{PDB.key}": PDB.public_content}) as server:
        for _ in range(3):
            assert look_up(symfold, PDB, "--symbols", server.url) == "public_name"
        assert len(server.requests) == 1
        put(tmp_path / "private/Demo.pdb", PDB.content)
        assert look_up(symfold, PDB, "--symbols", f"{server.url};{tmp_path}/private") == PDB.function


def test_debuginfod_gives_the_names_of_a_trace(symfold, tmp_path, network, libraries, library_traces):
    first, second = libraries[:2]
    put(tmp_path / "served" / first.name, first.whole.read_bytes())
    with servers.debuginfod(network, tmp_path, tmp_path / "served", first.id) as url:
        env = {"DEBUGINFOD_URLS": url}
        assert "the limit of 1000 bytes" in failure(symfold, first, env=env | {"DEBUGINFOD_MAXSIZE": "1000"})
        rows = {row["name"]: row for row in symfold.json("fetch", library_traces[0], env=env)["rows"]}
        assert rows[first.name]["symbols"] and not rows[second.name]["symbols"]
        assert f"{url} (debug file): not found" in failure(symfold, second, env=env)

        # What elfutils' own client has downloaded is used too.
        env |= {"DEBUGINFOD_CACHE_PATH": str(tmp_path / "client")}
        check_call(*network.command(tool("debuginfod-find"), "debuginfo", first.id), env=symfold.env | env)
    assert {first.function, f"[{second.name}]"} <= functions_of(symfold, library_traces[0], "--offline")
    assert look_up(symfold, first, "--offline", "--cache", tmp_path / "empty", env=env) == first.function


def test_nginx_as_symsrv_and_breakpad_store_with_tls_and_a_password(symfold, tmp_path, network, certificate, libraries):
    root, library = tmp_path / "root", libraries[0]
    put(root / "symsrv" / PDB.key, PDB.content)
    put(root / "ssqp" / PDB.key.lower(), PDB.content)
    put(root / "ssqp/_.debug" / f"elf-buildid-sym-{library.id}/_.debug", library.debug.read_bytes())
    put(root / "tiers/index2.txt", b"")
    put(root / "tiers/De" / (PDB.key[:-1] + "_"), cabinet(tmp_path, PDB.content))
    put(root / "breakpad" / PDB.breakpad_key, PDB.breakpad_content)
    with servers.nginx(network, tmp_path, root, certificate, "me", "p@ss/word") as url:
        put((root / "pointer" / PDB.key).with_name("file.ptr"), f"PATH:{url}/symsrv/{PDB.key}".encode())
        trust = ("--ca-file", certificate.authority)
        with_login = url.replace("//", "//me:p%40ss%2Fword@")
        assert "TLS failed" in failure(symfold, PDB, "--symbols", f"srv*{with_login}/symsrv")
        assert "credentials are missing or wrong" in failure(symfold, PDB, "--symbols", f"srv*{url}/symsrv", *trust)
        assert not stored(symfold)

        for store in ("symsrv", "ssqp", "tiers", "pointer"):
            assert look_up(symfold, PDB, "--symbols", f"srv*{with_login}/{store}", *trust) == PDB.function
            shutil.rmtree(symfold.cache)
        assert look_up(symfold, library, "--symbols", f"srv*{with_login}/ssqp", *trust) == library.function
        put(tmp_path / "home/.config/symfold/credentials", f"{url} basic me:p@ss/word\n".encode())
        env = {"SYMFOLD_SYMBOLS": f"breakpad*{url}/breakpad", "CURL_CA_BUNDLE": str(certificate.authority)}
        assert look_up(symfold, PDB, env=env) == "breakpad_name"
    assert look_up(symfold, PDB, "--offline") == "breakpad_name"


def fill(symfold, tmp_path, libraries):
    """Adds a file of each kind, and gives what a store must then hold."""
    split, whole = libraries[:2]
    symfold.run("cache", "add", split.stripped, split.debug, whole.whole, put(tmp_path / "Demo.pdb", PDB.content),
                put(tmp_path / "Demo.sym", PDB.breakpad_content))
    expected = {PDB.key: PDB.content, PDB.breakpad_key: PDB.breakpad_content}
    for library, binary, debug in ((split, split.stripped, split.debug), (whole, whole.whole, whole.whole)):
        for key in (f"buildid/{library.id}/executable", f"{library.name}/elf-buildid-{library.id}/{library.name}"):
            expected[key] = binary.read_bytes()
        for key in (f"buildid/{library.id}/debuginfo", f"_.debug/elf-buildid-sym-{library.id}/_.debug"):
            expected[key] = debug.read_bytes()
    return expected


def test_a_pushed_directory_serves_other_tools(symfold, tmp_path, libraries):
    expected, store = fill(symfold, tmp_path, libraries), tmp_path / "store"
    assert "pushed 5 files" in symfold.run("cache", "push", store).stderr
    assert tree(store) == expected
    assert "pushed 0 files" in symfold.run("cache", "push", store).stderr
    env = symfold.env | {"DEBUGINFOD_URLS": f"file://{store}", "DEBUGINFOD_CACHE_PATH": str(tmp_path / "client")}
    found = check_call(tool("debuginfod-find"), "debuginfo", libraries[1].id, env=env)
    assert Path(found.strip()).read_bytes() == libraries[1].whole.read_bytes()


def test_a_damaged_file_is_neither_pushed_nor_exported(symfold, tmp_path, libraries):
    expected = fill(symfold, tmp_path, libraries)
    Path(stored(symfold, "pdb")[0]["path"]).write_bytes(PDB.content.replace(b"private", b"spoiled"))
    assert "its checksum is wrong" in symfold.run("cache", "push", tmp_path / "store", status=1).stderr
    assert tree(tmp_path / "store").keys() == expected.keys() - {PDB.key}
    assert "its checksum is wrong" in symfold.run("cache", "export", "-o", tmp_path / "out.zip").stderr
    symfold.run("cache", "import", tmp_path / "out.zip", "--cache", tmp_path / "other")


def test_a_push_that_fails_says_why(symfold, tmp_path, libraries):
    symfold.run("cache", "add", libraries[0].whole)
    assert "Not a directory" in symfold.run("cache", "push", put(tmp_path / "file", b""), status=1).stderr
    with servers.MockServer(answer=lambda handler: handler.reply(403)) as server:
        env = {"AWS_ENDPOINT_URL": server.url}
        assert "--offline" in symfold.run("cache", "push", "s3://bucket", "--offline", env=env, status=2).stderr
        assert not server.requests
        assert "access denied" in symfold.run("cache", "push", "s3://bucket", env=env, status=1).stderr


@pytest.mark.parametrize("errors, status", [(2, 0), (3, 1)])
def test_an_upload_is_sent_whole_again_after_a_server_error(symfold, tmp_path, errors, status):
    uploads = []

    def answer(handler):
        if handler.command != "PUT":
            return handler.serve_file()
        uploads.append(handler.body)
        handler.reply(500 if len(uploads) <= errors else 200)

    symfold.run("cache", "add", put(tmp_path / "Demo.pdb", PDB.content))
    with servers.MockServer(answer=answer) as server:
        done = symfold.run("cache", "push", "s3://bucket", env={"AWS_ENDPOINT_URL": server.url}, status=status)
    assert uploads == [PDB.content] * 3
    assert ("HTTP 500" if status else "pushed 1 file") in done.stderr


def test_a_push_keeps_to_a_buckets_two_tiers(symfold, tmp_path):
    def answer(handler):
        handler.reply(200) if handler.command == "PUT" else handler.serve_file()

    symfold.run("cache", "add", put(tmp_path / "Demo.pdb", PDB.content))
    with servers.MockServer({"/bucket/index2.txt": b""}, answer) as server:
        symfold.run("cache", "push", "s3://bucket", env={"AWS_ENDPOINT_URL": server.url})
    assert [request.path for request in server.requests if request.method == "PUT"] == [f"/bucket/De/{PDB.key}"]


def test_s3_takes_a_push_and_gives_it_back(symfold, tmp_path, s3, libraries):
    s3.network.admit(symfold)
    symfold.env |= s3.env
    expected, store = fill(symfold, tmp_path, libraries), "s3://builds/c++ symbols"
    servers.push_to_seaweedfs(symfold, store)
    assert "pushed 0 files" in symfold.run("cache", "push", store).stderr
    for key, content in expected.items():
        url = f"builds/c++ symbols/{key}".replace("+", "%2B").replace(" ", "%20")
        assert subprocess.check_output(s3.curl(url)) == content

    shutil.rmtree(symfold.cache)
    for module in (PDB, *libraries[:2]):
        assert look_up(symfold, module, "--symbols", store) == module.function
    assert "not found" in failure(symfold, libraries[2], "--symbols", store)
    assert stored(symfold, "miss")


def test_s3_keys_come_from_a_profile_and_its_token_is_signed(symfold, tmp_path):
    put(tmp_path / "home/.aws/credentials", b"[default]\naws_access_key_id = no\n"
        b"[ci]\naws_access_key_id = KEY\naws_secret_access_key = s3cret\naws_session_token = TOKEN\n")
    with servers.MockServer({f"/bucket/{PDB.key}": PDB.content}) as server:
        env = {"AWS_ENDPOINT_URL_S3": server.url, "AWS_PROFILE": "ci", "AWS_REGION": "eu-west-1"}
        assert look_up(symfold, PDB, "--symbols", "s3://bucket", env=env) == PDB.function
    headers = server.requests[0].headers
    assert (headers["x-amz-security-token"], headers["x-amz-content-sha256"]) == ("TOKEN", "UNSIGNED-PAYLOAD")
    for part in ("Credential=KEY/", "/eu-west-1/s3/aws4_request", "x-amz-content-sha256", "x-amz-security-token"):
        assert part in headers["Authorization"]
