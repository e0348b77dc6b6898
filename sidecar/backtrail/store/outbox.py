"""The outbox: what each alert target is owed, and the one message that is on its way there."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, case, exists, func, select

from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import runs, tables
from backtrail.store.database import Database

# New but not wanted as it stands; owed; refused for good; in a message; that, and no longer open; told so.
HELD, WAITING, FAILED, SENT, OVER, CLOSED = "held", "waiting", "failed", "sent", "over", "closed"
# The target refused to be told so.
UNCLOSED = "unclosed"
TOLD = (SENT, OVER, CLOSED, UNCLOSED)
_CHANGES_AT_ONCE = 200
# A target that comes back to the settings is no longer owed what is older than this.
_STALE_NS = 86_400 * 10**9
# A changed rule finds the same failure within this of where it did before.
_SAME_FAILURE_NS = 5 * 10**9
_TARGETS, _ALERTS, _INCIDENTS = tables.alert_targets.c, tables.alerts.c, tables.incidents.c
_IS_OF_INCIDENT = (_ALERTS.incident_id == _INCIDENTS.id) & (_ALERTS.tenant == _INCIDENTS.tenant)
_WITHDRAWN_BETWEEN = select(_INCIDENTS.id, _INCIDENTS.robot_id, _INCIDENTS.fingerprint).where(
    _INCIDENTS.withdrawn, _INCIDENTS.time_ns.between(bindparam("start"), bindparam("end"))
)


class Entry(NamedTuple):
    """One incident, for one target."""

    state: str
    noticed_ns: int
    key: str = ""
    message_id: str = ""


class Seen(NamedTuple):
    incident: Incident
    is_withdrawn: bool
    is_after_enrolment: bool
    is_live: bool
    entry: Entry | None
    kin: list[Entry]
    """Of the incidents that are linked to it, or that it replaces."""
    stored_ns: int = 0


class Owed(NamedTuple):
    tenant: str
    id: str
    kind: str
    robot_id: str


@dataclass
class Line:
    """One target's state. Times are Unix nanoseconds."""

    is_enrolled: bool = False
    since_change: int = 0
    """What was stored up to this change number is history."""
    seen_change: int = 0
    origin: str = ""
    """The HTTP address of the last sidecar, for links."""
    message: bytes = b""
    """The `Alert` on its way. It is fixed before the first try, so that each try is the same."""
    tries: int = 0
    tried_ns: int = 0
    due_ns: int = 0
    leased_until_ns: int = 0
    spent_until_ns: int = 0
    storm_key: str = ""
    storm_ns: int = 0
    sent: int = 0
    last_sent_ns: int = 0
    problem: str = ""


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enrol(self, names: Collection[str]) -> None:
        """Makes these the targets. For a new one, or one that comes back, all that is stored by now is history."""
        with self._database.reading() as connection:
            before = set(connection.scalars(select(_TARGETS.name).where(_TARGETS.is_enrolled)))
        for name in sorted(before ^ set(names)):
            with self.writing(name) as box:
                if name in names and not box.line.is_enrolled:
                    box.begin()
                box.line.is_enrolled = name in names

    @contextmanager
    def reading(self, name: str) -> Iterator[Box]:
        with self._database.reading() as connection:
            yield Box(connection, name, select(tables.alert_targets))

    @contextmanager
    def writing(self, name: str) -> Iterator[Box]:
        """Writers of one target take turns. Changes to `line` are kept."""
        with self._database.writing() as connection:
            box = Box(connection, name, select(tables.alert_targets).with_for_update())
            yield box
            values = asdict(box.line)
            if not connection.execute(tables.alert_targets.update().filter_by(name=name), values).rowcount:
                connection.execute(tables.alert_targets.insert(), values | {"tenant": "", "name": name})


class Box:
    """One target's part, inside one transaction."""

    def __init__(self, connection: Connection, name: str, targets: Select[Any]) -> None:
        self._connection, self._name, self._is_ours = connection, name, _ALERTS.target == name
        row = connection.execute(targets.filter_by(name=name)).first()
        self.line = Line(**{field.name: getattr(row, field.name) for field in fields(Line)}) if row else Line()

    def begin(self) -> None:
        line = self.line
        line.since_change = self._connection.execute(select(tables.counter.c.change)).scalar_one()
        # One that comes back reads what it missed, for the resolutions of its open alerts.
        line.seen_change = line.seen_change or line.since_change
        stale_ns = time.time_ns() - _STALE_NS
        if line.tried_ns < stale_ns:
            line.message, line.problem, line.tries, line.due_ns = b"", "", 0, 0
        is_stale = _ALERTS.state.in_((WAITING, FAILED)), _ALERTS.noticed_ns < stale_ns
        self._connection.execute(tables.alerts.delete().where(self._is_ours, *is_stale))

    def is_behind(self) -> bool:
        return bool(self._connection.scalar(select(exists().where(_INCIDENTS.change > self.line.seen_change))))

    def collect(self, entry_after: Callable[[Seen], Entry | None]) -> None:
        """Passes the next few changed incidents through `entry_after`."""
        names = "tenant", "id", "change", "withdrawn", "added_after", "fingerprint", "robot_id", "time_ns", "body"
        query = select(*(_INCIDENTS[name] for name in names), _INCIDENTS.stored_ns)
        query = query.where(_INCIDENTS.change > self.line.seen_change)
        rows = self._connection.execute(query.order_by(_INCIDENTS.change).limit(_CHANGES_AT_ONCE)).all()
        is_live = {key: self._is_live(*key) for key in {(row.tenant, row.fingerprint) for row in rows}}
        incidents = [Incident.FromString(row.body) for row in rows]
        entries = self._entries([row.id for row in rows] + [other.id for each in incidents for other in each.linked])
        changed: dict[runs.Key, Entry] = {}
        for row, incident in zip(rows, incidents, strict=True):
            own, is_new = entries.get((row.tenant, row.id)), row.added_after >= self.line.since_change
            kin = [entries[key] for other in incident.linked if (key := (row.tenant, other.id)) in entries]
            seen = Seen(incident, row.withdrawn, is_new, is_live[row.tenant, row.fingerprint], own, kin, row.stored_ns)
            # A guest's robots page nobody.
            entry = None if row.tenant.startswith(GUEST_PREFIX) else entry_after(seen)
            if entry and entry.state == WAITING and (replaced := self._replaced(row)):
                entry = entry_after(seen._replace(kin=replaced))
            if entry and entry != own:
                entries[row.tenant, row.id] = changed[row.tenant, row.id] = entry
            self.line.seen_change = row.change
        if changed:
            keys = [{"target": self._name, "tenant": tenant, "incident_id": name} for tenant, name in changed]
            self._connection.execute(tables.alerts.delete().filter_by(**{k: bindparam(k) for k in keys[0]}), keys)
            values = [key | entry._asdict() for key, entry in zip(keys, changed.values(), strict=True)]
            self._connection.execute(tables.alerts.insert(), values)

    def waiting(self, limit: int | None = None) -> list[Owed]:
        """In the order in which they came."""
        under = tables.incidents.alias("under").c
        is_under = under.linked_to == _INCIDENTS.id, under.tenant.concat("") == _INCIDENTS.tenant, ~under.withdrawn
        # As `patterns.outcome_of` has it, without reading a storm's incidents.
        kind = case((exists().where(*is_under, under.kind == "collision"), "collision"), else_=_INCIDENTS.kind)
        query = select(_INCIDENTS.tenant, _INCIDENTS.id, kind, _INCIDENTS.robot_id).join(tables.alerts, _IS_OF_INCIDENT)
        query = query.where(self._is_ours, _ALERTS.state == WAITING).order_by(_ALERTS.noticed_ns, _INCIDENTS.time_ns)
        return [Owed(*row) for row in self._connection.execute(query.limit(limit))]

    def incident(self, owed: Owed) -> Incident:
        query = select(_INCIDENTS.body).filter_by(tenant=owed.tenant, id=owed.id)
        return Incident.FromString(self._connection.execute(query).scalar_one())

    def count(self, state: str) -> int:
        query = select(func.count()).select_from(tables.alerts).join(tables.incidents, _IS_OF_INCIDENT)
        return self._connection.execute(query.where(self._is_ours, _ALERTS.state == state)).scalar_one()

    def finished_key(self) -> str | None:
        """A key under which nothing is open any more, and whose target has not been told so."""
        other = tables.alerts.alias().c
        is_open = exists().where(other.target == self._name, other.state == SENT, other.key == _ALERTS.key)
        query = select(_ALERTS.key).where(self._is_ours, _ALERTS.state == OVER, ~is_open)
        key: str | None = self._connection.scalar(query.limit(1))
        return key

    def mark_sent(self, owed: Sequence[Owed], key: str, message_id: str) -> None:
        for tenant in {each.tenant for each in owed}:
            for ids in runs.batches([each.id for each in owed if each.tenant == tenant]):
                where = self._is_ours, _ALERTS.tenant == tenant, _ALERTS.incident_id.in_(ids)
                values = {"state": SENT, "key": key, "message_id": message_id}
                self._connection.execute(tables.alerts.update().where(*where).values(values))

    def move(self, state: str, to: str, **where: str) -> None:
        self._connection.execute(
            tables.alerts.update().where(self._is_ours).filter_by(state=state, **where).values(state=to)
        )

    def _entries(self, ids: list[str]) -> dict[runs.Key, Entry]:
        # By the ids alone, or the database reads all of the target's rows.
        queries = (select(tables.alerts).where(_ALERTS.incident_id.in_(some)) for some in runs.batches(ids))
        rows = (row for query in queries for row in self._connection.execute(query) if row.target == self._name)
        return {(row.tenant, row.incident_id): _entry(row) for row in rows}

    def _replaced(self, row: Any) -> list[Entry]:
        """Of what was told about the same moment, and has since been withdrawn by a rerun."""
        start_ns, end_ns = max(row.time_ns - _SAME_FAILURE_NS, -(2**63)), min(row.time_ns + _SAME_FAILURE_NS, 2**63 - 1)
        ids = [
            near.id
            for near in self._connection.execute(_WITHDRAWN_BETWEEN, {"start": start_ns, "end": end_ns})
            if near.robot_id == row.robot_id and (row.time_ns >= YEAR_2000_NS or near.fingerprint == row.fingerprint)
        ]
        return [entry for key, entry in self._entries(ids).items() if key[0] == row.tenant and entry.state in TOLD]

    def _is_live(self, tenant: str, fingerprint: str) -> bool:
        query = select(tables.recordings.c.body).filter_by(tenant=tenant, fingerprint=fingerprint)
        recording = Recording.FromString(self._connection.scalar(query) or b"")
        return recording.format == "live" and not recording.imported


def _entry(row: Any) -> Entry:
    return Entry(*(getattr(row, name) for name in Entry._fields))
