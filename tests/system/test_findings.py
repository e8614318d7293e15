"""Every crash and hang is kept, grouped by bug, minimised and replayed."""

import json
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from campaigns import Campaign, contents, write_seeds
from planted import BUGS, checked, plain, shortest_size, showing
from support import PROGRAMS, assert_usage_error

ASAN = ("-O1", "-g", "-fsanitize=address")


def plant(workdir, folder, *inputs):
    """As afl-fuzz would have left them."""
    directory = workdir / "out/default" / folder
    directory.mkdir(parents=True, exist_ok=True)
    (workdir / "out/default/cmdline").touch()
    for number, content in enumerate(inputs, len(list(directory.iterdir()))):
        (directory / f"id:{number:06},sig:11").write_bytes(content)


def findings(aafl, *args, output="out"):
    listed = json.loads(aafl.ok("findings", *args[:1], "--json", "-o", output, *args[1:]).stdout)
    assert listed["ungrouped"] == 0
    return listed["findings"]


def by_kind(listed):
    assert len({finding["kind"] for finding in listed}) == len(listed)
    return {finding["kind"]: finding for finding in listed}


def replays(finding):
    return subprocess.run(finding["replay"], shell=True, capture_output=True, text=True, errors="replace")


def test_ten_bugs_are_ten_minimised_findings(aafl, workdir, compile_c):
    program = compile_c("planted_bugs.c", *ASAN, cc="clang")
    crashes = [kind for kind in BUGS if kind != "hang"]
    plant(workdir, "crashes", *map(showing, crashes), plain(b"a\x34"))  # the second caller of put()
    plant(workdir, "crashes.2020-01-01", *(showing(kind, b"y,") for kind in crashes))
    plant(workdir, "hangs", showing("hang"), showing("hang", b"y,"))
    found = by_kind(findings(aafl, "replay", "--", program, "@@"))

    assert {kind: finding["function"] for kind, finding in found.items()} == {kind: bug[0] for kind, bug in BUGS.items()}
    for kind, finding in found.items():
        assert finding["confirmed"] and finding["minimised"] and finding["file"].endswith("planted_bugs.c")
        assert finding["input_bytes"] == shortest_size(kind), kind
        assert finding["count"] == (3 if kind == "heap-buffer-overflow" else 2)
        assert Path(finding["input"]).stat().st_mode & 0o777 == 0o600
        assert kind == "hang" or replays(finding).returncode != 0
    shown = aafl.ok("findings", "show", found["double-free"]["id"][:6], "-o", "out").stdout
    assert "attempting double-free" in shown and "in checked_step " in shown and "minimised" in shown


@pytest.mark.parametrize("flags", [("-O1", "-g"), ("-O1", "-s"), ("-O1", "-s", "-static")], ids=" ".join)
def test_backtraces_tell_bugs_apart_without_a_sanitizer(aafl, workdir, compile_c, flags):
    program = compile_c("planted_bugs.c", *flags)
    kinds = ["null dereference", "FPE", "double-free", "failed assertion", "stack-overflow"]
    plant(workdir, "crashes", *map(showing, kinds[1:]), *(showing(kind, b"y,") for kind in kinds))
    # A slow core handler makes afl-fuzz take a crash for a hang.
    plant(workdir, "hangs", showing(kinds[0]))
    found = by_kind(findings(aafl, "replay", "--", program))

    assert set(found) == {*kinds, "SIGFPE"} - {"FPE"}
    assert all(finding["count"] == 2 and finding["stack"] and not finding["hang"] for finding in found.values())
    if "-g" in flags:
        line = (PROGRAMS / "planted_bugs.c").read_text().splitlines()[found["null dereference"]["line"] - 1]
        assert "*nowhere" in line and found["failed assertion"]["function"] == "checked_step"
    else:
        assert "build the target with -g" in aafl.ok("findings", "show", found["SIGFPE"]["id"], "-o", "out").stdout


def test_an_emulated_crash_has_its_place(aafl, workdir, compile_c):
    if not shutil.which("aarch64-linux-gnu-gcc") or not shutil.which("qemu-aarch64"):
        pytest.skip("it needs aarch64-linux-gnu-gcc and qemu-user")
    program = compile_c("planted_bugs.c", "-O1", "-g", "-static", cc="aarch64-linux-gnu-gcc")
    plant(workdir, "crashes", plain(b"z.c\xff"))
    (finding,) = findings(aafl, "replay", "--", program, "@@")
    assert (finding["kind"], finding["function"], finding["input_bytes"]) == ("SIGSEGV", "open_step", 3)
    assert "emulator" in Path(finding["report"]).read_text()


@pytest.mark.parametrize(
    "macro, sanitizer, kind",
    [
        ("SHIFTS", "undefined", "invalid-shift"),
        ("UNINITIALISED", "memory", "use-of-uninitialized-value"),
        ("LEAKS", "leak", "memory leak"),
    ],
)
def test_each_sanitizer_counts(aafl, workdir, compile_c, macro, sanitizer, kind):
    program = compile_c("hidden_faults.c", "-g", f"-D{macro}", f"-fsanitize={sanitizer}", cc="clang")
    plant(workdir, "crashes", b"?" * 12)
    (finding,) = findings(aafl, "replay", "--", program, "@@")
    assert (finding["kind"], finding["function"], finding["input_bytes"]) == (kind, "main", 8)


def test_replay_tells_fixed_from_still_crashing_and_new(aafl, workdir):
    source = workdir / "src/bugs.c"
    source.parent.mkdir()

    def build(text, *flags):
        source.write_text(text + (PROGRAMS / "planted_bugs.c").read_text())
        subprocess.run(["cc", "-O1", "-g", *flags, source, "-o", workdir / "bugs"], check=True)

    build("")
    plant(workdir, "crashes", plain(b"c\xffd\x00"), checked(b"i\xff"))
    before = by_kind(findings(aafl, "replay", "--", "./bugs", "@@"))
    build("\n\n\n", "-DFIXED")
    (workdir / "out").rename(workdir / "moved")
    after = by_kind(findings(aafl, "replay", output="moved"))

    states = {kind: finding["state"] for kind, finding in after.items()}
    assert states == {"null dereference": "fixed", "failed assertion": "still crashing", "SIGFPE": "new"}
    assert all(after[kind]["id"] == finding["id"] for kind, finding in before.items())
    assert after["failed assertion"]["line"] == before["failed assertion"]["line"] + 3

    result = aafl.run("findings", "-o", "moved", "--sarif", "log.sarif", "--fail-on-finding")
    assert result.returncode == 3 and "2 confirmed, 0 unconfirmed, 1 fixed" in result.stdout
    (run,) = json.loads((workdir / "log.sarif").read_text())["runs"]
    assert [entry["ruleId"] for entry in run["results"]] == ["failed-assertion", "SIGFPE"]
    assert {entry["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for entry in run["results"]} == {"src/bugs.c"}


def test_what_does_not_fail_again_is_kept_as_unconfirmed(aafl, workdir, compile_c):
    program = compile_c("planted_bugs.c", "-O1", "-g")
    plant(workdir, "crashes", b"flaky 1", b"flaky 2")
    plant(workdir, "hangs", b"slow")
    found = by_kind(findings(aafl, "replay", "--", program))
    assert "did not crash" in found["SIGSEGV"]["reason"] and "ended in time" in found["hang"]["reason"]
    kept = Path(found["SIGSEGV"]["input"]).with_name("inputs").iterdir()
    assert {path.read_bytes() for path in kept} == {b"flaky 1", b"flaky 2"}
    # The fuzzer saw this build crash, so the run must not pass.
    assert aafl.run("findings", "-o", "out", "--fail-on-finding").returncode == 3


def test_wrong_use_of_findings(aafl, workdir):
    assert_usage_error(aafl.run("findings", "-o", "absent"), "absent is missing")
    assert_usage_error(aafl.run("findings", "-o", "etc"), "not the output directory")
    plant(workdir, "crashes", b"a crash")
    assert "1 crashing input has yet to be grouped" in aafl.ok("findings", "-o", "out").stdout
    assert aafl.run("findings", "-o", "out", "--fail-on-finding").returncode == 3
    assert_usage_error(aafl.run("findings", "replay", "-o", "out"), "-- TARGET")
    assert_usage_error(aafl.run("findings", "show", "ab", "-o", "out"), "no finding")
    assert_usage_error(aafl.run("findings", "remove", "-o", "out"), "no action")


def solve(aafl, compile_c, macro, *options):
    program = compile_c("hidden_faults.c", "-O1", "-g", f"-D{macro}")
    return program, aafl.run("solve", "-i", write_seeds(aafl.workdir), "-o", "out", *options, "--", program, "@@")


def test_solve_keeps_crashes_apart(aafl, workdir, compile_c):
    program, result = solve(aafl, compile_c, "SOLUTION_CRASHES", "--fail-on-finding")
    assert result.returncode == 3 and "SIGABRT in main" in result.stdout and "crashes the target" in result.stderr
    assert all(subprocess.run([program, path]).returncode == 0 for path in (workdir / "out").glob("[!.]*"))
    (finding,) = findings(aafl, "list")
    assert finding["origins"] == ["solver"]
    assert subprocess.run([program, finding["input"]], capture_output=True).returncode == -signal.SIGABRT


@pytest.mark.parametrize("macro, duration, kinds", [("HANGS", "8s", ["hang"]), ("SLOW_TO_TRACE", "3s", [])])
def test_a_slow_trace_is_no_hang(aafl, workdir, compile_c, macro, duration, kinds):
    _, result = solve(aafl, compile_c, macro, "--fail-on-finding", "--duration", duration)
    assert result.returncode == 0
    records = (workdir / "out/.findings").glob("*/finding.json")
    assert [json.loads(path.read_text())["kind"] for path in records] == kinds


def test_a_crash_that_cannot_be_saved_is_an_error(aafl, workdir, compile_c):
    (workdir / "out").mkdir()
    (workdir / "out/.findings").write_text("in the way")
    _, result = solve(aafl, compile_c, "USED_BEFORE_CHECK")
    assert result.returncode != 0 and "cannot save a crash" in result.stderr


def test_a_solvers_crash_reaches_the_campaign(aafl, workdir, compile_c):
    program = compile_c("hidden_faults.c", "-O1", "-g", "-DUSED_BEFORE_CHECK", cc="afl-clang-fast")
    campaign = Campaign(aafl, "fuzz", "-j", "1", "-i", write_seeds(workdir), "--stall-time", "0.5", "--", program, "@@")
    (event,) = campaign.wait_for_events("finding")
    (crash,) = campaign.wait(lambda: contents(campaign.out / "default/crashes"), "its copy in crashes/")
    assert "Findings: 1 confirmed, 0 unconfirmed" in campaign.stop()
    assert f"sig:08,op:aafl,finding:{event['id']}" in crash

    aafl.ok("report", "-o", "out", "--out", "report")
    (finding,) = json.loads((workdir / "report/report.json").read_text())["findings"]
    assert (finding["id"], finding["kind"], finding["origins"]) == (event["id"], "SIGFPE", ["solver"])
    assert replays(finding).returncode != 0 and "1000000 / mixed" in (workdir / "report/report.html").read_text()


@pytest.mark.parametrize(
    "macro, words, others",
    [("SOLUTION_CRASHES", "crashes the target: SIGABRT", 60), ("HANGS", "hangs the target: hang", 0)],
)
def test_a_seed_that_fails_is_named(aafl, workdir, compile_c, macro, words, others):
    program = compile_c("hidden_faults.c", "-O1", "-g", f"-D{macro}", cc="afl-clang-fast")
    seeds = write_seeds(workdir)
    for number in range(others):
        (seeds / f"harmless-{number}").write_bytes(b"%8d" % number)
    (seeds / "poc").write_bytes(struct.pack("<Q", 0x12345678 * pow(2654435761, -1, 2**32) % 2**32))
    campaign = Campaign(aafl, "fuzz", "-j", "1", "-i", seeds, "--afl-args", "-t 100+", "--", program, "@@")
    campaign.wait_for_text(f"the seed {seeds}/poc {words} in main")
    assert "Findings: 1 confirmed" in campaign.stop()


def test_crashes_and_hangs_of_patched_binaries_are_repaired(aafl, workdir, compile_c):
    program = compile_c("planted_bugs.c", "-O1", "-g", cc="afl-clang-fast")
    seeds = write_seeds(workdir, checked(b"z." * 6))
    campaign = Campaign(aafl, "fuzz", "-j", "1", "-i", seeds, "--stall-time", "1h", "--", program, "@@")
    campaign.wait(lambda: (campaign.out / ".aafl/behind/default/hangs").exists(), "the patched fuzzer")
    campaign.stop()
    # Its checksum is wrong, and a slow core handler has made it look like a hang.
    (campaign.out / ".aafl/behind/default/hangs/id:000900").write_bytes(checked(b"z.j\xff")[:-4] + b"none")
    # The fuzzers may have met other bugs meanwhile, and two of one kind.
    (finding,) = (finding for finding in findings(aafl, "replay") if finding["kind"] == "stack-overflow")
    assert finding["confirmed"] and replays(finding).returncode != 0


def test_explain_names_an_input_that_crashes(aafl, workdir, compile_c):
    seeds = write_seeds(workdir, plain(b"c\xff"))
    result = aafl.ok("explain", "-i", seeds, "--", compile_c("planted_bugs.c", "-O1", "-g"))
    assert f"{seeds}/seed crashes the target" in result.stderr
