"""Names from ELF files, the kernel and JIT maps."""

import os
import re
import shutil
from pathlib import Path

import pytest
from tools import Program, compile_program, counts, folded, perfsift, record, require_kernel_profiling, run
from writer import BASIC, CALLCHAIN, IN_USER, KERNEL, KSYMBOL, Event, Recording, padded

BASE = 0x555500000000
LAYOUTS = [f"-fuse-ld={linker} {kind}" for linker in ("bfd", "gold", "lld", "mold") for kind in ("-pie", "-no-pie")]


def names_at(program, addresses, *arguments, **options):
    recording = Recording()
    program.map_into(recording, BASE, **options)
    for address in addresses:
        recording.sample(BASE + address)
    return [
        line.split(None, 1)[1]
        for line in perfsift("script", recording.save(), "-F", "ip,sym", *arguments).out.splitlines()
    ]


@pytest.mark.parametrize("flags", LAYOUTS + ["-static", "-Wl,-z,noseparate-code"])
def test_each_linkers_layout(flags):
    program = compile_program("calls.c", "program", *flags.split())
    found = counts(record("perf.data", program.path), "dso,symbol")
    assert found["program", "spin"] > found.total() / 2
    functions = {name: program.symbols()[name] for name in ("spin", "heavy", "light", "work", "main")}
    assert names_at(program, [start for start, _ in functions.values()]) == list(functions)
    assert names_at(program, [start + size - 1 for start, size in functions.values()]) == list(functions)


@pytest.mark.parametrize("flags", LAYOUTS + ["-fcf-protection -Wl,-z,ibtplt", "-Wl,-z,now"])
def test_plt_stubs_are_named_after_what_calls_them(flags):
    program = compile_program("calls.c", "program", *flags.split())
    stubs = []
    for caller in "read_clock", "work", "finish":
        code = run("objdump", f"--disassemble={caller}", program.path).out
        stubs += [
            int(target, 16) for target, name in re.findall(r"call +(\w+) <(.*)>", code) if name not in program.symbols()
        ]
    assert names_at(program, [stub + into for stub in stubs for into in (0, 5)]) == [
        f"{name}@plt" for name in ("time", "time", "prctl", "prctl", "exit", "exit")
    ]


def test_a_call_that_ends_a_function_is_that_functions(calls):
    start, size = calls.symbols()["end_with_call"]
    assert start + size == calls.address("main")
    recording = Recording([Event(sample_type=BASIC | CALLCHAIN)])
    recording.comm("calls")
    calls.map_into(recording, BASE)
    # No call comes before `light`, so nothing returns there but a signal handler.
    for frame in start + size, calls.address("light"):
        recording.sample(BASE + frame, chain=[IN_USER, BASE + frame, BASE + frame])
    assert folded(recording.save()) == {"calls;end_with_call;main": 1, "calls;light;light": 1}


def test_stripped_code_is_grouped_by_function(calls):
    run("strip", calls.path, "-o", "stripped")
    path = record("perf.data", "--no-buildid-cache", "./stripped")
    found = counts(path, "symbol", "--buildid-dir", ".")
    assert found.most_common(1)[0][0] == f"stripped+{calls.address('spin'):#x}"
    assert "stripped+0x" not in perfsift("script", "--buildid-dir", ".", "-F", "ip,sym").out


def test_a_stripped_file_keeps_its_exported_names():
    program = compile_program("calls.c", "program", "-rdynamic")
    address = program.address("heavy")
    run("strip", program.path)
    assert names_at(program, [address]) == ["heavy"]


def test_cxx_names_are_demangled_unless_asked_not_to():
    path = record("perf.data", compile_program("shapes.cc", "shapes", compiler="g++").path)
    assert counts(path).most_common(1)[0][0] == "geometry::Polygon<long, 4>::area"
    assert counts(path, "symbol", "--no-demangle").most_common(1)[0][0] == "_ZNK8geometry7PolygonIlLi4EE4areaEl"


def test_the_vdso_has_names(recorded):
    assert counts(recorded("spaces"), "dso,symbol")["[vdso]", "__vdso_time"]


def test_a_rebuilt_program_is_never_used_but_its_copy_in_the_cache_is():
    path = record("perf.data", compile_program("calls.c", "program", "-Dspin=before").path)
    compile_program("calls.c", "program", "-Dspin=after")
    assert counts(path).most_common(1)[0][0] == "before"
    result = perfsift("report", "--buildid-dir", ".")
    assert "before" not in result.out and "after" not in result.out
    assert re.search(r"no names for \S+/program: \S+/program has build id \w+, but the recording has \w+", result.err)


def test_symfs_supplies_a_program_that_is_elsewhere(calls):
    Path("root/opt/bin").mkdir(parents=True)
    shutil.copy(calls.path, "root/opt/bin/program")
    where = {"path": "/opt/bin/program", "build_id": calls.build_id()}
    assert names_at(calls, [calls.address("spin")], "--symfs", "root", **where) == ["spin"]
    assert "no names for /opt/bin/program: not found" in perfsift("report", "--buildid-dir", ".").err
    where["build_id"] = bytes(range(20))
    assert names_at(calls, [calls.address("spin")], "--symfs", "root", **where) == ["[unknown]"]


def test_a_mapping_of_a_pipe_or_a_broken_file_has_no_names(calls):
    os.mkfifo("pipe")
    Path("broken").write_bytes(calls.path.read_bytes()[:3000])
    for path in "pipe", "broken":
        assert names_at(calls, [calls.address("spin")], "--buildid-dir", ".", path=Path(path).resolve()) == [
            "[unknown]"
        ]


def test_the_running_kernel_has_names():
    require_kernel_profiling()
    path = record("perf.data", "dd", "if=/dev/zero", "of=/dev/null", "count=300000", event="cpu-clock:k")
    for cache in [], ["--buildid-dir", "."]:
        found = counts(path, "symbol", *cache)
        assert found["[unknown]"] < found.total() / 100 and "vfs_read" in found


KALLSYMS = """\
ffffffff81000000 T _text
ffffffff81000100 T first
ffffffff81000200 t alias
ffffffff81000200 T second
ffffffff81000300 T _etext
ffffffffc0000000 t probe\t[scsi_mod]
"""


@pytest.fixture
def moved_kernel():
    text = 0xFFFFFFFF9A000000
    recording = Recording()
    recording.kernel_mmap("[kernel.kallsyms]_text", text, 0x300, text, build_id=bytes(range(20)))
    recording.kernel_mmap("/lib/modules/1/scsi-mod.ko.xz", 0xFFFFFFFFC0000000, 0x1000)
    recording.add_with_id(KSYMBOL, recording.pack("QIHH", 0xFFFFFFFFC1000000, 64, 1, 0) + padded("bpf_prog_1_filter"))
    for address in text + 0x100, text + 0x2FF, 0xFFFFFFFFC0000010, 0xFFFFFFFFC1000010:
        recording.sample(address, mode=KERNEL)
    return recording.save()


@pytest.mark.parametrize("text", [KALLSYMS, "\ufeff" + "\r\n".join(reversed(KALLSYMS.splitlines()))])
def test_kernel_symbols_are_moved_to_where_the_kernel_was(moved_kernel, text):
    Path("kallsyms").write_text(text)
    assert counts(moved_kernel, "dso,symbol", "--kallsyms", "kallsyms").keys() == {
        ("[kernel.kallsyms]", "first"),
        ("[kernel.kallsyms]", "second" if text == KALLSYMS else "alias"),
        ("[scsi_mod]", "probe"),
        ("bpf_prog_1_filter", "bpf_prog_1_filter"),
    }


def test_another_kernels_symbols_are_never_used(moved_kernel):
    assert counts(moved_kernel).keys() == {"[unknown]", "bpf_prog_1_filter"}
    assert "no names for [kernel.kallsyms]" in perfsift("report").err


def jit_recording(text, addresses):
    Path("tmp").mkdir()
    Path("tmp/perf-100.map").write_bytes(text)
    recording = Recording()
    recording.mmap("//anon", 0x10000, 0x1000)
    for address in addresses:
        recording.sample(address)
    return recording.save()


def test_a_jit_map_names_anonymous_code(recorded):
    assert any(
        "fibonacci" in name for dso, name in counts(recorded("node"), "dso,symbol") if dso.startswith("[JIT] tid")
    )


def test_jit_maps_as_they_really_are():
    text = b"0x10000 0x10 with prefix\r\n\nnonsense\n10010\t10  f\n10020 10 old\n10028 10 new\n10040 10 no newline"
    path = jit_recording(text, [0x10000, 0x1001F, 0x10020, 0x10028, 0x10030, 0x10038, 0x10040])
    result = perfsift("script", path, "--symfs", ".", "-F", "ip,sym")
    names = [line.split(None, 1)[1] for line in result.out.splitlines()]
    assert names == ["with prefix", "f", "old", "[unknown]", "new", "[unknown]", "no newline"]
    assert "line 3 is not START SIZE NAME" in result.err
    assert "more than one function" in result.err


def test_names_stay_text():
    path = jit_recording(b'10000 10 =a;b,"c"\x1b[2J\xff\n', [0x10000])
    assert folded(path, "--symfs", ".") == {':100;=a:b,"c"\\x1b[2J\udcff': 1}
    assert counts(path, "symbol", "--symfs", ".") == {'\'=a;b,"c"\\x1b[2J\ufffd': 1}
    assert '"=a;b,\\"c\\"\\u001b[2J\ufffd"' in perfsift("report", "--symfs", ".", "--format", "json").out
    for command in "report", "script":
        assert "\x1b" not in perfsift(command, "--symfs", ".").out


def test_the_demo_has_names():
    demo = Path(__file__).parent.parent / "demo"
    assert Program(demo / "words").build_id() in (demo / "perf.data").read_bytes()
    result = perfsift("export", demo / "perf.data", "--symfs", demo)
    assert "words;_start;main;sort_words;merge;compare_words " in result.out and not result.err
