"""Recordings that were killed, cut short or damaged; and ones that lie."""

import json
import os
import random
import re
import resource
import signal
import struct
import subprocess

import pytest
import specimens
import writer as w
from tools import (
    PERFSIFT,
    PYTHON,
    SANITIZED,
    WORKLOADS,
    counts,
    info,
    perf_record,
    perfsift,
    record,
    run,
    save,
    wait_until,
)


def addresses(result):
    return [int(word, 16) for word in result.out.split()]


def script(path, **options):
    return perfsift("script", path, "-G", "-F", "ip", **options)


def sample_spans(recording, content):
    """Where each sample starts and ends."""
    at = content.index(b"".join(recording.records))
    for stored in recording.records:
        if stored[0] == w.SAMPLE:
            yield at, at + len(stored)
        at += len(stored)


@pytest.mark.parametrize("options", ["", "-z"])
def test_a_killed_recording_gives_its_samples_and_their_names(options):
    record("check.data", "true")
    command = [
        *perf_record(),
        "-e",
        "cpu-clock",
        "-m",
        "8",
        "-g",
        *options.split(),
        PYTHON,
        WORKLOADS / "busy.py",
        "60",
    ]
    with subprocess.Popen(command, start_new_session=True) as perf:
        wait_until(lambda: perf.poll() or (os.path.exists("perf.data") and os.path.getsize("perf.data") >= 30000))
        os.killpg(perf.pid, signal.SIGKILL)
    found = counts("perf.data", status=3)
    assert found["_PyEval_EvalFrameDefault"] > 10
    summary = info("perf.data", status=3)
    assert (summary["samples"], summary["complete"]) == (found.total(), False)
    for command in "report", "script", "export", "dump", "info":
        result = perfsift(command, status=3)
        assert result.out and len(re.findall(r"perf.data: at offset \d+, the data stops unfinished", result.err)) == 1


@pytest.mark.parametrize("form", [w.Recording.as_file, w.Recording.as_pipe])
def test_a_recording_cut_at_any_offset_gives_what_came_before(form):
    recording = specimens.plain(12)
    content = form(recording)
    ends = [end for _, end in sample_spans(recording, content)]
    for size in range(len(content)):
        build = SANITIZED[0] if size % 7 == 0 else PERFSIFT
        result = run("setarch", "-R", build, "script", save(content[:size]), "-G", "-F", "ip", status=None)
        assert addresses(result) == list(range(sum(end <= size for end in ends))), size
        if result.returncode == 0:
            # A pipe that ends between records cannot be told from a whole one.
            assert (
                form is w.Recording.as_pipe
                and content[size + 1 : size + 4] == bytes(3)
                and content[size] in (3, 9, 68, 80)
            )
        else:
            assert (
                result.returncode
                == (3 if size >= content.index(recording.records[0]) else result.returncode | 1)
                in (1, 3)
            )
            assert len(re.findall(r"at offset \d+|not a perf recording", result.err)) == 1, result.err


@pytest.mark.parametrize("seed", range(30))
def test_damage_in_the_middle_costs_only_the_records_that_it_touches(seed):
    generator = random.Random(seed)
    recording = specimens.plain(300)
    content = bytearray(recording.as_pipe() if seed % 2 else recording.as_file())
    spans = list(sample_spans(recording, content))
    start, size = generator.randrange(spans[20][0], spans[200][0]), generator.randrange(100, 4096)
    content[start : start + size] = generator.choice([bytes(size), b"\xff" * size, generator.randbytes(size)])
    result = script("-", input=bytes(content), status=3)
    untouched = {number for number, (first, end) in enumerate(spans) if end <= start or first >= start + size}
    found = addresses(result)
    assert untouched <= set(found) and len(found) <= len(untouched) + 2
    (offset,) = re.findall(r"at offset (\d+), .* bytes lost", result.err)
    assert abs(int(offset) - start) < 80


@pytest.mark.parametrize("size", [0, 4, 16, 64 + 72, 64 + 72 + 80, 60000])
def test_a_wrong_size_costs_only_its_own_record(size):
    recording = specimens.plain(100)
    content = bytearray(recording.as_file())
    struct.pack_into("H", content, list(sample_spans(recording, content))[42][0] + 6, size)
    assert addresses(script(save(content), status=3)) == [number for number in range(100) if number != 42]


def test_damage_to_compressed_data_keeps_what_came_before():
    recording = specimens.plain(20000)
    recording.compress(w.COMPRESSED, 1000)
    whole = recording.records
    recording.records = (
        whole[: len(whole) // 2] + [recording.record(w.COMPRESSED, b"\xff" * 5000)] * 9 + whole[len(whole) // 2 :]
    )
    result = script(recording.save(), status=3)
    assert addresses(result)[:5000] == list(range(5000))
    assert result.err.count("at offset") == 1 and "the compressed data cannot be read any further" in result.err


def test_a_damaged_feature_costs_only_itself():
    recording = specimens.every_feature("<")
    recording.features[14] = recording.pack("I", 2**32 - 1)
    found = info(recording.save(), status=3)
    assert (found["samples"], found["hostname"], found["numa_nodes"]) == (1, "host", [])
    assert "the NUMA_TOPOLOGY section is malformed" in found["damage"]


def run_capped(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    result = run(PERFSIFT, *arguments, status=None, preexec_fn=cap, **options)
    assert result.returncode in (0, 1, 3) and "out of memory" not in result.err, result.err
    return result


@pytest.mark.parametrize(
    "make", [specimens.every_field, specimens.every_record, specimens.every_feature, specimens.tracepoints]
)
def test_no_count_or_size_is_believed(make):
    """Each aligned word in turn becomes enormous."""
    content = make("<").as_file()
    statuses = set()
    for at in range(8, len(content) - 3, 4):
        lie = content[:at] + b"\xf0\xff\xff\x7f" + content[at + 4 :]
        result = run_capped("info" if at % 8 else "dump", "--json", save(lie))
        assert result.returncode == 0 or re.search(r"at offset \d+", result.err), result.err
        for line in result.out.splitlines():
            json.loads(line)
        statuses.add(result.returncode)
    assert statuses == {0, 1, 3}


def test_a_piped_size_is_believed_only_as_bytes_arrive():
    recording = specimens.plain(3)
    recording.add(71, recording.pack("QQQIiiI", 1000 << 20, 0, 0, 0, 0, 0, 0))
    result = run_capped("script", "-G", "-F", "ip", "-", input=recording.as_pipe())
    assert (result.returncode, addresses(result)) == (3, [0, 1, 2])


@pytest.mark.parametrize("filling", [bytes(64), specimens.plain(1).records[1]], ids=["zeros", "samples"])
def test_a_zstd_bomb_is_refused(filling):
    recording = specimens.plain(0)
    recording.compress(w.COMPRESSED, 60000, filling * (1 << 20))
    recording.records *= 200
    result = run_capped("report", recording.save())
    assert result.returncode == 3 and "it expands more than 4096 times" in result.err
