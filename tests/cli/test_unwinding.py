"""Stacks from saved registers: recorded by perf, saved by a program itself, and constructed."""

import itertools
import os
import platform
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

import perf_writer
from harness import PROGRAMS, check_call, perf_record, tool
from perf_writer import PerfData, dwarf_event, words
from servers import MockServer

NO_FRAME_POINTERS = ["-O2", "-g", "-fomit-frame-pointer"]
DWARF = ["--call-graph", "dwarf,16384", "-F", "2000", "--buildid-mmap"]
ARM64_ROOT = Path("/usr/aarch64-linux-gnu")
CALLS = ["main", "outer", "realigned", "inlined"]

# A compiler, then its flags.
X86_64_BUILDS = {
    "gcc": ["gcc"],
    "clang-lld": ["clang", "-fuse-ld=lld"],
    "debug-frame": ["gcc", "-fno-asynchronous-unwind-tables", "-gz", "-no-pie"],
    "static": ["gcc", "-static"],
    "musl": ["musl-gcc", "-static"],
}
ARM64_BUILDS = {
    "arm64": ["aarch64-linux-gnu-gcc"],
    "arm64-signed": ["aarch64-linux-gnu-gcc", "-mbranch-protection=pac-ret+leaf+b-key", "-fno-omit-frame-pointer"],
    "arm64-clang": ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-mbranch-protection=standard"],
}
BUILDS = X86_64_BUILDS | ARM64_BUILDS


def outcomes(symfold, *args):
    return {row["outcome"]: row["stacks"] for row in symfold.json("info", *args)["unwound"]}


def stacks_of(symfold, *args):
    return symfold.folded("--root=none", "--weight=samples", *args)


def only_stack(symfold, *args):
    (stack,) = stacks_of(symfold, *args)
    return stack.split(";")


def from_main(stack):
    assert stack[0] == "_start"
    return stack[stack.index("main"):]


def share(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack)) / stacks.total()


@pytest.mark.parametrize("compiler", ["gcc", "clang", "rustc"])
def test_a_recording_reaches_the_entry_points_and_shows_the_split(symfold, tmp_path, compiler):
    if compiler == "rustc":
        build = ["-O", "-g", "-Cforce-frame-pointers=no", PROGRAMS / "unwind_split.rs"]
    else:
        build = [*NO_FRAME_POINTERS, "-pthread", PROGRAMS / "unwind_split.c"]
    check_call(tool(compiler), *build, "-o", tmp_path / "app")
    trace = perf_record(tmp_path / "perf.data", tmp_path / "app", options=DWARF)
    stacks = stacks_of(symfold, trace)
    assert share(stacks, r"^(_start|_*clone3?|thread_start|\[libc\.so\.6\]);") >= 0.98
    assert share(stacks, "^_start;") == pytest.approx(0.5, abs=0.2)
    assert share(stacks, r"work;.*heavy;.*spin") == pytest.approx(0.75, abs=0.08)
    assert share(stacks, r"work;.*light;.*spin") == pytest.approx(0.25, abs=0.08)
    assert outcomes(symfold, trace)["complete"] >= 0.98 * stacks.total()


def test_samples_in_a_signal_handler_have_the_interrupted_caller(symfold, tmp_path):
    check_call(tool("gcc"), *NO_FRAME_POINTERS, "-pthread", PROGRAMS / "unwind_split.c", "-o", tmp_path / "app")
    trace = perf_record(tmp_path / "perf.data", tmp_path / "app", "signal", options=[*DWARF[:-2], "1000"])
    stacks = stacks_of(symfold, trace)
    assert share(stacks, "^_start;.*;main;interrupted;.*;on_signal;work") == share(stacks, "on_signal") > 0.9


def test_samples_in_clone_and_sigreturn_have_their_callers(symfold, tmp_path):
    check_call(tool("gcc"), *NO_FRAME_POINTERS, "-pthread", PROGRAMS / "unwind_split.c", "-o", tmp_path / "app")
    options = ["--call-graph", "dwarf,4096", "-F", "10000", "--no-inherit"]
    stacks = stacks_of(symfold, perf_record(tmp_path / "perf.data", tmp_path / "app", "spawn", options=options))
    assert share(stacks, "^_start;.*;main;spawn;") > 0.9
    # A rare sample finds the kernel halfway through restoring the registers.
    assert share(stacks, r"^\[truncated\];.*(clone|restore_rt)") < 0.01


class Saved:
    """What tests/programs/save_context.c printed."""

    def __init__(self, program, scene):
        self.program = program
        self.is_arm64 = program.name in ARM64_BUILDS
        self.options = ["--sysroot", ARM64_ROOT] if self.is_arm64 else []
        runner = [tool("qemu-aarch64"), "-cpu", "max", "-L", ARM64_ROOT] if self.is_arm64 else []
        # Otherwise qemu delivers signals only at branches.
        env = os.environ | {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
        if self.is_arm64:
            # Random stops meet the loader in one build, and never in the others.
            env["LD_BIND_NOT" if program.name == "arm64" else "LD_BIND_NOW"] = "1"
        lines = [line.split(",") for line in check_call(*runner, program, scene, env=env).splitlines()]
        self.maps = [line[1:] for line in lines if line[0] == "map"]
        self.samples = [
            ([value for (value,) in struct.iter_unpack("<Q", bytes.fromhex(line[1]))], bytes.fromhex(line[2]))
            for line in lines
            if line[0] == "sample"
        ]

    def data(self, moved=None):
        """Without the samples. `moved` is the path to record for the program."""
        mask = perf_writer.ARM64_MASK if self.is_arm64 else perf_writer.X86_64_MASK
        data = PerfData(dwarf_event(mask), arch="aarch64" if self.is_arm64 else "x86_64")
        for *numbers, build_id, path in self.maps:
            start, size, offset = (int(number, 16) for number in numbers)
            path = "[vdso]" if path.startswith("linux-vdso") else moved if moved and path == str(self.program) else path
            data.mmap(1, start, size, path, offset, bytes.fromhex(build_id))
        return data

    def add(self, data, registers, stack, stack_size=24 << 10, **fields):
        ip = registers[32 if self.is_arm64 else 8]
        fields.setdefault("ip", ip)
        data.sample(1, registers=registers, stack=stack[:stack_size], stack_size=stack_size, **fields)

    def write(self, path, moved=None, **fields):
        data = self.data(moved)
        for registers, stack in self.samples:
            self.add(data, registers, stack, **{"stack_size": len(stack) + 8} | fields)
        path.write_bytes(data.file())
        return [path, *self.options]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    directory = tmp_path_factory.mktemp("programs")

    def run(build, scene):
        compiler, *flags = BUILDS[build]
        if build in ARM64_BUILDS:
            tool("aarch64-linux-gnu-gcc")
        elif platform.machine() != "x86_64":
            pytest.skip("this is not an x86-64 machine")
        program = directory / build
        if not program.exists():
            source = PROGRAMS / "save_context.c"
            check_call(tool(compiler), *NO_FRAME_POINTERS, *flags, "-Wl,--build-id=sha1", source, "-o", program)
        return Saved(program, scene)

    return run


@pytest.mark.parametrize("build", BUILDS)
def test_a_known_chain_is_recovered(symfold, tmp_path, saved, build):
    assert from_main(only_stack(symfold, *saved(build, "calls").write(tmp_path / "t"))) == [*CALLS, "leaf"]


@pytest.mark.parametrize("signature", [0, 0x5A << 48])
def test_on_arm64_the_link_register_completes_a_chain(symfold, tmp_path, signature):
    """`middle` saves the register at 0x10 and calls `leaf` at 0x14; `_start` calls `middle` at 0."""
    functions = {
        "_start": ".cfi_undefined x30; bl middle; nop; nop; nop",
        "middle": "stp x29, x30, [sp, -16]!; .cfi_offset x29, -16; .cfi_offset x30, -8; bl leaf; nop; nop",
        "leaf": "nop; ret",
    }
    form = ".globl {0}; .type {0}, %function; {0}: .cfi_startproc; {1}; .cfi_endproc; .size {0}, . - {0}\n"
    (tmp_path / "a.s").write_text("".join(form.format(*function) for function in functions.items()))
    program = tmp_path / "app"
    check_call(tool("aarch64-linux-gnu-gcc"), "-nostdlib", "-static", "-Wl,--build-id=0x" + "ab" * 20,
               tmp_path / "a.s", "-o", program)
    (start,) = struct.unpack_from("<Q", program.read_bytes(), 24)
    event = perf_writer.Event(fields=perf_writer.USUAL_FIELDS | perf_writer.REGS, register_mask=1 << 30)
    data = PerfData(event, arch="aarch64")
    data.mmap(1, start & -4096, 4096, str(program), build_id=b"\xab" * 20)
    data.sample(1, [start + 0x20, start + 4], registers=[signature | start + 0x18])
    data.sample(1, [start + 0x1C, start + 4], registers=[signature | start + 0x18])  # The register is stale.
    data.sample(1, [start + 0x10], registers=[signature | start + 4])  # It is not saved yet.
    (tmp_path / "t").write_bytes(data.file())
    assert stacks_of(symfold, tmp_path / "t") == {"_start;middle;leaf": 1, "_start;middle": 2}
    assert not any(row["stacks"] for row in symfold.json("info", tmp_path / "t").get("unwound", []))


@pytest.mark.parametrize("build", BUILDS)
def test_a_fault_at_a_first_instruction_names_that_function(symfold, tmp_path, saved, build):
    stack = from_main(only_stack(symfold, *saved(build, "signal").write(tmp_path / "t")))
    trampoline = stack.pop(-3)
    assert stack == [*CALLS, "faulting", "on_fault", "leaf"]
    assert build not in ("static", "musl") or trampoline == "__restore_rt"


@pytest.mark.parametrize("build", ["gcc", "clang-lld", "debug-frame", "arm64", "arm64-signed"])
def test_every_instruction_unwinds(symfold, tmp_path, saved, build):
    """Prologues, epilogues, the PLT, the loader's lazy binding and the vdso."""
    stacks = stacks_of(symfold, "--modules", *saved(build, "everywhere").write(tmp_path / "t"))
    # On arm64, glibc's rule for the first instruction of lazy binding is wrong.
    assert share(stacks, "^[^;]*!_start;.*!main;[^;]*!stop_everywhere") >= (0.97 if build == "arm64" else 1)
    chain = "!outer;[^;]*!realigned;[^;]*!inlined;[^;]*!use_libraries"
    assert share(stacks, chain) == share(stacks, "!_start;.*!use_libraries")
    loader, callback = ";ld-linux", ";libc.*!compare$"
    places = {"arm64": [loader], "arm64-signed": [callback]}
    for place in places.get(build, [loader, callback, ";[^;]*!qsort@plt$", r";.*;\[vdso\]"]):
        assert share(stacks, "!use_libraries" + place) > 0


@pytest.mark.threads
def test_every_thread_unwinds_by_the_same_rules(symfold, tmp_path, saved):
    """In a pipe, which cannot be mapped, the reader's thread unwinds each sample at once."""
    scene = saved("gcc", "everywhere")
    data = scene.data()
    for registers, stack in itertools.islice(itertools.cycle(scene.samples), 4000):
        scene.add(data, registers, stack, stack_size=4096)
    (tmp_path / "file").write_bytes(data.file())
    expected = symfold.run("samples", "-", "--jobs=1", stdin=data.pipe()).stdout
    assert expected.count(b"stop_everywhere") > 1000
    for jobs in 1, 2, 16:
        assert symfold.run("samples", tmp_path / "file", f"--jobs={jobs}").stdout == expected


@pytest.mark.parametrize("build", ["gcc", "arm64"])
def test_a_leaf_without_rules_has_its_caller(symfold, tmp_path, saved, build):
    assert from_main(only_stack(symfold, *saved(build, "bare").write(tmp_path / "t"))) == [*CALLS, "bare"]


@pytest.mark.parametrize("strip", [False, True])
def test_every_instruction_of_a_library_without_rules_unwinds(symfold, tmp_path, saved, strip):
    """musl has none. In the stripped copy, only calls tell where its functions start."""
    context = saved("musl", "everywhere")
    own = [f"--keep-symbol={name}" for name in ("main", "stop_everywhere", "use_libraries", "compare")]
    check_call(tool("objcopy"), *(["-S", *own] if strip else []), context.program, tmp_path / "app")
    start, size = (int(number, 16) for number in context.maps[0][:2])
    context.samples = [sample for sample in context.samples if 0 <= sample[0][8] - start < size]  # not the vdso
    stacks = stacks_of(symfold, *context.write(tmp_path / "t", moved=tmp_path / "app"))
    assert share(stacks, ";main;stop_everywhere") >= (0.98 if strip else 1)
    assert share(stacks, ";main;.*;use_libraries;.*;compare$") == share(stacks, ";compare$") > 0


@pytest.mark.parametrize("bits", [48, 39])
def test_signatures_are_stripped_whatever_the_width_of_addresses(symfold, tmp_path, saved, bits):
    context = saved("arm64", "calls")
    registers, _ = context.samples[0]
    start, size = (int(number, 16) for number in context.maps[0][:2])
    assert start + size < 1 << bits or pytest.skip("qemu placed the program too high")
    registers[30] |= (0x2B55 << bits) % (1 << 55)
    assert from_main(only_stack(symfold, *context.write(tmp_path / "t"))) == [*CALLS, "leaf"]


@pytest.mark.parametrize("build", ["gcc", "arm64-signed"])
def test_frame_pointers_lead_through_code_without_rules(symfold, tmp_path, saved, build):
    stack = only_stack(symfold, *saved(build, "generated").write(tmp_path / "t"))
    assert from_main(stack) == ["main", "call_generated", "[jit]", "leaf"]


@pytest.mark.parametrize("build", ["gcc", "arm64"])
def test_a_zero_frame_pointer_is_not_taken_for_the_root(symfold, tmp_path, saved, build):
    trace = saved(build, "frameless").write(tmp_path / "t")
    assert only_stack(symfold, *trace) == ["[truncated]", "[jit]", "leaf"]
    assert outcomes(symfold, *trace) == {"no_rules": 1}


def test_a_cut_stack_is_marked_counted_and_explained(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    whole = only_stack(symfold, *context.write(tmp_path / "whole"))
    data, (registers, stack) = context.data(), context.samples[0]
    for size in range(8, len(stack), 8):
        context.add(data, registers, stack, size)
    (tmp_path / "t").write_bytes(data.file())
    stacks = stacks_of(symfold, tmp_path / "t")
    complete = stacks.pop(";".join(whole), 0)
    assert len(stacks) > 3
    for cut in stacks:
        mark, *frames = cut.split(";")
        assert mark == "[truncated]" and frames == whole[-len(frames):] != whole
    assert outcomes(symfold, tmp_path / "t") == {"complete": complete, "stack_size": stacks.total()}

    done = symfold.run("folded", *context.write(tmp_path / "t", stack_size=64))
    assert done.stdout.startswith(b":1;[truncated];")
    assert "stack size of 64 bytes; record with --call-graph dwarf,8192" in done.stderr


def test_a_stack_that_the_kernel_could_not_copy_is_not_blamed_on_the_size(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    context.samples = [(context.samples[0][0], b"")]
    trace = context.write(tmp_path / "t")
    assert only_stack(symfold, *trace) == ["[truncated]", "leaf"]
    assert outcomes(symfold, *trace) == {"stack_not_saved": 1}


def test_kernel_frames_go_on_top(symfold, tmp_path, saved):
    context, kernel = saved("gcc", "calls"), 0xFFFFFFFF81000000
    data = context.data()
    data.bpf_symbol(kernel, 16, "entry")
    data.bpf_symbol(kernel + 16, 16, "handler")
    context.add(data, *context.samples[0], ip=kernel + 16, kernel=[kernel + 16, kernel + 16])
    data.sample(2, kernel=[kernel + 16, kernel + 16])  # a kernel thread has no user half
    (tmp_path / "t").write_bytes(data.file())
    user, alone = sorted(stacks_of(symfold, tmp_path / "t"))
    assert from_main(user.split(";")) == [*CALLS, "leaf", "entry", "handler"]
    assert alone == "entry;handler"


def test_the_binary_comes_from_a_directory_and_then_from_the_cache(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    trace = context.write(tmp_path / "t", moved="/gone/app")
    done = symfold.run("folded", *trace)
    assert b";[truncated];" in done.stdout and b"main" not in done.stdout
    assert "binary was not found, such as app" in done.stderr
    assert outcomes(symfold, *trace) == {"no_binary": 1}

    (tmp_path / "root/gone").mkdir(parents=True)
    shutil.copy(context.program, tmp_path / "root/gone/app")
    symfold.run("fetch", *trace, "--sysroot", tmp_path / "root")
    shutil.rmtree(tmp_path / "root")
    assert from_main(only_stack(symfold, *trace, "--offline")) == [*CALLS, "leaf"]


def test_the_binary_comes_from_a_server(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    build_id = next(build_id for *_, build_id, path in context.maps if path == str(context.program))
    trace = context.write(tmp_path / "t", moved="/gone/app")
    with MockServer({f"/buildid/{build_id}/executable": context.program.read_bytes()}) as server:
        counts = outcomes(symfold, *trace, "--symbols", f"debuginfod*{server.url}")
    assert counts == {"complete": 1}


def test_debug_frame_may_be_in_a_separate_file(symfold, tmp_path, saved):
    context = saved("debug-frame", "opaque")
    check_call(tool("objcopy"), "--only-keep-debug", context.program, tmp_path / "app.debug")
    check_call(tool("objcopy"), "-S", "--add-gnu-debuglink", tmp_path / "app.debug", context.program, tmp_path / "app")
    trace = context.write(tmp_path / "t", moved=tmp_path / "app")
    (tmp_path / "app.debug").rename(tmp_path / "hidden")
    assert only_stack(symfold, *trace, "--unnamed", "module").count("[app]") != 6  # _start, and main to leaf
    (tmp_path / "hidden").rename(tmp_path / "app.debug")
    assert from_main(only_stack(symfold, *trace)) == [*CALLS, "opaque", "leaf"]


def test_the_roots_of_go_stacks_are_known_by_name(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    check_call(tool("objcopy"), "-g", "--redefine-sym=outer=runtime.goexit.abi0", context.program, tmp_path / "app")
    stack = only_stack(symfold, *context.write(tmp_path / "t", moved=tmp_path / "app"))
    assert stack == ["runtime.goexit.abi0", "realigned", "leaf"]


def test_rules_are_found_without_section_headers(symfold, tmp_path, saved):
    context = saved("gcc", "calls")
    check_call(tool("llvm-objcopy"), "--strip-sections", context.program, tmp_path / "app")
    stack = only_stack(symfold, *context.write(tmp_path / "t", moved=tmp_path / "app"), "--unnamed", "module")
    assert stack[0] == "[app]" and stack[-5:].count("[app]") == 4  # _start; libc; main to leaf


@pytest.mark.parametrize("flags", [["-fpie", "-static-pie"], ["-fno-asynchronous-unwind-tables", "-static"]],
                         ids=["eh-frame", "debug-frame"])
def test_32_bit_x86_is_unwound_also_from_system_calls(symfold, tmp_path, flags):
    if platform.machine() != "x86_64":
        pytest.skip("this is not an x86-64 machine")
    build = ["-m32", "-ffreestanding", "-nostdlib", "-Wl,--build-id", *NO_FRAME_POINTERS, *flags]
    check_call(tool("gcc"), *build, PROGRAMS / "unwind_32bit.c", "-o", tmp_path / "app")
    stacks = stacks_of(symfold, perf_record(tmp_path / "perf.data", tmp_path / "app", options=DWARF))
    assert share(stacks, "^_start;begin;stage;grind") == share(stacks, "grind") > 0
    assert share(stacks, r"^_start;begin;stage;call_kernel;\[vdso32") > 0.8 * share(stacks, "vdso32") > 0


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_chain_of_frame_pointers_names_the_return_from_a_signal(symfold, tmp_path, saved, compiler):
    context = saved("static" if compiler == "gcc" else "musl", "calls")
    symbols = {line.split()[-1]: line.split()[0] for line in check_call(tool("nm"), context.program).splitlines()}
    data = context.data()
    data.sample(1, [int(symbols["on_fault"], 16), int(symbols["__restore_rt"], 16)])
    (tmp_path / "t").write_bytes(data.file())
    assert only_stack(symfold, tmp_path / "t") == ["__restore_rt", "on_fault"]


@pytest.mark.parametrize("arch, mask", [("armv7l", 0xFFFF), ("aarch64", perf_writer.ARM64_MASK)])
def test_32_bit_arm_code_keeps_the_sampled_address_and_kernel_frames(symfold, tmp_path, arch, mask):
    data = PerfData(dwarf_event(mask), arch=arch)
    data.mmap(1, 0x1000, 0x1000, "/gone/app")
    data.bpf_symbol(0xC0000000, 16, "handler")
    state = {"registers": [0x1010] * mask.bit_count(), "abi": 1, "stack": words(0x1020) * 4}
    data.sample(1, ip=0x1010, **state)
    data.sample(1, kernel=[0xC0000000], **state)
    (tmp_path / "t").write_bytes(data.file())
    done = symfold.run("folded", "--root=none", tmp_path / "t")
    assert done.stdout == b"[truncated];[app] 1\n[truncated];[app];handler 1\n"
    assert "architecture that cannot be unwound" in done.stderr
    assert outcomes(symfold, tmp_path / "t") == {"architecture": 2}


@pytest.mark.parametrize("build", ["gcc", "arm64"])
def test_every_scrambled_stack_ends(symfold, tmp_path, saved, build):
    context, chance = saved(build, "signal"), random.Random(1)
    data, (registers, stack) = context.data(), context.samples[0]
    stack = [value for (value,) in struct.iter_unpack("<Q", stack)]
    choices = list(filter(None, registers + stack))

    def scramble(values):
        return [chance.choice(choices) if chance.random() < 0.2 else value for value in values]

    for _ in range(300):
        context.add(data, scramble(registers), words(*scramble(stack)), 8 * len(stack))
    (tmp_path / "t").write_bytes(data.file())
    counts = outcomes(symfold, tmp_path / "t", *context.options)
    assert sum(counts.values()) == 300 and counts["bad_frame"]
    stacks = stacks_of(symfold, tmp_path / "t", *context.options)
    assert share(stacks, "^_start") == counts["complete"] / 300
