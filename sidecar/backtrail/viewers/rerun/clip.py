"""Reads a clip into memory, a topic at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from mcap.reader import make_reader

from backtrail.model.errors import InputError
from backtrail.recordings.pieces import Channel

MAX_BYTES = 1 << 30
_HEAVY_BYTES = 16 << 10


@dataclass
class Topic:
    """Messages of one type on one topic, in time order."""

    channel: Channel
    times_ns: list[int] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    left_out: int = 0

    def thinned(self, most: int, focus_ns: tuple[int, int]) -> Topic:
        """At most about `most` messages, evenly spread. Up to three quarters of them lie in the focus."""
        count = len(self.times_ns)
        if count <= most:
            return self
        start, end = bisect_left(self.times_ns, focus_ns[0]), bisect_right(self.times_ns, focus_ns[1])
        inside, outside = np.arange(start, end), np.r_[0:start, end:count]
        inside = _spread(inside, max(most * 3 // 4, most - len(outside)))
        # The last message before the focus is the one in force at its start.
        kept = sorted({*inside.tolist(), *_spread(outside, most - len(inside)).tolist(), max(start - 1, 0)})
        times, payloads = [self.times_ns[i] for i in kept], [self.payloads[i] for i in kept]
        return Topic(self.channel, times, payloads, self.left_out + count - len(kept))


def _spread(indexes: np.ndarray, most: int) -> np.ndarray:
    return indexes if len(indexes) <= most else indexes[np.linspace(0, len(indexes) - 1, most).astype(int)]


def read(path: Path, start_ns: int) -> list[Topic]:
    """Latched messages from before `start_ns` are moved up to it. Past `MAX_BYTES`, heavy messages are thinned."""
    topics: dict[tuple[str, str, str], Topic] = {}
    by_id: dict[int, Topic] = {}
    try:
        with path.open("rb") as file:
            reader = make_reader(file)
            summary = reader.get_summary()
            every = (
                sum(chunk.uncompressed_size for chunk in (summary.chunk_indexes if summary else ())) // MAX_BYTES + 1
            )
            for schema, channel, message in reader.iter_messages(log_time_order=False):
                if (topic := by_id.get(channel.id)) is None:
                    described = (schema.name, schema.encoding, schema.data) if schema else ("", "", b"")
                    own = Channel(channel.id, channel.topic, channel.message_encoding, *described, channel.metadata)
                    key = own.topic, own.message_encoding, own.schema_name
                    topic = by_id[channel.id] = topics.setdefault(key, Topic(own))
                if len(message.data) > _HEAVY_BYTES and (len(topic.times_ns) + topic.left_out) % every:
                    topic.left_out += 1
                    continue
                topic.times_ns.append(max(message.log_time, start_ns))
                topic.payloads.append(message.data)
    # The reader has no base class for what a damaged file makes it raise.
    except Exception as error:
        raise InputError(f"The clip {path} cannot be read: {error}. Cut it again with `backtrail clip`.") from None
    for topic in topics.values():
        if topic.times_ns != sorted(topic.times_ns):
            order = np.argsort(topic.times_ns, kind="stable")
            topic.times_ns, topic.payloads = sorted(topic.times_ns), [topic.payloads[index] for index in order]
    return list(topics.values())
