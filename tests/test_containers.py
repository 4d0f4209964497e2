"""The ways in which a recording is stored or delivered: pipes, directories and compression."""

import os
import select
import subprocess
from pathlib import Path

import pytest
import specimens
import writer as w
from judge import check_script
from tools import (
    PERFSIFT,
    counts,
    dump,
    folded,
    info,
    perf_record,
    perfsift,
    record,
    require_kernel_profiling,
    run,
    save,
)


def record_to_pipe(*arguments):
    record("check.data", "true")
    return run(*perf_record(), "-e", "cpu-clock", "-o", "-", *arguments)


@pytest.mark.parametrize("options", ["-z", "--threads", "--threads -z", "--overwrite", "--buildid-mmap", "-s"])
def test_each_way_of_recording_reads_as_in_perf(perf612, calls, options):
    path = record("perf.data", "-g", "-F", "10000", *options.split(), calls.path)
    assert counts(path).most_common(1)[0][0] == "spin"
    if "--threads" not in options:
        check_script(perf612, path)
    else:
        # Samples of two files that have the same time come in no particular order.
        arguments = ["script", "-i", path, "-G", "--ns", "-F", "time,comm,tid,ip,dso"]
        assert sorted(perfsift(*arguments).out.split("\n")) == sorted(run(perf612, *arguments).out.split("\n"))
        assert info(path)["layout"] == "directory"
        assert counts("perf.data/data") == counts(path)


@pytest.mark.parametrize("options", ["", "-z"])
def test_a_pipe_reads_the_same_live_and_saved(perf612, calls, options):
    result = record_to_pipe("-g", *options.split(), calls.path)
    saved = perfsift("script", save(result.stdout)).out
    assert " spin+0x" in saved
    assert perfsift("script", "-", input=result.stdout).out == saved
    # As when standard error goes to the same place.
    assert (
        perfsift("script", "-", input=result.stdout + b"[ perf record: Woken up 1 times to write data ]\n").out == saved
    )
    if not options:
        check_script(perf612, "perf.data")


def test_a_pipe_is_printed_as_it_arrives():
    recording = specimens.plain(30)
    with subprocess.Popen([PERFSIFT, "script", "-", "-G"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(recording.as_pipe())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0], "nothing came while the pipe was open"
        early = os.read(process.stdout.fileno(), 1 << 16)
        assert (early + process.communicate()[0]).count(b"\n") == 30


def test_a_pipe_may_declare_an_event_late():
    layout = w.BASIC | w.IDENTIFIER
    r = w.Recording([w.Event("first", layout)])
    for number in range(30000):
        r.sample(number)
        if number % 1000 == 0:
            r.round()
    early, late = r.as_pipe(), w.Event("", layout, (2,), config=2)
    r.records, r.events = [r.record(w.ATTR, r.attr(late) + r.words([2]))], [r.events[0], late]
    r.add(w.EVENT_UPDATE, r.words([2, 2]) + w.padded("second"))
    r.sample(0, event=1)
    assert counts("-", "event,dso", input=early + b"".join(r.records)) == {
        ("first", "[unknown]"): 30000,
        ("second", "[unknown]"): 1,
    }


@pytest.mark.parametrize("kind", [w.COMPRESSED, w.COMPRESSED2])
@pytest.mark.parametrize("piece_size", [7, 347, 60000])
def test_records_may_straddle_compressed_ones(kind, piece_size):
    recording = specimens.plain(10000)
    expected = perfsift("script", recording.save()).out
    recording.records = [stored for stored in recording.records if stored[0] != w.FINISHED_ROUND]
    recording.compress(kind, piece_size)
    assert perfsift("script", recording.save()).out == expected
    assert perfsift("script", "-", input=recording.as_pipe()).out == expected
    assert info("perf.data")["compressed"]


def test_a_directory_is_merged_by_time():
    recording = specimens.plain(0)
    Path("recording").mkdir()
    recording.save("recording/data")
    for part in range(3):
        recording.records.clear()
        for time in range(part, 30000, 3):
            recording.sample(time, time=10**10 + time)
        save(b"".join(recording.records), f"recording/data.{part}")
    assert [int(line, 16) for line in perfsift("script", "recording", "-G", "-F", "ip").out.split()] == list(
        range(30000)
    )
    assert "not a perf recording: it is a directory" in perfsift("script", ".", status=1).err
    assert perfsift("export", ".").out == perfsift("export", "recording").out != ""


def test_a_group_that_the_leader_samples_reads_as_in_perf(perf612, calls):
    path = record("perf.data", "--no-inherit", calls.path, event="{cpu-clock,task-clock}:S")
    assert "task-clock" in check_script(perf612, path)
    assert folded(path, "--event", "task-clock")


@pytest.mark.parametrize("options", ["", "-I 50"])
def test_the_counts_of_perf_stat_read_as_in_perf(perf612, calls, options):
    require_kernel_profiling()
    run("perf", "stat", "record", *options.split(), "-o", "perf.data", "-e", "task-clock,page-faults", "sleep", "0.12")
    assert "page-faults" in check_script(perf612, "perf.data")
    assert dump("perf.data", "--type", "STAT")[0]["fields"]["value"] > 0
    assert "has no samples: it holds the counts of `perf stat record`" in perfsift("report").err
