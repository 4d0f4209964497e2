"""Times every command on workloads that it was not tuned to, each at two sizes. Run it with ./dev sweep [WORKLOADS]."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from inputs import DIRECTORY, ROOT, recording, repeat

HERE = DIRECTORY / "sweep"
PERFSIFT = str(ROOT / "build/perfsift")
STACKS, DUMPS = "-g", "--call-graph dwarf -m 4096"
COMMANDS = [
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
    "diff {}",
    "info",
    "dump",
    "doctor",
    "pack -o -",
    "library",
]
PEERS = {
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


def dwarf(scale: int) -> str:
    """One unit of C++, copied under other names. Every copy runs."""
    unit = """#include <regex>
    static int run() { return std::regex_search("abbbbcd", std::regex("(a|b)+c?d")); }
    __attribute__((constructor)) static void start() { for (int i = 0; i < 3000; i++) run(); }"""
    (HERE / "unit.cc").write_text(unit)
    shell("g++ -O2 -g -fno-omit-frame-pointer -fno-gnu-unique -c unit.cc")
    shell("ld -r --force-group-allocation unit.o -o whole.o")
    shell("objcopy --keep-global-symbol=none whole.o && echo 'int main() {}' >main.cc")
    shell(f"g++ main.cc {'whole.o ' * 25 * scale} -o dwarf{scale}")
    return f"./dwarf{scale}"


WORKLOADS: dict[str, tuple[str, Callable[[int], str]]] = {
    "rust": (f"-F 2000 {DUMPS}", rust),
    "go": (f"-F 10000 {STACKS}", go),
    "java": (f"-F 10000 {STACKS}", java),
    "processes": (f"-F 10000 {STACKS}", lambda scale: extremes("processes", 500 * scale)),
    "threads": (f"-F 10000 {STACKS}", lambda scale: extremes("threads", 100 * scale)),
    "deep": ("-F 2000 --call-graph dwarf,65528 -m 8192", lambda scale: extremes("deep", 1000 * scale)),
    "dwarf": (f"-F 10000 {STACKS}", dwarf),
}
NAMES = [*WORKLOADS, "huge", "many"]


def input_of(name: str, scale: int) -> Path:
    path, partial = HERE / f"{name}{scale}.data", HERE / "partial"
    if path.exists():
        return path
    shell("rm -rf partial")
    if name == "huge":
        repeat(recording("stacks"), partial, 1 + int(5e8 * scale / recording("stacks").stat().st_size))
    elif name == "many":
        partial.mkdir()
        for number in range(100 * scale):
            shutil.copy2(recording("small"), partial / f"{number}.data")
    else:
        options, prepare = WORKLOADS[name]
        shell(f"perf record -q -e cpu-clock -o partial {options} {prepare(scale)}")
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


def our_cost(words: str, path: Path) -> tuple[float, float]:
    library = [str(ROOT / "build/iterate"), "stacks"]
    command = [*(library if words == "library" else [PERFSIFT, *words.format(path).split()]), str(path)]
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
    for words in COMMANDS:
        if name == "many" and (words.split()[0] not in ("report", "export", "flame") or "prologues" in words):
            continue
        (short, _), (long, mb) = our_cost(words, small), our_cost(words, large)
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
