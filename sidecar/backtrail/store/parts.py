"""What a reading of part of a recording may change, and the moments that were suggested in it."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, select

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording, RecordingPart
from backtrail.store import tables
from backtrail.store.changes import Changes
from backtrail.store.tables import storable


def with_earlier_readings(connection: Connection, tenant: str, recording: Recording) -> Recording:
    """A part never replaces the whole. Parts join, and time that was read twice counts once."""
    columns = tables.recordings.c
    query = select(columns.body).where(columns.tenant == tenant, columns.fingerprint == recording.fingerprint)
    if not recording.parts or (body := connection.scalar(query)) is None:
        return recording
    stored = Recording.FromString(body)
    if not stored.parts:
        return stored
    parts: list[RecordingPart] = []
    for part in sorted([*stored.parts, *recording.parts], key=lambda part: part.start_ns):
        if parts and part.start_ns <= parts[-1].end_ns:
            parts[-1].end_ns = max(parts[-1].end_ns, part.end_ns)
        else:
            parts.append(RecordingPart(start_ns=part.start_ns, end_ns=part.end_ns))
    joined = Recording()
    joined.CopyFrom(recording)
    del joined.parts[:]
    joined.parts.extend(parts)
    joined.start_ns, joined.end_ns = parts[0].start_ns, parts[-1].end_ns
    # A stretch may hold a jump of the clock, which is no running time.
    read_ns = stored.duration_ns + recording.duration_ns
    joined.duration_ns = min(read_ns, sum(part.end_ns - part.start_ns for part in parts))
    return joined


def suggested(connection: Connection, tenant: str, fingerprint: str) -> list[Incident]:
    """The standing incidents of a recording that began as suggestions, confirmed ones too."""
    bodies = connection.scalars(select(tables.incidents.c.body).where(*_reported_in(tenant, fingerprint)))
    return [incident for incident in map(Incident.FromString, bodies) if incident.reported.suggested]


def withdraw_suggestions(changes: Changes, tenant: str, fingerprint: str, ids: Collection[str]) -> None:
    """Hides those that no person has written on."""
    gone = [
        {"tenant": tenant, "id": incident.id, "withdrawn": True}
        for incident in suggested(changes.connection, tenant, fingerprint)
        if incident.id in ids
        and not (incident.reviews or incident.notes or incident.pinned or incident.HasField("resolution"))
    ]
    changes.update(tables.incidents, gone)


def _reported_in(tenant: str, fingerprint: str) -> tuple[ColumnElement[bool], ...]:
    columns = tables.incidents.c
    ours = columns.tenant == storable(tenant), columns.fingerprint == fingerprint
    return (*ours, ~columns.withdrawn, columns.rule.startswith("reported:"))
