"""A candidate for each robot, to give the gate something to test. Nothing says that they are better."""

import numpy as np
from policies import Array, balance, trot


def high_trot(inputs: Array) -> Array:
    """It lifts its feet half as high again."""
    return trot(inputs * np.array([1, 1, 1, 1, 1, 1, 1, 1.5, 1, 1, 1]))


def soft_balance(inputs: Array) -> Array:
    """It answers a tilt half as strongly."""
    return balance(inputs * np.array([0.5, 0.5, 1, 1, 1, 1, 1, 1, 1, 1]))
