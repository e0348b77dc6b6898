"""Gives each topic its painters, and keeps one topic's trouble from reaching the others."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backtrail.recordings.decoding import Decoder, decoder
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun import body, px4
from backtrail.viewers.rerun.canvas import WORLD, Canvas
from backtrail.viewers.rerun.clip import Topic
from backtrail.viewers.rerun.frames import is_transform, links_of
from backtrail.viewers.rerun.geometry import frame_of, has, pose_of, stamp_of
from backtrail.viewers.rerun.painters import PAINTERS
from backtrail.viewers.rerun.painters.grids import Grid
from backtrail.viewers.rerun.painters.numbers import Numbers
from backtrail.viewers.rerun.painters.painter import Painter
from backtrail.viewers.rerun.painters.poses import Footprint, Path

MAX_TOPICS = 1000
# Backtrail's other topics restate the incident, which is drawn from the store's newer copy.
_STEPS = "/backtrail/steps"
_BATCH_BYTES, _LEAST_KEPT, _MOST_TRIED = 8 << 20, 30, 100
_MOST_TRANSFORMS, _MOST_POSES = 100_000, 10_000


@dataclass
class _Track:
    channel: Channel
    decode: Decoder
    sample: Any
    painters: list[Painter] = field(default_factory=list)
    drawn: int = 0
    failed: int = 0
    why: str = ""
    last: Topic | None = None
    """The last message, if it stays in force."""

    def fail(self, error: Exception) -> None:
        self.failed += 1
        self.why = self.why or _reason(error)


def _reason(error: Exception) -> str:
    said = " ".join(str(error).split())[:200].rstrip(".")
    return said if type(error) is ValueError else f"its messages do not fit their type ({said})"


class Studio:
    """A decoder or a painter may raise anything at all for bytes that a robot wrote, so every error is caught here."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._tracks: dict[tuple[str, str, str], _Track | None] = {}
        self.clues = body.Clues()

    def survey(self, topics: Sequence[Topic]) -> None:
        """Learns where the frames are. Transforms go first, so that odometry only fills their gaps."""
        tracks = [(track, topic) for topic in topics if (track := self._track(topic))]
        for track, topic in sorted(tracks, key=lambda pair: not is_transform(pair[0].sample)):
            name, sample = track.channel.schema_name, track.sample
            with suppress(Exception):
                self.clues.frames_named[frame_of(sample)] = None
                if is_transform(sample):
                    self._learn(track, self._thinned(topic, _MOST_TRANSFORMS), "")
                elif any(links_of(name, sample)):
                    self._learn(track, self._thinned(topic, _MOST_POSES), track.channel.topic)
                    if has(sample, "child_frame_id"):
                        self.clues.odometry[str(sample.child_frame_id).lstrip("/")] = None
                if not (is_transform(sample) or px4.is_px4(name)) and pose_of(sample):
                    self._learn_pose(track, self._thinned(topic, _MOST_POSES))

    def draw(self, topic: Topic, most: int | None = None) -> None:
        track = self._track(topic)
        if track is None or not track.painters:
            return
        painters, name, total = track.painters, topic.channel.topic, len(topic.times_ns) + topic.left_out
        if not any(painter.needs_each(track.sample) for painter in painters):
            mean = sum(map(len, topic.payloads)) // len(topic.payloads) + 1
            limit = min(min(each.most, max(each.most_bytes // mean, _LEAST_KEPT)) for each in painters)
            topic = self._thinned(topic, min(limit, most or limit))
        if topic.left_out and self._canvas.focus_ns:
            self._canvas.note(
                f"{name}: {len(topic.times_ns):,} of {total:,} messages are drawn, most near the outcome."
            )
        for times_ns, messages in self._batches(track, topic):
            self._paint(track, times_ns, messages)
        if isinstance(painters[0], (Grid, Path, Footprint)):
            track.last = Topic(topic.channel, topic.times_ns[-1:], topic.payloads[-1:])
        outcome_ns = self._canvas.outcome_ns
        if outcome_ns is not None and (last := bisect_right(topic.times_ns, outcome_ns) - 1) >= 0:
            with suppress(Exception):
                painters[0].hold(topic.times_ns[last], track.decode(topic.payloads[last]))

    def repeat(self, time_ns: int, quiet_ns: int) -> None:
        """Draws again each map, plan and footprint that has not been sent for `quiet_ns`."""
        for track in filter(None, self._tracks.values()):
            if track.last and track.last.times_ns[0] < time_ns - quiet_ns:
                with suppress(Exception):
                    track.painters[0].add([time_ns], [track.decode(track.last.payloads[0])])

    def reach(self, time_ns: int) -> None:
        for track in filter(None, self._tracks.values()):
            for painter in track.painters:
                painter.reach(time_ns)

    def report(self, *, is_alone: bool = True) -> None:
        """Names what was not drawn."""
        contents = self._canvas.contents
        in_lanes = {lane.topic for lane in contents.lanes.values() if lane.changes_ns}
        for track in filter(None, self._tracks.values()):
            contents.skipped.pop(track.channel.topic, None)
            name, only = track.channel.topic, track.painters[0] if track.painters else None
            is_plain = isinstance(only, Numbers) and not only.is_waiting()
            if track.failed and not track.drawn:
                contents.skipped[name] = track.why
            elif track.failed:
                self._canvas.note(f"{name}: {track.failed:,} of its messages are left out: {track.why}.")
            elif is_plain and name not in contents.topics and name not in in_lanes:
                contents.skipped[name] = "it holds no number, short text or shape"
        for frame, why in self._canvas.frames.refused.items():
            self._canvas.note(f"The transform of {frame} is left out: {why}.")
        for root, frame in contents.spaces.items():
            if root != WORLD and is_alone:
                self._canvas.note(f"No transform joins {frame} to the robot's frames, so it has its own 3D view.")

    def _thinned(self, topic: Topic, most: int) -> Topic:
        return topic.thinned(most, self._canvas.focus_ns or (0, 0))

    def _track(self, topic: Topic) -> _Track | None:
        channel = topic.channel
        key = channel.topic, channel.message_encoding, channel.schema_name
        if key in self._tracks or (channel.topic.startswith("/backtrail/") and channel.topic != _STEPS):
            return self._tracks.get(key)
        if len(self._tracks) >= MAX_TOPICS:
            self._canvas.note(f"Only the first {MAX_TOPICS:,} topics are drawn.")
            return None
        try:
            decode = decoder(channel)
            track = _Track(channel, decode, _sample(decode, topic.payloads))
            for kind in () if is_transform(track.sample) else PAINTERS:
                if kind.fits(channel.schema_name, track.sample):
                    track.painters.append(painter := kind(self._canvas, channel))
                    if painter.is_whole(track.sample):
                        break
        except Exception as error:
            self._canvas.contents.skipped[channel.topic] = _reason(error)
            self._tracks[key] = None
            return None
        self.clues.types[channel.schema_name] = None
        self._tracks[key] = track
        return track

    def _batches(self, track: _Track, topic: Topic, counts: bool = True) -> Iterator[tuple[list[int], list[Any]]]:
        times_ns, messages, size = [], [], 0
        for time_ns, payload in zip(topic.times_ns, topic.payloads, strict=True):
            try:
                messages.append(track.decode(payload))
            except Exception as error:
                if counts:
                    track.fail(error)
                continue
            times_ns.append(time_ns)
            if (size := size + len(payload)) > _BATCH_BYTES:
                yield times_ns, messages
                times_ns, messages, size = [], [], 0
        if messages:
            yield times_ns, messages

    def _paint(self, track: _Track, times_ns: list[int], messages: list[Any]) -> None:
        """Halves a batch that fails, until the messages at fault stand alone."""
        try:
            # Wild numbers are drawn as they are, with no warning on the terminal.
            with np.errstate(all="ignore"):
                for painter in track.painters:
                    painter.add(times_ns, messages)
            track.drawn += len(messages)
        except Exception as error:
            if len(messages) == 1:
                return track.fail(error)
            half = len(messages) // 2
            self._paint(track, times_ns[:half], messages[:half])
            self._paint(track, times_ns[half:], messages[half:])
        return None

    def _learn(self, track: _Track, topic: Topic, source: str) -> None:
        for times_ns, messages in self._batches(track, topic, counts=not track.painters):
            for time_ns, message in zip(times_ns, messages, strict=True):
                try:
                    for link in links_of(track.channel.schema_name, message):
                        self._canvas.frames.add(source, time_ns, *link)
                    track.drawn += not track.painters
                except Exception as error:
                    track.fail(error)

    def _learn_pose(self, track: _Track, topic: Topic) -> None:
        """With no transforms, a pose topic is all that can stand for the robot."""
        name, frames = track.channel.topic, self._canvas.frames
        frame = f"pose of {name}"
        if self.clues.has_base(frames) and frame not in self.clues.poses:
            return
        for times_ns, messages in self._batches(track, topic, counts=False):
            for time_ns, message in zip(times_ns, messages, strict=True):
                if pose := pose_of(message):
                    frames.add(name, time_ns, frame_of(message) or body.UNNAMED, frame, pose, stamp_of(message))
                    self.clues.poses[frame] = self.clues.poses.get(frame, 0) + 1


def _sample(decode: Decoder, payloads: Sequence[bytes]) -> Any:
    """The first message that can be read."""
    for payload in payloads[: min(len(payloads) - 1, _MOST_TRIED)]:
        with suppress(Exception):
            return decode(payload)
    return decode(payloads[-1])
