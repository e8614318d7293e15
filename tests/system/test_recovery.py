"""aafl fuzz when its parts die, when it is run again, and when its target is rebuilt."""

import contextlib
import os
import shutil
import signal
import subprocess

import pytest
from campaigns import ALL_GATES, Campaign, build_gates, contents, gates_passed, passing_input, pids_named
from campaigns import start_afl_fuzz, stats_of, write_seeds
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
        with contextlib.suppress(ProcessLookupError):  # a daemon ends by itself once its command has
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


@pytest.mark.parametrize("role, seeds", [("-M", []), ("-S", ["-i", "seeds"])])
def test_an_instance_that_plain_afl_fuzz_named_is_resumed(aafl, compile_c, workdir, role, seeds):
    program = build_gates(compile_c)
    write_seeds(workdir, passing_input(1))
    for option, name in ("-S", "zeta" if seeds else "beta"), (role, "gamma"):
        assert start_afl_fuzz(aafl, "-i", "seeds", "-o", "out", option, name, "-E", "300", "--", program).wait(60) == 0
    instance = workdir / "out/gamma"
    entries = {path.stat().st_ino for path in instance.glob("queue/id:*")}
    env = {"AFL_DISABLE_TRIM": "1"}
    campaign = Campaign(aafl, "fuzz", "-j", "1", *seeds, "--stall-time", "1s", "--", program, env=env)
    campaign.wait(lambda: gates_passed(program, instance / "queue") == ALL_GATES, "all gates")
    assert f"resuming from the queue in {instance}" in campaign.stop()
    assert f" {role} gamma " in stats_of(instance)["command_line"]
    assert entries <= {path.stat().st_ino for path in instance.glob("queue/id:*")}
    assert not (workdir / "out/default").exists()


def test_a_rebuilt_library_is_not_judged_by_the_old_map(aafl, compile_c, workdir):
    def build_library(body):
        (workdir / "library.c").write_text(f"volatile int a, b; void work(void) {{ {body} }}")
        command = ["afl-clang-fast", "-O0", "-shared", "-fPIC", "library.c", "-o", "libwork.so"]
        subprocess.run(command, cwd=workdir, env=aafl.env, check=True, capture_output=True)

    def edges_after_a_short_run():
        aafl.ok("fuzz", "-j", "1", "-i", "seeds", "-o", "out", "--afl-args", "-E 100", "--", program)
        return int(stats_of(workdir / "out/default")["edges_found"])

    build_library("if (!a) b = 1;" * 20)
    (workdir / "main.c").write_text("#include <stdio.h>\nvoid work(void); int main(void) { getchar(); work(); }")
    program = compile_c(workdir / "main.c", f"-L{workdir}", "-lwork", f"-Wl,-rpath,{workdir}", cc="afl-clang-fast")
    arguments = ["-i", write_seeds(workdir), "-o", "out", "-E", "100", "--", program]
    assert start_afl_fuzz(aafl, *arguments).wait(60) == 0
    edges = int(stats_of(workdir / "out/default")["edges_found"])
    # Each build takes the other side of every branch. A stale map would hold both sides.
    for condition in "a", "!a":
        build_library(f"if ({condition}) b = 1;" * 20)
        assert edges_after_a_short_run() == edges
        assert len(contents(workdir / "out/default/queue")) == 1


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
    wait_for_all_gates(campaign, program)
    assert len(campaign.events("rebuilt")) == 1


def test_another_afl_fuzz_is_left_alone(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    fuzzer = start_afl_fuzz(aafl, "-i", write_seeds(workdir), "-o", "out", "--", program)
    wait_for(lambda: contents(workdir / "out/default/crashes"), "a crash")
    assert_usage_error(aafl.run("fuzz", "-i", "seeds", "-o", "out", "--", program), "aafl attach")
    assert_usage_error(aafl.run("fuzz", "-o", "out", "--afl-args", "-S b", "--", program), "out/default", "aafl attach")
    assert fuzzer.poll() is None
    assert os.listdir(workdir / "out") == ["default"]
    assert contents(workdir / "out/default/crashes")
