"""The client's calls for jobs."""

from __future__ import annotations

import time
from collections.abc import Callable

from google.protobuf.message import Message

from backtrail.api.grpc.connection import Connection
from backtrail.model.errors import UnavailableError
from backtrail.model.job_states import UNENDED, check_done
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.v1.value_pb2 import GetValueRequest, GetValueResponse, ValueEstimate
from backtrail.workbench import paths
from backtrail.workbench.background import job_requests
from backtrail.workbench.paths import StrPath, storable

_ASK_EVERY_S = (0.05, 0.5)
# Long enough for a sidecar to restart, and take the job up again.
_PATIENCE_S = 60.0


class JobCalls:
    _connection: Connection
    _timeout_s: float

    def start_job(self, request: Message) -> pb.Job:
        """Returns at once. `request` is a `JobRequest`, or what goes in one."""
        given = pb.StartJobRequest(request=job_requests.wrapped(request))
        return self._connection.call("StartJob", given, pb.StartJobResponse, self._timeout_s).job

    def get_job(self, job_id: str) -> pb.Job:
        request = pb.GetJobRequest(id=storable(job_id))
        return self._connection.call("GetJob", request, pb.GetJobResponse, self._timeout_s).job

    def list_jobs(self, *, incident_id: str = "", kind: str = "", limit: int | None = None) -> list[pb.Job]:
        """Newest first, without their results."""
        request = job_requests.listing(incident_id, kind, limit)
        return list(self._connection.call("ListJobs", request, pb.ListJobsResponse, self._timeout_s).jobs)

    def cancel_job(self, job_id: str) -> pb.Job:
        request = pb.CancelJobRequest(id=storable(job_id))
        return self._connection.call("CancelJob", request, pb.CancelJobResponse, self._timeout_s).job

    def resume_job(self, job_id: str) -> pb.Job:
        request = pb.ResumeJobRequest(id=storable(job_id))
        return self._connection.call("ResumeJob", request, pb.ResumeJobResponse, self._timeout_s).job

    def wait_for_job(self, job_id: str, watcher: Callable[[pb.Job], None] | None = None) -> pb.Job:
        """The job once it is done. If it fails or is cancelled, that is raised. `watcher` sees it as it gets on."""
        pause_s, job, heard = _ASK_EVERY_S[0], self.get_job(job_id), time.monotonic()
        while job.state in UNENDED:
            if watcher:
                watcher(job)
            time.sleep(pause_s := min(pause_s * 1.3, _ASK_EVERY_S[1]))
            try:
                job, heard = self.get_job(job.id), time.monotonic()
            except UnavailableError:
                if time.monotonic() - heard > _PATIENCE_S:
                    raise
        return check_done(job)

    def value(self, incident_id: str) -> ValueEstimate:
        """As `backtrail.value`."""
        request = GetValueRequest(incident_id=storable(incident_id))
        return self._connection.call("GetValue", request, GetValueResponse, self._timeout_s).value

    def download_job_file(self, job_id: str, name: str, out: StrPath) -> None:
        """`name` is one of the job's `files`. It writes the whole file or nothing."""
        paths.check_output(out_file := paths.absolute(out), [])
        request = pb.DownloadJobFileRequest(id=storable(job_id), name=storable(name))
        chunks = self._connection.stream("DownloadJobFile", request, pb.DownloadJobFileResponse)
        try:
            paths.write_whole_bytes(out_file, (chunk.data for chunk in chunks))
        finally:
            chunks.cancel()
