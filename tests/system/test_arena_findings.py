"""An arena's crashes: whose they are, how they are kept, and what becomes of them."""

import json
import subprocess
from pathlib import Path

import pytest
from arenas import Run, assert_corpus_loads, by_name, kept, step, write_arena, write_files
from database import psql
from support import assert_usage_error, wait_for

QUOTE = """int quote_length(const char *text)
{
    int length = 0;
    for (; *text; text++, length++)
        if (*text == '\\\\')
            text++;
    return length;
}
"""
PAIR = """#include <stdlib.h>
#include "pair.h"
int pair_read(const unsigned char *data, size_t size)
{
    if (size < 2)
        return -1;
    char *block = calloc(8, 1);
    if (data[0] == 'A' && data[1] > 100)
        ((volatile char *)block)[8] = 1; /* first */
    if (data[0] == 'B' && data[1] > 100)
        ((volatile char *)block)[9] = 2; /* second */
    free(block);
    return data[0] == 'C' ? 1 : data[1] == 'D' ? 2 : 0;
}
"""
PAIR_HEADER = "#include <stddef.h>\nint pair_read(const unsigned char *data, size_t size);\n"


def own_harness(header, body):
    return f"""#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "{header}"
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{ {body} return 0; }}
"""


def replay(finding):
    result = subprocess.run(finding["replay"], shell=True, capture_output=True, text=True)
    assert result.returncode != 0
    return result.stderr


def test_blame_goes_by_what_was_built_and_passed(aafl, workdir):
    call = "char *text = malloc(size + %d); memcpy(text, data, size); %s quote_length(text); free(text);"
    files = {
        "quote.h": "int quote_length(const char *text);\n",
        "hit_test.c": QUOTE,
        "fuzz/ended.c": own_harness("quote.h", call % (1, "text[size] = 0;")),
        "fuzz/unended.c": own_harness("quote.h", "if (size < 3 || *data != '!') return 0;" + call % (0, "")),
        "glue.h": "static void glue(const char *data) { if (*data == '?') *(volatile char *)0 = 1; }\n",
        "fuzz/glued.c": own_harness("../glue.h", "if (size) glue((const char *)data);"),
    }
    write_files(workdir / "quote", files)
    write_files(workdir, {"seeds/a": "!abc", "seeds/b": "?", "seeds/c": "ab\\"})
    write_arena(workdir, source="quote", strategies=["recently-changed"], headers=["quote.h"], seeds=["seeds"])
    report = Run(aafl).until("finding ", "rejected unended", "rejected glued", "admitted ended").stop()
    [finding] = report["findings"]
    assert (finding["file"], finding["harness"], finding["input_bytes"]) == ("hit_test.c", "ended", 1)
    assert "without its final zero" in by_name(report["harnesses"])["unended"]["reason"]
    [glued] = [item for item in report["unconfirmed_findings"] if item["function"] == "glue"]
    assert "the harness's own code" in glued["reason"] and "seed" in glued["origins"] and "in glue" in replay(glued)
    folder = workdir / "out/bundle/unconfirmed" / glued["id"]
    assert (folder / "input").read_text() == "?" and (folder / "harness.c").read_text() == files["fuzz/glued.c"]
    assert "SEGV" in (folder / "report.txt").read_text()
    assert f"unconfirmed: {len(report['unconfirmed_findings'])}" in (workdir / "out/report.md").read_text()


@pytest.mark.parametrize(
    "sanitizer, statement, kind",
    [
        ("undefined", "return 1 << data[1];", "invalid-shift"),
        ("memory", "{ volatile char *p = malloc(1); if (*p) abort(); free((void *)p); }", "use-of-uninitialized-value"),
    ],
)
def test_other_sanitizers_count(aafl, workdir, sanitizer, statement, kind):
    code = PAIR.replace("((volatile char *)block)[8] = 1;", "{ free(block); " + statement + " return 0; }")
    write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": code.replace("[9]", "[7]")})
    write_files(workdir, {"seeds/a": "Azzz"})
    keys = {"sanitizers": sanitizer} if sanitizer == "memory" else {"build": "$CC $CFLAGS -fsanitize=undefined -c pair.c"}
    write_arena(workdir, source="pair", seeds=["seeds"], **keys)
    [finding] = Run(aafl).until_minimised().stop()["findings"]
    assert (finding["kind"], finding["function"], finding["input_bytes"]) == (kind, "pair_read", 2)
    assert "in pair_read" in replay(finding)


def as_stored_by_the_release(workdir, finding):
    """Gives a finding the id, the key and the records that 0.1.0 wrote."""
    directory = Path(finding["input"]).parent
    names = ["kind", "function", "file", "line", "harness", "configuration", "input_bytes", "stack"]
    record = {"id": "0123456789", "key": "memory pair_read", **{name: finding[name] for name in names}}
    (directory / "finding.json").write_text(json.dumps(record))
    subprocess.run(["rm", "-r", directory / "inputs", directory / "digests"], check=True)
    directory.rename(directory.parent / record["id"])
    return f"UPDATE aafl.findings SET key = '{record['key']}', record = '{json.dumps(record)}' WHERE key = '{finding['id']}'"


def test_two_bugs_keep_their_ids_until_they_are_fixed(aafl, workdir):
    source = write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": PAIR})
    write_files(workdir, {"seeds/a": "Azzz", "seeds/b": "Bzzz", "seeds/c": "Bxyz"})
    write_arena(workdir, source="pair", seeds=["seeds"])
    run = Run(aafl).until("pair.c:9", "pair.c:11", "admitted ").until_minimised()
    first, second = sorted(run.stop()["findings"], key=lambda finding: finding["line"])
    assert (first["input_bytes"], second["input_bytes"]) == (2, 2) and second["count"] > 1

    update = as_stored_by_the_release(workdir, first)
    watch = aafl.start("status", "pair", "--watch", "--metrics-file", "metrics")
    wait_for((workdir / "metrics").exists, "the database")
    psql(workdir / "home/.aafl/.aafl", update)
    watch.terminate()
    watch.communicate()

    write_files(source, {"pair.c": "\n\n" + PAIR.replace("[9]", "[7]")})
    report = Run(aafl, "--resume").until("have changed", "pair_read: fixed", "harnesses cover").stop()
    assert [(item["id"], item["line"], item["state"]) for item in report["findings"]] == [("0123456789", 11, "still crashing")]
    assert [item["id"] for item in report["fixed_findings"]] == [second["id"]] and report["finding_count"] == 1

    write_files(source, {"pair.c": PAIR.replace("[9]", "[7]").replace("[8]", "[6]")})
    assert Run(aafl, "--resume", "--fail-on-finding").until("replayed 0123456789").stop()["findings"] == []
    assert (workdir / "out/bundle/findings" / second["id"] / "input").exists()


def test_inputs_that_have_come_to_crash_leave_the_bundles_corpus(aafl, workdir):
    sound = PAIR.replace("[9]", "[7]").replace("[8]", "[6]")
    source = write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": sound})
    write_files(workdir, {"seeds/a": "Azzz", "seeds/c": "Czzz"})
    write_arena(workdir, source="pair", seeds=["seeds"], strategies=[], functions=["pair_read"])
    Run(aafl).until("admitted pair_read_fuzzer").stop()
    bundle = write_files(workdir / "out/bundle", {"corpora/pair_read_fuzzer/mine": "Axxx"})
    assert not (bundle / "held-back").exists()

    write_files(source, {"pair.c": PAIR})
    report = Run(aafl, "--resume").until("have changed").stop()
    assert report["findings"] or report["unconfirmed_findings"]
    assert {b"Azzz", b"Axxx"} <= {path.read_bytes() for path in bundle.glob("held-back/pair_read_fuzzer/*")}
    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
    assert_corpus_loads(workdir / "tmp/out/pair_read_fuzzer", bundle)


def test_findings_command(aafl, workdir):
    source = write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": PAIR.replace("[9]", "[7]")})
    write_files(workdir, {"seeds/a": "Azzz"})
    write_arena(workdir, source="pair", seeds=["seeds"])
    [found] = Run(aafl, "-w", "workspace").until("finding ").stop()["findings"]
    assert "heap-buffer-overflow" in aafl.ok("findings", "show", found["id"], "-o", "out").stdout
    assert aafl.run("findings", "-o", "out", "--sarif", "log.sarif", "--fail-on-finding").returncode == 3
    [result] = [item for item in json.loads((workdir / "log.sarif").read_text())["runs"][0]["results"] if item["level"] == "error"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("pair.c", 9)
    assert_usage_error(aafl.run("findings", "replay", "-o", "out"), "add -a")

    def states():
        listed = json.loads(aafl.ok("findings", "replay", "-o", "out", "-a", "arena.yaml", "--json").stdout)["findings"]
        return {item["kind"]: item["state"] for item in listed if item["confirmed"]}

    assert states() == {"heap-buffer-overflow": "still crashing"}
    write_files(source, {"pair.c": PAIR.replace("((volatile char *)block)[8] = 1", "free(block)")})
    assert states() == {"heap-buffer-overflow": "fixed", "double-free": "new"}
    assert not (workdir / "home/.aafl").exists()


def test_cleaning_removes_only_what_is_compiled_again(aafl, workdir):
    write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": PAIR})
    write_files(workdir, {"seeds/a": "Azzz"})
    write_arena(workdir, source="pair", seeds=["seeds"])
    assert_usage_error(aafl.run("clean"), "has no project")
    run = Run(aafl).until("finding ", "admitted ")
    assert "pair: in use" in aafl.ok("clean").stdout
    report = run.stop()
    finding = report["findings"][0]
    project = workdir / "home/.aafl/projects/pair"
    [corpus] = project.glob(f"runs/*/harnesses/{kept(report)[0]['name']}/corpus")
    (corpus / "a program").write_bytes(Path("/bin/true").read_bytes())

    def files():
        return {path for path in project.rglob("*") if path.is_file()}

    before = files()
    promised = aafl.ok("clean", "-n").stdout
    assert files() == before
    assert aafl.ok("clean", "-a", "arena.yaml").stdout == promised.replace("would free", "freed")
    removed = before - files()
    assert ".o" in {path.suffix for path in removed} and corpus.parent / "harness" in removed
    assert not [path for path in removed if {"findings", "corpus"} & set(path.parts) or path.suffix in (".c", ".h", ".json")]
    assert "heap-buffer-overflow" in replay(finding)
    aafl.ok("report", "-o", "out", "--out", "page")
    assert "block)[8] = 1" in (workdir / "page/report.html").read_text()
    report = Run(aafl, "--resume").until("harnesses cover").stop()
    assert finding["id"] in [item["id"] for item in report["findings"]] and report["harness_counts"]["admitted"] > 0


def validate(aafl, workdir, body, seed):
    """The last answer of the job that validates a harness of the library's own."""
    write_files(workdir / "pair", {"pair.h": PAIR_HEADER, "pair.c": PAIR, "fuzz/own.c": own_harness("pair.h", body)})
    write_files(workdir, {"run/harnesses/own/corpus/seed": seed})
    write_arena(workdir, source="pair")
    build = step(aafl, "build")["directory"]
    record = {"name": "own", "own": {"path": f"{build}/work/src/pair/fuzz/own.c"}}
    request = {"job": "gate", "build_directory": build, "run_directory": str(workdir / "run"), "record": record}
    result = aafl.run(program="aafl-smith", stdin=None, input=json.dumps({**request, "sandbox": True, "work_seconds": 0}))
    return json.loads(result.stdout.splitlines()[-1])


def test_flaky_crash_keeps_its_report(aafl, workdir):
    body = "static int runs; if (++runs == 50) pair_read((const unsigned char *)\"Az\", 2);"
    validate(aafl, workdir, body, "seed")
    [record] = workdir.glob("run/findings/*/finding.json")
    assert "does not make it fail again" in json.loads(record.read_text())["reason"]
    assert "in pair_read" in (record.parent / "report.txt").read_text()


def test_failed_save_is_an_error(aafl, workdir):
    write_files(workdir, {"run/findings": "in the way"})
    assert "cannot save a finding" in validate(aafl, workdir, "pair_read(data, size);", "Az")["error"]["message"]
    assert b"Az" in [path.read_bytes() for path in workdir.glob("run/harnesses/own/pending/*")]
