"""Finds which bundled layouts a topic's first messages fit, since a layout changes between releases."""

from __future__ import annotations

import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice

from backtrail.recordings import magic, ros_types
from backtrail.recordings.layouts import FITTING_KEY, candidates
from backtrail.recordings.pieces import Batch, Channel, Piece
from backtrail.recordings.ros_types import RosType, Types

_MOST_MESSAGES = 4
_MOST_UNPACKED_BYTES = 16 << 20
_SIZES = {"bool": 1, "byte": 1, "char": 1, "float32": 4, "float64": 8}
_SIZES |= {f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)}
_FIELD = re.compile(r"^([\w/]+)(?:<=\d+)?(\[(?:<=)?\d*\])? \w+$", re.MULTILINE)


def fitted(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Holds each channel that needs a bundled layout back until its first messages, and notes what they fit."""
    held: dict[int, Channel] = {}
    silent: dict[str, Channel] = {}
    spoken: set[str] = set()
    for piece in pieces:
        if isinstance(piece, Channel):
            held.pop(piece.id, None)
            if not piece.schema and piece.message_encoding == "cdr" and _candidates(piece):
                held[piece.id] = silent[piece.topic] = piece
                continue
        elif held and isinstance(piece, Batch):
            for number in sorted(held.keys() & set(array("I", piece.channels))):
                channel = held.pop(number)
                spoken.add(channel.topic)
                yield _noted(channel, _fitting(channel, list(islice(messages_in(piece, number), _MOST_MESSAGES))))
        yield piece
    # With no message, no layout can mislead.
    for channel in (channel for topic, channel in silent.items() if topic not in spoken):
        releases, distro = list(_candidates(channel)), channel.metadata.get("ros_distro", "")
        yield _noted(channel, [distro if distro in releases else releases[0]])


def _candidates(channel: Channel) -> dict[str, Types]:
    return candidates(ros_types.short_name(channel.schema_name), channel.topic)


def _noted(channel: Channel, releases: list[str]) -> Channel:
    return replace(channel, metadata={**channel.metadata, FITTING_KEY: " ".join(releases)})


def messages_in(batch: Batch, number: int) -> Iterator[bytes]:
    """Those of one channel, unpacked if rosbag2 compressed each."""
    sizes = array("I", batch.sizes)
    for channel, size, end in zip(array("I", batch.channels), sizes, accumulate(sizes), strict=True):
        if channel == number:
            yield _unpacked(batch.data[end - size : end])


def _unpacked(data: bytes) -> bytes:
    if not data.startswith(magic.ZSTD):
        return data
    stream, broken = magic.open_zstd(io.BytesIO(data))
    try:
        return stream.read(_MOST_UNPACKED_BYTES)
    except broken:
        return b""


def _fitting(channel: Channel, messages: list[bytes]) -> list[str]:
    name, distro = ros_types.short_name(channel.schema_name), channel.metadata.get("ros_distro", "").lower()

    @cache
    def standard(used: str) -> RosType | None:
        return ros_types.standard(used, distro)

    def fit(types: Types) -> bool:
        return all(fits(message, name, lambda used: types.get(used) or standard(used)) for message in messages)

    return [release for release, types in _candidates(channel).items() if fit(types)]


def fits(message: bytes, name: str, find: Callable[[str], RosType | None]) -> bool:
    """Whether plain CDR is the type and nothing more: flags are 0 or 1, texts end, and only padding is left."""
    if message[:2] not in (b"\0\0", b"\0\1"):
        return False
    walk = _Walk(message[4:], is_little=message[1] == 1, find=find)
    try:
        walk.past(name, 1)
    except _MisfitError:
        return False
    return len(walk.body) in (walk.at, walk.at + -walk.at % 4)


class _MisfitError(Exception):
    pass


class _Walk:
    def __init__(self, body: bytes, *, is_little: bool, find: Callable[[str], RosType | None]) -> None:
        self.body, self.at, self._is_little, self._find = body, 0, is_little, find

    def past(self, kind: str, count: int) -> None:
        if count > len(self.body):
            raise _MisfitError
        if kind in _SIZES:
            values = self._take(_SIZES[kind], count)
            if kind == "bool" and values.strip(b"\0\1"):
                raise _MisfitError
        elif kind == "string":
            if any(self._take(1, self._count())[-1:] not in (b"", b"\0") for _ in range(count)):
                raise _MisfitError
        elif found := self._find(kind):
            for inner, shape in _FIELD.findall(found.text) * count:
                is_counted = shape == "[]" or "<=" in shape
                self.past(inner, self._count() if is_counted else int(shape[1:-1] or 1))
        else:
            raise _MisfitError

    def _count(self) -> int:
        return int.from_bytes(self._take(4, 1), "little" if self._is_little else "big")

    def _take(self, size: int, count: int) -> bytes:
        start = self.at + (-self.at % size if count else 0)
        self.at = start + size * count
        if self.at > len(self.body):
            raise _MisfitError
        return self.body[start : self.at]
