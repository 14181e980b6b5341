"""Servers that misbehave, misses, and what becomes of secrets."""

import base64
import gzip
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from harness import SANITIZED, check_call, tool
from servers import Handler, MockServer, refusing_port, wait_until
from symbol_files import PDB, failure, look_up, put, stored, tree

OTHER_PDB = PDB.content.replace(bytes(range(16)), bytes(range(1, 17)))
PDB_FILES = {f"/{PDB.key}": PDB.content}
SECRET = "hunter2"


def all_files(libraries):
    return {path: content for library in libraries for path, content in library.files.items()}


def stall(handler):
    handler.server.closing.wait(60)


def stall_midway(handler):
    handler.begin(200, {"Content-Length": len(PDB.content)})
    handler.wfile.write(PDB.content[:2000])
    stall(handler)


def cut(headers):
    def answer(handler):
        handler.begin(200, headers | {"Connection": "close"})
        handler.wfile.write(PDB.content[:len(PDB.content) // 2])
    return answer


def endless(start, status=200, pause=0):
    def answer(handler):
        handler.begin(status, {"Connection": "close"})
        handler.wfile.write(start)
        while not handler.server.closing.wait(pause):
            handler.wfile.write(bytes(1 << 16))
    return answer


def reply(*args):
    return lambda handler: handler.reply(*args)


def pointer(text):
    return lambda handler: handler.reply(200, text) if handler.path.endswith("file.ptr") else handler.reply(404)


FAULTS = {
    "403": (reply(403), "access denied (HTTP 403)"),
    "429": (reply(429), "too many requests (HTTP 429)"),
    "429 for a day": (reply(429, b"", {"Retry-After": 86400}), "asks for a wait of 86400 s"),
    "500": (reply(500), "server error (HTTP 500)"),
    "stall": (stall, "stalled for 1 s", "--timeout=1"),
    "stall midway": (stall_midway, "stalled for 1 s", "--timeout=1"),
    "cut body": (cut({"Content-Length": len(PDB.content)}), "the connection was cut"),
    "cut body of no stated length": (cut({}), "PDB"),
    "endless noise": (endless(b""), "not a symbol file"),
    "endless PDB": (endless(PDB.content), "goes on far past the end of the file"),
    "endless ELF": (endless(Path(sys.executable).read_bytes()[:64]), "goes on far past the end of the file"),
    "endless Breakpad": (endless(PDB.breakpad_content), "larger than the limit of 8388608 bytes", "--max-download=8M"),
    "endless and slow": (endless(PDB.content, pause=0.05), "took more than 1 s", "--max-download-time=1"),
    "endless error page": (endless(b"", 400), "HTTP 400"),
    "huge stated length": (lambda handler: (handler.begin(200, {"Content-Length": 1 << 40}),
                                            handler.wfile.write(PDB.content)), "larger than the limit"),
    "gzip bomb": (reply(200, gzip.compress(PDB.content + bytes(9 << 20)), {"Content-Encoding": "gzip"}),
                  "larger than the limit", "--max-download=8M"),
    "redirect loop": (lambda handler: handler.reply(302, b"", {"Location": handler.path}), "too many redirects"),
    "login page": (reply(200, b"\n<!DOCTYPE html><title>Sign in</title>"), "web page, perhaps to ask for a login"),
    "empty body": (reply(200), "not a symbol file"),
    "wrong identity": (reply(200, OTHER_PDB), "another build (its id is 0403020106050807090A0B0C0D0E0F101)"),
    "damaged cabinet": (reply(200, b"MSCF" + bytes(100)), "cabinet"),
    "refusing pointer": (pointer(b"MSG: ask the\x1b owner"), "file.ptr refuses: ask the\ufffd owner"),
}


def limited(symfold, *args, **options):
    """Runs under a cap on memory, which sanitizers cannot bear, and on time."""
    outside = symfold.command
    cap = [] if SANITIZED else [tool("prlimit"), f"--as={1 << 30}", "--cpu=20"]
    symfold.command = lambda *words: [*cap, *outside(*words)]
    return failure(symfold, *args, timeout=50, **options)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_has_a_reason_and_leaves_nothing_in_the_way(symfold, fault):
    answer, reason, *options = FAULTS[fault]
    with MockServer(PDB_FILES, answer) as server:
        message = limited(symfold, PDB, "--symbols", server.url, *options)
        assert reason in message.split(f"{server.url} (PDB): ")[1].split("\n")[0]
        assert len(server.requests) <= 11
        assert not stored(symfold)
        server.answer = Handler.serve_file
        assert look_up(symfold, PDB, "--symbols", server.url) == PDB.function


def test_a_cabinet_that_claims_too_much_is_not_unpacked(symfold, tmp_path):
    put(tmp_path / "member", PDB.content)
    check_call(tool("gcab"), "-cz", "packed.cab", "member", cwd=tmp_path)
    cabinet = bytearray((tmp_path / "packed.cab").read_bytes())
    struct.pack_into("<I", cabinet, struct.unpack_from("<I", cabinet, 16)[0], 0x7F000000)  # the member's size
    with MockServer(answer=reply(200, cabinet)) as server:
        assert "more than the limit of 10000 times its size" in limited(symfold, PDB, "--symbols", server.url)


def test_a_server_cannot_point_at_a_local_file(symfold, tmp_path):
    local = put(tmp_path / "local.pdb", PDB.content)
    for answer in (pointer(b"PATH:%s" % bytes(local)), pointer(f"PATH:file://{local}".encode()),
                   reply(302, b"", {"Location": f"file://{local}"})):
        with MockServer(answer=answer) as server:
            assert "not an HTTP URL" in failure(symfold, PDB, "--symbols", server.url)


def test_a_miss_is_remembered_for_one_server_and_one_hour(symfold):
    def age_misses(seconds):
        for row in stored(symfold, "miss"):
            os.utime(row["path"], (time.time() - seconds,) * 2)

    with MockServer() as server, MockServer(PDB_FILES) as other:
        assert f"{server.url} (PDB): not found" in failure(symfold, PDB, "--symbols", server.url)
        for options, age, is_asked in (((), 0, False), ((), 3400, False), ((), 3700, True), ((), -86400, True),
                                       (("--retry-misses",), 0, True)):
            age_misses(age)
            server.requests.clear()
            message = failure(symfold, PDB, "--symbols", server.url, *options)
            assert (bool(server.requests), "--retry-misses" in message) == (is_asked, not is_asked)
        assert look_up(symfold, PDB, "--symbols", f"{server.url};{other.url}") == PDB.function


def test_a_miss_goes_when_a_retry_finds_the_file(symfold):
    with MockServer() as server:
        failure(symfold, PDB, "--symbols", server.url)
        server.files = PDB_FILES
        assert look_up(symfold, PDB, "--symbols", server.url, "--retry-misses") == PDB.function
    assert not stored(symfold, "miss")


def test_a_retry_waits_as_long_as_the_server_asks(symfold):
    def answer(handler):
        handler.reply(429, b"", {"Retry-After": 1}) if len(server.requests) == 1 else handler.serve_file()

    with MockServer(PDB_FILES, answer) as server:
        assert look_up(symfold, PDB, "--symbols", server.url) == PDB.function
    assert server.requests[1].time - server.requests[0].time >= 0.99


@pytest.mark.parametrize("answer, most_requests", [(stall, 8), (reply(401), 8), (reply(503), 30)])
def test_a_dead_server_is_given_up_once_and_the_next_is_used(symfold, libraries, library_traces, answer, most_requests):
    with MockServer(answer=answer) as dead, refusing_port() as port, MockServer(all_files(libraries)) as healthy:
        env = {"DEBUGINFOD_URLS": f"{dead.url} http://127.0.0.1:{port} {healthy.url}", "DEBUGINFOD_TIMEOUT": "2"}
        done = symfold.run("folded", library_traces[0], "--fetch-percent=0", env=env)
    assert all(f";{library.function} ".encode() in done.stdout for library in libraries)
    assert [done.stderr.count(f"gave up on {url}:") for url in (dead.url, f"http://127.0.0.1:{port}")] == [1, 1]
    assert len(dead.requests) <= most_requests


@pytest.mark.threads
def test_one_broken_link_does_not_end_the_server(symfold, libraries, library_traces):
    def answer(handler):
        broken = f"/{libraries[0].id}/" in handler.path
        handler.reply(302, b"", {"Location": f"http://127.0.0.1:{port}/"}) if broken else handler.serve_file()

    with refusing_port() as port, MockServer(all_files(libraries), answer) as server:
        done = symfold.run("modules", library_traces[0], "--fetch-percent=0", "--symbols", f"debuginfod*{server.url}")
    assert "gave up" not in done.stderr and f"it leads to http://127.0.0.1:{port}" in done.stdout.decode()
    assert len(stored(symfold, "debug")) == len(libraries) - 1


@pytest.mark.threads
def test_downloads_run_in_parallel_and_spare_light_modules(symfold, libraries, library_traces):
    four_at_once = threading.Event()

    def answer(handler):
        if len(server.requests) >= 4:
            four_at_once.set()
        handler.serve_file() if four_at_once.wait(20) else handler.reply(400)

    with MockServer(all_files(libraries), answer) as server:
        env = {"DEBUGINFOD_URLS": server.url}
        symfold.run("folded", library_traces[0], "--fetch-percent=90", env=env)
        symfold.run("fetch", library_traces[0], "--offline", env=env)
        assert not server.requests
        symfold.run("fetch", library_traces[0], env=env)
    assert {library.id for library in libraries} <= {row["id"] for row in stored(symfold, "debug")}


@pytest.mark.threads
def test_an_interrupt_ends_a_download_and_stores_nothing(symfold):
    with MockServer(answer=stall_midway) as server:
        command = symfold.command("symbolize", "--id", PDB.id, "0", "--symbols", server.url, "--timeout=600")
        process = subprocess.Popen(command, env=symfold.env)
        wait_until(lambda: server.requests, "the request")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) in (-signal.SIGINT, 128 + signal.SIGINT)
    assert list(tree(symfold.cache)) == ["symfold-cache-format"]


BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
# The symbol path, a file of secrets and its content, and the header that must arrive.
LOGINS = {
    "in the URL": ("http://me:{secret}@{host}", None, None, BASIC),
    "in the query": ("http://{host}?token={secret}", None, None, None),
    "basic": ("http://{host}", "credentials", "# A comment\nhttp://{host}/ basic me:{secret}", BASIC),
    "bearer": ("http://{host}", "credentials", "http://{host} bearer {secret}", f"Bearer {SECRET}"),
    "header": ("http://{host}", "credentials", "http://{host} header X-Key: {secret}", SECRET),
    "netrc": ("http://{host}", "home/.netrc", "machine 127.0.0.1 login me password {secret}", BASIC),
    "debuginfod": ("debuginfod*http://{host}", "headers", "X-Key: {secret}", SECRET),
}


@pytest.mark.parametrize("login", LOGINS)
def test_a_secret_reaches_its_server_and_nothing_else(symfold, tmp_path, libraries, login):
    path, file, content, header = LOGINS[login]
    library, absent = libraries[:2]

    def redirect(handler):
        if not (header in handler.headers.values() if header else handler.path.endswith(f"?token={SECRET}")):
            return handler.reply(401)
        handler.reply(302, b"", {"Location": f"{other.url}/{'found' if library.id in handler.path else 'lost'}"})

    with MockServer(answer=redirect) as server, MockServer({"/found": library.whole.read_bytes()}) as other:
        values = {"host": f"127.0.0.1:{server.server_port}", "secret": SECRET}
        for name in ("credentials", "headers"):
            put(tmp_path / name, b"")
        if file:
            put(tmp_path / file, content.format(**values).encode() + b"\n")
        symfold.env |= {"SYMFOLD_SYMBOLS": path.format(**values), "DEBUGINFOD_VERBOSE": "1",
                        "SYMFOLD_CREDENTIALS": str(tmp_path / "credentials"),
                        "DEBUGINFOD_HEADERS_FILE": str(tmp_path / "headers")}
        done = symfold.run("symbolize", "--id", library.id, library.address, "--format=json")
        assert library.function.encode() in done.stdout and look_up(symfold, library) == library.function
        seen = [done.stdout, done.stderr, failure(symfold, absent), tree(symfold.cache)]
    assert stored(symfold, "miss")
    seen += [(request.path, request.headers.items()) for request in other.requests]
    assert SECRET not in repr(seen) and BASIC not in repr(seen)


def test_credentials_go_only_to_the_url_that_they_name(symfold, tmp_path):
    with MockServer() as server:
        lines = f"{server.url[:-1]} bearer {SECRET}\n{server.url}/a bearer {SECRET}\n"
        failure(symfold, PDB, "--symbols", f"{server.url}/ab", "--credentials", put(tmp_path / "file", lines.encode()))
    assert server.requests and not any("Authorization" in request.headers for request in server.requests)


def test_malformed_settings_are_not_quoted(symfold, tmp_path):
    with refusing_port() as port:
        start = ("symbolize", "--id", PDB.id, "0", "--symbols")
        messages = [
            symfold.run(*start, f"srv*http://me:{SECRET}/x@127.0.0.1:{port}", status=2).stderr,
            symfold.run(*start, f"http://127.0.0.1:{port}", "--credentials", put(tmp_path / "file", SECRET.encode()),
                        status=2).stderr,
            failure(symfold, PDB, env={"_NT_SYMBOL_PATH": f"ftp://me:{SECRET}@127.0.0.1:{port}"}),
        ]
    for message, place in zip(messages, ("element 1", "file, line 1", "_NT_SYMBOL_PATH")):
        assert place in message and SECRET not in message


def test_tls_is_not_left_for_plain_http(symfold, certificate):
    with MockServer(PDB_FILES) as plain:
        with MockServer(None, reply(302, b"", {"Location": f"{plain.url}/{PDB.key}"}), certificate) as server:
            message = failure(symfold, PDB, "--symbols", server.url, "--ca-file", certificate.authority)
    assert "from HTTPS to plain HTTP" in message and not plain.requests


def test_proxies_are_used_as_the_environment_says(symfold, tmp_path, certificate):
    def relay(handler):
        if handler.headers["Proxy-Authorization"] != BASIC:
            return handler.reply(407)
        if handler.command == "GET":
            return handler.reply(200, PDB.content)
        handler.begin(200, {"Connection": "close"})
        with socket.create_connection(secure.server_address) as upstream:
            peers = {upstream: handler.connection, handler.connection: upstream}
            while data := (source := select.select(peers, [], [])[0][0]).recv(1 << 16):
                peers[source].sendall(data)

    secure = MockServer(PDB_FILES, certificate=certificate)
    with MockServer(answer=relay) as proxy, MockServer() as plain, secure:
        for variable, server in (("http_proxy", plain), ("https_proxy", secure)):
            options = ("--symbols", server.url, "--ca-file", certificate.authority, "--cache", tmp_path / variable)
            env = {variable: proxy.url.replace("//", f"//me:not-{SECRET}@")}
            message = failure(symfold, PDB, *options, env=env)
            assert "proxy" in message and "HTTP 407" in message and SECRET not in message
            env = {variable: proxy.url.replace("//", f"//me:{SECRET}@")}
            assert look_up(symfold, PDB, *options, env=env) == PDB.function
        assert not plain.requests and "Proxy-Authorization" not in secure.requests[0].headers
        proxy.requests.clear()
        failure(symfold, PDB, "--symbols", plain.url, env={"http_proxy": proxy.url, "no_proxy": "127.0.0.1"})
        assert plain.requests and not proxy.requests
