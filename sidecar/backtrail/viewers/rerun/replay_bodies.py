"""One run of a replay in 3D. The floor slides under the robot, so both views keep it in sight at one scale."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import rerun as rr

from backtrail.recordings.decoding import decoder
from backtrail.replay.bodies import SHAPES, TRANSFORMS
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import Canvas, pixels, transform
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.geometry import Pose, pose_of, vector_of
from backtrail.viewers.rerun.painters.markers import primitives

_MOST_POSES, _MOST_GRID_LINES = 3000, 200
_GRID = (66, 75, 92)


def draw(canvas: Canvas, root: str, topics: Mapping[str, Topic], color: colors.Color) -> tuple[float, float] | None:
    """The height of the robot's middle and its size, in metres. None for a run with no bodies."""
    if TRANSFORMS not in topics or SHAPES not in topics:
        return None
    moves = topics[TRANSFORMS].thinned(_MOST_POSES, canvas.focus_ns or (0, 0))
    poses: dict[str, list[Pose]] = {}
    for message in map(decoder(moves.channel), moves.payloads):
        for each in message.transforms:
            poses.setdefault(each.child_frame_id, []).append(pose_of(each) or Pose())
    floor, corners = f"{root}/floor", []
    canvas.always(root, rr.ViewCoordinates.RIGHT_HAND_Z_UP)
    for body, its_poses in poses.items():
        canvas.move(moves.times_ns, canvas.entity(f"{floor}/bodies", body), its_poses)
    for entity in decoder(topics[SHAPES].channel)(topics[SHAPES].payloads[0]).entities:
        for index, (part, shape) in enumerate(primitives(entity)):
            pose = pose_of(part) or Pose()
            canvas.always(f"{canvas.entity(f'{floor}/bodies', entity.frame_id)}/{index}", transform(pose), shape)
            if entity.frame_id in poses:
                half = np.array(vector_of(part.size)) / 2
                placed = poses[entity.frame_id][0].then(pose)
                corners += [placed.then(Pose(tuple(sign * half))).position for sign in (-1, 1)]
    if not corners:
        return None
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    size = max(float(np.linalg.norm(high - low)), 0.05)
    path = np.array([pose.position for pose in next(iter(poses.values()))])
    middle = (low + high) / 2 - path[0]
    # Falling over stays within the picture. Flying away does not.
    rise = path[:, 2] - path[0, 2]
    slides = np.column_stack([path[:, :2] + middle[:2], rise - rise.clip(-size / 2, size / 2)])
    canvas.move(moves.times_ns, floor, [Pose(tuple(-slide)) for slide in slides])
    canvas.always(f"{floor}/trail", rr.LineStrips3D([path * (1, 1, 0)], colors=color, radii=pixels(1.5)))
    canvas.always(f"{floor}/grid", rr.LineStrips3D(_grid(path, size), colors=_GRID, radii=pixels(0.5)))
    return float(low[2] + high[2]) / 2, size


def _grid(path: Any, size: float) -> list[Any]:
    low, high = path[:, :2].min(axis=0) - 3 * size, path[:, :2].max(axis=0) + 3 * size
    spacing = 2.0 ** np.ceil(np.log2(max(size / 4, float((high - low).max()) / _MOST_GRID_LINES)))
    xs, ys = (
        np.arange(np.floor(a / spacing), np.ceil(b / spacing) + 1) * spacing for a, b in zip(low, high, strict=True)
    )
    return [[(x, ys[0], 0), (x, ys[-1], 0)] for x in xs] + [[(xs[0], y, 0), (xs[-1], y, 0)] for y in ys]
