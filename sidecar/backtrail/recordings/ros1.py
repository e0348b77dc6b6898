"""ROS 1 bags (http://wiki.ros.org/Bags/Format/2.0), read record by record so that no index is needed."""

from __future__ import annotations

import bz2
import os
import re
import struct
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import Finding
from backtrail.recordings import fingerprint
from backtrail.recordings.findings import loss, oddity, some
from backtrail.recordings.pieces import (
    BATCH_BYTES,
    MAX_RECORD_BYTES,
    BatchBuilder,
    Channel,
    Piece,
    ReadOptions,
    Source,
    Storage,
)

MAX_HEADER_BYTES = 1 << 16

_FIRST_RECORD = len(b"#ROSBAG V2.0\n")
_MESSAGE, _BAG_HEADER, _INDEX, _CHUNK, _CHUNK_INFO, _CONNECTION = (bytes([op]) for op in range(2, 8))
_U32 = struct.Struct("<I")
_CHUNK_MARK = re.compile(rb"\x04\0\0\0op=\x05")
_INNER_MARK = re.compile(rb"\x04\0\0\0op=[\x02\x07]")
_MARK_REACH = 64
"""How far into its record the field `op` may lie, since writers order the fields differently."""
_MESSAGE_PREFIX_BYTES = 46


class _Record(NamedTuple):
    op: bytes
    fields: dict[bytes, bytes]
    start: int
    """Of its data."""
    end: int


def open_bag(path: Path, options: ReadOptions) -> Source:
    with path.open("rb") as file:
        header = Bag(path, file).record_at(_FIRST_RECORD)
    if header and header.fields.get(b"encryptor", b"rosbag/NoEncryptor") != b"rosbag/NoEncryptor":
        raise InputError(f"{path} is an encrypted ROS 1 bag. Run `rosbag decrypt` on it first.")
    return Source(path, "ros1", fingerprint.of_files([path]), partial(_pieces, path), storage=Storage([path]))


def _pieces(path: Path) -> Iterator[Piece]:
    with path.open("rb") as file:
        yield from Bag(path, file).pieces()


def _fields(data: bytes, at: int, end: int) -> dict[bytes, bytes] | None:
    fields = {}
    while at + 4 <= end:
        stop = at + 4 + _U32.unpack_from(data, at)[0]
        equals = data.find(b"=", at + 4, stop) if stop <= end else -1
        if equals < 0:
            return None
        fields[data[at + 4 : equals]] = data[equals + 1 : stop]
        at = stop
    return fields if at == end else None


def _record(data: bytes, at: int) -> _Record | None:
    """The record whose header is at `at`. Its data may lie past the end of `data`."""
    if at + 8 > len(data):
        return None
    size = _U32.unpack_from(data, at)[0]
    start = at + size + 8
    if size > MAX_HEADER_BYTES or start > len(data):
        return None
    fields = _fields(data, at + 4, start - 4)
    if not fields or b"op" not in fields:
        return None
    return _Record(fields[b"op"], fields, start, start + _U32.unpack_from(data, start - 4)[0])


def _next_record(data: bytes, at: int, mark: re.Pattern[bytes]) -> int | None:
    for match in mark.finditer(data, at):
        for start in range(max(at, match.start() - _MARK_REACH), match.start()):
            if (record := _record(data, start)) and record.start > match.end():
                return start
    return None


def _number(record: _Record, name: bytes) -> int:
    return int.from_bytes(record.fields.get(name, b"")[:8], "little")


def _unpack(compression: bytes, packed: bytes) -> tuple[bytes, bool]:
    """As much as unpacks, and whether that is all. Nothing of a corrupt stream, whose output may be wrong."""
    unpacker: Any
    if compression == b"bz2":
        unpacker = bz2.BZ2Decompressor()
    elif compression == b"lz4":
        import lz4.frame

        unpacker = lz4.frame.LZ4FrameDecompressor()
    else:
        return b"", False
    parts, size = [], 0
    try:
        while not unpacker.eof and (part := unpacker.decompress(packed, BATCH_BYTES)):
            packed, size = b"", size + len(part)
            if size > MAX_RECORD_BYTES:
                return b"", False
            parts.append(part)
    except (OSError, RuntimeError):
        return b"", False
    return b"".join(parts), bool(unpacker.eof)


class Bag:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._size = os.fstat(file.fileno()).st_size
        self._builder = BatchBuilder()
        self._connections: set[int] = set()
        self._progress = 0.0
        self._orphans = 0
        self._chunks = 0
        self._bad_chunks: list[str] = []
        self._skipped: list[str] = []
        self._cut_at: int | None = None
        # This writer's message header, as the constant bytes around the connection and the time.
        self._layout = struct.Struct("<0sI0sII0sI"), (b"?", b"?", b"?")
        header = self.record_at(_FIRST_RECORD)
        self.index_at = _number(header, b"index_pos") if header else 0
        self._stated_chunks = _number(header, b"chunk_count") if header else 0

    def _read(self, at: int, size: int) -> bytes:
        if at >= self._size:
            return b""
        self._file.seek(at)
        return self._file.read(min(size, self._size - at, MAX_RECORD_BYTES))

    def record_at(self, at: int) -> _Record | None:
        size = int.from_bytes(self._read(at, 4), "little")
        record = _record(self._read(at, min(size, MAX_HEADER_BYTES) + 8), 0)
        return record and record._replace(start=at + record.start, end=at + record.end)

    def _next_chunk(self, at: int) -> int | None:
        for window in range(at, self._size, BATCH_BYTES):
            found = _next_record(self._read(window, BATCH_BYTES + 2 * _MARK_REACH), 0, _CHUNK_MARK)
            if found is not None:
                return window + found
        return None

    def is_chunk(self, at: int) -> bool:
        return (record := self.record_at(at)) is not None and record.op == _CHUNK

    def indexed_connections(self) -> Iterator[Channel]:
        at = self.index_at
        while at and (record := self.record_at(at)) and record.op == _CONNECTION and record.end <= self._size:
            yield from self._connection(record, self._read(record.start, record.end - record.start))
            at = record.end

    def chunk_infos(self) -> list[tuple[dict[bytes, bytes], bytes]] | None:
        """The fields and data of each. None unless the index lists every chunk."""
        index, at, infos = self._read(self.index_at, MAX_RECORD_BYTES) if self.index_at else b"", 0, []
        while (record := _record(index, at)) and record.op in (_CONNECTION, _CHUNK_INFO):
            infos += [(record.fields, index[record.start : record.end])] if record.op == _CHUNK_INFO else []
            at = record.end
        return infos if index and at == len(index) and len(infos) == self._stated_chunks else None

    def pieces(self, only: Sequence[int] | None = None) -> Iterator[Piece]:
        """`only` are the offsets of some chunks."""
        # A connection is declared in one chunk only, so the index's copy saves its topic if that chunk is damaged.
        yield from self.indexed_connections()
        if only is None:
            yield from self._walk(self.index_at)
        for number, at in enumerate(only or ()):
            self._progress = number / len(only or ())
            if record := self.record_at(at):
                yield from self._chunk(at, record, self.index_at)
        if (batch := self._builder.take(1.0)).sizes:
            yield batch
        yield from self._findings(self.index_at, self._stated_chunks if only is None else len(only))

    def _walk(self, index_at: int) -> Iterator[Piece]:
        at = _FIRST_RECORD
        while at < self._size:
            self._progress = at / self._size
            record = self.record_at(at)
            whole = record is not None and record.end <= self._size
            if record and record.op == _CHUNK:
                at = yield from self._chunk(at, record, index_at)
            elif record and whole and record.op in (_MESSAGE, _CONNECTION):
                # Outside a chunk: the index, or an uncompressed chunk that was never closed.
                if not (yield from self._records(self._read(at, record.end - at))):
                    self._skipped.append(f"{at:,} to {record.end:,}")
                at = record.end
            elif record and whole and record.op in (_BAG_HEADER, _INDEX, _CHUNK_INFO):
                at = record.end
            elif (following := self._next_chunk(at + 1)) is not None:
                self._skipped.append(f"{at:,} to {following:,}")
                at = following
            else:
                self._cut_at = at
                return

    def _chunk(self, at: int, record: _Record, index_at: int) -> Generator[Piece, None, int]:
        """Returns where the next record starts."""
        compression, stated, end = record.fields.get(b"compression", b""), _number(record, b"size"), record.end
        if compression == b"none" and not self.record_at(end) and self.record_at(record.start + stated):
            end = record.start + stated  # Only a second opinion: some writers state a wrong size.
        elif compression != b"none" and end == record.start and not index_at:
            end = self._size  # The recorder fills in the lengths when it closes a chunk.
        if end > self._size or not (end == self._size or self.record_at(end)):
            end = min(end, self._next_chunk(record.start) or end)
        data, whole = self._read(record.start, end - record.start), end <= self._size
        if compression != b"none":
            data, whole = _unpack(compression, data)
        intact = yield from self._records(data)
        self._chunks += 1
        if not whole and end >= self._size and not 0 < index_at <= self._size:
            self._cut_at = at
        elif not (whole and intact):
            self._bad_chunks.append(f"{at:,}")
        if end > self._size and record.start < index_at <= self._size:
            return index_at
        return end

    def _records(self, data: bytes) -> Generator[Piece, None, bool]:
        """Reads connections and messages. Returns whether all of `data` was understood."""
        add, known, view = self._builder.add, self._connections, memoryview(data)
        at, size, intact = 0, len(data), True
        while at < size:
            layout, (before, between, after) = self._layout
            unpack, last = layout.unpack_from, size - _MESSAGE_PREFIX_BYTES
            while at <= last:
                first, connection, second, seconds, nanoseconds, third, length = unpack(data, at)
                start = at + _MESSAGE_PREFIX_BYTES
                end = start + length
                if first != before or second != between or third != after or end > size or connection not in known:
                    break
                if add(connection, seconds * 1_000_000_000 + nanoseconds, view[start:end]):
                    yield self._builder.take(self._progress)
                at = end
            if at == size:
                break
            record = _record(data, at)
            if record is None or record.end > size or not (yield from self._any_record(data, at, record)):
                intact = False
                at = _next_record(data, at + 1, _INNER_MARK) or size
            else:
                at = record.end
        return intact

    def _any_record(self, data: bytes, at: int, record: _Record) -> Generator[Piece, None, bool]:
        if record.op == _CONNECTION:
            return (yield from self._connection(record, data[record.start : record.end]))
        time = record.fields.get(b"time", b"")
        if record.op != _MESSAGE or len(time) != 8 or len(record.fields.get(b"conn", b"")) != 4:
            return False
        prefix = data[at : record.start]
        connection_at, time_at = prefix.find(b"\x09\0\0\0conn=") + 9, prefix.find(b"\x0d\0\0\0time=") + 9
        if len(prefix) == _MESSAGE_PREFIX_BYTES and connection_at + 4 < time_at:
            parts = prefix[:connection_at], prefix[connection_at + 4 : time_at], prefix[time_at + 8 : -4]
            self._layout = struct.Struct("<{}sI{}sII{}sI".format(*map(len, parts))), parts
        connection, (seconds, nanoseconds) = _number(record, b"conn"), struct.unpack("<II", time)
        if connection not in self._connections:
            self._orphans += 1
        elif self._builder.add(connection, seconds * 1_000_000_000 + nanoseconds, data[record.start : record.end]):
            yield self._builder.take(self._progress)
        return True

    def _connection(self, record: _Record, data: bytes) -> Generator[Channel, None, bool]:
        stated = _fields(data, 0, len(data))
        if not stated or b"topic" not in record.fields or len(record.fields.get(b"conn", b"")) != 4:
            return False
        connection = _number(record, b"conn")
        if connection not in self._connections:
            self._connections.add(connection)
            topic, type_name = (t.decode(errors="replace") for t in (record.fields[b"topic"], stated.get(b"type", b"")))
            keys = (b"latching", b"callerid", b"md5sum")
            metadata = {key.decode(): stated[key].decode(errors="replace") for key in keys if stated.get(key)}
            yield Channel(
                connection, topic, "ros1", type_name, "ros1msg", stated.get(b"message_definition", b""), metadata
            )
        return True

    def _findings(self, index_at: int, chunks: int) -> Iterator[Finding]:
        path, cut_at = self._path, self._cut_at
        all_chunks_found = 0 < index_at <= self._size and self._chunks == chunks
        if self._bad_chunks:
            text = f"the chunk at byte {some(self._bad_chunks)} is damaged, and messages in it are lost."
            yield loss(path, f"{text} Copy the file again if you can.")
        if self._orphans:
            yield loss(path, f"{self._orphans:,} messages belong to no readable connection and are lost.")
        if all_chunks_found:
            if self._skipped or cut_at is not None or (chunks and index_at == self._size):
                yield oddity(path, "its index is damaged or cut short, which costs no messages. Run `rosbag reindex`.")
            return
        if self._skipped:
            yield loss(path, f"bytes {some(self._skipped)} are damaged, and any messages in them are lost.")
        if cut_at is not None or index_at > self._size:
            place = f"is cut short or unreadable from byte {cut_at or self._size:,} of {self._size:,}"
            yield loss(path, f"{place}, and the messages after that are lost. Copy it again if you can.")
        elif not index_at:
            yield oddity(path, "has no index, as when the recorder is killed, and was read from start to end.")
        elif self._chunks < chunks and not self._skipped:
            yield loss(path, f"only {self._chunks:,} of its {chunks:,} chunks were found. Copy it again if you can.")
