"""Learns a baseline from recordings as they are read, and then weighs each of their failures against it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.workbench import baselines, calibrations
from backtrail.workbench.paths import StrPath
from backtrail.workbench.reading import Learning, Reading

if TYPE_CHECKING:
    from backtrail.store import Store

# How many numbers of failures' windows wait for the baseline. Recordings that do not fit are read a second time.
WINDOW_ROOM = 4_000_000
THREADS = min(os.cpu_count() or 1, 8)


@dataclass
class _Learned:
    sample: _core.Sample = field(default_factory=lambda: _core.Sample(b""))
    fingerprints: set[str] = field(default_factory=set)


class Weigher:
    """`baseline` and `calibration` are each None for the workspace's, "none", or what pins one."""

    def __init__(
        self, store: Callable[[], Store | None], baseline: StrPath | None, calibration: StrPath | None
    ) -> None:
        self._store, self._calibration = store, calibration
        self._pinned = None if baseline is None or baselines.is_off(baseline) else baselines.pinned(baseline, store)
        self._learns = baseline is None
        self._room = 0 if baselines.is_off(baseline) else WINDOW_ROOM
        self._learned: dict[tuple[str, str], _Learned] = {}
        self._known: dict[tuple[str, str], tuple[_core.Knowledge, bool]] = {}
        self.notes: list[str] = []

    def learning(self) -> Learning:
        return Learning(learns=self._learns, window_room=self._room)

    def add(self, reading: Reading) -> Reading:
        """Takes the reading's sample off it."""
        self._room = reading.window_room
        if self._learns and reading.sample:
            learned = self._learned.setdefault((reading.robot.parsed.tenant_id, reading.robot_type), _Learned())
            learned.sample.merge(reading.sample)
            learned.fingerprints |= set() if reading.is_clip else {reading.recording.fingerprint}
        return replace(reading, sample=None)

    def settle(self) -> None:
        """Call it after the last `add`. What was learned joins the workspace's baselines."""
        if store := self._store():
            for (tenant, robot_type), learned in self._learned.items():
                learned.sample = baselines.keep(store, tenant, robot_type, learned.sample, learned.fingerprints)

    def weigh(self, reading: Reading) -> Reading:
        if not reading.incidents:
            return reading
        knowledge, has_model = self._knowledge(reading)
        if has_model and not reading.window_room:
            return replace(reading, incidents=reading.again(Learning(knowledge=knowledge)).incidents, windows={})
        weighed = (
            knowledge.apply(incident.SerializeToString(), excerpt, reading.windows.get(incident.id))
            for incident, excerpt in reading.incidents
        )
        return replace(reading, incidents=[(Incident.FromString(new), excerpt) for new, excerpt in weighed], windows={})

    def _knowledge(self, reading: Reading) -> tuple[_core.Knowledge, bool]:
        robot, key = reading.robot, (reading.robot.stored.id, reading.robot_type)
        if key not in self._known:
            knowledge, tenant = _core.Knowledge(), robot.parsed.tenant_id
            calibration = calibrations.in_force(self._store(), tenant, reading.embodiment, self._calibration)
            knowledge.calibrate(calibration.SerializeToString() if calibration else None)
            learned = self._learned.get((tenant, reading.robot_type))
            robot_type, sample = self._pinned or (reading.robot_type, learned.sample if learned else None)
            if robot_type != reading.robot_type:
                self.notes.append(
                    f"The pinned baseline is of the robot type {robot_type!r}, not {reading.robot_type!r}."
                )
            self._known[key] = knowledge, sample is not None and baselines.fit(knowledge, robot, sample, THREADS)
        return self._known[key]
