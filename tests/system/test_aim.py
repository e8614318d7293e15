"""--address with a function, a line that no input reaches yet, or a patch."""

import difflib
import json
import re
import subprocess

import pytest
from campaigns import SEED, Campaign, write_seeds
from support import PROGRAMS, assert_usage_error

SOURCE = (PROGRAMS / "aimed_gates.c").read_text().splitlines(keepends=True)


def line(mark):
    return f"aimed_gates.c:{1 + next(number for number, text in enumerate(SOURCE) if f'/* {mark} */' in text)}"


def build(compile_c, *flags, cc="afl-clang-fast"):
    return compile_c("aimed_gates.c", "-O1", "-g", *flags, cc=cc)


def solve(aafl, program, address, duration="60s"):
    seeds = write_seeds(aafl.workdir)
    return aafl.run("solve", "-i", seeds, "-o", "out", "--duration", duration, "--address", address, "--", program, "@@")


def output_on(program, text):
    """What the program prints for the input that a summary names."""
    path = re.search(r"^  reached \S+ with (/[^,\n]*)", text, re.M)[1]
    return subprocess.run([program, path], capture_output=True, text=True).stdout


@pytest.mark.parametrize("cc, flags", [("afl-clang-fast", []), ("gcc", ["-no-pie", "-fno-pie"])])
def test_a_line_behind_a_table_and_three_checks(aafl, compile_c, cc, flags):
    program = build(compile_c, *flags, cc=cc)
    result = solve(aafl, program, line("deep"))
    assert result.returncode == 0 and result.stdout.startswith("Finished"), result.stdout + result.stderr
    assert "deep\n" in output_on(program, result.stdout)


def test_a_function_is_entered_and_its_blockers_are_solved(aafl, compile_c):
    program = build(compile_c)
    result = solve(aafl, program, "unpack")
    assert "unpacked\n" in output_on(program, result.stdout)
    assert [finding["signal"] for finding in json.loads(aafl.ok("findings", "-o", "out", "--json").stdout)["findings"]] == [6]


def test_a_line_that_crashes_is_reached(aafl, compile_c):
    assert f"reached {line('fault')} with an input that crashes" in solve(aafl, build(compile_c), line("fault")).stdout


def test_a_line_before_the_input_is_read_is_reached_by_the_seed(aafl, compile_c, workdir):
    assert f"reached {line('start')} with {workdir}/seeds/seed" in solve(aafl, build(compile_c), line("start")).stdout
    assert not list((workdir / "out").glob("solved*"))


def test_a_patch_says_how_close_each_line_got(aafl, compile_c, workdir):
    old = [text.replace("puts", "perror") if re.search(r"/\* (deep|note|impossible) ", text) else text for text in SOURCE]
    diff = [*difflib.unified_diff(["a\n"], ["b\n"], "a/README", "b/README")]
    diff += difflib.unified_diff(["\n", *old[1:]], SOURCE, "a/programs/aimed_gates.c", "b/programs/aimed_gates.c")
    (workdir / "my fix.patch").write_text("".join(diff), newline="\r\n", encoding="utf-8-sig")
    summary = solve(aafl, build(compile_c), "my fix.patch", "7s").stdout
    assert "reached 2 of the 3 lines of code that my fix.patch changes" in summary
    assert f"{line('impossible')} is not reached; inputs come within 1 branch of it, in read_note at {line('last check')}" in summary
    assert f"reached programs/{line('deep')} with" in summary and f"reached programs/{line('note')} with" in summary


def test_a_patch_to_a_file_of_the_same_name_in_another_folder_is_an_error(aafl, compile_c, workdir):
    old = [text.replace("puts", "perror") for text in SOURCE]
    (workdir / "fix.patch").write_text("".join(difflib.unified_diff(old, SOURCE, "a/tools/aimed_gates.c", "b/tools/aimed_gates.c")))
    assert_usage_error(solve(aafl, build(compile_c), "fix.patch"), "programs/aimed_gates.c, which is in another folder")


def test_explain_lists_the_blockers_on_the_way(aafl, compile_c, workdir):
    seeds = write_seeds(workdir, b"ARCH" + SEED)
    result = aafl.ok("explain", "-i", seeds, "--json", "--address", "unpack", "--", build(compile_c), "@@")
    assert json.loads(result.stdout)["blockers"][0]["bytes"] == "4-7"
    assert "unpack is not reached; inputs come within 3 branches of it, in read_archive" in result.stderr
    result = aafl.ok("explain", "-i", seeds, "--address", "never_called", "--", build(compile_c), "@@")
    assert "no call or pointer leads to it" in result.stderr


@pytest.mark.parametrize(
    "address, phrase",
    [
        ("unpak", "no function unpak; the nearest name is unpack"),
        ("aimed_gates.c:1", "the next line with code is"),
        ("other.c:12", "no code from other.c"),
        ("0x7fff0000", "no code at 0x7fff0000"),
        ("libnone.so+0x1000", "no code at libnone.so+0x1000"),
        ("missing.patch", "cannot read the patch"),
    ],
)
def test_a_place_that_does_not_exist_is_an_error(aafl, compile_c, address, phrase):
    assert_usage_error(solve(aafl, build(compile_c), address), phrase)


@pytest.mark.parametrize("quick", ["yes", "no"])
def test_a_campaign_refuses_such_a_place_and_reaches_a_real_one(aafl, compile_c, workdir, quick):
    program, seeds = build(compile_c), write_seeds(workdir)
    assert_usage_error(aafl.run("fuzz", "-i", seeds, "-o", "out", "--address", "unpak", "--", program), "no function")
    assert not (workdir / "out").exists()
    options = ["-i", seeds, "-j", "1", "--stall-time", "1h", "--address", "unpack"]
    campaign = Campaign(aafl, "fuzz", *options, "--", program, env={"QUICK_PASS": quick})
    campaign.wait(lambda: list(workdir.glob("out/aafl/reached/*")), "the input")
    assert campaign.wait_for_events("reached")[0]["goal"] == "unpack"
    assert "unpacked\n" in output_on(program, campaign.stop())


def test_a_line_in_a_shared_library(aafl, compile_c, workdir):
    library = compile_c("aimed_gates.c", "-O1", "-g", "-shared", "-fPIC", "-Dmain=parse")
    (workdir / "main.c").write_text("int parse(int, char **);\nint main(int c, char **v) { return parse(c, v); }\n")
    program = compile_c(workdir / "main.c", library)
    assert "deep\n" in output_on(program, solve(aafl, program, line("deep")).stdout)
