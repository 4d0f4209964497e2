"""Public recordings from many machines and tools. PERFSIFT_CORPUS names the directory that has corpus/manifest.tsv."""

import csv
import os
import re
from pathlib import Path

import pytest
from tools import counts, info, perfsift, run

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
