"""Keeps the index of the history in step with the incidents and recordings, whoever wrote them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, case, func, select

from backtrail.model.clocks import HOUR_NS, YEAR_2000_NS
from backtrail.model.v1.incident_pb2 import Identity, Incident
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database
from backtrail.store.tables import storable

# `rated`: whether the incident's run has hours, and whether those are under the incident's policy version.
NO_HOURS, HAS_HOURS, HAS_VERSION_HOURS = range(3)
# So that a live incident never waits long for the lock.
_BATCHES_A_TRANSACTION = 8
_RECORDINGS = select(*(tables.recordings.c[name] for name in ("change", "tenant", "fingerprint", "stored_ns", "body")))
_INCIDENTS = select(
    *(
        tables.incidents.c[name]
        for name in ("change", "added_after", "tenant", "id", "fingerprint", "withdrawn", "stored_ns", "body")
    )
)
_OF_RUN = select(tables.incidents.c.id).filter_by(tenant=bindparam("owner"), fingerprint=bindparam("run"))
_RATE = (
    tables.traits.update()
    .where(tables.traits.c.id.in_(_OF_RUN), tables.traits.c.tenant == bindparam("owner"))
    .values(
        rated=case((tables.traits.c.policy_version == bindparam("version"), HAS_VERSION_HOURS), else_=HAS_HOURS),
        hour_share=bindparam("share"),
    )
)
# Names repeat from incident to incident.
_name = lru_cache(maxsize=1024)(storable)


class Traits(NamedTuple):
    """What the index cannot tell by itself."""

    pattern: str
    left_out: str
    """Why it does not count as a failure. Empty when it does."""
    topic: str
    """Of its cause."""
    course: int
    """A hash of what departed. Incidents that share one are the likeliest to be alike."""
    is_trusted: bool
    frame: str | None
    """Positions are comparable when this and the site are equal. None when there is no position."""
    words: str


Describe = Callable[[Incident], Traits]
Identify = Callable[[str], Identity]
"""From the text of a robot.toml."""


def catch_up(database: Database, describe: Describe, identify: Identify, go_on: Callable[[], None]) -> None:
    """Writes nothing unless the index is behind. `go_on` may raise, to stop between two transactions."""
    is_behind = lag(database) > 0
    while is_behind:
        go_on()
        with database.writing() as connection:
            Changes(connection)
            is_behind = all(_step(connection, describe, identify) for _ in range(_BATCHES_A_TRANSACTION))


def lag(database: Database) -> int:
    """At most how many rows the index lacks."""
    with database.reading() as connection:
        newest = max(_latest(connection, tables.incidents), _latest(connection, tables.recordings))
        return newest - _latest(connection, tables.indexed)


def mark(connection: Connection) -> tuple[int, int]:
    """Two views with the same mark see the same."""
    return _latest(connection, tables.counter), _latest(connection, tables.indexed)


def _latest(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.max(table.c.change))) or 0


def _step(connection: Connection, describe: Describe, identify: Identify) -> bool:
    """Takes the next changes in their order. Returns whether there were any."""
    after = _latest(connection, tables.indexed)
    batches = []
    for query in (_RECORDINGS, _INCIDENTS):
        change = query.selected_columns.change
        batches.append(connection.execute(query.where(change > after).order_by(change).limit(runs.BATCH)).all())
    if not any(batches):
        return False
    full = [batch[-1].change for batch in batches if len(batch) == runs.BATCH]
    reached = min(full) if full else max(batch[-1].change for batch in batches if batch)
    recordings, incidents = ([row for row in batch if row.change <= reached] for batch in batches)
    # A live run's recording is rewritten every minute, so its change may come after its incidents'.
    _index_recordings(connection, [*recordings, *_unindexed_recordings(connection, incidents)], identify)
    _index_incidents(connection, incidents, describe, after)
    connection.execute(tables.indexed.delete())
    connection.execute(tables.indexed.insert(), {"change": reached})
    return True


def _unindexed_recordings(connection: Connection, incidents: Sequence[Any]) -> list[Any]:
    columns = tables.recordings.c
    wanted = {(row.tenant, row.fingerprint) for row in incidents} - _spans_of(connection, incidents).keys()
    return [
        row
        for tenant in {tenant for tenant, _ in wanted}
        for row in connection.execute(
            _RECORDINGS.where(columns.tenant == tenant, columns.fingerprint.in_([key for _, key in wanted]))
        )
    ]


def _index_recordings(connection: Connection, rows: Sequence[Any], identify: Identify) -> None:
    found = {(row.tenant, row.fingerprint): row for row in rows}
    identity_of = cache(lambda tenant, config_id: identify(config_text(connection, tenant, config_id)))
    spans = []
    for (tenant, fingerprint), row in found.items():
        recording = Recording.FromString(row.body)
        if times := _counted(recording, row.stored_ns):
            identity = identity_of(tenant, recording.config_id)
            spans.append(
                {
                    "tenant": tenant,
                    "fingerprint": fingerprint,
                    "robot_id": storable(recording.robot_id),
                    "site": storable(identity.site),
                    "policy_version": storable(identity.policy_version),
                    "is_live": recording.format == "live",
                    "is_blind": _is_blind(recording),
                    **times,
                }
            )
    had = _spans_of(connection, list(found.values()))
    _replace(connection, tables.spans, "fingerprint", [key for key in had if key in found], spans)
    # Incidents that came first, in a bundle or from part of the recording, now have hours.
    fresh = [
        {"owner": each["tenant"], "run": each["fingerprint"], "version": each["policy_version"], "share": _share(each)}
        for each in spans
        if (each["tenant"], each["fingerprint"]) not in had
    ]
    if fresh:
        connection.execute(_RATE, fresh)


def _is_blind(recording: Recording) -> bool:
    # A file that was read with no rule at all has no detectors to list.
    is_known = recording.detectors or (recording.topics and recording.format != "live")
    return bool(is_known) and not any(each.active for each in recording.detectors)


def _share(span: Mapping[str, Any]) -> float:
    return 1.0 if span["is_live"] else min(float(span["duration_ns"]) / HOUR_NS, 1.0)


def _counted(recording: Recording, stored_ns: int) -> dict[str, int] | None:
    """Its start, end and running time. With no date, its start is when it was first stored, and its end zero."""
    # These were cut around a failure, so their length says nothing of how often one comes.
    if recording.is_clip or recording.parts or any(topic.topic == "/backtrail/incidents" for topic in recording.topics):
        return None
    at_ns, end_ns, duration_ns = stored_ns, 0, recording.duration_ns
    if recording.end_ns >= YEAR_2000_NS:
        is_set_midway, end_ns = recording.start_ns < YEAR_2000_NS, recording.end_ns
        at_ns = end_ns - duration_ns if is_set_midway else recording.start_ns
    if recording.HasField("counted_from_ns"):
        # The store lacks its earlier incidents, so the hours in which they came must not count.
        if recording.counted_from_ns >= end_ns or not end_ns:
            return None
        at_ns = max(at_ns, recording.counted_from_ns)
        duration_ns = min(duration_ns, end_ns - at_ns)
    return {"at_ns": at_ns, "end_ns": end_ns, "duration_ns": duration_ns}


def config_text(connection: Connection, tenant: str, config_id: str) -> str:
    body = connection.scalar(select(tables.configs.c.body).filter_by(tenant=tenant, id=config_id))
    return Config.FromString(body or b"").text


def _index_incidents(connection: Connection, rows: Sequence[Any], describe: Describe, after: int) -> None:
    spans = _spans_of(connection, rows)
    stale, traits, words = [], [], []
    for _, added_after, tenant, incident_id, fingerprint, withdrawn, stored_ns, body in rows:
        if added_after < after:
            stale.append((tenant, incident_id))
        if withdrawn:
            continue
        incident = Incident.FromString(body)
        described, key = describe(incident), {"tenant": tenant, "id": incident_id}
        row = _row(incident, described, spans.get((tenant, fingerprint)), stored_ns)
        traits.append({**key, **row, "fingerprint": fingerprint})
        if not incident.linked_to:
            # Of equal matches, a resolved one comes first, and then the newest.
            rank = row["at_ns"] - (0 if incident.resolution.fixed_ns else 2**63 - 1)
            words.append({**key, "rank": rank, "text": storable(described.words)})
    _replace(connection, tables.traits, "id", stale, traits)
    _replace(connection, tables.words, "id", stale, words)


def _row(incident: Incident, described: Traits, span: Any, seen_ns: int) -> dict[str, Any]:
    time_ns, identity, resolution = incident.outcome.time_ns, incident.identity, incident.resolution
    version, position, is_placed = _name(identity.policy_version), incident.position, described.frame is not None
    # A pinned incident can outlast the hours in which it came.
    has_hours = span and not (span.is_live and YEAR_2000_NS <= time_ns < span.at_ns)
    return {
        "pattern": described.pattern,
        # When it happened if `is_timed`, and else only when it was first stored, which `seen_ns` always is.
        "at_ns": time_ns if time_ns >= YEAR_2000_NS else seen_ns,
        "is_timed": time_ns >= YEAR_2000_NS or bool(span and span.is_live),
        "seen_ns": seen_ns,
        "time_ns": time_ns,
        "left_out": described.left_out,
        "kind": _name(incident.outcome.kind),
        "robot_id": _name(identity.robot_id),
        "site": _name(identity.site),
        "policy_version": version,
        # Which hour of its run it came in, and how much of an hour that run lasts.
        "hour": (time_ns - incident.origin.start_ns) // HOUR_NS,
        "hour_share": _share(span._mapping) if span else 1.0,
        "rated": NO_HOURS if not has_hours else HAS_VERSION_HOURS if span.policy_version == version else HAS_HOURS,
        "topic": _name(described.topic),
        "course": described.course,
        "is_trusted": described.is_trusted,
        "state": resolution.state,
        "failure_class": resolution.failure_class,
        "fixed_ns": resolution.fixed_ns,
        "fixed_in": _name(resolution.fixed_in),
        "frame": described.frame and _name(described.frame),
        "x": position.x if is_placed else None,
        "y": position.y if is_placed else None,
        "z": position.z if is_placed else None,
    }


def _spans_of(connection: Connection, rows: Sequence[Any]) -> dict[runs.Key, Any]:
    query = select(tables.spans).where(tables.spans.c.fingerprint.in_({row.fingerprint for row in rows}))
    return {(row.tenant, row.fingerprint): row for row in connection.execute(query)}


def _replace(
    connection: Connection, table: Table, name: str, old: Sequence[runs.Key], new: Sequence[Mapping[str, Any]]
) -> None:
    if old:
        statement = table.delete().where(table.c.tenant == bindparam("owner"), table.c[name] == bindparam("key"))
        connection.execute(statement, [{"owner": tenant, "key": key} for tenant, key in old])
    if new and (compiled := table.insert().compile(connection)).positiontup:
        # SQLAlchemy's own handling of parameters would take longer than the database does.
        connection.exec_driver_sql(compiled.string, list(map(itemgetter(*compiled.positiontup), new)))
    elif new:
        connection.execute(table.insert(), new)
