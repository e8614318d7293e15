"""Helpers for the tests that run afl-fuzz."""

import functools
import json
import os
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from support import processes_of, wait_for

SEED = b"seed" + b"." * 28
ALL_GATES = {"gate 1", "gate 2", "gate 3"}
PF_FORKNOEXEC = 0x40
AFL_ENV = {
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_NO_UI": "1",
}


@functools.cache
def afl_version():
    """404 for 4.04c."""
    usage = subprocess.run(["afl-fuzz", "-h"], capture_output=True, text=True).stdout
    return int("".join(re.search(r"\+\+(\d+)\.(\d+)", usage).groups()))


def build_gates(compile_c, *flags, **options):
    return compile_c("campaign_gates.c", "-O1", "-g", *flags, cc="afl-clang-fast", **options)


def passing_input(gates, tail=b""):
    """An input that passes so many gates of campaign_gates.c, with no salt."""
    words = [key * pow(0x9E3779B1, -1, 2**32) % 2**32 for key in (0x11223344, 0x55667788, 0x19AABBCC)]
    return b"pass" + struct.pack("<3I", *words[:gates], *[0] * (3 - gates)) + tail


def write_seeds(workdir, content=SEED):
    (workdir / "seeds").mkdir(exist_ok=True)
    (workdir / "seeds/seed").write_bytes(content)
    return workdir / "seeds"


def contents(directory):
    """{name: bytes} of a queue or crashes directory, in which afl-fuzz may be at work."""
    found = {}
    for path in Path(directory).glob("id:*"):
        try:
            found[path.name] = path.read_bytes()
        except FileNotFoundError:
            continue
    return found


def gates_passed(program, directory, **options):
    inputs = contents(directory).values()
    runs = [subprocess.run([program], input=data, capture_output=True, **options) for data in inputs]
    return {line for run in runs for line in run.stdout.decode().splitlines()}


def stats_of(instance):
    lines = (instance / "fuzzer_stats").read_text().splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def program_of(pid):
    """None for a process that has ended, or that has only its parent's name because it has yet to call exec."""
    try:
        flags = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6])
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return None
    return None if flags & PF_FORKNOEXEC else Path(os.fsdecode(command.partition(b"\0")[0])).name


def pids_named(workdir, name):
    """The test's own processes that were started as this program."""
    return [pid for pid in processes_of(workdir) if program_of(pid) == name]


def start_afl_fuzz(aafl, *args, env=None, **options):
    """afl-fuzz as a user runs it. The reaper is for the processes that it leaves behind."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    return aafl.start("afl-fuzz", *args, program="aafl-reaper", env={**AFL_ENV, **(env or {})}, **options)


def install_afl(directory):
    """Another installation of AFL++. Its afl-showmap leaves the file `ran` beside it."""
    directory.mkdir()
    shutil.copy(shutil.which("afl-fuzz"), directory)
    script = directory / "afl-showmap"
    script.write_text(f'#!/bin/sh\ntouch "{directory}/ran"\nexec "{shutil.which("afl-showmap")}" "$@"\n')
    script.chmod(0o755)
    return directory


class Campaign:
    """aafl fuzz or aafl attach, running in the background."""

    def __init__(self, aafl, command, *args, output="out", env=None, **how):
        self.aafl = aafl
        self.out = aafl.workdir / output
        self.queue = self.out / "default/queue"
        self.logs = aafl.workdir / f"logs-{len(aafl.started)}"
        self.logs.mkdir()
        os.chown(self.logs, how.get("user", -1), -1)
        with (self.logs / "console").open("w") as console:
            options = ["-o", output, "--log-dir", self.logs, "--log-level", "debug"]
            self.process = aafl.start(command, *options, *args, env=env, stdout=console, stderr=console, **how)

    def console(self):
        return (self.logs / "console").read_text(errors="replace")

    def events(self, name):
        log = self.logs / "aafl-stalld.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [record for record in map(json.loads, lines) if record.get("event") == name]

    def wait(self, condition, what, seconds=60):
        def alive_and_true():
            assert self.process.poll() is None, "aafl has ended"
            return condition()

        try:
            return wait_for(alive_and_true, what, seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.console()}") from None

    def wait_for_events(self, name, count=1, seconds=60):
        self.wait(lambda: len(self.events(name)) >= count, f"{count} events of the kind {name}", seconds)
        return self.events(name)

    def wait_for_text(self, text, count=1):
        self.wait(lambda: self.console().count(text) >= count, text)

    def status(self):
        return json.loads(self.aafl.ok("status", "-o", self.out, "--json").stdout)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        assert self.process.wait(timeout=60) == 0, self.console()
        return self.console()
