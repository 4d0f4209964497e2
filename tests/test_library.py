"""libperfsift, as a program that has only its public headers sees it."""

import collections
import re

import pytest
import specimens
from tools import ROOT, WORKLOADS, folded, info, run, save
from writer import Recording

BUILDS = {"build": [], "build/address": ["-fsanitize=address,undefined"], "build/thread": ["-fsanitize=thread"]}


@pytest.fixture(scope="module", params=BUILDS)
def program(request, tmp_path_factory):
    directory, library = tmp_path_factory.mktemp("programs"), ROOT / request.param

    def compile_and_run(source, *arguments, **options):
        binary = directory / source.stem
        flags = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", *BUILDS[request.param], f"-I{ROOT}/include"]
        if not binary.exists():
            run("gcc", *flags, source, "-o", binary, f"-L{library}", "-lperfsift", f"-Wl,-rpath,{library}")
        return run("setarch", "-R", binary, *arguments, **options)

    return compile_and_run


COUNT_RECORDS, PRINT_STACKS = (ROOT / "examples" / name for name in ("count_records.c", "print_stacks.c"))
CLIENT = WORKLOADS / "library_client.c"


def test_only_the_public_functions_are_exported():
    exported = set(run("nm", "-D", "--defined-only", "-j", ROOT / "build/libperfsift.so").out.split())
    assert exported == set(
        re.findall(r"(?m)^\w.*?(perfsift_\w+)\(", (ROOT / "include/perfsift/perfsift.h").read_text())
    )


def test_the_headers_are_valid_cxx():
    run(
        "g++",
        "-fsyntax-only",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{ROOT}/include",
        "-x",
        "c++",
        ROOT / "include/perfsift/perfsift.h",
    )


def test_the_record_counts_are_the_commands(program):
    path = specimens.every_record("<").save()
    lines = program(COUNT_RECORDS, path).out.splitlines()
    assert lines[:2] == ["host unknown, 0 CPUs", "event cpu-clock"]
    assert lines[2:] == [f"{name} {count}" for name, count in info(path)["records"].items()]


def test_the_stacks_are_the_commands(program):
    demo = ROOT / "demo"
    found = collections.Counter()
    for line in program(PRINT_STACKS, demo / "perf.data", demo).out.splitlines():
        found[line.split()[0]] += int(line.split()[1])
    assert found == folded(demo / "perf.data", "--symfs", demo)


def test_samples_are_completed_and_records_are_not(program):
    path = specimens.group().save()
    assert len(program(PRINT_STACKS, path).out.splitlines()) == 6
    assert "SAMPLE 4\n" in program(COUNT_RECORDS, path).out


def test_errors_and_damage_have_messages(program):
    assert program(COUNT_RECORDS, "absent", status=1).err == "absent: No such file or directory\n"
    result = program(PRINT_STACKS, save(specimens.plain(12).as_pipe()[:-4]))
    assert len(result.out.splitlines()) == 11 and "the data ends inside a record" in result.err
    assert "does not have" in program(CLIENT, "future", "perf.data", status=1).out


def test_typed_fields(program):
    assert program(CLIENT, "fields", specimens.tracepoints(">").save()).out == "/tmp -3 443 1\n"


def test_a_frame_has_its_place_or_the_reason_why_not(program, calls):
    recording, spin = Recording(), calls.address("spin")
    calls.map_into(recording, 0x10000)
    recording.mmap("/absent", 0x90000, 0x1000)
    for address in 0x10000 + spin + 3, 0x90000, 5:
        recording.sample(address)
    assert program(CLIENT, "frames", recording.save()).out.splitlines() == [
        f"spin+3 {calls.path} {spin + 3:x}",
        "it was not found; put a copy under --symfs",
        "nothing was mapped there",
        "0 1",
    ]
    assert program(CLIENT, "unordered", "perf.data").out.count("not in time order") == 3


def test_readers_on_two_threads_share_nothing(program):
    assert program(CLIENT, "threads", specimens.plain(100000).save()).out == "100000\n" * 2
