"""Questions to a model about uncovered code: what it is shown, what becomes of its inputs, and when it is asked."""

import base64
import json
import re
import struct

import pytest
from campaigns import Campaign, gates_passed, write_seeds
from models import Reply, StandIn, in_turn
from support import PROGRAMS, opens_gate, wait_for

TICKET = "seat-A12-window-aisle"


def frame(body):
    digest = 5381
    for byte in body:
        digest = (digest * 33 ^ byte) % 2**32
    return b"\1" + struct.pack(">H", len(body)) + body + struct.pack("<I", digest)


def unframed(text):
    """Its length runs past the end, and its hash is wrong."""
    return f'```hex\n01 7f ff "{text}" 00*4\n```\n'


@pytest.fixture
def program(compile_c):
    return compile_c("ticket_desk.c", "-O1", "-g")


@pytest.fixture
def uncovered(aafl, workdir):
    def run(program, seed, **members):
        (workdir / "seed").write_bytes(seed)
        target = {"argv": [str(program), "@@"], "env": [], "directory": str(workdir)}
        job = {"job": "uncovered", "scratch": str(workdir / "tmp"), "target": target, "inputs": [str(workdir / "seed")]}
        job.update(most_tries=2, **members)
        lines = aafl.ok(program="aafl-worker", input=json.dumps(job), stdin=None).stdout.splitlines()
        return json.loads(lines[-1])["done"], [json.loads(line) for line in lines[:-1]]

    return run


@pytest.mark.parametrize("compiler", ["gcc", "afl-clang-fast"])
def test_a_function_is_shown_with_its_uncovered_lines(uncovered, compile_c, compiler):
    program = compile_c("ticket_desk.c", "-O2", "-g", cc=compiler)
    question = uncovered(program, frame(b"hello"), ask=["function"])[0]["questions"][0]
    material = question["material"]
    marked = re.findall(r"^\d+! +(.*)", material["source"], re.M)
    assert question["subject"] == "book in ticket_desk.c"
    assert 'puts("GOAL opened");' in marked and not any("regexec" in line or "fread" in line for line in marked)
    assert "seat-(" in material["constants"] and "hush" not in json.dumps(material) and "hello" in material["input"]
    given_up = [{"subject": question["subject"], "functions": question["functions"], "edges": 0}] * 2
    later = uncovered(program, frame(b"hello"), ask=["function"], earlier=given_up)[0]["questions"][0]
    assert later["subject"] == "main in ticket_desk.c"


def test_without_source_the_disassembly_is_shown(uncovered, compile_c):
    questions = uncovered(compile_c("ticket_desk.c", "-O1", "-g0"), frame(b"hello"), ask=["function"] * 2)[0]["questions"]
    (source,) = (question["material"]["source"] for question in questions if question["subject"].startswith("book in"))
    assert re.search(r'^\d+! .*// "GOAL opened"', source, re.M) and "(regexec)" in source and '"^(seat-' in source


def test_debug_information_cannot_put_other_files_in_a_question(uncovered, workdir, compile_c):
    (workdir / "secrets.conf").write_text("the secret\n" * 100)
    (workdir / "liar.c").write_text(f'#line 1 "{workdir}/secrets.conf"\n' + (PROGRAMS / "ticket_desk.c").read_text())
    program = compile_c(workdir / "liar.c", "-O1", "-g", f"-I{PROGRAMS}")
    done, _ = uncovered(program, frame(b"hello"), ask=["function", "format"])
    assert "the secret" not in json.dumps(done)


HARNESS = r"""
#include <stdio.h>
#include <stdlib.h>
static volatile int sink;
static void report_error(int code) { sink = code; }
static int my_strlen(const char *text) { return text[0] ? 1 + my_strlen(text + 1) : 0; }
static int weigh(int value) { return value * 31; }
#include "handler.c"
static void (*volatile handler)(const char *);
static void set_up(void)
{
    handler = handle;
}
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    set_up();
    char *copy = malloc(size);
    if (!copy) {
        MANY
    }
    handler(data);
    free(copy);
    return 0;
}
int main(int argc, char **argv)
{
    static char data[64];
    size_t size = fread(data, 1, sizeof data - 1, fopen(argv[1], "rb"));
    if (size > sizeof data) {
        MANY
    }
    return LLVMFuzzerTestOneInput(data, size);
}
""".replace("MANY", "sink++;\n" * 20)

HANDLER = """
static void handle(const char *data)
{
    if (data[1] == 'x')
        sink++;
    if (data[0] == '!') {
        report_error(1);
        sink = my_strlen(data);
        sink = weigh(data[1]);
    }
}
"""


def test_a_question_keeps_to_what_an_input_can_change(uncovered, workdir, compile_c):
    (workdir / "harness.c").write_text(HARNESS)
    (workdir / "handler.c").write_text(HANDLER)
    program = compile_c(workdir / "harness.c", "-O0", "-g", cc="afl-clang-fast")
    made = workdir / "id:000001,src:000000,op:havoc"
    made.write_bytes(b"?x")
    inputs = [str(made), str(workdir / "seed")]
    questions = uncovered(program, b"well-formed", ask=["function"] * 3, inputs=inputs)[0]["questions"]
    assert [question["subject"] for question in questions] == ["handle in handler.c", "LLVMFuzzerTestOneInput in harness.c"]
    material = questions[0]["material"]
    assert re.findall(r"static \w+ (\w+)", material["callees"]) == ["weigh"]
    assert re.fullmatch(r"- a call through a pointer, taken by set_up in .*`handler = handle;`", material["callers"])
    assert material["input"] == "well-formed"


def test_a_crash_is_kept_and_a_miss_is_explained(uncovered, program):
    inputs = [frame(b"seat-row-window-window-window"), frame(b"seat"), b"\1"]
    answer = {"inputs": [base64.b64encode(data).decode() for data in inputs]}
    done, results = uncovered(program, frame(b"hello"), answered=[{"subject": "book in ticket_desk.c", "answer": answer}])
    (crash,) = (result["failed_run"] for result in results if "failed_run" in result)
    assert (base64.b64decode(crash["content"]), crash["origin"]) == (inputs[0], "model")
    assert re.search(r"seat.*` ran the lines \d", done["judged"][0]["outcome"])


def test_solve_asks_where_it_sees_no_blocker_and_repairs_the_answer(aafl, workdir, program):
    (workdir / "seed").write_bytes(frame(b"hello"))

    def respond(call):
        if "Question 1 about book" in call.turns[0]:
            return "```text\nx\n```\n" + unframed("seat-A12")
        return unframed(TICKET) if "Question 2 about book" in call.turns[0] else "I see no way."

    with StandIn(respond) as model:
        env = {**model.env, "K_VOTE_COUNT": "1", "MAX_REACT_TURNS": "1", "MAX_REPAIR_ATTEMPTS": "0"}
        # The free methods take half of the time that is left before each question, and none is asked in the last second.
        result = aafl.ok("solve", "-i", "seed", "-o", "out", "--duration", "14s", "--", program, "@@", env=env)
    names = re.findall(r"the model's input for .*: (solved-\w+)\n", result.stderr)
    assert any(opens_gate([program, "@@"], workdir / "out" / name) for name in names), result.stderr
    (second,) = (call.turns[0] for call in model.calls if "Question 2 about book" in call.turns[0])
    assert "never entered the function. The program printed: the frame is cut short" in second and "{{" not in second
    assert re.search(r"function questions: \d calls, \$0.00\d+, \d+ edges? \(", result.stdout)


def propose(aafl, workdir, model):
    question = {"id": 7, "kind": "format", "subject": "the format", "material": {"source": "int x;\n" * 3000}}
    job = {"job": "propose", "scratch": str(workdir / "tmp"), "questions": [question]}
    lines = aafl.ok(program="aafl-adviser", env=model.env, input=json.dumps(job), stdin=None).stdout.splitlines()
    (answer,) = (json.loads(line)["answer"] for line in lines if line.startswith('{"answer"'))
    return [base64.b64decode(text) for text in answer["inputs"]]


def test_a_generator_can_start_no_process_or_thread(aafl, workdir):
    generator = """```c
#include <pthread.h>
#include <unistd.h>
static void *idle(void *data) { return data; }
int main(void) {
    pthread_t thread;
    if (fork() < 0) emit("no process", 10);
    if (pthread_create(&thread, NULL, idle, NULL)) emit("no thread", 9);
}
```"""
    with StandIn(in_turn(generator)) as model:
        assert propose(aafl, workdir, model) == [b"no process", b"no thread"]


def test_a_generator_is_repaired_and_stays_in_the_sandbox(aafl, workdir):
    (workdir / "private").write_text("x")
    generator = f"""```c
int main(void) {{
    for (char i = 0; i < 2; i++) emit(&i, 1);
    if (fopen("{workdir}/private", "r") || fopen("{workdir}/written", "w") || getenv("LLM_API_KEY")) emit("out", 3);
}}
```"""
    too_long = Reply({"error": {"code": "context_length_exceeded", "message": "too long"}}, 400)
    with StandIn(in_turn(too_long, "```text\nkept\n```\n" + generator.replace("char i", "chr i"), generator)) as model:
        assert propose(aafl, workdir, model) == [b"kept", b"\0", b"\1"]
    assert len(model.calls[1].turns[0]) < len(model.calls[0].turns[0]) and "generator.c:2" in model.calls[2].turns[2]
    with StandIn(in_turn('```c\nint main(void) { for (;;) emit("again", 5); }\n```')) as model:
        assert propose(aafl, workdir, model) == [b"again"] * 100
    rules = " ".join(model.calls[0].system.split())
    assert "1 to 1048576 bytes" in rules and "and 100 inputs" in rules and "after 16384 tokens" in rules


def test_a_stalled_campaign_asks_and_keeps_its_core_meanwhile(aafl, workdir, compile_c):
    program = compile_c("ticket_desk.c", "-O1", "-g", cc="afl-clang-fast")
    write_seeds(workdir, frame(b"hello"))
    arguments = ["fuzz", "-j", "1", "-i", "seeds", "--stall-time", "1s", "--", program]
    with StandIn(in_turn(None)) as model:
        campaign = Campaign(aafl, *arguments, env=model.env)
        campaign.wait(lambda: any("about book" in call.turns[0] for call in model.calls), "the question")
        campaign.wait(lambda: "fuzz" in campaign.status()["campaigns"][0]["activity"], "the fuzzer to have its core")
        campaign.stop()

    # The question outlasts the run that wrote it.
    right = unframed(TICKET) + '```dictionary\n"-aisle-window"\n```'
    with StandIn(lambda call: right if "about book" in call.turns[0] else "No.") as model:
        campaign = Campaign(aafl, *arguments, env=model.env)
        campaign.wait(lambda: "GOAL opened" in gates_passed(program, campaign.queue), "the answer in the queue")
        wait_for(lambda: campaign.status()["campaigns"][0]["model"]["kinds"]["function"]["edges_gained"], "the yield")
        assert "function questions: " in campaign.stop()
    assert '"-aisle-window"' in (campaign.out / "aafl/dictionary").read_text()
    assert ("model, function", "uncovered code") in [(row["method"], row["location"]) for row in campaign.status()["solutions"]]
