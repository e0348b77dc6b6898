"""95% intervals for rates, their ratios, and medians.

Failures come in bursts, so n of them say less than n independent ones would. `dispersion` is their variance over
that of independent ones, and each count is divided by it (a quasi-Poisson model).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from backtrail.model.v1.memory_pb2 import Estimate

_Z = 1.959964


def rate(count: int, hours: float, dispersion: float = 1.0) -> Estimate:
    """Byar's form of the exact Poisson interval."""
    k = count / dispersion
    low = k * max(1 - 1 / (9 * k) - _Z / (3 * math.sqrt(k)), 0) ** 3 if k else 0.0
    high = (k + 1) * (1 - 1 / (9 * (k + 1)) + _Z / (3 * math.sqrt(k + 1))) ** 3
    return Estimate(value=count / hours, low=low * dispersion / hours, high=high * dispersion / hours)


def ratio(before: tuple[int, float], after: tuple[int, float], dispersion: float = 1.0) -> Estimate:
    """Of two counts over their hours. It is Wilson's interval, with continuity correction, for the second's share."""
    k, n = after[0] / dispersion, (before[0] + after[0]) / dispersion
    if not n:
        return Estimate()

    def bound(count: float, sign: int) -> float:
        share = (count + _Z**2 / 2 + sign * _Z * math.sqrt(count * (1 - count / n) + _Z**2 / 4)) / (n + _Z**2)
        return share / (1 - share) * before[1] / after[1]

    return Estimate(
        value=after[0] / after[1] / (before[0] / before[1]) if before[0] else None,
        low=bound(k - 0.5, -1) if k > 0.5 else 0.0,
        high=bound(k + 0.5, 1) if n - k > 0.5 else None,
    )


def median(ascending: Sequence[float]) -> Estimate:
    """The interval lies between two of the values, and assumes nothing of their spread. It needs six of them."""
    n = len(ascending)
    estimate = Estimate(value=(ascending[(n - 1) // 2] + ascending[n // 2]) / 2)
    if n >= 6:
        outside = max(math.floor((n + 1 - _Z * math.sqrt(n)) / 2) - 1, 0)
        estimate.low, estimate.high = ascending[outside], ascending[n - 1 - outside]
    return estimate


@dataclass
class Spread:
    """Sums over stretches of running, from which the dispersion follows. A stretch is an hour, or a shorter run."""

    stretches: float = 0.0
    hours: float = 0.0
    hours_squared: float = 0.0
    count: int = 0
    count_squared: int = 0
    product: float = 0.0
    """Of each stretch's count and hours."""

    def add_run(self, hours: float) -> None:
        self.stretches += hours if hours > 1 else 1
        self.hours += hours
        self.hours_squared += hours if hours > 1 else hours * hours

    def dispersion(self) -> float:
        if self.stretches < 2 or not self.count or not self.hours:
            return 1.0
        mean, freedom = self.count / self.hours, self.stretches - 1
        variance = self.count_squared - 2 * mean * self.product + mean**2 * self.hours_squared
        # From few stretches the variance is itself unsure, as in Student's t.
        unsure = (1 + (_Z**2 + 1) / (4 * freedom)) ** 2
        # At worst each stretch's failures were all one burst.
        return max(1.0, min(variance * self.stretches / freedom * unsure, self.count_squared) / self.count)
