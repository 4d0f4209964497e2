"""`diff`."""

import csv
import io
import os
from xml.etree import ElementTree

from pages import HOSTILE
from tools import compile_program, perfsift, record, save
from writer import Recording


def write(path, pid, samples):
    recording = Recording()
    os.makedirs("tmp", exist_ok=True)
    save(
        os.fsencode("".join(f"{0x5000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(samples))),
        f"tmp/perf-{pid}.map",
    )
    recording.comm(path, pid=pid)
    recording.mmap("//anon", 0x5000, 0x1000, pid=pid)
    for i, count in enumerate(samples.values()):
        for _ in range(count):
            recording.sample(0x5000 + 16 * i, pid=pid)
    recording.save(path)


def changes(*arguments):
    table = csv.DictReader(io.StringIO(perfsift("diff", "--format", "csv", *arguments).out))
    return {row["symbol"]: (float(row["change"]), row["is_noise"] == "1") for row in table}


def test_shares_noise_the_limit_and_the_picture():
    write("old", 1, {"steady": 500, "gone": 200, "<grows>": 290, "rare": 10})
    write("new", 2, {"rare": 30, "<grows>": 970, "steady": 1000})
    arguments = ["old", "new", "--symfs", "."]
    assert list(changes(*arguments).items()) == [
        ("gone", (-20, False)),
        ("<grows>", (19.5, False)),
        ("rare", (0.5, True)),
        ("steady", (0, True)),
    ]
    text = perfsift("diff", *arguments, "--fail-above", "19.6").out
    assert "+100.0%" in text and "    1.00%    1.50%    +0.50 ~  rare\n" in text and "steady" not in text
    said = perfsift("diff", *arguments, "--fail-above", "0.1", "-o", "a.svg", status=4).err
    assert said == "perfsift: the share of <grows> grew by 19.50 points\n"
    fills = {box[0].text: box[1].get("fill") for box in ElementTree.parse("a.svg").getroot() if box.tag.endswith("svg")}
    assert fills["<grows> (970 samples, 48.50%, +19.50)"].startswith("hsl(0,85%")
    assert ",0%," in fills["rare (30 samples, 1.50%, +0.50, within noise)"]


def test_a_rebuild_is_matched_by_name():
    for name, flags in ("old", ["-O1"]), ("new", ["-O3", "-no-pie"]):
        record(f"{name}.data", compile_program("switches.c", name, *flags).path, "20000000")
    table = csv.DictReader(io.StringIO(perfsift("diff", "--format", "csv", "old.data", "new.data").out))
    in_both = {row["symbol"] for row in table if int(row["samples_before"]) and int(row["samples_after"])}
    assert in_both >= {"run_steps", "step_1", "step_6"}
    assert set(changes("old.data", "old.data").values()) == {(0, True)}
    assert "is the recording itself" in perfsift("diff", "old.data", "new.data", "-o", "new.data", status=2).err


def test_names_stay_text():
    write("old", 1, {"plain": 50})
    write("new", 2, {"=1+2": 40, HOSTILE: 30, 'a "b", c;d': 20})
    arguments = ["old", "new", "--symfs", "."]
    shown = HOSTILE.replace("\x1b", "\\x1b")
    assert set(changes(*arguments)) == {"plain", "'=1+2", shown.replace("\udce9", "\ufffd"), 'a "b", c;d'}
    result = perfsift("diff", *arguments, "--fail-above", "1", status=4)
    assert shown in result.out and shown in result.err
    perfsift("diff", *arguments, "-o", "a.svg")
    assert not any("script" in element.tag for element in ElementTree.parse("a.svg").iter())
