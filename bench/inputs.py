"""The benchmark's recordings. Each is made when it is first needed, and kept in build/bench."""

import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIRECTORY = ROOT / "build/bench"
WORKLOADS = ROOT / "tests/workloads"


def mixed(options: str, seconds: int, rate: int = 25000) -> list[str]:
    return ["record", *f"-e cpu-clock -F {rate} {options}".split(), str(ROOT / "bench/mixed.sh"), "work", str(seconds)]


RECIPES = {
    "flat": mixed("", 62),
    "stacks": mixed("-g", 25),
    "compressed": mixed("-g -z", 25),
    "dumps": mixed("--call-graph dwarf -m 4096", 19, rate=2000),
    "million": mixed("", 21),
    "tracepoints": "sched record --no-all-cpus -- perf bench sched messaging -g 2 -l 12000".split(),
    "faults": ["record", *"-e page-faults -c 1 -d --sample-cpu".split(), str(ROOT / "bench/mixed.sh"), "work", "20"],
    "small": ["record", "-e", "cpu-clock", "/usr/bin/python3", str(WORKLOADS / "busy.py"), "0.23"],
}


def emulation(rounds: int, target: Path) -> list[str]:
    program = ["/usr/bin/python3", str(ROOT / "bench/traced.py"), str(rounds)]
    return [str(ROOT / "build/perfsift"), "run", "--emulate", "-full-execution", "-o", str(target), *program]


TRACES = {"trace": 235, "trace-tenfold": 2500}
PYTHON = DIRECTORY / "python"


def profile_python(name: str, target: Path) -> None:
    """Of a CPython that is linked as BOLT needs it."""
    flags = "-DLIBRARY=4 -I/usr/include/python3.11 -no-pie -Wl,-q,-E -l:libpython3.11.a -lm -lz -lexpat".split()
    subprocess.run(["gcc", WORKLOADS / "libraries.c", *flags, "-o", PYTHON], check=True)
    recorder = {
        "python-branches": f"{ROOT}/build/perfsift run --emulate --branch-stacks -o {target} {PYTHON} 150",
        "python-samples": f"perf record -q -e cpu-clock -F 25000 -o {target} {PYTHON} 2000",
    }
    subprocess.run(recorder[name].split(), stdout=subprocess.DEVNULL, check=True)


def repeat(source: Path, target: Path, times: int) -> None:
    """Plays a recording's records over again, later each time. Its samples must start with IP, TID and TIME."""
    content = source.read_bytes()
    start, size, _, _, *bitmap = struct.unpack_from("8Q", content, 40)
    data = bytearray(content[start : start + size])
    words = memoryview(data).cast("Q")
    clocks = []
    at = 0
    while at < len(words):
        kind, length = words[at] & 0xFFFFFFFF, words[at] >> 51
        clock = at + 3 if kind == 9 else at + length - 1
        if kind < 64 and words[clock]:
            clocks.append(clock)
        at += length
    duration = words[clocks[-1]] - words[clocks[0]] + 10**9
    features = bytearray(content[start + size :])
    for entry in range(sum(bin(word).count("1") for word in bitmap)):
        struct.pack_into(
            "Q", features, entry * 16, struct.unpack_from("Q", features, entry * 16)[0] + size * (times - 1)
        )
    with target.open("wb") as out:
        out.write(content[:48] + struct.pack("Q", size * times) + content[56:start])
        for _ in range(times):
            out.write(data)
            for clock in clocks:
                words[clock] += duration
        out.write(features)


def recording(name: str) -> Path:
    path, partial = DIRECTORY / f"{name}.data", DIRECTORY / "partial.data"
    if path.exists():
        return path
    DIRECTORY.mkdir(exist_ok=True)
    print(f"Making {path.relative_to(ROOT)}", file=sys.stderr)
    partial.unlink(missing_ok=True)
    if name in TRACES:
        subprocess.run(emulation(TRACES[name], partial), check=True)
    elif name.startswith("python-"):
        profile_python(name, partial)
    elif name.endswith("-tenfold"):
        repeat(recording(name.removesuffix("-tenfold")), partial, 10)
    else:
        arguments = RECIPES[name]
        at = arguments.index("record") + 1
        subprocess.run(
            ["perf", *arguments[:at], "-q", "-o", partial, *arguments[at:]],
            cwd=DIRECTORY,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return partial.rename(path)
