"""Recognising guards and repairing inputs, with no fuzzer."""

import json
import random
import struct
from pathlib import Path

import pytest
from campaigns import write_seeds
from guarded import SEED, build_guarded, crc, mix, printed_for
from support import wait_for


def guards_of(aafl, program, inputs):
    return json.loads(aafl.ok("explain", "--json", "-i", inputs, "--", program, "@@").stdout)["guards"]


def run_worker(aafl, workdir, job, program, **members):
    (workdir / "results").mkdir(exist_ok=True)
    target = {"argv": [str(program), "@@"], "env": [], "directory": str(workdir)}
    request = {"job": job, "target": target, "scratch": str(workdir), "output": str(workdir / "results"), **members}
    result = aafl.ok(program="aafl-worker", stdin=None, input=json.dumps({"z3_seconds": 5, **request}))
    return [json.loads(line) for line in result.stdout.splitlines()]


def repair(aafl, workdir, program, guards, inputs):
    paths = [workdir / f"find-{number}" for number in range(len(inputs))]
    for path, content in zip(paths, inputs):
        path.write_bytes(content)
    lines = run_worker(aafl, workdir, "repair", program, guards=guards, inputs=list(map(str, paths)))
    return [line["repair"] for line in lines if "repair" in line], lines[-1]["done"]


KINDS = {
    "STORED": [("stored", "0-31", "32-35")],
    "RESIDUE": [("residue", "0-35", None)],
    "DIGEST": [("stored", "0-19", "20-35")],
    "HEX": [("stored", "0-27", "28-35")],
    "NESTED": [("stored", "0-31", "32-35"), ("stored", "0-11", "12-15")],
}


@pytest.mark.parametrize("cc, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_recognised_and_repaired(aafl, compile_c, workdir, kind, cc, level):
    program = build_guarded(compile_c, f"-D{kind}", level, cc=cc)
    guards = guards_of(aafl, program, write_seeds(workdir, SEED))
    assert [(guard["kind"], guard["bytes"], guard["stored"]) for guard in guards] == KINDS[kind]
    assert all("guard_check.c" in guard["source"] for guard in guards)

    generator = random.Random(1)
    finds = [b"a" + generator.randbytes(generator.randrange(20, 200)) + b"0123abcd" for _ in range(12)]
    results, _ = repair(aafl, workdir, program, guards, finds)
    for find, result in zip(finds, results, strict=True):
        repaired = Path(result["path"]).read_bytes()
        assert "valid" not in printed_for(program, find)
        assert "letter" in printed_for(program, repaired)
        assert (len(repaired), repaired[:12]) == (len(find), find[:12])
        assert sorted(result["mended"]) == sorted(guard["key"] for guard in guards)
        assert not result["refused"] and not result["crashed"]


def test_a_guard_that_the_seed_passes_is_found_too(aafl, compile_c, workdir):
    seed = SEED[:32] + struct.pack("<I", mix(SEED[:32]))
    program = build_guarded(compile_c)
    assert "valid" in printed_for(program, seed)
    assert [guard["stored"] for guard in guards_of(aafl, program, write_seeds(workdir, seed))] == ["32-35"]


def test_a_constant_is_a_checksum_once_it_differs_between_inputs(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DDERIVED")
    (guard,) = guards_of(aafl, program, write_seeds(workdir, SEED))
    assert (guard["kind"], guard["bytes"]) == ("derived", None)
    (result,), _ = repair(aafl, workdir, program, [guard], [b"a" * 30])
    assert Path(result["path"]).read_bytes() == b"a" * 26 + struct.pack("<I", crc(b"a" * 8))


@pytest.mark.parametrize("kind", ["KEYWORDS", "LOOKALIKES"])
def test_other_equations_are_no_guards(aafl, compile_c, workdir, kind):
    seeds = write_seeds(workdir, SEED)
    for number in range(6):
        (seeds / str(number)).write_bytes(random.Random(number).randbytes(30 + number))
    report = json.loads(aafl.ok("explain", "--json", "-i", seeds, "--", build_guarded(compile_c, f"-D{kind}")).stdout)
    assert len(report["blockers"]) >= 3
    assert report["guards"] == []


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", ["ROW", "TABLE", "FILTER", "MASK", "IGNORED", "MARKED"])
def test_a_guard_must_be_a_checksum_that_hides_code(aafl, compile_c, workdir, kind, level):
    program = compile_c("guard_lookalikes.c", f"-D{kind}", level)
    guards = guards_of(aafl, program, write_seeds(workdir, b"0123456781012345678901234567890"))
    assert [guard["stored"] for guard in guards] == (["12-15"] if kind == "MARKED" else [])


def test_traces_grow_with_the_nesting_and_not_with_the_records(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DNESTED")
    guards = guards_of(aafl, program, write_seeds(workdir, SEED))
    (result,), done = repair(aafl, workdir, program, guards, [random.Random(2).randbytes(16 * 200 + 4)])
    assert "valid" in printed_for(program, Path(result["path"]).read_bytes())
    assert done["traced"] == 2


@pytest.mark.parametrize("flags", [[], ["-DUNDEFINED", "-fsanitize=undefined"]], ids=["abort", "UBSan"])
def test_a_repaired_crash_is_replayed_on_the_real_program(aafl, compile_c, workdir, flags):
    program = build_guarded(compile_c, "-DCRASH", *flags)
    guards = guards_of(aafl, program, write_seeds(workdir, SEED))
    (real,), _ = repair(aafl, workdir, program, guards, [b"\x7f" * 30])
    assert real["crashed"] and real["signal"] == 6


def test_the_forced_copy_differs_only_in_the_guard(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DNESTED")
    original = program.read_bytes()
    guards = guards_of(aafl, program, write_seeds(workdir, SEED))
    copy = Path(run_worker(aafl, workdir, "force", program, guards=guards)[-1]["done"]["program"])
    assert "valid" in printed_for(copy, SEED) - printed_for(program, SEED)
    assert printed_for(copy, b"short") == set()
    assert 0 < sum(a != b for a, b in zip(original, copy.read_bytes(), strict=True)) <= 6 * len(guards)
    assert program.read_bytes() == original


def test_a_solution_is_varied(solve, compile_c, workdir):
    program = build_guarded(compile_c)
    log = workdir / "log"

    # An input is written before it is announced.
    def passes(path):
        has_ones = "ones" in printed_for(program, path.read_bytes())
        return has_ones and wait_for(lambda: path.name in log.read_text(), "its line in the log")

    solve(SEED, [program, "@@"], passes=passes)
    assert "(variant)" in log.read_text()
