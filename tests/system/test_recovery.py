"""aafl fuzz when its parts die, when it is run again, and when its target is rebuilt."""

import os
import shutil
import signal

import pytest
from campaigns import ALL_GATES, Campaign, build_gates, contents, gates_passed, pids_named, start_afl_fuzz, write_seeds
from support import assert_usage_error, processes_of, wait_for


def fuzz(aafl, program, *args):
    return Campaign(aafl, "fuzz", "-i", write_seeds(aafl.workdir), *args, "--", program)


def wait_for_all_gates(campaign, program):
    campaign.wait(lambda: gates_passed(program, campaign.queue) == ALL_GATES, "all gates")


def solved_blockers(campaign):
    """{key: attempts}"""
    return {row["key"]: row["attempts"] for row in campaign.status()["blockers"] if row["state"] == "solved"}


def test_each_part_is_restarted_when_it_dies(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    campaign = fuzz(aafl, program, "--stall-time", "4s")
    crashes = campaign.wait(lambda: contents(campaign.out / "default/crashes"), "a crash")
    for name in "aafl-solverd", "afl-fuzz", "aafl-stalld":
        campaign.wait(lambda: pids_named(workdir, name), name)
        pid = min(pids_named(workdir, name))
        fuzzers = set(pids_named(workdir, "afl-fuzz"))
        os.kill(pid, signal.SIGKILL)
        campaign.wait(lambda: set(pids_named(workdir, name)) - fuzzers - {pid}, f"another {name}")
    wait_for_all_gates(campaign, program)
    assert fuzzers <= set(pids_named(workdir, "afl-fuzz")), "they outlive aafl-stalld"
    campaign.stop(signal.SIGTERM)
    assert not processes_of(workdir) and not list((workdir / "tmp").iterdir())
    assert crashes.keys() <= contents(campaign.out / "default/crashes").keys()
    solutions = contents(campaign.out / "aafl/queue")
    assert sorted(solutions) == [f"id:{number:06},solution" for number in range(len(solutions))]
    assert len(set(solutions.values())) == len(solutions)


@pytest.mark.parametrize("victims", [["aafl"], ["aafl", "aafl-stalld", "aafl-solverd"]], ids=["command", "all"])
def test_kill_9_leaves_no_process(aafl, compile_c, workdir, victims):
    program = compile_c("campaign_persistent.c", "-fsanitize=fuzzer", cc="afl-clang-fast", env={"AFL_LLVM_CMPLOG": "1"})
    campaign = fuzz(aafl, program, "-c", program)
    campaign.wait(lambda: pids_named(workdir, "aafl-solverd") and contents(campaign.out / "default/crashes"), "work")
    for pid in [pid for name in victims for pid in pids_named(workdir, name)]:
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not processes_of(workdir), "all processes to end", seconds=30)


def test_running_again_resumes_and_loses_nothing(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    instance = workdir / "out/default"
    first = fuzz(aafl, program, "--stall-time", "1s")
    wait_for_all_gates(first, program)
    first.wait(lambda: contents(instance / "crashes"), "a crash")
    first.stop()
    solved = solved_blockers(first)
    solutions, crashes = contents(first.out / "aafl/queue"), contents(instance / "crashes")
    entries = {path.stat().st_ino for path in first.queue.glob("id:*")}

    # afl-fuzz would refuse the cut statistics, and wipe the instance without them. Seeds are not needed.
    (instance / "fuzzer_stats").write_text("start_time")
    shutil.rmtree(first.out / "aafl")
    second = Campaign(aafl, "fuzz", "--stall-time", "1s", "--", program, env={"AFL_DISABLE_TRIM": "1"})
    second.wait_for_events("stalled")
    second.wait_for_events("survey")
    second.stop()
    assert entries <= {path.stat().st_ino for path in first.queue.glob("id:*")}
    assert crashes.items() <= contents(instance / "crashes").items()
    assert [path.name for path in instance.glob("crashes*")] == ["crashes"]
    assert solutions.items() <= contents(first.out / "aafl/queue").items()
    assert len(solved) >= 3
    assert solved.items() <= solved_blockers(second).items()

    # A start that fails must not take the campaign with it.
    entries = len(contents(first.queue))
    assert_usage_error(aafl.run("fuzz", "-o", "out", "--afl-args", "-x missing", "--", program), "cannot start")
    assert crashes.items() <= contents(instance / "crashes").items()
    assert len(contents(first.queue)) == entries


def test_a_rebuilt_target_gets_a_new_fuzzer_and_the_old_solutions(aafl, compile_c, workdir):
    program = workdir / "target"
    shutil.copy(build_gates(compile_c), program)
    campaign = fuzz(aafl, program, "--stall-time", "1s", "--set", "STALL_POLL_INTERVAL=0.5")
    wait_for_all_gates(campaign, program)
    solutions = list(contents(campaign.out / "aafl/queue").values())
    old_fuzzer = min(pids_named(workdir, "afl-fuzz"))

    program.unlink()
    shutil.copy(build_gates(compile_c, "-DBUILD=2"), program)
    campaign.wait_for_events("rebuilt")

    def replayed():
        delivered = list(contents(campaign.out / "aafl/queue").values())
        receipts = (campaign.out / "default/aafl_receipts").read_text().splitlines()
        return all(delivered.count(solution) == 2 for solution in solutions) and len(receipts) >= len(delivered)

    campaign.wait(replayed, "each solution to run again")
    assert old_fuzzer not in pids_named(workdir, "afl-fuzz")
    assert gates_passed(program, campaign.queue) == ALL_GATES
    assert len(campaign.events("rebuilt")) == 1


def test_another_afl_fuzz_is_left_alone(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    fuzzer = start_afl_fuzz(aafl, "-i", write_seeds(workdir), "-o", "out", "--", program)
    wait_for(lambda: contents(workdir / "out/default/crashes"), "a crash")
    assert_usage_error(aafl.run("fuzz", "-i", "seeds", "-o", "out", "--", program), "aafl attach")
    assert fuzzer.poll() is None
    assert os.listdir(workdir / "out") == ["default"]
    assert contents(workdir / "out/default/crashes")
