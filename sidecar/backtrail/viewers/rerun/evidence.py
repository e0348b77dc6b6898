"""A chart of each field that the incident rests on: what it was, what was expected, and where the leads lie."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
import rerun as rr

from backtrail import _core
from backtrail.memory.account import kind_word, printable
from backtrail.memory.evidence import tolerance
from backtrail.model.errors import InputError
from backtrail.model.v1.incident_pb2 import ROLE_DECISION, ROLE_OUTCOME, ROLE_SIGNAL, Excerpt, Incident, Series
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.contents import Chart, Line
from backtrail.viewers.rerun.marks import Mark, focus_of, marks_of, widened

MAX_CHARTS, MAX_SAMPLES = 12, 1200
_SPARSE = 12
# The excerpt's offsets are 32-bit floats.
_ROUNDING_NS = 1_000_000


def draw(
    canvas: Canvas, incident: Incident, excerpt: Excerpt, topics: Sequence[Topic], root: str = "/evidence"
) -> None:
    marks, focus_ns, outcome_ns = marks_of(incident), focus_of(incident), incident.outcome.time_ns
    canvas.contents.evidence = []
    for series in _ranked(incident, excerpt, marks):
        stored_ns = outcome_ns + np.rint(np.array(series.offsets_s, np.float64) * 1e9).astype(np.int64)
        if series.labels or len(series.values) != len(stored_ns):
            continue
        sent_ns, sent = _from_clip(series, topics, focus_ns) or (stored_ns[:0], np.empty(0))
        # The window can start before the clip, or before the topic's first message in it.
        is_earlier = stored_ns < (sent_ns[0] - _ROUNDING_NS if len(sent_ns) else np.iinfo(np.int64).max)
        times_ns, values = np.r_[stored_ns[is_earlier], sent_ns], np.r_[np.array(series.values)[is_earlier], sent]
        if not np.isfinite(values).any():
            continue
        name = printable(f"{series.topic}  {series.field}")
        entity = canvas.entity(root, series.topic, series.field)
        is_held = series.role == ROLE_DECISION or np.array_equal(values, np.rint(values), True)
        # The value in force when the focus starts counts too.
        first, last = np.searchsorted(times_ns, focus_ns)
        seen = values[max(first - 1, 0) : max(last, 1)]
        chart = Chart(name)
        # Only the clip tells messages apart: the excerpt also has a sample wherever the expected value changes.
        if len(sent) and np.ptp(np.searchsorted(sent_ns, focus_ns)) < _SPARSE:
            canvas.always(f"{entity}/messages", rr.SeriesPoints(names="message", colors=colors.ACTUAL, marker_sizes=3))
            canvas.over(sent_ns, f"{entity}/messages", rr.Scalars.columns(scalars=sent))
            chart.marks.append(f"{entity}/messages")
        if is_held and topics and times_ns[-1] < focus_ns[1]:
            times_ns, values = np.append(times_ns, focus_ns[1]), np.append(values, values[-1])
        expected = np.array(series.expected)
        if len(expected) == len(stored_ns) and np.isfinite(expected).any():
            reach = tolerance(series)
            chart.title += f"  (white: expected ± {reach:.2g})" if reach else "  (white: expected)"
            edges = {"upper": expected + reach, "lower": expected - reach}
            # With no tolerance they would only dim the expected line.
            for part, edge in edges.items() if reach else ():
                _line(canvas, chart, f"{entity}/{part}", "normal range", stored_ns, edge, colors.TOLERANCE, 1, is_held)
            seen = np.concatenate([seen, *edges.values()])
            _line(canvas, chart, f"{entity}/expected", "expected", stored_ns, expected, colors.EXPECTED, 1.2, is_held)
        _line(canvas, chart, f"{entity}/actual", "actual", times_ns, values, colors.ACTUAL, 1.8, is_held)
        seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else values[np.isfinite(values)]
        chart.lines[name] = Line(chart.marks.pop(), float(seen.min()), float(seen.max()))
        mark(canvas, incident, chart, entity, [each for each in marks if each.topic == series.topic])
        canvas.contents.evidence.append(chart)
        if len(canvas.contents.evidence) == MAX_CHARTS:
            break
    # Only for the finding is a level line worth the first screen's room.
    canvas.contents.evidence[1:] = sorted(canvas.contents.evidence[1:], key=lambda chart: not chart.varies())


def mark(canvas: Canvas, incident: Incident, chart: Chart, entity: str, own: Sequence[Mark]) -> None:
    """An upright line at the outcome and at the first lead, and a bar over each of the topic's `own` leads."""
    (low, high), outcome = chart.limits(), incident.outcome
    uprights = [("outcome", kind_word(outcome.kind), outcome.time_ns, colors.OUTCOME)]
    uprights += [("first", each.label, each.time_ns, each.color) for each in marks_of(incident)[:1]]
    for part, name, time_ns, color in uprights:
        _line(canvas, chart, f"{entity}/_{part}", name, [time_ns, time_ns + 1], [low, high], color, 1.2)
    # Rerun draws in the order of the names, and the best lead belongs on top.
    for index, each in enumerate(reversed(own[:4])):
        times_ns = widened(each, incident)
        level = high - 0.07 * (high - low)
        _line(canvas, chart, f"{entity}/_bar{index}", each.label, times_ns, [level, level], each.color, 6)


def _line(
    canvas: Canvas,
    chart: Chart,
    entity: str,
    name: str,
    times_ns: Any,
    values: Any,
    color: Color,
    width: float,
    is_held: bool = False,
) -> None:
    mode: Any = "StepAfter" if is_held else "Linear"
    style = rr.SeriesLines(names=name, colors=color, widths=width, interpolation_mode=mode, aggregation_policy="Off")
    canvas.always(entity, style)
    canvas.over(times_ns, entity, rr.Scalars.columns(scalars=np.where(np.isfinite(values), values, np.nan)))
    chart.marks.append(entity)


def _ranked(incident: Incident, excerpt: Excerpt, marks: Sequence[Mark]) -> list[Series]:
    """The first screen has room for about three of: two leads, what the rule saw, and what the robot measured."""
    stored = {(series.topic, series.field): series for series in excerpt.series}
    # A topic that fell silent names no field, and any of its fields shows the silence.
    fallbacks = {topic: [name] for topic, name in reversed(stored)}
    marks = [each._replace(fields=each.fields or fallbacks.get(each.topic, [])) for each in marks]
    turns = zip_longest(*([(each.topic, name) for name in each.fields] for each in marks))
    of_leads = list(dict.fromkeys(key for turn in turns for key in turn if key))
    of_leads = [key for key in of_leads if key not in stored or not stored[key].labels]
    of_rule = [key for key, series in stored.items() if series.role == ROLE_OUTCOME]
    of_signals = [(step.topic, step.field) for step in incident.chain if step.role == ROLE_SIGNAL and step.field]
    signals = [key for key, series in stored.items() if series.role == ROLE_SIGNAL]
    of_signals += sorted(signals, key=lambda key: -_spread(stored[key]))
    firsts = [key for key in dict.fromkeys((each.topic, *each.fields[:1]) for each in marks) if key in of_leads]
    # The outcome's lane says all that a flag can.
    telling = [key for key in of_rule if not set(stored[key].values) <= {0, 1}]
    keys = dict.fromkeys(
        [
            *firsts[:2],
            *telling[:1],
            *firsts[2 : 3 if incident.chain else 2],
            *of_signals[:1],
            *firsts,
            *of_rule[:1],
            *of_leads,
            *of_rule,
            *of_signals,
            *stored,
        ]
    )
    return [stored.get((topic, name)) or Series(topic=topic, field=name, role=ROLE_DECISION) for topic, name in keys]


def _spread(series: Series) -> float:
    known = [value for value in series.values if math.isfinite(value)]
    return max(known, default=0.0) - min(known, default=0.0)


def _from_clip(series: Series, topics: Sequence[Topic], focus_ns: tuple[int, int]) -> tuple[Any, Any] | None:
    """The excerpt ends at the outcome and is coarse. The core reads the field, so its name means the same here."""
    topic = next((topic for topic in topics if topic.channel.topic == series.topic), None)
    if topic is None or series.labels:
        return None
    topic, values = topic.thinned(MAX_SAMPLES, focus_ns), []
    for payload in topic.payloads:
        found: list[Any] = []
        with suppress(InputError):
            (found,) = _core.read_fields(topic.channel, [series.field], payload)
        values.append(found[0] if len(found) == 1 and isinstance(found[0], (int, float)) else math.nan)
    # What is worked out from a message, such as its speed, is only in the excerpt.
    return (np.array(topic.times_ns), np.array(values, np.float64)) if np.isfinite(values).any() else None
