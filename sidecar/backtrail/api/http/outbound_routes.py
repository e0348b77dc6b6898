"""The routes that alerts link to, and those that can reach other services."""

from __future__ import annotations

from starlette.responses import HTMLResponse, Response

from backtrail.api.http.route import Call, Route
from backtrail.model.v1 import alert_pb2, ask_pb2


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
        "/v1/ask",
        lambda call: call.sidecar.questions.ask(call.message(ask_pb2.AskRequest)),
        "Incidents",
        "Ask a question",
        "Answers from the history, with the language model of backtrail.toml. `answer` is empty unless all that it "
        "cites exists and was retrieved; `notes` then says why. With no model there are only `matches`.",
        takes=ask_pb2.AskRequest,
        gives=ask_pb2.AskResponse,
        example={"question": "Why does amr-07 keep stalling, and what fixed it last time?"},
        lane="outbound",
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
