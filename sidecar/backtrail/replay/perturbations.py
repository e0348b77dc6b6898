"""The perturbations that scans, suites and rollouts use: one field is offset for a while, in units of its spread."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from backtrail.model.v1.scan_pb2 import FieldSpread
from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change
from backtrail.replay.robot import Robot
from backtrail.replay.rolling import fresh, roll
from backtrail.replay.tape import Numbers, Tape

PARTS = ("observation", "command", "action")
FOR_S = 0.3
# In a fresh episode: the time between two perturbations, and the calm at each end.
_APART_S, _CALM_S = 0.75, 0.5
_CALM_EPISODES = 4
# What is left of a constant after rounding.
_STILL = 1e-9


def targets(adapter: Adapter) -> list[str]:
    places = adapter.places
    return [str(place) for part in PARTS for place in places[part]]


def columns(tape: Tape) -> Numbers:
    """One for each of the `targets`."""
    return np.hstack([getattr(tape, part) for part in PARTS])


def spread_of(rows: Numbers) -> Numbers:
    """Zero for a field that never moved, which is then never perturbed."""
    spread = rows.std(axis=0)
    return np.where(spread > _STILL * np.maximum(np.abs(rows).max(axis=0), 1), spread, 0)


def calm_spread(robot: Robot, policy: str) -> Numbers:
    """Over fresh episodes with no perturbation."""
    runs = [roll(robot, robot.policy(policy), fresh(robot, seed), states=False) for seed in range(_CALM_EPISODES)]
    # The second half of a run that failed is its fall.
    return spread_of(np.vstack([columns(run)[: None if run.failed_at is None else len(run) // 2 + 1] for run in runs]))


def stated(adapter: Adapter, spread: Numbers) -> list[FieldSpread]:
    return [FieldSpread(target=name, spread=size) for name, size in zip(targets(adapter), spread.tolist(), strict=True)]


def unstated(adapter: Adapter, spreads: Iterable[FieldSpread]) -> Numbers | None:
    """None if the adapter's fields have changed since."""
    known = {each.target: each.spread for each in spreads}
    return np.array([known[name] for name in targets(adapter)]) if known.keys() == {*targets(adapter)} else None


def rounded(amount: float) -> float:
    """So that what is printed is what was run."""
    return float(f"{amount:.3g}")


def drawn(adapter: Adapter, spread: Numbers, largest: float, steps: int, rng: np.random.Generator) -> Sequence[Change]:
    """For one fresh episode. They share a size, so that a suite has episodes from calm to harsh for any robot."""
    names, moving, size = targets(adapter), np.flatnonzero(spread), rng.uniform(0, largest)
    length_s = steps * adapter.period_s
    calm_s = min(_CALM_S, length_s / 4)
    starts_s = np.arange(calm_s, length_s - 2 * calm_s, _APART_S) if len(moving) else ()
    changes = []
    for start_s in starts_s:
        column, sign, late_s = rng.choice(moving), rng.choice((-1, 1)), rng.uniform(0, min(_APART_S - FOR_S, calm_s))
        amount = rounded(sign * size * spread[column])
        changes.append(Change(target=names[column], add=amount, after_s=round(start_s + late_s, 3), for_s=FOR_S))
    return changes
