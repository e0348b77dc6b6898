"""The summary of an MCAP file, as an index of its chunks."""

from __future__ import annotations

import os
import struct
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO

from backtrail.recordings import indexes, magic
from backtrail.recordings.indexes import Chunk, Reader, Search, UnindexedError
from backtrail.recordings.pieces import MAX_RECORD_BYTES, Channel, McapFile, Piece

_RECORD = struct.Struct("<BQ")
_FOOTER = struct.Struct("<BQQ8xI8s")
_CHUNK_INDEX = struct.Struct("<4QI")
_CHUNK = struct.Struct("<BQQQ")
_OP_FOOTER, _OP_SCHEMA, _OP_CHANNEL, _OP_MESSAGE, _OP_CHUNK, _OP_CHUNK_INDEX = 2, 3, 4, 5, 6, 8
# The summary's CRC covers the footer up to the CRC itself.
_COVERED_BYTES = 25


class McapIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._channels: dict[int, Channel] = {}
        self._chunks: list[Chunk] = []
        with path.open("rb") as file:
            try:
                summary_at, summary = self._summary(file)
                index_bytes = self._parse(summary)
                self._check_between_chunks(file, index_bytes, summary_at)
            except (struct.error, LookupError, ValueError, OverflowError):
                raise UnindexedError(f"the index of {path.name} is damaged or incomplete") from None
        self.times_ns = indexes.times_of(path, [chunk[:2] for chunk in self._chunks])

    def _summary(self, file: BinaryIO) -> tuple[int, bytes]:
        footer_at = file.seek(max(0, file.seek(0, os.SEEK_END) - _FOOTER.size))
        op, _, at, crc, end_magic = _FOOTER.unpack(file.read().ljust(_FOOTER.size, b"\0"))
        if (op, end_magic) != (_OP_FOOTER, magic.MCAP) or not at:
            raise UnindexedError(f"{self._path.name} has no index (`mcap recover` writes one)")
        if not 0 <= footer_at - at <= MAX_RECORD_BYTES:
            raise ValueError
        file.seek(at)
        covered = file.read(footer_at - at + _COVERED_BYTES)
        if crc and zlib.crc32(covered) != crc:
            raise ValueError
        return at, covered[:-_COVERED_BYTES]

    def _parse(self, summary: bytes) -> dict[int, int]:
        """Returns the size of the message indexes after each chunk, by its offset."""
        schemas: dict[int, list[bytes]] = {0: [b"", b"", b""]}
        declared, index_bytes, at = [], {}, 0
        numbers = cache(lambda low, high: frozenset(a | b << 8 for a, b in zip(low, high, strict=True)))
        while at < len(summary):
            op, size = _RECORD.unpack_from(summary, at)
            body, at = summary[at + _RECORD.size : at + _RECORD.size + size], at + _RECORD.size + size
            if op == _OP_CHUNK_INDEX:
                start_ns, end_ns, offset, length, map_bytes = _CHUNK_INDEX.unpack_from(body)
                pairs = body[_CHUNK_INDEX.size : _CHUNK_INDEX.size + map_bytes]
                (index_bytes[offset],) = struct.unpack_from("<Q", body, _CHUNK_INDEX.size + map_bytes)
                if not pairs and end_ns:
                    raise UnindexedError(f"the index of {self._path.name} does not say which topics each chunk holds")
                if pairs:
                    self._chunks.append(Chunk(start_ns, end_ns, offset, length, numbers(pairs[::10], pairs[1::10])))
                else:
                    index_bytes[offset] += length
            elif op == _OP_SCHEMA:
                schemas[int.from_bytes(body[:2], "little")] = list(_sized(body[2:], 3))
            elif op == _OP_CHANNEL:
                declared.append(body)
        for body in declared:
            (number, schema_id), (topic, encoding, stated) = struct.unpack_from("<HH", body), _sized(body[4:], 3)
            name, schema_encoding, schema = schemas[schema_id]
            texts = [_text(text) for text in _sized(stated, None)]
            metadata = dict(zip(texts[::2], texts[1::2], strict=True))
            self._channels[number] = Channel(
                number, _text(topic), _text(encoding), _text(name), _text(schema_encoding), schema, metadata
            )
        if not all(used <= self._channels.keys() for used in {frozenset(chunk.channels) for chunk in self._chunks}):
            raise ValueError
        self._chunks.sort(key=lambda chunk: chunk.offset)
        return index_bytes

    def _check_between_chunks(self, file: BinaryIO, index_bytes: dict[int, int], summary_at: int) -> None:
        """Metadata and attachments lie there. A message or a chunk would be one that the index leaves out."""
        sizes = {chunk.offset: chunk.size for chunk in self._chunks}
        at = len(magic.MCAP)
        while at < summary_at:
            if index_bytes.get(at, 0) + sizes.get(at, 0):
                at += index_bytes[at] + sizes.get(at, 0)
                continue
            op, size = _RECORD.unpack(os.pread(file.fileno(), _RECORD.size, at))
            if op in (0, _OP_MESSAGE, _OP_CHUNK):
                raise UnindexedError(f"{self._path.name} has messages that no index lists (`mcap recover` writes one)")
            at += _RECORD.size + size
        if at != summary_at:
            raise ValueError

    def plan(self, search: Search, *, is_first: bool) -> tuple[Reader, int]:
        chosen = indexes.choose(self._chunks, self._channels, search)
        with self._path.open("rb") as file:
            for chunk in chosen:
                stated = _CHUNK.pack(_OP_CHUNK, max(0, chunk.size - _RECORD.size), chunk.start_ns, chunk.end_ns)
                if os.pread(file.fileno(), _CHUNK.size, chunk.offset) != stated:
                    raise UnindexedError(f"the index of {self._path.name} does not match its chunks")
        places = {chunk.offset: place for place, chunk in enumerate(self._chunks)}
        ranges: list[tuple[int, int]] = []
        for before, chunk in zip([None, *chosen], chosen, strict=False):
            follows = before is not None and places[chunk.offset] == places[before.offset] + 1
            ranges.append((ranges.pop()[0] if follows else chunk.offset, chunk.offset + chunk.size))

        def read(before: float, after: float) -> Iterator[Piece]:
            # A topic that is silent here is still one of the recording's.
            yield from self._channels.values()
            if ranges:
                yield McapFile(self._path, before, after, ranges)

        return read, sum(chunk.size for chunk in chosen)


def _sized(data: bytes, count: int | None) -> Iterator[bytes]:
    """Fields that each start with their length: so many, or all."""
    at = taken = 0
    while at < len(data) if count is None else taken < count:
        (size,) = struct.unpack_from("<I", data, at)
        at, taken = at + 4 + size, taken + 1
        if at > len(data):
            raise ValueError
        yield data[at - size : at]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
