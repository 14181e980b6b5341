"""What the tests of `symfold record` share."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import BINARY, PROGRAMS, Symfold, check_call, tool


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


@contextmanager
def unprivileged(*files):
    """A folder with symfold and the files that anyone can reach, and a way to run a command as no root."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for file in (BINARY, BINARY.with_name("symfold-indexer"), *files):
            shutil.copy(file, folder)
        symfold = Symfold(folder)
        # A user's recorders share one allowance of locked memory, so tests that run at once are different users.
        own_id = 60000 + os.getpid() % 5000
        user = {} if os.getuid() else {"user": own_id, "group": own_id, "extra_groups": []}

        def run(*words, cwd):
            done = subprocess.run(words, cwd=cwd, env=symfold.env, capture_output=True, text=True, **user)
            assert done.returncode == 0, done.stderr
            return done

        yield symfold, folder, run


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
