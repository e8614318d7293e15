"""A Debian root that is booted with systemd, in namespaces of its own and without a network."""

import ctypes
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import wait_for

# nspawn needs a process namespace around it, and a /run and cgroup tree that are not the host's.
BOOT = """
echo $$ >"$1/cgroup.procs"
exec unshare --mount --cgroup --pid --fork --mount-proc sh -ec '
    mount -t tmpfs tmpfs /run
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    exec systemd-nspawn -bD "$0" --private-network --timezone=off --register=no --keep-unit --link-journal=no --console=read-only
' "$0"
"""


class Machine:
    def __init__(self, root):
        self.root = root
        tree = subprocess.check_output(["findmnt", "-fnt", "cgroup2", "-o", "TARGET"], text=True).strip()
        self.cgroup = Path(tree) / f"aafl-test-{os.getpid()}"
        self.nspawn = None

    def init(self):
        procs = self.cgroup / "payload/init.scope/cgroup.procs"
        return procs.exists() and procs.read_text().partition("\n")[0]

    def boot(self):
        self.cgroup.mkdir()
        with open(self.root.parent / "boot.log", "a") as log:
            self.nspawn = subprocess.Popen(
                ["sh", "-ec", BOOT, self.root, self.cgroup], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_for(lambda: self.init() and self.run("test -S /run/systemd/private").returncode == 0, "systemd")
        self.run("systemctl is-system-running --wait")

    def power_off(self):
        if self.init():
            os.kill(int(self.init()), signal.SIGRTMIN + 4)
        self.nspawn.wait(timeout=300)
        for directory, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(directory)

    def run(self, script):
        command = ["nsenter", "-t", self.init(), "-a", "bash", "-ec", script]
        env = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"}
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900)

    def ok(self, script):
        result = self.run(script)
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}\n{self.recent_log()}"
        return result.stdout.strip()

    def on_its_loopback(self, make_server):
        """A socket stays in the network namespace of the thread that made it."""

        def enter_and_make():
            with open(f"/proc/{self.init()}/ns/net") as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
            return make_server()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_make).result()

    def recent_log(self):
        return self.run("journalctl --sync; journalctl -n 40 -u 'aafl*'").stdout

    def write(self, path, text, mode=0o644):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(mode)

    def show(self, unit, name):
        return self.ok(f"systemctl show --value -p {name} {unit}")

    def await_(self, condition, what, seconds=120):
        try:
            return wait_for(condition, what, seconds, pause=0.5)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.recent_log()}") from None
