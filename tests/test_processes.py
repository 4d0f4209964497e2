"""Threads and address spaces over time."""

import random

import pytest
from tools import compile_program, counts, folded, perfsift
from writer import BASIC, CALLCHAIN, EXIT, FORK, IN_KERNEL, IN_USER, KERNEL, Event, Recording

BASE = 0x555500000000


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """The same code at the same addresses, under other names."""
    return compile_program("calls.c", tmp_path_factory.mktemp("other") / "other", "-Dspin=whirl")


@pytest.fixture
def spin(calls):
    return BASE + calls.address("spin")


@pytest.fixture
def recording(calls):
    recording = Recording([Event(sample_type=BASIC | CALLCHAIN)])
    recording.comm("parent")
    calls.map_into(recording, BASE)
    return recording


def story(recording):
    lines = perfsift("script", recording.save(), "-F", "comm,ip,sym", "-G").out.splitlines()
    return [f"{line.split()[0]} {line.split()[2]}" for line in lines]


def test_a_child_has_a_copy_of_its_parents_space(recording, other, spin):
    recording.task(FORK, 200, 100)
    recording.sample(spin, pid=200)
    other.map_into(recording, BASE, pid=100)
    recording.sample(spin, pid=200)
    recording.sample(spin, pid=100)
    assert story(recording) == ["parent spin", "parent spin", "parent whirl"]


def test_threads_share_a_space_but_not_a_name(recording, other, spin):
    recording.task(FORK, 100, 100, tid=101)
    recording.sample(spin, tid=101)
    recording.comm("renamed", tid=101)
    other.map_into(recording, BASE)
    recording.sample(spin, tid=101)
    recording.sample(spin)
    assert story(recording) == ["parent spin", "renamed whirl", "parent whirl"]


def test_exec_ends_the_old_mappings(recording, other, spin):
    recording.comm("successor", execs=True)
    recording.sample(spin)
    other.map_into(recording, BASE)
    recording.sample(spin)
    assert story(recording) == ["successor [unknown]", "successor whirl"]


def test_the_caller_of_exec_is_named_while_the_kernel_runs_it(recording, spin):
    recording.comm("successor", execs=True)
    recording.sample(2**63, mode=KERNEL, chain=[IN_KERNEL, 2**63, IN_USER, spin, spin + 4])
    assert folded(recording.save()) == {"successor;[unknown];spin;[unknown]": 1}


def test_a_reused_pid_starts_afresh(recording, other, spin):
    recording.comm("stranger", pid=300)
    other.map_into(recording, BASE, pid=300)
    recording.task(FORK, 200, 100)
    recording.task(EXIT, 200, 100)
    recording.sample(spin, pid=200)
    recording.task(FORK, 200, 300)
    recording.sample(spin, pid=200)
    recording.task(FORK, 200, 300, misc=1 << 13)
    recording.sample(spin, pid=200)
    recording.sample(spin, pid=999)
    assert story(recording) == ["parent spin", "stranger whirl", "stranger [unknown]", ":999 [unknown]"]


def test_a_mapping_splits_the_one_that_it_lands_in(recording, calls):
    start, size = calls.symbols()["heavy"]
    recording.mmap("/nowhere", BASE + start, size)
    for name in "spin", "heavy", "light":
        recording.sample(BASE + calls.address(name))
    assert story(recording) == ["parent spin", "parent [unknown]", "parent light"]


def test_many_copies_of_one_program_each_at_its_own_address(calls):
    recording = Recording()
    calls.map_into(recording, 0, pid=1)
    template, heavy = recording.records.pop(), calls.address("heavy")
    start = int.from_bytes(template[16:24], "little")
    size, offset = (int.from_bytes(template[at : at + 8], "little") for at in (24, 32))
    for pid in range(1000, 1500):
        recording.mmap(calls.path, BASE + pid * 4096 + start, size, offset, pid=pid)
    for pid in list(range(1000, 1500)) * 2:
        recording.sample(BASE + pid * 4096 + heavy, pid=pid)
    assert counts(recording.save()) == {"heavy": 1000}


def test_records_are_applied_in_time_order_across_rounds(calls, other, spin):
    """One program replaces the other every 1,000 ns, and each CPU's records are stored apart, some a round late."""
    generator = random.Random(2)
    scratch, changes = Recording(), []
    for program in calls, other:
        program.map_into(scratch, BASE)
        changes.append(scratch.records.pop())
    recording, late, expected = Recording(), [], []
    for start in range(1000, 150000, 1000):
        buffers = [late, [], []]
        buffers[2].append(changes[start // 1000 % 2][:-8] + recording.pack("Q", start))
        late = []
        for time in range(start + 1, start + 1000, 3):
            scratch.sample(spin, time=time)
            generator.choice([buffers[1], buffers[2], late]).append(scratch.records.pop())
            expected.append(["spin", "whirl"][start // 1000 % 2])
        recording.records += sum(buffers, [])
        recording.round()
    recording.records += late
    assert [line.split()[1] for line in story(recording)] == expected
    assert counts("perf.data") == {name: expected.count(name) for name in ("spin", "whirl")}
