"""Accepts connections for uvicorn's HTTP/1.1, and cuts off those that stall.

uvicorn's own server wakes ten times a second, and sets no deadline on a request's head or on a download.
"""

from __future__ import annotations

import asyncio
import logging
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

import h11
from starlette.types import ASGIApp
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from backtrail.api.http.refusals import error_body

_STOP_GRACE_S = 1.0
_MAX_HEAD_BYTES = 32 * 1024

# A client's mistakes are answered to the client, and the app logs its own.
_SILENT = logging.Logger("backtrail.http.protocol", logging.CRITICAL + 1)

_Phase = Literal["idle", "head", "body", "working", "download"]


@dataclass(frozen=True)
class Limits:
    connections: int = 128
    head_s: float = 10
    """For the TLS handshake and the request's line and headers."""
    body_s: float = 30
    download_s: float = 30
    """In which the client takes nothing of its response."""
    idle_s: int = 75


class _Connection(H11Protocol):
    """Knows what it is waiting for from its client, and since when."""

    def begin(self, opening: asyncio.Task[None]) -> None:
        self.logger, self.access_log = _SILENT, False
        self.opening = opening
        self.since = time.monotonic()
        self._seen: tuple[_Phase, int] = ("head", 0)
        self._answered = False

    def phase(self) -> _Phase:
        """Also restarts `since` if the connection has moved on."""
        unsent = self.transport.get_write_buffer_size() if self.transport else 0
        phase: _Phase = "working"
        if unsent or (self.flow and self.flow.write_paused):
            phase = "download"
        elif self.conn.their_state is h11.IDLE:
            phase = "idle" if self._answered and not self.conn.trailing_data[0] else "head"
        elif self.conn.their_state is h11.SEND_BODY:
            phase = "body"
        elif self.transport.is_closing():
            phase = "idle"
        if (phase, unsent) != self._seen:
            self._seen, self.since = (phase, unsent), time.monotonic()
        return phase

    def on_response_complete(self) -> None:
        self._answered, self.since = True, time.monotonic()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self.since = time.monotonic()
        super().resume_writing()

    def send_400_response(self, msg: str) -> None:
        limit = f"{_MAX_HEAD_BYTES // 1024} KiB"
        self._refuse(400, f"That is not an HTTP/1.1 request with at most {limit} of headers. This port is not gRPC's.")
        self.transport.close()

    def cut(self, code: int, message: str) -> None:
        if self.phase() in ("head", "body"):
            self._refuse(code, message)
        if self.transport:
            self.transport.abort()
        else:
            self.opening.cancel()

    def _refuse(self, code: int, message: str) -> None:
        if self.transport and not self.transport.is_closing() and self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.transport.write(_bare_response(code, message))


def _bare_response(code: int, message: str) -> bytes:
    body = error_body(code, message)
    lines = [f"HTTP/1.1 {code} {HTTPStatus(code).phrase}", "content-type: application/json", "connection: close"]
    lines += [f"content-length: {len(body)}", *(["retry-after: 1"] if code == 503 else [])]
    return "\r\n".join([*lines, "", ""]).encode() + body


class Connections:
    def __init__(
        self,
        listener: socket.socket,
        tls: ssl.SSLContext | None,
        app: ASGIApp,
        limits: Limits,
        on_stalled: Callable[[], None],
    ) -> None:
        self._listener, self._tls, self._limits, self._on_stalled = listener, tls, limits, on_stalled
        self._config = Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            proxy_headers=False,
            timeout_keep_alive=limits.idle_s,
            h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
        )
        self._config.load()
        self._state = ServerState()
        self._state.default_headers = [(b"x-content-type-options", b"nosniff")]
        self._opening: set[_Connection] = set()
        self._sweep_due = False

    async def serve_until(self, stopping: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._listener, self._accept)
        await stopping.wait()
        loop.remove_reader(self._listener)
        self._listener.close()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=_STOP_GRACE_S)
        for connection in self._all():
            connection.cut(503, "The sidecar is stopping. Try again once it is back.")
        await asyncio.sleep(0)
        if left := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in left:
                task.cancel()
            await asyncio.wait(left, timeout=_STOP_GRACE_S / 2)

    def _all(self) -> set[_Connection]:
        return self._opening | {each for each in self._state.connections if isinstance(each, _Connection)}

    def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        if self._listener.fileno() < 0:
            return
        loop.add_reader(self._listener, self._accept)
        try:
            client, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError:
            # Out of file descriptors: the listener stays readable, so rest in place of spinning.
            loop.remove_reader(self._listener)
            loop.call_later(1, self._accept)
            return
        client.setblocking(False)
        if not self._make_room():
            with client, suppress(OSError):
                client.send(b"" if self._tls else _bare_response(503, self._crowded()))
            return
        connection = _Connection(self._config, self._state, {})
        connection.begin(loop.create_task(self._open(connection, client)))
        connection.opening.add_done_callback(lambda _: self._opening.discard(connection))
        self._opening.add(connection)
        self._sweep_soon()

    async def _open(self, connection: _Connection, client: socket.socket) -> None:
        try:
            # Head and body are written apart, and Nagle's algorithm would hold the body back for 40 ms.
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(lambda: connection, client, ssl=self._tls)
        except OSError:
            client.close()

    def _crowded(self) -> str:
        return f"The sidecar holds at most {self._limits.connections} connections. Close some, and try again."

    def _make_room(self) -> bool:
        """At the limit, whoever has kept us waiting longest gives way, and a download last of all."""
        connections = self._all()
        if len(connections) < self._limits.connections:
            return True
        waiting = [each for each in connections if each.phase() != "working"]
        if waiting:
            self._cut(min(waiting, key=lambda each: (each.phase() == "download", each.since)), 503, self._crowded())
        return bool(waiting)

    def _sweep_soon(self) -> None:
        if not self._sweep_due:
            self._sweep_due = True
            asyncio.get_running_loop().call_later(1, self._sweep)

    def _sweep(self) -> None:
        limits = self._limits
        allowed = {"idle": limits.idle_s, "head": limits.head_s, "body": limits.body_s, "download": limits.download_s}
        self._sweep_due = False
        for connection in self._all():
            self._sweep_soon()
            phase = connection.phase()
            if phase in allowed and time.monotonic() - connection.since > allowed[phase]:
                self._cut(connection, 408, f"The request's {phase} did not arrive within {allowed[phase]:g} s.")

    def _cut(self, connection: _Connection, code: int, message: str) -> None:
        if connection.phase() in ("body", "download"):
            self._on_stalled()
        connection.cut(code, message)
        self._opening.discard(connection)
        self._state.connections.discard(connection)
