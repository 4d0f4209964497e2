"""`annotate`, judged by objdump, addr2line and perf."""

import collections
import os
import re
import shutil
from pathlib import Path

import pytest
from tools import WORKLOADS, compile_program, perfsift, record, run
from writer import Recording

BASE = 0x550000000000


def instructions(text):
    found = re.findall(r"(?m)^ +(?:[\d.]+% +(\d+))? +([0-9a-f]+):  (.*)$", text.split("By instruction")[1])
    return {int(address, 16): (int(count or 0), assembly) for count, address, assembly in found}


def test_the_counts_are_those_of_perf_and_addr2line():
    program = compile_program(
        Path(shutil.copy2(WORKLOADS / "inlined.c", ".")).resolve(), "inlined", "-O2", "-g", "-no-pie"
    )
    printed = run("perf", "script", "-F", "ip,sym", "-i", record("perf.data", program.path)).out
    expected = collections.Counter(int(ip, 16) for ip in re.findall(r"(?m)(\w+) outer$", printed))
    text = perfsift("annotate", "outer").out
    assert {address: count for address, (count, _) in instructions(text).items() if count} == expected != {}
    lines = collections.Counter()
    for address, count in expected.items():
        lines[re.search(r"inlined.c:\d+", run("addr2line", "-e", program.path, hex(address)).out)[0]] += count
    assert {
        line: int(count) for count, line in re.findall(r"(\d+)  (inlined.c:\d+)", text.split("By instr")[0])
    } == lines
    assert "inlined.c:13  total += (long)i * i;" in text
    os.utime("inlined.c", (2**32, 2**32))
    assert "total +=" not in perfsift("annotate", "outer").out
    assert "no sample of cpu-clock" in perfsift("annotate", "nowhere", status=1).err


@pytest.mark.parametrize("prefix", ["", "aarch64-linux-gnu-"])
def test_the_instructions_are_those_of_objdump(prefix):
    program, recording = compile_program("switches.c", "a", "-O2", compiler=f"{prefix}gcc"), Recording()
    program.map_into(recording, BASE)
    recording.sample(BASE + program.address("main"))
    found = instructions(perfsift("annotate", "main", recording.save()).out)
    listing = run(f"{prefix}objdump", "-d", "--no-show-raw-insn", "--disassemble=main", program.path).out
    expected = {int(address, 16): name for address, name in re.findall(r"(?m)^ +(\w+):\t(\w+)", listing)}
    assert list(found) == list(expected) and all(found[at][1].startswith(name) for at, name in expected.items())
    assert any(assembly.endswith(" <run_steps>") for _, assembly in found.values())


def test_names_and_source_lines_stay_text():
    name = '</script>\x1b[2J;\n"\udce9'
    Path("a\x1b.c").write_text("int callee(void) { return 1; }\nint main(void) { return callee(); /* \x1b[2J */ }\n")
    program, recording = compile_program(Path("a\x1b.c").resolve(), "a", "-g"), Recording()
    main, callee = program.address("main"), program.address("callee")
    run("objcopy", "--redefine-sym", f"callee={name}", program.path)
    program.map_into(recording, BASE)
    recording.sample(BASE + main)
    recording.sample(BASE + callee)
    recording.save()
    for text in perfsift("annotate", "main").out, perfsift("annotate", name).out:
        assert "\x1b" not in text and '</script>\\x1b[2J;\\x0a"\udce9' in text and "a\\x1b.c:" in text
