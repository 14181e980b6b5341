"""What the tests of `symfold record` share."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from harness import PROGRAMS, check_call, tool


def build(path, *flags, compiler="gcc"):
    check_call(tool(compiler), "-O2", "-g", "-fomit-frame-pointer", "-pthread", *flags,
               PROGRAMS / "deep_split.c", "-o", path)
    return path


def record(symfold, folder, *words, **options):
    symfold.run("record", "-q", *words, cwd=folder, **options)
    return folder / "perf.data"


@contextmanager
def start(symfold, folder, *words, **options):
    """A recorder in a process group of its own, once its command has printed "started"."""
    with subprocess.Popen(symfold.command("record", *words), cwd=folder, env=symfold.env, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, start_new_session=True, **options) as recorder:
        try:
            assert recorder.stdout.readline() == "started\n"
            yield recorder
        finally:
            with suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def samples(symfold, trace, *options):
    return symfold.folded(trace, "--weight", "samples", "--root", "none", *options)


def share(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack)) / stacks.total()


def outcomes(symfold, trace):
    return {row["outcome"]: row["stacks"] for row in symfold.json("info", trace)["unwound"]}


def perf_report(trace, key="symbol"):
    return check_call(tool("perf"), "report", "--stdio", "--force", "--no-inline", "--no-children", "-g", "none",
                      "--sort", key, "-i", trace)
