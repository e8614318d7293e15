"""The delivery module inside a real afl-fuzz."""

import os
import random
import re
import subprocess
import time

import pytest
from campaigns import SEED, afl_version, build_gates, contents, passing_input, start_afl_fuzz, stats_of, write_seeds
from support import BUILD, wait_for

CMPLOG = {"AFL_LLVM_CMPLOG": "1"}
LARGE_SEED = b"seed" + random.Random(2).randbytes(60000)
MODULE = str(BUILD / "aafl-mutator.so")


def frameshift_off():
    return {"AFL_FRAMESHIFT_DISABLE": "1"} if afl_version() >= 440 else {}


def journal_of(directory):
    return [bytes.fromhex(line) for line in (directory / "journal").read_text().split("\n")[:-1]]


def renew_pause(directory, seconds):
    for _ in range(int(seconds * 10)):
        (directory / "pause").write_bytes(b"")
        time.sleep(0.1)


class Fuzzer:
    def __init__(self, aafl, program, *args, seed=SEED, env=None):
        self.workdir = aafl.workdir
        self.instance = self.workdir / "out/default"
        self.inbox = self.workdir / "inbox"
        self.inbox.mkdir(exist_ok=True)
        env = {
            "AFL_CUSTOM_MUTATOR_LIBRARY": MODULE,
            "AAFL_MUTATOR_QUEUE": str(self.inbox),
            "AAFL_MUTATOR_RECEIPTS": str(self.workdir / "receipts"),
            "AAFL_MUTATOR_REST": str(self.workdir / "pause"),
            **(env or {}),
        }
        seeds = write_seeds(self.workdir, seed)
        self.process = start_afl_fuzz(aafl, "-i", seeds, "-o", "out", "-t", "1000", *args, "--", program, env=env)
        wait_for((self.instance / "fuzzer_stats").exists, "afl-fuzz to start")

    def receipts(self):
        path = self.workdir / "receipts"
        return [line.split(" ") for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def deliver(self, content):
        """Returns the name under which it was queued, or ""."""
        number = len(list(self.inbox.iterdir()))
        (self.workdir / "staging").write_bytes(content)
        os.rename(self.workdir / "staging", self.inbox / f"id:{number:06},solution")
        assert wait_for(lambda: self.receipts()[number:], "a receipt")[0][0] == str(number)
        return self.receipts()[number][1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=30) == 0
        return stats_of(self.instance)


@pytest.mark.parametrize("size", [32, 3000])
def test_the_module_alone_changes_no_test_case(aafl, compile_c, workdir, size):
    program = build_gates(compile_c, "-DJOURNAL")
    seeds = write_seeds(workdir, LARGE_SEED[:size])
    journals = []
    # Loading any library draws one random number, so the other side loads one that has no hooks.
    inert = compile_c("campaign_mutator.c", "-shared", "-fPIC", "-DINERT")
    for name, library in ("inert", inert), ("module", MODULE):
        env = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library)}
        (workdir / name).mkdir()
        arguments = ["-i", seeds, "-o", "out", "-s", "1", "-t", "1000", "--", program]
        start_afl_fuzz(aafl, *arguments, cwd=workdir / name, env=env)
        wait_for(lambda: (workdir / name / "journal").exists() and len(journal_of(workdir / name)) > 600, "600 runs")
        aafl.stop_all()
        journals.append(journal_of(workdir / name)[:600])
    assert len(set(journals[0])) > 200
    assert journals[0] == journals[1]


def test_a_dictionary_is_used_as_soon_as_it_is_written(aafl, compile_c, workdir):
    Fuzzer(aafl, build_gates(compile_c, "-DJOURNAL"), "-G", "64", env={"AAFL_MUTATOR_DICTIONARY": str(workdir / "dictionary")})
    for text, token in ('"first"\n', b"first"), ('"first"\n\nno token\n"\\x00\\x22\\x5cnext"\n', b'\0"\\next'):
        (workdir / "dictionary").write_text(text)
        wait_for(lambda: token.hex() in (workdir / "journal").read_text(), "the token in a test case", seconds=240)


@pytest.mark.parametrize("env", [{}, {"AAFL_MUTATOR_HAVOC_ONLY": "1"}], ids=["any stage", "havoc only"])
def test_solutions_of_any_length_arrive_unchanged(aafl, compile_c, env):
    fuzzer = Fuzzer(aafl, build_gates(compile_c), "-M", "default", env=env)  # -M never trims
    largest = random.Random(1).randbytes((1 << 20) - 16)
    for solution in passing_input(1), passing_input(2, b"longer" * 100), passing_input(3, largest):
        entry = fuzzer.deliver(solution)
        assert entry.endswith(",+cov")
        assert (fuzzer.instance / "queue" / entry).read_bytes() == solution
    assert fuzzer.deliver(passing_input(1)) == ""
    assert fuzzer.stop()["stability"] == "100.00%"


def test_solution_arrives_during_the_first_cmplog_stage(aafl, compile_c):
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", env=CMPLOG)
    fuzzer = Fuzzer(aafl, program, "-M", "default", "-c", program, seed=LARGE_SEED, env=frameshift_off())
    assert ",op:colorization," in fuzzer.deliver(passing_input(1))
    assert ",op:colorization," in fuzzer.deliver(passing_input(2))
    assert fuzzer.stop()["stability"] == "100.00%"


def test_growing_solutions_free_no_buffer_that_cmplog_holds(aafl, compile_c, workdir):
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", env=CMPLOG)
    for number in range(8):  # afl-fuzz starts with a long calibration
        (write_seeds(workdir) / str(number)).write_bytes(LARGE_SEED[: 201 + number])
    # Each large block is then a mapping of its own, so that any use of a freed one is fatal.
    env = {"MALLOC_MMAP_THRESHOLD_": "128", "MALLOC_TOP_PAD_": "0", **frameshift_off()}
    fuzzer = Fuzzer(aafl, program, "-M", "default", "-c", program, "-l", "2AT", seed=LARGE_SEED[:200], env=env)
    for number in range(1, 100):
        fuzzer.deliver(passing_input(0, b"x" * 9000 * number))
    fuzzer.stop()


@pytest.mark.parametrize("their_mutator", [False, True], ids=["alone", "behind a post_process"])
def test_a_deterministic_stage_goes_on_after_solutions(aafl, compile_c, workdir, their_mutator):
    seed = b"see\0" + LARGE_SEED[4:1000]
    env = frameshift_off()
    if their_mutator:
        theirs = compile_c("campaign_mutator.c", "-shared", "-fPIC")
        env |= {"AFL_CUSTOM_MUTATOR_LIBRARY": f"{theirs};{MODULE}", "MUTATOR_LOG": os.devnull}
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", "-DJOURNAL")
    fuzzer = Fuzzer(aafl, program, "-M", "default", "-D", seed=seed, env=env)
    solutions = [seed[:4] + passing_input(gates, b"x" * 20000 * gates)[4:] for gates in (1, 2, 3)]
    for solution in solutions:
        entry = fuzzer.deliver(solution)
        assert re.search(",op:(flip1|inf|quick),", entry)
        assert (fuzzer.instance / "queue" / entry).read_bytes() == solution
    count = len(journal_of(workdir))
    wait_for(lambda: len(journal_of(workdir)) > count + 50, "more runs")
    assert fuzzer.stop()["stability"] == "100.00%"
    later = [data for data in journal_of(workdir)[count : count + 50] if data not in solutions]
    assert len(later) > 10 and all(len(data) == len(seed) for data in later)
    if not their_mutator:  # with one, some releases spoil the stage's buffer by themselves
        assert all(sum(a == b for a, b in zip(data, seed)) > len(seed) / 2 for data in later)


def test_a_solution_hurries_long_trimming(aafl, compile_c, workdir):
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", "-DJOURNAL")
    fuzzer = Fuzzer(aafl, program, seed=LARGE_SEED[:16000])
    entry = fuzzer.deliver(passing_input(1))
    assert fuzzer.stop()["stability"] == "100.00%"
    before = journal_of(workdir)[: int(re.search(r",execs:(\d+),", entry)[1])]
    assert sum(len(data) == 1 for data in before) > 50

    def coverage(content):
        command = ["afl-showmap", "-q", "-o", "/dev/stdout", "--", program]
        return subprocess.run(command, input=content, cwd=workdir, capture_output=True, check=True).stdout

    trimmed = (fuzzer.instance / "queue/id:000000,time:0,execs:0,orig:seed").read_bytes()
    assert coverage(trimmed) == coverage(LARGE_SEED[:16000]) != coverage(b"s")


def test_solutions_arrive_when_only_a_custom_mutator_runs(aafl, compile_c):
    theirs = compile_c("campaign_mutator.c", "-shared", "-fPIC")
    env = {"AFL_CUSTOM_MUTATOR_LIBRARY": f"{theirs};{MODULE}", "AFL_CUSTOM_MUTATOR_ONLY": "1"}
    fuzzer = Fuzzer(aafl, build_gates(compile_c), "-M", "default", env={**env, "MUTATOR_LOG": os.devnull})
    for solution in passing_input(1), passing_input(2, b"x" * 50000):
        assert (fuzzer.instance / "queue" / fuzzer.deliver(solution)).read_bytes() == solution


@pytest.mark.parametrize("args", [[], ["-M", "default", "-D"], ["-M", "default", "-c", "0"]], ids=["trim", "det", "cmp"])
def test_a_fuzzer_pauses_in_any_stage(aafl, compile_c, workdir, args):
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", "-DJOURNAL", env=CMPLOG)
    (workdir / "pause").touch()
    Fuzzer(aafl, program, *[program if arg == "0" else arg for arg in args], seed=LARGE_SEED[:4000])
    renew_pause(workdir, 1.5)
    assert len(journal_of(workdir)) < 60  # calibration, and one run a second
    (workdir / "pause").unlink()
    wait_for(lambda: len(journal_of(workdir)) > 100, "it to go on")


def test_a_pause_lasts_only_while_it_is_renewed(aafl, compile_c, workdir):
    program = build_gates(compile_c, "-DJOURNAL")
    (workdir / "pause").touch()
    Fuzzer(aafl, program)
    renew_pause(workdir, 4)
    assert len(journal_of(workdir)) < 60
    wait_for(lambda: len(journal_of(workdir)) > 1000, "it to go on")


def test_waiting_solutions_spoil_no_calibration_trim_or_sync(aafl, compile_c, workdir):
    # They are there from the start, and so many that some are still waiting in each of those stages.
    program = build_gates(compile_c, env=CMPLOG)
    (workdir / "inbox").mkdir()
    for number in range(4000):
        (workdir / f"inbox/id:{number:06},solution").write_bytes(passing_input(2 if number == 50 else 0))
    (workdir / "out/peer/queue").mkdir(parents=True)
    (workdir / "out/peer/is_main_node").touch()
    (workdir / "out/peer/queue/id:000000,x").write_bytes(passing_input(1, b"synced"))
    aafl.env["AFL_IMPORT_FIRST"] = "1"
    fuzzer = Fuzzer(aafl, program, "-c", program, seed=SEED + b"trim me" * 100)

    wait_for(lambda: len(fuzzer.receipts()) == 4000, "all receipts")
    seed = fuzzer.instance / "queue/id:000000,time:0,execs:0,orig:seed"
    wait_for(lambda: 0 < len(contents(seed.parent).get(seed.name, b"")) <= 20, "the seed to be trimmed")
    assert fuzzer.stop()["stability"] == "100.00%"
    queue = contents(fuzzer.instance / "queue")
    assert len(seed.read_bytes()) >= 16
    assert [number for number, entry in fuzzer.receipts() if entry] == ["50"]
    assert queue[fuzzer.receipts()[50][1]] == passing_input(2)
    assert queue["id:000001,sync:peer,src:000000,+cov"].startswith(passing_input(1)[:8])  # it may be trimmed
