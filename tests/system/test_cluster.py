"""The private PostgreSQL cluster, through aafl-solverd and aafl status."""

import json
import os
import pwd
import re
import shutil
import signal
import subprocess

import pytest
from campaigns import Campaign, build_gates, gates_passed, write_seeds
from database import add_campaign, listeners, process_stat, psql, server_pid, start_solverd
from support import BUILD, assert_usage_error, processes_of, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing users needs root")


def stop(daemon):
    daemon.terminate()
    assert daemon.wait(timeout=60) == 0, daemon.stderr.read()


def names(result):
    return [campaign["name"] for campaign in json.loads(result.stdout)["campaigns"]]


def start_campaign(aafl, out, **options):
    daemon = start_solverd(aafl, out / ".aafl", **options)
    add_campaign(out / ".aafl", out, "/bin/true")
    return daemon


def test_awkward_path_resumes_and_stops_with_its_last_user(aafl, workdir):
    (workdir / "private").mkdir(mode=0o700)
    out = workdir / "private" / ("it's a \"$long\", odd\\ path; " * 6) / os.fsdecode(b"caf\xe9")
    state = out / ".aafl"
    foreign = {"PGHOST": "/nowhere", "PGPORT": "1", "PGUSER": "x", "PGSSLMODE": "require", "PGDATA": "/nowhere",
               "PGOPTIONS": "-c default_transaction_read_only=on"}
    first = start_solverd(aafl, state, env=foreign)
    server = server_pid(state)
    assert os.stat(f"/proc/{server}").st_uid != 0
    assert psql(state, "SELECT current_setting('fsync'), current_setting('listen_addresses')") == "on|"
    psql(state, "CREATE TABLE kept AS SELECT 42")

    second = start_solverd(aafl, state)
    stop(first)
    assert listeners(state) and server_pid(state) == server
    stop(second)
    assert not process_stat(server) and not processes_of(workdir)

    start_solverd(aafl, state)
    assert psql(state, "TABLE kept") == "42"


def test_status_while_running_and_afterwards(aafl, workdir):
    out = workdir / "afl_output"
    daemon = start_campaign(aafl, out)
    server = server_pid(out / ".aafl")
    assert aafl.ok("status", "-o", out).stdout.startswith("demo: running")
    assert names(aafl.ok("status", "--json")) == ["demo"]
    assert names(aafl.ok("status", "demo", "--json")) == ["demo"]
    assert_usage_error(aafl.run("status", "other"), "no project named other")
    helper = aafl.start("--output", out, program="aafl-solverd")
    wait_for(lambda: listeners(out / ".aafl") == 2, "a second solver to join the campaign's database")
    stop(helper)
    assert process_stat(server)
    stop(daemon)

    readers = [aafl.start("status", "-o", out, "--json") for _ in range(6)]
    for reader in readers:
        output, errors = reader.communicate(timeout=60)
        assert reader.returncode == 0, errors
        assert json.loads(output)["stalls_detected"] == 0
    wait_for(lambda: not (out / ".aafl/postgres/data/postmaster.pid").exists(), "the server to stop")


def test_status_without_a_database_creates_none(aafl, workdir):
    assert_usage_error(aafl.run("status", "-o", "missing"), "missing", "POSTGRES_DSN")
    assert_usage_error(aafl.run("status", "demo", "-o", "missing"), "one of them")
    assert not (workdir / "missing").exists()


def test_kill_9_of_its_user_stops_it(aafl, workdir):
    daemon = start_solverd(aafl, workdir / "state")
    server = server_pid(workdir / "state")
    daemon.kill()
    wait_for(lambda: not process_stat(server), "the server to stop")


@pytest.mark.parametrize("victim", ["server", "keeper"])
def test_a_killed_server_is_started_again(aafl, workdir, victim):
    state = workdir / "state"
    daemon = start_solverd(aafl, state)
    psql(state, "CREATE TABLE kept AS SELECT 42")
    server = server_pid(state)
    os.kill(server if victim == "server" else int(process_stat(server)[1]), signal.SIGKILL)
    wait_for(lambda: not process_stat(server) and listeners(state), "the daemon to reconnect")
    assert psql(state, "TABLE kept") == "42"
    stop(daemon)


def test_interrupted_initdb(aafl, workdir):
    state = workdir / "state"
    daemon = aafl.start(program="aafl-solverd", env={"AAFL_STATE_DIR": str(state)})
    wait_for(lambda: list(state.glob("postgres/data*/PG_VERSION")), "initdb to begin")
    daemon.kill()
    wait_for(lambda: not processes_of(workdir), "the keeper to give up")

    shutil.rmtree(state)
    (state / "postgres/data.new").mkdir(parents=True)
    (state / "postgres/data.new/PG_VERSION").write_text("15\n")
    start_solverd(aafl, state)
    assert not (state / "postgres/data.new").exists()


def test_copy_of_a_running_cluster_and_move_of_a_stopped_one(aafl, workdir):
    out, copy, moved = workdir / "out", workdir / "copy", workdir / "moved"
    daemon = start_campaign(aafl, out)
    server = server_pid(out / ".aafl")
    psql(out / ".aafl", "CHECKPOINT")
    # The copy loses owners and modes, and its postmaster.pid names a live server.
    subprocess.run(["cp", "-r", "--no-preserve=all", out, copy], check=True)
    assert names(aafl.ok("status", "-o", copy, "--json")) == ["demo"]
    assert process_stat(server) and listeners(out / ".aafl")
    stop(daemon)
    out.rename(moved)
    assert names(aafl.ok("status", "-o", moved, "--json")) == ["demo"]


def test_unusable_data_is_explained_and_kept(aafl, workdir, compile_c):
    out = workdir / "out"
    daemon = start_campaign(aafl, out)
    psql(out / ".aafl", "INSERT INTO aafl.migrations SELECT max(version) + 1 FROM aafl.migrations")
    stop(daemon)
    assert_usage_error(aafl.run("status", "-o", out), "schema version", "upgrade aafl")

    version = out / ".aafl/postgres/data/PG_VERSION"
    version.write_text("8\n")
    assert_usage_error(aafl.run("status", "-o", out), "version 8")
    (workdir / "arena.yaml").write_text(json.dumps({"fuzz": {"target": [str(build_gates(compile_c))], "output": "out",
                                                             "seeds": str(write_seeds(workdir))}}))
    assert re.search("FAILED .* Install postgresql-8 ", aafl.run("check", "arena.yaml").stdout)
    assert version.read_text() == "8\n"


def test_dsn(aafl, workdir):
    out = workdir / "out"
    start_campaign(aafl, out)
    dsn = f"host={out}/.aafl/postgres user=aafl dbname=postgres"
    assert names(aafl.ok("status", "--json", env={"POSTGRES_DSN": dsn})) == ["demo"]
    assert_usage_error(aafl.run("status", "-o", workdir, env={"POSTGRES_DSN": dsn}), "no campaign in")
    for wrong in [f"host={workdir} password=hunter2", "postgresql://me:hunter2@[", "password hunter2"]:
        result = aafl.run("status", env={"POSTGRES_DSN": wrong})
        assert_usage_error(result, "POSTGRES_DSN")
        assert "hunter2" not in result.stderr


@needs_root
def test_ordinary_user(aafl, workdir):
    user, stranger = pwd.getpwnam("nobody"), pwd.getpwnam("daemon")
    programs, out = workdir / "bin", workdir / "out"
    programs.mkdir()
    for name in ["aafl", "aafl-solverd", "aafl-dbkeeper", "aafl-worker"]:
        shutil.copy(BUILD / name, programs)
    out.mkdir()
    os.chown(out, user.pw_uid, user.pw_gid)

    def acting_as(account, program):
        return {"program": programs / program, "user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    daemon = start_campaign(aafl, out, **acting_as(user, "aafl-solverd"))
    assert os.stat(f"/proc/{server_pid(out / '.aafl')}").st_uid == user.pw_uid
    assert_usage_error(aafl.run("status", "-o", out, **acting_as(stranger, "aafl")), "Permission denied")
    stop(daemon)

    assert names(aafl.ok("status", "-o", out, "--json")) == ["demo"]
    assert {path.lstat().st_uid for path in (out / ".aafl").rglob("*") if path.name != "id"} == {user.pw_uid}
    assert names(aafl.ok("status", "-o", out, "--json", **acting_as(user, "aafl"))) == ["demo"]


@needs_root
def test_files_that_root_has_put_back_change_hands(aafl, workdir):
    out = workdir / "out"
    stop(start_campaign(aafl, out))
    os.chown(out / ".aafl/postgres/data/global/pg_control", 0, 0)
    assert names(aafl.ok("status", "-o", out, "--json")) == ["demo"]


@needs_root
def test_user_id_without_a_name(aafl, workdir, compile_c):
    """As under docker --user, where HOME is / too."""
    uid = max(entry.pw_uid for entry in pwd.getpwall() if entry.pw_uid < 60000) + 1
    programs, out = workdir / "the programs", workdir / "out"
    programs.mkdir()
    for path in BUILD.glob("aafl*"):
        if path.is_file() and os.access(path, os.X_OK):
            shutil.copy(path, programs)
    shutil.copytree(BUILD / "shipped", programs / "shipped")
    target = shutil.copy(build_gates(compile_c), workdir)
    write_seeds(workdir)
    for path in [workdir, workdir / "tmp"]:
        os.chown(path, uid, 0)
    how = {"program": programs / "aafl", "user": uid, "group": 0, "extra_groups": [], "env": {"HOME": "/"}}

    for name, output in ("good.yaml", "out"), ("closed.yaml", "/out"):
        (workdir / name).write_text(json.dumps({"fuzz": {"target": [target], "seeds": "seeds", "output": output}}))
    assert "ok      database" in aafl.ok("check", "good.yaml", **how).stdout
    assert f"{uid} cannot write to /out" in aafl.run("check", "closed.yaml", **how).stdout

    campaign = Campaign(aafl, "fuzz", "-a", "good.yaml", "-j", "1", "--stall-time", "0.5s", **how)
    campaign.wait(lambda: "gate 1" in gates_passed(target, campaign.queue), "a gate to fall")
    assert os.stat(f"/proc/{server_pid(out / '.aafl')}").st_uid == uid
    assert campaign.status()["solutions"]
    campaign.stop()
    assert campaign.status()["solutions"], "root starts the server under that id too"
