"""Places outcomes from outside on the clocks of the recordings that they belong to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from backtrail.memory.account import clock, duration
from backtrail.model.errors import UsageError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1.incident_pb2 import ReportedOutcome
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.recordings.findings import some
from backtrail.recordings.pieces import Source
from backtrail.recordings.reported import Row, read_outcomes
from backtrail.recordings.times import parse_duration, parse_moment
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import storable

Seen = dict[int, tuple[int, str | None, str | None]]
"""By row: its time, that time in words, and the same once it is placed."""

_LATEST_NS = 1 << 62
_LONGEST_WINDOW_NS = 30 * 86_400 * 10**9


class Reported:
    """The rows of an outcomes file, and the times given with `--at`, whose line is 0."""

    def __init__(
        self,
        at: Sequence[str],
        file: Path | None,
        *,
        kind: str,
        tz: str | None,
        window: str | None,
        episode: str | None,
        is_alone: bool,
    ) -> None:
        if not kind.strip():
            raise UsageError("The kind is empty. Give one such as collision.")
        window_ns = parse_duration(window) if window is not None else 0
        if window is not None and not 0 < window_ns <= _LONGEST_WINDOW_NS:
            raise UsageError(f"The window {window!r} is not between zero and 30 days. Give one such as 10s.")
        self.is_alone = is_alone
        """Only one recording is read, so no other can claim an outcome."""
        self.suggested: list[tuple[int, bytes]] = []
        """Outcomes that are placed already, each with how many episodes and jumps back come before it."""
        self._file = file
        self._rows = [
            Row(0, parse_moment(text, tz), ReportedOutcome(kind=normal_kind(storable(kind).strip())), "") for text in at
        ]
        self._rows += read_outcomes(file, tz) if file else []
        for row in self._rows:
            row.outcome.window_ns = min(row.outcome.window_ns or window_ns, _LONGEST_WINDOW_NS)
            row.outcome.episode = row.outcome.episode or storable(episode or "")
            if row.moment.form == "offset" and not (is_alone or row.recording):
                way = "Add a `recording` column" if row.line else "Give one recording"
                raise UsageError(
                    f"{self._name(row)} is an offset, and there are several recordings. {way}, or use a clock time."
                )
        self.longest_window_ns = max([1, *(row.outcome.window_ns for row in self._rows)])
        self._resolved: dict[int, str] = {}
        self._placed: dict[int, str] = {}

    @property
    def first_outcome(self) -> ReportedOutcome:
        return self._rows[0].outcome

    def fitted(self, source: Source, robot: Robot) -> Source:
        """What must be read of a source for these outcomes."""
        return source

    def _name(self, row: Row) -> str:
        return f"{self._file} line {row.line} ({row.moment.text})" if row.line else f"--at {row.moment.text}"

    def resolver(self, source: Source, robot_id: str) -> Callable[[str, int], list[tuple[int, bytes]]]:
        """Gives the core an episode's outcomes, once it knows the time of the first message."""

        def belongs(row: Row, episode: str) -> bool:
            theirs = row.outcome
            if row.recording and not _is_named(source.path, row.recording):
                return False
            if theirs.robot_id and robot_id and theirs.robot_id != robot_id:
                return False
            if source.format == "lerobot" and not theirs.episode:
                way = "Add an `episode` column" if row.line else "Add --episode"
                raise UsageError(f"{self._name(row)} could be in any episode of {source.path}. {way}.")
            return not (episode and theirs.episode) or theirs.episode == episode

        def resolve(episode: str, start_ns: int) -> list[tuple[int, bytes]]:
            outcomes = []
            for number, row in enumerate(self._rows):
                if not belongs(row, episode):
                    continue
                try:
                    row.outcome.time_ns = max(-1, min(row.moment.resolve(start_ns), _LATEST_NS))
                except UsageError as error:
                    if self.is_alone:
                        raise UsageError(f"{self._name(row)}: {error}") from None
                    continue
                if not row.line:
                    self._resolved[number] = clock(row.outcome.time_ns, start_ns)
                outcomes.append((number, row.outcome.SerializeToString()))
            return outcomes

        return resolve

    def note_placed(self, numbers: Sequence[int]) -> None:
        self._placed.update({number: self._resolved.get(number, "") for number in numbers})

    def seen(self) -> Seen:
        """What reading has shown, for `note_seen` in another process."""
        numbers = sorted({*self._resolved, *self._placed})
        return {n: (self._rows[n].outcome.time_ns, self._resolved.get(n), self._placed.get(n)) for n in numbers}

    def note_seen(self, seen: Seen) -> None:
        for number, (time_ns, resolved, placed) in seen.items():
            self._rows[number].outcome.time_ns = time_ns
            self._resolved |= {} if resolved is None else {number: resolved}
            self._placed |= {} if placed is None else {number: placed}

    def notes(self, recordings: Sequence[Recording]) -> list[str]:
        """Echoes each `--at`, and names the rows that fell in no recording. An `--at` that did is an error."""
        notes, missed = [], []
        for number, row in enumerate(self._rows):
            if number in self._placed:
                late_ns = row.outcome.time_ns - recordings[0].end_ns if self.is_alone and not row.outcome.episode else 0
                late = f", {duration(late_ns)} after the last message" if late_ns > 0 else ""
                notes += [] if row.line else [f"{self._name(row)} is {self._placed[number]}{late}."]
            elif row.line:
                missed.append(str(row.line))
            else:
                resolved = f" is {self._resolved[number]}, which" if self.is_alone and number in self._resolved else ""
                episode = f"episode {row.outcome.episode} of " if row.outcome.episode else ""
                raise UsageError(
                    f"{self._name(row)}{resolved} lies outside {episode}{_spans(recordings)}. "
                    "Check the time and its zone."
                )
        if missed:
            total = sum(1 for row in self._rows if row.line)
            notes.append(
                f"{self._file}: {len(missed):,} of {total:,} outcomes were left out (line {some(missed)}). "
                f"They are for another robot, recording or episode, or lie outside {_spans(recordings)}."
            )
        return notes


def _is_named(path: Path, name: str) -> bool:
    parts = Path(name.replace("\\", "/")).parts
    return path.stem == name or path.parts[-len(parts) :] == parts


def _spans(recordings: Sequence[Recording]) -> str:
    timed = [recording for recording in recordings if recording.messages]
    if not timed:
        return "what was read, which holds no message"
    start_ns, end_ns = min(r.start_ns for r in timed), max(r.end_ns for r in timed)
    which = "the recording, which runs" if len(timed) == 1 else "every recording; they run"
    return f"{which} from {clock(start_ns, start_ns)} to {clock(end_ns, start_ns)}"
