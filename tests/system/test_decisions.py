"""Decisions that are no jump, and arithmetic in stages."""

import json
import subprocess

import pytest
from campaigns import Campaign, write_seeds
from processors import PROCESSORS
from support import CONSTRUCTS, ROADBLOCKS

SEED = b"abcd\5\0\0\0abcd\1\0\0\0" + b"\0\1abcd\0\2abcd" + b"\4\0" + b"\1\0\0\0" * 2
GOALS = {"select", "method", "remainder", "slots", "count", "long_double", "libm"}
FLAGS = "-O2", "-g", ROADBLOCKS / "driver.c", "-lm"


def native(program):
    def run(path):
        return subprocess.run([program, path], env={"ROADBLOCK_REPORT": "1"}, capture_output=True, timeout=60)

    return run


def reaches(run, goals):
    """A judge for `solve`, which is content once the files together have reached the goals."""
    missing = set(goals)

    def passes(path):
        missing.difference_update(run(path).stdout.decode().split())
        print("missing:", missing)
        return not missing

    return passes


@pytest.mark.parametrize("cc, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_each_decision(solve, compile_c, cc, level):
    program = compile_c("decisions.c", *FLAGS, level, cc=cc)
    solve(SEED, [program, "@@"], reaches(native(program), GOALS))


@pytest.mark.parametrize("name", ["arm64", "thumb"])
def test_each_decision_on_another_architecture(solve, compile_c, name):
    processor = PROCESSORS[name]
    program = processor.build(compile_c, "decisions.c", *FLAGS)
    # ARM64 has its long double in software.
    solve(SEED, [program, "@@"], reaches(lambda path: processor.run(program, path), GOALS - {"long_double"}))


def test_the_quick_pass_makes_each_decision(aafl, compile_c, workdir):
    """No stall ever comes, so no blocker is attempted. The fuzzer may meet the remainder first."""
    program = compile_c("decisions.c", *FLAGS, cc="afl-clang-fast")
    arguments = ["-j", "1", "-i", write_seeds(workdir, SEED), "--stall-time", "1h", "--", program, "@@"]
    campaign = Campaign(aafl, "fuzz", *arguments, env={"QUICK_PASS": "yes"})
    passes = reaches(native(program), GOALS)
    campaign.wait(lambda: any(map(passes, workdir.glob("out/*/queue/id*"))), "every goal", seconds=240)
    campaign.stop()
    assert all(blocker["attempts"] == 0 for blocker in campaign.status()["blockers"])


def test_a_select_is_one_blocker_and_a_flag_is_none(aafl, compile_c, workdir):
    (workdir / "selects.c").write_text("""#include <stdio.h>
        static unsigned in[42];
        static const char *volatile text;
        static volatile unsigned char flag;
        int main(void) {
            fread(in, sizeof *in, 42, stdin);
            for (volatile int i = 0; i < 40; i++) text = in[i] == 0x51DE1234 ? "yes" : "no";
            for (volatile int i = 0; i < 40; i++) text = in[i] > 20 ? "high" : "low";
            flag = in[41] == 0x7AB1E000;
            if (flag) puts("flag");
        }""")
    (workdir / "seed").write_bytes(b"".join(number.to_bytes(4, "little") for number in range(42)))
    program = compile_c(workdir / "selects.c", "-O2", "-g", "-w", cc="clang")
    assert b"cmov" in subprocess.check_output(["objdump", "--disassemble=main", program])
    blockers = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", program).stdout)["blockers"]
    lines = {blocker["source"].rpartition(":")[2]: blocker for blocker in blockers if blocker["source"]}
    assert set(lines) - {"6"} == {"7", "10"}, blockers
    assert "conditional move" in lines["7"]["reason"] and "0x51de1234" in lines["7"]["condition"]


STAGES = "box_sides fixed_point prime_system remainders thermistor three_ranges trajectory weighted_sums".split()


@pytest.mark.parametrize("name", STAGES)
def test_arithmetic_in_stages(solve, compile_c, name):
    folder = CONSTRUCTS / "arithmetic" / name
    program = compile_c(folder / f"{name}.c", f"-I{CONSTRUCTS}", *FLAGS)
    goals = set(native(program)(folder / "witness").stdout.decode().split()) - {"GOAL"}
    assert len(goals) > 1
    solve((folder / "seed").read_bytes(), [program, "@@"], reaches(native(program), goals))
