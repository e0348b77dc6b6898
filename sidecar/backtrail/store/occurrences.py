"""What the index knows of one pattern: its incidents, fixes, places, and the runs before it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, case, exists, false, func, literal, or_, select, true, tuple_

from backtrail.model.v1.incident_pb2 import RESOLUTION_STATE_INVESTIGATING, RESOLUTION_STATE_RESOLVED, Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import runs, tables
from backtrail.store.indexing import HAS_VERSION_HOURS
from backtrail.store.scope import Scope

_traits, _spans = tables.traits.c, tables.spans.c
_MOST_POSITIONS = 1_000
_MOST_RUNS_BACK = 20_000


class Occurrence(NamedTuple):
    """The columns of `traits` by which a fix and a return are judged."""

    tenant: str
    id: str
    pattern: str
    at_ns: int
    seen_ns: int
    is_timed: bool
    policy_version: str
    fixed_ns: int
    fixed_in: str


_OCCURRENCE = select(*(_traits[name] for name in Occurrence._fields))


class Bar(NamedTuple):
    """What an incident must be to have happened in spite of a fix: on `version`, or later and on no old version."""

    fix: Occurrence
    version: str
    old_versions: Collection[str]

    def is_passed_by(self, other: Occurrence) -> bool:
        if other.id == self.fix.id:
            return False
        # What was stored before the fix cannot have happened after it, whatever its clock says.
        is_later = other.at_ns > max(self.fix.fixed_ns, self.fix.at_ns) and other.seen_ns > self.fix.fixed_ns
        is_on_version = bool(self.version) and other.policy_version == self.version
        return is_on_version or (other.is_timed and is_later and other.policy_version not in self.old_versions)


def returns(connection: Connection, bar: Bar, scope: Scope) -> tuple[int, runs.Key | None]:
    """How many failures pass the bar, and the first. It is `Bar.is_passed_by` as a query."""
    fix = bar.fix
    is_later = and_(_traits.at_ns > max(fix.fixed_ns, fix.at_ns), _traits.seen_ns > fix.fixed_ns, _traits.is_timed)
    is_on_version = _traits.policy_version == bar.version if bar.version else false()
    passes = or_(is_on_version, and_(is_later, _traits.policy_version.not_in(bar.old_versions)))
    conditions = [_traits.pattern == fix.pattern, _traits.id != fix.id, passes, *scope.failures()]
    count = connection.scalar(select(func.count()).where(*conditions)) or 0
    first = select(_traits.id).where(*conditions).order_by(_traits.at_ns, _traits.id).limit(1)
    return count, (fix.tenant, connection.execute(first).scalar_one()) if count else None


def occurrence(connection: Connection, incident: Incident) -> tuple[Occurrence, bool] | None:
    """With whether it counts as a failure."""
    tenant, incident_id = runs.key_of(incident)
    query = _OCCURRENCE.add_columns(_traits.left_out == "").where(_traits.tenant == tenant, _traits.id == incident_id)
    row = connection.execute(query).first()
    return None if row is None else (Occurrence(*row[:-1]), bool(row[-1]))


def earlier(connection: Connection, own: Occurrence) -> int:
    is_before = tuple_(_traits.at_ns, _traits.id) < tuple_(literal(own.at_ns), literal(own.id))
    return connection.scalar(select(func.count()).where(is_before, *Scope(pattern=own.pattern).failures())) or 0


def resolved(connection: Connection, pattern: str = "") -> Iterator[Occurrence]:
    """By pattern, and then by the time of the fix."""
    query = _OCCURRENCE.where(_traits.state == RESOLUTION_STATE_RESOLVED, *Scope(pattern=pattern).failures())
    return map(Occurrence._make, connection.execute(query.order_by(_traits.pattern, _traits.fixed_ns, _traits.id)))


def version_starts(connection: Connection) -> dict[str, int]:
    """When each policy version is first known to have run."""
    starts: dict[str, int] = {}
    # An incident adds something only where its run does not have its version.
    for columns, adds in ((_spans, true()), (_traits, _traits.rated != HAS_VERSION_HOURS)):
        query = select(columns.policy_version, func.min(columns.at_ns)).where(adds, columns.policy_version != "")
        for version, at_ns in connection.execute(query.group_by(columns.policy_version)):
            starts[version] = min(at_ns, starts.get(version, at_ns))
    return starts


def groups(connection: Connection, scope: Scope) -> Sequence[Sequence[Any]]:
    """The failures by robot, site and version."""
    key = (_traits.robot_id, _traits.site, _traits.policy_version)
    trusted = func.sum(case((_traits.is_trusted, 1), else_=0)).label("trusted")
    unresolved = func.sum(case((_traits.state <= RESOLUTION_STATE_INVESTIGATING, 1), else_=0)).label("unresolved")
    query = select(*key, func.count().label("incidents"), trusted, unresolved).where(*scope.failures())
    return connection.execute(query.group_by(*key)).all()


def ends(connection: Connection, scope: Scope) -> list[runs.Key]:
    """A pattern's first failure and its last."""
    query = select(_traits.tenant, _traits.id).where(*scope.failures()).limit(1)
    orders = ((_traits.at_ns, _traits.id), (_traits.at_ns.desc(), _traits.id.desc()))
    return [(row.tenant, row.id) for order in orders for row in connection.execute(query.order_by(*order))]


def positions(connection: Connection, scope: Scope) -> Sequence[Sequence[Any]]:
    """Site, frame, x, y and z of a pattern's latest failures that have them."""
    query = select(_traits.site, _traits.frame, _traits.x, _traits.y, _traits.z)
    query = query.where(_traits.frame.is_not(None), *scope.failures())
    return connection.execute(query.order_by(_traits.at_ns.desc(), _traits.id.desc()).limit(_MOST_POSITIONS)).all()


def good_runs(connection: Connection, incident: Incident, kind: str, most: int) -> tuple[list[Recording], bool]:
    """The same robot's latest runs before it with no failure of this kind, and whether dates gave that order."""
    tenant, incident_id = runs.key_of(incident)
    own = connection.execute(select(tables.traits).filter_by(tenant=tenant, id=incident_id)).first()
    if own is None:
        return [], True
    run = connection.execute(select(tables.spans).filter_by(tenant=tenant, fingerprint=own.fingerprint)).first()
    is_dated = bool(own.at_ns == own.time_ns)
    start_ns = run.at_ns if run else own.at_ns
    recent = (
        select(_spans.fingerprint, _spans.at_ns)
        .where(_spans.tenant == tenant, _spans.robot_id == own.robot_id, _spans.at_ns < start_ns)
        .where(_spans.duration_ns > 0, ~_spans.is_blind)
        .where(_spans.end_ns.between(1, own.at_ns) if is_dated else _spans.end_ns == 0)
        .order_by(_spans.at_ns.desc())
        .limit(_MOST_RUNS_BACK)
        .subquery()
    )
    columns = tables.incidents.c
    failed = exists().where(
        *(columns.tenant == tenant, columns.fingerprint == recent.c.fingerprint),
        *(_traits.tenant == tenant, _traits.id == columns.id, _traits.kind == tables.storable(kind)),
        _traits.left_out.in_(["", "linked"]),
    )
    query = select(recent.c.fingerprint).where(~failed).order_by(recent.c.at_ns.desc()).limit(most)
    found = (recording(connection, tenant, fingerprint) for fingerprint in connection.scalars(query).all())
    return list(found), is_dated


def recording(connection: Connection, tenant: str, fingerprint: str) -> Recording:
    """An empty one if it was never read here."""
    query = select(tables.recordings.c.body).filter_by(tenant=tenant, fingerprint=fingerprint)
    return Recording.FromString(connection.scalar(query) or b"")
