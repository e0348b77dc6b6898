"""The requests about jobs, from a caller's arguments."""

from __future__ import annotations

from google.protobuf.message import Message

from backtrail.model.errors import UsageError
from backtrail.model.v1.job_pb2 import JobRequest, ListJobsRequest
from backtrail.workbench.paths import storable

MAX_LISTED = 1000


def wrapped(request: Message) -> JobRequest:
    if isinstance(request, JobRequest):
        return request
    whole = JobRequest()
    for field in JobRequest.DESCRIPTOR.fields:
        if field.message_type is getattr(request, "DESCRIPTOR", None):
            getattr(whole, field.name).CopyFrom(request)
            return whole
    raise UsageError(f"A {type(request).__name__} is no request for a job. Give a JobRequest.")


def listing(incident_id: str = "", kind: str = "", limit: int | None = None) -> ListJobsRequest:
    if limit is not None:
        check_limit(limit)
    return ListJobsRequest(incident_id=storable(incident_id), kind=storable(kind), limit=limit)


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_LISTED:
        raise UsageError(f"The limit is {limit:,}. Give 1 to {MAX_LISTED:,}.")
