"""Keeps the stored links as if every incident had been grouped at once, by regrouping only around what changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, select

from backtrail.model import events
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.events import Namespaces, Sighting
from backtrail.model.events.grouping import CASCADING
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import runs, tables
from backtrail.store.changes import Changes

# A firing's twins, and their rivals, lie well within this of it.
_MARGIN_NS = 20 * events.TWIN_NS
REACH_NS = events.LONGEST_NS + _MARGIN_NS
_LATEST_NS = 2**63 - 1

_COLUMNS = tables.incidents.c


def _queries(*conditions: ColumnElement[bool]) -> tuple[Select[Any], Select[Any]]:
    # A withdrawn one counts as a sort, as it may have been linked under one that stands.
    sorts = select(_COLUMNS.kind, _COLUMNS.rule, _COLUMNS.fingerprint, _COLUMNS.robot_id).where(*conditions).distinct()
    return sorts.limit(2), select(_COLUMNS.body).where(*conditions, ~_COLUMNS.withdrawn)


_OF_DATES = _queries(_COLUMNS.time_ns.between(bindparam("start"), bindparam("end")))
_, _OF_ROBOT = _queries(
    _COLUMNS.robot_id.in_([bindparam("robot"), ""]), _COLUMNS.time_ns.between(bindparam("start"), bindparam("end"))
)
# Every recording with no date has the same times. `+ 0` keeps the database from searching them all by time.
_OF_RECORDING = _queries(
    _COLUMNS.tenant == bindparam("tenant"),
    _COLUMNS.fingerprint == bindparam("fingerprint"),
    (_COLUMNS.time_ns + 0).between(bindparam("start"), bindparam("end")),
)
_RECORDING = select(tables.recordings.c.body).where(
    tables.recordings.c.tenant == bindparam("tenant"), tables.recordings.c.fingerprint == bindparam("fingerprint")
)


def relink(changes: Changes) -> dict[runs.Key, Incident]:
    """Call it after incidents were added, changed, withdrawn or written on. Returns those that it changed."""
    touched = select(_COLUMNS.tenant, _COLUMNS.fingerprint, _COLUMNS.time_ns)
    touched = touched.where(_COLUMNS.change > changes.first)
    return relink_around(changes, [(row[0], row[1], row[2]) for row in changes.connection.execute(touched)])


def catch_up(changes: Changes) -> None:
    """Gives the incidents of a store from before there were links theirs, and their summaries."""
    query, last = select(_COLUMNS.change, _COLUMNS.body).order_by(_COLUMNS.change).limit(runs.BATCH), 0
    while rows := changes.connection.execute(query.where(_COLUMNS.change.between(last + 1, changes.first))).all():
        changes.update(tables.incidents, [runs.revised_row(Incident.FromString(row.body)) for row in rows])
        last = rows[-1].change
    relink(changes)


def relink_around(
    changes: Changes, moments: Iterable[tuple[str, str, int]], robot_id: str = ""
) -> dict[runs.Key, Incident]:
    """Each moment is a tenant, a recording's fingerprint and a time. Naming their robot spares reading a fleet's."""
    clocks: dict[tuple[str, str] | None, list[int]] = defaultdict(list)
    for tenant, fingerprint, time_ns in moments:
        clocks[(tenant, fingerprint) if time_ns < YEAR_2000_NS else None].append(time_ns)
    reader = _Reader(changes.connection, robot_id)
    changed: dict[runs.Key, Incident] = {}
    for clock, times in clocks.items():
        for start_ns, end_ns in _stretches(sorted(times)):
            regrouped = _regrouped(reader, clock, start_ns - _MARGIN_NS, end_ns + _MARGIN_NS)
            fresh = [incident for event in regrouped for incident in events.linked(event)]
            for batch in runs.batches(fresh):
                changes.update(tables.incidents, [runs.revised_row(incident) for incident in batch])
            changed |= {runs.key_of(incident): incident for incident in fresh}
    return changed


def _stretches(times: list[int]) -> Iterator[tuple[int, int]]:
    start_ns = end_ns = times[0]
    for time_ns in times:
        # Reading through a short pause costs less than another query.
        if time_ns - end_ns > 10 * REACH_NS:
            yield start_ns, end_ns
            start_ns = time_ns
        end_ns = time_ns
    yield start_ns, end_ns


def _regrouped(reader: _Reader, clock: tuple[str, str] | None, start_ns: int, end_ns: int) -> list[list[Sighting]]:
    """One changed link can change the next, so it reads on until a whole event's length has stayed as it was."""
    while True:
        sightings = reader.between(clock, start_ns - REACH_NS - _MARGIN_NS, end_ns + 2 * REACH_NS)
        found = [e for e in events.grouped(sightings, start_ns) if e[0].time_ns >= start_ns - REACH_NS]
        moved = (
            each.time_ns
            for event in found
            for each in event
            if each.incident.linked_to != ("" if each is event[0] else event[0].id)
        )
        if not any(end_ns < time_ns <= end_ns + REACH_NS for time_ns in moved):
            return [event for event in found if event[0].time_ns <= end_ns + _MARGIN_NS]
        end_ns += max(end_ns - start_ns, REACH_NS)


def _links_of(incident: Incident) -> list[str]:
    return [incident.linked_to, *(other.id for other in incident.linked)]


class _Reader:
    def __init__(self, connection: Connection, robot_id: str) -> None:
        self._connection, self._robot_id = connection, robot_id
        self._namespaces: dict[tuple[str, str], Namespaces] = {}

    def between(self, clock: tuple[str, str] | None, start_ns: int, end_ns: int) -> list[Sighting]:
        """Empty when they are all one rule's in one recording, and of a kind that is then never linked."""
        bounds: dict[str, object] = {"start": max(start_ns, -_LATEST_NS), "end": min(end_ns, _LATEST_NS)}
        bounds |= {"tenant": clock[0], "fingerprint": clock[1]} if clock else {}
        if self._robot_id and not clock:
            own = self._read(_OF_ROBOT, bounds | {"robot": self._robot_id})
            ids = {"", *(each.id for each in own)}
            if all(each.robot == self._robot_id and ids.issuperset(_links_of(each.incident)) for each in own):
                return own
        sorts, bodies = _OF_RECORDING if clock else _OF_DATES
        kinds = self._connection.scalars(sorts, bounds).all()
        if len(kinds) < 2 and CASCADING not in kinds:
            return []
        return self._read(bodies, bounds)

    def _read(self, bodies: Select[Any], bounds: dict[str, object]) -> list[Sighting]:
        found = map(Incident.FromString, self._connection.scalars(bodies, bounds).all())
        return [events.sighting(each, self._of(each)) for each in found]

    def _of(self, incident: Incident) -> Namespaces:
        key = incident.identity.tenant_id, incident.origin.fingerprint
        if key not in self._namespaces:
            wanted = {"tenant": tables.storable(key[0]), "fingerprint": tables.storable(key[1])}
            body = self._connection.scalar(_RECORDING, wanted)
            self._namespaces[key] = Namespaces(None if body is None else Recording.FromString(body))
        return self._namespaces[key]
