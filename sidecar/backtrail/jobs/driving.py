"""A job's life: its row from first to last."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from backtrail.jobs import unit
from backtrail.jobs.files import folder_of, is_driven
from backtrail.jobs.job import CancelledError, Job, Watcher
from backtrail.jobs.journal import Journal
from backtrail.model.errors import BacktrailError, UsageError, WorkspaceError, type_name
from backtrail.model.job_settings import Jobs
from backtrail.model.job_states import UNENDED
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store import Store
from backtrail.store import jobs as rows

_JOURNAL = ".units"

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


def as_it_stands(store: Store, workspace: Path, row: pb.Job) -> pb.Job:
    """A driver that was killed could not say so in the row."""
    if row.state == pb.JOB_STATE_RUNNING and not is_driven(workspace, row.id):
        # It may have ended since the row was read.
        row = rows.find(store.database, row.id)
        if row.state == pb.JOB_STATE_RUNNING and not is_driven(workspace, row.id):
            left = pb.JOB_STATE_QUEUED if row.served else pb.JOB_STATE_INTERRUPTED
            row.state, row.cancelling = pb.JOB_STATE_CANCELLED if row.cancelling else left, False
    return row


def cancel(store: Store, workspace: Path, row: pb.Job) -> pb.Job:
    """A running job stops within a moment. One that has ended is left as it is."""

    def change(stored: pb.Job) -> None:
        if stored.state == pb.JOB_STATE_RUNNING and is_driven(workspace, stored.id):
            stored.cancelling = True
        elif stored.state in UNENDED:
            end(stored, pb.JOB_STATE_CANCELLED)

    return rows.change(store.database, row, change)


def reopen(row: pb.Job, *, served: bool) -> None:
    if row.state == pb.JOB_STATE_DONE:
        raise UsageError(f"The job {row.id} is done, so there is nothing to resume. `backtrail jobs show` has it.")
    row.state, row.served = pb.JOB_STATE_QUEUED if served else pb.JOB_STATE_RUNNING, served
    row.cancelling, row.error, row.error_type, row.ended_ns = False, "", "", 0
    row.stage, row.units_done, row.units = "", 0, 0


def end(row: pb.Job, state: pb.JobState, error: BaseException | None = None) -> None:
    row.state, row.ended_ns, row.cancelling = state, time.time_ns(), False
    if error:
        row.error, row.error_type = unit.cause(error).encode(errors="replace").decode(), type_name(error)


def drive(
    store: Store,
    workspace: Path,
    row: pb.Job,
    work: Work,
    settings: Jobs,
    watcher: Watcher | None = None,
) -> pb.Job:
    """Runs a stored job to its end, which the row that it returns tells. The caller is `holding` it."""
    folder = folder_of(workspace, row.id)
    seen = store.of_tenant(row.tenant_id) if row.confined else store
    row.attempts += 1
    try:
        if watcher:
            watcher(row)
        with closing(Journal(folder / _JOURNAL)) as journal:
            row.result.CopyFrom(work(Job(row, seen, workspace, folder, journal, settings, watcher)))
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
