"""A trot: diagonal pairs of feet swing in turn, and land where they catch the body. A JSON file holds the gains."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LINK_M, HEIGHT_M, HIP_RAD = 0.18, 0.291, 0.63
LEGS = ((0.15, 0.07, 0.0), (0.15, -0.07, 0.5), (-0.15, 0.07, 0.5), (-0.15, -0.07, 0.0))
"""Each hip's place on the trunk, and where in the stride its foot lifts."""


class Trot:
    def __init__(self, gains: Mapping[str, float]) -> None:
        self.gains = gains

    def __call__(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each joint's angle from the standing pose."""
        roll, pitch, roll_rate, pitch_rate, yaw_rate, forward, left, sin, cos, speed, turn = inputs.tolist()
        gain, stride = self.gains, math.atan2(sin, cos) / (2 * math.pi)
        catch_x = gain["catch_forward"] * (forward - speed) + gain["catch_pitch"] * pitch
        catch_y = gain["catch_left"] * left - gain["catch_roll"] * roll
        level_x = gain["level_pitch"] * pitch + gain["damp_pitch"] * pitch_rate
        level_y = gain["level_roll"] * roll + gain["damp_roll"] * roll_rate
        spin = turn + gain["steer"] * (turn - yaw_rate)
        angles: list[float] = []
        for hip_x, hip_y, lifts_at in LEGS:
            phase = (stride - lifts_at) % 1
            # A foot goes from -1, behind, to 1 through the air, and back again on the ground.
            along = -math.cos(2 * math.pi * phase) if phase < 0.5 else 3 - 4 * phase
            caught = (along + 1) / 2
            x = gain["step"] * along * (speed - spin * hip_y) + caught * catch_x + gain["offset"]
            y = gain["step"] * along * spin * hip_x + caught * catch_y + math.copysign(gain["splay"], hip_y)
            down = HEIGHT_M + level_x * hip_x - level_y * hip_y
            angles += _reach(x, y, down - gain["lift"] * max(0.0, math.sin(2 * math.pi * phase)))
        return np.array(angles)


def _reach(x: float, y: float, down: float) -> tuple[float, float, float]:
    """The roll, hip and knee that put a foot there."""
    down = max(down, 0.08)
    bend = math.acos(min(0.98, math.hypot(x, y, down) / (2 * LINK_M)))
    return math.atan2(y, down), bend - math.atan2(x, math.hypot(y, down)) - HIP_RAD, 2 * (HIP_RAD - bend)


def _trained(name: str) -> Trot:
    return Trot(json.loads(Path(__file__).with_name(f"{name}.json").read_text(encoding="utf-8")))


v1, hasty, steady = _trained("v1"), _trained("hasty"), _trained("steady")
