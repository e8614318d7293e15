"""A project of OSS-Fuzz, from local repositories and a server on loopback."""

import datetime
import functools
import http.server
import json
import threading
import zipfile
from pathlib import Path

import pytest
from arenas import PARSE_AND_FREE, commit, git, harness, library, step, write_arena, write_files
from support import assert_usage_error

BUILD = """#!/bin/bash -eu
test "$FLAVOUR" = plain
make libledger.a
$CC $CFLAGS -I. -c /src/parse_fuzzer.c -o $WORK/parse_fuzzer.o
$CXX $CXXFLAGS $WORK/parse_fuzzer.o $LIB_FUZZING_ENGINE libledger.a -o $OUT/parse_fuzzer
"""


@pytest.fixture
def checkout(workdir):
    commit(library(workdir))
    dockerfile = f"""# A comment
FROM base-builder
RUN apt-get update && apt-get install -y make \\
    libnever-packaged-dev
RUN git clone --depth 1 file://{workdir}/ledger
ENV FLAVOUR=plain
WORKDIR ledger
COPY build.sh *.c $SRC/
"""
    files = {"Dockerfile": dockerfile, "build.sh": BUILD, "parse_fuzzer.c": harness(PARSE_AND_FREE)}
    write_files(workdir / "oss-fuzz/projects/ledger", files)
    write_arena(workdir, source=None, oss_fuzz_project="ledger", strategies=["uncovered"])
    return commit(workdir / "oss-fuzz")


@pytest.fixture
def storage(workdir):
    today = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=2)
    report = f"oss-fuzz-introspector/ledger/inspector-report/{today:%Y%m%d}/all-fuzz-introspector-functions.json"
    root = write_files(
        workdir / "www", {report: json.dumps([{"Func name": "ledger_format", "Func lines hit %": "100.0%"}])}
    )
    corpus = root / "ledger-backup.clusterfuzz-external.appspot.com/corpus/libFuzzer/ledger_parse_fuzzer"
    corpus.mkdir(parents=True)
    with zipfile.ZipFile(corpus / "public.zip", "w") as archive:
        archive.writestr("a1", "public=1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def seeds_of(found):
    return {path.read_text() for path in Path(found["seed_directory"]).iterdir()}


def targets_of(found):
    return [item["target"] for item in found["candidates"]["uncovered"]]


def test_cloned_with_corpus_and_snapshot(aafl, checkout, storage):
    found = step(aafl, "bootstrap", env={"OSS_FUZZ_REPO_URL": f"file://{checkout}", "OSS_FUZZ_STORAGE_URL": storage})
    assert found["missing_packages"] == ["libnever-packaged-dev"]
    assert [Path(path).name for path in found["own_harnesses"]] == ["parse_fuzzer.c"]
    assert "public=1" in seeds_of(found)
    assert targets_of(found) and "ledger_format" not in targets_of(found)


def test_offline_drops_only_those_two(aafl, workdir, checkout):
    found = step(
        aafl, "bootstrap", env={"OSS_FUZZ_DIR": str(checkout), "OSS_FUZZ_STORAGE_URL": f"file://{workdir}/none"}
    )
    assert len(found["own_harnesses"]) == 1
    assert "rent=500;food=-20" in seeds_of(found)
    assert targets_of(found)[0] == "ledger_format"


@pytest.mark.parametrize("command", ["cd ledger && git checkout -q v1", "git -C ledger reset --hard v1"])
def test_pinned_revision(aafl, workdir, checkout, command):
    git(workdir / "ledger", "tag", "v1")
    commit(write_files(workdir / "ledger", {"ledger.c": "#error too new\n"}))
    dockerfile = checkout / "projects/ledger/Dockerfile"
    dockerfile.write_text(dockerfile.read_text().replace("ENV", f"RUN {command}\nENV"))
    env = {"OSS_FUZZ_DIR": str(checkout), "OSS_FUZZ_STORAGE_URL": f"file://{workdir}/none"}
    assert step(aafl, "build", env=env)["public_functions"] == 12


def test_failures_are_explained(aafl, workdir, checkout):
    env = {"OSS_FUZZ_DIR": str(checkout), "OSS_FUZZ_STORAGE_URL": f"file://{workdir}/none"}
    write_files(checkout, {"projects/ledger/build.sh": "never-packaged --version\n"})
    result = aafl.ok("build", "-a", "arena.yaml", env=env)
    assert "Built with make" in result.stdout and "in place of OSS-Fuzz's script" in result.stderr
    assert "never-packaged: command not found" in result.stderr
    assert "not installed: libnever-packaged-dev" in result.stderr
    write_arena(workdir, source=None, oss_fuzz_project="legder")
    assert_usage_error(aafl.run("build", "-a", "arena.yaml", env=env), "OSS-Fuzz has no project legder")


def test_scripts_get_the_images_folders_and_only_the_main_repository_counts(aafl, workdir, checkout):
    env = {"OSS_FUZZ_DIR": str(checkout), "OSS_FUZZ_STORAGE_URL": f"file://{workdir}/none"}
    alone = step(aafl, "build", env=env)
    commit(write_files(workdir / "zip", {"zip.c": "int unzip(int x) { return x ? 1 : 2; }\n", "zip.h": "int unzip(int);\n"}))
    files = {
        "project.yaml": "main_repo: 'https://example.org/mirror/Ledger.git'\n",
        "Dockerfile": f"RUN git clone file://{workdir}/zip\nRUN git clone file://{workdir}/ledger book\nCOPY * $SRC/\n",
        "build.sh": "bash inner.sh\n",
        "inner.sh": """cd /src/book
$CC $CFLAGS -c /src/zip/zip.c -o /work/zip.o && $CC $CFLAGS -I/src/book -c ledger.c -o /work/ledger.o
ar rc /out/libledger.a /work/zip.o /work/ledger.o && cp /src/zip/zip.h /work
""",
    }
    write_files(checkout / "projects/ledger", files)
    built = json.loads(aafl.ok("build", "--oss-fuzz-project", "ledger", "--json", env=env).stdout)
    assert (built["system"], built["branches"], built["includes"]) == ("command", alone["branches"], ["ledger.h"])
