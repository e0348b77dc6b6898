"""The live robot's topics, for a viewer of any kind."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import NamedTuple

from backtrail import _core
from backtrail.recordings.pieces import Channel


class Relayed(NamedTuple):
    channel: Channel
    time_ns: int
    data: bytes


class Batch(NamedTuple):
    time_ns: int
    """The robot's latest stamp, or the wall's time before the first. It goes back only when the robot's clock does."""
    has_new_channels: bool
    """`Relay.channels` may have changed."""
    messages: list[Relayed]
    dropped: int
    """The oldest messages, when 32 MiB waited."""


class Relay:
    """One thread's tap. Use it in `with`, say what you `want`, and `take` every few hundredths of a second.

    Nothing that it does changes an incident or a clip.
    """

    def __init__(self, tap: _core.Relay | None) -> None:
        """With no `tap` there is no robot, and only the wall's time."""
        self._tap = tap
        self.channels: dict[str, Channel] = {}
        """What was on offer at the last `take`, by topic."""
        self._by_id: dict[int, Channel] = {}
        self._wanted: set[str] = set()

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._tap:
            self._tap.close()

    def want(self, topics: Iterable[str]) -> None:
        """Replaces the wanted topics. One that the config leaves out is subscribed to at the bridge meanwhile."""
        if self._tap and (wanted := set(topics)) != self._wanted:
            self._wanted = wanted
            self._tap.want(list(wanted))

    def take(self) -> Batch:
        """What has come since the last call. It does not wait."""
        if not self._tap:
            return Batch(time.time_ns(), False, [], 0)
        time_ns, offered, messages, dropped = self._tap.take()
        if offered is not None:
            self.channels = {channel.topic: channel for channel in offered}
            self._by_id |= {channel.id: channel for channel in offered}
        return Batch(time_ns, offered is not None, self._relayed(messages), dropped)

    def latched(self, topic: str) -> list[Relayed]:
        """The earlier messages that are still in force, such as static transforms or a map."""
        channel = self.channels.get(topic)
        return self._relayed(self._tap.latched(channel.id)) if channel and self._tap else []

    def _relayed(self, messages: list[tuple[int, int, bytes]]) -> list[Relayed]:
        # A channel that came and went between two calls was never on offer.
        known = self._by_id
        return [Relayed(known[number], time_ns, data) for number, time_ns, data in messages if number in known]
