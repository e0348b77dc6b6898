"""Draws the clips that a group's robots saved of one event, on one timeline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rerun as rr

from backtrail.fleet import timeline
from backtrail.fleet.timeline import Side
from backtrail.memory.account import printable, summary, title
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.reports.markdown import as_text as text
from backtrail.viewers.rerun import body, clip, colors, evidence, layout, marks, roles, story
from backtrail.viewers.rerun.canvas import WORLD, Canvas, pixels, transform
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.contents import Contents
from backtrail.viewers.rerun.frames import Frames
from backtrail.viewers.rerun.geometry import Pose
from backtrail.viewers.rerun.incident import LEAST_A_TOPIC, MAX_MESSAGES
from backtrail.viewers.rerun.saving import stream_to
from backtrail.viewers.rerun.studio import Studio

_TICKS, _SHORT_ID, _NEAR_NS = 600, 10, 10**9
_KEY = (
    "0 s is the firing. Each robot is drawn with its trail, and in red where it was then. The offsets were measured "
    "through the hub, and leave out any difference in how long messages take to reach each robot's sidecar."
)


class _Stage(Canvas):
    """One canvas, which is given to each robot in turn with frames of its own."""

    robot, own_root, shared_frame = "", WORLD, ""

    def give_to(self, side: Side) -> None:
        self.frames, self.subject, self._riders = Frames(), "", {}
        self.robot, self.own_root = side.part.robot_id, self.entity("/robots", side.prefix)

    def space(self, frame: str, time_ns: int, stamp_ns: int = 0) -> tuple[str, Pose]:
        root, pose = self.frames.place(frame, time_ns, stamp_ns)
        entity = self.own_root if root is None else self.entity("/unjoined", self.robot, root)
        if entity not in self.contents.spaces:
            name = root or self.frames.world or ""
            self.contents.spaces[entity] = name if entity == WORLD else f"{self.robot} {name}"
            self.always(entity, rr.ViewCoordinates.RIGHT_HAND_Z_UP)
        return entity, pose


def name_of(sides: Sequence[Side]) -> str:
    return f"{title(_fired(sides[0]))} of {sides[0].part.robot_id}, with its group"


def _fired(side: Side) -> Incident:
    """Where its clip is not to be had, the hub still knows what fired and when."""
    outcome = {"kind": side.part.kind, "time_ns": side.part.time_ns}
    return side.incident or Incident(id=side.part.fired_id, outcome=outcome)


def save(sides: Sequence[Side], out: Path) -> Contents:
    fired, present = _fired(sides[0]), [side for side in sides if side.clip]
    outcome_ns, focus_ns = fired.outcome.time_ns, marks.focus_of(fired)
    with stream_to(out, f"Backtrail group {fired.id[:_SHORT_ID]}", name_of(sides)) as stream:
        stage, charts, shared = _Stage(stream, outcome_ns, focus_ns), [], None
        contents, seen = stage.contents, list[np.ndarray]()
        for index, side in enumerate(present):
            stage.give_to(side)
            topics, studio = _topics(side), Studio(stage)
            studio.survey(topics)
            body.choose(stage, studio.clues, side.incident.identity.embodiment if side.incident else "", outcome_ns)
            frame = side.part.shared_frame.lstrip("/")
            if frame in stage.frames.ancestors(stage.subject)[1:] and frame == (shared or [frame])[0]:
                shared = shared or (frame, stage.frames.shift)
                stage.own_root, (stage.frames.world, stage.frames.shift) = WORLD, shared
            for topic in topics:
                studio.draw(topic, max(MAX_MESSAGES // (len(present) * len(topics)), LEAST_A_TOPIC))
            ends_ns = [topic.times_ns[end] for topic in topics for end in (0, -1)] or [outcome_ns]
            studio.reach(max(ends_ns))
            has_moment = any(abs(time_ns - outcome_ns) < _NEAR_NS for topic in topics for time_ns in topic.times_ns)
            trail = _draw_robot(stage, (min(ends_ns), max(ends_ns)), colors.series(index), has_moment)
            seen += [trail] if stage.own_root == WORLD else []
            studio.report(is_alone=False)
            named = roles.named_in(side.config_text)
            charts.append([f"/{side.prefix}/{name.lstrip('/')}" for name in (*named.decisions, *named.signals)])
        # Each robot's first decision, then each one's second, so that like lies under like.
        contents.named = [own[at] for at in range(max(map(len, charts))) for own in charts if at < len(own)]
        for index, chart in enumerate(contents.topics.values()):
            evidence.mark(stage, fired, chart, f"/marks/{index}", [])
        if seen:
            _look_at(contents, np.vstack(seen))
        told = [*_story(sides, fired)]
        for entity, lines in ((layout.ACCOUNT, told), (layout.DETAILS, [*told, *story.omissions(contents)])):
            stage.always(entity, rr.TextDocument("\n\n".join(lines), media_type="text/markdown"))
        stream.send_blueprint(layout.fitted(contents, (focus_ns[0] - outcome_ns, focus_ns[1] - outcome_ns), "group"))
    return contents


def _topics(side: Side) -> list[Topic]:
    """Stamps stay on the robot's own clock, as do those of the transforms that they are looked up in."""
    assert side.clip and side.incident
    return [
        Topic(
            replace(topic.channel, topic=f"/{side.prefix}/{topic.channel.topic.lstrip('/')}"),
            [time_ns - side.ahead_ns for time_ns in topic.times_ns],
            topic.payloads,
            topic.left_out,
        )
        for topic in clip.read(side.clip, side.incident.clip.start_ns)
        if topic.times_ns and not topic.channel.topic.startswith("/backtrail/")
    ]


def _draw_robot(stage: _Stage, span_ns: tuple[int, int], color: colors.Color, has_moment: bool) -> np.ndarray:
    """Returns where it was on the first screen."""
    start_ns, end_ns = span_ns
    ticks_ns: list[int] = (start_ns + np.linspace(0, end_ns - start_ns, _TICKS).astype(np.int64)).tolist()
    stage.carry(ticks_ns)
    if not (stage.subject and stage.outcome_ns is not None and stage.focus_ns):
        return np.empty((0, 3))
    kind, root = stage.contents.robot, stage.entity(f"{stage.own_root}/_robots", stage.robot)
    poses, last = [body.pose_at(stage, time_ns) for time_ns in ticks_ns], body.pose_at(stage, stage.outcome_ns)
    points = np.array([pose.position for pose in poses])
    stage.always(f"{root}/trail", rr.LineStrips3D([points], colors=color, radii=pixels(1.2)))
    stage.always(f"{root}/now", body.figure(kind, color))
    stage.move(ticks_ns, f"{root}/now", poses)
    stage.always(f"{root}/fired", transform(last), *[body.figure(kind, colors.OUTCOME)] * has_moment)
    name = printable(stage.robot if has_moment else f"{stage.robot}, at another time")
    label = rr.Points3D([(0, 0, 0.5)], labels=[name], show_labels=True, colors=color, radii=pixels(1))
    stage.always(f"{root}/fired/name", label)
    return np.vstack([last.position, points[np.array(ticks_ns) >= stage.focus_ns[0]]])


def _look_at(contents: Contents, points: np.ndarray) -> None:
    if len(points):
        middle, reach = (points.min(axis=0) + points.max(axis=0)) / 2, max(float(np.ptp(points, axis=0).max()), 2.0)
        contents.eye = tuple(middle + reach * np.array([0, -1.0, 1.1])), tuple(middle)


def _story(sides: Sequence[Side], fired: Incident) -> Iterator[str]:
    yield f"## {text(name_of(sides))}"
    if sides[0].incident:
        yield text(summary(fired))
    for side in sides:
        yield f"### {text(side.part.robot_id)}  {side.part.incident_id[:_SHORT_ID]}"
        yield text(" ".join(timeline.remarks(side, sides[0])))
    yield f"---\n\n{_KEY}"
