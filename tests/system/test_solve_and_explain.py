"""`aafl solve` and `aafl explain` as commands: their output, settings and ways of ending."""

import json
import os
import re
import signal

import pytest
from support import assert_usage_error, goals_reached, processes_of, wait_for


@pytest.fixture
def ledger(roadblock):
    return roadblock("arith_linear", "-O1", "-g")


def test_solve_writes_solutions_and_deletes_nothing(aafl, workdir, ledger):
    program, seeds = ledger
    out = workdir / "new/out"
    result = aafl.ok("solve", "-i", seeds / "seed", "-o", "new/out", "--duration", "0", "--", program, "@@", timeout=300)
    assert goals_reached(program, out) == {"balanced", "taxed", "audited"}
    assert re.search(r"solved LLVMFuzzerTestOneInput at arith_linear\.c:\d+", result.stderr)
    assert f"{len(list(out.iterdir()))} inputs written to new/out" in result.stdout

    (out / "notes").write_text("mine")
    before = {path: path.read_bytes() for path in out.iterdir()}
    aafl.ok("solve", "-i", seeds, "-o", out, "--duration", "3s", "--", program)
    assert {path: path.read_bytes() for path in before} == before
    assert not list((workdir / "tmp").iterdir())


def test_summary_says_why_it_gave_up(aafl, workdir, roadblock):
    program, seeds = roadblock("impossible_md5", "-O1", "-g")
    options = ["--duration", "4m", "--set", "Z3_TIMEOUT_SECONDS=0.5"]
    result = aafl.ok("solve", "-i", seeds, "-o", "out", *options, "--", program, timeout=300)
    assert re.search(r"^  gave up on .*impossible_md5\.c:\d+: .*hash preimage", result.stdout, re.M)
    assert goals_reached(program, workdir / "out") == {"counters"}


def test_debug_mode_keeps_scripts(aafl, workdir, ledger):
    program, seeds = ledger
    (workdir / ".env").write_text("DEBUG_MODE=yes\nZ3_SANDBOX_DIR=z3\nOTHER_PROGRAM=1\n")
    solve = aafl.start("solve", "--env-file", ".env", "-i", seeds, "-o", "out", "--", program)
    wait_for(lambda: any("(assert" in path.read_text() for path in workdir.glob("z3/**/*.smt2")), "a script")
    solve.terminate()
    assert f"kept in {workdir}/z3" in solve.communicate(timeout=30)[1]


def test_explain_as_text_and_json(aafl, ledger):
    program, seeds = ledger
    report = json.loads(aafl.ok("explain", "-i", seeds, "--json", "--", program, "@@").stdout)
    assert (report["inputs_traced"], report["inputs_remaining"]) == (1, 0)
    gate = next(blocker for blocker in report["blockers"] if blocker["bytes"] == "2-17")
    assert gate["function"] == "LLVMFuzzerTestOneInput" and gate["input"] == str(seeds / "seed")
    text = aafl.ok("explain", "-i", seeds, "--", program, "@@").stdout
    for field in ("function", "address", "condition", "bytes", "severity", "reason"):
        assert gate[field] and gate[field] in text
    assert os.path.basename(gate["source"]) in text

    only = json.loads(aafl.ok("explain", "-i", seeds, "--json", "--address", gate["address"], "--", program).stdout)
    assert {blocker["address"] for blocker in only["blockers"]} == {gate["address"]}


def test_arena_gives_target_and_seeds(aafl, workdir, ledger):
    program, seeds = ledger
    (workdir / "a.yaml").write_text(json.dumps({"fuzz": {"target": [str(program), "@@"], "seeds": str(seeds)}}))
    assert "arith_linear.c" in aafl.ok("explain", "-a", "a.yaml").stdout


def test_target_that_never_reads(aafl, ledger):
    assert_usage_error(aafl.run("solve", "-i", ledger[1], "-o", "out", "--", "true"), "read")


def hear_hangups():
    """aafl respects nohup, under which the tests themselves may run."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def start_lingering(aafl, workdir, compile_c):
    """Starts `aafl solve` on a target that never ends. Returns it, and its worker's pid, once the target runs."""

    def start(duration="0", env=None):
        for number in range(50):
            (workdir / "home" / str(number)).write_text(f"input {number}")
        saved = workdir / "environment"
        target = [compile_c("lingers.c"), saved]
        arguments = ["-i", "home", "-o", "out", "--duration", duration, "--", *target]
        solve = aafl.start("solve", *arguments, env=env, preexec_fn=hear_hangups)
        wait_for(lambda: saved.exists() and saved.read_text().endswith("end\n"), "the target to run")
        with open(f"/proc/{solve.pid}/task/{solve.pid}/children") as children:
            return solve, int(children.read())

    return start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interruption_leaves_nothing(workdir, start_lingering, number):
    solve, _ = start_lingering()
    os.killpg(solve.pid, number)
    assert solve.communicate(timeout=30)[0].startswith("Interrupted after")
    assert solve.returncode == 0
    wait_for(lambda: not processes_of(workdir), "the target to end")
    assert not list((workdir / "tmp").iterdir())


def test_kill_leaves_no_process(workdir, start_lingering):
    solve, worker = start_lingering()
    assert worker in processes_of(workdir)
    solve.kill()
    wait_for(lambda: not processes_of(workdir), "the worker and target to end")


def test_secrets_reach_neither_worker_nor_target(workdir, start_lingering):
    secrets = {"POSTGRES_DSN": "password=made-up", "PGPASSWORD": "made-up", "LLM_API_KEY": "made-up"}
    _, worker = start_lingering(env={**secrets, "PARSER_MODE": "strict"})
    with open(f"/proc/{worker}/environ") as environ:
        assert "made-up" not in environ.read()
    saved = workdir / "environment"
    seen = wait_for(lambda: (text := saved.read_text()).endswith("end\n") and text, "the whole environment")
    assert "PARSER_MODE=strict" in seen and "made-up" not in seen


@pytest.mark.parametrize(
    "number, duration, phrase",
    [(signal.SIGKILL, "0", "was killed by signal 9"), (signal.SIGSTOP, "3s", "overran its time")],
)
def test_worker_fault_is_reported(workdir, start_lingering, number, duration, phrase):
    solve, worker = start_lingering(duration)
    os.kill(worker, number)
    assert phrase in solve.communicate(timeout=60)[1]
    assert solve.returncode == 1
    assert not list((workdir / "tmp").iterdir())
