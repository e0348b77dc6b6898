"""Tells viewers what changed in the store, at most four times a second."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Collection

from backtrail.model.errors import BacktrailError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.viewer_pb2 import CatchUpRequest, CatchUpResponse, Update
from backtrail.viewers.foxglove import protocol, topics
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.clips.annotating import annotate
from backtrail.workbench.sidecar import Sidecar

EVERY_S = 0.25
# How many open incidents a late subscriber gets. Older ones are had by catching up.
MOST_OPEN = 100
_LATCHED = (topics.INCIDENTS, topics.BINDINGS, topics.LOG)

_Messages = list[tuple[str, int, bytes]]


class IncidentFeed:
    """It reads the store, so it also sees what other processes write."""

    def __init__(self, sidecar: Sidecar, viewers: Collection[Viewer]) -> None:
        self._sidecar, self._viewers = sidecar, viewers
        self._cursor = ""
        self._problem = ""

    async def run(self) -> None:
        while True:
            await self.tell()
            await asyncio.sleep(EVERY_S)

    async def tell(self) -> None:
        has_latecomer = any(each.is_live and each.is_fresh(topic) for each in self._viewers for topic in _LATCHED)
        try:
            changes, news, standing = await asyncio.to_thread(self._read, has_latecomer)
        except BacktrailError as error:
            if str(error) != self._problem:
                for viewer in self._viewers:
                    viewer.outbox.owe(protocol.status(protocol.ERROR, str(error)))
            self._problem = str(error)
            return
        self._cursor, self._problem = changes.cursor, ""
        for viewer in self._viewers:
            if viewer.is_live:
                fresh = viewer.take_fresh(_LATCHED) if has_latecomer else []
                earlier = [message for message in standing if message[0] in fresh]
                # What is both open and just changed is sent once.
                for topic, time_ns, data in dict.fromkeys(earlier + news):
                    if topic not in _LATCHED or not viewer.is_fresh(topic):
                        viewer.owe(topic, time_ns, data)
            _update(viewer, changes)

    def _read(self, has_latecomer: bool) -> tuple[CatchUpResponse, _Messages, _Messages]:
        sidecar = self._sidecar
        cursor = self._cursor or sidecar.cursor()
        changes = sidecar.catch_up(CatchUpRequest(cursor=cursor))
        news = [message for incident in changes.incidents for message in self._news(incident, cursor)]
        standing = sidecar.open_incidents(MOST_OPEN) if has_latecomer else []
        return changes, news, [message for incident in standing for message in annotate(incident)]

    def _news(self, incident: Incident, cursor: str) -> _Messages:
        """Markers and plots are drawn on the live robot's frames and clock, so only its own new incidents have any."""
        sidecar = self._sidecar
        if not sidecar.is_new(incident, cursor):
            return [message for message in annotate(incident) if message[0] in (topics.INCIDENTS, topics.BINDINGS)]
        if not sidecar.is_from_robot(incident):
            return [message for message in annotate(incident) if message[0] in _LATCHED]
        return annotate(incident, sidecar.base_frame())


def _update(viewer: Viewer, changes: CatchUpResponse) -> None:
    is_first = bool(viewer.take_fresh([topics.UPDATES]))
    has_news = changes.incidents or changes.withdrawn or viewer.playback != viewer.told_playback
    if topics.UPDATES in viewer.subscriptions and (is_first or has_news):
        viewer.sequence += 1
        update = Update(
            sequence=viewer.sequence,
            cursor=changes.cursor,
            incidents=changes.incidents,
            withdrawn=changes.withdrawn,
            playback=viewer.playback,
        )
        viewer.told_playback = update.playback if viewer.playback is not None else None
        viewer.owe(topics.UPDATES, time.time_ns(), update.SerializeToString())
