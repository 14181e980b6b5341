"""`annotate`: weights by source line and by instruction, beside objdump and perf."""

import csv
import io
import os
import pty
import re
import struct
import subprocess
import zipfile
from types import SimpleNamespace

import jitdump_writer as dump
import pytest
import test_jit_code as jit
import test_kernel_symbols as kernel
from browser import script_errors
from builds import build_id_of, install, objcopy
from etl_writer import Etl
from harness import PROGRAMS, check_call, perf_record, tool
from perf_writer import SAMPLE_ID_ALL, Event, PerfData
from symbol_files import put
from viewer import Page, serve

SOURCE = PROGRAMS / "hot_loop.c"
TEXT = SOURCE.read_text().split("\n")
LINES = {found[1]: number for number, line in enumerate(TEXT, 1) if (found := re.search(r"; +// (\w+)", line))}
BASE = 0x7F0000000000
# mov ecx, 5; dec ecx; jne to the dec; a byte that is no instruction; ret
LOOP = bytes.fromhex("b905000000ffc975fc06c3")
LOOP_TEXT = ["mov ecx, 0x5", "dec ecx", "jne", ".byte 0x06", "ret"]


def objdump(path, name, program="objdump"):
    """The text of each of a function's instructions, by address."""
    listing = check_call(tool(program), "-d", "--no-show-raw-insn", f"--disassemble={name}", path)
    return {int(address, 16): text for address, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M)}


def first(listing, pattern):
    return next(address for address, text in listing.items() if re.match(pattern, text))


def annotate(symfold, trace, name, *options):
    function, = symfold.json("annotate", "--asm", "--function", name, trace, *options)["functions"]
    return function


def by_address(function):
    return {int(instruction["address"], 16): instruction for instruction in function["instructions"]}


def line_of(function, mark):
    line, = (line for line in function["lines"] if line["line"] == LINES[mark])
    return line


def assert_sums_are_tops(symfold, trace, *options):
    rows = {row["name"]: row for row in symfold.json("top", "-n0", trace, *options)["rows"]}
    functions = symfold.json("annotate", "--asm", "-n0", trace, *options)["functions"]
    assert {function["name"] for function in functions} == {name for name, row in rows.items() if row["exclusive"]}
    for function in functions:
        row = rows[function["name"]]
        assert (function["exclusive"], function["inclusive"]) == (row["exclusive"], row["inclusive"])
        for places in function["lines"], function["instructions"]:
            assert sum(place["exclusive"] for place in places) == row["exclusive"]


def make_sample(directory, compiler="gcc", dumper="objdump", arch="x86_64", event=None):
    """Of 100 samples, 60 are in the copy of `stir` in `work`, 30 in its copy in `leaf`, and 10 on `work`'s entry."""
    app = directory / "app"
    if not app.exists():
        check_call(tool(compiler), "-O1", "-g", "-Wl,--build-id,-z,noseparate-code", SOURCE, "-o", app)
    work, leaf = objdump(app, "work", dumper), objdump(app, "leaf", dumper)
    call = first(work, r"(call|bl)\s.*<leaf>")
    after_call = min(address for address in work if address > call)
    data = PerfData(event or Event(), arch=arch)
    data.comm(10, "app")
    data.mmap(10, BASE, 0x1000, str(app), 0, bytes.fromhex(build_id_of(app)))
    multiply = "imul|madd|mul"
    for count, stack in (60, [first(work, multiply)]), (30, [first(leaf, multiply), after_call]), (10, [min(work)]):
        for _ in range(count):
            data.sample(10, [BASE + address for address in stack], period=1_000_000)
    return SimpleNamespace(app=app, trace=put(directory / "perf.data", data.file()), work=work, call=call,
                           multiply=first(work, multiply))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return make_sample(tmp_path_factory.mktemp("annotate"))


@pytest.mark.parametrize("compiler", ["gcc", "clang", "rustc"])
def test_a_recording_agrees_with_objdump_and_perf(symfold, tmp_path, compiler):
    app = tmp_path / "app"
    build = ["-O", PROGRAMS / "hot_loop.rs"] if compiler == "rustc" else ["-O2", SOURCE]
    check_call(tool(compiler), "-g", *build, "-o", app)
    trace = perf_record(tmp_path / "perf.data", app, options=(), event="cpu-clock:u")
    ours = by_address(annotate(symfold, trace, "work", "--weight", "samples", "--no-inlines"))
    assert list(ours) == list(objdump(app, "work"))
    listing = check_call(tool("perf"), "annotate", "--stdio", "-n", "--no-source", "-i", trace, "-s", "work")
    rows = re.findall(r"^ +(\d+) +: +([0-9a-f]+): ", listing, re.M)
    theirs = {int(address, 16): int(count) for count, address in rows if int(count)}
    assert theirs and {address: each["exclusive"] for address, each in ours.items() if each["exclusive"]} == theirs
    inlined = by_address(annotate(symfold, trace, "work", "--weight", "samples"))
    assert {address: each["self"] for address, each in inlined.items() if each["self"]} == theirs
    assert_sums_are_tops(symfold, trace)


def check_work(function, sample):
    instructions = by_address(function)
    assert list(instructions) == list(sample.work)
    assert (function["exclusive"], function["self"], function["inclusive"]) == (10, 70, 100)
    assert line_of(function, "inlines")["calls"] == [{"name": "stir", "inlined": True, "weight": 60}]
    assert line_of(function, "calls")["calls"] == [{"name": "leaf", "inlined": False, "weight": 30}]
    call, multiply = instructions[sample.call], instructions[sample.multiply]
    assert call["text"].endswith(" <leaf>") and (call["inclusive"], call["line"]) == (30, LINES["calls"])
    assert [(each["name"], each["line"]) for each in multiply["inlined"]] == [("stir", LINES["stir"])]
    assert (multiply["self"], multiply["line"]) == (60, LINES["inlines"])
    assert [each["loop_depth"] for each in (function["instructions"][0], call, multiply)] == [0, 1, 1]


def test_calls_inline_chains_and_loops_are_the_same_cold_and_warm(symfold, sample):
    cold, *warm = (annotate(symfold, sample.trace, "work", "--weight", "samples") for _ in range(3))
    check_work(cold, sample)
    assert warm == [cold, cold]
    assert line_of(cold, "inlines")["text"] == TEXT[LINES["inlines"] - 1]


def test_arm64_code(symfold, tmp_path):
    sample = make_sample(tmp_path, "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump", "aarch64")
    function = annotate(symfold, sample.trace, "work", "--weight", "samples")
    check_work(function, sample)
    assert [each["text"].split()[0] for each in function["instructions"]].count("ret") == sum(
        text.startswith("ret") for text in sample.work.values())
    assert_sums_are_tops(symfold, sample.trace)


@pytest.mark.parametrize("machine", ["x86_64", "i686", "aarch64"])
def test_a_pe_with_its_pdb_also_from_the_cache(symfold, tmp_path, machine):
    check_call(tool("clang"), f"--target={machine}-pc-windows-msvc", "-O1", "-g", "-gcodeview", "-c", SOURCE,
               "-o", "hot.obj", cwd=tmp_path)
    check_call(tool("lld-link"), "/dll", "/noentry", "/nodefaultlib", "/debug", "/base:0x10000000",
               f"/timestamp:{0x5F00}", "hot.obj", cwd=tmp_path)
    dll, pdb, base = tmp_path / "hot.dll", tmp_path / "hot.pdb", 0x10000000
    symbols = check_call(tool("llvm-pdbutil"), "dump", "-summary", "-symbols", pdb)
    place = re.search(r"`work`\n.*addr = 0001:(\d+), code size = (\d+)", symbols)
    start = base + 0x1000 + int(place[1])
    listing = check_call(tool("llvm-objdump"), "-d", "--no-show-raw-insn", f"--start-address={start}",
                         f"--stop-address={start + int(place[2])}", dll)
    work = {int(address, 16) - base: text for address, text in re.findall(r"^ *(\w+): +\t(.*)", listing, re.M)}
    size = int(re.search(r"SizeOfImage: (\d+)", check_call(tool("llvm-readobj"), "-h", dll))[1])
    etl = Etl()
    etl.process(0, 100, "app.exe")
    etl.thread(0, 100, 101)
    etl.image(0, 100, base, size, r"C:\hot.dll", pdb=("hot.pdb", re.search(r"GUID: \{(.*)\}", symbols)[1], 1))
    expected = {address: index % 3 for index, address in enumerate(work)}
    for time, address in enumerate(address for address, count in expected.items() for _ in range(count)):
        etl.sample(1000 * (time + 1), 101, base + address)
    trace = etl.write(tmp_path / "trace.etl")

    function = annotate(symfold, trace, "work", "--weight", "samples")
    instructions = by_address(function)
    assert {address: each["self"] for address, each in instructions.items()} == expected
    call = instructions[first(work, r"(call|bl)")]
    assert call["text"].endswith(" <leaf>") and call["line"] == LINES["calls"]
    assert instructions[first(work, "imul|madd|mul")]["inlined"][0]["name"] == "stir"
    assert_sums_are_tops(symfold, trace)
    (tmp_path / "zipped").mkdir()
    with zipfile.ZipFile(tmp_path / "zipped/trace.etl.zip", "w") as archive:
        for file in trace, dll, pdb:
            archive.write(file, file.name)
    assert annotate(symfold, archive.filename, "work", "--weight", "samples") == function
    symfold.run("fetch", trace)
    dll.unlink()
    pdb.unlink()
    assert annotate(symfold, trace, "work", "--weight", "samples", "--offline") == function


def test_an_inlined_function_is_the_sum_of_its_copies(symfold, sample):
    function = annotate(symfold, sample.trace, "stir", "--weight", "samples")
    assert function["inlined"] and line_of(function, "stir")["exclusive"] == 90
    assert {part["inlined_into"] for part in function["parts"]} == {"leaf", "work"}
    assert {each["line"] for each in function["instructions"]} <= {LINES["stir"], LINES["stir"] - 2}
    assert sample.call not in by_address(function)


@pytest.mark.parametrize("options, exclusive, inclusive", [
    (["--exclude", "leaf"], 10, 70), (["--fold", "leaf;stir"], 100, 100), (["--include", "leaf"], 0, 30),
    (["--no-inlines"], 70, 100),
])
def test_filters_apply(symfold, sample, options, exclusive, inclusive):
    function = annotate(symfold, sample.trace, "work", "--weight", "samples", *options)
    assert (function["exclusive"], function["inclusive"]) == (exclusive, inclusive)
    assert_sums_are_tops(symfold, sample.trace, *options)


def test_text_shows_the_hot_regions(symfold, sample):
    done = symfold.run("annotate", "--asm", sample.trace)
    text = done.stdout.decode()
    assert re.search(rf"60\.0% +60\.0 +{LINES['inlines']} +value = stir\(value\);.*\n +60\.0 +→ stir \(inlined\)", text)
    assert re.search(rf"30\.0% +30\.0 +{sample.call:x} │ +call +0x\w+  <leaf>", text)
    assert f"↳ stir hot_loop.c:{LINES['stir']}  return value" in text and "┌" in text and "└" in text
    assert "\x1b" not in text and "\t" not in text and done.stderr.count("after the costly instruction") == 1
    narrow = symfold.text("annotate", "--function=work", "--hot-percent=50", "--context=0", sample.trace)
    assert "value = stir" in narrow and "value += leaf" not in narrow and "⋮" in narrow
    assert re.search(r"imul +\S*%e", symfold.text("annotate", "--asm", "--syntax=att", sample.trace))


def test_a_precise_event_has_no_note_on_skid(symfold, sample, tmp_path):
    install(sample.app, tmp_path / "app")
    for precision, has_note in (0, True), (2, False):
        trace = make_sample(tmp_path, event=Event("cycles", 0, 0, flags=SAMPLE_ID_ALL | precision << 15)).trace
        assert ("costly instruction" in symfold.run("annotate", "--asm", trace).stderr) == has_note


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_heat(symfold, sample, no_color):
    reader, writer = pty.openpty()
    subprocess.run(symfold.command("annotate", "-n1", sample.trace), stdout=writer, check=True,
                   env=symfold.env | {"TERM": "xterm", "NO_COLOR": no_color})
    text = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(writer)
    assert "return value" in text and ("\x1b[1;31m█" in text) == ("\x1b" in text) == (not no_color)


def test_csv_has_lines_or_instructions(symfold, sample):
    command = "annotate", "--function=work", "--weight=samples", "--format=csv", sample.trace
    lines, instructions = (list(csv.DictReader(io.StringIO(symfold.text(*command, *more)))) for more in ([], ["--asm"]))
    assert {int(row["line"]): row["inclusive"] for row in lines}[LINES["calls"]] == "30"
    assert [int(row["address"], 16) for row in instructions] == list(sample.work)


def test_a_missing_binary_costs_only_the_instructions(symfold, sample, tmp_path):
    install(sample.app, tmp_path / "app")
    trace = make_sample(tmp_path).trace
    debug = objcopy(sample.app, tmp_path / "app.debug", "--only-keep-debug")
    check_call(tool("gcc"), "-O0", SOURCE, "-o", tmp_path / "app")
    function = annotate(symfold, trace, "work", "--symbols", debug)
    assert line_of(function, "calls")["inclusive"] and {each["text"] for each in function["instructions"]} == {None}
    text = symfold.text("annotate", "--asm", "--function=work", "--symbols", debug, trace)
    assert re.search("No instructions: the app that ran was not found.*another build", text)
    assert_sums_are_tops(symfold, trace, "--symbols", debug)


def test_code_without_debug_information_gets_advice(symfold, sample, tmp_path):
    assert "no source lines" not in symfold.run("annotate", sample.trace).stderr
    check_call(tool("gcc"), "-O1", "-Wl,--build-id,-z,noseparate-code", SOURCE, "-o", tmp_path / "app")
    assert "work has no source lines; build it" in symfold.run("annotate", make_sample(tmp_path).trace).stderr


def test_a_stripped_function_also_from_the_cache(symfold, sample, tmp_path):
    install(sample.app, tmp_path / "app")
    trace = make_sample(tmp_path).trace
    objcopy(sample.app, tmp_path / "app", "--strip-all")
    name = f"[app+{min(sample.work):#x}]"
    function = annotate(symfold, trace, name)
    assert list(by_address(function)) == list(sample.work)
    assert re.search(r"<\[app\+0x\w+\]>", by_address(function)[sample.call]["text"])
    symfold.run("fetch", trace)
    (tmp_path / "app").unlink()
    assert annotate(symfold, trace, name, "--offline") == function


def test_a_call_through_the_got_is_named(symfold, tmp_path):
    app = tmp_path / "app"
    check_call(tool("gcc"), "-O1", "-fno-plt", "-Wl,--build-id", "-xc", "-", "-o", app,
               input='int puts(const char *); int main(void) { return !puts("a"); }')
    data = PerfData()
    data.mmap(10, BASE, 0x2000, str(app), 0, bytes.fromhex(build_id_of(app)))
    data.sample(10, [BASE + min(objdump(app, "main"))])
    assert "<puts>" in symfold.text("annotate", "--asm", "--all", put(tmp_path / "perf.data", data.file()))


def assert_is_the_loop(function):
    texts = [re.sub("^jne .*", "jne", each["text"]) for each in function["instructions"]]
    assert texts[:5] == LOOP_TEXT
    assert [each["loop_depth"] for each in function["instructions"][:5]] == [0, 1, 1, 0, 0]


def test_jitdump_code(symfold, tmp_path):
    data = jit.recording(dump_path="/gone/jit-10.dump")
    data.sample(10, [jit.CODE + 5], time=jit.BOOT + 100)
    rows = dump.lines(jit.BOOT + 1, jit.CODE, (jit.CODE, "a.js", 3), (jit.CODE + 5, "a.js", 4))
    load = dump.load(jit.BOOT + 2, jit.CODE, len(LOOP), "spin")[:-len(LOOP)] + LOOP
    put(tmp_path / "jit-10.dump", dump.header(jit.BOOT) + rows + load)
    function = annotate(symfold, put(tmp_path / "perf.data", data.file()), "spin")
    assert_is_the_loop(function)
    assert [(each["line"], each["exclusive"]) for each in function["instructions"][:2]] == [(3, 0), (4, 1)]


@pytest.mark.threads
@pytest.mark.parametrize("jobs", [1, 4])
def test_a_long_function_is_decoded_in_pieces(symfold, tmp_path, jobs):
    """In its first half, a piece that starts within an instruction never falls into step."""
    values = [0xB8B8B8B8] * 2500 + list(range(2500))
    code = b"".join(struct.pack("<BI", 0xB8, value) for value in values)
    data = jit.recording(dump_path="/gone/jit-10.dump")
    data.sample(10, [jit.CODE + 5], time=jit.BOOT + 100)
    load = dump.load(jit.BOOT + 2, jit.CODE, len(code), "long")[:-len(code)] + code
    put(tmp_path / "jit-10.dump", dump.header(jit.BOOT) + load)
    function = annotate(symfold, put(tmp_path / "perf.data", data.file()), "long", f"--jobs={jobs}")
    assert [each["text"] for each in function["instructions"]] == [f"mov eax, {value:#x}" for value in values]


def test_the_kernel_from_vmlinux(symfold, tmp_path):
    vmlinux = kernel.vmlinux(tmp_path / "traces/vmlinux")
    content = bytearray(vmlinux.read_bytes())
    offset = int(re.search(r"\.text +PROGBITS +\w+ (\w+)", check_call(tool("readelf"), "-SW", vmlinux))[1], 16) + 0x100
    content[offset:offset + len(LOOP)] = LOOP
    vmlinux.write_bytes(content)
    function = annotate(symfold, kernel.trace(tmp_path, offset=0x105), "vmlinux_work")
    assert_is_the_loop(function)
    assert by_address(function)[kernel.LINKED + 0x105]["exclusive"] == 1


def test_a_kernel_module_s_calls_are_named_by_its_relocations(symfold, tmp_path):
    module = tmp_path / "root" / kernel.MODULE_PATH[1:]
    module.parent.mkdir(parents=True)
    source = ".skip 0x110; .type probe, function; probe: call printk; ret; .size probe, 6\n"
    check_call(tool("gcc"), "-r", "-nostdlib", f"-Wl,--build-id=0x{kernel.MODULE_ID.hex()}", "-xassembler", "-",
               "-o", module, input=source)
    call, _ = annotate(symfold, kernel.trace(tmp_path), "probe", "--sysroot", tmp_path / "root")["instructions"]
    assert call["text"].endswith(" <printk>") and call["exclusive"] == 1


@pytest.mark.parametrize("text", [kernel.RECORDED, kernel.REBOOTED])
def test_the_kernel_from_the_kcore_of_the_same_boot(symfold, tmp_path, text):
    root = kernel.machine(tmp_path / "root", text=text, kernel_id=kernel.KERNEL_ID)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<II6Q", 1, 7, 120, text + 0x100, 0, 0x100, 0x100, 0)
    put(root / "proc/kcore", header + segment + LOOP.ljust(0x100, b"\x90"))
    function = annotate(symfold, kernel.trace(tmp_path, offset=0x105), "kernel_work", "--sysroot", root)
    if text == kernel.RECORDED:
        assert_is_the_loop(function)
    else:
        assert "in the recorded boot" in function["parts"][0]["reason"]


def test_source_stays_text(symfold, sample, tmp_path):
    put(tmp_path / SOURCE.name, SOURCE.read_bytes().replace(b"// calls", b"// \x1b[2J\xff" + b"x" * 9000))
    options = "--function=work", "--source-path", f"{PROGRAMS}={tmp_path}", sample.trace
    text = symfold.text("annotate", *options)
    assert "value += leaf" in text and "\x1b" not in text and max(map(len, text.split("\n"))) < 300


def test_an_input_without_code_keeps_its_weights(symfold, tmp_path):
    trace = put(tmp_path / "stacks.folded", b"main;work 3\nmain 1\n")
    assert_sums_are_tops(symfold, trace)
    assert "No instructions" in symfold.text("annotate", "--asm", trace)
    assert "work" in symfold.run("annotate", "--function=wrok", trace, status=1).stderr


def test_the_viewer_shows_source_beside_instructions(symfold, sample, driver):
    def texts(selector):
        return [element.text for element in driver.find_elements("css selector", selector)]

    with serve(symfold, sample.trace) as server:
        page = Page(driver, server.url + "#function=work")
        page.navigating(driver.find_element("xpath", "//aside//button[.='Code']").click)
        source, instructions = "[aria-label=Source]", "[aria-label=Instructions]"
        rows = driver.find_elements("css selector", f"{source} .place")
        page.click(next(row for row in rows if '<b>"stir"</b>' in row.text))
        assert f"{sample.multiply:x}" in texts(f"{instructions} .selected .number")
        assert f"{sample.call:x}" not in texts(f"{instructions} .selected .number")
        page.press("\ue015")
        assert f"{sample.call:x}" in texts(f"{instructions} .selected .number")
        assert "annotate --asm --function work" in page.command_line()
        page.navigating(driver.find_element("xpath", "//*[@aria-label='Instructions']//button[.='leaf']").click)
        assert page.text(".code h2") == "leaf" and "return stir(value)" in page.text(source)
        page.back()
        assert page.text(".code h2") == "work" and not script_errors(driver)
