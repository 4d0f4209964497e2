"""Stacks from --call-graph dwarf."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest

import writer
from tools import Program, compile_program, folded, perfsift, record, require, run

OPTIMIZED = ["-O2", "-g", "-fomit-frame-pointer"]
BRANCHES, USER_REGISTERS, USER_STACK = 1 << 11, 1 << 12, 1 << 13
CALL_STACK = 1 << 11
# rustup keeps its compilers in the real home directory.
STARTING_ENVIRONMENT = dict(os.environ)


def unwound(program, *arguments, mode="dwarf"):
    return record("perf.data", "--call-graph", mode, program.path, *arguments, event="cpu-clock:u")


def through_outer(*arguments):
    stacks = [line.rsplit(" ", 1)[0] for line in perfsift("export", *arguments).out.splitlines() if ";outer" in line]
    assert stacks
    return stacks


@pytest.mark.parametrize("compiler, linker", [("gcc", "bfd"), ("clang", "lld"), ("gcc", "mold")])
def test_stacks_reach_the_root_through_signals_and_libc(compiler, linker):
    path = unwound(compile_program("inlined.c", "program", *OPTIMIZED, f"-fuse-ld={linker}", compiler=compiler))
    stacks = through_outer(path)
    assert all(stack.startswith("program;_start;") and ";main;" in stack for stack in stacks)
    for part in ";main;outer;middle;innermost", ";handle;outer;middle", ";compare;outer;middle":
        assert any(part in stack for stack in stacks)
    assert all(stack.endswith(";outer") for stack in through_outer(path, "--no-inline"))
    assert "innermost (inlined)" in perfsift("report", path, "-g", "none").out


def test_the_callers_are_those_that_perf_finds(perf612, calls):
    def stacks(result):
        return [re.findall(r"(?m)^\t +\w+ (\S+)", sample) for sample in result.out.split("\n\n")]

    arguments = ["script", "-i", unwound(calls), "--no-inline", "-F", "tid,time,ip,sym"]
    pairs = list(zip(stacks(perfsift(*arguments)), stacks(run(perf612, *arguments)), strict=True))
    whole = [(ours, theirs) for ours, theirs in pairs if theirs[-1:] == ["_start"] and theirs[0] == "spin"]
    assert whole and all(len(ours) == len(theirs) and ours[:3] == theirs[:3] for ours, theirs in whole)
    assert sum(ours[-1:] == ["_start"] for ours, _ in pairs) >= sum(theirs[-1:] == ["_start"] for _, theirs in pairs)


def test_stacks_that_start_in_the_plt_or_the_vdso_reach_the_root():
    Path("clock.c").write_text(
        "#include <time.h>\nint main(void) { struct timespec t;\n"
        "for (int i = 0; i < 3000000; i++) clock_gettime(CLOCK_MONOTONIC, &t); }\n"
    )
    run("gcc", *OPTIMIZED, "-no-pie", "-Wl,-z,lazy", "clock.c", "-o", "program")
    stacks = folded(unwound(Program(Path("program").resolve())), "--dsos", "[vdso]")
    assert stacks and all(re.match("program;_start;.*;main;clock_gettime", stack) for stack in stacks)
    stub = int(re.search(r"(\w+) <clock_gettime@plt>:", run("objdump", "-d", "program").out)[1], 16)
    # The first call goes on to push a word, and the rule for that is an expression.
    (stack,) = folded(record("perf.data", "--call-graph", "dwarf", "./program", event=f"mem:{stub + 11:#x}:x:u"))
    assert re.fullmatch("program;_start;.*;main;clock_gettime@plt", stack)


def test_a_small_dump_is_marked_and_the_advice_cures_it():
    program = compile_program("inlined.c", "program", *OPTIMIZED)
    path = unwound(program, "large")
    assert all(";[truncated: stack dump too small];with_large_frame;" in stack for stack in through_outer(path))
    advice = re.search(r"9\d\.\d\d%|100\.00%", perfsift("export", path).err)
    assert advice and "--call-graph dwarf,65528" in advice.string
    assert all(";_start;" in stack for stack in through_outer(unwound(program, "large", mode="dwarf,65528")))


def test_a_missing_binary_is_marked():
    program = compile_program("inlined.c", "program", *OPTIMIZED, "-Wl,--build-id=none")
    path = unwound(program)
    program.path.unlink()
    result = perfsift("export", path)
    assert "program;[truncated: missing binary];[program] " in result.out and "a binary is missing" in result.err


def test_frame_pointers_serve_where_there_are_no_rules_and_it_is_said():
    path = unwound(compile_program("inlined.c", "program", "-fno-asynchronous-unwind-tables"))
    assert any(re.match("program;_start;.*;main;outer$", stack) for stack in through_outer(path))
    assert "follow frame pointers" in perfsift("export", path).err


ARM64 = """
.macro function name
.globl \\name
.type \\name, %function
\\name: .cfi_startproc
.endm
.macro end name
.cfi_endproc
.size \\name, . - \\name
.endm
function _start; .cfi_undefined x30; bl caller; nop; end _start
function caller; str x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x30, -32; bl leaf; nop; end caller
function leaf; nop; ret; end leaf
"""


def test_arm64_is_unwound_on_any_host_and_signed_addresses_are_stripped():
    Path("arm.s").write_text(ARM64)
    run("aarch64-linux-gnu-gcc", "-nostdlib", "-static", "arm.s", "-o", "arm")
    program = Program(Path("arm").resolve())
    event = writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN | USER_REGISTERS | USER_STACK, regs_user=7 << 30)
    recording = writer.Recording([event])
    recording.features[writer.ARCH] = recording.string("aarch64")
    recording.comm("arm")
    program.map_into(recording, 0, build_id=program.build_id())
    leaf, signature = program.address("leaf"), 0x2B << 48
    registers = struct.pack("4Q", 2, program.address("caller") + 8, 0x7000, leaf)
    stack = struct.pack("6Q", 32, program.address("_start") + 4 | signature, 0, 0, 0, 32)
    recording.sample(leaf, chain=[], rest=registers + stack)
    assert folded(recording.save()) == {"arm;_start;caller;leaf": 1}


def test_arm64_follows_frame_pointers_where_there_are_no_rules():
    bare = ".globl bare; .type bare, %function; bare: stp x29, x30, [sp, -16]!; mov x29, sp; nop; .size bare, 12\n"
    Path("arm.s").write_text(ARM64 + bare)
    run("aarch64-linux-gnu-gcc", "-nostdlib", "-static", "arm.s", "-o", "arm")
    program = Program(Path("arm").resolve())
    event = writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN | USER_REGISTERS | USER_STACK, regs_user=15 << 29)
    recording = writer.Recording([event])
    recording.features[writer.ARCH] = recording.string("aarch64")
    recording.comm("arm")
    program.map_into(recording, 0, build_id=program.build_id())
    here = program.address("bare") + 8
    registers = struct.pack("5Q", 2, 0x7000, 0, 0x7000, here)
    stack = struct.pack("4Q", 16, 0, program.address("_start") + 4, 16)
    recording.sample(here, chain=[], rest=registers + stack)
    assert folded(recording.save()) == {"arm;_start;bare": 1}
    assert "follow frame pointers" in perfsift("export").err


@pytest.mark.parametrize("depth, root", [(1, ""), (32, "[truncated: LBR is full];")])
def test_lbr_call_stacks(calls, depth, root):
    event = writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN | BRANCHES, branch_sample_type=CALL_STACK)
    recording = writer.Recording([event])
    recording.comm("calls")
    calls.map_into(recording, 0, build_id=calls.build_id())
    spin, caller = calls.address("spin"), calls.address("recurse") + 8
    recording.sample(
        spin + 4, chain=[writer.IN_USER, spin + 4, 1], rest=recording.words([depth, *[caller, spin, 0] * depth])
    )
    assert folded(recording.save()) == {f"calls;{root}{'recurse;' * depth}spin": 1}


def test_rust_is_unwound():
    require(shutil.which("rustc"), "rustc")
    Path("main.rs").write_text(
        "#[inline(never)] fn outer() { for i in 0..99999999u64 { unsafe { std::ptr::read_volatile(&i); } } }\n"
        "fn main() { outer(); }\n"
    )
    run("rustc", "-O", "-g", "main.rs", "-o", "program", env=STARTING_ENVIRONMENT)
    stacks = folded(unwound(Program(Path("program").resolve())))
    assert any(re.match("program;_start;.*;main::outer;.*read_volatile", stack) for stack in stacks)
