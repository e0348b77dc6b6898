"""The calls to a hub: a workspace's batches, and the list of robots."""

from __future__ import annotations

from google.protobuf.message import Message

from backtrail.api.grpc.codes import HUB
from backtrail.api.grpc.connection import Connection, Response
from backtrail.doors.access import checked_token
from backtrail.model.errors import AccessError, ConfigError, UsageError, WorkspaceError
from backtrail.model.hub_settings import Hub
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest, ExchangeFiringsResponse, GroupMember
from backtrail.model.v1.hub_pb2 import ListRobotsRequest, ListRobotsResponse, Robot, SyncRequest, SyncResponse
from backtrail.model.v1.service_pb2 import GetIncidentRequest, GetIncidentResponse
from backtrail.model.v1.upload_pb2 import UploadClipRequest, UploadClipResponse
from backtrail.workbench.paths import storable

# For a batch of a megabyte, on a slow link, behind other robots' batches.
SYNC_WAIT_S = 120.0
FIRINGS_WAIT_S = 10.0


class HubLine:
    """To the hub that backtrail.toml names. Its token is read anew each time that one is made."""

    def __init__(self, hub: Hub) -> None:
        if not hub.token:
            raise ConfigError(
                "[hub] in backtrail.toml has no `token`. Make one on the hub with "
                '`backtrail token create --role robot`, and name it: token = { file = "robot.token" }'
            )
        self._hub = hub
        try:
            token = checked_token(hub.token.reveal(), str(hub.token))
            self._connection = Connection(hub.address, token, hub.tls_ca, HUB)
        except UsageError as error:
            raise ConfigError(f"[hub] in backtrail.toml: {error}") from None

    def sync(self, request: SyncRequest) -> SyncResponse:
        return self._call("Sync", request, SyncResponse, SYNC_WAIT_S)

    def upload_clip(self, request: UploadClipRequest) -> UploadClipResponse:
        return self._call("UploadClip", request, UploadClipResponse, SYNC_WAIT_S)

    def exchange_firings(self, request: ExchangeFiringsRequest) -> ExchangeFiringsResponse:
        return self._call("ExchangeFirings", request, ExchangeFiringsResponse, FIRINGS_WAIT_S)

    def close(self) -> None:
        self._connection.close()

    def _call(self, method: str, request: Message, response: type[Response], wait_s: float) -> Response:
        """The hub's own words would be read as being about this machine."""
        try:
            return self._connection.call(method, request, response, wait_s)
        except AccessError as error:
            raise AccessError(f"{self._hub.token} holds a token that the hub refuses. {error}") from None
        except (ConfigError, WorkspaceError) as error:
            raise type(error)(f"The fault is on the hub, {self._hub.address}. {error}") from None


class HubCalls:
    _connection: Connection
    _timeout_s: float

    def group(self, incident_id: str) -> list[GroupMember]:
        """Of a hub: each robot's part in the incident's event, that of the robot that fired first."""
        request = GetIncidentRequest(id=storable(incident_id))
        return list(self._connection.call("GetIncident", request, GetIncidentResponse, self._timeout_s).group)

    def robots(self, robot_id: str = "") -> list[Robot]:
        """Of a hub: the robots that send to it, by id, each with its health."""
        request, found = ListRobotsRequest(robot_id=storable(robot_id)), list[Robot]()
        while True:
            page = self._connection.call("ListRobots", request, ListRobotsResponse, self._timeout_s)
            found += page.robots
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token
