"""Draws one incident, with its clip, into an .rrd file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rerun as rr

from backtrail.memory.account import title
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.viewers.rerun import body, clip, evidence, layout, lerobot, marks, pins, roles, story
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.contents import Contents
from backtrail.viewers.rerun.saving import stream_to
from backtrail.viewers.rerun.studio import Studio
from backtrail.workbench.clips.viewing import Showing
from backtrail.workbench.progress import Progress, part

MAX_MESSAGES, LEAST_A_TOPIC = 300_000, 1000
_TICKS = 600


def save(showing: Showing, out: Path, progress: Progress | None = None) -> Contents:
    """Writes the whole file or nothing."""
    incident = showing.incident
    topics = clip.read(showing.clip, incident.clip.start_ns) if showing.clip else []
    with stream_to(out, f"Backtrail {incident.id[:10]}", title(incident)) as stream:
        canvas = Canvas(stream, incident.outcome.time_ns, marks.focus_of(incident))
        _draw(canvas, showing, topics, part(progress, 0, 1))
        start_ns, end_ns = (time_ns - incident.outcome.time_ns for time_ns in marks.focus_of(incident))
        stream.send_blueprint(layout.fitted(canvas.contents, (start_ns, end_ns)))
    return canvas.contents


def _draw(canvas: Canvas, showing: Showing, topics: Sequence[Topic], progress: Progress) -> None:
    incident, contents, focus_ns = showing.incident, canvas.contents, marks.focus_of(showing.incident)
    span_ns = (
        min((topic.times_ns[0] for topic in topics), default=focus_ns[0]),
        max((topic.times_ns[-1] for topic in topics), default=focus_ns[1]),
    )
    if showing.trouble:
        canvas.note(f"Only the numbers kept with the incident are drawn. {showing.trouble}")
    if showing.data_set:
        lerobot.draw(canvas, showing.data_set, incident, topics)
    studio = Studio(canvas)
    studio.survey(topics)
    body.choose(canvas, studio.clues, incident.identity.embodiment, incident.outcome.time_ns)
    most = _share([len(topic.times_ns) for topic in topics])
    for index, topic in enumerate(topics):
        progress((index + 1) / (len(topics) + 2))
        studio.draw(topic, most)
    studio.reach(span_ns[1])
    if contents.joints and not canvas.subject:
        contents.robot = "arm"
    ticks_ns = _ticks(span_ns, focus_ns, incident)
    pins.draw(canvas, incident, ticks_ns, body.draw(canvas, ticks_ns))
    evidence.draw(canvas, incident, showing.excerpt, topics)
    named = roles.named_in(showing.config_text)
    contents.named = [*named.decisions, *named.signals]
    decisions = {topic.channel.topic: topic.times_ns for topic in topics if topic.channel.topic in named.decisions}
    studio.report()
    marks.draw_lanes(canvas, incident, decisions)
    joints = [chart for charts in contents.joints.values() for chart in charts.values()]
    leads = marks.marks_of(incident)
    for index, chart in enumerate([*contents.topics.values(), *joints, *contents.motion]):
        evidence.mark(canvas, incident, chart, f"/marks/{index}", [lead for lead in leads if lead.topic == chart.title])
    for name in {*decisions, incident.outcome.topic}:
        if contents.skipped.get(name, "").startswith("it holds no"):
            del contents.skipped[name]
    for entity, text in ((layout.ACCOUNT, story.brief), (layout.DETAILS, story.details)):
        canvas.always(entity, rr.TextDocument(text(incident, contents), media_type="text/markdown"))


def _share(counts: Sequence[int]) -> int | None:
    """The most messages a topic, such that all together come to about `MAX_MESSAGES`."""
    left = MAX_MESSAGES
    for index, count in enumerate(sorted(counts)):
        if count > (share := left // (len(counts) - index)):
            return max(share, LEAST_A_TOPIC)
        left -= count
    return None


def _ticks(span_ns: tuple[int, int], focus_ns: tuple[int, int], incident: Incident) -> list[int]:
    """When the robot is drawn: finely in the focus, and evenly over the rest."""
    spread = (
        start_ns + np.linspace(0, end_ns - start_ns, _TICKS).astype(np.int64)
        for start_ns, end_ns in (span_ns, focus_ns)
    )
    ticks_ns: list[int] = np.unique(np.clip(np.r_[(*spread, incident.outcome.time_ns)], *span_ns)).tolist()
    return ticks_ns
