"""The shape of one series before an outcome, as a few numbers that do not depend on its unit, origin or sign."""

from __future__ import annotations

import math
from bisect import bisect_left
from itertools import pairwise
from operator import sub

from backtrail.model.v1.incident_pb2 import Series

Shape = tuple[float, ...]

# The window is cut at these shares of its length before the outcome. What is near the outcome is seen finer.
_CUTS = (0.5, 0.25, 0.125, 0.0625)


def shape(series: Series, window_s: float) -> Shape | None:
    """For each part of the window: how far it ranges and how rough it is beside the whole, and how far off it is."""
    times, values, expected = series.offsets_s[:], series.values[:], series.expected[:]
    if not values or len(times) != len(values) or not math.isfinite(sum(values)):
        return None
    edges = [0, *(bisect_left(times, -cut * window_s) for cut in _CUTS), len(times)]
    steps = [0.0, *map(abs, map(sub, values[1:], values))]
    reach, travel = max(values) - min(values), sum(steps)
    misses: list[float] = []
    if len(expected) == len(values):
        tolerance = series.tolerance if series.tolerance > 0 else 0.5
        misses = [abs(miss) / tolerance if miss == miss else 0.0 for miss in map(sub, values, expected)]
    found: list[float] = []
    for start, end in pairwise(edges):
        part = values[max(start - 1, 0) : end] or values[:1]
        found.append((max(part) - min(part)) / reach if reach else 0.0)
        found.append(sum(steps[start:end]) / travel if travel else 0.0)
        miss = max(misses[start:end], default=0.0)
        found.append(1 - 1 / math.sqrt(miss) if miss > 1 else 0.0)
    return tuple(found)


def likeness(one: Shape, other: Shape) -> float:
    return math.exp(-(math.dist(one, other) ** 2))


def weight(shape: Shape) -> float:
    """A series that left what was expected of it says more than one that went on as usual."""
    return 0.25 + max(shape[2::3])
