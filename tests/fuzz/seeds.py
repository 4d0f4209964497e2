"""Writes each fuzz target's first inputs. Usage: seeds.py DIRECTORY"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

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


for target, inputs in (
    ("reader", recordings()),
    ("tracepoint", tracepoints()),
    ("names", lists_of_names()),
    ("program", programs()),
):
    directory = Path(sys.argv[1], target)
    directory.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (directory / f"seed-{number}").write_bytes(content)
