"""Help, errors, exit statuses and output files."""

import contextlib
import os
import pty
import re
import resource
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from tools import PERFSIFT, ROOT, perfsift, run
from writer import Recording

COMMANDS = re.findall(r"(?m)^  (\w+(?: \w+)?)  ", run(PERFSIFT, "--help").out.split("Examples")[0])
READERS = "report flame script export info dump doctor pack trace".split()
DEMO = [ROOT / "demo/perf.data"]


def one_line(result):
    assert result.err.count("\n") == 1 and result.err.startswith("perfsift: ") and not result.out
    return result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help_are_understood(command):
    text = perfsift(*command.split(), "--help").out
    assert text == perfsift("help", *command.split()).out
    examples = re.findall(r"perfsift ([^|\n]*)", text.split("Examples:")[1])
    assert examples
    for example in examples:
        assert re.search(
            "perf.data: No such file|standard input: not a perf|cannot run ./|there is no process",
            perfsift(*shlex.split(example), status=1, input=b"").err,
        )


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "a command is needed"),
        ("frobnicate", "there is no command 'frobnicate'"),
        ("report --frobnicate", "report has no option --frobnicate"),
        ("report -Z", "report has no option -Z"),
        ("report --sort", "--sort needs a value"),
        (f"report {DEMO[0]} --sort colour", "'colour' is no key"),
        ("mem --sort colour", "'colour' is not one of: comm, pid"),
        ("sched", "needs a second word"),
        ("report --wall --off-cpu", "give one"),
        ("report -g sideways", "-g: 'sideways'"),
        ("report --percent-limit 101", "not a percentage"),
        ("report -j 0", "not a number from 1"),
        ("script a b", "two recordings"),
        ("script -F colour", "no field 'colour'"),
        ("script -F comm,+pid", "every field has a + or a -"),
        ("script --time 5,4", "ends before it starts"),
        ("export --format gif", "'gif' is not one of"),
        (f"export {DEMO[0]} --event cycles", "has no event 'cycles'; it has cpu-clock:u"),
        (f"script {DEMO[0]} -o {DEMO[0]}", "is the recording itself"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in one_line(perfsift(*arguments.split(), status=2))


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(
    "content, message",
    [
        (None, "input: No such file or directory"),
        (b"", "input: not a perf recording: it is empty"),
        (b"some text, and not a recording", "input: not a perf recording"),
        (b"\x1f\x8b\x08\0", "input: not a perf recording"),
        (b"PERFILE2h\0\0\0\0\0\0\0\x90", "input: at offset 17, the file ends inside its header"),
    ],
)
def test_what_is_not_a_recording(command, content, message):
    if content is not None:
        Path("input").write_bytes(content)
    assert message in one_line(perfsift(command, "input", "-o", "output", status=1))
    assert not Path("output").exists()


def test_what_the_recording_lacks_cannot_be_asked_for():
    assert "record with --sample-cpu" in one_line(perfsift("script", *DEMO, "-F", "cpu", status=1))
    assert "record with --sample-cpu" in one_line(perfsift("report", *DEMO, "--cpu", "1", status=1))
    assert "--symfs: nowhere: No such file" in one_line(perfsift("report", *DEMO, "--symfs", "nowhere", status=1))


def test_the_file_is_given_in_any_of_four_ways():
    data = DEMO[0].read_bytes()
    Path("perf.data").write_bytes(data)
    expected = perfsift("report", "-g", "perf.data").out
    assert "cpu-clock" in expected
    assert (
        expected
        == perfsift("report").out
        == perfsift("report", "-i", *DEMO).out
        == perfsift("report", "-", input=data).out
    )


@pytest.mark.parametrize("command", READERS)
def test_a_full_disk_or_a_closed_pipe(command):
    reader, writer = os.pipe()
    os.close(reader)
    for output, cause in (os.open("/dev/full", os.O_WRONLY), "No space left on device"), (writer, "Broken pipe"):
        result = subprocess.run([PERFSIFT, command, *DEMO, "-o", "-"], stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        assert (result.returncode, result.stderr) == (1, f"perfsift: cannot write to standard output: {cause}\n")


@pytest.mark.parametrize("command", READERS)
def test_an_output_file_appears_whole_or_not_at_all(command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    Path("output").write_text("old")
    result = run(PERFSIFT, command, *DEMO, "-o", "output", status=1, preexec_fn=limit_file_size)
    assert "cannot write to output: File too large" in one_line(result)
    assert os.listdir() == ["output"] and Path("output").read_text() == "old"
    assert not perfsift(command, *DEMO, "-o", "output").out
    assert sorted(os.listdir()) == ["output"] + ["output.old"] * (command == "trace")
    assert Path("output").read_bytes() == perfsift(command, *DEMO, "-o", "-").stdout


def test_a_recording_without_samples_says_why():
    recording = Recording()
    recording.comm("brief")
    assert "perf.data has no samples: the event never occurred" in perfsift("report", recording.save()).err


def test_a_terminal_shows_progress_while_the_input_is_slow():
    recording = Recording()
    terminal, device = pty.openpty()
    with subprocess.Popen(
        [PERFSIFT, "export", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=device
    ) as process:
        process.stdin.write(recording.as_pipe())
        for _ in range(20):
            recording.records.clear()
            recording.sample(0x1000)
            recording.round()
            process.stdin.write(b"".join(recording.records))
            process.stdin.flush()
            time.sleep(0.05)
        assert process.communicate()[0] == b":100;[unknown] 20\n"
    os.close(device)
    shown = b""
    # A terminal hands on its text in pieces, and ends with an error.
    with contextlib.suppress(OSError):
        while piece := os.read(terminal, 4096):
            shown += piece
    assert b"MB read" in shown and shown.endswith(b"\r\x1b[K")
