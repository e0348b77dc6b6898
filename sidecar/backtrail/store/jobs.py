"""The rows of jobs. They belong to one workspace and are never synced, so they have no change numbers."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, select

from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.job_states import UNENDED
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store.database import Database
from backtrail.store.tables import jobs, storable

ID_LENGTH = 12
_WHOLE = (jobs.c.body, jobs.c.result)
_COPIED = ("kind", "incident_id", "state", "served", "cancelling", "created_ns")


def add(database: Database, job: pb.Job) -> None:
    with database.writing() as connection:
        connection.execute(jobs.insert(), {"tenant": storable(job.tenant_id), "id": job.id, **_columns(job)})


def find(database: Database, id_or_prefix: str) -> pb.Job:
    prefix, found = id_or_prefix.strip().lower(), []
    if re.fullmatch(f"[0-9a-f]{{1,{ID_LENGTH}}}", prefix):
        matches = jobs.c.id.between(prefix.ljust(ID_LENGTH, "0"), prefix.ljust(ID_LENGTH, "f"))
        with database.reading() as connection:
            found = [_whole(row) for row in connection.execute(select(*_WHOLE).where(matches).limit(2))]
    if not found:
        raise NotFoundError(f"The workspace has no job {id_or_prefix[:80]!r}. `backtrail jobs` shows the ids.")
    if len(found) > 1:
        raise UsageError(f"Several jobs start with {prefix!r}. Give more of the id.")
    return found[0]


def newest(database: Database, limit: int | None, *, incident_id: str = "", kind: str = "") -> list[pb.Job]:
    """Without their results."""
    given = ((jobs.c.incident_id, incident_id), (jobs.c.kind, kind))
    query = select(jobs.c.body).where(*(column == storable(value) for column, value in given if value))
    with database.reading() as connection:
        bodies = connection.scalars(query.order_by(jobs.c.created_ns.desc(), jobs.c.id).limit(limit))
        return [pb.Job.FromString(body) for body in bodies]


def ids(database: Database) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(jobs.c.id)))


def served(database: Database) -> list[pb.Job]:
    """Those that a sidecar has yet to finish, oldest first."""
    query = select(jobs.c.body).where(jobs.c.state.in_(UNENDED), jobs.c.served).order_by(jobs.c.created_ns)
    with database.reading() as connection:
        return [pb.Job.FromString(body) for body in connection.scalars(query)]


def change(database: Database, job: pb.Job, edit: Callable[[pb.Job], None]) -> pb.Job:
    """Passes the stored row through `edit`. No other writer comes between."""
    with database.writing() as connection:
        row = connection.execute(select(*_WHOLE).where(*_key(job)).with_for_update()).first()
        if row is None:
            raise NotFoundError(f"The job {job.id} was deleted. Start it again.")
        edit(stored := _whole(row))
        connection.execute(jobs.update().where(*_key(job)), _columns(stored))
    return stored


def save_progress(database: Database, job: pb.Job) -> None:
    def edit(stored: pb.Job) -> None:
        stored.stage, stored.units_done, stored.units = job.stage, job.units_done, job.units
        stored.attempts = job.attempts

    change(database, job, edit)


def is_cancelling(database: Database, job: pb.Job) -> bool:
    """Also when its row has gone."""
    with database.reading() as connection:
        return connection.scalar(select(jobs.c.cancelling).where(*_key(job))) is not False


def delete(database: Database, job: pb.Job) -> None:
    with database.writing() as connection:
        connection.execute(jobs.delete().where(*_key(job)))


def _key(job: pb.Job) -> tuple[ColumnElement[bool], ...]:
    return jobs.c.id == job.id, jobs.c.tenant == storable(job.tenant_id)


def _whole(row: Any) -> pb.Job:
    job = pb.Job.FromString(row.body)
    if row.result:
        job.result.ParseFromString(row.result)
    return job


def _columns(job: pb.Job) -> dict[str, Any]:
    body = pb.Job()
    body.CopyFrom(job)
    body.ClearField("result")
    copied = {name: getattr(job, name) for name in _COPIED}
    return {**copied, "body": body.SerializeToString(), "result": job.result.SerializeToString()}
