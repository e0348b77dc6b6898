"""A run's bodies as transforms and plain shapes, in Foxglove's schemas, which Rerun's view also draws."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from foxglove import messages as fox

from backtrail.replay.robot import Robot
from backtrail.replay.tape import Numbers, Run

TRANSFORMS, SHAPES, WORLD = "/tf", "/backtrail/replay/shapes", "world"
_FRAME_NS = 20_000_000
# mjtGeom. Planes and height fields come before these and are not drawn; meshes come after.
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX = 2, 3, 4, 5, 6

_Drawn = tuple[int, str, tuple[str, str, bytes], bytes]


def drawn(robot: Robot, run: Run) -> Iterator[_Drawn]:
    model, data = robot.model, robot.data
    names = [WORLD, *(model.body(at).name or f"body_{at}" for at in range(1, model.nbody))]
    every = max(1, _FRAME_NS // robot.adapter.period)
    for step in sorted({*range(0, len(run), every), len(run) - 1}):
        robot.mujoco.mj_setState(model, data, np.ascontiguousarray(run.state[step]), robot.whole)
        robot.mujoco.mj_kinematics(model, data)
        time_ns = int(run.time_ns[step])
        stamp = fox.Timestamp(*divmod(time_ns, 10**9))
        transforms = [
            fox.FrameTransform(
                timestamp=stamp,
                parent_frame_id=WORLD,
                child_frame_id=names[at],
                translation=_vector(data.xpos[at]),
                rotation=_turn(data.xquat[at]),
            )
            for at in range(1, model.nbody)
        ]
        yield _encoded(time_ns, TRANSFORMS, fox.FrameTransforms(transforms=transforms))
        if not step:
            yield _encoded(time_ns, SHAPES, fox.SceneUpdate(entities=list(_entities(model, names, stamp))))


def _entities(model: Any, names: list[str], stamp: Any) -> Iterator[Any]:
    """A mesh is drawn as its box, and only on a body that has no plain shape."""
    for body, name in enumerate(names):
        geoms = np.flatnonzero(model.geom_bodyid == body).tolist()
        plain = [at for at in geoms if model.geom_type[at] <= _BOX]
        shapes: defaultdict[str, Any] = defaultdict(list)
        for at in plain or geoms:
            for kind, shape in _shapes(model, at):
                shapes[kind].append(shape)
        if shapes:
            yield fox.SceneEntity(timestamp=stamp, frame_id=name, id=name, frame_locked=True, **shapes)


def _shapes(model: Any, at: int) -> Iterator[tuple[str, Any]]:
    kind, size, material = model.geom_type[at], model.geom_size[at], model.geom_matid[at]
    red, green, blue, alpha = (model.geom_rgba[at] if material < 0 else model.mat_rgba[material]).tolist()
    color = fox.Color(r=red, g=green, b=blue, a=alpha or 1.0)
    center, turn = model.geom_pos[at], model.geom_quat[at]

    def placed(extent: Any, along_z: float = 0.0) -> dict[str, Any]:
        w, x, y, z = turn
        axis = np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
        pose = fox.Pose(position=_vector(center + along_z * axis), orientation=_turn(turn))
        return {"pose": pose, "size": _vector(2 * np.asarray(extent)), "color": color}

    if kind in (_CAPSULE, _CYLINDER):
        yield "cylinders", fox.CylinderPrimitive(**placed(size[[0, 0, 1]]), bottom_scale=1, top_scale=1)
        for end in (-size[1], size[1]) if kind == _CAPSULE else ():
            yield "spheres", fox.SpherePrimitive(**placed(size[[0, 0, 0]], end))
    elif kind in (_SPHERE, _ELLIPSOID):
        yield "spheres", fox.SpherePrimitive(**placed(size if kind == _ELLIPSOID else size[[0, 0, 0]]))
    elif kind >= _BOX:
        yield "cubes", fox.CubePrimitive(**placed(size))


def _vector(numbers: Numbers) -> Any:
    return fox.Vector3(**dict(zip("xyz", numbers.tolist(), strict=True)))


def _turn(numbers: Numbers) -> Any:
    return fox.Quaternion(**dict(zip("wxyz", numbers.tolist(), strict=True)))


def _encoded(time_ns: int, topic: str, message: Any) -> _Drawn:
    schema = message.get_schema()
    return time_ns, topic, (schema.name, schema.encoding, bytes(schema.data)), message.encode()
