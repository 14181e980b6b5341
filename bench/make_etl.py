#!/usr/bin/env python3
"""Writes a large uncompressed ETL file for the benchmark: samples on eight CPUs, with keyed and literal stacks."""

import argparse
import random
import struct
from pathlib import Path
from typing import BinaryIO

CPUS, BUFFER_BYTES, HEADER_BYTES = 8, 64 << 10, 72
PID, FIRST_TID, THREADS = 100, 1000, 16
KERNEL, USER, IMAGE_BYTES, IMAGES = 0xFFFFF80000000000, 0x7FF600000000, 1 << 22, 8
TICKS_PER_SAMPLE = 1250  # 8 kHz
START_FILETIME = 133_000_000_000_000_000
KEY_CACHE_SIZE = 20_000


def record(ticks: int, group: int, opcode: int, payload: bytes, version: int = 2) -> bytes:
    size = 16 + len(payload)
    return struct.pack("<HBBHBBq", version, 0x11, 0xC0, size, opcode, group, ticks) + payload + bytes(-size % 8)


def wide(text: str) -> bytes:
    return text.encode("utf-16-le") + b"\0\0"


class Log:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.bodies = [bytearray() for _ in range(CPUS)]
        self.file.seek(BUFFER_BYTES)

    def write_buffer(self, cpu: int, body: bytes, kind: int = 0) -> None:
        header = struct.pack("<I36xH6xIHH16x", BUFFER_BYTES, cpu, HEADER_BYTES + len(body), 0x20, kind)
        self.file.write((header + body).ljust(BUFFER_BYTES, b"\xff"))

    def add(self, cpu: int, data: bytes) -> None:
        body = self.bodies[cpu]
        if HEADER_BYTES + len(body) + len(data) > BUFFER_BYTES:
            self.write_buffer(cpu, bytes(body))
            body.clear()
        body += data

    def close(self, ticks: int) -> None:
        for cpu, body in enumerate(self.bodies):
            self.write_buffer(cpu, bytes(body))
        payload = struct.pack("<IBBxxIIq12x", BUFFER_BYTES, 10, 0, 22621, CPUS, START_FILETIME + ticks)
        payload += struct.pack("<I4xI200x", self.file.tell() // BUFFER_BYTES, 8)
        payload += struct.pack("<3qI12x", START_FILETIME, 10_000_000, START_FILETIME, 1)
        self.file.seek(0)
        self.write_buffer(0, struct.pack("<HBBH26x", 2, 2, 0xC0, 32 + len(payload)) + payload, kind=4)


def describe_machine(log: Log) -> None:
    log.add(0, record(0, 15, 73, struct.pack("<3I", 0, TICKS_PER_SAMPLE, 0) + wide("Timer")))
    log.add(0, record(0, 3, 3, struct.pack("<8xI28x", PID) + b"server.exe\0" + wide("server.exe"), version=4))
    for tid in range(FIRST_TID, FIRST_TID + THREADS):
        log.add(0, record(0, 5, 3, struct.pack("<II64x", PID, tid), version=3))
    images = [(USER + i * IMAGE_BYTES, PID, f"\\part{i}.dll") for i in range(IMAGES)]
    for base, pid, path in [(KERNEL, 0, "\\ntoskrnl.exe"), *images]:
        log.add(0, record(0, 20, 3, struct.pack("<QQI36x", base, IMAGE_BYTES, pid) + wide(path), version=3))


def make_stacks(chance: random.Random, count: int, base: int, size: int, depths: range) -> list[bytes]:
    """Distinct stacks, leaf first, that share their callers as a program's do."""
    sites = [struct.pack("<Q", base + chance.randrange(16, size)) for _ in range(max(count // 5, 100))]
    stacks = [b"".join(chance.choices(sites, k=depths.start))]
    known = set(stacks)
    while len(stacks) < count:
        depth = chance.choice(depths)
        callers = chance.choice(stacks)[-8 * (depth - 1):]
        stack = b"".join(chance.choices(sites, k=depth - len(callers) // 8)) + callers
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    return stacks


def write_samples(log: Log, megabytes: int, distinct: int) -> int:
    """A quarter of the stacks have a kernel half, and half are logged by key. Gives the last time."""
    chance = random.Random(1)
    users = make_stacks(chance, distinct, USER, IMAGES * IMAGE_BYTES, range(15, 56))
    kernels = make_stacks(chance, 500, KERNEL, IMAGE_BYTES, range(3, 12))
    open_keys: dict[int, bytes] = {}
    ticks = count = 0
    while log.file.tell() < megabytes << 20:
        count += 1
        ticks, cpu = count * TICKS_PER_SAMPLE // CPUS, count % CPUS
        index = count % distinct if count <= distinct else int(distinct * chance.random() ** 2)
        tid = FIRST_TID + index % THREADS
        halves = [(38, 2 * index, users[index])]
        if index % 4 == 0:
            halves.insert(0, (37, 2 * (index % len(kernels)) + 1, kernels[index % len(kernels)]))
        owner = struct.pack("<qII", ticks, PID, tid)
        data = record(ticks, 15, 46, halves[0][2][:8] + struct.pack("<II", tid, 1))
        for opcode, key, stack in halves:
            if chance.random() < 0.5:
                data += record(ticks, 24, 32, owner + stack)
            else:
                data += record(ticks, 24, opcode, owner + struct.pack("<Q", key))
                open_keys[key] = stack
        if len(open_keys) > KEY_CACHE_SIZE:
            key, stack = open_keys.popitem()
            data += record(ticks + 1, 24, 35, struct.pack("<Q", key) + stack)
        log.add(cpu, data)
    for key, stack in open_keys.items():
        log.add(0, record(ticks + 2, 24, 36, struct.pack("<Q", key) + stack))
    return ticks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--megabytes", type=int, default=300, help="the least size (default: %(default)s)")
    parser.add_argument("--stacks", type=int, default=100_000, help="distinct stacks (default: %(default)s)")
    options = parser.parse_args()
    with options.output.open("wb") as file:
        log = Log(file)
        describe_machine(log)
        log.close(write_samples(log, options.megabytes, options.stacks))


if __name__ == "__main__":
    main()
