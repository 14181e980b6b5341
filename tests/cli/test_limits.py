"""Input past a limit, and memory that runs out, end in a clear error."""

import gzip
import random
import resource
import zlib

import pytest
from example_traces import write_etl, write_nettrace
from harness import PROGRAMS, ROOT, SANITIZED, check_call, tool

MIB = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))


def repeated(start, piece, count):
    packer = zlib.compressobj(1, wbits=31)
    return packer.compress(start) + b"".join(packer.compress(piece) for _ in range(count)) + packer.flush()


def nested(data, depth):
    return nested(gzip.compress(data), depth - 1) if depth else data


SCRIPT = b"app 1 1.000000: cycles: \n\t1 f (/app)\n"
PAST_A_LIMIT = {
    "line": (lambda: repeated(b"a;b 1\n", b"a;" * MIB, 40), "line 2 is longer than the limit of 64 MiB"),
    "folded name": (lambda: b"a;b 1\n" + b"x" * (MIB + 1) + b" 1\n", "line 2: a name is longer"),
    "script name": (lambda: SCRIPT + b"\t1 " + b"x" * (MIB + 1) + b" (/app)\n", "line 3: a name is longer"),
    "folded depth": (lambda: b"a;" * MIB + b"b 1\n", "deeper than the limit"),
    "script depth": (lambda: SCRIPT + b"\t1 f (/app)\n" * MIB, "deeper than the limit"),
    "wrappers": (lambda: nested(b"a;b 1\n", 5), "wrappers"),
    "expansion": (lambda: nested(repeated(b"a;b 1\n", (b"#" * 1023 + b"\n") * 1024, 300), 2), "times"),
    "weights": (lambda: b"a;b 18446744073709551000\na;c 1000\n", "more than 64 bits"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_little_memory(symfold, limit):
    make, complaint = PAST_A_LIMIT[limit]
    assert complaint in symfold.run("top", stdin=make(), status=1, preexec_fn=capped).stderr


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    check_call(tool("cc"), "-shared", "-fPIC", PROGRAMS / "fail_allocation.c", "-o", folder / "fail.so")
    write_etl(folder / "trace.etl")
    write_nettrace(folder / "app.nettrace")
    (folder / "demo").symlink_to(ROOT / "examples/demo")
    (folder / "seeds").symlink_to(ROOT / "tests/fuzz/seeds")
    return folder


# A sanitizer brings its own allocator, which cannot be made to fail this way.
if not SANITIZED:

    @pytest.mark.parametrize(
        "arguments",
        [
            "flame demo/perf.data.xz --symbols demo --fold least",
            "tree trace.etl --event off-cpu",
            "switches trace.etl",
            "gc app.nettrace",
            "diff app.nettrace seeds/perf_script/chains",
            "pprof seeds/pprof/inlined",
        ],
    )
    def test_a_failed_allocation_gives_an_error_or_the_right_result(symfold, inputs, tmp_path, arguments):
        output = tmp_path / "output"

        def run(doomed, status=None):
            output.write_text("earlier")
            env = {"LD_PRELOAD": str(inputs / "fail.so"), "FAIL_ALLOCATION": str(doomed)}
            return symfold.run(*arguments.split(), "-o", output, cwd=inputs, env=env, status=status)

        count = int(run(0, status=0).stderr.split()[-1])
        right, warnings = output.read_bytes(), run(count * 9).stderr.count("warning")
        failures = 0
        for doomed in random.Random(1).sample(range(1, count + 1), min(count, 150)):
            done = run(doomed)
            failures += done.returncode == 1
            if done.returncode:
                assert (done.returncode, output.read_bytes()) == (1, b"earlier"), f"{doomed}: {done.stderr}"
            elif done.stderr.count("warning") == warnings:
                assert output.read_bytes() == right, f"{doomed}: {done.stderr}"
        assert failures > 10
        symfold.run("cache", "verify")


@pytest.mark.parametrize("seed", ["folded/stacks", "perf_script/chains", "pprof/inlined"])
def test_cut_and_damaged_text_and_pprof_end_in_a_result_or_an_error(symfold, seed):
    whole, draw = (ROOT / "tests/fuzz/seeds" / seed).read_bytes(), random.Random(seed)
    for _ in range(20):
        at = draw.randrange(len(whole))
        for copy in (whole[:at], whole[:at] + draw.randbytes(3) + whole[at + 3:]):
            done = symfold.run("folded", stdin=copy, status=None)
            assert done.returncode == 0 or (done.returncode == 1 and "standard input" in done.stderr)
