"""`sched`, against perf 6.12 and against schedules whose every delay is known."""

import collections
import json
import random
import re

import pytest
from schedules import Schedule, random_schedule
from tools import ROOT, counts, perfsift, record, run, table


@pytest.fixture
def delays():
    schedule, delays = random_schedule(random.Random(1), 3000)
    schedule.save()
    return delays


def words(text):
    return [line.split() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("flags", ["", "-wn --state", "-M", "--show-prio -p 101,102 -w", "-C 1"])
def test_timehist_is_that_of_perf(perf612, delays, flags):
    ours, theirs = (perfsift("sched", "timehist", *flags.split()), run(perf612, "sched", "timehist", *flags.split()))
    # perf has two names for the idle thread.
    expected = theirs.out.splitlines()
    assert len(expected) > 300
    assert [re.sub(r"swapper/\d", "swapper", line).rstrip() for line in ours.out.splitlines()] == [
        line.replace("swapper  ", "<idle>   ").rstrip() for line in expected
    ]


@pytest.mark.parametrize("flags", ["-sM", "-s --state"])
def test_the_summary_is_that_of_perf(perf612, delays, flags):
    def threads(text):
        return sorted(line for line in words(text) if "job" in line)

    ours, theirs = (
        perfsift("sched", "timehist", *flags.split()).out,
        run(perf612, "sched", "timehist", *flags.split()).out,
    )
    assert len(threads(ours)) == 7 and threads(ours) == threads(theirs)
    assert [line for line in words(ours) if line[:2] == ["Total", "number"]] == [
        line for line in words(theirs) if line[:2] == ["Total", "number"]
    ]


@pytest.mark.parametrize("flags", ["", "-p", "-p -s runtime", "-s max"])
def test_latency_is_that_of_perf(perf612, delays, flags):
    ours, theirs = (
        [line for line in result.out.splitlines() if re.match("  (job|TOTAL)", line)]
        for result in (perfsift("sched", "latency", *flags.split()), run(perf612, "sched", "latency", *flags.split()))
    )
    assert len(ours) >= 5 and [line.split(" | p50")[0] for line in ours] == theirs


def test_each_cpu_has_a_column(delays):
    lines = perfsift("sched", "timehist", "-V").out.splitlines()
    assert {line[16:27] for line in lines[3:]} == {"[0000]  s  ", "[0000]  i  ", "[0001]   s ", "[0001]   i "}


def test_percentiles_and_who_woke_whom(delays):
    rows = table("sched", "latency", "-p")
    assert len(rows) == len(delays)
    for row in rows:
        known = sorted(delays[int(row["tid"])])
        assert [int(row[name]) for name in ("delays", "total_delay_ns", "max_delay_ns")] == [
            len(known),
            sum(known),
            known[-1],
        ]
        for percent in 50, 90, 99:
            assert int(row[f"p{percent}_delay_ns"]) == pytest.approx(known[(len(known) * percent - 1) // 100], 0.004)
    lines = re.findall(r"\]  (<idle>|job \d)\S* +awakened: (job \d)", perfsift("sched", "timehist", "-w").out)
    pairs = {(row["waker"], row["comm"]): int(row["wakeups"]) for row in table("sched", "wakeups")}
    assert pairs == collections.Counter(lines) != {}


def test_a_pipe_a_container_and_json_give_the_same_turns(delays):
    expected = table("sched", "timehist")
    piped = random_schedule(random.Random(1), 3000)[0].as_pipe()
    assert table("sched", "-i", "-", "timehist", input=piped) == expected
    as_json = json.loads(perfsift("sched", "timehist", "--format", "json").out)
    assert [{key: "" if value is None else str(value) for key, value in row.items()} for row in as_json] == expected
    # A thread's two ids are known to be one only from when it first hits a tracepoint.
    assert table("sched", "timehist", random_schedule(random.Random(1), 3000, 5000)[0].save())[100:] == expected[100:]


def test_what_a_recording_of_one_program_cannot_show_is_not_made_up():
    schedule = Schedule({100: "=a\x1b"}, cpus=1)
    for time, ran in (1, 0), (50, 7), (90, 0):
        schedule.running[0] = 100
        if ran:
            schedule.account(time * 10**6, 0, ran * 10**6)
        schedule.switch(time * 10**6, 0, "S", 0)
    schedule.save()
    turns = [(row["comm"], row["start"], row["wait_ns"], row["run_ns"]) for row in table("sched", "timehist")]
    assert [turn[1:] for turn in turns] == [
        ("earlier", "", ""),
        ("inferred", "42000000", "7000000"),
        ("unseen", "", ""),
    ]
    result = perfsift("sched", "timehist")
    assert turns[0][0] == "'=a\\x1b" and words(result.out)[-1][2:] == ["=a\\x1b[100]", "?", "?", "?"]
    assert "worked out from sched_stat_runtime" in result.err and "those times are unknown" in result.err
    assert counts("perf.data", "symbol", "--wall", column="period") == {
        "[blocked]": 42 * 10**6,
        "[running, not sampled]": 7 * 10**6,
        "[off CPU or running]": 40 * 10**6,
    }
    assert "record with `perf sched record`" in perfsift("sched", "latency", ROOT / "demo/perf.data", status=1).err


def test_a_real_recording_agrees_with_perf_where_perf_saw_both_ends(perf612, waits):
    run("perf", "sched", "record", "--no-all-cpus", "-o", "perf.data", waits)
    turns = table("sched", "timehist")
    theirs = words(run(perf612, "sched", "timehist", "-i", "perf.data").out)[3:]
    seen = [(turn, line) for turn, line in zip(turns, theirs, strict=True) if turn["start"] == "seen"]
    assert len(seen) > 10 and all(int(turn["run_ns"]) // 1000 == int(line[5].replace(".", "")) for turn, line in seen)
    ours, its = (
        sorted(re.findall(r"(?m)^  ((?:first|second|locker):\d+) +\| +([\d.]+) ms", result.out))
        for result in (perfsift("sched", "latency"), run(perf612, "sched", "latency", "-i", "perf.data"))
    )
    assert len(ours) == 3 and ours == its


def test_reports_sort_by_any_field(perf612, waits):
    record("perf.data", "-e", "sched:sched_waking", waits, event="sched:sched_switch")
    printed = run(perf612, "script", "-F", "trace").out
    found = counts("perf.data", "next_comm,sched_switch.prev_pid", "--event", "sched:sched_switch")
    assert found == collections.Counter(
        (b, a) for a, b in re.findall(r"prev_pid=(\d+) .* next_comm=(.*) next_pid", printed)
    )
    assert counts("perf.data", "event,target_cpu")["sched:sched_switch", "N/A"] == found.total()
    assert "which has comm, pid" in perfsift("report", "--sort", "next", status=2).err.replace("prev_", "")
