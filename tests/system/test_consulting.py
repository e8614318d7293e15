"""A model proposes, and the real target decides: one consultation, aafl solve, and solvers on one database."""

import json
import subprocess
import threading

import pytest
from campaigns import Campaign, build_gates, gates_passed, write_seeds
from database import add_blocker, add_campaign, psql, start_solverd
from models import KEY, PROVIDERS, Reply, StandIn, answer, in_turn
from support import PROGRAMS, assert_usage_error, opens_gate, wait_for


def record(phrase):
    return b"PW" + phrase + bytes([sum(phrase) % 256]) + b"...."


def script_for(phrase):
    """It leaves the checksum to aafl."""
    names = " ".join(f"b{2 + i}" for i in range(len(phrase)))
    return f"So:\n```smt2\n(declare-const b2 (_ BitVec 8))\n(assert (= (concat {names}) #x{phrase.hex()}))\n(check-sat)\n(get-model)\n```"


SEED = record(b"hello world")
RIGHT, WRONG = script_for(b"open sesame"), script_for(b"open barley")
BROKEN = "```smt2\n(assert (= b2 #x6f6f))\n```"
UNSAT = "```smt2\n(assert (bvult b2 #x00))\n```"
ONE_AT_A_TIME = {"K_VOTE_COUNT": "1"}


@pytest.fixture
def program(compile_c):
    return compile_c("passphrase.c", "-O1", "-g")


def blocker_of(aafl, program):
    (aafl.workdir / "seed").write_bytes(SEED)
    blockers = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", program, "@@").stdout)["blockers"]
    return next(found for found in blockers if found["bytes"] == "2-12")


@pytest.fixture
def blocker(aafl, program):
    return blocker_of(aafl, program)


@pytest.fixture
def consult(aafl, workdir, program, blocker):
    """consult(model) runs one consultation, and gives its `done` and the solutions."""

    def run(model, members=None, **env):
        (workdir / "out").mkdir(exist_ok=True)
        target = {"argv": [str(program), "@@"], "env": [], "directory": str(workdir)}
        job = {"job": "consult", "scratch": str(workdir / "tmp"), "output": str(workdir / "out"), "z3_seconds": 1}
        job.update(target=target, blocker=blocker, inputs=[str(workdir / "seed")], tried="nothing worked")
        job.update(members or {})
        result = aafl.ok(program="aafl-adviser", env={**model.env, **env}, input=json.dumps(job), stdin=None)
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        warnings = [line["warning"] for line in lines if "warning" in line]
        return {**lines[-1]["done"], "warnings": warnings}, [line["solution"] for line in lines if "solution" in line]

    return run


@pytest.mark.parametrize("provider", PROVIDERS)
def test_from_wrong_script_to_repair_to_verified_input(consult, program, workdir, provider):
    with StandIn(in_turn(BROKEN, WRONG, UNSAT, RIGHT), provider) as model:
        done, solutions = consult(model, **ONE_AT_A_TIME)
    _, repair, second, third = (call.turns[-1] for call in model.calls)
    assert "Z3 could not read the script" in repair and "line 1" in repair
    assert "reached the branch and went the old way" in second and b"open barley".hex() in second
    assert "unsatisfiable" in third and "went the old way" in third
    assert done["reached"] and solutions[0]["method"] == "model" and b"open sesame".hex() in solutions[0]["example"]
    assert opens_gate([program, "@@"], workdir / solutions[0]["path"])
    assert record(b"open sesame")[:-4] + b"next" in {path.read_bytes() for path in (workdir / "out").iterdir()}


def test_a_harvested_template_goes_only_where_its_campaign_sent_code(consult, blocker):
    common = {"tags": blocker["tags"], "method": "Z3", "example": "", "origin": "harvested", "edges_gained": 1}
    templates = [{**common, "name": "of-no-model"}, {**common, "name": "of-another-model", "recipient": "elsewhere"},
                 {**common, "name": "of-this-model", "recipient": "localhost"}]
    with StandIn(in_turn(RIGHT)) as model:
        consult(model, {"templates": templates, "template_threshold": 0, "most_templates": 5}, **ONE_AT_A_TIME)
    assert [template["name"] in model.calls[0].turns[0] for template in templates] == [False, False, True]


def test_a_prompt_holds_no_variable(aafl, workdir, compile_c):
    (workdir / "seed").write_bytes(b"12345678")
    target = {"argv": [str(compile_c("holds_pointers.c", "-O1")), "last"], "env": ["A=hush-hush"], "directory": str(workdir)}
    (blocker,) = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", *target["argv"]).stdout)["blockers"][:1]
    job = {"job": "describe", "scratch": str(workdir / "tmp"), "target": target, "blocker": blocker,
           "inputs": [str(workdir / "seed")], "slice_blocks": 5, "slice_instructions": 20}
    answer = aafl.ok(program="aafl-worker", input=json.dumps(job), stdin=None).stdout
    registers = json.loads(answer.splitlines()[-1])["done"]["registers"]
    assert "|last.|" in registers and "hush" not in registers and b"hush".hex() not in registers


def test_a_failed_call_does_not_end_the_repair_of_the_others(consult):
    def respond(call):
        if len(call.turns) > 1:
            return RIGHT + "\nIt then prints:\n```\nGOAL opened\n```"
        fails = "candidate 2 of 2" in call.turns[0]
        return Reply({"error": {"message": "no"}}, 500, {"Retry-After": "0.2"}) if fails else BROKEN

    with StandIn(respond) as model:
        done, _ = consult(model, K_VOTE_COUNT="2", MAX_REACT_TURNS="1", MAX_REPAIR_ATTEMPTS="1")
    assert done["reached"] and len(model.calls) == 6


def test_the_model_is_shown_the_source_and_the_machine_only_after_a_failure(consult):
    with StandIn(in_turn(WRONG, RIGHT)) as model:
        consult(model, **ONE_AT_A_TIME, MAX_PCODE_INSTRUCTIONS="40")
    first, question = (call.turns[0] for call in model.calls)
    wanted = ["main at passphrase.c:", "offsets: 2-12", "|PWhello world", '/* of "open sesame" */   // <-- the branch']
    assert [text for text in [*wanted, "state ^= state >> 29;"] if text not in first] == []
    assert [text for text in ["{{", "Disassembly", "Registers", "nothing worked"] if text in first] == []
    assert "(from input bytes 2-12)" in question and "Decompiled" not in question
    listing = question.split("## Disassembly")[1].split("```")[1].splitlines()
    marked = " ".join(line for line in listing if line.startswith("*"))
    assert "imul" in marked and marked.endswith("<-- the branch") and " add " not in marked
    assert len([line for line in listing if line[:1] in ("*", " ")]) <= 40


def test_debug_information_cannot_send_other_files(aafl, workdir, consult):
    (workdir / "secrets.conf").write_text("the secret\n" * 60)
    source = '#line 1 "secrets.conf"\n' + (PROGRAMS / "passphrase.c").read_text()
    subprocess.run(["cc", "-O1", "-g", "-xc", "-", "-o", "liar"], input=source, text=True, cwd=workdir, check=True)
    target = {"argv": [str(workdir / "liar"), "@@"], "env": [], "directory": str(workdir)}
    with StandIn(in_turn(RIGHT)) as model:
        consult(model, {"target": target, "blocker": blocker_of(aafl, workdir / "liar")}, **ONE_AT_A_TIME)
    question = model.calls[0].turns[0]
    assert "secrets.conf:" in question and "Disassembly" in question and "the secret" not in question


@pytest.mark.parametrize(
    "text",
    [
        "```text\nPWopen sesame\\x00....\n```",
        "```HEX\r\n" + record(b"open sesame").hex(" ") + " # all of it\r\n```\r\n",
        "```patch\n2: " + b"open".hex(" ") + "\n7: " + b"sesame".hex() + "\n6: 0x20\n```",
    ],
)
def test_literal_inputs(consult, text):
    with StandIn(in_turn(text)) as model:
        assert consult(model, MAX_REACT_TURNS="1")[0]["reached"]


def test_each_input_of_an_answer_is_tried(consult):
    with StandIn(in_turn(RIGHT + "\nOr else:\n" + WRONG)) as model:
        assert consult(model, **ONE_AT_A_TIME, MAX_REACT_TURNS="1")[0]["reached"]


def test_a_sat_but_wrong_answer_is_never_a_solution(consult, workdir):
    with StandIn(in_turn(WRONG, "```hex\n0000\n```", "```patch\n0: 00\n```", "I have no idea.")) as model:
        done, solutions = consult(model, **ONE_AT_A_TIME, MAX_REACT_TURNS="4", MAX_REPAIR_ATTEMPTS="2")
    assert not done["reached"] and solutions == [] and list((workdir / "out").iterdir()) == []
    assert len(model.calls) == 3 + 1 + 2 and "4 turns" in done["reason"]


def test_where_a_replay_diverged_is_told(consult):
    with StandIn(in_turn("```patch\n2: 00\n```", "```patch\n0: 58\n```", UNSAT)) as model:
        consult(model, **ONE_AT_A_TIME, MAX_REACT_TURNS="3")
    unrepaired, repaired = (line for line in model.calls[2].turns[0].splitlines() if line.startswith("That failed"))
    assert "never reached the branch: it left the path in main at passphrase.c:26" in unrepaired
    assert "passphrase.c:24" in repaired and "With that repaired, the run reached the branch" in repaired


def test_candidates_are_asked_at_once_and_the_first_to_pass_wins(consult):
    together = threading.Barrier(3, timeout=30)

    def respond(call):
        together.wait()
        return RIGHT if "candidate 3 of 3" in call.turns[0] else WRONG

    with StandIn(respond) as model:
        done, _ = consult(model)
    assert done["reached"] and done["model"]["calls"] == done["model"]["heard"] == 3


def test_a_script_reaches_no_file_and_meets_its_time_limit(consult, aafl, workdir):
    writes = f'(|set-option| :regular-output-channel "{workdir}/written")(echo "x")(assert (= b2 b3))'
    job = {"job": "script", "script": writes, "z3_seconds": 1}
    aafl.ok(program="aafl-worker", input=json.dumps(job), stdin=None)
    (workdir / "written").unlink()  # outside the sandbox, it does write
    factor = "((_ zero_extend 64) (concat {}))".format
    halves = [factor(" ".join(f"b{start + i}" for i in range(8))) for start in (0, 8)]
    slow = f"```smt2\n(assert (= (bvmul {' '.join(halves)}) #x{0xD5BBB96D30086EC5 * 0xE95E4A5F737059DD:032x}))\n```"
    with StandIn(in_turn(f"```smt2\n{writes}\n```", slow, UNSAT)) as model:
        done, _ = consult(model, **ONE_AT_A_TIME, MAX_REACT_TURNS="2", Z3_TIMEOUT_SECONDS="0.3")
    assert "Z3 timed out" in model.calls[-1].turns[-1]
    assert not done["reached"] and not (workdir / "written").exists()


def test_a_small_context_gets_a_shorter_question(consult):
    too_long = Reply({"error": {"code": 400, "type": "exceed_context_size_error", "message": "too long"}}, 400)
    with StandIn(in_turn(too_long, too_long, RIGHT), "local") as model:
        assert consult(model, **ONE_AT_A_TIME)[0]["reached"]
    first, _, last = (call.turns[0] for call in model.calls)
    assert len(last) < len(first) and "<-- the branch" in last


def test_a_refusal_ends_the_consultation(consult):
    with StandIn(in_turn(Reply(answer("anthropic", "", "refusal"))), "anthropic") as model:
        done, _ = consult(model)
    assert len(model.calls) == 3 and "refused" in done["reason"] and not done["model"]["outage"]


def test_calls_in_flight_count_towards_the_ceiling(consult):
    """Each answer costs all that it may."""
    spent = []

    def respond(call):
        tokens = len(call.system + "".join(call.turns)), call.body["max_completion_tokens"]
        spent.append((tokens[0] * 2 + tokens[1] * 8) / 1e6)
        return Reply(answer("openai", UNSAT, tokens=tokens))

    with StandIn(respond) as model:
        done, _ = consult(model, LLM_CEILING_USD="0.38")
    assert 0.35 < sum(spent) <= 0.38 and done["model"]["cost_usd"] == pytest.approx(sum(spent))
    assert done["model"]["outage_outcome"] == "ceiling_reached"


def test_ghidra_is_run_once_for_a_branch_and_analyses_once(consult, workdir, blocker):
    """A stand-in for analyzeHeadless, which holds the arguments to Ghidra's rules."""
    headless = workdir / "ghidra/support/analyzeHeadless"
    headless.parent.mkdir(parents=True)
    headless.write_text('''#!/bin/bash -e
[[ $1 != */.* && -z $LLM_API_KEY && ${*: -5:1} == -postScript && -f ${*: -6:1}/${*: -4:1} ]]
if [[ $3 == -import ]]; then cp "$4" "$1/$2.gpr"; else test -s "$1/$2.gpr"; fi
echo "decompiled after $3, $RANDOM$RANDOM" >"${*: -1}.c"
echo "${*: -3:1}: CBRANCH" >"${*: -1}.pcode"
''')
    headless.chmod(0o755)
    env = {**ONE_AT_A_TIME, "GHIDRA_INSTALL_DIR": str(workdir / "ghidra")}
    again = {"tried": "the model found no input in 1 turn (last: it was wrong)"}
    with StandIn(in_turn(RIGHT)) as model:
        for limit in ("200", "200", "100"):
            assert consult(model, again, **env, MAX_PCODE_INSTRUCTIONS=limit)[0]["warnings"] == []
        headless.write_text("#!/bin/sh\necho no Java; exit 1\n")
        assert consult(model, **env, MAX_PCODE_INSTRUCTIONS="50")[0]["warnings"] == []
        done, _ = consult(model, again, **env, MAX_PCODE_INSTRUCTIONS="50")
    first, again, other = (call.turns[0].split("## Decompiled C and P-Code")[1].split("```")[1] for call in model.calls[:3])
    assert "after -import" in first and f"{blocker['address'][2:]}: CBRANCH" in first
    assert again == first and "after -process" in other
    assert done["reached"] and "no Java" in done["warnings"][0]


def test_solve_goes_further_with_a_model(aafl, workdir, program, blocker):
    (workdir / "etc/prompts").mkdir()
    (workdir / "etc/prompts/solve-system.md").write_bytes("\ufeffOur own words.\r\n".encode())
    (workdir / "credentials").mkdir()
    (workdir / "credentials/LLM_API_KEY").write_text(KEY + "\n")
    with StandIn(in_turn(BROKEN, RIGHT)) as model:
        env = {**model.env, **ONE_AT_A_TIME, "LLM_API_KEY": "", "CREDENTIALS_DIRECTORY": str(workdir / "credentials")}
        arguments = ["-i", "seed", "-o", "out", "--log-dir", "logs", "--log-level", "debug", "--address", blocker["address"]]
        # The model has the second half of the time, and the run ends soon after its answer.
        result = aafl.ok("solve", *arguments, "--duration", "14s", "--", program, "@@", env={**env, "DEBUG_MODE": "1"})
    assert model.calls[0].system == "Our own words." and model.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "(model)" in result.stderr and "2 calls to the model cost $0.0012" in result.stdout
    assert any(opens_gate([program, "@@"], path) for path in (workdir / "out").iterdir())
    kept = sorted(path.name.split("-")[-1] for path in (workdir / "logs/model").iterdir())
    assert kept == ["repair.md", "script.smt2", "script.smt2", "solve.md"]
    logs = [path.read_text() for path in (workdir / "logs").rglob("*.*")]
    assert not any(KEY in text for text in [*logs, result.stdout, result.stderr])


def test_nothing_is_discovered(aafl, workdir, compile_c):
    (workdir / "seed").write_bytes(b"x")
    (workdir / "off.yaml").write_text("fuzz: {seeds: seed}\nmodel: off\n")
    solve = ["solve", "-i", "seed", "-o", "out", "--duration", "2s"]
    target = ["--", compile_c("held_gate.c", "-O1"), "@@"]
    with StandIn(in_turn(RIGHT)) as model:
        others = {"LLM_MODEL_NAME": "", "LLM_BASE_URL": model.env["LLM_BASE_URL"], "LLM_API_KEY": KEY, "GEMINI_API_KEY": KEY}
        assert aafl.ok(*solve, *target, env=others).stderr.count("a key alone chooses none; set LLM_API_PROVIDER") == 1
        forbidden = aafl.ok(*solve, "-a", "off.yaml", *target, env={**model.env, "LLM_MODEL_NAME": "gpt-4.1"})
        assert "the model is set to off" in forbidden.stderr
        unpriced = {**model.env, "LLM_MODEL_NAME": "novel", "LLM_CEILING_USD": "1"}
        assert_usage_error(aafl.run(*solve, *target, env=unpriced), "no price for the model novel", "prices.yaml")
        fuzz = ["fuzz", "-i", "seeds", "-o", "fuzzed", "--", build_gates(compile_c)]
        write_seeds(workdir)
        assert_usage_error(aafl.run(*fuzz, env=unpriced), "no price for the model novel")
    assert model.calls == []


class Failed:
    """A live campaign whose blockers the free methods have just failed on for the second time."""

    def __init__(self, state, name, program, blockers, forbidden=False, ceiling="", recipient="localhost"):
        self.state = state
        self.id = add_campaign(state, state.parent / name, program, name)
        self.sql("INSERT INTO aafl.model_accounts (campaign_id, forbidden, ceiling_usd, recipient)"
                 f" VALUES (:id, {forbidden}, nullif('{ceiling}', '')::float8, nullif('{recipient}', ''))")
        for blocker in blockers:
            add_blocker(state, self.id, blocker, SEED)
        self.fail(2)

    def sql(self, query):
        return psql(self.state, query, id=self.id)

    def fail(self, attempts):
        self.sql(f"UPDATE aafl.blockers SET state = 'failed', attempts = {attempts}, last_failure = coalesce(last_failure, 'too hard'),"
                 " retry_at = now() + '1 hour' WHERE campaign_id = :id; NOTIFY aafl_work")

    def settled(self):
        return self.sql("SELECT string_agg(format('%s %s', state, consultations), ',' ORDER BY id) FROM aafl.blockers WHERE campaign_id = :id")


@pytest.fixture
def state(aafl, workdir):
    start_solverd(aafl, workdir / "state", "--output", workdir / "nothing")
    return workdir / "state"


def test_a_solver_consults_within_bounds_and_obeys_off(aafl, state, program, blocker):
    private = Failed(state, "private", program, [blocker], forbidden=True)
    silent = Failed(state, "silent", program, [blocker], recipient="")
    elsewhere = Failed(state, "elsewhere", program, [blocker], recipient="models.example.org")
    spent = Failed(state, "spent", program, [blocker])
    spent.sql("UPDATE aafl.blockers SET consultations = 2, attempts = 50 WHERE campaign_id = :id")
    campaign = Failed(state, "open", program, [blocker])
    with StandIn(in_turn(WRONG, UNSAT, RIGHT)) as model:
        env = {**model.env, **ONE_AT_A_TIME, "MAX_REACT_TURNS": "2", "LLM_MAX_CONSULTATIONS": "2"}
        start_solverd(aafl, state, env=env)
        wait_for(lambda: campaign.settled() == "failed 1", "the first consultation")
        assert campaign.sql("SELECT count(*) FROM aafl.solutions") == "0"
        assert campaign.sql("SELECT reason FROM aafl.blockers WHERE campaign_id = :id").startswith("too hard; the model")
        campaign.fail(4)
        wait_for(lambda: campaign.settled().startswith("solved 2"), "the second consultation")
        wait_for(lambda: campaign.sql("SELECT count(*) FROM aafl.solutions") != "0", "the solution")
    assert (private.settled(), spent.settled(), len(model.calls)) == ("failed 0", "failed 2", 3)
    assert (silent.settled(), elsewhere.settled()) == ("failed 0", "failed 0")
    assert "unsatisfiable" in model.calls[2].turns[0]
    status = json.loads(aafl.ok("status", "open", "--json", env={"AAFL_STATE_DIR": str(state)}).stdout)
    assert (status["react_turns_total"], status["llm_calls_total"], status["solutions"][0]["method"]) == (3, 3, "model")
    assert status["campaigns"][0]["model"]["cost_usd"] == pytest.approx(3 * 0.0006)
    tables = campaign.sql("SELECT c::text FROM aafl.model_calls c UNION ALL SELECT c::text FROM aafl.campaigns c")
    assert KEY not in tables


def test_in_a_stall_one_failure_is_enough(aafl, state, program, blocker):
    campaign = Failed(state, "stalled", program, [blocker])
    campaign.fail(1)
    campaign.sql("UPDATE aafl.campaigns SET stall_reason = 'no new edge' WHERE id = :id")
    with StandIn(in_turn(None)) as model:
        start_solverd(aafl, state, env=model.env)
        wait_for(lambda: model.calls, "the question")
        assert campaign.settled() == "active 1"


def test_the_ceiling_holds_across_solvers_and_their_deaths(aafl, state, program, blocker):
    campaign = Failed(state, "capped", program, [blocker], ceiling="0.33")
    committed = "SELECT committed_usd FROM aafl.model_accounts WHERE campaign_id = :id"
    with StandIn(in_turn(None)) as model:
        first = start_solverd(aafl, state, env=model.env)
        wait_for(lambda: len(model.calls) == 2, "the two calls that the ceiling allows at once")
        first.kill()
        campaign.fail(4)
        start_solverd(aafl, state, env={**model.env, "LLM_TIMEOUT_SECONDS": "0.2"})
        wait_for(lambda: campaign.settled() == "failed 2" and len(model.calls) >= 3, "the rest of the money")
    most = sum(len(call.system + call.turns[0]) * 2 + call.body["max_completion_tokens"] * 8 for call in model.calls) / 1e6
    assert len(model.calls) == 3 and most <= float(campaign.sql(committed)) <= 0.33
    assert campaign.sql("SELECT string_agg(outcome, ' ' ORDER BY id) FROM aafl.model_calls") == "unsettled unsettled timed_out"


def test_an_exhausted_quota_is_recorded_and_uses_up_no_consultation(aafl, state, program, blocker):
    campaign = Failed(state, "broke", program, [blocker])
    with StandIn(in_turn(Reply({"error": {"type": "insufficient_quota", "message": "pay"}}, 429))) as model:
        start_solverd(aafl, state, env={**model.env, **ONE_AT_A_TIME})
        wait_for(lambda: model.calls and campaign.settled() == "failed 0", "the blocker to be given back")
    assert campaign.sql("SELECT outcome, cost_usd FROM aafl.model_calls") == "quota_exhausted|0"
    assert campaign.sql("SELECT react_turns FROM aafl.model_accounts") == "0"


def test_a_question_that_is_turned_down_lets_other_blockers_go_first(aafl, state, program, blocker):
    campaign = Failed(state, "picky", program, [{**blocker, "key": blocker["key"] + "1"}, blocker])
    unanswered = "SELECT string_agg(unanswered::text, ' ' ORDER BY id) FROM aafl.blockers WHERE campaign_id = :id"
    campaign.sql("UPDATE aafl.blockers SET unanswered = 1 WHERE id = (SELECT min(id) FROM aafl.blockers)")
    with StandIn(in_turn(Reply({"error": {"message": "no"}}, 400))) as model:
        start_solverd(aafl, state, env={**model.env, **ONE_AT_A_TIME})
        wait_for(lambda: campaign.sql(unanswered) == "1 1", "the second blocker to be given back")


def test_a_campaign_gets_the_answer_and_keeps_its_policy(aafl, workdir, compile_c):
    program = compile_c("passphrase.c", "-O1", "-g", cc="afl-clang-fast")
    write_seeds(workdir, SEED)
    (workdir / "a.yaml").write_text("fuzz: {seeds: seeds, stall_time: 1s}\nbudget: {token_ceiling_usd: 2}\n")
    (workdir / "off.yaml").write_text("fuzz: {seeds: seeds}\nmodel: off\n")
    about_branch = in_turn(WRONG, RIGHT)
    with StandIn(lambda call: about_branch(call) if "The branch is in" in call.turns[0] else "No.") as model:
        env = {**model.env, **ONE_AT_A_TIME}
        campaign = Campaign(aafl, "fuzz", "-a", "a.yaml", "--", program, env=env)
        campaign.wait(lambda: "GOAL opened" in gates_passed(program, campaign.queue), "the answer in the queue")
        assert campaign.stop().count("code goes to the model") == 1
        status = campaign.status()
        assert [solution["method"] for solution in status["solutions"]].count("model") == 1
        spend = status["campaigns"][0]["model"]
        assert (spend["kinds"]["branch"]["calls"], spend["ceiling_usd"]) == (2, 2)
        assert not any(KEY.encode() in path.read_bytes() for path in workdir.rglob("*") if path.is_file())

        again = Campaign(aafl, "fuzz", "-a", "off.yaml", "--", program, env=env)
        again.wait(lambda: again.status()["campaigns"][0]["model"]["forbidden"], "the new policy")
        assert again.status()["campaigns"][0]["model"]["cost_usd"] >= spend["cost_usd"] >= 0.0012
