"""Poses, plans and footprints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.viewers.rerun import colors, px4
from backtrail.viewers.rerun.canvas import pixels
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Pose, Vector, first, frame_of, has, is_finite, pose_of, stamp_of, vector_of
from backtrail.viewers.rerun.painters.painter import Painter, Placed

MAX_POSES = 5000
_ARROW_M = {"arm": 0.08, "drone": 0.2, "ground_robot": 0.4}


def _near_zero(points: Sequence[Vector]) -> tuple[Pose, Any]:
    """Points from the first of them, so that large coordinates keep their digits."""
    array = np.array(points, np.float64).reshape(-1, 3)
    array = array[np.isfinite(array).all(axis=1)]
    x, y, z = map(float, array[0]) if len(array) else (0.0, 0.0, 0.0)
    return Pose((x, y, z)), array - (x, y, z)


class Path(Placed):
    """Stamped poses, and Foxglove's, are a line. Bare ones, such as a localiser's particles, are arrows."""

    most = 600
    color = colors.PLAN
    held_color = (48, 120, 84)
    most_bytes = 8 << 20

    def is_whole(self, message: Any) -> bool:
        return False

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return isinstance(poses := first(message, "poses"), list) and (not poses or pose_of(poses[0]) is not None)

    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        given = message.poses[:: len(message.poses) // MAX_POSES + 1]
        poses = [pose for pose in map(pose_of, given) if pose and is_finite(pose)]
        start, points = _near_zero([pose.position for pose in poses])
        radius = pixels(1.5 if color == self.color else 1.0)
        if not self.channel.schema_name.endswith("PoseArray"):
            return start, rr.LineStrips3D([points], colors=color, radii=radius)
        ahead = np.reshape([Pose(rotation=pose.rotation).apply((0.15, 0, 0)) for pose in poses], (-1, 3))
        return start, rr.Arrows3D(origins=points, vectors=ahead, colors=color, radii=pixels(0.6))


class Footprint(Placed):
    color = colors.ROBOT
    held_color = None

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return has(first(message, "polygon"), "points") or schema_name.endswith("/Polygon")

    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        corners = list(map(vector_of, getattr(message, "polygon", message).points[:MAX_POSES]))
        start, points = _near_zero(corners + corners[:1])
        return start, rr.LineStrips3D([points], colors=color, radii=pixels(1.2))

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        for time_ns, message in zip(times_ns, messages, strict=True):
            # An outline with no frame is the robot's own, as in Nav2.
            frame = frame_of(message) or self.canvas.subject
            start, outline = self.shape(message, self.color)
            root, _ = self.canvas.space(frame, time_ns)
            entity = self.canvas.entity(root, self.topic)
            self.canvas.ride(time_ns, entity, frame, start)
            self.canvas.at(time_ns, entity, outline)


class Poses(Painter):
    """One pose a message, as an arrow; or one of PX4's setpoints, as a dot."""

    def is_whole(self, message: Any) -> bool:
        return False

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return px4.is_setpoint(schema_name) if px4.is_px4(schema_name) else pose_of(message) is not None

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        canvas, is_setpoint = self.canvas, px4.is_setpoint(self.channel.schema_name)
        rows: dict[str, list[tuple[int, Pose]]] = {}
        for time_ns, message in zip(times_ns, messages, strict=True):
            own = px4.position(message) if is_setpoint else pose_of(message)
            if own and is_finite(own):
                root, frame = canvas.space(px4.LOCAL if is_setpoint else frame_of(message), time_ns, stamp_of(message))
                rows.setdefault(canvas.entity(root, self.topic), []).append((time_ns, frame.then(own)))
            elif is_setpoint:
                # NaN means that there is no position to hold.
                root, _ = canvas.space(px4.LOCAL, time_ns)
                rows.setdefault(canvas.entity(root, self.topic), []).append((time_ns, Pose((np.nan,) * 3)))
        for entity, placed in rows.items():
            times, known = [time_ns for time_ns, _ in placed], [pose for _, pose in placed if is_finite(pose)]
            lengths, places = [int(is_finite(pose)) for _, pose in placed], [pose.position for pose in known]
            if is_setpoint:
                canvas.style(entity, rr.Points3D.from_fields(colors=colors.PLAN, radii=pixels(5)))
                columns = rr.Points3D.columns(positions=np.reshape(places, (-1, 3)))
            else:
                canvas.style(entity, rr.Arrows3D.from_fields(colors=colors.PLAN, radii=pixels(1.5)))
                tip = (_ARROW_M[canvas.contents.robot], 0.0, 0.0)
                ahead = [Pose(rotation=pose.rotation).apply(tip) for pose in known]
                columns = rr.Arrows3D.columns(origins=np.array(places), vectors=np.array(ahead))
            canvas.over(times, entity, columns.partition(lengths))
