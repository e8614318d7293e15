"""Libraries and arena files for the tests of harness generation."""

import json
import shutil
import signal
import subprocess

from support import PROGRAMS, wait_for

CMAKE = """cmake_minimum_required(VERSION 3.10)
project(ledger C)
option(LEDGER_UNITS "Amounts may end in k or M" OFF)
add_library(ledger ledger.c)
if(LEDGER_UNITS)
  target_compile_definitions(ledger PRIVATE LEDGER_UNITS)
endif()
install(FILES ledger.h DESTINATION include)
"""
PARSE_AND_FREE = "ledger *book = ledger_parse((const char *)data, size, 0); if (book) ledger_free(book);"


def harness(body, before=""):
    return f"""#include <stdint.h>
#include <stdlib.h>
#include "ledger.h"
{before}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{ {body} return 0; }}
"""


def write_files(directory, files):
    """None removes a file."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (directory / name).unlink()
        else:
            (directory / name).write_text(text)
    return directory


def library(workdir, name="ledger", files=None):
    return write_files(shutil.copytree(PROGRAMS / "libraries" / name, workdir / name), files or {})


def write_arena(workdir, **keys):
    """JSON is YAML too. The budget is ample, since tests stop a run once it has done what they wait for."""
    keys = {
        "source": "ledger",
        "strategies": ["high-value"],
        "budget": {"wall_clock_seconds": 600, "fuzz_seconds": 2},
        **keys,
    }
    (workdir / "arena.yaml").write_text(json.dumps({key: value for key, value in keys.items() if value is not None}))


def step(aafl, command, **options):
    return json.loads(aafl.ok(command, "-a", "arena.yaml", "--json", **options).stdout)


def git(directory, *args):
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always"]
    # Maintenance would go on in the background, in a folder that the test is about to remove.
    settings += ["-c", "maintenance.auto=false"]
    subprocess.run(["git", *settings, *args], cwd=directory, check=True, capture_output=True)


def commit(directory):
    git(directory, "init", "-b", "main")
    git(directory, "add", "-A")
    git(directory, "commit", "-m", "Change it")
    return directory


class Run:
    """`aafl arena` in the background."""

    def __init__(self, aafl, *args, **options):
        self.aafl = aafl
        self.out = aafl.workdir / "out"
        self.log = aafl.workdir / f"arena-{len(aafl.started)}.log"
        with open(self.log, "w") as log:
            arguments = ["-a", "arena.yaml", "--out", self.out, *args]
            self.process = aafl.start("arena", *arguments, stdout=log, stderr=log, **options)

    def until(self, *phrases):
        def has_all():
            ended, text = self.process.poll() is not None, self.log.read_text()
            assert not ended or all(phrase in text for phrase in phrases), text
            return all(phrase in text for phrase in phrases)

        wait_for(has_all, phrases, seconds=240)
        return self

    def until_report(self, holds, what):
        """For what takes fuzzing, of which a busy machine does less by the time of a line in the log."""
        page = self.aafl.workdir / "page-so-far"

        def has_come():
            assert self.process.poll() is None, self.log.read_text()
            self.aafl.ok("report", "-a", "arena.yaml", "--out", page)
            return holds(json.loads((page / "report.json").read_text()))

        wait_for(has_come, what, seconds=240, pause=1)
        return self

    def until_minimised(self):
        """One harness may announce a finding while another is still shortening its input."""
        return self.until("finding ").until_report(
            lambda report: all(finding["minimised"] for finding in report["findings"]), "the shortest inputs")

    def report(self):
        assert self.process.wait(timeout=240) == 0, self.log.read_text()
        return json.loads((self.out / "report.json").read_text())

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.report()


def by_name(items):
    return {item["name"]: item for item in items}


def not_entered(report):
    return {function["name"] for function in report["functions"] if not function["entered"]}


def assert_corpus_loads(program, bundle):
    inputs = list((bundle / "corpora" / program.name).iterdir())
    assert inputs
    result = subprocess.run([program, *inputs], cwd=program.parent, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-4000:]


def kept(report):
    return [item for item in report["harnesses"] if item["origin"] == "generated" and item["state"] == "admitted"]
