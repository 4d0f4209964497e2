"""Records workloads, then times perfsift and its peers on them side by side. Run it with ./dev bench [JOBS]."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

from inputs import DIRECTORY, PYTHON, ROOT, TRACES, emulation, recording

PERFSIFT = str(ROOT / "build/perfsift")
PERFS = {"perf": "perf", "perf 6.12": os.environ["PERFSIFT_JUDGE"]}
# Each command is run until it has had this many runs and seconds, or the most seconds, and the median counts.
LEAST_RUNS, LEAST_SECONDS, MOST_SECONDS = 3, 2.0, 20.0
MOST_OF_FOLDED = 1.5


@dataclass
class Job:
    name: str
    input: str
    ours: str
    peers: dict[str, str]
    required: float
    goal: float
    most_mb: float = float("inf")


def perfs(arguments: str) -> dict[str, str]:
    return {name: f"{program} {arguments} -i" for name, program in PERFS.items()}


FLAT = "report --stdio --no-children -g none"
SAMPLY = {"samply": f"{ROOT}/build/samply/bin/samply import --save-only -o {DIRECTORY}/samply.json"}
MAGIC_TRACE = "script --ns --itrace=bep -F pid,tid,time,flags,ip,addr,sym,symoff,synth,dso,event,period"
PERF2BOLT = f"/usr/lib/llvm-22/bin/perf2bolt {PYTHON} -o {DIRECTORY}/peer.fdata"
JOBS = [
    Job("flat", "flat", "report --stdio", perfs("report --stdio"), 25, 50),
    Job("call-graph", "stacks", "report --stdio", perfs("report --stdio"), 25, 50, most_mb=200),
    Job("folded", "stacks", "export --format folded", perfs("report --stdio --no-children -g folded"), 12, 25),
    Job("firefox", "stacks", f"export --format firefox -o {DIRECTORY}/firefox.json", SAMPLY, 5, 10),
    Job("script", "stacks", "script", perfs("script"), 10, 20),
    Job("compressed", "compressed", FLAT, perfs(FLAT), 8, 12),
    Job("tracepoints", "tracepoints", "script", perfs("script"), 5, 10),
    Job("timehist", "tracepoints", "sched timehist", perfs("sched timehist"), 3, 6),
    Job("latency", "tracepoints", "sched latency", perfs("sched latency"), 2, 4),
    Job(
        "mem",
        "faults",
        "mem --sort symbol,symbol_daddr",
        {"perf 6.12": perfs("report --mem-mode --stdio --sort symbol,symbol_daddr")["perf 6.12"]},
        0,
        10,
    ),
    Job("branches", "python-branches", "report -b", perfs("report -b --stdio"), 0, 10),
    Job("small", "small", "report --stdio", perfs("report --stdio"), 3, 10),
    Job("dwarf-folded", "dumps", "export --format folded", SAMPLY, 2, 4),
    Job("dwarf-script", "dumps", "script --inline", {"perf 6.12": perfs("script --inline")["perf 6.12"]}, 8, 15),
    Job("pt-decode", "trace", "script --itrace=e", perfs("script --itrace=e"), 10, 20),
    Job("pt-timeline", "trace", "trace -o /dev/null", perfs(MAGIC_TRACE), 30, 60),
    Job("bolt", "python-branches", f"bolt {PYTHON}", {"perf2bolt": f"{PERF2BOLT} -p"}, 15, 40, most_mb=60),
    Job("bolt-nl", "python-samples", f"bolt -nl {PYTHON}", {"perf2bolt": f"{PERF2BOLT} -nl -p"}, 15, 40, most_mb=60),
]
# Jobs that have no peer, with the most seconds that each may take.
LONE_JOBS = [("script -F +srcline", "million", 3.0), ("export --no-inline", "dumps", float("inf"))]
LONE_JOBS += [(f"export --format {format}", "stacks", float("inf")) for format in ("speedscope", "csv", "jsonl")]
LONE_JOBS += [(words, "tracepoints", float("inf")) for words in ("report --wall", "trace -o /dev/null")]
LONE_JOBS += [(words, "trace", float("inf")) for words in (f"trace -o {DIRECTORY}/t.fxt.gz", "report", MAGIC_TRACE)]

LIBRARY_JOBS = [
    ("flat samples, in file order", "file", "flat", 50),
    ("flat samples, in time order", "time", "flat", 50),
    ("the same, each with its function", "names", "flat", 0),
    ("samples with stacks, each frame with its function", "stacks", "stacks", 0),
]


@dataclass
class Cost:
    seconds: float
    mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mb:.0f} MB"


def run(command: list[str]) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def measure(command: list[str]) -> Cost:
    # This run warms the cache. GNU time is small, so the peak that it sees is the command's own.
    peak = DIRECTORY / "peak"
    run(["/usr/bin/time", "-f", "%M", "-o", str(peak), *command])
    times: list[float] = []
    while (len(times) < LEAST_RUNS or sum(times) < LEAST_SECONDS) and sum(times) < MOST_SECONDS:
        times.append(seconds_of(command))
    return Cost(statistics.median(times), int(peak.read_text()) / 1000)


def measure_on(program: str, arguments: str, name: str) -> Cost:
    return measure([program, *arguments.split(), "-i", str(recording(name))])


def compare(job: Job) -> bool:
    ours = measure_on(PERFSIFT, job.ours, job.input)
    peers = {name: measure([*command.split(), str(recording(job.input))]) for name, command in job.peers.items()}
    fastest = min(peers, key=lambda name: peers[name].seconds)
    ratio = peers[fastest].seconds / ours.seconds
    is_met = ratio >= job.required and ours.mb <= job.most_mb
    size = recording(job.input).stat().st_size / 1e6
    verdict = f"**{ratio:.1f}x**" if is_met else f"{ratio:.1f}x MISSED"
    peer = f"{fastest}: {peers[fastest]}"
    required = f"{job.required}x" if job.required else ""
    print(f"| {job.name} | {size:.3g} MB | {ours} | {peer} | {verdict} | {required} | {job.goal}x |")
    return is_met


def show_scaling() -> bool:
    is_met = True
    print("\n| Job | Once | Ten times the input | Time | Memory |\n| --- | --- | --- | --- | --- |")
    for job in (job for job in JOBS if job.name in ("flat", "call-graph", "folded", "script", "pt-timeline")):
        once, tenfold = (measure_on(PERFSIFT, job.ours, name) for name in (job.input, f"{job.input}-tenfold"))
        print(
            f"| {job.name} | {once} | {tenfold} | {tenfold.seconds / once.seconds:.1f}x | {tenfold.mb / once.mb:.1f}x |"
        )
        is_met &= tenfold.seconds <= 12 * once.seconds
    return is_met


def show_lines() -> bool:
    print("\n| Command | Input | Cost |\n| --- | --- | --- |")
    is_met = True
    for arguments, name, most_seconds in LONE_JOBS:
        cost = measure_on(PERFSIFT, arguments, name)
        is_met &= cost.seconds <= most_seconds
        print(f"| `{arguments}` | {name} | {cost}{' MISSED' * (cost.seconds > most_seconds)} |")
    return is_met


def show_viewers() -> bool:
    """They take turns, since this ratio is too close to survive a change in the machine's pace."""
    commands = ["export --format folded", "flame -o -", "export --format pprof", "export --format pprof --no-lines"]
    rounds = [
        [seconds_of([PERFSIFT, *words.split(), str(recording("stacks"))]) for words in commands] for _ in range(25)
    ]
    medians: list[float] = [statistics.median(times) for times in zip(*rounds)]
    print("\n| Command | Time | Of folded stacks |\n| --- | --- | --- |")
    for words, seconds in zip(commands, medians):
        ratio = seconds / medians[0]
        print(f"| `{words}` | {seconds:.3g} s | {ratio:.2f}x{' MISSED' * (ratio > MOST_OF_FOLDED)} |")
    return max(medians) <= MOST_OF_FOLDED * medians[0]


def emulation_rate(name: str) -> float:
    """In millions of branches a second."""
    script = f"{PERFSIFT} script --itrace=b -F period {recording(name)} | wc -l"
    branches = int(subprocess.check_output(script, shell=True)) / 1e6
    cost = measure(emulation(TRACES[name], DIRECTORY / "again.data"))
    print(f"`run --emulate` of {branches:.3g}M branches: {cost}, {branches / cost.seconds:.3g}M a second")
    return branches / cost.seconds


def show_emulation() -> bool:
    print()
    # Half of the short run is Python starting up, which QEMU spends on translating.
    emulation_rate("trace")
    is_met = emulation_rate("trace-tenfold") >= 20
    print("" if is_met else "MISSED")
    return is_met


def show_library() -> bool:
    print("\n| Through the library | Cost | Samples a second | Required |\n| --- | --- | --- | --- |")
    is_met = True
    for title, mode, name, required in LIBRARY_JOBS:
        command = [str(ROOT / "build/iterate"), mode, str(recording(name))]
        cost = measure(command)
        rate = int(subprocess.check_output(command).split()[0]) / cost.seconds / 1e6
        is_met &= rate >= required
        print(
            f"| {title} | {cost} | {rate:.3g}M{' MISSED' * (rate < required)} | {f'{required}M' if required else ''} |"
        )
    return is_met


def main(chosen: list[str]) -> int:
    tables = {
        "lines": show_lines,
        "viewers": show_viewers,
        "emulation": show_emulation,
        "library": show_library,
        "scaling": show_scaling,
    }
    names = [job.name for job in JOBS] + list(tables)
    if not set(chosen) <= set(names):
        sys.exit(f"The jobs are: {' '.join(names)}")
    jobs = [job for job in JOBS if job.name in (chosen or names)]
    for job in jobs:
        recording(job.input)
    print("| Job | Input | perfsift | Fastest peer | Ratio | Required | Goal |\n" + "| --- " * 7 + "|")
    met = [compare(job) for job in jobs] + [show() for name, show in tables.items() if name in (chosen or names)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
