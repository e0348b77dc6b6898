"""The robot itself in 3D: which frame stands for it, what kind it is, and its figure over time."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import rerun as rr

from backtrail.viewers.rerun import colors, px4
from backtrail.viewers.rerun.canvas import WORLD, Canvas, pixels
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.contents import Chart
from backtrail.viewers.rerun.frames import Frames
from backtrail.viewers.rerun.geometry import Pose, Vector
from backtrail.viewers.rerun.painters.numbers import plot

UNNAMED = "no named frame"
ROBOT = f"{WORLD}/_robot"
_MAX_BONES = 64
# The names that REP 105 gives a mobile base, with or without a robot's prefix.
_BASE = re.compile(r"(^|/)base_(link|footprint)$")
_DRONE = re.compile(r"drone|uav|copter|quadrotor|multirotor|vtol", re.IGNORECASE)


@dataclass
class Clues:
    """What the messages say about the robot. The dicts serve as ordered sets."""

    types: dict[str, None] = field(default_factory=dict)
    frames_named: dict[str, None] = field(default_factory=dict)
    odometry: dict[str, None] = field(default_factory=dict)
    """The frames that odometry places."""
    poses: dict[str, int] = field(default_factory=dict)
    """A frame made for each pose topic, with its number of messages."""

    def bases(self, frames: Frames) -> list[str]:
        children = frames.children()
        named = (px4.BODY, px4.CENTRE, *self.odometry, *filter(_BASE.search, children))
        return [frame for frame in named if frame in children and frames.ancestors(frame)[-1] != px4.CENTRE]

    def has_base(self, frames: Frames) -> bool:
        return any(_moving_links(frames, frame) for frame in self.bases(frames))


def _moving_links(frames: Frames, frame: str) -> int:
    return sum(map(frames.moves, frames.ancestors(frame)))


def choose(canvas: Canvas, clues: Clues, embodiment: str, time_ns: int) -> None:
    """Picks the frame that stands for the robot, the world round it, and the kind of robot."""
    frames = canvas.frames
    real = [frame for frame in frames.children() if frame not in clues.poses]
    bases = sorted(clues.bases(frames), key=lambda frame: not _moving_links(frames, frame))
    tip = max(real, key=lambda frame: (_moving_links(frames, frame), len(frames.ancestors(frame))), default="")
    if not clues.has_base(frames) and _moving_links(frames, tip) >= 2 and not clues.odometry and px4.BODY not in bases:
        canvas.subject, kind = tip, "arm"
    else:
        busiest = sorted(clues.poses, key=lambda frame: -clues.poses[frame])
        moving = [tip] if frames.moves(tip) else []
        canvas.subject = [*(bases if clues.has_base(frames) else ()), *busiest, *bases, *moving, ""][0]
        is_drone = any(name.startswith(("px4", "mavros")) for name in clues.types) or _DRONE.search(embodiment)
        kind = "drone" if is_drone else "ground_robot"
    canvas.contents.robot = kind
    if anchor := canvas.subject or next(filter(None, clues.frames_named), ""):
        frames.settle(anchor, time_ns)
        if any(frames.shift.position):
            canvas.note("The 3D view is moved by {:,.0f}, {:,.0f}, {:,.0f} m.".format(*frames.shift.position))


def pose_at(canvas: Canvas, time_ns: int) -> Pose:
    return canvas.space(canvas.subject, time_ns)[1]


def figure(kind: str, color: Color) -> Any:
    """A sign for the robot, in its own frame. It is no model, and is not to scale."""
    if kind == "arm":
        return rr.Points3D([(0, 0, 0)], colors=color, radii=pixels(5))
    if kind == "ground_robot":
        dart = [(0.16, 0, 0.03), (-0.11, 0.1, 0.03), (-0.05, 0, 0.03), (-0.11, -0.1, 0.03), (0.16, 0, 0.03)]
        return rr.LineStrips3D([dart], colors=color, radii=pixels(1.8))
    turn = np.linspace(0, math.tau, 25)
    ring = 0.055 * np.column_stack([np.cos(turn), np.sin(turn), np.zeros(25)])
    hubs = [np.array([x, y, 0]) for x in (-0.09, 0.09) for y in (-0.09, 0.09)]
    nose = np.array([(0.06, 0.025, 0), (0.11, 0, 0), (0.06, -0.025, 0)])
    strips = [*(hub + ring for hub in hubs), np.array(hubs[::3]), np.array(hubs[1:3]), nose]
    return rr.LineStrips3D(strips, colors=color, radii=pixels(1.4))


def bones(canvas: Canvas, time_ns: int) -> list[tuple[Vector, Vector]]:
    """A line from each frame of an arm to its parent."""
    frames = canvas.frames
    found: list[tuple[Vector, Vector]] = []
    for frame in frames.children():
        chain = frames.ancestors(frame)
        if chain[-1] == frames.world and len(found) < _MAX_BONES and not frame.startswith("pose of "):
            parent, step = frames.in_parent(frame, time_ns)
            # What hangs on the root directly, such as a camera or a tracked part, is no limb.
            if frame in frames.ancestors(canvas.subject) or _moving_links(frames, parent):
                pose = frames.place(parent, time_ns)[1]
                found.append((pose.position, pose.apply(step.position)))
    return found


def draw(canvas: Canvas, ticks_ns: Sequence[int]) -> list[Vector]:
    """Draws the robot at each tick, and returns where it was."""
    canvas.carry(ticks_ns)
    if not canvas.subject or not ticks_ns:
        return []
    kind, poses = canvas.contents.robot, [pose_at(canvas, tick_ns) for tick_ns in ticks_ns]
    canvas.style(ROBOT, figure(kind, colors.ROBOT), kind)
    canvas.move(ticks_ns, ROBOT, poses)
    if kind == "arm":
        limbs = np.array([bones(canvas, tick_ns) for tick_ns in ticks_ns], np.float32)
        counts = [limbs.shape[1]] * len(limbs)
        canvas.style(f"{WORLD}/_limbs", rr.LineStrips3D.from_fields(colors=(170, 180, 198), radii=0.016))
        canvas.over(
            ticks_ns, f"{WORLD}/_limbs", rr.LineStrips3D.columns(strips=list(limbs.reshape(-1, 2, 3))).partition(counts)
        )
        canvas.style(f"{WORLD}/_joints", rr.Points3D.from_fields(colors=colors.ROBOT, radii=0.024))
        canvas.over(
            ticks_ns, f"{WORLD}/_joints", rr.Points3D.columns(positions=limbs[:, :, 0].reshape(-1, 3)).partition(counts)
        )
    if kind == "drone":
        _chart_flight(canvas, ticks_ns, poses)
    return [pose.position for pose in poses]


def _chart_flight(canvas: Canvas, ticks_ns: Sequence[int], poses: Sequence[Pose]) -> None:
    charts = canvas.contents.motion = canvas.contents.motion or [Chart("Height (m)"), Chart("Tilt from level (°)")]
    heights = [pose.position[2] - canvas.frames.shift.position[2] for pose in poses]
    upright = [Pose(rotation=pose.rotation).apply((0, 0, 1))[2] for pose in poses]
    plot(canvas, charts[0], "/motion/height/m", "height", ticks_ns, heights)
    plot(canvas, charts[1], "/motion/tilt/degrees", "tilt", ticks_ns, np.degrees(np.arccos(np.clip(upright, -1, 1))))
