"""Public recordings from many machines and tools. PERFSIFT_CORPUS names the directory that has corpus/manifest.tsv."""

import collections
import csv
import os
import re
from pathlib import Path

import pytest
from tools import counts, info, perfsift, run, table

CORPUS = Path(os.environ.get("PERFSIFT_CORPUS", "/nonexistent"), "corpus").resolve()
MANIFEST = list(csv.DictReader((CORPUS / "manifest.tsv").open(), delimiter="\t")) if CORPUS.exists() else []

if not MANIFEST:
    pytest.skip("needs the public recordings; set PERFSIFT_CORPUS", allow_module_level=True)


@pytest.fixture(params=MANIFEST, ids=lambda entry: entry["name"])
def entry(request):
    return request.param


def test_every_command_finds_every_sample(entry):
    path, samples = CORPUS / entry["name"], int(entry["samples"])
    summary = info(path)
    assert (summary["samples"], summary["complete"]) == (samples, True)
    assert perfsift("dump", path, "--json", "--order", "time").out.count('"type":"SAMPLE"') == samples
    lines = perfsift("script", path, "-F", "event", "--no-itrace").out.count("\n")
    assert counts(path, "comm", "--no-itrace").total() == lines
    assert lines > samples if "group-read" in entry["traits"] else lines == samples


def fields_of(traits):
    # perf makes up names for hiperf's events, although the file has them.
    fields = ["comm,pid,tid,time,period,ip,misc" + ("" if "hiperf" in traits else ",event")]
    if "branch-stack" in traits:
        fields += ["tid,brstack"]
    if "tracepoint" in traits:
        fields += ["event,trace"]
    return fields + (["tid,addr,data_src,weight,ins_lat"] if "weight-struct" in traits else [])


def test_the_fields_equal_perfs(entry, perf612):
    # Without the binaries, perf shows nothing of a stack dump, and perfsift its first frame and a mark.
    has_dumps = any(event["attr"]["sample_stack_user"] for event in info(CORPUS / entry["name"], status=None)["events"])
    for fields in fields_of(entry["traits"]):
        arguments = ["script", "-i", CORPUS / entry["name"], "-F", fields, "--ns", "--max-stack", "127"]
        arguments += ["--no-itrace"] + ["-G"] * has_dumps
        theirs = run(perf612, *arguments, "-f", status=None)
        if theirs.returncode:
            assert entry["confirmed"] == "no" or re.search("simpleperf|hiperf", entry["traits"])
            pytest.skip("perf cannot read it")
        for ours, its in zip(perfsift(*arguments).out.split("\n"), theirs.out.split("\n"), strict=True):
            # perf forgets a thread's name when it exits.
            forgotten = re.match(r" *:-?\d+ +(.*)", its)
            assert ours == its or (forgotten and ours.endswith(forgotten[1]))


def test_a_real_intel_pt_trace_reads_as_in_perf(perf612):
    path = next(CORPUS / entry["name"] for entry in MANIFEST if "intel-pt" in entry["traits"])
    packets = re.compile(r"(?m)^\.  [0-9a-f]{8}: .*")
    theirs = packets.findall(run(perf612, "script", "-D", "-i", path).out)
    assert len(theirs) > 50000 and packets.findall(perfsift("dump", "--packets", path).out) == theirs
    arguments = ["script", "-i", path, "--itrace=b", "--ns", "-F", "comm,tid,time,flags,ip,addr"]
    assert perfsift(*arguments).out == run(perf612, *arguments).out


def perf_rows(perf, *arguments):
    text = run(perf, *arguments, "-f", "--stdio", "--field-separator=|", "--column-widths=99,99,99,99,99,99,99,99").out
    return [
        [cell.strip() for cell in line.split("|")] for line in text.splitlines() if re.match(r" *[\d.]+%? *\|", line)
    ]


@pytest.mark.parametrize("name", [entry["name"] for entry in MANIFEST if "branch-stack" in entry["traits"]])
def test_branches_equal_perfs(name, perf612):
    keys, path, expected = ["comm", "mispredict", "cycles"], CORPUS / name, collections.Counter()
    if name.startswith("simpleperf") or not info(path)["samples"]:
        pytest.skip("perf finds no branches in it")
    # perf prints the cycles as a signed number.
    for _, samples, *values in perf_rows(
        perf612, "report", "-i", path, "-b", "-n", "-g", "none", "--sort", ",".join(keys)
    ):
        expected[
            tuple("N/A" if value == "-" else value for value in values[:2])
            + ("N/A" if values[2] == "-" else str(int(values[2]) % 2**16),)
        ] += int(samples)
    found = collections.Counter()
    for row in table("report", path, "-b", "--sort", ",".join(keys)):
        found[tuple(row[key] for key in keys)] += int(row["samples"])
    assert found == expected != {}
    printed = run(perf612, "script", "-f", "-i", path, "-F", "brstack").out
    ours = table("branches", path)
    assert sum(int(row["mispredicted"] or 0) for row in ours) == printed.count("/M/")
    places = perf_rows(perf612, "report", "-i", path, "-b", "-n", "-g", "none", "--sort", "dso_from,dso_to")
    pairs = collections.Counter()
    for row in table("branches", path, "--sort", "dso_from,dso_to"):
        pairs[row["dso_from"], row["dso_to"]] += int(row["samples"])
    assert pairs == sum((collections.Counter({(a, b): int(n)}) for _, n, a, b, *_ in places), collections.Counter())


def test_loads_equal_perfs(perf612):
    path = next(CORPUS / entry["name"] for entry in MANIFEST if "mem-samples" in entry["traits"])
    keys = "local_weight mem dso snoop tlb locked".split()
    expected = perf_rows(perf612, "report", "--mem-mode", "-n", "-i", path, "--sort", ",".join(keys))
    ours = [
        [f"{float(row['percent']):.2f}", row["samples"], *map(row.get, keys)]
        for row in table("mem", path, "-s", ",".join(keys))
    ]
    assert sorted(ours) == sorted([row[0].rstrip("%"), *row[1:]] for row in expected) != []


def test_turns_equal_perfs(perf612):
    path = next(CORPUS / entry["name"] for entry in MANIFEST if "sched" in entry["traits"].split(","))
    ours, theirs = perfsift("sched", "timehist", path).out, run(perf612, "sched", "timehist", "-f", "-i", path).out
    # It was made in a container, where perf takes all threads from outside for one, and so gets their waits wrong.
    assert [line[:23] + line[-11:] for line in ours.splitlines()] == [
        line[:23] + line[-11:] for line in theirs.splitlines()
    ]
