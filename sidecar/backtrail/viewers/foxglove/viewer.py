"""One viewer's state: the channels that it was offered, and those that it wants."""

from __future__ import annotations

import itertools
from collections.abc import Container, Mapping

from backtrail.model.v1.viewer_pb2 import Playback
from backtrail.recordings.pieces import Channel
from backtrail.viewers.foxglove import protocol, topics
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.outbox import Outbox, Subscription


class Viewer:
    """Only the port's event loop touches it."""

    def __init__(self, limits: Limits) -> None:
        self.outbox = Outbox(limits)
        self.subscriptions: dict[str, Subscription] = {}
        """By topic."""
        self.playback: Playback | None = None
        """While it is set, the viewer sees a clip in place of the robot."""
        self.told_playback: Playback | None = None
        self.is_live = False
        """It has the robot's channels and clock."""
        self.sequence = 0
        self._channels: dict[str, tuple[int, Channel]] = {}
        self._numbers = itertools.count(1)
        self._fresh: set[str] = set()

    def offer(self, channels: Mapping[str, Channel]) -> bool:
        """Replaces all but Backtrail's own channels, and says whether any is new. One that stays keeps its id."""
        wanted = {**channels, **topics.own_channels()}
        gone = [topic for topic, (_, channel) in self._channels.items() if not _same(channel, wanted.get(topic))]
        if gone:
            for topic in gone:
                self._end(topic)
            self.outbox.owe(protocol.unadvertise([self._channels.pop(topic)[0] for topic in gone]))
        if new := {topic: (next(self._numbers), each) for topic, each in wanted.items() if topic not in self._channels}:
            self._channels |= new
            self.outbox.owe(protocol.advertise(list(new.values())))
        return bool(new)

    def subscribe(self, pairs: list[tuple[int, int]]) -> None:
        """An unknown channel is no error: it may have been withdrawn while the request was on its way."""
        names = {number: topic for topic, (number, _) in self._channels.items()}
        for subscription_id, number in pairs:
            if (topic := names.get(number)) is not None:
                self._end(topic)
                self.subscriptions[topic] = Subscription(subscription_id)
                self._fresh.add(topic)

    def unsubscribe(self, ids: Container[int]) -> None:
        for topic in [topic for topic, subscription in self.subscriptions.items() if subscription.id in ids]:
            self._end(topic)

    def _end(self, topic: str) -> None:
        if subscription := self.subscriptions.pop(topic, None):
            subscription.is_open = False
        self._fresh.discard(topic)

    def is_fresh(self, topic: str) -> bool:
        """Whether its subscription still lacks what came before it."""
        return topic in self._fresh

    def take_fresh(self, among: Container[str]) -> list[str]:
        """The caller now owes these what came before."""
        taken = sorted(topic for topic in self._fresh if topic in among)
        self._fresh.difference_update(taken)
        return taken

    def jump(self, time_ns: int) -> None:
        """The viewer clears its panels, so they need the latched messages again."""
        self.outbox.jump(time_ns)
        self._fresh |= self.subscriptions.keys() - {topics.UPDATES}

    def send(self, topic: str, time_ns: int, data: bytes) -> None:
        """A message of the flow. It moves the viewer's clock, and a slow viewer may miss it."""
        if subscription := self.subscriptions.get(topic):
            self.outbox.put(subscription, time_ns, data)

    def owe(self, topic: str, time_ns: int, data: bytes) -> None:
        """A message that must arrive, whatever its time."""
        if subscription := self.subscriptions.get(topic):
            self.outbox.owe(protocol.message(subscription.id, time_ns, data))


def _same(one: Channel, other: Channel | None) -> bool:
    return other is not None and all(
        getattr(one, name) == getattr(other, name)
        for name in ("message_encoding", "schema_name", "schema_encoding", "schema")
    )
