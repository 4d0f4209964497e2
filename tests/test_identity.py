"""Which file was it: rebuilds, containers, kernel modules and JIT code that comes and goes."""

import os
import struct
import subprocess
import time
from pathlib import Path

import pytest

import writer
from tools import Program, compile_program, counts, perfsift, record, require, run

BUILD = "gcc -O0 -pthread {} -Dspin=impostor -o program"
SOURCE = Path(__file__).resolve().parent / "workloads/calls.c"


@pytest.mark.parametrize("flags", [[], ["-z"]], ids=["ids", "no ids"])
@pytest.mark.parametrize("how", ["relinked", "overwritten"])
@pytest.mark.parametrize("when", ["during", "after"])
def test_a_rebuilt_program_lends_no_names(flags, how, when):
    compile_program("calls.c", "program")
    compile_program("calls.c", "other", "-Dspin=impostor")
    time.sleep(0.05)
    rebuild = BUILD.format(SOURCE) if how == "relinked" else "cat other >program"
    script = f"./program; {rebuild if when == 'during' else ':'}"
    path = record("perf.data", "--no-buildid-cache", *flags, "sh", "-c", script, event="cpu-clock:u")
    if when == "after":
        assert counts(path)["spin"]
        run("sh", "-c", rebuild)
    result = perfsift("report", path, "--comms", "program")
    assert "impostor" not in result.out and "[unknown]" in result.out
    assert result.err.count(f"no names for {Path('program').resolve()}") == 1


def test_a_live_container_has_its_own_file_at_the_path():
    require(run("unshare", "-rm", "true", status=None).returncode == 0, "mount namespaces")
    os.mkdir("inside")
    os.mkdir("app")
    Path("loop.c").write_text("void NAME(void) { for (;;); }\nint main(void) { NAME(); }\n")
    run("gcc", "-DNAME=contained", "loop.c", "-o", "inside/program")
    run("gcc", "-DNAME=impostor", "loop.c", "-o", "app/program")
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", "mount --bind inside app && exec app/program"]) as process:
        try:
            time.sleep(0.3)
            path = record("perf.data", "-z", "-p", process.pid, "sleep", "0.2", event="cpu-clock:u")
            assert set(counts(path)) == {"contained"}
        finally:
            process.kill()
    assert set(counts(path)) == {"[unknown]"}


@pytest.mark.parametrize("suffix, compressor", [("", "cat"), (".gz", "gzip"), (".xz", "xz"), (".zst", "zstd")])
def test_a_module_is_one_object_under_any_name(suffix, compressor):
    Path("module.c").write_text("int before(void) { return 1; }\nint queue_request(void) { return 2; }\n")
    run("gcc", "-r", "-nostdlib", "-g", "-Wl,--build-id", "module.c", "-o", "module")
    module, start = Program(Path("module")), 0xFFFFFFFFC0000000
    stored = Path(f"scsi-mod.ko{suffix}").resolve()
    stored.write_bytes(run(compressor, input=module.path.read_bytes()).stdout)
    recording = writer.Recording()
    recording.build_id(stored, module.build_id(), writer.KERNEL)
    recording.kernel_mmap("[scsi_mod]", start, 0x1000)
    recording.sample(start + module.address("queue_request"), mode=writer.KERNEL)
    assert counts(recording.save(), "dso,symbol,srcline") == {("[scsi_mod]", "queue_request", "module.c:2"): 1}


def jitdump(loads):
    content = struct.pack("6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 0, 0)
    for number, (moment, address, name) in enumerate(loads):
        body = struct.pack("2I4Q", 100, 100, address, address, 16, number) + name + b"\0" + bytes(16)
        content += struct.pack("2IQ", 0, 16 + len(body), moment) + body
    return content


def test_node_writes_a_jitdump_that_is_read_directly():
    path = record(
        "perf.data", "-k", "mono", "node", "--perf-prof", SOURCE.with_name("busy.js"), "0.4", event="cpu-clock:u"
    )
    found = counts(path, "dso,symbol")
    assert sum(count for (dso, name), count in found.items() if dso.startswith("jit-") and "busy.js" in name) > 50


def test_a_jitdump_tells_apart_the_code_that_one_address_had_over_time():
    class Monotonic(writer.Recording):
        def attr(self, event):
            plain = super().attr(event)
            return plain[:92] + self.pack("i", time.CLOCK_MONOTONIC) + plain[96:]

    os.mkdir("files")
    Path("files/jit-100.dump").write_bytes(jitdump([(200, 0x5000, b"first"), (400, 0x5000, b"second")]))
    recording = Monotonic([writer.Event(flags=writer.SAMPLE_ID_ALL | 1 << 25)])
    recording.mmap("/gone/jit-100.dump", 0x1000, 0x1000, time=100)
    recording.mmap("//anon", 0x5000, 0x1000, time=250)
    for moment in 300, 399, 401:
        recording.sample(0x5004, time=moment)
    assert counts(recording.save(), "symbol", "--symfs", "files") == {"first": 2, "second": 1}
