"""Runs the viewer port on a thread of its own."""

from __future__ import annotations

import asyncio
import logging
import secrets
import socket
import ssl
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from weakref import WeakKeyDictionary

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import NegotiationError
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from backtrail.doors import rights
from backtrail.doors.access import Access, Address
from backtrail.doors.listening import listen, tls_context
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, UnavailableError
from backtrail.viewers.foxglove import guard, guest_socket, protocol, services
from backtrail.viewers.foxglove.audience import Audience
from backtrail.viewers.foxglove.conversation import Conversation
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench import tenancy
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


def _path(request: Request | None) -> str:
    return request.path.partition("?")[0] if request else ""


def _subprotocol(connection: ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    if _path(connection.request) in guest_socket.CALLS:
        return None
    for name in protocol.SUBPROTOCOLS:
        if name in offered:
            return Subprotocol(name)
    raise NegotiationError(f"invalid subprotocol; expected one of {', '.join(protocol.SUBPROTOCOLS)}")


class ViewerPort:
    """Listens from when it is made until `stop`. Its `address` has the real port."""

    def __init__(self, sidecar: Sidecar, address: Address, access: Access, limits: Limits | None = None) -> None:
        access.check_listener(address)
        self._sidecar, self._access, self._limits = sidecar, access, limits or Limits()
        tls = tls_context(access)
        listener = listen(address, "viewers", "--foxglove")
        self.address = Address(address.host, listener.getsockname()[1])
        self._session_id = secrets.token_hex(8)
        self._seen_by = tenancy.views(sidecar)
        self._audiences: dict[str | None, Audience] = {}
        self._callers: WeakKeyDictionary[ServerConnection, Caller] = WeakKeyDictionary()
        self._stopping = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        # A connection has at most one call, one clip and its tenant's feed in hand, so each always finds a thread.
        self._threads = ThreadPoolExecutor(2 * self._limits.viewers + self._limits.connections, "backtrail-viewer-call")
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
            select_subprotocol=_subprotocol,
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
        for audience in self._audiences.values():
            audience.hang_up()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _part(self) -> None:
        """The sidecar has stopped by now, and viewers hear of the clips that it finished."""
        for audience in list(self._audiences.values()):
            audience.rest()
            await audience.incidents.tell()
        deadline = self._loop.time() + _PARTING_S
        while not all(viewer.outbox.is_empty for viewer in self._viewers()) and self._loop.time() < deadline:
            await asyncio.sleep(0.02)

    def _viewers(self) -> list[Viewer]:
        return [viewer for audience in self._audiences.values() for viewer in audience.viewers]

    async def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        caller = await asyncio.to_thread(guard.identify, self._access, self._sidecar.gatekeeper, request)
        if not isinstance(caller, Caller):
            return connection.respond(caller[0], f"{caller[1]}\n")
        guest_call = guest_socket.CALLS.get(_path(request))
        try:
            # Whatever it calls, a viewer is sent the incidents.
            rights.check(caller, guest_call or "WatchIncidents")
        except AccessError as error:
            return connection.respond(HTTPStatus.FORBIDDEN, f"{error}\n")
        viewers, audience = len(self._viewers()), self._audiences.get(caller.tenant)
        is_full = viewers >= self._limits.viewers
        if caller.role == "guest" and audience and len(audience.viewers) >= self._limits.guest_viewers:
            is_full, viewers = True, len(audience.viewers)
        if is_full and not guest_call:
            return connection.respond(HTTPStatus.SERVICE_UNAVAILABLE, f"{viewers} viewers is the limit. Close one.\n")
        self._callers[connection] = caller
        return None

    async def _attend(self, connection: ServerConnection) -> None:
        sidecar, path = self._seen_by(self._callers.pop(connection)), _path(connection.request)

        def cut(_reason: str) -> None:
            self._loop.call_soon_threadsafe(connection.transport.abort)

        try:
            if path in guest_socket.CALLS:
                await guest_socket.attend(connection, sidecar, path)
                return
            with sidecar.gatekeeper.holding(sidecar.caller, cut):
                await self._converse(connection, sidecar)
        except UnavailableError as error:
            await connection.close(CloseCode.TRY_AGAIN_LATER, str(error))

    async def _converse(self, connection: ServerConnection, sidecar: Sidecar) -> None:
        viewer, tenant = Viewer(self._limits), sidecar.caller.tenant
        viewer.outbox.owe(protocol.server_info(f"Backtrail {sidecar.robot.parsed.robot_id}".strip(), self._session_id))
        viewer.outbox.owe(services.advertisement())
        viewer.offer({})
        audience = self._audiences.setdefault(tenant, Audience(sidecar))
        audience.viewers[viewer] = connection
        if not self._stopping.is_set():
            audience.wake()
        try:
            await Conversation(connection, viewer, sidecar, self._limits).run()
        finally:
            del audience.viewers[viewer]
            if not audience.viewers:
                self._audiences.pop(tenant).rest()
