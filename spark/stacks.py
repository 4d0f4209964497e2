"""Runs perfsift on each recording, and writes a Parquet table with a row for each distinct stack in each.

    spark-submit stacks.py [--perfsift PATH] TABLE RECORDING_OR_PATTERN... [-- PERFSIFT_OPTIONS]

Every executor needs perfsift, and the recordings at the same paths.
"""

import argparse
import glob
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.functions import from_json

COLUMNS = "file string, host string, event string, comm string, dso string, symbol string, stack string, "
COLUMNS += "samples long, period long"
WRONG_USAGE, DAMAGED = 2, 3


def stacks_in(path: str, command: list[str], problems: Any) -> Iterator[tuple[str]]:
    with tempfile.TemporaryFile() as output:
        result = subprocess.run([*command, "-i", path], stdout=output, stderr=subprocess.PIPE)
        if result.returncode or result.stderr:
            problems.add({path: (result.returncode, result.stderr.decode(errors="replace"))})
        output.seek(0)
        if result.returncode in (0, DAMAGED):
            yield from ((line.decode(),) for line in output)


class Problems:
    """Keyed by file, so that a task which Spark runs again counts once."""

    def zero(self, value: dict[str, Any]) -> dict[str, Any]:
        return {}

    def addInPlace(self, known: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
        known.update(more)
        return known


def main(words: list[str]) -> int:
    end = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--perfsift", default="perfsift", help="the command, as the executors have it")
    parser.add_argument("table", help="where the table goes; it must not exist yet")
    parser.add_argument("recordings", nargs="+", help="files, or quoted patterns in which ** is any folders")
    arguments = parser.parse_args(words[:end])
    # A pattern that matches nothing is passed on, and so is reported like any missing file.
    matches = (path for pattern in arguments.recordings for path in glob.glob(pattern, recursive=True) or [pattern])
    paths = sorted({os.path.abspath(path) for path in matches})
    program = os.path.abspath(arguments.perfsift) if "/" in arguments.perfsift else arguments.perfsift
    command = [program, "export", "--format", "stacks", "-j", "1", *words[end + 1 :]]

    spark = SparkSession.builder.appName("perfsift").getOrCreate()
    problems = spark.sparkContext.accumulator({}, Problems())
    tasks = spark.sparkContext.parallelize(paths, min(len(paths), 4 * spark.sparkContext.defaultParallelism))
    lines = spark.createDataFrame(tasks.flatMap(lambda path: stacks_in(path, command, problems)), "line string")
    lines.select(from_json("line", COLUMNS).alias("row")).select("row.*").write.parquet(arguments.table)

    messages = (f"{path}: status {status}" if status < 0 else text for path, (status, text) in problems.value.items())
    print(*sorted({line for text in messages for line in text.splitlines()}), sep="\n", file=sys.stderr)
    statuses = [status for status, _ in problems.value.values() if status]
    if len(statuses) == len(paths) and DAMAGED not in statuses:
        return WRONG_USAGE if WRONG_USAGE in statuses else 1
    return DAMAGED if statuses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
