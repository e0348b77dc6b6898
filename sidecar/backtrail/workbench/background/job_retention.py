"""Jobs' share of retention. Their files can be made again, so they get only the room that clips leave."""

from __future__ import annotations

import time
from pathlib import Path

from backtrail.jobs import files
from backtrail.model.retention_settings import Retention
from backtrail.model.v1.retention_pb2 import SweepResponse
from backtrail.store import Store
from backtrail.store import jobs as rows

# A sidecar at its cap would otherwise remove a replay's files before anyone had looked at them.
SPARE_NS = 3600 * 10**9


def job_bytes(store: Store, workspace: Path) -> int:
    return sum(files.size(files.folder_of(workspace, job_id)) for job_id in rows.ids(store.database))


def sweep(
    store: Store,
    workspace: Path,
    limits: Retention,
    clip_bytes: int,
    response: SweepResponse,
    *,
    spares_new: bool,
) -> None:
    """Oldest first. A job that is running, or waits in a sidecar's queue, is left alone."""
    if not response.dry_run:
        response.freed_bytes += remove_orphans(store, workspace)
    found = rows.newest(store.database, None)[::-1]
    sizes = {job.id: files.size(files.folder_of(workspace, job.id)) for job in found}
    excess = clip_bytes + sum(sizes.values()) - limits.max_disk if limits.max_disk else 0
    waiting, now_ns = {job.id for job in rows.served(store.database)}, time.time_ns()
    for job in found:
        age_ns, folder = now_ns - (job.ended_ns or job.created_ns), files.folder_of(workspace, job.id)
        is_deleted = 0 < limits.delete_after < age_ns
        is_over = excess > 0 and not (spares_new and age_ns < SPARE_NS)
        if not (is_deleted or (sizes[job.id] and (is_over or 0 < limits.cold_after < age_ns))) or job.id in waiting:
            continue
        with files.unless_driven(folder) as is_free:
            if not is_free:
                continue
            if not response.dry_run:
                files.remove(folder, with_lock=is_deleted)
                if is_deleted:
                    rows.delete(store.database, job)
        excess -= sizes[job.id]
        response.jobs_swept += 1
        response.freed_bytes += sizes[job.id]


def remove_orphans(store: Store, workspace: Path) -> int:
    """The folders of jobs whose rows went with their incident or tenant. `store` is every tenant's. Gives the bytes."""
    freed = 0
    for job_id in files.job_ids(workspace) - set(rows.ids(store.database)):
        with files.unless_driven(folder := files.folder_of(workspace, job_id)) as is_free:
            if is_free and job_id not in rows.ids(store.database):
                freed += files.size(folder)
                files.remove(folder)
    return freed
