"""`report` on a terminal, driven in tmux."""

import re
import time

import pytest
from tools import SANITIZED, compile_program, run, save
from writer import BASIC, CALLCHAIN, IDENTIFIER, IN_USER, Event, Recording

BASE = 0x550000000000
LONG = "\x1b[2J\udce9std::" + "vector<" * 30 + "the_end"


def tmux(*words, status=0):
    return run("tmux", "-u", "-S", "socket", *words, status=status).out


def expect(pattern, *keys, without="^\0"):
    """Presses the keys, and waits for a screen that has the one and not the other."""
    for key in keys:
        tmux("send-keys", key)
    for _ in range(300):
        screen = tmux("capture-pane", "-p")
        if re.search(pattern, screen) and not re.search(without, screen):
            return
        time.sleep(0.05)
    pytest.fail(screen)


@pytest.fixture(autouse=True)
def browser(tmp_path):
    program = compile_program("switches.c", "app", "-O2", "-g")
    layout = BASIC | CALLCHAIN | IDENTIFIER
    recording = Recording([Event("cpu-clock", layout), Event("page-faults", layout, ids=(2,), config=2)])
    (tmp_path / "tmp").mkdir()
    save(f"5000 10 {LONG}\n".encode(errors="surrogateescape"), "tmp/perf-100.map")
    recording.comm("app")
    recording.comm("helper", tid=101)
    program.map_into(recording, BASE, path="/app")
    recording.mmap("//anon", 0x5000, 0x1000)
    main, steps, step = (BASE + program.address(name) for name in ("main", "run_steps", "step_1"))
    for count, tid, event, chain in [
        (6, 100, 0, [step, steps + 9, main + 9]),
        (3, 101, 0, [steps]),
        (1, 100, 0, [0x5000]),
        (1, 100, 1, [main]),
    ]:
        for _ in range(count):
            recording.sample(chain[0], tid=tid, event=event, chain=[IN_USER, *chain])
    recording.save()
    command = f"LC_ALL=C.UTF-8 setarch -R {SANITIZED[0]} report perf.data --symfs .; echo status $?; sleep 60"
    tmux("-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "24", command)
    try:
        expect(r"10 samples of cpu-clock(?s:.*)\n\+  60.00%   0.00%  app +app +main\n")
        yield
        expect("status 0", "q")
    finally:
        tmux("kill-server", status=None)


def test_expanding_filtering_zooming_and_events():
    expect(r"main\n +- +60.00% main\n +- +60.00% run_steps\n +60.00% step_1\n", "Down", "Enter")
    expect(r"\+ +60.00% run_steps\n", "Down", "Down", "Enter", without=r"\n +60.00% step_1")
    expect(r"filter run_s\n.*\n.*run_steps\n.*helper.*run_steps\n\n", "/", "run_sx", "BSpace", "Enter")
    expect(r"thread helper.*\n.*\n.*30.00%.*\n\n", "End", "t")
    expect("step_1", "Escape")
    expect(r"binary app", "Home", "d", without="vector")
    expect(r"1 samples of page-faults(?s:.*)100.00% 100.00%", "Tab")


def test_annotating():
    expect("no samples of its own", "Down", "a")
    expect(
        r"step_1 in app: 6 samples(?s:.*)100.00% +6  switches.c:\d+(?s:.*)100.00% +6 +\w+:  mov",
        "/",
        "step_1",
        "Enter",
        "a",
    )
    expect("filter step_1", "q")


def test_long_names_and_resizing():
    expect(r"\\x1b\[2J\?std::vector<.*>\n", without="the_end")
    expect("the_end", *["Right"] * 9)
    tmux("resize-window", "-x", "30", "-y", "4")
    expect(r"\A.*\n.*\n.*\nEnter expand.*>\n\Z")
    tmux("resize-window", "-x", "300", "-y", "20")
    expect(r"10.00%.*the_end\n(?s:.*)q quit\n", *["Left"] * 9)


def test_a_recording_from_a_pipe_is_browsed_too():
    command = f"cat perf.data | setarch -R {SANITIZED[0]} report - --symfs .; echo status $?; sleep 60"
    tmux("respawn-window", "-k", command)
    expect("standard input: 10 samples")
    expect(r"1 samples of page-faults", "Tab")
