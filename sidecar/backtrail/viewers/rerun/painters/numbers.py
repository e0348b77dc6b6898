"""A chart of each topic's numbers, and a lane for each of its modes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.memory.account import printable
from backtrail.recordings.pieces import BOOKKEEPING_KEY, Channel
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.contents import FEW_SAMPLES, Chart, Line
from backtrail.viewers.rerun.painters.painter import Painter

MAX_FIELDS, MAX_LIST, MAX_DEPTH, MAX_STATES, MAX_LABEL = 128, 64, 8, 64, 120
_BOOKKEEPING = re.compile(r"header|(.*_)?(time)?stamp(_.*)?|(child_)?frame_id|.*covariance|_.*|structure_needs_.*")
_PADDING, _BEAT_NS = {"structure_needs_at_least_one_member", "__msgtype__"}, 50_000_000
_DRAWN: tuple[list[int], list[Any]] = ([], [])
_STEADY_NS = 500_000_000
_MODE = re.compile(r"(?:^|[._])(?:mode|state|status|phase)(?:\.data)?$", re.IGNORECASE)


def plot(
    canvas: Canvas, chart: Chart, entity: str, name: str, times_ns: Any, values: Any, color: Color | None = None
) -> None:
    """Adds to one line of a chart. An integer or a rare value holds until the next: a slope would invent some."""
    is_whole = np.asarray(values).dtype.kind in "biu"
    values = np.asarray(values, np.float64)
    values = np.where(np.abs(values) < 1e300, values, np.nan)
    known = values[~np.isnan(values)]
    if not len(known) and name not in chart.lines:
        return
    if name not in chart.lines:
        is_steady = len(times_ns) > 2 and np.median(np.diff(times_ns)) < _STEADY_NS
        mode: Any = "Linear" if is_steady and not is_whole else "StepAfter"
        paint = color or colors.series(len(chart.lines))
        # Rerun's own aggregation would bend the level stretches, which have only their ends.
        style: Any = {"colors": paint, "widths": 1.5, "interpolation_mode": mode, "aggregation_policy": "Off"}
        canvas.always(entity, rr.SeriesLines(names=printable(name), **style))
    line = chart.lines.setdefault(name, Line(entity))
    line.samples, line.last = line.samples + len(values), float(values[-1])
    line.low, line.high = float(known.min(initial=line.low)), float(known.max(initial=line.high))
    if canvas.focus_ns:
        first, last = np.searchsorted(times_ns, canvas.focus_ns)
        near = np.append(values[max(first - 1, 0) : last + 1], line.near or ())
        if (first < len(values) and last > 0) and not np.isnan(near).all():
            line.near = float(np.nanmin(near)), float(np.nanmax(near))
    # The inside of a level stretch adds nothing.
    needed = np.ones(len(values), bool)
    needed[1:-1] = (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:])
    canvas.over(np.asarray(times_ns)[needed], entity, rr.Scalars.columns(scalars=values[needed]))


def paint_lane(canvas: Canvas, entity: str, states: dict[str, Color]) -> None:
    canvas.always(entity, rr.StateConfiguration(values=list(states), colors=np.array(list(states.values()), np.uint8)))


class Numbers(Painter):
    def __init__(self, canvas: Canvas, channel: Channel) -> None:
        super().__init__(canvas, channel)
        self._chart = canvas.contents.topics.get(self.topic) or Chart(self.topic)
        self._is_wanted = dict.fromkeys(json.loads(channel.metadata.get(BOOKKEEPING_KEY, "[]")), False)
        self._fields: dict[str, tuple[list[int], list[Any]]] = {}
        self._states: dict[str, dict[str, Color]] = {}
        self._is_seldom = False
        self._latest: dict[str, str] = {}

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return True

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        self._is_seldom = len(times_ns) < 2 or bool(np.median(np.diff(times_ns)) > 4 * _STEADY_NS)
        columns: dict[str, tuple[list[int], list[Any]]] = {}
        for time_ns, message in zip(times_ns, messages, strict=True):
            row: dict[str, Any] = {}
            self._flatten(message, "", row, 0)
            for name, value in row.items():
                column = columns.get(name) or columns.setdefault(name, ([], []))
                column[0].append(time_ns)
                column[1].append(value)
        is_moving = (
            self.canvas.focus_ns is None
            or bool(self._chart.lines)
            or any(not isinstance(v[0], str) and v[0] == v[0] and v.count(v[0]) < len(v) for _, v in columns.values())
        )
        for name, (times, values) in columns.items():
            if name not in self._fields and len(self._fields) >= MAX_FIELDS:
                self.canvas.note(f"{self.topic}: only its first {MAX_FIELDS} fields are drawn.")
                continue
            if self._fields.get(name) is not _DRAWN:
                # Most fields of a wide message never change. They wait, at no cost, until they do.
                if waiting := self._fields.get(name):
                    times, values = [*waiting[0], *times], [*waiting[1], *values]
                is_level = values.count(values[0]) == len(values) and not isinstance(values[0], str)
                if is_level and is_moving and not self._is_mode(name):
                    self._fields[name] = [times[0], times[-1]], values[:1] * 2
                    continue
                self._fields[name] = _DRAWN
            kinds = set(map(type, values))
            if str not in kinds:
                plot(self.canvas, self._chart, self.canvas.entity("/charts", self.topic, name), name, times, values)
            if str in kinds or kinds == {bool} or (kinds == {int} and self._is_mode(name)):
                self._lane(name, times, values)
        if not columns and len(vars(messages[0]).keys() - _PADDING) == 0:
            # An empty message, such as a heartbeat, says only that it came.
            beats = [(time_ns + lag_ns, state) for time_ns in times_ns for lag_ns, state in ((0, "·"), (_BEAT_NS, ""))]
            self._lane("", [time_ns for time_ns, _ in beats], [state for _, state in beats], is_beat=True)
        if self._chart.lines:
            self.canvas.contents.topics[self.topic] = self._chart

    def reach(self, time_ns: int) -> None:
        """What is seldom sent stays in force. A steady topic's line ends where the topic does."""
        for line in self._chart.lines.values() if self.canvas.focus_ns else ():
            if line.samples < FEW_SAMPLES and self._is_seldom:
                self.canvas.over([time_ns], line.entity, rr.Scalars.columns(scalars=[line.last]))

    def is_waiting(self) -> bool:
        """Whether it has fields that it will draw once they change."""
        return any(waiting is not _DRAWN for waiting in self._fields.values())

    def _is_mode(self, name: str) -> bool:
        return bool(_MODE.search(f"{self.topic}.{name}".replace("/", ".")))

    def _flatten(self, value: Any, path: str, row: dict[str, Any], depth: int) -> None:
        if isinstance(value, (float, int, str)):
            row[path] = value
        elif depth > MAX_DEPTH or len(row) > MAX_FIELDS:
            return
        elif isinstance(value, (list, np.ndarray)):
            items = value.tolist() if isinstance(value, np.ndarray) and len(value) <= MAX_LIST else value
            is_plain = len(items) <= MAX_LIST and all(isinstance(item, (float, int, type(None))) for item in items)
            if not is_plain:
                row[f"{path} (count)"] = len(items)
            # Of a list of messages, the latest says most.
            for index in range(len(items)) if is_plain else [-1] if isinstance(items, list) else []:
                self._flatten(items[index], f"{path}[{index}]", row, depth + 1)
        else:
            for name, inner in getattr(value, "__dict__", {}).items():
                if (is_wanted := self._is_wanted.get(name)) is None:
                    is_wanted = not _BOOKKEEPING.fullmatch(name)
                    if len(self._is_wanted) < 10 * MAX_FIELDS:
                        self._is_wanted[name] = is_wanted
                if is_wanted and not (name.isupper() and hasattr(value, "__msgtype__") and hasattr(type(value), name)):
                    self._flatten(inner, f"{path}.{name}" if path else name, row, depth + 1)

    def _lane(self, name: str, times_ns: list[int], values: list[Any], is_beat: bool = False) -> None:
        changes, latest = [], self._latest.get(name)
        for time_ns, value in zip(times_ns, values, strict=True):
            label = str(value).lower() if isinstance(value, bool) else str(value)
            if label != latest and len(label) <= 10 * MAX_LABEL:
                changes.append((time_ns, printable(label[:MAX_LABEL])))
                latest = label
        if not any(label for _, label in changes) and name not in self._states:
            return
        self._latest[name] = latest or ""
        entity, states = self.canvas.lane(self.topic, name), self._states.setdefault(name, {})
        known = len(states)
        for _, label in changes:
            if label not in states and len(states) < MAX_STATES:
                states[label] = colors.QUIET if label in ("false", "0") else colors.state(len(states))
        if len(states) > known:
            paint_lane(self.canvas, entity, states)
        lane = self.canvas.contents.lanes[entity]
        lane.is_text, lane.is_mode = isinstance(values[0], str) and not is_beat, self._is_mode(name)
        lane.changes_ns = [*lane.changes_ns, *(time_ns for time_ns, _ in changes)][-self.most :]
        if changes:
            times, labels = zip(*changes, strict=True)
            self.canvas.over(times, entity, rr.StateChange.columns(state=list(labels)))
