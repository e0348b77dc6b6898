"""The routes that alerts link to, and those that can reach other services."""

from __future__ import annotations

from starlette.responses import HTMLResponse, Response

from backtrail.api.http.route import Call, Route
from backtrail.model.v1 import alert_pb2


def _report(call: Call) -> Response:
    return HTMLResponse(call.sidecar.report(call.incident_id))


ROUTES = (
    Route(
        "GET",
        "/v1/incidents/{id}/report",
        _report,
        "Incidents",
        "Read an incident's report",
        "One page with its account, plot and leads. Alerts link to it.",
        media_types=("text/html",),
        codes={200: "Done.", 404: "No incident has that id."},
    ),
    Route(
        "POST",
        "/v1/alerts/send",
        lambda call: call.sidecar.alerter.send(call.message(alert_pb2.SendAlertsRequest)),
        "Health",
        "Test or retry alerts",
        "`test` sends a test alert to each target of backtrail.toml, or to the one named. `retry` sends what was "
        "given up. A target that did not take it has a `problem`.",
        takes=alert_pb2.SendAlertsRequest,
        gives=alert_pb2.SendAlertsResponse,
        example={"retry": True},
        lane="outbound",
    ),
)
