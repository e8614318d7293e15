"""Constraints survive libc's functions, tables, jump tables and vectorised loops."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import ROADBLOCKS

SEEDS = {
    "memcmp": b"." * 48,
    "strlen": b"." * 60,
    "strtoul": b"123456789\n",
    "strtoul_in_two_bases": b"123456789:3f3f3f3f\n",
    "sscanf": b"123456,3f3f3f3f\n",
    "fscanf": b"size 640 480\n",
    "strtod": b"1000.00\n",
    "sscanf_of_float": b"angle=100.0000\n",
    "tables": b"." * 16,
}


def disassembly(program, function):
    return subprocess.check_output(["objdump", f"--disassemble={function}", program], text=True)


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2 -static", "clang -O2 -fsanitize=address"])
@pytest.mark.parametrize("gate", SEEDS)
def test_gate(solve, compile_c, gate, build):
    cc, *flags = build.split()
    assert solve(SEEDS[gate], [compile_c("constraints.c", *flags, cc=cc), gate])


@pytest.mark.parametrize("gate", ["memcmp", "strlen", "strtoul"])
def test_libc_without_names(solve, compile_c, gate):
    assert solve(SEEDS[gate], [compile_c("constraints.c", "-O2", "-static", "-s"), gate])


def test_number_grows_to_the_digits_it_needs(solve, compile_c):
    assert solve(b"12,3f3f3f3f\n", [compile_c("constraints.c", "-O0", cc="gcc"), "sscanf"])


def test_binary_prefix_of_c23(solve, compile_c, workdir):
    (workdir / "binary.c").write_text("""#define _GNU_SOURCE
        #include <unistd.h>
        #include "goal.h"
        int main(void) {
            char text[32] = "";
            if (read(0, text, sizeof text - 1) > 0 && strtol(text, NULL, 0) == 0xB00C5)
                goal("opened");
        }""")
    program = compile_c(workdir / "binary.c", "-O2")
    if b"__isoc23_strtol" not in program.read_bytes():
        pytest.skip("this C library's strtol does not read 0b")
    assert solve(b"0b" + b"1" * 20, [program]) == b"0b10110000000011000101"


def test_sum_of_absolute_differences(solve, compile_c, workdir):
    (workdir / "distance.c").write_text("""#include <emmintrin.h>
        #include <unistd.h>
        #include "goal.h"
        int main(void) {
            __m128i bytes = {0};
            if (read(0, &bytes, 8) == 8 && _mm_cvtsi128_si32(_mm_sad_epu8(bytes, _mm_set1_epi8(100))) == 1100)
                goal("opened");
        }""")
    solution = solve(b"abcdefgh", [compile_c(workdir / "distance.c", "-O2")])
    assert sum(abs(byte - 100) for byte in solution[:8]) == 1100


SHAPES = {
    "single_digits": b"1 0 3\n",
    "varints": bytes(range(1, 25)),
    "utf8": b"plain text here.",
    "golomb_code": b"\x55" * 16,
    "table_of_words": b"nothing",
    "table_of_hashes": b"nothing",
    "counting_matches": b"." * 24,
    "word_in_halves": b"host #",
    "seeking": bytes(48),
}


@pytest.mark.parametrize("build", ["gcc -O0", "clang -O2"])
@pytest.mark.parametrize("gate", SHAPES)
def test_gate_that_needs_another_shape(solve, compile_c, gate, build):
    cc, *flags = build.split()
    assert solve(SHAPES[gate], [compile_c("formats.c", *flags, cc=cc), gate, "@@"])


@pytest.mark.parametrize("build", ["gcc -O1", "clang -O2"])
def test_counts_clamps_and_pointers_are_no_blockers(aafl, compile_c, workdir, build):
    (workdir / "plain.c").write_text("""#include <stdio.h>
        #include <string.h>
        static struct { unsigned count; unsigned char size; char text[40]; } in;
        static volatile unsigned sum, most = 1000, verbose;
        static char *volatile end;
        int main(void) {
            fread(&in, 1, sizeof in - 1, stdin);
            for (volatile unsigned i = 0; i != in.count; i++) sum++;
            unsigned limit = most;
            sum = in.size < limit ? in.size : limit;
            if (verbose) puts("verbose");
            end = in.text + strlen(in.text);
            if (!end) puts("null");
        }""")
    (workdir / "seed").write_bytes(b"\xc8\0\0\0.some text")
    cc, *flags = build.split()
    program = compile_c(workdir / "plain.c", "-g", "-w", *flags, cc=cc)
    blockers = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", program).stdout)["blockers"]
    lines = [blocker["source"].rpartition(":")[2] for blocker in blockers if "plain.c" in (blocker["source"] or "")]
    assert 0 < len(lines) < 15 and set(lines) <= {"7", "8"}, blockers


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "gcc -O2 -fno-PIE -no-pie", "clang -O0", "clang -O2"])
def test_jump_table(solve, compile_c, build):
    cc, *flags = build.split()
    program = compile_c("switches.c", ROADBLOCKS / "driver.c", "-fjump-tables", *flags, cc=cc)
    assert re.search(r"jmp +\*", disassembly(program, "LLVMFuzzerTestOneInput"))
    assert solve(bytes(8), [program])


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("extension, register", [("sse2", "xmm"), ("avx2", "ymm")])
@pytest.mark.parametrize("gate", ["vector_sum", "vector_bytes"])
def test_vectorised_loop(solve, compile_c, gate, extension, register, cc):
    if extension not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {extension}")
    program = compile_c("constraints.c", "-O3", f"-m{extension}", cc=cc)
    assert re.search(rf"padd[bd] .*%{register}", disassembly(program, f"after_{gate}"))
    assert solve(b"." * 128, [program, gate])
