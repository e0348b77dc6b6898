"""How a robot's sensors always are: slower than its decisions, or late. That is no fault, and a rerun keeps it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backtrail.replay.adapter import Place, by_topic
from backtrail.replay.tape import Numbers

Steps = NDArray[np.intp]
# A tape starts this long before the first lead.
LEAD_IN_S = 1.0
_LONGEST_S, _FEWEST_MESSAGES = 0.5, 5
_MOST_ROWS = 500
# What a lag must gain, as a log-likelihood.
_EVIDENT = 12.0


def usual_steps(places: Sequence[Place], computed: Numbers, recorded: Numbers, period_s: float, end: int) -> Steps:
    """For each value, the step whose state it shows when all is well. It is judged by the first third of `end`."""
    usual = np.repeat(np.arange(len(recorded), dtype=np.intp)[:, None], len(places), axis=1)
    early, longest = end // 3, min(round(_LONGEST_S / period_s), 100)
    for own in by_topic(places).values() if early >= 2 * _FEWEST_MESSAGES else ():
        ours, theirs = computed[:, own], recorded[:, own]
        sent = _sent(ours, theirs, early, longest)
        lead_in = min(early, round(LEAD_IN_S / period_s))
        usual[:, own] = np.maximum(sent - _lag(ours, theirs, np.unique(sent[:early]), lead_in, longest), 0)[:, None]
    return usual


def _sent(computed: Numbers, recorded: Numbers, early: int, longest: int) -> Steps:
    """The step at which each row's message came, or was due if the topic had fallen silent."""
    steps = np.arange(len(recorded), dtype=np.intp)
    is_new = np.append(True, (recorded[1:] != recorded[:-1]).any(axis=1))
    has_moved = np.append(True, ~np.isclose(computed[1:], computed[:-1], 1e-5, 0).all(axis=1))
    gaps = np.diff(np.flatnonzero(is_new[:early]))
    if len(gaps) < _FEWEST_MESSAGES or (has_moved & ~is_new)[:early].mean() < 0.15:
        return steps
    gap = int(np.ceil(np.quantile(gaps, 0.7)))
    is_slow_at_once = not is_new[1 : 2 * _FEWEST_MESSAGES].all()
    if not (1 < gap <= longest and is_slow_at_once) or np.quantile(gaps, 0.3) < gap - 1:
        return steps
    last = np.maximum.accumulate(np.where(is_new, steps, 0))
    # One that is a step overdue is still usual.
    return np.where(steps - last <= gap, last, steps - (steps - last) % gap)


def _lag(computed: Numbers, recorded: Numbers, rows: Steps, lead_in: int, longest: int) -> int:
    """It must fit from the very start, or it is a fault that began early."""
    rows = rows[1 :: len(rows) // _MOST_ROWS + 1]
    floor = 2e-4 * np.ptp(computed[: rows.max(initial=0) + 1], axis=0) + 1e-9
    plain = np.abs(recorded[rows] - computed[rows])
    if len(rows) < _FEWEST_MESSAGES or (plain <= floor).all():
        return 0
    misses = np.array([np.abs(recorded[rows] - computed[np.maximum(rows - lag, 0)]) for lag in range(longest + 1)])
    noise = np.maximum(np.median(misses, axis=1).min(axis=0), floor)
    # Capped, so that a glitch does not decide.
    costs = np.minimum(misses / noise, 8).sum(axis=2)
    lag = int(costs.sum(axis=1).argmin())
    gains = costs[0] - costs[lag]
    is_evident = gains.sum() > max(_EVIDENT, 3 * gains.std() * len(gains) ** 0.5)
    return lag if is_evident and gains[rows < lead_in].sum() > 0 else 0
