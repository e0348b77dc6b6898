"""What a row of the table of routes holds, and what its function is handed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import Response

from backtrail.api.http.alertmanager import Alerts
from backtrail.doors import bodies
from backtrail.workbench.printing import json_line
from backtrail.workbench.sidecar import Sidecar

JSON = "application/json"
PROTOBUF = "application/x-protobuf"
ZIP = "application/zip"

_M = TypeVar("_M", bound=Message)


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    answer: Callable[[Call], Message | Response]
    group: str
    summary: str
    description: str = ""
    takes: type[Message] | None = None
    """The body of a POST, or the query of a GET."""
    gives: type[Message] | None = None
    takes_also: Mapping[str, Any] = field(default_factory=dict)
    """JSON Schema properties for what the contract does not define, because another tool does."""
    gives_also: Mapping[str, Any] = field(default_factory=dict)
    media_types: tuple[str, ...] = (JSON,)
    takes_file: str = ""
    """The media type of a POST whose body is a file."""
    example: Mapping[str, Any] = field(default_factory=dict)
    body_is_optional: bool = False
    codes: Mapping[int, str] = field(default_factory=lambda: {200: "Done."})
    max_body_bytes: int = 64 * 1024
    too_large: str = "Send less."
    lane: Literal["read", "write", "push", "history", "outbound", "bundle", "training", "revoke"] = "read"

    @property
    def methods(self) -> tuple[str, ...]:
        return ("GET", "HEAD") if self.method == "GET" else (self.method,)


@dataclass(frozen=True)
class Call:
    sidecar: Sidecar
    alerts: Alerts
    routes: Sequence[Route]
    needs_token: bool
    route: Route
    request: Request
    incident_id: str
    body: bytearray

    def message(self, kind: type[_M]) -> _M:
        """The query of a GET, or the body of a POST."""
        if self.route.method == "GET":
            return bodies.from_query(self.request.query_params.multi_items(), kind)
        if self.request.scope["query_string"]:
            raise bodies.query_on_post(self.route.path)
        return bodies.from_protobuf(self.body, kind) if self._is_protobuf() else bodies.from_json(self.body, kind)

    def answer(self) -> Response:
        result = self.route.answer(self)
        if isinstance(result, Response):
            return result
        if self._is_protobuf():
            return Response(result.SerializeToString(), media_type=PROTOBUF)
        return Response(json_line(result) + "\n", media_type=JSON)

    def _is_protobuf(self) -> bool:
        media_type = self.request.headers.get("content-type", "").partition(";")[0].strip().lower()
        return PROTOBUF in self.route.media_types and media_type in (PROTOBUF, "application/protobuf")
