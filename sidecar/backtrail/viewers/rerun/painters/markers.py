"""RViz's markers and Foxglove's scene entities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.memory.account import printable
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun.canvas import Canvas, pixels, transform
from backtrail.viewers.rerun.geometry import Pose, frame_of, has, is_finite, nanoseconds, pose_of, stamp_of, vector_of
from backtrail.viewers.rerun.painters.painter import Painter

MAX_MARKERS = 2000
_ARROW, _CUBE, _SPHERE, _CYLINDER, _STRIP, _LINES, _CUBES, _SPHERES, _POINTS, _TEXT, _MESH, _TRIANGLES = range(12)
_DELETE, _DELETE_ALL = 2, 3


def _rgba(given: Sequence[Any]) -> Any:
    parts = np.nan_to_num([[color.r, color.g, color.b, color.a] for color in given])
    return (255 * np.clip(parts, 0, 1)).astype(np.uint8)


def _shape(kind: int, size: Any, points: Any, paint: Any, text: str = "") -> Any:
    """None for a kind that cannot be drawn."""
    if kind == _ARROW:
        start, end = points[:2] if len(points) > 1 else (np.zeros(3), np.array([size[0], 0, 0]))
        radius = size[0 if len(points) > 1 else 1] / 2
        return rr.Arrows3D(origins=[start], vectors=[end - start], radii=radius, colors=paint)
    centers = points if kind in (_CUBES, _SPHERES) else np.zeros((1, 3))
    if kind in (_CUBE, _CUBES):
        return rr.Boxes3D(centers=centers, sizes=[size], colors=paint, fill_mode="solid")
    if kind == _SPHERE:
        return rr.Ellipsoids3D(half_sizes=[size / 2], colors=paint, fill_mode="solid")
    if kind == _CYLINDER:
        return rr.Cylinders3D(lengths=size[2], radii=size[0] / 2, colors=paint, fill_mode="solid")
    if kind == _STRIP:
        return rr.LineStrips3D([points], radii=size[0] / 2, colors=paint[:1])
    if kind == _LINES:
        pairs = points[: len(points) // 2 * 2].reshape(-1, 2, 3)
        return rr.LineStrips3D(list(pairs), radii=size[0] / 2, colors=paint[::2])
    if kind in (_SPHERES, _POINTS):
        return rr.Points3D(points, radii=size[0] / 2, colors=paint)
    if kind == _TEXT:
        return rr.Points3D(centers, radii=pixels(0.1), colors=paint, labels=[printable(text[:200])], show_labels=True)
    if kind == _TRIANGLES:
        corners = points[: len(points) // 3 * 3]
        return rr.Mesh3D(vertex_positions=corners, vertex_colors=np.resize(paint, (len(corners), 4)))
    return None


class _Kept(Painter):
    """Things that stay until they are replaced, deleted or out of date."""

    most, most_bytes = 5000, 4 << 20

    def __init__(self, canvas: Canvas, channel: Channel) -> None:
        super().__init__(canvas, channel)
        self._shown: dict[str, tuple[str, int | None, list[type]]] = {}
        """Each name's entity, when it expires, and the kinds of its parts."""
        self._names: set[str] = set()

    def show(self, time_ns: int, name: str, source: Any, parts: Sequence[tuple[Pose, Any]]) -> None:
        canvas = self.canvas
        if name not in self._names and len(self._names) >= MAX_MARKERS:
            canvas.note(f"{self.topic}: only {MAX_MARKERS:,} markers are drawn.")
            return
        root, frame = canvas.space(frame_of(source), time_ns, stamp_of(source))
        self._names.add(name)
        entity = canvas.entity(root, self.topic, name)
        kinds = [type(shape) for _, shape in parts]
        if name in self._shown and self._shown[name][::2] != (entity, kinds):
            self.remove(time_ns, name)
        lifetime_ns = nanoseconds(getattr(source, "lifetime", None))
        self._shown[name] = entity, time_ns + lifetime_ns if lifetime_ns > 0 else None, kinds
        if getattr(source, "frame_locked", False):
            canvas.ride(time_ns, entity, frame_of(source), Pose())
        else:
            canvas.ride(time_ns, entity, None, Pose())
            canvas.at(time_ns, entity, transform(frame))
        for index, (pose, shape) in enumerate(parts):
            if is_finite(pose):
                canvas.at(time_ns, f"{entity}/{index}", transform(pose), shape)

    def remove(self, time_ns: int, name: str | None) -> None:
        """With no name, all."""
        for each in list(self._shown) if name is None else [name]:
            if shown := self._shown.pop(each, None):
                for index in range(len(shown[2])):
                    self.canvas.at(time_ns, f"{shown[0]}/{index}", rr.Clear(recursive=False))

    def reach(self, time_ns: int) -> None:
        for name, (_, expires_ns, _) in list(self._shown.items()):
            if expires_ns is not None and expires_ns < time_ns:
                self.remove(expires_ns, name)


class Markers(_Kept):
    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return has(message, "ns", "action", "scale") or schema_name.endswith("/MarkerArray")

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        for time_ns, message in zip(times_ns, messages, strict=True):
            self.reach(time_ns)
            for marker in getattr(message, "markers", [message]):
                name = f"{marker.ns} {marker.id}"
                if marker.action in (_DELETE, _DELETE_ALL):
                    self.remove(time_ns, name if marker.action == _DELETE else None)
                    continue
                points = np.reshape(list(map(vector_of, marker.points)), (-1, 3))
                paint = _rgba(marker.colors if 0 < len(marker.colors) == len(points) else [marker.color])
                shape = _shape(marker.type, np.array(vector_of(marker.scale)), points, paint, marker.text)
                if shape is None:
                    self.canvas.note(f"{self.topic}: markers of type {marker.type}, such as mesh files, are left out.")
                else:
                    self.show(time_ns, name, marker, [(pose_of(marker) or Pose(), shape)])


class SceneUpdates(_Kept):
    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return has(message, "entities", "deletions") or schema_name.endswith("SceneUpdate")

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        for time_ns, message in zip(times_ns, messages, strict=True):
            self.reach(time_ns)
            for deletion in getattr(message, "deletions", ()):
                self.remove(time_ns, None if deletion.type in (1, "ALL") else deletion.id)
            for entity in getattr(message, "entities", ()):
                if getattr(entity, "models", None):
                    self.canvas.note(f"{self.topic}: models are left out.")
                parts = [(pose_of(part) or Pose(), shape) for part, shape in primitives(entity)]
                self.show(time_ns, entity.id, entity, parts[:MAX_MARKERS])


def primitives(entity: Any) -> Iterator[tuple[Any, Any]]:
    nothing = np.zeros((0, 3))
    for group, kind in (("cubes", _CUBE), ("spheres", _SPHERE), ("cylinders", _CYLINDER)):
        for part in getattr(entity, group, ()):
            yield part, _shape(kind, np.array(vector_of(part.size)), nothing, _rgba([part.color]))
    for part in getattr(entity, "arrows", ()):
        size = (part.shaft_length + part.head_length, part.shaft_diameter)
        yield part, _shape(_ARROW, size, nothing, _rgba([part.color]))
    for part in getattr(entity, "texts", ()):
        yield part, _shape(_TEXT, (), nothing, _rgba([part.color]), part.text)
    for part in (*getattr(entity, "lines", ()), *getattr(entity, "triangles", ())):
        points, paint = np.reshape(list(map(vector_of, part.points)), (-1, 3)), _rgba(part.colors or [part.color])
        if len(order := list(part.indices)):
            points, paint = points[order], paint[order] if part.colors else paint
        if not has(part, "thickness"):
            yield part, _shape(_TRIANGLES, (), points, paint)
            continue
        points = np.concatenate([points, points[:1]]) if part.type in (1, "LINE_LOOP") else points
        width = pixels(part.thickness) if part.scale_invariant else part.thickness
        yield part, _shape(_LINES if part.type in (2, "LINE_LIST") else _STRIP, (width,), points, paint)
