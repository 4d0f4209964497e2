import os
import shutil

import pytest

pytest.register_assert_rewrite("tools", "judge", "traces")

import tools  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """perf keeps its cache of binaries in the home directory."""
    os.environ["HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["UBSAN_OPTIONS"] = "halt_on_error=1"
    os.environ["LSAN_OPTIONS"] = f"print_suppressions=0:suppressions={tools.ROOT}/tests/leaks.supp"
    for name in "DEBUGINFOD_URLS", "PERF_BUILDID_DIR":
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def calls(tmp_path_factory):
    return tools.compile_program("calls.c", tmp_path_factory.mktemp("calls") / "calls")


@pytest.fixture(scope="session")
def perf612():
    tools.require(tools.PERF_612.exists(), "perf 6.12, which `./dev judge` builds")
    return tools.PERF_612


@pytest.fixture(scope="session", params=["system", "6.12"])
def perf(request):
    return "perf" if request.param == "system" else request.getfixturevalue("perf612")


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, calls):
    """Records each workload when it is first asked for by name."""
    directory = tmp_path_factory.mktemp("recordings")
    spaced = shutil.copy(calls.path, directory / "a name with spaces")
    build = [tools.WORKLOADS / "build.sh", directory / "objects", "2"]
    workloads = {
        "build": ["-g", "-F", "2000", *build],
        "flat build": ["--sample-cpu", "-F", "10000", *build],
        "python": ["-g", tools.PYTHON, tools.WORKLOADS / "busy.py", "0.4"],
        "node": ["-g", "node", "--perf-basic-prof", tools.WORKLOADS / "busy.js", "0.4"],
        "two events": ["-e", "page-faults/period=5/", "-g", tools.PYTHON, tools.WORKLOADS / "busy.py", "0.2"],
        "spaces": ["-g", "--sample-cpu", "-F", "10000", spaced],
    }

    def get(name):
        path = directory / f"{name}.data"
        return path if path.exists() else tools.record(path, *workloads[name], cwd=directory)

    return get


@pytest.fixture(params=["build", "flat build", "python", "node", "two events", "spaces"])
def workload(request, recorded):
    return recorded(request.param)


@pytest.fixture(scope="session")
def counted(tmp_path_factory):
    return tools.compile_program(
        "counted.c", tmp_path_factory.mktemp("counted") / "counted", "-O2", "-g", "-D_GNU_SOURCE"
    )


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tools.compile_program("encode.c", tmp_path_factory.mktemp("encode") / "encode", "-lipt").path


@pytest.fixture(scope="session")
def waits(tmp_path_factory):
    tools.require(tools.can_record("sched:sched_switch"), "the right to trace")
    return tools.compile_program("waits.c", tmp_path_factory.mktemp("waits") / "waits", "-g", "-D_GNU_SOURCE").path
