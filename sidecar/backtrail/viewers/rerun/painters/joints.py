"""A chart for each joint, with what was asked of it beside what it did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from backtrail.viewers.rerun.contents import Chart
from backtrail.viewers.rerun.geometry import first, has
from backtrail.viewers.rerun.painters.numbers import plot
from backtrail.viewers.rerun.painters.painter import Painter

MAX_JOINTS = 64
_QUANTITIES = {"position": "positions", "velocity": "velocities", "effort": "effort"}
_LEROBOT = ("observation.state", "action")


class Joints(Painter):
    """Joint states, a trajectory controller's state, a trajectory's last point, and a policy's state and action."""

    most = 10_000

    def is_whole(self, message: Any) -> bool:
        # A policy's frame has other columns too.
        return not _is_frame(message)

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        named = isinstance(first(message, "joint_names", "name"), list) or schema_name.endswith("JointStates")
        parts = ("position", "joints", "points", "feedback", "actual")
        return (named and any(has(message, part) for part in parts)) or _is_frame(message)

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        columns: dict[tuple[str, str, str], list[tuple[int, float]]] = {}
        for time_ns, message in zip(times_ns, messages, strict=True):
            for quantity, source, names, values in self._readings(message):
                for name, value in zip(names, values, strict=False):
                    columns.setdefault((quantity, str(name), source), []).append((time_ns, value))
        for (quantity, joint, source), samples in columns.items():
            charts = self.canvas.contents.joints.setdefault(quantity, {})
            if joint not in charts and len(charts) >= MAX_JOINTS:
                self.canvas.note(f"{self.topic}: only {MAX_JOINTS} joints are drawn.")
                continue
            entity = self.canvas.entity("/joints", quantity, joint, source)
            times, values = zip(*samples, strict=True)
            plot(self.canvas, charts.setdefault(joint, Chart(joint)), entity, source, times, values)

    def _readings(self, message: Any) -> Iterator[tuple[str, str, Sequence[Any], Sequence[Any]]]:
        """Each quantity and source, with the joints' names and values."""
        if _is_frame(message):
            state, action = message.observation.state, message.action
            known = self.canvas.joint_names
            for column, values in zip(_LEROBOT, (state, action), strict=True):
                # Without names, only equal lengths suggest that the two mean the same joints.
                prefix = "joint" if len(state) == len(action) else column
                yield "position", column, known.get(column) or [f"{prefix} {i}" for i in range(len(values))], values
            return
        names = first(message, "joint_names", "name")
        for quantity, plural in _QUANTITIES.items():
            if has(message, "joints"):
                joints = [joint for joint in message.joints if has(joint, quantity)]
                yield quantity, self.topic, [j.name for j in joints], [getattr(j, quantity) for j in joints]
                continue
            if has(message, quantity):
                yield quantity, self.topic, names, getattr(message, quantity)
            for point in getattr(message, "points", [])[-1:]:
                yield quantity, f"{self.topic} (last point)", names, getattr(point, plural, ())
            for part in ("feedback", "actual", "reference", "desired"):
                yield quantity, f"{self.topic} {part}", names, getattr(first(message, part), plural, ())


def _is_frame(message: Any) -> bool:
    return isinstance(first(message, "action"), list) and isinstance(
        first(first(message, "observation"), "state"), list
    )
