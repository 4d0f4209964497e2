"""Writes each fuzz target's first inputs. Usage: seeds.py DIRECTORY"""

import os
import sys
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


for target, inputs in ("reader", recordings()), ("tracepoint", tracepoints()):
    directory = Path(sys.argv[1], target)
    directory.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (directory / f"seed-{number}").write_bytes(content)
