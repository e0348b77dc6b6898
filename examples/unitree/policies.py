"""Two simple controllers, not learned and not Unitree's. Each gives the legs' angles from the standing pose."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The Go1's legs: front right, front left, rear right, rear left.
FEET_X, FEET_Y = np.array([1, 1, -1, -1]) * 0.19, np.array([-1, 1, -1, 1]) * 0.13
DIAGONAL = np.array([1, -1, -1, 1])
LEG_M = 0.3


def trot(inputs: Array) -> Array:
    """For the Go1. Each leg swings like a pendulum from the hip, and shortens in the air."""
    roll, pitch, _, _, yaw_rate, forward, left, sin, cos, speed, turn = inputs
    along, lifted = -cos * DIAGONAL, np.maximum(0, sin * DIAGONAL)
    spin, caught = turn + 0.3 * (turn - yaw_rate), (along + 1) / 2
    x = 0.1 * along * (speed - spin * FEET_Y) + 0.1 * caught * (forward - speed) - 0.07
    y = 0.1 * along * spin * FEET_X + 0.15 * caught * left
    bend = (0.1 * lifted + 0.4 * (roll * FEET_Y - pitch * FEET_X)) / LEG_M
    return np.column_stack([y / LEG_M, bend - x / LEG_M, -2 * bend]).ravel()


def balance(inputs: Array) -> Array:
    """For the G1. It stands and squats, keeps upright with its ankles, and takes no step."""
    roll, pitch, _, _, _, forward, left, _, _, squat = inputs
    ankle_pitch, ankle_roll = 2 * pitch + 0.8 * forward, 0.5 * roll - 0.3 * left
    return np.tile([-squat, 0, 0, 2 * squat, ankle_pitch - squat, ankle_roll], 2)
