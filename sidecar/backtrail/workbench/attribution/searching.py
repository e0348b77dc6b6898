"""`--within`: reads the span around a rough time, by the index where there is one, and finds its moments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.memory.account import clock
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import UsageError
from backtrail.model.kinds import is_failure
from backtrail.model.v1.incident_pb2 import ReportedOutcome
from backtrail.model.v1.recording_pb2 import RecordingPart
from backtrail.recordings.dates import DAY_NS, SECOND_NS
from backtrail.recordings.indexes import UnindexedError
from backtrail.recordings.narrowing import LATEST_NS, Index
from backtrail.recordings.pieces import Source
from backtrail.recordings.times import parse_duration, parse_moment
from backtrail.workbench.attribution.suggesting import Found, Moment, Suggestions
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.placing import Reported
from backtrail.workbench.inputs.reading import Reading
from backtrail.workbench.paths import storable
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.setup.detectors import rules_of

if TYPE_CHECKING:
    from backtrail.store import Store

LONGEST_WITHIN_NS = DAY_NS // 2
# Moments are judged against at least this much before the span, and cues need a little after it.
_CONTEXT_NS, _AFTERMATH_NS = 15 * SECOND_NS, 7 * SECOND_NS

Attribute = Callable[[Source, Reported, Progress], Reading]


class _Placed(Reported):
    """The moments of one recording, as outcomes from outside."""

    def __init__(self, found: Found, window_ns: int, index: Index | None) -> None:
        super().__init__((), None, kind="failure", tz=None, window=None, episode=None, is_alone=False)
        self._moments = found.attributed
        self.longest_window_ns = max(1, window_ns)
        self._span_ns, self._index = found.span_ns, index

    def fitted(self, source: Source, robot: Robot) -> Source:
        """An inferred config may look further back than the one that the first passes were read with."""
        self.suggested = [(m.clock, _windowed(m.outcome, robot).SerializeToString()) for m in self._moments]
        if not (source.part and self._index):
            return source
        before_ns, after_ns, _ = _core.reach(robot.parsed, self.longest_window_ns)
        start_ns, end_ns = max(0, self._span_ns[0] - before_ns), self._span_ns[1] + after_ns
        if start_ns >= source.part.start_ns and end_ns <= source.part.end_ns:
            return source
        return self._index.narrowed(min(start_ns, source.part.start_ns), max(end_ns, source.part.end_ns))


def _windowed(outcome: ReportedOutcome, robot: Robot) -> ReportedOutcome:
    """With no window for its kind, a suggestion looks as far back as a collision or a stall of this robot would."""
    windows = {rule.kind: rule.settings.get("window") for rule in reversed(rules_of(robot))}
    window = windows.get("collision") or windows.get("stall")
    if outcome.window_ns or outcome.kind in windows or not window or "robot_type" in robot.stored.text:
        return outcome
    windowed = ReportedOutcome(window_ns=parse_duration(window))
    windowed.MergeFrom(outcome)
    return windowed


class Search:
    """One rough time, held against each recording in turn."""

    def __init__(
        self, at: str, within: str, *, kind: str | None, tz: str | None, window: str | None, episode: str | None
    ) -> None:
        # This refuses a bad kind or window as an exact --at does.
        exact = Reported(
            [at], None, kind="failure" if kind is None else kind, tz=tz, window=window, episode=episode, is_alone=True
        )
        self._moment, self._within_ns = parse_moment(at, tz), parse_duration(within)
        if not 0 < self._within_ns <= LONGEST_WITHIN_NS:
            raise UsageError(f"--within {within} is not between zero and 12 hours. Give one such as 10m.")
        self._template, self._episode = exact.first_outcome, storable(episode or "")
        if not is_failure(self._template.kind):
            raise UsageError(
                f"--within looks for failures, and {self._template.kind} is none. Drop --kind or --within."
            )
        self._name = f"--at {self._moment.text}"
        self._span = f"within {storable(within.strip())} of {self._moment.text}"
        self.suggestions = Suggestions(self._template, self._span, is_kind_given=kind is not None)
        self.notes: list[str] = []
        self._missed: list[str] = []
        self._told: set[int] = set()

    def check_count(self, recordings: int) -> None:
        if self._moment.form == "offset" and recordings > 1:
            raise UsageError(f"{self._name} is an offset, and there are several recordings. Give one, or a clock time.")

    def _resolve(self, start_ns: int) -> int:
        if self._moment.form != "time_of_day" or start_ns < YEAR_2000_NS:
            return min(self._moment.resolve(start_ns), LATEST_NS)
        # The time itself may lie before the recording starts, and its span still reach into it.
        earliest_ns = start_ns - self._within_ns
        return replace(self._moment, precision_ns=1).resolve(earliest_ns)

    def read(
        self, source: Source, robot: Robot, store: Callable[[], Store | None], attribute: Attribute, progress: Progress
    ) -> Reading | None:
        """None for a recording that has no message in the span."""
        if source.format == "lerobot" and not self._episode:
            raise UsageError(f"{self._name} could be in any episode of {source.path}. Add --episode.")
        before_ns, after_ns, is_log_time = _core.reach(robot.parsed, self._template.window_ns)
        margins_ns = self._within_ns + max(before_ns, _CONTEXT_NS), self._within_ns + max(after_ns, _AFTERMATH_NS)
        why = ""
        try:
            if not is_log_time:
                raise UnindexedError("its index has the recorder's times, and the config asks for the publisher's")
            index = Index(source)
            if (at_ns := self._place(source, index)) is None:
                return None
            if index.first_ns < at_ns - margins_ns[0] or at_ns + margins_ns[1] < index.last_ns:
                narrowed = index.narrowed(at_ns - margins_ns[0], at_ns + margins_ns[1])
                found = self._find(narrowed, robot, lambda _: at_ns, margins_ns, part(progress, 0, 3))
                return self._attribute(narrowed, index, found, robot, store, attribute, progress) if found else None
        except UnindexedError as error:
            why = str(error)
        found = self._find(source, robot, self._resolve, margins_ns, part(progress, 0, 3))
        reading = self._attribute(source, None, found, robot, store, attribute, progress) if found else None
        if why and not (found and found.is_all):
            self.notes.append(f"All of {storable(source.path.name)} was read, because {storable(why)}.")
        return reading

    def _place(self, source: Source, index: Index) -> int | None:
        start_ns = index.first_ns
        if self._moment.form != "offset" and start_ns < YEAR_2000_NS <= index.last_ns:
            raise UnindexedError("its clock was only set after the recorder started")
        try:
            at_ns = self._resolve(start_ns)
        except UsageError as error:
            self._missed.append(f"{storable(source.path)}: {error}")
            return None
        if at_ns + self._within_ns < start_ns or at_ns - self._within_ns > index.last_ns:
            self._miss(source, [(start_ns, index.last_ns)], at_ns)
            return None
        return at_ns

    def _miss(self, source: Source, times_ns: list[tuple[int, int]], at_ns: int | None) -> None:
        name = storable(source.path)
        if not times_ns:
            episode = f" in episode {self._episode}" if self._episode else ""
            self._missed.append(f"{name} has no message{episode} then.")
            return
        start_ns, end_ns = min(each[0] for each in times_ns), max(each[1] for each in times_ns)
        until = f" to {clock(end_ns, start_ns)}" if end_ns < LATEST_NS else ""
        meant = "" if at_ns is None else f", and for it that time is {clock(at_ns, start_ns)}"
        self._missed.append(f"{name} runs from {clock(start_ns, start_ns)}{until}{meant}.")

    def _find(
        self,
        source: Source,
        robot: Robot,
        resolve: Callable[[int], int],
        margins_ns: tuple[int, int],
        progress: Progress,
    ) -> Found | None:
        at_ns: int | None = None
        refusal = ""

        def is_meant(episode: str) -> bool:
            return not (episode and self._episode) or episode == self._episode

        def span(episode: str, start_ns: int) -> tuple[int, int] | None:
            nonlocal at_ns, refusal
            if not is_meant(episode):
                return None
            try:
                at_ns = at_ns if at_ns is not None and self._moment.form == "offset" else resolve(start_ns)
            except UsageError as error:
                refusal = str(error)
                return None
            return at_ns - margins_ns[0], at_ns + margins_ns[1]

        clocks = _core.find_moments(source, robot.parsed, span, robot.definitions.complete, progress)
        if source.part and len(clocks) > 1:
            raise UnindexedError(f"the clock of {source.path.name} jumps back")
        times_ns = [each["times_ns"] for each in clocks if each["times_ns"] and is_meant(each["episode"])]
        if at_ns is None and refusal:
            self._missed.append(f"{storable(source.path)}: {refusal}")
            return None
        start_ns, end_ns = (at_ns or 0) - self._within_ns, (at_ns or 0) + self._within_ns
        if at_ns is None or not any(first <= end_ns and last >= start_ns for first, last in times_ns):
            self._miss(source, [] if source.part else times_ns, at_ns)
            return None
        if not any(each["has_span"] for each in clocks):
            self._miss(source, [], at_ns)
            return None
        moments = [
            Moment(number, time_ns, score, cues)
            for number, each in enumerate(clocks)
            for time_ns, score, cues in each["moments"]
            if start_ns <= time_ns <= end_ns
        ]
        is_all = not source.part and all(start_ns <= first and last <= end_ns for first, last in times_ns)
        watched = sorted({kind for each in clocks for kind in each["watched"]})
        return Found(at_ns, (start_ns, end_ns), self._episode, moments, watched, is_all)

    def _attribute(
        self,
        source: Source,
        index: Index | None,
        found: Found,
        robot: Robot,
        store: Callable[[], Store | None],
        attribute: Attribute,
        progress: Progress,
    ) -> Reading:
        opened = store()
        self.suggestions.prepare(found, opened.suggested(robot.parsed.tenant_id, source.fingerprint) if opened else [])
        reading = attribute(
            source, _Placed(found, self._template.window_ns, index), lambda share: progress((1 + 2 * share) / 3)
        )
        recording = reading.recording
        origin_ns = source.part.origin_ns if source.part else recording.start_ns
        if source.part:
            if any(incident.origin.clock_jumps for incident, _ in reading.incidents):
                raise UnindexedError(f"the clock of {source.path.name} jumps back")
            reading = _trimmed(reading, *found.span_ns)
        self.suggestions.found[recording.path] = found
        if not self._episode and found.at_ns not in self._told:
            self._told.add(found.at_ns)
            self.notes.append(f"{self._name} is {clock(found.at_ns, origin_ns)} in {storable(source.path.name)}.")
        last_ns = index.last_ns if index else recording.end_ns
        if self._moment.form == "time_of_day" and found.span_ns[0] + DAY_NS < last_ns < LATEST_NS:
            self.notes.append(
                f"{storable(source.path.name)} has that time on a later day too; for that, give the date."
            )
        return reading

    def finish(self, recordings: int) -> None:
        """Raises if the span lies in none of the recordings that could be read."""
        if self._missed and not recordings:
            more = f"\n{len(self._missed) - 5:,} more recordings miss it too." if len(self._missed) > 5 else ""
            places = "\n".join(self._missed[:5])
            raise UsageError(f"Nothing was recorded {self._span}. Check the time and its zone.\n{places}{more}")
        if self._missed:
            self.notes.append(
                f"{len(self._missed):,} of the recordings have no message {self._span}, and were left out."
            )


def _trimmed(reading: Reading, start_ns: int, end_ns: int) -> Reading:
    """The margins were read only for the sake of the span. What fired in them lacks its past or its future."""
    recording = reading.recording
    read_ns = recording.end_ns - recording.start_ns
    recording.start_ns, recording.end_ns = max(recording.start_ns, start_ns), min(recording.end_ns, end_ns)
    recording.duration_ns = max(0, recording.duration_ns - read_ns + recording.end_ns - recording.start_ns)
    recording.parts.append(RecordingPart(start_ns=recording.start_ns, end_ns=recording.end_ns))
    return replace(
        reading,
        incidents=[entry for entry in reading.incidents if start_ns <= entry[0].outcome.time_ns <= end_ns],
        successes=[success for success in reading.successes if start_ns <= success.outcome.time_ns <= end_ns],
    )
