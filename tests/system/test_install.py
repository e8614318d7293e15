"""An installed aafl finds its parts, wherever it was put and even after a move."""

import os
import shutil
import signal
import subprocess

from arenas import Run, library, write_arena
from support import ROOT, goals_reached, wait_for


def test_odd_prefix_staged_and_moved(aafl, workdir, roadblock):
    build = workdir / "build"
    build.mkdir()
    prefix = "/opt/an odd+place"
    layout = [f"--prefix={prefix}", f"--libexecdir={prefix}/lib/deep/er", f"--sbindir={prefix}/daemons/sbin"]
    subprocess.run([ROOT / "configure", "-q", "CFLAGS=-O0", *layout], cwd=build, env=aafl.env, check=True)
    make = ["make", "-s", f"-j{os.cpu_count()}", "install", f"DESTDIR={workdir}/stage"]
    subprocess.run(make, cwd=build, env=aafl.env, check=True)
    shutil.rmtree(build)
    (workdir / f"stage{prefix}").rename(workdir / "moved")
    assert not [path for path in (workdir / "stage").rglob("*") if path.is_file()]
    link = workdir / "home/aafl"
    link.symlink_to(workdir / "moved/bin/aafl")

    program, seeds = roadblock("arith_linear", "-O2", cc="afl-clang-fast")
    aafl.ok("solve", "-i", seeds, "-o", "solved", "--", program, program=link)
    assert "balanced" in goals_reached(program, workdir / "solved")

    fuzz = aafl.start("fuzz", "-i", seeds, "-o", "out", "--stall-time", "1s", "--", program, program=link)
    queue = workdir / "out/default/queue"
    wait_for(lambda: fuzz.poll() is not None or queue.exists() and goals_reached(program, queue), "a gate to fall")
    fuzz.send_signal(signal.SIGINT)
    errors = fuzz.communicate(timeout=60)[1]
    assert fuzz.returncode == 0, errors
    assert "balanced" in goals_reached(program, queue)

    library(workdir)
    write_arena(workdir)
    Run(aafl, program=link).until("public functions").stop()
