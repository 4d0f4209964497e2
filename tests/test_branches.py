"""`branches`, `report -b` and `report --prologues`."""

import collections
import re

import pytest
import writer as w
from tools import ROOT, compile_program, perfsift, record, run, table
from traces import emulate

BASE = 0x550000000000


def test_counts_are_those_of_perf_and_lines_those_of_addr2line(perf612):
    program = compile_program("switches.c", "app", "-O1", "-g", "-no-pie")
    perfsift("run", "--emulate", "--branch-stacks", "-o", "perf.data", program.path, "20000", status=None)
    theirs = run(perf612, "report", "-i", "perf.data", "-b", "--stdio", "-n", "--sort", "symbol_from,symbol_to").out
    expected = {
        (a, b): count for count, a, b in re.findall(r"(\d+) +\[\.\] (run_steps|step_\d) +\[\.\] (\w+) ", theirs)
    }
    ours = table("report", "-b", "--sort", "symbol_from,symbol_to")
    assert (
        len(expected) > 5
        and expected.items() <= {(r["symbol_from"], r["symbol_to"]): r["samples"] for r in ours}.items()
    )
    hottest = [row for row in table("branches") if row["dso_from"] == "app"][:8]
    for end in "from", "to":
        lines = run("addr2line", "-s", "-e", program.path, *(row[f"addr_{end}"] for row in hottest)).out
        assert [row[f"srcline_{end}"] for row in hottest] == re.findall(r"switches.c:\d+", lines)


def test_a_trace_has_every_branch(counted):
    path, _ = emulate(counted.path, "threads", "3")
    calls = [row for row in table("branches", path, "--sort", "symbol_from,symbol_to") if row["symbol_to"] == "leaf"]
    assert [row["samples"] for row in calls if row["symbol_from"] == "tail_caller"] == ["3500"]


def test_rates_and_cycles():
    recording = w.Recording([w.Event("cycles", w.BASIC | w.BRANCH_STACK, type=0, branch_sample_type=8)])
    for i in range(8):
        branches = [0x10, 0x20, (1 if i < 2 else 2) | (i + 1) << 4] + [0x30, 0x40, 0] * (i % 2)
        recording.sample(0x20, rest=recording.words([len(branches) // 3, *branches]))
    names = "addr_from samples percent mispredicted mispredicted_percent mean_cycles".split()
    assert [[row[name] for name in names] for row in table("branches", recording.save())] == [
        ["0x10", "8", "66.6667", "2", "25.0000", "4.5000"],
        ["0x30", "4", "33.3333", "", "", ""],
    ]
    rows = table("report", "--sort", "mispredict", "-b", "perf.data", "perf.data")
    assert {row["mispredict"]: row["samples"] for row in rows} == {"N": "12", "N/A": "8", "Y": "4"}
    assert "record with `perf record -b`" in perfsift("branches", ROOT / "demo/perf.data", status=1).err


@pytest.mark.parametrize("compiler", ["gcc", "clang", "aarch64-linux-gnu-gcc"])
def test_a_prologue_ends_where_the_compiler_says(compiler):
    program, recording = compile_program("calls.c", "app", "-O2", "-g", compiler=compiler), w.Recording()
    start, size = program.symbols()["main"]
    program.map_into(recording, BASE)
    for offset in range(size):
        recording.sample(BASE + start + offset)
    recording.sample(0x1000)
    row, unknown = table("report", "--prologues", recording.save())
    if compiler == "clang":
        lines = run("llvm-dwarfdump", "--debug-line", program.path).out
        end = min(at for at in (int(at, 16) for at in re.findall(r"(0x\w+) .*prologue_end", lines)) if at >= start)
    else:
        # The last change to the frame before the first one that takes it down.
        rules = run("llvm-dwarfdump", "--eh-frame", program.path).out.split(f"pc={start:08x}")[1].split("\n\n")[1]
        steps = [(int(at, 16), len(rule)) for at, rule in re.findall(r"(0x\w+): (.*)", rules)]
        end = max(steps, key=lambda step: step[1])[0]
    size_found = int(row["prologue_bytes"])
    assert (
        row["found_by"] == ("DWARF" if compiler == "clang" else "code") and int(row["prologue_samples"]) == size_found
    )
    assert 0 < end - start <= size_found <= end - start + (0 if compiler == "clang" else 16)
    assert (unknown["symbol"], unknown["prologue_samples"]) == ("[unknown]", "")


def test_the_share_of_prologues_is_that_of_perfs_offsets():
    record("perf.data", compile_program("switches.c", "app", "-O0").path, "20000000")
    rows = [row for row in table("report", "--prologues") if row["dso"] == "app"]
    offsets = collections.defaultdict(list)
    for name, offset in re.findall(
        r"(\w+)\+(0x\w+)", run("perf", "script", "-F", "ip,sym,symoff", "-i", "perf.data").out
    ):
        offsets[name].append(int(offset, 16))
    assert sum(int(row["prologue_samples"]) for row in rows) > 0
    for row in rows:
        assert int(row["prologue_samples"]) == sum(at < int(row["prologue_bytes"]) for at in offsets[row["symbol"]])
