"""`export` for other viewers, judged by pprof and the Firefox Profiler."""

import base64
import collections
import csv
import gzip
import io
import json
import os
import re
from pathlib import Path

import pytest
from pages import value_at
from tools import PERF_612, PERFSIFT, compile_program, counts, dump, folded, perfsift, record, require, run, save
from writer import Recording

GO = Path("/usr/lib/go-1.19/bin/go")
NODE = PERF_612.parent / "node/bin"
NAMES = ["</script><b>", "a \"b\" 'c', d", "semi;colon", "\x1b[2J", "=1+2", "caf\udce9", "back\\slash"]


def exported(path, format, *arguments):
    return perfsift("export", path, "--format", format, *arguments)


def pprof(*arguments):
    require(GO.exists(), "Go 1.19")
    return run(GO, "tool", "pprof", "-nodefraction=0", *arguments, "out").out


def pprof_self(index, *arguments):
    rows = re.findall(
        r"(?m)^ *(\d+)\w* +\S+% +\S+% +\S+ +\S+% +(.*)$", pprof("-top", "-sample_index", index, *arguments)
    )
    return {name: int(count) for count, name in rows if int(count)}


def firefox_self(thread):
    require((NODE / "profiler-cli").exists(), "the Firefox Profiler's command, which `./dev judge` installs")
    options = {"env": os.environ | {"PATH": f"{NODE}:{os.environ['PATH']}"}}
    run(NODE / "profiler-cli", "load", "out", "--session", os.getpid(), **options)
    try:
        words = f"thread functions --json --limit 9999 --thread t-{thread} --session {os.getpid()}".split()
        functions = json.loads(run(NODE / "profiler-cli", *words, **options).out)["functions"]
    finally:
        run(NODE / "profiler-cli", "stop", os.getpid(), **options)
    result = collections.Counter()
    for function in functions:
        result[function["name"]] += function["selfSamples"]
    return +result


def leaves(path, *arguments):
    result = collections.Counter()
    for stack, count in folded(path, "--weight", "samples", *arguments).items():
        result[stack.rsplit(";", 1)[1]] += count
    return result


def test_pprof_shows_the_totals_of_the_report_for_each_event(recorded):
    path = recorded("two events")
    save(exported(path, "pprof", "--no-inline").stdout, "out")
    for (event, _), total in counts(path, "event,comm").items():
        shown = pprof_self(f"{event}_samples")
        assert sum(shown.values()) == total and shown == leaves(path, "--no-inline", "--event", event)
        periods = pprof_self(event, "-unit=ns" if "clock" in event else "-unit=count")
        assert sum(periods.values()) == sum(counts(path, "comm", "--event", event, column="period").values())


def test_pprof_has_build_ids_lines_inlines_and_threads():
    program = compile_program("inlined.c", "inlined", "-O2", "-g")
    save(exported(record("perf.data", "--call-graph", "dwarf", "-F", "500", program.path), "pprof").stdout, "out")
    raw = pprof("-raw")
    assert f"{program.path} {program.build_id().hex()}" in raw and "thread:[inlined]" in raw
    assert re.search(r"innermost \S*inlined.c:13 .*\n +middle \S*inlined.c:19 .*\n +outer \S*inlined.c:24", raw)
    assert str(dump("perf.data", "--type", "sample")[0]["tid"]) in pprof("-tags")


def test_the_firefox_profiler_shows_each_thread_as_the_report_does(recorded):
    path = recorded("build")
    threads = json.loads(Path(save(exported(path, "firefox").stdout, "out")).read_text())["threads"]
    assert {str(thread["tid"]): thread["samples"]["length"] for thread in threads} == counts(path, "tid")
    busiest = max(range(len(threads)), key=lambda i: threads[i]["samples"]["length"])
    assert firefox_self(busiest) == leaves(path, "--tid", threads[busiest]["tid"])


@pytest.mark.parametrize("weight", ["period", "samples"])
def test_speedscope_has_the_folded_stacks(recorded, weight):
    path = recorded("build")
    content, stacks = json.loads(exported(path, "speedscope", "--weight", weight).out), collections.Counter()
    for profile in content["profiles"]:
        assert profile["endValue"] == sum(profile["weights"])
        for stack, amount in zip(profile["samples"], profile["weights"], strict=True):
            stacks[";".join([profile["name"], *(content["shared"]["frames"][i]["name"] for i in stack)])] += amount
    assert stacks == folded(path, "--weight", weight)


def test_speedscope_shows_the_totals_of_the_report(recorded):
    path, viewer = recorded("spaces"), NODE.parent / "lib/node_modules/speedscope/dist/release/index.html"
    require(viewer.exists(), "speedscope, which `./dev judge` installs")
    content = base64.b64encode(
        exported(path, "speedscope", "--weight", "samples", "--no-inline", "--comms", "a name with spa").stdout
    )
    script = Path(save(b"speedscope.loadFileFromBase64('a.json', '%s')" % content, "load.js")).resolve()
    table = value_at(
        f"{viewer.as_uri()}#localProfilePath={script}&view=sandwich",
        "document.querySelectorAll('td').length > 12 && "
        "[...document.querySelectorAll('tr')].map(row => [...row.querySelectorAll('td')].map(td => td.textContent))",
        *"--use-angle=swiftshader --enable-unsafe-swiftshader".split(),
    )
    own = {row[2]: int(re.match(r"[\d,]+", row[1])[0].replace(",", "")) for row in table if row[2:]}
    expected = counts(path, "symbol", "--comms", "a name with spa")
    assert len(own) > 3 and own[expected.most_common(1)[0][0]] == max(expected.values())
    assert all(count == expected[name] for name, count in own.items() if not name.startswith("["))


@pytest.mark.parametrize("name", ["flat build", "two events", "spaces"])
def test_rows_are_the_samples_that_perf_prints(recorded, name):
    path = recorded(name)
    rows = [json.loads(line) for line in exported(path, "jsonl").out.splitlines()]
    printed = run("perf", "script", "-i", path, "--ns", "-G", "-F", "tid,time,period,ip").out
    assert [(row["tid"], row["time"], row["period"], row["ip"]) for row in rows] == [
        (int(tid), int(time.replace(".", "")[:-1]), int(period), f"0x{ip}")
        for tid, time, period, ip in map(str.split, printed.splitlines())
    ]
    assert collections.Counter((row["event"], row["dso"], row["symbol"]) for row in rows) == counts(
        path, "event,dso,symbol"
    )
    as_text = [row | {"stack": ";".join(row["stack"]), "cpu": "" if row["cpu"] is None else row["cpu"]} for row in rows]
    table = csv.DictReader(io.StringIO(exported(path, "csv").out))
    assert list(table) == [{key: str(value) for key, value in row.items()} for row in as_text]


@pytest.mark.parametrize("format", ["pprof", "firefox", "speedscope", "csv", "jsonl"])
def test_the_result_is_the_same_for_any_number_of_threads(recorded, format):
    path = recorded("build")
    alone = exported(path, format, "-j", "1").stdout
    exported(path, format, "-j", "5", "-o", "out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()) == (gzip.decompress(alone) if format == "pprof" else alone)
    empty = Recording()
    empty.comm("idle")
    assert "no samples" in exported(empty.save(), format).err


def test_names_stay_text():
    recording = Recording()
    os.mkdir("tmp")
    save(os.fsencode("".join(f"{0x5000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(NAMES))), "tmp/perf-100.map")
    recording.comm('=\n"</script>')
    recording.mmap("//anon", 0x5000, 0x1000)
    for i in range(len(NAMES)):
        recording.sample(0x5000 + 16 * i)
    arguments = [recording.save(), "--symfs", "."]
    valid = [name.replace("\udce9", "\ufffd") for name in NAMES]

    def text(format):
        return exported(arguments[0], format, *arguments[1:]).stdout

    rows = [json.loads(line) for line in text("jsonl").splitlines()]
    assert [row["symbol"] for row in rows] == valid and rows[0]["comm"] == '=\n"</script>'
    assert [frame["name"] for frame in json.loads(text("speedscope"))["shared"]["frames"]] == valid
    assert json.loads(text("firefox"))["threads"][0]["stringArray"][: len(NAMES)] == valid
    table = list(csv.DictReader(io.StringIO(text("csv").decode(errors="replace"))))
    assert len(table) == len(NAMES) and table[1]["symbol"] == NAMES[1] and table[2]["stack"] == "semi:colon"
    assert not any(value.startswith("=") or "\x1b" in value for row in table for value in row.values())
    save(text("pprof"), "out")
    assert set(pprof_self("0")) == {name.replace("\x1b", "\\x1b") for name in valid}


@pytest.mark.parametrize(
    "words", ["export --format csv", "export --format firefox", "flame -o -", "export --format jsonl perf.data"]
)
def test_samples_past_the_memory_limit_wait_on_disk(words):
    recording = Recording()
    for number in range(90000):
        recording.sample(0x1000 + number, pid=100 + number % 7, period=number)
    command = [*words.split(), recording.save()]
    assert perfsift(*command, "--memory-limit", "1").stdout == run(PERFSIFT, *command).stdout
    failure = run(PERFSIFT, *command, "--memory-limit", "1", status=1, env=os.environ | {"TMPDIR": "nowhere"})
    assert "cannot keep its samples in a temporary file" in failure.err and not failure.out
