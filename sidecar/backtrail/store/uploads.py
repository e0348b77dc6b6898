"""A robot's ledger of uploads, and where an incident says that its clip's copy is."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select

from backtrail.model.errors import NotFoundError
from backtrail.model.v1.incident_pb2 import Incident, Upload
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database

WAITING, STARTED, IN_BUCKET, DONE, LOST = "waiting", "started", "in bucket", "done", "lost"
_uploads, _incidents = tables.uploads.c, tables.incidents.c


class Entry(NamedTuple):
    tenant: str
    clip_id: str
    state: str = WAITING
    """One that has started is paid for. Of one in the bucket, the hub has yet to be told."""
    destination: str = ""
    """`to` under [uploads], as it then was."""
    sha256: str = ""
    location: str = ""
    multipart_id: str = ""
    problem: str = ""
    size_bytes: int = 0
    charged_bytes: int = 0
    """What it has taken of the budget, as of `charged_ns`."""
    charged_ns: int = 0
    at_ns: int = 0
    """When it last failed, or was lost."""


def entries(database: Database) -> dict[runs.Key, Entry]:
    with database.reading() as connection:
        return {(row.tenant, row.clip_id): Entry(*row) for row in connection.execute(select(tables.uploads))}


def save(database: Database, entry: Entry, upload: Upload | None = None) -> Entry:
    """With `upload`, the incident says so from the same moment, if it is still there."""
    with database.writing() as connection:
        if upload is not None and (incident := _incident(changes := Changes(connection), entry[:2])):
            incident.upload.CopyFrom(upload)
            runs.rewrite(changes, incident)
        connection.execute(tables.uploads.delete().filter_by(tenant=entry.tenant, clip_id=entry.clip_id))
        connection.execute(tables.uploads.insert(), entry._asdict())
    return entry


def forget_old(database: Database, before_ns: int) -> None:
    """Drops the entries of deleted incidents, once they count in no budget and no status."""
    standing = select(_incidents.id).where(_incidents.id == _uploads.clip_id, ~_incidents.deleted)
    with database.writing() as connection:
        is_old = (_uploads.charged_ns < before_ns) & (_uploads.at_ns < before_ns)
        connection.execute(tables.uploads.delete().where(is_old, ~standing.exists()))


def offer_again(connection: Connection) -> None:
    """For a hub that may have lost them. What it still has is not sent again."""
    done, in_bucket = tables.uploads.update().filter_by(state=DONE), _uploads.location.startswith("s3://")
    connection.execute(done.where(in_bucket), {"state": IN_BUCKET})
    connection.execute(done, {"state": WAITING})


def set_copy(database: Database, key: runs.Key, upload: Upload) -> None:
    """On a hub."""
    with database.writing() as connection:
        if (incident := _incident(changes := Changes(connection), key)) is None:
            raise NotFoundError(f"The incident {key[1]} has just been deleted.")
        if incident.upload != upload:
            incident.upload.CopyFrom(upload)
            incident.sender = incident.sender or incident.identity.robot_id
            runs.rewrite(changes, incident)


def tenants_of(database: Database, ids: Collection[str]) -> set[str]:
    with database.reading() as connection:
        queries = (select(_incidents.tenant).where(_incidents.id.in_(some)) for some in runs.batches(list(ids)))
        return {tenant for query in queries for tenant in connection.scalars(query)}


def _incident(changes: Changes, key: runs.Key) -> Incident | None:
    body = changes.connection.scalar(select(_incidents.body).filter_by(tenant=key[0], id=key[1], deleted=False))
    return None if body is None else Incident.FromString(body)
