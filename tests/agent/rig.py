"""A `backtrail-agent` process, as packaging/build leaves it."""

import os
import signal
import subprocess
from functools import partial
from pathlib import Path

from google.protobuf import json_format

import backtrail
from backtrail.model.v1.service_pb2 import GetStatusResponse
from live.rig import Running
from served import eventually

ROOT = Path(__file__).parents[2]
DIST = ROOT / "dist"
AGENT = DIST / "backtrail-agent"


def call(*arguments, **options):
    return subprocess.run([AGENT, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options)


def answer(*arguments, **options):
    done = call(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def refusal(*arguments, **options):
    done = call(*arguments, **options)
    assert (done.returncode, done.stdout, "panicked" in done.stderr) == (2, "", False)
    return done.stderr


def age(*paths, seconds=3600):
    for path in paths:
        then = Path(path).stat().st_mtime - seconds
        os.utime(path, (then, then))


class Agent(Running):
    """Its incidents are read as any command reads them: from the workspace."""

    def __init__(self, child, workspace):
        self.child, self.workspace, self.http = child, Path(workspace), None
        while not (line := child.stdout.readline()).startswith("config: "):
            assert line, child.stderr.read()
            self.http = f"http://{line.split()[1]}" if line.startswith("http: ") else self.http
        self.summary = line
        self._listed = partial(backtrail.list_incidents, with_linked=True, workspace=workspace)

    def incidents(self):
        return self._listed() if any(self.workspace.glob("agent/*.record1")) else []

    def ask(self, *arguments):
        return answer(*arguments, "--workspace", self.workspace)

    def status(self):
        return json_format.Parse(self.ask("status", "--json"), GetStatusResponse())

    def connected(self):
        eventually(lambda: self.status().bridge.connected)
        return self

    def terminate(self):
        self.child.send_signal(signal.SIGTERM)
        self.said, errors = self.child.communicate(timeout=60)
        assert (self.child.returncode, errors) == (0, "")
        return self.incidents()
