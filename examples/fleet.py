#!/usr/bin/python3
"""Sums many traces into one set of folded stacks, on a Dask cluster.

    fleet.py --scheduler tcp://head:8786 -o all.folded /traces/*.data -- --symbols s3://builds/symbols

Start the cluster with `dask scheduler` on the head and `dask worker tcp://head:8786` on each
worker. Debian has Dask as python3-distributed. Every worker must be able to read the traces and
to run symfold, and downloads each symbol file once, into its own cache.

Options after `--` go to `symfold folded`. The result has the same bytes as one
`symfold folded --fetch-percent 0` over all the sound traces. Apply --fold-percent to the sum,
since a share of one trace is not a share of all.

A trace that cannot be read is reported, and the rest still count. The exit status is then 3, or
1 if none could be read. A cut or damaged trace counts, with its warning, unless you pass --strict.
Traces that measure different things are an error. If a worker dies, Dask runs its tasks again
elsewhere, and each trace still counts once.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from distributed import Client

# How many partial sums one task adds up.
FAN_IN = 8
EXIT_PARTIAL = 3


@dataclass
class Sum:
    folded: bytes = b""
    traces: int = 0
    # For each event and unit, a trace that is measured in it.
    events: dict[tuple[str, str], str] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)


def run(command: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, input=stdin, capture_output=True, check=True)


def complaint(error: subprocess.CalledProcessError) -> str:
    lines = bytes(error.stderr).decode(errors="replace").splitlines()
    return "; ".join(lines) or f"symfold ended with status {error.returncode}"


def reduce_trace(trace: str, symfold: str, options: list[str]) -> Sum:
    try:
        # By default symfold spares light modules, and what is light in one trace may not be in the sum.
        done = run([symfold, "folded", "--quiet", "--fetch-percent=0", *options, trace])
        # Folded text does not say what it counts.
        table = run([symfold, "top", "--format=json", "-n1", *options, "--no-symbols", trace])
    except subprocess.CalledProcessError as error:
        return Sum(messages=[f"left out {trace}: {complaint(error)}"])
    head = json.loads(table.stdout)
    events = {(head["event"], head["unit"]): trace} if done.stdout else {}
    warnings = [f"{trace}: {line}" for line in done.stderr.decode().splitlines()]
    return Sum(done.stdout, 1, events, warnings)


def add(parts: list[Sum], symfold: str) -> Sum:
    """Folded stacks add by concatenation; symfold then merges equal lines."""
    total = Sum(b"".join(part.folded for part in parts))
    if total.folded:
        total.folded = run([symfold, "folded", "--input-format=folded", "-"], total.folded).stdout
    for part in parts:
        total.traces += part.traces
        total.events = part.events | total.events
        total.messages += part.messages
    return total


def sum_traces(client: Client, traces: list[str], symfold: str, options: list[str]) -> Sum:
    """Dask runs a lost worker's tasks again, and each trace still counts once."""
    level = client.map(reduce_trace, traces, symfold=symfold, options=options, pure=False)
    while len(level) > 1:
        groups = [level[start:start + FAN_IN] for start in range(0, len(level), FAN_IN)]
        level = client.map(add, groups, symfold=symfold, pure=False)
    total: Sum = level[0].result()
    if len(total.events) > 1:
        # symfold knows which events add up, and its error says why others do not.
        command = [symfold, "top", "--quiet", *options, "--no-symbols", *total.events.values()]
        client.submit(run, command, pure=False).result()
    return total


def is_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return b"\0" in file.read(4096)


def may_replace(output: Path, traces: list[str]) -> bool:
    """`-o *.data` would destroy a recording, though it is not among the traces."""
    return not is_binary(output) and os.path.realpath(output) not in [os.path.realpath(path) for path in traces]


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", nargs="+", metavar="TRACE")
    parser.add_argument("--scheduler", required=True, metavar="ADDRESS", help="the Dask scheduler")
    parser.add_argument("--symfold", default="symfold", metavar="PATH", help="the program, on the workers")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of standard output")
    end = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:end])
    traces = [os.path.abspath(trace) for trace in arguments.traces]

    try:
        if arguments.output and not may_replace(arguments.output, traces):
            parser.error(f"will not write over {arguments.output}, which may be a trace")
        with Client(arguments.scheduler) as client:
            total = sum_traces(client, traces, arguments.symfold, words[end + 1:])
    except OSError as error:  # no scheduler, or a worker that lacks symfold
        print(f"fleet: error: {error}", file=sys.stderr)
        return 1
    except subprocess.CalledProcessError as error:
        print(f"fleet: error: summing: {complaint(error)}", file=sys.stderr)
        return 1
    for message in [*total.messages, f"summed {total.traces} of {len(traces)} traces"]:
        print(f"fleet: {message}", file=sys.stderr)
    if not total.traces:
        return 1
    try:
        with open(arguments.output or sys.stdout.fileno(), "wb") as output:
            output.write(total.folded)
    except OSError as error:
        print(f"fleet: error: writing the sum: {error}", file=sys.stderr)
        return 1
    return 0 if total.traces == len(traces) else EXIT_PARTIAL


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
