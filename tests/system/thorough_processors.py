"""The checks of other processors that take too long for every run. pytest collects this file only by name."""

import shutil
from pathlib import Path

import pytest
from campaigns import Campaign, build_gates, start_afl_fuzz, write_seeds
from guarded import SEED as GUARDED_SEED
from processors import PROCESSORS
from support import PROGRAMS, ROADBLOCKS
from test_guards import run_worker
from test_oracle import mixed_input
from test_processors import (ARM64, SEED, assert_agrees, each_processor, force_guards, opens, passes_a_gate, qemu_mode,
                             solve_gauges)


@each_processor
def test_a_qemu_mode_campaign_is_joined(aafl, compile_c, workdir, processor):
    program = processor.build(compile_c, "campaign_gates.c", "-O1")
    env = {**qemu_mode(workdir, build_gates(compile_c)), "QEMU_LD_PREFIX": str(processor.sysroot)}
    start_afl_fuzz(aafl, "-Q", "-i", write_seeds(workdir), "-o", "out", "--", program, env=env)
    campaign = Campaign(aafl, "attach", "--stall-time", "1s")
    campaign.wait(lambda: passes_a_gate(processor, program, campaign.out / "aafl/queue"), "a gate")
    campaign.stop()


def test_fuzzers_behind_guards_get_the_forced_library(aafl, compile_c, workdir):
    shutil.copy(ARM64.build(compile_c, "guard_check.c", "-O2", "-shared", "-fPIC"), workdir / "libcheck.so.1.0")
    (workdir / "libcheck.so").symlink_to("libcheck.so.1.0")
    program = ARM64.build(compile_c, "guard_parser.c", "-O2", f"-L{workdir}", "-lcheck")
    native = compile_c("guard_parser.c", PROGRAMS / "guard_check.c", "-O1", cc="afl-clang-fast")
    env = {**qemu_mode(workdir, native), "LD_LIBRARY_PATH": str(workdir)}
    campaign = Campaign(aafl, "fuzz", "-i", write_seeds(workdir, GUARDED_SEED), "--afl-args", "-Q", "--", program, env=env)
    settings = workdir / "settings"
    setting = campaign.wait(lambda: settings.exists() and settings.read_text().split(), "a fuzzer behind the guard")[0]
    assert "valid" in ARM64.prints(program, data=GUARDED_SEED, libraries=setting.removeprefix("LD_LIBRARY_PATH="))
    assert "valid" not in ARM64.prints(program, data=GUARDED_SEED, libraries=workdir)
    campaign.stop()


@each_processor
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
def test_stepping_through_vectors_floats_and_strings(aafl, compile_c, processor, level):
    program = processor.build(compile_c, "instruction_mix.c", level, "-lm", *["-latomic"] * (processor.setting == "PPC32"))
    assert_agrees(aafl, processor, mixed_input(level), program, at_least=4000)


@each_processor
@pytest.mark.parametrize("way", "small_reads pread readv stat_and_read ftell_and_fread mmap".split())
def test_ways_to_read(solve, compile_c, processor, way):
    program = processor.build(compile_c, "sealed_record.c", PROGRAMS / "ways_to_read.c", "-O2", "-pthread")
    solve(b"much too short", [program, way, "@@"], passes=opens(processor, program, way, "@@"))


@each_processor
@pytest.mark.parametrize("flags", ["-O0", "-O2 -static", "-O2 -static -s"])
@pytest.mark.parametrize("source", ["sealed_record.c", "switches.c"])
def test_kinds_of_binary(solve, compile_c, processor, source, flags):
    program = processor.build(compile_c, source, ROADBLOCKS / "driver.c", *flags.split())
    solve(SEED * 3, [program, "@@"], passes=opens(processor, program, "@@"))


@each_processor
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_floats(solve, compile_c, processor, level):
    solve_gauges(solve, compile_c, processor, level)


@pytest.mark.parametrize("name, flag", [("x86", "-march=i386"), ("x86", "-march=prescott"), ("mips", "-mfp32")])
def test_floats_of_other_generations(solve, compile_c, name, flag):
    solve_gauges(solve, compile_c, PROCESSORS[name], "-O2", flag)


@each_processor
def test_a_library_that_is_loaded_late(solve, compile_c, processor):
    command = [
        processor.build(compile_c, "loads_plugin.c", "-O2"),
        processor.build(compile_c, "sealed_record.c", "-O2", "-shared", "-fPIC"),
    ]
    solve(SEED * 3, command, passes=opens(processor, *command))


@each_processor
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", ["STORED", "RESIDUE", "DIGEST", "NESTED"])
def test_guards_are_forced_and_repaired(aafl, compile_c, workdir, processor, kind, level):
    program = processor.build(compile_c, "guard_parser.c", PROGRAMS / "guard_check.c", level, f"-D{kind}", "-DCRASH")
    guards, copies = force_guards(aafl, program, GUARDED_SEED)
    assert "valid" in processor.prints(copies["program"], data=GUARDED_SEED) - processor.prints(program, data=GUARDED_SEED)
    finds = [workdir / "letters", workdir / "crash"]
    finds[0].write_bytes(b"a" * 52)
    finds[1].write_bytes(b"\x7f" * 52)
    lines = run_worker(aafl, workdir, "repair", program, guards=guards, inputs=list(map(str, finds)))
    letters, crash = (line["repair"] for line in lines if "repair" in line)
    assert "letter" in processor.prints(program, data=Path(letters["path"]).read_bytes())
    assert not letters["crashed"] and crash["crashed"] and crash["signal"] == 6
