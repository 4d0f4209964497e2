"""`mem`, on real page faults and on loads that are written here."""

import collections
import os
import random
import re

import pytest
import writer as w
from pages import HOSTILE, drive_page
from tools import ROOT, compile_program, perfsift, record, run, save, table

LOAD, HIT = 2, 2 << 5
L1, L3, RAM, REMOTE = (LOAD | HIT | 1 << 5 + bit | 0x0A << 26 for bit in (3, 6, 7, 8))
HITM = 0x10 << 19


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld", "-static"])
def test_page_faults_have_their_function_line_and_variable(flags):
    program = compile_program("touches.c", "touches", "-g", flags)
    record("perf.data", "-d", "-c", "1", program.path, event="page-faults:u")
    found = {
        (row["symbol"], row["symbol_daddr"]): int(row["samples"]) for row in table("mem", "--sort", "sym,variable")
    }
    assert {key: count for key, count in found.items() if key[0].startswith("touch_")} == {
        ("touch_zeroed", "zeroed"): 40,
        ("touch_filled", "filled"): 30,
        ("touch_mapped", "[anon]"): 50,
    }
    addresses = run("perf", "script", "-F", "addr", "-i", "perf.data").out.split()
    pages = {int(row["page"], 16): int(row["samples"]) for row in table("mem", "--sort", "page")}
    assert pages == collections.Counter(int(address, 16) & ~0xFFF for address in addresses)
    text = perfsift("mem").out
    assert re.search(r" 40  touches.c:\d+ +touch_zeroed", text) and "TLB" not in text and "Mean" not in text


@pytest.fixture
def loads():
    """The latencies by level. One line is shared, and another only has the same address in two processes."""
    os.mkdir("tmp")
    save(os.fsencode(f"5000 10 fast\n5010 10 {HOSTILE}\n"), "tmp/perf-100.map")
    recording = w.Recording([w.Event("mem-loads", w.BASIC | w.ADDR | w.CPU | w.WEIGHT | w.DATA_SRC, type=4)])
    recording.comm("app")
    recording.mmap("//anon", 0x5000, 0x1000)
    dice, latencies = random.Random(1), collections.defaultdict(list)
    for count, name, source, (low, high), ip, address, cpus, pids in [
        (60, "L1 hit", L1, (4, 6), 0x5000, 0x10000, [0], [100]),
        (20, "L3 hit", L3 | HITM, (64, 90), 0x5010, 0x20040, [0, 1], [100]),
        (12, "Local RAM hit", RAM, (200, 250), 0x5010, 0x30000, [1], [100]),
        (8, "Remote RAM (1 hop) hit", REMOTE, (400, 500), 0x5000, 0x40000, [0, 1], [100, 200]),
    ]:
        for i in range(count):
            latencies[name].append(dice.randrange(low, high))
            rest = recording.words([latencies[name][-1], source])
            recording.sample(ip, pids[i % len(pids)], addr=address + i % 64, cpu=cpus[i % len(cpus)], rest=rest)
    recording.save()
    return latencies


def test_levels_have_the_shares_of_perf_and_exact_percentiles(perf612, loads):
    rows = table("mem", "report", "--sort", "mem")
    theirs = run(perf612, "mem", "report", "-i", "perf.data", "--stdio", "--sort", "mem").out
    assert [(f"{float(row['percent']):.2f}", row["samples"], row["mem"]) for row in rows] == re.findall(
        r"(?m)^ +([\d.]+)% +(\d+) +(.*?) *$", theirs
    )
    for row in rows:
        known = sorted(loads[row["mem"]])
        assert [int(row[f"{name}_latency"]) for name in ("p50", "p90", "max")] == [
            known[(len(known) * percent - 1) // 100] for percent in (50, 90, 100)
        ]
    assert {row["numa"]: row["samples"] for row in table("mem", "--sort", "numa")} == {"local": "92", "remote": "8"}


def test_the_node_is_the_one_that_has_the_physical_address():
    recording = w.Recording([w.Event("page-faults", w.BASIC | w.ADDR | w.PHYS_ADDR)])
    block = 1 << 27
    nodes = [0, 2, 2, 0b11, 3, 70, 70, 0b100, 1 << 5]  # each has its number, a size, and a bitmap of blocks
    recording.features[w.MEM_TOPOLOGY] = recording.words([1, block, 2, *nodes])
    for physical in 4096, 2 * block - 1, 2 * block, 69 * block, 69 * block + 1, 3 * block, 0:
        recording.sample(0x5000, addr=0x10000, rest=recording.words([physical]))
    rows = table("mem", recording.save(), "--sort", "node")
    assert {row["node"]: row["samples"] for row in rows} == {"0": "2", "3": "3", "N/A": "2"}


def test_only_a_line_that_cpus_share_is_flagged(loads):
    lines = [(row["dcacheline"], row["cpus"], row["hitm"], row["shared"]) for row in table("mem", "-s", "dcacheline")]
    assert sorted(lines) == [
        ("0x10000", "1", "0", ""),
        ("0x20040", "2", "20", "CPUs"),
        ("0x30000", "1", "0", ""),
        *[("0x40000", "1", "0", "")] * 2,
    ]
    assert "\x1b" not in perfsift("mem", "--symfs", ".").out
    assert "record with `perf mem record`" in perfsift("mem", ROOT / "demo/perf.data", status=1).err


def test_the_page_filters_by_rows_bars_and_the_map(loads):
    perfsift("mem", "--symfs", ".", "-o", "memory.html")
    bars = "seen.push([...byId('bars').children].map(bar => bar.title).filter(title => !title.endsWith(' 0 samples')))"
    whole, levels, symbols, by_symbol, spread, lines, by_bar, pointed, by_page = drive_page(
        open("memory.html", "rb").read(),
        f"""see('summary'); seeRows('mem'); seeRows('symbol'); byId('symbol').rows[0].click(); see('summary'); {bars};
        seeRows('dcacheline'); [...byId('bars').children].find(bar => bar.textContent === '64').click(); seeRows('mem');
        document.body.focus(); press('Escape'); point('map', 'mousemove', 0.5); see('detail');
        point('map', 'click', 0.5); see('summary')""",
    )
    everything = sorted(sum(loads.values(), []))
    assert whole == f"100 samples; latency p50 {everything[49]}, p90 {everything[89]}, p99 {everything[98]}"
    assert levels == [
        f"{float(row['percent']):.2f}% {row['samples']} {int(float(row['mean_latency']) + 0.5)} {row['mem']}"
        for row in table("mem", "--sort", "mem")
    ]
    assert symbols[0].endswith(HOSTILE.replace("\udce9", "\ufffd")) and by_symbol.startswith("32 samples")
    assert spread == ["64 to 90 cycles: 20 samples", "182 to 255 cycles: 12 samples"]
    assert lines[1].endswith("0x20040 (shared by CPUs)") and lines[0].endswith("0x30000")
    assert len(by_bar) == 1 and by_bar[0].startswith("100.00% 20 ")
    assert pointed.startswith("0x40000 · 4 samples") and by_page.startswith("4 samples")
