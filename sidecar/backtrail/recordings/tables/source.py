"""What CSV and JSON Lines recordings share: rows become batches, losses become findings."""

from __future__ import annotations

import hashlib
import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from pathlib import Path
from typing import Any, TypeVar

from backtrail.model.errors import InputError
from backtrail.recordings import fingerprint
from backtrail.recordings.pieces import BOOKKEEPING_KEY, Batch, Channel, Piece, Source
from backtrail.recordings.tables import names, objects
from backtrail.recordings.tables.clock import Clock
from backtrail.recordings.tables.text import Remarks, Text

MAX_TOPICS = 2000
CHUNK_ROWS = 4096
CHUNK_BYTES = 1 << 20
PARSED_FINGERPRINT_ROWS = 20_000
PARSED_FINGERPRINT_BYTES = 1 << 22

T = TypeVar("T")
_EXACT = Context(prec=100)


@dataclass(frozen=True)
class Messages:
    """Some rows, column by column. A row whose time is None is lost."""

    channels: Sequence[int]
    times_ns: Sequence[int | None]
    payloads: Sequence[str]

    def timed(self) -> list[tuple[int, int, str]]:
        rows = zip(self.channels, self.times_ns, self.payloads, strict=True)
        return [(channel, time_ns, payload) for channel, time_ns, payload in rows if time_ns is not None]


def chunks(rows: Iterable[T], text: Text) -> Iterator[list[T]]:
    """Runs of rows, bounded in number and in the bytes that they came from."""
    chunk: list[T] = []
    share = CHUNK_BYTES / text.size
    limit = share
    for row in rows:
        chunk.append(row)
        if len(chunk) == CHUNK_ROWS or text.progress > limit:
            yield chunk
            chunk, limit = [], text.progress + share
    if chunk:
        yield chunk


def topic_column(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if name.strip().lower() == "topic"), None)


def default_topic(path: Path) -> str:
    return "/" + path.stem.encode(errors="replace").decode()


def check_topics(path: Path, count: int) -> None:
    if count > MAX_TOPICS:
        raise InputError(f"{path} names more than {MAX_TOPICS:,} topics. Rename its topic column if it is not one.")


def channel(number: int, topic: str, schema: Mapping[str, Any], bookkeeping: Iterable[str]) -> Channel:
    metadata = {BOOKKEEPING_KEY: json.dumps(list(dict.fromkeys(bookkeeping)))}
    return Channel(
        number, topic, "json", topic.strip("/") or "row", "jsonschema", json.dumps(schema).encode(), metadata
    )


def batch(messages: Messages, progress: float) -> Batch | None:
    if not (rows := messages.timed()):
        return None
    channels, times_ns, texts = zip(*rows, strict=True)
    payloads = [text.encode(errors="replace") for text in texts]
    columns = array("I", channels), array("q", times_ns), array("I", map(len, payloads))
    return Batch(columns[0].tobytes(), columns[1].tobytes(), columns[2].tobytes(), b"".join(payloads), progress)


@dataclass(frozen=True)
class Table:
    """A file that has been surveyed."""

    text: Text
    format: str
    rows: int
    channels: Sequence[Channel]
    clock: Clock | None
    remarks: Remarks
    """Those of the survey, of which the warnings are kept."""
    read: Callable[[Remarks], Iterator[Messages]]

    def source(self) -> Source:
        path, remarks = self.text.path, Remarks(self.text.path)
        if not any(messages.timed() for messages in self.read(remarks)) and remarks.lost:
            raise InputError(f"{path} has no row that can be read. On {remarks.first_loss()}.")
        small = self.rows <= PARSED_FINGERPRINT_ROWS and self.text.size <= PARSED_FINGERPRINT_BYTES
        digest = self._parsed_fingerprint() if small else fingerprint.of_files([path])
        return Source(path, self.format, digest, self._pieces, zero_is_a_time=not (self.clock and self.clock.is_unix))

    def _pieces(self) -> Iterator[Piece]:
        remarks = self.remarks.warnings_only()
        yield from self.channels
        for messages in self.read(remarks):
            if full := batch(messages, self.text.progress):
                yield full
        yield from remarks.findings()

    def _parsed_fingerprint(self) -> str:
        """The same for any spelling of the same values, in any order of columns, under any file name."""
        digest = hashlib.sha256()
        stem = default_topic(self.text.path)
        topics = {one.id: "" if one.topic == stem else one.topic for one in self.channels}
        timing = self.clock.column.names if self.clock else ()
        decoder = json.JSONDecoder(parse_float=_canonical, parse_int=_canonical)
        for messages in self.read(Remarks(self.text.path)):
            for number, time_ns, payload in messages.timed():
                fields = objects.flatten(decoder.decode(payload)).items()
                values = sorted(
                    f"{name.lower()}={value}"
                    for name, value in fields
                    if value not in (None, "") and name not in timing
                )
                digest.update(ascii((topics[number], time_ns, values)).encode())
        return digest.hexdigest()[:32]


def _canonical(number: str) -> str:
    # Past these lengths Decimal overflows, and no spreadsheet would have respelled the number.
    if len(number.lower().partition("e")[2]) > 4 or len(number) > 100:
        return number
    return str(_EXACT.normalize(Decimal(number)) or 0)


def bookkeeping(clock: Clock, columns: Iterable[str]) -> list[str]:
    """The columns that time or count the rows."""
    columns = list(columns)
    timing = {*clock.column.names} | {name for one in names.time_columns(columns) if one.rank < 2 for name in one.names}
    # Beside another time, a bare T is as likely a temperature.
    timing -= {name for name in timing if len(name) == 1} - {*clock.column.names}
    return [name for name in columns if name in timing or names.is_index(name)]


def changed(path: Path) -> InputError:
    return InputError(f"{path} changed while it was being read. Read a copy, or wait until it is complete.")
