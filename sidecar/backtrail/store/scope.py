"""Which part of the indexed history a question is about."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Select, select, tuple_

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.incident_pb2 import RESOLUTION_STATE_OPEN, FailureClass, ResolutionState
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import tables
from backtrail.store.tables import storable

Conditions = list[ColumnElement[bool]]
PATTERN_ID_LENGTH = 12

_traits = tables.traits.c


@dataclass(frozen=True)
class Scope:
    """Zero and empty text are no bound."""

    since_ns: int = 0
    until_ns: int = 0
    robot_id: str = ""
    site: str = ""
    kind: str = ""
    pattern: str = ""

    @property
    def has_times(self) -> bool:
        return bool(self.since_ns or self.until_ns)

    def incidents(self) -> Conditions:
        names = ("robot_id", "site", "pattern")
        conditions = [_traits[name] == storable(value) for name in names if (value := getattr(self, name))]
        if self.kind:
            # As in `list`, an event has the kind of each of its incidents.
            under = linked_kinds().subquery().c
            firsts = select(under.tenant, under.linked_to).where(under.kind == storable(self.kind))
            # Adding nothing keeps the database from looking each one up, which would undo the order of the rows.
            has_one = tuple_(_traits.tenant.concat(""), _traits.id.concat("")).in_(firsts)
            conditions.append((_traits.kind == storable(self.kind)) | has_one)
        if self.has_times:
            # A time since boot is not before any date.
            conditions.append(_traits.time_ns >= max(self.since_ns, YEAR_2000_NS))
        if self.until_ns:
            conditions.append(_traits.time_ns < self.until_ns)
        return conditions

    def failures(self) -> Conditions:
        return [_traits.left_out == "", *self.incidents()]


def linked_kinds() -> Select[tuple[str, str, str]]:
    """Of each incident that is not its event's first: the tenant, the first one's id, and its own kind."""
    columns = tables.incidents.alias("under").c
    return select(columns.tenant, columns.linked_to, columns.kind).where(columns.linked_to > "", ~columns.withdrawn)


def whole_pattern_id(connection: Connection, given: str) -> str:
    prefix = given.strip().lower()
    found: list[str] = []
    if re.fullmatch(f"[0-9a-f]{{1,{PATTERN_ID_LENGTH}}}", prefix):
        starts_so = _traits.pattern.between(prefix, prefix.ljust(PATTERN_ID_LENGTH, "f"))
        found += connection.scalars(select(_traits.pattern).where(starts_so).distinct().limit(2))
    if not found:
        raise NotFoundError(f"No incident has the pattern {given[:60]!r}. `backtrail stats` shows the patterns' ids.")
    if len(found) > 1:
        raise UsageError(f"Several patterns start with {prefix!r}, such as {' and '.join(found)}. Give more of the id.")
    return found[0]


def needs_index(request: ListIncidentsRequest) -> bool:
    return bool(request.resolution or request.failure_class or request.pattern_id or request.site)


def listed(connection: Connection, request: ListIncidentsRequest) -> Conditions:
    """The conditions on `incidents` that only the index can check. It must have caught up."""
    if not needs_index(request):
        return []
    for name, enum in (("resolution", ResolutionState), ("failure_class", FailureClass)):
        if (number := getattr(request, name)) not in enum.values():
            raise UsageError(f"{number} is no {name}. Give one of {', '.join(enum.keys()[1:])}.")
    pattern = request.pattern_id and whole_pattern_id(connection, request.pattern_id)
    conditions = Scope(site=request.site, pattern=pattern).incidents()
    if request.resolution:
        is_open = request.resolution == RESOLUTION_STATE_OPEN
        conditions.append(_traits.state.in_([request.resolution, *([0] if is_open else [])]))
    if request.failure_class:
        conditions.append(_traits.failure_class == request.failure_class)
    # Adding nothing keeps the database from reading every such incident, only to sort them.
    return [tables.incidents.c.id.concat("").in_(select(_traits.id).where(*conditions))]
