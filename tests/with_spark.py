"""The Spark job and its queries, with the real engines. `./dev spark` runs this."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

import pytest
from manual import run_examples
from tools import PERFSIFT, ROOT, run, save
from writer import HOSTNAME, Recording

ENGINES = Path(os.environ["PERFSIFT_ENGINES"])
ENVIRONMENT = {
    "PATH": f"{ENGINES}/bin:{os.environ['PATH']}",
    "JAVA_HOME": f"{ENGINES}/lib/jvm",
    "SPARK_LOCAL_IP": "127.0.0.1",
}
SQL = re.sub("(?m)^--.*", "", (ROOT / "spark/queries.sql").read_text())
QUERIES = [query for query in SQL.split(";\n") if query.strip()]
IN_SPARK = """
import csv, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.sql("CREATE TEMPORARY VIEW stacks USING parquet OPTIONS (path 'stacks')")
for number, query in enumerate(sys.argv[1:]):
    with open(f"{number}.csv", "w") as file:
        csv.writer(file).writerows(spark.sql(query).collect())
"""


def submit(*arguments, status=0):
    options = ["--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    return run("spark-submit", *options, *arguments, env=os.environ | ENVIRONMENT, status=status)


def in_duckdb(query, mode="-csv"):
    view = "CREATE VIEW stacks AS FROM 'stacks/*.parquet'"
    return run(ENGINES / "bin/duckdb", mode, "-noheader", "-c", f"{view}; {query}").out


def here(*arguments, **options):
    return run(PERFSIFT, *arguments, status=None, **options).out


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def test_the_totals_are_those_of_one_machine(recorded):
    os.makedirs("fleet/more")
    for name in "build", "python", "two events", "spaces":
        shutil.copy(recorded(name), "fleet/more" if " " in name else "fleet")
    other = Recording()
    other.features[HOSTNAME] = other.string("elsewhere")
    other.comm('a;"b\n')
    other.sample(0x1000, period=7)
    other.save("fleet/other.data")
    save(b"no recording", "fleet/bad.data")

    result = submit(ROOT / "spark/stacks.py", "--perfsift", PERFSIFT, "stacks", "fleet/**/*.data", status=3)
    assert "bad.data: not a perf recording" in result.err + result.out
    submit(save(IN_SPARK.encode(), "ask.py"), *QUERIES)
    answers = [rows(in_duckdb(query)) for query in QUERIES]
    assert len(answers) == 3 and answers == [rows(Path(f"{number}.csv").read_text()) for number in range(3)]

    report = rows(here("report", "fleet", "--sort", "dso,symbol", "--format", "csv"))[1:]
    assert answers[0] == sorted(report, key=lambda row: (-int(row[4]), row[:3]))[:20]
    hosts = rows(here("report", "fleet", "--sort", "host", "--format", "csv"))[1:]
    assert sorted(hosts) == sorted(
        rows(in_duckdb("SELECT event, host, sum(samples), sum(period) FROM stacks GROUP BY ALL"))
    )
    assert {host: float(share) > 1 for host, share in answers[1]} == {"elsewhere": False, os.uname().nodename: True}

    merged = in_duckdb(QUERIES[2], "-list").encode()
    assert here("export", "--folded-input", "-", input=merged) == here("export", "fleet", "--event", "cpu-clock") != ""
    total = sum(int(row[3]) for row in hosts if row[0] == "cpu-clock")
    assert (
        f"{total} samples</text>"
        in here("flame", save(merged, "fleet.folded"), "-o", "a.svg") + Path("a.svg").read_text()
    )


@pytest.mark.parametrize("options, status", [([], 1), (["--", "--frobnicate"], 2)])
def test_a_job_with_no_result_fails(options, status):
    submit(ROOT / "spark/stacks.py", "--perfsift", PERFSIFT, "stacks", "missing.data", *options, status=status)


def test_the_examples_of_the_manual_run(recorded):
    os.mkdir("fleet")
    shutil.copy(recorded("python"), "fleet")
    run_examples(ROOT / "docs/spark.md", **ENVIRONMENT)
    assert "_PyEval_EvalFrameDefault" in Path("flame.html").read_text()
