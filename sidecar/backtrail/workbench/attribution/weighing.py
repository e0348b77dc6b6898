"""Learns a baseline from recordings as they are read, and then weighs each of their failures against it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.model.errors import InputError
from backtrail.model.v1.calibration_pb2 import Calibration
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.workbench.inputs import baselines, calibrations
from backtrail.workbench.inputs.reading import Learning, Reading
from backtrail.workbench.paths import StrPath

if TYPE_CHECKING:
    from backtrail.store import Store

# How many numbers of failures' windows wait for the baseline. Recordings that do not fit are read a second time.
WINDOW_ROOM = 2_500_000
THREADS = min(os.cpu_count() or 1, 8)


@dataclass
class _Learned:
    sample: _core.Sample = field(default_factory=lambda: _core.Sample(b""))
    fingerprints: set[str] = field(default_factory=set)


class Weigher:
    """`baseline` and `calibration` are each None for the workspace's, "none", or what pins one."""

    def __init__(
        self, store: Callable[[], Store | None], workspace: Path, baseline: StrPath | None, calibration: StrPath | None
    ) -> None:
        self._store, self._calibration = store, calibration
        self._pinned = None if baseline is None or baselines.is_off(baseline) else baselines.pinned(baseline, workspace)
        self._learns = baseline is None
        self._room = 0 if baselines.is_off(baseline) else WINDOW_ROOM
        self._learned: dict[tuple[str, str], _Learned] = {}
        self._calibrations: dict[tuple[str, str], Calibration | None] = {}
        self.notes: list[str] = []

    def learning(self) -> Learning:
        return Learning(learns=self._learns, window_room=self._room)

    def add(self, reading: Reading) -> Reading:
        """Takes the reading's sample off it."""
        self._room = reading.window_room
        if self._calibration is not None:
            # A file that does not fit is refused now, and not once all is read and part of it stored.
            self._calibration_of(reading)
        if self._pinned and (doubt := self._pinned.doubt(reading.robot_type)) and doubt not in self.notes:
            self.notes.append(doubt)
        if self._learns and reading.sample:
            learned = self._learned.setdefault(reading.baseline_key, _Learned())
            learned.sample.merge(reading.sample)
            is_whole = not (reading.is_clip or reading.recording.parts)
            learned.fingerprints |= {reading.recording.fingerprint} if is_whole else set()
        return replace(reading, sample=None)

    def settle(self) -> None:
        """Call it after the last `add`. What was learned joins the workspace's baselines."""
        if store := self._store():
            for (tenant, robot_type), learned in self._learned.items():
                learned.sample = baselines.keep(store, tenant, robot_type, learned.sample, learned.fingerprints)

    def scales(self) -> Scales:
        """Call it after `settle`."""
        return Scales(self._sample_of, self._calibration_of, self.notes, THREADS)

    def _sample_of(self, reading: Reading) -> _core.Sample | None:
        source = self._pinned or self._learned.get(reading.baseline_key)
        return source.sample if source else None

    def _calibration_of(self, reading: Reading) -> Calibration | None:
        key = reading.calibration_key
        if key not in self._calibrations:
            store = self._store() if self._calibration is None else None
            self._calibrations[key] = calibrations.in_force(store, *key, self._calibration)
        return self._calibrations[key]


@dataclass
class Scales:
    sample_of: Callable[[Reading], _core.Sample | None]
    calibration_of: Callable[[Reading], Calibration | None]
    notes: list[str]
    threads: int
    _known: dict[tuple[str, str], tuple[_core.Knowledge, bool]] = field(default_factory=dict)

    def weigh(self, reading: Reading) -> Reading:
        if not reading.incidents:
            return reading
        knowledge, has_model = self._knowledge(reading)
        if has_model and not reading.window_room:
            return replace(reading, incidents=self._read_again(reading, knowledge), windows={})
        weighed = (
            knowledge.apply(incident.SerializeToString(), excerpt, reading.windows.get(incident.id))
            for incident, excerpt in reading.incidents
        )
        return replace(reading, incidents=[(Incident.FromString(new), excerpt) for new, excerpt in weighed], windows={})

    def _read_again(self, reading: Reading, knowledge: _core.Knowledge) -> list[tuple[Incident, bytes]]:
        """The file may since have grown or gone, which must cost neither its incidents nor the other files'."""
        try:
            again = {entry[0].id: entry for entry in reading.again(Learning(knowledge=knowledge)).incidents}
        except InputError:
            again = {}
        if unweighed := [incident for incident, _ in reading.incidents if incident.id not in again]:
            self.notes.append(f"{reading.recording.path} changed while it was read. Attribute it again.")
        for incident in unweighed:
            incident.caveats.append("The recording changed while it was read, so no baseline was used.")
        return [again.get(entry[0].id, entry) for entry in reading.incidents]

    def _knowledge(self, reading: Reading) -> tuple[_core.Knowledge, bool]:
        robot = reading.robot
        # An inferred config names its recording in a comment, and a fit for each would take minutes.
        settings = "\n".join(line for line in robot.stored.text.splitlines() if not line.startswith("#"))
        key = settings, reading.robot_type
        if key not in self._known:
            knowledge, calibration = _core.Knowledge(), self.calibration_of(reading)
            knowledge.calibrate(calibration.SerializeToString() if calibration else None)
            sample = self.sample_of(reading)
            self._known[key] = knowledge, sample is not None and baselines.fit(knowledge, robot, sample, self.threads)
        return self._known[key]
