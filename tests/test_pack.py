"""pack, doctor, and recordings that come compressed or in an archive."""

import io
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

import specimens
from tools import compile_program, perfsift, record, run

VIEWS = [["report"], ["export"], ["script", "-F", "+srcline", "--inline"], ["dump", "-t", "MMAP2"]]


@pytest.mark.parametrize("flags", [["-g"], ["--call-graph", "dwarf", "-z", "-F", "500"], ["--threads"]])
def test_a_pack_gives_the_same_output_when_all_else_is_gone(flags):
    program = compile_program("inlined.c", "program", "-O2", "-g")
    path = record("perf.data", *flags, program.path)
    expected = [perfsift(*view, path).out for view in VIEWS]
    assert "outer" in expected[0] and "inlined.c:" in expected[2]
    perfsift("pack", path, "-o", "pack.tar.zst")
    assert any(name.startswith("perf.data") for name in run("tar", "tf", "pack.tar.zst").out.split())
    run("rm", "-r", path, program.path)
    elsewhere = dict(os.environ, HOME=os.getcwd())
    assert [perfsift(*view, "pack.tar.zst", env=elsewhere).out for view in VIEWS] == expected


def test_a_pack_has_the_jit_map(recorded):
    perfsift("pack", recorded("node"), "-o", "pack")
    assert "/jit\n" in run("tar", "tf", "pack").out
    assert perfsift("export", "pack").out == perfsift("export", recorded("node")).out


def test_member_names_lead_nowhere():
    path = specimens.plain(20).save()
    os.mkdir("inner")
    with tarfile.open("inner/pack", "w:gz") as archive:
        for name in "../escaped", "files/../../escaped", str(Path("escaped").resolve()):
            member = tarfile.TarInfo(name)
            member.size = 1
            archive.addfile(member, io.BytesIO(b"x"))
        archive.add(path)
    assert perfsift("script", "pack", cwd="inner").out == perfsift("script", path).out
    assert sorted(map(str, Path().rglob("*"))) == ["inner", "inner/pack", "perf.data"]


@pytest.mark.parametrize("compressor", ["gzip", "xz", "zstd"])
def test_a_compressed_recording_opens(compressor):
    path = specimens.plain(20).save()
    compressed = run(compressor, "-c", path).stdout
    Path("compressed").write_bytes(compressed)
    assert perfsift("script", "compressed").out == perfsift("script", path).out
    assert perfsift("script", "-", input=compressed).out == perfsift("script", path).out


def test_doctor_says_what_is_missing_and_sees_the_cure(calls):
    program = compile_program("calls.c", "program", "-g", "-Wl,--build-id")
    path = record("perf.data", "--no-buildid-cache", program.path, event="cpu-clock:u")

    def first(*arguments):
        return json.loads(perfsift("doctor", "--json", path, *arguments).out)["binaries"][0]

    found = first()
    assert found["name"] == found["found"] == found["debug_file"] == str(program.path) and not found["advice"]
    assert found["samples_without_name"] == 0 and found["samples_without_line"] < found["samples"] / 10
    os.makedirs(f"root{program.path.parent}")
    shutil.move(program.path, f"root{program.path}")
    missing = first()
    assert missing["samples_without_name"] == found["samples"] and "--symfs" in missing["advice"]
    assert f"{program.path} (0% named" in perfsift("doctor", path).out
    assert first("--symfs", "root")["samples_without_name"] == 0


@pytest.mark.parametrize("flags, is_broken", [(["-O2", "-fomit-frame-pointer"], True), (["-O0"], False)])
def test_doctor_says_where_frame_pointers_lead_nowhere(flags, is_broken):
    program = compile_program("switches.c", "app", "-static", *flags)
    text = perfsift("doctor", record("perf.data", "-g", program.path, "20000000", event="cpu-clock:u")).out
    assert ("--call-graph dwarf" in text) == is_broken
