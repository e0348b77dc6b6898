"""Deleting old incidents, together with the hours in which they came."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, bindparam, func, select

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import links, runs, tables
from backtrail.store.changes import Changes

_incidents, _recordings = tables.incidents.c, tables.recordings.c
# Of the tables that name an incident by `id` or `incident_id`, those that a deletion does not simply clear.
_NOT_CLEARED = ("incidents", "successes", "configs", "calibrations", "baselines", "clip_files")


def old_events(connection: Connection, before_ns: int) -> Iterator[runs.Key]:
    """The first incident of each event that began to be stored before then, and each withdrawn incident."""
    is_first = (_incidents.linked_to == "") | _incidents.withdrawn
    query = select(_incidents.tenant, _incidents.id).where(_incidents.stored_ns < before_ns, ~_incidents.deleted)
    for row in connection.execute(query.where(is_first).order_by(_incidents.time_ns)).all():
        yield row.tenant, row.id


def deletable(
    connection: Connection, firsts: Sequence[runs.Key], before_ns: int, held: Collection[runs.Key]
) -> list[Row[Any]]:
    """An event goes whole or stays whole: it stays while any of it is young, pinned, `held` or waits for its clip."""
    ids = [incident_id for _, incident_id in firsts]
    names = ("tenant", "id", "linked_to", "withdrawn", "stored_ns", "fingerprint", "time_ns", "body")
    query = select(*(_incidents[name] for name in names)).where(~_incidents.deleted)
    events: dict[runs.Key, list[Row[Any]]] = {key: [] for key in firsts}
    for row in connection.execute(query.where(_incidents.id.in_(ids))):
        if (row.withdrawn or not row.linked_to) and (row.tenant, row.id) in events:
            events[row.tenant, row.id].append(row)
    for row in connection.execute(query.where(_incidents.linked_to.in_(ids), ~_incidents.withdrawn)):
        if event := events.get((row.tenant, row.linked_to)):
            event.append(row)

    def stays(row: Row[Any]) -> bool:
        incident = Incident.FromString(row.body)
        return row.stored_ns >= before_ns or incident.pinned or incident.clip.pending or (row.tenant, row.id) in held

    return [row for event in events.values() if not any(map(stays, event)) for row in event]


def delete(changes: Changes, rows: Sequence[Row[Any]], before_ns: int) -> None:
    """Leaves of each a withdrawn row with only its id: watchers learn of it, and no stray clip brings it back."""
    if not rows:
        return
    blank: dict[str, Any] = dict.fromkeys(("fingerprint", "rule", "kind", "robot_id", "recording", "linked_to"), "")
    blank |= {"withdrawn": True, "deleted": True, "found_here": False, "status": 0, "excerpt": b""}
    stubs = ((row, Incident(id=row.id, identity=_tenant_of(row)).SerializeToString()) for row in rows)
    changes.update(tables.incidents, [{**blank, "tenant": r.tenant, "id": r.id, "body": body} for r, body in stubs])
    keys = [{"owner": row.tenant, "gone": row.id} for row in rows]
    for table, name in tables_of_incidents():
        matches = table.c.tenant == bindparam("owner"), table.c[name] == bindparam("gone")
        changes.connection.execute(table.delete().where(*matches), keys)
    latest: dict[runs.Key, int] = {}
    for row in (row for row in rows if not row.withdrawn):
        latest[row.tenant, row.fingerprint] = max(row.time_ns, latest.get((row.tenant, row.fingerprint), row.time_ns))
    for key, time_ns in latest.items():
        retire(changes, key, before_ns, time_ns)
    links.relink_around(changes, [(row.tenant, row.fingerprint, row.time_ns) for row in rows if not row.withdrawn])


def tables_of_incidents() -> Iterator[tuple[Table, str]]:
    """Found by their columns, so that a new table is cleared without anyone having to remember."""
    for table in tables.metadata.sorted_tables:
        name = next((name for name in ("incident_id", "id") if name in table.c), None)
        if name and table.name not in _NOT_CLEARED:
            yield table, name


def old_recordings(connection: Connection, before_ns: int) -> list[runs.Key]:
    """Those that still have hours to give up. Clean ones go as the others do, or rates would fall."""
    query = select(_recordings.tenant, _recordings.fingerprint).where(_recordings.stored_ns < before_ns)
    return [(row[0], row[1]) for row in connection.execute(query.where(~_recordings.retired))]


def retire(changes: Changes, key: runs.Key, before_ns: int, deleted_up_to_ns: int | None = None) -> None:
    """Takes a recording's hours out of the rates: all of a file's, and a live run's as far as they are old."""
    connection, where = changes.connection, {"tenant": key[0], "fingerprint": key[1]}
    row = connection.execute(select(_recordings.stored_ns, _recordings.body).filter_by(**where)).first()
    if row is None:
        return
    recording = Recording.FromString(row.body)
    had_ns = recording.counted_from_ns if recording.HasField("counted_from_ns") else None
    from_ns = recording.end_ns + 1
    if recording.format == "live" and recording.end_ns >= YEAR_2000_NS:
        started_ns = recording.end_ns - recording.duration_ns
        from_ns = min(from_ns, started_ns + max(before_ns - row.stored_ns, 0))
    from_ns = max(each for each in (from_ns, had_ns, deleted_up_to_ns and deleted_up_to_ns + 1) if each is not None)
    if from_ns == had_ns:
        return
    recording.counted_from_ns = from_ns
    is_retired = from_ns > recording.end_ns
    if is_retired:
        del recording.findings[:]
        recording.parameters.clear()
    body = recording.SerializeToString(deterministic=True)
    changes.update(tables.recordings, [{**where, "body": body, "retired": is_retired}])
    successes = tables.successes.delete().filter_by(**where)
    connection.execute(successes if is_retired else successes.where(tables.successes.c.time_ns < from_ns))
    runs.recount(
        changes, key, _incidents.time_ns < from_ns, *([] if had_ns is None else [_incidents.time_ns >= had_ns])
    )


def count_events(connection: Connection) -> int:
    query = select(func.count()).select_from(tables.incidents).where(_incidents.linked_to == "", ~_incidents.withdrawn)
    return connection.scalar(query) or 0


def _tenant_of(row: Row[Any]) -> dict[str, str]:
    return {"tenant_id": Incident.FromString(row.body).identity.tenant_id}
