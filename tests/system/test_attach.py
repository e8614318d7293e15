"""aafl attach, beside fuzzers that it did not start."""

import shutil

from campaigns import ALL_GATES, Campaign, build_gates, contents, gates_passed, start_afl_fuzz, write_seeds
from support import assert_usage_error, wait_for

# With -D, afl-fuzz 4.04c syncs after every entry. A small -G keeps its deterministic stages short.
PROMPT_SYNC = ["-D", "-G", "32"]


def test_a_lone_fuzzer_is_joined_in_its_own_environment(aafl, compile_c, workdir):
    home = workdir / "far away"
    home.mkdir()
    (home / "salt").write_text("123")
    shutil.copy(build_gates(compile_c), home / "it's the target")
    salt = {"GATES_SALT": "9"}
    target = ["--", "./it's the target", "@@"]
    fuzzer = start_afl_fuzz(aafl, "-i", write_seeds(workdir), "-o", "../out", *PROMPT_SYNC, *target, cwd=home, env=salt)

    campaign = Campaign(aafl, "attach", "--stall-time", "1s", output="out/default")
    campaign.out = workdir / "out"
    queue = workdir / "out/default/queue"
    imported = campaign.wait_for_events("imported")
    assert imported[0]["edges_gained"] >= 1
    assert any(f",sync:aafl,src:{imported[0]['solution']:06}" in name for name in contents(queue))
    campaign.wait(lambda: gates_passed(build_gates(compile_c), queue, cwd=home, env=salt) == ALL_GATES, "all gates")
    campaign.stop()
    assert fuzzer.poll() is None
    assert not (workdir / "out/aafl/is_main_node").exists()
    assert campaign.status()["payloads_imported"] >= 1


def test_main_and_secondary_with_a_sync_directory(aafl, compile_c, workdir):
    program, seeds = build_gates(compile_c), write_seeds(workdir)
    (workdir / "foreign").mkdir()
    start_afl_fuzz(aafl, "-i", seeds, "-o", "out", "-M", "main", "-F", "foreign", *PROMPT_SYNC, "--", program)
    wait_for((workdir / "out/main/fuzzer_stats").exists, "the main fuzzer")
    start_afl_fuzz(aafl, "-i", seeds, "-o", "out", "-S", "second", *PROMPT_SYNC, "--", program)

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
    start_afl_fuzz(aafl, "-i", seeds, "-o", "other", "-M", "main", "-F", "foreign", *PROMPT_SYNC, "--", program)
    wait_for(lambda: gates_passed(program, workdir / "other/main/queue") == ALL_GATES, "the imports")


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
