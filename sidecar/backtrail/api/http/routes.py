"""The table of routes. The app, the OpenAPI document and the docs page are all made from it."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from google.protobuf.message import Message
from starlette.responses import HTMLResponse, RedirectResponse, Response

from backtrail.api.http import (
    alertmanager,
    clips,
    docs_page,
    hub_routes,
    job_routes,
    memory_routes,
    metrics,
    openapi,
    outbound_routes,
    review_routes,
    storage_routes,
    token_routes,
    training_routes,
)
from backtrail.api.http.route import JSON, PROTOBUF, Call, Route
from backtrail.doors import bodies
from backtrail.model.v1 import service_pb2 as service
from backtrail.workbench.printing import json_line

_LARGE_BYTES = 4 * 1024 * 1024


def _json(document: Any) -> Response:
    return Response(json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n", media_type=JSON)


def _save(call: Call) -> Response:
    request = call.message(service.SaveRequest)
    response = call.sidecar.save(request)
    incident, clip = response.incident, response.incident.clip
    compatible = {
        "session_id": incident.id,
        "label": request.label or None,
        "duration_s": (clip.end_ns - clip.start_ns) / 1e9,
        "path": clip.path,
        "clip_url": f"/v1/incidents/{incident.id}/clip.mcap",
    }
    return _json(compatible | json.loads(json_line(response)))


def _report_outcome(call: Call) -> Message:
    return call.sidecar.report_outcome(call.message(service.ReportOutcomeRequest))


def _alertmanager(call: Call) -> Response:
    return _json(call.alerts.receive(bodies.json_object(call.body)))


def _push(call: Call) -> Message:
    return call.sidecar.push(call.message(service.PushRequest))


def _list_incidents(call: Call) -> Message:
    return call.sidecar.list_incidents(call.message(service.ListIncidentsRequest))


def _get_incident(call: Call) -> Message:
    request = call.message(service.GetIncidentRequest)
    request.id = call.incident_id
    return call.sidecar.get_incident(request)


def _clip(call: Call) -> Response:
    return clips.ClipResponse(call.sidecar.clip_file(call.incident_id))


def _status(call: Call) -> Message:
    return call.sidecar.status()


def _health(call: Call) -> Response:
    return _json({"ok": True, "robot_id": call.sidecar.status().robot_id})


def _metrics(call: Call) -> Response:
    text = metrics.exposition(call.sidecar.status(), with_process=call.sidecar.caller.tenant is None)
    return Response(text, media_type=metrics.MEDIA_TYPE)


def _openapi(call: Call) -> Response:
    return _json(openapi.document(call.routes, call.needs_token))


def _docs(call: Call) -> Response:
    origin = f"{call.request.scope['scheme']}://{call.request.headers.get('host', 'localhost')}"
    page = docs_page.render(openapi.document(call.routes, call.needs_token), origin)
    return HTMLResponse(page, headers={"Content-Security-Policy": docs_page.POLICY})


def _home(_call: Call) -> Response:
    return RedirectResponse("docs", 302)


def _property(kind: Any, description: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **more}


_NO_INCIDENT = {404: "No incident has that id."}
_TEXTS = {"additionalProperties": {"type": "string"}}
_ALERT = {
    "status": {"type": "string", "enum": ["firing", "resolved"]},
    "labels": _property("object", "`alertname` is the outcome's kind, and the rest go in its note.", **_TEXTS),
    "annotations": _property("object", "`summary`, else `description`, begins the note.", **_TEXTS),
    "startsAt": {"type": "string", "format": "date-time"},
}
_CLIP = Route(
    "GET",
    "/v1/incidents/{id}/clip",
    _clip,
    "Incidents",
    "Download a clip",
    "The incident's MCAP file. `HEAD` and `Range` work, so a download can resume and a viewer can seek.",
    media_types=(clips.MEDIA_TYPE,),
    codes={
        200: "The whole clip.",
        206: "The range that was asked for.",
        404: "No incident has that id, or it has no clip.",
        416: "The range is outside the clip.",
        503: "The clip is pending. Try again after `Retry-After` seconds.",
    },
)

ROUTES = (
    Route(
        "POST",
        "/sessions/save",
        _save,
        "Capture",
        "Save a clip now",
        "Makes an incident of kind `manual` around this moment, and answers at once: its clip is pending until the "
        "post-roll has passed. The body is optional. Scripts written for MissionDebug can call it.",
        takes=service.SaveRequest,
        gives=service.SaveResponse,
        gives_also={
            "session_id": _property("string", "The incident's id."),
            "label": _property(["string", "null"], "As it was given."),
            "duration_s": _property("number", "The length of the clip's window."),
            "path": _property("string", "The clip's file. Empty while it is pending."),
            "clip_url": _property("string", "Where this sidecar serves the clip."),
        },
        example={"label": "swerved at dock 3"},
        body_is_optional=True,
        lane="write",
    ),
    Route(
        "POST",
        "/v1/outcomes",
        _report_outcome,
        "Capture",
        "Report an outcome",
        "Attributes something that has already happened, and answers once it is stored. With no `time_ns` it happened "
        "now. The same kind and time twice is one incident. A success or a heartbeat gives no incident.",
        takes=service.ReportOutcomeRequest,
        gives=service.ReportOutcomeResponse,
        example={"outcome": {"kind": "collision", "note": "clipped a pallet"}},
        lane="write",
    ),
    Route(
        "POST",
        "/v1/alertmanager",
        _alertmanager,
        "Capture",
        "Receive Alertmanager's webhook",
        "Each firing alert becomes one reported outcome, however often it is sent. It is timed at `startsAt` if that "
        f"is within the last {alertmanager.RECENT_S} s, else now. Resolved alerts are ignored.",
        takes_also={
            "version": {"type": "string", "enum": ["4"]},
            "alerts": {"type": "array", "items": {"type": "object", "properties": _ALERT}},
        },
        gives_also={
            "incident_ids": _property("array", "Of the reported and repeated alerts.", items={"type": "string"}),
            "reported": _property("integer", "Firing alerts that were new."),
            "repeated": _property("integer", "Firing alerts that had been reported before."),
            "resolved": _property("integer", "Alerts that have ended."),
            "skipped": _property("integer", f"Firing alerts past the group's newest {alertmanager.MAX_ALERTS}."),
        },
        example={"version": "4", "alerts": [{"status": "firing", "labels": {"alertname": "MotorHot"}}]},
        max_body_bytes=_LARGE_BYTES,
        too_large="Set max_alerts in Alertmanager's webhook_config.",
        lane="write",
    ),
    Route(
        "POST",
        "/v1/push",
        _push,
        "Capture",
        "Push messages, steps and outcomes",
        f"Takes one batch, as JSON or as `{PROTOBUF}`, and answers in kind. With a `sender_id` and a rising "
        "`sequence`, resending is harmless. What cannot be taken is counted in `dropped`, and `problems` says why.",
        takes=service.PushRequest,
        gives=service.PushResponse,
        media_types=(JSON, PROTOBUF),
        example={"messages": [{"topic": "/gripper", "json": '{"force": 12.5}'}]},
        max_body_bytes=_LARGE_BYTES,
        too_large="Split the batch.",
        lane="push",
    ),
    Route(
        "GET",
        "/v1/incidents",
        _list_incidents,
        "Incidents",
        "List incidents",
        "Newest first, 100 to a page unless `page_size` says up to 1,000. Send `next_page_token` back as `page_token` "
        "for the next. `recording` is any part of a path, and `until_ns` is exclusive.",
        takes=service.ListIncidentsRequest,
        gives=service.ListIncidentsResponse,
        example={"status": "needs_review", "page_size": 10},
    ),
    Route(
        "GET",
        "/v1/incidents/{id}",
        _get_incident,
        "Incidents",
        "Get an incident",
        "With its ranked leads and their reasons. `with_excerpt=true` adds the numbers of its window.",
        takes=service.GetIncidentRequest,
        gives=service.GetIncidentResponse,
        codes={200: "Done.", **_NO_INCIDENT},
    ),
    _CLIP,
    replace(
        _CLIP,
        path="/v1/incidents/{id}/clip.mcap",
        summary="Open a clip in Foxglove",
        description="The same file, for Foxglove's Remote file connection, which takes the format from the URL's end.",
    ),
    *review_routes.ROUTES,
    *storage_routes.ROUTES,
    *memory_routes.ROUTES,
    *training_routes.ROUTES,
    *outbound_routes.ROUTES,
    *token_routes.ROUTES,
    *hub_routes.ROUTES,
    *job_routes.ROUTES,
    Route(
        "GET",
        "/v1/status",
        _status,
        "Health",
        "Get the status",
        "The bridge, the ring, every counter, and each topic's rate, age and problems.",
        gives=service.GetStatusResponse,
    ),
    Route(
        "GET",
        "/healthz",
        _health,
        "Health",
        "Check that it is alive",
        "Says that the sidecar answers. A lost bridge or a full disk shows in `/v1/status`, not here.",
        gives_also={"ok": {"type": "boolean"}, "robot_id": {"type": "string"}},
    ),
    Route(
        "GET",
        "/metrics",
        _metrics,
        "Health",
        "Scrape metrics",
        "The status in Prometheus's text format, with the process's CPU time and memory.",
        media_types=("text/plain",),
    ),
    Route("GET", "/openapi.json", _openapi, "Reference", "Get the OpenAPI document"),
    Route("GET", "/docs", _docs, "Reference", "Read the docs page", media_types=("text/html",)),
    Route("GET", "/", _home, "Reference", "Go to the docs page", media_types=(), codes={302: "To `/docs`."}),
)
