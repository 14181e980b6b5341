"""Runs a command, and takes its wall time, CPU time and peak memory."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# No tool may ask a server, or be changed by the user's settings.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("DEBUGINFOD_", "_NT_", "SYMFOLD_"))
}


class Unavailable(Exception):
    """A peer or a workload cannot be had on this machine."""


class Failed(Exception):
    """A command failed, or gave a wrong answer."""


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


@dataclass
class Command:
    label: str
    words: Sequence[str | Path]
    stdin: Path | None = None
    piped: bool = False  # `stdin` comes through a pipe
    empties: Path | None = None  # a cache that is removed before each run
    runs: list[Run] = field(default_factory=list)

    def start(self, stack: ExitStack, prefix: Sequence[str], stdout: int, **settings: str) -> subprocess.Popen[bytes]:
        source = stack.enter_context(open(self.stdin or os.devnull, "rb")).fileno()
        if self.piped:
            feeder = stack.enter_context(subprocess.Popen(["cat"], stdin=source, stdout=subprocess.PIPE))
            assert feeder.stdout
            source = feeder.stdout.fileno()
        messages = stack.enter_context(tempfile.TemporaryFile())
        process = subprocess.Popen(
            [*prefix, *self.words], stdin=source, stdout=stdout, stderr=messages, env=ENVIRONMENT | settings
        )

        def check() -> None:
            if process.returncode:
                messages.seek(0)
                raise Failed(f"{self.label} ended with {process.returncode}: {messages.read()[-500:]!r}")

        stack.callback(check)
        return process

    def prepare(self) -> None:
        if self.empties:
            shutil.rmtree(self.empties, ignore_errors=True)

    def output(self, **settings: str) -> bytes:
        """One run that is not timed, with more environment variables."""
        self.prepare()
        with ExitStack() as stack:
            data, _ = self.start(stack, [], subprocess.PIPE, **settings).communicate()
        return data

    def measure(self) -> None:
        self.prepare()
        with ExitStack() as stack:
            # A child of this large process would inherit its peak, so the small GNU time stands between.
            peak = stack.enter_context(tempfile.NamedTemporaryFile())
            started = time.perf_counter()
            process = self.start(stack, ["time", "--quiet", "-f", "%M", "-o", peak.name], subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            self.runs.append(Run(wall_s, usage.ru_utime + usage.ru_stime, int(peak.read() or 0) * 1024 / 1e6))


def output_of(*words: str | Path) -> str:
    return Command(Path(words[0]).name, words).output().decode(errors="replace")
