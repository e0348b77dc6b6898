"""A job's life: its row, its folder, and the lock that says a living process drives it."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from backtrail.jobs import unit
from backtrail.jobs.job import CancelledError, Job, Watcher
from backtrail.jobs.journal import Journal
from backtrail.model.errors import BacktrailError, UsageError, WorkspaceError
from backtrail.model.job_settings import Jobs
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store import Store
from backtrail.store import jobs as rows

JOBS = "jobs"
_LOCK, _JOURNAL = ".lock", ".units"
# Someone who only looks at the lock holds it for a moment.
_LOCK_WAIT_S = 1.0

Work = Callable[[Job], pb.JobResult]


def new_row(request: pb.JobRequest, tenant: str, incident_id: str = "", *, served: bool = False) -> pb.Job:
    return pb.Job(
        id=os.urandom(rows.ID_LENGTH // 2).hex(),
        tenant_id=tenant,
        kind=request.WhichOneof("kind") or "",
        incident_id=incident_id,
        state=pb.JOB_STATE_QUEUED if served else pb.JOB_STATE_RUNNING,
        request=request,
        created_ns=time.time_ns(),
        served=served,
    )


def folder_of(workspace: Path, job_id: str) -> Path:
    return workspace / JOBS / job_id


@contextmanager
def holding(workspace: Path, job_id: str) -> Iterator[None]:
    """The right to drive a job, which ends with the block or with the process."""
    folder, deadline = folder_of(workspace, job_id), time.monotonic() + _LOCK_WAIT_S
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / _LOCK).open("ab")
    except OSError as error:
        raise WorkspaceError(f"Cannot write in {folder}: {error.strerror}. Fix that.") from None
    with file:
        while not _takes(file.fileno(), fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise UsageError(f"The job {job_id} is running. Wait for it, or cancel it.")
            time.sleep(0.02)
        yield


def is_driven(workspace: Path, job_id: str) -> bool:
    with suppress(OSError), (folder_of(workspace, job_id) / _LOCK).open("rb") as file:
        return not _takes(file.fileno(), fcntl.LOCK_SH)
    return False


def as_it_stands(store: Store, workspace: Path, row: pb.Job) -> pb.Job:
    """A driver that was killed could not say so in the row."""
    if row.state == pb.JOB_STATE_RUNNING and not is_driven(workspace, row.id):
        # It may have ended since the row was read.
        row = rows.find(store.database, row.id)
        if row.state == pb.JOB_STATE_RUNNING and not is_driven(workspace, row.id):
            row.state = pb.JOB_STATE_CANCELLED if row.cancelling else pb.JOB_STATE_INTERRUPTED
            row.cancelling = False
    return row


def cancel(store: Store, workspace: Path, row: pb.Job) -> pb.Job:
    """A running job stops within a moment. One that has ended is left as it is."""

    def change(stored: pb.Job) -> None:
        if stored.state == pb.JOB_STATE_RUNNING and is_driven(workspace, stored.id):
            stored.cancelling = True
        elif stored.state in rows.UNENDED:
            end(stored, pb.JOB_STATE_CANCELLED)

    return rows.change(store.database, row, change)


def reopen(row: pb.Job, *, served: bool) -> None:
    if row.state == pb.JOB_STATE_DONE:
        raise UsageError(f"The job {row.id} is done, so there is nothing to resume. `backtrail jobs show` has it.")
    row.state, row.served = pb.JOB_STATE_QUEUED if served else pb.JOB_STATE_RUNNING, served
    row.cancelling, row.error, row.error_type, row.ended_ns = False, "", "", 0


def end(row: pb.Job, state: pb.JobState, error: BaseException | None = None) -> None:
    row.state, row.ended_ns, row.cancelling = state, time.time_ns(), False
    if error:
        row.error, row.error_type = unit.cause(error).encode(errors="replace").decode(), unit.error_type(error)


def drive(
    store: Store,
    workspace: Path,
    row: pb.Job,
    work: Work,
    settings: Jobs,
    watcher: Watcher | None = None,
    allowed_folders: list[Path] | None = None,
) -> pb.Job:
    """Runs a stored job to its end, which the row that it returns tells. The caller is `holding` it."""
    folder = folder_of(workspace, row.id)
    row.attempts += 1
    try:
        with closing(Journal(folder / _JOURNAL)) as journal:
            row.result.CopyFrom(work(Job(row, store, workspace, folder, journal, settings, watcher, allowed_folders)))
        row.units_done = row.units
        end(row, pb.JOB_STATE_DONE)
    except CancelledError:
        end(row, pb.JOB_STATE_CANCELLED)
    except KeyboardInterrupt:
        end(row, pb.JOB_STATE_CANCELLED)
        raise
    except OSError as error:
        text = f"{error.filename or folder}: {error.strerror or error}. Check the path and its disk."
        end(row, pb.JOB_STATE_FAILED, WorkspaceError(text))
    except Exception as error:
        end(row, pb.JOB_STATE_FAILED, error)
        if not isinstance(error, BacktrailError):
            raise
    finally:
        rows.change(store.database, row, lambda stored: stored.CopyFrom(row))
    if row.state == pb.JOB_STATE_DONE:
        (folder / _JOURNAL).unlink(missing_ok=True)
    return row


def check_done(row: pb.Job) -> pb.Job:
    """Raises, as the error that it was, whatever kept a job from being done."""
    if row.state == pb.JOB_STATE_DONE:
        return row
    resume = f"`backtrail jobs resume {row.id}` goes on from there."
    if row.state != pb.JOB_STATE_FAILED:
        raise UsageError(f"The job was cancelled. {resume}")
    raise unit.error_of(row.error_type, f"{row.error}\nOnce that is mended, {resume}" if row.units_done else row.error)


def _takes(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
