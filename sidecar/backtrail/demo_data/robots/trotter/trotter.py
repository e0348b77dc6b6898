"""A small, narrow quadruped that trots on command."""

import math

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

STRIDE_S, TRUNK_KG = 0.4, 5.0
STANDING = np.tile([0.0, 0.63, -1.26], 4)
STANDING_M, FALLEN_M, FALLEN_RAD = 0.29, 0.14, 0.8


def observe(model: mujoco.MjModel, data: mujoco.MjData) -> Array:
    forward_z, left_z, up_z = data.xmat[1, 6:].tolist()
    attitude = math.atan2(left_z, up_z), math.atan2(-forward_z, math.hypot(left_z, up_z))
    phase = 2 * math.pi * data.time / STRIDE_S
    return np.array([*attitude, *data.qvel[3:6].tolist(), *_velocity(data), math.sin(phase), math.cos(phase)])


def _velocity(data: mujoco.MjData) -> tuple[float, float]:
    """Forward and to the left, level with the floor."""
    heading = math.atan2(data.xmat[1, 3], data.xmat[1, 0])
    x, y = data.qvel[:2].tolist()
    return x * math.cos(heading) + y * math.sin(heading), y * math.cos(heading) - x * math.sin(heading)


def act(model: mujoco.MjModel, data: mujoco.MjData, action: Array, parameters: dict[str, float]) -> None:
    data.ctrl[:] = STANDING + parameters["action_scale"] * action


def margin(model: mujoco.MjModel, data: mujoco.MjData) -> float:
    tilt = math.acos(max(-1.0, min(1.0, data.xmat[1, 8])))
    return min(1 - tilt / FALLEN_RAD, (float(data.qpos[2]) - FALLEN_M) / (STANDING_M - FALLEN_M))


def reward(model: mujoco.MjModel, data: mujoco.MjData, command: Array) -> float:
    forward, left = _velocity(data)
    return math.exp(-8 * ((forward - command[0]) ** 2 + left**2) - (data.qvel[5] - command[1]) ** 2)


def configure(model: mujoco.MjModel, parameters: dict[str, float]) -> None:
    model.body("trunk").mass = TRUNK_KG + parameters["payload"]
    model.actuator_gainprm[:, 0] = parameters["stiffness"]
    model.actuator_biasprm[:, 1] = -parameters["stiffness"]


def reset(model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
    data.qpos[7:] = STANDING + rng.normal(0, 0.02, 12)
    data.qvel[:2] = rng.normal(0, 0.05, 2)
    data.ctrl[:] = STANDING


def commands(rng: np.random.Generator, steps: int) -> Array:
    """Speed in m/s and turn in rad/s, ramping from rest to a new pair every one to three seconds."""
    knots = np.cumsum([0, *rng.integers(50, 150, steps // 50 + 1)])
    targets = rng.uniform([-0.3, -0.7], [0.7, 0.7], (len(knots), 2))
    targets[0] = 0
    return np.column_stack([np.interp(np.arange(steps), knots, column) for column in targets.T])
