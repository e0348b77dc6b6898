"""The routes by which people add reviews and notes."""

from __future__ import annotations

from backtrail.api.http.route import Route
from backtrail.model.v1 import service_pb2 as service

_CODES = {200: "Done.", 404: "No incident has that id."}
# Room for the longest note with every character escaped.
_MAX_BODY_BYTES = 256 * 1024

ROUTES = (
    Route(
        "POST",
        "/v1/reviews",
        lambda call: call.sidecar.add_review(call.message(service.AddReviewRequest)),
        "Reviews",
        "Review an incident",
        "Appends a verdict, which becomes the incident's status. `STATUS_CONFIRMED` takes a `topic` and a `time_ns`, "
        "or `outside_software`; `STATUS_EXCLUDED` takes neither. The sidecar sets the time and what was replaced.",
        takes=service.AddReviewRequest,
        gives=service.AddReviewResponse,
        example={"review": {"incident_id": "3fa9", "verdict": "STATUS_CONFIRMED", "outside_software": True}},
        codes=_CODES,
        max_body_bytes=_MAX_BODY_BYTES,
        lane="write",
    ),
    Route(
        "POST",
        "/v1/notes",
        lambda call: call.sidecar.add_note(call.message(service.AddNoteRequest)),
        "Reviews",
        "Write a note",
        "Appends a note on a moment of an incident. With no `time_ns` that is the outcome.",
        takes=service.AddNoteRequest,
        gives=service.AddNoteResponse,
        example={"note": {"incident_id": "3fa9", "text": "wet floor"}},
        codes=_CODES,
        max_body_bytes=_MAX_BODY_BYTES,
        lane="write",
    ),
)
