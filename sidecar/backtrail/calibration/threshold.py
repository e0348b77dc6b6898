"""The lowest score from which leads can be trusted within an error bound: Learn then Test (arXiv 2110.01052).

Candidate thresholds are tested from strict to lax with exact binomial tests, and testing stops at the first that
fails. The candidates depend on the scores alone, never on the verdicts, so a sequence needs no correction.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtrail.calibration.curves import Numbers, isotonic

CONFIDENCE = 0.95
NEVER = 2.0
"""No score reaches it."""

_RISK = 1 - CONFIDENCE
# The share of that risk for a second sequence, which starts higher, in case only the best scores are good.
_STRICT_SHARE = 0.1
# With this many times the fewest reviews that can pass, a failure is no longer put down to too few.
_PLENTY = 4


class Threshold(NamedTuple):
    trusted_from: float | None
    """None while reviews are too few to say."""
    more_reviews: int
    """About how many more like these would set one. Zero when it is set, or none would."""


def choose(scores: Numbers, right: Numbers, bound: float, floor: float = 0.0) -> Threshold:
    """Of the thresholds that pass, the lowest that is not under `floor`, or else the highest."""
    order = np.argsort(-scores, kind="stable")
    ranked, total = scores[order], len(scores)
    # Both by a number of top scores: how many of them are wrong, and how many a threshold takes along by a tie.
    wrong = np.concatenate([[0], np.cumsum(~right[order])])
    with_ties = np.concatenate([[0], np.searchsorted(-ranked, -ranked, side="right")])
    if passed := [float(ranked[size - 1]) for size in _passing_sizes(wrong, with_ties, bound)]:
        return Threshold(min((score for score in passed if score >= floor), default=max(passed)), 0)
    more = _more_needed(wrong, with_ties, bound)
    is_plenty = total >= _PLENTY * fewest_reviews(bound)
    # The same test from the other side: the reviews show that too many are wrong.
    is_refuted = not more and total - wrong[-1] <= _allowed(1 - bound, _RISK, total)[total]
    return Threshold(NEVER if is_plenty or is_refuted else None, more)


def fewest_reviews(bound: float, risk: float = _RISK) -> int:
    """How many it takes when none is wrong: 59 for a bound of 5%."""
    return math.ceil(math.log(risk) / math.log1p(-bound))


def _passing_sizes(wrong: Numbers, with_ties: Numbers, bound: float) -> list[int]:
    # A sequence that began with the top 59 would end at one early error, so the main one begins halfway down.
    total, strict_risk = len(wrong) - 1, _RISK * _STRICT_SHARE
    sequences = [(total / 2, _RISK)]
    if fewest_reviews(bound, strict_risk) < total / 2:
        sequences = [(total / 2, _RISK - strict_risk), (total / 8, strict_risk)]
    passed = []
    for start, risk in sequences:
        allowed = _allowed(bound, risk, total)
        # Only where one more error is allowed: a test between two such sizes is one more chance to stop early.
        sizes = np.flatnonzero(np.diff(allowed[: total + 1])) + 1
        for size in with_ties[[*sizes[sizes >= start], total]]:
            if wrong[size] > allowed[size]:
                break
            passed.append(int(size))
    return passed


def _more_needed(wrong: Numbers, with_ties: Numbers, bound: float) -> int:
    """Stretches the reviews in hand, errors and all, until the test passes."""
    total, fewest = len(wrong) - 1, fewest_reviews(bound)
    if total == 0:
        return fewest
    # An error that fell among the best scores by chance would otherwise grow into a run of them.
    ends = np.unique(with_ties)
    rates = isotonic(np.diff(wrong[ends]), np.diff(ends))
    expected = np.concatenate([[0], np.cumsum(np.repeat(rates, np.diff(ends)))])
    size = max(total + 1, fewest)
    while size <= _PLENTY * max(total, _PLENTY * fewest):
        stretch = size / total
        errors = np.interp(np.arange(size + 1) / stretch, np.arange(total + 1), expected) * stretch
        if _passing_sizes(errors.round(), np.arange(size + 1), bound):
            return size - total
        size += max(1, size // 20)
    return 0


def _allowed(bound: float, risk: float, total: int) -> Numbers:
    """By number of reviews, up to `total` at least: the most errors with which the test passes, or -1."""
    return _table(bound, risk, 1 << total.bit_length())


@lru_cache(maxsize=32)
def _table(bound: float, risk: float, length: int) -> Numbers:
    # The binomial's mass at `errors`, and its tail up to there, follow from those of one review fewer.
    allowed, errors, mass, tail = [-1], 0, 1.0, 1.0
    for size in range(1, length):
        tail -= bound * mass
        mass *= size / (size - errors) * (1 - bound)
        while tail <= risk:
            errors += 1
            mass *= (size - errors + 1) / errors * bound / (1 - bound)
            tail += mass
        allowed.append(errors - 1)
    return np.array(allowed)
