"""Writes large perf.data files and pipes quickly, for measuring growth. Every sample weighs 1."""

import os
import struct
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

COMM, EXIT, FORK, SAMPLE, MMAP2, ATTR, FINISHED_ROUND = 3, 4, 7, 9, 10, 64, 68
USER, HAS_BUILD_ID, USER_CONTEXT = 2, 1 << 14, 2**64 - 512
SAMPLE_FIELDS = 0b100100111  # ip, tid, time, call chain, period
SAMPLE_ID_ALL, USES_CLOCK_ID, CLOCK_MONOTONIC = 1 << 18, 1 << 25, 1
FILE_HEADER_BYTES, ATTR_BYTES, TIME_WORD = 104, 128, 3
STEP_NS = 1000

CPU_CLOCK = struct.pack(
    "<II5Q44xI32x", 1, ATTR_BYTES, 0, 1, SAMPLE_FIELDS, 0, SAMPLE_ID_ALL | USES_CLOCK_ID, CLOCK_MONOTONIC
)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def padded(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text) % 8)


def sample_record(pid: int, time_ns: int, stack: Sequence[int]) -> bytes:
    head = struct.pack("<QII4Q", stack[0], pid, pid, time_ns, 1, len(stack) + 1, USER_CONTEXT)
    return record(SAMPLE, head + array("Q", stack).tobytes(), USER)


class Recorder:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.now_ns = 10**9

    def add(self, kind: int, pid: int, body: bytes, misc: int = 0) -> None:
        self.now_ns += STEP_NS
        self.file.write(record(kind, body + struct.pack("<IIQ", pid, pid, self.now_ns), misc))

    def name(self, pid: int, name: str) -> None:
        self.add(COMM, pid, struct.pack("<II", pid, pid) + padded(name))

    def task(self, kind: int, pid: int, parent: int) -> None:
        self.add(kind, pid, struct.pack("<4IQ", pid, parent, pid, parent, self.now_ns))

    def map(self, pid: int, start: int, size: int, path: str, offset: int = 0, build_id: bytes = b"") -> None:
        body = struct.pack("<II3QB3x20sII", pid, pid, start, size, offset, len(build_id), build_id, 5, 2)
        self.add(MMAP2, pid, body + padded(path), USER | (HAS_BUILD_ID if build_id else 0))

    def sample(self, pid: int, stack: Sequence[int]) -> None:
        """The leaf comes first."""
        self.now_ns += STEP_NS
        self.file.write(sample_record(pid, self.now_ns, stack))

    def end_round(self) -> None:
        self.file.write(record(FINISHED_ROUND, b""))

    def repeat_samples(self, pid: int, stacks: Sequence[Sequence[int]], rounds: int) -> None:
        """Each round has a sample of every stack. They must be equally deep."""
        words = array("Q", b"".join(sample_record(pid, 0, stack) for stack in stacks))
        for _ in range(rounds):
            start_ns, self.now_ns = self.now_ns + STEP_NS, self.now_ns + STEP_NS * len(stacks)
            words[TIME_WORD::len(words) // len(stacks)] = array("Q", range(start_ns, self.now_ns + 1, STEP_NS))
            words.tofile(self.file)
            self.end_round()


@contextmanager
def recording(path: Path, pipe_form: bool = False) -> Iterator[Recorder]:
    with path.open("wb") as file:
        if pipe_form:
            file.write(b"PERFILE2" + struct.pack("<Q", 16) + record(ATTR, CPU_CLOCK))
        else:
            file.write(bytes(FILE_HEADER_BYTES) + CPU_CLOCK + bytes(16))
        start = file.tell()
        yield Recorder(file)
        if not pipe_form:
            sections = [FILE_HEADER_BYTES, ATTR_BYTES + 16, start, file.tell() - start]
            file.seek(0)
            file.write(b"PERFILE2" + struct.pack("<6Q", FILE_HEADER_BYTES, ATTR_BYTES + 16, *sections))
        # Or else the kernel would write it out while it is being timed.
        file.flush()
        os.fsync(file.fileno())


def jitdump(pid: int, methods: Sequence[tuple[int, int, int, str]]) -> bytes:
    """Each method is its time, address, size and name."""
    parts = [struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, pid, methods[0][0], 0)]
    for index, (time_ns, address, size, name) in enumerate(methods):
        body = struct.pack("<II4Q", pid, pid, address, address, size, index) + name.encode() + bytes(1 + size)
        parts.append(struct.pack("<IIQ", 0, 16 + len(body), time_ns) + body)
    return b"".join(parts)
