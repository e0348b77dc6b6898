"""The services that a viewer may call. Each is a use case of the sidecar, with protobuf's JSON in and out."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf.message import Message

from backtrail.doors import bodies
from backtrail.model.errors import NotFoundError, PolicyMismatchError, UsageError
from backtrail.model.v1 import bundle_pb2 as bundles
from backtrail.model.v1 import job_pb2 as jobs
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.model.v1 import retention_pb2 as retention
from backtrail.model.v1 import service_pb2 as api
from backtrail.model.v1 import viewer_pb2 as viewer
from backtrail.model.v1.ask_pb2 import AskRequest, AskResponse
from backtrail.model.v1.hub_pb2 import ListRobotsRequest, ListRobotsResponse
from backtrail.model.v1.value_pb2 import GetValueRequest, GetValueResponse, ValueEstimate
from backtrail.viewers.foxglove import protocol
from backtrail.viewers.foxglove.schemas import json_schema
from backtrail.workbench.sidecar import Sidecar


@dataclass(frozen=True)
class Service:
    name: str
    request: type[Message]
    response: type[Message]
    answer: Callable[[Sidecar, Any], Message] | None
    """None for `play`, which acts on the viewer that calls."""


def _value(sidecar: Sidecar, request: GetValueRequest) -> GetValueResponse:
    """A viewer's refusal has no type, and Lichtblick would keep its reason from the panel."""
    try:
        return sidecar.jobs.value(request)
    except PolicyMismatchError as error:
        return GetValueResponse(value=ValueEstimate(why_not_shown=str(error)))


SERVICES = (
    Service("catch_up", viewer.CatchUpRequest, viewer.CatchUpResponse, Sidecar.catch_up),
    Service("get_incident", api.GetIncidentRequest, api.GetIncidentResponse, Sidecar.get_incident),
    Service("review", api.AddReviewRequest, api.AddReviewResponse, Sidecar.add_review),
    Service("note", api.AddNoteRequest, api.AddNoteResponse, Sidecar.add_note),
    Service("save", api.SaveRequest, api.SaveResponse, Sidecar.save),
    Service("status", api.GetStatusRequest, api.GetStatusResponse, lambda sidecar, _request: sidecar.status()),
    Service("play", viewer.PlayRequest, viewer.PlayResponse, None),
    Service("resolve", memory.ResolveRequest, memory.ResolveResponse, Sidecar.resolve),
    Service("similar", memory.FindSimilarRequest, memory.FindSimilarResponse, Sidecar.find_similar),
    Service("stats", memory.GetStatsRequest, memory.GetStatsResponse, Sidecar.get_stats),
    Service("pin", retention.PinRequest, retention.PinResponse, lambda sidecar, request: sidecar.sweeper.pin(request)),
    Service(
        "disk",
        retention.GetDiskUseRequest,
        retention.GetDiskUseResponse,
        lambda sidecar, request: sidecar.sweeper.disk_use(request),
    ),
    Service(
        "bundle",
        bundles.DownloadBundleRequest,
        bundles.DownloadBundleResponse,
        lambda sidecar, request: sidecar.bundler.whole(request),
    ),
    Service("ask", AskRequest, AskResponse, lambda sidecar, request: sidecar.questions.poll(request)),
    Service("robots", ListRobotsRequest, ListRobotsResponse, Sidecar.list_robots),
    Service("start_job", jobs.StartJobRequest, jobs.StartJobResponse, lambda sidecar, given: sidecar.jobs.start(given)),
    Service("get_job", jobs.GetJobRequest, jobs.GetJobResponse, lambda sidecar, given: sidecar.jobs.get(given)),
    Service("list_jobs", jobs.ListJobsRequest, jobs.ListJobsResponse, lambda sidecar, given: sidecar.jobs.list(given)),
    Service(
        "cancel_job", jobs.CancelJobRequest, jobs.CancelJobResponse, lambda sidecar, given: sidecar.jobs.cancel(given)
    ),
    Service(
        "resume_job", jobs.ResumeJobRequest, jobs.ResumeJobResponse, lambda sidecar, given: sidecar.jobs.resume(given)
    ),
    Service("value", GetValueRequest, GetValueResponse, _value),
)


@cache
def advertisement() -> str:
    return protocol.advertise_services(
        [
            {
                "id": number,
                "name": f"/backtrail/{service.name}",
                "type": bodies.descriptor_of(service.request).full_name.removesuffix("Request"),
                "request": _described(service.request),
                "response": _described(service.response),
            }
            for number, service in enumerate(SERVICES, 1)
        ]
    )


def _described(kind: type[Message]) -> dict[str, str]:
    descriptor = bodies.descriptor_of(kind)
    schema = json.dumps(json_schema(descriptor), separators=(",", ":"))
    return {"encoding": "json", "schemaName": descriptor.full_name, "schemaEncoding": "jsonschema", "schema": schema}


def read(call: protocol.Call) -> tuple[Service, Message]:
    if not 1 <= call.service_id <= len(SERVICES):
        raise NotFoundError(f"There is no service {call.service_id}. The robot's own services are not offered.")
    if call.encoding != b"json":
        raise UsageError("Backtrail's services take JSON. Call them with the encoding json.")
    service = SERVICES[call.service_id - 1]
    return service, bodies.from_json(call.body, service.request)
