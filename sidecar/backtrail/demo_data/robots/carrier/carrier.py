"""A carrier that balances on two wheels, and drives and turns on command."""

import math

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

WHEEL_RADIUS_M, TRAY_KG = 0.1, 4.0
FALLEN_RAD = 0.7


def observe(model: mujoco.MjModel, data: mujoco.MjData) -> Array:
    forward_z, left_z, up_z = data.xmat[1, 6:].tolist()
    pitch_rate, yaw_rate, left, right = data.qvel[4:].tolist()
    speed = WHEEL_RADIUS_M * ((left + right) / 2 + pitch_rate)
    return np.array([math.atan2(-forward_z, math.hypot(left_z, up_z)), pitch_rate, yaw_rate, speed])


def act(model: mujoco.MjModel, data: mujoco.MjData, action: Array, parameters: dict[str, float]) -> None:
    limit = parameters["torque_limit"]
    data.ctrl[:] = [max(-limit, min(limit, parameters["gain"] * torque)) for torque in action.tolist()]


def margin(model: mujoco.MjModel, data: mujoco.MjData) -> float:
    return 1 - math.acos(max(-1.0, min(1.0, data.xmat[1, 8]))) / FALLEN_RAD


def reward(model: mujoco.MjModel, data: mujoco.MjData, command: Array) -> float:
    _, _, yaw_rate, speed = observe(model, data).tolist()
    return math.exp(-2 * (speed - command[0]) ** 2 - (yaw_rate - command[1]) ** 2)


def configure(model: mujoco.MjModel, parameters: dict[str, float]) -> None:
    model.body("tray").mass = TRAY_KG + parameters["payload"]


def reset(model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
    pitch = rng.normal(0, 0.03)
    data.qpos[3:7] = math.cos(pitch / 2), 0, math.sin(pitch / 2), 0
    data.qvel[4] = rng.normal(0, 0.1)


def commands(rng: np.random.Generator, steps: int) -> Array:
    """Speed in m/s and turn in rad/s, ramping from rest to a new pair every one to three seconds."""
    knots = np.cumsum([0, *rng.integers(50, 150, steps // 50 + 1)])
    targets = rng.uniform([-0.8, -1.2], [1.4, 1.2], (len(knots), 2))
    targets[0] = 0
    return np.column_stack([np.interp(np.arange(steps), knots, column) for column in targets.T])
