"""aafl-solverd with the real worker and PostgreSQL. The tests queue blockers as aafl-stalld would."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from database import add_blocker, add_campaign, listeners, process_stat, psql, server_pid, start_solverd
from support import assert_usage_error, goals_reached, processes_of, wait_for


class Campaign:
    """A private copy of a program, with the blockers that its seed meets."""

    def __init__(self, aafl, name, program, seed):
        self.aafl, self.name, self.seed = aafl, name, seed
        self.state = aafl.workdir / "state"
        self.directory = aafl.workdir / name
        self.directory.mkdir()
        self.program = Path(shutil.copy(program, self.directory))
        self.hold = self.directory / "hold"
        (self.directory / "seed").write_bytes(seed)
        survey = aafl.ok("explain", "--json", "-i", self.directory / "seed", "--", self.program, "@@")
        self.blockers = json.loads(survey.stdout)["blockers"]
        self.id = add_campaign(self.state, self.directory, self.program, name)

    def queue(self, blocker=None):
        add_blocker(self.state, self.id, blocker or self.blockers[0], self.seed)

    def sql(self, query):
        return psql(self.state, query, id=self.id)

    def first(self, columns):
        return self.sql(f"SELECT {columns} FROM aafl.blockers WHERE campaign_id = :id ORDER BY id LIMIT 1")

    def await_state(self, state):
        wait_for(lambda: self.first("state") == state, f"{self.name}'s blocker to be {state}")


@pytest.fixture
def state(aafl, workdir):
    """A state directory whose server is kept running by a daemon that serves no campaign."""
    start_solverd(aafl, workdir / "state", "--output", workdir / "nothing")
    return workdir / "state"


@pytest.fixture
def gate(aafl, state, compile_c):
    return lambda name="gate": Campaign(aafl, name, compile_c("held_gate.c", "-O1"), b"seed")


def workers(workdir):
    return [pid for pid, command in processes_of(workdir).items() if "aafl-worker" in command]


def start_held_attempt(aafl, campaign):
    """Returns the daemon, and its worker, which is frozen so that it cannot give up by itself."""
    campaign.hold.touch()
    daemon = start_solverd(aafl, campaign.state)
    children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children")
    worker = wait_for(lambda: set(map(int, children.read_text().split())) & set(workers(aafl.workdir)), "a worker").pop()
    os.kill(worker, signal.SIGSTOP)
    return daemon, worker


def test_a_chain_of_gates_is_solved_and_stored(aafl, state, roadblock, workdir):
    program, seeds = roadblock("easy_magic", "-O2")
    campaign = Campaign(aafl, "magic", program, next(seeds.iterdir()).read_bytes())
    start_solverd(aafl, state, "--log-dir", workdir / "logs")
    for blocker in campaign.blockers:
        campaign.queue(blocker)
    (workdir / "found").mkdir()

    def goals():
        query = "SELECT encode(content, 'hex') FROM aafl.solutions JOIN aafl.inputs ON hash = input_hash ORDER BY id"
        for number, content in enumerate(campaign.sql(query).split()):
            (workdir / f"found/{number}").write_bytes(bytes.fromhex(content))
        return goals_reached(program, workdir / "found")

    wait_for(lambda: goals() == {"version", "codec", "profile"}, "all three gates")
    status = json.loads(aafl.ok("status", "magic", "--json", env={"AAFL_STATE_DIR": str(state)}).stdout)
    assert status["stalls_solved"] >= 3 and status["stalls_detected"] > len(campaign.blockers)
    assert [solution["number"] for solution in status["solutions"]] == list(range(len(status["solutions"])))
    events = map(json.loads, (workdir / "logs/aafl-solverd.jsonl").read_text().splitlines())
    assert any(event["message"].startswith("solved") and event["project"] == "magic" for event in events)


def test_a_failure_has_a_reason_and_is_retried(aafl, gate):
    campaign = gate()
    seed, campaign.seed = campaign.seed, b"x"  # too short to reach the gate
    campaign.queue()
    start_solverd(aafl, campaign.state)
    wait_for(lambda: campaign.first("state, attempts >= 2") == "failed|t", "a retry to fail")
    assert campaign.first("reason = last_failure AND length(reason) > 10") == "t"
    campaign.sql(f"UPDATE aafl.inputs SET content = '{seed.decode()}'")
    campaign.await_state("solved")


def test_it_takes_only_what_it_may_and_can_run(aafl, gate):
    rebuilt, ended, other, wanted = (gate(name) for name in ["rebuilt", "ended", "other", "wanted"])
    with rebuilt.program.open("ab") as program:
        program.write(b"changed")
    ended.sql("UPDATE aafl.campaigns SET ended_at = now() WHERE id = :id")
    for campaign in [rebuilt, ended, other, wanted]:
        campaign.queue()

    start_solverd(aafl, wanted.state, "--output", wanted.directory)
    wanted.await_state("solved")
    assert other.first("attempts") == "0"
    daemon = start_solverd(aafl, wanted.state, "--jobs", "3")
    other.await_state("solved")
    assert rebuilt.first("attempts") == ended.first("attempts") == "0"
    daemon.terminate()
    assert daemon.communicate(timeout=60)[1].count("is not the build that is being fuzzed") == 1


def test_sigterm_gives_the_blocker_back(aafl, gate, workdir):
    campaign = gate()
    campaign.queue()
    daemon, worker = start_held_attempt(aafl, campaign)
    daemon.terminate()
    assert daemon.wait(timeout=60) == 0
    assert campaign.first("state, attempts") == "waiting|0"
    assert not process_stat(worker) and not list((workdir / "tmp").iterdir())


def test_after_kill_9_another_daemon_takes_over(aafl, gate):
    campaign = gate()
    campaign.queue()
    daemon, worker = start_held_attempt(aafl, campaign)
    daemon.kill()
    wait_for(lambda: not process_stat(worker), "the worker to die with its daemon")
    campaign.hold.unlink()
    successor = start_solverd(aafl, campaign.state)
    campaign.await_state("solved")
    assert campaign.first("attempts, split_part(lease_owner, ':', 2)") == f"2|{successor.pid}"


def test_work_goes_on_after_a_database_crash(aafl, gate):
    campaign = gate()
    campaign.queue()
    daemon, worker = start_held_attempt(aafl, campaign)
    lease = campaign.first("lease_until")
    wait_for(lambda: campaign.first("lease_until") > lease, "the lease to be renewed")
    server = server_pid(campaign.state)
    os.kill(server, signal.SIGQUIT)
    wait_for(lambda: not process_stat(server), "the server to crash")
    campaign.hold.unlink()
    os.kill(worker, signal.SIGCONT)
    wait_for(lambda: listeners(campaign.state) == 2, "both daemons to reconnect")
    campaign.await_state("solved")
    assert daemon.poll() is None


@pytest.mark.parametrize("retried, waiting", [("high", "low"), ("critical", "high")])
def test_a_long_retry_makes_way_for_a_first_attempt(aafl, gate, retried, waiting):
    hard, easy = gate("hard"), gate("easy")
    hard.queue({**hard.blockers[0], "severity": retried})
    hard.sql("UPDATE aafl.blockers SET state = 'failed', attempts = 5, last_failure = 'hard', retry_at = now()")
    start_held_attempt(aafl, hard)
    easy.queue({**easy.blockers[0], "severity": waiting})
    easy.await_state("solved")
    assert hard.first("last_failure") == "hard"


def test_an_idle_daemon_is_small_and_asleep(aafl, gate):
    campaign = gate()
    daemon = start_solverd(aafl, campaign.state)
    campaign.queue()
    campaign.await_state("solved")
    wait_for(lambda: not workers(aafl.workdir), "the job to end")

    def figure(name):
        lines = Path(f"/proc/{daemon.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name))

    before = figure("voluntary_ctxt_switches")
    time.sleep(2)  # the span that is measured
    assert figure("voluntary_ctxt_switches") - before < 30
    if "libasan" not in Path(f"/proc/{daemon.pid}/maps").read_text():
        assert figure("VmRSS") < 30 * 1024


@pytest.mark.parametrize("args", [["--jobs", "0"], ["--jobs", "many"], ["--frobnicate"], ["stray"]])
def test_bad_arguments(aafl, args):
    assert_usage_error(aafl.run(*args, program="aafl-solverd"), args[0])
