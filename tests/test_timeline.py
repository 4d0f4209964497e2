"""`trace`, on emulated programs whose calls are known, and on samples."""

import gzip
import itertools
import re
from pathlib import Path

import pytest

import writer
from tools import WORKLOADS, compile_program, perfsift, record, run
from traces import Timeline, ask_perfetto, disturb, emulate, timeline


@pytest.fixture(scope="module")
def threaded(tmp_path_factory, counted):
    return emulate(counted.path, "threads", "3", directory=tmp_path_factory.mktemp("threaded"))[0]


def test_threads_and_children_have_exactly_their_calls(perf, threaded):
    calls = timeline(threaded)
    assert calls.counts["tail_caller"] == calls.counts["leaf"] == 3500 and calls.counts["main"] == 1
    assert {stack.split(";")[-2] for stack in calls.stacks("leaf")} == {"work"}
    assert sorted(calls.threads.values()) == ["counted", "emulated: 1 ns is 1 instruction", *["worker"] * 4]
    assert "5 threads" in calls.messages and "0 gaps" in calls.messages and "not real time" in calls.messages
    line = (WORKLOADS / "counted.c").read_text().splitlines().index("KEPT void leaf(long count)") + 1
    assert calls.named("leaf")[0].args["file"].endswith("counted.c") and calls.named("leaf")[0].args["line"] - line in (
        1,
        2,
    )
    assert "main;run_threads;wait4;[syscall]" in {
        re.sub(r"_+(GI_+)?w", "w", stack) for stack in calls.stacks("[syscall]")
    }
    assert not run(perf, "script", "-i", threaded, "--itrace=e").out


@pytest.mark.parametrize("name", ["trace.fxt.gz", "trace.fxt", "trace.json"])
def test_perfetto_loads_it_with_the_same_calls(threaded, name):
    calls = timeline(threaded)
    perfsift("trace", threaded, *(["-o", name] if name != "trace.fxt.gz" else []))
    slices, threads, lines = ask_perfetto(
        name,
        "select tid, ts, depth, dur, slice.name from slice join thread_track on track_id = thread_track.id "
        "join thread using (utid) where dur order by 1, 2, 3",
        "select distinct thread.name, process.name from thread join process using (upid) where tid order by 1",
        "select distinct int_value from slice join args using (arg_set_id) where name = 'leaf' and key like '%line'",
    )
    assert slices == [
        [item.tid, item.start, len(item.stack) - 1, item.end - item.start, item.name] for item in calls.slices
    ]
    assert ["counted", "counted"] in threads and ["worker", "counted"] in threads
    assert lines == [[calls.named("leaf")[0].args["line"]]]


def test_perfetto_reads_every_nanosecond_of_json():
    """In microseconds these times and lengths are just past a power of two, where a double is coarsest."""
    recording, times = writer.Recording(), list(itertools.accumulate(range(1000, 1025), initial=2**20 * 1000))
    for start, end in zip(times, times[1:]):
        recording.sample(0x1000, tid=end - start, period=end - start, time=start)
    calls = timeline(recording.save())
    assert len(calls.slices) == 25
    assert ask_perfetto("timeline.json", "select ts, dur from slice order by ts") == [
        [[item.start, item.end - item.start] for item in calls.slices]
    ]


def test_compression_changes_nothing_else(counted):
    path, _ = emulate(counted.path, "threads", "20")
    for name in "a.fxt", "a.fxt.gz", "a.fxt.zst":
        perfsift("trace", path, "-o", name)
    plain = Path("a.fxt").read_bytes()
    assert len(plain) > 2**20 and plain == gzip.open("a.fxt.gz").read() == run("zstd", "-dc", "a.fxt.zst").stdout
    assert ask_perfetto("a.fxt.gz", "select count(*) from slice where name = 'leaf'") == [[[20500]]]


def test_more_names_and_threads_than_the_format_has_numbers():
    Path("perf-100.map").write_bytes(
        b"".join(b"%x 10 name %d \x1b\xff\n" % (0x10000 + 16 * n, n) for n in range(40000))
    )
    recording = writer.Recording()
    recording.mmap("//anon", 0x10000, 0x100000)
    for n in range(80000):
        recording.sample(0x10000 + 16 * (n % 40000), tid=1000 + n % 300, period=3000, time=2 * 10**9 + 10 * n)
    perfsift("trace", recording.save(), "-perf-map-file", "perf-100.map", "-o", "trace.fxt")
    query = (
        "select tid, slice.name from slice join thread_track on track_id = thread_track.id join "
        "thread using (utid) order by ts"
    )
    assert ask_perfetto("trace.fxt", query) == [
        [[1000 + n % 300, f"name {n % 40000} \\x1b\ufffd"] for n in range(80000)]
    ]


@pytest.mark.parametrize("shares", [(), (0.3, 0.5, 0.7)], ids=["whole", "overflows"])
def test_a_deep_recursion_keeps_its_frames_through_overflows(counted, shares):
    path, _ = emulate(counted.path, "recurse", "100")
    disturb(path, overflows=lambda share: any(0 <= share - start < 0.04 for start in shares))
    calls = timeline(path)
    assert calls.counts["main"] == 1 and calls.counts["recurse"] == 100
    assert calls.stacks("recurse") == {"main" + ";recurse" * depth for depth in range(1, 101)}
    assert calls.counts["[decode error: Overflow packet]"] >= len(shares)
    assert any("inferred_start_time" in item.args for item in calls.named("recurse")) == bool(shares)
    assert all("recurse" in stack for stack in calls.stacks("[decode error: Overflow packet]"))
    perfsift("trace", path)
    assert ask_perfetto("trace.fxt.gz", "select count(distinct depth) from slice where name = 'recurse'") == [[[100]]]


def test_an_aborted_transaction_is_marked_and_its_calls_never_happened(counted):
    path, _ = emulate(counted.path, "recurse", "100")
    disturb(path, transactions=0.5)
    calls = timeline(path)
    aborted = calls.named("[aborted transaction]")
    assert len(aborted) == perfsift("script", path, "--itrace=b", "-F", "flags").out.count("tx abrt") > 0
    assert not any(item.children for item in aborted)


def test_signal_handlers_come_and_go_and_no_call_is_lost(counted):
    path, result = emulate(counted.path, "signals")
    (count, signals), calls = map(int, result.out.split()), timeline(path, "--min-duration", "0")
    assert calls.counts["tail_caller"] == count and calls.counts["leaf"] == count + calls.counts["handle"]
    assert (
        calls.counts["handle"] in (signals, signals + 1) and calls.counts["main"] == calls.counts["take_signals"] == 1
    )
    assert calls.stacks("tail_caller") == {"main;take_signals;tail_caller"}
    assert all(stack.count("handle") == 1 and "take_signals" in stack for stack in calls.stacks("handle"))


def test_longjmp_returns_to_the_frame_that_called_setjmp(counted):
    calls = timeline(emulate(counted.path, "jump")[0])
    assert calls.stacks("after") == {"main" + ";jump_back" * 3 + ";after"} and calls.counts["jump_back"] == 6


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_exception_lands_in_the_frame_that_catches_it(compiler):
    Path("throw.cc").write_text(
        "#define KEPT __attribute__((noinline))\nvolatile int total;\nKEPT void caught() { total++; }\n"
        "KEPT void descend(int depth) {\nif (depth == 6) throw depth;\n"
        "if (depth != 3) descend(depth + 1); else try { descend(depth + 1); } catch (int) { caught(); }\ntotal++; }\n"
        "int main(int argc, char **) { descend(argc); caught(); }\n"
    )
    run(compiler, "-O2", "throw.cc", "-o", "throw")
    calls = timeline(emulate("./throw")[0])
    assert calls.stacks("caught") == {"main" + ";descend" * 3 + ";caught", "main;caught"}
    assert calls.counts["main"] == 1 and calls.counts["descend"] == 6


OCAML = """
.macro function name
.globl \\name; .type \\name, @function; \\name:
.endm
function _start; xor %ebx, %ebx; call camlDescend; mov $60, %eax; xor %edi, %edi; syscall; .size _start, . - _start
function camlCaught; ret; .size camlCaught, . - camlCaught
function camlDescend
    inc %ebx; cmp $6, %ebx; je raise; cmp $4, %ebx; je briefly; cmp $2, %ebx; jne down
    set: push $handler; mov %rsp, %r14; call camlDescend
    briefly: nop; undone: nop
    down: call camlDescend; ret
    raise: mov %r14, %rsp; pop %rax; jmp *%rax
    handler: call camlCaught; ret
.size camlDescend, . - camlDescend
.section .stapsdt.base, "a"; base: .byte 0
.section .note.ocaml_eh, "", @note; .long 6, 2f - 1f, 1; .asciz "OCaml"; .balign 4
1: .quad base, handler, 0, set, briefly, 0, undone, 0; 2:
"""


def test_ocamls_notes_say_which_frame_catches():
    Path("raise.s").write_text(OCAML)
    run("gcc", "-nostdlib", "-static", "raise.s", "-o", "raise")
    assert timeline(emulate("./raise")[0]).stacks("Caught") == {"_start;Descend;Descend;Caught"}


def test_inlined_functions_on_request():
    source = (
        (WORKLOADS / "inlined.c")
        .read_text()
        .replace("30000000", "3")
        .replace("total += (long)i * i", "total += rand()")
    )
    Path("short.c").write_text(source)
    path, _ = emulate(compile_program(Path("short.c").resolve(), "short", "-O2", "-g").path)
    assert "main;outer;rand" in timeline(path).stacks("rand")
    calls = timeline(path, "--inline")
    assert (
        "main;outer;middle;innermost;rand" in calls.stacks("rand")
        and calls.counts["outer"] == calls.counts["middle"] == 3
    )


def test_times_durations_and_filters_cut_it_down(counted):
    path, _ = emulate(counted.path, "steps", "2")
    whole = timeline(path)
    first, last = whole.named("tail_caller")[0], whole.named("after")[0]
    part = timeline(path, "--time", f"{(first.start + 5) / 1e9:.9f},{last.start / 1e9:.9f}")
    assert part.counts["recurse"] == 6 and "after" not in part.counts and part.stacks("leaf") == whole.stacks("leaf")
    assert part.named("main")[0].start == first.start + 5 and part.named("main")[0].is_inferred
    long = [(item.stack, item.start) for item in timeline(path, "--min-duration", "5us").slices]
    assert long == [(item.stack, item.start) for item in whole.slices if item.end - item.start >= 5000] != []
    windows = timeline(path, "-filter", "(tail_caller recurse)")
    assert windows.counts["main"] == windows.counts["leaf"] == 2 and "recurse" not in windows.counts
    assert "no call of after is followed by one of leaf" in timeline(path, "-filter", "(after leaf)").messages


def test_magic_traces_decode_command_works(counted):
    copy = compile_program("counted.c", "program", "-O2", "-D_GNU_SOURCE").path
    emulate(copy, "jump")
    copy.rename("moved")
    perfsift(
        "decode", "-working-directory", "kept", "-executable", "moved", "-trace-include-kernel", "-output", "t.json"
    )
    assert Timeline("t.json").counts["jump_back"] == 6
    assert "there is no perf.data in it" in perfsift("decode", "-working-directory", ".", status=1).err


def test_samples_make_a_timeline_with_other_events_as_marks(counted):
    path = record(
        "perf.data",
        "-e",
        "page-faults/period=5/u",
        "--call-graph",
        "dwarf",
        counted.path,
        "hit",
        "2",
        event="cpu-clock:u",
    )
    calls = timeline(path)
    assert calls.counts["before_hit"] >= 1 and calls.counts["[not sampled]"] >= 2 and calls.counts["main"] == 1
    (last,) = calls.named("at_the_end")
    assert last.stack[-3:] == ("main", "hit", "at_the_end") and last.end - last.start > 0.12e9
    assert (
        all(mark["name"].startswith("page-faults") and mark["args"]["count"] == 5 for mark in calls.marks)
        and calls.marks
    )


def test_time_without_samples_is_not_charged_to_the_function_before_it(counted):
    base, recording = 0x10000, writer.Recording([writer.Event(sample_type=writer.BASIC | writer.CALLCHAIN)])
    counted.map_into(recording, base)
    spinning, recursing = "leaf spin hit main", "leaf recurse hit main"
    for millisecond, names in [(0, spinning), (1, spinning), (50, spinning), (100, recursing), (101, recursing)]:
        chain = [base + counted.address(name) + 2 for name in names.split()]
        recording.sample(chain[0], chain=[writer.IN_USER, *chain], period=10**6, time=(2000 + millisecond) * 10**6)
    calls = timeline(recording.save())
    assert [
        (item.name, len(item.stack), round(item.start / 1e6) - 2000, round(item.end / 1e6) - 2000)
        + ("inferred_across_gap" in item.args,)
        for item in calls.slices
    ] == [
        ("main", 1, 0, 102, True),
        ("hit", 2, 0, 102, True),
        ("spin", 3, 0, 51, True),
        ("leaf", 4, 0, 2, False),
        ("[not sampled]", 4, 2, 50, False),
        ("leaf", 4, 50, 51, False),
        ("[not sampled]", 3, 51, 100, False),
        ("recurse", 3, 100, 102, False),
        ("leaf", 4, 100, 102, False),
    ]


def test_the_frequency_is_a_counter(threaded):
    perfsift("trace", threaded)
    query = "select distinct name, value from counter join counter_track on track_id = counter_track.id"
    assert [value for name, value in ask_perfetto("trace.fxt.gz", query)[0] if name.startswith("CPU")] == [1000]
