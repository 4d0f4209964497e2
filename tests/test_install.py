"""What `meson install` puts in place."""

import os
import re
from pathlib import Path

import pytest
from test_command import COMMANDS
from tools import PERFSIFT, ROOT, run, save

COMPLETE_IN_ZSH = """
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \\$fpath); autoload compinit; compinit -u -D"
zpty -w shell "perfsift() { echo \\"got \\$*.\\" }"
zpty -w shell $'perfsift sche\\ttimeh\\t--with-s\\t'
zpty -r shell shown '*got [^$]*.*'
print -r -- $shown
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", ROOT / "build", "--no-rebuild", "--destdir", root)
    return next(root.rglob("bin")).parent


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_a_program_links_through_pkg_config(prefix, kind):
    library = next(prefix.rglob("perfsift.pc")).parent.parent
    query = [
        "pkg-config",
        f"--define-variable=prefix={prefix}",
        "--cflags",
        "--libs",
        *["--static"] * (kind == "static"),
    ]
    flags = run(*query, "perfsift", env=os.environ | {"PKG_CONFIG_PATH": library / "pkgconfig"}).out
    flags = flags.replace("-lperfsift", "-l:libperfsift.a" if kind == "static" else f"-lperfsift -Wl,-rpath,{library}")
    run("gcc", ROOT / "examples/print_stacks.c", *flags.split(), "-o", "a")
    demo = [ROOT / "demo/perf.data", ROOT / "demo"]
    assert run("./a", *demo).out == run(ROOT / "build/print_stacks", *demo).out != ""
    assert ("libperfsift.so.0" in run("readelf", "-d", "a").out) == (kind == "shared")
    names = run("nm", "-g", "--defined-only", "-j", library / "libperfsift.a").out.split()
    assert len(names) > 10 and all(name.startswith("perfsift_") for name in names)


def test_the_manual_has_every_flag(prefix):
    pages = prefix / "share/man/man1"
    overview = run("man", "--warnings", "-l", pages / "perfsift.1")
    for command in COMMANDS:
        name = f"perfsift-{command.replace(' ', '-')}"
        page = run("man", "--warnings", "-l", pages / f"{name}.1", env=os.environ | {"LC_ALL": "C", "MANWIDTH": "200"})
        flags = re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", run(PERFSIFT, *command.split(), "--help").out)
        assert flags and all(flag in page.out for flag in flags) and not page.err
        assert name in overview.out.replace("\u2010", "-") and not overview.err
    assert next(prefix.rglob("perfsift-qemu.so")) and (prefix / "share/doc/perfsift/docs/commands.md").exists()


@pytest.mark.parametrize(
    "line, expected",
    [
        ("fl", "flame"),
        ("sched ", "latency timehist wakeups"),
        ("sched timehist -w --no-c", "--no-call-graph"),
        ("report p", ""),
    ],
)
def test_bash_completes(prefix, line, expected):
    words = " ".join(f"'{word}'" for word in ["perfsift", *line.split(" ")])
    script = f'COMP_WORDS=({words}); COMP_CWORD={line.count(" ") + 1}; _perfsift; echo "${{COMPREPLY[@]}}"'
    assert (
        run("bash", "-c", f"source {prefix}/share/bash-completion/completions/perfsift; {script}").out.strip()
        == expected
    )


def test_zsh_completes(prefix):
    script = Path(save(COMPLETE_IN_ZSH.encode(), "complete.zsh"))
    assert "got sched timehist --with-summary." in run("zsh", script, next(prefix.rglob("_perfsift")).parent).out
