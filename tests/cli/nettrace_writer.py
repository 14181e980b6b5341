"""Writes netperf (version 3) and nettrace (4 and 6) streams, for cases that no runtime makes on request.

    trace = NetTrace()
    trace.module(0, 1, "/app/App.dll")
    trace.method(1, 0x1000, "App.Program.Main")
    trace.sample(2, [0x1010])  # leaf first
    path.write_bytes(trace.bytes())

Times are milliseconds from the start. Events are written in the order given.
"""

import struct
from collections import Counter

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
START_TICKS, TICKS_PER_SECOND = 5_000_000_000, 10_000_000
START_UTC = (2025, 3, 0, 2, 10, 20, 30, 400)  # 2025-03-02T10:20:30.400Z
SAMPLER_THREAD = 999
JITTED = 8
OBJECT, BOOLEAN, INT32, UINT64, DOUBLE, GUID, STRING, ARRAY = 1, 3, 9, 12, 14, 17, 18, 19
BLOCK_KINDS = {"EventBlock": 2, "MetadataBlock": 3, "SPBlock": 4, "StackBlock": 5, "Threads": 6}


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def utf16(*texts):
    return b"".join(text.encode("utf-16-le") + b"\0\0" for text in texts)


def varints(*values):
    data = bytearray()
    for value in values:
        while value >= 0x80:
            data.append(value & 0x7F | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def sized(layout, data):
    return pack(layout, len(data)) + data


def utf8(text):
    return varints(len(text.encode())) + text.encode()


def old_fields(fields):
    """A field is (name, type), where an object's type is a list of fields."""
    data = pack("I", len(fields))
    for name, kind in fields:
        data += (pack("I", OBJECT) + old_fields(kind) if isinstance(kind, list) else pack("I", kind)) + utf16(name)
    return data


def new_fields(fields):
    """Also takes (ARRAY, element) as a type."""
    data = pack("H", len(fields))
    for name, kind in fields:
        if isinstance(kind, list):
            code = bytes([OBJECT]) + new_fields(kind)
        else:
            code = bytes(kind if isinstance(kind, tuple) else [kind])
        data += sized("H", utf8(name) + code)
    return data


def method_names(name):
    owner, method = name.rsplit(".", 1)
    return utf16(owner, method, "void  (int32)") + pack("H", 0)


class NetTrace:
    def __init__(self, version=4, pointer_size=8, compressed=True, pid=77):
        self.version, self.compressed, self.pid = version, compressed, pid
        self.pointer = "Q" if pointer_size == 8 else "I"
        self.metadata_ids, self.stack_ids, self.thread_ids = {}, {}, {}
        self.sequences = Counter()
        self.new_metadata, self.new_stacks, self.new_threads, self.events = [], [], [], []
        clock = pack("8H2QI", *START_UTC, START_TICKS, TICKS_PER_SECOND, pointer_size)
        if version >= 6:
            self.data = bytearray(b"Nettrace" + pack("3I", 0, version, 0))
            self.data += pack("I", len(clock) + 4 | 1 << 24) + clock + pack("I", 0)
        else:
            self.data = bytearray(b"Nettrace" * (version >= 4) + sized("I", b"!FastSerialization.1"))
            self.open_object("Trace", version)
            self.data += clock + pack("3I", pid, 4, 1_000_000) + b"\6"

    def open_object(self, name, version):
        tag = 5 if self.version >= 4 else 4
        self.data += bytes([tag, tag, 1]) + pack("2I", version, version) + sized("I", name.encode()) + b"\6"

    def block(self, name, content):
        if self.version >= 6:
            self.data += pack("I", len(content) | BLOCK_KINDS[name] << 24) + content
        else:
            self.open_object(name, 2)
            self.data += pack("I", len(content))
            self.data += bytes(-len(self.data) % 4) + content + b"\6"

    def encode(self, events):
        data = bytearray(pack("2H2Q", 20, self.compressed, 0, 0) if self.version >= 4 else b"")
        last_sequence = last_ticks = 0
        for metadata, sequence, thread, capture, stack, ticks, payload in events:
            if self.version < 4:
                body = pack("2IQ", metadata, thread, ticks) + bytes(32) + sized("I", payload) + sized("I", stack)
                data += sized("I", body + bytes(-len(body) % 4))
            elif self.compressed:
                steps = (sequence - last_sequence - 1) % 2**32, (ticks - last_ticks) % 2**64
                data += b"\x8f" + varints(metadata, steps[0], capture, 0, thread, stack, steps[1], len(payload))
                data += payload
                last_sequence, last_ticks = sequence, ticks
            else:
                body = pack("2I2Q2IQ", metadata, sequence, thread, capture, 0, stack, ticks)
                data += sized("I", body + bytes(4 if self.version >= 6 else 32) + sized("I", payload))
                data += bytes(-len(data) % 4 if self.version < 6 else 0)
        return data

    def flush(self):
        """Ends the current block of events."""
        rows = [(0, 0, 0, 0, b"" if self.version < 4 else 0, START_TICKS, row) for row in self.new_metadata]
        if self.version < 4:
            self.events[:0] = rows
        elif rows and self.version < 6:
            self.block("MetadataBlock", self.encode(rows))
        elif rows:
            self.block("MetadataBlock", pack("H", 0) + b"".join(sized("H", row) for row in self.new_metadata))
        if self.new_threads:
            self.block("Threads", b"".join(self.new_threads))
        if self.new_stacks:
            first_id = len(self.stack_ids) - len(self.new_stacks) + 1
            self.block("StackBlock", pack("2I", first_id, len(self.new_stacks)) + b"".join(self.new_stacks))
        if self.events:
            self.block("EventBlock", self.encode(self.events))
        self.new_metadata, self.new_stacks, self.new_threads, self.events = [], [], [], []

    def sequence_point(self):
        """Stack ids start again, and in version 6 so do those of metadata."""
        self.flush()
        if self.version >= 6:
            threads = b"".join(varints(*entry) for entry in self.sequences.items())
            self.block("SPBlock", pack("Q2I", 0, 2, len(self.sequences)) + threads)
            self.metadata_ids = {}
        elif self.version >= 4:
            threads = b"".join(pack("QI", *entry) for entry in self.sequences.items())
            self.block("SPBlock", pack("QI", 0, len(self.sequences)) + threads)
        self.stack_ids = {}

    def bytes(self, killed=False):
        self.flush()
        return bytes(self.data) + (b"" if killed else bytes(4) if self.version >= 6 else b"\1")

    def describe(self, provider, number, name, version, fields):
        key = provider, number, name, version
        if key not in self.metadata_ids:
            known = self.metadata_ids[key] = len(self.metadata_ids) + 1
            if self.version >= 6:
                row = varints(known) + utf8(provider) + varints(number) + utf8(name) + new_fields(fields)
                row += sized("H", bytes([9, version]))
            else:
                row = pack("I", known) + utf16(provider) + pack("I", number) + utf16(name)
                row += pack("Q2I", 0, version, 5) + old_fields(fields)
            self.new_metadata.append(row)
        return self.metadata_ids[key]

    def thread(self, pid, tid):
        if self.version < 6:
            return tid
        if (pid, tid) not in self.thread_ids:
            index = self.thread_ids[pid, tid] = len(self.thread_ids) + 1
            self.new_threads.append(sized("H", varints(index, 2, pid, 3, tid)))
        return self.thread_ids[pid, tid]

    def stack(self, addresses):
        data = pack(self.pointer * len(addresses), *addresses)
        if self.version >= 4 and data and data not in self.stack_ids:
            self.stack_ids[data] = len(self.stack_ids) + 1
            self.new_stacks.append(sized("I", data))
        return data if self.version < 4 else self.stack_ids.get(data, 0)

    def event(self, ms, provider, number, payload=b"", stack=(), *, name="", version=1, fields=(), tid=1, pid=None):
        pid = pid or self.pid
        capture = self.thread(pid, SAMPLER_THREAD if provider == SAMPLER else tid)
        self.sequences[capture] += 1
        metadata = self.describe(provider, number, name, version, fields)
        ticks = START_TICKS + round(ms * TICKS_PER_SECOND / 1000)
        header = metadata, self.sequences[capture], self.thread(pid, tid), capture
        self.events.append((*header, self.stack(stack), ticks, payload))

    def lose(self, count, tid=SAMPLER_THREAD):
        self.sequences[self.thread(self.pid, tid)] += count

    def sample(self, ms, stack, managed=True, **where):
        self.event(ms, SAMPLER, 0, pack("I", 2 if managed else 1), stack, **where)

    def process_info(self, ms, command_line):
        fields = [("CommandLine", STRING), ("OSInformation", STRING), ("ArchInformation", STRING)]
        payload = utf16(command_line, "Linux", "x64")
        self.event(ms, "Microsoft-DotNETCore-EventPipe", 1, payload, name="ProcessInfo", fields=fields)

    def module(self, ms, module, path, how="load", native_path="", **where):
        provider, number = {"load": (RUNTIME, 152), "unload": (RUNTIME, 153), "rundown": (RUNDOWN, 154)}[how]
        self.event(ms, provider, number, pack("2Q2I", module, 0, 0, 0) + utf16(path, native_path) + bytes(2), **where)

    def assembly(self, ms, name, **where):
        self.event(ms, RUNTIME, 154, pack("3QI", 0, 0, 0, 0) + utf16(name) + bytes(2), **where)

    def jitting(self, ms, method, name, module=1, token=0, il_bytes=10, **where):
        self.event(ms, RUNTIME, 145, pack("2Q2I", method, module, token, il_bytes) + method_names(name), **where)

    def method(self, ms, start, name, how="load", size=0x100, method=0, module=1, token=0, flags=JITTED, **where):
        provider, number = {"load": (RUNTIME, 143), "unload": (RUNTIME, 144), "rundown": (RUNDOWN, 144)}[how]
        payload = pack("3Q3I", method, module, start, size, token, flags) + method_names(name)
        self.event(ms, provider, number, payload, **where)

    def suspend(self, ms, reason=1, **where):
        self.event(ms, RUNTIME, 9, pack("2IH", reason, 0, 0), **where)

    def resume(self, ms, **where):
        self.event(ms, RUNTIME, 3, bytes(2), **where)

    def gc_start(self, ms, number, generation=2, reason=1, background=False, **where):
        self.event(ms, RUNTIME, 1, pack("4IH", number, generation, reason, background, 0), **where)

    def gc_end(self, ms, number, **where):
        self.event(ms, RUNTIME, 2, pack("2IH", number, 2, 0), **where)

    def tick(self, ms, size, type_name, stack=(), heap=0, **where):
        payload = pack("2IHQ" + self.pointer, size % 2**32, heap, 0, size, 0) + utf16(type_name) + pack("I", 0)
        self.event(ms, RUNTIME, 10, payload, stack, version=2, **where)

    def universal(self, ms, number, *values, stack=(), name="", **where):
        """Named events are Universal.Events, and the others Universal.System."""
        payload = b"".join(sized("H", v.encode()) if isinstance(v, str) else varints(v) for v in values)
        self.event(ms, "Universal.Events" if name else "Universal.System", number, payload, stack, name=name, **where)

    def heap(self, ms, objects, statics=(), roots=(), dependents=(), batch=1000, without=(), **where):
        """`objects` maps an address to (type name, size, targets); a root is (address, kind, flags).

        `without` leaves out batches, as (event id, index).
        """
        pointer = self.pointer
        types = {name: number for number, name in enumerate(dict.fromkeys(name for name, _, _ in objects.values()), 1)}
        streams = {
            16: [pack(f"{pointer}BI{pointer}", *root, 0) for root in roots],
            17: [pack(pointer * 3, *pair, 0) for pair in dependents],
            19: [pack(pointer + "I", target, 0) for _, _, targets in objects.values() for target in targets],
            18: [pack(pointer + "3Q", at, size, types[name], len(to)) for at, (name, size, to) in objects.items()],
        }
        self.gc_start(ms, round(ms), **where)
        for number, entries in streams.items():
            for index, first in enumerate(range(0, len(entries), batch)):
                part = entries[first:first + batch]
                if (number, index) not in without:
                    self.event(ms, RUNTIME, number, pack("2IH", index, len(part), 0) + b"".join(part), **where)
        entries = [pack("3QI", 0, address, 0, 0) + utf16(name) for name, address in statics]
        self.event(ms, RUNTIME, 38, pack("IQH", len(entries), 0, 0) + b"".join(entries), **where)
        entries = [pack("2Q2IB", number, 1, 0, 0, 0) + utf16(name) + pack("I", 0) for name, number in types.items()]
        self.event(ms, RUNTIME, 15, pack("IH", len(entries), 0) + b"".join(entries), **where)
        self.gc_end(ms, round(ms), **where)
