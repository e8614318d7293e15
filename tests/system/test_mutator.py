"""The delivery module inside a real afl-fuzz."""

import os
import random

import pytest
from campaigns import SEED, build_gates, contents, passing_input, start_afl_fuzz, stats_of, write_seeds
from support import BUILD, wait_for

CMPLOG = {"AFL_LLVM_CMPLOG": "1"}


class Fuzzer:
    def __init__(self, aafl, program, *args, any_stage=True, seed=SEED):
        self.workdir = aafl.workdir
        self.instance = self.workdir / "out/default"
        self.inbox = self.workdir / "inbox"
        self.inbox.mkdir(exist_ok=True)
        env = {
            "AFL_CUSTOM_MUTATOR_LIBRARY": str(BUILD / "aafl-mutator.so"),
            "AAFL_MUTATOR_QUEUE": str(self.inbox),
            "AAFL_MUTATOR_RECEIPTS": str(self.workdir / "receipts"),
            **({"AAFL_MUTATOR_ANY_STAGE": "1"} if any_stage else {}),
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


@pytest.mark.parametrize("any_stage", [True, False], ids=["any stage", "havoc only"])
def test_solutions_of_any_length_arrive_unchanged(aafl, compile_c, any_stage):
    fuzzer = Fuzzer(aafl, build_gates(compile_c), "-M", "default", any_stage=any_stage)  # -M never trims
    largest = random.Random(1).randbytes((1 << 20) - 16)
    for solution in passing_input(1), passing_input(2, b"longer" * 100), passing_input(3, largest):
        entry = fuzzer.deliver(solution)
        assert entry.endswith(",+cov")
        assert (fuzzer.instance / "queue" / entry).read_bytes() == solution
    assert fuzzer.deliver(passing_input(1)) == ""
    assert fuzzer.stop()["stability"] == "100.00%"


def test_solution_arrives_during_the_first_cmplog_stage(aafl, compile_c):
    program = build_gates(compile_c, "-DSLOW", "-DPARITY", env=CMPLOG)
    seed = b"seed" + random.Random(2).randbytes(60000)
    fuzzer = Fuzzer(aafl, program, "-M", "default", "-c", program, seed=seed)
    assert ",op:colorization," in fuzzer.deliver(passing_input(1))
    assert ",op:colorization," in fuzzer.deliver(passing_input(2))
    assert fuzzer.stop()["stability"] == "100.00%"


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
