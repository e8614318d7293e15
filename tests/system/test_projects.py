"""Projects, as far as they can be tested without booting systemd; tests/package/test_operator.py does the rest."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from campaigns import Campaign
from database import start_solverd
from support import BUILD, ROOT, assert_usage_error, wait_for

HOOK = ["sh", "-c", 'echo "$AAFL_PROJECT $AAFL_FINDING_KIND $AAFL_FINDING_PATH [$LLM_API_KEY] $(cat)" >>"$0"']


@pytest.fixture
def crasher(compile_c, workdir):
    """The fuzz: section of a target that crashes at once."""
    (workdir / "seeds").mkdir()
    (workdir / "seeds/seed").write_text("sixteen bytes and a few more")
    return {"target": [str(compile_c("campaign_gates.c", "-O1", cc="afl-clang-fast"))], "seeds": str(workdir / "seeds")}


def write_project(workdir, **keys):
    (workdir / "etc/arenas.d").mkdir(exist_ok=True)
    (workdir / "etc/arenas.d/demo.yaml").write_text(json.dumps(keys))


def announced(workdir):
    path = workdir / "announced"
    return path.read_text().splitlines() if path.exists() else []


class Service:
    """A daemon that is started as systemd would, with what it tells its manager."""

    def __init__(self, aafl, program, *args):
        self.log = aafl.workdir / f"{program}-{len(aafl.started)}.log"
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.manager.bind(str(self.log.with_suffix(".socket")))
        self.manager.settimeout(60)
        self.told = set()
        env = {"NOTIFY_SOCKET": self.manager.getsockname(), "WATCHDOG_USEC": "600000000"}
        with open(self.log, "w") as log:
            env["AAFL_PROJECTS_DIR"] = str(aafl.workdir / "projects")
            self.process = aafl.start(*args, program=program, env=env, stderr=log)

    def tells(self, phrase):
        while not any(phrase in message for message in self.told):
            self.told.add(self.manager.recv(4096).decode())
        return self

    def logs(self, phrase):
        wait_for(lambda: phrase in self.log.read_text(), f'"{phrase}" in {self.log}')
        return self

    def reload(self):
        self.process.send_signal(signal.SIGHUP)
        return self


def test_campaign_as_a_service(aafl, workdir, crasher):
    write_project(workdir, fuzz={**crasher, "jobs": 1})
    (workdir / ".env").write_text("LOG_LEVEL=a target wrote this\n")
    Service(aafl, "aafl-database").tells("READY=1")
    solverd = Service(aafl, "aafl-solverd", "--project", "demo").tells("READY=1")
    stalld = Service(aafl, "aafl-stalld", "--project", "demo").tells("READY=1").tells("WATCHDOG=1").tells("in queue")
    stalld.logs("SIGABRT in ").logs(f", on {workdir}/projects/demo/out/")

    write_project(workdir, fuzz={**crasher, "jobs": 1, "stall_time": "soon"})
    stalld.reload().logs("keeping the old settings: ")
    write_project(workdir, fuzz={**crasher, "jobs": 2, "stall_time": 0.5})
    stalld.reload().logs("reloaded: MIN_STALL_TIME_SECONDS changed").logs("campaign's keys takes effect only at a restart")
    solverd.logs("solved ")

    (workdir / ".env").unlink()
    status = aafl.ok("status", "demo", "--json", env={"AAFL_PROJECTS_DIR": str(workdir / "projects")})
    assert json.loads(status.stdout)["stalls_detected"] > 0

    stalld.process.terminate()
    assert stalld.tells("STOPPING=1").process.wait(60) == 0
    write_project(workdir, fuzz={**crasher, "duration": 0.1})
    assert Service(aafl, "aafl-stalld", "--project", "demo").tells("READY=1").logs("is spent").process.wait(60) == 0


def test_a_service_waits_only_for_a_database_that_it_knows(aafl, workdir, crasher):
    def use(server):
        dsn = f"host={workdir}/{server}/postgres user=aafl dbname=postgres"
        write_project(workdir, fuzz={**crasher, "jobs": 1, "stall_time": 0.5}, settings={"POSTGRES_DSN": dsn})

    use("shared")
    server = start_solverd(aafl, workdir / "shared")
    for process in Service(aafl, "aafl-solverd", "--project", "demo").tells("READY=1").process, server:
        process.terminate()
        assert process.wait(60) == 0

    solverd, stalld = [
        Service(aafl, program, "--project", "demo").tells("READY=1").tells("waiting for the database")
        for program in ("aafl-solverd", "aafl-stalld")
    ]
    stalld.logs("trying again")
    assert all("correct it" not in daemon.logs("trying again").log.read_text() for daemon in (solverd, stalld))
    assert (workdir / "projects/demo/out/default/fuzzer_stats").exists()
    start_solverd(aafl, workdir / "shared")
    stalld.tells("in queue")
    solverd.logs("no language model")

    use("mistyped")
    assert Service(aafl, "aafl-solverd", "--project", "demo").tells("correct it").process.wait(60) == 2


def test_a_library_service_waits_for_the_database_of_the_host(aafl, workdir):
    (workdir / "library").mkdir()
    write_project(workdir, source=str(workdir / "library"), strategies=["high-value"], budget={"wall_clock_seconds": 60})
    stopped = Service(aafl, "aafl-harnessd", "--project", "demo").tells("READY=1").tells("waiting for the database")
    stopped.process.terminate()
    assert stopped.process.wait(60) == 0

    harnessd = Service(aafl, "aafl-harnessd", "--project", "demo").logs("trying again")
    Service(aafl, "aafl-database").tells("READY=1")
    harnessd.logs("no language model")


def test_service_says_why_it_cannot_start(aafl, workdir):
    write_project(workdir, fuzz={"target": "true"})
    for program, project, reason, status in [
        ("aafl-stalld", "other", "there is no project other", 2),
        ("aafl-stalld", "../demo", "cannot name a project", 2),
        ("aafl-harnessd", "demo", "has no library part", 2),
        ("aafl-solverd", "demo", "see systemctl status aafl-database.service", 1),
    ]:
        assert Service(aafl, program, "--project", project).tells(reason).process.wait(60) == status


def test_each_crash_is_announced_once(aafl, workdir, crasher):
    write_project(workdir, fuzz={**crasher, "jobs": 1, "name": "it's"}, on_finding=[*HOOK, str(workdir / "announced")])
    options = ["-a", "etc/arenas.d/demo.yaml", "-o", "out"]
    fuzz = aafl.start("fuzz", *options, "--fail-on-finding", env={"LLM_API_KEY": "secret", "LLM_MODEL_NAME": "off"})
    wait_for(lambda: announced(workdir), "a crash")
    fuzz.send_signal(signal.SIGINT)
    assert "finding" in fuzz.communicate(timeout=60)[1].splitlines()[-1] and fuzz.returncode == 3
    first = announced(workdir)
    project, kind, path, key, record = first[0].split(" ", 4)
    assert (project, kind, key, json.loads(record)["path"]) == ("it's", "SIGABRT", "[]", path)

    crashes = workdir / "out/default/crashes"
    shutil.copy(path, crashes / "id:000900,sig:06")
    (crashes / "id:000901,sig:11").write_text("found while aafl was away")
    attach = Campaign(aafl, "attach", "--set", f"AAFL_ON_FINDING=sh -c '{HOOK[2]}' announced")
    attach.wait(lambda: announced(workdir)[len(first) :], "the new crash")
    attach.stop()
    assert [line.split()[1] for line in announced(workdir)[len(first) :]] == ["SIGSEGV"]


def verdicts(result):
    return {line[8:].split(": ")[0].split(", ")[-1]: line for line in result.stdout.splitlines()}


def test_check_judges_an_arena(aafl, workdir, crasher):
    (workdir / "a.yaml").write_text(json.dumps({"fuzz": crasher}))
    assert {line.split()[0] for line in aafl.ok("check", "a.yaml").stdout.splitlines()} <= {"ok", "warning"}
    library = {"source": "missing", "strategies": "high-value", "budget": {"wall_clock_seconds": 9}}
    (workdir / "a.yaml").write_text(json.dumps({"fuzz": crasher, **library, "on_finding": ["./absent"]}))
    result = aafl.run("check", "-a", "a.yaml")
    assert_usage_error(result, "2 checks failed")
    assert f"on_finding cannot run {workdir}/absent" in verdicts(result)["fuzz"]
    assert f"cannot read {workdir}/missing" in verdicts(result)["library"]
    write_project(workdir, fuz={})
    assert "the nearest is fuzz" in verdicts(aafl.run("check"))["arena"]
    assert not (workdir / "afl_output").exists()


def test_check_says_what_the_host_lacks(aafl, workdir):
    kernel, programs = workdir / "kernel", workdir / "bin"
    (kernel / "yama").mkdir(parents=True)
    programs.mkdir()
    (kernel / "yama/ptrace_scope").write_text("2\n")
    (kernel / "core_pattern").write_text("|/usr/lib/systemd/systemd-coredump %P\n")
    (kernel / "unprivileged_userns_clone").write_text("0\n")
    for name, script in ("afl-fuzz", "echo afl-fuzz++3.14c"), ("bwrap", "exit 1"):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    view = ["--dev-bind", "/", "/", "--ro-bind", kernel, "/proc/sys/kernel"]
    env = {"PATH": f"{programs}:{os.environ['PATH']}"}
    result = aafl.run(*view, BUILD / "aafl", "check", program=shutil.which("bwrap"), env=env)
    assert_usage_error(result, "3 checks failed")
    lines = verdicts(result)
    assert re.match("FAILED .* put kernel.yama.ptrace_scope=1 ", lines["ptrace"])
    assert re.match("warning .* put kernel.core_pattern=core ", lines["core pattern"])
    assert re.match("FAILED .* version 3.14; install", lines["AFL++"])
    assert re.match("FAILED .* put kernel.unprivileged_userns_clone=1 ", lines["user namespaces"])


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_units_are_valid_and_confined(workdir):
    units = []
    for built in (BUILD / "systemd").glob("*.service"):
        units.append(workdir / built.name)
        units[-1].write_text(re.sub(r'="[^"]*/(aafl-\w+)"', rf'="{BUILD}/\1"', built.read_text()))
    assert len(units) == len(list((ROOT / "systemd").glob("*.service.in")))
    verify = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)
    assert verify.returncode == 0 and "aafl" not in verify.stderr, verify.stderr
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=30", *units], check=True)


def test_packages_and_pages_agree_with_the_source(aafl):
    version = aafl.ok("--version").stdout.split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"aafl ({version}) ")
    assert re.search(r"^Version: +(.*)", (ROOT / "rpm/aafl.spec").read_text(), re.M)[1] == version
    message_id = re.search(r'JOURNAL_FINDING_ID "(\w+)"', (ROOT / "src/common/service/journal.h").read_text())[1]
    for path in "systemd/aafl.catalog", "man/aafl@.service.8":
        assert message_id in (ROOT / path).read_text()


@pytest.mark.parametrize(
    "line, expected",
    [("ch", "check"), ("fuzz --fail", "--fail-on-finding"), ("grant d", "demo"), ("fuzz -- target --fail", "")],
)
def test_completion(aafl, workdir, line, expected):
    write_project(workdir)
    script = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _aafl "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"'
    words = [ROOT / "etc/completion/aafl", BUILD / "aafl", *line.split()]
    assert aafl.ok("-c", script, *words, program="/bin/bash").stdout.strip() == expected
