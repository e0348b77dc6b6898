"""A real sidecar on loopback, in this process or its own, and things to tell it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import backtrail
from backtrail.api.serving import Server
from backtrail.store import Store
from scenes import STOP, config, ns, stop_scene, write
from store.stored import save

WORKSPACE = Path(".backtrail")
TOKEN = "correct-horse-battery"
ENVIRONMENT = {"PYTHONPATH": str(Path(backtrail.__file__).parents[1])}
SERVE = ["-m", "backtrail", "serve", *(f"--{door}=127.0.0.1:0" for door in ("grpc", "foxglove", "http"))]
# In place of `-m backtrail`. Another thread takes each signal, so it breaks into no call of the main one. A signal that
# comes just before a call has the same effect.
UNWOKEN = [
    "-c",
    """import runpy, signal, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
runpy.run_module("backtrail", run_name="__main__")""",
]
ROBOT = """
robot_id = "amr-07"
[[decisions]]
topic = "/cmd"
[[outcomes]]
topic = "/bumper"
outcome_kind = "collision"
when = "hit"
[clip]
before = "10s"
after = "{after}"
max_memory = "16MB"
"""


def robot(after="1s"):
    return config(ROBOT.format(after=after))


@contextmanager
def serving(**options):
    """The server, and a client of it."""
    with Server(WORKSPACE, **options) as server, backtrail.Client(str(server.grpc_address)) as client:
        yield server, client


@contextmanager
def process(*arguments, **streams):
    command = [sys.executable, *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, text=True, **streams) as child:
        try:
            yield child
        finally:
            child.kill()


def put(*incidents, **options):
    """Stores incidents as another process would."""
    with Store.open(WORKSPACE, create=True) as store:
        save(store, incidents, **{"rules": ()} | options)


def attributed(*times, folder="runs"):
    """E-stops at these seconds of a recording, stored."""
    path = write(stop_scene(*times), f"{folder}/run.mcap")
    return backtrail.attribute(path, config=config(STOP, f"{folder}/robot.toml")).incidents


def drive(start, end, bumps=()):
    """A command at 10 Hz, and a bumper that is hit at some whole seconds."""
    messages = []
    for tenth in range(start * 10, end * 10):
        second = tenth / 10
        for topic, body in (
            ("/cmd", {"speed": 0.2 if second % 10 < 3 else 0.9}),
            ("/bumper", {"hit": second in bumps}),
        ):
            messages.append(backtrail.Message(topic=topic, log_time_ns=ns(second), json=json.dumps(body)))
    return messages


def eventually(probe):
    """The first true answer. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return answer
