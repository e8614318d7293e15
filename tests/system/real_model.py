"""Run by `make check-model` only. It prints what the model achieved, and asserts that its failures cost only time."""

import collections
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest
from support import PROGRAMS, opens_gate, wait_for
from test_consulting import SEED


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """The settings for a server of our own."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = ["llama-server", "-m", os.environ["AAFL_MODEL_FILE"], "--host", "127.0.0.1", "--port", str(port)]
    with open(tmp_path_factory.mktemp("llama") / "log", "w") as log:
        server = subprocess.Popen([*command, "-c", "8192", "-np", "1", "--seed", "1"], stdout=log, stderr=log)

    def ready():
        assert server.poll() is None, open(log.name).read()
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/health")
        except OSError:
            return None

    try:
        wait_for(ready, "llama-server", seconds=120)
        yield {"LLM_API_PROVIDER": "local", "LLM_BASE_URL": f"http://127.0.0.1:{port}", "DEBUG_MODE": "1"}
    finally:
        server.terminate()
        server.wait()


def show(title, logs, started, achieved):
    """Each kept exchange ends with a heading that names its outcome."""
    texts = [path.read_text() for path in logs.glob("model/*.md")]
    outcomes = collections.Counter(
        next(name for name in ("answered", "truncated", "too long", "empty", "") if f"\n# {name}" in text) or "other"
        for text in texts
    )
    print(f"\n{title}: {achieved}; {len(texts)} calls {dict(outcomes)} in {time.monotonic() - started:.0f} s")
    assert outcomes["answered"] + outcomes["truncated"] > 0


def test_solving(aafl, workdir, compile_c, llama):
    program = compile_c("passphrase.c", "-O1", "-g")
    (workdir / "seed").write_bytes(SEED)
    blockers = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", program, "@@").stdout)["blockers"]
    address = next(blocker["address"] for blocker in blockers if blocker["bytes"] == "2-12")
    env = {**llama, "LLM_MAX_OUTPUT_TOKENS": "300", "MAX_REACT_TURNS": "2", "MAX_REPAIR_ATTEMPTS": "1"}
    arguments = ["-i", "seed", "-o", "out", "--address", address, "--duration", "8m", "--log-dir", "logs"]
    started = time.monotonic()
    result = aafl.ok("solve", *arguments, "--", program, "@@", env={**env, "LLM_MAX_CONSULTATIONS": "1"}, timeout=1000)
    written = list((workdir / "out").iterdir())
    show("solving", workdir / "logs", started, "solved" if written else "not solved")
    print(result.stdout)
    assert all(opens_gate([program, "@@"], path) for path in written)


def test_harnessing(aafl, workdir, llama):
    shutil.copytree(PROGRAMS / "libraries/tally", workdir / "tally")
    budget = {"wall_clock_seconds": 420, "model_turns": 6, "follow_up_pull_ins": 0}
    (workdir / "a.yaml").write_text(json.dumps({"source": "tally", "functions": ["tally_sum"], "budget": budget}))
    env = {**llama, "LLM_MAX_OUTPUT_TOKENS": "600"}
    started = time.monotonic()
    result = aafl.run("arena", "-a", "a.yaml", "--out", "out", "--log-dir", "logs", env=env, timeout=600)
    report = json.loads((workdir / "out/report.json").read_text())
    (harness,) = (record for record in report["harnesses"] if record["tier"] == "model")
    show("harnessing", workdir / "logs", started, f"{harness['state']} ({harness['reason']})")
    assert result.returncode == (harness["state"] != "admitted") and report["findings"] == []
