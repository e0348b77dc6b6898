"""Where everything is drawn: a Rerun recording. It keeps the list of its own contents."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.memory.account import is_date
from backtrail.viewers.rerun.contents import Contents, Lane
from backtrail.viewers.rerun.frames import Frames
from backtrail.viewers.rerun.geometry import Pose

SINCE_OUTCOME, RECORDING_TIME = "since_outcome", "recording_time"
WORLD = "/world"
Times = Sequence[int] | np.ndarray
_MAX_NAME, _MAX_RIDERS = 80, 64


def new_stream(application: str) -> rr.RecordingStream:
    # Otherwise Rerun prints a warning for what it cannot take, and nobody counts it.
    rr.set_strict_mode(True)
    stream = rr.RecordingStream(application)
    stream.set_log_time_enabled(False)
    return stream


class Canvas:
    """With `outcome_ns`, there is a second timeline that counts from it. `focus_ns` is what the first screen shows."""

    def __init__(
        self, stream: rr.RecordingStream, outcome_ns: int | None = None, focus_ns: tuple[int, int] | None = None
    ) -> None:
        self.stream, self.outcome_ns, self.focus_ns = stream, outcome_ns, focus_ns
        self.contents, self.frames = Contents(), Frames()
        self._is_date = None if outcome_ns is None else is_date(outcome_ns)
        self._parts: dict[str, str] = {}
        self._taken: set[str] = set()
        self._styled: set[tuple[str, str]] = set()
        self._riders: dict[str, list[tuple[int, str | None, Pose]]] = {}
        self.subject = ""
        """The frame that stands for the robot."""
        self.joint_names: dict[str, list[str]] = {}
        """For columns of a data set, whose messages do not carry them."""

    def entity(self, root: str, *names: str) -> str:
        """A path with one plain part for each name, so that no name can nest in another or read as a query."""
        return "/".join([root, *map(self._part, names)])

    def _part(self, name: str) -> str:
        if name not in self._parts:
            plain = re.sub(r"[^\w.-]+", "_", name.strip("/").replace("/", "."))[:_MAX_NAME].strip("_.") or "unnamed"
            part, number = plain, 1
            while part in self._taken:
                number += 1
                part = f"{plain}-{number}"
            self._parts[name] = part
            self._taken.add(part)
        return self._parts[name]

    def lane(self, topic: str, field_name: str = "") -> str:
        """Rerun labels a lane with its path, so the path is the topic's own."""
        names = [name for name in (*topic.split("/"), field_name) if name] or ["unnamed"]
        entity = "".join(f"/{re.sub(r'[^A-Za-z0-9_.-]+', '_', name)[:_MAX_NAME].strip('_.') or '-'}" for name in names)
        while self.contents.lanes.setdefault(entity, Lane(topic)).topic != topic:
            entity += "-"
        return entity

    def space(self, frame: str, time_ns: int, stamp_ns: int = 0) -> tuple[str, Pose]:
        """The root entity of the 3D view that a frame belongs in, and its pose there."""
        root, pose = self.frames.place(frame, time_ns, stamp_ns)
        entity = WORLD if root is None else self.entity("/unjoined", root)
        if entity not in self.contents.spaces:
            self.contents.spaces[entity] = root or self.frames.world or ""
            self.always(entity, rr.ViewCoordinates.RIGHT_HAND_Z_UP)
        return entity, pose

    def note(self, text: str) -> None:
        self.contents.notes[text] = None

    def always(self, entity: str, *things: Any) -> None:
        self.stream.log(entity, *things, static=True)

    def style(self, entity: str, thing: Any, version: str = "") -> None:
        """Only the first time: a relay never lets go of static data."""
        if (entity, version) not in self._styled:
            self._styled.add((entity, version))
            self.always(entity, thing)

    def at(self, time_ns: int, entity: str, *things: Any) -> None:
        for name, time in self._times([time_ns]):
            self.stream.set_time(name, **{kind: values[0] for kind, values in time.items()})
        self.stream.log(entity, *things)

    def over(self, times_ns: Times, entity: str, columns: Iterable[Any]) -> None:
        """Many rows in one call, which is a hundred times faster than a call for each."""
        if len(times_ns):
            timelines = [rr.TimeColumn(name, **time) for name, time in self._times(times_ns)]
            self.stream.send_columns(entity, timelines, columns)

    def move(self, times_ns: Sequence[int], entity: str, poses: Sequence[Pose]) -> None:
        if poses:
            positions, rotations = (np.array(part, np.float32) for part in zip(*poses, strict=True))
            self.over(times_ns, entity, rr.Transform3D.columns(translation=positions, quaternion=rotations))

    def ride(self, time_ns: int, entity: str, frame: str | None, offset: Pose) -> None:
        """From now on the entity moves with `frame`, between its own messages too. None ends that."""
        if entity in self._riders or (frame is not None and len(self._riders) < _MAX_RIDERS):
            self._riders.setdefault(entity, []).append((time_ns, frame, offset))
        if frame is not None:
            self.at(time_ns, entity, transform(self.frames.place(frame, time_ns)[1].then(offset)))

    def carry(self, ticks_ns: Sequence[int]) -> None:
        """Moves the riders."""
        for entity, seats in self._riders.items():
            times, poses, starts = [], [], [seat[0] for seat in seats]
            for tick_ns in ticks_ns:
                since_ns, frame, offset = seats[max(bisect_right(starts, tick_ns) - 1, 0)]
                if frame is not None and since_ns < tick_ns:
                    times.append(tick_ns)
                    poses.append(self.frames.place(frame, tick_ns)[1].then(offset))
            self.move(times, entity, poses)
            del seats[:-1]

    def _times(self, times_ns: Times) -> list[tuple[str, dict[str, Any]]]:
        times = np.asarray(times_ns, np.int64)
        if self._is_date is None:
            self._is_date = is_date(int(times[0]))
        own: dict[str, Any] = (
            {"timestamp": times.view("datetime64[ns]")} if self._is_date else {"duration": times.view("m8[ns]")}
        )
        if self.outcome_ns is None:
            return [(RECORDING_TIME, own)]
        return [(RECORDING_TIME, own), (SINCE_OUTCOME, {"duration": (times - self.outcome_ns).view("m8[ns]")})]


def transform(pose: Pose) -> rr.Transform3D:
    return rr.Transform3D(translation=pose.position, quaternion=rr.Quaternion(xyzw=pose.rotation))


def pixels(radius: float) -> float:
    """A radius that stays the same on the screen at any zoom."""
    return -radius
