"""The history in figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from backtrail.memory import hours, intervals, rates, resolutions
from backtrail.model import demo
from backtrail.model.clocks import HOUR_NS
from backtrail.model.v1.memory_pb2 import GetStatsRequest, GetStatsResponse
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.wording import kind_word
from backtrail.store import Store, occurrences, tallies
from backtrail.store.scope import Scope, whole_pattern_id
from backtrail.workbench import indexing
from backtrail.workbench.history import inquiries
from backtrail.workbench.history.matching import scope_of
from backtrail.workbench.history.recurring import Recall, counts
from backtrail.workbench.history.verdicts import Time
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder

if TYPE_CHECKING:
    from sqlalchemy import Connection

_MOST_NAMED = _RUNS_CHECKED = 20


def stats(
    *,
    since: Time | None = None,
    until: Time | None = None,
    robot: str | None = None,
    site: str | None = None,
    kind: str | None = None,
    pattern: str | None = None,
    compare: tuple[str, str] | None = None,
    top: int = inquiries.USUAL_TOP,
    tz: str | None = None,
    workspace: StrPath | None = None,
) -> GetStatsResponse:
    """Failures per robot-hour, recurrence, time to resolve, the top patterns, and two policy versions compared."""
    request = inquiries.stats_request(pattern, compare, top, inquiries.scope(since, until, robot, site, kind, tz))
    with open_store(workspace_folder(workspace)) as store:
        return get_stats(store, request)


def get_stats(store: Store, request: GetStatsRequest) -> GetStatsResponse:
    scope, found = scope_of(request), GetStatsResponse(request=request)
    # Each half scans the index several times, and the database does that without holding up the other.
    with indexing.history_twice(store) as (connection, twin), ThreadPoolExecutor(1) as beside:
        if request.pattern_id:
            scope = replace(scope, pattern=whole_pattern_id(connection, request.pattern_id))
            found.request.pattern_id = scope.pattern
        patterns = beside.submit(_patterns, twin, scope, request.top)
        if twin is connection:
            patterns.result()
        _fill_rates(found, connection, scope)
        found.MergeFrom(patterns.result())
    return found


def _fill_rates(found: GetStatsResponse, connection: Connection, scope: Scope) -> None:
    extent = tallies.extent(connection, scope)
    calendar = hours.Calendar.covering(*extent) if extent else hours.Calendar()
    running = hours.running(tallies.spans(connection, scope), (scope.since_ns, scope.until_ns), calendar)
    groups = tallies.by_setting(connection, scope, calendar.origin_ns, calendar.period_ns)
    robots, later = tallies.by_robot(connection, scope), tallies.by_later_kind(connection, scope)
    rates.fill(found, groups, robots, later, tallies.pairs(connection, scope), running, calendar)
    # Short runs that all failed look like a selection.
    if found.total.rated >= running.runs > found.total.hours and tallies.failed_runs(connection, scope) >= running.runs:
        found.notes.append("Every run has a failure. If good runs were left unread, the rates are too high.")
    found.notes.extend(_unwatched(tallies.latest_runs(connection, scope, _RUNS_CHECKED), scope.kind))
    if 0 < (simulated := tallies.of_tenant(connection, scope, demo.TENANT)) < found.total.failures:
        found.notes.append(
            f"The demo's simulated robots account for {simulated:,} of the failures. For figures of your own, "
            "use another --workspace or give --robot."
        )
    if not found.total.failures:
        found.notes.extend(_unknown_names(connection, scope))


def _unwatched(runs: Sequence[Recording], only: str) -> Iterator[str]:
    """No collision in a run whose bumper could not be read is no good news."""
    blind = Counter[str]()
    for run in runs:
        watched = {each.outcome_kind for each in run.detectors if each.active}
        blind.update({each.outcome_kind for each in run.detectors} - watched)
    if kinds := [
        f"{kind_word(kind)} ({blind[kind]} of {len(runs)})" for kind in sorted(blind) if kind and only in ("", kind)
    ]:
        yield (
            "These could not be detected in some of the latest runs, so their counts may be too low: "
            f"{', '.join(kinds[:_MOST_NAMED])}. `backtrail doctor` says why."
        )


def _unknown_names(connection: Connection, scope: Scope) -> Iterator[str]:
    """A misspelt filter finds no failure, which would read as a clean record."""
    for word, column in (("kind", "kind"), ("robot", "robot_id"), ("site", "site")):
        if (given := getattr(scope, column)) and given not in (known := tallies.names(connection, column)):
            some = ", ".join(known[:_MOST_NAMED]) + (" and others" if len(known) > _MOST_NAMED else "")
            yield f"Nothing here has the {word} {given[:80]!r}." + (f" There are: {some}." if known else "")


def _patterns(connection: Connection, scope: Scope, top: int) -> GetStatsResponse:
    sizes, left_out, states, classes = (Counter[str]() for _ in range(4))
    last_ns: dict[str, int] = {}
    for pattern, why, state, failure_class, count, at_ns in tallies.by_standing(connection, scope):
        if why:
            left_out[why] += count
            continue
        sizes[pattern] += count
        states[resolutions.state_name(state)] += count
        classes[resolutions.class_word(failure_class)] += count
        last_ns[pattern] = max(at_ns, last_ns.get(pattern, at_ns))
    found = GetStatsResponse(left_out=counts(left_out), states=counts(states), failure_classes=counts(classes))
    found.pattern_count = len(sizes)
    found.recurrences = sizes.total() - (len(sizes) if scope == Scope() else tallies.firsts(connection, scope))

    recall = Recall(connection)
    in_force = {pattern: bars[-1] for pattern, bars in recall.bars(scope.pattern).items() if pattern in sizes}
    returned = {
        pattern
        for pattern, bar in in_force.items()
        if (bar.version or last_ns[pattern] > bar.fix.fixed_ns) and occurrences.returns(connection, bar, scope)[0]
    }
    found.returned_patterns = len(returned)
    top = min(top or inquiries.USUAL_TOP, inquiries.MAX_TOP)
    ranked = sorted(sizes, key=lambda pattern: (-sizes[pattern], -last_ns[pattern], pattern))
    shown = ranked[:top] + [pattern for pattern in ranked[top:] if pattern in returned][:top]
    found.patterns.extend(filter(None, (recall.pattern(pattern, scope, in_force.get(pattern)) for pattern in shown)))
    if waits_ns := tallies.waits_ns(connection, scope):
        found.hours_to_resolve.CopyFrom(intervals.median([each / HOUR_NS for each in waits_ns]))
    return found
