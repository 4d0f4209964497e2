"""Writes each fuzz target's first inputs. Usage: seeds.py DIRECTORY"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import schedules
import specimens
import writer


def recordings():
    for order in "<>":
        for make in specimens.every_field, specimens.every_record, specimens.every_feature, specimens.tracepoints:
            yield make(order).as_file()
            yield make(order).as_pipe()
    yield specimens.deferred().as_file()
    yield specimens.group().as_file()
    for kind in writer.COMPRESSED, writer.COMPRESSED2:
        recording = specimens.plain(20)
        recording.compress(kind, 100)
        yield recording.as_file()
    if "PERFSIFT_CORPUS" in os.environ:
        yield from (
            path.read_bytes()
            for path in Path(os.environ["PERFSIFT_CORPUS"]).glob("corpus/*--*")
            if path.stat().st_size < 8000
        )


def analysed():
    for shift in 0, 1000:
        yield schedules.random_schedule(random.Random(1), 30, shift)[0].as_file()
    yield specimens.every_field("<").as_file()
    yield specimens.every_record("<").as_file()


def tracepoints():
    for text, raw, _ in specimens.TRACEPOINTS:
        yield specimens.trace_format("event", 1, *text).encode() + b"\0\1\0\0\0\0\0\0\0" + raw("<")


def lists_of_names():
    yield b"5000 10 first\n0x5008 20 a second one\r\n"
    yield b"ffffffff81000000 T _text\nffffffff81000100 t start\nffffffffc0000000 t queue\t[scsi_mod]\n"
    yield specimens.jitdump([(200, 0x5000, b"first"), (400, 0x5000, b"second")])


def programs():
    source = Path(__file__).parent.parent / "workloads/inlined.c"
    small = "-nostdlib -fPIC -shared -O2 -Wl,-z,noseparate-code,-z,norelro,--build-id=none".split()
    with tempfile.NamedTemporaryFile() as output:
        for flag in "-gdwarf-4", "-gdwarf-5", "-s":
            subprocess.run(["clang", source, *small, flag, "-o", output.name], check=True)
            yield Path(output.name).read_bytes()


def traces():
    start = "0282" * 8 + "19e8030000000000 0273 0a00 00 0000 02030a00 9901 7d001000000000 0223"
    flow = "0b 06 2d0f10 590b 06 01 13 310910 0e 9921 3d0010 9922 3d0010 2d1d10 06 02f3 3d0d10 0292 01020304 3d0d10"
    for kind in range(5):
        yield bytes([0xC3 + kind]) + bytes.fromhex(start + flow) * 2


for target, inputs in (
    ("reader", recordings()),
    ("analyses", analysed()),
    ("tracepoint", tracepoints()),
    ("names", lists_of_names()),
    ("program", programs()),
    ("trace", traces()),
):
    directory = Path(sys.argv[1], target)
    directory.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (directory / f"seed-{number}").write_bytes(content)
