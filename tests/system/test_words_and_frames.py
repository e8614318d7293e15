"""Keywords behind look-ups and patterns, and lengths with the data that they measure."""

import io
import json
import shlex
import subprocess
import tarfile

import pytest
from support import ROADBLOCKS

CONSTRUCTS = ROADBLOCKS.parent / "constructs"


def build(compile_c, name, cc=None):
    """Builds a construct as its first comment says. Each of them reads standard input if it gets no argument."""
    (source,) = CONSTRUCTS.glob(f"*/{name}/{name}.c*")
    compiler, *words = shlex.split(source.read_text().partition("Build: ")[2].partition(". Input")[0])
    driver = [ROADBLOCKS / "driver.c"] if "../driver.c" in words else []
    return compile_c(source, *driver, "-O2", "-g", cc=cc or compiler), source.parent


def goals_of(program, data):
    run = subprocess.run([program], input=data, env={"ROADBLOCK_REPORT": "1"}, capture_output=True, timeout=60)
    return set(run.stdout.splitlines())


def reach_all_goals(solve, program, folder):
    missing = set().union(*(goals_of(program, path.read_bytes()) for path in folder.glob("witness*")))
    assert missing

    def completes(path):
        missing.difference_update(goals_of(program, path.read_bytes()))
        return not missing

    solve((folder / "seed").read_bytes(), [program], passes=completes)


WORDS = ["bsearch_keywords", "getc_getline", "posix_regex", "sscanf_fields", "wide_text", "own_comparison", "search_tree"]
WORDS += ["hash_tables", "cxx_maps", "option_parsers", "text_patterns", "sealed_sentence"]
FRAMES = ["length_frame", "nested_records", "message_sequence", "linked_records", "counted_items"]


@pytest.mark.parametrize("name", WORDS + FRAMES)
def test_all_goals_are_reached(solve, compile_c, name):
    reach_all_goals(solve, *build(compile_c, name))


@pytest.mark.parametrize("name", ["hash_tables", "text_patterns", "counted_items"])
def test_all_goals_are_reached_with_the_quick_pass(solve, compile_c, name):
    reach_all_goals(solve, *build(compile_c, name, "afl-clang-fast"))


def test_a_keyword_that_is_compared_as_vectors_replaces_a_short_word(solve, compile_c, workdir):
    (workdir / "vectors.c").write_text("""#include <stdio.h>
        #include <string.h>
        int main(void) {
            char line[64] = "", word[64] = "";
            if (!fgets(line, sizeof line, stdin) || !strchr(line, ';'))
                return 1;
            memcpy(word, line, strchr(line, ';') - line);
            if (strcmp(word, "acknowledge-and-continue") == 0)
                puts("seen");
        }""")
    program = compile_c(workdir / "vectors.c", "-O2", cc="clang")
    assert b"pcmpeqb" in subprocess.check_output(["objdump", "--disassemble=main", program])
    solve(b"hi;", [program], passes=lambda path: goals_of(program, path.read_bytes()) == {b"seen"})


def test_a_length_that_is_widened_without_its_sign_is_kept_right(solve, compile_c, workdir):
    (workdir / "widened.c").write_text("""#include <stdio.h>
        #include <string.h>
        int main(void) {
            char word[256] = "";
            unsigned length = getchar() - 2;
            if (length > 250 || fread(word, 1, length, stdin) != length || getchar() != ',')
                return 1;
            if (strcmp(word, "acknowledge") == 0)
                puts("seen");
        }""")
    program = compile_c(workdir / "widened.c", "-O0")
    assert solve(b"\4hi,", [program], passes=lambda path: b"acknowledge" in path.read_bytes()) == b"\x0dacknowledge,"


def test_the_caller_of_a_comparison_is_named(aafl, compile_c):
    program, folder = build(compile_c, "own_comparison")
    blockers = json.loads(aafl.ok("explain", "--json", "-i", folder / "seed", "--", program).stdout)["blockers"]
    assert "token_is" not in {blocker["function"] for blocker in blockers}
    assert [blocker["function"] for blocker in blockers if "another size" in blocker["condition"]] == ["main"]


def test_the_environment_gives_no_keywords(aafl, compile_c, workdir):
    (workdir / "table.c").write_text("""#include "goal.h"
        static const char *volatile table[4] = {"one", "two", "sensible", "four"};
        int main(void) {
            char word[32] = "";
            table[1] = getenv("PRIVATE");
            if (scanf("%31s", word) != 1 || !table[(word[0] * 31 + word[1] * 7 + word[2]) & 3])
                return 1;
            FILE *seen = fopen(SEEN, "a");
            fputs(word, seen);
            return fclose(seen);
        }""")
    (workdir / "seed").write_bytes(b"abc")
    program = compile_c(workdir / "table.c", f'-DSEEN="{workdir}/seen"')
    aafl.ok("solve", "-i", "seed", "-o", "out", "--", program, env={"PRIVATE": "confidential"})
    seen = (workdir / "seen").read_bytes()
    assert b"sensible" in seen and b"confidential" not in seen


def test_damaged_header_of_an_archive_is_repaired(solve):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        member = tarfile.TarInfo("notes.txt")
        member.size = 6
        archive.addfile(member, io.BytesIO(b"hello\n"))
    whole = buffer.getvalue()
    solve(whole[:148] + b"017777" + whole[154:], ["tar", "-tf", "@@"], passes=lambda path: path.read_bytes() == whole)
