"""The stack builder alone, on branches that real hardware saw and on made-up ones."""

import os
import random
import re

import pytest

from tools import ROOT, run
from traces import Slice, nest

CALL, RETURN, JUMP, INDIRECT, BEGIN, END, GAP = 3, 5, 1, 0x4001, 0x101, 0x201, -1
FLAGS = {
    "call": CALL,
    "return": RETURN,
    "jcc": 9,
    "jmp": INDIRECT,
    "iret": 0x45,
    "tr strt": BEGIN,
    "tr end": END | 0x20,
}
FLAGS |= {"tr end  syscall": END | 0x13}
PLACE = r" +([0-9a-f]+) (.*?)(?:\+0x(\w+))? \([^()]*\)"
BRANCH = re.compile(rf"(\d+)\.(\d+): .* branches\S* +({'|'.join(sorted(FLAGS, reverse=True))}){PLACE} =>{PLACE}")


def replay(branches):
    text = "".join(" ".join(map(str, branch)) + "\n" for branch in branches)
    lines = run("setarch", "-R", ROOT / "build/address/tests/unit/replay", input=text.encode()).out.splitlines()
    parts = (line.split(" ", 3) for line in lines)
    return nest(
        Slice(name, 0, int(start), int(end), {"inferred": flags} if int(flags) else {})
        for start, end, flags, name in parts
    )


def read_log(name):
    if not os.environ.get("PERFSIFT_CORPUS"):
        pytest.skip("needs the public logs; set PERFSIFT_CORPUS")
    lines = (ROOT / os.environ["PERFSIFT_CORPUS"] / "branch-logs" / f"{name}.perf").read_text().splitlines()
    matches, branches = [BRANCH.search(line) for line in lines], []
    # The logs do not have the sizes of instructions, but the places that are returned to tell them.
    landings = {int(match[7], 16) for match in matches if match and match[3] in ("return", "tr strt")}
    for line, match in zip(lines, matches):
        if not match:
            branches.append(
                (int(re.search(r"error type 1 time ([\d.]+)", line)[1].replace(".", "")), GAP, 0, 0, 0, 0, "[gap]")
            )
            continue
        time, source, flags = int(match[1] + match[2]), int(match[4], 16), FLAGS[match[3]]
        size = next((size for size in range(2, 8) if source + size in landings), 5) if flags & 2 else 0
        if not branches and source:
            branches.append((time, BEGIN, 0, 0, source, int(match[6], 16), match[5]))
        branches.append((time, flags, source, size, int(match[7], 16), int(match[9] or "1", 16), match[8]))
    return branches


LOGS = {
    "hello_world_userspace": ["_start", "__libc_start_main", "main"],
    "btree_rebalance_decode_error": ["[gap]"],
    "memmove_decode_error": ["itch_bbo::book::Book::add_order", "__memmove_avx_unaligned_erms", "[gap]"],
    "page_fault": ["asm_exc_page_fault", "exc_page_fault", "irqentry_enter"],
    "ocaml_exceptions": ["camlRaise_test__entry", *["camlRaise_test__raise_after_265"] * 21],
    "ocaml_exceptions_poptrap_corner_case": ["Module.get_229_552_code", "Module.foo_exn_224_547_code"],
    "simple_gogo": ["runtime.gopark", "runtime.mcall", "runtime.park_m"],
}


@pytest.mark.parametrize("name", LOGS)
def test_logs_of_real_hardware_give_sound_stacks(name):
    branches = read_log(name)
    slices = replay(branches)
    assert any(list(item.stack[len(item.stack) - len(LOGS[name]) :]) == LOGS[name] for item in slices)
    for function in {branch[6] for branch in branches if branch[1] == CALL}:
        assert sum(item.name == function for item in slices) >= sum(b[1] == CALL and b[6] == function for b in branches)
    last = next(branch for branch in reversed(branches) if branch[4])
    assert slices[-1].name[0] == "[" or last[6] in slices[-1].stack
    assert max(len(item.stack) for item in slices) < 25
    if "decode_error" in name:
        assert sum(len(item.stack) == 1 and item.name != "[gap]" for item in slices) == 1


def random_run(chance, length):
    """A thread's branches, each with its stack afterwards. Every call is from a place of its own."""
    stack, history = [("main", 0)], [((10, BEGIN, 0, 0, 5, 5, "main"), ("main",))]
    while len(history) < length or len(stack) > 1:
        time = 10 * len(history) + 10
        if len(stack) > 1 and (len(history) >= length or chance.random() < 0.5):
            branch = (time, RETURN, 1, 1, stack.pop()[1], 5, stack[-1][0])
        else:
            stack.append((f"f{len(history)}", 100 * time + 5))
            branch = (time, CALL, 100 * time, 5, 1000, 0, stack[-1][0])
        history.append((branch, tuple(name for name, _ in stack)))
    return history


@pytest.mark.parametrize("seed", range(20))
def test_any_gaps_leave_the_slices_nested_and_what_is_not_inferred_true(seed):
    chance = random.Random(seed)
    history, branches, lost = random_run(chance, 400), [], 0
    for index, (branch, stack) in enumerate(history):
        if not lost and 0 < index < len(history) - 40 and chance.random() < 0.03:
            lost = chance.randint(1, 30)
            branches.append((branch[0], GAP, 0, 0, 0, 0, "[gap]"))
        if lost <= 1:
            branches.append((branch[0], BEGIN, 0, 0, 5, 5, stack[-1]) if lost else branch)
        lost = max(lost - 1, 0)
    slices = replay(branches)
    assert [item.name for item in slices if len(item.stack) == 1] == ["main"]
    for item in slices:
        times = [branch[0] for branch, stack in history if item.name in stack]
        assert item.name == "[gap]" or item.is_inferred or (item.start, item.end) == (times[0], times[-1] + 10)


def test_calls_share_the_time_up_to_the_next_timestamp():
    calls = [(100, CALL, 10 * n, 5, 1000, 0, f"f{n}") for n in range(4)]
    slices = replay([(0, BEGIN, 0, 0, 5, 5, "main"), *calls, (500, RETURN, 1, 1, 35, 5, "f2")])
    assert [(item.name, item.start) for item in slices[1:]] == [("f0", 100), ("f1", 200), ("f2", 300), ("f3", 400)]


def test_go_leaves_the_scheduler_and_the_function_that_gave_way():
    names = ["worker", "runtime.gopark", "runtime.mcall", "runtime.schedule", "gogo"]
    calls = [(10 * n + 10, CALL, 10 * n, 5, 1000, 0, name) for n, name in enumerate(names)]
    slices = replay([(0, BEGIN, 0, 0, 5, 5, "main"), *calls, (100, INDIRECT, 1, 2, 777, 9, "other")])
    assert slices[-1].stack == ("main", "worker", "other")


def test_only_the_kernel_or_only_a_range_is_traced():
    kernel = 2**63 + 1000
    entry, leave = (BEGIN, 0, 0, kernel, 0, "entry"), (END | 0x15, kernel, 2, 0, 1, "")
    slices = replay((10 * n, *branch) for n, branch in enumerate([entry, leave, entry, leave]))
    assert [item.stack for item in slices] == [("entry",), ("[untraced]",)] * 2
    inside, out = (BEGIN, 0, 0, 50, 0, "f"), (END | RETURN, 70, 1, 9000, 5, "caller")
    branches = [inside, (END | CALL, 55, 5, 8000, 0, "g"), (BEGIN, 0, 0, 60, 10, "f"), out, inside, out]
    slices = replay((10 * n, *branch) for n, branch in enumerate(branches))
    assert [item.stack for item in slices] == [("f",), ("f", "g"), ("[returned]",), ("f",), ("[returned]",)]
