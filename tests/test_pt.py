"""The Intel PT decoder, against perf."""

import re
import struct
from pathlib import Path

import pytest

import specimens
from tools import PERFSIFT, PYTHON, Program, counts, folded, perfsift, run
from traces import AUX, ITRACE_START, TEXT_POKE, TIMINGS, Trace, disturb, emulate, timeline

EXACT = ["--ns", "-F", "pid,tid,time,flags,ip,addr,synth,event,period"]
PROGRAMS = {
    "ls": ["ls", "-l", "/usr/lib"],
    "gzip": ["gzip", "-c", Path(__file__).resolve()],
    "python": [PYTHON, "-S", "-c", "print(sorted(map(str, range(99))))"],
}


def same_as_perf(perf, path, *arguments, ours=perfsift):
    text = ours("script", "-i", path, *arguments).out
    assert text and text.splitlines() == run(perf, "script", "-i", path, *arguments).out.splitlines()
    return text


@pytest.mark.parametrize(
    "program, timing", [*((name, timing) for name in ("ls", "gzip") for timing in TIMINGS), ("python", "cyc")]
)
def test_branches_flags_and_times_equal_perfs(perf612, program, timing):
    path, _ = emulate(*PROGRAMS[program], flags=["-full-execution", "-timer-resolution", TIMINGS[timing]])
    assert not run(perf612, "script", "-i", path, "--itrace=e").out
    disturb(path, transactions=0.8)
    # The sanitized builds are too slow for millions of lines.
    ours = perfsift if program != "python" else lambda *words: run(PERFSIFT, *words)
    text = same_as_perf(perf612, path, "--itrace=bxpe", *EXACT, ours=ours)
    assert all(word in text for word in ("Overflow packet", "(x)", "tr end  syscall", "transactions:"))


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    path, _ = emulate("ls", "/", directory=tmp_path_factory.mktemp("listing"))
    disturb(path, overflows=lambda share: 0.45 < share < 0.65)
    return path


@pytest.mark.parametrize(
    "arguments",
    ["", "--itrace=be", "--itrace=c", "--itrace=re-o", "--itrace=crs500", "--itrace=i97i", "--itrace=i5us --ns"]
    + ["--itrace=i1000il8e -F +brstack,+flags", "--itrace=i997ig8 -F -sym,-symoff"],
)
def test_itrace_gives_perfs_text(perf612, listing, arguments):
    ours = perfsift("script", "-i", listing, *arguments.split()).out.splitlines()
    theirs = run(perf612, "script", "-i", listing, *arguments.split()).out.splitlines()
    # perf names PLT stubs by their position.
    assert ours and len(ours) == len(theirs) and all(a == b or "plt" in a for a, b in zip(ours, theirs))


def test_packets_equal_perfs(perf612, listing):
    def packets(result):
        return re.findall(r"(?m)^\.  [0-9a-f]{8}: .*", result.out)

    assert packets(perfsift("dump", "--packets", listing)) == packets(run(perf612, "script", "-D", "-i", listing)) != []


def test_no_filter_drops_an_error_or_a_start_or_stop(listing):
    def edges(*arguments):
        lines = perfsift("script", listing, "--itrace=be", "-F", "flags,ip", *arguments).out.splitlines()
        return [line for line in lines if re.search("error|tr strt|tr end", line)], len(lines)

    (whole, count), (filtered, filtered_count) = edges(), edges("--symbols", "malloc")
    assert filtered == whole and len(whole) < filtered_count < count / 10 and any("error" in line for line in whole)
    assert re.search(
        r"has \d+ gaps? where the processor could not write", perfsift("script", listing, "--itrace=c").err
    )


def test_the_output_is_the_same_for_any_number_of_threads_and_from_a_pipe_or_a_pack(counted):
    path, _ = emulate(counted.path, "recurse", "400")
    assert path.stat().st_size > 400_000
    arguments = ["script", "--itrace=cre", "--ns"]
    expected = perfsift(*arguments, path, "-j", "1").out
    assert (
        expected == perfsift(*arguments, path, "-j", "5").out == perfsift(*arguments, "-", input=path.read_bytes()).out
    )
    perfsift("pack", path, "-o", "pack")
    assert expected == perfsift(*arguments, "pack").out


def test_report_and_export_sample_the_instructions(counted):
    path, _ = emulate(counted.path, "recurse", "100")
    found = counts(path, "symbol", column="period")
    assert found["leaf"] > 0.9 * found.total() > 100 * 3000 * 4
    assert any(re.search(";main(;recurse){90,};leaf$", stack) for stack in folded(path, "--itrace=i1000ig200"))


SOURCE = """
.macro function name
.globl \\name; .type \\name, @function; \\name:
.endm
function _start; nop; call branchy; back: call *%rax; called: syscall; resumed: nop; write: ptwrite %eax; jmp _start
.size _start, . - _start
function branchy; dec %ecx; jnz branchy; jmp *%rbx; tail: ret; .size branchy, . - branchy
function leaf; nop; second: nop; ret; .size leaf, . - leaf
function entry; patched: .nops 5; jz leave; leave: sysretq; .size entry, . - entry
function __switch_to; ret; .size __switch_to, . - __switch_to
function schedule; call __switch_to; switched: iretq; .size schedule, . - schedule
"""
START = "psb; tsc 1000; tma 10 0; cbr 10; psbend; exec 64; pge _start;"
ONE_ROUND = "tnt 1 0; tip tail; tnt 1 1; tip leaf; tnt 1 1; pgd;"


def assemble(source=SOURCE, *flags, name="toy"):
    Path("toy.s").write_text(source)
    run("gcc", "-nostdlib", "-static", "-Wl,--build-id", *flags, "toy.s", "-o", name)
    lines = (line.split() for line in run("nm", name).out.splitlines())
    return Program(Path(name).resolve()), {label: int(address, 16) for address, _, label in lines}


def toy_trace(encoder, pids=(100,), source=SOURCE, flags=(), **options):
    program, labels = assemble(source, *flags)
    trace = Trace(encoder, **options)
    for pid in pids:
        trace.comm(f"toy{pid}", pid)
        program.map_into(trace, 0, pid=pid, build_id=program.build_id())
    return trace, labels


PACKETS = {
    "long TNT": f"longtnt 40 {2**40 - 1}; cyc 300; longtnt 47 {2**47 - 1}; mtc 13; {ONE_ROUND}",
    "deferred TIP": "tnt 4 11; tip tail; tip leaf; cyc 5; pgd",
    "short addresses": "tnt 1 0; tip tail 1; tnt 1 1; tip leaf 2; tip called 4; pgd; pge resumed 6",
    "interrupt": "tnt 1 1; fup branchy; cyc 7; pgd; pad; mtc 11; pge branchy; tnt 1 0; tip tail; fup tail; tip leaf",
    "PTWRITE": f"{ONE_ROUND} pge resumed; ptw 0x6f6c6c6568 1; fup write; ptw 7 0; tnt 1 1",
    "power": f"{ONE_ROUND} mwait 0x100000020; pwre 0x21; exstop 1; fup resumed; pwrx 0x121; cbr 20; exstop 0; mnt 5",
    "transaction": (
        "tsx 1; fup _start; tnt 1 1; tsx 0; fup branchy; tsx 1; fup branchy; tnt 1 1; tsx 2; " "fup branchy; tip leaf"
    ),
    "overflow": "tnt 2 3; cyc 9; ovf; fup leaf; tip called; pgd; ovf; pge resumed; tnt 1 1",
    "no code": "tnt 1 0; tip 0x123000; tnt 1 1; tip 0x123400 1; tip leaf; tip called",
    "mismatch": "tip leaf; tnt 1 1; tip leaf; tip called; pip 0x1000 0; vmcs 0x2000; pgd; stop",
}


@pytest.mark.parametrize("case", PACKETS)
def test_what_libipt_encodes_reads_as_in_perf(perf612, encoder, case):
    trace, labels = toy_trace(encoder)
    trace.packets(trace.encode(START + PACKETS[case], **labels))
    text = same_as_perf(perf612, trace.save(), "--itrace=bxwpe", *EXACT)
    assert ("error" in text) == (case in ("overflow", "no code", "mismatch"))
    test_packets_equal_perfs(perf612, "perf.data")
    assert timeline("perf.data").slices


def test_blocks_and_events_that_libipt_cannot_encode_are_passed_over(perf612, encoder):
    trace, labels = toy_trace(encoder)
    block = b"\x02\x63\x80\x04abcd\x0cefgh\x02\x33\x02\x63\x01\x14abcdefgh\x02\x33"
    events = b"\x02\x53\x01abcdefgh\x02\x13\x01\x0e"
    trace.packets(
        trace.encode(START, **labels)
        + block
        + events
        + trace.encode(f"fup _start; pgd; pge _start; {ONE_ROUND}", **labels)
    )
    assert "return" in same_as_perf(perf612, trace.save(), "--itrace=be", *EXACT)
    test_packets_equal_perfs(perf612, "perf.data")


def test_32_bit_code(perf612, encoder):
    # In 64-bit code the first byte would be a prefix, and the move would take four bytes more.
    source = ".globl _start; _start: inc %eax; mov 0x1000, %eax; jnz _start; call leaf; int $0x80; leaf: ret\n"
    trace, labels = toy_trace(encoder, source=source, flags=["-m32"])
    trace.packets(trace.encode(START.replace("64", "32") + "tnt 3 5; pgd", **labels))
    assert "tr end  int" in same_as_perf(perf612, trace.save(), "--itrace=be", *EXACT)


def test_a_bad_packet_costs_only_the_trace_up_to_the_next_psb(encoder):
    trace, labels = toy_trace(encoder)
    whole = trace.encode(START + ONE_ROUND, **labels)
    trace.packets(whole + b"\x02\xff" + trace.encode("pge leaf; tip tail", **labels) + whole)
    lines = perfsift("script", trace.save(), "--itrace=be", "-F", "flags,ip,addr").out.splitlines()
    assert len(lines) == 15 and lines[:7] == lines[8:] and "code 3: Bad packet" in lines[7]


def test_cpus_are_shared_out_by_their_switches(perf612, encoder):
    trace, labels = toy_trace(encoder, pids=(100, 200), per_cpu=True)
    for cpu, first, second in (0, 100, 200), (1, 200, 100):
        trace.add_with_id(ITRACE_START, trace.pack("ii", first, first), first, time=500, cpu=cpu)
        trace.switch(cpu, 2000, first, second)
        start = START.replace("1000", str(1000 + cpu))
        trace.packets(
            trace.encode(
                f"{start} tnt 1 1; fup branchy; pgd; tsc {3000 + cpu}; pge branchy; tnt 1 0; tip tail; "
                "tip back; tip leaf; tnt 1 1; pgd",
                **labels,
            ),
            -1,
            cpu,
        )
    text = same_as_perf(perf612, trace.save(), "--itrace=be", "--ns", "-F", "comm,tid,cpu,time,flags,ip,addr")
    assert set(re.findall(r"toy(\d+) .* \[00(\d)\].* return", text)) == {("200", "0"), ("100", "1")}
    calls = timeline("perf.data")
    assert calls.counts["_start"] == calls.counts["branchy"] == calls.counts["leaf"] == 2


def test_snapshots_that_wrap_or_overlap(perf612, encoder):
    trace, labels = toy_trace(encoder, snapshot=True)
    period = "psb; tsc TIME; cbr 10; exec 64; fup branchy; psbend;" + "tnt 5 31;" * 300
    stream = b"".join(trace.encode(period, TIME=1000 * n, **labels) for n in range(1, 13))
    size = len(stream) // 12
    for start, end in (0.5, 3.7), (2.2, 5.6), (4.5, 5.6), (8.4, 12):
        trace.packets(stream[int(start * size) : int(end * size)])
    text = same_as_perf(perf612, trace.save(), "--itrace=be", *EXACT)
    assert 7 * 1500 < text.count("jcc") < 8 * 1500 and "error" not in text
    assert timeline("perf.data").counts["[not in the snapshots]"] == 1


def test_nothing_is_decoded_across_lost_data(encoder):
    trace, labels = toy_trace(encoder)
    first = trace.encode(START + "tnt 1 1", **labels)
    trace.add_with_id(AUX, trace.words([0, len(first), 1]), time=1500)
    trace.packets(first + trace.encode("tnt 2 3;" + START.replace("1000", "2000") + ONE_ROUND, **labels))
    text = perfsift("script", trace.save(), "--itrace=be", "-F", "flags").out
    assert text.count("jcc") == text.count("time 0.000001500 cpu -1 pid 100 tid 100 ip 0 code 8: Lost trace data") == 1


@pytest.mark.parametrize("source", ["vmlinux", "kcore"])
def test_the_kernel_with_its_pokes_and_switches(encoder, source):
    trace, labels = toy_trace(encoder, pids=(100, 200), per_cpu=True, kernel=True)
    kernel, inside = assemble(
        SOURCE + "_text = _start\n.globl _text\n", "-Wl,-Ttext=0xffffffff81000000", name="vmlinux"
    )
    labels |= {name: inside[name] for name in ("entry", "schedule", "switched")}
    trace.kernel_mmap("[kernel.kallsyms]_text", inside["_text"], 0x1000, inside["_text"], build_id=kernel.build_id())
    trace.add_with_id(ITRACE_START, trace.pack("ii", 100, 100), time=500)
    jump = b"\xe9" + struct.pack("i", inside["leave"] - inside["patched"] - 5)
    trace.add_with_id(
        TEXT_POKE, trace.pack("QHH", inside["patched"], 5, 5) + b"\x0f\x1f\x44\0\0" + jump + bytes(2), misc=1, time=1500
    )
    trace.switch(0, 3100, 100, 200)
    call = ONE_ROUND.replace("pgd", "tip entry")
    packets = (
        f"{START} {call} tnt 1 1; tip resumed; tsc 2000; {call} tip resumed; tsc 3000; fup "
        "resumed; tip schedule; tip switched; tsc 3200; tip second; tip called"
    )
    trace.packets(trace.encode(packets, **labels), -1, 0)
    Path("recording/kcore_dir").mkdir(parents=True)
    path, flags = trace.save("recording/data"), ["--vmlinux", "vmlinux"]
    if source == "kcore":
        Path("recording/kcore_dir/kallsyms").write_text(run("nm", "-g", "vmlinux").out)
        kernel.path.rename("recording/kcore_dir/kcore")
        path, flags = "recording", []
    lines = perfsift("script", path, "--itrace=be", "-F", "tid,flags,ip,sym,addr", *flags).out.splitlines()
    seen = [re.sub(r" +[0-9a-f]{6,}| +=>|(?<= ) +", "", line).strip() for line in lines if "ffffffff" in line]
    assert seen == [
        *("100 syscall _start entry", "100 jcc entry entry", "100 sysret entry _start"),
        *("100 syscall _start entry", "100 jmp entry entry", "100 sysret entry _start"),
        *("100 hw int _start schedule", "100 call schedule __switch_to"),
        *("200 return __switch_to schedule", "200 iret schedule leaf"),
    ]
    calls = timeline(path, *flags)
    assert calls.stacks("entry") == {"_start;entry"} and calls.counts["entry"] == 2
    assert [item.stack for item in calls.named("leaf") if item.tid == 200] == [("_start", "leaf")]


def test_the_vdso_and_jit_code(encoder):
    trace, labels = toy_trace(encoder)
    start, end = (
        int(word, 16) for word in re.search(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text()).groups()
    )
    with open("/proc/self/mem", "rb") as memory:
        memory.seek(start)
        Path("vdso").write_bytes(memory.read(end - start))
    trace.mmap("[vdso]", 0x7F0000000000, end - start, build_id=Program(Path("vdso")).build_id())
    inside = 0x7F0000000000 + int(re.search(r"(?m)^ +(\w+):\s+c3\s+ret", run("objdump", "-d", "vdso").out)[1], 16)
    loads = [(900, 0x5000, b"first"), (1500, 0x5000, b"second")]
    Path("jit-100.dump").write_bytes(specimens.jitdump(loads, [b"\xc3", b"\x90\xc3"], counts_cycles=True))
    trace.mmap("/gone/jit-100.dump", 0x1000, 0x1000)
    rounds = [ONE_ROUND.replace("leaf", str(target)) for target in (inside, 0x5000, 0x5000)]
    trace.packets(
        trace.encode(f"{START} {rounds[0]} pge resumed; {rounds[1]} tsc 2000; pge resumed; {rounds[2]}", **labels)
    )
    text = perfsift("script", trace.save(), "--itrace=re", "--symfs", ".", "-F", "ip,sym,symoff,dso").out
    assert "error" not in text and all(word in text for word in ("([vdso])", "first+0x0", "second+0x1"))


def test_a_bare_stream_with_its_images(encoder):
    program, labels = assemble()
    Path("code").write_bytes(b"\x90\xc3")
    moved = {name: address + 0x10000000 for name, address in labels.items()}
    stream = Trace(encoder).encode(START + ONE_ROUND.replace("leaf", "0xffffffff81000000"), **moved)
    Path("stream").write_bytes(stream)
    arguments = [
        "script",
        "--itrace=be",
        "-F",
        "flags,ip,sym,addr",
        "--image",
        "toy@0x10400000",
        "--image",
        "code@ffffffff81000000",
    ]
    text = perfsift(*arguments, "--raw-pt", "stream").out
    assert text == perfsift(*arguments, "--raw-pt", "-", input=stream).out and "error" not in text
    assert re.search(r"return +ffffffff81000001 \[unknown\] => +\w+ _start", text)
    assert "code 5" in perfsift("script", "--raw-pt", "stream").out
    assert "needs an address" in perfsift("script", "--raw-pt", "stream", "--image", "code", status=2).err
    assert "decoding starts at a PSB" in perfsift("script", "--raw-pt", "code").err


def test_the_library_gives_a_traces_samples_when_asked(listing):
    Path("count.c").write_text(
        "#include <perfsift/perfsift.h>\n#include <stdio.h>\nint main(int argc, char **argv) {\n"
        "struct perfsift_reader *reader; long count = 0;\n"
        "struct perfsift_options options = { sizeof(options), .itrace = argv[2] };\n"
        "if (perfsift_open(argv[1], &options, &reader)) return 1;\n"
        "for (const struct perfsift_record *r; (r = perfsift_next_sample(reader));) count += "
        "!!(r->sample.flags & PERFSIFT_RETURN);\n"
        'printf("%ld", count); perfsift_close(reader); }\n'
    )
    build = PERFSIFT.parent
    run("gcc", "count.c", f"-I{build.parent}/include", f"-L{build}", "-lperfsift", f"-Wl,-rpath,{build}", "-o", "count")
    returns = perfsift("script", listing, "--itrace=b", "-F", "flags").out.count("return")
    assert (int(run("./count", listing, "b").out), int(run("./count", listing).out)) == (returns, 0) != (0, 0)
