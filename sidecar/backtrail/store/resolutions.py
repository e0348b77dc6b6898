"""An incident's resolutions. Each is a row of its own, and a copy in the incident."""

from __future__ import annotations

from collections.abc import Callable

from sqlalchemy import Connection, select

from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.incident_pb2 import Incident, Resolution
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database

# Of one incident, which is sent whole on every change.
MAX_BYTES = 512 << 10


def append(database: Database, incident: Incident, revised: Callable[[Incident], Resolution | None]) -> Incident:
    """`revised` is given the incident as it stands, and gives its next resolution or none. No writer comes between."""
    tenant = runs.key_of(incident)[0]
    with database.writing() as connection:
        changes, stored = Changes(connection), _stored(connection, tenant, incident.id)
        if stored is None:
            raise NotFoundError(f"The incident {incident.id} has just been deleted. `backtrail list` shows the rest.")
        if (resolution := revised(stored)) is None:
            return stored
        _refuse_cycle(connection, tenant, resolution)
        if stored.HasField("resolution"):
            stored.earlier_resolutions.append(stored.resolution)
        stored.resolution.CopyFrom(resolution)
        if sum(each.ByteSize() for each in history(stored)) > MAX_BYTES:
            raise UsageError(
                f"The resolutions of {stored.id} would pass the limit of {MAX_BYTES >> 10} KiB, so nothing was added. "
                "Keep long text in a ticket, and link to it."
            )
        _insert(changes, stored, [resolution])
        changes.update(tables.incidents, [{**runs.revised_row(stored), "withdrawn": False}])
    return stored


def restore(changes: Changes, found: Incident) -> None:
    """For an incident from a clip or another workspace, whose body already holds its resolutions."""
    for resolution in history(found):
        resolution.incident_id = found.id
    _insert(changes, found, history(found))


def history(incident: Incident) -> list[Resolution]:
    return [*incident.earlier_resolutions, incident.resolution] if incident.HasField("resolution") else []


def original(connection: Connection, incident: Incident) -> Incident:
    """Where its duplicates end: itself, if it is none or its original is gone."""
    tenant, passed = runs.key_of(incident)[0], {incident.id}
    while (next_id := incident.resolution.duplicate_of) and next_id not in passed:
        passed.add(next_id)
        incident = _stored(connection, tenant, next_id) or incident
    return incident


def _refuse_cycle(connection: Connection, tenant: str, resolution: Resolution) -> None:
    passed, next_id = {resolution.incident_id}, resolution.duplicate_of
    while next_id and next_id not in passed:
        passed.add(next_id)
        next_id = (_stored(connection, tenant, next_id) or Incident()).resolution.duplicate_of
    if next_id == resolution.incident_id:
        raise UsageError(
            f"{resolution.duplicate_of} is already a duplicate of {next_id}, so the two would point at each other. "
            f"Reopen it first: backtrail resolve {resolution.duplicate_of} --state open"
        )


def _stored(connection: Connection, tenant: str, incident_id: str) -> Incident | None:
    body = connection.scalar(select(tables.incidents.c.body).filter_by(tenant=tenant, id=incident_id))
    return Incident.FromString(body) if body else None


def _insert(changes: Changes, incident: Incident, resolutions: list[Resolution]) -> None:
    key = {"tenant": runs.key_of(incident)[0], "incident_id": incident.id}
    rows = [{**key, "body": each.SerializeToString(deterministic=True)} for each in resolutions]
    changes.insert(tables.resolutions, rows)
