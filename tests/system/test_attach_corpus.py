"""aafl attach, beside libFuzzer. honggfuzz is a stand-in that has only its command line and its coverage."""

import hashlib
import json
import re
import struct
import subprocess

from campaigns import SEED, Campaign, pids_named
from support import goals_reached, wait_for

ASAN = ("-O1", "-g", "-fsanitize=address,fuzzer")
CRASH = struct.pack("<2I", *(key * pow(0x9E3779B1, -1, 2**32) % 2**32 for key in (0x11223344, 0x55667788)))


def make_corpus(workdir, content=SEED):
    (workdir / "corpus").mkdir()
    (workdir / "corpus/seed").write_bytes(content)
    return workdir / "corpus"


def start_fuzzer(aafl, *command, until="INITED"):
    """Returns once it has read its corpus, and says so. It leaves most of a busy processor to aafl."""
    path = aafl.workdir / "fuzzer.log"
    with path.open("w") as log:
        fuzzer = aafl.start("nice", "-10", *command, program="aafl-reaper", stdout=log, stderr=log)
    wait_for(lambda: until in path.read_text() and pids_named(aafl.workdir, command[0].name), "the fuzzer to start")
    return fuzzer


def attach(aafl, *args):
    return Campaign(aafl, "attach", *args, output="corpus", env={"QUICK_PASS": "yes"})


def findings(aafl):
    result = aafl.run("findings", "-o", "corpus", "--json")
    return json.loads(result.stdout)["findings"] if result.returncode == 0 else []


def assert_only_inputs(corpus):
    for path in corpus.rglob("*"):
        assert path.name == "seed" or path.name == hashlib.sha1(path.read_bytes()).hexdigest()


def test_libfuzzer_gets_solutions_and_no_crash(aafl, compile_c, workdir):
    program, corpus = compile_c("corpus_harness.c", *ASAN, cc="clang"), make_corpus(workdir)
    fuzzer = start_fuzzer(aafl, program, "-max_len=64", "corpus")
    campaign = attach(aafl, "-j", "1", "--stall-time", "1h")
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    assert "heap-buffer-overflow" in campaign.wait_for_events("finding")[0]["message"]
    campaign.wait(lambda: "RELOAD" in (workdir / "fuzzer.log").read_text(), "libFuzzer to read the solution")
    assert "no fork server" not in campaign.stop()
    assert fuzzer.poll() is None
    aafl.stop_all()
    assert_only_inputs(corpus)
    subprocess.run([program, "-runs=0", corpus], check=True, capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert len(findings(aafl)) == 1
    assert campaign.status()["payloads_imported"] >= 1
    text = aafl.ok("status", "-o", "corpus").stdout
    assert text.startswith("corpus: stopped") and "executions" not in text


def test_the_fuzzers_own_crashes_are_findings(aafl, compile_c, workdir):
    program = compile_c("corpus_harness.c", *ASAN, cc="clang")
    make_corpus(workdir, CRASH)
    (workdir / "saved").mkdir()
    command = [program, "-artifact_prefix=saved/x-", "corpus"]
    assert aafl.run(*command[1:], program=program).returncode != 0
    (workdir / "corpus/seed").write_bytes(b"short")
    campaign = attach(aafl, "--set", "QUICK_PASS=no", "--", *command)
    campaign.wait_for_events("finding")
    assert "no fuzzer seems to run" in campaign.stop()
    assert [finding["origins"] for finding in findings(aafl)] == [["fuzzer"]]


def test_libfuzzer_gets_behind_a_checksum(aafl, roadblock, workdir):
    program, seeds = roadblock("deep_masked_crc", "-O1", "-g", "-fsanitize=fuzzer", cc="clang")
    plain, _ = roadblock("deep_masked_crc", "-O1")
    corpus = make_corpus(workdir, next(seeds.iterdir()).read_bytes())
    start_fuzzer(aafl, program, "corpus")
    campaign = attach(aafl, "--stall-time", "1h", "--", program)
    campaign.wait_for_events("guard_opened", seconds=240)
    campaign.wait(lambda: any("from behind" in event["message"] for event in campaign.events("imported")), "a repair",
                  seconds=240)
    campaign.wait(lambda: len(goals_reached(plain, corpus) - goals_reached(plain, seeds)) >= 8, "the goals", seconds=240)
    assert not re.search("(warning|error): .*cannot", campaign.stop())
    aafl.stop_all()
    assert_only_inputs(corpus)


def test_honggfuzz_gets_solutions_in_its_dynamic_input(aafl, compile_c, workdir):
    program = compile_c("corpus_harness.c", "-g", "-DSTAND_IN", "-fsanitize-coverage=trace-pc-guard", cc="clang")
    make_corpus(workdir)
    (workdir / "inbox").mkdir()
    (workdir / "honggfuzz.c").write_text("#include <unistd.h>\nint main(void) { return pause(); }\n")
    start_fuzzer(aafl, compile_c(workdir / "honggfuzz.c"), "-i", "corpus", "--dynamic_input=inbox", "--", program, "___FILE___",
                 until="")
    campaign = attach(aafl, "--stall-time", "1h")
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    campaign.wait(lambda: goals_reached(program, workdir / "inbox"), "the gate")
    campaign.stop()
    assert goals_reached(program, workdir / "inbox") == goals_reached(program, workdir / "corpus") == {"opened"}


def test_a_stripped_harness_is_solved_without_a_fork_server(aafl, compile_c, workdir):
    program = compile_c("corpus_harness.c", "-O1", "-s", "-fsanitize=fuzzer", cc="clang")
    corpus = make_corpus(workdir)
    start_fuzzer(aafl, program, "-fork=1", "corpus", until="starting to fuzz")
    campaign = attach(aafl, "--stall-time", "1s")
    campaign.wait_for_events("imported")
    campaign.wait(lambda: "opened" in goals_reached(program, corpus), "the gate")
    campaign.wait_for_text("runs with -fork")
    campaign.stop()
