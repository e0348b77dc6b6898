"""One viewer's connection: its requests in, and its outbox out."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import suppress
from typing import cast

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from backtrail.doors import rights
from backtrail.model.errors import BacktrailError, UsageError
from backtrail.model.v1.viewer_pb2 import PlayRequest
from backtrail.viewers.foxglove import protocol, services
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.player import Player
from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.printing import json_line
from backtrail.workbench.sidecar import Sidecar

# Sending to a viewer that keeps up never waits, so the others get a turn after this many frames.
_FRAMES_A_TURN = 64


class Conversation:
    def __init__(self, connection: ServerConnection, viewer: Viewer, sidecar: Sidecar, limits: Limits) -> None:
        self._connection, self._viewer, self._sidecar, self._limits = connection, viewer, sidecar, limits
        self._calls: asyncio.Queue[protocol.Call] = asyncio.Queue(limits.waiting_calls)
        self._player = Player(sidecar, viewer)
        self._sending_since: float | None = None

    async def run(self) -> None:
        """Returns when the viewer has left, or has been cut off."""
        jobs = (self._read(), self._write(), self._answer(), self._cut_off_if_stalled())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                with suppress(ConnectionClosed):
                    task.result()
        finally:
            self._player.stop()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _read(self) -> None:
        viewer, said, due = self._viewer, set(), 0.0
        async for frame in self._connection:
            try:
                request = protocol.request(frame)
                if isinstance(request, protocol.Subscribe):
                    viewer.subscribe(request.pairs)
                elif isinstance(request, protocol.Unsubscribe):
                    viewer.unsubscribe(set(request.ids))
                elif self._calls.full():
                    self._refuse(request, f"{self._calls.qsize()} calls are waiting already. Wait for their answers.")
                else:
                    self._calls.put_nowait(request)
            except UsageError as error:
                if str(error) not in said:
                    said.add(str(error))
                    viewer.outbox.owe(protocol.status(protocol.WARNING, str(error)))
            now = time.monotonic()
            due = max(due, now - 1) + 1 / self._limits.requests_per_s
            await asyncio.sleep(max(0.0, due - now))

    async def _write(self) -> None:
        while True:
            for _ in range(_FRAMES_A_TURN):
                frame = await self._viewer.outbox.next()
                self._sending_since = time.monotonic()
                await self._connection.send(frame)
                self._sending_since = None
            await asyncio.sleep(0)

    async def _cut_off_if_stalled(self) -> None:
        overflowed, stall_s = self._viewer.outbox.overflowed, self._limits.stall_s
        while not overflowed.is_set() and time.monotonic() - (self._sending_since or float("inf")) < stall_s:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(overflowed.wait(), stall_s / 10)
        self._sidecar.count_stalled_client()
        self._connection.transport.abort()

    async def _answer(self) -> None:
        """One call at a time, so that verdicts are stored in order. The panel also relies on that order."""
        while True:
            call = await self._calls.get()
            try:
                self._viewer.outbox.owe(protocol.response(call, await self._result(call)))
            except BacktrailError as error:
                self._refuse(call, str(error))
            except Exception as error:
                logging.getLogger("backtrail").error("A viewer's call failed: %r", error)
                self._refuse(call, f"The sidecar failed with {type(error).__name__}. This is a bug; see its log.")

    async def _result(self, call: protocol.Call) -> str:
        service, request = services.read(call)
        rights.check(self._sidecar.caller, service.name)
        if (answer := service.answer) is None:
            return json_line(await self._player.play(cast(PlayRequest, request)))
        return await asyncio.to_thread(lambda: json_line(answer(self._sidecar, request)))

    def _refuse(self, call: protocol.Call, sentence: str) -> None:
        self._viewer.outbox.owe(protocol.failure(call, sentence))
        # Lichtblick ignores a failure, and lists this among its alerts.
        self._viewer.outbox.owe(protocol.status(protocol.WARNING, sentence))
