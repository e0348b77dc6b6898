"""The routes of a hub."""

from __future__ import annotations

from backtrail.api.http.route import Route
from backtrail.model.v1 import hub_pb2

ROUTES = (
    Route(
        "GET",
        "/v1/robots",
        lambda call: call.sidecar.list_robots(call.message(hub_pb2.ListRobotsRequest)),
        "Health",
        "List a hub's robots",
        "Each with when it was last seen, its health and its topics' problems. A sidecar that is no hub has none.",
        takes=hub_pb2.ListRobotsRequest,
        gives=hub_pb2.ListRobotsResponse,
    ),
)
