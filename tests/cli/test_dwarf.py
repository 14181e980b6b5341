"""Names, inline chains and lines from ELF files, as compilers and linkers really write them."""

import lzma
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BINARY, PROGRAMS, ROOT, check_call, go, tool

sys.path.insert(0, str(ROOT / "bench"))
import agreement  # noqa: E402

SOURCE = PROGRAMS / "inlines.c"
LIBRARY = "-O2 -g -fPIC -shared -nostdlib -Wl,--build-id"


def line_of(comment):
    return next(n for n, line in enumerate(SOURCE.read_text().split("\n"), 1) if line.endswith(f"// {comment}"))


CHAIN = (("inner", line_of("in inner")), ("middle", line_of("calls inner")), ("outer", line_of("calls middle")))


def build(directory, command, *sources, name="app"):
    compiler, *options = command.split()
    check_call(tool(compiler), *options, *(sources or [SOURCE]), "-o", name, cwd=directory)
    return directory / name


def addresses_of(path, name):
    (symbol,) = (symbol for symbol in agreement.function_symbols(path) if name in symbol.name and symbol.size > 8)
    return range(symbol.start, symbol.start + symbol.size)


def frames_at(symfold, path, addresses, *options):
    rows = symfold.json("symbolize", path, *options, stdin="\n".join(map(hex, addresses)))["addresses"]
    return [row["frames"] for row in rows]


def chains_at(symfold, path, addresses, *options):
    found = frames_at(symfold, path, addresses, *options)
    return {tuple((frame["function"], frame["line"]) for frame in frames) for frames in found}


def check_chain(symfold, path, addresses=None, options=()):
    """The first run indexes just these addresses, and the second the whole file."""
    addresses = addresses or addresses_of(path, "outer")
    partial = frames_at(symfold, path, addresses, *options)
    assert {frame["file"] for frames in partial for frame in frames} == {str(SOURCE)}
    assert {frames[-1]["function"] for frames in partial} == {"outer"}
    assert frames_at(symfold, path, addresses, *options) == partial
    assert CHAIN in chains_at(symfold, path, addresses, *options)


def check_agreement(path, count, least=100):
    result = agreement.compare(path, count, BINARY, tool("llvm-symbolizer"))
    assert result.percent >= least, result.examples
    assert result.inlined > count / 20


def section_of(path, name):
    table = check_call(tool("readelf"), "-SW", path)
    offset, size = (int(word, 16) for word in re.search(rf" \{name} +\w+ +\w+ (\w+) (\w+)", table).groups())
    return slice(offset, offset + size)


@pytest.mark.parametrize(
    "command",
    [
        "gcc -gdwarf-2",
        "gcc -gdwarf-4",
        "gcc -gdwarf-5",
        "gcc -gdwarf-5 -gdwarf64",
        "gcc -flto",
        "gcc -gz=zlib",
        "gcc -gz=zlib-gnu",
        "gcc -Wl,--compress-debug-sections=zstd",
        "gcc -ffunction-sections -Wl,--gc-sections",
        "gcc -ffunction-sections -Wl,--gc-sections -gdwarf-4",
        "clang -gdwarf-4",
        "clang -gdwarf-5 -gline-tables-only",
        "clang -gdwarf-5 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
        "clang -fuse-ld=lld --target=aarch64-linux-gnu",
        "clang -fuse-ld=lld --target=i686-linux-gnu",
    ],
)
def test_inline_chain(symfold, tmp_path, command):
    check_chain(symfold, build(tmp_path, command.replace(" ", f" {LIBRARY} ", 1)))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf(symfold, tmp_path, compiler, version):
    options = f"{compiler} -O2 -g -gdwarf-{version} -gsplit-dwarf -ffunction-sections -fPIC -c"
    (tmp_path / "first.c").write_text("int first(int n) { return n + 1; }\nint second(int n) { return n * n; }")
    objects = [build(tmp_path, options, "first.c", name="first.o"), build(tmp_path, options, name="inlines.o")]
    app = build(tmp_path, f"gcc {LIBRARY}", *objects)
    check_chain(symfold, app)

    # LLVM 14's packer does not read gcc's DWARF 5, and binutils' reads none.
    if (compiler, version) != ("gcc", 5):
        shutil.rmtree(symfold.cache)
        check_call(tool("llvm-dwp"), "first.dwo", "inlines.dwo", "-o", "app.dwp", cwd=tmp_path)
        (tmp_path / "inlines.dwo").unlink()
        check_chain(symfold, app)
        (tmp_path / "app.dwp").unlink()

    # Another unit's file is never used. Lines and symbols remain.
    shutil.rmtree(symfold.cache)
    shutil.copy(tmp_path / "first.dwo", tmp_path / "inlines.dwo")
    addresses = addresses_of(app, "outer")
    assert "was not found" in symfold.run("symbolize", app, hex(addresses[0])).stderr
    assert (("outer", line_of("in inner")),) in chains_at(symfold, app, addresses)


@pytest.mark.parametrize("form", [[], ["--dwarf-5"]])
def test_dwz(symfold, tmp_path, form):
    app = build(tmp_path, f"gcc {LIBRARY}")
    twin = build(tmp_path, f"gcc {LIBRARY} -O1", name="twin")
    check_call(tool("dwz"), *form, "-m", tmp_path / "common", app, twin)
    assert b"middle" not in app.read_bytes()

    (tmp_path / "common").rename(tmp_path / "away")
    addresses = addresses_of(app, "outer")
    assert "was not found" in symfold.run("symbolize", app, hex(addresses[0])).stderr
    assert {chain[-1][0] for chain in chains_at(symfold, app, addresses)} == {"outer"}
    (tmp_path / "away").rename(tmp_path / "common")
    check_chain(symfold, app)


def test_mini_debug_info_names_what_is_not_exported(symfold, tmp_path):
    app = build(tmp_path, f"gcc {LIBRARY}")
    hidden, outer = addresses_of(app, "hidden")[1], addresses_of(app, "outer")[1]
    objcopy, mini = tool("objcopy"), tmp_path / "mini"
    check_call(objcopy, "--only-keep-debug", app, mini)
    check_call(objcopy, "--strip-all", "--keep-symbol=hidden", mini)
    check_call(objcopy, "--strip-all", app)
    assert chains_at(symfold, app, [hidden, outer]) == {(), (("outer", None),)}

    mini.write_bytes(lzma.compress(mini.read_bytes()))
    check_call(objcopy, f"--add-section=.gnu_debugdata={mini}", app)
    assert chains_at(symfold, app, [hidden, outer]) == {(("hidden", None),), (("outer", None),)}


@pytest.mark.parametrize("command", ["gcc", "clang", "clang --target=aarch64-linux-gnu"])
def test_kernel_module_addresses_count_from_its_first_code(symfold, tmp_path, command):
    module = build(tmp_path, f"{command} -O2 -g -c -ffunction-sections", name="app.ko")
    table = check_call(tool("readelf"), "-SW", module)
    end, ranges = 0, {}
    for name, size, alignment in re.findall(r" (\.text\S*) +PROGBITS +\w+ \w+ (\w+) .* (\d+)\n", table):
        start = end + -end % int(alignment)
        end = start + int(size, 16)
        ranges[name] = range(start, end)
    check_chain(symfold, module, ranges[".text.outer"])
    assert (("hidden", line_of("in hidden")),) in chains_at(symfold, module, ranges[".text.hidden"])


@pytest.mark.parametrize(
    "command",
    [
        "gcc -fuse-ld=bfd",
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "gcc -m32",
        "clang -fuse-ld=lld",
        "clang -fuse-ld=lld --target=aarch64-linux-gnu",
        "clang -fuse-ld=lld --target=aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt",
        "clang -fuse-ld=lld --target=armv7a-linux-gnueabi",
    ],
)
def test_calls_lead_to_named_plt_stubs(symfold, tmp_path, command):
    (tmp_path / "calls.c").write_text("void one(void), two(void); int f(void) { one(); two(); return 1; }")
    app = build(tmp_path, f"{command} {LIBRARY}", "calls.c")
    code = check_call(tool("llvm-objdump"), "-d", "--no-show-raw-insn", "-j", ".text", app)
    targets = [int(target, 16) for target in re.findall(r"\s(?:call[lq]|bl)\s+(0x\w+)", code)[-2:]]
    found = frames_at(symfold, app, [target + offset for target in targets for offset in (0, 5)])
    assert [frames[0]["function"] for frames in found] == ["one@plt", "one@plt", "two@plt", "two@plt"]


@pytest.mark.parametrize("command", ["g++ -no-pie", "clang++ -fuse-ld=lld"])
def test_cpp(symfold, tmp_path, command):
    app = build(tmp_path, f"{command} -O2 -g", PROGRAMS / "shapes.cpp")
    check_agreement(app, 2000)
    chains = {tuple(name for name, _ in chain) for chain in chains_at(symfold, app, addresses_of(app, "Local4step"))}
    assert ("geometry::(anonymous namespace)::Square::grow", "geometry::measure(int)::Local::step") in chains


def test_rust(symfold, tmp_path):
    app = build(tmp_path, "rustc -O -g", PROGRAMS / "words.rs")
    check_agreement(app, 3000, least=99.9)
    assert {chain[-1][0] for chain in chains_at(symfold, app, addresses_of(app, "11count_words17h"))} == {
        "words::count_words"
    }


def installed_debug_file(path):
    found = agreement.debug_file_of(path) if path.exists() else path
    return found if found != path else pytest.skip(f"no debug file is installed for {path}")


def system_libc():
    return Path(check_call(tool("gcc"), "-print-file-name=libc.so.6").strip()).resolve()


def test_debian_debug_files_agree_with_llvm():
    for path in system_libc(), Path("/usr/bin/python3").resolve():
        check_agreement(installed_debug_file(path), 2000, least=99.9)


def test_libc_functions_keep_their_public_names(symfold):
    libc = system_libc()
    symbols = {symbol.name: symbol.start for symbol in agreement.function_symbols(installed_debug_file(libc))}
    names = ["malloc", "free", "puts", "read"]
    assert [frames[-1]["function"] for frames in frames_at(symfold, libc, map(symbols.get, names))] == names


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists"])
def test_damaged_dwarf_leaves_the_symbol_table(symfold, tmp_path, section):
    app = build(tmp_path, f"gcc {LIBRARY} -gdwarf-5")
    addresses, place, image = addresses_of(app, "outer"), section_of(app, section), bytearray(app.read_bytes())
    image[place] = b"\xf7" * len(image[place])
    app.write_bytes(image)
    done = symfold.run("symbolize", app, hex(addresses[0]))
    assert re.search(r"app: .*(DWARF cannot be read|only its symbol table)", done.stderr)
    assert {chain[-1][0] for chain in chains_at(symfold, app, addresses)} == {"outer"}


def test_a_damaged_unit_spares_the_others(symfold, tmp_path):
    (tmp_path / "first.c").write_text("int first(int n) { return n + 1; }")
    app = build(tmp_path, f"gcc {LIBRARY}", "first.c", SOURCE)
    image = bytearray(app.read_bytes())
    image[section_of(app, ".debug_line").start + 4] = 99  # the first program's version
    app.write_bytes(image)
    check_chain(symfold, app)
    assert "version 99" in symfold.run("symbolize", app, "0").stderr


def test_random_damage_to_dwarf_never_fails_the_run(symfold, tmp_path):
    app = build(tmp_path, f"gcc {LIBRARY} -Wl,--build-id=none")
    addresses, sound = addresses_of(app, "outer"), app.read_bytes()
    start, end = section_of(app, ".debug_info").start, section_of(app, ".debug_str").stop
    generator = random.Random(1)
    for _ in range(25):
        image = bytearray(sound)
        for _ in range(4):
            image[generator.randrange(start, end)] = generator.randrange(256)
        app.write_bytes(image)
        assert all(frames_at(symfold, app, addresses))


def test_the_first_unit_to_cover_a_function_counts(symfold, tmp_path):
    """A constructed form of what GNU ld leaves when a discarded copy's entry lands on a thunk that has none."""
    (tmp_path / "first.s").write_text(
        """
        .section .debug_abbrev
        shapes: .byte 1, 0x11, 0, 0x11, 0x01, 0x12, 0x01, 0, 0, 0
        .section .debug_info
        .long 24; .short 4; .long shapes; .byte 8, 1; .quad thunk, thunk + 4
        """
    )
    (tmp_path / "second.c").write_text(
        'void copy(void) __asm__("thunk");\n'
        '__attribute__((naked)) void copy(void) { __asm__(".long 0"); }'
    )
    second = build(tmp_path, "clang -O2 -g -c -fcf-protection=none", "second.c", name="second.o")
    first = build(tmp_path, "clang -c", "first.s", name="first.o")
    for objects, name in ([second], "copy"), ([first, second], "thunk"):
        app = build(tmp_path, f"gcc {LIBRARY}", *objects)
        (thunk,) = agreement.function_symbols(app)
        assert chains_at(symfold, app, [thunk.start]) == {((name, 2),)}


def without_section_table(path):
    image = bytearray(path.read_bytes())
    offset_at, size, count_at = (0x28, 8, 0x3C) if image[4] == 2 else (0x20, 4, 0x30)
    image[offset_at:offset_at + size] = bytes(size)
    image[count_at:count_at + 4] = bytes(4)
    bare = path.with_name("bare")
    bare.write_bytes(image)
    return bare


@pytest.mark.parametrize("style", ["gnu", "sysv"])
@pytest.mark.parametrize("target", ["x86_64", "i686", "aarch64_be"])
def test_a_file_with_no_section_table_has_its_exports(symfold, tmp_path, target, style):
    source = tmp_path / "many.c"
    source.write_text("".join(f"int f{n}_(int x) {{ return x / {n + 3} + x / 7; }}\n" for n in range(20)))
    path = build(tmp_path, f"clang --target={target}-linux-gnu -fuse-ld=lld {LIBRARY} -Wl,--hash-style={style}", source)
    symbols = agreement.function_symbols(path)
    assert len(symbols) == 20
    found = frames_at(symfold, without_section_table(path), [symbol.start + symbol.size - 1 for symbol in symbols])
    assert [frame["function"] for frame, in found] == [symbol.name for symbol in symbols]


def test_a_stripped_go_program_is_named_by_its_runtimes_table(symfold, tmp_path):
    (tmp_path / "main.go").write_text("package main\nfunc main() { println(1) }\n")
    go("build", "-o", "app", "main.go", cwd=tmp_path)
    check_call(tool("objcopy"), "--strip-all", "app", "stripped", cwd=tmp_path)
    names = ["main.main", "runtime.main", "runtime.(*mheap).alloc"]
    ends = {symbol.name: symbol.start + symbol.size - 1 for symbol in agreement.function_symbols(tmp_path / "app")}
    found = frames_at(symfold, tmp_path / "stripped", [ends[name] for name in names])
    assert [frame["function"] for frame, in found] == names


def test_an_older_go_table_says_itself_where_the_code_is(symfold):
    found = frames_at(symfold, ROOT / "tests/fuzz/seeds/elf_symbols/go", [0x100F, 0x1010, 0x1020])
    assert [[frame["function"] for frame in frames] for frames in found] == [["main.a"], ["main.b"], []]
