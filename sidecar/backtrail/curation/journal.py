"""The logged steps that have pointers, kept on disk: the ring forgets a step that no failure comes near.

A file is records, each a little-endian length and a message: an `Identity`, then a `PushRequest` for each batch.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from backtrail.model.v1.incident_pb2 import Identity
from backtrail.model.v1.service_pb2 import PushRequest, Step

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FOLDER = "steps"
MAX_BYTES = 128_000_000
FILE_BYTES = 4_000_000
_OPEN, _CLOSED = ".steps1", ".steps1z"
# One batch may take a file far past its usual size.
_MOST_UNPACKED_BYTES = 64 << 20


class Journal:
    """Threads may share it. A disk that fails costs steps, never the call."""

    def __init__(self, workspace: Path, identity: Identity) -> None:
        self._folder, self._identity = workspace / FOLDER, identity
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()
        self._lost = 0
        self.problem = ""

    def add(self, steps: Iterable[Step]) -> None:
        kept = PushRequest(steps=(step for step in steps if step.pointers))
        if not kept.steps:
            return
        for step in kept.steps:
            step.ClearField("action")
            step.time_ns = step.time_ns or time.time_ns()
        with self._lock:
            try:
                self._write(kept)
            except OSError as error:
                self._lost += len(kept.steps)
                self.problem = f"{self._lost:,} steps are not kept for `uploads`: {self._folder}: {error.strerror}."
                # Nothing may follow a record that was cut short.
                self._close()

    def close(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()

    def _write(self, batch: PushRequest) -> None:
        if self._file is None:
            self._folder.mkdir(exist_ok=True)
            self._tidy()
            self._file = (self._folder / f"{time.time_ns():020d}{_OPEN}").open("xb")
            self._file.write(_record(self._identity.SerializeToString()))
        self._file.write(_record(batch.SerializeToString()))
        self._file.flush()
        if self._file.tell() >= FILE_BYTES:
            self._close()

    def _tidy(self) -> None:
        """Packs the finished files, and drops the oldest."""
        for file in self._folder.glob(f"*{_OPEN}"):
            file.with_suffix(_CLOSED).write_bytes(zstd.compress(file.read_bytes()))
            file.unlink()
        room = MAX_BYTES - FILE_BYTES
        for file in sorted(self._folder.glob(f"*{_CLOSED}"), reverse=True):
            if (room := room - file.stat().st_size) < 0:
                file.unlink()


def _record(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data


def read(workspace: Path, notes: list[str]) -> Iterator[tuple[Identity, list[Step]]]:
    """Each file's steps, oldest file first. A last record that is cut short may still be being written."""
    for stem in sorted({file.with_suffix("") for file in (workspace / FOLDER).glob(f"*{_OPEN}*")}):
        identity, steps = Identity(), list[Step]()
        try:
            records = _records(_content(stem))
            identity = Identity.FromString(next(records, b""))
            for record in records:
                steps += PushRequest.FromString(record).steps
        except FileNotFoundError:
            continue
        except (OSError, DecodeError, zstd.ZstdError):
            notes.append(f"The steps in {stem}.* cannot all be read, so some pointers may be missing.")
        yield identity, steps


def _content(stem: Path) -> bytes:
    try:
        return stem.with_suffix(_OPEN).read_bytes()
    except FileNotFoundError:
        return zstd.ZstdDecompressor().decompress(stem.with_suffix(_CLOSED).read_bytes(), _MOST_UNPACKED_BYTES)


def _records(data: bytes) -> Iterator[bytes]:
    start = 4
    while start <= len(data) and (end := start + int.from_bytes(data[start - 4 : start], "little")) <= len(data):
        yield data[start:end]
        start = end + 4
