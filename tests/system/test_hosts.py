"""A campaign, its database and a solver on three hosts. tests/bench has the long runs: hosts, faults and attach."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from faults import Ordeal
from network import Network, Turnstiles, obstacle, without_own_solver
from support import BUILD, ROOT, assert_usage_error, wait_for


@pytest.fixture(scope="module")
def network():
    if problem := obstacle():
        pytest.skip(problem)
    root = Path(tempfile.mkdtemp(prefix="aafl-test-"))
    root.chmod(0o755)
    with Network(root) as network:
        yield network
    shutil.rmtree(root)


@pytest.fixture(scope="module")
def gates(network):
    return Turnstiles(network.campaign)


def test_the_database_demands_tls_and_limits_solvers(network):
    host, dsn = network.solver, network.dsn(network.solver)
    assert host.run("psql", "-XAtc", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", dsn).stdout == "t\n"
    for old, new, cause in [("verify-full", "disable", "no pg_hba.conf entry"), ("solver-secret", "guess", "password"),
                            ("ca.crt", "none.crt", "root certificate")]:
        assert_usage_error(host.run("aafl-solverd", env={"POSTGRES_DSN": dsn.replace(old, new)}, check=False), cause)
    for change in ["UPDATE aafl.campaigns SET target = '{}'", "UPDATE aafl.manifests SET manifest = '{}'",
                   "UPDATE aafl.file_chunks SET content = ''", "DELETE FROM aafl.solutions",
                   "UPDATE aafl.campaigns SET next_number = 0",
                   "UPDATE aafl.model_accounts SET forbidden = false"]:
        assert "permission denied" in host.run("psql", "-Xc", change, dsn, check=False).stderr


def test_a_solver_claims_only_what_it_can_run(network, gates):
    assert_usage_error(network.campaign.run("env", "TARGET_DATA_FILES=keys:lost", "aafl", "fuzz", "-i", "seeds", "-o",
                                            "refused", "--", "current/program", check=False), "TARGET_DATA_FILES", "lost")
    network.campaign.run("sh", "-c", "mkdir data && touch data/empty")
    gates.feed()
    command = gates.fuzz(data="data")
    with without_own_solver(command):
        attempts = "SELECT max(attempts) FROM aafl.blockers WHERE record->>'module' LIKE '%libgates%'"
        wait_for(lambda: network.sql(attempts), "a blocker in the library")
        solver = network.solver.start("aafl-solverd")
        wait_for(lambda: "TARGET_DATA_FILES" in network.solver.said(), "the solver to miss the keys")
        assert network.sql(attempts) == "0"

        network.campaign.run("ln", "-s", "../keys", "data/keys")
        wait_for(lambda: not gates.closed(), "the gate to open")
        wait_for(lambda: "solved turnstiles" in network.solver.said(), "the other host to be the one that solved it")
    for process in solver, command:
        process.terminate()
        assert process.wait(timeout=60) == 0


@pytest.mark.parametrize("quick_pass", ["no", "yes"])
def test_faults_lose_nothing(network, gates, quick_pass):
    ordeal = Ordeal(network, gates, quick_pass=quick_pass)
    for fault in "kill -9 aafl-stalld", "kill -9 PostgreSQL", "the solver's disk full":
        ordeal.round(fault, seconds=1)
    assert ordeal.finish() >= gates.fed


def test_attaching_to_a_long_queue(env):
    result = subprocess.run([ROOT / "tests/bench/attach", BUILD, "2000", "0"], env=env, capture_output=True, text=True)
    assert result.returncode == 0 and "first blocker" in result.stdout, result.stderr
