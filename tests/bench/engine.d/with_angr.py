"""angr's side of tests/bench/engine.

follow INPUT PROGRAM [ARG...]   follows one input on standard input symbolically, and prints how far it has come
explore SIZE OUT PROGRAM        writes an input of SIZE bytes, or with 0 of up to 256, whenever a path reaches a goal
"""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import angr
import claripy

ZEROS = {angr.options.ZERO_FILL_UNCONSTRAINED_MEMORY, angr.options.ZERO_FILL_UNCONSTRAINED_REGISTERS}
BUFFER, LONGEST = 0x10000000, 256


def follow(path, program, *arguments):
    """As angr's own tracer does: each byte is a variable, and replaced by its value wherever a branch is decided."""
    data = Path(path).read_bytes()
    project = angr.Project(shutil.which(program), auto_load_libs=True)
    # With its own models of these, decompressors give up before they read anything.
    for name in "isatty pipe fcntl fcntl64 posix_fadvise sigaction sigprocmask pthread_sigmask clock_gettime".split():
        project.hook_symbol(name, angr.SIM_PROCEDURES["stubs"]["ReturnUnconstrained"](return_val=0), replace=True)
    stdin = angr.SimFile("stdin", content=claripy.BVS("input", 8 * len(data)), size=len(data), has_end=True)
    options = ZEROS | {angr.options.REPLACEMENT_SOLVER}
    state = project.factory.full_init_state(args=[program, *arguments], stdin=stdin, add_options=options)
    for offset, byte in enumerate(data):
        variable = claripy.BVS(f"byte{offset}", 8)
        stdin.store(offset, variable)
        state.preconstrainer.preconstrain(byte, variable)
    manager = project.factory.simulation_manager(state)
    steps = 0
    while manager.active:
        manager.stashes["active"] = manager.active[:1]
        manager.step()
        steps += 1
        print(f"{steps:,} steps", flush=True)
    if manager.errored or not manager.deadended:
        sys.exit(f"failed: {manager.errored[0].error!r}" if manager.errored else "failed: the path was lost")
    end = manager.deadended[0].posix
    if (end.dumps(1), end.dumps(2)) != (subprocess.run([program, *arguments], input=data, capture_output=True).stdout, b""):
        sys.exit(f"failed: it strayed from the real run, and printed {(end.dumps(2) or end.dumps(1))[:80]!r}")


def explore(size, out, program):
    """Breadth first, from the target's own function. Each goal calls getenv()."""
    project = angr.Project(program, auto_load_libs=False)
    room = int(size) or LONGEST
    content, length = claripy.BVS("input", 8 * room), claripy.BVS("length", 64)

    class Goal(angr.SimProcedure):
        def run(self, name):
            whole = self.state.solver.eval(claripy.Concat(content, length), cast_to=bytes)
            data = whole[: int.from_bytes(whole[room:], "big")]
            Path(out, f"{size}-{hash(data):x}").write_bytes(data)
            return 0

    project.hook_symbol("getenv", Goal(), replace=True)
    entry = project.loader.find_symbol("LLVMFuzzerTestOneInput").rebased_addr
    state = project.factory.call_state(entry, BUFFER, int(size) or length, add_options=ZEROS)
    state.memory.store(BUFFER, content)
    state.add_constraints(length == room if int(size) else claripy.ULE(length, room))
    project.factory.simulation_manager(state).run()


logging.disable(logging.CRITICAL)
{"follow": follow, "explore": explore}[sys.argv[1]](*sys.argv[2:])
