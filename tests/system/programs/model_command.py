#!/usr/bin/env python3
"""Stands in for the command of claude-cli. It hands each call to the test's own server, at STAND_IN_PORT."""

import http.client
import json
import os
import sys

if "STAND_IN_PORT" not in os.environ:
    sys.exit("this test has no model")
arguments = sys.argv[1:]
with open(arguments[arguments.index("--system-prompt-file") + 1], encoding="utf-8") as system:
    call = {"arguments": arguments, "system": system.read(), "prompt": sys.stdin.read(), "env": dict(os.environ)}
call["files"] = os.listdir()
server = http.client.HTTPConnection("127.0.0.1", int(os.environ["STAND_IN_PORT"]))
server.request("POST", "/command", json.dumps(call))
reply = server.getresponse()
sys.stdout.buffer.write(reply.read())
sys.exit(reply.status != 200)
