"""The results of a job's finished units, in one file that is only added to."""

from __future__ import annotations

import os
import struct
import zlib
from pathlib import Path

KEY_BYTES = 16
# The checksum of the key and the result, the result's length, and the key.
_HEAD = struct.Struct(f"<IQ{KEY_BYTES}s")


class Journal:
    """It is never synced: what a power cut tears fails its checksum, and those units run again."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self._places: dict[bytes, tuple[int, int]] = {}
        self._end, size = 0, self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while len(head := self._file.read(_HEAD.size)) == _HEAD.size:
            checksum, length, key = _HEAD.unpack(head)
            if length > size - self._file.tell() or zlib.crc32(self._file.read(length), zlib.crc32(key)) != checksum:
                break
            self._note(key, length)
        self._file.truncate(self._end)

    def __contains__(self, key: bytes) -> bool:
        return key in self._places

    def __getitem__(self, key: bytes) -> bytes:
        start, length = self._places[key]
        self._file.seek(start)
        return self._file.read(length)

    def add(self, key: bytes, result: bytes) -> None:
        self._file.writelines((_HEAD.pack(zlib.crc32(result, zlib.crc32(key)), len(result), key), result))
        self._file.flush()
        self._note(key, len(result))

    def close(self) -> None:
        self._file.close()

    def _note(self, key: bytes, length: int) -> None:
        self._places[key] = self._end + _HEAD.size, length
        self._end += _HEAD.size + length
