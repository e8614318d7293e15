"""The system's own xz and gzip are enough to repair files whose CRCs were overwritten."""

import subprocess

import pytest
from support import tracing_sample


@pytest.mark.parametrize("program, kind", [("xz", "xz"), ("gzip", "gz")])
def test_damaged_file_is_repaired(solve, program, kind):
    original, damaged = tracing_sample("text"), tracing_sample(kind)

    def gives_original(path):
        run = subprocess.run([program, "-dc"], input=path.read_bytes(), capture_output=True, timeout=60)
        return run.returncode == 0 and run.stdout == original

    assert solve(damaged, [program, "-t", "@@"], passes=gives_original) != damaged
