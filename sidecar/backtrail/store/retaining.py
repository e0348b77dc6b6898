"""What retention asks of the store: pins, letting clips go, and deleting in short transactions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from backtrail.model.errors import NotFoundError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import forgetting, runs, sending, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database

_columns = tables.incidents.c


class Owner(NamedTuple):
    """The incident that a clip belongs to."""

    incident: Incident
    is_pinned: bool
    """It, or another of its event."""
    is_deleted: bool
    found_here: bool


class Retainer:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pin(self, incident: Incident, is_pinned: bool) -> Incident:
        """Pins or unpins its whole event, and returns it as now stored."""
        tenant, incident_id = runs.key_of(incident)
        with self._database.writing() as connection:
            changes, own = Changes(connection), _owners(connection, [incident_id]).get(incident_id)
            if own is None or own.is_deleted:
                raise NotFoundError(f"The incident {incident_id} has just been deleted.")
            first = own.incident.linked_to or incident_id
            query = select(_columns.body).where(_columns.tenant == tenant, ~_columns.withdrawn)
            query = query.where((_columns.id == first) | (_columns.linked_to == first))
            event = [each for each in map(Incident.FromString, connection.scalars(query)) if each.pinned != is_pinned]
            for each in (own.incident, *event):
                each.pinned = is_pinned
            changes.update(tables.incidents, [runs.revised_row(each) for each in event])
        return own.incident

    def owners(self, ids: Collection[str]) -> dict[str, Owner]:
        with self._database.reading() as connection:
            return _owners(connection, ids)

    def count_events(self) -> int:
        with self._database.reading() as connection:
            return forgetting.count_events(connection)

    def let_go(self, clips: Mapping[str, tuple[str, str]]) -> set[str]:
        """Takes each clip's path with its incident's id and a sentence. Returns the paths that may now be removed."""
        with self._database.writing() as connection:
            changes, owners = Changes(connection), _owners(connection, {each for each, _ in clips.values()})
            free = {path for path, (each, _) in clips.items() if each in owners and not owners[each].is_pinned}
            rows = []
            for path in free:
                incident = owners[clips[path][0]].incident
                if incident.clip.path == path:
                    incident.clip.path, incident.clip.removed = "", True
                    incident.clip.missing.append(clips[path][1])
                    rows.append(runs.revised_row(incident))
            changes.update(tables.incidents, rows)
        return free

    def delete_old(
        self, before_ns: int, *, dry_run: bool, go_on: Callable[[], None], has_hub: bool = False
    ) -> Iterator[tuple[str, bool]]:
        """Yields each deleted id, with whether it was an event's first. Each batch is a transaction of its own."""
        with self._database.reading() as connection:
            held = sending.refusals(connection) if has_hub else {}
            if has_hub and (since_ns := sending.waiting_since_ns(connection)) is not None:
                # Nothing goes that the hub lacks, nor the hours in which it came.
                before_ns = min(before_ns, since_ns)
            firsts = list(forgetting.old_events(connection, before_ns))
            recordings = forgetting.old_recordings(connection, before_ns)
        for batch in runs.batches(firsts):
            go_on()
            with self._database.reading() as connection:
                rows = forgetting.deletable(connection, batch, before_ns, held)
            if rows and not dry_run:
                with self._database.writing() as connection:
                    changes = Changes(connection)
                    rows = forgetting.deletable(connection, batch, before_ns, held)
                    forgetting.delete(changes, rows, before_ns)
            yield from ((row.id, not (row.linked_to or row.withdrawn)) for row in rows)
        for batch in () if dry_run else runs.batches(recordings):
            go_on()
            with self._database.writing() as connection:
                changes = Changes(connection)
                for key in batch:
                    forgetting.retire(changes, key, before_ns)


def _owners(connection: Connection, ids: Collection[str]) -> dict[str, Owner]:
    owners = _read(connection, ids)
    related = {other for own in owners.values() for other in _related(own.incident)} - owners.keys()
    pinned = {key for key, each in (owners | _read(connection, related)).items() if each.is_pinned}
    return {key: own._replace(is_pinned=bool(pinned & {key, *_related(own.incident)})) for key, own in owners.items()}


def _related(incident: Incident) -> list[str]:
    return [incident.linked_to] if incident.linked_to else [other.id for other in incident.linked]


def _read(connection: Connection, ids: Collection[str]) -> dict[str, Owner]:
    query, owners = select(_columns.deleted, _columns.found_here, _columns.body), {}
    for batch in runs.batches(list(ids)):
        for row in connection.execute(query.where(_columns.id.in_(batch))):
            incident = Incident.FromString(row.body)
            owners[incident.id] = Owner(incident, incident.pinned, row.deleted, row.found_here)
    return owners
