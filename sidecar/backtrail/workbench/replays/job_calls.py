"""What a sidecar's callers may ask about jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from backtrail.jobs import driving, files
from backtrail.model.errors import AccessError, UnavailableError, UsageError
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.v1.value_pb2 import GetValueRequest, GetValueResponse
from backtrail.store import Store
from backtrail.store import jobs as rows
from backtrail.workbench.background import jobs
from backtrail.workbench.replays import valuing

MAX_WAITING = 100
MAX_REQUEST_BYTES = 1 << 20


@dataclass(frozen=True)
class JobCalls:
    store: Store
    workspace: Path
    wake: Callable[[], None]
    tenant: str | None = None
    """The caller's, of which `store` is then the part. None for the owner."""

    def start(self, request: pb.StartJobRequest) -> pb.StartJobResponse:
        if request.ByteSize() > MAX_REQUEST_BYTES:
            raise UsageError("The request is over 1 MiB, which no job's is. Send less.")
        self._admit(request.request.WhichOneof("kind") or "")
        row = jobs.admitted(self.store, self.workspace, request.request, served=True)
        if self.tenant is not None:
            row.tenant_id, row.confined = self.tenant, True
        rows.add(self.store.database, row)
        self.wake()
        return pb.StartJobResponse(job=row)

    def get(self, request: pb.GetJobRequest) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=jobs.whole(self.store, self.workspace, request.id))

    def list(self, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        return pb.ListJobsResponse(jobs=jobs.listed(self.store, self.workspace, request))

    def cancel(self, request: pb.CancelJobRequest) -> pb.CancelJobResponse:
        return pb.CancelJobResponse(job=driving.cancel(self.store, self.workspace, self._find(request.id)))

    def resume(self, request: pb.ResumeJobRequest) -> pb.ResumeJobResponse:
        """One that is waiting or running is left as it is, so a caller may try twice."""
        row = self._find(request.id)
        self._admit(row.kind)

        def reopen(stored: pb.Job) -> None:
            if not (stored.state == pb.JOB_STATE_RUNNING and files.is_driven(self.workspace, stored.id)):
                driving.reopen(stored, served=True)
                stored.confined |= self.tenant is not None

        row = rows.change(self.store.database, row, reopen)
        self.wake()
        return pb.ResumeJobResponse(job=row)

    def file(self, request: pb.DownloadJobFileRequest) -> Path:
        return files.named(files.folder_of(self.workspace, self._find(request.id).id), request.name)

    def download(self, request: pb.DownloadJobFileRequest) -> Iterator[pb.DownloadJobFileResponse]:
        return (pb.DownloadJobFileResponse(data=piece) for piece in files.pieces(self.file(request)))

    def value(self, request: GetValueRequest) -> GetValueResponse:
        """An ensemble is a job's result."""
        return valuing.answer(self.store, self.workspace, request)

    def _find(self, job_id: str) -> pb.Job:
        return rows.find(self.store.database, job_id)

    def _admit(self, kind: str) -> None:
        if kind in jobs.OWNERS_KINDS:
            raise AccessError(f"A {kind} reads paths of the sidecar's machine. Run it there, without --server.")
        if len(rows.served(self.store.database)) >= MAX_WAITING:
            raise UnavailableError(f"{MAX_WAITING} jobs are waiting already. Cancel some, or try again later.")
