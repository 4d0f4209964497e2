"""`report` and folded stacks: against perf, and on recordings whose answer is known."""

import collections
import json
import random
import re

import pytest
import writer
from tools import PERF_612, can_record, counts, folded, perfsift, rows, run
from writer import BASIC, CALLCHAIN, IDENTIFIER, IN_KERNEL, IN_USER, Event, Recording

BASE = 0x555500000000


def perf_counts(perf, path, keys):
    """Samples and period by event and keys."""
    arguments = ["--stdio", "-n", "--show-total-period", "--no-children", "-g", "none", "-t", "\t", "--sort", keys]
    result = collections.defaultdict(lambda: [0, 0])
    for line in run(perf, "report", "-i", path, *arguments).out.splitlines():
        if match := re.match(r"# Samples: .* of event '(.*)'", line):
            event = match[1]
        elif line and not line.startswith("#"):
            _, samples, period, *key = (word.strip() for word in line.split("\t"))
            weight = result[(event, *key)]
            weight[:] = weight[0] + int(samples), weight[1] + int(period)
    return result


def test_counts_by_command_and_binary_equal_perfs(perf, workload):
    ours = rows(workload, "--sort", "comm,dso")
    ours = {(row["event"], row["comm"], row["dso"]): [int(row["samples"]), int(row["period"])] for row in ours}
    assert ours == perf_counts(perf, workload, "comm,dso")


def test_counts_by_function_equal_perfs(perf, workload):
    ours = counts(workload, "event,dso,symbol")
    compared = 0
    for (event, dso, symbol), (samples, _) in perf_counts(perf, workload, "dso,sym").items():
        name = symbol[4:]
        is_stub = "plt" in name or (perf != PERF_612 and name == "_init")
        if not name.startswith("0x") and name != "0000000000000000" and not is_stub:
            # The part of a JIT's code that it later reused has no name here.
            assert ours[event, dso, name] == samples or (
                dso.startswith("[JIT]") and ours[event, dso, "[unknown]"]
            ), name
            compared += samples
    # Without the kernel, most of a build is in stripped programs.
    assert compared > (100 if can_record("cpu-clock:k") else 20)


def test_counts_by_thread_and_cpu_equal_perfs(perf, recorded):
    path = recorded("spaces")
    theirs = perf_counts(perf, path, "pid,cpu")
    assert counts(path, "tid,cpu") == {(key[1].split(":")[0], str(int(key[2]))): n for key, (n, _) in theirs.items()}
    assert (len(counts(path, "pid")), len(counts(path, "tid"))) == (2, 3)


def test_children_equal_perfs(perf, recorded):
    def shares(text):
        return re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] (work|heavy|light|recurse|spin|finish)\b", text)

    arguments = ["report", "-i", recorded("spaces"), "--stdio", "-g", "none", "--sort", "symbol"]
    ours = shares(perfsift(*arguments).out)
    assert len(ours) == 6
    assert sorted(ours) == sorted(shares(run(perf, *arguments).out))


def test_folded_stacks_are_those_of_the_script(workload):
    expected = collections.Counter()
    first_event = rows(workload)[0]["event"]
    for sample in re.split(
        r"\n(?=[^\t\n])", perfsift("script", workload, "-F", "comm,period,ip,sym", "-e", first_event).out
    ):
        head, *lines = sample.strip().split("\n")
        comm, period, own = re.match(r"(.*?) +(\d+) ?(.*)", head).groups()
        names = [line.split(None, 1)[1].replace(";", ":") for line in lines or [own]]
        expected[";".join([comm, *reversed(names)])] += int(period)
    ours = collections.Counter()
    for stack, weight in folded(workload, "--no-inline").items():
        ours[re.sub(r"(?<=;)(\[[^;]*|[^;]*\+0x\w+)(?=;|$)", "[unknown]", stack)] += weight
    assert ours == expected


@pytest.fixture
def tangle(calls):
    """Random stacks, with weights so unlike that no two rows or branches tie."""
    generator = random.Random(1)
    functions = [BASE + calls.address(name) + 4 for name in ("spin", "heavy", "light", "recurse", "work", "finish")]
    recording = Recording([Event(sample_type=BASIC | CALLCHAIN)])
    recording.comm("tangle")
    calls.map_into(recording, BASE)
    for _ in range(60):
        chain = generator.choices(functions, [9, 5, 3, 2, 1, 1], k=generator.randint(1, 5))
        chain += [BASE + calls.address("end_with_call") + 4] * generator.randint(1, 2) + [
            BASE + calls.address("main") + 4
        ]
        recording.sample(chain[0], chain=[IN_USER, *chain], period=generator.randrange(10**6))
    recording.sample(chain[-1], chain=[IN_USER, chain[-1]], period=777)
    return recording.save()


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "-n --show-total-period",
        "--no-children",
        "--no-children -g caller",
        "--children -g callee",
        "--no-children --sort sym,dso",
        "-G --no-children",
        "--sort sym",
        "--sort comm",
        "-g graph,5",
        "-g graph,0,caller,count",
        "-g fractal,20",
        "-g folded,1,period",
        "--no-children -g folded,0,caller,count",
        "--no-children -g flat,2,callee",
        "--percent-limit 12",
        "-g none -q",
    ],
)
def test_text_equals_perfs(perf612, tangle, arguments):
    def body(text):
        return re.sub(r"(?s)#\n# \(.*", "", text[text.find("#\n# Total") if "# Total" in text else 0 :])

    ours = perfsift("report", "--stdio", *arguments.split()).out
    theirs = body(run(perf612, "report", "--stdio", *arguments.split()).out)
    # perf marks the rest of a fractal as inlined, or not, by what an uninitialised bit holds.
    theirs = theirs.replace("[...] (inlined)", "[...]")
    if "count" in arguments or "-q" in arguments:
        ours, theirs = (re.sub(r" +", " ", text) for text in (ours, theirs))
    assert [line.rstrip() for line in ours.split("\n")] == [line.rstrip() for line in theirs.split("\n")]


@pytest.fixture
def two_events(calls):
    layout = BASIC | CALLCHAIN | IDENTIFIER
    recording = Recording([Event("cycles:u", layout), Event("faults", layout | writer.CPU, ids=(7, 8))])
    recording.comm("calls")
    recording.comm("other", pid=100, tid=101)
    calls.map_into(recording, BASE)
    spin, heavy, main = (BASE + calls.address(name) + 4 for name in ("spin", "heavy", "main"))
    recording.sample(spin, period=10, chain=[IN_USER, spin, heavy, main])
    recording.sample(spin, period=10, chain=[IN_USER, spin, heavy, main])
    recording.sample(heavy, period=80, chain=[IN_USER, heavy, main], tid=101)
    recording.sample(main, period=3, event=1, id=8)
    recording.add_with_id(writer.LOST, recording.words([1, 5]))
    return recording.save()


def test_csv_has_a_row_for_each_event_and_key(two_events):
    assert perfsift("report", "--format", "csv").out == (
        "event,comm,dso,symbol,samples,period\n"
        "cycles:u,other,calls,heavy,1,80\n"
        "cycles:u,calls,calls,spin,2,20\n"
        "faults,calls,calls,main,1,3\n"
    )
    totals = counts(two_events, "symbol", "--children", "-e", "cycles", column="children_period")
    assert totals == {"main": 100, "heavy": 100, "spin": 20}


def test_json_weighs_by_period_and_counts_lost_samples(two_events):
    result = perfsift("report", "--format", "json", "--sort", "tid")
    report = json.loads(result.out)
    assert report["lost_samples"] == 5
    assert [(event["event"], event["samples"], event["period"]) for event in report["events"]] == [
        ("cycles:u", 3, 100),
        ("faults", 1, 3),
    ]
    assert report["events"][0]["rows"][0] == {"tid": 101, "samples": 1, "period": 80, "percent": 80}
    assert "5 samples (55.56%) could not be recorded" in result.err
    assert "# Total Lost Samples: 5\n" in perfsift("report").out


@pytest.mark.parametrize("samples", [999, 1000])
def test_throttling_is_warned_of_unless_it_is_rare(samples):
    recording = writer.Recording()
    for _ in range(samples):
        recording.sample(0x1000)
    recording.add_with_id(writer.THROTTLE, recording.words([recording.time, 1, 1]))
    assert ("paused sampling 1 time for" in perfsift("report", recording.save()).err) == (samples < 1000)


def test_filtered_shares_are_of_all_samples_unless_relative(two_events):
    arguments = ["report", "--no-children", "-g", "none", "-e", "cycles", "--comms", "calls", "-q"]
    assert perfsift(*arguments).out.split()[0] == "20.00%"
    assert perfsift(*arguments, "--percentage", "relative").out.split()[0] == "100.00%"
    assert "the filters match none of its 4 samples" in perfsift("report", "--pid", "5").err


def test_folded_stacks_are_of_one_event(two_events):
    result = perfsift("export", "--format", "folded")
    assert result.out == "calls;main;heavy;spin 20\nother;main;heavy 80\n"
    assert "only cycles:u was used" in result.err
    assert folded(two_events, "--weight", "samples") == {"calls;main;heavy;spin": 2, "other;main;heavy": 1}
    assert folded(two_events, "--event", "faults") == {"calls;main": 3}


def test_a_stray_frame_does_not_cost_the_stack(calls):
    recording = Recording([Event(sample_type=BASIC | CALLCHAIN)])
    recording.comm("calls")
    calls.map_into(recording, BASE)
    spin = BASE + calls.address("spin")
    recording.sample(spin, chain=[IN_USER, spin, 2**64 - 1, IN_KERNEL])
    assert folded(recording.save()) == {"calls;[unknown];[unknown];spin": 1}


def test_the_deepest_stack_that_fits_in_a_record(calls):
    recording = Recording([Event(sample_type=BASIC | CALLCHAIN)])
    recording.comm("calls")
    calls.map_into(recording, BASE)
    recurse = BASE + calls.address("recurse") + 4
    for depth in 8000, 10, 4000:
        recording.sample(recurse, chain=[IN_USER] + [recurse] * depth)
    assert [stack.count(";") for stack in folded(recording.save())] == [10, 4000, 8000]
    assert perfsift("report").out.count("recurse") == 8001
