"""Three hosts on one machine: a database, a campaign and a solver. It needs root.

Each has its own network namespace, host name and small disk. Their only connections are a link from each of the other
two to the database, which demands TLS and a password and gives the solver the restricted role.
"""

import contextlib
import errno
import os
import pwd
import random
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from campaigns import contents
from support import BUILD, PROGRAMS, wait_for

GATES = 512
ACCOUNT = "nobody"
ADDRESSES = {"campaign": "192.0.2.", "solver": "198.51.100."}  # the database is .1 on each link


def obstacle():
    """Why this cannot run here; else None."""
    trial = "ip link add name one type veth peer name two && mount -t tmpfs disk /tmp"
    if subprocess.run(["unshare", "--net", "--mount", "sh", "-c", trial], capture_output=True).returncode:
        return "several hosts need root, iproute2, network namespaces and veth"


def postgres_programs():
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return (packaged[-1] if packaged else Path(shutil.which("initdb")).resolve()).parent


def children(pid):
    try:
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def descendants(pid, name):
    """The live processes below this one that have the name."""
    found = []
    for child in children(pid):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{child}/exe").readlink().name == name:
                found.append(child)
        found += descendants(child, name)
    return found


@contextlib.contextmanager
def without_own_solver(command):
    """Freezes the solver of a campaign that has just begun."""
    solver = wait_for(lambda: descendants(command.pid, "aafl-solverd"), "its solver")[0]
    os.kill(solver, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(solver, signal.SIGCONT)


class Host:
    def __init__(self, network, name):
        self.network, self.name, self.started = network, name, []
        self.home = network.root / "disk"  # the same path on each, and another file system
        self.user = pwd.getpwnam(ACCOUNT)
        script = (f'hostname {name} && mount -t tmpfs -o size=160m,mode=0700,uid={self.user.pw_uid} disk "$0"'
                  " && echo ready && exec cat")
        self.holder = subprocess.Popen(["unshare", "--net", "--mount", "--uts", "sh", "-c", script, self.home],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self.holder.stdout.readline()
        self.disk = Path(f"/proc/{self.holder.pid}/root{self.home}")  # as seen from outside
        self.log = network.root / f"{name}.log"
        self.run("mkdir", "tmp")

    def _options(self, command, env, as_root=False):
        enter = ["nsenter", f"-t{self.holder.pid}", "-n", "-m", "-u"]
        enter += [] if as_root else [f"-S{self.user.pw_uid}", f"-G{self.user.pw_gid}"]
        variables = {"PATH": f"{self.network.root}/bin:{postgres_programs()}:/usr/local/bin:/usr/bin:/bin",
                     "HOME": self.home, "TMPDIR": self.home / "tmp", "AAFL_CONFIG_DIR": self.home, **(env or {})}
        return {"args": [*enter, "env", "-C", self.home, *command], "env": variables, "stdin": subprocess.DEVNULL}

    def run(self, *command, env=None, check=True):
        result = subprocess.run(**self._options(command, env), capture_output=True, text=True, timeout=120)
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def start(self, *command, env=None, as_root=False):
        with self.log.open("a") as log:
            options = self._options(command, env, as_root)
            self.started.append(subprocess.Popen(**options, stdout=log, stderr=log, start_new_session=True))
        return self.started[-1]

    def said(self):
        return self.log.read_text(errors="replace")

    def ip(self, *words):
        subprocess.run(["nsenter", f"-t{self.holder.pid}", "-n", "ip", *map(str, words)], check=True)

    def write(self, name, content, mode=0o600):
        """In one step."""
        draft = self.disk / "draft"
        draft.write_bytes(content)
        draft.chmod(mode)
        os.chown(draft, self.user.pw_uid, self.user.pw_gid)
        draft.rename(self.disk / name)

    def fill_disk(self):
        """Takes all the room that there is now."""
        with open(self.disk / "ballast", "ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def stop(self):
        for process in reversed(self.started):
            process.send_signal(signal.SIGINT)
            try:
                process.wait(timeout=60)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self.holder.communicate()


class Network:
    """A context manager. `root` is an empty directory that anyone can enter."""

    def __init__(self, root):
        self.root, self.hosts = root, []

    def __enter__(self):
        try:
            self._set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for host in reversed(self.hosts):
            host.stop()

    def _set_up(self):
        for name in "disk", "bin":
            (self.root / name).mkdir()
        for path in BUILD.glob("aafl*"):
            if path.is_file() and os.access(path, os.X_OK):
                shutil.copy(path, self.root / "bin")
        shutil.copytree(BUILD / "shipped", self.root / "bin/shipped")
        for name in "database", "campaign", "solver":
            self.hosts.append(Host(self, name))
        self.database, self.campaign, self.solver = self.hosts
        for host in self.campaign, self.solver:
            self.database.ip("link", "add", "name", host.name, "type", "veth", "peer", "name", "eth0", "netns", host.holder.pid)
            for end, device, number in (self.database, host.name, 1), (host, "eth0", 2):
                end.ip("address", "add", f"{ADDRESSES[host.name]}{number}/24", "dev", device)
                end.ip("link", "set", "dev", device, "up")
        self._create_database()

    def _create_database(self):
        """As docs/fleet.md says."""
        database = self.database
        database.run("initdb", "-N", "-D", "data", "-U", "admin", "-E", "UTF8", "--locale=C", "--wal-segsize=1")
        names = ",".join(f"IP:{prefix}1" for prefix in ADDRESSES.values())
        database.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                     "/CN=database", "-addext", f"subjectAltName={names}", "-keyout", "data/server.key", "-out",
                     "data/server.crt")
        database.write("data/pg_hba.conf", b"local all admin trust\nhostssl aafl aafl_campaign,aafl_solver all scram-sha-256\n")
        self.start_database()
        self.sql("""CREATE ROLE aafl_campaign LOGIN PASSWORD 'campaign-secret';
                    CREATE ROLE aafl_solver LOGIN PASSWORD 'solver-secret';
                    CREATE DATABASE aafl OWNER aafl_campaign ENCODING 'UTF8' TEMPLATE template0""", "postgres")
        for host in self.campaign, self.solver:
            host.write("ca.crt", (database.disk / "data/server.crt").read_bytes())
            host.write("aafl.conf", f"POSTGRES_DSN={self.dsn(host)}\n".encode())
        self.campaign.run("aafl", "status", "--json")
        self.sql("SELECT aafl.grant_solver('aafl_solver')")

    def dsn(self, host):
        return (f"postgresql://aafl_{host.name}:{host.name}-secret@{ADDRESSES[host.name]}1/aafl"
                f"?sslmode=verify-full&sslrootcert={host.home}/ca.crt")

    def start_database(self):
        """Again and again until it answers, as a service manager would."""
        def answers():
            if not self.database.started or self.server.poll() is not None:
                self.server = self.database.start("postgres", "-D", "data", "-k", self.database.home, "-h", "0.0.0.0",
                                                  "--ssl=on", "--shared_buffers=16MB", "--max_wal_size=32MB",
                                                  "--min_wal_size=4MB", "--dynamic_shared_memory_type=mmap")
            with contextlib.suppress(OSError):
                return self.sql("SELECT 1", "postgres")

        wait_for(answers, "PostgreSQL")

    def sql(self, text, name="aafl"):
        command = ["psql", "-XqAt", "-vON_ERROR_STOP=1", f"-h{self.database.disk}", "-Uadmin", name]
        result = subprocess.run(command, input=text, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
        if result.returncode:
            raise OSError(result.stderr)
        return result.stdout.strip()

    def set_link(self, host, state):
        self.database.ip("link", "set", "dev", host.name, state)


class Turnstiles:
    """programs/turnstiles.c, installed on the campaign's host alone."""

    def __init__(self, host):
        self.host, self.fed = host, 0
        self.keys = random.Random(0).sample(range(1 << 24, 1 << 32), GATES)
        self.out = host.disk / "out"
        host.run("mkdir", "-p", "release-1/lib", "seeds", "out/feeder/queue")
        host.write("turnstiles.c", (PROGRAMS / "turnstiles.c").read_bytes())
        host.write("keys", struct.pack(f"<{GATES}I", *self.keys))
        host.write("seeds/seed", b"not a ticket")
        host.write("out/feeder/cmdline", b"")  # makes it one more instance
        # The loader reaches the library through two links and $ORIGIN.
        host.run("sh", "-ec", """
            ln -s release-1 current && cd current
            afl-clang-fast -O0 -g -shared -fPIC -Wl,-soname,libgates.so.1 ../turnstiles.c -o lib/libgates.so.1.0
            ln -s libgates.so.1.0 lib/libgates.so.1
            afl-clang-fast -DPROGRAM ../turnstiles.c lib/libgates.so.1 -Wl,-rpath,'$ORIGIN/lib' -o program""",
                 env={"AFL_QUIET": "1", "AFL_DONT_OPTIMIZE": "1"})

    def fuzz(self, data="keys", quick_pass="no"):
        """Returns once the campaign is at work. The quick pass would leave no gate for a solver."""
        log = self.host.log
        log.touch()
        before = self.host.said().count("with 1 fuzzer")
        variables = {"TARGET_DATA_FILES": data, "STALL_POLL_INTERVAL": "0.25", "QUICK_PASS": quick_pass}
        command = self.host.start("aafl", "fuzz", "-i", "seeds", "-o", "out", "-j", "1", "--stall-time", "0.5s",
                                  "--afl-args", "-t 5000", "--", "current/program", env=variables)
        wait_for(lambda: command.poll() is not None or self.host.said().count("with 1 fuzzer") > before, "aafl fuzz")
        assert command.poll() is None, self.host.said()
        return command

    def feed(self):
        """Makes one more gate a blocker."""
        ticket = (self.fed + 0x5851F42D4C957F2D) * pow(0xD6E8FEB86659FD93, -1, 2**64) % 2**64
        self.host.write(f"out/feeder/queue/id:{self.fed:06},+cov", struct.pack("<QI", ticket, 0))
        self.fed += 1

    def closed(self):
        """The gates that were fed, and that no input in the fuzzer's queue passes."""
        gates = set(range(self.fed))
        for data in contents(self.out / "default/queue").values():
            ticket, answer = struct.unpack_from("<QI", data.ljust(12))
            gate = (ticket * 0xD6E8FEB86659FD93 - 0x5851F42D4C957F2D) % 2**64
            if gate < GATES and answer * 0x9E3779B1 % 2**32 == self.keys[gate]:
                gates.discard(gate)
        return gates
