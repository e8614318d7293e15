"""Campaigns that go on behind guards. A long stall time keeps the solver out of it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from campaigns import Campaign, contents, pids_named, start_afl_fuzz, write_seeds
from guarded import EVERYTHING, SEED, build_guarded, printed_for
from support import PROGRAMS, assert_usage_error, processes_of, wait_for

AFL = {"cc": "afl-clang-fast"}
# One byte short of the crash. The fuzzer can take a minute to come upon all three.
NEAR_CRASH = b"\x7f\x7f" + SEED[2:]


def fuzz(aafl, program, *args, seed=SEED, arguments=()):
    seeds = write_seeds(aafl.workdir, seed)
    return Campaign(aafl, "fuzz", "-i", seeds, "--stall-time", "1h", *args, "--", program, *arguments)


def wait_for_everything(campaign, program, directory=None):
    directory = directory or campaign.queue
    campaign.wait(lambda: printed_for(program, *contents(directory).values()) == EVERYTHING, "all behind the guard")


def test_finds_and_crashes_behind_nested_guards_reach_the_campaign(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DNESTED", "-DCRASH", **AFL)
    original = program.read_bytes()
    campaign = fuzz(aafl, program, "--accept-marker", "letter", seed=NEAR_CRASH, arguments=["@@"])
    wait_for_everything(campaign, program)
    crash = Path(campaign.wait_for_events("crash")[0]["path"])
    accepted = Path(campaign.wait_for_events("accepted")[0]["path"])
    summary = campaign.stop()

    assert crash.parent == campaign.out / "default/crashes" and re.match(r"id:9000\d\d,sig:06,op:aafl-repair,", crash.name)
    for path in crash.parent.glob("id:*"):
        assert subprocess.run([program, path], capture_output=True).returncode == -signal.SIGABRT
    assert "letter" in printed_for(program, accepted.read_bytes())
    assert len(campaign.events("accepted")) == 1 and 'printed "letter"' in summary
    assert program.read_bytes() == original
    assert not (campaign.out / ".aafl/forced").exists() and not processes_of(workdir)

    status = campaign.status()
    assert status["stalls_detected"] == 0
    outer, inner = status["guards"]
    assert (outer["state"], inner["state"], inner["covered"], inner["stored"]) == ("open", "open", "0-11", "12-15")
    assert outer["inputs_repaired"] >= inner["inputs_repaired"] > 0
    assert 0 < inner["edges_gained"] <= status["edges_gained"]
    assert status["campaigns"][0]["crashes_confirmed"] == len(list(crash.parent.glob("id:*,op:aafl-repair,*")))
    delivered = contents(campaign.out / "aafl/queue")
    for solution in status["solutions"]:
        if solution["guard"]:
            assert "valid" in printed_for(program, delivered[f"id:{solution['number']:06},solution"])
    text = aafl.ok("status", "-o", campaign.out).stdout
    assert f"{inner['location']}: covers bytes 0-11, stored in 12-15; {inner['inputs_repaired']} input" in text


LINKING = {
    "beside the program": ["-L.", "-lcheck", "-Wl,-rpath,$ORIGIN"],
    "by absolute name": ["@HERE@/libcheck.so"],
    "in the old rpath": ["-L.", "-lcheck", "-Wl,--disable-new-dtags,-rpath,@HERE@"],
}


def link(workdir, library_source, program_source, options):
    env = {**os.environ, "AFL_QUIET": "1"}
    for command in (
        [PROGRAMS / library_source, "-shared", "-fPIC", "-o", "libcheck.so"],
        [PROGRAMS / program_source, *(word.replace("@HERE@", str(workdir)) for word in options), "-o", "program"],
    ):
        subprocess.run(["afl-clang-fast", "-O1", *command], cwd=workdir, env=env, check=True)
    return workdir / "program"


@pytest.mark.parametrize("options", LINKING.values(), ids=LINKING)
def test_a_guard_in_a_shared_library(aafl, workdir, options):
    program = link(workdir, "guard_check.c", "guard_parser.c", options)
    campaign = fuzz(aafl, program)
    wait_for_everything(campaign, program)
    assert campaign.status()["guards"][0]["module"] == str(workdir / "libcheck.so")


def test_a_forced_program_finds_the_library_beside_the_original(aafl, workdir):
    # main() is in the library here, and the guard in the program.
    program = link(workdir, "guard_parser.c", "guard_check.c", ["-rdynamic", *LINKING["beside the program"]])
    wait_for_everything(fuzz(aafl, program), program)


def test_the_cmplog_build_is_forced_too(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DNESTED", **AFL)
    cmplog = build_guarded(compile_c, "-DNESTED", "-O2", env={"AFL_LLVM_CMPLOG": "1"}, **AFL)
    campaign = fuzz(aafl, program, "-c", cmplog)
    copy = campaign.out / ".aafl/forced/cmplog" / cmplog.name

    def runs_the_copy():
        with contextlib.suppress(OSError):  # a run of the target may end meanwhile
            return any(os.readlink(f"/proc/{pid}/exe") == str(copy) for pid in sorted(pids_named(workdir, cmplog.name)))

    campaign.wait(runs_the_copy, "a fork server of the copy")
    assert b"__cmplog_" in copy.read_bytes()
    assert "valid" in printed_for(copy, SEED) - printed_for(cmplog, SEED)


def test_a_joined_campaign_gets_behind_the_guard(aafl, compile_c, workdir):
    program = build_guarded(compile_c, "-DDIGEST", **AFL)
    arguments = ["-i", write_seeds(workdir, SEED), "-o", "out", "-f", "fixed.bin", "--", program, "fixed.bin"]
    fuzzer = start_afl_fuzz(aafl, *arguments)
    wait_for((workdir / "out/default/fuzzer_stats").exists, "afl-fuzz")
    campaign = Campaign(aafl, "attach", "--stall-time", "1h", "-j", "1")
    wait_for_everything(campaign, program, campaign.out / "aafl/queue")
    campaign.stop()
    assert fuzzer.poll() is None

    # An input goes unrepaired first, so that the guard is credited only with what the repair adds.
    delivered = contents(campaign.out / "aafl/queue")
    inputs = [delivered[name] for name in sorted(delivered)]
    credited = {solution["number"] for solution in campaign.status()["solutions"] if solution["guard"]}
    unrepaired = [number for number, data in enumerate(inputs) if "valid" not in printed_for(program, data)]
    assert not credited.intersection(unrepaired)
    assert any(number + 1 in credited and inputs[number][:-16] == inputs[number + 1][:-16] for number in unrepaired)


def test_a_false_guard_is_closed_and_its_crashes_are_unconfirmed(aafl, compile_c, workdir):
    program = compile_c("guard_false.c", "-O0", "-g", env={"AFL_DONT_OPTIMIZE": "1"}, **AFL)
    campaign = fuzz(aafl, program, seed=b"\x08" * 20)
    campaign.wait_for_events("guard_closed")
    campaign.wait(lambda: not (campaign.out / ".aafl/forced").exists(), "the copy to go")

    def findings():
        return json.loads(aafl.ok("findings", "-o", campaign.out, "--json", "--fail-on-finding").stdout)["findings"]

    campaign.wait(lambda: sum(finding["count"] for finding in findings()) >= 3, "the crashes to be grouped")
    campaign.stop()
    status = campaign.status()
    (guard,) = status["guards"]
    assert guard["state"] == "closed" and "crashes that the real program does not have" in guard["reason"]
    assert status["campaigns"][0]["crashes_unconfirmed"] >= 3
    assert status["campaigns"][0]["crashes_confirmed"] == status["campaigns"][0]["crashes"] == 0
    assert not list(campaign.out.glob("*/crashes/id:*")) and not campaign.events("crash")
    listed = findings()
    assert any(finding["function"] for finding in listed) and not any(finding["confirmed"] for finding in listed)

    again = fuzz(aafl, program)
    again.wait_for_events("survey")
    again.stop()
    assert not again.events("guard_opened")


def test_a_guard_that_gains_nothing_is_closed(aafl, compile_c, workdir):
    program = compile_c("guard_lookalikes.c", "-O1", "-g", **AFL)
    total = 5381
    for byte in SEED[:12]:
        total = (total * 0x01000193 + byte) % 2**32
    # With -f there is one fuzzer, which leaves the other cores to those behind the guard.
    options = ["-j", "4", "--afl-args", "-f input.bin"]
    campaign = fuzz(aafl, program, *options, seed=SEED[:12] + total.to_bytes(4, "little"), arguments=["input.bin"])
    campaign.wait_for_events("guard_closed")
    campaign.wait(lambda: not (campaign.out / ".aafl/forced").exists(), "the patched binary to go")
    campaign.stop()
    (guard,) = campaign.status()["guards"]
    assert (guard["state"], guard["edges_gained"]) == ("closed", 0) and "gained nothing" in guard["reason"]

    again = fuzz(aafl, program)
    again.wait_for_events("guard_opened")


def test_a_rebuild_discards_the_forced_copy(aafl, compile_c, workdir):
    program = workdir / "program"
    shutil.copy(build_guarded(compile_c, **AFL), program)
    campaign = fuzz(aafl, program, seed=NEAR_CRASH)
    wait_for_everything(campaign, program)
    shutil.copy(build_guarded(compile_c, "-DSTART=77u", "-DCRASH", **AFL), workdir / "new")
    (workdir / "new").replace(program)

    campaign.wait_for_events("crash")
    wait_for_everything(campaign, program)
    assert [guard["state"] for guard in campaign.status()["guards"]] == ["open", "obsolete"]


def processor_seconds(workdir):
    """Of the fuzzers and of all that they have started and reaped."""
    total = 0
    for pid in pids_named(workdir, "afl-fuzz") + pids_named(workdir, "guard_parser"):
        try:
            total += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        except OSError:
            continue
    return total / os.sysconf("SC_CLK_TCK")


def test_one_core_is_shared_by_all(aafl, compile_c, workdir):
    program = build_guarded(compile_c, **AFL)
    campaign = fuzz(aafl, program, "-j", "1")
    wait_for_everything(campaign, program)
    assert len(pids_named(workdir, "afl-fuzz")) == 2
    started, before = time.monotonic(), processor_seconds(workdir)
    accounts = campaign.wait_for_events("cores")
    time.sleep(max(0, started + 4 - time.monotonic()))
    assert processor_seconds(workdir) - before < 1.3 * (time.monotonic() - started)
    assert accounts[0]["fuzz"] > 0
    campaign.wait(lambda: any(account["explore"] > 0 for account in campaign.events("cores")), "the patched fuzzer's part")


def test_an_empty_marker_is_refused(aafl, workdir):
    assert_usage_error(aafl.run("fuzz", "--accept-marker", "", "--", "true"), "--accept-marker")
