"""The AppArmor profile, and the errors that lead to it. No test loads it into the kernel."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from arenas import library, write_arena, write_files
from support import BUILD, ROOT, assert_usage_error

INSTALLED = "/usr/share/aafl/apparmor/aafl"


def test_errors_name_the_profile_where_apparmor_is_the_likely_cause(aafl, workdir):
    library(workdir)
    write_arena(workdir)
    write_files(workdir, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"})
    (workdir / "bin/bwrap").chmod(0o755)
    remedy = f"sudo install -m 644 '{BUILD.resolve()}/aafl.apparmor' /etc/apparmor.d/aafl"

    def run(restricts, *args, path=f"{workdir}/bin:{aafl.env['PATH']}"):
        write_files(workdir, {"kernel/apparmor_restrict_unprivileged_userns": f"{restricts}\n"})
        view = ["--dev-bind", "/", "/", "--ro-bind", workdir / "kernel", "/proc/sys/kernel"]
        # Within this, aafl can make no namespace of its own.
        view += ["--unshare-user", "--uid", "1000", "--disable-userns"]
        return aafl.run(*view, BUILD / "aafl", *args, program=shutil.which("bwrap"), env={"PATH": path})

    assert_usage_error(run(1, "build", "-a", "arena.yaml"), "Permission denied", remedy, "--no-sandbox")
    assert re.search(f"FAILED +user namespaces: .*{re.escape(remedy)}", run(1, "check", "arena.yaml").stdout)
    assert_usage_error(run(0, "build", "-a", "arena.yaml"), "; allow user namespaces;")
    assert_usage_error(run(1, "build", "-a", "arena.yaml", path="/nowhere"), "; install bubblewrap;")

    # A host may have a profile for bubblewrap alone.
    (workdir / "bin/bwrap").write_text("#!/bin/sh\n")
    line = f"warning +user namespaces: targets cannot be kept .*{re.escape(remedy)}"
    assert re.search(line, run(1, "check", "arena.yaml").stdout)


def test_profile_names_every_program_that_a_user_or_a_unit_starts_to_run_targets():
    [pattern] = re.findall(r'^profile aafl "(.*)" ', (BUILD / "aafl.apparmor").read_text(), re.M)
    attached = re.compile(re.escape(pattern).translate(str.maketrans({"{": "(", ",": "|", "}": ")"})).replace("\\(", "(")
                          .replace("\\)", ")"))
    units = [path.read_text() for path in (BUILD / "systemd").glob("*.service")]
    started = {name for unit in units for name in re.findall(r'^Exec\w+=\W*"[^"]*/(aafl-\w+)"', unit, re.M)}
    expected = started - {"aafl-database"} | {"aafl"}
    assert {path.name for path in BUILD.resolve().iterdir() if attached.fullmatch(str(path))} == expected


@pytest.mark.skipif(not shutil.which("apparmor_parser") or not Path("/etc/apparmor.d/abi/4.0").exists(),
                    reason="AppArmor 4.0 or later is not installed")
def test_profile_compiles():
    for profile in "aafl.apparmor", "apparmor/aafl":
        subprocess.run(["apparmor_parser", "--skip-kernel-load", "--skip-cache", "--kernel-features",
                        "/etc/apparmor.d/abi/4.0", BUILD / profile], check=True)


def test_package_enables_the_profile_only_for_an_apparmor_that_reads_it(workdir):
    def run(script, *args):
        subprocess.run(["sh", ROOT / "debian" / script, *args], env={**os.environ, "DPKG_ROOT": str(workdir)}, check=True)

    profile = write_files(workdir / "etc/apparmor.d", {"abi/3.0": ""}) / "aafl"
    run("aafl.postinst", "configure")
    assert not profile.is_symlink()
    write_files(profile.parent, {"abi/4.0": ""})
    for _ in range(2):
        run("aafl.postinst", "triggered", "/etc/apparmor.d/abi")
        assert os.readlink(profile) == INSTALLED
    run("aafl.prerm", "upgrade")
    assert profile.is_symlink()
    run("aafl.prerm", "remove")
    assert not profile.is_symlink()

    profile.write_text("the operator's")
    run("aafl.postinst", "configure")
    run("aafl.prerm", "remove")
    assert profile.read_text() == "the operator's"
