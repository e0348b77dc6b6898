"""Follows a graph's topics as they come and go, with one subscription for each kind of QoS among their publishers."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backtrail.model.v1.ros2_pb2 import Ros2Topic
from backtrail.model.wording import one_line
from backtrail.ros2.node import DEPTH, Node, NotBuiltError, Publisher, Qos, Taken, message_class, take

DRAIN_EVERY_S = 0.02
LOOK_EVERY_S = 0.5
DISCOVERY_S = 4.0
"""How long a node may take to be found. One that misses our first announcement is found at the next, 3 s later."""
_LONGEST_DISCOVERY_S = 12.0
_FIRST_LOOKS_EVERY_S = 0.1
_OVERFLOW_TOLD_S = 60.0


class Heard(NamedTuple):
    """These sort by arrival."""

    log_ns: int
    number: int
    topic: str
    publish_ns: int
    data: bytes


class Once:
    """A weaker subscription also hears a stronger one's publishers. Each message is passed on from the first only."""

    def __init__(self) -> None:
        self._order: deque[tuple[int, int, int]] = deque()
        self._first: dict[tuple[int, int, int], Qos] = {}

    def is_new(self, taken: Taken, by: Qos) -> bool:
        key = (taken.sent_ns, len(taken.data), hash(taken.data[:256]))
        if key not in self._first:
            self._first[key] = by
            self._order.append(key)
            if len(self._order) > 4 * DEPTH:
                del self._first[self._order.popleft()]
        return self._first[key] == by


@dataclass
class _Topic:
    type: str
    kind: Any
    """The message's class, or None when it is not built."""
    is_wanted: bool = False
    publishers: list[Publisher] = field(default_factory=list)
    subscriptions: dict[Qos, tuple[Any, int]] = field(default_factory=dict)
    """Each with the time at which it was made."""
    once: Once = field(default_factory=Once)
    trouble: str = ""
    overflowed: float | None = None


class Listener:
    """`offer` is told of new topics with their types, and answers with the topics to subscribe to."""

    def __init__(self, node: Node, offer: Callable[[Sequence[tuple[str, str]]], set[str]]) -> None:
        self._node, self._offer = node, offer
        self._topics: dict[str, _Topic] = {}
        self._began = self._next_look = time.monotonic()
        self.report: list[tuple[Ros2Topic, list[str]]] = []
        """Each topic with its problems. It is replaced whole, so any thread may read it."""

    def poll(self) -> list[Heard]:
        """What has come since the last call, in order."""
        heard = self._drain()
        # A type that changes is offered only when nothing of the old one is in hand.
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + (_FIRST_LOOKS_EVERY_S if now - self._began < DISCOVERY_S else LOOK_EVERY_S)
            self._look({each.topic for each in heard})
        return heard

    def _drain(self) -> list[Heard]:
        heard: list[Heard] = []
        for name, topic in self._topics.items():
            for qos, (subscription, made_ns) in topic.subscriptions.items():
                waiting = take(subscription)
                if len(waiting) == DEPTH:
                    topic.overflowed = time.monotonic()
                for taken in waiting:
                    if topic.once.is_new(taken, qos):
                        # A latched message's own stamp may be hours old, and would drag the clock back.
                        is_history = not taken.sent_ns or (qos.is_latched and taken.sent_ns < made_ns)
                        publish_ns = taken.received_ns if is_history else taken.sent_ns
                        heard.append(Heard(taken.received_ns, len(heard), name, publish_ns, taken.data))
        return sorted(heard)

    def _look(self, in_hand: set[str]) -> None:
        names = {*self._node.topics(), *self._topics}
        graph = {name: self._node.publishers(name) for name in sorted(names) if not name.startswith("/backtrail/")}
        new = []
        for name, publishers in graph.items():
            types, known = sorted({publisher.type for publisher in publishers}), self._topics.get(name)
            if types and (known is None or (known.type not in types and name not in in_hand)):
                for subscription, _ in known.subscriptions.values() if known else ():
                    self._node.unsubscribe(subscription)
                self._topics[name] = _Topic(types[0], _class_or_none(types[0]))
                new.append(name)
        wanted = self._offer([(name, self._topics[name].type) for name in new]) if new else set()
        for name, topic in self._topics.items():
            topic.publishers = graph[name]
            topic.is_wanted = name in wanted if name in new else topic.is_wanted
            if topic.is_wanted and topic.kind is not None:
                self._subscribe(name, topic)
        self.report = [(_status(name, topic), list(_problems(name, topic))) for name, topic in self._topics.items()]

    def _subscribe(self, name: str, topic: _Topic) -> None:
        """One that is no longer needed stays, so that a publisher that restarts is heard from its first message."""
        for qos in {each.qos for each in topic.publishers if each.type == topic.type} - set(topic.subscriptions):
            try:
                topic.subscriptions[qos] = (self._node.subscribe(name, topic.kind, qos), time.time_ns())
                topic.trouble = ""
            except (RuntimeError, ValueError) as error:
                topic.trouble = one_line(str(error), 200)


def discover(node: Node) -> None:
    """Waits for the nodes that are running to be found, and for longer while no publisher has been."""
    end = time.monotonic() + _LONGEST_DISCOVERY_S
    time.sleep(DISCOVERY_S)
    while time.monotonic() < end and not any(map(node.publishers, node.topics())):
        time.sleep(LOOK_EVERY_S)


def _class_or_none(name: str) -> Any:
    try:
        return message_class(name)
    except NotBuiltError:
        return None


def _status(name: str, topic: _Topic) -> Ros2Topic:
    return Ros2Topic(
        topic=name,
        type=topic.type,
        publishers=len(topic.publishers),
        subscriptions=sorted(map(str, topic.subscriptions)),
        not_built=topic.kind is None,
    )


def _problems(name: str, topic: _Topic) -> Iterator[str]:
    if not topic.is_wanted:
        return
    if topic.kind is None:
        yield (
            f"{name} is not heard: its type, {topic.type}, is not built here. "
            f"Build {topic.type.partition('/')[0]}, source its workspace, and start Backtrail again."
        )
    if others := sorted({publisher.type for publisher in topic.publishers} - {topic.type}):
        yield f"{name} is heard as {topic.type}, and not from its publishers of {', '.join(others)}. Give it one type."
    if topic.trouble:
        yield f"{name} could not be subscribed to: {topic.trouble}. Backtrail keeps trying."
    if topic.overflowed is not None and time.monotonic() - topic.overflowed < _OVERFLOW_TOLD_S:
        yield f"{name} filled its queue of {DEPTH} messages, so some may be lost. Exclude busy topics under [clip]."
