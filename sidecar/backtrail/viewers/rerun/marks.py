"""Marks the leads and the outcome in the lanes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import rerun as rr

from backtrail.memory import evidence
from backtrail.memory.account import kind_word
from backtrail.model.v1.incident_pb2 import (
    PART_DECOY,
    PART_ORIGIN,
    PART_UNSPECIFIED,
    ROLE_DECISION,
    STATUS_CONFIRMED,
    Incident,
)
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.painters.numbers import paint_lane

MAX_KEY_LANES, MAX_PINS = 6, 3
_SECOND_NS, _MOST_CHANGES = 10**9, 12
_RUNNING = "·"


class Mark(NamedTuple):
    """A lead, or a departure of the chain that is no lead."""

    topic: str
    fields: Sequence[str]
    time_ns: int
    end_ns: int
    label: str
    """Its rank, if it is a lead, and its part."""
    color: Color

    def meets(self, other: Mark) -> bool:
        return self.topic == other.topic and self.time_ns <= other.end_ns and other.time_ns <= self.end_ns


def marks_of(incident: Incident) -> list[Mark]:
    """The finding first, then the rest of the chain, then the other leads in rank order, and last the decoys."""
    leads, is_outside = [], evidence.is_outside(incident)
    for rank, lead in enumerate(incident.bindings, 1):
        label = f"#{rank} {evidence.part_word(lead.part)}".strip()
        color = colors.PARTS.get(lead.part, colors.OTHER_LEAD)
        leads.append(Mark(lead.topic, lead.fields, lead.time_ns, max(lead.time_ns, lead.end_ns), label, color))
    chain: list[Mark] = []
    decoys: list[Mark] = []
    origins: list[Mark] = []
    for step in incident.chain:
        label, color = evidence.part_word(step.part) or "departure", colors.PARTS.get(step.part, colors.ACTUAL)
        fields = [step.field] if step.field else []
        mark = Mark(step.topic, fields, step.time_ns, max(step.time_ns, step.end_ns), label, color)
        mark = next((lead for lead in leads if lead.meets(mark) and lead.color == color), mark)
        (decoys if step.part == PART_DECOY else chain).append(mark)
        origins += [mark] if step.part == PART_ORIGIN and step.role != ROLE_DECISION else []
    # When no decision is blamed, the origin in the signals is the finding.
    finding = origins[:1] if is_outside else leads[:1]
    marks: list[Mark] = []
    for mark in (*finding, *chain, *leads, *decoys):
        if mark not in marks:
            marks.append(mark)
    told = [*finding, *chain, *decoys] if chain or is_outside else leads[:MAX_PINS]
    for index, mark in enumerate(marks):
        if mark not in told:
            marks[index] = mark._replace(color=colors.WEAK_LEAD)
        elif mark in finding and (is_outside or incident.bindings[0].part in (PART_UNSPECIFIED, PART_ORIGIN)):
            marks[index] = mark._replace(color=colors.FIRST_LEAD)
        elif mark.color == colors.FIRST_LEAD:
            marks[index] = mark._replace(color=colors.OTHER_ORIGIN)
    if incident.reviews and (review := incident.reviews[-1]).verdict == STATUS_CONFIRMED and review.topic:
        named = Mark(
            review.topic, [], review.time_ns, max(review.time_ns, review.end_ns), "confirmed", colors.FIRST_LEAD
        )
        same = next((mark for mark in marks if mark.meets(named)), named)
        # A person's verdict is the finding, and nothing else keeps its colour.
        others = [m._replace(color=colors.OTHER_LEAD) if m.color == named.color else m for m in marks if m is not same]
        return [named._replace(fields=same.fields), *others]
    return marks


def foremost(incident: Incident) -> list[Mark]:
    """The few that the first screen is framed round."""
    marks, faint = marks_of(incident), (colors.WEAK_LEAD, colors.PARTS[PART_DECOY])
    return [*marks[:1], *(mark for mark in marks[1:] if mark.color not in faint)][:MAX_PINS]


def focus_of(incident: Incident) -> tuple[int, int]:
    """The stretch that the first screen shows: the window, an earlier first lead, and a little of what followed."""
    outcome_ns = incident.outcome.time_ns
    starts = [
        outcome_ns - (incident.window_ns or 5 * _SECOND_NS),
        *(mark.time_ns for mark in foremost(incident)),
    ]
    # A window that reaches back before the recording would be mostly empty.
    first_ns = max(min(starts), min([*starts[1:], incident.origin.start_ns]))
    length_ns = max(outcome_ns - (first_ns if first_ns < outcome_ns else min(starts)), _SECOND_NS // 10)
    return outcome_ns - length_ns - length_ns // 25, outcome_ns + length_ns // 4


def widened(mark: Mark, incident: Incident) -> tuple[int, int]:
    """A single message would be too thin to see. Widening never takes a lead past the outcome."""
    start_ns, end_ns = focus_of(incident)
    least_ns = (end_ns - start_ns) // 70
    last_ns = max(mark.end_ns, min(mark.time_ns + least_ns, incident.outcome.time_ns))
    return min(mark.time_ns, last_ns - least_ns), last_ns


def draw_lanes(canvas: Canvas, incident: Incident, decisions: Mapping[str, Sequence[int]]) -> None:
    """A lane for each decision topic, given its messages' times, and one for the outcome."""
    (start_ns, end_ns), marks, outcome = focus_of(incident), marks_of(incident), incident.outcome
    least_ns = (end_ns - start_ns) // 70
    after = Mark(outcome.topic or "/outcome", [], outcome.time_ns, end_ns, kind_word(outcome.kind), colors.OUTCOME)
    ranked = []
    for topic in dict.fromkeys([after.topic, *(mark.topic for mark in marks), *decisions]):
        own = [mark for mark in (*marks, after) if mark.topic == topic]
        bands = [(*widened(mark, incident), mark.label) for mark in own]
        running = [(first, max(last, first + least_ns), _RUNNING) for first, last in _bursts(decisions.get(topic, ()))]
        if not (changes := _changes([*bands, *running[:2000]])):
            continue
        entity = canvas.lane(topic)
        paint_lane(canvas, entity, {_RUNNING: colors.QUIET, **{mark.label: mark.color for mark in own}})
        canvas.over(list(changes), entity, rr.StateChange.columns(state=list(changes.values())))
        if any(first <= end_ns and start_ns <= last for first, last, _ in (*bands, *running)):
            ranked.append((0 if any(m.color != colors.WEAK_LEAD for m in own) else 2, entity))
    named = {after.topic, *(mark.topic for mark in marks), *decisions}
    for entity, lane in canvas.contents.lanes.items():
        changes_near = sum(start_ns < time_ns <= end_ns for time_ns in lane.changes_ns[1:])
        # A lone flag on the outcome's topic would only repeat its lane.
        if changes_near > _MOST_CHANGES or (
            entity.endswith("/data") and lane.topic == after.topic and not lane.is_text
        ):
            continue
        is_before = any(start_ns < time_ns <= outcome.time_ns for time_ns in lane.changes_ns[1:])
        if changes_near and (lane.topic in named or lane.is_mode or (is_before and not entity.endswith(lane.topic))):
            ranked.append((1 if lane.topic in named else 3, entity))
        elif lane.is_mode and lane.is_text:
            ranked.append((2 if lane.topic in named else 4, entity))
    # A topic with no lead says more through its mode than through its pace.
    lanes = canvas.contents.lanes
    has_mode = {lanes[entity].topic for _, entity in ranked if lanes[entity].changes_ns}
    ranked = [
        pair for pair in ranked if pair[0] == 0 or lanes[pair[1]].changes_ns or lanes[pair[1]].topic not in has_mode
    ]
    canvas.contents.key_lanes = [entity for _, entity in sorted(ranked, key=lambda pair: pair[0])][:MAX_KEY_LANES]


def _bursts(times_ns: Sequence[int]) -> list[tuple[int, int]]:
    """The stretches in which a topic kept publishing at its usual pace."""
    if not len(times_ns):
        return []
    times = np.asarray(times_ns)
    gaps = np.diff(times)
    breaks = np.flatnonzero(gaps > min(3 * np.median(gaps), 2 * _SECOND_NS)) if len(gaps) else gaps
    return list(zip(times[np.r_[0, breaks + 1]].tolist(), times[np.r_[breaks, len(times) - 1]].tolist(), strict=True))


def _changes(bands: Sequence[tuple[int, int, str]]) -> dict[int, str]:
    """What a lane shows from each time on. Where bands overlap, the earlier in the list wins."""
    changes, shown = {}, ""
    for time_ns in sorted({edge for band in bands for edge in band[:2]}):
        label = next((label for start_ns, end_ns, label in bands if start_ns <= time_ns < end_ns), "")
        if label != shown:
            changes[time_ns] = shown = label
    return changes
