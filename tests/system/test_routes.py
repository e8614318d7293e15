"""The input stays symbolic wherever the target sends it, or else aafl says where it lost track of it."""

import json
import re
import struct
import subprocess
from pathlib import Path

import pytest
from campaigns import Campaign, contents, write_seeds
from processors import PROCESSORS
from support import PROGRAMS, wait_for

SEED = b"much too short."  # and no multiple of the size of a read
WAYS = re.findall(r"WAY\((by_\w+)\)", (PROGRAMS / "relays.c").read_text())
needs_aes = pytest.mark.skipif(" aes" not in Path("/proc/cpuinfo").read_text(), reason="the processor lacks AES-NI")


def build(compile_c, cc="cc"):
    return compile_c("sealed_record.c", PROGRAMS / "relays.c", "-O2", "-g", "-pthread", cc=cc)


def build_for(processor, compile_c):
    return processor.build(compile_c, "sealed_record.c", PROGRAMS / "relays.c", "-O2", "-g", "-pthread")


def explain(aafl, seeds, *target):
    return json.loads(aafl.ok("explain", "--json", "-i", seeds, "--", *target).stdout)


def blind_spots(aafl, seeds, *target):
    return explain(aafl, seeds, *target)["blind_spots"]


def blind_seed(address):
    return address.ljust(16, b"\0") + b"b" * 16 + struct.pack("<I", 7)


def assert_arrives(aafl, workdir, *target):
    for seed, is_wanted in [(SEED, lambda b: "length" in b["condition"]), (SEED * 3, lambda b: b["bytes"] == "0-11")]:
        report = explain(aafl, write_seeds(workdir, seed), *target)
        assert any(is_wanted(blocker) for blocker in report["blockers"] if "sealed_record" in str(blocker["source"]))
        assert report["blind_spots"] == []


@pytest.mark.parametrize("way", WAYS)
def test_the_length_and_the_bytes_arrive(aafl, compile_c, workdir, way):
    assert_arrives(aafl, workdir, build(compile_c), way, "@@")


@pytest.mark.parametrize("way", ["by_tcp", "by_waiting_thread", "by_later_child", "by_waiting_child"])
def test_a_gate_behind_a_route_is_solved(solve, compile_c, way):
    assert solve(SEED, [build(compile_c), way, "@@"]).startswith(b"SealedRecord")


def test_a_desocketing_library_is_followed(aafl, compile_c, workdir):
    env = {"AFL_PRELOAD": str(compile_c("desocket.c", "-O2", "-shared", "-fPIC", "-pthread"))}
    arguments = ["-i", write_seeds(workdir, SEED), "-o", "out", "--duration", "60s"]
    aafl.start("solve", *arguments, "--", build(compile_c), "as_server", "none", env=env)
    solutions = (workdir / "out").glob
    wait_for(lambda: any(path.read_bytes().startswith(b"SealedRecord") for path in solutions("solved-" + "?" * 16)), "it")
    aafl.stop_all()


@pytest.mark.parametrize(("name", "way"), [("x86", "by_vectors"), ("mips", "by_memfd")])
def test_routes_work_under_the_emulator(aafl, compile_c, workdir, name, way):
    assert_arrives(aafl, workdir, build_for(PROCESSORS[name], compile_c), way, "@@")


@pytest.mark.parametrize("way", ["by_waiting_thread", "by_later_child"])
def test_other_tasks_are_a_blind_spot_under_the_emulator(aafl, compile_c, workdir, way):
    program = build_for(PROCESSORS["arm64"], compile_c)
    assert "thread" in [spot["kind"] for spot in blind_spots(aafl, write_seeds(workdir, SEED), program, way, "@@")]


@pytest.mark.parametrize(
    ("way", "kind", "what", "function"),
    [
        ("to_nobody", "descriptor", "a socket that the target itself does not read", "send_input"),
        ("to_counter", "descriptor", "eventfd", "to_counter"),
        ("to_program", "program", "(cat)", "to_program"),
        ("to_arguments", "program", "arguments", "to_arguments"),
    ],
)
def test_input_that_leaves_the_target_is_a_blind_spot(aafl, compile_c, workdir, way, kind, what, function):
    (spot,) = blind_spots(aafl, write_seeds(workdir, SEED), build(compile_c), way, "@@")
    assert spot["kind"] == kind and what in spot["what"] and spot["location"].startswith(function)


@needs_aes
def test_a_call_is_a_blind_spot_until_its_branch_has_gone_both_ways(aafl, compile_c, workdir):
    program = compile_c("blind_spots.c", "-O1", "-g")
    seeds = write_seeds(workdir, blind_seed(b"1.2.3"))
    instruction, call = blind_spots(aafl, seeds, program)
    assert (instruction["what"], instruction["bytes"]) == ("the instruction aesenc", "16-31")
    assert call["what"] == "the call of inet_pton" and call["location"].startswith("check_address at blind_spots.c:")
    (seeds / "valid").write_bytes(blind_seed(b"1.2.3.4"))
    assert blind_spots(aafl, seeds, program) == [instruction]


@needs_aes
def test_solve_names_blind_spots_and_the_check_that_conflicts(aafl, compile_c, workdir):
    program = compile_c("blind_spots.c", "-O1", "-g")
    seeds = write_seeds(workdir, blind_seed(b"1.2.3"))
    summary = aafl.ok("solve", "-i", seeds, "-o", "out", "--", program).stdout
    assert re.search(r"gave up on second_check .* earlier check .*in first_check at blind_spots.c:\d+", summary)
    assert re.search(r"^Blind spots\n  .*aesenc.*; build the target's portable code", summary, re.M)


def test_the_quick_pass_follows_a_socket_into_a_thread(aafl, compile_c, workdir):
    target = [build(compile_c, "afl-clang-fast"), "by_waiting_thread", "@@"]
    arguments = ["-i", write_seeds(workdir, SEED), "--stall-time", "1h", "--afl-args", "-t 1000", "--", *target]
    campaign = Campaign(aafl, "fuzz", *arguments, env={"QUICK_PASS": "yes"})
    campaign.wait(lambda: any(data.startswith(b"SealedRecord") for data in contents(campaign.queue).values()), "the text")
    assert "Blind spots" not in campaign.stop()


def test_the_quick_pass_ends_a_longer_frame_with_its_checksum(solve, compile_c):
    program = compile_c("framed_commands.c", "-O0", "-g", cc="afl-clang-fast", env={"AFL_DONT_OPTIMIZE": "1"})

    def is_padded_frame(path):
        data = path.read_bytes()
        return data[8:-2] == bytes(38) and subprocess.run([program], input=data, capture_output=True).stdout == b"long\n"

    assert solve(b"A\x04data" + bytes.fromhex("56cc"), [program], passes=is_padded_frame).startswith(b"L\x04")


def test_a_campaign_reports_its_blind_spots(aafl, compile_c, workdir):
    target = [build(compile_c, "afl-clang-fast"), "to_nobody", "@@"]
    campaign = Campaign(aafl, "fuzz", "-i", write_seeds(workdir, SEED), "--", *target)
    campaign.wait_for_events("survey")
    campaign.wait(lambda: campaign.status()["campaigns"][0]["blind_spots"], "a blind spot")
    what = "a socket that the target itself does not read"
    assert what in campaign.stop().partition("Summary of")[2]
    aafl.ok("report", "-o", "out", "--out", "page")
    (page,) = (workdir / "page").glob("*.html")
    assert what in page.read_text() and "Help aafl see past send_input" in page.read_text()
