"""`script` against perf, on real recordings."""

import os
import re

import pytest
from judge import check_script
from tools import PYTHON, WORKLOADS, counts, perfsift, record, require_kernel_profiling, run


def test_default_text_equals_perfs(perf, workload):
    check_script(perf, workload)


@pytest.mark.parametrize(
    "arguments",
    [
        "-G",
        "--ns",
        "-F +pid",
        "-F comm,pid,tid,cpu,time,event",
        "-F tid,period,ip",
        "-F -period,-time,+misc",
        "-F sw:comm,time",
        "--max-stack 2",
        "--reltime",
        "--deltatime",
        "--show-task-events",
        "--show-mmap-events -F +misc",
        "--cpu {cpu}",
        "--symbols spin",
        "--dsos libc.so.6,[vdso]",
        "--time 20%-60%",
        "--time 10%/1,10%/3",
    ],
)
def test_options_equal_perfs(perf612, recorded, arguments):
    cpu = counts(recorded("spaces"), "cpu").most_common(1)[0][0] if "{" in arguments else None
    check_script(perf612, recorded("spaces"), *arguments.format(cpu=cpu).split())


@pytest.mark.parametrize("arguments", ["--header", "--header -I", "--header-only"])
def test_header_equals_perfs(perf612, recorded, arguments):
    check_script(perf612, recorded("two events"), *arguments.split())


def test_thread_and_time_filters_equal_perfs(perf612, recorded):
    path = recorded("spaces")
    samples = re.findall(r"(\d+)/(\d+) +([\d.]+):", perfsift("script", path, "-F", "pid,tid,time", "--ns").out)
    pid, tid = next((pid, tid) for pid, tid, _ in samples if pid != tid)
    first, last = samples[10][2], samples[50][2]
    for arguments in ["--pid", pid], ["--tid", tid], ["--comms", "helper thread"], ["--time", f"{last},"]:
        check_script(perf612, path, *arguments)
    assert check_script(perf612, path, "--time", f"{first},{last}", "-F", "time").count("\n") == 41


def test_every_field_equals_perfs(perf612):
    require_kernel_profiling()
    options = "-c 7 -d -I --user-regs -W --phys-data --data-page-size --code-page-size --sample-cpu -k monotonic"
    options += " --all-cgroups --namespaces --switch-events"
    path = record("perf.data", *options.split(), "sh", "-c", "sleep 0.01; ls", event="page-faults")
    fields = "comm,tid,tod,misc,data_src,weight,ins_lat,cgroup,ip,iregs,uregs,phys_addr,data_page_size,code_page_size"
    shown = ["--show-namespace-events", "--show-switch-events", "--show-cgroup-events", "--show-bpf-events", "--header"]
    assert "PERF_RECORD_SWITCH OUT" in check_script(perf612, path, "-F", fields, *shown)
    check_script(perf612, path, "-F", "addr,ip,dso,dsoff")


def test_breakpoints_equal_perfs(perf, tmp_path):
    program = tmp_path / "fixed"
    run("gcc", "-no-pie", "-pthread", WORKLOADS / "calls.c", "-o", program)
    address = re.search(r"(\w+) T light", run("nm", program).out)[1]
    path = record("perf.data", "-c", "1", program, event=f"mem:0x{address}:xu")
    assert check_script(perf, path).count(" light+0x0 ") == 3 * 150


def test_output_is_the_same_for_any_number_of_threads(recorded):
    path = record("perf.data", "-g", "-F", "20000", PYTHON, WORKLOADS / "busy.py", "1")
    for command in ["script"], ["report"], ["export"], ["report", "--sort", "tid,dso", "--format", "json"]:
        for recording in path, recorded("build"):
            assert len({perfsift(*command, recording, "-j", threads).stdout for threads in (1, 2, 7)}) == 1


def test_rounds_are_shown_in_the_order_of_the_file(perf612, calls):
    # On two CPUs the file can have a thread's samples after its end, where perf has forgotten its name.
    path = record(
        "perf.data", "-g", calls.path, preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    )
    assert "PERF_RECORD_FINISHED_ROUND" in check_script(perf612, path, "--show-round-events")
