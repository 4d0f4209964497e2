"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest
from manual import blocks_of, run_examples
from profiles import LLVM
from tools import PERFSIFT, ROOT, can_record, compile_program, require, run, save

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def make_trace(counted):
    """A recording with a trace, and the files that --raw-pt is given."""
    run(PERFSIFT, "run", "--emulate", "-o", "traced.data", counted.path, "threads", "1")
    shutil.copy(compile_program("server.c", "libfoo.so", "-shared", "-fPIC").path, "rom.bin")
    save(bytes.fromhex("0282" * 8 + "0223"), "trace.bin")
    return "traced.data"


# `./dev spark` runs those of spark.md.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sh") and page.stem != "spark"], ids=lambda page: page.stem
)
def test_the_examples_run(page, counted):
    if "sched:" in "".join(blocks_of(page, "sh")):
        require(can_record("sched:sched_switch"), "the right to trace")
    if page.stem == "compiler-profiles":
        require(LLVM.exists(), "llvm-bolt 22")
    run_examples(page, make_trace(counted) if page.stem == "intel-pt" else None)


def anchors_of(path):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"(?m)^#+ (.*)", path.read_text())
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = Path(page.parent, target) if target else page
        assert path.exists() and (not anchor or anchor in anchors_of(path)), f"{target}#{anchor}"
