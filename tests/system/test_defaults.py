"""What aafl does when the user has said nothing: whose files it obeys, what it stores, and when it refuses."""

import json
import os
import shutil
import stat
import sys

import pytest
from campaigns import ALL_GATES, Campaign, build_gates, gates_passed, pids_named, write_seeds
from database import psql, start_solverd
from models import Reply, StandIn, in_turn
from support import BUILD, assert_usage_error

SECRET = "private-5f0c1d"


def modes_of(*paths):
    return {stat.S_IMODE(path.stat().st_mode) for path in paths}


def test_a_dotenv_is_obeyed_only_when_it_is_named(aafl, workdir):
    (workdir / ".env").write_text("Z3_TIMEOUT_SECONDS=1\nLOG_DIR=planted\nAAFL_SANDBOX=no\nOTHER=1\n")
    command = ["-i", write_seeds(workdir), "--", "sh", "-c", "cat .env >seen; read -r line"]
    said = aafl.ok("explain", *command).stderr
    assert "read Z3_TIMEOUT_SECONDS from ./.env" in said and "OTHER" not in said
    assert "ignored LOG_DIR, AAFL_SANDBOX in ./.env" in said and "--env-file .env" in said
    assert not (workdir / "planted").exists() and not (workdir / "seen").read_text()
    assert "ignored" not in aafl.ok("explain", "--env-file", ".env", *command).stderr
    assert (workdir / "planted").exists() and (workdir / "seen").read_text()


def test_a_secret_is_refused_on_the_command_line(aafl):
    for setting in f"LLM_API_KEY={SECRET}", f"POSTGRES_DSN=postgresql://me:{SECRET}@/db":
        result = aafl.run("explain", "--set", setting)
        assert_usage_error(result, "--env-file")
        assert SECRET not in result.stderr


def test_a_campaign_uses_its_environment_and_stores_only_what_is_named(aafl, workdir, compile_c):
    program = build_gates(compile_c)
    write_seeds(workdir)
    (workdir / "a.yaml").write_text("fuzz: {seeds: seeds, env: {WRITTEN_TOKEN: b}}\n")
    (workdir / "named.env").write_text(f"LLM_API_KEY={SECRET}\nTARGET_ENV_NAMES=LISTED_TOKEN\n")
    (workdir / "named.env").chmod(0o600)
    env = {"GATES_SALT": "77", "GITHUB_PAT": SECRET, "LD_SDK_KEY": SECRET, "LISTED_TOKEN": "a", "UBSAN_OPTIONS": "a=1"}
    campaign = Campaign(aafl, "fuzz", "-a", "a.yaml", "--env-file", "named.env", "-j", "1", "--stall-time", "0.5s",
                        "--sync-dir", "synced", "--", program, env=env, umask=0)
    campaign.wait(lambda: gates_passed(program, campaign.queue, env={"GATES_SALT": "77"}) == ALL_GATES, "all gates")
    stored = json.loads(psql(campaign.out / ".aafl", "SELECT target->'env' FROM aafl.campaigns"))
    assert {variable.split("=")[0] for variable in stored} == {"LISTED_TOKEN", "WRITTEN_TOKEN", "UBSAN_OPTIONS", "ASAN_OPTIONS"}
    assert psql(campaign.out / ".aafl", "SELECT recipient IS NULL FROM aafl.model_accounts") == "t"
    (fuzzer, *_) = pids_named(workdir, "afl-fuzz")
    for name in "named.env", "a.yaml":
        with open(f"/proc/{fuzzer}/root{workdir}/{name}") as hidden:
            assert hidden.read() == ""
    campaign.stop()
    assert [path.name for path in workdir.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()] == ["named.env"]

    solutions = [*campaign.out.glob("aafl/queue/id*"), *workdir.glob("synced/*")]
    assert modes_of(*solutions) == modes_of(*campaign.queue.glob("id*sync*"), *campaign.queue.glob("id*op*")) == {0o600}
    assert modes_of(campaign.out / "aafl", campaign.out / "aafl/queue", workdir / "synced") == modes_of(campaign.queue)


def test_stored_data_holds_no_settings_or_hidden_files(aafl, workdir, compile_c):
    start_solverd(aafl, workdir / "shared", "--output", workdir / "nothing")
    (workdir / "data").mkdir()
    for name in "table", ".netrc", ".wanted":
        (workdir / "data" / name).write_text(name)
    (workdir / "data/settings").write_text(f"POSTGRES_DSN=host={workdir}/shared/postgres user=aafl dbname=postgres\n")
    campaign = Campaign(aafl, "fuzz", "--env-file", "data/settings", "-i", write_seeds(workdir), "-j", "1", "--",
                        build_gates(compile_c), env={"TARGET_DATA_FILES": "data:data/.wanted"})
    manifest = campaign.wait(lambda: psql(workdir / "shared", "SELECT manifest FROM aafl.manifests"), "the manifest")
    campaign.stop()
    assert {os.path.basename(file["path"]) for file in json.loads(manifest)["files"] if file["data"]} == {"table", ".wanted"}


def test_solutions_of_solve_are_private(aafl, workdir, compile_c):
    aafl.ok("solve", "-i", write_seeds(workdir), "-o", "out", "--", compile_c("holds_pointers.c", "-O1"), umask=0)
    assert (modes_of(workdir / "out"), modes_of(*workdir.glob("out/solved-*"))) == ({0o700}, {0o600})


def test_without_isolation_a_key_or_a_shared_database_is_refused(aafl, workdir):
    def run(*args, **env):
        no_namespaces = ["--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--disable-userns"]
        return aafl.run(*no_namespaces, *args, program=shutil.which("bwrap"), env=env)

    explain = [BUILD / "aafl", "explain", "-i", write_seeds(workdir), "--", "sh", "-c", "touch ran; read -r line"]
    for name, value in ("LLM_API_KEY", "k"), ("POSTGRES_DSN", f"host={workdir}"):
        for command in explain, [BUILD / "aafl", "fuzz", *explain[2:]], [BUILD / "aafl-solverd"]:
            assert_usage_error(run(*command, **{name: value}), "user namespaces", "AAFL_SANDBOX=no", f"without {name}")
    assert not (workdir / "ran").exists()
    assert run(*explain, LLM_API_KEY="k", AAFL_SANDBOX="no").returncode == 0
    assert run(*explain).returncode == 0 and (workdir / "ran").exists()


OBJECTS = "[" + "{}," * 1_000_000 + "{}]"
IMPORT = ["templates", "import", "file"]
WRONG_FILES = {
    "objects": (IMPORT, lambda: OBJECTS, "template 1: it has no name"),
    "objects from a pipe": (["templates", "import", "-"], lambda: OBJECTS, "template 1: it has no name"),
    "objects in one": (IMPORT, lambda: '{"tags": /* " */ ' + OBJECTS + "}", "line 1 is too large"),
    "the last template": (IMPORT, lambda: "".join(f'{{"name": "{n}", "tags": ["range"], "method": "Z3"}}\n' for n in range(80_000)) + "?",
                          "line 80001 is not JSON"),
    "variables": (["explain", "--env-file", "file"], lambda: f"A={'a' * 4000}\n" + "B=$A\n" * 50_000 + "LOG_DIR=$A", "1 MiB"),
    "aliases": (["explain", "-a", "file"], lambda: f"x-a: &a {'a' * 4000}\nx-b: &b [{'*a,' * 9000}]\n"
                + "".join(f"{key}: *b\n" for key in ("functions", "headers", "exclude", "seeds", "harnesses")), "1 MiB"),
    "another report": (["report", "-o", ".", "--out", "page"], lambda: OBJECTS, ""),
}


# A child's peak starts at its parent's size, so a small parent stands between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
open("peak", "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


def peak_mib(aafl, program, *args, **options):
    result = aafl.run("-c", MEASURE, BUILD / program, *args, program=sys.executable, **options)
    return result, int((aafl.workdir / "peak").read_text()) / 1024


@pytest.mark.parametrize("kind", WRONG_FILES)
def test_a_wrong_file_costs_little_memory(aafl, workdir, kind):
    command, content, phrase = WRONG_FILES[kind]
    text = content()
    (workdir / "file").write_text(text)
    (workdir / "report.json").symlink_to("file")
    result, peak = peak_mib(aafl, "aafl", *command, **({"input": text, "stdin": None} if "-" in command else {}))
    assert_usage_error(result, phrase)
    assert peak < 80


def test_a_wrong_reply_costs_little_memory(aafl, workdir):
    job = json.dumps({"job": "check", "scratch": str(workdir / "tmp")})
    with StandIn(in_turn(Reply([{}] * 500_000, 400))) as model:
        result, peak = peak_mib(aafl, "aafl-adviser", env=model.env, input=job, stdin=None)
    assert json.loads(result.stdout.splitlines()[-1])["done"]["outcome"] == "rejected" and peak < 80
