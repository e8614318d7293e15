"""What a person is told of blockers and coverage: their order, names and conditions, and the dictionary."""

import json
import re

import pytest
from screens import Browser
from support import PROGRAMS, assert_usage_error, wait_for

SOURCE = PROGRAMS / "ranked_checks.c"
SEED = b"\x03\x14" + bytes(62)


def line_of(name):
    return next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if f"/* {name} */" in line)


def explain(aafl, *args):
    return json.loads(aafl.ok("explain", "--json", *args).stdout)


@pytest.fixture
def program(compile_c, workdir):
    (workdir / "seeds").mkdir()
    (workdir / "seeds/first").write_bytes(SEED)
    return compile_c("ranked_checks.c", "-O2", "-g", cc="afl-clang-fast")


def test_places_come_by_the_lines_that_they_hide(aafl, program):
    report = explain(aafl, "-i", "seeds", "--", program, "@@")
    large, switch = report["places"][:2]
    assert [place["source"] for place in (large, switch)] == [f"{SOURCE}:{line_of(name)}" for name in ("large", "switch")]
    assert (large["condition"], switch["condition"]) == ("input[2] == 0xc3", "input[1] == 0x17")
    assert large["hidden_lines"] >= 9 and large["hides"].endswith("; it leads to unpack")
    assert "input[1] == 0x15" in switch["other_conditions"]
    loop = [place for place in report["places"] if place["source"].endswith(f":{line_of('copy') - 1}")]
    assert [place["hidden_lines"] for place in loop] == [0]
    assert sum(place["blockers"] for place in report["places"]) == len(report["blockers"])

    text = aafl.ok("explain", "-i", "seeds", "--top", "1", "--", program, "@@").stdout
    assert re.findall(r"^\d+\. ", text, re.M) == ["1. "] and "if (in[2] == 0xC3)" in text and "--top 0" in text
    assert_usage_error(aafl.run("explain", "--top", "all"), "--top")
    assert_usage_error(aafl.run("explain", "-o", "seeds"), "use -i")


def test_nothing_lies_behind_a_call_that_never_returns(aafl, workdir, compile_c):
    (workdir / "ends.c").write_text("""#include <stdio.h>
        #include <stdlib.h>
        volatile int sink;
        static void die(void) { exit(1); }
        int main(void) {
            int byte = getchar();
            if (byte == 'd') { die();
                sink = 1; }
            if (byte != 'a') return 0;
            sink = 2;
            return 0;
        }""")
    (workdir / "seed").write_text("x")
    places = explain(aafl, "-i", "seed", "--", compile_c(workdir / "ends.c", "-O0", "-g", cc="gcc"))["places"]
    hidden = {place["condition"]: place["hidden_lines"] for place in places}
    assert (hidden["input[0] == 'd'"], hidden["input[0] == 'a'"]) == (1, 2)


def test_an_input_that_is_not_traced_still_counts(aafl, workdir, program):
    (workdir / "opens").write_bytes(b"\x03\x14\xc3" + bytes(61))
    job = {"target": {"argv": [str(program), "@@"], "directory": str(workdir)}, "scratch": str(workdir)}

    def run(**request):
        result = aafl.ok(program="aafl-worker", stdin=None, input=json.dumps(job | request))
        return [json.loads(line) for line in result.stdout.splitlines()]

    def conditions(**request):
        inputs = [str(workdir / name) for name in ("seeds/first", "opens")]
        results = run(job="survey", inputs=inputs, seconds=1e-6, **request)
        assert results[-1]["done"]["remaining"] == 1
        return {result["blocker"]["condition"] for result in results if "blocker" in result}

    run(job="census", inputs=[str(workdir / "opens")], cache=str(workdir / "visits"))
    assert conditions() - conditions(visits=str(workdir / "visits")) == {"input[2] == 0xc3"}


def test_a_word_that_is_sought_again_and_again_is_no_table(aafl, workdir, compile_c):
    (workdir / "loops.c").write_text("""#include <stdio.h>
        int main(void) {
            unsigned word = 0;
            fread(&word, sizeof word, 1, stdin);
            for (unsigned i = 0; i < 100; i++) if (word == 0x51DE0000) puts("one word");
            for (unsigned i = 0; i < 100; i++) if (word == 0x7AB10000 + i) puts("a table");
            for (unsigned i = 0; i < 100; i++) if (word * word == 0x0DD10001 + 8 * i) puts("computed");
        }""")
    (workdir / "seed").write_bytes(b"abcd")
    target = {"argv": [str(compile_c(workdir / "loops.c", "-O0", "-g", "-w"))], "directory": str(workdir)}
    job = {"job": "survey", "target": target, "scratch": str(workdir), "inputs": [str(workdir / "seed")], "limit_per_edge": 3}
    results = map(json.loads, aafl.ok(program="aafl-worker", stdin=None, input=json.dumps(job)).stdout.splitlines())
    lines = [str(result["blocker"]["source"]).rpartition(":")[2] for result in results if "blocker" in result]
    assert lines.count("5") <= 1 + 3 and lines.count("6") > 90 and 32 <= lines.count("7") <= 32 + 3


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_check_in_a_system_header_is_shown_at_its_call(aafl, workdir, compile_c, level):
    (workdir / "reader.cc").write_text("""#include <algorithm>
        #include <cstdio>
        namespace image { template <class T> struct Reader {
            __attribute__((noinline)) static void check(const T *in, int) {
                if (std::max(in[0], in[1]) == 77) std::puts("seen");
            }
        }; }
        int main() { unsigned char in[4]; if (std::fread(in, 1, 4, stdin) == 4) image::Reader<unsigned char>::check(in, 0); }""")
    (workdir / "seed").write_bytes(b"abcd")
    places = explain(aafl, "-i", "seed", "--", compile_c(workdir / "reader.cc", level, "-g", cc="g++"))["places"]
    assert {place["location"] for place in places if place["bytes"] != "length"} == {"image::Reader::check at reader.cc:5"}


def test_a_place_is_free_of_blockers_only_if_all_inputs_were_traced(aafl, workdir, program):
    (workdir / "seeds/second").write_bytes(SEED[::-1])
    line = next(number for number, text in enumerate(SOURCE.read_text().split("\n"), 1) if "open(" in text)
    command = "explain", "-i", "seeds", "--address", f"{SOURCE.name}:{line}"
    assert "reach no blocker" in aafl.ok(*command, "--", program, "@@").stderr
    hurried = aafl.ok(*command, "--duration", "1ms", "--", program, "@@")
    assert "Time ran out" in hurried.stdout and "reach no blocker" not in hurried.stderr


def test_a_dictionary_from_a_corpus(aafl, workdir, program):
    text = aafl.ok("dictionary", "-i", "seeds", "--", program, "@@").stdout
    assert '"keyword"' in text.splitlines()
    assert_usage_error(aafl.run("dictionary", "-o", "seeds"), "use -i")
    assert_usage_error(aafl.run("dictionary", "-o", "nothing"), "No such file")


def test_the_views_of_a_finished_campaign(aafl, workdir, env, compile_c):
    (workdir / "seeds").mkdir()
    (workdir / "seeds/first").write_bytes(bytes(16))
    (workdir / "parser.c").write_text("""#include <stdio.h>
        #include <string.h>
        volatile int sink;
        int main(void) {
            static char in[17];
            if (fread(in, 1, 16, stdin) < 16) return 0;
            if (!strncmp(in + 8, "keyword", 7))
                *(volatile int *)0 = 1;
            if (in[0] * in[0] + in[1] * in[1] + sink == 1003)
                puts("<b>no sum of two squares</b>");
            return 0;
        }""")
    program = compile_c(workdir / "parser.c", "-O1", "-g", "-w", cc="afl-clang-fast")
    command = ["fuzz", "-j", "1", "-i", "seeds", "-o", "out", "--stall-time", "1s", "--", str(program)]
    campaign = aafl.start(*command)

    def has_news():
        result = aafl.run("status", "-o", "out")
        return re.search(r"Findings\n.* in main at .*parser.c:8 .*Still blocking\n.*parser.c:9, hides 1 line", result.stdout, re.S)

    wait_for(has_news, "a finding and a blocker", pause=0.5)
    campaign.terminate()
    assert re.search(r"gained, for .* \(\d+%\) of the fuzzer's time", campaign.communicate(timeout=60)[0])

    assert explain(aafl, "-o", "out")["places"][0]["location"] == "main at parser.c:9"
    assert '"keyword"' in aafl.ok("dictionary", "-o", "out").stdout.splitlines()
    aafl.ok("report", "-o", "out", "--out", "page")
    lcov = (workdir / "page/coverage.lcov").read_text()
    assert re.findall(r"^SF:(.*)", lcov, re.M) == [str(workdir / "parser.c")]
    assert {"DA:7,1", "DA:9,1", "DA:10,0"} <= set(lcov.split())
    report = json.loads((workdir / "page/report.json").read_text())
    assert 0 < report["taken_seconds"] <= report["aafl_seconds"]
    assert report["fuzzer_seconds"] + report["aafl_seconds"] == pytest.approx(report["seconds"], abs=3)
    assert report["invocation"]["words"] == command
    with Browser(workdir, env) as browser:
        browser.open(workdir / "page/report.html", 1200)
        assert any("<b>no sum" in line for line in browser.texts(".listing .missed"))
        remarks = [text.split(":")[0] for text in browser.texts(".listing .remark")]
        assert f"Finding {report['findings'][0]['id']}" in remarks and "Blocker, hides 1 line" in remarks
        assert browser.value("[...document.links].every(link => document.querySelector(link.hash))")
