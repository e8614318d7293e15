"""Programs for other processors, under qemu-user. The long checks are in thorough_processors.py."""

import json
import signal
import struct

import pytest
from campaigns import Campaign, build_gates, contents, write_seeds
from processors import PROCESSORS
from support import ROADBLOCKS, assert_usage_error
from test_guards import run_worker

SEED = b"0123456789abcdef"
ARM64 = PROCESSORS["arm64"]
each_processor = pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)


def opens(processor, *command):
    """Judges a file, which is standard input unless the command names it."""
    return lambda path: "opened" in processor.prints(
        *(path if word == "@@" else word for word in command), data=path.read_bytes()
    )


def assert_agrees(aafl, processor, data, program, at_least):
    (aafl.workdir / "input").write_bytes(data)
    result = aafl.ok("input", program, program="tests/oracle/lockstep", timeout=600)
    report = json.loads(result.stdout)
    print(report)
    assert report["disagreements"] == 0, result.stderr
    # QEMU 7.2 itself rejects an instruction of Debian's libm for PowerPC.
    alone = processor.run(program, data=data).returncode
    assert alone >= 0 or (processor.setting, alone) == ("PPC32", -signal.SIGILL)
    assert report["same_path_alone"] and report["exited"] == (alone >= 0), report
    assert report["exit_status"] == max(alone, 0)
    assert report["compared"] >= max(at_least, 5 * report["native"]), report


def force_guards(aafl, program, seed):
    report = json.loads(aafl.ok("explain", "--json", "-i", write_seeds(aafl.workdir, seed), "--", program).stdout)
    assert report["guards"], report
    return report["guards"], run_worker(aafl, aafl.workdir, "force", program, guards=report["guards"])[-1]["done"]


@each_processor
def test_solving_stepping_and_forcing(aafl, solve, compile_c, processor):
    program = processor.build(compile_c, "small_seal.c", "-O2", "-g")
    solution = solve(SEED, [program], passes=opens(processor, program))
    assert_agrees(aafl, processor, solution, program, at_least=120)
    (guard,), copies = force_guards(aafl, program, SEED)
    assert (guard["kind"], guard["bytes"], guard["stored"]) == ("stored", "0-11", "12-15")
    assert "small_seal.c" in guard["source"] and int(guard["address"], 16) % (1 if processor.setting == "X86" else 2) == 0
    assert (processor.prints(program, data=SEED), processor.prints(copies["program"], data=SEED)) == (set(), {"sealed"})


def solve_gauges(solve, compile_c, processor, *flags):
    program = processor.build(compile_c, "gauges.c", *flags, "-lm")
    solve(b"@" * 40, [program], passes=opens(processor, program))


@pytest.mark.parametrize("name", ["x86", "mips"])
def test_mirrored_floats(solve, compile_c, name):
    solve_gauges(solve, compile_c, PROCESSORS[name], "-O2")


def test_rounding_to_nearest_on_arm64(aafl, solve, compile_c):
    program = ARM64.build(compile_c, "rounding.c", "-O2")
    halves = [0.5, 1.5, 2.5, -0.5, -2.5, 0.49999999999999994, 0.49999997, -0.3, 2.0**52 + 1, 2.0**23 + 1, 1e30]
    assert_agrees(aafl, ARM64, struct.pack(f"{len(halves)}d", *halves), program, at_least=200)
    solve(struct.pack("3d", 1, 1, 1), [program], passes=opens(ARM64, program))


def test_a_float_that_is_not_followed_gives_no_false_condition(aafl, compile_c, workdir):
    (workdir / "logarithm.c").write_text("""#include <math.h>
        #include <unistd.h>
        int main(void) {
            double x = 0;
            return read(0, &x, 8) == 8 && x > 1 && log(x) > 100 && write(1, "!", 1);
        }""")
    program = PROCESSORS["x86"].build(compile_c, workdir / "logarithm.c", "-O2", "-ffast-math", "-lm")
    report = aafl.ok("explain", "--json", "-i", write_seeds(workdir, b"@" * 8), "--", program).stdout
    conditions = [blocker["condition"] for blocker in json.loads(report)["blockers"] if blocker["bytes"] == "0-7"]
    assert len(conditions) == 1 and "100" not in conditions[0], conditions


def test_one_wrong_bit_is_noticed(aafl, compile_c, workdir):
    (workdir / "input").write_bytes(SEED)
    program = PROCESSORS["mips"].build(compile_c, "small_seal.c", "-O0")
    result = aafl.ok("--spoil", "register", "input", program, program="tests/oracle/lockstep")
    assert json.loads(result.stdout)["disagreements"] > 0 and "a0 is" in result.stderr


def test_the_setting_must_agree_with_the_header(aafl, compile_c, workdir):
    command = ["-i", write_seeds(workdir, b"x"), "--", ARM64.build(compile_c, "small_seal.c", "-O2", "-g")]
    for spelling in "arm64", "AArch64":
        aafl.ok("explain", *command, env={"TARGET_ARCHITECTURE": spelling})
    for words in ["explain"], ["fuzz", "--afl-args", "-Q"]:
        assert_usage_error(aafl.run(*words, *command, env={"TARGET_ARCHITECTURE": "PPC32"}), "PPC32", "is for ARM64")
    assert_usage_error(aafl.run("explain", *command, env={"TARGET_ARCHITECTURE": "Z80"}), "Z80", "MIPS32")
    assert_usage_error(aafl.run("explain", *command, env={"QEMU_LD_PREFIX": str(workdir)}), "ld-linux-aarch64", "sysroot")
    assert_usage_error(aafl.run("explain", *command, env={"PATH": str(workdir)}), "qemu-aarch64", "install qemu-user")


@pytest.mark.parametrize(
    "bits, order, machine, flags, name",
    [
        (64, "<", 243, 0, "64-bit little-endian RISC-V"),
        (64, ">", 21, 0, "64-bit big-endian PowerPC"),
        (32, ">", 40, 0, "32-bit big-endian ARM"),
        (32, "<", 62, 0, "32-bit little-endian x86-64"),
        (32, ">", 8, 0x20, "MIPS with the n32 ABI"),
        (32, "<", 999, 0, "ELF machine 999"),
    ],
)
def test_another_processor_is_refused_by_name(aafl, workdir, bits, order, machine, flags, name):
    identity = b"\x7fELF" + bytes([bits // 32, 1 + (order == ">"), 1])
    (workdir / "program").write_bytes(struct.pack(f"{order}16sHH16xI24x", identity, 2, machine, flags))
    (workdir / "program").chmod(0o755)
    assert_usage_error(aafl.run("solve", "-i", write_seeds(workdir), "-o", "out", "--", "./program"), name)


def qemu_mode(workdir, native):
    """Debian has no afl-qemu-trace. This one records its environment and runs a native build of the same source."""
    (workdir / "afl").mkdir()
    script = workdir / "afl/afl-qemu-trace"
    script.write_text(f'#!/bin/sh\necho "$QEMU_SET_ENV" >>"{workdir}/settings"\nunset AFL_DISABLE_LLVM_INSTRUMENTATION\nshift 2\nexec "{native}" "$@"\n')
    script.chmod(0o755)
    return {"AFL_PATH": str(workdir / "afl")}


def passes_a_gate(processor, program, queue):
    return any(b"gate 1" in processor.run(program, data=data).stdout for data in contents(queue).values())


def test_a_qemu_mode_campaign_gets_solutions(aafl, compile_c, workdir):
    program = ARM64.build(compile_c, "campaign_gates.c", "-O1")
    options = ["-i", write_seeds(workdir), "-j", "1", "--stall-time", "1s", "--afl-args", "-Q -t 1000", "--", program]
    campaign = Campaign(aafl, "fuzz", *options, env=qemu_mode(workdir, build_gates(compile_c)))
    assert campaign.wait_for_events("imported")[0]["edges_gained"] >= 1
    campaign.wait(lambda: passes_a_gate(ARM64, program, campaign.queue), "a gate")
    campaign.stop()


def test_a_stripped_static_programs_memcmp_is_recognised(aafl, compile_c, workdir):
    """This libc does not choose its string functions at run time, so no table of the program leads to them."""
    program = PROCESSORS["mips"].build(compile_c, "sealed_record.c", ROADBLOCKS / "driver.c", "-O2", "-static", "-s")
    text = aafl.ok("explain", "-i", write_seeds(workdir, SEED * 3), "--", program, "@@").stdout
    assert 'input[0..11] == "SealedRecord"' in text


def test_a_table_whose_index_is_scaled_by_a_mask(solve, compile_c):
    program = PROCESSORS["ppc"].build(compile_c, "table_residue.c", ROADBLOCKS / "driver.c", "-O2")
    solve(SEED, [program], passes=opens(PROCESSORS["ppc"], program))
