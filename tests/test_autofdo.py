"""`autofdo`, judged by llvm-profgen, clang and gcc."""

import re
import struct
from pathlib import Path

import pytest
from profiles import build, llvm, sample_branches
from tools import PERFSIFT, WORKLOADS, compile_program, perfsift, record, run, save

FOR_CLANG = "-fdebug-info-for-profiling"


def overlap(program):
    perfsift("autofdo", program, "-o", "ours")
    llvm("llvm-profgen", f"--binary={program}", "--perfdata=perf.data", "--format=text", "--output=theirs")
    said = llvm("llvm-profdata", "overlap", "--sample", "ours", "theirs").out
    return float(re.search(r"Whole program sample overlap: ([\d.]+)%", said)[1])


def test_it_overlaps_the_profile_of_llvm_profgen():
    program = build(FOR_CLANG, compiler="clang").path
    sample_branches(program, "100000")
    assert overlap(program) >= 95
    text = Path("ours").read_text()
    assert re.search(r"(?m)^ \d+(\.\d+)?: stir:\d+\n  \d", text) and re.search(r"(?m)^ \d+\.\d+: ", text)
    assert re.search(r"(?m)^ \d+(\.\d+)?: \d+( step_\d:\d+){6}$", text)


def test_it_overlaps_for_templates_and_containers():
    Path("sorts.cc").write_text(
        "#include <algorithm>\n#include <map>\n#include <regex>\n"
        'int main() { std::map<std::string, int> seen; std::vector<int> all; std::regex odd("1.*[357]");'
        "\nfor (int i = 0; i < 5000; i++)\nall.push_back(seen[std::to_string(i * i % 997)] +="
        "\nstd::regex_match(std::to_string(i), odd));\nstd::sort(all.begin(), all.end()); }"
    )
    program = compile_program(Path("sorts.cc").resolve(), "sorts", "-O2", "-g", FOR_CLANG, compiler="clang++").path
    sample_branches(program)
    assert overlap(program) >= 95


def profile(program, source, output):
    if source == "samples":
        record("perf.data", program, "30000000")
    elif source == "trace":
        run(PERFSIFT, "run", "--emulate", "-full-execution", "-o", "perf.data", program, "6000")
    else:
        sample_branches(program, "100000")
    perfsift("autofdo", program, "-o", output, *["-nl"] * (source == "samples"))


@pytest.mark.parametrize("source", ["branches", "trace", "samples"])
def test_clang_applies_the_counts(source):
    profile(build(FOR_CLANG, compiler="clang").path, source, "a.prof")
    flags = "-O2 -g -S -emit-llvm -o - -fprofile-sample-use=a.prof -Rpass-analysis=sample-profile".split()
    result = run("clang", FOR_CLANG, *flags, WORKLOADS / "switches.c")
    applied = set(re.findall(r"Applied (\d+) samples", result.err)) - {"0"}
    assert len(applied) > 3 and applied <= set(re.findall(r": (\d+)", Path("a.prof").read_text()))
    assert "branch_weights" in result.out and (source != "trace" or "6000" in applied)


@pytest.mark.parametrize("source", ["branches", "trace", "samples"])
def test_gcc_applies_the_counts(source):
    profile(build().path, source, "a.afdo")
    run("gcc", "-O2", "-g", "-c", "-fauto-profile=a.afdo", "-fdump-ipa-afdo-blocks-details", WORKLOADS / "switches.c")
    dump = next(Path().glob("*i.afdo")).read_text()
    applied = set(re.findall(r"count:? (\d+) \(auto FDO\)", dump)) - {"0"}
    assert applied & set(re.findall(r": (\d+)", perfsift("autofdo", "switches", *["-nl"] * (source == "samples")).out))
    assert source != "trace" or "6000" in applied


def test_a_symbol_that_claims_a_huge_size_is_held_to_the_file():
    program = build()
    sample_branches(program.path, "10000")
    address, size = program.symbols()["step_6"]
    content, entry = program.path.read_bytes(), struct.pack("QQ", address, size)
    assert entry in content
    save(content.replace(entry, struct.pack("QQ", address, 1 << 60)), program.path)
    assert "step_6:" in perfsift("autofdo", program.path).out


def test_it_says_when_there_are_no_lines():
    program = build("-g0").path
    sample_branches(program, "1000")
    assert "build it with -g" in perfsift("autofdo", program, status=1).err
