"""`run` and `attach`, with the perf and the QEMU of this machine."""

import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tools import PERFSIFT, SANITIZED, WORKLOADS, can_record, counts, dump, require, run, wait_until
from traces import Timeline, emulate

CHECKED = ["setarch", "-R", SANITIZED[0]]
TRIGGER_LINE = next(n for n, line in enumerate((WORKLOADS / "counted.c").open(), 1) if "line of the trigger" in line)


@pytest.fixture(autouse=True)
def leaves_nothing_behind(tmp_path, monkeypatch):
    require(can_record("cpu-clock:u"), "the right to profile")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            assert int(process.name) == os.getpid() or (process / "cwd").resolve(True) != tmp_path, process


def captured(*arguments, command="run", **options):
    result = run(*CHECKED, command, "-o", "t.json", *arguments, **options)
    calls = Timeline("t.json")
    calls.result, calls.hits = result, [mark for mark in calls.marks if mark["name"].startswith("hit ")]
    assert not os.listdir("tmp")
    return calls


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("flags", [[], ["-callgraph-mode", "dwarf", "--multi-thread", "-timer-resolution", "Low"]])
def test_run_names_its_source_and_shows_the_end(counted, flags):
    calls = captured(*flags, counted.path, "hit", "1")
    assert re.search(f"sampling (cpu-clock|cycles) at {1000 if flags else 10000} Hz|Intel PT \\(", calls.result.err)
    assert calls.stacks("at_the_end") == {"main;hit;at_the_end"} and "counted" in calls.threads.values()


def test_the_ring_keeps_only_the_last_unless_all_is_asked_for(counted):
    last = captured("-sampling", "-snapshot-size", "1M", counted.path, "hit", "1")
    assert (
        last.counts["at_the_end"] and not last.counts["before_hit"] and "-full-execution keeps all" in last.result.err
    )
    assert captured("-sampling", "-snapshot-size", "1M", "-full-execution", counted.path, "hit", "1").counts[
        "before_hit"
    ]


@pytest.mark.parametrize("flags", [[], ["--emulate"]])
def test_input_output_and_status_pass_through(counted, flags):
    script = 'read line; echo "$line $1"; echo error >&2; exit 7'
    result = captured(*flags, "sh", "-c", script, "sh", "-o", input=b"input\n", status=7).result
    assert result.out == "input -o\n" and "\nerror\n" in result.err
    assert captured("/bin/echo", *flags, "-full-execution", "--", "-x", "y").result.out == "-x y\n"
    crashed = captured(*flags, counted.path, "crash", status=128 + signal.SIGSEGV)
    assert crashed.stacks("leaf") >= {"main;before_hit;spin;leaf"}


def trigger_of(kind, counted):
    address = counted.address("magic_trace_stop_indicator")
    return {
        "dot": ".",
        "symbol": "magic_trace_stop_indicator",
        "address": hex(address),
        "line": f"counted.c:{TRIGGER_LINE}",
        "library": "getppid",
    }[kind]


@pytest.mark.parametrize("flags", [[], ["--emulate"]], ids=["perf", "emulated"])
@pytest.mark.parametrize("kind", ["dot", "symbol", "address", "line", "library"])
def test_a_trigger_takes_the_snapshot(counted, kind, flags):
    calls = captured(*flags, "-trigger", trigger_of(kind, counted), counted.path, "hit", "2")
    (hit,) = calls.hits
    assert hit["name"].endswith("getppid" if kind == "library" else "magic_trace_stop_indicator")
    assert calls.counts["before_hit"] and not calls.counts["at_the_end"]
    assert calls.named("before_hit")[0].start < hit["ts"] * 1000
    assert flags or kind == "library" or (hit["args"]["argument 1"], hit["args"]["argument 2"]) == (1, 42)


@pytest.mark.parametrize("flags", [["-multi-thread"], ["--emulate", "-snapshot-size", "64K"]], ids=["perf", "emulated"])
def test_multi_snapshot(counted, flags):
    calls = captured(*flags, "-trigger", ".", "-multi-snapshot", counted.path, "hit", "3")
    assert len(calls.hits) == 3 and "hit 3 times" in calls.result.err and not calls.counts["at_the_end"]
    assert "--emulate" in flags or [hit["args"]["argument 1"] for hit in calls.hits] == [1, 2, 3]
    times = [0] + [hit["ts"] * 1000 for hit in calls.hits]
    for last, hit in zip(times, times[1:]):
        leaves = [item for item in calls.named("leaf") if last < item.start < hit]
        if "--emulate" in flags:
            assert hit - leaves[-1].start < 40e6
        else:
            # Before each hit the program sleeps for 50 ms and spins for 30, however busy the machine is.
            assert 15e6 < sum(item.end - item.start for item in leaves) < 45e6


@pytest.mark.parametrize("trigger", ["geometry::hit", "geometry::hit(long)", "_ZN8geometry3hitEl"])
def test_a_trigger_in_another_thread_by_any_of_its_names(trigger):
    Path("hit.cc").write_text(
        "#include <thread>\nnamespace geometry { void hit(long) {} void twice(int) {} void twice(char) {} }\n"
        "int main() { std::thread(geometry::hit, 5).join(); }\n"
    )
    run("g++", "hit.cc", "-o", "hit")
    (hit,) = captured("-multi-thread", "-trigger", trigger, "./hit").hits
    assert (hit["name"], hit["args"]["argument 1"]) == ("hit geometry::hit", 5)
    assert "give the mangled name" in run(*CHECKED, "run", "-trigger", "geometry::twice", "./hit", status=1).err


def on_a_terminal(*command):
    """Returns the process, and a function that waits for some text and then types."""
    terminal, device = pty.openpty()
    # Tests that are run in the background would pass on that they ignore Ctrl-C.
    process = subprocess.Popen(
        ["env", "--default-signal", "setsid", "-c", *map(str, command)], stdin=device, stdout=device, stderr=device
    )
    os.close(device)

    def answer(awaited, keys):
        shown = b""
        while awaited not in shown:
            shown += os.read(terminal, 4096)
        time.sleep(0.3 if keys == b"\x03" else 0)
        os.write(terminal, keys)

    return process, answer


def test_the_picker_offers_the_programs_functions(counted):
    process, answer = on_a_terminal(*CHECKED, "run", "-o", "t.json", "-trigger", "?", counted.path, "hit", "1")
    answer(b"Choose a function", b"stop indic\n")
    answer(b"   1  magic_trace_stop_indicator", b"1\n")
    assert process.wait(60) == 0 and Timeline("t.json").marks[0]["name"] == "hit magic_trace_stop_indicator"


@pytest.mark.parametrize("flags", [[], ["--emulate"]], ids=["perf", "emulated"])
def test_ctrl_c_ends_the_program_and_writes_the_timeline(counted, flags):
    process, answer = on_a_terminal(*CHECKED, "run", "-o", "t.json", *flags, counted.path, "hit", "1000")
    answer(b"perfsift: ", b"\x03")
    assert process.wait(60) == 128 + signal.SIGINT and Timeline("t.json").counts["leaf"]


def test_attach_ends_at_ctrl_c_and_leaves_the_processes_running(counted):
    with running(counted.path, "hit", "1000") as first, running(counted.path, "hit", "1000") as second:
        process, answer = on_a_terminal(*CHECKED, "attach", "-pid", f"{first.pid},{second.pid}", "-o", "t.json")
        answer(b"Ctrl-C ends it", b"\x03")
        assert process.wait(60) == 0
        assert {item.tid for item in Timeline("t.json").named("leaf")} == {first.pid, second.pid}
        assert all(Path(f"/proc/{p.pid}/stat").read_text().split()[2] in "RS" for p in (first, second))


def test_attach_with_a_trigger_keeps_the_recording_if_asked(counted):
    with running(counted.path, "hit", "1000") as target:
        calls = captured(
            "-p", target.pid, "-trigger", ".", "-working-directory", "kept", "-events", "page-faults", command="attach"
        )
    assert len(calls.hits) == 1 and sorted(os.listdir("kept")) == ["perf.data", "perf.data.hits"]
    run(PERFSIFT, "decode", "-working-directory", "kept", "-o", "again.json")
    assert Timeline("again.json").marks == calls.marks
    run("perf", "script", "-G", "-i", "kept/perf.data")


def test_a_container_has_names_even_once_it_has_ended(counted):
    require(run("unshare", "-rm", "true", status=None).returncode == 0, "mount namespaces")
    os.mkdir("inside")
    os.mkdir("app")
    shutil.copy(counted.path, "inside/program")
    shutil.copy("/bin/true", "app/program")
    with running("unshare", "-rm", "sh", "-c", "mount --bind inside app && exec app/program hit 25") as target:
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "program\n")
        assert captured("-pid", target.pid, command="attach").stacks("at_the_end") == {"main;hit;at_the_end"}


def fake(name, script):
    os.makedirs("bin", exist_ok=True)
    Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", name).chmod(0o755)
    return dict(os.environ, PATH=f"{Path('bin').resolve()}:{os.environ['PATH']}")


def test_what_goes_wrong_gets_one_message_with_the_cure(counted):
    def message(*arguments, **options):
        result = run(PERFSIFT, *arguments, status=1, **options)
        assert not result.out and not os.listdir("tmp") and not Path("trace.fxt.gz").exists()
        return [line for line in result.err.splitlines() if not re.search("sampling|tracing with", line)]

    bare = dict(os.environ, PATH="/nowhere")
    for words, cure, environment in [
        ("run /bin/echo ran", "apt install linux-perf", bare),
        ("run --emulate /bin/echo ran", "apt install qemu-user", bare),
        (
            "run --emulate /bin/echo ran",
            "version 10.0.2, and --emulate works with",
            fake("qemu-x86_64", "echo qemu version 10.0.2"),
        ),
        ("run /bin/echo ran", "failed: No permission; be the", fake("perf", "echo No permission >&2; exit 255")),
        ("run ./nothing", "cannot run ./nothing: No such file", None),
        ("run -trigger nothing /bin/echo ran", "has no such function", None),
        ("run -o /nowhere/t.fxt /bin/echo ran", "/nowhere/t.fxt: No such file", None),
        ("attach -pid 4194303", "there is no process 4194303", None),
    ]:
        (line,) = message(*words.split(), env=environment)
        assert cure in line


def test_without_the_right_to_profile_the_cure_is_named():
    Path("deny.c").write_text("#include <errno.h>\nlong syscall(long number) { errno = EACCES; return -1; }\n")
    run("gcc", "-shared", "-fPIC", "deny.c", "-o", "deny.so")
    result = run(PERFSIFT, "run", "true", status=1, env=dict(os.environ, LD_PRELOAD=Path("deny.so").resolve()))
    assert result.err.count("\n") == 1 and "kernel.perf_event_paranoid" in result.err


def test_the_recording_is_kept_if_the_timeline_cannot_be_written(counted):
    kept = re.search(
        r"--working-directory (\S+)`", run(PERFSIFT, "run", "-o", "/dev/full", counted.path, "hit", "0", status=1).err
    )
    assert counts(f"{kept[1]}/perf.data")["leaf"]


CPUS = {
    "Broadwell": ({"psb_cyc": 0, "mtc": 0}, ""),
    "Skylake": (
        {"psb_cyc": 1, "mtc": 1, "mtc_periods": "249", "cycle_thresholds": "3fff", "psb_periods": "3f"},
        "cyc=1,cyc_thresh=1,mtc_period=0",
    ),
    "Goldmont": (
        {"psb_cyc": 1, "mtc": 1, "mtc_periods": "248", "cycle_thresholds": "fffd", "psb_periods": "3f"},
        "cyc=1,cyc_thresh=2,mtc_period=3",
    ),
}
FORMAT = {
    "pt": 0,
    "cyc": 1,
    "mtc": 9,
    "tsc": 10,
    "noretcomp": 11,
    "branch": 13,
    "mtc_period": "14-17",
    "cyc_thresh": "19-22",
    "psb_period": "24-27",
}


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(
    "flags", ["", "-timer-resolution High -multi-thread -full-execution", "-trace-kernel-only -snapshot-size 100K"]
)
def test_perf_accepts_the_command_for_intel_pt_up_to_opening_the_event(perf612, cpu, flags):
    require("kernel" not in flags or os.geteuid() == 0, "root, for --kcore")
    capabilities, terms = CPUS[cpu]
    files = {
        "type": 4242,
        **{f"caps/{k}": v for k, v in capabilities.items()},
        **{f"format/{k}": f"config:{v}" for k, v in FORMAT.items()},
    }
    for name, value in files.items():
        path = Path("sys/bus/event_source/devices/intel_pt", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")
    Path("sys/devices").symlink_to("/sys/devices")
    environment = dict(os.environ, SYSFS_PATH=Path("sys").resolve(), MAGIC_TRACE_PERF_PATH=perf612)
    command, failure = run(
        PERFSIFT, "run", "-z-print-perf-commands", *flags.split(), "true", status=1, env=environment
    ).err.splitlines()
    terms = ",".join(filter(None, [terms, "noretcomp=1" * ("High" in flags)]))
    assert f" --event=intel_pt/{terms}/{'k' if 'kernel' in flags else 'u'} " in command
    assert ("--snapshot=e" in command) == ("--per-thread" in command) == ("High" not in flags)
    assert ("--kcore" in command) == ("--mmap-pages=,32 " in command) == ("kernel" in flags)
    # It has parsed all the options and the event by then. The last is what it says on a CPU that is not Intel's.
    assert re.search("event is not supported|sys_perf_event_open|kcore is not readable|No AUX area", failure), failure
    custom = run(PERFSIFT, "run", "-timer-resolution", "(Custom (mtc_period 1))", "true", status=1, env=environment)
    assert "does not take mtc_period=1" in custom.err


def test_emulation_follows_dlopen_scripts_and_many_threads(counted):
    assert captured("--emulate", "-trigger", "cbrt", counted.path, "load").hits
    Path("script").write_text("#!/usr/bin/env sh\necho $1\n")
    Path("script").chmod(0o755)
    assert captured("--emulate", "./script", "word").result.out == "word\n"
    calls = captured("--emulate", counted.path, "threads", "40")
    assert calls.counts["leaf"] == 40500 and "42 threads" in calls.result.err


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
def test_branch_stacks_for_both_architectures(perf, compiler):
    run(compiler, "-O2", "-D_GNU_SOURCE", WORKLOADS / "counted.c", "-o", "program")
    path, _ = emulate("./program", "threads", "2", flags=["--branch-stacks", "--branch-period", "500"])
    stacks = [record["fields"]["branches"] for record in dump(path, "-t", "SAMPLE")]
    assert len(stacks) > 100 and max(map(len, stacks)) == 32
    # The code from one branch's target runs straight to the next branch.
    assert all(
        0 <= int(newer["from"], 16) - int(older["to"], 16) < 2000
        for stack in stacks
        for newer, older in zip(stack, stack[1:])
    )
    assert re.search(r"tail_caller\+0x\w+/leaf\+0x0/", run(perf, "script", "-i", path, "-F", "brstacksym").out)
