"""Paths and helpers for the system tests. The fixtures are in conftest.py."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AAFL_BUILD_DIR", ROOT / "build"))
PROGRAMS = ROOT / "tests/system/programs"
ROADBLOCKS = ROOT / "tests/bench/roadblocks"
CONSTRUCTS = ROOT / "tests/bench/constructs"
TRACING = ROOT / "tests/bench/tracing.d"


def wait_for(condition, what, seconds=60, pause=0.05):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


def processes_of(workdir):
    """{pid: command line} of the live processes that a test started, known by their directory or environment."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            marked = f"SYSTEM_TEST_DIR={workdir}".encode() in (entry / "environ").read_bytes().split(b"\0")
            if marked or (entry / "cwd").readlink().is_relative_to(workdir):
                found[int(entry.name)] = (entry / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
        except OSError:
            continue
    found.pop(os.getpid(), None)
    return found


def assert_usage_error(result, *phrases):
    """Exit status 2, and one line on standard error that has each phrase."""
    assert result.returncode == 2, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


def goals_reached(program, directory):
    """The goals that a roadblock program, built with its driver, reports for the files in a directory."""
    runs = [
        subprocess.run([program, path], env={"ROADBLOCK_REPORT": "1"}, capture_output=True, text=True, timeout=60)
        for path in Path(directory).iterdir()
        if path.is_file()
    ]
    return {line.removeprefix("GOAL ") for run in runs for line in run.stdout.splitlines() if line.startswith("GOAL ")}


def opens_gate(target, path):
    """Whether the target, run by itself on the file, reports the goal "opened". Without "@@" the file is stdin."""
    command = [path if argument == "@@" else argument for argument in target]
    env = {"ROADBLOCK_REPORT": "1", "ASAN_OPTIONS": "detect_leaks=0"}
    with open(os.devnull if "@@" in target else path, "rb") as stdin:
        run = subprocess.run(command, stdin=stdin, env=env, cwd=path.parent, capture_output=True, timeout=60)
    return b"GOAL opened\n" in run.stdout


def tracing_sample(kind):
    """The bytes of one of the tracing benchmark's samples."""
    return subprocess.check_output([sys.executable, TRACING / "samples.py", kind])
