"""A real sidecar behind the real HTTP server, on loopback."""

import shutil
import socket
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

import backtrail
from backtrail.api.http import RunningHttp, start_http
from backtrail.doors.access import Access, Address
from backtrail.model.v1.incident_pb2 import STATUS_NEEDS_REVIEW, STATUS_TRUSTED, Incident
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store
from backtrail.workbench.sidecar import Sidecar
from served import ROBOT


@dataclass
class Door:
    sidecar: Sidecar
    running: RunningHttp
    http: httpx.Client
    opened: ExitStack

    def connect(self, first_bytes=b""):
        """A bare connection with a small window, so that a download which is not read soon stalls."""
        raw = self.opened.enter_context(socket.socket())
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        raw.settimeout(20)
        raw.connect(("127.0.0.1", self.running.address.port))
        raw.sendall(first_bytes)
        return raw

    def incidents(self):
        return self.http.get("/v1/incidents").json()["incidents"]


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as doors:

        def start(access=None, limits=None, after="0s"):
            opened = doors.enter_context(ExitStack())
            config = tmp_path / "robot.toml"
            config.write_text(ROBOT.format(after=after))
            sidecar = opened.enter_context(Sidecar(tmp_path / "ws", config=config, allowed_folders=[tmp_path]))
            running = start_http(sidecar, Address("127.0.0.1", 0), access or Access(), limits)
            opened.callback(running.stop)
            http = httpx.Client(base_url=f"http://{running.address}", trust_env=False, timeout=30)
            return Door(sidecar, running, opened.enter_context(http), opened)

        yield start


@pytest.fixture
def door(serve):
    return serve()


@pytest.fixture
def stored(tmp_path):
    """Seven incidents, with ids a1 to a7 and times 1 to 7. Odd ones are collisions, and the third is trusted."""
    incidents = [
        Incident(
            id=f"{f'a{n}':0<20}",
            recording="/runs/a.mcap",
            outcome={"kind": "collision" if n % 2 else "e_stop", "rule": "r", "time_ns": n},
            identity={"robot_id": "amr-07"},
            status=STATUS_TRUSTED if n == 3 else STATUS_NEEDS_REVIEW,
            engine_status=STATUS_TRUSTED if n == 3 else STATUS_NEEDS_REVIEW,
            origin={"fingerprint": "f", "config_id": "c"},
        )
        for n in range(1, 8)
    ]
    with Store.open(tmp_path / "ws", create=True) as store:
        store.save_run(
            tenant="",
            recording=Recording(path="/runs/a.mcap", fingerprint="f"),
            config=Config(id="c"),
            incidents=[(each, b"") for each in incidents],
            successes=[],
            rules={"r"},
            is_clip=False,
        )


@pytest.fixture
def demo_id(tmp_path):
    """An incident of the demo's recording, whose clip the sidecar cuts when it is asked for."""
    data = shutil.copytree(Path(backtrail.__file__).parent / "demo_data", tmp_path / "demo")
    # Of the sidecar's own tenant, as a user's would be.
    (data / "robot.toml").write_text((data / "robot.toml").read_text().replace('tenant_id = "demo"', ""))
    found = backtrail.attribute([data / "warehouse.mcap"], config=data / "robot.toml", workspace=tmp_path / "ws")
    return found.incidents[0].id
