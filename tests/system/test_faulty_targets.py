"""A target that misbehaves on one input, or an input that is too large, costs no more than its own trace."""

import os
import signal
import time

import pytest
from support import PROGRAMS, ROADBLOCKS, TRACING, assert_usage_error, opens_gate, processes_of, tracing_sample, wait_for

MEBIBYTE = 1 << 20


@pytest.fixture
def misbehaving(workdir, compile_c):
    """misbehaving(fault) gives the target's command."""
    program = compile_c("sealed_record.c", PROGRAMS / "misbehaves.c", "-O1", "-w")
    return lambda fault: [program, fault, workdir / "faults"]


def solve_to_the_end(aafl, workdir, seeds, target):
    """The gate must be solved, and nothing left running. Returns standard error."""
    for name, seed in seeds.items():
        (workdir / "home" / name).write_bytes(seed)
    result = aafl.ok("solve", "-i", "home", "-o", "out", "--duration", "4m", "--", *target, timeout=300)
    assert result.stdout.startswith("Finished")
    assert not processes_of(workdir)
    assert any(opens_gate(target, path) for path in workdir.glob("out/solved-*") if path.read_bytes()[0] != ord("!"))
    return result.stderr


@pytest.mark.parametrize("fault", ["crash", "abort", "overflow_stack", "kill_own_group", "leave_children"])
def test_fault_on_the_first_seed(aafl, workdir, misbehaving, fault):
    solve_to_the_end(aafl, workdir, {"1": b"!.", "2": b"good"}, misbehaving(fault))
    assert "fault\n" in (workdir / "faults").read_text()


def test_too_many_children(aafl, workdir, misbehaving):
    log = solve_to_the_end(aafl, workdir, {"1": b"!?", "2": b"good"}, misbehaving("many_children"))
    assert "home/1 was cut short at its limit" in log


def test_hanging_seed_is_waited_for_once(aafl, workdir, misbehaving):
    log = solve_to_the_end(aafl, workdir, {"1": b"!.", "2": b"good"}, misbehaving("hang"))
    assert "home/1 was cut short after" in log
    faults = (workdir / "faults").read_text().split()
    assert "other" in faults and faults.count("waited") == 1


@pytest.mark.parametrize("fault", ["spin", "flood"])
def test_endless_run_on_a_solution(aafl, workdir, misbehaving, fault):
    log = solve_to_the_end(aafl, workdir, {"1": b"g?"}, misbehaving(fault))
    assert "fault\n" in (workdir / "faults").read_text()
    assert len(log) < 4096


def test_slow_run_is_not_taken_for_a_hang(solve, compile_c):
    assert solve(bytes(8), [compile_c("slow_between_gates.c", ROADBLOCKS / "driver.c", "-O1")])


@pytest.mark.parametrize(
    "script, phrases",
    [
        ('exec 3<"$0"; exit 3', ["never reads", "status 3"]),
        ('test -f "$0"', ["never reads", "status 0"]),
        ("kill -SEGV $$", ["crashes before it reads"]),
    ],
    ids=["only opens", "only asks for the type", "crashes"],
)
def test_target_that_never_reads(aafl, workdir, script, phrases):
    (workdir / "seed").write_text("unread")
    assert_usage_error(aafl.run("solve", "-i", "seed", "-o", "out", "--", "sh", "-c", script, "@@"), *phrases)


def test_input_over_the_limit_is_passed_over(aafl, workdir, misbehaving):
    log = solve_to_the_end(aafl, workdir, {"1": b"." * (MEBIBYTE + 1), "2": b"good"}, misbehaving("crash"))
    assert "home/1 is passed over: it is larger than 1 MiB" in log


def test_largest_input_stays_under_512_mebibytes(aafl, workdir, compile_c):
    program = compile_c(TRACING / "large.c", ROADBLOCKS / "driver.c", "-O2")
    (workdir / "seed").write_bytes(tracing_sample("large"))
    with open(workdir / "log", "w") as log:
        process = aafl.start("solve", "-i", "seed", "-o", "out", "--duration", "3m", "--", program, stderr=log)
    enough = time.monotonic() + 10

    def has_outcome():
        solved = any(opens_gate([program], path) for path in workdir.glob("out/solved-" + "?" * 16))
        return solved or "cut short" in (workdir / "log").read_text()

    # Only wait4() may reap it, which gives its memory.
    def has_worked_enough():
        return time.monotonic() > enough or os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    wait_for(has_outcome, "a solution or a warning", seconds=180, pause=0.5)
    wait_for(has_worked_enough, "ten seconds of work")
    os.kill(process.pid, signal.SIGINT)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    # The lower bound shows that the worker was counted.
    assert 100 * MEBIBYTE < usage.ru_maxrss * 1024 < 512 * MEBIBYTE
