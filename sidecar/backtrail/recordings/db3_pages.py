"""Reads the rows of a damaged db3 from its leaf pages (https://sqlite.org/fileformat2.html).

SQLite reaches rows only through a tree, whose upper pages are often written late and so lost first.
A leaf does not name its table, so rows are told apart by the types of their columns.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from backtrail.recordings.pieces import MAX_RECORD_BYTES

_INTERIOR, _LEAF = 5, 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
_MAX_COLUMNS = 8
_MAX_DEPTH = 20
_BROKEN = (IndexError, ValueError, struct.error)


def log_is_applied(log: Path, applied: int) -> bool:
    """Whether a write-ahead log ends after the frames that SQLite took, or goes on only with stale ones."""
    with log.open("rb") as file:
        header = file.read(32)
        if len(header) < 32 or not header.startswith(b"\x37\x7f\x06") or applied < 0:
            return False
        file.seek(32 + applied * (24 + int.from_bytes(header[8:12], "big")))
        frame = file.read(16)
    return not frame or (len(frame) == 16 and frame[8:16] != header[16:24] and applied > 0)


class Pages:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size
        header = file.read(100).ljust(100, b"\0")
        (stated,) = struct.unpack_from(">H", header, 16)
        self._page_bytes = 65536 if stated == 1 else stated if stated >= 512 and stated.bit_count() == 1 else 4096
        stated_pages, self._first_free = struct.unpack_from(">II", header, 28)
        self.is_cut = self.size < stated_pages * self._page_bytes or self.size % self._page_bytes != 0
        self._leaves: list[tuple[int, int]] = []
        """The pages that hold messages, as (first row, page number)."""

    def survey(self) -> tuple[list[tuple[Any, ...]], int]:
        """Looks at every page. Returns the rows of text, each led by its id, and the id of the last message."""
        texts: list[tuple[Any, ...]] = []
        free, final_id = self._free_pages(), 0
        for number in range(2, self.size // self._page_bytes + 2):
            if number in free:
                continue
            for row in self._rows(number):
                if _is_message(row):
                    self._leaves.append((row[0], number))
                    final_id = max(final_id, row[0])
                    break
                if len(row) > 1 and all(isinstance(value, str) for value in row[1:]):
                    texts.append(row)
        self._leaves.sort()
        return texts, final_id

    def messages(self, after: int) -> Iterator[tuple[Any, ...]]:
        """(id, topic id, time, data) in order of id. Call `survey` first."""
        leaves = self._leaves
        for index, (_, number) in enumerate(leaves):
            if index + 1 < len(leaves) and leaves[index + 1][0] <= after:
                continue
            rows = [row for row in self._rows(number) if _is_message(row)]
            for row, following in zip(rows, [*rows[1:], None], strict=False):
                # A damaged id that is too high would hide every row up to it.
                if row[0] > after and (following is None or row[0] == after + 1 or row[0] < following[0]):
                    after = row[0]
                    yield row

    def ends_at(self, row_id: int) -> bool:
        """Whether the file shows that the table of messages ends with this row."""
        try:
            tables = (row for row in self._rows(1, keyed=False) if row[1:3] == ("table", "messages"))
            number = next(tables, (0,) * 5)[4]
            for _ in range(_MAX_DEPTH):
                page = self._page(number)
                if page[0] != _INTERIOR:
                    rows = list(self._rows(number))
                    return len(rows) == int.from_bytes(page[3:5], "big") and rows[-1][0] == row_id
                (number,) = struct.unpack_from(">I", page, 8)
        except (*_BROKEN, TypeError):
            pass
        return False

    def _page(self, number: int) -> bytes:
        if not 0 < number <= self.size // self._page_bytes + 1:
            return b""
        self._file.seek((number - 1) * self._page_bytes)
        return self._file.read(self._page_bytes)

    def _free_pages(self) -> set[int]:
        """These may still hold rows that were deleted."""
        free: set[int] = set()
        trunk = self._first_free
        while trunk not in free and len(page := self._page(trunk)) == self._page_bytes:
            free.add(trunk)
            trunk, count = struct.unpack_from(">II", page)
            if count > self._page_bytes // 4 - 2:
                break
            free.update(struct.unpack_from(f">{count}I", page, 8))
        return free

    def _rows(self, number: int, keyed: bool = True) -> Iterator[tuple[Any, ...]]:
        """The intact rows of a leaf. In a `keyed` table the first column is stored as NULL and stands for the id."""
        page, start = self._page(number), 100 if number == 1 else 0
        if len(page) < start + 8 or page[start] != _LEAF:
            return
        count = min(int.from_bytes(page[start + 3 : start + 5], "big"), (len(page) - start - 8) // 2)
        for at in struct.unpack_from(f">{count}H", page, start + 8):
            try:
                size, at = _varint(page, at)
                row_id, at = _varint(page, at)
                values = _values(self._payload(page, at, size))
            except _BROKEN:
                continue
            if not keyed:
                yield (row_id, *values)
            elif values[:1] == [None]:
                yield (row_id, *values[1:])

    def _payload(self, page: bytes, at: int, size: int) -> bytes:
        usable = self._page_bytes
        if size <= usable - 35:
            return page[at : at + size]
        if size > min(self.size, MAX_RECORD_BYTES):
            raise ValueError("longer than the file")
        least = (usable - 12) * 32 // 255 - 23
        local = least + (size - least) % (usable - 4)
        local = local if local <= usable - 35 else least
        payload = bytearray(page[at : at + local])
        (following,) = struct.unpack_from(">I", page, at + local)
        while len(payload) < size:
            overflow = self._page(following)
            (following,) = struct.unpack_from(">I", overflow)
            wanted = min(size - len(payload), usable - 4)
            if len(overflow) < 4 + wanted:
                raise ValueError("cut short")
            payload += overflow[4 : 4 + wanted]
        if following:
            raise ValueError("a chain of another row")
        return bytes(payload)


def _is_message(row: tuple[Any, ...]) -> bool:
    return len(row) == 4 and type(row[1]) is int and type(row[2]) is int and type(row[3]) is bytes


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    raise ValueError("larger than any size or id")


def _values(record: bytes) -> list[Any]:
    start, at = _varint(record, 0)
    header_end, values = start, list[Any]()
    while at < header_end and len(values) < _MAX_COLUMNS:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES.get(kind, 0)
        raw = record[start : start + size]
        start += size
        if kind >= 12:
            values.append(raw.decode(errors="replace") if kind % 2 else raw)
        elif kind in _INTEGER_BYTES:
            values.append(int.from_bytes(raw, "big", signed=True) if size else kind - 8)
        elif kind == 0:
            values.append(None)
        else:
            raise ValueError("a type that rosbag2 does not use")
    if start != len(record):
        raise ValueError("columns that do not fill the row")
    return values
