"""Several recordings as one input, and folded stacks as input."""

import collections
import json
import os
import shutil
from pathlib import Path

import pytest
from pages import drive_page
from tools import PERFSIFT, compile_program, counts, folded, perfsift, record, rows, run, save, table
from writer import HOSTNAME, Recording

BASE = 0x550000000000


@pytest.fixture
def fleet(recorded):
    os.makedirs("fleet/deeper/.hidden")
    paths = [shutil.copy(recorded(name), f"fleet/{name}") for name in ("build", "python")]
    paths.append(shutil.copy(recorded("two events"), "fleet/deeper/two"))
    shutil.copy(paths[0], "fleet/perf.data.old")
    shutil.copy(paths[0], "fleet/deeper/.hidden")
    save(b"Notes", "fleet/README")
    return paths


def test_a_folder_gives_the_sum_of_its_recordings(fleet):
    keys = "event,comm,dso,symbol"
    each = {path: counts(path, keys) for path in fleet}
    assert counts("fleet", keys) == sum(each.values(), collections.Counter()) == counts(fleet[0], keys, *fleet[1:])
    apart = counts("fleet", f"file,host,{keys}".replace("event,", ""), "--event", "cpu-clock")
    assert apart == {
        (path, os.uname().nodename, *key[1:]): count
        for path, found in each.items()
        for key, count in found.items()
        if key[0].startswith("cpu-clock")
    }
    stacks = sum((collections.Counter(folded(path, "-e", "cpu-clock")) for path in fleet), collections.Counter())
    assert folded("fleet", "-e", "cpu-clock") == stacks
    from_rows = collections.Counter()
    for row in map(json.loads, perfsift("export", "fleet", "--format", "stacks", "-e", "cpu-clock").out.splitlines()):
        from_rows[f"{row['comm']};{row['stack']}"] += row["period"]
    assert from_rows == stacks
    assert collections.Counter(row["file"] for row in table("export", "fleet")) == {
        path: found.total() for path, found in each.items()
    }


@pytest.mark.parametrize("words", ["report", "flame -o -", "export --format pprof", "export --format firefox"])
def test_the_result_is_the_same_for_any_number_of_threads(fleet, words):
    assert (
        perfsift(*words.split(), "fleet", "-j", "1").stdout == run(PERFSIFT, *words.split(), "fleet", "-j", "4").stdout
    )


def write(path, program, name, host, ip):
    recording = Recording()
    recording.features[HOSTNAME] = recording.string(host)
    recording.comm("app")
    program.map_into(recording, BASE, path=name, build_id=program.build_id())
    recording.sample(BASE + ip)
    return recording.save(path)


def test_binaries_are_matched_by_build_id_and_never_by_path():
    first, second = (compile_program("switches.c", name, flag) for name, flag in (("a", "-O1"), ("b", "-O3")))
    shutil.copy("a", "renamed")
    write("1.data", first, "/a", "one", first.address("main"))
    write("2.data", first, "/renamed", "two", first.address("main"))
    write("3.data", second, "/a", "two", first.address("main"))
    write("4.data", second, "/b", "one", second.address("main"))
    found = {
        (row["file"], row["host"]): row["symbol"] for row in rows(".", "--symfs", ".", "--sort", "file,host,symbol")
    }
    assert list(found.items()) == [
        (("./1.data", "one"), "main"),
        (("./2.data", "two"), "main"),
        (("./3.data", "two"), "[unknown]"),
        (("./4.data", "one"), "main"),
    ]
    assert counts("1.data", "dso,symbol", "2.data", "--symfs", ".") == {("a", "main"): 2}


@pytest.mark.parametrize("words", ["report", "export", "flame -o -", "bolt -nl app -p", "autofdo -nl app -p"])
def test_one_bad_file_is_reported_and_the_rest_count(words):
    os.mkdir("fleet")
    program = compile_program("switches.c", "app", "-O1", "-g")
    for name in "a", "c":
        record(f"fleet/{name}.data", program.path, "5000000")
    expected = perfsift(*words.split(), "fleet").out
    save(b"PERFILE2", "fleet/b.data")
    result = perfsift(*words.split(), "fleet", status=3)
    assert result.out == expected.replace("2 recordings", "3 recordings") != ""
    assert "fleet/b.data: at offset 8" in result.err and "the other 2 of 3 files" in result.err


def test_when_no_file_is_good_each_is_named():
    result = perfsift("report", "a", save(b"", "b"), status=1)
    assert "a: No such file" in result.err and "b: not a perf recording" in result.err and not result.out
    os.mkdir("empty")
    assert "a directory with none in it" in perfsift("report", "empty", status=1).err
    assert "is the recording itself" in perfsift("export", "a", "b", "-o", "b", status=2).err


def test_folded_stacks_go_back_in(recorded):
    text = perfsift("export", recorded("python")).stdout
    assert (
        perfsift("export", save(text, "a.txt")).stdout
        == text
        == perfsift("export", "--folded-input", "-", input=text).stdout
    )
    assert folded("a.txt", "a.txt") == {stack: 2 * weight for stack, weight in folded("a.txt").items()}
    save(b"\xef\xbb\xbfapp;main;a b 30\r\n\r\napp;main;<c>\t10 \rno weight\napp;main;a b  20", "perf.data")
    result = perfsift("flame", "-o", "-", status=3)
    assert "perf.data: line 4 is not a stack" in result.err
    summary, functions = drive_page(result.stdout, "see('summary'); seeRows('rows')")
    assert summary == "60 samples" and functions[:2] == ["83.33% 83.33% a b", "16.67% 16.67% <c>"]
    assert "only totals" in perfsift("export", "--format", "firefox", status=1).err and not Path("flame.html").exists()


def test_an_id_that_two_programs_had_gets_neithers_name():
    for name in "one", "two":
        recording = Recording()
        recording.comm(name)
        recording.sample(0x1000)
        recording.save(f"{name}.data")
    assert "100:[several]" in perfsift("report", ".", "--sort", "pid").out
    assert "100:one" in perfsift("report", "one.data", "one.data", "--sort", "pid").out
