"""What several actions at one decision return in physics, as a worker measures it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backtrail.replay import perturbations
from backtrail.replay.robot import load
from backtrail.replay.rolling import Offset, Script, fresh, roll
from backtrail.replay.tape import Numbers

ACTIONS, DECISIONS_AN_EPISODE = 5, 8
HORIZON_S = 1.0
# One decision's action hardly matters, so its difference from the policy's own lasts this long.
_LASTS_S = 0.2
_HALF_LIFE_S = 0.5
# In standard deviations: the most that an episode is perturbed by, and that an action differs by.
_EPISODE_SIZE, _ACTION_SIZE = 5.0, 3.0


class Episodes(NamedTuple):
    adapter: Path
    policy: str
    spread: Numbers
    seeds: Sequence[int]


class Rollouts(NamedTuple):
    inputs: Numbers
    """By decision and action: the observations, the commands and the action."""
    returns: Numbers
    """By decision and action."""

    @staticmethod
    def joined(parts: Sequence[Rollouts]) -> Rollouts:
        return Rollouts(*map(np.concatenate, zip(*parts, strict=True)))


def measure(given: Episodes) -> Rollouts:
    robot = load(given.adapter)
    adapter, policy, width = robot.adapter, robot.policy(given.policy), len(robot.places["action"])
    steps, lasts = (max(2, round(s / adapter.period_s)) for s in (HORIZON_S, _LASTS_S))
    weights = 0.5 ** (np.arange(steps) * adapter.period_s / _HALF_LIFE_S)
    inputs, returns = [], []
    for seed in given.seeds:
        script, rng = fresh(robot, seed), np.random.default_rng([seed, 3])
        # Perturbed, so that decisions near a failure are among them.
        changes = perturbations.drawn(adapter, given.spread, _EPISODE_SIZE, len(script), rng)
        trunk = roll(robot, policy, script.changed(changes), rewards=False)
        for step in rng.integers(max(1, len(trunk) - 1), size=DECISIONS_AN_EPISODE):
            rows = np.minimum(np.arange(step, step + steps + 1), len(script) - 1)
            # One size for the decision's actions, so that picking the smallest change is no better than chance.
            size = rng.uniform(0, _ACTION_SIZE) * np.sqrt(width) * given.spread[-width:]
            for direction in rng.normal(size=(ACTIONS, width)):
                offset = np.zeros((steps + 1, width))
                offset[:lasts] = size * direction / np.linalg.norm(direction)
                branch = Script(
                    trunk.state[step], script.command[rows], script.parameters[rows], None, Offset.of(offset)
                )
                run = roll(robot, policy, branch, states=False)
                # A robot that has failed earns nothing more, and never gains by it where rewards are negative.
                earned = np.full(steps, min(0.0, run.reward.min()))
                well = run.reward[1 : run.failed_at]
                earned[: len(well)] = well
                inputs.append(perturbations.columns(run)[0])
                returns.append(earned @ weights / weights.sum())
    return Rollouts(np.reshape(inputs, (-1, ACTIONS, len(given.spread))), np.reshape(returns, (-1, ACTIONS)))
