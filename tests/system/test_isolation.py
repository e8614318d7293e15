"""What a campaign's fuzzed and traced targets can reach of the database and the keys."""

import os
import pwd
import shutil
import subprocess

import pytest
from campaigns import Campaign, pids_named, write_seeds
from support import BUILD


def acting_as(aafl, name):
    """From now on, the test's programs run as this user."""
    user = pwd.getpwnam(name)
    programs = aafl.workdir / "bin"
    programs.mkdir()
    for path in BUILD.glob("aafl*"):
        if path.is_file() and os.access(path, os.X_OK):
            shutil.copy(path, programs)
    for path in [aafl.workdir, *aafl.workdir.rglob("*")]:
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    return {"program": programs / "aafl", "user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


@pytest.mark.parametrize("user, sandbox", [(None, "yes"), ("nobody", "yes"), (None, "no")])
def test_targets_reach_neither_database_nor_keys(aafl, compile_c, workdir, user, sandbox):
    if user and os.geteuid() != 0:
        pytest.skip("changing users needs root")
    program = shutil.copy(compile_c("pries.c", cc="afl-clang-fast"), workdir)
    (workdir / "credentials").mkdir()
    files = ["etc/aafl.conf", ".env", "credentials/GEMINI_API_KEY"]
    # With no POSTGRES_DSN, libpq's files can only be the target's own.
    for name in [*files, "home/.pgpass"]:
        (workdir / name).write_text("#secret\n")
    cluster = ["out/.aafl/postgres/.s.PGSQL.5432", "out/.aafl/postgres/data/PG_VERSION"]
    # `daemon` will lead to /proc/PID of aafl-stalld, whose environment has the key.
    places = [*files, *cluster, "daemon/environ", f"daemon/cwd/{cluster[0]}", "daemon/cwd/.env", "home/.pgpass"]
    write_seeds(workdir)
    options = acting_as(aafl, user) if user else {}
    variables = {"LLM_API_KEY": "secret", "LLM_MODEL_NAME": "off", "AAFL_SANDBOX": sandbox,
                 "CREDENTIALS_DIRECTORY": str(workdir / "credentials")}
    # Only one run writes the report, so afl-fuzz must not kill it for being slow.
    campaign = Campaign(aafl, "fuzz", "-i", "seeds", "-j", "1", "--stall-time", "0.5s", "--afl-args", "-t 10000", "--",
                        program, "reports", *places, env=variables, **options)
    campaign.wait_for_text("with 1 fuzzer")
    (workdir / "daemon").symlink_to(f"/proc/{pids_named(workdir, 'aafl-stalld')[0]}")
    (workdir / "new").mkdir()
    (workdir / "new").chmod(0o777)
    (workdir / "new").rename(workdir / "reports")

    for kind in "fuzzed", "traced":
        report = workdir / "reports" / kind
        campaign.wait(lambda: report.exists() and report.read_text().endswith("end\n"), f"a {kind} target")
        assert report.read_text().splitlines() == [*(["home/.pgpass"] if sandbox == "yes" else places), "end"]
    campaign.stop()


def test_an_isolated_target_keeps_its_addresses(aafl, compile_c, workdir):
    """Otherwise every trace lifts its code again."""
    if subprocess.run(["setarch", "-R", "true"]).returncode != 0:
        pytest.skip("this host forbids fixed addresses")
    aafl.ok("solve", "-i", write_seeds(workdir), "-o", "out", "--", compile_c("tells_address.c", "-pie", "-fPIE"), "addresses")
    addresses = (workdir / "addresses").read_text().split()
    assert len(addresses) > 2 and len(set(addresses)) == 1


def test_with_a_dsn_its_password_file_is_hidden(aafl, workdir):
    (workdir / "home/.pgpass").write_text("secret")
    command = ["explain", "-i", write_seeds(workdir), "--", "sh", "-c", "cat home/.pgpass >seen; read -r line"]
    for env, seen in ({}, "secret"), ({"POSTGRES_DSN": f"host={workdir}"}, ""):
        aafl.ok(*command, env=env)
        assert (workdir / "seen").read_text() == seen
