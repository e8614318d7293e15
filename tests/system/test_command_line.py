"""What every command does with its options, settings and arena file."""

import json
import re

import pytest
from support import assert_usage_error


@pytest.fixture(autouse=True)
def seed(workdir):
    (workdir / "seed").write_text("AAAA")


def test_every_command_has_help(aafl):
    commands = re.findall(r"^  (\w+) ", aafl.ok("--help").stdout, re.M)
    assert {"solve", "explain"} <= set(commands)
    for command in commands:
        assert aafl.ok(command, "--help").stdout.startswith(f"Usage: aafl {command} ")


def test_version(aafl):
    assert re.fullmatch(r"aafl \d+\.\d+\.\d+\n", aafl.ok("--version").stdout)


@pytest.mark.parametrize(
    "words, phrase",
    [
        ("", "no command"),
        ("slove", "the nearest is solve"),
        ("solve --durtion 3", "the nearest is --duration"),
        ("solve -x", "no option -x"),
        ("solve -i", "-i needs a value"),
        ("solve -i a -i b", "given twice"),
        ("solve --output=", "--output is empty"),
        ("explain --json=yes", "takes no value"),
        ("solve -i seed -o out cat @@", "then --, then the target"),
        ("solve -i seed -- cat", "add -o DIR"),
        ("solve -o out -- cat", "no seeds were given"),
        ("solve -i seed -o out", "no target"),
        ("solve -i seed -o out -- ./missing", "does not exist"),
        ("solve -i seed -o out -- ./seed", "not an executable"),
        ("solve -i nothing -o out -- cat", "no seeds at nothing"),
        ("solve -i tmp -o out -- cat", "no seeds in tmp"),
        ("solve -i seed -o seed -- cat", "cannot write in the directory"),
        ("solve -iseed -oout --duration soon -- cat", '--duration is "soon"'),
        ("explain --log-level loud", "--log-level (LOG_LEVEL) is"),
        ("explain --log-dir seed/logs", "LOG_DIR: cannot write"),
        ("explain --set Z3_TIMEOUT=1", "the nearest is Z3_TIMEOUT_SECONDS"),
        ("explain --set DEBUG_MODE", "has no value"),
        ("explain -a missing.yaml", "cannot read missing.yaml"),
    ],
)
def test_mistake_is_one_line(aafl, workdir, words, phrase):
    assert_usage_error(aafl.run(*words.split()), phrase)
    assert not (workdir / "out").exists()


@pytest.mark.parametrize("path", [".env", "etc/aafl.conf"])
def test_bad_setting_names_its_place(aafl, workdir, path):
    (workdir / path).write_text("# note\nZ3_TIMEOUT_SECONDS=fast\n")
    assert_usage_error(aafl.run("explain"), f"{path}:2: Z3_TIMEOUT_SECONDS")


def test_bad_setting_in_the_environment(aafl):
    assert_usage_error(aafl.run("explain", env={"MIN_STALL_CYCLES": "-1"}), "MIN_STALL_CYCLES in the environment")


def test_arena_setting_is_checked(aafl, workdir):
    (workdir / "a.yaml").write_text("fuzz:\nsettings:\n  LOG_LEVL: DEBUG\n")
    assert_usage_error(aafl.run("explain", "-a", "a.yaml"), "a.yaml:3:", "the nearest is LOG_LEVEL")


def test_utf16_is_named(aafl, workdir):
    (workdir / ".env").write_text("LOG_LEVEL=DEBUG\n", encoding="utf-16")
    assert_usage_error(aafl.run("explain"), "save it as UTF-8")


def test_error_is_escaped_and_logged(aafl, workdir):
    result = aafl.run("explain", "-i", "seed", "--", "./a\x1b[2J\nb", env={"LOG_DIR": "new/logs"})
    assert_usage_error(result, r"a\x1b[2J\x0ab")
    record = json.loads((workdir / "new/logs/aafl.jsonl").read_text())
    assert record["level"] == "CRITICAL" and record["message"] in result.stderr
