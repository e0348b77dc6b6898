"""A kind's own request, as the request of a job."""

from __future__ import annotations

from google.protobuf.message import Message

from backtrail.model.errors import UsageError
from backtrail.model.v1.job_pb2 import JobRequest


def wrapped(request: Message) -> JobRequest:
    if isinstance(request, JobRequest):
        return request
    whole = JobRequest()
    for field in JobRequest.DESCRIPTOR.fields:
        if field.message_type is getattr(request, "DESCRIPTOR", None):
            getattr(whole, field.name).CopyFrom(request)
            return whole
    raise UsageError(f"A {type(request).__name__} is no request for a job. Give a JobRequest.")
