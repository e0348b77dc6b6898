"""Draws a replay into an .rrd file: its two runs side by side, on one timeline that counts from the outcome."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import rerun as rr
import rerun.blueprint as rrb

from backtrail import _core
from backtrail.memory.account import duration, title
from backtrail.model import tiers
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.replay_pb2 import Replay, ReplayRun
from backtrail.model.wording import SHORT_ID, printable
from backtrail.replay.changes import described
from backtrail.replay.writing import MARGIN
from backtrail.reports.markdown import as_text as text
from backtrail.viewers.rerun import clip, colors, replay_bodies
from backtrail.viewers.rerun.canvas import SINCE_OUTCOME, Canvas
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.layout import ACCOUNT
from backtrail.viewers.rerun.saving import stream_to

RUNS = ("unchanged", "changed")
_COLORS = {"unchanged": colors.ACTUAL, "changed": colors.PLAN}
_FIRST_FIELDS, _LEAD_IN_NS, _AFTER_FAILURE_NS = 3, 10**9, 10**8
# Light enough for black tyres and feet.
_SKY = (38, 44, 56)
_KEY = "Blue is the unchanged run and green the changed one. Amber is the decision. 0 s is the recorded outcome."

_Runs = Mapping[str, Mapping[str, Topic]]


def save(replay: Replay, incident: Incident, files: Mapping[str, Path], out: Path) -> None:
    """`files` are by the names in `RUNS`."""
    runs = {name: {topic.channel.topic: topic for topic in clip.read(file, 0)} for name, file in files.items()}
    times_ns = [topic.times_ns[end] for topics in runs.values() for topic in topics.values() for end in (0, -1)]
    outcome_ns = incident.outcome.time_ns
    focus_ns = max(min(times_ns), min(replay.time_ns, outcome_ns) - _LEAD_IN_NS), max(times_ns)
    shown = focus_ns[0] - outcome_ns, focus_ns[1] - outcome_ns
    with stream_to(out, f"Backtrail replay {incident.id[:SHORT_ID]}", f"Replay: {title(incident)}") as stream:
        canvas = Canvas(stream, outcome_ns, focus_ns)
        canvas.always(ACCOUNT, rr.TextDocument("\n\n".join(_story(replay, incident)), media_type="text/markdown"))
        words = rrb.TextDocumentView(origin=ACCOUNT, name="The replay")
        scenes = _scenes(canvas, replay, runs)
        places = [MARGIN, *_places(replay)]
        charts = [chart for place in places if (chart := _chart(canvas, replay, runs, place, shown))]
        first, rest = charts[: 1 + _FIRST_FIELDS], charts[1 + _FIRST_FIELDS :]
        rows: list[rrb.Container] = [rrb.Horizontal(*scenes)] if scenes else []
        rows += [rrb.Grid(*first, grid_columns=min(len(first), 2 if scenes else 1))] if first else []
        page = rrb.Horizontal(
            words, *([rrb.Vertical(*rows)] if rows else []), column_shares=[1, 3.2], name="Side by side"
        )
        more = [rrb.Grid(*rest, name="More fields")] if rest else []
        selection = rrb.components.AbsoluteTimeRange(*shown)
        time = rrb.TimePanel(state="collapsed", timeline=SINCE_OUTCOME, loop_mode="selection", time_selection=selection)
        stream.send_blueprint(rrb.Blueprint(rrb.Tabs(page, *more, active_tab=0), time, collapse_panels=True))


def _story(replay: Replay, incident: Incident) -> Iterator[str]:
    yield from (f"## Replay: {text(title(incident))}", text(replay.finding))
    if replay.changes:
        yield from ("### Change", "\n".join(f"- {text(described(change))}" for change in replay.changes))
        before_ns = incident.outcome.time_ns - replay.time_ns
        yield f"From {duration(abs(before_ns))} {'after' if before_ns < 0 else 'before'} the outcome."
    elif replay.changed.path:
        repairs = (each for each in replay.incident.proof.repairs if each.time_ns == replay.time_ns and each.effect)
        if replay.incident.proof.tier == replay.tier and (repair := next(repairs, None)):
            yield from ("### Change", text(repair.text))
    yield from ("### Tier", text(tiers.explained(replay.tier)))
    yield from map(text, dict.fromkeys(filter(None, (replay.validation.text, replay.why_not_higher))))
    yield from ("### Colours", _KEY)


def _scenes(canvas: Canvas, replay: Replay, runs: _Runs) -> list[rrb.View]:
    drawn = {name: replay_bodies.draw(canvas, f"/{name}", topics, _COLORS[name]) for name, topics in runs.items()}
    if not (framing := drawn["unchanged"]):
        return []
    height, size = framing
    return [
        rrb.Spatial3DView(
            origin=f"/{name}",
            name=f"{name.capitalize()}: {_fate(getattr(replay, name), canvas.outcome_ns or 0)}",
            background=_SKY,
            line_grid=rrb.LineGrid3D(visible=False),
            eye_controls=rrb.EyeControls3D(
                position=(0.75 * size, -1.25 * size, height + 0.5 * size), look_target=(0, 0, height), eye_up=(0, 0, 1)
            ),
        )
        for name in runs
    ]


def _fate(run: ReplayRun, outcome_ns: int) -> str:
    return f"fails at {round((run.failed_ns - outcome_ns) / 1e9, 2) or 0:g} s" if run.failed else "does not fail"


def _places(replay: Replay) -> list[tuple[str, str]]:
    """What differed first, then what differs most. Of those that part at one step, what was changed comes first."""
    ranked = list(replay.differences)
    targets = {change.target for change in replay.changes} | {lead.topic for lead in replay.incident.bindings[:1]}
    earliest = sorted(ranked, key=lambda it: (it.first_ns, not targets & {it.topic, f"{it.topic}.{it.field}"}))[:1]
    return list(dict.fromkeys((each.topic, each.field) for each in (*earliest, *ranked)))


def _chart(canvas: Canvas, replay: Replay, runs: _Runs, place: tuple[str, str], shown: tuple[int, int]) -> Any:
    topic, field = place
    entity, (start_ns, end_ns) = canvas.entity("/charts", f"{topic} {field}"), canvas.focus_ns or (0, 0)
    seen: list[Any] = []
    for name, topics in runs.items():
        if topic in topics:
            times_ns, values = np.array(topics[topic].times_ns), _values(topics[topic], field)
            # Where the two agree, the thin line lies on the wide one and both show.
            width = 3.0 if name == "unchanged" else 1.5
            _line(canvas, f"{entity}/{len(seen)}_{name}", name, times_ns, values, _COLORS[name], width)
            # What a fallen robot's sensors say would dwarf what led to the fall.
            last_ns = run.failed_ns + _AFTER_FAILURE_NS if (run := getattr(replay, name)).failed else end_ns
            seen.append(values[(times_ns >= start_ns) & (times_ns <= last_ns) & np.isfinite(values)])
    if not seen or not (values := np.concatenate(seen)).size:
        return None
    if place == MARGIN:
        values = np.append(values, 0.0)
        _line(canvas, f"{entity}/failure", "failure", [start_ns, end_ns], [0.0, 0.0], colors.OUTCOME, 1.0)
    room = 0.08 * (np.ptp(values) or 1.0)
    limits = float(values.min() - room), float(values.max() + room)
    if "changed" in runs:
        _line(
            canvas,
            f"{entity}/decision",
            "decision",
            [replay.time_ns, replay.time_ns + 1],
            limits,
            colors.FIRST_LEAD,
            1.2,
        )
    edges = (rr.TimeRangeBoundary.absolute(nanos=time_ns) for time_ns in shown)
    return rrb.TimeSeriesView(
        origin=entity,
        name="Margin: at or under 0, it has failed" if place == MARGIN else printable(f"{topic} {field}"),
        axis_x=rrb.archetypes.TimeAxis(view_range=rr.TimeRange(*edges)),
        axis_y=rrb.ScalarAxis(range=limits),
        plot_legend=rrb.PlotLegend("LeftBottom", visible=place == MARGIN),
        background=rrb.archetypes.PlotBackground(color=colors.BACKGROUND),
    )


def _values(topic: Topic, field: str) -> Any:
    found = (_core.read_fields(topic.channel, [field], data)[0] for data in topic.payloads)
    return np.array([each[0] if each and isinstance(each[0], int | float) else np.nan for each in found], float)


def _line(
    canvas: Canvas, entity: str, name: str, times_ns: Any, values: Any, color: colors.Color, width: float
) -> None:
    canvas.always(entity, rr.SeriesLines(names=name, colors=color, widths=width, aggregation_policy="Off"))
    canvas.over(times_ns, entity, rr.Scalars.columns(scalars=np.asarray(values, float)))
