"""Runs the shell examples of a page, one after another, among the files that they speak of."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tools import PERFSIFT, ROOT, WORKLOADS, compile_program, perf_record, record, run, save

# Nothing outside the folder is changed, and no process is attached to but our own.
PRELUDE = """set -eo pipefail
less() { cat; }
perf() { [[ $1 == record ]] && shift && command $PERF_RECORD "$@"; }
pidof() { ./server long >/dev/null 2>&1 & sleep 0.2; echo $!; }
sudo() { if [[ $1 == meson ]]; then "$@" --no-rebuild --destdir "$PWD/root"; fi; }
pkg-config() { PKG_CONFIG_SYSROOT_DIR=$PWD/root command pkg-config "$1" "$2" "$(find root -name "$3.pc")"; }
"""


def blocks_of(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def run_examples(page, recording=None, **environment):
    for name in "build", "demo", "examples", "include", "spark", "tests":
        os.symlink(ROOT / name, name)
    Path(save(b"#!/bin/sh\n", "dev")).chmod(0o755)
    shutil.copy(WORKLOADS / "server.c", "program.c")
    shutil.copy(compile_program("server.c", "program", "-g", "-Wl,-q").path, "server")
    record("old.data", "-g", "./program")
    shutil.copy(recording or "old.data", "perf.data")
    save("".join(blocks_of(page, "c")).encode(), "words.c")
    environment = os.environ | environment | {"PERF_RECORD": " ".join(perf_record())}
    environment["PATH"] = f"{PERFSIFT.parent}:{environment['PATH']}"
    # Into a pipe, perf record would write its recording.
    script = PRELUDE + "exec >printed\n" + "".join(blocks_of(page, "sh"))
    run("bash", "-xc", script, env=environment, stdin=subprocess.DEVNULL)
