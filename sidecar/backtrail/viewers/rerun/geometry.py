"""Rigid poses, and reading them out of messages of any schema."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w."""


class Pose(NamedTuple):
    position: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    def apply(self, point: Vector) -> Vector:
        (x, y, z, w), (a, b, c), (px, py, pz) = self.rotation, point, self.position
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return px + a + w * i + y * k - z * j, py + b + w * j + z * i - x * k, pz + c + w * k + x * j - y * i

    def then(self, inner: Pose) -> Pose:
        """`world_from_robot.then(robot_from_laser)` is `world_from_laser`."""
        (x, y, z, w), (a, b, c, d) = self.rotation, inner.rotation
        vector = w * a + x * d + y * c - z * b, w * b + y * d + z * a - x * c, w * c + z * d + x * b - y * a
        return Pose(self.apply(inner.position), (*vector, w * d - x * a - y * b - z * c))

    def inverse(self) -> Pose:
        (x, y, z, w), (a, b, c) = self.rotation, self.position
        back = Pose(rotation=(-x, -y, -z, w))
        return Pose(back.apply((-a, -b, -c)), back.rotation)

    def toward(self, other: Pose, share: float) -> Pose:
        """The pose `share` of the way to `other`. Neighbours in time are close, so a straight blend will do."""
        keep, (x, y, z), (a, b, c) = 1 - share, self.position, other.position
        turn = math.copysign(share, sum(p * q for p, q in zip(self.rotation, other.rotation, strict=True)))
        rotation = unit(*(keep * p + turn * q for p, q in zip(self.rotation, other.rotation, strict=True)))
        return Pose((keep * x + share * a, keep * y + share * b, keep * z + share * c), rotation)


def unit(*parts: float) -> Quaternion:
    """Publishers leave an unused rotation as zeros, which means none."""
    length = math.hypot(*parts)
    x, y, z, w = (part / length for part in parts) if 0 < length < math.inf else (0.0, 0.0, 0.0, 1.0)
    return x, y, z, w


def yawed(angle: float) -> Quaternion:
    return unit(0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2)) if math.isfinite(angle) else unit()


def has(message: Any, *names: str) -> bool:
    return all(hasattr(message, name) for name in names)


def first(message: Any, *names: str) -> Any:
    """The first of these fields that the message has, else None."""
    return next((getattr(message, name) for name in names if hasattr(message, name)), None)


def vector_of(message: Any) -> Vector:
    return float(getattr(message, "x", 0)), float(getattr(message, "y", 0)), float(getattr(message, "z", 0))


def pose_of(message: Any) -> Pose | None:
    """The one pose that a message holds, however it is wrapped."""
    while (inner := first(message, "pose", "transform")) is not None:
        message = inner
    place, turn = first(message, "position", "translation"), first(message, "orientation", "rotation")
    if has(place, "x", "y") and has(turn, "x", "y", "z", "w"):
        return Pose(vector_of(place), unit(*vector_of(turn), float(turn.w)))
    if has(message, "x", "y") and isinstance(angle := first(message, "theta", "yaw"), (int, float)):
        return Pose(vector_of(message), yawed(angle))
    return None


def is_finite(pose: Pose) -> bool:
    """Whether Rerun's 32-bit floats can hold it."""
    return all(abs(value) < 1e12 for value in pose.position)


def frame_of(message: Any) -> str:
    """ROS 1 writes `/map` and `map` for the same frame."""
    return str(getattr(getattr(message, "header", message), "frame_id", "")).lstrip("/")


def stamp_of(message: Any) -> int:
    """The message's own time in nanoseconds; 0 when it has none."""
    return nanoseconds(first(getattr(message, "header", message), "stamp", "timestamp"))


def nanoseconds(time: Any) -> int:
    seconds, rest = first(time, "sec", "seconds", "secs"), first(time, "nanosec", "nsec", "nanos", "nsecs")
    return int(seconds or 0) * 10**9 + int(rest or 0)
