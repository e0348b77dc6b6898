"""Plays a stored incident's clip to one viewer, in place of the live robot."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from backtrail import _core
from backtrail.model.errors import BacktrailError, UsageError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.service_pb2 import GetIncidentRequest
from backtrail.model.v1.viewer_pb2 import Playback, PlayRequest, PlayResponse
from backtrail.viewers.foxglove import protocol, topics
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.sidecar import Sidecar

SPEEDS = (0.01, 100.0)
_TICK_S = 0.02
# A viewer subscribes to a clip's topics only once it has been offered them.
_SUBSCRIBING_S = 0.3
_MOST_TRANSFORMS = 1024


class _Clip:
    """A clip's messages in order, and of those that have passed, what a panel needs to draw the present."""

    def __init__(self, sidecar: Sidecar, incident_id: str) -> None:
        self._file = _core.ClipMessages(sidecar.clip_file(incident_id))
        self.incident: Incident = sidecar.get_incident(GetIncidentRequest(id=incident_id)).incident
        every = self._file.channels()
        # A viewer takes one channel a topic. Split recordings have several that differ only in their metadata.
        self.channels = {channel.topic: channel for channel in every}
        self._topics = {each.id: each.topic for each in every if each.schema == self.channels[each.topic].schema}
        self.ahead: deque[tuple[str, int, bytes]] = deque()
        self.passed: dict[str, deque[tuple[int, bytes]]] = {}

    def read(self) -> bool:
        """Refills `ahead` if it is empty. False at the end."""
        while not self.ahead and (messages := self._file.take()):
            self.ahead.extend(self._placed(*message) for message in messages if message[0] in self._topics)
        return bool(self.ahead)

    def _placed(self, channel_id: int, log_ns: int, publish_ns: int, data: bytes) -> tuple[str, int, bytes]:
        topic, span = self._topics[channel_id], self.incident.clip
        # The clip's window is on whichever of the two stamps its config chose.
        time_ns = log_ns if span.start_ns <= log_ns <= span.end_ns else publish_ns
        # The clip knows nothing of the verdicts since.
        data = self.incident.SerializeToString() if topic == topics.INCIDENTS else data
        return topic, min(max(time_ns, span.start_ns), span.end_ns), data

    def pop(self) -> tuple[str, int, bytes]:
        topic, time_ns, data = message = self.ahead.popleft()
        if topic not in self.passed:
            is_additive = topic.endswith("tf_static") or topic in (topics.BINDINGS, topics.LOG, topics.PLOT)
            # Each publisher of transforms sends its own, so the last message alone would leave frames out.
            kept = _MOST_TRANSFORMS if is_additive else 32 if topic.endswith("/tf") else 1
            self.passed[topic] = deque(maxlen=kept)
        self.passed[topic].append((time_ns, data))
        return message

    def skip_to(self, time_ns: int) -> None:
        while self.read() and self.ahead[0][1] < time_ns:
            self.pop()


class Player:
    def __init__(self, sidecar: Sidecar, viewer: Viewer) -> None:
        self._sidecar, self._viewer = sidecar, viewer
        self._playing: asyncio.Task[None] | None = None

    async def play(self, request: PlayRequest) -> PlayResponse:
        """A request that is refused leaves the viewer as it was."""
        if not request.incident_id:
            self.stop()
            return PlayResponse()
        speed = request.speed or 1.0
        if not SPEEDS[0] <= speed <= SPEEDS[1]:
            raise UsageError(f"The speed is {speed:g}. Give from {SPEEDS[0]:g} to {SPEEDS[1]:g}.")
        clip = await asyncio.to_thread(_Clip, self._sidecar, request.incident_id)
        span, viewer = clip.incident.clip, self._viewer
        from_ns = (
            min(max(request.from_ns, span.start_ns), span.end_ns) if request.HasField("from_ns") else span.start_ns
        )
        await asyncio.to_thread(clip.skip_to, from_ns)
        self.stop()
        playback = Playback(incident_id=clip.incident.id, start_ns=span.start_ns, end_ns=span.end_ns, time_ns=from_ns)
        viewer.playback, viewer.is_live = playback, False
        has_new_channels = viewer.offer(clip.channels)
        viewer.jump(from_ns)
        self._playing = asyncio.create_task(self._run(clip, playback, speed, has_new_channels))
        return PlayResponse(playback=playback)

    def stop(self) -> None:
        """The viewer goes back to the live robot."""
        if self._playing:
            self._playing.cancel()
        self._playing = self._viewer.playback = None

    async def _run(self, clip: _Clip, playback: Playback, speed: float, has_new_channels: bool) -> None:
        viewer = self._viewer
        await asyncio.sleep(_SUBSCRIBING_S if has_new_channels else 0)
        last = time.monotonic()
        while True:
            for topic in viewer.take_fresh(clip.channels):
                for time_ns, data in clip.passed.get(topic, ()):
                    viewer.owe(topic, time_ns, data)
            before, last = last, time.monotonic()
            if not playback.finished:
                try:
                    await self._advance(clip, playback, playback.time_ns + int((last - before) * speed * 1e9))
                except BacktrailError as error:
                    viewer.outbox.owe(protocol.status(protocol.ERROR, str(error)))
                    playback.finished = True
            await asyncio.sleep(_TICK_S * (5 if playback.finished else 1))

    async def _advance(self, clip: _Clip, playback: Playback, until_ns: int) -> None:
        """It waits for a slow viewer, which then sees the clip late and whole."""
        viewer, until_ns = self._viewer, min(until_ns, playback.end_ns)
        while len(clip.ahead) > 0 or await asyncio.to_thread(clip.read):
            if not viewer.outbox.has_room:
                return
            if clip.ahead[0][1] > until_ns:
                break
            topic, time_ns, data = clip.pop()
            playback.time_ns = max(playback.time_ns, time_ns)
            # A subscription made just now gets it with the earlier messages.
            if not viewer.is_fresh(topic):
                viewer.send(topic, time_ns, data)
        playback.time_ns, playback.finished = until_ns, until_ns == playback.end_ns
        viewer.outbox.tick(until_ns)
