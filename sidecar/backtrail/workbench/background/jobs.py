"""Running, listing, cancelling and resuming a workspace's jobs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from google.protobuf.message import Message

from backtrail.jobs import driving, files, pools
from backtrail.jobs.job import Job, Watcher
from backtrail.model.errors import UsageError
from backtrail.model.job_settings import MAX_WORKERS, Jobs, is_scheduler
from backtrail.model.job_states import check_done
from backtrail.model.settings import load_settings
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store import Store
from backtrail.store import jobs as rows
from backtrail.workbench import paths
from backtrail.workbench.background.job_requests import check_limit, wrapped
from backtrail.workbench.paths import StrPath

# By the field of JobRequest, the module in `workbench` that has `work(job, request) -> result`. It may also have
# `check(store, workspace, request)`, which refuses a request before there is a job.
KINDS = {
    "backfill": "attribution.backfilling",
    "replay": "replays.replaying",
    "scan": "replays.scanning",
    "gate": "replays.gating",
    "distill": "replays.distilling",
}
# Their requests hold paths, so a sidecar takes none.
OWNERS_KINDS = ("backfill",)
LISTED = 50


def run(
    request: Message,
    *,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
) -> pb.Job:
    """Starts a job and drives it here until it is done. If it fails, its error is raised.

    `request` is a `JobRequest`, or what goes in one.
    """
    with _opened(workspace) as (store, folder):
        settings = settings_of(folder, workers, scheduler)
        row = admitted(store, folder, wrapped(request))
        return whole(store, folder, check_done(begin(store, folder, row, work, settings, watcher)).id)


def begin(
    store: Store, folder: Path, row: pb.Job, doing: driving.Work, settings: Jobs, watcher: Watcher | None = None
) -> pb.Job:
    with files.holding(folder, row):
        rows.add(store.database, row)
        return driving.drive(store, folder, row, doing, settings, watcher)


def resume(
    job_id: str,
    *,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
) -> pb.Job:
    """As `run`, for a job that failed, was cancelled or was interrupted. Its finished units are not run again."""
    with _opened(workspace) as (store, folder):
        settings = settings_of(folder, workers, scheduler)
        row = go_on(store, folder, rows.find(store.database, job_id), work, settings, watcher)
        return whole(store, folder, check_done(row).id)


def go_on(
    store: Store, folder: Path, row: pb.Job, doing: driving.Work, settings: Jobs, watcher: Watcher | None = None
) -> pb.Job:
    with files.holding(folder, row):
        row = rows.change(store.database, row, lambda stored: driving.reopen(stored, served=False))
        return driving.drive(store, folder, row, doing, settings, watcher)


def get(job_id: str, *, workspace: StrPath | None = None) -> pb.Job:
    with _opened(workspace) as (store, folder):
        return whole(store, folder, job_id)


def list_jobs(request: pb.ListJobsRequest, *, workspace: StrPath | None = None) -> list[pb.Job]:
    with _opened(workspace) as (store, folder):
        return listed(store, folder, request)


def cancel(job_id: str, *, workspace: StrPath | None = None) -> pb.Job:
    with _opened(workspace) as (store, folder):
        return driving.cancel(store, folder, rows.find(store.database, job_id))


def whole(store: Store, folder: Path, job_id: str) -> pb.Job:
    row = driving.as_it_stands(store, folder, rows.find(store.database, job_id))
    row.files.extend(files.results(files.folder_of(folder, row.id)) if row.state == pb.JOB_STATE_DONE else ())
    return row


def listed(store: Store, folder: Path, request: pb.ListJobsRequest) -> list[pb.Job]:
    if request.kind and request.kind not in KINDS:
        raise UsageError(f"{request.kind[:80]!r} is no kind of job. The kinds are {', '.join(sorted(KINDS))}.")
    check_limit(request.limit or LISTED)
    incident_id = request.incident_id and store.incident(request.incident_id).id
    found = rows.newest(store.database, request.limit or LISTED, incident_id=incident_id, kind=request.kind)
    return [driving.as_it_stands(store, folder, row) for row in found]


def admitted(store: Store, folder: Path, request: pb.JobRequest, *, served: bool = False) -> pb.Job:
    """The row for a request. One with an `incident_id` gets the whole id, and the job that incident's tenant."""
    if not (kind := request.WhichOneof("kind")):
        raise UsageError(f"The request names no kind of job. Set one of {', '.join(sorted(KINDS))}.")
    row = driving.new_row(request, "", served=served)
    inner = getattr(row.request, kind)
    if getattr(inner, "incident_id", ""):
        incident = store.incident(inner.incident_id)
        row.tenant_id, row.incident_id, inner.incident_id = incident.identity.tenant_id, incident.id, incident.id
    if check := getattr(import_module(f"backtrail.workbench.{KINDS[kind]}"), "check", None):
        check(store, folder, inner)
    return row


def work(job: Job) -> pb.JobResult:
    if not (kind := job.request.WhichOneof("kind")):
        raise UsageError(f"The job {job.id} is of a kind that this release does not know. Upgrade Backtrail.")
    result = import_module(f"backtrail.workbench.{KINDS[kind]}").work(job, getattr(job.request, kind))
    return pb.JobResult(**{kind: result})


def settings_of(folder: Path, workers: int | None = None, scheduler: str | None = None) -> Jobs:
    """The workspace's, with the flags' in their place."""
    settings = load_settings(folder).jobs
    if workers is not None and scheduler is not None:
        raise UsageError("A cluster has its own workers. Drop --workers or --scheduler.")
    if workers is not None:
        if not 1 <= workers <= MAX_WORKERS:
            raise UsageError(f"--workers is {workers}. Give 1 to {MAX_WORKERS}.")
        settings = replace(settings, workers=workers, scheduler="")
    if scheduler is not None:
        if not is_scheduler(scheduler):
            raise UsageError(
                f"--scheduler is {scheduler[:80]!r}. Give a Dask scheduler's address, as in tcp://host:8786."
            )
        settings = replace(settings, workers=None, scheduler=scheduler)
    pools.check(settings)
    return settings


@contextmanager
def _opened(workspace: StrPath | None) -> Iterator[tuple[Store, Path]]:
    folder = paths.workspace_folder(workspace)
    # A workspace that has settings may run a job before it has a recording.
    with Store.open(folder, create=(folder / "backtrail.toml").exists()) as store:
        yield store, folder
