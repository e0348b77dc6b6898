"""A whole sidecar: the use cases behind its three doors."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from backtrail.api.grpc.server import GrpcServer
from backtrail.api.http import start_http
from backtrail.api.hub_client import HubLine
from backtrail.doors.access import Access, Address
from backtrail.viewers.foxglove.links import reachable
from backtrail.viewers.foxglove.port import ViewerPort
from backtrail.workbench.paths import StrPath
from backtrail.workbench.sidecar import Sidecar

ANY_PORT = Address("127.0.0.1", 0)


class Server:
    """Runs from when it is made until `stop`, or the end of its `with`. The addresses have the real ports."""

    def __init__(
        self,
        workspace: StrPath | None = None,
        *,
        config: Path | None = None,
        bridge: str | None = None,
        ros2: bool = False,
        baseline: StrPath | None = None,
        calibration: StrPath | None = None,
        grpc: Address = ANY_PORT,
        http: Address = ANY_PORT,
        foxglove: Address = ANY_PORT,
        access: Access | None = None,
        allowed_folders: Iterable[Path] = (),
        export_folders: Iterable[Path] = (),
    ) -> None:
        access = access or Access()
        for address in (grpc, http, foxglove):
            access.check_listener(address)
        with ExitStack() as started:
            sidecar = Sidecar(
                workspace,
                config=config,
                bridge=bridge,
                ros2=ros2,
                baseline=baseline,
                calibration=calibration,
                allowed_folders=allowed_folders,
                export_folders=export_folders,
                is_hub=access.is_hub,
            )
            self.sidecar = started.enter_context(sidecar)
            grpc_door = GrpcServer(sidecar, grpc, access)
            started.callback(grpc_door.stop)
            http_door = start_http(sidecar, http, access)
            started.callback(http_door.stop)
            sidecar.alerter.start(f"http{'s' if access.tls_cert else ''}://{reachable(http_door.address)}")
            if not access.is_hub:
                sidecar.uplink.start(HubLine)
                sidecar.shipper.start(HubLine)
                sidecar.member.start(HubLine)
            viewer_port = ViewerPort(sidecar, foxglove, access)
            started.callback(viewer_port.stop)
            # These run last to first: the doors stay open until watchers have been given the last clips.
            started.callback(sidecar.stop)
            started.callback(grpc_door.announce_stop)
            self._started = started.pop_all()
        self.grpc_address: Address = grpc_door.address
        self.http_address: Address = http_door.address
        self.foxglove_address: Address = viewer_port.address

    def stop(self) -> None:
        self._started.close()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()
