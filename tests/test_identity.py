"""Which file was it: rebuilds, containers, kernel modules and JIT code that comes and goes."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

import specimens
import writer
from tools import Program, compile_program, counts, perfsift, record, require, run, wait_until, wait_until_busy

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
    result = perfsift("report", path, "--comms", "program", "--buildid-dir", "empty")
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
            wait_until_busy(process.pid)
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

    def names(mapped_as, *arguments):
        recording = writer.Recording()
        recording.build_id(stored, module.build_id(), writer.KERNEL)
        recording.kernel_mmap(mapped_as, start, 0x1000)
        recording.sample(start + module.address("queue_request"), mode=writer.KERNEL)
        return counts(recording.save(), "dso,symbol", *arguments)

    assert names(stored) == {("[scsi_mod]", "queue_request"): 1}
    digits = module.build_id().hex()
    os.makedirs(f"cache/.build-id/{digits[:2]}/{digits[2:]}")
    stored.rename(f"cache/.build-id/{digits[:2]}/{digits[2:]}/elf")
    for mapped_as in stored, "[scsi_mod]", "/lib/modules/old/scsi_mod.ko":
        assert names(mapped_as) == {("[scsi_mod]", "[unknown]"): 1}
        assert names(mapped_as, "--buildid-dir", "cache") == {("[scsi_mod]", "queue_request"): 1}


def test_a_module_known_only_by_name_is_found_through_modules_dep():
    Path("module.c").write_text("int probe(void) { return 1; }\n")
    os.makedirs("root/lib/modules/9.9/kernel")
    run("gcc", "-r", "-nostdlib", "-Wl,--build-id", "module.c", "-o", "root/lib/modules/9.9/kernel/test-module.ko")
    Path("root/lib/modules/9.9/modules.dep").write_text("kernel/other.ko:\nkernel/test-module.ko: kernel/other.ko\n")
    recording = writer.Recording()
    recording.features[writer.OSRELEASE] = recording.string("9.9")
    for number, name in enumerate(["[test_module]", "[kernel.kallsyms]_text", "[vdso]"]):
        recording.kernel_mmap(name, 0xFFFFFFFFC0000000 + number * 0x1000, 0x1000)
        recording.sample(0xFFFFFFFFC0000000 + number * 0x1000, mode=writer.KERNEL)
    assert counts(recording.save(), "dso,symbol", "--symfs", "root")["[test_module]", "probe"] == 1
    binaries = json.loads(perfsift("doctor", "--json", "--symfs", "root").out)["binaries"]
    assert [binary["name"] for binary in binaries if binary["kind"] == "module"] == ["[test_module]"]


def test_a_deleted_program_is_read_from_its_live_process():
    require(os.geteuid() == 0, "the right to open /proc/PID/map_files")
    Path("loop.c").write_text("void deleted(void) { for (;;); }\nint main(void) { deleted(); }\n")
    run("gcc", "loop.c", "-o", "program")
    with subprocess.Popen(["./program"]) as process:
        try:
            wait_until_busy(process.pid)
            os.unlink("program")
            path = record("perf.data", "-z", "-p", process.pid, "sleep", "0.2", event="cpu-clock:u")
            assert set(counts(path)) == {"deleted"}
        finally:
            process.kill()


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
    Path("files/jit-100.dump").write_bytes(specimens.jitdump([(200, 0x5000, b"first"), (400, 0x5000, b"second")]))
    recording = Monotonic([writer.Event(flags=writer.SAMPLE_ID_ALL | 1 << 25)])
    recording.mmap("/gone/jit-100.dump", 0x1000, 0x1000, time=100)
    recording.mmap("//anon", 0x5000, 0x1000, time=250)
    for moment in 300, 399, 401:
        recording.sample(0x5004, time=moment)
    assert counts(recording.save(), "symbol", "--symfs", "files") == {"first": 2, "second": 1}


def test_a_jit_map_is_found_by_the_pid_inside_the_namespace():
    require(run("unshare", "-rmpf", "true", status=None).returncode == 0, "mount and pid namespaces")
    script = "mount -t tmpfs none /tmp && exec node --perf-basic-prof --logfile=/dev/null --no-logfile-per-isolate - 60"
    with SOURCE.with_name("busy.js").open() as source:
        process = subprocess.Popen(["unshare", "-rmpf", "--kill-child", "sh", "-c", script], stdin=source)
    try:
        inner = wait_until(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text).strip()
        names = Path(f"/proc/{inner}/root/tmp/perf-1.map")
        wait_until(lambda: names.exists() and b"[stdin]" in names.read_bytes())
        path = record("perf.data", "-p", inner, "sleep", "0.3", event="cpu-clock:u")
        assert any("[stdin]" in name for name in counts(path))
    finally:
        process.kill()
        process.wait()
