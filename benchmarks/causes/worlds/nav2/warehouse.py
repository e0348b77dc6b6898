"""The site: its racks, what a laser sees of them, and the planner's way between them. A point is a complex number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]  # least x and y, then greatest
Numbers = NDArray[np.float64]

WIDE_M, DEEP_M, BORDER_M = 14.0, 10.2, 1.0
RACKS: list[Box] = [(x, y, x + 4.0, y + 1.0) for x in (2.0, 8.0) for y in (1.8, 4.6, 7.4)]
WALLS: list[Box] = [(-2, -2, 0, 13), (WIDE_M, -2, 16, 13), (-2, -2, 16, 0), (-2, DEEP_M, 16, 13)]
SOLIDS = RACKS + WALLS
STATIONS = [complex(x, y) for x in (3.5, 10.5) for y in (0.9, 3.7, 6.5, 9.3)] + [
    1 + 5.1j,
    7 + 2.3j,
    7 + 7.9j,
    13 + 5.1j,
]
RADIUS_M, LASER_AHEAD_M = 0.33, 0.15
BEAMS = np.exp(1j * np.linspace(-math.pi, math.pi, 180, endpoint=False))
CELL_M, STEP_M = 0.1, 0.05  # of the planner's grid, and between the poses of a plan


def cells(size_m: float) -> NDArray[np.complex128]:
    xs, ys = (np.arange(round((span + 2 * BORDER_M) / size_m)) * size_m - BORDER_M for span in (WIDE_M, DEEP_M))
    return xs[None, :] + 1j * ys[:, None]


def clearances(points: NDArray[np.complex128], boxes: Sequence[Box]) -> Numbers:
    x, y = points.real, points.imag
    gaps = [np.hypot(x - x.clip(x0, x1), y - y.clip(y0, y1)) for x0, y0, x1, y1 in boxes]
    return np.asarray(np.min(gaps, axis=0))


def gap(point: complex, box: Box) -> float:
    x, y = point.real, point.imag
    return math.hypot(max(box[0] - x, 0, x - box[2]), max(box[1] - y, 0, y - box[3]))


ROOM: list[list[float]] = clearances(cells(CELL_M), SOLIDS).tolist()


def room(point: complex) -> float:
    """The distance to the nearest rack or wall, to within 0.08 m."""
    if not (0 < point.real < WIDE_M and 0 < point.imag < DEEP_M):
        return 0.0
    return ROOM[round((point.imag + BORDER_M) / CELL_M)][round((point.real + BORDER_M) / CELL_M)]


def ranges(at: complex, heading: complex, others: Sequence[Box]) -> Numbers:
    """What the laser of a robot at this pose measures, without noise."""
    origin, rays = at + LASER_AHEAD_M * heading, BEAMS * heading + (1e-12 + 1e-12j)
    boxes = np.array([*SOLIDS, *others], float).T[:, :, None]
    x0, x1 = (boxes[::2] - origin.real) / rays.real
    y0, y1 = (boxes[1::2] - origin.imag) / rays.imag
    enters = np.maximum(np.minimum(x0, x1), np.minimum(y0, y1))
    leaves = np.minimum(np.maximum(x0, x1), np.maximum(y0, y1))
    return np.asarray(np.where((enters > 0) & (enters <= leaves), enters, np.inf).min(axis=0))


@cache
def downhill(station: int, missing: int | None) -> list[list[complex]]:
    """Each cell's way to a station: the slope of the cost of travel, over a costmap that may lack one rack."""
    points = cells(CELL_M)
    free = clearances(points, [box for index, box in enumerate(SOLIDS) if index != missing])
    cost = np.where(free < RADIUS_M, 1500.0, 50 + 200 * np.exp(-3 * (free - RADIUS_M)))
    padded = np.full(np.add(cost.shape, 2), 1e7)
    potential = padded[1:-1, 1:-1]
    potential.flat[np.abs(points - STATIONS[station]).argmin()] = 0
    while True:
        a, b = np.minimum(padded[1:-1, :-2], padded[1:-1, 2:]), np.minimum(padded[:-2, 1:-1], padded[2:, 1:-1])
        apart = np.minimum(np.abs(a - b), cost)
        lowered = np.minimum(potential, np.minimum(a, b) + (apart + np.sqrt(2 * cost**2 - apart**2)) / 2)
        if (potential - lowered).max() < 0.5:
            break
        potential[:] = lowered
    up, across = np.gradient(potential)
    slope = -(across + 1j * up)
    return list((slope / (np.abs(slope) + 1e-9)).tolist())


def route(start: complex, station: int, missing: int | None, poses: int = 800) -> list[complex]:
    """The first `poses` of the plan from `start`."""
    field, goal, path = downhill(station, missing), STATIONS[station], [start]
    at = complex(min(max(start.real, 0), WIDE_M), min(max(start.imag, 0), DEEP_M))
    while len(path) < poses:
        if abs(goal - at) < 0.15:
            return [*path, goal]
        x, y = (at.real + BORDER_M) / CELL_M, (at.imag + BORDER_M) / CELL_M
        i, j = int(x), int(y)
        below, above, x, y = field[j], field[j + 1], x - i, y - j
        way = (below[i] * (1 - x) + below[i + 1] * x) * (1 - y) + (above[i] * (1 - x) + above[i + 1] * x) * y
        at += STEP_M * way / (abs(way) or 1)
        path.append(at)
    return path
