"""Marks the leads and the outcome in 3D, and aims the view at them. They stay in sight wherever the cursor is."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import rerun as rr

from backtrail.memory.account import kind_word, printable
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.viewers.rerun import body, colors
from backtrail.viewers.rerun.canvas import WORLD, Canvas, pixels, transform
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Vector
from backtrail.viewers.rerun.marks import focus_of, foremost

_LEAST_REACH_M = {"arm": 0.3, "drone": 0.6, "ground_robot": 1.1}
_LEAST_REACH_ON_A_MAP_M = 2.0
# As shares of the reach: the lowest pin's height, the step to the next, and the room for a label.
_PIN, _STEP, _LABEL = 0.18, 0.19, 0.15


def draw(canvas: Canvas, incident: Incident, ticks_ns: Sequence[int], trail: Sequence[Vector]) -> None:
    """The trail, each lead's stretch of it with a pin at its start, and the robot as it was at the outcome."""
    if not trail:
        return
    kind, outcome_ns, (start_ns, _) = canvas.contents.robot, incident.outcome.time_ns, focus_of(incident)
    times, points, last = np.asarray(ticks_ns), np.array(trail), body.pose_at(canvas, outcome_ns)

    def stretch(first_ns: int, last_ns: int) -> np.ndarray:
        ends = [body.pose_at(canvas, time_ns).position for time_ns in (first_ns, last_ns)]
        return np.vstack([ends[0], points[(times > first_ns) & (times < last_ns)], ends[1]])

    near = stretch(start_ns, outcome_ns)
    canvas.always(f"{WORLD}/_trail/clip", rr.LineStrips3D([points], colors=colors.FAR_TRAIL, radii=pixels(0.8)))
    canvas.always(f"{WORLD}/_trail/window", rr.LineStrips3D([near], colors=colors.TRAIL, radii=pixels(1.5)))
    canvas.always(f"{WORLD}/_outcome/robot", transform(last), body.figure(kind, colors.OUTCOME))
    limbs = np.array(body.bones(canvas, outcome_ns) if kind == "arm" else []).reshape(-1, 2, 3)
    if len(limbs):
        canvas.always(f"{WORLD}/_outcome/limbs", rr.LineStrips3D(list(limbs), colors=colors.OUTCOME, radii=pixels(1)))

    # The robot's place is not known before the clip.
    pinned = [mark for mark in foremost(incident) if mark.time_ns >= times[0]]
    lines = [stretch(mark.time_ns, mark.end_ns) for mark in pinned]
    seen = np.vstack([stretch(min([mark.time_ns for mark in pinned] or [start_ns]), outcome_ns), *limbs])
    centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
    least = _LEAST_REACH_ON_A_MAP_M if canvas.contents.has_map else _LEAST_REACH_M[kind]
    reach = max(float(np.linalg.norm(seen - centre, axis=1).max()), least)
    away, upward = _directions(kind, near[-1] - (limbs[:, 0].mean(axis=0) if len(limbs) else near[0]), reach)
    feet = np.array([last.position, *(line[0] for line in lines)])
    low = ((seen - centre) @ upward).min()
    high = ((feet - centre) @ upward).max() + reach * (_PIN + _STEP * len(pinned) + _LABEL)
    target, distance = centre + upward * (low + high) / 2, max(3.0 * reach, 1.6 * (high - low))
    eye = target + away * distance
    canvas.contents.eye = tuple(eye), tuple(target)
    top = ((feet - eye) @ upward / ((eye - feet) @ away)).max()

    def above(foot: Vector, share: float) -> np.ndarray:
        """The point over `foot` that shows that much above the highest foot, so that labels cannot overlap."""
        slant = upward + away * (top + share * reach / distance)
        point: np.ndarray = np.add(foot, (0, 0, np.dot(eye - foot, slant) / slant[2]))
        return point

    def pin(entity: str, foot: Vector, level: int, label: str, color: Color) -> None:
        # A label hangs under its point.
        head, hook = above(foot, _PIN + _STEP * level), above(foot, _PIN + _STEP * level + _LABEL)
        canvas.always(f"{entity}/pin", rr.LineStrips3D([np.array([foot, head])], colors=color, radii=pixels(0.7)))
        canvas.always(f"{entity}/foot", rr.Points3D([foot], colors=color, radii=pixels(4.5)))
        canvas.always(f"{entity}/label", rr.Points3D([hook], colors=color, radii=0.0, labels=[label], show_labels=True))

    pin(f"{WORLD}/_outcome", last.position, 0, kind_word(incident.outcome.kind), colors.OUTCOME)
    for index, (mark, line) in enumerate(zip(pinned, lines, strict=True)):
        entity, level = f"{WORLD}/_leads/{index + 1}", len(pinned) - index
        # Where stretches overlap, the better lead lies a little nearer the eye.
        lifted = line + away * reach * 0.02 * level
        canvas.always(
            f"{entity}/stretch", rr.LineStrips3D([lifted], colors=mark.color, radii=pixels(2.4 + 0.3 * level))
        )
        pin(entity, tuple(line[0]), level, f"{mark.label}  {printable(mark.topic)}", mark.color)


def _directions(kind: str, across: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Toward the eye, and up its screen. It looks from the side and above, so that `across` runs left to right."""
    heading = np.arctan2(across[1], across[0]) if np.hypot(*across[:2]) > 0.1 * reach else 0.0
    turn, rise = heading - np.radians(60 if kind == "arm" else 105), np.radians(42 if kind == "ground_robot" else 24)
    away = np.array([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
    return away, (np.array([0, 0, 1]) - away[2] * away) / np.cos(rise)
