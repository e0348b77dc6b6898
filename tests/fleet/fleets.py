"""A real hub on loopback, and workspaces that send to it."""

import hashlib
from contextlib import contextmanager
from pathlib import Path

import backtrail
from backtrail.api.hub_client import HubLine
from backtrail.api.serving import Server
from backtrail.doors.access import Access
from backtrail.model.hub_settings import Hub
from backtrail.model.toml_values import Secret
from backtrail.model.v1.hub_pb2 import Health
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store
from backtrail.workbench.fleet.syncing import Outbox
from served import TOKEN
from store import stored

HUB = Path("hub")
SECOND_NS, HOUR_NS = 10**9, 3600 * 10**9
MARCH_NS = 1_772_323_200 * SECOND_NS


@contextmanager
def hub(folder=HUB, **options):
    """The server, and a client of it."""
    with (
        Server(folder, access=Access(TOKEN, is_hub=True), **options) as server,
        backtrail.Client(str(server.grpc_address), token=TOKEN) as client,
    ):
        yield server, client


def point(folder, address, more="", token=TOKEN):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "token").write_text(token)
    Path(folder, "backtrail.toml").write_text(f'[hub]\naddress = "{address}"\ntoken = {{ file = "token" }}\n{more}')


def ids(incidents):
    return sorted(each.id for each in incidents)


class Direct:
    """A line to a hub's use case, with no port between."""

    def __init__(self, answer):
        self.sync = answer


class Workspace:
    """A robot's store and outbox, without its sidecar."""

    def __init__(self, robot_id, folder=None):
        self.robot_id, self.folder = robot_id, Path(folder or robot_id).absolute()
        self.store = Store.open(self.folder, create=True)
        self.outbox = Outbox(self.store, self.folder, robot_id, "acme")

    def incident(self, hour, *, second=0, kind="collision", rule="bump", start_ns=MARCH_NS, run="run", **fields):
        time_ns = start_ns + hour * HOUR_NS + second * SECOND_NS
        defaults = {
            "id": hashlib.sha256(f"{self.robot_id} {rule} {time_ns}".encode()).hexdigest()[:20],
            "recording": "ws://user:secret@robot:8765",
            "outcome": {"kind": kind, "rule": rule, "time_ns": time_ns},
            "origin": {"fingerprint": f"{self.robot_id}-{run}", "config_id": "c1", "start_ns": start_ns},
            "bindings": [{"topic": "/cmd_vel", "time_ns": time_ns - SECOND_NS, "end_ns": time_ns, "credit": 1}],
            "identity": {"tenant_id": "acme", "robot_id": self.robot_id, "site": "north"},
            "window_ns": 5 * SECOND_NS,
        }
        return stored.incident(0, **defaults | fields)

    def save(self, *incidents, hours=10, rules=(), run="run", start_ns=MARCH_NS, format="live"):
        recording = Recording(path="ws://user:secret@robot:8765", format=format, robot_id=self.robot_id)
        recording.fingerprint, recording.duration_ns = f"{self.robot_id}-{run}", hours * HOUR_NS
        recording.start_ns, recording.end_ns = start_ns, start_ns + hours * HOUR_NS
        config = Config(id="c1", text='site = "north"\n[bridge]\nurl = "ws://user:secret@robot:8765"\n')
        return stored.save(self.store, incidents, recording=recording, config=config, rules=rules).incidents

    def send(self, to, token=TOKEN, **health):
        """To a server, or down a line."""
        if isinstance(to, Direct):
            return self.outbox.drain(to, lambda: Health(**health))
        (self.folder / "token").write_text(token)
        line = HubLine(Hub(address=str(to.grpc_address), token=Secret(file=self.folder / "token")))
        try:
            return self.outbox.drain(line, lambda: Health(**health))
        finally:
            line.close()
