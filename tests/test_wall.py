"""--off-cpu, --wall and the scheduler's rows of a timeline, on a program that times its own waits."""

import collections
import contextlib
import csv
import io
import json
import random
import re

import pytest
from pages import drive_page
from schedules import random_schedule
from tools import counts, dump, folded, perfsift, record, run, table
from traces import ask_perfetto

SAMPLING = ["-e", "cpu-clock/freq=2000/", "--call-graph", "dwarf,2048", "-m", "2048"]
SWITCHES = {
    "everything": "--switch-events -e sched:sched_switch -e sched:sched_waking",
    "tracepoint": "-e sched:sched_switch",
    "records": "--switch-events",
    "counter": "--switch-events -e context-switches/period=1/",
}


def record_waits(waits, flags):
    """The program's own times, by thread and by what it did."""
    printed = run("perf", "record", "-o", "perf.data", *SAMPLING, *flags.split(), waits).out
    return {(name, what): int(time) for name, what, time in map(str.split, printed.splitlines())}


def time_in(stacks, thread, *names):
    return sum(
        time for stack, time in stacks.items() if {thread, *names} <= set(stack.split(";")) and stack.startswith(thread)
    )


def lifetimes():
    starts, lives = {}, {}
    for item in dump("perf.data", "--order", "time", "--type", "FORK,EXIT,COMM"):
        tid = str(item["fields"]["tid"])
        if item["type"] == "EXIT":
            lives[tid] = item["time"] - starts[tid]
        elif item["time"]:
            starts.setdefault(tid, item["time"])
    return lives


def check_times(waits, how):
    known, stacks = record_waits(waits, SWITCHES[how]), folded("perf.data", "--wall")
    assert counts("perf.data", "tid", "--wall", column="period") == lifetimes()
    for name in "first", "second":
        running = (
            time_in(stacks, name) - time_in(stacks, name, "[waiting for CPU]") - time_in(stacks, name, "[blocked]")
        )
        assert running == pytest.approx(known[name, "running"], 0.05)
        assert time_in(stacks, name, "[waiting for CPU]") == pytest.approx(known[name, "life"] - running, 0.05)
    if how == "records":
        assert "where threads left their CPUs" in perfsift("export", "--wall").err
        return
    for key in ("waits", "nap"), ("waits", "spin"), ("locker", "wait_for_lock"):
        assert time_in(stacks, *key) == pytest.approx(known[key], 0.05)
    off_cpu = {stack: time for stack, time in stacks.items() if re.search(r";\[(blocked|waiting|off CPU)[^;]*$", stack)}
    assert folded("perf.data", "--off-cpu") == off_cpu and time_in(off_cpu, "waits", "nap", "[blocked]") > 2.5e8


@pytest.mark.parametrize("how", SWITCHES)
def test_each_time_is_within_five_percent(waits, how):
    # Time that a virtual machine's host takes away is on the CPU for perf, and not for the program's own clock.
    for _ in range(2):
        with contextlib.suppress(AssertionError):
            return check_times(waits, how)
    check_times(waits, how)


def test_a_switch_that_is_only_sampled_is_warned_of(waits):
    record("perf.data", "-F", "100", waits, event="sched:sched_switch")
    assert "only some of the sched:sched_switch events" in perfsift("report", "--off-cpu").err


def test_every_output_has_the_same_time():
    schedule, _ = random_schedule(random.Random(2), 400)
    total = counts(schedule.save(), "symbol", "--wall", column="period").total()
    rows = list(csv.DictReader(io.StringIO(perfsift("export", "--wall", "--format", "csv").out)))
    times = [int(row["time"]) for row in rows]
    assert sum(int(row["period"]) for row in rows) == total and times == sorted(times)
    threads = json.loads(perfsift("export", "--wall", "--format", "firefox").out)["threads"]
    assert sum(sum(thread["samples"]["weight"]) for thread in threads) * 1e6 == pytest.approx(total)
    halves = [counts("perf.data", "symbol", "--wall", "--time", time, column="period") for time in (",1.01", "1.01,")]
    assert halves[0].total() + halves[1].total() == total and min(half.total() for half in halves) > total / 4
    assert counts("perf.data", "symbol", "--wall", "--time", "1.005,1.01 ,1.01", column="period") == halves[0]
    summary, strip = drive_page(
        perfsift("flame", "--wall", "-o", "-").stdout, "see('summary'); seen.push([...state.strip])"
    )
    assert float(summary.split(" ms")[0]) == pytest.approx(total / 1e6, abs=0.001) and sum(strip) == total
    # Every thread is in some state all the time, however long its stints are.
    assert len(set(strip[100:190])) == 1


def test_the_timeline_has_cpus_states_and_wakeups():
    random_schedule(random.Random(3), 400)[0].save()
    assert "context switches" in perfsift("trace").err
    tracks = "from slice join thread_track on track_id = thread_track.id join thread using (utid)"
    states, cpus, wakers, moves = ask_perfetto(
        "trace.fxt.gz",
        f"select slice.name, sum(dur) {tracks} where thread.name = 'state of 101' and dur group by 1",
        f"select thread.name, sum(dur) {tracks} where slice.name = 'job 1 101' group by 1",
        f"select string_value, count(*) {tracks} join args using (arg_set_id) where thread.name = 'state of 101' "
        "and key like '%by' group by 1",
        "select count(*) from slice join args using (arg_set_id) where name like '%migrate%' and key like '%dest_cpu'",
    )
    times, states = counts("perf.data", "symbol", "--wall", "--tid", "101", column="period"), dict(states)
    assert states["Blocked"] + states["Blocked, uninterruptible"] == times["[blocked]"]
    assert states["Waiting for CPU"] == times["[waiting for CPU]"]
    assert list(dict(cpus)) == ["CPU 0", "CPU 1"] and sum(dict(cpus).values()) == states["Running"]
    expected = collections.Counter()
    for row in table("sched", "wakeups", "-p", "--tid", "101"):
        expected[f"{row['waker']} {row['waker_tid']}".removesuffix(" 0")] += int(row["wakeups"])
    assert dict(wakers) == expected and moves == [
        [counts("perf.data", "event,dso")["sched:sched_migrate_task", "[unknown]"]]
    ]


def test_a_real_timeline_has_states_beside_the_stacks(waits):
    record_waits(waits, SWITCHES["everything"] + " --sample-cpu")
    perfsift("trace")
    names, longest, unsampled = ask_perfetto(
        "trace.fxt.gz",
        "select distinct name from slice",
        "select sum(dur) from slice where name like 'first %'",
        "select sum(dur) from slice join thread_track on track_id = thread_track.id join thread using (utid) "
        "where slice.name = '[not sampled]' and thread.name = 'first'",
    )
    assert {"spin", "Blocked", "Running", "woken"} <= {name for name, in names}
    wall, off_cpu = (time_in(folded("perf.data", flag), "first") for flag in ("--wall", "--off-cpu"))
    assert longest[0][0] == pytest.approx(wall - off_cpu, 0.01)
    assert unsampled[0][0] > 0.9 * off_cpu
