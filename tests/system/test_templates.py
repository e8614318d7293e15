"""The template memory: aafl templates, the order of methods, and --harvest."""

import json
import re

import pytest
from campaigns import Campaign, build_gates, write_seeds
from database import add_blocker, add_campaign, psql, start_solverd
from support import assert_usage_error, wait_for

SEED = b"abcdefghijklmnopqrstuvwx"
OWN = {"name": "own", "tags": ["range"], "method": "Z3"}


def listed(aafl, *args, **options):
    return json.loads(aafl.ok("templates", "list", "--json", *args, **options).stdout)


def test_starters_need_no_database(aafl, workdir):
    assert {template["origin"] for template in listed(aafl)} == {"starter"}
    matches = listed(aafl, "--tags", "Modular, constant equality")
    assert [match["similarity"] for match in matches] == [1, 0.5, 0.5, 1 / 3, 1 / 3]
    assert "bvurem" in aafl.ok("templates", "show", matches[0]["name"]).stdout
    assert len(listed(aafl, "--tags", "modular,constant_equality", env={"CARM_SIMILARITY_THRESHOLD": "0.5"})) == 3
    assert len(listed(aafl, "--tags", "modular,constant_equality", env={"CARM_MAX_RESULTS": "1"})) == 1
    assert_usage_error(aafl.run("templates", "show", "nothing"), "no template named")
    assert_usage_error(aafl.run("templates", "remove", "remainder"), "is a starter")
    assert_usage_error(aafl.run("templates", "list", "--tags", "rnage"), "the nearest is range")
    assert_usage_error(aafl.run("templates", "import"), "no FILE")
    assert_usage_error(aafl.run("templates"), "name an action")
    assert not list((workdir / "home").iterdir())


@pytest.mark.parametrize(
    "content, phrase",
    [
        ("", "holds no template"),
        ('[\n{"name": "a",\n "tags": [range]}]', "line 3 is not JSON"),
        (json.dumps(OWN)[:-1], "line 1 is not JSON"),
        ("[" * 1000, "nesting too deep"),
        (json.dumps([OWN, None]), "template 2: it is not a JSON object"),
        (json.dumps([OWN, OWN]), 'also named "own"'),
        (json.dumps({**OWN, "name": "two\nlines"}), "no name of one line"),
        (json.dumps({**OWN, "tags": "range"}), "no list of tags"),
        (json.dumps({**OWN, "tags": ["crc32"]}), 'no tag "crc32"'),
        (json.dumps({**OWN, "method": "serch"}), 'the nearest is "search"'),
        (json.dumps({**OWN, "exmaple": ""}), "the nearest is example"),
        (json.dumps({**OWN, "example": "a\0b"}), "without NUL"),
        (json.dumps({**OWN, "example": "a" * 16385}), "shorten it to 16384"),
        (json.dumps({**OWN, "edges_gained": 2**40}), "no count"),
        (json.dumps(OWN).encode("utf-16").decode("latin-1"), "save it as UTF-8"),
    ],
    ids=range(15),
)
def test_a_wrong_file_is_refused_whole(aafl, workdir, content, phrase):
    (workdir / "wrong.json").write_bytes(content.encode("latin-1"))
    assert_usage_error(aafl.run("templates", "import", "wrong.json"), "wrong.json", phrase)
    assert not list((workdir / "home").iterdir())


def gate_of(aafl, target):
    report = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", *target).stdout)
    [blocker] = [blocker for blocker in report["blockers"] if blocker["function"] == target[-1]]
    return blocker


def test_imported_templates_order_the_methods(aafl, workdir, compile_c):
    state = workdir / "state"
    env = {"AAFL_STATE_DIR": str(state)}
    with open(workdir / "log", "w") as log:
        start_solverd(aafl, state, "-j", "3", "--log-level", "debug", stderr=log)
    starters = listed(aafl, env=env)
    assert starters == listed(aafl)

    # Other methods than the starters' for two kinds of check, as saved on Windows.
    own = [{"name": "sum-residue", "tags": ["Linear", "counted-loop", "constant equality"], "method": "z3",
            "description": "it's \"é\"\x1b[2J", "example": ["; one", "; two"]},
           {"name": "sums", "tags": ["counted_loop", "linear", "modular", "constant_equality"], "edges_gained": 1,
            "method": "search"}]
    (workdir / "own.json").write_bytes(json.dumps(own, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    assert "2 templates imported" in aafl.ok("templates", "import", "own.json", env=env).stdout
    program = compile_c("structures.c", "-O2", cc="gcc")
    (workdir / "seed").write_bytes(SEED)

    def method(function, harvest):
        campaign = add_campaign(state, workdir / f"{function}-{harvest}", program)
        psql(state, """UPDATE aafl.campaigns SET target = jsonb_insert(target, '{argv,2}', to_jsonb(:'function'::text)),
                       harvest = :harvest WHERE id = :id""", function=function, harvest=harvest, id=campaign)
        add_blocker(state, campaign, gate_of(aafl, [program, "@@", function]), SEED)
        solved = "SELECT method FROM aafl.solutions WHERE campaign_id = :id ORDER BY id LIMIT 1"
        return wait_for(lambda: psql(state, solved, id=campaign), "a solution")

    # After the stored sides Z3 is asked first, though on a busy machine it may not answer in time.
    method("sum", False)
    assert re.search(r"stage (?:[3-9]|1\d): .* after (?!bounds)(.*?),", (workdir / "log").read_text())[1] == "Z3"
    # A campaign that harvests binds this solver, whose own settings say nothing of it.
    assert [method("sum_modulo", harvest) for harvest in (False, True)] == ["search", "congruence"]

    shown = aafl.ok("templates", "show", "sum-residue", env=env).stdout
    assert "it's \"é\"\\x1b[2J\n\n; one\n; two\n" in shown
    aafl.ok("templates", "export", "all.json", env=env)
    for template in own:
        aafl.ok("templates", "remove", template["name"], env=env)
    assert listed(aafl, env=env) == starters
    with open(workdir / "all.json") as exported:
        assert "2 templates imported" in aafl.ok("templates", "import", "-", env=env, stdin=exported).stdout
    assert listed(aafl, env=env) == json.loads((workdir / "all.json").read_text())


def test_aafl_solve_uses_the_starters(aafl, workdir, compile_c):
    (workdir / "seed").write_bytes(SEED)
    target = [compile_c("structures.c", "-O2", cc="gcc"), "@@", "crc_by_bits"]
    command = ["solve", "-i", "seed", "-o", "out", "--log-level", "debug", "--address", gate_of(aafl, target)["address"]]
    assert "template shift-register-residue matches at 1.00" in aafl.ok(*command, "--", *target).stderr
    assert " matches at " not in aafl.ok(*command, "--set", "CARM_MAX_RESULTS=0", "--", *target).stderr


def test_a_harvest_serves_the_next_target(aafl, workdir, compile_c):
    options = ["-i", write_seeds(workdir), "--stall-time", "0.5s"]
    first = Campaign(aafl, "fuzz", *options, "--harvest", "--", build_gates(compile_c), output="first")
    first.wait_for_events("harvested")
    assert "templates for" not in first.stop()
    status = first.status()
    harvested = [template for template in listed(aafl) if template["origin"] == "harvested"]
    assert status["harvest_verified"] == status["harvest_committed"] >= len(harvested) > 0
    assert all(template["edges_gained"] > 0 and template["description"] for template in harvested)
    assert any("(assert" in template["example"] for template in harvested)

    second = Campaign(aafl, "fuzz", *options, "--", build_gates(compile_c, "-O2"), output="second")
    names = "|".join(re.escape(template["name"]) for template in harvested)
    second.wait(lambda: re.search(f"templates for .*({names})", second.console()), "a harvested template")
    second.stop()
    assert second.status()["harvest_committed"] == 0
