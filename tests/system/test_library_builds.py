"""aafl build and seeds: sources, build systems and the sandbox."""

import json
import re
import shutil
import socket
import tarfile
from pathlib import Path

import pytest
from arenas import CMAKE, PARSE_AND_FREE, commit, git, harness, library, step, write_arena, write_files
from support import assert_usage_error

BY_HAND = "$CC $CFLAGS -c ledger.c && ar rc libledger.a ledger.o"
SYSTEMS = {
    "make": {},
    "cmake": {"CMakeLists.txt": CMAKE},
    "meson": {"meson.build": "project('ledger', 'c')\nlibrary('ledger', 'ledger.c')\ninstall_headers('ledger.h')\n"},
    "autotools": {
        "Makefile": None,
        "configure.ac": "AC_INIT([ledger], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PROG_RANLIB\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LIBRARIES = libledger.a\nlibledger_a_SOURCES = ledger.c\ninclude_HEADERS = ledger.h\n",
    },
    "command": {"Makefile": None},
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_build_systems(aafl, workdir, system):
    source = library(workdir, files={**SYSTEMS[system], "ledger_private.h": "int not_public(void);\n"})
    before = sorted(source.rglob("*"))
    write_arena(workdir, build=BY_HAND if system == "command" else None)
    build = step(aafl, "build")
    assert (build["system"], build["includes"], build["public_functions"]) == (system, ["ledger.h"], 12)
    assert [Path(path).name for path in build["archives"]] == ["libledger.a"]
    assert Path(build["directory"]).is_relative_to(workdir / "home/.aafl/projects/ledger")
    assert sorted(source.rglob("*")) == before


@pytest.mark.parametrize("makefile", [None, "all:\n\t$(CC) -shared -fPIC ledger.c -o /dev/null\n"])
def test_bare_sources(aafl, workdir, makefile):
    library(workdir, files={"Makefile": makefile, "tool.c": "int main(void) { return 0; }\n"})
    write_arena(workdir)
    build = step(aafl, "build")
    assert (build["system"], len(build["archives"]), build["public_functions"]) == ("sources", 1, 12)


def test_bindings_are_no_part_of_the_library(aafl, workdir):
    bindings = """add_library(module module.c)
option(LEDGER_WITH_PYTHON "Python bindings" ON)
if(LEDGER_WITH_PYTHON)
  message(FATAL_ERROR "no Python")
endif()
"""
    module = "void *PyModule_Create2(void);\nvoid *PyInit_ledger(void) { return PyModule_Create2(); }\n"
    library(workdir, files={"CMakeLists.txt": CMAKE + bindings, "module.c": module})
    write_arena(workdir)
    build = step(aafl, "build")
    assert (build["system"], [Path(path).name for path in build["archives"]]) == ("cmake", ["libledger.a"])


def test_single_header(aafl, workdir):
    code = "int sign(int n);\n#ifdef SIGN_IMPLEMENTATION\nint sign(int n) { return n < 0 ? -1 : 1; }\n#endif\n"
    write_files(workdir / "sign", {"sign.h": code})
    write_arena(workdir, source="sign")
    build = step(aafl, "build")
    assert (build["includes"], build["public_functions"], build["branches"]) == (["sign.h"], 1, 2)


def test_workspace_with_a_space_inside_the_source(aafl, workdir):
    library(workdir)
    write_arena(workdir)
    build = json.loads(aafl.ok("build", "-a", "arena.yaml", "--json", "-w", "ledger/work space").stdout)
    assert (build["system"], build["public_functions"]) == ("make", 12)


def test_a_build_is_used_again_until_its_source_changes(aafl, workdir):
    source = library(workdir)
    write_arena(workdir)
    options = {"env": {"TARGGEN_WORKSPACE": str(workdir / "old")}}
    first = step(aafl, "build", **options)
    assert Path(first["directory"]).is_relative_to(workdir / "old")
    assert "building" not in aafl.ok("build", "-a", "arena.yaml", **options).stderr
    write_files(source, {"ledger.c": "#define LEDGER_UNITS\n" + (source / "ledger.c").read_text()})
    assert step(aafl, "build", **options)["branches"] == first["branches"] + 8


def test_secrets_and_results_are_no_part_of_the_source(aafl, workdir):
    extra = dict.fromkeys([".env.local", "tests/.netrc", "old/bundle/.aafl-bundle"], "x")
    source = library(workdir, files={**extra, "old/bundle/harnesses/a_fuzzer.c": harness(PARSE_AND_FREE)})
    write_arena(source, source=".")
    build = json.loads(aafl.ok("build", "-a", source / "arena.yaml", "--json").stdout)
    assert build["own_harnesses"] == []
    with tarfile.open(Path(build["directory"]) / "source.tar") as archive:
        names = {Path(name).name for name in archive.getnames()}
    assert "ledger.c" in names and not names & {".env.local", ".netrc", "arena.yaml", "bundle"}


def test_seeds_beside_the_arena_may_change_and_be_linked(aafl, workdir):
    library(workdir)
    (workdir / "mine").symlink_to(write_files(workdir / "corpus", {"one": "first=1"}))
    write_arena(workdir, seeds=["mine"])
    step(aafl, "seeds")
    write_files(workdir, {"mine/two": "second=2"})
    seeds = {path.read_text() for path in Path(step(aafl, "seeds")["seed_directory"]).iterdir()}
    assert {"first=1", "second=2"} <= seeds


def test_tarball(aafl, workdir):
    shutil.make_archive(workdir / "ledger-1.0", "gztar", workdir, library(workdir).name)
    write_arena(workdir, source="ledger-1.0.tar.gz")
    assert step(aafl, "build")["includes"] == ["ledger.h"]
    assert "rent=500;food=-20" in {path.read_text() for path in Path(step(aafl, "seeds")["seed_directory"]).iterdir()}


def test_git_url_with_ref_submodule_and_the_users_settings(aafl, workdir):
    commit(library(workdir))
    top = commit(write_files(workdir / "top", {"Makefile": "all:\n\t$(MAKE) -C inner\n"}))
    git(top, "submodule", "add", f"file://{workdir}/ledger", "inner")
    git(commit(top), "tag", "v1")
    commit(write_files(top, {"Makefile": "all:\n\tfalse\n"}))
    (workdir / "home/.gitconfig").write_text('[protocol "file"]\nallow = always\n')
    write_arena(workdir, source=f"file://{top}", ref="v1")
    assert step(aafl, "build")["public_functions"] == 12
    write_arena(workdir, source=f"file://{top}", ref="v2")
    assert_usage_error(aafl.run("build", "-a", "arena.yaml"), "git checkout failed", "v2")


def test_failed_build_shows_the_error_and_the_log(aafl, workdir):
    library(workdir, files={"ledger.c": "int f(void) { return missing; }\n"})
    write_arena(workdir)
    result = aafl.run("build", "-a", "arena.yaml")
    assert result.returncode == 1
    assert "ledger.c:1:22: error: use of undeclared identifier 'missing'" in result.stderr
    assert "missing" in Path(re.search(r"the whole log is (\S+)", result.stderr)[1]).read_text()


def test_the_report_of_a_failed_build_says_so(aafl, workdir):
    library(workdir, files={"ledger.c": "int f(void) { return missing; }\n"})
    write_arena(workdir)
    assert aafl.run("arena", "-a", "arena.yaml").returncode != 0
    aafl.ok("report", "-a", "arena.yaml", "--out", "page")
    first = json.loads((workdir / "page/report.json").read_text())["advice"][0]
    assert first["topic"] == "build" and "undeclared" in first["detail"]
    assert "can be called" not in (workdir / "page/report.html").read_text()


def test_seeds_and_dictionary(aafl, workdir):
    source = library(
        workdir,
        files={
            "words.dict": '# ours\r\nnote="(\\x41)"\r\n',
            "tests/data/skip.txt": "not=1",
            "tests/a.png": "picture",
            "tests/a.Po": "deps",
        },
    )
    commit(source)
    write_files(workdir, {"mine/one": "given=1"})
    write_arena(workdir, seeds=["mine"], exclude=["skip.txt"])
    found = step(aafl, "seeds")
    assert {path.read_text() for path in Path(found["seed_directory"]).iterdir()} == {
        "rent=500;food=-20",
        "Tax=7;Fee=1",
        "given=1",
        "picture",
    }
    assert {'"(A)"', '"subtotal"'} <= set(Path(found["dictionary"]).read_text().splitlines())


def test_sandbox_keeps_a_build_from_home_secrets_and_network(aafl, workdir):
    library(workdir)
    write_files(workdir, {"home/secret": "x", "sdk/file": "x"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        probes = {
            "home": f"cat {workdir}/home/secret",
            "variable": "printenv DEPLOY_KEY",
            "network": f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}",
            "reading": f"cat {workdir}/sdk/file",
            "writing": f"touch {workdir}/sdk/new",
        }
        script = "".join(f"if ({probe}); then echo; echo COULD {name}; fi\n" for name, probe in probes.items())
        write_arena(workdir, build=script + "exit 1", read_only=["sdk"])

        def abilities(*args):
            errors = aafl.run("build", "-a", "arena.yaml", *args, env={"DEPLOY_KEY": "x"}).stderr
            log = Path(re.search(r"the whole log is (\S+)", errors)[1]).read_text()
            return set(re.findall(r"^COULD (\w+)", log, re.M))

        assert abilities() == {"reading"}
        assert abilities("--no-sandbox") == {"home", "network", "reading", "writing"}


def test_refuses_where_the_sandbox_cannot_start(aafl, workdir):
    library(workdir)
    write_arena(workdir)
    write_files(workdir, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n"})
    (workdir / "bin/bwrap").chmod(0o755)
    env = {"PATH": f"{workdir}/bin:{aafl.env['PATH']}"}
    for command in "build", "arena":
        assert_usage_error(aafl.run(command, "-a", "arena.yaml", env=env), "No permissions", "--no-sandbox")
    assert "the sandbox is off" in aafl.ok("build", "-a", "arena.yaml", "--no-sandbox", env=env).stderr


@pytest.mark.parametrize(
    "keys, phrase",
    [
        ({"source": "nowhere"}, "nowhere does not exist"),
        ({"source": "home"}, "add a build: command"),
        ({"headers": ["api.h"]}, "no file matches headers"),
        ({"functions": ["ledger_prase"]}, "the nearest is ledger_parse"),
        ({"read_only": ["sdk"]}, "sdk, which does not exist"),
    ],
)
def test_mistakes_name_their_remedy(aafl, workdir, keys, phrase):
    library(workdir)
    write_arena(workdir, **keys)
    assert_usage_error(aafl.run("analyze", "-a", "arena.yaml", "--log-level", "WARNING"), phrase)


def test_only_the_library_counts_and_its_tests_do_not_run(aafl, workdir):
    write_arena(workdir)
    source = library(workdir, files={"Makefile": None})
    alone = step(aafl, "build")
    branchy = "int NAME(int x) { return x > 3 ? 1 : 2; }\n"
    makefile = """all: objects check
objects:
\t$(CC) -c ledger.c options.c third_party/zip.c
\t$(AR) rc libledger.a ledger.o && $(AR) rc libtools.a options.o && $(AR) rc libzip.a zip.o
check:
\ttouch tests-ran
"""
    files = {
        "Makefile": makefile,
        "options.c": branchy.replace("NAME", "parse_options"),
        "third_party/zip.c": branchy.replace("NAME", "unzip"),
        "third_party/zip.h": "int unzip(int x);\n",
        "ledger.c": (source / "ledger.c").read_text() + "int unzip(int);\nint ledger_unzip(void) { return unzip(1); }\n",
    }
    write_files(source, files)
    built = step(aafl, "build")
    assert len(built["archives"]) == 3
    assert (built["branches"], built["includes"]) == (alone["branches"], ["ledger.h"])
    assert not list(Path(built["directory"]).rglob("tests-ran"))


def test_a_missing_pkg_config_module_is_named(aafl, workdir):
    library(workdir)
    write_arena(workdir, build="pkg-config --cflags never-packaged; echo 'error: one'; exit 1")
    assert "development packages: never-packaged;" in aafl.run("build", "-a", "arena.yaml").stderr


def test_targgens_options_and_keys(aafl, workdir):
    library(workdir)
    (workdir / "arena.yaml").write_text("strategies: high-value\nbudget: {wall_clock_seconds: 9}\nscope: all\n")
    options = ["--repo-url", "ledger", "--model", "off", "--effort", "low", "--no-seeds", "--no-judge", "--no-stream"]
    result = aafl.ok("build", "-a", "arena.yaml", *options)
    assert "12 public functions" in result.stdout
    assert "the key scope has no effect" in result.stderr and "building" not in result.stderr
    assert aafl.ok("build", *options).stdout == result.stdout
