"""A gate is solved however the target gets its input. The seed is too short, so the length must be followed too."""

import pytest
from support import PROGRAMS, ROADBLOCKS, opens_gate

SEED = b"much too short"
FILE_WAYS = "read small_reads pread readv stat_and_read fread ftell_and_fread mmap".split()


@pytest.fixture
def reader(compile_c):
    return compile_c("sealed_record.c", PROGRAMS / "ways_to_read.c", "-O2", "-pthread")


def test_standard_input(solve, compile_c):
    program = compile_c("sealed_record.c", ROADBLOCKS / "driver.c", "-O1", cc="gcc")
    assert solve(SEED, [program]).startswith(b"SealedRecord")


@pytest.mark.parametrize("way", FILE_WAYS)
def test_file(solve, reader, way):
    assert solve(SEED, [reader, way, "@@"]).startswith(b"SealedRecord")


def test_file_by_the_byte(solve, reader):
    """The count of a loop is no expression of the length, so this seed is long enough."""
    assert solve(SEED * 4, [reader, "getc", "@@"]).startswith(b"SealedRecord")


def test_standard_input_by_name(solve, reader):
    assert solve(SEED, [reader, "fread", "/dev/stdin"]).startswith(b"SealedRecord")


@pytest.mark.parametrize("way", ["thread", "thread_after_fstat", "child"])
def test_reader_is_not_the_main_thread(solve, reader, way):
    assert solve(SEED, [reader, way, "@@"]).startswith(b"SealedRecord")


@pytest.mark.parametrize("arguments", [[], ["@@"]], ids=["no arguments", "@@"])
@pytest.mark.parametrize("sanitizers", ["fuzzer", "fuzzer,address"])
@pytest.mark.parametrize("cc", ["afl-clang-fast", "clang"], ids=["libAFLDriver", "libFuzzer"])
def test_fuzzer_driver(solve, compile_c, cc, sanitizers, arguments):
    program = compile_c("sealed_record.c", "-O1", f"-fsanitize={sanitizers}", cc=cc)
    solution = solve(SEED, [program, *arguments], passes=lambda path: opens_gate([program, "@@"], path))
    assert solution.startswith(b"SealedRecord")


@pytest.mark.parametrize("arguments", [[], ["@@"]], ids=["no arguments", "@@"])
def test_shared_memory_loop(solve, compile_c, arguments):
    program = compile_c("sealed_record.c", PROGRAMS / "shared_memory_loop.c", "-O2", "-w", cc="afl-clang-fast")
    solution = solve(SEED, [program, *arguments], passes=lambda path: opens_gate([program], path))
    assert solution.startswith(b"SealedRecord")
