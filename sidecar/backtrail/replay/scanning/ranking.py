"""The cheap ranking: it asks the policy what each perturbation would make it do, and runs no physics."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backtrail.replay.robot import load
from backtrail.replay.tape import Numbers


class Asking(NamedTuple):
    adapter: Path
    offsets: Numbers
    """One row a perturbation, over the observations, commands and actions."""
    moments: Sequence[tuple[str, Numbers]]
    """The policy's name, and a few recorded rows from the time that a perturbation would last."""


def answers(asking: Asking) -> Numbers:
    """By moment and perturbation, how each action would move. Runs in a worker."""
    robot = load(asking.adapter)
    width = len(robot.places["observation"]) + len(robot.places["command"])
    moved = np.tile(asking.offsets[:, width:], (len(asking.moments), 1, 1))
    seen = [(kind, offset) for kind, offset in enumerate(asking.offsets[:, :width]) if offset.any()]
    for at, (name, rows) in enumerate(asking.moments):
        policy = robot.policy(name)
        for vector in rows[:, :width]:
            plain = policy(vector.copy()).copy()
            for kind, offset in seen:
                moved[at, kind] += (policy(vector + offset) - plain) / len(rows)
    return moved


def scores(usual: Numbers, moved: Numbers) -> Numbers:
    """How far the perturbed actions lie from the usual ones. Both are in standard deviations of each action.

    So a perturbation scores more where it adds to what the robot was already straining to do.
    """
    after = usual[:, None, :] + moved
    return np.asarray((np.sqrt((moved**2).mean(axis=2)) + np.sqrt((after**2).mean(axis=2))) / 2)
