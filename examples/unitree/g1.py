"""The Unitree G1 with 29 joints. Its waist and arms are held still."""

import math

import mujoco
import numpy as np
from body import Array, Servo, act, equip, margin, observe, reset, wander

__all__ = ["act", "build", "commands", "margin", "observe", "reset", "reward"]

# The ankles are too soft to hold it up, so it stands only while the policy balances it.
SERVOS = {
    "hip_pitch": Servo(-0.2, 400, 88),
    "hip": Servo(0, 400, 88),
    "knee": Servo(0.4, 400, 139),
    "ankle_pitch": Servo(-0.2, 80, 50),
    "ankle": Servo(0, 80, 50),
    "waist": Servo(0, 400, 50),
    "left_shoulder_roll": Servo(0.2, 40, 25),
    "right_shoulder_roll": Servo(-0.2, 40, 25),
    "elbow": Servo(1.2, 40, 25),
    "shoulder": Servo(0, 40, 25),
    "wrist": Servo(0, 20, 5),
}


def build(spec: mujoco.MjSpec) -> None:
    equip(spec, SERVOS, 0.78)


def commands(rng: np.random.Generator, steps: int) -> Array:
    """How far to squat, in radians at the hip."""
    return wander(rng, steps, 0, 0.35)[:, None]


def reward(model: mujoco.MjModel, data: mujoco.MjData, command: Array) -> float:
    """For standing still, with the knees bent as far as the squat asks."""
    knees = data.joint("left_knee_joint").qpos[0] + data.joint("right_knee_joint").qpos[0]
    squat = (knees / 2 - SERVOS["knee"].standing_rad) / 2
    return math.exp(-50 * (squat - command[0]) ** 2 - 8 * float(data.qvel[:2] @ data.qvel[:2]))
