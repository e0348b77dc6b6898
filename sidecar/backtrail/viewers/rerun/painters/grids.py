"""Maps and costmaps."""

from __future__ import annotations

from typing import Any

import numpy as np
import rerun as rr

from backtrail.recordings.decoding import bytes_of, rows_of
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Pose, first, has, pose_of
from backtrail.viewers.rerun.painters.painter import Placed
from backtrail.viewers.rerun.painters.ranges import packed

MAX_SIDE = 4096
_UNKNOWN = 255
# At 1, Rerun paints clear cells black.
_NEARLY_OPAQUE = 0.99


def _palette(free: tuple[int, ...], low: tuple[int, ...], high: tuple[int, ...]) -> Any:
    """RGBA for each occupancy from 0 to 100. The unknown is clear."""
    table = np.zeros((256, 4), np.uint8)
    table[:101] = np.linspace(low, high, 101)
    table[0] = free
    return table


_MAP = _palette((28, 33, 44, 255), (28, 33, 44, 255), (82, 93, 114, 255))
_COSTS = _palette((0, 0, 0, 0), (60, 80, 170, 70), (200, 110, 220, 190))


class Grid(Placed):
    """One that holds only free, occupied and unknown is a map. One with values between lies over it, as costs."""

    most, most_bytes = 300, 40 << 20
    color = colors.QUIET
    held_color = None

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        described = has(first(message, "info", "metadata"), "resolution", "origin")
        return has(message, "data") and (described or has(message, "column_count", "cell_size"))

    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        cells, size_m, origin = _foxglove(message) if has(message, "cell_size") else _ros(message)
        if not size_m > 0:
            raise ValueError(f"its cells are {size_m} m wide")
        while max(cells.shape) > MAX_SIDE:
            self.canvas.note(f"{self.topic}: the grid is coarsened to at most {MAX_SIDE:,} cells a side.")
            # As signed bytes the unknown is least, so a thin wall survives.
            even = np.pad(cells, [(0, side % 2) for side in cells.shape], constant_values=_UNKNOWN).view(np.int8)
            cells = even.reshape(len(even) // 2, 2, -1, 2).max(axis=(1, 3)).view(np.uint8)
            size_m *= 2
        is_costs = bool(((cells > 0) & (cells < 100)).any())
        self.canvas.contents.has_map = True
        # A grid's first row is its lowest, and an image's its highest.
        image = (_COSTS if is_costs else _MAP)[cells[::-1]]
        layout = rr.components.ImageFormat(
            width=image.shape[1], height=image.shape[0], color_model="RGBA", channel_datatype="U8"
        )
        grid = rr.GridMap(
            data=image.tobytes(), format=layout, cell_size=size_m, draw_order=float(is_costs), opacity=_NEARLY_OPAQUE
        )
        # Just under the floor, so that what lies on it is not lost in it.
        return origin.then(Pose((0.0, 0.0, -0.01 if is_costs else -0.02))), grid


def _ros(message: Any) -> tuple[Any, float, Pose]:
    info = first(message, "info", "metadata")
    cells = rows_of(bytes_of(message.data), first(info, "height", "size_y"), 0, first(info, "width", "size_x"))
    if has(info, "size_x"):
        # Nav2's own costs run to 254.
        cells = np.where(cells == _UNKNOWN, _UNKNOWN, np.ceil(cells * (100 / 254.001))).astype(np.uint8)
    return cells, float(info.resolution), pose_of(info.origin) or Pose()


def _foxglove(message: Any) -> tuple[Any, float, Pose]:
    data, columns, stride = bytes_of(message.data), message.column_count, message.cell_stride
    if abs(message.cell_size.x - message.cell_size.y) > 1e-6 * message.cell_size.x:
        raise ValueError("its cells are not square")
    rows = rows_of(data, len(data) // message.row_stride, message.row_stride, columns * stride)
    values = packed(rows.tobytes(), message.fields[0], stride).reshape(-1, columns).astype(np.float64)
    known = np.isfinite(values)
    low, high = values[known].min(initial=np.inf), values[known].max(initial=-np.inf)
    shares = np.where(known, (values - low) / (high - low if high > low else 1), 0)
    cells = np.where(known, np.rint(100 * shares), _UNKNOWN).astype(np.uint8)
    return cells, float(message.cell_size.x), pose_of(message) or Pose()
