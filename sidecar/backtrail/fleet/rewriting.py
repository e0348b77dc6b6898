"""Renames the frames and moves the stamps inside a robot's messages, so that several robots fit in one file."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from backtrail.recordings import decoding
from backtrail.recordings.pieces import Channel

_FRAMES = frozenset({"frame_id", "child_frame_id", "parent_frame_id"})
_STAMPS = frozenset({"stamp", "timestamp"})
_CLUES = (b"frame_id", b"stamp", b"Header")
_SECOND_NS = 10**9
# The names of a time's seconds and nanoseconds, in ROS 2, ROS 1, Foxglove's JSON and protobuf.
_TIMES = (("sec", "nanosec"), ("secs", "nsecs"), ("sec", "nsec"), ("seconds", "nanos"))


@dataclass(frozen=True)
class Rewriter:
    prefix: str
    shared_frame: str
    shift_ns: int

    def of(self, channel: Channel) -> Callable[[bytes], bytes] | None:
        """None where the type has neither frames nor stamps. It and its result may raise anything."""
        if channel.message_encoding == "json":
            return self._json
        is_ros = channel.message_encoding in ("cdr", "ros1")
        if (channel.schema or not is_ros) and not any(clue in channel.schema for clue in _CLUES):
            return None
        if is_ros:
            store, name = decoding.ros_type(channel)
            read, write = (
                getattr(store, f"{verb}_{channel.message_encoding}") for verb in ("deserialize", "serialize")
            )
            return lambda data: bytes(write(self._plain(read(data, name)), name))
        if channel.message_encoding == "protobuf":
            kind = decoding.protobuf_type(channel)
            return lambda data: bytes(self._protobuf(kind.FromString(data)).SerializeToString())
        raise ValueError(f"its encoding is {channel.message_encoding}")

    def _frame(self, name: str) -> str:
        bare = name.lstrip("/")
        return bare if bare in ("", self.shared_frame.lstrip("/")) else f"{self.prefix}/{bare}"

    def _moved(self, seconds: int, nanoseconds: int) -> tuple[int, int]:
        """Zero is no stamp, and one that would fall before zero was on another clock."""
        time_ns = seconds * _SECOND_NS + nanoseconds
        return divmod(time_ns + self.shift_ns if time_ns > max(0, -self.shift_ns) else time_ns, _SECOND_NS)

    def _json(self, data: bytes) -> bytes:
        if not any(clue in data for clue in _CLUES):
            return data
        return json.dumps(self._plain(json.loads(data)), separators=(",", ":")).encode()

    def _plain(self, message: Any, name: str = "") -> Any:
        """Changes JSON, or one of rosbags' messages, in place."""
        if isinstance(message, list):
            for item in message:
                self._plain(item)
        elif isinstance(fields := getattr(message, "__dict__", message), dict):
            for pair in _TIMES if name in _STAMPS else ():
                if all(type(fields.get(key)) is int for key in pair):
                    fields.update(zip(pair, self._moved(*(fields[key] for key in pair)), strict=True))
            for key, value in fields.items():
                if isinstance(value, str) and key in _FRAMES:
                    fields[key] = self._frame(value)
                elif not isinstance(value, float | int | str):
                    self._plain(value, key)
        return message

    def _protobuf(self, message: Any, name: str = "") -> Any:
        for pair in _TIMES if name in _STAMPS else ():
            if all(type(getattr(message, key, None)) is int for key in pair):
                for key, value in zip(pair, self._moved(*(getattr(message, key) for key in pair)), strict=True):
                    setattr(message, key, value)
        for field, value in message.ListFields():
            if isinstance(value, str) and field.name in _FRAMES:
                setattr(message, field.name, self._frame(value))
            elif field.message_type and not field.message_type.GetOptions().map_entry:
                for item in [value] if hasattr(value, "ListFields") else value:
                    self._protobuf(item, field.name)
        return message
