"""Takes in a file of reviews: all of it that matches an incident, or nothing."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from backtrail.model.errors import InputError, UsageError
from backtrail.model.events import firsts
from backtrail.model.v1.incident_pb2 import Incident, Review
from backtrail.recordings.findings import some
from backtrail.recordings.reviewed import Row, read_reviews
from backtrail.recordings.tables.text import quote
from backtrail.recordings.times import Moment
from backtrail.store import Store
from backtrail.workbench import paths
from backtrail.workbench.history.reviewing import checked_review
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath

# How far a row's time may be from its outcome: people leave out fractions, and spreadsheets round nanoseconds.
_CLOCK_SLACK_NS, _NUMBER_SLACK_NS = 10**9, 10**6


@dataclass(frozen=True)
class Imported:
    added: int
    repeated: int
    """Reviews that their incidents already had."""
    unmatched_lines: list[int]
    notes: list[str]


def import_reviews(
    file: StrPath, *, reviewer: str = "", tz: str | None = None, workspace: StrPath | None = None
) -> Imported:
    """Adds the reviews in a CSV or JSON Lines file. `reviewer` and `tz` apply to rows that give none."""
    path = paths.absolute(file)
    rows, ignored = read_reviews(path, tz)
    matched, unmatched = [], []
    with open_store(paths.workspace_folder(workspace)) as store:
        index = _Index(store.incidents(with_linked=True))
        for row in rows:
            row.review.reviewer = row.review.reviewer or paths.storable(reviewer)
            try:
                if incident := index.find(row):
                    matched.append((incident, _review(store, incident, row)))
                else:
                    unmatched.append(row.line)
            except UsageError as error:
                raise InputError(f"{path}, line {row.line}: {error} Nothing was imported.") from None
        if not matched:
            raise InputError(
                f"No row of {path} matches an incident in the workspace. Check the ids, or the times, their zone and "
                "the robots, against `backtrail list`."
            )
        added = store.add_new_reviews(matched)
    notes = []
    if ignored:
        notes.append(f"{path}: these columns were ignored: {some([quote(name) for name in ignored])}.")
    if unmatched:
        lines = some([str(line) for line in unmatched])
        notes.append(f"{path}: {len(unmatched):,} of {len(rows):,} rows match no incident (line {lines}).")
    return Imported(added, len(matched) - added, unmatched, notes)


def _review(store: Store, incident: Incident, row: Row) -> Review:
    clock = incident.origin.start_ns, incident.outcome.time_ns
    if row.start:
        row.review.time_ns = row.review.end_ns = row.start.near(*clock)
    if row.end:
        # A fault may outlast its outcome, and a span stops there.
        row.review.end_ns = min(row.end.near(*clock), incident.outcome.time_ns)
    return checked_review(store, incident, row.review)


class _Index:
    def __init__(self, by_time: Sequence[Incident]) -> None:
        self._by_time, self._times = by_time, [incident.outcome.time_ns for incident in by_time]
        self._by_id = sorted(by_time, key=lambda incident: incident.id)
        self._ids = [incident.id for incident in self._by_id]

    def find(self, row: Row) -> Incident | None:
        prefix = row.review.incident_id
        found = self._by_id[bisect_left(self._ids, prefix) : bisect_left(self._ids, f"{prefix}g")] if prefix else []
        if row.outcome and not prefix:
            found = self._around(row.outcome)
        elif row.outcome and found and not {each.id for each in found} & {e.id for e in self._around(row.outcome)}:
            raise UsageError(f"The outcome of {found[0].id} is not at {row.outcome.text}. Keep the id or the time.")
        found = [each for each in found if not row.robot_id or each.identity.robot_id in ("", row.robot_id)]
        found = [each for each in found if row.outcome and each.outcome.time_ns == row.outcome.ns] or found
        found = firsts(found)
        if len(found) > 1:
            raise UsageError(
                f"It fits several incidents ({some([each.id for each in found])}). Give the whole id, or a robot_id."
            )
        return found[0] if found else None

    def _around(self, outcome: Moment) -> list[Incident]:
        slack_ns = _NUMBER_SLACK_NS if outcome.form == "recording_clock" else _CLOCK_SLACK_NS
        first, last = bisect_right(self._times, outcome.ns - slack_ns), bisect_left(self._times, outcome.ns + slack_ns)
        return list(self._by_time[first:last])
