"""Laser scans and point clouds, of ROS and of Foxglove."""

from __future__ import annotations

from typing import Any

import numpy as np
import rerun as rr

from backtrail.recordings.decoding import bytes_of, rows_of
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import pixels
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Pose, first, has, pose_of
from backtrail.viewers.rerun.painters.painter import Placed

MAX_POINTS = 100_000
_ROS_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
_FOXGLOVE_TYPES: dict[int | str, str] = {
    key: f"{name[0].lower()}{int(name.lstrip('UINTFLOA')) // 8}"
    for number, name in enumerate(("UINT8", "INT8", "UINT16", "INT16", "UINT32", "INT32", "FLOAT32", "FLOAT64"), 1)
    for key in (number, name)
}


def packed(data: bytes, field: Any, stride: int, order: str = "<", kind: str = "") -> Any:
    """One field of every record in `data`."""
    kind = kind or (_ROS_TYPES[field.datatype] if has(field, "datatype") else _FOXGLOVE_TYPES[field.type])
    layout = np.dtype({"names": ["it"], "formats": [order + kind], "offsets": [field.offset], "itemsize": stride})
    return np.frombuffer(data, layout, len(data) // stride)["it"]


class Scan(Placed):
    color = colors.SCAN

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return has(message, "ranges") and (has(message, "angle_min") or has(message, "start_angle"))

    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        ranges = np.array(message.ranges, np.float64)
        if has(message, "angle_min"):
            angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
        else:
            angles = np.linspace(message.start_angle, message.end_angle, len(ranges))
        nearest, farthest = getattr(message, "range_min", 0), getattr(message, "range_max", 0) or 1e9
        hit = (ranges > 0) & (ranges >= nearest) & (ranges <= farthest)
        ranges, angles = ranges[hit], angles[hit]
        points = np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles), np.zeros(len(ranges))])
        # The scan held from the outcome shows as a rim round the one at the cursor.
        radius = pixels(2.2 if color == self.color else 1.6)
        return pose_of(message) or Pose(), rr.Points3D(points, colors=color, radii=radius)


class Cloud(Placed):
    color = colors.SCAN
    held_color = None
    most_bytes = 400 << 20

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return has(message, "fields", "data") and first(message, "point_step", "point_stride") is not None

    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        data, stride = bytes_of(message.data), first(message, "point_step", "point_stride")
        fields = {field.name: field for field in message.fields}
        if not data:
            return Pose(), rr.Points3D(np.zeros((0, 3)))
        if "x" not in fields or "y" not in fields:
            raise ValueError("its points have no x and y")
        if getattr(message, "height", 1) > 1:
            data = rows_of(data, message.height, message.row_step, message.width * stride).tobytes()
        order, every = ">" if getattr(message, "is_bigendian", False) else "<", -(-len(data) // stride // MAX_POINTS)
        if every > 1:
            self.canvas.note(f"{self.topic}: a cloud is thinned to {MAX_POINTS:,} points.")

        def column(name: str, kind: str = "") -> Any:
            return packed(data, fields[name], stride, order, kind)[::every]

        x = column("x")
        points = np.column_stack([x, column("y"), column("z") if "z" in fields else np.zeros(len(x), np.float32)])
        known = np.isfinite(points).all(axis=1)
        points = points[known]
        if name := next((name for name in ("rgb", "rgba") if name in fields), None):
            paint = (column(name, "u4")[known].astype(np.uint32) << 8) | 0xFF
        elif {"red", "green", "blue"} <= fields.keys():
            paint = np.column_stack([column(name)[known] for name in ("red", "green", "blue")]).astype(np.uint8)
        else:
            paint = _by_height(points[:, 2])
        return pose_of(message) or Pose(), rr.Points3D(points, colors=paint, radii=pixels(1.2))


def _by_height(heights: Any) -> Any:
    if not len(heights) or not (span := np.ptp(heights)):
        return colors.SCAN
    share = ((heights - heights.min()) / span)[:, None]
    return ((1 - share) * (60, 100, 220) + share * (150, 250, 210)).astype(np.uint8)
