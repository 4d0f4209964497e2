"""Recordings that use each part of the format, in either byte order. The tests know the values in them."""

import struct

import writer as w
from writer import Event, Recording, padded


def plain(samples, order="<"):
    """Sample N has address N and period 1, and there is a round after every ten."""
    recording = Recording([Event(sample_type=w.BASIC | w.CALLCHAIN)], order)
    recording.comm("plain")
    for number in range(samples):
        recording.sample(number, chain=[w.IN_USER, number] + [7] * (number % 3))
        if number % 10 == 9:
            recording.round()
    return recording


def every_field(order):
    layout = (2**25 - 1) & ~w.WEIGHT
    branches = 1 << 3 | 1 << 17 | 1 << 19
    event = Event(
        "everything", layout, (5,), 4, 0x1CD, w.SAMPLE_ID_ALL | 2 << 15 | 1 << 5, 0b11111, branches, 0b101, 0b10
    )
    r = Recording([event], order, attr_size=176)
    r.comm("everything")
    flags = r.bit_fields(1 | 300 << 4 | 4 << 20 | 3 << 24, [1, 1, 1, 1, 16, 4, 2, 4, 3])
    rest = r.raw(b"abcd") + r.words([1, 9, 0x10, 0x20, flags, 0x77])
    rest += r.words([2, 11, 12]) + r.words([16]) + b"stack dump......" + r.words([8])
    rest += r.words([3 << 48 | 2 << 32 | 1, 0x1E05080021, 14])
    rest += r.words([2 | 4, 21, 2, 2, 1, 1, 31, 32, 33, 34, 35]) + r.words([0x5000, 16, 4096, 2 << 20, 8]) + b"auxtrace"
    r.sample(
        0x1000, 100, 101, 6, [w.IN_USER, 0x1000], cpu=3, addr=0x2000, counters=r.words([1, 70, 60, 50, 5, 4]), rest=rest
    )
    return r


def every_record(order):
    r = Recording(order=order)
    r.add_with_id(w.MMAP, r.pack("iiQQQ", 1, 2, 0x1000, 0x2000, 0x3000) + padded("/old"))
    r.add_with_id(w.LOST, r.words([1, 2]))
    r.comm("name")
    r.task(w.EXIT, 3, 4)
    r.add_with_id(w.THROTTLE, r.words([1, 2, 3]))
    r.add_with_id(w.UNTHROTTLE, r.words([1, 2, 3]))
    r.task(w.FORK, 3, 4)
    r.add_with_id(w.READ, r.pack("iiQ", 1, 2, 33))
    r.mmap("/new", 0x1000, 0x2000, build_id=b"\1\2\3")
    r.add_with_id(11, r.words([1, 2, 3]))
    r.add_with_id(12, r.pack("ii", 1, 2))
    r.add_with_id(w.LOST_SAMPLES, r.words([9]))
    r.add_with_id(14, b"")
    r.add_with_id(15, r.pack("ii", 1, 2))
    r.add_with_id(16, r.pack("iiQQQ", 1, 2, 1, 4, 5))
    # Some kernels leave junk after the sample_id of these three.
    r.add_with_id(w.KSYMBOL, r.pack("QIHH", 0x4000, 16, 1, 0) + padded("bpf_prog"), time=77, junk=b"\xee" * 16)
    r.add_with_id(18, r.pack("HHI", 1, 0, 8) + b"ABCDEFGH", junk=b"\xee" * 8)
    r.add_with_id(20, r.pack("QHH", 0x4000, 2, 3) + b"\1\2\3\4\5" + bytes(7), junk=b"\xee" * 8)
    r.add_with_id(19, r.words([6]) + padded("/system"))
    r.add_with_id(21, r.words([0x99]))
    r.add_with_id(w.CALLCHAIN_DEFERRED, r.words([4, 2, 0x10, 0x20]))
    r.add(65, r.words([8]) + padded("type"))
    r.add(67, r.pack("i20sB3x", -1, b"\xab\xcd", 2) + padded("/file"), 2 | 1 << 15)
    r.round()
    r.add(69, r.pack("QQQqqqq", 1, 5, 0, -1, 7, 8, 9))
    r.add(70, r.pack("IIQ", 1, 0, 42))
    r.records.append(r.record(71, r.pack("QQQIiiI", 16, 0, 1, 2, 3, -1, 0)) + b"\xff" * 16)
    r.add(72, r.pack("IIiiiIQQ64sii", 1, 2, 3, 4, 5, 2, 0x60, 70, b"overflow", 8, 9))
    r.add(73, r.pack("Qq16s", 1, 7, b"thread"))
    r.add(74, r.pack("HHHHH6x", 0, 3, 0, 5, 0xFFFF))
    r.add(74, r.pack("HHHI6x", 1, 1, 4, 0b1010))
    r.add(74, r.pack("HHH4xQ6x", 1, 1, 8, 1 << 40))
    r.add(74, r.pack("HBxHH", 2, 1, 2, 4))
    r.add(75, r.words([1, 3, 2]))
    r.add(76, r.pack("QIIQQQ", 1, 0, 0, 10, 20, 30))
    r.add(77, r.words([1, 40]))
    r.add(79, r.words([1, 2, 3]))
    r.add(79, r.pack("5QBB6x", 1, 2, 3, 4, 5, 1, 0))
    r.add(82)
    r.add(84, r.pack("512sQ64s256s", b"program", 1, b"key", b"value"))
    r.add(85, r.pack("QIH2x6I3Q", 1, 2, 17, 3, 0, 4, 5, 6, 7, 8, 9, 10))
    r.add(86, r.pack("QIHH36I", 1, 2, 15, 0, *range(36)))
    r.sample(0x1000)
    return r


def every_feature(order):
    r = Recording(order=order)
    r.build_id("/bin/true", bytes(range(1, 21)))
    texts = {3: "host", 4: "9.9", 5: "9.9.perf", 6: "s390x", 8: "a CPU", 9: "an id"}
    r.features.update({number: r.string(text) for number, text in texts.items()})
    # Six CPUs, of which 0, 1 and 5 are online; one core id is above their number.
    ids, dies = [0, 0, 64, 0] + [-1, -1] * 3 + [2, 1], [0, 1, -1, -1, -1, 0]
    topology = r.strings(["0-1", "5"]) + r.strings(["0", "1", "5"]) + r.pack("12i", *ids)
    capabilities = r.pack("I", 1) + r.string("branches") + r.string("32")
    program = r.pack("II8s48x16s24xIIQQ", 1, 7, b"ABCDEFGH", b"filter", 1, 1, 0, 8)
    r.features.update(
        {
            7: r.pack("II", 6, 3),
            10: r.words([1024]),
            11: r.strings(["perf", "record"]),
            13: topology + r.strings(["0", "1", "5"]) + r.pack("6i", *dies),
            14: r.pack("IIQQ", 1, 2, 100, 50) + r.string("0-1,5"),
            15: b"",
            16: r.pack("II", 1, 4) + r.string("cpu_core"),
            17: r.pack("I", 1) + r.string("{anon_group}") + r.pack("II", 0, 1),
            18: r.words([1, 100, 48]),
            20: r.pack("6I", 1, 1, 2, 64, 1024, 8) + r.string("Unified") + r.string("512K") + r.string("0-1"),
            21: r.words([5, 6]),
            22: r.words([1, 1 << 27, 1, 2, 70, 70, 0b1101, 1]),
            23: r.words([1]),
            25: r.pack("IIIQ", 1, len(program), 12, 0) + program + r.pack("QI", 0x4000, 99),
            26: r.pack("III", 1, 3, 4) + b"BTF!",
            27: r.pack("5I", 0, 1, 3, 7, 4096),
            28: capabilities,
            29: r.pack("IIQQ", 1, 1, 10**18, 10**9),
            30: r.pack("I", 1) + r.string("cpu_atom") + r.string("5"),
            31: r.pack("I", 1) + capabilities + r.string("cpu_core"),
            32: r.pack("5I", 17, 1, 5, 1, 0) + r.string("SMT") + r.string("20") + r.string("5"),
            33: r.pack("II", 22, 0),
            34: r.pack("I", 256),
            35: r.pack("IQQiBB", 1, 0x1000, 0x2000, -1, 1, 2),
        }
    )
    r.sample(0x1000)
    return r


def deferred():
    r = Recording([Event(sample_type=w.BASIC | w.CALLCHAIN, flags=w.SAMPLE_ID_ALL | 1 << 38)])
    for tid, cookie in (100, 5), (101, 5), (100, 5), (100, 4), (102, 9):
        r.sample(0xF0, tid=tid, mode=w.KERNEL, chain=[w.IN_KERNEL, 0xF0, w.USER_DEFERRED, cookie])
    r.add_with_id(w.CALLCHAIN_DEFERRED, r.words([5, 2, 0xA, 0xB]), tid=100)
    r.round()
    r.add_with_id(w.CALLCHAIN_DEFERRED, r.words([5, 1, 0xC]), tid=101)
    return r


def group():
    layout, counted = w.BASIC | w.COUNTERS | w.ID, 0b1100
    r = Recording(
        [Event("leader", layout, (1, 2), read_format=counted), Event("member", layout, (3, 4), read_format=counted)]
    )
    for leader, first, second in (1, 100, 5), (2, 30, 0), (1, 250, 5), (2, 70, 9):
        r.sample(0x1000, id=leader, counters=r.words([2, first, leader, second, leader + 2]))
    return r


def trace_format(name, number, fields, printed):
    common = [("unsigned short common_type", 0, 2, 0), ("unsigned char common_flags", 2, 1, 0)]
    common += [("unsigned char common_preempt_count", 3, 1, 0), ("int common_pid", 4, 4, 1)]
    line = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n".format
    groups = ["".join(line(*field) for field in group) for group in (common, fields)]
    return f"name: {name}\nID: {number}\nformat:\n{groups[0]}\n{groups[1]}\nprint fmt: {printed}\n"


def packer(layout, *values):
    return lambda order: struct.pack(order + layout, *values)


# The fields and format, the data after the common fields, and the text.
TRACEPOINTS = [
    (
        (
            [
                ("char comm[8]", 8, 8, 0),
                ("__data_loc char[] path", 16, 4, 0),
                ("short prio", 20, 2, 1),
                ("u16 ports[2]", 22, 4, 0),
            ],
            '"comm=%s path=%s prio=%hd port=%u", REC->comm, __get_str(path), REC->prio, REC->ports[1]',
        ),
        packer("8sIhHH5s", b"name", 5 << 16 | 26, -3, 80, 443, b"/tmp"),
        "comm=name path=/tmp prio=-3 port=443",
    ),
    (
        (
            [("long state", 8, 8, 1), ("void * where", 16, 8, 0), ("u8 size", 24, 1, 0), ("u8 bytes[3]", 25, 3, 0)],
            '"%s %s %ps %s %lu", REC->state & 7 ? __print_flags(REC->state, "|", { 1, "S" }, { (1 << 1), "D" }) : "R", '
            '__print_symbolic(REC->state, { 3, "three" }), REC->where, __print_hex(REC->bytes, REC->size), '
            "(unsigned long)(REC->state * 1000) / 100",
        ),
        packer("qQB3s", 3, 0x1000, 2, b"\1\2\3"),
        "S|D three 0x1000 01 02 30",
    ),
    (([("int a", 8, 4, 1), ("int b", 12, 4, 1)], '"%d", REC->a / REC->b'), packer("ii", 6, 0), "a=6 b=0"),
    (
        (
            [("u32 count", 8, 4, 0), ("__data_loc u32[] items", 12, 4, 0)],
            '"%s", __print_array(__get_dynamic_array(items), REC->count, 4)',
        ),
        packer("III", 2**31 - 1, 4 << 16 | 16, 7),
        "count=2147483647 items=[7]",
    ),
]


def tracepoints(order):
    layout, numbers = w.BASIC | w.IDENTIFIER | w.RAW, range(1, len(TRACEPOINTS) + 1)
    r = Recording([Event("", layout, (number,), 2, number) for number in numbers], order)
    r.tracing_data(
        {"test": [trace_format(f"event{number}", number, *TRACEPOINTS[number - 1][0]) for number in numbers]}
    )
    for number in numbers:
        r.sample(0, event=number - 1, rest=r.raw(r.pack("HBBi", number, 0, 0, 100) + TRACEPOINTS[number - 1][1](order)))
    return r


def jitdump(loads, codes=(b"", b""), counts_cycles=False):
    content = struct.pack("6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 0, counts_cycles)
    for number, (moment, address, name) in enumerate(loads):
        body = (
            struct.pack("2I4Q", 100, 100, address, address, 16, number) + name + b"\0" + codes[number].ljust(16, b"\0")
        )
        content += struct.pack("2IQ", 0, 16 + len(body), moment) + body
    return content
