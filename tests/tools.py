"""Runs perfsift, perf and compilers for the tests."""

import collections
import csv
import functools
import io
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "tests/workloads"
PERFSIFT = ROOT / "build/perfsift"
SANITIZED = [ROOT / "build/address/perfsift", ROOT / "build/thread/perfsift"]
PERF_612 = Path(os.environ.get("PERFSIFT_JUDGE", Path.home() / ".cache/perfsift/perf-6.12"))
PYTHON = "/usr/bin/python3"


def require(condition, what):
    """Skips the test without `what`, except under CI, where every test must run."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def run(*command, status=0, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, timeout=300, **options)
    result.out, result.err = (text.decode(errors="surrogateescape") for text in (result.stdout, result.stderr))
    assert status is None or result.returncode == status, f"{command}: status {result.returncode}: {result.err[-3000:]}"
    return result


def wait_until(condition):
    """Returns the first true value that it gives."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value


def wait_until_busy(pid):
    """Until the process has run for 50 ms in user mode, and so is past its start."""
    wait_until(lambda: int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11]) >= 5)


def perfsift(*arguments, status=0, **options):
    """Runs the release build, and checks that the sanitized builds find nothing and say the same."""
    result = run(PERFSIFT, *arguments, status=status, **options)
    for build in SANITIZED:
        # The sanitizers of gcc 12 cannot cope with as much randomness as some kernels put in addresses.
        checked = run("setarch", "-R", build, *arguments, status=result.returncode, **options)
        assert checked.err == result.err
        assert checked.stdout == result.stdout, f"{build} gives another result"
    return result


def table(*arguments, **options):
    return list(csv.DictReader(io.StringIO(perfsift(*arguments, "--format", "csv", **options).out)))


def rows(*arguments, **options):
    return table("report", *arguments, **options)


def counts(path, keys="symbol", *arguments, column="samples", **options):
    """The report's samples by key; by a tuple if there are several keys."""
    result = collections.Counter()
    for row in rows(path, "--sort", keys.replace("event,", ""), *arguments, **options):
        key = tuple(row[name] for name in keys.split(","))
        result[key if len(key) > 1 else key[0]] += int(row[column])
    return result


def folded(path, *arguments, **options):
    lines = perfsift("export", "--format", "folded", path, *arguments, **options).out.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def can_record(event):
    return shutil.which("perf") and run("perf", "stat", "-e", event, "true", status=None).returncode == 0


def require_kernel_profiling():
    visible = int(Path("/proc/kallsyms").open().readlines(1 << 16)[-1].split()[0], 16)
    require(can_record("cpu-clock:k") and visible, "the right to profile the kernel")


@functools.cache
def perf_record():
    """Newer kernels refuse stacks that could hold their own frames to those who may not profile them."""
    return (
        ("perf", "record")
        if ":u" not in run("perf", "stat", "-e", "cpu-clock", "true").err
        else ("perf", "record", "--user-callchains")
    )


def record(path, *arguments, event="cpu-clock", **options):
    require(can_record("cpu-clock:u"), "the right to profile (kernel.perf_event_paranoid of 2 or less)")
    run(*perf_record(), "-o", path, *(["-e", event] if event else []), *arguments, **options)
    return path


def compile_program(source, output, *flags, compiler="gcc"):
    run(compiler, "-O0", "-fno-omit-frame-pointer", "-pthread", WORKLOADS / source, "-o", output, *flags)
    return Program(Path(output).resolve())


@dataclass
class Program:
    """An ELF file, as binutils sees it."""

    path: Path

    def symbols(self):
        """Each function's address and size."""
        lines = (line.split() for line in run("nm", "-S", "--defined-only", self.path).out.splitlines())
        return {
            words[3]: (int(words[0], 16), int(words[1], 16)) for words in lines if len(words) == 4 and words[2] in "tT"
        }

    def address(self, name):
        return self.symbols()[name][0]

    def build_id(self):
        return bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", self.path).out)[1])

    def map_into(self, recording, base, path=None, **options):
        """Maps the code as the kernel would, so that address A is at base + A."""
        for line in run("readelf", "-lW", self.path).out.splitlines():
            if re.match(r" *LOAD .* R E ", line):
                offset, address, _, size = (int(word, 16) for word in line.split()[1:5])
                start = address & ~0xFFF
                size = (address + size - start + 0xFFF) & ~0xFFF
                recording.mmap(path or self.path, base + start, size, offset - (address - start), **options)


def info(path, *arguments, **options):
    return json.loads(perfsift("info", "--json", path, *arguments, **options).out)


def dump(path, *arguments, **options):
    return [json.loads(line) for line in perfsift("dump", "--json", path, *arguments, **options).out.splitlines()]


def save(content, path="perf.data"):
    Path(path).write_bytes(content)
    return path
