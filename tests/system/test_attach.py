"""aafl attach, beside fuzzers that it did not start."""

import os
import shutil

import pytest
from campaigns import ALL_GATES, Campaign, afl_version, build_gates, contents, gates_passed, start_afl_fuzz
from campaigns import install_afl, write_seeds
from support import assert_usage_error, wait_for


@pytest.fixture
def start_syncing(aafl, compile_c):
    """Like start_afl_fuzz(), for a fuzzer that syncs every few seconds."""

    def start(*args, env=None, **options):
        # With -D, 4.04c syncs after every entry, and 4.21c after every cycle. A small -G keeps those short.
        env = dict(env or {})
        if afl_version() >= 500:
            env |= {"AFL_SYNC_TIME": "1", "LD_PRELOAD": str(compile_c("fast_clock.c", "-shared", "-fPIC"))}
        return start_afl_fuzz(aafl, "-D", "-G", "32", "-t", "1000", *args, env=env, **options)

    return start


def test_a_lone_fuzzer_is_joined_in_its_own_environment(aafl, compile_c, workdir, start_syncing):
    home = workdir / "far away"
    home.mkdir()
    (home / "salt").write_text("123")
    shutil.copy(build_gates(compile_c), home / "it's the target")
    salt = {"GATES_SALT": "9"}
    target = ["--", "./it's the target", "@@"]
    fuzzer = start_syncing("-i", write_seeds(workdir), "-o", "../out", *target, cwd=home, env=salt)

    campaign = Campaign(aafl, "attach", "--stall-time", "1s", output="out/default")
    campaign.out = workdir / "out"
    queue = workdir / "out/default/queue"
    imported = campaign.wait_for_events("imported")
    assert imported[0]["edges_gained"] >= 1
    campaign.wait(lambda: any(f",sync:aafl,src:{imported[0]['solution']:06}" in name for name in contents(queue)), "its entry")
    campaign.wait(lambda: gates_passed(build_gates(compile_c), queue, cwd=home, env=salt) == ALL_GATES, "all gates")
    campaign.stop()
    assert fuzzer.poll() is None
    assert not (workdir / "out/aafl/is_main_node").exists()
    assert campaign.status()["payloads_imported"] >= 1


def test_main_and_secondary_with_a_sync_directory(aafl, compile_c, workdir, start_syncing):
    program, seeds = build_gates(compile_c), write_seeds(workdir)
    (workdir / "foreign").mkdir()
    start_syncing("-i", seeds, "-o", "out", "-M", "main", "-F", "foreign", "--", program)
    wait_for((workdir / "out/main/fuzzer_stats").exists, "the main fuzzer")
    start_syncing("-i", seeds, "-o", "out", "-S", "second", "--", program)

    campaign = Campaign(aafl, "attach", "--stall-time", "1s", "--sync-dir", "foreign")
    for name in "main", "second":
        campaign.wait(lambda: "gate 1" in gates_passed(program, campaign.out / name / "queue"), f"a gate in {name}")
    campaign.wait(lambda: gates_passed(program, campaign.out / "aafl/queue") == ALL_GATES, "all gates")
    assert "was not started with -F" not in campaign.stop()
    files = sorted((workdir / "foreign").iterdir())
    assert {path.read_bytes() for path in files} == set(contents(campaign.out / "aafl/queue").values())
    seconds = [int(path.stat().st_mtime) for path in files]
    assert seconds == sorted(set(seconds))

    # That directory is enough by itself.
    aafl.stop_all()
    start_syncing("-i", seeds, "-o", "other", "-M", "main", "-F", "foreign", "--", program)
    wait_for(lambda: gates_passed(program, workdir / "other/main/queue") == ALL_GATES, "the imports")


def test_the_campaigns_own_tools_and_extension_are_used(aafl, compile_c, workdir, start_syncing):
    program = build_gates(compile_c, "-DPICKY")
    env = {"PATH": f"{install_afl(workdir / 'theirs')}:{os.environ['PATH']}"}
    start_syncing("-i", write_seeds(workdir), "-o", "out", "-e", "dat", "--", program, "@@", env=env)
    wait_for((workdir / "out/default/fuzzer_stats").exists, "the fuzzer")
    campaign = Campaign(aafl, "attach", "--stall-time", "1s", env={"AFL_PATH": str(install_afl(workdir / "ours"))})
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    assert (workdir / "theirs/ran").exists() and not (workdir / "ours/ran").exists()


@pytest.mark.parametrize("env", [{}, {"AFL_SYNC_TIME": "1"}], ids=["default", "remedy"])
def test_a_slow_sync_is_announced_at_once(aafl, compile_c, workdir, env):
    fuzzer = start_afl_fuzz(aafl, "-i", write_seeds(workdir), "-o", "out", "-M", "a", "--", build_gates(compile_c), env=env)
    wait_for((workdir / "out/a/fuzzer_stats").exists, "the fuzzer")
    campaign = Campaign(aafl, "attach")
    campaign.wait_for_text("attached to")
    lines = campaign.stop().splitlines()
    first = lines[1 + next(number for number, line in enumerate(lines) if "attached to" in line)]
    period = "30s" if env else "15m00s" if afl_version() < 421 else "10m00s"
    assert f"every {period}" in first and "run aafl fuzz" in first
    assert ("restart it with AFL_SYNC_TIME=1" in first) == (not env)
    assert fuzzer.poll() is None


def test_a_campaign_that_has_stopped_is_read_from_its_files(aafl, compile_c, workdir):
    home = workdir / "home"
    shutil.copy(build_gates(compile_c), home / "target")
    arguments = ["-i", write_seeds(workdir), "-o", "runs/out", "-V", "1", "--", "./target"]
    (home / "runs").mkdir()
    assert start_afl_fuzz(aafl, *arguments, cwd=home, env={"AFL_TARGET_ENV": "GATES_SALT='4'"}).wait(60) == 0

    campaign = Campaign(aafl, "attach", "--stall-time", "1s", output="home/runs/out")
    campaign.wait(lambda: gates_passed(home / "target", campaign.out / "aafl/queue", env={"GATES_SALT": "4"}), "a gate")
    assert "no afl-fuzz seems to run" in campaign.stop()

    (home / "target").unlink()
    assert_usage_error(aafl.run("attach", "-o", "home/runs/out"), "does not exist", "name it after --")


def test_a_directory_without_a_campaign_is_refused(aafl, workdir):
    assert_usage_error(aafl.run("attach", "-o", "nothing"), "holds no AFL++ campaign")
    assert not (workdir / "nothing").exists()
