"""`bolt`, judged by perf2bolt and llvm-bolt."""

import os
import re
from pathlib import Path

import pytest
import writer
from profiles import build, llvm, sample_branches
from tools import PERFSIFT, Program, compile_program, perfsift, record, run, save
from writer import Event, Recording

BASE = 0x550000000000
BRANCH_STACK, ANY_BRANCH = 1 << 11, 1 << 3
REAL_PROGRAMS = {
    "sqlite": ("libraries.c", "-DLIBRARY=1 -l:libsqlite3.a -lm", ["40"]),
    "xml": ("libraries.c", "-DLIBRARY=2 -I/usr/include/libxml2 -no-pie -l:libxml2.a -licuuc -lz -llzma -lm", ["50"]),
    "zstd": ("libraries.c", "-DLIBRARY=3 -l:libzstd.a", ["20"]),
    "python": (
        "libraries.c",
        "-DLIBRARY=4 -I/usr/include/python3.11 -no-pie -Wl,-E -l:libpython3.11.a -lm -lz -lexpat",
        ["20"],
    ),
}


def ours(*arguments):
    return sorted(perfsift("bolt", *arguments).out.splitlines())


def theirs(*arguments):
    llvm("perf2bolt", *arguments, "-o", "theirs")
    return sorted(Path("theirs").read_text().splitlines())


def check_rewrite(program, profile, *arguments, runner=(), flags=()):
    """llvm-bolt finds no fault with the profile, and what it makes of the program prints the same."""
    result = llvm(
        "llvm-bolt", program, "-data", profile, "-o", "bolted", "-reorder-blocks=ext-tsp", "-split-functions", *flags
    )
    assert int(re.search(r"(\d+) out of \d+ functions .* non-empty execution profile", result.out)[1]) > 5
    assert not re.search("invalid|stale", result.out + result.err)
    assert run(*runner, "./bolted", *arguments).out == run(*runner, program, *arguments).out != ""


def shared_part(first, second):
    return len(set(first) & set(second)) / len(set(first) | set(second))


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs(name):
    source, flags, arguments = REAL_PROGRAMS[name]
    program = compile_program(source, name, "-O2", "-Wl,-q", *flags.split()).path
    sample_branches(program, *arguments, period=1500)
    for mode in ["-nl"], []:
        expected = theirs(program, "-p", "perf.data", *mode)
        assert len(expected) > 500 and shared_part(ours(program, "-p", "perf.data", *mode), expected) >= 0.995
        if name == "sqlite":
            run(PERFSIFT, "bolt", program, *mode, "-o", "ours")
            check_rewrite(program, "ours", *arguments)


@pytest.mark.parametrize(
    "flags", ["-no-pie", "-pie", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-fcf-protection -Wl,-z,ibtplt"]
)
def test_any_layout(flags):
    program = build(*flags.split()).path
    sample_branches(program, "100000")
    lines = ours(program)
    assert lines == theirs(program, "-p", "perf.data")
    assert any(re.match(r"1 rarely/1 \w+ 1 snprintf(@PLT|.plt/1) 0 ", line) for line in lines)


def test_a_program_and_its_library_from_one_pass():
    library = build("-shared", "-fPIC", "-Dmain=unused", name="libsteps.so").path
    Path("main.c").write_text("long run_steps(long); int main() { for (int i = 0; i < 9999; i++) run_steps(6); }")
    run("gcc", "main.c", library, "-Wl,-q", "-o", "main")
    sample_branches("./main")
    unused = build().path
    said = perfsift("bolt", "main", library, unused, "-o", "all", status=1).err
    assert "switches: none of the" in said and re.search(r"libsteps.so: \d+ of \d+ samples \(\d+\.\d%\)", said)
    assert sorted(os.listdir("all")) == ["libsteps.so.fdata", "main.fdata"]
    for name in "main", "libsteps.so":
        assert sorted(Path(f"all/{name}.fdata").read_text().splitlines()) == theirs(name, "-p", "perf.data")


def test_several_recordings_add_up():
    program = build().path
    for name in "ab":
        sample_branches(program, ord(name) * 500, output=f"{name}.data")
        llvm("perf2bolt", program, "-p", f"{name}.data", "-o", f"{name}.fdata")
    assert ours(program, "-p", "a.data", "-p", "b.data") == sorted(
        llvm("merge-fdata", "a.fdata", "b.fdata").out.splitlines()
    )


def test_real_samples_through_a_link_with_the_options_of_perf2bolt():
    program = build().path
    record("perf.data", "sh", "-c", f"{program} 9000000 & {program} 9000000; wait")
    pid = run("perf", "script", "-F", "pid", "--comms", "switches").out.split()[0]
    Path("perf2bolt").symlink_to(PERFSIFT)
    for flags in "-nl", "-ba --ignore-build-id --strict=0", f"--nl --pid={pid}":
        arguments = [program, "-perfdata=perf.data", *flags.split()]
        run("./perf2bolt", *arguments, "-o=ours")
        assert sorted(Path("ours").read_text().splitlines()) == theirs(*arguments)


def test_max_samples():
    program = build().path
    sample_branches(program, "100000")
    arguments = [program, "-p", "perf.data", "--max-samples=400"]
    assert ours(*arguments) == theirs(*arguments) != ours(program)


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
@pytest.mark.parametrize("link", ["-pie", "-static", "-static-pie"])
def test_stubs_have_the_names_that_bolt_gives_them(compiler, link):
    program, base, recording = build(link, compiler=compiler), BASE * ("pie" in link), Recording()
    recording.comm("switches")
    program.map_into(recording, base)
    for start, size in re.findall(r"\.plt\S* +PROGBITS +(\w+) \w+ (\w+)", run("readelf", "-SW", program.path).out):
        for offset in range(0, int(size, 16), 8):
            recording.sample(base + int(start, 16) + offset)
    arguments = [program.path, "-nl", "-p", recording.save()]
    # Two stubs can have one name, and then BOLT adds up their lines.
    places = [{line.rsplit(" ", 1)[0] for line in convert(*arguments)} for convert in (ours, theirs)]
    assert len(places[0]) > 8 and places[0] == places[1]


def test_arm64_switch_tables():
    program = build("-static", "--param=case-values-threshold=4", compiler="aarch64-linux-gnu-gcc").path
    assert run("aarch64-linux-gnu-objdump", "-d", "--disassemble=step_3", program).out.count("\tbr\t")
    sample_branches(program, "100000")
    for mode in [], ["-nl"]:
        perfsift("bolt", program, *mode, "-o", "ours")
        assert all(f" step_{step}/1 " in Path("ours").read_text() for step in range(1, 7))
        check_rewrite(program, "ours", "5000", runner=["qemu-aarch64"])
    assert ours(program, "-nl") == theirs(program, "-nl", "-p", "perf.data")


def test_a_trace_gives_every_branch():
    program = build().path
    run(PERFSIFT, "run", "--emulate", "-full-execution", "-o", "perf.data", program, "6000")
    perfsift("bolt", program, "-o", "ours")
    calls = re.findall(r"(?m)^1 run_steps \w+ 1 (step_\d)/1 0 0 (\d+)$", Path("ours").read_text())
    assert calls == [(f"step_{step}", "1000") for step in range(1, 7)]
    check_rewrite(program, "ours", "5000")
    arguments = [program, "-p", "perf.data", "--itrace=i100il32"]
    assert shared_part(ours(*arguments), theirs(*arguments)) > 0.95


def shares(lines):
    counts = {edge: int(count) for edge, count in (line.rsplit(" ", 1) for line in lines if " " in line)}
    return {edge: count / sum(counts.values()) for edge, count in counts.items()}


def test_a_binary_that_bolt_rewrote():
    program = build().path
    sample_branches(program, "3000")
    run(PERFSIFT, "bolt", program, "-o", "first")
    check_rewrite(program, "first", "5000")
    sample_branches("./bolted", "1000")
    assert "without -enable-bat" in perfsift("bolt", "bolted", status=1).err
    check_rewrite(program, "first", "5000", flags=["-enable-bat", "-split-all-cold"])
    sample_branches("./bolted", "100000")
    # Here perf2bolt leaves out two branches of each 32, so only the shares can agree.
    found, expected = shares(ours("bolted")), shares(theirs("bolted", "-p", "perf.data"))
    assert sum(min(found.get(edge, 0), share) for edge, share in expected.items()) > 0.98
    assert "boltedcollection" in ours("bolted")
    for mode in [], ["-nl"]:
        run(PERFSIFT, "bolt", "bolted", *mode, "-o", "second")
        llvm("llvm-bolt", program, "-data", "second", "-o", "again")
    sizes = Program(program).symbols()
    for name, offset in re.findall(r"(?m)^1 (\w+)\S* (\w+) \d+$", Path("second").read_text()):
        assert name not in sizes or int(offset, 16) < sizes[name][1] + 64


@pytest.mark.parametrize("mode", [[], ["-ba"]])
def test_preaggregated_text_both_ways(mode):
    program = build().path
    sample_branches(program, "100000")
    perfsift("bolt", program, *mode, "--profile-format=preagg", "-o", "text")
    direct, arguments = [line for line in ours(program, *mode) if line[0] != "n"], [
        program,
        *mode,
        "--pa",
        "-p",
        "text",
    ]
    assert ours(*arguments) == theirs(*arguments) and direct == [line for line in ours(*arguments) if line[0] != "n"]
    clean = ours(*arguments)
    save(b"\xef\xbb\xbf" + Path("text").read_bytes().replace(b"\n", b" \r\n\r\n").rstrip(), "text")
    assert ours(*arguments) == clean
    save(b"\nB 1 2 many 0\n", "text")
    assert "text: line 2 is not" in perfsift("bolt", *arguments, status=1).err


def with_branches(name="cycles"):
    return Recording([Event(name, writer.BASIC | writer.ADDR | BRANCH_STACK, type=0, branch_sample_type=ANY_BRANCH)])


def test_mispredicts_and_memory_events():
    program, recording = build(), with_branches("cpu/mem-loads/")
    recording.all_features()
    program.map_into(recording, BASE)
    code = run("objdump", "-d", "--disassemble=main", program.path).out
    call, main = int(re.search(r"(\w+):.*call.*<run_steps>", code)[1], 16), program.address("main")
    cells = int(re.search(r"(\w+) B cells", run("nm", program.path).out)[1], 16)
    for flags in 1, 2, 1:
        branch = [1, BASE + call, BASE + program.address("run_steps"), flags]
        recording.sample(BASE + main + 1, addr=BASE + cells + 16, rest=recording.words(branch))
    recording.save()
    expected = f"1 main {call - main:x} 1 run_steps 0 2 3\n"
    assert perfsift("bolt", program.path).out == expected + "4 main 1 4 cells 10 3\n"
    assert perfsift("bolt", program.path, "--parse-mem-profile=0").out == expected


def test_hundreds_of_processes_and_old_records():
    program, recording = build(), Recording()
    address = program.address("run_steps")
    for pid in range(1000, 1900, 2):
        base = BASE + pid * 0x3000
        recording.add_with_id(
            writer.MMAP, recording.pack("iiQQQ", pid, pid, base, 0x3000, 0) + writer.padded(program.path), pid
        )
        recording.task(writer.FORK, pid + 1, pid)
        for process in pid, pid + 1:
            recording.sample(base + address + pid % 4, pid=process)
    recording.save()
    assert ours(program.path, "-nl")[:2] == ["1 run_steps 0 450", "1 run_steps 2 450"]


def test_a_kernel_that_was_moved():
    start, slide = 0xFFFFFFFF81000000, 0x1A000000
    Path("k.c").write_text("void _text(void) {} int schedule(int a) { return a; }")
    run(
        "gcc",
        "k.c",
        "-nostdlib",
        "-static",
        "-fno-pie",
        "-mcmodel=kernel",
        f"-Wl,-e_text,-Ttext={start:#x}",
        "-o",
        "vmlinux",
    )
    kernel, recording = Program(Path("vmlinux")), with_branches()
    recording.kernel_mmap("[kernel.kallsyms]_text", start + slide, 0x10000, start + slide, kernel.build_id())
    address = kernel.address("schedule") + slide
    recording.sample(address + 1, mode=writer.KERNEL, rest=recording.words([1, start + slide, address, 0]))
    recording.save()
    assert ours("vmlinux") == ["1 _text 0 1 schedule 0 0 1"] and ours("vmlinux", "-nl")[0] == "1 schedule 1 1"


def test_code_that_cannot_be_followed_costs_only_its_fall_throughs():
    program = build()
    sample_branches(program.path, "100000")
    whole, content = ours(program.path), bytearray(program.path.read_bytes())
    content[program.address("step_2")] = 0x06
    save(content, program.path)
    result = perfsift("bolt", program.path)
    lost = set(whole) - set(result.out.splitlines())
    assert lost and all(line.count(" step_2/1 ") == 2 for line in lost)
    assert float(re.search(r"([\d.]+)% of the runs between branches, in [12] function", result.err)[1]) > 5


def test_each_mistake_is_told_with_its_cure():
    program, recording = build(), Recording()
    program.map_into(recording, BASE, build_id=program.build_id())
    recording.sample(BASE + program.address("main"))
    recording.save()
    other = build("-O1", name="other").path
    run("strip", program.path, "-o", "stripped")
    os.mkdir("new")
    build("-Wl,--build-id=md5", name="new/switches")
    for arguments, status, message in [
        ("switches", 1, "add -nl"),
        (f"-nl {other}", 1, "none of the 1 samples of perf.data is in it"),
        ("-nl new/switches", 1, "or --ignore-build-id"),
        ("-nl stripped", 1, "it is stripped"),
        ("-nl perf.data", 1, "not an ELF"),
        ("-nl", 2, "the binary that the profile is for"),
        ("switches -w a.yaml", 2, "no option -w"),
        ("switches --spe", 2, "no option --spe"),
        ("switches -print-cfg", 2, "no option -print-cfg"),
        ("switches --profile-format=yaml", 2, "'yaml' is not one of"),
        ("switches -o switches", 2, "is the binary itself"),
        ("switches -p perf.data -p other -o other", 2, "is the recording itself"),
    ]:
        assert message in perfsift("bolt", "-o", "out", *arguments.split(), status=status).err
        assert not os.path.exists("out")
    assert ours("-nl", "new/switches", "--ignore-build-id")[0] == "1 main 0 1"
