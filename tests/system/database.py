"""Helpers for tests that look into, or prepare, a private database."""

import hashlib
import json
import os
import subprocess
import uuid
from pathlib import Path

from support import wait_for


def psql(state, sql, **variables):
    """Runs SQL in the cluster of a state directory; :'name' quotes a variable."""
    home = os.open(state / "postgres", os.O_PATH)
    try:
        command = ["psql", "-XqAt", "-vON_ERROR_STOP=1", f"-h/proc/self/fd/{home}", "-Uaafl", "postgres"]
        command += [f"-v{name}={value}" for name, value in variables.items()]
        result = subprocess.run(command, input=sql, pass_fds=[home], env={"PATH": os.environ["PATH"]},
                                capture_output=True, text=True, timeout=60)
    finally:
        os.close(home)
    if result.returncode:
        raise OSError(result.stderr)
    return result.stdout.strip()


def listening_sessions(state):
    """Those of the daemons that are waiting for work; none while the server is down."""
    try:
        return set(psql(state, "SELECT pid FROM pg_stat_activity WHERE query = 'LISTEN aafl_work'").split())
    except OSError:
        return set()


def listeners(state):
    return len(listening_sessions(state))


def start_solverd(aafl, state, *args, env=None, **options):
    """Returns once the daemon is ready."""
    before = listening_sessions(state)
    variables = {"AAFL_STATE_DIR": str(state), **(env or {})}
    daemon = aafl.start(*args, program=options.pop("program", "aafl-solverd"), env=variables, **options)
    wait_for(lambda: daemon.poll() is not None or listening_sessions(state) - before, "aafl-solverd to be ready")
    assert daemon.poll() is None, daemon.stderr.read()
    return daemon


def server_pid(state):
    return int((state / "postgres/data/postmaster.pid").read_text().split()[0])


def process_stat(pid):
    """The fields of /proc/PID/stat from the state on; None once the process has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def add_campaign(state, output, program, name="demo"):
    """Records a campaign as aafl-stalld would, and live for an hour. Returns its id."""
    identity = uuid.uuid4()
    (output / ".aafl").mkdir(parents=True, exist_ok=True)
    (output / ".aafl/id").write_text(f"{identity}\n")
    target = {"argv": [str(program), "@@"], "env": [], "directory": str(Path(program).parent)}
    return psql(state, """
        INSERT INTO aafl.campaigns (uuid, name, host, output, target, program, program_hash, heartbeat_at)
        VALUES (:'uuid', :'name', 'here', :'output', :'target', :'program', :'hash', now() + '1 hour') RETURNING id""",
                uuid=identity, name=name, output=output, target=json.dumps(target), program=program,
                hash=sha256(Path(program).read_bytes()))


def add_blocker(state, campaign, blocker, content):
    psql(state, """
        INSERT INTO aafl.inputs VALUES (:'hash', decode(:'content', 'hex')) ON CONFLICT DO NOTHING;
        INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state, reason)
        VALUES (:campaign, :'key', :'record', :'severity', 0, :'hash', 'waiting', 'not tried yet');
        NOTIFY aafl_work""", campaign=campaign, key=blocker["key"], record=json.dumps(blocker),
         severity=blocker["severity"], hash=sha256(content), content=content.hex())
