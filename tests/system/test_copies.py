"""Output folders and workspaces that have been through git, an object store or a CI system's artefacts."""

import os
import shutil
import subprocess

from arenas import PARSE_AND_FREE, Run, by_name, commit, git, harness, library, write_arena, write_files
from campaigns import Campaign, build_gates, contents, passing_input, write_seeds
from support import wait_for


def through_a_store(directory, destination):
    """Git drops empty directories, owners, times and ignored files; the other stores drop links and modes too."""
    commit(directory)
    git(directory.parent, "clone", "-q", directory, "clone")
    shutil.rmtree(directory)
    shutil.rmtree(directory.parent / "clone/.git")
    (directory.parent / "clone").rename(destination)
    for path in list(destination.rglob("*")):
        if path.is_symlink():
            path.unlink()
        elif path.is_file():
            path.chmod(0o644)


def directories(top):
    return {path.relative_to(top) for path in top.rglob("*") if path.is_dir()}


def test_campaign_resumes_whole(aafl, compile_c, workdir):
    program, out = build_gates(compile_c), workdir / "out"
    write_seeds(workdir, passing_input(1))
    first = Campaign(aafl, "fuzz", "-i", "seeds", "-j", "1", "--stall-time", "0.5s", "--", program)
    first.wait_for_text("with 1 fuzzer")
    first.wait(lambda: contents(out / "default/crashes"), "a crash")
    first.wait(lambda: any(row["imported"] for row in first.status()["solutions"]), "a solution to be imported")
    first.stop()
    before, folders = first.status(), directories(out / ".aafl/postgres/data")
    queue, crashes = (set(contents(out / "default" / name).values()) for name in ["queue", "crashes"])
    through_a_store(out, out)
    assert not (out / ".aafl/postgres/data/pg_notify").exists() and not (out / "default/hangs").exists()

    second = Campaign(aafl, "fuzz", "-j", "1", "--", program)
    second.wait_for_text("with 1 fuzzer")
    second.stop()
    after = second.status()
    assert [row["uuid"] for row in after["campaigns"]] == [row["uuid"] for row in before["campaigns"]]
    assert {row["hash"] for row in before["solutions"]} <= {row["hash"] for row in after["solutions"]}
    assert len(contents(second.queue)) >= len(queue)
    assert crashes <= set(contents(out / "default/crashes").values())
    assert folders <= directories(out / ".aafl/postgres/data")


def test_arena_resumes_whole_in_another_place(aafl, workdir):
    first, second = workdir / "first", workdir / "second"
    source = library(first, files={"fuzz/own_fuzzer.c": harness(PARSE_AND_FREE)})
    write_files(first, {".gitignore": "*.a\n*.o\n"})
    write_files(source, {"ledger.c": "#define LEDGER_DEFECT\n" + (source / "ledger.c").read_text()})
    # A call that is dropped takes its coverage along. These may be: they lead to the defect too, or share entries.
    droppable = [f"ledger_{name}" for name in ["new", "read", "entry_new", "post", "lookup", "remove", "amount"]]
    write_arena(first, strategies=["recently-changed"], functions=["ledger_parse"], contract={"never_call": droppable})
    run = Run(aafl, "-w", "workspace", cwd=first)
    before = run.until("finding ", "admitted ledger_parse_fuzzer", "admitted own_fuzzer").stop()
    through_a_store(first, second)
    assert not list(second.rglob("libledger.a"))

    run = Run(aafl, "-w", "workspace", "--resume-fuzz-only", cwd=second).until("made again", "harnesses cover")
    folder = second / "workspace/projects/ledger/runs/arena/harnesses"
    programs = [folder / name / "harness" for name in ["ledger_parse_fuzzer", "own_fuzzer"]]
    wait_for(lambda: all(os.access(program, os.X_OK) for program in programs), "both harnesses to be linked again")
    after = run.stop()
    assert after["run"] == "arena" and str(first) not in str(after) and not first.exists()
    assert {name: item["state"] for name, item in by_name(after["harnesses"]).items()} == dict.fromkeys(
        by_name(before["harnesses"]), "admitted")
    assert after["coverage"]["covered"] >= before["coverage"]["covered"]
    assert (workdir / "out/bundle/harnesses/ledger_parse_fuzzer.c").exists()
    [finding] = after["findings"]
    assert finding["id"] == before["findings"][0]["id"]
    replay = subprocess.run(finding["replay"], shell=True, cwd=workdir / "tmp", capture_output=True, text=True)
    assert "heap-buffer-overflow" in replay.stderr
