"""Runs the built program as a user would, with a private cache and no symbol server."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SYMFOLD_BINARY", ROOT / "build/symfold")).resolve()
FIXTURES = ROOT / "tests/fixtures"
PROGRAMS = ROOT / "tests/programs"
TOOLS = Path(os.environ.get("SYMFOLD_TOOLS", ROOT / "build/tools")).resolve()
# Sanitizers reserve terabytes of address space and cannot run under ptrace.
SANITIZED = any(runtime in BINARY.read_bytes() for runtime in (b"__asan_init", b"__tsan_init"))


def seeds(count):
    """For a property test. Further seeds reach no other code, and starting a sanitized program is slow."""
    return range(1 if SANITIZED else count)


class Symfold:
    def __init__(self, scratch):
        self.cache = scratch / "cache"
        inherited = ("DEBUGINFOD_", "_NT_", "SYMFOLD_", "AWS_", "XDG_", "COLUMNS")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(inherited) and not name.lower().endswith("_proxy")
        }
        self.env |= {"SYMFOLD_CACHE": str(self.cache), "HOME": str(scratch / "home")}
        # A sanitizer's finding must never look like a clean exit 1.
        self.env |= {f"{name}SAN_OPTIONS": "exitcode=99" for name in ("A", "UB", "T")}

    def command(self, *args):
        return [str(BINARY), *map(str, args)]

    def run(self, *args, stdin=b"", status=0, env=None, timeout=120, **options):
        """Checks the exit status (None: any). Gives `stdout` as bytes and `stderr` as text."""
        done = subprocess.run(
            self.command(*args),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=self.env | (env or {}),
            timeout=timeout,
            **options,
        )
        done.stderr = done.stderr.decode()
        assert status is None or done.returncode == status, done.stderr
        return done

    def text(self, *args, **options):
        return self.run(*args, **options).stdout.decode()

    def json(self, *args, **options):
        return json.loads(self.text(*args, "--format", "json", **options))

    def folded(self, *args, **options):
        return parse_folded(self.text("folded", *args, **options))


def parse_folded(text):
    weights = Counter()
    for line in filter(None, text.split("\n")):
        stack, weight = line.rsplit(" ", 1)
        weights[stack] += int(weight)
    return weights


def tool(name):
    """The path of a program, looking also in the conda-forge prefixes under $SYMFOLD_TOOLS; or skips."""
    prefixes = [*TOOLS.glob("*/bin"), *TOOLS.glob("*/lib/dotnet")]
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, prefixes)]))
    return path or pytest.skip(f"{name} is not installed")


def npm_package(name):
    """The folder of a package that `.ci/run` installs under $SYMFOLD_TOOLS; or skips."""
    path = TOOLS / "npm/node_modules" / name
    return path if path.exists() else pytest.skip(f"npm's {name} is not installed")


def corpus(name):
    """A file of the public corpus, which is not part of this repository; or skips."""
    path = Path(os.environ.get("SYMFOLD_CORPUS", ROOT.parent / "shared/corpus")) / name
    return path if path.exists() else pytest.skip(f"the corpus has no {name}; set SYMFOLD_CORPUS")


def check_call(*args, **options):
    done = subprocess.run(list(map(str, args)), capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def go(*arguments, cgo=False, **options):
    settings = {"GOTOOLCHAIN": "local", "GOPROXY": "off", "GOTELEMETRY": "off", "CC": "gcc",
                "CGO_ENABLED": str(int(cgo))}
    return check_call(tool("go"), *arguments, env=os.environ | settings, **options)


def perf_record(output, *command, options=("-g",), event="cpu-clock", **run_options):
    """Records one command that the test starts, or skips where perf may not."""
    # Watching for BPF programs would add a second to each recording.
    perf = [tool("perf"), "record", "-q", "--no-buildid-cache", "--no-bpf-event", "-e", event, "-o", output]
    # Some kernels let a user sample, but not with call chains.
    if subprocess.run([*map(str, perf), "-g", "true"], capture_output=True).returncode:
        pytest.skip(f"perf may not record {event} with call chains here")
    Path(output).unlink()
    check_call(*perf, *options, "--", *command, **run_options)
    return output
