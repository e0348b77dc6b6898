"""Runs the viewer port on a thread of its own."""

from __future__ import annotations

import asyncio
import logging
import secrets
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from backtrail.doors.access import Access, Address
from backtrail.doors.listening import listen, tls_context
from backtrail.viewers.foxglove import guard, protocol, services
from backtrail.viewers.foxglove.conversation import Conversation
from backtrail.viewers.foxglove.incidents import IncidentFeed
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.robot import relay_robot
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.sidecar import Sidecar

# How long viewers get to take their last updates, and then to say goodbye.
_PARTING_S = 1.0
# The library logs a traceback for every stranger that knocks.
_QUIET = logging.Logger("viewer port", logging.CRITICAL)


def _bounded(most: int) -> type[ServerConnection]:
    open_now: set[ServerConnection] = set()

    class Bounded(ServerConnection):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            super().connection_made(transport)
            open_now.add(self)
            if len(open_now) > most:
                self.transport.abort()

        def connection_lost(self, error: Exception | None) -> None:
            open_now.discard(self)
            super().connection_lost(error)

    return Bounded


class ViewerPort:
    """Listens from when it is made until `stop`. Its `address` has the real port."""

    def __init__(self, sidecar: Sidecar, address: Address, access: Access, limits: Limits | None = None) -> None:
        access.check_listener(address)
        self._sidecar, self._access, self._limits = sidecar, access, limits or Limits()
        tls = tls_context(access)
        listener = listen(address, "viewers", "--foxglove")
        self.address = Address(address.host, listener.getsockname()[1])
        self._session_id = secrets.token_hex(8)
        self._viewers: dict[Viewer, ServerConnection] = {}
        self._feeds: list[asyncio.Task[None]] = []
        self._incidents: IncidentFeed | None = None
        self._stopping = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        # Each viewer has at most one call and one clip in hand, so the feeds always find a thread.
        self._threads = ThreadPoolExecutor(2 * self._limits.viewers + 4, "backtrail-viewer-call")
        self._loop.set_default_executor(self._threads)
        serving = (self._serve(listener, tls),)
        self._thread = threading.Thread(None, self._loop.run_until_complete, "backtrail-viewers", serving, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        if self._loop.is_closed():
            return
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._threads.shutdown(cancel_futures=True)
        self._loop.close()

    async def _serve(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        server = await serve(
            self._attend,
            sock=listener,
            ssl=tls,
            subprotocols=[Subprotocol(name) for name in protocol.SUBPROTOCOLS],
            create_connection=_bounded(self._limits.connections),
            process_request=self._admit,
            # Deflating a camera for each viewer would cost the robot a core.
            compression=None,
            max_size=self._limits.request_bytes,
            ping_timeout=2 * self._limits.stall_s,
            close_timeout=_PARTING_S,
            server_header=None,
            logger=_QUIET,
        )
        await self._stopping.wait()
        await self._part()
        server.close()
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(server.wait_closed(), _PARTING_S)
        self._hang_up()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _part(self) -> None:
        """The sidecar has stopped by now, and viewers hear of the clips that it finished."""
        self._rest()
        if self._viewers and self._incidents:
            await self._incidents.tell()
        deadline = self._loop.time() + _PARTING_S
        while not all(viewer.outbox.is_empty for viewer in self._viewers) and self._loop.time() < deadline:
            await asyncio.sleep(0.02)

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        refusal = guard.refusal(self._access, request)
        if refusal is None and len(self._viewers) >= self._limits.viewers:
            refusal = HTTPStatus.SERVICE_UNAVAILABLE, f"{len(self._viewers)} viewers is the limit. Close one."
        return refusal and connection.respond(refusal[0], f"{refusal[1]}\n")

    async def _attend(self, connection: ServerConnection) -> None:
        viewer, robot_id = Viewer(self._limits), self._sidecar.robot.parsed.robot_id
        viewer.outbox.owe(protocol.server_info(f"Backtrail {robot_id}".strip(), self._session_id))
        viewer.outbox.owe(services.advertisement())
        viewer.offer({})
        self._viewers[viewer] = connection
        if not self._feeds and not self._stopping.is_set():
            self._wake()
        try:
            await Conversation(connection, viewer, self._sidecar, self._limits).run()
        finally:
            del self._viewers[viewer]
            if not self._viewers:
                self._rest()

    def _wake(self) -> None:
        self._incidents = IncidentFeed(self._sidecar, self._viewers)
        for feed in (relay_robot(self._sidecar, self._viewers), self._incidents.run()):
            self._feeds.append(asyncio.create_task(feed))
            self._feeds[-1].add_done_callback(self._hang_up_if_failed)

    def _hang_up_if_failed(self, feed: asyncio.Task[None]) -> None:
        """Viewers reconnect by themselves, which is better than a picture that has silently stopped."""
        if not feed.cancelled():
            logging.getLogger("backtrail").error("The viewer port failed: %r", feed.exception())
            self._rest()
            self._hang_up()

    def _hang_up(self) -> None:
        for connection in self._viewers.values():
            connection.transport.abort()

    def _rest(self) -> None:
        """With no viewer, the port costs nothing."""
        while self._feeds:
            self._feeds.pop().cancel()
