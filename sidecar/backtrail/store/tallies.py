"""Counts over the whole index. The database does the counting, so memory does not grow with the history."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, case, func, select

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.incident_pb2 import RESOLUTION_STATE_RESOLVED
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import occurrences, tables
from backtrail.store.indexing import HAS_VERSION_HOURS, NO_HOURS
from backtrail.store.scope import Conditions, Scope, linked_kinds
from backtrail.store.tables import storable

_traits, _spans = tables.traits.c, tables.spans.c
_IS_DATED = _traits.time_ns >= YEAR_2000_NS


def _count_where(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.sum(case((condition, 1), else_=0))


def _running(scope: Scope) -> Conditions:
    conditions = [_spans[name] == storable(value) for name in ("robot_id", "site") if (value := getattr(scope, name))]
    if scope.has_times:
        conditions.append(_spans.end_ns > max(scope.since_ns, 0))
    if scope.until_ns:
        conditions.append(_spans.at_ns < scope.until_ns)
    return conditions


def spans(connection: Connection, scope: Scope) -> Iterable[Sequence[Any]]:
    """Each robot's runs in the order of their starts."""
    names = ("tenant", "robot_id", "site", "policy_version", "is_blind", "at_ns", "end_ns", "duration_ns")
    query = select(*(_spans[name] for name in names)).where(*_running(scope))
    return connection.execute(query.order_by(*tables.spans.primary_key))


def latest_runs(connection: Connection, scope: Scope, most: int) -> list[Recording]:
    """Of those in which some detector was active."""
    keys = select(_spans.tenant, _spans.fingerprint).where(~_spans.is_blind, *_running(scope))
    found = connection.execute(keys.order_by(_spans.at_ns.desc()).limit(most)).all()
    return [occurrences.recording(connection, *key) for key in found]


def names(connection: Connection, column: str) -> list[str]:
    """Every kind, robot or site that an incident or a run has."""
    columns = [each[column] for each in (_traits, _spans) if column in each]
    return sorted({name for each in columns for name in connection.scalars(select(each).distinct()) if name})


def extent(connection: Connection, scope: Scope) -> tuple[int, int] | None:
    """The first and last date of any running or failure."""
    queries = (
        select(func.min(_spans.at_ns), func.max(_spans.end_ns)).where(_spans.end_ns > 0, *_running(scope)),
        select(func.min(_traits.time_ns), func.max(_traits.time_ns)).where(_IS_DATED, *scope.failures()),
    )
    times = [time_ns for query in queries for time_ns in connection.execute(query).one() if time_ns]
    if not times:
        return None
    return max(min(times), scope.since_ns), min(max(times), scope.until_ns - 1) if scope.until_ns else max(times)


def by_setting(connection: Connection, scope: Scope, origin_ns: int, period_ns: int) -> Iterable[Sequence[Any]]:
    """Site, version, kind and period (-1 for none), then the failures: all, with hours, with the version's.

    Last is the sum of `hour_share` over those with hours.
    """
    period = case((_IS_DATED, (_traits.time_ns - origin_ns) // period_ns), else_=-1).label("period")
    key = (_traits.site, _traits.policy_version, _traits.kind, period)
    counts = (func.count(), _count_where(_traits.rated != NO_HOURS), _count_where(_traits.rated == HAS_VERSION_HOURS))
    shares = func.sum(case((_traits.rated != NO_HOURS, _traits.hour_share), else_=0.0))
    return connection.execute(select(*key, *counts, shares).where(*scope.failures()).group_by(*key))


def by_robot(connection: Connection, scope: Scope) -> Iterable[Sequence[Any]]:
    """Each robot, then its failures: all, and those with hours. Within `by_setting`, a fleet would have a row a day."""
    query = select(_traits.robot_id, func.count(), _count_where(_traits.rated != NO_HOURS))
    return connection.execute(query.where(*scope.failures()).group_by(_traits.robot_id))


def by_later_kind(connection: Connection, scope: Scope) -> Iterable[Sequence[Any]]:
    """Each kind, then the failures that began as another and went on to it: all, and those with hours."""
    under = linked_kinds().distinct().subquery().c
    is_its_first = (_traits.id == under.linked_to, _traits.tenant == under.tenant, _traits.kind != under.kind)
    query = select(under.kind, func.count(), _count_where(_traits.rated != NO_HOURS))
    return connection.execute(query.where(*is_its_first, *scope.failures()).group_by(under.kind))


def by_standing(connection: Connection, scope: Scope) -> Iterable[Sequence[Any]]:
    """Pattern, why it is left out, state and class, then the count and the last `at_ns`."""
    key = (_traits.pattern, _traits.left_out, _traits.state, _traits.failure_class)
    query = select(*key, func.count(), func.max(_traits.at_ns)).where(*scope.incidents())
    # Most rows differ only in their pattern, by which they already lie in order, so those need no sorting.
    is_plain = and_(_traits.left_out == "", _traits.state == 0, _traits.failure_class == 0)
    plain = query.with_only_columns(_traits.pattern, *map(func.min, key[1:]), func.count(), func.max(_traits.at_ns))
    yield from connection.execute(plain.where(is_plain).group_by(_traits.pattern))
    yield from connection.execute(query.where(~is_plain).group_by(*key))


def pairs(connection: Connection, scope: Scope) -> dict[str, int]:
    """By policy version: how many ordered pairs of failures came in the same hour of one run."""
    crowded = (
        select(func.min(_traits.policy_version).label("version"), func.count().label("failures"))
        .where(_traits.rated != NO_HOURS, *scope.failures())
        .group_by(_traits.hour, _traits.fingerprint)
        .having(func.count() > 1)
    )
    version, failures = crowded.subquery().c
    query = select(version, func.sum(failures * (failures - 1))).group_by(version)
    return {row[0]: int(row[1]) for row in connection.execute(query)}


def failed_runs(connection: Connection, scope: Scope) -> int:
    query = select(func.count(_traits.fingerprint.distinct())).where(_traits.rated != NO_HOURS, *scope.failures())
    return connection.scalar(query) or 0


def of_tenant(connection: Connection, scope: Scope, tenant: str) -> int:
    # Adding nothing keeps SQLite from walking the table through its index of ids.
    return connection.scalar(select(func.count()).where(_traits.tenant.concat("") == tenant, *scope.failures())) or 0


def waits_ns(connection: Connection, scope: Scope) -> list[int]:
    """From each resolved failure to its fix, shortest first."""
    start_ns = case((_traits.at_ns < _traits.seen_ns, _traits.at_ns), else_=_traits.seen_ns)
    wait_ns = _traits.fixed_ns - start_ns
    query = select(wait_ns).where(_traits.state == RESOLUTION_STATE_RESOLVED, wait_ns >= 0, *scope.failures())
    return sorted(connection.scalars(query))


def firsts(connection: Connection, scope: Scope) -> int:
    """How many failures in the scope were the first of their pattern in the whole history."""
    first = select(_traits.pattern, func.min(_traits.at_ns).label("at_ns")).where(*Scope().failures())
    starts = first.group_by(_traits.pattern).subquery()
    is_first = (_traits.pattern == starts.c.pattern, _traits.at_ns == starts.c.at_ns)
    return connection.scalar(select(func.count(_traits.pattern.distinct())).where(*is_first, *scope.failures())) or 0
