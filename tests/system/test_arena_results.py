"""What an arena's results hold, and what they leave in place."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from arenas import Run, commit, git, step, write_arena, write_files
from campaigns import build_gates, passing_input, write_seeds

HEADER = '#include <stddef.h>\n#include "types.h"\ncount word_count(const char *data, size_t size);\n'
CODE = """#include <stddef.h>
#include "generated.h"
int word_count(const char *data, size_t size)
{
    int words = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == SEPARATOR && i > 0 && data[i - 1] != SEPARATOR)
            words++;
        else if (data[i] == '#' || data[i] == ';')
            return words > 1 ? words : -1;
    }
    return words;
}
"""
WORDS = {
    "words.h": HEADER,
    "types.h": "typedef int count;\n",
    "words.c": CODE,
    "generated.h": "#define SEPARATOR ' '\n",
    "Makefile": "libwords.a: words.c stamp\n\t$(CC) -c words.c -o objects/words.o\n\tar rc $@ objects/words.o\n",
    "stamp": "s3cr3t",
    "objects/old.log": "s3cr3t",
}
PRIVATE = ["deploy.pem", "data/customers.json", "tests/data/dump.txt", "tests/words.dict"]


def texts_below(directory):
    return [path.read_bytes() for path in directory.rglob("*") if path.is_file()]


@pytest.mark.parametrize("is_versioned", [True, False])
def test_bundle_holds_no_private_file_and_builds(aafl, workdir, is_versioned):
    source = write_files(workdir / "words", {**WORDS, "tests/data/sample.txt": "a public sample"})
    if is_versioned:
        inner = commit(write_files(workdir / "inner", {"tests/more.txt": "a submodule's sample"}))
        commit(write_files(source, {".gitignore": "*.pem\n/data/\ngenerated.h\nstamp\nobjects/\nlocal.*\n"}))
        git(source, "submodule", "add", f"file://{inner}", "inner")
        write_files(source, {"local.h": "#define KEY s3cr3t\n", "inner/tests/own.txt": "s3cr3t"})
        write_files(source, {"tests/try.c": '#include "../words.h"\nint main(void) { word_count("s3cr3t", 7); }\n'})
    write_files(source, dict.fromkeys(PRIVATE, '"s3cr3t"'))
    write_arena(workdir, source="words")
    Run(aafl).until("admitted word_count_fuzzer").stop()

    seeds = texts_below(Path(step(aafl, "seeds")["seed_directory"]))
    assert sorted(seeds) == ([b"a public sample", b"a submodule's sample"] if is_versioned else [])
    with tarfile.open(workdir / "out/bundle/source.tar.gz") as archive:
        files = {Path(item.name).name: archive.extractfile(item).read() for item in archive if item.isfile()}
    assert not any(b"s3cr3t" in text for text in [*files.values(), *texts_below(workdir / "out/bundle")])
    assert not files.keys() & {Path(name).name for name in PRIVATE}
    subprocess.run([workdir / "out/bundle/build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
    assert (workdir / "tmp/out/word_count_fuzzer").exists()


def test_later_runs_and_reports_remove_nothing(aafl, compile_c, workdir):
    write_files(workdir / "words", WORDS)
    write_arena(workdir, source="words")
    Run(aafl).until("admitted word_count_fuzzer").stop()
    out = workdir / "out"
    write_files(out, {"bundle/harnesses/word_count_fuzzer.c": "edited", "bundle/harnesses/mine.c": "mine"})
    write_files(out, {"bundle/findings/NOTES": "notes", "bundle/corpora/word_count_fuzzer/given": "given by hand"})
    before = {text for text in texts_below(out) if b'"sha256"' not in text}

    write_arena(workdir, source="words", strategies=["recently-changed"], budget={"wall_clock_seconds": 60, "follow_up_pull_ins": 0})
    assert "no harness was admitted" in aafl.run("arena", "-a", "arena.yaml", "--out", out).stderr
    assert (out / "bundle/harnesses/word_count_fuzzer.c").read_text() == "edited"

    write_seeds(workdir, passing_input(1))
    aafl.ok("fuzz", "-i", "seeds", "-o", "campaign", "-j", "1", "--duration", "1", "--", build_gates(compile_c))
    aafl.ok("report", "-o", "campaign", "--out", out)
    before.add((out / "report.json").read_bytes())

    write_arena(workdir, source="words")
    report = Run(aafl, "-w", "elsewhere").until("admitted word_count_fuzzer").stop()
    assert before <= set(texts_below(out)) and (out / "bundle/harnesses/mine.c").exists()
    assert b"given by hand" in texts_below(Path(report["run_directory"]) / "harnesses/word_count_fuzzer/corpus")
    assert json.loads((out / "report.json").read_text())["kind"] == "arena"


def test_an_edit_in_a_build_outlives_the_build(aafl, workdir):
    write_files(workdir / "words", WORDS)
    write_arena(workdir, source="words")
    build = Path(step(aafl, "build")["directory"])
    write_files(build, {"work/src/words/words.c": CODE + "/* a fix */"})
    assert "words.c was different" in aafl.ok("build", "-a", "arena.yaml").stderr
    assert texts_below(build / "edited") == [(CODE + "/* a fix */").encode()]
