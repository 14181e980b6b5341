"""Where `annotate` finds source text, and when it refuses to show it."""

import hashlib
import json
import os
import shutil
import tarfile
import time
import uuid
import zipfile
from types import SimpleNamespace

import builds
import pdb_writer as pdb
import portable_pdb_writer as portable
import pytest
import servers
from etl_writer import Etl
from harness import PROGRAMS, check_call, perf_record, tool
from servers import MockServer
from symbol_files import put, stored
from test_dotnet_lines import GUID, MAIN_AT, METHODS, Runtime
from test_index_revisions import xxh3_128

TEXT = builds.SOURCE.read_text()
EDITED = "// A new first line.\n" + TEXT
COMPILERS = {"gcc": ["gcc"], "clang": ["clang", "-gdwarf-5"], "embedding": ["clang", "-gdwarf-5", "-gembed-source"]}


def compile_program(folder, compiler="gcc", *options, text=TEXT):
    source, binary = put(folder / "src/app.c", text.encode()), folder / "app"
    name, *flags = COMPILERS[compiler]
    check_call(tool(name), *flags, "-O1", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *options, source,
               "-o", binary, cwd=folder)
    return SimpleNamespace(folder=folder, source=source, binary=binary)


def make_program(folder, *arguments, **options):
    program = compile_program(folder, *arguments, **options)
    program.build = builds.describe(program.binary)
    program.trace = program.build.trace(folder.parent / "perf.data", str(program.binary))
    return program


def hot_line(symfold, trace, *options, **run_options):
    functions = symfold.json("annotate", trace, *options, **run_options)["functions"]
    return max((line for function in functions for line in function["lines"]), key=lambda line: line["exclusive"])


def assert_shown(symfold, trace, *options, text=TEXT, **run_options):
    line = hot_line(symfold, trace, *options, **run_options)
    assert line["text"] == text.split("\n")[line["line"] - 1] != ""


def refusal(symfold, trace, *options):
    """All that the user is told, with its lines joined."""
    line = hot_line(symfold, trace, *options)
    assert line["text"] is None and line["line"] and line["exclusive"]
    done = symfold.run("annotate", trace, *options)
    return " ".join((done.stdout.decode() + done.stderr).split())


def sources_in(archive):
    with zipfile.ZipFile(archive) as packed:
        return [packed.read(name) for name in packed.namelist() if "/source-" in name]


def test_from_a_recording_to_another_machine(symfold, tmp_path):
    program = compile_program(tmp_path / "work")
    trace = perf_record(tmp_path / "perf.data", program.binary, "1500", event="cpu-clock:u")
    assert_shown(symfold, trace)
    published = tmp_path / "published"
    published.mkdir()
    with tarfile.open(published / "app.tar", "w") as package:
        for path in program.binary, program.source:
            package.add(path, arcname=f".{path}")
    build_id = builds.build_id_of(program.binary)
    program.source.write_text(EDITED)
    assert "changed after the binary was built" in refusal(symfold, trace)
    shutil.rmtree(program.folder)
    shutil.rmtree(symfold.cache)

    outside = symfold.command
    with servers.Namespace() as network, \
            servers.debuginfod(network, tmp_path, published, build_id, "-Z", ".tar") as url:
        network.admit(symfold)
        symfold.run("fetch", "--sources", trace, env={"DEBUGINFOD_URLS": url})
    symfold.command = outside
    symfold.run("cache", "export", "--sources", "--offline", trace, "-o", tmp_path / "all.zip")
    assert sources_in(tmp_path / "all.zip") == [TEXT.encode()]

    shutil.rmtree(symfold.cache)
    symfold.run("cache", "import", tmp_path / "all.zip")
    symfold.run("cache", "verify")
    assert_shown(symfold, trace, "--offline")
    put(program.source, EDITED.encode())
    assert_shown(symfold, trace, "--offline")


def test_debuginfod_serves_a_loose_file_only_if_it_is_no_newer_than_the_binary(symfold, tmp_path):
    results = []
    programs = [make_program(tmp_path / "served" / name / "work", "gcc", f"-DPREFIX={name}_") for name in ("a", "b")]
    programs[1].source.write_text(EDITED)
    os.utime(programs[1].source, (time.time() + 5,) * 2)
    with servers.Namespace() as network, \
            servers.debuginfod(network, tmp_path, tmp_path / "served", programs[0].build.id) as url:
        network.admit(symfold)
        for program in programs:
            asked = f"{url}/buildid/{program.build.id}/source{program.source}"
            servers.wait_until(lambda: servers.succeeds(network.curl(asked)), "debuginfod")
            trace = program.build.trace(tmp_path / "perf.data")
            results.append(hot_line(symfold, trace, "--symbols", f"debuginfod*{url}"))
    assert [line["text"] for line in results] == [TEXT.split("\n")[results[0]["line"] - 1], None]


def test_a_web_page_from_debuginfod_is_no_source_and_a_miss_is_remembered(symfold, tmp_path):
    program = make_program(tmp_path / "work")
    program.source.unlink()
    page = b"<!DOCTYPE html>\n" + b"heavy stir\n" * 100
    with MockServer(answer=lambda handler: handler.reply(200, page)) as server:
        assert "web page" in refusal(symfold, program.trace, "--symbols", f"debuginfod*{server.url}")
    with MockServer() as server:
        assert "not found" in refusal(symfold, program.trace, "--symbols", f"debuginfod*{server.url}")
    assert [request.path for request in server.requests] == [f"/buildid/{program.build.id}/source{program.source}"]


def test_without_the_flag_no_source_leaves_the_machine(symfold, tmp_path):
    program = make_program(tmp_path / "work")
    symfold.run("fetch", program.trace)
    assert not stored(symfold, "source")
    assert "1 of 1 sampled source files" in symfold.run("fetch", "--sources", program.trace).stderr
    for traces in [program.trace], []:
        for flags, expected in ([], []), (["--sources"], [TEXT.encode()]):
            symfold.run("cache", "export", *traces, *flags, "-o", tmp_path / "out.zip")
            assert sources_in(tmp_path / "out.zip") == expected
    symfold.run("cache", "push", "--all", tmp_path / "store")
    pushed = [path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file()]
    assert pushed and TEXT.encode() not in pushed
    program.source.write_text(EDITED)
    assert_shown(symfold, program.trace, "--source-path", f"{program.folder}={program.folder}")


def test_a_date_is_evidence_only_while_the_file_and_the_binary_are_untouched(symfold, tmp_path):
    program = make_program(tmp_path / "work")
    assert_shown(symfold, program.trace)
    symfold.run("fetch", program.trace)
    put(tmp_path / "old.c", EDITED.encode())
    os.utime(tmp_path / "old.c", (1e9, 1e9))
    (tmp_path / "old.c").rename(program.source)
    assert "replaced after the binary was built" in refusal(symfold, program.trace)
    compile_program(program.folder, text=EDITED)
    message = refusal(symfold, program.trace)
    assert "the binary is not at hand" in message and f"--source-path {program.folder}=DIR" in message


def test_a_local_file_is_not_the_source_of_a_binary_from_elsewhere(symfold, tmp_path):
    header = put(tmp_path / "include/app.h", TEXT.encode())
    program = make_program(tmp_path / "work", "gcc", f"-fdebug-prefix-map={tmp_path}/work=/gone",
                           text=f'#include "{header}"\n')
    assert "built on this machine" in refusal(symfold, program.trace)


def test_a_go_file_needs_no_build_directory_unless_it_is_of_gos_library(symfold, tmp_path):
    source = put(tmp_path / "go/src/shop/main.go", TEXT.encode())
    program = make_program(tmp_path / "work", "gcc", f"-fdebug-prefix-map={tmp_path}/work=.",
                           text=f'#include "{source}"\n')
    assert_shown(symfold, program.trace)
    put(tmp_path / "go/src/runtime/proc.go", b"package runtime\n")
    assert "built on this machine" in refusal(symfold, program.trace)


def test_a_sysroot_with_its_times(symfold, tmp_path):
    program = make_program(tmp_path / "work")
    root = tmp_path / "root"
    copy = shutil.copytree(program.folder, root / program.folder.relative_to("/"))
    shutil.rmtree(program.folder)
    assert_shown(symfold, program.trace, "--sysroot", root)
    (copy / "src/app.c").write_text(EDITED)
    assert "changed after" in refusal(symfold, program.trace, "--sysroot", root)


def test_a_checksum_decides_whatever_the_date_and_the_line_ends(symfold, tmp_path):
    program = make_program(tmp_path / "work", "clang")
    program.source.write_bytes(TEXT.replace("\n", "\r\n").encode())
    assert_shown(symfold, program.trace)
    program.source.write_text(EDITED)
    assert "checksum differs" in refusal(symfold, program.trace, "--source-path", f"{program.folder}={program.folder}")


def test_embedded_text(symfold, tmp_path):
    program = make_program(tmp_path / "work", "embedding")
    program.source.write_text(EDITED)
    assert_shown(symfold, program.trace)


def test_an_exported_index_has_embedded_text_only_with_the_flag(symfold, tmp_path):
    program = make_program(tmp_path / "work", "embedding")
    program.source.unlink()
    for _ in range(2):  # the second run stores the index
        symfold.run("top", program.trace)
    for flags in ["--sources"], []:
        symfold.run("cache", "export", *flags, "-o", tmp_path / "out.zip")
        with zipfile.ZipFile(tmp_path / "out.zip") as packed:
            assert any(TEXT.encode() in packed.read(name) for name in packed.namelist()) == bool(flags)
    shutil.rmtree(symfold.cache)
    symfold.run("cache", "import", tmp_path / "out.zip")
    moved = program.binary.rename(tmp_path / "moved")
    assert "not found" in refusal(symfold, program.trace)
    moved.rename(program.binary)
    assert_shown(symfold, program.trace)


def exported(symfold, tmp_path, *flags):
    done = symfold.run("cache", "export", *flags, "-o", tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as packed:
        return {name: packed.read(name) for name in packed.namelist()}, done.stderr


def test_no_text_is_exported_of_two_files_with_one_path(symfold, tmp_path):
    for name in "first", "second":
        source = put(tmp_path / "generated.c", f"// a secret\nint {name}(int x) {{ return x + 1; }}\n".encode())
        check_call(tool("clang"), *COMPILERS["embedding"][1:], "-c", source, "-o", tmp_path / f"{name}.o")
    check_call(tool("clang"), "-shared", "-Wl,--build-id", "first.o", "second.o", "-o", "both.so", cwd=tmp_path)
    symfold.run("cache", "add", tmp_path / "both.so")
    members, _ = exported(symfold, tmp_path)
    assert any(b"second" in content for name, content in members.items() if "/index-" in name)
    assert not any(b"a secret" in content for content in members.values())


def test_a_file_whose_lines_cannot_be_read_may_have_embedded_text(symfold, tmp_path):
    binary = compile_program(tmp_path / "work", "embedding").binary
    lines = tmp_path / "lines"
    check_call(tool("objcopy"), f"--dump-section=.debug_line={lines}", binary)
    content = lines.read_bytes()
    lines.write_bytes(content[:4] + pdb.pack("H", 6) + content[6:])  # a later version of DWARF
    check_call(tool("objcopy"), f"--update-section=.debug_line={lines}", binary)
    symfold.run("cache", "add", binary)
    for flags in [], ["--sources"]:
        members, told = exported(symfold, tmp_path, *flags)
        assert any(TEXT.encode() in content for content in members.values()) == bool(flags)
        assert ("--sources packs it too" in told) == (not flags)


def test_an_index_of_a_later_version_may_have_embedded_text(symfold, tmp_path):
    symfold.run("cache", "add", compile_program(tmp_path / "work", "embedding").binary)
    index, = symfold.cache.glob("*/*/index-*")
    content = index.read_bytes()
    content = content[:8] + pdb.pack("Q", 3) + content[16:]
    checksum = xxh3_128(content)
    put(index.with_name(f"index-names-3.{len(content)}.{checksum.high:016x}{checksum.low:016x}"), content)
    for flags in [], ["--sources"]:
        members, told = exported(symfold, tmp_path, *flags)
        assert any(TEXT.encode() in member for member in members.values()) == bool(flags)
        assert any("/index-names-2." in name for name in members)
        assert ("index-names-3" in told) == (not flags)


def test_a_file_that_shrinks_while_it_is_read(symfold, tmp_path):
    program = make_program(tmp_path / "work")
    check_call(tool("gcc"), "-shared", "-fPIC", PROGRAMS / "shrink_on_read.c", "-o", tmp_path / "shrink.so")
    env = {"LD_PRELOAD": str(tmp_path / "shrink.so"), "SHRINKING_FILE": str(program.source)}
    assert "changed while it was being read" in symfold.run("fetch", "--sources", program.trace, env=env).stderr
    assert not stored(symfold, "source")


@pytest.fixture(scope="module")
def relocated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relocated") / "work"
    return make_program(folder, "gcc", f"-fdebug-prefix-map={folder}=/rustc/5ca1ab1e")


def test_source_path_takes_whole_directories_in_order(symfold, tmp_path, relocated):
    assert "--source-path /rustc/5ca1ab1e=DIR" in refusal(symfold, relocated.trace)
    put(tmp_path / "1e/src/app.c", EDITED.encode())
    assert_shown(symfold, relocated.trace, "--source-path", f"/rustc/5ca1ab={tmp_path}/", "--source-path",
                 f"/rustc={tmp_path}/none", "--source-path", f"/rustc/5ca1ab1e/={relocated.folder}/")
    assert "FROM=TO" in symfold.run("annotate", relocated.trace, "--source-path", "/rustc", status=2).stderr


@pytest.mark.parametrize("prepare, reason", [
    (lambda path: os.truncate(put(path, b""), (32 << 20) + 1), "larger than the limit of 32 MiB"),
    (lambda path: put(path, TEXT.encode() + b"\0"), "binary file"),
    (os.mkfifo, "not a regular file"),
    (lambda path: path.symlink_to(put(path.parent / "id_rsa", TEXT.encode())), "not that of a source file"),
], ids=["huge", "binary", "fifo", "link"])
def test_files_that_are_refused(symfold, tmp_path, relocated, prepare, reason):
    prepare(tmp_path / "app.c")
    assert reason in refusal(symfold, relocated.trace, "--source-path", f"/rustc/5ca1ab1e/src={tmp_path}")


@pytest.mark.parametrize("encoding, line_end", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_as_editors_save_them(symfold, tmp_path, relocated, encoding, line_end):
    put(tmp_path / "app.c", TEXT.replace("\n", line_end).encode(encoding))
    assert_shown(symfold, relocated.trace, "--source-path", f"/rustc/5ca1ab1e/src={tmp_path}")


def test_control_characters_stay_text(symfold, tmp_path, relocated):
    put(tmp_path / "app.c", b"\x1b[2J\xff\n" * 100)
    line = hot_line(symfold, relocated.trace, "--source-path", f"/rustc/5ca1ab1e/src={tmp_path}")
    assert line["text"] == "\ufffd[2J\ufffd"


@pytest.mark.parametrize("name, reason", [
    ("id_rsa", "not that of a source file"),
    ("settings.py", "not that of a source file"),
    ("secret.c", "names none of the functions"),
])
def test_a_debug_file_cannot_make_it_show_or_store_another_file(symfold, tmp_path, name, reason):
    secret = put(tmp_path / "work" / name, b"password\n" * 100)
    program = make_program(tmp_path / "work", text=f'#line 1 "{secret}"\n{TEXT}')
    assert reason in refusal(symfold, program.trace)
    symfold.run("fetch", "--sources", program.trace)
    assert not stored(symfold, "source")


def test_dots_do_not_lead_above_a_source_path(symfold, tmp_path):
    put(tmp_path / "private.c", TEXT.encode())
    program = make_program(tmp_path / "work", text=f'#line 1 "/gone/../private.c"\n{TEXT}')
    assert "not found" in refusal(symfold, program.trace, "--source-path", f"/gone={program.folder}")


WINDOWS_TEXT = "int work(void)\n{\n\treturn 1;\n}\n"
SHA256 = (3, hashlib.sha256(WINDOWS_TEXT.replace("\n", "\r\n").encode()).digest())


def windows_trace(folder, streams=None, checksum=SHA256):
    module = pdb.Module("a.obj", 0, 0x20, pdb.procedure("work", 0, 0x20), pdb.line_table(0, 0x20, (0, 3)), checksum)
    put(folder / "app.pdb", pdb.write_pdb([module], named_streams=streams or {}))
    etl, base = Etl(), 0x10000000
    etl.process(0, 100, "app.exe")
    etl.thread(0, 100, 101)
    etl.image(0, 100, base, 0x10000, r"C:\app\app.exe", pdb=("app.pdb", str(uuid.UUID(bytes_le=bytes(range(16)))), 1))
    etl.sample(1000, 101, base + pdb.TEXT_RVA + 4)
    return etl.write(folder / "trace.etl")


def source_link(url):
    rules = {"C:\\*": "wrong:*", "C:\\SRC\\*": url, "C:\\src\\b.c": "wrong:b.c"}
    return {"sourcelink$1": json.dumps({"documents": rules}).encode()}


def srcsrv(*variables):
    lines = ["SRCSRV: ini ----", "VERSION=2", "SRCSRV: variables ----", *variables, "SRCSRV: source files ----",
             "C:\\src\\a.c*lib\\my dir*HOST", "SRCSRV: end ----"]
    return {"srcsrv": "\r\n".join(lines).encode()}


@pytest.mark.parametrize("kind, algorithm", [(1, "md5"), (2, "sha1"), (3, "sha256")])
def test_a_windows_path_in_any_case(symfold, tmp_path, kind, algorithm):
    digest = hashlib.new(algorithm, WINDOWS_TEXT.replace("\n", "\r\n").encode()).digest()
    trace = windows_trace(tmp_path, checksum=(kind, digest))
    source = put(tmp_path / "checkout/Src/A.c", WINDOWS_TEXT.encode())
    assert_shown(symfold, trace, "--source-path", f"C:/={tmp_path}/checkout", text=WINDOWS_TEXT)
    source.write_text("\n" + WINDOWS_TEXT)
    assert "checksum differs" in refusal(symfold, trace, "--source-path", f"C:\\SRC={source.parent}")


def test_text_embedded_in_a_pdb(symfold, tmp_path):
    trace = windows_trace(tmp_path, {"/src/files/c:\\src\\a.c": WINDOWS_TEXT.encode()})
    assert_shown(symfold, trace, text=WINDOWS_TEXT)


def test_source_link_is_fetched_only_below_a_named_server(symfold, tmp_path):
    with MockServer({"/team/app/5e/a.c": WINDOWS_TEXT.encode()}) as server:
        trace = windows_trace(tmp_path, source_link(f"{server.url}/team/app/5e/*"))
        assert f"--source-server {server.url}/team/app" in refusal(symfold, trace)
        for other in f"{server.url}/team/ap", server.url[:-1], server.url.replace("http", "https"):
            assert hot_line(symfold, trace, "--source-server", other)["text"] is None
        assert "--offline" in refusal(symfold, trace, "--source-server", server.url, "--offline")
        assert not server.requests
        server.files["/team/app/5e/a.c"] += b"\n"
        assert "checksum differs" in refusal(symfold, trace, "--source-server", server.url)
        server.files["/team/app/5e/a.c"] = WINDOWS_TEXT.encode()
        assert_shown(symfold, trace, "--source-server", f"{server.url}/team/app/", text=WINDOWS_TEXT)
    assert_shown(symfold, trace, "--offline", text=WINDOWS_TEXT)


@pytest.mark.parametrize("rest", ["../x/*", "%2e%2E/x/*", "a%2f..%2f..%2fx/*", "%252e%252e/x/*", "..;/x/*",
                                  "a\\..\\..\\*"])
def test_dots_do_not_lead_above_a_source_server(symfold, tmp_path, rest):
    with MockServer() as server:
        trace = windows_trace(tmp_path, source_link(f"{server.url}/team/{rest}"))
        assert "never fetched" in refusal(symfold, trace, "--source-server", f"{server.url}/team")
    assert not server.requests


def test_a_redirect_must_stay_below_a_named_server(symfold, tmp_path):
    with MockServer({"/raw/a.c": WINDOWS_TEXT.encode()}) as other:
        for target, wanted in ("/team/../x/a.c", None), (f"{other.url}/raw/a.c", f"{other.url}/raw"):
            with MockServer(answer=lambda handler: handler.reply(302, headers={"Location": target})) as server:
                trace = windows_trace(tmp_path, source_link(f"{server.url}/team/*"))
                options = "--source-server", f"{server.url}/team", "--cache", tmp_path / f"cache-{server.server_port}"
                assert f"--source-server {wanted or server.url + '/x'}" in refusal(symfold, trace, *options)
                assert {request.path for request in server.requests} == {"/team/a.c"} and not other.requests
                if wanted:
                    assert_shown(symfold, trace, *options, "--source-server", wanted, text=WINDOWS_TEXT)


def test_an_endless_download_is_cut_off(symfold, tmp_path):
    with MockServer(answer=lambda handler: handler.reply(200, bytes(33 << 20))) as server:
        trace = windows_trace(tmp_path, source_link(f"{server.url}/*"))
        assert "limit of 32 MiB" in refusal(symfold, trace, "--source-server", server.url)


def test_srcsrv_over_http(symfold, tmp_path):
    with MockServer({"/a%20b/lib/my%20dir/a.c": WINDOWS_TEXT.encode()}) as server:
        trace = windows_trace(tmp_path, srcsrv(f"Host={server.url}/a%20b", "SRCSRVTRG=%TARGET%",
                                               "TARGET=%fnvar%(%var3%)/%var2%/%fnfile%(%var1%)"))
        assert_shown(symfold, trace, "--source-server", server.url, text=WINDOWS_TEXT)


@pytest.mark.parametrize("target", ["%targ%\\a.c", "%SRCSRVTRG%%SRCSRVTRG%", "file://{source}"])
def test_srcsrv_runs_no_command_and_opens_no_file(symfold, tmp_path, target):
    source = put(tmp_path / "kept/a.c", WINDOWS_TEXT.encode())
    stream = srcsrv(f"SRCSRVTRG={target.format(source=source)}", f"SRCSRVCMD=touch {tmp_path}/ran")
    trace = windows_trace(tmp_path, stream)
    assert "not found" in refusal(symfold, trace)
    assert not (tmp_path / "ran").exists()


MANAGED_TEXT = "".join(f"statement{number}();\n" for number in range(1, 30))


def managed_trace(folder, **sources):
    put(folder / "App.pdb", portable.write_pdb(GUID, ["/_/App.cs"], METHODS, text=MANAGED_TEXT.encode(), **sources))
    runtime = Runtime(folder)
    runtime.module()
    runtime.all_code()
    runtime.sample(MAIN_AT + 0x18)
    return runtime.write()


@pytest.mark.parametrize("size, content", [
    (0, MANAGED_TEXT.encode()),
    (len(MANAGED_TEXT), portable.deflated(MANAGED_TEXT.encode())),
], ids=["plain", "deflated"])
def test_text_embedded_in_a_portable_pdb(symfold, tmp_path, size, content):
    trace = managed_trace(tmp_path, embedded=pdb.pack("I", size) + content)
    assert_shown(symfold, trace, "--weight", "samples", text=MANAGED_TEXT)


def test_source_link_of_a_portable_pdb_whose_embedded_text_is_damaged(symfold, tmp_path):
    with MockServer({"/raw/App.cs": MANAGED_TEXT.encode()}) as server:
        rules = json.dumps({"documents": {"/_/*": f"{server.url}/raw/*"}}).encode()
        trace = managed_trace(tmp_path, embedded=pdb.pack("I", 100) + b"\xff" * 9, source_link=rules)
        assert f"--source-server {server.url}/raw" in refusal(symfold, trace, "--weight", "samples")
        assert_shown(symfold, trace, "--weight", "samples", "--source-server", server.url, text=MANAGED_TEXT)


def test_a_debug_file_with_embedded_text_is_exported_only_with_the_flag(symfold, tmp_path):
    program = make_program(tmp_path / "work", "embedding")
    expected = hot_line(symfold, program.trace)["line"]
    for flags in ["--sources"], []:
        done = symfold.run("cache", "export", program.trace, *flags, "-o", tmp_path / "out.zip")
        with zipfile.ZipFile(tmp_path / "out.zip") as packed:
            assert any(TEXT.encode() in packed.read(name) for name in packed.namelist()) == bool(flags)
    assert "has source text in it" in done.stderr
    shutil.rmtree(program.folder)
    shutil.rmtree(symfold.cache)
    symfold.run("cache", "import", tmp_path / "out.zip")
    line = hot_line(symfold, program.trace, "--offline")
    assert (line["line"], line["text"]) == (expected, None)


@pytest.mark.parametrize("kind", ["elf", "elf without its index", "portable pdb", "assembly"])
def test_a_symbol_file_with_embedded_text_leaves_only_with_the_flag(symfold, tmp_path, kind):
    content = portable.write_pdb(GUID, ["/_/App.cs"], METHODS, text=MANAGED_TEXT.encode(),
                                 embedded=pdb.pack("I", 0) + MANAGED_TEXT.encode())
    if kind.startswith("elf"):
        file = make_program(tmp_path / "work", "embedding").binary
    elif kind == "assembly":
        file = put(tmp_path / "App.dll", portable.write_assembly(GUID, "App.pdb", content))
    else:
        file = put(tmp_path / "App.pdb", content)
    symfold.run("cache", "add", file)
    if kind == "elf without its index":
        for index in list(symfold.cache.rglob("index*")):
            index.unlink()
    secrets = {file.read_bytes(), content}
    for flags in [], ["--sources"]:
        store = tmp_path / "store"
        store.mkdir(exist_ok=True)
        pushed = symfold.run("cache", "push", store, *flags)
        assert ("has source text in it; --sources" in pushed.stderr) == (not flags)
        assert any(path.is_file() and path.read_bytes() in secrets for path in store.rglob("*")) == bool(flags)
        symfold.run("cache", "export", *flags, "-o", tmp_path / "out.zip")
        with zipfile.ZipFile(tmp_path / "out.zip") as packed:
            assert any(packed.read(name) in secrets for name in packed.namelist()) == bool(flags)


SECRET = "// a secret\nconst int table[] = {1, 2, 3};\n"


def embedding_object(folder, *options, text=SECRET):
    source = put(folder / "table.c", text.encode())
    check_call(tool("clang"), *COMPILERS["embedding"][1:], *options, "-c", source, "-o", folder / "table.o")
    return folder / "table.o"


def text_in_a_unit_without_code(folder):
    return compile_program(folder, "gcc", embedding_object(folder)).binary


def text_without_entries(folder):
    return builds.objcopy(text_in_a_unit_without_code(folder), folder / "bare", "-R.debug_info")


def text_without_line_programs(folder):
    return builds.objcopy(text_in_a_unit_without_code(folder), folder / "bare", "-R.debug_line")


def text_past_the_limit(folder):
    large = embedding_object(folder, text="int one(void) { return 1; }\n" + " " * (32 << 20))
    return compile_program(folder, "gcc", large).binary


def text_in_an_image_with_a_pdb(folder):
    table = embedding_object(folder, "--target=x86_64-w64-mingw32", text="int one(void) { return 1; }\n")
    check_call(tool("lld-link"), "/dll", "/noentry", "/debug", "/export:one", table, f"/out:{folder}/a.dll")
    return folder / "a.dll"


def text_in_a_pdb_that_no_line_refers_to(folder):
    windows_trace(folder, {"/src/files/c:\\src\\table.h": SECRET.encode()})
    return folder / "app.pdb"


def damaged_text_in_a_portable_pdb(folder):
    managed_trace(folder, embedded=pdb.pack("I", 100) + SECRET.encode())
    return folder / "App.pdb"


def what_leaves(symfold, tmp_path, file):
    """Whether the file is exported, and whether it is pushed."""
    symfold.run("cache", "add", file)
    (tmp_path / "store").mkdir()
    symfold.run("cache", "push", tmp_path / "store")
    content, pushed = file.read_bytes(), [path for path in (tmp_path / "store").rglob("*") if path.is_file()]
    return content in exported(symfold, tmp_path)[0].values(), any(path.read_bytes() == content for path in pushed)


@pytest.mark.parametrize("make", [text_in_a_unit_without_code, text_without_entries, text_without_line_programs,
                                  text_past_the_limit, text_in_an_image_with_a_pdb,
                                  text_in_a_pdb_that_no_line_refers_to, damaged_text_in_a_portable_pdb])
def test_text_that_no_index_holds_stays_behind_too(symfold, tmp_path, make):
    assert what_leaves(symfold, tmp_path, make(tmp_path / "work")) == (False, False)


def test_a_debuggers_visualizer_and_a_managed_files_checksum_are_no_source_text(symfold, tmp_path):
    windows_trace(tmp_path, {"/src/files/c:\\rust\\libcore.natvis": b"<AutoVisualizer/>",
                             "/src/files/c:\\src\\app.cs": pdb.pack("64xII", 20, 0) + bytes(range(20))})
    assert what_leaves(symfold, tmp_path, tmp_path / "app.pdb") == (True, True)


def test_moved_lines_are_noticed_in_a_binary_that_was_copied_after_the_edit(symfold, tmp_path):
    program = compile_program(tmp_path / "work")
    program.source.write_text("#define UNUSED\n" * 2 + TEXT)
    time.sleep(0.02)  # longer than a tick of the file system's clock
    copy = shutil.copy(program.binary, tmp_path / "copy")
    assert "lines that are empty" in refusal(symfold, builds.describe(copy).trace(tmp_path / "perf.data", str(copy)))


def test_an_installed_copy_is_dated_by_the_original_in_the_build_directory(symfold, tmp_path):
    program = compile_program(tmp_path / "work")
    installed = put(tmp_path / "bin/app", program.binary.read_bytes())
    trace = builds.describe(installed).trace(tmp_path / "perf.data", str(installed))
    assert_shown(symfold, trace)
    program.source.write_text(TEXT.replace("+", "-"))
    time.sleep(0.02)  # longer than a tick of the file system's clock
    builds.install(program.binary, installed)
    trace = builds.describe(installed).trace(tmp_path / "perf.data", str(installed))
    assert "changed after the binary was built" in refusal(symfold, trace)
