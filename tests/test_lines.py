"""Source lines and inlined functions, and the files that they come from."""

import json
import lzma
import os
import random
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

import writer
from tools import PERFSIFT, ROOT, Program, compile_program, counts, perfsift, run

BASE = 0x7F0000000000


def sampled_at(program, addresses):
    recording = writer.Recording([writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN)])
    program.map_into(recording, BASE, build_id=program.build_id())
    for address in addresses:
        recording.sample(BASE + address)
    return recording.save()


def our_chains(path, *arguments, **options):
    """For each sample, each level's file and line, innermost first."""
    text = perfsift("script", path, "--inline", "-F", "ip,sym,srcline", *arguments, **options).out
    return [re.findall(r"(?m)^  (\S+:[1-9]\d*)", sample) for sample in text.split("\n\n")[:-1]]


def llvm_chains(program, addresses):
    text = run(
        "llvm-symbolizer", "--output-style=JSON", "-e", program.path, input=" \n".join(map(hex, addresses)).encode()
    ).out
    return [
        [f"{Path(level['FileName']).name}:{level['Line']}" for level in json.loads(line)["Symbol"] if level["Line"]]
        for line in text.splitlines()
    ]


def code_addresses(program, count):
    words = re.search(r" \.text +PROGBITS +(\w+) \w+ (\w+)", run("readelf", "-SW", program.path).out)
    code = range(int(words[1], 16), int(words[1], 16) + int(words[2], 16))
    return random.Random(1).sample(code, min(count, len(code)))


def agreement(program, count=20000):
    addresses = code_addresses(program, count)
    pairs = list(zip(our_chains(sampled_at(program, addresses)), llvm_chains(program, addresses), strict=True))
    assert any(len(theirs) > 1 for _, theirs in pairs)
    return sum(ours == theirs for ours, theirs in pairs) / len(pairs)


def test_libc_agrees_with_llvm_symbolizer():
    assert agreement(Program(Path(run("gcc", "-print-file-name=libc.so.6").out.strip()).resolve())) >= 0.999


@pytest.mark.parametrize(
    "compiler, flag",
    [("g++", f"-gdwarf-{version}") for version in (2, 3, 4, 5)]
    + [("clang++", "-gdwarf-5"), ("clang++", "-g -gdwarf64")],
)
def test_cxx_agrees_with_llvm_symbolizer(compiler, flag):
    assert agreement(compile_program("shapes.cc", "program", "-O2", *flag.split(), compiler=compiler)) >= 0.999


def test_a_large_cxx_library_agrees_with_llvm_symbolizer():
    assert agreement(Program(next(Path("/usr/lib").glob("*/debug/libstdc++.so.6")).resolve())) >= 0.999


def test_a_large_program_from_clang_agrees_with_llvm_symbolizer():
    Path("match.cc").write_text(
        "#include <regex>\nint main(int, char **v) { return std::regex_match(v[1], std::regex(v[2])); }\n"
    )
    run("clang++", "-O2", "-g", "match.cc", "-o", "program")
    program = Program(Path("program").resolve())
    assert len(code_addresses(program, 20000)) == 20000 and agreement(program) >= 0.999


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_the_lines_of_code_that_the_linker_dropped_hide_no_others(linker):
    """Its addresses count from 0, and so reach over those of the code that is left."""
    dropped = "void dropped(void) {\n" + "x++;\n" * 2000 + "}\n"
    Path("a.c").write_text(f"volatile int x;\n{dropped}int main(void) {{ return x; }}\n")
    run(
        "gcc", "-g", "-ffunction-sections", "-Wl,--gc-sections,--build-id", f"-fuse-ld={linker}", "a.c", "-o", "program"
    )
    program = Program(Path("program").resolve())
    start, size = program.symbols()["main"]
    assert "dropped" not in program.symbols() and start < 2000 * 10
    assert our_chains(sampled_at(program, range(start, start + size))) == [["a.c:2004"]] * size


@pytest.mark.parametrize("version", [4, 5])
def test_a_source_outside_the_build_folder_has_its_whole_path(version):
    os.mkdir("out")
    Path("a.c").write_text("int main(void) { return 0; }\n")
    run("gcc", f"-gdwarf-{version}", "../a.c", "-o", "program", cwd="out")
    program = Program(Path("out/program").resolve())
    path = sampled_at(program, [program.address("main")])
    (whole,) = counts(path, "srcfile", "--full-source-path")
    assert f"{whole}:1\n" == run("addr2line", "-e", program.path, hex(program.address("main"))).out
    assert "a.c:1  int main(void)" in perfsift("annotate", "main").out


def split_off(name="program.debug"):
    run("objcopy", "--only-keep-debug", "program", name)
    run("strip", "program")


def by_debuglink():
    split_off()
    run("objcopy", "--add-gnu-debuglink=program.debug", "program")


def by_dwz():
    shutil.copy("program", "twin")
    run("dwz", "-m", Path("shared.debug").resolve(), "program", "twin")


def by_dwp():
    run("llvm-dwp", "-e", "program", "-o", "program.dwp")
    for path in Path().glob("*.dwo"):
        path.unlink()


LAYOUTS = {
    "zlib": (["-gz=zlib"], lambda: None),
    "zstd": ([], lambda: run("objcopy", "--compress-debug-sections=zstd", "program")),
    "debuglink": ([], by_debuglink),
    "dwz": ([], by_dwz),
    "dwo": (["-gsplit-dwarf"], lambda: None),
    "dwo of DWARF 4": (["-gsplit-dwarf", "-gdwarf-4"], lambda: None),
    "dwp": (["-gsplit-dwarf", "-gdwarf-4"], by_dwp),
}


@pytest.fixture
def expected():
    """The addresses of outer(), and their chains when the debug information is in the plainest form."""
    program = compile_program("inlined.c", "program", "-O2", "-g")
    start, size = program.symbols()["outer"]
    addresses = range(start, start + size)
    chains = llvm_chains(program, addresses)
    assert max(map(len, chains)) == 3
    return addresses, chains


@pytest.mark.parametrize("layout", LAYOUTS)
def test_debug_information_is_found_and_packed_wherever_it_is(layout, expected):
    flags, rearrange = LAYOUTS[layout]
    program = compile_program("inlined.c", "program", "-O2", "-g", *flags)
    rearrange()
    path = sampled_at(program, expected[0])
    assert our_chains(path) == expected[1]
    assert " innermost (inlined)" in perfsift("script", path, "--inline", "-F", "ip,sym").out
    perfsift("pack", path, "-o", "pack")
    for name in set(os.listdir()) - {"pack"}:
        os.unlink(name)
    assert our_chains("pack") == expected[1]


def test_a_debug_file_is_found_by_its_build_id(expected):
    program = Program(Path("program").resolve())
    digits = program.build_id().hex()
    os.makedirs(f"root/usr/lib/debug/.build-id/{digits[:2]}")
    split_off(f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug")
    path = sampled_at(program, expected[0])
    assert not any(our_chains(path)) and our_chains(path, "--symfs", "root") == expected[1]


def test_vmlinux_gives_lines_wherever_the_kernel_was():
    linked, moved = 0xFFFFFFFF81000000, 0x19000000
    flags = ["-O2", "-g", "-fno-pie", "-mcmodel=kernel", "-static", "-nostdlib", f"-Wl,-Ttext={linked:#x},--build-id"]
    kernel = compile_program("inlined.c", "vmlinux", *flags, "-Wl,--unresolved-symbols=ignore-all,--defsym=_text=outer")
    start, size = kernel.symbols()["outer"]
    recording = writer.Recording([writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN)])
    recording.kernel_mmap("[kernel.kallsyms]_text", linked + moved, 0x1000, start + moved, build_id=kernel.build_id())
    for address in range(start + moved, start + moved + size):
        recording.sample(address, mode=writer.KERNEL, chain=[writer.IN_KERNEL, address])
    chains = llvm_chains(kernel, range(start, start + size))
    assert max(map(len, chains)) == 3
    assert our_chains(recording.save(), "--vmlinux", "vmlinux") == our_chains("perf.data", "--symfs", ".") == chains
    compile_program("inlined.c", "vmlinux", *flags, "-O1", "-Wl,--unresolved-symbols=ignore-all,--defsym=_text=outer")
    assert not any(our_chains("perf.data", "--vmlinux", "vmlinux"))


def test_debuginfod_supplies_what_was_stripped(expected):
    os.mkdir("served")
    split_off("served/program.debug")
    path = sampled_at(Program(Path("program").resolve()), expected[0])
    assert not any(our_chains(path))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = dict(os.environ, DEBUGINFOD_URLS=f"http://127.0.0.1:{port}", no_proxy="127.0.0.1")
    with subprocess.Popen(
        ["debuginfod", "-F", "-p", str(port), "-d", ":memory:", "served"], stderr=subprocess.DEVNULL
    ) as server:
        try:
            for attempt in range(50):
                time.sleep(0.2)
                chains = our_chains(path, env=dict(environment, DEBUGINFOD_CACHE_PATH=f"cache{attempt}"))
                if any(chains):
                    break
        finally:
            server.kill()
    assert chains == expected[1]


def test_mini_debug_info_gives_names(expected):
    split_off()
    run("strip", "--strip-debug", "program.debug")
    Path("mini").write_bytes(lzma.compress(Path("program.debug").read_bytes()))
    run("objcopy", "--add-section", ".gnu_debugdata=mini", "program")
    assert counts(sampled_at(Program(Path("program").resolve()), expected[0])) == {"outer": len(expected[0])}


def test_the_debug_file_of_another_build_is_never_used(expected):
    by_debuglink()
    compile_program("inlined.c", "program.debug", "-O1", "-g")
    assert not any(our_chains(sampled_at(Program(Path("program").resolve()), expected[0])))


@pytest.mark.parametrize("section", ["info", "line"])
@pytest.mark.parametrize("offset, damage", [(4, b"\x09\0"), (12, b"\xff" * 40)], ids=["version", "entries"])
def test_a_bad_unit_costs_only_its_own_lines(section, offset, damage):
    Path("first.c").write_text("int first(int x) { return x + 1; }\n")
    run("gcc", "-O2", "-g", "first.c", ROOT / "tests/workloads/inlined.c", "-o", "program")
    program = Program(Path("program").resolve())
    addresses = [program.address("first"), program.address("outer")]
    whole = llvm_chains(program, addresses)
    start = int(re.search(rf"\.debug_{section} +PROGBITS +\w+ (\w+)", run("readelf", "-SW", "program").out)[1], 16)
    with open("program", "r+b") as file:
        file.seek(start + offset)
        file.write(damage)
    path = sampled_at(program, addresses)
    assert our_chains(path) == [[], whole[1]]
    assert counts(path) == {"first": 1, "outer": 1}
    assert "damaged or of an unknown version" in perfsift("script", path, "-F", "+srcline").err


def test_reports_sort_by_line_and_file(expected):
    path = sampled_at(Program(Path("program").resolve()), expected[0])
    lines = [chain[0] for chain in expected[1]]
    assert counts(path, "srcline") == {line: lines.count(line) for line in lines}
    assert counts(path, "srcfile", "--full-source-path") == {str(ROOT / "tests/workloads/inlined.c"): len(lines)}


def peak_mb(*arguments):
    return int(run("/usr/bin/time", "-f", "%M", PERFSIFT, *arguments, "-j", "1").err.split()[-1]) / 1000


def copies_of_a_large_library(count, are_one_build):
    """Each has a path and a process of its own."""
    run("objcopy", "--compress-debug-sections", next(Path("/usr/lib").glob("*/debug/libstdc++.so.6")), "library")
    library = Program(Path("library"))
    content, build_id, addresses = library.path.read_bytes(), library.build_id(), code_addresses(library, 100)
    recording = writer.Recording([writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN)])
    for pid in range(1, count + 1):
        own_id, path = build_id if are_one_build else bytes([pid]) * len(build_id), Path(f"copy{pid}").resolve()
        path.write_bytes(content.replace(build_id, own_id))
        library.map_into(recording, BASE, path, pid=pid, build_id=own_id)
        for address in addresses:
            recording.sample(BASE + address, pid=pid)
    return recording.save()


def test_debug_information_is_dropped_past_the_limit_and_nothing_changes():
    path = copies_of_a_large_library(6, are_one_build=False)
    assert our_chains(path, "--memory-limit", "1") == our_chains(path)
    assert peak_mb("export", path, "--memory-limit", "1") < peak_mb("export", path) * 0.8


def test_a_build_is_loaded_once_whatever_its_paths_and_processes():
    apart = peak_mb("export", copies_of_a_large_library(8, are_one_build=False))
    assert peak_mb("export", copies_of_a_large_library(8, are_one_build=True)) < apart * 0.5


def test_the_library_gives_the_same_levels(expected):
    path = sampled_at(Program(Path("program").resolve()), expected[0])
    link = [f"-L{ROOT}/build", "-lperfsift", f"-Wl,-rpath,{ROOT}/build"]
    run("gcc", ROOT / "examples/print_lines.c", f"-I{ROOT}/include", *link, "-o", "print_lines")
    lines = run("./print_lines", path).out.splitlines()
    assert [re.findall(r"inlined\.c:\d+", line) for line in lines] == expected[1]
    assert any(re.fullmatch(r"innermost \S+ in middle \S+ in outer \S+", line) for line in lines)
