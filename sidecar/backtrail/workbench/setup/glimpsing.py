"""The first messages of each topic, from which inference reads frames, scales and parameters."""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import InputError
from backtrail.recordings.layouts.fitting import messages_in
from backtrail.recordings.pieces import PARAMETERS_KEY, Batch, Channel, McapFile, Piece, Source

# How many messages are kept, by the end of a type's name. A node declares each parameter in an event of its own.
_KEPT = {"/ParameterEvent": 10_000, "dynamic_reconfigure/Config": 100, "/BatteryState": 100, "/TFMessage": 200}
_MOST_MESSAGE_BYTES = 1 << 20
# The core reads MCAP itself, so the head of the file is read again, and only if something is asked.
_HEAD_MESSAGES, _HEAD_BYTES = 20_000, 32 << 20
_PARAMETER_LISTS = {
    "/ParameterEvent": [
        (f"{kind}_parameters[:].name", f"{kind}_parameters[:].value.{number}_value")
        for kind in ("new", "changed")
        for number in ("double", "integer")
    ],
    "dynamic_reconfigure/Config": [(f"{kind}[:].name", f"{kind}[:].value") for kind in ("doubles", "ints")],
}


class Glimpse:
    """It knows nothing until a source that it has `tapped` is read."""

    def __init__(self, complete: Callable[[Channel], Channel] = lambda channel: channel) -> None:
        self._complete = complete
        self._channels: dict[str, Channel] = {}
        self._messages: dict[str, list[bytes]] = {}
        self._values: dict[tuple[str, str], list[int | float | str | None]] = {}
        self._greatest: dict[str, float | None] = {}
        self._unread: Path | None = None

    def tapped(self, source: Source) -> Source:
        return replace(source, pieces=lambda: self._tap(source.pieces()))

    def text(self, topic: str, path: str) -> str | None:
        return next((value for value in self._field(topic, path) if isinstance(value, str)), None)

    def has_text(self, topic: str, path: str, text: str) -> bool:
        return any(isinstance(value, str) and value.lstrip("/") == text for value in self._field(topic, path))

    def numbers(self, topic: str, path: str) -> list[float]:
        return [value for value in self._field(topic, path) if isinstance(value, int | float)]

    def parameter(self, name: str) -> float | None:
        """The greatest value of the parameters whose name is this, or ends with it after a dot."""
        self._read_head()
        if name not in self._greatest:
            values = (value for own, value in self._parameters(name) if f".{own}".endswith(f".{name}"))
            self._greatest[name] = max(values, default=None)
        return self._greatest[name]

    def _parameters(self, name: str) -> Iterator[tuple[object, float]]:
        for topic, channel in self._channels.items():
            with suppress(ValueError, AttributeError, RecursionError):
                logged = json.loads(channel.metadata.get(PARAMETERS_KEY, "{}"))
                yield from ((own, value) for own, value in logged.items() if isinstance(value, int | float))
            lists = next((lists for end, lists in _PARAMETER_LISTS.items() if channel.schema_name.endswith(end)), [])
            for message in (each for each in self._messages.get(topic, []) if lists and name.encode() in each):
                for paths in lists:
                    pairs = zip(*self._read(topic, list(paths), message), strict=False)
                    yield from ((own, value) for own, value in pairs if isinstance(value, int | float) and value)

    def _field(self, topic: str, path: str) -> list[int | float | str | None]:
        self._read_head()
        if (topic, path) not in self._values:
            messages = self._messages.get(topic, [])
            self._values[topic, path] = [value for each in messages for value in self._read(topic, [path], each)[0]]
        return self._values[topic, path]

    def _read(self, topic: str, paths: list[str], message: bytes) -> list[list[int | float | str | None]]:
        if not self._channels[topic].schema or self._channels[topic].schema_encoding == "ros2idl":
            self._channels[topic] = self._complete(self._channels[topic])
        try:
            return _core.read_fields(self._channels[topic], paths, message)
        except InputError:
            return [[] for _ in paths]

    def _tap(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        wanted: dict[int, str] = {}
        for piece in pieces:
            if isinstance(piece, Channel):
                self._channels.setdefault(piece.topic, piece)
                wanted[piece.id] = piece.topic
                # Rows of tables and samples of a ULog have no frames.
                if piece.message_encoding not in ("cdr", "ros1") or piece.schema_name.startswith("px4/"):
                    del wanted[piece.id]
            elif isinstance(piece, McapFile):
                self._unread = self._unread or piece.path
            elif wanted and isinstance(piece, Batch):
                for number in wanted.keys() & set(array("I", piece.channels)):
                    topic = wanted[number]
                    self._keep(topic, *islice(messages_in(piece, number), self._room(topic)))
                    if not self._room(topic):
                        del wanted[number]
            yield piece

    def _room(self, topic: str) -> int:
        most = next((most for end, most in _KEPT.items() if self._channels[topic].schema_name.endswith(end)), 1)
        return most - len(self._messages.get(topic, ()))

    def _keep(self, topic: str, *messages: bytes) -> None:
        self._messages.setdefault(topic, []).extend(m if len(m) <= _MOST_MESSAGE_BYTES else b"" for m in messages)

    def _read_head(self) -> None:
        path, self._unread = self._unread, None
        if path is None:
            return
        # A file with no summary, or one that is compressed as a whole, leaves the defaults in force.
        with suppress(InputError):
            reader, count, size = _core.ClipMessages(path), 0, 0
            wanted = {channel.id: channel.topic for channel in reader.channels()}
            self._channels = {channel.topic: channel for channel in reader.channels()} | self._channels
            while count < _HEAD_MESSAGES and size < _HEAD_BYTES and (messages := reader.take()):
                count += len(messages)
                for number, _, _, data in messages:
                    size += len(data)
                    if number in wanted:
                        self._keep(wanted[number], data)
                        if self._room(wanted[number]) <= 0:
                            del wanted[number]
