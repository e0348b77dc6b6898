"""What waits to be sent to one viewer. Putting never blocks, so a viewer that stalls slows nobody."""

from __future__ import annotations

import asyncio
from collections import deque
from dataclasses import dataclass

from backtrail.viewers.foxglove import protocol
from backtrail.viewers.foxglove.limits import Limits

# About what a waiting frame costs besides its payload.
_OVERHEAD_BYTES = 200
# Viewers time a message by the clock at its arrival, so the clock is told this finely.
_CLOCK_STEP_NS = 2_000_000
_FALLING_BEHIND = "This viewer reads more slowly than its topics flow, so it misses messages. Clips are not affected."


@dataclass
class Subscription:
    id: int
    is_open: bool = True


class Outbox:
    """Frames that are owed go first and are never dropped. Topics' messages follow, and the oldest make room."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._owed: deque[str | bytes] = deque()
        self._flow: deque[tuple[Subscription | None, int, bytes]] = deque()
        """A message, or with no subscription only a reading of the clock."""
        self._owed_bytes = self._flow_bytes = 0
        self._clock_ns = 0
        self._has_warned = False
        self._filled = asyncio.Event()
        self.overflowed = asyncio.Event()

    @property
    def has_room(self) -> bool:
        return self._flow_bytes < self._limits.queue_bytes // 4

    @property
    def is_empty(self) -> bool:
        return not (self._owed or self._flow)

    def owe(self, frame: str | bytes) -> None:
        if self._owed_bytes > self._limits.owed_bytes:
            self.overflowed.set()
            return
        self._owed.append(frame)
        self._owed_bytes += len(frame) + _OVERHEAD_BYTES
        self._filled.set()

    def tick(self, time_ns: int) -> None:
        """Moves the viewer's clock on, after the messages that wait."""
        if self._flow and self._flow[-1][0] is None:
            self._flow[-1] = (None, time_ns, b"")
        else:
            self.put(None, time_ns, b"")

    def put(self, subscription: Subscription | None, time_ns: int, data: bytes) -> None:
        self._flow.append((subscription, time_ns, data))
        self._flow_bytes += len(data) + _OVERHEAD_BYTES
        while self._flow_bytes > self._limits.queue_bytes and len(self._flow) > 2:
            self._flow_bytes -= len(self._flow.popleft()[2]) + _OVERHEAD_BYTES
            self.warn_of_loss()
        self._filled.set()

    def warn_of_loss(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            self.owe(protocol.status(protocol.WARNING, _FALLING_BEHIND))

    def jump(self, time_ns: int) -> None:
        """Forgets the messages that wait, and makes the viewer clear its panels."""
        self._flow.clear()
        self._flow_bytes = 0
        # Only a step back counts as a seek, so a jump forward overshoots first.
        if 0 < self._clock_ns <= time_ns:
            self.owe(protocol.time(time_ns + 1))
        self.owe(protocol.time(time_ns))
        self._clock_ns = time_ns

    async def next(self) -> str | bytes:
        while (frame := self._pop()) is None:
            self._filled.clear()
            await self._filled.wait()
        return frame

    def _pop(self) -> str | bytes | None:
        if self._owed:
            self._owed_bytes -= len(self._owed[0]) + _OVERHEAD_BYTES
            return self._owed.popleft()
        while self._flow:
            subscription, time_ns, data = self._flow[0]
            if time_ns - self._clock_ns >= (_CLOCK_STEP_NS if subscription else 1):
                self._clock_ns = time_ns
                return protocol.time(time_ns)
            self._flow.popleft()
            self._flow_bytes -= len(data) + _OVERHEAD_BYTES
            if subscription and subscription.is_open:
                return protocol.message(subscription.id, time_ns, data)
        return None
