"""The tree of coordinate frames over time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from backtrail.viewers.rerun import px4
from backtrail.viewers.rerun.geometry import Pose, first, frame_of, has, is_finite, pose_of, stamp_of

MAX_FRAMES = 1000
# Across a longer gap the earlier transform holds, and a stamp this far outside a link's is of another clock.
_NEAR_NS = 10**9
# Rerun's floats have 24 bits, so from here on a position is off by a millimetre.
_FAR_M = 10_000.0


@dataclass
class _Link:
    """Where one frame lies in its parent. The lists run in step."""

    source: str
    times_ns: list[int] = field(default_factory=list)
    stamps_ns: list[int] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)
    has_stamps: bool = True
    moves: bool = False

    def at(self, time_ns: int, stamp_ns: int) -> tuple[str, Pose]:
        times = self.times_ns
        if stamp_ns and self.has_stamps and self.stamps_ns[0] - _NEAR_NS <= stamp_ns <= self.stamps_ns[-1] + _NEAR_NS:
            times, time_ns = self.stamps_ns, stamp_ns
        after = bisect_right(times, time_ns)
        before = max(after - 1, 0)
        parent, pose = self.parents[before], self.poses[before]
        if self.moves and 0 < after < len(times) and self.parents[after] == parent:
            gap_ns = times[after] - times[before]
            if 0 < gap_ns <= _NEAR_NS:
                pose = pose.toward(self.poses[after], (time_ns - times[before]) / gap_ns)
        return parent, pose


def _name(frame: Any) -> str:
    return str(frame).lstrip("/")


def is_transform(message: Any) -> bool:
    return has(message, "transforms") or (has(message, "child_frame_id") and not has(message, "pose"))


def links_of(schema_name: str, message: Any) -> Iterator[tuple[str, str, Pose, int]]:
    """Each parent, child, pose and stamp that a message states: tf, Foxglove's transforms, odometry or PX4's."""
    for link in px4.links(schema_name, message):
        yield *link, 0
    for each in getattr(message, "transforms", [message]):
        if has(each, "child_frame_id") and (pose := pose_of(each)):
            parent = _name(first(each, "parent_frame_id") or frame_of(each))
            yield parent, _name(each.child_frame_id), pose, stamp_of(each)


class Frames:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self.world: str | None = None
        """The frame of the main 3D view."""
        self.shift = Pose()
        """Moves a world whose numbers are too large, such as UTM's, to the origin."""
        self.refused: dict[str, str] = {}
        """Why a frame's transforms were left out."""

    def add(self, source: str, time_ns: int, parent: str, child: str, pose: Pose, stamp_ns: int = 0) -> None:
        """The first `source` to place a frame keeps it, so that odometry does not fight with tf."""
        link = self._links.get(child)
        if not (parent and child and is_finite(pose)) or (link and link.source != source):
            return
        if (not link or link.parents[-1] != parent) and child in self.ancestors(parent):
            self.refused[child] = f"its parent {parent} would close a loop"
            return
        if link is None:
            if len(self._links) >= MAX_FRAMES:
                self.refused["…"] = f"only {MAX_FRAMES:,} frames are kept"
                return
            link = self._links[child] = _Link(source)
        # Several topics can feed one link, each from the clip's start.
        at = bisect_right(link.times_ns, time_ns)
        stamps = [*link.stamps_ns[max(at - 1, 0) : at], stamp_ns, *link.stamps_ns[at : at + 1]]
        link.has_stamps = link.has_stamps and stamp_ns > 0 and stamps == sorted(stamps)
        link.moves = link.moves or (bool(link.poses) and pose != link.poses[0])
        link.times_ns.insert(at, time_ns)
        link.stamps_ns.insert(at, stamp_ns)
        link.parents.insert(at, parent)
        link.poses.insert(at, pose)

    def forget(self, before_ns: int) -> None:
        """Keeps the transform then in force, and those after it."""
        for link in self._links.values():
            old = max(bisect_left(link.times_ns, before_ns) - 1, 0)
            del link.times_ns[:old], link.stamps_ns[:old], link.parents[:old], link.poses[:old]

    def keep_only_fixed(self) -> None:
        """For a clock that went back. Static transforms are not sent again."""
        self._links = {frame: link for frame, link in self._links.items() if not link.moves}

    def children(self) -> list[str]:
        return list(self._links)

    def moves(self, frame: str) -> bool:
        """Whether it moves in its own parent."""
        return frame in self._links and self._links[frame].moves

    def ancestors(self, frame: str) -> list[str]:
        """From the frame itself up to its root, as the tree last stood."""
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parents[-1] not in chain:
            chain.append(link.parents[-1])
        return chain

    def in_parent(self, frame: str, time_ns: int) -> tuple[str, Pose]:
        return self._links[frame].at(time_ns, 0)

    def settle(self, frame: str, time_ns: int) -> None:
        """Makes the root above `frame` the world."""
        self.world, pose = self._in_root(frame, time_ns, 0)
        x, y, z = (-float(round(value, -2)) if abs(value) > _FAR_M else 0.0 for value in pose.position)
        self.shift = Pose((x, y, z))

    def place(self, frame: str, time_ns: int, stamp_ns: int = 0) -> tuple[str | None, Pose]:
        """A frame's pose in the world; or, when no transform joins the two, its root and its pose in that."""
        if self.world is None:
            self.settle(frame, time_ns)
        root, pose = self._in_root(frame or self.world or "", time_ns, stamp_ns)
        if root != self.world:
            # A live tree can grow above the world.
            top, top_from_world = self._in_root(self.world or "", time_ns, stamp_ns)
            if top != root:
                return root, pose
            pose = top_from_world.inverse().then(pose)
        return None, self.shift.then(pose) if any(self.shift.position) else pose

    def _in_root(self, frame: str, time_ns: int, stamp_ns: int) -> tuple[str, Pose]:
        pose, seen = Pose(), set()
        while frame not in seen and (link := self._links.get(frame)):
            seen.add(frame)
            frame, step = link.at(time_ns, stamp_ns)
            pose = step.then(pose)
        return frame, pose
