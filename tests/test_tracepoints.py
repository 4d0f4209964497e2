"""Tracepoints: their text against perf's, and their typed fields."""

import random
import re
import struct
from pathlib import Path

import pytest
import specimens
import writer as w
from tools import can_record, counts, dump, perfsift, record, require, run

SCHED = "switch stat_runtime process_fork wakeup_new migrate_task waking wakeup process_exec process_exit process_wait"


@pytest.fixture(autouse=True, scope="module")
def tracefs():
    return can_record("sched:sched_switch") and Path("/sys/kernel/tracing/events")


def check_text(perf, path, *arguments):
    ours, theirs = perfsift("script", path, *arguments).out, run(perf, "script", "-i", path, *arguments).out
    # perf forgets a thread's name when it exits, and the scheduler still has a few words to say about it.
    for our_line, their_line in zip(ours.split("\n"), theirs.split("\n"), strict=True):
        assert our_line == their_line or (re.match(r" *:-?\d+ ", their_line) and our_line[16:] == their_line[16:])
    return ours


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_sched_recording_with_ten_events_reads_as_in_perf(perf612, tracefs, form):
    require(tracefs, "the right to trace")
    more = [word for name in SCHED.split()[6:] for word in ("-e", f"sched:sched_{name}")]
    command = ["perf", "sched", "record", "--no-all-cpus", *more, "-o", "perf.data" if form == "file" else "-"]
    result = run(*command, "--", "sh", "-c", "perf bench sched messaging -g 1 -l 20 >/dev/null")
    if form == "pipe":
        Path("perf.data").write_bytes(result.stdout)
    text = check_text(perf612, "perf.data")
    found = counts("perf.data", "event,dso")
    assert len({event for event, _ in found}) >= 9
    assert all(text.count(f" {event}: ") == count for (event, _), count in found.items())
    fork = next(
        sample
        for sample in dump("perf.data", "-t", "SAMPLE", "--order", "time")
        if sample["event"] == "sched:sched_process_fork"
    )
    assert (fork["tracepoint"]["parent_comm"], fork["tracepoint"]["parent_pid"]) == ("sh", fork["pid"])


def test_tracepoints_with_kernel_addresses_and_stacks_read_as_in_perf(perf612, tracefs):
    require(tracefs, "the right to trace")
    path = record("perf.data", "-g", "sleep", "0.01", event="kmem:kmalloc,timer:hrtimer_start,raw_syscalls:sys_enter")
    assert "function=hrtimer_wakeup" in check_text(perf612, path, "-F", "event,trace")
    assert "\t" in perfsift("script", path).out and "\t" not in perfsift("script", path, "-G").out


def plausible_data(text, number, generator):
    fields = re.findall(r"field:(.*?);\toffset:(\d+);\tsize:(\d+);", text)
    data = bytearray(max(int(offset) + int(size) for _, offset, size in fields))
    for declaration, offset, size in (
        (declaration, int(offset), int(size)) for declaration, offset, size in fields[4:]
    ):
        if declaration.startswith("__data_loc"):
            struct.pack_into("HH", data, offset, len(data), 32)
            data += b"dynamic".ljust(32, b"\0")
        elif size:
            data[offset] = generator.choice(b"abcd" if "[" in declaration else [0, 1, 2, 3, 5, 8])
    return struct.pack("H", number) + data[2:] + bytes(64)


def test_every_tracepoint_of_this_kernel_reads_as_in_perf(perf612, tracefs):
    require(tracefs, "the right to trace")
    generator = random.Random(3)
    recording, formats = w.Recording([]), {}
    for path in sorted(tracefs.glob("*/*/format")):
        system, text = path.parts[-3], path.read_text()
        # perf would divide by zero, or follow pointers, in data that is made up.
        if system != "ftrace" and not re.search(r"[/%] \(*(REC|__get)|%p[^ ,\"]*[BIiMmU]|%\*pb", text):
            number = int(re.search(r"ID: (\d+)", text)[1])
            formats.setdefault(system, []).append(text)
            recording.events.append(
                w.Event(f"{system}:{path.parts[-2]}", w.BASIC | w.IDENTIFIER | w.RAW, (number,), 2, number)
            )
            recording.sample(0, event=-1, rest=recording.raw(plausible_data(text, number, generator)))
    recording.tracing_data(formats)
    ours = (
        perfsift("script", recording.save(), "-F", "trace:event,trace")
        .out.replace("\\x0a", "\n")
        .replace("\\x09", "\t")
    )
    theirs = run(perf612, "script", "-F", "trace:event,trace").out
    ours, theirs = (re.split(r"\n *(?=\w+:\w+: )", text) for text in (ours, theirs))
    assert len(ours) == len(recording.events) > 500
    parsed = [(mine, its) for mine, its in zip(ours, theirs, strict=True) if "[FAILED TO PARSE]" not in its]
    assert [pair for pair in parsed if pair[0] != pair[1]] == []


@pytest.mark.parametrize("order", "<>")
def test_formats_come_from_the_file_and_cannot_do_harm(order):
    path = specimens.tracepoints(order).save()
    expected = [f"test:event{number}: {text}" for number, (_, _, text) in enumerate(specimens.TRACEPOINTS, 1)]
    assert perfsift("script", path, "-F", "event,trace").out.splitlines() == expected
    fields = dump(path)[0]["tracepoint"]
    assert [fields[name] for name in ("common_pid", "comm", "path", "prio", "ports")] == [
        100,
        "name",
        "/tmp",
        -3,
        [80, 443],
    ]
