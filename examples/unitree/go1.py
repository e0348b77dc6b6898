"""The Unitree Go1."""

import math

import mujoco
import numpy as np
from body import Array, Servo, act, equip, margin, observe, reset, wander

__all__ = ["act", "build", "commands", "margin", "observe", "reset", "reward"]


def build(spec: mujoco.MjSpec) -> None:
    equip(spec, {"hip": Servo(0, 80, 23), "thigh": Servo(0.8, 80, 23), "calf": Servo(-1.6, 80, 35)}, 0.32)


def commands(rng: np.random.Generator, steps: int) -> Array:
    """Speed in m/s, and turn in rad/s."""
    return np.column_stack([wander(rng, steps, -0.3, 0.7), wander(rng, steps, -0.7, 0.7)])


def reward(model: mujoco.MjModel, data: mujoco.MjData, command: Array) -> float:
    yaw_rate, forward, left = observe(model, data)[4:7]
    return math.exp(-8 * ((forward - command[0]) ** 2 + left**2) - (yaw_rate - command[1]) ** 2)
