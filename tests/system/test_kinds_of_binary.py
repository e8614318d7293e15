"""A gate is solved in each kind of binary, however it was compiled and linked."""

import json

import pytest
from support import ROADBLOCKS

DRIVER = ROADBLOCKS / "driver.c"
SEED = b"much too short"


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-O1",
        "-O2 -fPIE -pie",
        "-O3",
        "-Os -fno-plt -D_FORTIFY_SOURCE=2 -fstack-protector-all -fcf-protection",
        "-O2 -s",
        "-O2 -fno-PIE -no-pie",
        "-O2 -static",
        "-O2 -static -s",
        "-O2 -fPIE -static-pie",
        "-O0 -fsanitize=address",
        "-O2 -fsanitize=address,undefined",
        "-O2 -fsanitize=address -s",
    ],
)
def test_c(solve, compile_c, cc, flags):
    program = compile_c("sealed_record.c", DRIVER, *flags.split(), cc=cc)
    assert solve(SEED, [program, "@@"]).startswith(b"SealedRecord")


@pytest.mark.parametrize(
    "cc, flags, arguments",
    [
        ("g++", "-O0", ["@@"]),
        ("g++", "-O2 -s", []),
        ("g++", "-O2 -static", ["@@"]),
        ("clang++", "-O2", ["@@"]),
        ("clang++", "-O1 -fsanitize=address", []),
    ],
)
def test_cxx(solve, compile_c, cc, flags, arguments):
    program = compile_c("orders.cc", "-std=c++17", *flags.split(), cc=cc)
    assert solve(b"fiddle 12000\n", [program, *arguments]).startswith(b"harpsichord")


@pytest.fixture(params=["-g", "-s"], ids=["with symbols", "stripped"])
def library(request, compile_c):
    return compile_c("sealed_record.c", "-O2", "-shared", "-fPIC", request.param)


def test_shared_library(solve, compile_c, library):
    assert solve(SEED, [compile_c(DRIVER, library), "@@"]).startswith(b"SealedRecord")


def test_library_loaded_after_the_read(solve, compile_c, library):
    assert solve(SEED, [compile_c("loads_plugin.c", "-ldl"), library]).startswith(b"SealedRecord")


@pytest.mark.parametrize("line", ['{} "$1"; exit 0', 'test -s "$1" && exec {} "$1"'], ids=["child", "test and exec"])
def test_program_started_by_a_script(solve, workdir, compile_c, line):
    script = workdir / "wrapper"
    script.write_text("#!/bin/sh\n" + line.format(compile_c("sealed_record.c", DRIVER, "-O1", cc="gcc")))
    script.chmod(0o755)
    assert solve(SEED, [script, "@@"]).startswith(b"SealedRecord")


def blockers_of(aafl, workdir, seeds, target):
    for number, seed in enumerate(seeds):
        (workdir / "home" / str(number)).write_bytes(seed)
    return json.loads(aafl.ok("explain", "-i", "home", "--json", "--", *target).stdout)["blockers"]


@pytest.mark.parametrize(
    "cc, flags",
    [
        ("gcc", ["-static", DRIVER]),
        ("gcc", ["-static-pie", "-fPIE", DRIVER]),
        ("gcc", ["-fsanitize=address", DRIVER]),
        ("clang", ["-fsanitize=address", DRIVER]),
        ("clang", ["-fsanitize=fuzzer"]),
        ("clang", ["-fsanitize=fuzzer,address"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_linked_in_runtime_is_not_blamed(aafl, workdir, compile_c, cc, flags):
    program = compile_c("sealed_record.c", "-O1", *flags, cc=cc)
    functions = {blocker["function"] for blocker in blockers_of(aafl, workdir, [bytes(50)], [program, "@@"])}
    assert functions - {"main"} == {"LLVMFuzzerTestOneInput"}


def test_jump_table_in_a_library_that_is_unloaded_again(solve, compile_c):
    library = compile_c("switches.c", "-O2", "-shared", "-fPIC")
    assert solve(bytes(8), [compile_c("loads_plugin.c", "-ldl"), library])


def test_the_size_of_a_word_from_a_stream_is_a_blocker(aafl, compile_c, workdir):
    (workdir / "word.cc").write_text("""#include <iostream>
        int main() {
            std::string first, word;
            std::cin >> first >> word;
            return word.size() == 11 && std::cout << word;
        }""")
    (workdir / "seed").write_bytes(b"a fiddle sticks")
    text = aafl.ok("explain", "-i", "seed", "--", compile_c(workdir / "word.cc", "-O1", cc="g++")).stdout
    assert "size(input[2..7]) == 11" in text
