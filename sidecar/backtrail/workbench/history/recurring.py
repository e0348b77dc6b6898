"""Patterns: how often each has happened and where, what changed before it, and whether it came back after its fix."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from backtrail.memory import differences, patterns, places, returning
from backtrail.model.errors import WorkspaceError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import Changes, Count, Pattern, Recurrence
from backtrail.store import Store, candidates, occurrences, runs
from backtrail.store.indexing import config_text
from backtrail.store.occurrences import Bar
from backtrail.store.scope import Scope
from backtrail.workbench import indexing

if TYPE_CHECKING:
    from sqlalchemy import Connection

_MOST_COUNTS = _MOST_CHANGES = 20


def recurrence(store: Store, incident: Incident) -> Recurrence:
    """How many failures of its pattern came before a stored incident, and whether it came in spite of a fix."""
    first = store.incident(incident.linked_to) if incident.linked_to else incident
    # An incident must still be shown when the store cannot be written. The count may then lag.
    with suppress(WorkspaceError):
        indexing.catch_up(store)
    with store.database.reading() as connection:
        return Recall(connection).recurrence(first)


def counts(counter: Counter[str], most: int = _MOST_COUNTS) -> list[Count]:
    ordered = sorted(counter.items(), key=lambda pair: (-pair[1], pair[0]))
    return [Count(name=name, incidents=count) for name, count in ordered if name][:most]


class Recall:
    """The look-ups of one request, which share one view of the store."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._version_starts = cache(lambda: occurrences.version_starts(connection))

    def bars(self, pattern_id: str = "") -> dict[str, list[Bar]]:
        """Of one pattern, or of each that has a fix."""
        by_pattern = groupby(occurrences.resolved(self._connection, pattern_id), lambda fix: fix.pattern)
        return {pattern: returning.bars(fixes, self._version_starts) for pattern, fixes in by_pattern}

    def recurrence(self, incident: Incident) -> Recurrence:
        if (found := occurrences.occurrence(self._connection, incident)) is None:
            return Recurrence(pattern_id=patterns.pattern_id(incident))
        own, is_failure = found
        recurrence = Recurrence(pattern_id=own.pattern, earlier=occurrences.earlier(self._connection, own))
        if bars := self.bars(own.pattern).get(own.pattern):
            passed = [bar for bar in bars if is_failure and bar.is_passed_by(own)]
            fix = (passed or bars)[-1].fix
            recurrence.returned = bool(passed)
            recurrence.fix.CopyFrom(self._incident((fix.tenant, fix.id)).resolution)
        return recurrence

    def pattern(self, pattern_id: str, scope: Scope, bar: Bar | None) -> Pattern | None:
        """Within the scope. `bar` is the one in force."""
        connection, scope = self._connection, replace(scope, pattern=pattern_id)
        if not (groups := occurrences.groups(connection, scope)):
            return None
        first, last = map(self._incident, occurrences.ends(connection, scope))
        pattern = Pattern(
            id=pattern_id,
            title=patterns.title(first),
            kind=patterns.outcome_of(first).kind,
            has_evidence=patterns.cause_of(first).is_known,
            first_ns=first.outcome.time_ns,
            last_ns=last.outcome.time_ns,
            first_id=first.id,
            last_id=last.id,
            places=places.places(occurrences.positions(connection, scope)),
        )
        robots, sites, versions = Counter[str](), Counter[str](), Counter[str]()
        for robot_id, site, version, incidents, trusted, unresolved in groups:
            robots[robot_id] += incidents
            sites[site] += incidents
            versions[version] += incidents
            pattern.incidents += incidents
            pattern.trusted += trusted
            pattern.unresolved += unresolved
        pattern.MergeFrom(Pattern(robots=counts(robots), sites=counts(sites), policy_versions=counts(versions)))
        if bar:
            pattern.fix.CopyFrom(self._incident((bar.fix.tenant, bar.fix.id)).resolution)
            pattern.returns, first_return = occurrences.returns(connection, bar, scope)
            first = self._incident(first_return) if first_return else first
        if changes := self.changes(first):
            pattern.changes.CopyFrom(changes)
        return pattern

    def changes(self, incident: Incident) -> Changes | None:
        connection, tenant = self._connection, runs.key_of(incident)[0]
        good_runs, is_dated = occurrences.good_runs(connection, incident, patterns.outcome_of(incident).kind, 2)
        if not good_runs:
            return None
        good, own = good_runs[0], occurrences.recording(connection, tenant, incident.origin.fingerprint)
        found = list(
            differences.changes(
                differences.Setup(config_text(connection, tenant, good.config_id), good.parameters),
                differences.Setup(config_text(connection, tenant, incident.origin.config_id), own.parameters),
                incident.identity,
                good_runs[-1].parameters,
            )
        )
        return Changes(
            incident_id=incident.id,
            recording=good.path,
            end_ns=good.end_ns,
            duration_ns=good.duration_ns,
            by_reading_order=not is_dated,
            changes=found[:_MOST_CHANGES],
            more=len(found[_MOST_CHANGES:]),
        )

    def _incident(self, key: runs.Key) -> Incident:
        """An empty one if it has gone since it was indexed."""
        return candidates.bodies(self._connection, [key]).get(key, Incident())
