"""The clip files seen in the workspace, and how what they hold joins what is stored."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Config
from backtrail.store import remarks, runs, tables
from backtrail.store.changes import Changes


class ClipFile(NamedTuple):
    path: str
    stamp: str
    """Differs whenever the file has changed."""
    incident_id: str = ""
    """Empty for a record of the agent's, which is no clip."""
    problem: str = ""
    """Why it is not a whole clip. Such a file has no incident."""
    tenant: str = ""


def seen(connection: Connection, incident_id: str | None) -> list[ClipFile]:
    query = select(tables.clip_files).order_by(tables.clip_files.c.path)
    if incident_id is not None:
        query = query.where(tables.clip_files.c.incident_id == incident_id)
    return [ClipFile(*row) for row in connection.execute(query)]


def forget(connection: Connection, paths: Collection[str]) -> None:
    if paths:
        statement = tables.clip_files.delete().where(tables.clip_files.c.path == bindparam("gone"))
        connection.execute(statement, [{"gone": path} for path in paths])


def note(connection: Connection, file: ClipFile) -> None:
    forget(connection, [file.path])
    connection.execute(tables.clip_files.insert(), file._asdict())


def save(changes: Changes, file: ClipFile, found: Incident, excerpt: bytes, config: Config) -> None:
    connection, columns = changes.connection, tables.incidents.c
    tenant, incident_id = runs.key_of(found)
    note(connection, file._replace(tenant=tenant))
    if connection.scalar(select(columns.deleted).where(columns.tenant == tenant, columns.id == incident_id)):
        return
    known = select(tables.configs.c.id).where(tables.configs.c.tenant == tenant, tables.configs.c.id == config.id)
    if connection.scalar(known) is None:
        runs.save_config(changes, tenant, config)

    body = connection.scalar(select(columns.body).where(columns.tenant == tenant, columns.id == incident_id))
    stored = None if body is None else Incident.FromString(body)
    if stored is None or stored.clip.pending:
        runs.save_incidents(changes, found.origin.fingerprint, [(found, excerpt)], is_clip=False, found_here=False)
        if stored is None and (found.reviews or found.notes or found.HasField("resolution")):
            remarks.restore(changes, found)
    elif stored.clip.path not in {other.path for other in seen(connection, incident_id)} and _fits(found, stored):
        claimed = {} if _has_same_window(found, stored) else {"found_here": False}
        stored.clip.CopyFrom(found.clip)
        changes.update(tables.incidents, [{**runs.revised_row(stored), **claimed}])


def _fits(found: Incident, stored: Incident) -> bool:
    """False for a clip from before a rerun that changed the window."""
    return _has_same_window(found, stored) or found.origin == stored.origin


def _has_same_window(found: Incident, stored: Incident) -> bool:
    return (found.clip.start_ns, found.clip.end_ns) == (stored.clip.start_ns, stored.clip.end_ns)
