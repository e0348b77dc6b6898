"""`serve --rerun`, in its own process: draws the parcels on its input, and serves them to Rerun viewers."""

from __future__ import annotations

import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import rerun as rr

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun import body, colors, layout, roles, story, window
from backtrail.viewers.rerun.canvas import WORLD, Canvas, new_stream, pixels
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.feed import Parcel
from backtrail.viewers.rerun.geometry import Vector
from backtrail.viewers.rerun.live_incidents import LANES, LiveIncidents
from backtrail.viewers.rerun.marks import MAX_KEY_LANES
from backtrail.viewers.rerun.studio import Studio

HISTORY = "128MB"
"""What a viewer that joins late is given."""
# The relay keeps every blueprint for ever.
_MOST_LAYOUTS, _LAYOUT_EVERY_S = 40, 2.0
_SECOND_NS = 10**9
_TICK_NS, _FRAMES_NS, _REPEAT_NS = _SECOND_NS // 20, 90 * _SECOND_NS, 20 * _SECOND_NS
_MOST_TICKS, _TRAIL_POINTS, _MOST_A_PARCEL = 40, 240, 100


class LiveDrawing:
    def __init__(self, stream: rr.RecordingStream, config_text: str) -> None:
        self.canvas, named = Canvas(stream), roles.named_in(config_text)
        self.canvas.contents.named = [*named.decisions, *named.signals]
        self._studio, self._incidents = Studio(self.canvas), LiveIncidents(self.canvas)
        self._channels: dict[int, Channel] = {}
        self._trail: deque[Vector] = deque(maxlen=_TRAIL_POINTS)
        self._now_ns = self._repeated_ns = self._dropped = self._layouts = 0
        self._laid_out: tuple[object, ...] = ()
        self._laid_out_at = -_LAYOUT_EVERY_S
        self._words = ("", "")

    def add(self, parcel: Parcel) -> None:
        self._channels |= parcel.channels
        self._dropped += parcel.dropped
        if parcel.messages:
            self._draw(parcel.time_ns, parcel.messages)
        for incident in map(Incident.FromString, parcel.incidents):
            self._now_ns = self._now_ns or parcel.time_ns
            self._incidents.add(incident, self._now_ns)
        if self._now_ns:
            self._tell()
        self._lay_out()

    def _draw(self, now_ns: int, messages: list[tuple[int, int, bytes]]) -> None:
        canvas, studio, before_ns = self.canvas, self._studio, self._now_ns
        if now_ns < before_ns:
            # The robot's clock went back, as when a simulation restarts.
            canvas.frames.keep_only_fixed()
            before_ns = self._repeated_ns = 0
        self._now_ns = now_ns
        topics: dict[int, Topic] = {}
        for number, time_ns, payload in sorted(messages, key=lambda message: message[1]):
            topic = topics.setdefault(number, Topic(self._channels[number]))
            # What was latched long ago would stretch the timeline.
            topic.times_ns.append(max(time_ns, now_ns - _FRAMES_NS))
            topic.payloads.append(payload)
        studio.survey(list(topics.values()))
        if not any(map(canvas.frames.moves, canvas.frames.ancestors(canvas.subject))):
            body.choose(canvas, studio.clues, "", now_ns)
        for topic in topics.values():
            studio.draw(topic, _MOST_A_PARCEL)
        studio.reach(now_ns)
        start_ns = max(before_ns + 1, now_ns - _MOST_TICKS * _TICK_NS) if before_ns else now_ns
        places = body.draw(canvas, sorted(range(now_ns, start_ns - 1, -_TICK_NS)))
        if places and (not self._trail or places[-1] != self._trail[-1]):
            self._trail.append(places[-1])
            trail = rr.LineStrips3D([np.array(self._trail)], colors=colors.TRAIL, radii=pixels(1.5))
            canvas.at(now_ns, f"{WORLD}/_trail", trail)
        canvas.frames.forget(now_ns - _FRAMES_NS)
        if now_ns - self._repeated_ns > _REPEAT_NS:
            # The relay forgets the oldest, and a late viewer still needs the map and the words.
            self._repeated_ns, self._words = now_ns, ("", "")
            studio.repeat(now_ns, _REPEAT_NS)

    def _tell(self) -> None:
        contents = self.canvas.contents
        # The notes that count something are made anew each time.
        lasting = dict(contents.notes)
        self._studio.report()
        if self._dropped:
            self.canvas.note(f"{self._dropped:,} messages came faster than they could be drawn. Clips still have them.")
        words = story.live(self._incidents.recent(), contents)
        contents.notes = lasting
        for entity, text, before in zip((layout.ACCOUNT, layout.DETAILS), words, self._words, strict=True):
            if text != before:
                self.canvas.at(self._now_ns, entity, rr.TextDocument(text, media_type="text/markdown"))
        self._words = words

    def _lay_out(self) -> None:
        """Again whenever there is something new to show. That undoes a person's own arranging, so it grows rarer."""
        contents = self.canvas.contents
        modes = [entity for entity, lane in contents.lanes.items() if lane.is_mode and lane.is_text]
        contents.key_lanes = [*LANES, *modes][:MAX_KEY_LANES]
        joints = [list(charts) for charts in contents.joints.values()]
        parts: tuple[Iterable[str], ...] = (
            contents.spaces,
            contents.cameras,
            contents.topics,
            contents.key_lanes,
        )
        now = (
            contents.robot,
            contents.has_log,
            joints,
            *([*part] for part in parts),
            [c.title for c in contents.key_charts()],
        )
        is_due = time.monotonic() - self._laid_out_at >= _LAYOUT_EVERY_S * (1 + self._layouts**2 // 20)
        if now != self._laid_out and is_due and self._layouts < _MOST_LAYOUTS:
            self.canvas.stream.send_blueprint(layout.fitted(contents, None))
            self._laid_out, self._laid_out_at, self._layouts = now, time.monotonic(), self._layouts + 1


def main() -> None:
    source = sys.stdin.buffer
    host, port, config_text = pickle.load(source)
    stream = new_stream("Backtrail live")
    try:
        url = stream.serve_relay(
            bind_ip=host.replace("localhost", "127.0.0.1"), grpc_port=port, server_memory_limit=HISTORY
        )
    except (OSError, RuntimeError, ValueError) as error:
        print(" ".join(str(error).split()), flush=True)
        return
    print(url, flush=True)
    if window.has_display():
        window.follow(url)
    if hasattr(os, "nice"):
        os.nice(19)
    drawing = LiveDrawing(stream, config_text)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            drawing.add(pickle.load(source))
    # A stalled viewer would hold up the last flush for ever.
    os._exit(0)
