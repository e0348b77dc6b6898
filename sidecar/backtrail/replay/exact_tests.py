"""The exact tests that the gate and the value verdict rest on."""

from __future__ import annotations

import math


def at_least(hits: int, tries: int, chance: float) -> float:
    """The binomial's upper tail."""
    if hits <= 0:
        return 1.0
    whole, hit, miss = math.lgamma(tries + 1), math.log(chance), math.log1p(-chance)
    logs = (
        whole - math.lgamma(k + 1) - math.lgamma(tries - k + 1) + k * hit + (tries - k) * miss
        for k in range(hits, tries + 1)
    )
    return min(1.0, math.fsum(map(math.exp, logs)))


def sign_test(wins: int, losses: int) -> float:
    """One-sided. On pairs that pass or fail it is McNemar's exact test."""
    return at_least(wins, wins + losses, 0.5)
