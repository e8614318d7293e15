"""The quick pass, in `aafl solve` and in a campaign."""

import contextlib
import json
import os
import re
import signal
import subprocess

import pytest
from campaigns import ALL_GATES, Campaign, build_gates, gates_passed, pids_named, write_seeds
from support import PROGRAMS, wait_for

ON = {"QUICK_PASS": "yes"}
SEED = b"unknown word...."
EVERYTHING = {f"keyword {number}" for number in range(6)} | {"number"}


def build(compile_c, *flags, cc="afl-clang-fast"):
    return compile_c("quick_records.c", "-O1", "-g", *flags, cc=cc)


def solutions_in(directory):
    """Without the one that is being written under a longer name."""
    return directory.glob("solved-" + "?" * 16)


def printed(compile_c, directory):
    program = build(compile_c, cc="cc")
    inputs = [path.read_bytes() for path in solutions_in(directory)]
    runs = [subprocess.run([program], input=data, capture_output=True) for data in inputs]
    return {line for run in runs for line in run.stdout.decode().splitlines()}


def solve(aafl, *target, until, method=None, seed=SEED):
    """Runs until the condition holds and the log names the method. Returns the log."""
    path = aafl.workdir / "log"
    with path.open("w") as log:
        arguments = ["-i", write_seeds(aafl.workdir, seed), "-o", "out", "--duration", "30s", "--log-level", "debug"]
        process = aafl.start("solve", *arguments, "--", *target, stdout=log, stderr=log)

    def is_done():
        has_ended, said = process.poll() is not None, path.read_text(errors="replace")
        done = (not method or f"({method})" in said) and until()
        assert done or not has_ended, said[-5000:]
        return done

    wait_for(is_done, "aafl solve", pause=0.2)
    aafl.stop_all()
    return path.read_text(errors="replace")


def fuzz(aafl, program, env=ON):
    """No stall ever comes, so whatever is solved is solved by the quick pass."""
    return Campaign(aafl, "fuzz", "-i", write_seeds(aafl.workdir), "--stall-time", "1h", "--", program, env=env)


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [((), ()), ((), ("@@",)), (("-DSHARED",), ())],
    ids=["standard input", "a file", "shared memory"],
)
def test_candidates_run_in_the_fork_server(aafl, compile_c, workdir, flags, arguments):
    log = solve(aafl, build(compile_c, *flags), *arguments, method="whole word",
                until=lambda: printed(compile_c, workdir / "out") == EVERYTHING)
    assert "each candidate" not in log


def test_a_target_without_a_fork_server_is_traced(aafl, compile_c, workdir):
    log = solve(aafl, build(compile_c, cc="cc"), until=lambda: printed(compile_c, workdir / "out"))
    assert "it was not built for AFL++" in log


def test_a_hot_loop_runs_natively(aafl, compile_c, workdir):
    log = solve(aafl, build(compile_c, "-DBUSY"), until=lambda: {"keyword 0", "keyword 5"} <= printed(compile_c, workdir / "out"))
    instructions, skips = re.search(r"traced (\d+) instructions .* (\d+) skips", log).groups()
    assert int(skips) > 0 and int(instructions) < 1_000_000


def test_keywords_are_found_in_the_tables_of_a_scanner(aafl, compile_c, workdir):
    subprocess.run(["flex", "-o", workdir / "scanner.c", PROGRAMS / "quick_scanner.l"], check=True)
    program = compile_c(workdir / "scanner.c", "-O2", "-g", cc="afl-clang-fast")

    def has_all_keywords():
        solutions = b" ".join(path.read_bytes() for path in solutions_in(workdir / "out"))
        lines = subprocess.run([program], input=solutions, capture_output=True).stdout.splitlines()
        return {b"keyword %d" % number for number in range(5)} <= set(lines)

    solve(aafl, program, seed=b"name 0x1f\n", method="keyword search", until=has_all_keywords)


def test_a_candidate_that_crashes_is_a_finding(aafl, compile_c, workdir):
    harmless = EVERYTHING - {"keyword 4"}

    def is_kept():
        with contextlib.suppress(FileNotFoundError):  # a file may be renamed meanwhile
            return any(path.is_file() and path.read_bytes().startswith(b"echo ") for path in (workdir / "out/.findings").rglob("*"))

    solve(aafl, build(compile_c, "-DFAULTY"), until=lambda: is_kept() and printed(compile_c, workdir / "out") >= harmless)
    assert is_kept() and printed(compile_c, workdir / "out") == harmless


@pytest.mark.parametrize("cc", ["cc", "clang", "afl-clang-fast"])
def test_a_switch_has_only_its_own_cases(aafl, compile_c, workdir, cc):
    program = compile_c("narrow_switch.c", "-O2", "-g", cc=cc)
    (workdir / "codes").mkdir()
    for code in (0, 1, 2, 3, 4, 5, 6, 7, 9, 14, 200):
        (workdir / f"codes/{code}").write_bytes(bytes([code]))
    result = json.loads(aafl.ok("explain", "-i", "codes", "--json", "--", program).stdout)
    blockers = result["blockers"] if isinstance(result, dict) else result
    assert [blocker["function"] for blocker in blockers if blocker["function"] != "main"] == ["dispatch"]


def test_a_campaign_solves_from_its_start_and_counts_its_work(aafl, compile_c):
    program = build_gates(compile_c)
    campaign = fuzz(aafl, program)
    campaign.wait(lambda: gates_passed(program, campaign.queue) == ALL_GATES, "all gates")
    campaign.wait(lambda: campaign.status()["campaigns"][0]["tactics"].get("quick negation", {}).get("wins", 0) >= 3, "the counts")
    campaign.wait(lambda: campaign.status()["edges_gained"] >= 3, "the edges to be measured")
    campaign.stop()
    status = campaign.status()
    assert status["queue_size"] == 0 and all(blocker["attempts"] == 0 for blocker in status["blockers"])
    counts = status["campaigns"][0]
    negation = counts["tactics"]["quick negation"]
    assert negation["tries"] >= negation["wins"] >= 3 and negation["edges"] >= 3 and negation["seconds"] > 0
    assert sum(method["edges"] for method in counts["methods"].values()) >= 3


def test_wanted_words_become_a_dictionary(aafl, compile_c, workdir):
    program = build(compile_c)
    campaign = Campaign(aafl, "fuzz", "-i", write_seeds(workdir, SEED), "--stall-time", "1h", "--", program, env=ON)
    dictionary = workdir / "out/aafl/dictionary"
    wanted = {'"alpha"', '"delta-wing"', '"foxglove"', r'"\x07\xb1\x22Z"'}
    campaign.wait(lambda: dictionary.exists() and wanted <= set(dictionary.read_text().splitlines()), "the tokens")
    campaign.stop()
    lines = dictionary.read_text().splitlines()
    assert len(lines) == len(set(lines))


def test_the_setting_turns_it_off(aafl, compile_c, workdir):
    campaign = fuzz(aafl, build_gates(compile_c), env={"QUICK_PASS": "no"})
    campaign.wait_for_events("survey")
    assert "quick pass" not in campaign.stop()
    assert campaign.status()["payloads_injected"] == 0


def test_a_worker_that_dies_is_replaced(aafl, compile_c, workdir):
    campaign = fuzz(aafl, build_gates(compile_c, "-DCREEP"))
    campaign.wait_for_events("survey")
    (first,) = campaign.wait(lambda: len(pids := pids_named(workdir, "aafl-worker")) == 1 and pids, "the other workers to end")
    os.kill(first, signal.SIGKILL)
    campaign.wait_for_text("the quick pass starts again")
    campaign.wait_for_text("quick pass: ", campaign.console().count("quick pass: ") + 1)
