"""Faults during a campaign on the hosts of network.py, and what must hold in spite of them."""

import collections
import contextlib
import os
import random
import signal
import time

from campaigns import contents
from database import listeners, process_stat, psql, server_pid, sha256
from network import children, descendants
from support import wait_for


class Ordeal:
    """Each round feeds a gate, strikes while it is being worked, feeds another, and waits for both to fall."""

    def __init__(self, network, gates, seed=0, quick_pass="no"):
        self.network, self.gates, self.random = network, gates, random.Random(seed)
        self.start_solver()
        self.command = self.gates.fuzz(quick_pass=quick_pass)
        self.fuzzer = self.await_part("afl-fuzz")
        self.await_part("aafl-solverd")
        self.seen = []  # every solution that the database has had
        self.own_deaths = 0  # of afl-fuzz, when its own disk was full
        self.struck_attempts = 0
        self.faults = {
            "kill -9 aafl-stalld": lambda _: self.kill("aafl-stalld"),
            "kill -9 the campaign's aafl-solverd": lambda _: self.kill("aafl-solverd"),
            "kill -9 the other host's aafl-solverd": self.kill_solver,
            "PostgreSQL restarted": lambda seconds: self.stop_database(signal.SIGINT, seconds / 4),
            "kill -9 PostgreSQL": lambda seconds: self.stop_database(signal.SIGKILL, seconds / 4),
            "kill -9 both daemons while PostgreSQL is down": self.kill_in_outage,
            "the campaign's link cut": lambda seconds: self.cut(network.campaign, seconds),
            "the solver's link cut": lambda seconds: self.cut(network.solver, seconds),
            "the database's disk full": lambda seconds: self.fill(network.database, seconds / 2),
            "the solver's disk full": lambda seconds: self.fill(network.solver, seconds / 2),
            "the campaign's disk full": self.fill_campaign,
        }

    def sql(self, text):
        return self.network.sql(text)

    def start_solver(self):
        self.solver = self.network.solver.start("aafl-solverd")

    def await_part(self, name):
        return wait_for(lambda: descendants(self.command.pid, name), name)[0]

    def kill(self, name):
        os.kill(self.await_part(name), signal.SIGKILL)

    def kill_solver(self, _):
        self.solver.kill()
        self.solver.wait()
        self.start_solver()

    def stop_database(self, how, seconds):
        self.network.server.send_signal(how)
        self.network.server.wait()
        time.sleep(seconds)
        self.network.start_database()

    def kill_in_outage(self, seconds):
        self.network.server.send_signal(signal.SIGQUIT)
        self.kill("aafl-stalld")
        self.kill("aafl-solverd")
        self.stop_database(signal.SIGQUIT, seconds / 2)

    def cut(self, host, seconds):
        self.network.set_link(host, "down")
        self.gates.feed()
        time.sleep(seconds)
        self.network.set_link(host, "up")

    def fill(self, host, seconds):
        self.gates.feed()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            host.fill_disk()
            if host is self.network.database:  # else it could go on for long in the room that it has set aside
                with contextlib.suppress(OSError):
                    self.network.sql("CREATE TEMP TABLE t (); SELECT pg_logical_emit_message(true, '', repeat('x', 4000000))")
            time.sleep(0.2)
        (host.disk / "ballast").unlink()
        self.network.start_database()

    def fill_campaign(self, seconds):
        self.fill(self.network.campaign, seconds / 2)
        if not process_stat(self.fuzzer):
            self.own_deaths += 1
            self.fuzzer = self.await_part("afl-fuzz")

    def round(self, fault, seconds):
        """Returns the time from the end of the fault until the fuzzer has a solution for every gate."""
        self.gates.feed()
        active = "SELECT count(*) FROM aafl.blockers WHERE state = 'active'"
        if self.random.random() < 0.75:
            wait_for(lambda: self.sql(active) != "0" or not self.gates.closed(), "an attempt")
        time.sleep(self.random.uniform(0, 0.3))
        self.struck_attempts += self.sql(active) != "0"
        self.faults[fault](seconds)
        ended = time.monotonic()
        self.gates.feed()
        wait_for(lambda: not self.gates.closed(), f"work to resume after: {fault}", seconds=120)
        resumed = time.monotonic() - ended
        assert self.command.poll() is None and self.solver.poll() is None, f"a command ended after: {fault}"
        assert process_stat(self.fuzzer), f"afl-fuzz was interrupted by: {fault}"
        stale = f"{active} AND lease_until < now()"
        wait_for(lambda: self.sql(stale) == "0", "lost claims to be taken back", seconds=30)
        self.note_solutions()
        return resumed

    def note_solutions(self):
        solutions = self.sql("SELECT number, input_hash FROM aafl.solutions WHERE number >= 0 ORDER BY number").split()
        assert solutions[: len(self.seen)] == self.seen, "the database lost a solution"
        self.seen = solutions

    def executions(self):
        """Rises whenever afl-fuzz runs the target: the page faults of its fork server's children."""
        return [(process_stat(server) or [0] * 9)[8] for server in children(self.fuzzer)]

    def finish(self):
        """Stops the campaign and audits it. Returns the number of solutions."""
        open_work = """SELECT (SELECT count(*) FROM aafl.blockers WHERE state IN ('active', 'waiting'))
                            + (SELECT count(*) FROM aafl.solutions WHERE state IN ('pending', 'delivered'))"""
        wait_for(lambda: self.sql(open_work) == "0", "no blocker to be claimed and no solution on its way")
        for process in self.solver, self.command:
            process.terminate()
            assert process.wait(timeout=60) == 0
        assert not process_stat(self.fuzzer)
        assert self.sql("SELECT count(*) FROM aafl.blockers WHERE state = 'active'") == "0"
        self.note_solutions()

        out = self.gates.out
        delivered = [data for _, data in sorted(contents(out / "aafl/queue").items())]
        assert [f"{number}|{sha256(data)}" for number, data in enumerate(delivered)] == self.seen
        assert len(set(delivered)) == len(delivered), "a solution was delivered twice"
        runs = [int(line.split()[0]) for line in (out / "default/aafl_receipts").read_text().splitlines()]
        assert runs == sorted(set(runs)), "a solution was run twice"
        queue = collections.Counter(contents(out / "default/queue").values())
        assert all(queue[data] <= 1 for data in delivered), "a solution was queued twice"
        assert not self.gates.closed()
        for host in self.network.campaign, self.network.solver:
            assert not list((host.disk / "tmp").iterdir()), f"temporary files are left on the {host.name}'s host"
        return len(delivered)


class PrivateOrdeal(Ordeal):
    """The same on one host, with the private cluster on the campaign's disk and a second solver beside it."""

    def __init__(self, network, gates, seed=0):
        (network.campaign.disk / "aafl.conf").unlink()
        self.state = gates.out / ".aafl"
        super().__init__(network, gates, seed)
        self.faults = {
            "kill -9 aafl-stalld": lambda _: self.kill("aafl-stalld"),
            "kill -9 aafl-solverd": lambda _: self.kill("aafl-solverd"),
            "kill -9 PostgreSQL": lambda _: os.kill(server_pid(self.state), signal.SIGKILL),
            "kill -9 aafl-dbkeeper": lambda _: os.kill(int(process_stat(server_pid(self.state))[1]), signal.SIGKILL),
            "the disk full": self.fill_campaign,
        }

    def finish(self):
        """A solver of no campaign keeps the cluster up for the audit."""
        before = listeners(self.state)
        self.network.campaign.start("aafl-solverd", "-o", "none", env={"AAFL_STATE_DIR": "out/.aafl"})
        wait_for(lambda: listeners(self.state) > before, "it to connect")
        return super().finish()

    def sql(self, text):
        return psql(self.state, text)

    def start_solver(self):
        self.solver = self.network.campaign.start("aafl-solverd", env={"AAFL_STATE_DIR": "out/.aafl"})
