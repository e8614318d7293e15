"""Ownership, restrictions and the arena's contract."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

import pytest
from arenas import Run, assert_corpus_loads, by_name, library, step, write_arena, write_files
from support import assert_usage_error

STATED = {"ranges": {"movie_set_speed.speed": [1000, 1003]}, "never_call": ["*_burn"]}


def movie(workdir, *seeds, before="", **keys):
    source = library(workdir, "movie")
    write_files(source, {"movie.c": before + (source / "movie.c").read_text()})
    write_files(workdir, {f"seeds/{number}": seed for number, seed in enumerate(seeds)})
    write_arena(workdir, source="movie", seeds=["seeds"], strategies=[], functions=["movie_decode"], **keys)


def restrictions(report):
    return {item["function"]: item for item in report["restrictions"]}


def test_ownership_is_measured_and_printed_as_a_contract(aafl, workdir):
    movie(workdir, "FILMa,b!;;", "FILM#abcd", before="#define MOVIE_FRAGILE\n", contract=STATED)

    def is_explored(report):
        """The label exists only for one seed, and the speed that returns early is one in a thousand."""
        functions = by_name(report["functions"])
        least = {"movie_decode": 6, "movie_label_value": 2, "movie_set_speed": 2, "movie_set_palette": 1}
        return all(functions[name]["covered"] >= count for name, count in least.items()) and functions["movie_printf"]["entered"]

    run = Run(aafl).until("admitted movie_decode_fuzzer").until_report(is_explored, "the coverage")
    report = run.until_report(restrictions, "a call after an error").stop()

    functions = by_name(report["functions"])
    assert report["findings"] == [] and report["left_out"] == []
    assert is_explored(report) and not functions["movie_burn"]["entered"]
    assert [(item["function"], item["restriction"]) for item in report["restrictions"]] == [
        ("movie_feed", "it spoils its object on failure")]

    contract = report["contract"]
    assert contract["types"] == {
        "movie": {"constructor": ["movie_open"], "destructor": ["movie_close_file"]},
        "movie_splice": {"constructor": ["movie_splice_new"], "destructor": ["movie_splice_forget"]},
    }
    assert contract["ownership"]["movie_load_label"] == "borrowed"
    assert contract["ownership"]["movie_ref.film"] == "referenced"
    assert 0 < report["coverage"]["covered_lines"] < report["coverage"]["lines"]
    assert 0 < report["coverage"]["covered_regions"] < report["coverage"]["regions"]

    [printed] = re.findall(r"```yaml\n(.*?)```", (workdir / "out/report.md").read_text(), re.S)
    assert 'destructor: [ "movie_splice_forget" ]' in printed
    keys = "source: movie\nseeds: seeds\nstrategies: high-value\nbudget: {wall_clock_seconds: 9}\n"
    (workdir / "arena.yaml").write_text(keys + printed)
    assert step(aafl, "analyze")["candidates"]["high-value"]


def test_the_bundle_finds_an_avoided_bug_again(aafl, workdir):
    movie(workdir, "FILM#abcd", "FILM#t5cd", before="#define MOVIE_DEFECT\n", contract=STATED, sanitizers="address")
    run = Run(aafl).until("finding ", "admitted movie_decode_fuzzer")
    run.until_report(lambda report: {item["tries"] > 0 for item in report["restrictions"]} == {True}, "the restriction")
    # Such an input passes with the running harness, so libFuzzer may add one just before the run is stopped.
    [folder] = workdir.glob("home/.aafl/projects/movie/runs/*")
    late = (folder / "findings" / re.search(r"finding (\w+):", run.log.read_text())[1] / "input").read_bytes()
    name = hashlib.sha1(late).hexdigest()
    (workdir / name).write_bytes(late)
    (workdir / name).rename(folder / "harnesses/movie_decode_fuzzer/corpus" / name)
    report = run.stop()

    [finding] = report["findings"]
    assert finding["function"] == "movie_label_value"
    avoided = restrictions(report)
    assert set(avoided) == {"movie_label_value"}
    assert not avoided["movie_label_value"]["in_bundle"] and avoided["movie_label_value"]["tries"] > 0
    assert "movie_label_value" not in report["contract"]["never_call"]

    bundle = workdir / "out/bundle"
    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True, capture_output=True)
    program = workdir / "tmp/out" / finding["harness"]
    again = subprocess.run([program, bundle / "findings" / finding["id"] / "input"], capture_output=True, text=True)
    assert again.returncode != 0 and "in movie_label_value" in again.stderr
    assert_corpus_loads(program, bundle)
    assert (bundle / "held-back" / finding["harness"] / name).exists()


def test_losses_are_listed_and_one_leak_is_one_rule(aafl, workdir):
    """The film is never freed, no input of a few seconds has a label, and a splice trusts malloc()."""
    source = workdir / "movie"
    movie(workdir, "FILMa,b!;;", contract={"never_call": "movie_set_speed"}, sanitizers="address")
    code = (source / "movie.c").read_text().replace("    free(film);\n", "").replace("    if (splice)\n", "")
    write_files(source, {"movie.c": code.replace("size >= 9 && data[4] == '#'", "size > 1 << 20")})
    run = Run(aafl).until("admitted movie_decode_fuzzer")
    run.until_report(lambda report: restrictions(report).get("movie_burn", {}).get("tries"), "a second try")
    report = run.until_report(lambda report: "movie_splice_new" in restrictions(report), "a failed allocation").stop()

    listed = restrictions(report)
    assert report["findings"] == []
    assert "leaks" in listed["movie_open"]["restriction"]
    assert listed["movie_burn"]["restriction"] == "it is left out" and listed["movie_burn"]["tries"] > 0
    assert listed["movie_burn"]["branches"] == 2
    assert listed["movie_splice_new"]["restriction"] == "it gets all the memory that it asks for"
    starved = {item["function"] for item in report["unconfirmed_findings"] if "harness made fail" in item["reason"]}
    assert starved == {"movie_splice_new"}
    assert "live objects" in listed["movie_label_value"]["restriction"] and listed["movie_label_value"]["branches"] >= 3


def test_names_in_a_contract_are_checked(aafl, workdir):
    for contract, phrase in [
        ({"never_call": ["movie_brun"]}, "the nearest is movie_burn"),
        ({"types": {"movie": {"destructor": "movie_splice_clear"}}}, "takes no pointer to one"),
        ({"ownership": {"movie_decode": "owned"}}, "returns no pointer"),
        ({"ranges": {"movie_set_speed.film": [0, 1]}}, "no such argument that is a number"),
    ]:
        if not (workdir / "movie").exists():
            movie(workdir, "FILM")
        arena = json.loads((workdir / "arena.yaml").read_text())
        (workdir / "arena.yaml").write_text(json.dumps({**arena, "contract": contract}))
        assert_usage_error(aafl.run("build", "-a", "arena.yaml", "--no-stream"), phrase)


@pytest.mark.parametrize("sanitizers, kinds", [(None, ["signed-integer-overflow"]), ("address", [])])
def test_undefined_behaviour_is_found_and_stops_nothing(aafl, workdir, sanitizers, kinds):
    header = "#include <stddef.h>\nint sum(const unsigned char *data, size_t size);\n"
    code = """#include "sum.h"
int sum(const unsigned char *data, size_t size) {
    volatile int total = 0;
    if (size < 2 || data[0] != 'S') return 0;
    total = 2147483647;
    total += data[0];
    if (data[1] == 'x') return 1;
    return data[1] == 'y' ? 2 : 3;
}
"""
    write_files(workdir, {"sum/sum.h": header, "sum/sum.c": code, **{f"seeds/{text}": text for text in ["a", "ab", "Sa", "Sx", "Sy"]}})
    write_arena(workdir, source="sum", seeds=["seeds"], sanitizers=sanitizers, strategies=[], functions=["sum"])
    report = Run(aafl).until("admitted sum_fuzzer").stop()
    assert [finding["kind"] for finding in report["findings"]] == kinds
    assert report["coverage"]["covered"] == report["coverage"]["branches"]
    for finding in report["findings"]:
        replay = subprocess.run(finding["replay"], shell=True, cwd=workdir / "tmp", capture_output=True, text=True)
        assert replay.returncode != 0 and "sum.c:6" in replay.stderr
        subprocess.run([workdir / "out/bundle/build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
        again = subprocess.run([workdir / "tmp/out" / finding["harness"], finding["input"]], capture_output=True)
        assert again.returncode != 0
        assert_corpus_loads(workdir / "tmp/out" / finding["harness"], workdir / "out/bundle")


def test_a_function_that_asks_for_well_formed_input_has_no_confirmed_finding(aafl, workdir):
    code = """#include "tag.h"
#include <stdlib.h>
#include <string.h>
/* Copies the name.  Assumes 'text' is well
 * formed. */
int tag_parse(const char *text) {
    if (strncmp(text, "my tag", 6) != 0) return text[0] == 'a' ? 0 : 1;
    char *volatile name = malloc(8);
    if (name) strcpy(name, text);
    free(name);
    return 2;
}
"""
    seeds = {f"seeds/{number}": text for number, text in enumerate(["a", "b", "my tag", "my tag is too long"])}
    write_files(workdir, {"tag/tag.h": "int tag_parse(const char *text);\n", "tag/tag.c": code, **seeds})
    write_arena(workdir, source="tag", seeds=["seeds"], sanitizers="address", strategies=[], functions=["tag_parse"])
    assert '"my tag"' in Path(step(aafl, "seeds")["dictionary"]).read_text().splitlines()
    assert "rejected tag_parse_fuzzer" in aafl.run("arena", "-a", "arena.yaml", "--out", "out").stderr
    report = json.loads((workdir / "out/report.json").read_text())
    assert report["findings"] == [] and "well-formed" in report["unconfirmed_findings"][0]["reason"]


def test_a_crash_is_saved_while_an_allocation_is_due_to_fail(compile_c, workdir):
    program = compile_c("bare_explorer.c", "-w", "-fsanitize=address,fuzzer", cc="clang")
    write_files(workdir, {"corpus/one": "!"})
    for failing in "12345678":
        command = [program, "-runs=0", f"-exact_artifact_path=crash-{failing}", "corpus"]
        subprocess.run(command, cwd=workdir, env={"FAILING": failing, "ASAN_OPTIONS": "symbolize=0"}, capture_output=True)
        assert (workdir / f"crash-{failing}").read_text() == "!"


def test_the_mutator_is_clean_under_the_memory_sanitizer(compile_c, workdir):
    program = compile_c("bare_explorer.c", "-w", "-fsanitize=memory,fuzzer", cc="clang")
    result = subprocess.run([program, "-runs=20000", "-seed=1"], cwd=workdir, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


def test_a_guessed_argument_gives_no_confirmed_finding(aafl, workdir):
    """A code has its declared length, a tag's value is a structure, and each chunk takes five bytes."""
    header = """int note_parse(const char *text);
int note_language(const char code[3]);
int note_tag(const void *data);
int note_chunks(const unsigned char *chunk_list, int num_chunks);
"""
    code = """#include "note.h"
int note_parse(const char *text) { return *text == 'a' ? 1 : *text == 'b' ? 2 : *text && text[1] == 'c' ? 3 : 0; }
int note_language(const char code[3]) { return *code ? 1 : ((const volatile char *)code)[2]; }
int note_tag(const void *data) { return *(const char *)data == 'z' ? **(const volatile char *const *)data : 0; }
int note_chunks(const unsigned char *chunk_list, int num_chunks) {
    return num_chunks > 0 && *chunk_list == 'z' ? ((const volatile unsigned char *)chunk_list)[5 * num_chunks - 1] : 0;
}
"""
    write_files(workdir, {"note/note.h": header, "note/note.c": code, **{f"seeds/{text}": text for text in ["a", "b", "xc", "zz"]}})
    write_arena(workdir, source="note", seeds=["seeds"], sanitizers="address", strategies=[], functions=["note_parse"])

    def crashed(report):
        return {finding["function"] for finding in report["findings"] + report["unconfirmed_findings"]}

    run = Run(aafl).until("admitted note_parse_fuzzer")
    report = run.until_report(lambda report: crashed(report) >= {"note_tag", "note_chunks"}, "the crashes").stop()
    assert report["findings"] == [] and "note_language" not in crashed(report)
