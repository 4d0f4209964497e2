"""What the tests of compiler profiles share."""

from pathlib import Path

from tools import PERFSIFT, compile_program, require, run

LLVM = Path("/usr/lib/llvm-22/bin")


def llvm(tool, *arguments):
    require((LLVM / tool).exists(), f"{tool} 22")
    return run(LLVM / tool, *arguments)


def build(*flags, name="switches", compiler="gcc"):
    return compile_program("switches.c", name, "-O2", "-g", "-Wl,-q", *flags, compiler=compiler)


def sample_branches(*command, output="perf.data", period=500, **options):
    return run(
        PERFSIFT, "run", "--emulate", "--branch-stacks", "--branch-period", period, "-o", output, *command, **options
    )
