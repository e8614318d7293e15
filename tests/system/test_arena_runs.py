"""aafl arena, from a source to a bundle."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from arenas import (CMAKE, PARSE_AND_FREE, Run, assert_corpus_loads, by_name, harness, kept, library, not_entered,
                    write_arena, write_files)
from database import start_solverd
from support import assert_usage_error, processes_of, wait_for


def test_planted_defect_is_reported_once_and_the_bundle_stands_alone(aafl, workdir):
    source = library(workdir, files={"fuzz/own_fuzzer.c": harness(PARSE_AND_FREE)})
    write_files(source, {"ledger.c": "#define LEDGER_DEFECT\n" + (source / "ledger.c").read_text()})
    write_arena(workdir, target_count=1, functions=["ledger_read"])
    run = Run(aafl).until("admitted ledger_read_fuzzer", "admitted own_fuzzer", "levelled off").until_minimised()
    # Every input that has entered skip_note may have crashed there.
    report = run.until_report(lambda report: not_entered(report) <= {"skip_note"}, "every function").stop()

    [finding] = report["findings"]
    assert (finding["kind"], finding["function"], finding["file"]) == ("heap-buffer-overflow", "skip_note", "ledger.c")
    assert finding["input_bytes"] <= 24
    replay = subprocess.run(finding["replay"], shell=True, cwd=workdir / "tmp", capture_output=True, text=True)
    assert replay.returncode != 0 and "in skip_note" in replay.stderr
    assert finding["replay"] in (workdir / "out/report.md").read_text()
    program = workdir / "tmp/reproducer"
    command = ["clang", "-g", "-fsanitize=address", f"-I{source}", finding["reproducer"], source / "ledger.c"]
    subprocess.run([*command, "-o", program], check=True)
    assert "in skip_note" in subprocess.run([program], capture_output=True, text=True).stderr

    functions = by_name(report["functions"])
    assert not_entered(report) <= {"skip_note"}
    assert sum(function["covered"] for function in functions.values()) == report["coverage"]["covered"]
    assert report["coverage"]["gained_over_own"] >= functions["ledger_format"]["covered"] > 0

    bundle = shutil.move(workdir / "out/bundle", workdir / "else where")
    shutil.rmtree(source)
    names = sorted(item["name"] for item in kept(report))
    assert sorted(path.stem for path in (bundle / "harnesses").iterdir()) == names
    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
    for name in names:
        assert "aafl" not in re.sub(r"/\*.*?\*/", "", (bundle / f"harnesses/{name}.c").read_text(), flags=re.S)
        assert_corpus_loads(workdir / "tmp/out" / name, bundle)


def test_defect_in_a_call_on_what_was_parsed(aafl, workdir):
    source = library(workdir)
    sound = "        total += (unsigned long)entry->amount;\n"
    planted = sound + '        if (strcmp(entry->name, "carried") == 0) total += (unsigned long)entry->next->amount;\n'
    write_files(source, {"ledger.c": (source / "ledger.c").read_text().replace(sound, planted)})
    # The others show that the call does not fail on most of what is parsed.
    write_files(workdir, {f"seeds/{name}": f"{name}=1" for name in ["carried", *"abcdef"]})
    write_arena(workdir, target_count=1, strategies=["api-sequencing"], seeds=["seeds"])
    [finding] = Run(aafl).until("finding ").stop()["findings"]
    assert (finding["function"], finding["file"]) == ("ledger_format", "ledger.c")


def test_out_keeps_the_users_files(aafl, workdir):
    library(workdir)
    write_arena(workdir)
    for name in "report.md", "report.json", "bundle/notes":
        out = write_files(workdir / name.replace("/", "-"), {name: "mine"})
        assert_usage_error(aafl.run("arena", "-a", "arena.yaml", "--out", out), "is not aafl's")
        assert (out / name).read_text() == "mine"


def test_every_pull_in_is_used_before_giving_up(aafl, workdir):
    library(workdir)
    write_arena(workdir, strategies=["recently-changed"], budget={"wall_clock_seconds": 600, "follow_up_pull_ins": 2})
    result = aafl.run("arena", "-a", "arena.yaml", "--out", "out")
    assert result.returncode == 1 and "no harness was admitted" in result.stderr
    assert json.loads((workdir / "out/report.json").read_text())["pull_ins"] == 2


def test_gate_rejects_each_kind_of_bad_harness(aafl, workdir):
    fixed = 'ledger_free(ledger_parse("Rent=-5(x);b=2;?", 16, 3));'
    cases = {
        "broken": (harness("ledger_parse(data);"), "does not compile: fuzz/broken.c:5:"),
        "idle": (harness("if (size > 1 << 30) { " + PARSE_AND_FREE + " }"), "never reaches ledger_parse"),
        "copying": (
            harness(PARSE_AND_FREE, "ledger *ledger_parse(const char *text, size_t size, int flags) { return 0; }"),
            "defines its own copy of ledger_parse",
        ),
        "fixed": (harness(fixed), "most of its coverage from fixed inputs"),
        "twice": (harness(PARSE_AND_FREE + " if (book && size > 2) ledger_free(book);"), "uses what it has released"),
        "leaking": (harness("ledger_parse((const char *)data, size, 0);"), "leaks through its own use of the API"),
        "unended": (harness("ledger_entry_free(ledger_entry_new((const char *)data, 1));"), "crashes through its own"),
    }
    files = {f"fuzz/{name}.c": text for name, (text, _) in cases.items()}
    library(workdir, files={**files, "fuzz/good.c": harness(PARSE_AND_FREE)})
    write_arena(workdir, strategies=["recently-changed"])
    report = Run(aafl).until("admitted good", *[f"rejected {name}:" for name in cases]).stop()
    fates = by_name(report["harnesses"])
    for name, (_, reason) in cases.items():
        assert reason in fates[name]["reason"]
    assert report["findings"] == []


def test_stall_breaker_gets_a_harness_past_a_checksum(aafl, workdir):
    library(workdir, "envelope")
    write_arena(workdir, source="envelope", build="$CC $CFLAGS -c envelope.c")
    (workdir / "out").mkdir()
    (workdir / "out/coverage.svg").write_text("mine")
    run = Run(aafl).until("the stall breaker got further")
    report = run.until_report(lambda report: "read_letter" not in not_entered(report), "the letter").stop()
    assert (workdir / "out/coverage.svg").read_text() == "mine" and (workdir / "out/report.html").exists()
    assert by_name(report["functions"])["read_letter"]["entered"]
    assert any(harness["solutions"] > 0 for harness in report["harnesses"])


def test_classes(aafl, workdir):
    library(workdir, "sheet")
    write_arena(
        workdir, source="sheet", build="$CXX $CXXFLAGS -c sheet.cc", strategies=["api-sequencing"], target_count=1
    )
    run = Run(aafl).until("admitted Table_parse_fuzzer", "levelled off")
    report = run.until_report(lambda report: not not_entered(report) and report["coverage"]["percent"] >= 85, "coverage").stop()
    assert report["findings"] == []
    assert not_entered(report) == set()
    assert report["coverage"]["percent"] >= 85
    assert (workdir / "out/bundle/harnesses/Table_parse_fuzzer.cc").exists()


def test_other_configuration(aafl, workdir):
    library(workdir, files={"CMakeLists.txt": CMAKE})
    keys = {"strategies": ["config"], "target_count": 1, "config": {"slugs": ["LEDGER_UNITS"]}}
    write_arena(workdir, **keys, functions=["ledger_prase"])
    report = Run(aafl).until("admitted ledger_parse_ledger_units_fuzzer").stop()
    assert "the nearest is ledger_parse" in by_name(report["harnesses"])["ledger_prase_fuzzer"]["reason"]
    [other] = report["configurations"]
    assert other["coverage"]["branches"] == report["coverage"]["branches"] + 8
    assert other["coverage"]["covered"] > 0
    assert "-DLEDGER_UNITS=ON" in (workdir / "out/bundle/build.sh").read_text()


def kill_all(run, workdir):
    """The private database is left to stop by itself."""
    os.kill(run.process.pid, signal.SIGSTOP)
    for pid, command in processes_of(workdir).items():
        if "aafl-harnessd" in command:
            os.kill(pid, signal.SIGKILL)
    run.process.kill()
    run.process.wait()
    wait_for(lambda: not processes_of(workdir), "the run's processes to end")


def test_resume_after_kill(aafl, workdir):
    library(workdir)
    write_arena(workdir, strategies=["recently-changed"], functions=["ledger_parse"])
    assert_usage_error(aafl.run("arena", "-a", "arena.yaml", "--resume-fuzz-only"), "no run named arena")
    kill_all(Run(aafl).until("building ledger"), workdir)
    kill_all(Run(aafl, "--resume").until("admitted ledger_parse_fuzzer", "harnesses cover"), workdir)
    runs = workdir / "home/.aafl/projects/ledger/runs"
    corpus = {path.name for path in (runs / "arena/harnesses/ledger_parse_fuzzer/corpus").iterdir()}

    # The daemon keeps the database up, so that starting it takes none of the short budget.
    start_solverd(aafl, workdir / "home/.aafl/.aafl")
    # The budget must end this run, and a slow machine needs a longer one to get as far as the harness.
    for seconds in 3, 12, 48:
        budget = {"wall_clock_seconds": seconds, "fuzz_seconds": 1}
        write_arena(workdir, functions=["ledger_parse", "ledger_read"], strategies=["recently-changed"], budget=budget)
        run = Run(aafl, "--resume-fuzz-only")
        run.process.wait(timeout=240)
        if "the time ran out before the library was built" not in run.log.read_text():
            break
    report = run.report()
    assert report["stop_reason"] == "wall_clock_seconds"
    [first] = report["harnesses"]
    assert (first["name"], first["state"]) == ("ledger_parse_fuzzer", "admitted")
    assert (
        len(corpus & {path.name for path in (workdir / "out/bundle/corpora" / first["name"]).iterdir()})
        > len(corpus) / 4
    )

    write_arena(workdir, functions=["ledger_parse", "ledger_read"], strategies=["recently-changed"])
    report = Run(aafl, "--resume").until("admitted ledger_read_fuzzer").stop()
    assert [item["name"] for item in kept(report)] == ["ledger_parse_fuzzer", "ledger_read_fuzzer"]
    assert [path.name for path in runs.iterdir()] == ["arena"]
    assert Run(aafl).until("public functions").stop()["run"] == "arena-2"

    shutil.rmtree(runs / "arena")
    assert Run(aafl, "--resume").until("public functions").stop()["run"] == "arena-2"
    write_arena(workdir, source=str(library(workdir / "namesake")))
    assert Run(aafl, "--resume").until("public functions").stop()["run"] == "arena-3"


def test_coverage_adds_up_over_slices_and_a_second_interrupt_ends_the_check(aafl, workdir):
    source = library(workdir)
    waiting = """#include <unistd.h>
__attribute__((constructor)) static void wait_at_the_gate(void) { while (access(GATE, F_OK) == 0) usleep(10000); }
""".replace("GATE", json.dumps(str(workdir / "gate/closed")))
    write_files(source, {"ledger.c": (source / "ledger.c").read_text() + waiting})
    budget = {"wall_clock_seconds": 600, "fuzz_seconds": 0.3}
    write_arena(workdir, strategies=[], functions=["ledger_parse"], budget=budget, read_only=[str(workdir / "gate")])
    (workdir / "gate").mkdir()
    run = Run(aafl, "-v").until("admitted ledger_parse_fuzzer")
    directory = workdir / "home/.aafl/projects/ledger/runs/arena/harnesses/ledger_parse_fuzzer"
    admitted = int(re.search(r"admitted ledger_parse_fuzzer, with (\d+)", run.log.read_text())[1])
    wait_for(lambda: b"lprofi" in (directory / "coverage.profraw").read_bytes()[:8], "a merged profile", seconds=240)
    slices = run.log.read_text().count("the job fuzz")
    wait_for(lambda: run.log.read_text().count("the job fuzz") > slices, "the end of a slice", seconds=240)
    (workdir / "gate/closed").touch()
    write_files(workdir / "out/bundle", {".aafl-bundle": "", "corpora/ledger_parse_fuzzer/mine": "unchecked=1"})
    run.process.send_signal(signal.SIGINT)
    report = run.until("checking the corpora").stop()
    assert "their check was cut short" in run.log.read_text()
    assert report["coverage"]["covered"] >= 0.9 * admitted
    bundle = workdir / "out/bundle"
    assert (bundle / "corpora/ledger_parse_fuzzer/mine").read_text() == "unchecked=1"
    assert set(os.listdir(bundle / "held-back/ledger_parse_fuzzer")) == set(os.listdir(directory / "corpus"))


def test_harness_whose_jobs_failed_comes_back_on_resume(aafl, workdir):
    library(workdir)
    write_arena(workdir, strategies=["recently-changed"], functions=["ledger_parse"])
    run = Run(aafl).until("admitted ledger_parse_fuzzer")
    [api] = workdir.glob("home/.aafl/projects/ledger/builds/*/api.json")
    aside = api.rename(workdir / "api.json")
    assert run.until("rejected ledger_parse_fuzzer").process.wait(timeout=60) == 1
    aside.rename(api)
    report = Run(aafl, "--resume").until("harnesses cover").stop()
    assert [item["name"] for item in kept(report)] == ["ledger_parse_fuzzer"]


def test_pinned_sweep_ends_by_itself_and_looks_up_no_name(aafl, workdir):
    """Unguarded, localhost would be found in /etc/hosts, and the library would abort."""
    source = library(workdir)
    lookup = """#include <netdb.h>
void ledger_connect(void) {
    struct addrinfo *found;
    if (getaddrinfo("localhost", NULL, NULL, &found) == 0 || gethostbyname("localhost")) abort();
    if (getaddrinfo("127.0.0.1", NULL, NULL, &found) != 0) abort();
    freeaddrinfo(found);
}
"""
    write_files(source, {"ledger.c": (source / "ledger.c").read_text() + lookup})
    write_files(workdir, {"pinned.c": harness("ledger_connect();" + PARSE_AND_FREE, "void ledger_connect(void);")})
    write_arena(workdir, strategies=None, config={"pin": ["pinned.c"]}, budget={"fuzz_seconds": 0.5})
    report = Run(aafl, "--no-sandbox", "--no-seeds").report()
    assert [(item["name"], item["state"]) for item in report["harnesses"]] == [("pinned", "admitted")]
    assert report["stop_reason"] == "nothing left to fuzz" and report["unconfirmed_findings"] == []
    corpus = Path(report["run_directory"]) / "harnesses/pinned/corpus"
    assert b"rent=500;food=-20" not in [path.read_bytes() for path in corpus.iterdir()]
