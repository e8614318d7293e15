"""A real terminal and a real browser, for the tests of the views."""

import base64
import fcntl
import json
import os
import select
import shlex
import shutil
import subprocess

from support import wait_for


class Terminal:
    """A command in a tmux server of its own. When it ends, the screen gets the line "exit status N" and stays."""

    def __init__(self, directory, env, command, size=(80, 24)):
        self.env = {**env, "SHELL": "/bin/sh"}
        self.socket = directory / f"tmux-{id(self)}"
        script = f'trap : INT; {shlex.join(map(str, command))}; echo "exit status $?"; exec cat'
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", directory, script)

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *map(str, args)]
        return subprocess.run(command, env=self.env, check=True, capture_output=True, encoding="utf-8").stdout

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")

    def screen(self, *options):
        """With "-e", it has the escapes for colours and attributes."""
        return self.tmux("capture-pane", "-p", *options)

    def until(self, *wanted, seconds=60):
        """Returns the first screen that has each text and satisfies each function."""

        def matching():
            screen = self.screen()
            return all(want(screen) if callable(want) else want in screen for want in wanted) and screen

        try:
            return wait_for(matching, wanted, seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.screen()}") from None

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)


class Browser:
    """Headless Chromium, driven through its DevTools pipe. It can resolve no host."""

    def __init__(self, directory, env):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def take_descriptors():
            spare = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (commands, answers)]
            os.dup2(spare[0], 3)
            os.dup2(spare[1], 4)

        # Debian's name, then Fedora's.
        program = shutil.which("chromium-headless-shell") or "/usr/lib64/chromium-browser/headless_shell"
        options = ["--remote-debugging-pipe", "--no-sandbox", "--disable-gpu", "--hide-scrollbars"]
        options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        self.process = subprocess.Popen([program, *options, f"--user-data-dir={directory}/chromium"], cwd=directory,
                                        env=env, close_fds=False, preexec_fn=take_descriptors,
                                        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.received, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Network", "Log":
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.commands)  # it then ends by itself
        self.process.wait(timeout=60)
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.received:
            assert select.select([self.answers], [], [], 60)[0], "Chromium does not answer"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.received += more
        text, _, self.received = self.received.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            continue
        assert "result" in answer, answer
        return answer["result"]

    def reported(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1200, height=800, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")

    def picture(self, selector="html", scale=1, **limits):
        """A PNG of one element."""
        box = self.value(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        clip = {**{key: box[key] for key in ("x", "y", "width", "height")}, "scale": scale, **limits}
        return base64.b64decode(self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])
