"""An operator's life with the Debian package, in one booted root. The tests build on each other, in this order.

AAFL_DEB names the package, and AAFL_SUITE the Debian that it is for. AAFL_ROOT may name a root to copy, which saves
making and filling a fresh one.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from machine import Machine
from models import KEY, StandIn, in_turn
from support import PROGRAMS, ROADBLOCKS, ROOT
from test_consulting import RIGHT, SEED

FINDING = "5d1c0e7ab3f44f6c9a82c41e96b7d203"
DEMO = """fuzz:
  target: [/opt/gate/target, "@@"]
  seeds: /opt/gate/seeds
  stall_time: 2s
model: off
"""


def make_root(root, deb):
    if "AAFL_ROOT" in os.environ:
        subprocess.run(["cp", "-a", os.environ["AAFL_ROOT"], root], check=True)
        shutil.copy(deb, root / "root")
        return
    # Only downloads, since the booted root has no network.
    fetch = f"apt-get -qq install --download-only --no-install-recommends /root/{deb.name}"
    hooks = [f"--customize-hook=copy-in {deb} /root", f'--customize-hook=chroot "$1" {fetch}']
    options = ["--include=systemd,systemd-sysv,dbus", "--skip=cleanup/apt", *hooks]
    subprocess.run([ROOT / "tests/debian/make-root", os.environ["AAFL_SUITE"], root, *options], check=True)


@pytest.fixture(scope="module")
def host():
    assert os.geteuid() == 0, "booting a root needs root"
    with tempfile.TemporaryDirectory(prefix="aafl-operator-") as directory:
        machine = Machine(Path(directory) / "root")
        make_root(machine.root, Path(os.environ["AAFL_DEB"]).resolve())
        shutil.copytree(ROADBLOCKS, machine.root / "opt/roadblocks")
        shutil.copytree(PROGRAMS, machine.root / "opt/programs")
        machine.boot()
        yield machine
        print(machine.run("journalctl -p info -u 'aafl*'").stdout)
        machine.power_off()


def arena(host, project, text):
    host.write(f"/etc/aafl/arenas.d/{project}.yaml", text)


def journal(host, project, phrase=""):
    """By the documented command."""
    lines = host.ok(f"journalctl --sync; journalctl -u 'aafl*@{project}.service' -o json --all").splitlines()
    return [entry for entry in map(json.loads, lines) if phrase in str(entry["MESSAGE"])]


def await_entry(host, project, phrase, seconds=120):
    return host.await_(lambda: journal(host, project, phrase), f'"{phrase}" in the journal', seconds)[0]


def await_state(host, unit, state):
    host.await_(lambda: host.show(unit, "ActiveState") == state, f"{unit} to be {state}", seconds=240)


def running(host):
    listing = host.ok("systemctl list-units --plain --no-legend --state=active,activating,deactivating 'aafl*.service'")
    return {line.split()[0].removesuffix(".service") for line in listing.splitlines()}


def pids(host, *units):
    return [host.show(unit, "MainPID") for unit in units]


def processes(host, name, mark="."):
    """The directories in /proc of those with that name, and with the mark in their command line or cgroup."""
    script = f"for p in /proc/[0-9]*; do [[ $(<$p/comm) == {name} ]] && grep -qs '{mark}' $p/cmdline $p/cgroup && echo $p; done"
    return set(host.run(f"set +e; {script}").stdout.split())


def goals(host, queue):
    return host.ok(f"ROADBLOCK_REPORT=1 find {queue} -maxdepth 1 -type f -exec /opt/gate/target {{}} ';'")


def solved(host, project):
    return json.loads(host.ok(f"aafl status {project} --json"))["stalls_solved"]


def exposure(host, unit):
    return float(re.search(r"exposure level for \S+ ([\d.]+)", host.ok(f"systemd-analyze security {unit}"))[1])


DEMO_UNITS = ["aafl@demo", "aafl-stalld@demo", "aafl-solverd@demo", "aafl-database"]


def test_install(host):
    host.ok("cd /root; apt install -y --no-install-recommends ./aafl_*.deb")
    assert host.ok("id -un aafl") == "aafl"
    assert running(host) == set()
    host.ok("aafl check")
    host.ok(
        """mkdir /opt/gate; cd /opt/roadblocks; cp -r seeds/arith_linear /opt/gate/seeds
        afl-clang-fast -O2 -I. targets/arith_linear.c driver.c -o /opt/gate/target"""
    )


def test_gate_is_solved(host):
    arena(host, "demo", DEMO + "settings: {QUICK_PASS: 'no'}\n")  # it would leave the solver's unit nothing to do
    host.write("/etc/credstore/aafl.LLM_API_KEY", KEY, 0o600)
    host.ok("aafl check demo; systemctl start aafl@demo")
    assert running(host) == set(DEMO_UNITS)
    entry = await_entry(host, "demo", "solved ")
    assert (entry["PRIORITY"], entry["AAFL_PROJECT"], entry["SYSLOG_IDENTIFIER"]) == ("6", "demo", "aafl-solverd")
    assert entry["AAFL_BLOCKER"]
    await_entry(host, "demo", "the fuzzer imported the solution")
    host.await_(lambda: "audited" in goals(host, "/var/lib/aafl/demo/out/default/queue"), "the last gate")
    assert solved(host, "demo") > 0
    host.await_(lambda: re.search(r"^fuzz: .* [1-9]\d* injected", host.show("aafl@demo", "StatusText")), "its status")


def test_units_are_confined_and_watched(host):
    for unit in [*DEMO_UNITS, "aafl-harnessd@x", "aafl-attach-stalld@x", "aafl-attach-solverd@x", "aafl-solverd"]:
        print(unit, exposure(host, unit))
        assert exposure(host, unit) <= 3.0
    for unit in DEMO_UNITS:
        assert host.show(unit, "WatchdogTimestampMonotonic") != "0"
    assert [host.show(unit, "User") for unit in DEMO_UNITS[1:]] == ["aafl"] * 3


def test_target_sees_no_key_and_no_database(host):
    key, socket = "/run/credentials/aafl-stalld@demo.service/LLM_API_KEY", "/var/lib/aafl/.aafl/postgres/.s.PGSQL.5432"
    daemon, target = f"/proc/{pids(host, 'aafl-stalld@demo')[0]}", min(processes(host, "afl-fuzz"))
    assert host.ok(f"test -S {daemon}/root{socket}; cat {daemon}/root{key}") == KEY
    host.ok(f"test -e {target}/root/opt/gate/target; test ! -e {target}/root{key}; test ! -e {target}/root{socket}")
    assert KEY not in host.ok(f"cat {target}/environ")


def test_one_that_crashes_restarts_alone(host):
    fuzzers = processes(host, "afl-fuzz") - processes(host, "afl-fuzz", "/behind")
    for unit in DEMO_UNITS:
        others = [other for other in DEMO_UNITS if other != unit]
        (old,), before = pids(host, unit), pids(host, *others)
        host.ok(f"kill -KILL {old}")
        host.await_(lambda: pids(host, unit)[0] not in (old, "0"), f"{unit} to restart")
        await_state(host, unit, "active")
        assert pids(host, *others) == before
    assert fuzzers and fuzzers <= processes(host, "afl-fuzz")
    host.ok(f"touch {min(fuzzers)}/root/tmp/still-there")
    assert not processes(host, "postgres", "aafl-s")


def test_reload(host):
    before = pids(host, *DEMO_UNITS)
    arena(host, "demo", DEMO + "settings: {LOG_LEVEL: DEBUG}\n")
    host.ok("systemctl reload aafl@demo")
    host.await_(lambda: len(journal(host, "demo", "reloaded: LOG_LEVEL changed")) == 2, "both daemons to reload")

    arena(host, "demo", DEMO + "settings: {LOG_LEVEL: INFO, Z3_TIMEOUT_SECONDS: soon}\n")
    assert host.run("systemctl reload aafl@demo").returncode != 0
    assert "demo.yaml:6" in await_entry(host, "demo", "keeping the old settings")["MESSAGE"]
    arena(host, "demo", DEMO.replace("off", "novel") + "settings: {LLM_API_PROVIDER: local}\n")
    assert host.run("systemctl reload aafl@demo").returncode != 0
    count = len(journal(host, "demo"))
    host.await_(lambda: any(entry["PRIORITY"] == "7" for entry in journal(host, "demo")[count:]), "the old level")
    arena(host, "demo", DEMO)
    host.ok("systemctl reload aafl@demo")
    assert pids(host, *DEMO_UNITS) == before


def test_failed_start_is_reported(host):
    arena(host, "broken", DEMO.replace("gate/target", "gate/missing"))
    for project, reason in ("broken", "/opt/gate/missing does not exist"), ("absent", "there is no project absent"):
        assert host.run(f"systemctl start aafl@{project}").returncode != 0
        assert host.show(f"aafl@{project}", "ActiveState") == "failed"
        assert reason in host.show(f"aafl@{project}", "StatusText")
    assert running(host) == set(DEMO_UNITS)
    host.ok("rm /etc/aafl/arenas.d/broken.yaml")


def test_reboot(host):
    known = solved(host, "demo")
    host.ok("systemctl enable aafl@demo")
    host.power_off()
    host.boot()
    assert running(host) == set(DEMO_UNITS)
    assert solved(host, "demo") >= known
    await_entry(host, "demo", "resuming from the queue")
    assert "not properly shut down" not in host.ok("tail -n 5 /var/lib/aafl/.aafl/postgres/log")
    host.ok("systemctl stop aafl@demo")
    assert running(host) == {"aafl-database"} and not processes(host, "afl-fuzz")


def test_start_waits_for_a_known_database(host):
    server = "systemd-run --unit=server --uid=aafl -E AAFL_STATE_DIR=/var/lib/aafl/server aafl-solverd --output /var/empty"
    dsn = "host=/var/lib/aafl/server/postgres user=aafl dbname=postgres"
    arena(host, "far", f"{DEMO}settings: {{POSTGRES_DSN: {dsn}}}\n")
    host.ok("install -d -o aafl /var/lib/aafl/server")
    assert host.run("systemctl start aafl@far").returncode != 0
    host.ok(server)
    host.await_(lambda: host.run("systemctl start aafl@far").returncode == 0, "a start beside the database")
    host.ok("systemctl stop aafl@far; systemctl stop server; systemctl start aafl@far")
    host.await_(lambda: "waiting for the database" in host.show("aafl@far", "StatusText"), "it to say why it waits")
    host.await_(lambda: processes(host, "afl-fuzz"), "afl-fuzz to run meanwhile")
    host.ok(server)
    host.await_(lambda: "in queue" in host.show("aafl@far", "StatusText"), "it to work again")
    host.ok("systemctl stop aafl@far; systemctl stop server; rm /etc/aafl/arenas.d/far.yaml")


def test_library_and_campaign_spend_their_budgets(host):
    host.write("/opt/notify", '#!/bin/sh\necho "$AAFL_PROJECT $AAFL_FINDING_PATH" >>notified\n', 0o755)
    host.ok(
        """cd /opt; afl-clang-fast -O1 -Iroadblocks programs/campaign_gates.c -o crasher
        mkdir crasher-seeds; echo sixteen bytes and more >crasher-seeds/seed"""
    )
    arena(
        host,
        "both",
        """fuzz: {target: [/opt/crasher], seeds: /opt/crasher-seeds, jobs: 1, duration: 15s}
source: /opt/programs/libraries/ledger
strategies: [high-value]
budget: {wall_clock_seconds: 90}
model: off
on_finding: [/opt/notify]
""",
    )
    host.ok("aafl check both; systemctl start aafl@both")
    assert running(host) >= {"aafl-stalld@both", "aafl-solverd@both", "aafl-harnessd@both"}
    assert await_entry(host, "both", "admitted ")["AAFL_HARNESS"]
    await_state(host, "aafl@both", "inactive")
    assert host.show("aafl@both", "Result") == "success" and running(host) == {"aafl-database"}
    host.ok("test -s /var/lib/aafl/both/results/report.json")

    lines = host.ok(f"journalctl -o json MESSAGE_ID={FINDING} AAFL_PROJECT=both").splitlines()
    findings = list(map(json.loads, lines))
    assert "aafl-stalld" in {entry["SYSLOG_IDENTIFIER"] for entry in findings}
    notified = host.ok("cat /var/lib/aafl/both/notified").splitlines()
    assert sorted(notified) == sorted(f"both {entry['AAFL_PATH']}" for entry in findings)
    assert "has a new finding" in host.ok(f"journalctl -x MESSAGE_ID={FINDING}")

    host.ok("systemctl start aafl@both")
    await_state(host, "aafl@both", "inactive")
    assert host.show("aafl@both", "Result") == "success"
    assert journal(host, "both", "raise it to go on")


def test_model_is_asked_with_the_credential(host):
    host.ok("mkdir -p /opt/phrase/seeds; cd /opt; afl-clang-fast -O1 -g -Iroadblocks programs/passphrase.c -o phrase/target")
    (host.root / "opt/phrase/seeds/seed").write_bytes(SEED)
    with host.on_its_loopback(lambda: StandIn(in_turn(RIGHT))) as model:
        settings = {"LLM_API_PROVIDER": "openai", "LLM_BASE_URL": model.env["LLM_BASE_URL"], "K_VOTE_COUNT": 1}
        fuzz = {"target": ["/opt/phrase/target", "@@"], "seeds": "/opt/phrase/seeds", "stall_time": "2s"}
        arena(host, "asks", json.dumps({"fuzz": fuzz, "settings": settings}))
        assert "--model asks it" in host.ok("aafl check asks; systemctl start aafl@asks")
        await_entry(host, "asks", ": model", seconds=300)
        host.ok("systemctl stop aafl@asks")
    assert model.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(journal(host, "asks"))


@pytest.mark.parametrize("user, home", [("alice", "/home/alice"), ("root", "/root")])
def test_joining_another_users_campaign(host, user, home):
    out = shlex.quote(f'{home}/gate/100% "out"')
    options = "AFL_SYNC_TIME=1 AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1"
    host.ok(
        f"""id {user} || useradd -m {user}; cp -r /opt/gate {home}; chown -R {user}: {home}; chmod 700 {home}
        systemd-run -u campaign-{user} -p User={user} -p WorkingDirectory={home}/gate \
            env {options} afl-fuzz -i seeds -o {out} -- ./target @@"""
    )
    host.await_(lambda: host.run(f"test -s {out}/default/fuzzer_stats").returncode == 0, "afl-fuzz")
    project, fuzzer = f"of-{user}", pids(host, f"campaign-{user}")
    arena(host, project, f"attach: {{output: {out}, stall_time: 2s}}\nmodel: off\nsettings: {{QUICK_PASS: 'no'}}\n")
    assert host.run(f"systemctl start aafl@{project}").returncode != 0
    assert f"aafl grant {project}" in host.show(f"aafl@{project}", "StatusText")

    check = host.run(f"aafl check {project}")
    assert check.returncode == 2
    host.ok(re.search(r"run: (aafl grant \S+)", check.stdout)[1])
    host.ok(f"aafl check {project}; systemctl start aafl@{project}")
    await_entry(host, project, "solved ")
    host.await_(lambda: "balanced" in goals(host, f"{out}/default/queue"), "an import", seconds=240)
    assert solved(host, project) > 0
    unit = f"aafl-attach-solverd@{project}"
    print(unit, exposure(host, unit))
    if user != "root":
        assert exposure(host, unit) <= 3.0
        host.ok(f"test ! -e /proc/{pids(host, unit)[0]}/root/run/credentials/{unit}.service/LLM_API_KEY")
    host.ok(f"systemctl stop aafl@{project}")
    assert pids(host, f"campaign-{user}") == fuzzer
    host.ok(f"systemctl stop campaign-{user}")


def test_solver_alone(host):
    host.ok("systemctl start aafl-solverd; systemctl reload aafl-solverd")
    host.await_(lambda: "reloaded" in host.ok("journalctl -u aafl-solverd"), "it to reload")


def test_upgrade_restarts_what_runs(host):
    host.ok("systemctl start aafl@demo; echo LOG_LEVEL=INFO >>/etc/aafl/aafl.conf")
    units = [*DEMO_UNITS, "aafl-solverd"]
    before, known = pids(host, *units), solved(host, "demo")
    host.ok(
        """cd /root; dpkg-deb -R aafl_*.deb next; sed -i 's/^Version: .*/&+next/' next/DEBIAN/control
        dpkg-deb -Znone -b next next.deb; apt install -y ./next.deb"""
    )
    assert running(host) == set(units)
    assert not set(before) & set(pids(host, *units))
    assert solved(host, "demo") >= known
    assert host.ok("tail -n 1 /etc/aafl/aafl.conf") == "LOG_LEVEL=INFO"


def test_removal_stops_everything_and_keeps_the_data(host):
    host.ok("apt remove -y aafl")
    assert running(host) == set()
    assert not host.run("grep -l \"^Uid:.$(id -u aafl)\" /proc/[0-9]*/status").stdout
    host.ok("test -d /var/lib/aafl/demo/out/default/queue -a -d /var/lib/aafl/.aafl/postgres -a -f /etc/aafl/aafl.conf")


def test_purge_deletes_the_data(host):
    host.ok("apt purge -y aafl")
    assert host.ok("find /var/lib /var/cache /etc/systemd -maxdepth 4 -name 'aafl*' -not -path '*/apt/*'") == ""
    host.ok("test ! -e /etc/aafl/aafl.conf -a -f /etc/aafl/arenas.d/demo.yaml -a -d /home/alice/gate/100*/default/queue")
