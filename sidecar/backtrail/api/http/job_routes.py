"""The routes for jobs."""

from __future__ import annotations

from backtrail.api.http.clips import ClipResponse
from backtrail.api.http.route import Route
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.v1.value_pb2 import GetValueRequest, GetValueResponse
from backtrail.workbench.replays.job_calls import MAX_REQUEST_BYTES

_CODES = {200: "Done.", 404: "No job has that id."}

ROUTES = (
    Route(
        "GET",
        "/v1/value",
        lambda call: call.sidecar.jobs.value(call.message(GetValueRequest)),
        "Jobs",
        "Estimate an incident's decisions",
        "Their `q_proxy_return`, from the ensemble that a `distill` job made, or why it is not shown.",
        takes=GetValueRequest,
        gives=GetValueResponse,
        example={"incident_id": "3fa9"},
        codes={200: "Done.", 404: "No incident has that id."},
    ),
    Route(
        "POST",
        "/v1/job/start",
        lambda call: call.sidecar.jobs.start(call.message(pb.StartJobRequest)),
        "Jobs",
        "Start a job",
        "Answers at once. Ask `/v1/job` for its progress and its result.",
        takes=pb.StartJobRequest,
        gives=pb.StartJobResponse,
        example={"request": {"replay": {"incident_id": "3fa9", "leads": True}}},
        max_body_bytes=MAX_REQUEST_BYTES,
        lane="write",
    ),
    Route(
        "GET",
        "/v1/jobs",
        lambda call: call.sidecar.jobs.list(call.message(pb.ListJobsRequest)),
        "Jobs",
        "List jobs",
        "Newest first, without their results.",
        takes=pb.ListJobsRequest,
        gives=pb.ListJobsResponse,
    ),
    Route(
        "GET",
        "/v1/job",
        lambda call: call.sidecar.jobs.get(call.message(pb.GetJobRequest)),
        "Jobs",
        "Get a job",
        "Its state and progress, and once it is done its result and files.",
        takes=pb.GetJobRequest,
        gives=pb.GetJobResponse,
        example={"id": "7c1e"},
        codes=_CODES,
    ),
    Route(
        "GET",
        "/v1/job/file",
        lambda call: ClipResponse(call.sidecar.jobs.file(call.message(pb.DownloadJobFileRequest))),
        "Jobs",
        "Download a job's file",
        "`name` is one of the job's `files`.",
        takes=pb.DownloadJobFileRequest,
        media_types=("application/octet-stream",),
        example={"id": "7c1e", "name": "changed.mcap"},
        codes={200: "Done.", 404: "There is no such job or file."},
    ),
    Route(
        "POST",
        "/v1/job/cancel",
        lambda call: call.sidecar.jobs.cancel(call.message(pb.CancelJobRequest)),
        "Jobs",
        "Cancel a job",
        "It stops within a moment, and keeps what it has finished.",
        takes=pb.CancelJobRequest,
        gives=pb.CancelJobResponse,
        example={"id": "7c1e"},
        codes=_CODES,
        lane="write",
    ),
    Route(
        "POST",
        "/v1/job/resume",
        lambda call: call.sidecar.jobs.resume(call.message(pb.ResumeJobRequest)),
        "Jobs",
        "Resume a job",
        "Queues one that failed, was cancelled or was interrupted. What it had finished is not run again.",
        takes=pb.ResumeJobRequest,
        gives=pb.ResumeJobResponse,
        example={"id": "7c1e"},
        codes=_CODES,
        lane="write",
    ),
)
