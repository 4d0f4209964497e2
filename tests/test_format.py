"""Each record, field and feature, from files that the tests write."""

import pytest
import specimens
import writer as w
from judge import check_script
from tools import counts, dump, folded, info, perfsift, save
from writer import Event, Recording, padded

both_orders = pytest.mark.parametrize("order", "<>")


@both_orders
def test_every_sample_field(order):
    (sample,) = dump(specimens.every_field(order).save(), "--type", "sample", "--bytes")
    no_simd = {"vector_words": 0, "predicate_words": 0, "vectors": [], "predicates": []}
    assert [sample[name] for name in ("event", "pid", "tid", "cpu", "id", "stream_id")] == [
        "everything",
        100,
        101,
        3,
        5,
        5,
    ]
    assert sample["fields"] == {
        "ip": "0x1000",
        "addr": "0x2000",
        "period": 6,
        "counters": {"time_enabled": 70, "time_running": 60, "values": [{"value": 50, "id": 5, "lost": 4}]},
        "callchain": ["0xfffffffffffffe00", "0x1000"],
        "raw": b"abcd".hex(),
        "branch_index": 9,
        "branches": [{"from": "0x10", "to": "0x20", "flags": "0x34012c1"}],
        "branch_counters": ["0x77"],
        "user_registers": {"abi": 2, "values": ["0xb", "0xc"], **no_simd},
        "user_stack_capacity": 16,
        "user_stack": {"size": 8, "bytes": b"stack du".hex()},
        "weight": 1,
        "weight2": 2,
        "weight3": 3,
        "data_src": "0x1e05080021",
        "transaction": "0xe",
        "intr_registers": {
            "abi": 6,
            "values": ["0x15"],
            "vector_words": 2,
            "predicate_words": 1,
            "vectors": ["0x1f", "0x20", "0x21", "0x22"],
            "predicates": ["0x23"],
        },
        "phys_addr": "0x5000",
        "cgroup": 16,
        "data_page_size": 4096,
        "code_page_size": 2 << 20,
        "aux": {"size": 8, "bytes": b"auxtrace".hex()},
    }
    assert info("perf.data")["events"][0]["attr"]["flags"] == "0x50020"
    assert perfsift("script", "-F", "brstack").out == " 0x10/0x20/M/-/-/300/CALL/SPEC_CORRECT_PATH \n"


@both_orders
def test_a_file_in_either_byte_order_reads_as_in_perf(perf612, order):
    assert (
        check_script(perf612, specimens.plain(30, order).save(), "--show-task-events", "-F", "-event").count("plain")
        == 32
    )


def values(fields):
    if isinstance(fields, (dict, list)):
        return " ".join(filter(None, map(values, fields.values() if isinstance(fields, dict) else fields)))
    return str(fields)


@both_orders
def test_every_record_type(order):
    records = dump(specimens.every_record(order).save())
    assert [f"{record['type']} {values(record['fields'])}".strip() for record in records] == [
        "MMAP 1 2 0x1000 0x2000 0x3000 /old",
        "LOST 1 2",
        "COMM 100 100 name",
        "EXIT 3 4 3 4 1000000003",
        "THROTTLE 1 2 3",
        "UNTHROTTLE 1 2 3",
        "FORK 3 4 3 4 1000000006",
        "READ 1 2 0 0 33 0 0",
        "MMAP2 100 100 0x1000 0x2000 0x0 0 0 0 0 010203 5 2 /new",
        "AUX 0x1 0x2 0x3",
        "ITRACE_START 1 2",
        "LOST_SAMPLES 9",
        "SWITCH",
        "SWITCH_CPU_WIDE 1 2",
        "NAMESPACES 1 2 4 5",
        "KSYMBOL 0x4000 16 1 0 bpf_prog",
        "BPF_EVENT 1 0 8 4142434445464748",
        "TEXT_POKE 0x4000 0102 030405",
        "CGROUP 6 /system",
        "AUX_OUTPUT_HW_ID 0x99",
        "CALLCHAIN_DEFERRED 4 0x10 0x20",
        "EVENT_TYPE 8 type",
        "BUILD_ID -1 abcd /file 2",
        "FINISHED_ROUND",
        "ID_INDEX 5 0 -1 7 8 9",
        "AUXTRACE_INFO 1 42",
        "AUXTRACE 16 0x0 0x1 2 3 -1 16",
        "AUXTRACE_ERROR 1 2 3 4 5 0x60 70 overflow 8 9",
        "THREAD_MAP 7 thread",
        "CPU_MAP 0 5 -1",
        "CPU_MAP 1 3",
        "CPU_MAP 40",
        "CPU_MAP -1 2 3 4",
        "STAT_CONFIG 3 2",
        "STAT 1 0 0 10 20 30",
        "STAT_ROUND 1 40",
        "TIME_CONV 1 2 3 0 0x0 0 0",
        "TIME_CONV 1 2 3 4 0x5 1 0",
        "FINISHED_INIT",
        "BPF_METADATA program key value",
        "SCHEDSTAT_CPU 1 2 17 3 4 5 6 7 8 9 10",
        "SCHEDSTAT_DOMAIN 1 2 15 0 " + values(list(range(36))),
        "SAMPLE 0x1000 1",
    ]
    assert [(record["pid"], record["time"]) for record in records[15:18]] == [(100, 77), (100, 78), (100, 79)]
    assert all(record["offset"] + record["size"] == after["offset"] for record, after in zip(records, records[1:]))
    assert perfsift("dump").out.count("\n") == len(records)


@both_orders
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_every_feature(order, form):
    found = info(save(form(specimens.every_feature(order))))
    assert found["complete"] and found["unknown_features"] == 0 and len(found["features"]) == 32
    assert found["topology"]["cpus"] == [
        {"core": core, "socket": socket, "die": die}
        for core, socket, die in [(0, 0, 0), (64, 0, 1), *[(-1, -1, -1)] * 3, (2, 1, 0)]
    ]
    names = list(found)
    assert {name: values(found[name]) for name in names[names.index("hostname") :] if name != "topology"} == {
        "hostname": "host",
        "os_release": "9.9",
        "perf_version": "9.9.perf",
        "arch": "s390x",
        "cpus_available": "6",
        "cpus_online": "3",
        "cpu_description": "a CPU",
        "cpu_id": "an id",
        "memory_kb": "1024",
        "command_line": "perf record",
        "numa_nodes": "2 100 50 0-1,5",
        "pmus": "4 cpu_core",
        "groups": "{anon_group} 0 1",
        "aux_index": "100 48",
        "caches": "2 64 1024 8 Unified 512K 0-1",
        "memory_block_size": str(1 << 27),
        "memory_nodes": "2 0xd 0x1",
        "clock_resolution_ns": "1",
        "bpf_programs": "1 7 4142434445464748 filter 0x4000 99",
        "btfs": "3 4",
        "compression_type": "1",
        "compression_level": "3",
        "compression_ratio": "7",
        "compression_buffer_size": "4096",
        "cpu_capabilities": "branches 32",
        "clock_id": "1",
        "wall_clock_ns": str(10**18),
        "reference_time": str(10**9),
        "hybrid_pmus": "cpu_atom 5",
        "pmu_capabilities": "branches 32 cpu_core",
        "schedstat_version": "17",
        "cpu_domains": "5 0 SMT 20 5",
        "elf_machine": "22",
        "elf_flags": "0x0",
        "cache_line_size": "256",
        "memory_ranges": "0x1000 0x2000 -1 1 2",
        "build_ids": f"-1 {bytes(range(1, 21)).hex()} /bin/true 2",
    }
    assert "\nhostname: host\n" in perfsift("info").out
    assert "#    2 [512M]: 0,2-3,64\n" in perfsift("script", "--header-only", "-I").out


@pytest.mark.parametrize("with_ids", [False, True])
def test_older_and_shorter_topologies(with_ids):
    r = Recording([Event(sample_type=w.BASIC | w.CPU)])
    r.features[w.NRCPUS] = r.pack("II", 2, 2)
    r.features[w.CPU_TOPOLOGY] = (
        r.strings(["0-1"]) + r.strings(["0", "1"]) + (r.pack("4i", 0, 0, 8, 0) if with_ids else b"")
    )
    r.sample(0x1000, cpu=4000)
    cpus = [{"core": core, "socket": 0, "die": -1} for core in (0, 8) if with_ids]
    assert info(r.save())["topology"] == {"sockets": ["0-1"], "dies": [], "cores": ["0", "1"], "cpus": cpus}
    assert counts("perf.data", "cpu") == {"4000": 1}


def test_an_event_update_changes_only_its_own_field():
    r = Recording([Event("first", w.BASIC | w.ID), Event("second", w.BASIC | w.ID, (2,))])
    expected = [{"name": name, "unit": None, "scale": 1, "cpus": []} for name in ("first", "second")]
    updates = [
        (0, "unit", "msec", padded("msec")),
        (1, "scale", 0.5, r.pack("d", 0.5)),
        (2, "name", "other", padded("other")),
    ]
    for kind, name, value, body in updates + [(3, "cpus", [1, 3], r.pack("4H", 0, 2, 1, 3))]:
        r.add(w.EVENT_UPDATE, r.words([kind, 2]) + body)
        expected[1][name] = value
        assert [{name: event.get(name) for name in expected[0]} for event in info(r.save())["events"]] == expected


def test_what_a_future_perf_adds_is_skipped_and_counted():
    r = Recording(attr_size=400)
    r.features.update({w.HOSTNAME: r.string("host"), 40: b"new", 200: b"newer", 20: r.pack("II", 2, 99)})
    for kind in 30, 100:
        r.sample(0x1000)
        r.add(kind, b"whatever" * 3)
    r.sample(0x1000)
    for content in r.as_file(), r.as_pipe():
        found = info(save(content))
        assert (found["samples"], found["complete"], found["hostname"]) == (3, True, "host")
        assert (found["unknown_records"], found["unknown_features"], found["records"]["UNKNOWN_100"]) == (2, 3, 1)
        assert "skipped 2 records of unknown type" in perfsift("report").err


@both_orders
def test_the_first_format(order):
    r = specimens.plain(5, order)
    r.attr_size = 64
    content = r.as_file()
    assert folded(
        save(b"PERFFILE" + r.pack("Q", 72) + content[16:72] + b"\xff" * 32 + content[104:]), "--weight", "samples"
    ).keys() == {"plain" + ";[unknown]" * depth for depth in (1, 2, 3)}


def test_a_32_bit_big_endian_feature_bitmap():
    r = Recording(order=">", features={w.HOSTNAME: Recording(order=">").string("host")})
    r.sample(0x1000)
    content = r.as_file()
    assert info(save(content[:72] + content[76:80] + content[72:76] + content[80:]))["hostname"] == "host"


def test_each_sample_is_traced_to_its_own_event_and_layout():
    layouts = [w.BASIC | w.IDENTIFIER | extra for extra in (0, w.CPU, w.ADDR | w.CALLCHAIN, w.ID | w.STREAM_ID)]
    r = Recording([Event(f"e{n}", layouts[n % 4], tuple(range(1000 - n * 50, 1050 - n * 50))) for n in range(10)])
    for n in range(10):
        r.comm(f"c{n}", event=n)
        for identifier in r.events[n].ids[: n + 1]:
            r.sample(0x1000, period=n, event=n, id=identifier)
    assert counts(r.save(), "event,comm", column="period") == {(f"e{n}", f"c{n}"): n * (n + 1) for n in range(10)}


def test_deferred_call_chains_are_joined_to_their_samples():
    text = perfsift("script", specimens.deferred().save(), "-F", "tid,ip").out
    assert [" ".join(sample.split()) for sample in text.strip().split("\n\n")] == [
        "100 f0 a b",
        "100 f0 a b",
        "100 f0",
        "101 f0 c",
        "102 f0",
    ]
    assert sum(folded("perf.data").values()) == 5


def test_a_group_sample_counts_what_each_member_gained(perf612):
    lines = check_script(perf612, specimens.group().save(), "-F", "period,event").split("\n")
    assert [" ".join(line.split()) for line in lines[:-1]] == [
        f"{period} {name}:"
        for period, name in [
            (100, "leader"),
            (5, "member"),
            (30, "leader"),
            (150, "leader"),
            (40, "leader"),
            (9, "member"),
        ]
    ]
    assert info("perf.data")["samples"] == 4


def test_a_guests_samples_never_get_the_hosts_names(calls):
    r = Recording()
    calls.map_into(r, 0)
    r.mmap("[guest.kernel.kallsyms]", 0, 2**40, mode=w.GUEST_KERNEL)
    for mode in w.USER, w.GUEST_KERNEL, 5:
        r.sample(calls.address("spin"), mode=mode)
    assert counts(r.save(), "dso,symbol").keys() == {
        ("calls", "spin"),
        ("[guest.kernel]", "[unknown]"),
        ("[guest]", "[unknown]"),
    }


def test_dump_in_file_and_time_order():
    r = Recording()
    for time in 30, 10, 20:
        r.sample(0x1000, time=time, tid=time)
    r.comm("late", time=15)
    assert [record["time"] for record in dump(r.save())] == [30, 10, 20, 15]
    assert [record["time"] for record in dump("perf.data", "--order", "time")] == [10, 15, 20, 30]
    assert [record["time"] for record in dump("perf.data", "--type", "PERF_RECORD_COMM,9", "--tid", "20")] == [20, 15]
