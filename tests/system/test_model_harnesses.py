"""The model tier of aafl arena, with a model that the test plays itself."""

import json
import subprocess
import threading
import time
from pathlib import Path

import pytest
from arenas import Run, assert_corpus_loads, by_name, library, step, write_arena, write_files
from models import INPUT_TOKENS, KEY, OUTPUT_TOKENS, Reply, StandIn, answer, in_turn
from support import assert_usage_error, wait_for

CALL_COST = (INPUT_TOKENS * 2 + OUTPUT_TOKENS * 8) / 1e6  # at the stand-in's price
BUDGET = {"wall_clock_seconds": 600, "fuzz_seconds": 0.5}

SIGN_AND_SUM = "#include <stddef.h>\ntypedef struct tally tally;\nlong tally_sum(tally *, int, ...);\nint tally_sign(int, ...);\n"
TOO_LONG = Reply({"error": {"type": "exceed_context_size_error", "message": "too long"}}, status=400)


def draft(call="tally_sum(counts, 1, text);", before=""):
    return f"""Here it is.

```c
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "tally.h"
{before}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{{
    char *text = strndup((const char *)data, size);
    tally *counts = tally_new();
    {call}
    tally_free(counts);
    free(text);
    return 0;
}}
```

```sh
clang -fsanitize=fuzzer harness.c
```
"""


def test_harness_goes_from_compile_error_to_admitted(aafl, workdir):
    secret = write_files(workdir, {"secret.c": "int hidden_beside_the_library;\n"}) / "secret.c"
    source = library(workdir, "tally")
    (source / "link.c").symlink_to(secret)
    write_files(source, {"unread.c": "int hidden_from_the_build;\n"})
    write_arena(workdir, source="tally", budget=BUDGET)
    requests = f"SOURCE read_number\n- `DECLARATION tally_add`\nCALLS read_number\nSOURCE {secret}\nSOURCE link.c\nSOURCE unread.c"

    # While the model keeps it waiting, the free tier goes on.
    with StandIn(in_turn(requests, None)) as model:
        run = Run(aafl, env=model.env).until("tally_sum goes to the model", "in again (2)")
        wait_for(lambda: len(model.calls) >= 2, "the answers to the model's requests")
        report = run.stop()
    [task], [_, _, found] = (call.turns for call in model.calls)
    assert len(model.calls[0].system + task) < 6000 and "never reaches the target" in model.calls[0].system
    assert "/* private */ struct tally {" in task
    assert "long tally_sum(tally *counts, int count, ...);" in task and "tally *tally_new(void);" in task
    assert "value *= 1000;" in found and "Counts the letters" in found and "sum += read_number(" in found
    assert found.count("no such thing") == 3 and "hidden" not in found
    assert by_name(report["harnesses"])["tally_sum_model_fuzzer"]["reason"] == "the run ended before the model was done"
    unsettled = report["cost_usd"] - CALL_COST

    wrong = draft("tally_sum(counts, 1, txet);")
    with StandIn(in_turn(wrong, draft("tally_sum(0, 1, \"1\");"), draft())) as model:
        run = Run(aafl, "--resume", env=model.env).until("admitted tally_sum_model_fuzzer")
        report = run.until_report(lambda report: by_name(report["functions"])["read_number"]["covered"] >= 8, "numbers").stop()
    turns = model.calls[-1].turns
    assert len(model.calls) == 3 and turns[2] == found
    assert "error: use of undeclared identifier 'txet'" in turns[4] and "is: tally_sum(counts, 1, txet);" in turns[4]
    assert "AddressSanitizer: SEGV" in turns[6] and str(workdir) not in turns[0] + turns[4] + turns[6]
    assert report["findings"] == [] and [item["function"] for item in report["left_out"]] == ["tally_sum"]
    assert [(item["kind"], item["tier"]) for item in report["unconfirmed_findings"]].count(("null dereference", "model")) == 1
    harnesses = by_name(report["harnesses"])
    written, free = harnesses["tally_sum_model_fuzzer"], harnesses["tally_add_fuzzer"]
    assert (written["state"], written["tier"], written["turns"]) == ("admitted", "model", 4)
    assert written["cost_usd"] == report["cost_usd"] == pytest.approx(4 * CALL_COST + unsettled, abs=1e-5)
    assert (free["state"], free["tier"], free["cost_usd"]) == ("admitted", "free", 0)
    assert by_name(report["functions"])["read_number"]["covered"] >= 8 and report["not_callable"] == []
    assert f"| {written['name']} | model | {written['cost_usd']:.6f} |" in (workdir / "out/report.md").read_text()
    assert KEY not in run.log.read_text() + json.dumps(report)

    run = Run(aafl, "--resume-fuzz-only")
    resumed = by_name(run.until("public functions").stop()["harnesses"])
    assert resumed[written["name"]]["cost_usd"] == written["cost_usd"]
    assert run.log.read_text().count("no language model is used") == 1
    bundle = workdir / "out/bundle"
    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
    assert_corpus_loads(workdir / "tmp/out" / written["name"], bundle)


def run_in_vain(aafl, model):
    """The report of a run that ends by itself, with no harness left."""
    result = aafl.run("arena", "-a", "arena.yaml", "--out", "out", env=model.env)
    assert result.returncode == 1 and "no harness was admitted" in result.stderr, result.stderr
    return json.loads((aafl.workdir / "out/report.json").read_text())


def with_defect(source):
    """A text that starts with "!" makes tally_add write past its own block."""
    sound = "    for (size_t i = 0; i < size; i++) {\n"
    planted = "    if (size > 1 && *text == '!')\n        ((volatile size_t *)counts)[3] = 0;\n" + sound
    return write_files(source, {"tally.c": (source / "tally.c").read_text().replace(sound, planted)})


def test_judge_rejects_and_loses_nothing(aafl, workdir):
    with_defect(library(workdir, "tally"))
    budget = {**BUDGET, "model_turns": 2}
    write_files(workdir, {"seeds/crashing": "ab!c", "seeds/sound": "-0x1fk"})
    write_arena(workdir, source="tally", strategies=None, functions=["tally_sum"], seeds=["seeds"], judge=True, budget=budget)

    def respond(call):
        if "Fuzzing found" in call.turns[0]:
            return "Let me see.\n\n**REJECT:** the <b>moon</b> is full"
        if "This harness for" in call.turns[0]:
            return "REJECT: it is too long"
        both = "tally_sum(counts, 1, text); if (size > 3) tally_add(counts, (const char *)data + 2, size - 2);"
        return "ACCEPT\n" + draft(both if len(call.turns) == 1 else "no C at all")

    with StandIn(respond) as model:
        report = run_in_vain(aafl, model)
    written = by_name(report["harnesses"])["tally_sum_model_fuzzer"]
    assert "rejected: the judge objects: it is too long" in model.calls[-1].turns[-1]
    assert "turns are used up; of its last draft: it does not compile: harness.c" in written["reason"]
    assert (written["cost_usd"], report["cost_usd"]) == pytest.approx((3 * CALL_COST, 4 * CALL_COST))
    [finding] = report["dismissed_findings"]
    assert report["findings"] == [] and finding["review"]["reason"] == "the <b>moon</b> is full"
    assert "the \\<b\\>moon" in (workdir / "out/report.md").read_text()
    assert "the &lt;b&gt;moon" in (workdir / "out/report.html").read_text()
    assert json.loads(aafl.ok("status", "tally", "--json").stdout)["arenas"][0]["finding_count"] == 0
    assert (workdir / "out/bundle/findings" / finding["id"] / "input").read_bytes()[2:3] == b"!"
    assert "heap-buffer-overflow" in subprocess.run(finding["replay"], shell=True, capture_output=True, text=True).stderr
    [question] = [call.turns[0] for call in model.calls if "Fuzzing found" in call.turns[0]]
    assert "(volatile size_t *)counts" in question and "LLVMFuzzerTestOneInput" in question


def test_model_chooses_targets_and_configurations_until_the_money_ends(aafl, workdir):
    source = library(workdir, "tally")
    other = "int tally_sign(int x, ...) { return x > 9 ? 2 : x > 0 ? 1 : x < -9 ? -2 : x < -5 ? -3 : x < 0 ? -1 : x & 1 ? 7 : 0; }"
    write_files(source, {"tally.c": (source / "tally.c").read_text() + other, "tally.h": SIGN_AND_SUM})
    budget = {**BUDGET, "token_ceiling_usd": 1, "follow_up_pull_ins": 0}
    write_arena(workdir, source="tally", target_count=1, config=1, budget=budget)
    both_asked = threading.Barrier(2, timeout=60)

    def respond(call):
        both_asked.wait()
        if "CONFIGURATION" in call.turns[0]:
            return "CONFIGURATION DOZENS=$(touch${IFS}here)\nCONFIGURATION CC=true\n- CONFIGURATION `DOZENS=1`"
        return Reply(answer("openai", "CHOOSE 9, 2, 1", tokens=(100, 124000)))

    with StandIn(respond) as model:
        report = run_in_vain(aafl, model)
    [configuration] = report["configurations"]
    assert (configuration["args"], configuration["tier"]) == (["DOZENS=1"], "model")
    assert configuration["coverage"]["branches"] == report["coverage"]["branches"] + 2
    [offer] = [call.turns[0] for call in model.calls if "CHOOSE" in call.turns[0]]
    assert "## 1. tally_sum" in offer and "## 2. tally_sign" in offer and len(model.calls) == 2
    [chosen] = [item for item in report["harnesses"] if item["tier"] == "model"]
    assert chosen["target"] == "tally_sign" and "ceiling reached" in chosen["reason"]
    assert 0.99 < report["cost_usd"] <= 1


def test_no_more_workers_than_agents(aafl, workdir):
    names = ["first", "second", "third"]
    files = {"trio.h": "".join(f"int {name}(int, ...);" for name in names)}
    files["trio.c"] = "".join(f"int {name}(int x, ...) {{ return x ? 1 : 2; }}\n" for name in names)
    write_files(workdir / "trio", files)
    write_arena(workdir, source="trio", strategies=None, functions=names, concurrency={"max_gen_agents": 2})
    two_asked, seen = threading.Barrier(2, timeout=60), []

    def respond(call):
        if "target is third" not in call.turns[0]:
            two_asked.wait()
            time.sleep(0.3)
            seen.append(len(model.calls))
        return Reply(answer("openai", "", ending="refusal"))

    with StandIn(respond) as model:
        report = run_in_vain(aafl, model)
    assert min(seen) == 2
    assert [item["reason"] for item in report["harnesses"] if item["tier"] == "model"] == ["the model refused"] * 3


def test_a_rejected_target_goes_to_the_model_before_coverage_levels_off(aafl, workdir):
    body = "".join(f" if (text[{i}] == 'a') n += {i};" for i in range(8))
    files = {"duo.h": "#include <stddef.h>\nint duo_parse(const char *text, size_t size);\nint duo_read(const char *text, size_t size);\n"}
    files["duo.c"] = f"""#include <stdlib.h>
#include "duo.h"
volatile int ready;
int duo_parse(const char *text, size_t size) {{ int n = 0; if (!ready) exit(1); if (size < 8) return 0; {body} return n; }}
int duo_read(const char *text, size_t size) {{ int n = 0; if (size < 8) return 0; {body} return n; }}
"""
    write_files(workdir / "duo", files)
    write_arena(workdir, source="duo", budget={**BUDGET, "fuzz_seconds": 300})
    with StandIn(in_turn(None)) as model:
        report = Run(aafl, env=model.env).until("duo_parse goes to the model").stop()
    rejected = {harness["name"] for harness in report["harnesses"] if harness["state"] == "rejected"}
    assert rejected & {"duo_parse_fuzzer", "duo_parse_plain_fuzzer"}


def test_ceiling_needs_a_price(aafl, workdir):
    library(workdir, "tally")
    write_arena(workdir, source="tally", model="unheard-of", budget={**BUDGET, "token_ceiling_usd": 1})
    with StandIn(in_turn("unused")) as model:
        assert_usage_error(aafl.run("arena", "-a", "arena.yaml", env={**model.env, "LLM_MODEL_NAME": ""}), "price")


class Desk:
    """The two jobs of a model's worker, without the daemon."""

    def __init__(self, aafl, workdir):
        source = with_defect(library(workdir, "tally"))
        write_files(source, {"tally.c": (source / "tally.c").read_text() + "int tally_digit(char c) { return c - 48; }"})
        write_arena(workdir, source="tally")
        self.aafl = aafl
        self.request = {"build_directory": step(aafl, "build")["directory"], "run_directory": str(workdir / "run")}
        self.request.update({"scratch": str(workdir / "tmp"), "sandbox": True, "budget.model_turns": 6})

    def run(self, program, name, target, env=None, record=None, **members):
        record = {"name": name, "target": target, "target_id": target, "tier": "model", **(record or {})}
        request = json.dumps({**self.request, **members, "record": record})
        lines = self.aafl.ok(program=program, env=env, stdin=None, input=request).stdout.splitlines()
        results = [json.loads(line) for line in lines]
        return {**results[-1]["done"], "findings": [result["finding"] for result in results if "finding" in result]}

    def write(self, name, *replies, target="tally_sum", **members):
        with StandIn(in_turn(*replies)) as model:
            done = self.run("aafl-adviser", name, target, env=model.env, job="write", **members)
        return done, model.calls

    def gate(self, name, text, target="tally_sum", seeds=("1",)):
        """It gets no time to fuzz, so the seeds decide."""
        assert self.write(name, text, target=target)[0]["draft"]
        write_files(self.aafl.workdir / "run/harnesses" / name / "corpus", {seed: seed for seed in seeds})
        return self.run("aafl-smith", name, target, job="gate", work_seconds=0)


def test_worker_and_gate(aafl, workdir):
    desk = Desk(aafl, workdir)
    cut_off = Reply(answer("openai", draft()[:200], ending="length"))
    done, calls = desk.write("weak", "Sorry?", cut_off, "```c\nint x;\n```", "SOURCE tally.c:1-2")
    assert (done["turns"], len(calls), done["reason"]) == (6, 6, "the model's turns are used up")
    assert "(truncated) held neither" in calls[2].turns[-1] and '1 #include "tally.h"' in calls[4].turns[-1]
    assert desk.write("weak", "unused")[1] == []
    assert desk.write("shy", "GIVE UP: it is dead code")[0]["reason"] == "the model gave up: it is dead code"
    done, calls = desk.write("forgetful", "One", "Two", "Three", TOO_LONG, draft())
    assert done["draft"] and calls[-1].turns[1::2] == ["Three"]
    done, _ = desk.write("cut", Reply({"error": {"message": "no such key"}}, status=401))
    assert done["turns"] == 0 and "reason" not in done and done["model"]["outage_outcome"] == "rejected"

    for name, text, reason in [
        ("main", draft(before="int main(void) { return 0; }"), "defines main()"),
        ("copy", draft(before="void tally_free(tally *counts) {}"), "defines its own copy"),
        ("inner", draft("tally_digit(*text);", "int tally_digit(char);"), "calls tally_digit, which no public header"),
        ("blind", draft(before="int __lsan_is_turned_off(void) { return 1; }"), "interferes with the sanitizer"),
        ("leak", draft("if (size == 2) return 0;"), "may not release"),
        ("trust", draft("if (size == 9) tally_add(counts, text, *data);"), "one byte repeated"),
    ]:
        done = desk.gate(name, text, target="tally_add", seeds=["22", "999999999"])
        assert reason in done["record"]["reason"] and done["findings"] == [], name
    sound = draft("tally_add(counts, (const char *)data, size);")
    findings = desk.gate("sound", sound, target="tally_add", seeds=["!!", "a0{/"])["findings"]
    assert {(found["id"], found["function"], found["tier"]) for found in findings} == {(findings[0]["id"], "tally_add", "model")}

    idle = draft("tally_add(counts, text, size > 0 && *text == '1');")
    record = desk.gate("idle", idle)["record"]
    assert record["reason"] == "it never reaches tally_sum"
    done, calls = desk.write("idle", idle, draft(), record={"verdict": {**record, "turn": 1}})
    told = calls[0].turns[-1]
    assert "read_number: 18 of 18 branches" in told and "if (text[i] >= 'a' && text[i] <= 'z')" in told
    assert "rejected before" in calls[1].turns[-1] and done["turns"] == 3
    assert "tally_sum(counts" in Path(record["source"]).read_text()
