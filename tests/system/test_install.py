"""An installed aafl finds its parts, wherever it was put and even after a move."""

import os
import shlex
import shutil
import signal
import subprocess
import time

from arenas import Run, library, write_arena
from support import BUILD, ROOT, goals_reached, wait_for


def reuse_objects(build):
    """Only code that includes directories.h depends on the prefix, so only that is compiled again."""
    for dependencies in BUILD.glob("src/**/.deps/*.Po"):
        source = dependencies.parent.parent / f"{dependencies.stem}.o"
        if source.exists() and "directories.h" not in dependencies.read_text():
            copy = build / source.relative_to(BUILD)
            shutil.copy(source, copy)
            os.utime(copy, (time.time() + 3600,) * 2)  # newer than the stamps that make is yet to write


def test_odd_prefix_staged_and_moved(aafl, workdir, roadblock):
    build = workdir / "build"
    build.mkdir()
    prefix = "/opt/an odd+place"
    layout = [f"--prefix={prefix}", f"--libexecdir={prefix}/lib/deep/er", f"--sbindir={prefix}/daemons/sbin"]
    as_built = shlex.split(subprocess.check_output([BUILD / "config.status", "--config"], text=True))
    subprocess.run([ROOT / "configure", "-q", *as_built, *layout], cwd=build, env=aafl.env, check=True)
    reuse_objects(build)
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

    fuzz = aafl.start("fuzz", "-i", seeds, "-o", "out", "--stall-time", "1s", "--afl-args", "-t 1000", "--", program,
                      program=link)
    queue = workdir / "out/default/queue"
    wait_for(lambda: fuzz.poll() is not None or queue.exists() and goals_reached(program, queue), "a gate to fall", 180)
    fuzz.send_signal(signal.SIGINT)
    errors = fuzz.communicate(timeout=60)[1]
    assert fuzz.returncode == 0, errors
    assert "balanced" in goals_reached(program, queue)

    library(workdir)
    write_arena(workdir)
    Run(aafl, program=link).until("public functions").stop()
