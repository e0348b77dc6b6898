"""The viewers of one tenant, and the feeds that they share."""

from __future__ import annotations

import asyncio
import logging

from websockets.asyncio.server import ServerConnection

from backtrail.viewers.foxglove.incidents import IncidentFeed
from backtrail.viewers.foxglove.robot import relay_robot
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.sidecar import Sidecar


class Audience:
    """Only the port's event loop touches it."""

    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self.viewers: dict[Viewer, ServerConnection] = {}
        self.incidents = IncidentFeed(sidecar, self.viewers)
        self._feeds: list[asyncio.Task[None]] = []

    def wake(self) -> None:
        if self._feeds:
            return
        self.incidents = IncidentFeed(self._sidecar, self.viewers)
        for feed in (relay_robot(self._sidecar, self.viewers), self.incidents.run()):
            self._feeds.append(asyncio.create_task(feed))
            self._feeds[-1].add_done_callback(self._hang_up_if_failed)

    def rest(self) -> None:
        """With no viewer, the port costs nothing."""
        while self._feeds:
            self._feeds.pop().cancel()

    def hang_up(self) -> None:
        for connection in self.viewers.values():
            connection.transport.abort()

    def _hang_up_if_failed(self, feed: asyncio.Task[None]) -> None:
        """Viewers reconnect by themselves, which is better than a picture that has silently stopped."""
        if not feed.cancelled():
            logging.getLogger("backtrail").error("The viewer port failed: %r", feed.exception())
            self.rest()
            self.hang_up()
