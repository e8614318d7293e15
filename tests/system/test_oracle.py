"""The tracer agrees, register for register, with single-stepping the same run."""

import gzip
import json
import random
import struct
import subprocess
from pathlib import Path

import pytest

V3_FEATURES = {"avx2", "bmi1", "bmi2", "fma", "movbe", "abm", "f16c", "pclmulqdq"}
HAS_V3 = V3_FEATURES <= set(Path("/proc/cpuinfo").read_text().split())
NEEDS_V3 = pytest.mark.skipif(not HAS_V3, reason="the processor lacks x86-64-v3")
LEVELS = ["-O0", "-O2", "-O3", pytest.param("-O3 -march=x86-64-v3", marks=NEEDS_V3)]
COMPILERS = ["gcc", "clang"]


@pytest.fixture
def lockstep(aafl, workdir):
    def run(data, *command, options=()):
        (workdir / "input").write_bytes(data)
        result = aafl.ok(*options, "input", *command, program="tests/oracle/lockstep")
        return json.loads(result.stdout), result.stderr

    return run


@pytest.fixture
def agrees(lockstep):
    def check(data, *command, at_least):
        report, differences = lockstep(data, *command)
        print(report)
        assert report["disagreements"] == 0, differences
        assert report["exited"] and report["same_path_alone"], report
        assert report["exit_status"] == subprocess.run(command, input=data, capture_output=True).returncode
        # What the process runs itself agrees trivially.
        assert report["compared"] >= max(at_least, 10 * report["native"]), report

    return check


def mixed_input(seed):
    return random.Random(seed).randbytes(224) + b"1207 -3.25e2 key=Value; and some more text".ljust(64, b".")


def edge_vector(chance):
    """32 bytes of lanes at the edges of one type."""
    if chance.random() < 0.4:
        kind = chance.choice("fd")
        edges = [0.0, -0.0, 0.5, 1.0, -1.0, 1.5, -2.5, 3.0, 2.0**31, -(2.0**31), 2.0**63, 1e-40, 1e38]
        edges += map(float, ["inf", "-inf", "nan", "-nan"])
        return b"".join(struct.pack(kind, chance.choice(edges)) for _ in range(32 // struct.calcsize(kind)))
    size = chance.choice([1, 2, 4, 8])
    top = 1 << 8 * size
    edges = [0, 1, top - 1, top // 2, top // 2 - 1]
    lanes = [chance.choice([*edges, chance.randrange(70), *(chance.randrange(top) for _ in range(3))]) for _ in range(32)]
    return b"".join(lane.to_bytes(size, "little") for lane in lanes)[:32]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("cc", COMPILERS)
def test_vector_loops_floats_and_strings(agrees, compile_c, cc, level):
    program = compile_c("instruction_mix.c", *level.split(), "-lm", cc=cc)
    agrees(mixed_input(cc + level), program, at_least=4000)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("cc", COMPILERS)
@pytest.mark.parametrize("name", ["deep_sha256", "float_geofence", "libc_ticket", "residue_table"])
def test_roadblocks(agrees, roadblock, name, cc, level):
    program, seeds = roadblock(name, *level.split(), "-lm", cc=cc)
    agrees((seeds / "seed").read_bytes(), program, at_least=300)


def test_each_instruction_at_the_edges(agrees, compile_c):
    chance = random.Random(1)
    records = b"".join(edge_vector(chance) for _ in range(3 * 100))
    agrees(records, compile_c("instruction_sweep.c", "-O1"), *(["v3"] if HAS_V3 else []), at_least=50000)


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_x87_keeps_its_expressions(lockstep, compile_c, build):
    """The process runs each x87 instruction. No estimate of one may be so far off that its expression is dropped."""
    cc, *flags = build.split()
    report, differences = lockstep(random.Random(2).randbytes(64), compile_c("x87_mix.c", *flags, cc=cc))
    assert report["disagreements"] == 0 and report["exited"] and report["same_path_alone"], differences
    assert report["mirrored"] > 500 and report["lost_estimates"] == 0, report


def test_gzip(agrees):
    text = " ".join(str(number**3) for number in range(200)).encode()
    agrees(gzip.compress(text, mtime=0), "gzip", "-dc", at_least=50000)


@pytest.mark.parametrize(
    "part, name", [("register", "rbx"), ("vector", "ymm15"), ("flag", "rflags"), ("memory", "memory at")]
)
def test_one_wrong_bit_is_noticed(lockstep, compile_c, part, name):
    program = compile_c("instruction_sweep.c", "-O1")
    report, differences = lockstep(bytes(96), program, options=["--spoil", part])
    assert report["disagreements"] > 0
    assert name in differences.splitlines()[0]
