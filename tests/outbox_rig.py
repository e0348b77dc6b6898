"""A workspace with alert targets, and a clock that only a test moves."""

import time
from pathlib import Path

from backtrail.model.settings import load_settings
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import Store
from backtrail.workbench.alerts.courier import Courier
from store.stored import incident, save

WORKSPACE = Path(".backtrail")
SECOND = 10**9


def settings(text):
    WORKSPACE.mkdir(exist_ok=True)
    (WORKSPACE / "backtrail.toml").write_text(text)


def target(service, more=""):
    """The table for a stand-in, with its secrets in files."""
    WORKSPACE.mkdir(exist_ok=True)
    to = type(service).__name__.lower().replace("otlp", "opentelemetry")
    (WORKSPACE / f"{to}.url").write_text(service.url)
    if key := getattr(service, "key", ""):
        (WORKSPACE / f"{to}.key").write_text(key)
        more += f"\nkey.file = '{to}.key'"
    return f"[[alerts]]\nto = '{to}'\nurl.file = '{to}.url'\n{more}\n"


class Rig:
    def __init__(self):
        self.now = self.start = time.time_ns()
        self.store = Store.open(WORKSPACE, create=True)

    def clock(self):
        return self.now

    def configure(self, text):
        settings(text)
        self.restart()

    def restart(self):
        self.store.close()
        self.store = Store.open(WORKSPACE, create=True)
        targets = load_settings(WORKSPACE).alerts
        self.store.outbox.enrol([each.name for each in targets])
        self.couriers = [Courier(self.store, each, self.clock) for each in targets]

    def failure(self, number, *, at_s=None, kind="collision", robot=None, outcome=None, **fields):
        """By default on a robot of its own, so that it is linked to no other."""
        time_ns = self.now if at_s is None else self.start + round(at_s * SECOND)
        happened = {"kind": kind, "rule": "bump", "topic": f"/{kind}", "time_ns": time_ns} | (outcome or {})
        return incident(number, robot=robot or f"amr-{number}", outcome=happened, window_ns=5 * SECOND, **fields)

    def put(self, *incidents, live=False, **options):
        name = "live" if live else "a"
        recording = Recording(fingerprint=name, format="live" if live else "mcap", duration_ns=3600 * SECOND)
        save(self.store, incidents, **{"rules": (), "recording": recording} | options)

    def run(self, seconds=30):
        """Lets that much time pass, as a sidecar would."""
        end = self.now + round(seconds * SECOND)
        while True:
            waits = [wait for courier in self.couriers if (wait := courier.step()) is not None]
            if not waits or min(waits) * SECOND > end - self.now:
                break
            self.now += round(min(waits) * SECOND) + bool(min(waits))
        self.now = end

    def state(self):
        return self.couriers[0].state()
