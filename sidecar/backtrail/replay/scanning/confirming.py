"""Tries a candidate in physics, as a worker does."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from backtrail.replay import preflight
from backtrail.replay.changes import Change
from backtrail.replay.robot import load
from backtrail.replay.rolling import as_recorded, roll
from backtrail.replay.tape import Tape
from backtrail.replay.validation import rerun


class Trial(NamedTuple):
    adapter: Path
    policy: str
    tape: Tape
    """It starts at the decision."""
    change: bytes


class Tried(NamedTuple):
    margin: float
    failed_after_s: float | None = None
    """Only then was the unperturbed rerun run too, which the rest are about."""
    fails_anyway: bool = False
    validation: bytes = b""


def confirm(trials: Sequence[Trial]) -> list[Tried]:
    return list(map(_confirm, trials))


def _confirm(trial: Trial) -> Tried:
    robot = load(trial.adapter)
    policy = robot.policy(trial.policy)
    script = as_recorded(robot, policy, trial.tape).changed([Change.FromString(trial.change)])
    run = roll(robot, policy, script, states=False, rewards=False)
    if run.failed_at is None:
        return Tried(float(run.margin.min()))
    plain = rerun(robot, preflight.named_policy(robot.adapter, trial.policy), trial.tape, 0)
    # A tape that breaks off before the failure cannot clear the moment either.
    fails = plain.run.failed_at is not None or plain.recorded_failure is not None or len(plain.run) <= run.failed_at
    return Tried(0.0, run.failed_at * robot.adapter.period_s, fails, plain.validation.SerializeToString())
