"""aafl fuzz: stalls, solutions and the options that reach afl-fuzz."""

import json
import os
import shutil
import signal
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from campaigns import ALL_GATES, SEED, Campaign, afl_version, build_gates, contents, gates_passed, install_afl
from campaigns import pids_named, stats_of, write_seeds
from guarded import EVERYTHING, build_guarded, printed_for
from guarded import SEED as GUARDED_SEED
from support import PROGRAMS, assert_usage_error, processes_of

CMPLOG = {"AFL_LLVM_CMPLOG": "1"}


def fuzz(aafl, program, *args, arguments=(), env=None):
    return Campaign(aafl, "fuzz", "-i", write_seeds(aafl.workdir), *args, "--", program, *arguments, env=env)


def seconds_of(event):
    return datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()


def test_a_chain_of_gates_falls_after_one_stall(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    (workdir / "salt").write_text("12345")
    salt = {"GATES_SALT": "77"}
    env = {**salt, "LLM_API_KEY": "hush", "STALL_POLL_INTERVAL": "1h"}
    # With its own limit of 20 ms, afl-fuzz drops a solution that a busy host delays, and gets it only by a sync.
    options = ["-j", "2", "--stall-time", "2s", "--name", "chain", "--afl-args", "-t 1000"]
    campaign = fuzz(aafl, program, *options, arguments=["@@"], env=env)
    campaign.wait(lambda: gates_passed(program, campaign.queue, cwd=workdir, env=salt) == ALL_GATES, "all gates")
    imports = campaign.wait_for_events("imported")

    assert b"hush" not in Path(f"/proc/{pids_named(workdir, 'afl-fuzz')[0]}/environ").read_bytes()
    assert_usage_error(aafl.run("fuzz", "-i", "seeds", "-o", "out", "--", program), "another aafl")
    assert_usage_error(aafl.run("attach", "-o", "out"), "another aafl")
    assert all(event["latency_seconds"] < 5 for event in imports)

    summary = campaign.stop()
    assert not processes_of(workdir)
    assert "Summary of chain" in summary
    status = campaign.status()
    assert status["stalls_detected"] >= status["stalls_processed"] >= 3
    assert status["payloads_injected"] == len(contents(campaign.out / "aafl/queue")) >= status["payloads_imported"] > 0
    assert status["active_stalls"] == 0

    # Each gate's edge is counted once, whichever solution brought it.
    def edges(directory):
        command = ["afl-showmap", "-q", "-C", "-i", directory, "-o", workdir / "map", "--", program]
        subprocess.run(command, cwd=workdir, env={**aafl.env, **salt}, capture_output=True)
        return {line.partition(":")[0] for line in (workdir / "map").read_text().split()}

    shutil.copytree(campaign.queue, workdir / "unaided", ignore=shutil.ignore_patterns(".*"))
    for receipt in (campaign.out / "default/aafl_receipts").read_text().splitlines():
        if entry := receipt.partition(" ")[2]:
            (workdir / "unaided" / entry).unlink()
    solutions = contents(campaign.out / "aafl/queue").values()
    for synced in (workdir / "unaided").glob("*,sync:*"):
        if synced.read_bytes() in solutions:
            synced.unlink()
    assert status["edges_gained"] >= len(edges(campaign.queue) - edges(workdir / "unaided")) >= 3
    assert status["edges_gained"] <= len(edges(campaign.queue) - edges(workdir / "seeds"))

    tools = {"cwd": workdir, "env": {**aafl.env, **salt, "TERM": "dumb", "AFL_ALLOW_TMP": "1"}, "text": True}
    whatsup = subprocess.run(["afl-whatsup", "-s", "-d", "out"], capture_output=True, check=True, **tools)
    assert "Dead or remote : 2" in whatsup.stdout
    subprocess.run(["afl-cmin", "-i", campaign.queue, "-o", "small", "--", program], check=True, **tools)
    assert gates_passed(program, workdir / "small", cwd=workdir, env=salt) == ALL_GATES


def test_an_idle_daemon_stays_idle(aafl, compile_c, workdir):
    campaign = fuzz(aafl, build_gates(compile_c), "--stall-time", "1s")
    campaign.wait(lambda: gates_passed(build_gates(compile_c), campaign.queue) == ALL_GATES, "all gates")
    campaign.wait_for_text("last new edge")  # the first line of progress, after ten seconds
    (pid,) = pids_named(workdir, "aafl-stalld")
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    assert int(status["VmRSS"].split()[0]) < 30 * 1024

    # A survey needs a reason: a file that came or was trimmed. After the last such change, one survey may begin that was
    # waiting for a core with an older list of inputs, and then one for the change itself.
    changed = max(queue.stat().st_mtime for queue in campaign.out.glob("*/queue"))
    late = [survey for survey in campaign.events("survey") if seconds_of(survey) - survey["seconds"] > changed + 0.1]
    assert len(late) <= 2


def test_a_one_sided_branch_is_queued_while_coverage_creeps(aafl, compile_c):
    campaign = fuzz(aafl, build_gates(compile_c, "-DCREEP"), "--stall-time", "4s")
    first = campaign.wait_for_events("queued", seconds=120)[0]
    assert "stayed one-sided" in first["message"]
    assert not campaign.events("stalled")
    survey = campaign.events("survey")[0]
    assert seconds_of(first) - (seconds_of(survey) - survey["seconds"]) >= 3.9


def test_cycles_alone_make_a_stall(aafl, compile_c):
    env = {"MIN_STALL_CYCLES": "2", "STALL_POLL_INTERVAL": "0.2"}
    campaign = fuzz(aafl, compile_c("campaign_persistent.c", "-fsanitize=fuzzer", cc="afl-clang-fast"), env=env)
    assert "no new edge for 2 queue cycles" in campaign.wait_for_events("stalled")[0]["message"]


def test_address_is_worked_without_a_stall(aafl, compile_c):
    program = build_gates(compile_c)
    lines = (PROGRAMS / "campaign_gates.c").read_text().splitlines()
    line = 1 + next(number for number, text in enumerate(lines) if "words[1] * multiplier" in text)
    campaign = fuzz(aafl, program, "--stall-time", "1h", "--address", f"campaign_gates.c:{line}")
    campaign.wait(lambda: "gate 1" in gates_passed(program, campaign.queue), "the gate")
    assert not campaign.events("stalled")


def test_a_separate_cmplog_binary_really_runs(aafl, compile_c, workdir):
    # Only the CmpLog build can reveal the value, and only the plain one crashes on it.
    program = compile_c("campaign_persistent.c", "-fsanitize=fuzzer", cc="afl-clang-fast")
    cmplog = compile_c("campaign_persistent.c", "-fsanitize=fuzzer", "-DCALM", cc="afl-clang-fast", env=CMPLOG)
    campaign = fuzz(aafl, program, "-c", cmplog, "--stall-time", "1h", "-j", "1")
    crashes = campaign.wait(lambda: contents(campaign.out / "default/crashes"), "the crash")
    assert all(",op:its," in name for name in crashes)
    (fuzzer,) = pids_named(workdir, "afl-fuzz")
    servers = [Path("/proc", pid) for pid in Path(f"/proc/{fuzzer}/task/{fuzzer}/children").read_text().split()]
    logs_comparisons = [b"___AFL_EINS_ZWEI_POLIZEI___" in (server / "environ").read_bytes() for server in servers]
    assert dict(zip(logs_comparisons, [(server / "exe").resolve() for server in servers])) == {
        False: program,
        True: cmplog,
    }
    assert all(b"LD_PRELOAD" not in (server / "environ").read_bytes() for server in servers)
    campaign.stop()
    assert not processes_of(workdir)  # afl-fuzz 4.04c leaves a stopped child


def test_options_mutators_and_several_fuzzers(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    given, inherited = (compile_c("campaign_mutator.c", "-shared", "-fPIC", f'-DNAME="{name}"') for name in "ab")
    (workdir / "my words.dict").write_text('"word"\n')
    env = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(inherited), "MUTATOR_LOG": str(workdir / "mutators")}
    options = ["-j", "3", "--stall-time", "1s", "--custom-mutator", given, "--afl-args", "-x 'my words.dict' -t 900"]
    campaign = fuzz(aafl, program, *options, env=env)
    for name in "default", "secondary1":
        campaign.wait(lambda: gates_passed(program, campaign.out / name / "queue") == ALL_GATES, f"the gates in {name}")
    campaign.wait(lambda: set((workdir / "mutators").read_text().split()) == {"a", "b"}, "both mutators")
    campaign.stop()
    for name in "default", "secondary1":
        stats = stats_of(campaign.out / name)
        assert stats["exec_timeout"] == "900"
        assert "-x my words.dict" in stats["command_line"]


def test_a_fixed_input_file_from_an_arena_with_mopt(aafl, compile_c, workdir):
    program = build_gates(compile_c)
    (workdir / "seed").write_bytes(b"seed" * 8)
    (workdir / "arena.yaml").write_text(f"""
fuzz:
  target: [{program}, fixed.bin]
  seeds: seed
  afl_args: [-f, fixed.bin, -L, "0", -D]
  jobs: 1
  env: {{GATES_SALT: "5"}}
  stall_time: 1s
""")
    campaign = Campaign(aafl, "fuzz", "-a", "arena.yaml")
    if afl_version() < 501:
        campaign.wait_for_text("-L excludes custom mutators")
    else:
        campaign.wait(lambda: "gate 1" in gates_passed(program, campaign.queue, env={"GATES_SALT": "5"}), "delivery")
    solutions = campaign.out / "aafl/queue"
    campaign.wait(lambda: "gate 1" in gates_passed(program, solutions, env={"GATES_SALT": "5"}), "a gate")


def test_a_target_that_needs_an_extension(aafl, compile_c, workdir):
    program = build_gates(compile_c, "-DPICKY")
    campaign = fuzz(aafl, program, "-j", "1", "--stall-time", "1s", "--afl-args", "-e dat", arguments=["@@"])
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    campaign.wait(lambda: contents(campaign.out / "default/crashes"), "a crash")
    campaign.stop()
    aafl.ok("report", "-o", "out", "--out", "page")
    crash = json.loads((workdir / "page/report.json").read_text())["crash_inputs"][0]
    assert subprocess.run(f"{crash['replay']}; exit $?", shell=True).returncode == 128 + signal.SIGABRT


def test_solve_and_explain_take_the_extension_from_the_samples(aafl, compile_c, workdir):
    target = ["--", build_gates(compile_c, "-DPICKY"), "@@"]
    (workdir / "samples").mkdir()
    for number, name in enumerate(["a.txt", "b.dat", "c.1.dat", "d"]):
        (workdir / "samples" / name).write_bytes(SEED + bytes([number]))
    assert "campaign_gates.c" in aafl.ok("explain", "-i", "samples", *target).stdout
    aafl.ok("solve", "-i", "samples", "-o", "solved", "--duration", "30s", *target)
    runs = [subprocess.run(target[1], input=path.read_bytes(), capture_output=True) for path in workdir.glob("solved/solved-*")]
    assert any(b"gate 3" in run.stdout for run in runs)


def test_gains_are_measured_in_a_large_map_by_the_tools_in_afl_path(aafl, compile_c, workdir):
    env = {"AFL_PATH": str(install_afl(workdir / "afl"))}
    campaign = fuzz(aafl, build_gates(compile_c, "-DLARGE"), "-j", "1", "--stall-time", "1s", env=env)
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    stats = stats_of(campaign.out / "default")
    assert int(stats["total_edges"]) > 65536
    assert stats["command_line"].startswith(f"{workdir}/afl/afl-fuzz ") and (workdir / "afl/ran").exists()


def test_a_queue_that_is_named_by_hash(aafl, compile_c):
    if afl_version() < 421:
        pytest.skip("AFL_SHA1_FILENAMES came with AFL++ 4.21c")
    campaign = fuzz(aafl, build_gates(compile_c), "-j", "1", "--stall-time", "1s", env={"AFL_SHA1_FILENAMES": "1"})
    campaign.wait(lambda: sum(event.get("edges_gained", 0) for event in campaign.events("imported")) >= 3, "the gates")
    assert not contents(campaign.queue)


def test_an_lto_build_that_needs_an_extension_is_fuzzed_behind_its_guard(aafl, compile_c, workdir):
    (workdir / "picky.c").write_text("""#include <string.h>
        #include <unistd.h>
        __attribute__((constructor)) static void check(int argc, char **argv) {
            if (argc > 1 && strcmp(argv[1] + strlen(argv[1]) - 4, ".dat")) _exit(1);
        }""")
    program = build_guarded(compile_c, workdir / "picky.c", cc="afl-clang-lto")
    options = ["-i", write_seeds(workdir, GUARDED_SEED), "--stall-time", "1h", "--afl-args", "-e dat"]
    campaign = Campaign(aafl, "fuzz", *options, "--", program, "@@")
    campaign.wait(lambda: printed_for(program, *contents(campaign.queue).values()) == EVERYTHING, "all behind the guard")
    campaign.wait(lambda: any(event.get("edges_gained") for event in campaign.events("imported")), "a gain")


def test_an_untraceable_target_is_still_fuzzed(aafl, compile_c, workdir):
    wrapper = workdir / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexec {build_gates(compile_c)} "$@"\n')
    wrapper.chmod(0o755)
    env = {"AFL_SKIP_BIN_CHECK": "1", "AFL_OUTPUT_DIR": "elsewhere"}
    write_seeds(workdir)
    result = aafl.ok("fuzz", "-i", "seeds", "--duration", "9s", "--stall-time", "1s", "--", wrapper, env=env)
    assert int(stats_of(workdir / "elsewhere/default")["execs_done"]) > 100
    assert result.stderr.count("cannot look for blockers") <= 1


def test_a_mode_without_instrumentation_takes_a_plain_binary(aafl, compile_c):
    program = compile_c("campaign_gates.c", "-O1")
    campaign = fuzz(aafl, program, "--afl-args", "-n", "--stall-time", "1s")
    campaign.wait(lambda: gates_passed(program, campaign.out / "aafl/queue") == ALL_GATES, "all gates")


@pytest.mark.parametrize("limit", ["-V 2", "-E 500"])
def test_the_fuzzers_own_limit_ends_the_campaign(aafl, compile_c, workdir, limit):
    result = aafl.ok("fuzz", "-i", write_seeds(workdir), "--afl-args", limit, "--", build_gates(compile_c))
    assert "reached its own limit" in result.stderr
    assert (workdir / "afl_output/default/fuzzer_stats").exists()


def test_a_limit_in_the_environment_ends_the_campaign(aafl, compile_c, workdir):
    env = {"AFL_BENCH_UNTIL_CRASH": "1"}
    result = aafl.ok("fuzz", "-j", "1", "-i", write_seeds(workdir), "--", build_gates(compile_c), env=env, timeout=60)
    assert "reached its own limit" in result.stderr


BAD_INPUT = {
    "missing target": (["-i", "seeds", "--", "./missing"], "does not exist"),
    "no target": (["-i", "seeds"], "no target"),
    "uninstrumented": (["-i", "seeds", "--", "/bin/cat"], "not instrumented"),
    "script": (["-i", "seeds", "--", "./script"], "not an ELF program"),
    "no seeds": (["--", "./gates"], "no seeds"),
    "empty seeds": (["-i", "empty", "--", "./gates"], "empty"),
    "crashing seeds": (["-i", "crashing", "--", "./gates"], "does not crash"),
    "never reads": (["-i", "seeds", "--", "./deaf"], "never read"),
    "missing cmplog": (["-i", "seeds", "-c", "missing", "--", "./gates"], "CmpLog binary"),
    "missing mutator": (["-i", "seeds", "--custom-mutator", "missing", "--", "./gates"], "custom mutator"),
    "broken mutator": (["-i", "seeds", "--custom-mutator", "script", "--", "./gates"], "afl-fuzz cannot start"),
    "missing dictionary": (["-i", "seeds", "--afl-args", "-x missing", "--", "./gates"], "No such file"),
    "unknown afl option": (["-i", "seeds", "--afl-args", "-j", "--", "./gates"], "invalid option"),
    "open quote": (["-i", "seeds", "--afl-args", "-x 'a", "--", "./gates"], "quote"),
    "stray word": (["-i", "seeds", "--afl-args", "fast", "--", "./gates"], "follows no option"),
    "second output": (["-i", "seeds", "--afl-args", "-o x", "--", "./gates"], "-i or -o"),
    "reserved name": (["-i", "seeds", "--afl-args", "-S aafl", "--", "./gates"], "cannot name a fuzzer"),
    "jobs": (["-i", "seeds", "-j", "0", "--", "./gates"], "-j"),
    "duration": (["-i", "seeds", "--duration", "soon", "--", "./gates"], "--duration"),
    "stall time": (["-i", "seeds", "--stall-time", "-3", "--", "./gates"], "--stall-time"),
    "database": (["-i", "seeds", "--set", "POSTGRES_DSN=host=@HERE@/empty", "--", "./gates"], "POSTGRES_DSN"),
}


@pytest.mark.parametrize("args, phrase", BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_leaves_nothing_behind(aafl, compile_c, workdir, args, phrase):
    write_seeds(workdir)
    (workdir / "gates").symlink_to(build_gates(compile_c))
    (workdir / "deaf").symlink_to(build_gates(compile_c, "-DDEAF"))
    (workdir / "script").write_text("#!/bin/sh\n")
    (workdir / "script").chmod(0o755)
    (workdir / "empty").mkdir()
    (workdir / "crashing").mkdir()
    (workdir / "crashing/seed").write_bytes(b"X" * 20)
    before = sorted(os.listdir(workdir))
    args = [arg.replace("@HERE@", str(workdir)) for arg in args]
    assert_usage_error(aafl.run("fuzz", "-o", "new/out", *args, timeout=40), phrase)
    assert sorted(os.listdir(workdir)) == before
    assert not os.listdir(workdir / "tmp")
    assert not processes_of(workdir)
