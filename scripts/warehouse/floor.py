"""The floor plan, and what a ray or a camera sees of it."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

RADIUS = 0.35  # the robot's, in metres
WIDTH, HEIGHT, FOCAL, EYE_Z = 160, 90, 90.0, 0.45  # the camera, in pixels and metres

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # west, south, east, north, in the map frame
WALLS: list[Box] = [(-1, -1, 21, 0), (-1, 12, 21, 13), (-1, 0, 0, 12), (20, 0, 21, 12)]
RACKS: list[Box] = [(x, y, x + 2.7, y + 1.2) for x in (4, 7, 10, 13) for y in (3, 6, 9)]
PALLET: Box = (11.6, 7.7, 12.8, 8.5)
CORRIDORS = (2.2, 17.5)  # the x of each; they join the ends of the aisles
STATIONS: dict[str, Point] = {
    "inbound": (3.4, 5.1),
    "packing": (17.5, 5.1),
    "outbound": (17.5, 1.6),
    "charger": (19.0, 10.5),
    **{
        f"rack {row}{bay}": (2.3 + 3 * bay, y)
        for row, y in zip("ABCD", (1.6, 5.1, 8.1, 11.1), strict=True)
        for bay in (1, 2, 3, 4)
    },
}


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def then(self, other: Pose) -> Pose:
        """Composes two transforms. The result is rounded, so that a last digit of `sin` cannot grow into a change."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * other.x - sin * other.y, self.y + sin * other.x + cos * other.y
        return Pose(tidy(x, 6), tidy(y, 6), tidy(math.remainder(self.yaw + other.yaw, math.tau), 6))

    def inverse(self) -> Pose:
        return Pose(yaw=-self.yaw).then(Pose(-self.x, -self.y))


def tidy(value: float, digits: int = 3) -> float:
    return round(value, digits) + 0.0  # the sum turns -0.0 into 0.0


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def cast(ray: Pose, boxes: list[Box]) -> float:
    """Metres along a ray to the nearest box."""
    dx, dy = math.cos(ray.yaw) or 1e-12, math.sin(ray.yaw) or 1e-12
    nearest = math.inf
    for west, south, east, north in boxes:
        xs = sorted(((west - ray.x) / dx, (east - ray.x) / dx))
        ys = sorted(((south - ray.y) / dy, (north - ray.y) / dy))
        if 0 < max(xs[0], ys[0]) <= min(xs[1], ys[1]):
            nearest = min(nearest, max(xs[0], ys[0]))
    return nearest


def touched(pose: Pose, boxes: list[Box]) -> bool:
    gaps = (math.hypot(max(w - pose.x, 0, pose.x - e), max(s - pose.y, 0, pose.y - n)) for w, s, e, n in boxes)
    return min(gaps) < RADIUS


@cache
def photograph(eye: Pose, boxes: tuple[Box, ...]) -> Any:
    """What the camera sees, as rows of RGB pixels. Flat colours keep the file small."""
    left, up = (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / FOCAL, (HEIGHT / 2 - 0.5 - np.arange(HEIGHT))[:, None] / FOCAL
    cos, sin = tidy(math.cos(eye.yaw), 6), tidy(math.sin(eye.yaw), 6)
    dx, dy = cos - sin * left + 1e-9, sin + cos * left + 1e-9
    pixels = np.where((up < 0)[..., None], (122, 126, 132), (58, 63, 74)).repeat(WIDTH, 1)
    nearest = np.full((HEIGHT, WIDTH), math.inf)
    for box in boxes:
        xs = np.sort([(box[0] - eye.x) / dx, (box[2] - eye.x) / dx], 0)
        ys = np.sort([(box[1] - eye.y) / dy, (box[3] - eye.y) / dy], 0)
        depth, is_end = np.maximum(xs[0], ys[0]), xs[0] > ys[0]
        if not (ahead := (depth > 0) & (depth <= np.minimum(xs[1], ys[1]))).any():
            continue
        along, z = np.where(is_end, eye.y + depth * dy - box[1], eye.x + depth * dx - box[0]), EYE_Z + depth * up
        top = 1.1 if box == PALLET else 2.7 if box in RACKS else 5.0
        seen = ahead & (depth < nearest) & (z >= 0) & (z <= top)
        paint = np.full((HEIGHT, WIDTH, 3), (196, 200, 206) if box in WALLS else (190, 150, 104))
        if box in RACKS:
            paint[(z % 0.9 > 0.68) | (along % 0.45 < 0.05)] = (44, 46, 52)
            paint[z % 0.9 < 0.09] = (226, 120, 40)
            paint[:, (along + 0.04) % np.where(is_end, 1.2, 1.35) < 0.08] = (44, 92, 170)
        paint[:, is_end] = paint[:, is_end] * 4 // 5
        pixels[seen], nearest = paint[seen], np.where(seen, depth, nearest)
    return pixels.astype(np.uint8)


def route(start: Point, end: Point) -> list[Point]:
    """The corners of the shortest way along aisles and corridors."""
    if abs(start[1] - end[1]) < 0.3:
        return [end]
    x = min(CORRIDORS, key=lambda x: abs(start[0] - x) + abs(end[0] - x))
    corners = [(x, start[1]), (x, end[1])]
    return [*(at for at in corners if min(math.dist(at, start), math.dist(at, end)) > 0.3), end]
