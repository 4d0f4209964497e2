"""Compares our text with perf's, allowing only the differences that docs/perf-differences.md lists."""

import re

from tools import PERF_612, perfsift, run

FRAME = re.compile(
    r"(?P<lead>.*?)(?P<address>[0-9a-f]*) (?P<name>[^ ].*?)(?P<offset>\+0x[0-9a-f]+)? \((?P<dso>[^()]*)\)$"
)
PLACE = re.compile(r"(^\t *|: +)[0-9a-f]+(?= )")


def split_frame(line):
    *_, start = None, *PLACE.finditer(line)
    match = start and FRAME.match(line, start.end(1))
    return match and {**match.groupdict(), "lead": line[: start.end(1)]}


def is_listed_difference(our_line, their_line, is_caller):
    ours, theirs = split_frame(our_line), split_frame(their_line)
    if not ours or not theirs or (ours["lead"], ours["address"]) != (theirs["lead"], theirs["address"]):
        return False
    if ours["dso"] != theirs["dso"]:
        # perf keeps a process's old mappings after exec, and a stray frame pointer can lead into them.
        return is_caller and ours["dso"] == "[unknown]"
    if ours["name"].endswith("@plt") or ours["name"].startswith(".plt"):
        return True
    if ours["name"] == "[unknown]":
        return ours["dso"].endswith(".map") or int(theirs["offset"], 16) > 0x100
    return is_caller and theirs["offset"] in (None, "+0x0")


def has_stray_marker(lines):
    return any(re.match(r"\tfffffffffffff[0-9a-f]{3}\b", line) for line in lines)


def as_perf_61(text):
    """What perf 6.1 and 6.12 agree on: 6.1 has narrower ids, and offsets rather than addresses in stacks."""
    return re.sub(r" +", " ", re.sub(r"(?m)^\t *[0-9a-f]{1,12}\b", "\t0", text))


def split_samples(text):
    return [sample.split("\n") for sample in re.split(r"\n(?=[^\t\n])", text)]


def compare_scripts(ours, theirs):
    ours, theirs = split_samples(ours), split_samples(theirs)
    assert len(ours) == len(theirs)
    differing = 0
    for our_lines, their_lines in zip(ours, theirs):
        if our_lines == their_lines:
            continue
        differing += 1
        if has_stray_marker(our_lines):
            assert our_lines[0] == their_lines[0]
            continue
        assert len(our_lines) == len(their_lines), our_lines[0]
        for number, (our_line, their_line) in enumerate(zip(our_lines, their_lines)):
            assert our_line == their_line or is_listed_difference(our_line, their_line, number > 1), (
                our_line,
                their_line,
            )
    return differing / len(ours)


def check_script(perf, path, *arguments, **options):
    ours = perfsift("script", "-i", path, *arguments, **options).out
    theirs = run(perf, "script", "-i", path, *arguments, **options).out
    assert theirs
    if perf != PERF_612:
        ours, theirs = as_perf_61(ours), as_perf_61(theirs)
    assert compare_scripts(ours, theirs) < 0.05
    return ours
