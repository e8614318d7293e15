"""The terminal view in tmux, the report in Chromium, and the metrics."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from campaigns import stats_of
from database import add_blocker, add_campaign, psql, start_solverd
from prometheus_client.parser import text_string_to_metric_families
from screens import Browser, Terminal
from support import BUILD, assert_usage_error, wait_for

UTF8 = {"LC_ALL": "C.UTF-8"}
COLOUR = re.compile(r"\x1b\[(\d+;)*[39][0-7](;\d+)*m")
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = '<img src=x onerror="document.title=1">&amp;</pre></style>\\'
REASON = "no input on this path can satisfy the condition; it needs a seed that gets here another way"


def fills(width, height):
    """Whether a screen has its rules across the width, and the keys in its last row."""

    def check(screen):
        lines = screen.splitlines()
        rules = [len(line) for line in lines if line.startswith("─ ")]
        return len(lines) == height and lines[-1].startswith(" q ") and rules and set(rules) == {width}

    return check


def assert_stands_alone(browser, page):
    """It fetches nothing, holds no script or image, has no broken link, and fits a telephone."""
    for width in 380, 1200:
        browser.open(page, width)
        browser.value("document.querySelectorAll('details').forEach(node => node.open = true)")
        assert browser.value("document.documentElement.scrollWidth") == width
    assert [event["request"]["url"] for event in browser.reported("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.reported("Log.entryAdded") == []
    assert browser.texts("script, img") == []
    assert browser.value("[...document.links].every(link => document.querySelector(link.hash))")


def test_a_campaign_in_the_terminal_and_its_report(workdir, env, compile_c):
    program = compile_c("firmware.c", "-O2", "-g", cc="afl-clang-fast")
    subprocess.run([program, "--sample", workdir / "seeds"], check=True)
    command = [BUILD / "aafl", "fuzz", "--tui", "-i", "seeds", "-o", "out", "--stall-time", "1s", "--log-dir", "logs"]
    command += ["--name", "../image", "--", program]
    with Terminal(workdir, {**env, **UTF8}, command) as terminal:

        def has_three_landings(screen):
            return sum(map(int, re.findall(r"\+(\d+) by aafl", screen))) >= 3

        screen = terminal.until(fills(80, 24), "aafl · ../image", "● fuzzing", "█", "▲ +", "─ Log", has_three_landings)
        # afl-fuzz itself reports no new edges in its first minute.
        reported = int(stats_of(workdir / "out/default")["edges_found"])
        terminal.until(lambda screen: int(re.search(r"(\d+) edges", screen)[1]) > reported, seconds=30)
        assert re.search(r"└─*▲", screen) and "$0.00" not in screen and "aafl-stalld:" not in screen
        assert COLOUR.search(terminal.screen("-e"))
        for size in (132, 43), (12, 3), (80, 60):
            terminal.resize(*size)
            terminal.until(fills(*size) if size[0] > 12 else "aafl")
        terminal.press("q")
        screen = terminal.until("exit status 0")
        assert "Summary of ../image" in screen and "logs/..-image/report.html" in screen.replace("\n", "")
        assert "─ Edges" not in screen

    report = json.loads((workdir / "logs/..-image/report.json").read_text())
    assert report["state"] == "stopped"
    assert sum(landing["gained"] for landing in report["landings"]) == report["edges_gained"] >= 3
    assert reported < report["timeline"][-1]["edges"] <= report["edges"]
    # The first two lie behind a hash's preimage. main() starts before the input is read, and is_valid() is inlined.
    uncovered = {function["name"] for function in report["uncovered"]}
    assert {"write_flash", "reboot_into"} <= uncovered and not {"main", "dispatch", "is_valid"} & uncovered
    assert (report["census"]["functions"], report["census"]["remaining"]) == (10, 0)
    with Browser(workdir, env) as browser:
        assert_stands_alone(browser, workdir / "logs/..-image/report.html")
        assert browser.texts(".tile b")[:2] == [str(report["edges"]), f"+{report['edges_gained']}"]
        assert len(browser.texts("circle.landing")) == len(report["landings"])
        assert any("firmware.c:" in place for place in browser.texts("#gains code"))
        assert "write_flash" in browser.texts("#functions code")


@pytest.mark.parametrize("flags, total", [(["-g"], 11), (["-g0"], 10)])
def test_functions_of_a_library(aafl, workdir, compile_c, flags, total):
    """Without debug information, is_valid() is not known."""
    library = compile_c("firmware.c", "-O2", "-shared", "-fPIC", "-Dmain=run", *flags, cc="afl-clang-fast")
    (workdir / "main.c").write_text("int run(int, char **); int main(int c, char **v) { return run(c, v); }")
    program = compile_c(workdir / "main.c", library, cc="afl-clang-fast")
    if "-g0" in flags:
        subprocess.run(["strip", "-g", library], check=True)
    subprocess.run([program, "--sample", workdir / "seed"], check=True)
    (workdir / "short").write_text("x")
    job = {"job": "census", "target": {"argv": [str(program), "@@"], "directory": str(workdir)}}
    job |= {"scratch": str(workdir), "cache": str(workdir / "entered")}
    entered = []
    for name in "short", "seed", "short":
        request = json.dumps({**job, "inputs": [str(workdir / name)]})
        done = json.loads(aafl.ok(program="aafl-worker", stdin=None, input=request).stdout)["done"]
        assert done["functions"] == total
        entered.append("dispatch" not in [function["name"] for function in done["uncovered"]])
    assert entered == [False, True, True]


def prepare(aafl, workdir):
    """Two campaigns on two hosts. The first has 30 blockers, a guard, a crash and a model's bill."""
    state = workdir / "state"
    start_solverd(aafl, state, "--output", workdir / "nothing")  # it must leave the blockers as they are
    aafl.env["AAFL_STATE_DIR"] = str(state)
    campaign = add_campaign(state, workdir / "out", "/bin/true", HOSTILE + "\x1b[2J")
    add_campaign(state, workdir / "other", "/bin/true", "other")
    source = workdir / "parser.c"
    source.write_bytes(b"\xef\xbb\xbfint a;\r\n\tif (x) " + HOSTILE.encode() + b"\xff\r\nint c;")
    (workdir / "secret").write_text("hunter2\n")
    psql(state, "UPDATE aafl.campaigns SET ended_at = now()")
    for number, (severity, place) in enumerate([("critical", f"{source}:2"), ("high", f"{workdir}/secret:1")]):
        blocker = {"key": f"k{number}", "module": "/bin/true", "address": hex(number), "severity": severity}
        blocker |= {"function": f"解析{number}\x1b[31m", "source": place, "condition": HOSTILE, "bytes": "1-2, 40"}
        add_blocker(state, campaign, blocker, b"a<b" + bytes(range(100)))
    psql(state, """
        INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state, reason)
        SELECT campaign_id, n, record || jsonb_build_object('function', 'minor_' || n, 'address', to_hex(n)),
               'low', -n, input_hash, state, reason FROM aafl.blockers, generate_series(2, 29) n WHERE key = 'k1';
        UPDATE aafl.blockers SET state = 'failed', reason = :'reason', attempts = 2, retry_at = 'infinity';
        INSERT INTO aafl.guards (campaign_id, key, record, reason, repaired) VALUES (:campaign, 'g',
            '{"key": "g", "module": "/bin/true", "function": "check_sum", "bytes": "0-3", "stored": "4-7"}', '', 41);
        INSERT INTO aafl.model_accounts (campaign_id, forbidden, ceiling_usd, committed_usd) VALUES (:campaign, false, 5, 1.25);
        INSERT INTO aafl.model_calls (account_id, purpose, subject, provider, model, host, cost_usd)
        SELECT id, 'solve', 'k0', 'local', 'm', 'h', 1.25 FROM aafl.model_accounts;
        UPDATE aafl.campaigns SET host = :'host', edges = 70, crashes = 1, ended_at = NULL, activity = '{"solve": 2}',
            created_at = now() - interval '1 day 100 s' WHERE id = :campaign;
        INSERT INTO aafl.pauses VALUES (:campaign, now() - interval '1 day 50 s', now() - interval '50 s');
        INSERT INTO aafl.samples VALUES (:campaign, now() - interval '1 day 90 s', 20, 0, 0, 0),
                                        (:campaign, now() - interval '40 s', 70, 0, 0, 0)""",
         campaign=campaign, reason=REASON, host=os.uname().nodename)
    for folder in "queue", "crashes":
        (workdir / "out/default" / folder).mkdir(parents=True)
    (workdir / "out/default/fuzzer_stats").touch()
    (workdir / "out/default/crashes/id:000000,sig:11,it's").write_bytes(b"boom")
    return state


def test_watching(aafl, workdir):
    state = prepare(aafl, workdir)
    watch = [BUILD / "aafl", "status", "--watch"]
    with Terminal(workdir, {**aafl.env, **UTF8, "NO_COLOR": "1"}, [*watch, "-o", "out"]) as terminal:
        screen = terminal.until(fills(80, 24), "1 critical, 1 high, 28 low", "solving (2 cores)", "$1.25 of $5.00")
        assert re.search(r"critical +解析0\\x1b\[31m at parser.c:2\n +failed: no input on this path", screen)
        assert "check_sum" in screen and "41 repaired" in screen
        assert not COLOUR.search(terminal.screen("-e"))
        terminal.press("Tab")
        terminal.until("another way", "lines 1-19 of 90")
        terminal.press("End")
        terminal.until("minor_29", "lines 72-90 of 90")
        terminal.press("Escape")
        psql(state, "UPDATE aafl.campaigns SET edges = 1234")
        terminal.until("1,234 edges", "─ Guards")
        terminal.press("C-c")
        terminal.until("exit status 0")

    with Terminal(workdir, aafl.env, watch, (120, 24)) as terminal:
        screen = terminal.until("all projects", "- Hosts")
        assert screen.isascii() and re.search(r"^ other +stopped .* here ", screen, re.M)

    piped = aafl.start("status", "--watch", "-o", "out", stderr=subprocess.STDOUT)
    assert re.search(r"\\x1b\[2J: running; 1,234 edges, .*28 low.*spent \$1.25; solving", piped.stdout.readline())
    psql(state, "UPDATE aafl.campaigns SET ended_at = now()")
    assert re.fullmatch(r"[^\x1b\n]*: stopped; [^\x1b\n]*\n", piped.communicate(timeout=60)[0]) and piped.returncode == 0


def test_listing_and_metrics(aafl, workdir):
    state = prepare(aafl, workdir)
    listing = aafl.ok("status").stdout
    assert "\x1b" not in listing and re.search(r" running .* 70 edges +30 +0 +1 +\$1.25 ", listing)
    assert re.search(r"^other +stopped ", listing, re.M) and re.search(r"^here +1 +0 +0 ", listing, re.M)
    assert re.search(rf"^{re.escape(os.uname().nodename)} +1 +1 +1 ", listing, re.M)

    psql(state, "UPDATE aafl.blockers SET record = record || '{\"function\": \"same\"}' WHERE severity = 'low'")
    assert re.search(r"low +same at secret:1: .* \(28 blockers\)\n", aafl.ok("status", "-o", "out").stdout)
    psql(state, """
        INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state, reason)
        SELECT campaign_id, n, record, severity, 0, input_hash, 'waiting', '' FROM aafl.blockers, generate_series(30, 329) n
        WHERE key = '2'""")
    aafl.ok("report", "-o", "out", "--out", "page")
    assert [place["blockers"] for place in json.loads((workdir / "page/report.json").read_text())["blocking"]] == [1, 1, 328]

    def samples(text):
        found = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        assert len({(sample.name, *sample.labels.items()) for sample in found}) == len(found)
        return {(sample.name, *list(sample.labels.values())[4:]): sample.value for sample in found
                if sample.labels.get("project") == HOSTILE + "\\x1b[2J"}

    metrics = samples(aafl.ok("status", "--metrics").stdout)
    assert metrics["aafl_blockers", "low", "failed"] == 28 and metrics["aafl_state", "running"] == 1
    assert (metrics["aafl_edges",], metrics["aafl_llm_calls_total",], metrics["aafl_llm_cost_usd",]) == (70, 1, 1.25)
    assert_usage_error(aafl.run("status", "--metrics", "--json"), "one of them")

    aafl.start("status", "--metrics-file", "aafl.prom", "--watch")
    wait_for((workdir / "aafl.prom").exists, "the metrics")
    assert samples((workdir / "aafl.prom").read_text()).keys() == metrics.keys()
    psql(state, "DELETE FROM aafl.campaigns")
    assert "no project yet" in aafl.ok("status").stdout


def test_report_of_a_running_campaign(aafl, workdir, env):
    prepare(aafl, workdir)
    assert_usage_error(aafl.run("report", "-o", "out"), "--out")
    assert_usage_error(aafl.run("report", "--out", "page"), "2 projects")
    assert_usage_error(aafl.run("report", "another", "--out", "page"), "no project named another")
    assert not (workdir / "page").exists()
    for name in "report.html", "report.json", "coverage.svg", "coverage.lcov":
        (workdir / name).write_text("mine")
        assert_usage_error(aafl.run("report", "-o", "out", "--out", "."), f"{name} is there")
        assert (workdir / name).read_text() == "mine"
        (workdir / name).unlink()
    aafl.ok("report", "other", "--out", "page")
    assert aafl.ok("report", "-o", "out", "--out", "page").stdout == "page/report.html\n"

    text = (workdir / "page/report.json").read_text()
    report = json.loads(text)
    assert "hunter2" not in text
    assert [(point["seconds"], point["edges"]) for point in report["timeline"]] == [(10, 20), (60, 70)]
    assert [step["topic"] for step in report["advice"]] == ["crashes", "blocker"]
    assert report["advice"][1]["command"] == f"aafl explain -o {workdir}/out --address parser.c:2"
    [crash] = report["crash_inputs"]
    words = subprocess.check_output(f"printf '%s\\n' {crash['replay']}", shell=True, text=True).splitlines()
    assert words == ["/bin/true", crash["path"]]
    assert HOSTILE in ElementTree.parse(workdir / "page/coverage.svg").find(f"{SVG}desc").text

    with Browser(workdir, env) as browser:
        assert_stands_alone(browser, workdir / "page/report.html")
        assert browser.texts("h1") == [HOSTILE + "\\x1b[2J"]
        assert browser.texts("#blocking .source > span") == ["    1 int a;", f"    2     if (x) {HOSTILE}\\xff", "    3 int c;"]
        assert browser.texts("#blocking .hit i") == ["    2"]
        assert browser.texts("#blocking details:first-of-type dd")[:3] == [REASON, HOSTILE, "1-2, 40"]
        assert browser.texts("#blocking details:first-of-type mark") == ["3c 62", "<b", "25", "%"]
        assert browser.texts("#crashes h3") == ["SIGSEGV"] and "$1.25" in browser.texts(".tile b")


def test_what_is_shown_is_what_was_named(aafl, workdir):
    state = prepare(aafl, workdir)

    def shown(*args):
        status = json.loads(aafl.ok("status", "--json", *args).stdout)
        return [project["name"] for project in status["campaigns"] + status["arenas"]]

    (workdir / "a.yaml").write_text("fuzz: {output: elsewhere}\n")
    assert_usage_error(aafl.run("status", "-a", "a.yaml"), "no campaign in")
    assert "aafl_solvers" not in aafl.ok("status", "other", "--metrics").stdout

    (workdir / "etc/arenas.d").mkdir()
    service = workdir / "etc/arenas.d/parser.yaml"
    service.write_text("fuzz: {name: other}\nsource: https://example.org/libparse.git\nstrategies: [high-value]\n"
                       "budget: {wall_clock_seconds: 9}\n")
    psql(state, "INSERT INTO aafl.arenas (uuid, project, run, host, directory) VALUES ('u', 'libparse', 'r', 'h', '/r')")
    assert shown("parser") == shown("-a", service) == ["other", "libparse"]

    assert len(shown()) == 3
    (workdir / "other").rename(workdir / "afl_output")
    assert shown() == ["other"]
    # The template memory makes a shared database, which knows no project.
    aafl.ok("templates", "list")
    assert shown("other") == ["other"]


def test_crashes_of_a_moved_campaign_replay_in_a_driver(aafl, workdir, compile_c):
    state = prepare(aafl, workdir)
    (workdir / "harness.c").write_text("""#include <stdlib.h>
        int LLVMFuzzerTestOneInput(const char *data, size_t size) { if (size == 4 && getenv("LD_LIBRARY_PATH")) abort(); return 0; }""")
    program = compile_c(workdir / "harness.c", "-fsanitize=fuzzer", cc="afl-clang-fast")
    variables = ["LD_LIBRARY_PATH=/a b", "AFL_PRELOAD=libm.so.6", "LD_PRELOAD=overridden.so", "OTHER=hunter2"]
    target = {"argv": [str(program), "1000"], "env": variables, "directory": "/"}
    psql(state, "UPDATE aafl.campaigns SET program = :'program', target = :'target'", program=program, target=json.dumps(target))
    (workdir / "out").rename(workdir / "moved")
    aafl.ok("report", "-o", "moved", "--out", "page")
    text = (workdir / "page/report.json").read_text()
    [crash] = json.loads(text)["crash_inputs"]
    assert "hunter2" not in text and crash["path"].startswith(f"{workdir}/moved/")
    assert [word for word in crash["replay"].split() if "PRELOAD" in word] == ["LD_PRELOAD=libm.so.6"]
    assert subprocess.run(f"exec {crash['replay']}", shell=True, env={"PATH": os.environ["PATH"]}).returncode == -6
