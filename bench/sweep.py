"""Times every command on workloads that it was not tuned to, each at two sizes. Run it with ./dev sweep [WORKLOADS]."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import DIRECTORY, ROOT, recording, repeat

HERE = DIRECTORY / "sweep"
PERFSIFT = str(ROOT / "build/perfsift")
RECORD, EMULATE = "perf record -q", f"{PERFSIFT} run --emulate"
STACKS, DUMPS = f"{RECORD} -e cpu-clock -F 10000 -g", f"{RECORD} -e cpu-clock -F 2000 --call-graph dwarf"
SWITCHES = f"{RECORD} -g -m 4096 --switch-events -e cpu-clock,sched:sched_switch,sched:sched_waking"
# In a command, {path} is the recording, and {scale} is 1 or 10.
FOR_SAMPLES = (
    "report --no-children -g none",
    "report",
    "report --sort srcline --no-children -g none",
    "report --prologues",
    "export",
    *(f"export --format {name}" for name in ("pprof", "firefox", "speedscope", "csv", "stacks")),
    "flame -o -",
    "flame -o out.svg",
    "script",
    "trace -o -",
    "diff {path}",
    "info",
    "dump",
    "doctor",
    "pack -o -",
    "library",
)
FOR_MANY = tuple(
    words for words in FOR_SAMPLES if words.startswith(("report", "export", "flame")) and "prologues" not in words
)
FOR_SWITCHES = (
    "sched latency",
    "sched timehist",
    "sched timehist -s",
    "sched wakeups -p",
    "report --wall",
    "flame --off-cpu -o -",
    "report --sort next_pid --no-children -g none",
    "trace -o -",
    "script",
)
FOR_FAULTS = ("mem", "mem --sort symbol,symbol_daddr", "mem --sort dcacheline", "mem -o out.html")
FOR_BRANCHES = (
    "branches",
    "report -b",
    "annotate std::__detail::_Scanner<char>::_M_scan_normal",
    "bolt brief{scale} -p",
    "autofdo brief{scale} -p",
)
FOR_TRACES = ("report", "script", "trace -o -", "branches", "bolt brief{scale} -p")
PEERS = {
    "sched latency": "sched latency",
    "sched timehist": "sched timehist",
    "mem --sort symbol,symbol_daddr": "report --stdio --mem-mode --sort symbol,symbol_daddr",
    "report -b": "report --stdio -b",
    "report --no-children -g none": "report --stdio --no-children -g none",
    "report": "report --stdio",
    "script": "script",
}
LONGEST_PEER = 30
# Past this, ten times the input has cost more than ten times the time.
MOST_GROWTH = 15


def shell(command: str) -> None:
    subprocess.run(command, shell=True, cwd=HERE, check=True, stdout=subprocess.DEVNULL)


def extremes(shape: str, size: int) -> str:
    shell(f"gcc -O0 -g -pthread {ROOT}/bench/extremes.c -o extremes")
    return f"./extremes {shape} {size}"


def rust(scale: int) -> str:
    """The workload is the compiler, as it is for Go and Java."""
    function = 'pub fn f{0}(v: &[u32]) -> Vec<String> {{ v.iter().map(|x| format!("{{}}", x + {0})).collect() }}\n'
    (HERE / "a.rs").write_text("".join(function.format(i) for i in range(40 * scale)))
    return "rustc -O --crate-type lib a.rs"


def go(scale: int) -> str:
    return f"env GOCACHE={HERE}/go /usr/lib/go-1.19/bin/go build -a {'net/http' if scale > 1 else 'errors'}"


def java(scale: int) -> str:
    method = "static long f{0}(java.util.List<Integer> v) {{ return v.stream().map(x -> x + {0}).count(); }}\n"
    methods = "".join(method.format(i) for i in range(500))
    (HERE / "A.java").write_text("".join(f"class A{i} {{ {methods} }}" for i in range(4 * scale)))
    options = "+PreserveFramePointer +UnlockDiagnosticVMOptions +DumpPerfMapAtExit".replace("+", "-J-XX:+")
    return f"javac {options} -d classes A.java"


def dwarf(name: str, rounds: int, scale: int) -> str:
    """One unit of C++, copied under other names. Every copy runs."""
    unit = """#include <regex>
    __attribute__((noinline)) static int run() { return std::regex_search("abbbbcd", std::regex("(a|b)+c?d")); }
    __attribute__((constructor)) static void start() { for (int i = 0; i < ROUNDS; i++) run(); }"""
    (HERE / "unit.cc").write_text(unit)
    shell(f"g++ -DROUNDS={rounds} -O2 -g -fno-omit-frame-pointer -fno-gnu-unique -c unit.cc")
    shell("ld -r --force-group-allocation unit.o -o whole.o")
    shell("objcopy --keep-global-symbol=none whole.o && echo 'int main() {}' >main.cc")
    shell(f"g++ main.cc {'whole.o ' * 25 * scale} -o {name}{scale}")
    return f"./{name}{scale}"


@dataclass
class Workload:
    recorder: str
    prepare: Callable[[int], str]  # gives the command to record
    commands: tuple[str, ...] = FOR_SAMPLES


WORKLOADS = {
    "rust": Workload(f"{DUMPS} -m 4096", rust),
    "go": Workload(STACKS, go),
    "java": Workload(STACKS, java),
    "processes": Workload(STACKS, lambda scale: extremes("processes", 500 * scale)),
    "threads": Workload(STACKS, lambda scale: extremes("threads", 100 * scale)),
    "deep": Workload(f"{DUMPS},65528 -m 8192", lambda scale: extremes("deep", 1000 * scale)),
    "dwarf": Workload(STACKS, lambda scale: dwarf("dwarf", 3000, scale)),
    "sleepers": Workload(SWITCHES, lambda scale: extremes("sleepers", 100 * scale), FOR_SWITCHES),
    "faults": Workload(f"{RECORD} -e page-faults -c 1 -d --sample-cpu -m 4096", go, FOR_FAULTS),
    "branches": Workload(f"{EMULATE} --branch-stacks", lambda scale: dwarf("brief", 100, scale), FOR_BRANCHES),
    "trace": Workload(f"{EMULATE} -full-execution", lambda scale: dwarf("brief", 100, scale), FOR_TRACES),
}
NAMES = [*WORKLOADS, "huge", "many"]


def input_of(name: str, scale: int) -> Path:
    path, partial = HERE / f"{name}{scale}.data", HERE / "partial.data"
    if path.exists():
        return path
    shell("rm -rf partial.data")
    if name == "huge":
        repeat(recording("stacks"), partial, 1 + int(5e8 * scale / recording("stacks").stat().st_size))
    elif name == "many":
        partial.mkdir()
        for number in range(100 * scale):
            shutil.copy2(recording("small"), partial / f"{number}.data")
    else:
        shell(f"{WORKLOADS[name].recorder} -o {partial} {WORKLOADS[name].prepare(scale)}")
    return partial.rename(path)


def cost_of(command: list[str], limit: int = 600) -> tuple[float, float]:
    """Seconds, which are the limit if it came to that, and MB."""
    timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", "timeout", str(limit), *command]
    start = time.perf_counter()
    result = subprocess.run(timed, cwd=HERE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if result.returncode not in (0, 124):
        sys.exit(f"{' '.join(command)}: {result.stderr.decode(errors='replace')}")
    return seconds, int((HERE / "peak").read_text().split()[-1]) / 1000


def our_cost(words: str, path: Path, scale: int) -> tuple[float, float]:
    library = [str(ROOT / "build/iterate"), "stacks"]
    command = [
        *(library if words == "library" else [PERFSIFT, *words.format(path=path, scale=scale).split()]),
        str(path),
    ]
    first = cost_of(command)
    return min(first, cost_of(command)) if first[0] < 3 else first


def sweep(name: str) -> bool:
    small, large = input_of(name, 1), input_of(name, 10)
    sizes = [
        sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) for path in (small, large)
    ]
    print(
        f"\n| {name} | {sizes[0] / 1e6:.3g} MB | {sizes[1] / 1e6:.4g} MB | Growth | perf 6.12 |\n" + "| --- " * 5 + "|"
    )
    shell(f"find {small} {large} -type f -exec cat {{}} +")  # into the page cache
    is_met = True
    for words in WORKLOADS[name].commands if name in WORKLOADS else FOR_MANY if name == "many" else FOR_SAMPLES:
        (short, _), (long, mb) = our_cost(words, small, 1), our_cost(words, large, 10)
        is_steep = long / short > MOST_GROWTH * max(1, sizes[1] / sizes[0] / 10)
        is_met &= not is_steep
        growth, peer = f"{long / short:.1f}x{' MISSED' * is_steep}", ""
        if words in PEERS and name not in ("many", "huge"):
            theirs = cost_of([os.environ["PERFSIFT_JUDGE"], *PEERS[words].split(), "-i", str(large)], LONGEST_PEER)[0]
            peer = f"{'over ' * (theirs >= LONGEST_PEER)}{theirs / long:.0f}x"
        print(
            f"| `{words}` | {short:.3f} s | {long:.3f} s, {mb:.0f} MB | {growth} | {peer} |",
            flush=True,
        )
    return is_met


def main(chosen: list[str]) -> int:
    if not set(chosen) <= set(NAMES):
        sys.exit(f"The workloads are: {' '.join(NAMES)}")
    HERE.mkdir(parents=True, exist_ok=True)
    return 0 if all([sweep(name) for name in chosen or NAMES]) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
