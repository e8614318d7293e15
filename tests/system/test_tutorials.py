"""The commands of the tutorials, taken from their pages, lead to a finding and to its fix."""

import re
import shutil
import signal
import subprocess

import pytest
from support import BUILD, ROOT, wait_for


@pytest.fixture
def cjson(workdir):
    """Stands for the tutorials' `git clone`: the same release from Debian's source, with every file tracked."""
    got = subprocess.run([ROOT / "tests/bench/libraries/get", "cjson"], capture_output=True, text=True)
    if got.returncode:
        pytest.skip(f"Debian's source of cJSON cannot be fetched: {got.stderr.strip()}")
    source = shutil.copytree(got.stdout.strip(), workdir / "cjson")
    if "#define CJSON_VERSION_PATCH 15" not in (source / "cJSON.h").read_text():
        pytest.skip("this Debian's cJSON is not 1.7.15, which has the tutorials' bug")
    subprocess.run("git init -q && git add .", shell=True, cwd=source, check=True)


def run(command, until, workdir, env):
    """Returns the output. If `until` has texts, it presses Ctrl-C once all were printed."""
    log = workdir / "tmp/output"
    with open(log, "w") as output:
        process = subprocess.Popen(["bash", "-c", command], cwd=workdir, env=env, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output)
    try:
        if until:
            # The library's tutorial promises its finding within a budget of five minutes.
            wait_for(lambda: process.poll() is not None or all(text in log.read_text() for text in until), until, 360)
            process.send_signal(signal.SIGINT)
        assert process.wait(timeout=240) == 0, log.read_text()
    finally:
        process.kill()
    return log.read_text()


def follow(page, phrases, workdir, env):
    """Saves the page's files and runs its commands. Where it shows one of the phrases, the command must print it."""
    text = (ROOT / "docs" / page).read_text()
    for name, content in re.findall(r"Save this as `(.+)`:\n\n```\w+\n((?s:.*?))```", text):
        (workdir / name).write_text(content)
    env = {**env, "PATH": f"{BUILD}:{env['PATH']}"}
    del env["QUICK_PASS"]
    checked = set()
    session = "".join(re.findall(r"```console\n(.*?)```", text, re.S))
    for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        expected = [phrase for phrase in phrases if phrase in shown]
        before, interrupted, _ = shown.partition("^C")
        output = run(command, [phrase for phrase in expected if interrupted and phrase in before], workdir, env)
        assert [phrase for phrase in expected if phrase not in output] == [], f"{command}\n{output}"
        checked.update(expected)
    assert checked == set(phrases)


def test_a_campaign(cjson, workdir, env):
    phrases = ["imported the solution for", "finding 36e5332790: use-after-poison in parse_string", " edges, ",
               "condition:", "READ of size 1", "in parse_object", "36e5332790  fixed"]
    follow("tutorial-campaign.md", phrases, workdir, env)


def test_a_library(cjson, workdir, env):
    phrases = ["building cjson with cmake", "finding 36e5332790: heap-buffer-overflow in parse_string",
               "admitted cJSON_ParseWithLength_plain_fuzzer", "Findings: ",
               "cJSON_ParseWithLength((const char *)data, size)", "36e5332790  fixed"]
    follow("tutorial-library.md", phrases, workdir, env)
