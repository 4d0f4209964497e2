"""Writes perf.data files, for what cannot be recorded here and for cases that must be exact."""

import struct
import subprocess
from dataclasses import dataclass, field

MMAP, LOST, COMM, EXIT, THROTTLE, UNTHROTTLE, FORK, READ, SAMPLE, MMAP2 = range(1, 11)
LOST_SAMPLES, KSYMBOL, CALLCHAIN_DEFERRED = 13, 17, 22
ATTR, FINISHED_ROUND, EVENT_UPDATE, FEATURE, COMPRESSED, COMPRESSED2 = 64, 68, 78, 80, 81, 83

IP, TID, TIME, ADDR, COUNTERS, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK = (1 << n for n in range(12))
REGS_USER, STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR = (1 << n for n in range(12, 20))
AUX, CGROUP, DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT = (1 << n for n in range(20, 25))
BASIC = IP | TID | TIME | PERIOD

KERNEL, USER, GUEST_KERNEL = 1, 2, 4
IN_KERNEL, IN_USER, USER_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
SAMPLE_ID_ALL = 1 << 18

TRACING_DATA, BUILD_ID, HOSTNAME, OSRELEASE, ARCH, NRCPUS, EVENT_DESC, CPU_TOPOLOGY = 1, 2, 3, 4, 6, 7, 12, 13
MEM_TOPOLOGY = 22


@dataclass
class Event:
    name: str = "cpu-clock"
    sample_type: int = BASIC
    ids: tuple = (1,)
    type: int = 1
    config: int = 0
    flags: int = SAMPLE_ID_ALL
    read_format: int = 0
    branch_sample_type: int = 0
    regs_user: int = 0
    regs_intr: int = 0


@dataclass
class Recording:
    """Add records with the methods, then call save(). Each record is 1 ns after the last unless it says otherwise."""

    events: list = field(default_factory=lambda: [Event()])
    order: str = "<"
    attr_size: int = 128
    records: list = field(default_factory=list)
    features: dict = field(default_factory=dict)
    time: int = 10**9

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def strings(self, texts):
        return self.pack("I", len(texts)) + b"".join(map(self.string, texts))

    def bit_fields(self, value, widths):
        """A big-endian compiler fills a word from the top."""
        if self.order == "<":
            return value
        result, used = 0, 0
        for width in widths + [1] * (64 - sum(widths)):
            result |= (value >> used & (2**width - 1)) << (64 - used - width)
            used += width
        return result

    def attr(self, event):
        flags = self.bit_fields(event.flags, [1] * 15 + [2])
        head = self.pack(
            "IIQQQQQ", event.type, self.attr_size, event.config, 1, event.sample_type, event.read_format, flags
        )
        tail = self.pack("24xQQ8xQ", event.branch_sample_type, event.regs_user, event.regs_intr)
        return (head + tail).ljust(self.attr_size, b"\0")[: self.attr_size]

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def tick(self, time):
        self.time = self.time + 1 if time is None else time
        return self.time

    def fields(self, event, present):
        return b"".join(value for bit, value in present if event.sample_type & bit)

    def add_with_id(self, kind, body, pid=100, tid=None, misc=USER, time=None, event=0, junk=b"", cpu=0):
        event = self.events[event]
        identifier = self.pack("Q", event.ids[0])
        trailer = [(TID, self.pack("ii", pid, pid if tid is None else tid)), (TIME, self.pack("Q", self.tick(time)))]
        trailer += [(ID, identifier), (STREAM_ID, identifier), (CPU, self.pack("II", cpu, 0)), (IDENTIFIER, identifier)]
        self.add(kind, body + (self.fields(event, trailer) if event.flags & SAMPLE_ID_ALL else b"") + junk, misc)

    def sample(self, ip, pid=100, tid=None, period=1, chain=None, event=0, cpu=0, mode=USER, time=None, **more):
        """`more` has `id`, and the bytes of `counters` and of `rest`, which follows the call chain."""
        event = self.events[event]
        identifier = self.pack("Q", more.get("id", event.ids[0]))
        chain = [IN_USER, ip] if chain is None else chain
        head = [
            (IDENTIFIER, identifier),
            (IP, self.pack("Q", ip)),
            (TID, self.pack("ii", pid, pid if tid is None else tid)),
        ]
        head += [(TIME, self.pack("Q", self.tick(time))), (ADDR, self.pack("Q", more.get("addr", 0))), (ID, identifier)]
        head += [(STREAM_ID, identifier), (CPU, self.pack("II", cpu, 0)), (PERIOD, self.pack("Q", period))]
        head += [(COUNTERS, more.get("counters", b"")), (CALLCHAIN, self.words([len(chain), *chain]))]
        self.add(SAMPLE, self.fields(event, head) + more.get("rest", b""), mode)

    def comm(self, name, pid=100, tid=None, execs=False, time=None, event=0):
        body = self.pack("ii", pid, pid if tid is None else tid) + padded(name)
        self.add_with_id(COMM, body, pid, tid, 1 << 13 if execs else 0, time, event)

    def task(self, kind, pid, parent, tid=None, time=None, misc=0):
        body = self.pack("iiiiQ", pid, parent, pid if tid is None else tid, parent, self.time)
        self.add_with_id(kind, body, parent, None, misc, time)

    def mmap(self, path, start, size, offset=0, pid=100, time=None, build_id=None, inode=0, mode=USER):
        identity = (
            self.pack("IIQQ", 0, 0, inode, 0) if build_id is None else self.pack("B3x20s", len(build_id), build_id)
        )
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", 5, 2) + padded(path)
        self.add_with_id(MMAP2, body, pid, None, mode | (0 if build_id is None else 1 << 14), time)

    def kernel_mmap(self, path, start, size, anchor=0, build_id=None):
        self.mmap(path, start, size, anchor, pid=-1, mode=KERNEL, build_id=build_id)

    def round(self):
        self.add(FINISHED_ROUND)

    def build_id(self, path, build_id, mode=USER):
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + padded(path)
        self.features[BUILD_ID] = self.features.get(BUILD_ID, b"") + self.record(0, body, mode | 1 << 15)

    def tracing_data(self, formats):
        """`formats` has the texts of each system's tracepoints."""
        data = b"\x17\x08\x44tracing0.6\0" + bytes([self.order == ">", 8]) + self.pack("I", 4096)
        page = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
        page += b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
        data += (
            b"header_page\0"
            + self.pack("Q", len(page))
            + page
            + b"header_event\0"
            + self.pack("QII", 0, 0, len(formats))
        )
        for system, texts in formats.items():
            data += system.encode() + b"\0" + self.pack("I", len(texts))
            data += b"".join(self.pack("Q", len(text)) + text.encode() for text in texts)
        self.features[TRACING_DATA] = data + bytes(16)

    def raw(self, data):
        data += bytes(-(len(data) + 4) % 8)
        return self.pack("I", len(data)) + data

    def compress(self, kind, piece_size, records=None):
        """Puts the records in one zstd stream, and cuts that into records of `kind` without regard to theirs."""
        plain = b"".join(self.records) if records is None else records
        stream = subprocess.run(["zstd", "-c"], input=plain, capture_output=True, check=True).stdout
        self.records = []
        for start in range(0, len(stream), piece_size):
            piece = stream[start : start + piece_size]
            self.add(kind, piece if kind == COMPRESSED else self.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8))

    def all_features(self):
        described = [
            self.attr(e) + self.pack("I", len(e.ids)) + self.string(e.name) + self.words(e.ids) for e in self.events
        ]
        features = {
            EVENT_DESC: self.pack("II", len(self.events), self.attr_size) + b"".join(described),
            **self.features,
        }
        return sorted(features.items())

    def magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def as_file(self):
        ids, attrs = b"", b""
        for event in self.events:
            attrs += self.attr(event) + self.pack("QQ", 104 + len(ids), 8 * len(event.ids))
            ids += self.words(event.ids)
        data, features = b"".join(self.records), self.all_features()
        data_offset = 104 + len(ids) + len(attrs)
        offset, table, bitmap = data_offset + len(data) + 16 * len(features), b"", [0] * 4
        for number, content in features:
            bitmap[number // 64] |= 1 << number % 64
            table += self.pack("QQ", offset, len(content))
            offset += len(content)
        header = self.words(
            [104, self.attr_size + 16, 104 + len(ids), len(attrs), data_offset, len(data), 0, 0, *bitmap]
        )
        return self.magic() + header + ids + attrs + data + table + b"".join(content for _, content in features)

    def as_pipe(self):
        prologue = [self.record(ATTR, self.attr(event) + self.words(event.ids)) for event in self.events]
        prologue += [self.record(FEATURE, self.pack("Q", number) + content) for number, content in self.all_features()]
        prologue += [self.record(FEATURE, self.pack("Q", 32))]
        return self.magic() + self.pack("Q", 16) + b"".join(prologue + self.records)

    def save(self, path="perf.data"):
        with open(path, "wb") as file:
            file.write(self.as_file())
        return path


def padded(text):
    raw = text if isinstance(text, bytes) else str(text).encode()
    return raw + bytes(8 - len(raw) % 8)
