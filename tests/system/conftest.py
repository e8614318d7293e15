"""Fixtures that every system test may use."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import BUILD, PROGRAMS, ROADBLOCKS, opens_gate, processes_of, wait_for

# A harness that a test runs by hand would leave its profile in the source tree.
os.environ["LLVM_PROFILE_FILE"] = os.devnull


@pytest.fixture
def workdir():
    """A directory with a short path that PostgreSQL's user can enter. A test that leaves a process behind fails."""
    path = Path(tempfile.mkdtemp(prefix="aafl-test-")).resolve()
    path.chmod(0o755)
    yield path
    try:
        with contextlib.suppress(AssertionError):
            wait_for(lambda: not processes_of(path), "processes to end", seconds=20)
        left = processes_of(path)
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert not left, "processes were left behind"
    finally:
        shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def env(workdir):
    """An environment with none of the caller's settings, and its own home, /etc/aafl and temporary directory."""
    directories = {"HOME": workdir / "home", "AAFL_CONFIG_DIR": workdir / "etc", "TMPDIR": workdir / "tmp"}
    for directory in directories.values():
        directory.mkdir()
    variables = {name: str(directory) for name, directory in directories.items()}
    variables["LLM_COMMAND"] = str(PROGRAMS / "model_command.py")
    # Most campaigns here test the way of a blocker through the database, which the quick pass would solve first.
    variables["QUICK_PASS"] = "no"
    return {**variables, "PATH": os.environ["PATH"], "LC_ALL": "C", "SYSTEM_TEST_DIR": str(workdir)}


class Runner:
    """Runs a built program in the test's directory. `env` adds to the clean environment."""

    def __init__(self, workdir, env):
        self.workdir = workdir
        self.env = env
        self.started = []

    def _call(self, how, args, program, env, options):
        options = {"cwd": self.workdir, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        options.setdefault("stderr", subprocess.PIPE)
        command = [BUILD / program, *map(str, args)]
        return how(command, env={**self.env, **(env or {})}, text=True, errors="replace", **options)

    def run(self, *args, program="aafl", env=None, timeout=120, **options):
        """To its end; returns the CompletedProcess whatever the status."""
        return self._call(subprocess.run, args, program, env, {"timeout": timeout, **options})

    def ok(self, *args, **options):
        """Like run(), but it must succeed."""
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def start(self, *args, program="aafl", env=None, **options):
        """In the background, in its own session; returns the Popen. It is stopped when the test ends."""
        self.started.append(self._call(subprocess.Popen, args, program, env, {"start_new_session": True, **options}))
        return self.started[-1]

    def stop_all(self):
        for process in reversed(self.started):
            process.terminate()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@pytest.fixture
def aafl(workdir, env):
    runner = Runner(workdir, env)
    yield runner
    runner.stop_all()


@pytest.fixture
def solve(aafl, workdir):
    """solve(seed, target) runs `aafl solve` until an input that it wrote passes, and returns that input's bytes.

    `passes(path)` judges a file; by default the target must report the goal "opened". The seed must not pass.
    """

    def run(seed, target, passes=None):
        passes = passes or (lambda path: opens_gate(target, path))
        (workdir / "seed").write_bytes(seed)
        assert not passes(workdir / "seed")
        judged = set()
        with open(workdir / "log", "w") as log:
            arguments = ["-i", "seed", "-o", "out", "--duration", "150s", "--", *target]
            process = aafl.start("solve", *arguments, stdout=log, stderr=log)

        def solution():
            ended = process.poll() is not None
            fresh = set(workdir.glob("out/solved-" + "?" * 16)) - judged
            # Later inputs are made from the first that passes, and may pass too.
            for path in sorted(fresh, key=lambda path: path.stat().st_mtime_ns):
                judged.add(path)
                if passes(path):
                    return path
            assert not ended, "no input passes:\n" + (workdir / "log").read_text()

        path = wait_for(solution, "aafl solve", seconds=180)
        aafl.stop_all()
        return path.read_bytes()

    return run


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """compile_c("gate.c", "-O2", cc="clang", env={...}) builds once a session. A bare name is in programs/."""
    built = {}

    def build(source, *flags, cc="cc", env=None):
        key = repr((source, flags, cc, env))
        if key not in built:
            output = tmp_path_factory.mktemp("build") / Path(source).stem
            command = [cc, f"-I{ROADBLOCKS}", PROGRAMS / source, *flags, "-o", output]
            subprocess.run(command, check=True, env={**os.environ, "AFL_QUIET": "1", **(env or {})})
            built[key] = output
        return built[key]

    return build


@pytest.fixture(scope="session")
def roadblock(compile_c):
    """roadblock("easy_magic", "-O2") gives the program, which reads argv[1] or stdin, and its seed directory."""

    def build(name, *flags, **options):
        driver = [] if "-fsanitize=fuzzer" in flags else [ROADBLOCKS / "driver.c"]
        program = compile_c(ROADBLOCKS / f"targets/{name}.c", *driver, *flags, **options)
        return program, ROADBLOCKS / "seeds" / name

    return build
