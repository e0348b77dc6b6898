"""From scores to probabilities, and how well that works on reviews that the fit has not seen."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from backtrail.model.v1.calibration_pb2 import ReliabilityBin

Numbers = NDArray[Any]

MIN_REVIEWS = 30
FOLDS = 10
_BINS = 10
# Scores are grouped by this many quantiles, and as many even steps.
_GROUPS = 20
# People err too, so no number of reviews makes a lead certain.
_LEAST, _MOST = 0.01, 0.99


def fit(scores: Numbers, right: Numbers) -> tuple[Numbers, Numbers]:
    """The points of a rising curve, by Venn-Abers prediction (arXiv 1211.0025).

    Each point takes two isotonic fits, with one more review there that is wrong, and one that is right. They differ
    where reviews are few, and merging them then draws the probability away from 0 and 1.
    """
    steps = np.linspace(0, 1, _GROUPS + 1)
    edges = np.union1d(np.quantile(scores, steps, method="lower"), steps)
    _, group = np.unique(np.searchsorted(edges, scores, side="right"), return_inverse=True)
    counts, hits = np.bincount(group), np.bincount(group, right)
    probabilities = []
    for place, extra in enumerate(np.eye(len(counts))):
        low, high = (isotonic(hits + extra * is_right, counts + extra)[place] for is_right in (0, 1))
        probabilities.append(high / (1 - low + high))
    # Rounded, so that the order of a sum cannot change a calibration's id.
    knots, first = np.unique((np.bincount(group, scores) / counts).round(6), return_index=True)
    return knots, np.clip(np.maximum.accumulate(probabilities), _LEAST, _MOST).round(6)[first]


def held_out(scores: Numbers, right: Numbers) -> Numbers:
    """Each review's probability, from a curve fitted on the other folds. The order given must be random."""
    fold = np.arange(len(scores)) % FOLDS
    stated = np.empty(len(scores))
    for left_out in (fold == number for number in range(FOLDS)):
        stated[left_out] = np.interp(scores[left_out], *fit(scores[~left_out], right[~left_out]))
    return stated


def reliability(stated: Numbers, right: Numbers) -> tuple[list[ReliabilityBin], float]:
    """The bins that hold reviews, and the expected calibration error over them."""
    place = np.clip(stated * _BINS, 0, _BINS - 1).astype(int)
    bins = [
        ReliabilityBin(stated=stated[inside].mean(), observed=right[inside].mean(), reviews=int(inside.sum()))
        for inside in (place == number for number in np.unique(place))
    ]
    return bins, sum(abs(each.stated - each.observed) * each.reviews for each in bins) / len(stated)


def isotonic(hits: Numbers, counts: Numbers) -> list[float]:
    """The rising shares nearest to hits / counts, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for hit, count in zip(hits.tolist(), counts.tolist(), strict=True):
        width = 1
        while pools and pools[-1][0] * count > hit * pools[-1][1]:
            earlier = pools.pop()
            hit, count, width = hit + earlier[0], count + earlier[1], width + earlier[2]
        pools.append((hit, count, width))
    return [hit / count for hit, count, width in pools for _ in range(width)]
