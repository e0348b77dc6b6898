"""Marks incidents on a live stream, as they come."""

from __future__ import annotations

import rerun as rr

from backtrail.memory.account import kind_word, printable, summary
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.viewers.rerun import body, colors
from backtrail.viewers.rerun.canvas import WORLD, Canvas, pixels
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Vector
from backtrail.viewers.rerun.marks import marks_of
from backtrail.viewers.rerun.painters import logs
from backtrail.viewers.rerun.painters.numbers import MAX_STATES, paint_lane

LANES = ("/incident/lead_1", "/incident/lead_2", "/incident/outcome")
_SHOWN, _REMEMBERED = 10, 4096
# Wide enough to see among 30 s.
_LEAD_NS, _OUTCOME_NS = 300_000_000, 4_000_000_000


class LiveIncidents:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._recent: dict[str, Incident] = {}
        self._places: dict[str, Vector] = {}
        self._marked: dict[str, None] = {}
        self._states: dict[str, dict[str, Color]] = {lane: {} for lane in LANES}

    def recent(self) -> list[Incident]:
        """Newest first."""
        return list(reversed(self._recent.values()))

    def add(self, incident: Incident, now_ns: int) -> None:
        """An incident comes again when its clip is written, and with each review."""
        canvas, outcome = self._canvas, incident.outcome
        if incident.id in self._marked:
            if incident.id in self._recent:
                self._recent[incident.id] = incident
            return
        self._marked[incident.id], self._recent[incident.id] = None, incident
        if len(self._marked) > _REMEMBERED:
            del self._marked[next(iter(self._marked))]
        if len(self._recent) > _SHOWN:
            self._places.pop(self._recent.pop(next(iter(self._recent))).id, None)
        logs.write(canvas, "backtrail", [(outcome.time_ns, "ERROR", summary(incident))])
        self._band(LANES[-1], outcome.time_ns, outcome.time_ns + _OUTCOME_NS, kind_word(outcome.kind), colors.OUTCOME)
        for lane, mark in zip(LANES[:-1], marks_of(incident), strict=False):
            start_ns = max(min(mark.time_ns, mark.end_ns - _LEAD_NS), 0)
            self._band(lane, start_ns, mark.end_ns, printable(f"{mark.topic} {mark.label}"), mark.color)
        if canvas.subject:
            self._places[incident.id] = body.pose_at(canvas, outcome.time_ns).position
            labels = [kind_word(self._recent[key].outcome.kind) for key in self._places]
            places = list(self._places.values())
            pins = rr.Points3D(places, colors=colors.OUTCOME, radii=pixels(6), labels=labels, show_labels=True)
            canvas.at(now_ns, f"{WORLD}/_incidents", pins)

    def _band(self, lane: str, start_ns: int, end_ns: int, label: str, color: Color) -> None:
        states = self._states[lane]
        if label not in states and len(states) < MAX_STATES:
            states[label] = color
            paint_lane(self._canvas, lane, states)
        self._canvas.over([start_ns, end_ns], lane, rr.StateChange.columns(state=[label, ""]))
