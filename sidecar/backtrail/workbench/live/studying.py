"""Keeps a live engine's baseline and calibration up to date, on a thread of its own."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import BacktrailError
from backtrail.model.v1.incident_pb2 import BaselineSummary
from backtrail.store import Store
from backtrail.workbench.inputs import baselines, calibrations
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import StrPath

LOOK_EVERY_S = 10.0
# Storing and fitting are spaced out to stay under this share of a core.
CORE_SHARE = 0.005
# A baseline is fitted again when it has grown by this share, or has changed and is this old.
GROWTH, AGE_S = 0.25, 1800.0


class Student:
    """`baseline` and `calibration` are each None for the workspace's, "none", or what pins one."""

    def __init__(
        self, robot: Robot, store: Store, workspace: Path, baseline: StrPath | None, calibration: StrPath | None
    ) -> None:
        self._robot, self._store, self._calibration = robot, store, calibration
        self._tenant, self._robot_type = robot.parsed.tenant_id, baselines.robot_type(robot)
        self.knowledge = _core.Knowledge()
        self.sample = _core.Sample(b"") if baseline is None else None
        """What the engine learns. It holds nothing from the store, which would bring back what a rerun dropped."""
        self._problem: str | None = None
        self._doubt: str | None = None
        # The stored version in use, and the sample when it was last stored.
        self._fitted = self._kept = BaselineSummary()
        self._kept_at = time.monotonic()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="baseline", daemon=True)
        self._calibrate()
        if self.sample:
            self._refit(self.sample)
        elif baseline is not None and not baselines.is_off(baseline):
            pinned = baselines.pinned(baseline, workspace)
            self._doubt = pinned.doubt(self._robot_type)
            baselines.fit(self.knowledge, robot, pinned.sample, 1)

    def problems(self) -> list[str]:
        return [problem for problem in (self._doubt, self._problem) if problem]

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Call it once the engine has stopped, so that its last seconds are kept too."""
        self._stopping.set()
        if self._thread.ident:
            self._thread.join()
        if self.sample:
            # With a store that is failing, a few minutes of normal running are the least of what is lost.
            with suppress(BacktrailError):
                baselines.keep(self._store, self._tenant, self._robot_type, self.sample)

    def _calibrate(self) -> None:
        found = calibrations.in_force(self._store, self._tenant, self._robot.parsed.embodiment, self._calibration)
        self.knowledge.calibrate(found.SerializeToString() if found else None)

    def _refit(self, sample: _core.Sample) -> None:
        """Only a stored version is fitted, so the id on an incident can always be pinned."""
        snapshot = _core.Sample(b"")
        snapshot.merge(sample)
        stored = baselines.keep(self._store, self._tenant, self._robot_type, snapshot)
        if (version := baselines.summary(stored)) != self._fitted:
            baselines.fit(self.knowledge, self._robot, stored, 1)
        self._fitted, self._kept, self._kept_at = version, baselines.summary(snapshot), time.monotonic()

    def _is_due(self, sample: _core.Sample) -> bool:
        now, stored = baselines.summary(sample), self._store.baseline_summary(self._tenant, self._robot_type)
        has_grown = stored.seconds + now.seconds - self._kept.seconds > (1 + GROWTH) * self._fitted.seconds
        has_changed = now.id != self._kept.id or stored.id not in ("", self._fitted.id)
        return has_grown or (has_changed and time.monotonic() - self._kept_at > AGE_S)

    def _keep_up(self) -> None:
        rest_until = 0.0
        while not self._stopping.wait(LOOK_EVERY_S):
            try:
                if self._calibration is None:
                    self._calibrate()
                if self.sample and time.monotonic() >= rest_until and self._is_due(self.sample):
                    started = time.thread_time()
                    self._refit(self.sample)
                    rest_until = time.monotonic() + (time.thread_time() - started) / CORE_SHARE
                self._problem = None
            except BacktrailError as error:
                self._problem = f"The baseline is not being updated. {error}"
