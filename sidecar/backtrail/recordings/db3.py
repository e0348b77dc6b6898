"""One db3 file of rosbag2. SQLite reads it, and from the first sign of damage its pages are read directly."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import Finding
from backtrail.recordings import db3_pages, magic
from backtrail.recordings.findings import loss, oddity, some
from backtrail.recordings.pieces import BATCH_BYTES, BatchBuilder, Channel, Piece

Row = tuple[Any, ...]

# SQLite's own message may quote damaged text, and it may believe a damaged length.
REFUSALS = (sqlite3.Error, UnicodeDecodeError, MemoryError)
_DEFINITION_ENCODINGS = ("ros2msg", "ros2idl", "unknown")


class NotABagError(Exception):
    """No topic can be read from the file."""


class _DamageError(Exception):
    """SQLite gave rows that an intact file cannot hold."""


@dataclass
class _Reading:
    distro: str
    progress_before: float
    progress_after: float
    channels: dict[int, int] = field(default_factory=dict)
    """By topic id."""
    last_id: int = 0
    """The row of the last message given."""
    messages: int = 0
    orphans: int = 0
    """Messages whose topic is not known."""
    gaps: list[tuple[int, int]] = field(default_factory=list)

    def progress(self, final_id: int) -> float:
        share = min(1.0, max(0.0, self.last_id / max(final_id, 1)))
        return self.progress_before + (self.progress_after - self.progress_before) * share


def write_ahead_log(path: Path) -> Path | None:
    """The -wal file beside a database, if it holds anything."""
    log = path.with_name(f"{path.name}-wal")
    return log if log.is_file() and log.stat().st_size else None


def read(path: Path, distro: str, progress_before: float, progress_after: float) -> Generator[Piece, None, int]:
    """Returns the number of messages."""
    reading = _Reading(distro, progress_before, progress_after)
    with ExitStack() as stack:
        plain = path
        if magic.is_zstd(path) or write_ahead_log(path):
            try:
                plain = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="backtrail-"))) / "copy.db3"
                findings = list(_copy(path, plain))
            except OSError as error:
                text = f"{path} must be read from a temporary copy, which failed: {error}."
                raise InputError(f"{text} Set TMPDIR to a folder with room for it.") from error
            yield from findings
        pages = db3_pages.Pages(stack.enter_context(plain.open("rb")))
        try:
            # SQLite would fill the rest of a cut page with zeros, and give them as data.
            if pages.is_cut:
                raise _DamageError
            yield from _through_sqlite(plain, reading)
        except (_DamageError, *REFUSALS):
            yield from _through_pages(path, pages, reading)
    if reading.orphans:
        yield loss(path, f"{reading.orphans:,} messages belong to no readable topic and are lost.")
    return reading.messages


def _copy(path: Path, copy: Path) -> Iterator[Finding]:
    """Makes a plain database of a compressed one, or of one with a write-ahead log."""
    if magic.is_zstd(path):
        packed, broken = magic.open_zstd(path)
        with packed, copy.open("wb") as out:
            try:
                while block := packed.read1(BATCH_BYTES // 8):
                    out.write(block)
            except broken:
                yield loss(path, f"its compression is cut short or damaged after {out.tell():,} unpacked bytes.")
    else:
        shutil.copyfile(path, copy)
    if log := write_ahead_log(path):
        shutil.copyfile(log, f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as database:
                _, _, applied = database.execute("PRAGMA wal_checkpoint").fetchone()
        except REFUSALS:
            applied = 0
        if not db3_pages.log_is_applied(log, applied):
            yield loss(log, f"is cut short or damaged after {max(applied, 0):,} pages, so the last messages are lost.")


def connect(path: Path) -> closing[sqlite3.Connection]:
    # `immutable` keeps SQLite from locking the file and from creating -wal and -shm beside it.
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False))


def channels_by_topic_id(database: sqlite3.Connection, distro: str) -> dict[int, Channel]:
    reading = _Reading(distro, 0.0, 1.0)
    channels = list(_declared(database, reading))
    return dict(zip(reading.channels, channels, strict=True))


def _declared(database: sqlite3.Connection, reading: _Reading) -> Iterator[Channel]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"topics", "messages"} <= tables:
        raise sqlite3.DatabaseError("it is no bag")

    def rows(table: str, columns: str) -> list[Row]:
        return database.execute(f"SELECT {columns} FROM {table}").fetchall() if table in tables else []

    has_qos = any(column[1] == "offered_qos_profiles" for column in database.execute("PRAGMA table_info(topics)"))
    topics = rows("topics", "id, name, type, serialization_format" + ", offered_qos_profiles" * has_qos)
    definitions = rows("message_definitions", "id, topic_type, encoding, encoded_message_definition")
    yield from _channels(topics, definitions, rows("schema", "schema_version, ros_distro"), reading)


def _through_sqlite(path: Path, reading: _Reading) -> Iterator[Piece]:
    with connect(path) as database:
        yield from _declared(database, reading)
        (final_id,) = database.execute("SELECT coalesce(max(rowid), 0) FROM messages").fetchone()
        messages = database.execute("SELECT rowid, topic_id, timestamp, data FROM messages ORDER BY rowid")
        yield from _batches(messages, final_id, reading, database)
        if reading.last_id != final_id:
            raise _DamageError


def _through_pages(path: Path, pages: db3_pages.Pages, reading: _Reading) -> Iterator[Piece]:
    texts, final_id = pages.survey()
    definitions = [row for row in texts if len(row) > 3 and row[2] in _DEFINITION_ENCODINGS]
    topics = [row for row in texts if len(row) > 3 and row[2] not in _DEFINITION_ENCODINGS and "/" in row[2]]
    yield from _channels(topics, definitions, [row for row in texts if len(row) == 2], reading)
    state = f"is cut short at byte {pages.size:,}" if pages.is_cut else "is damaged"
    if not reading.channels:
        if pages.is_cut or final_id:
            raise NotABagError(f"{state}, and its list of topics is lost. Copy it again if you can.")
        raise NotABagError("is an SQLite database with no readable rosbag2 topics. Check the path, or copy it again.")

    yield from _batches(pages.messages(after=reading.last_id), final_id, reading, None)
    lost = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in reading.gaps]
    if not pages.ends_at(reading.last_id):
        lost.append(f"any after {reading.last_id:,}")
    if lost or pages.is_cut:
        which = f"Lost rows: {some(lost)}" if lost else "The ends of large messages may be lost"
        yield loss(path, f"{state}; {reading.messages:,} messages were read. {which}. Copy it again if you can.")
    else:
        yield oddity(path, f"{state}, but all of its {reading.messages:,} messages were found.")


def _channels(topics: list[Row], definitions: list[Row], schema: list[Row], reading: _Reading) -> Iterator[Channel]:
    by_type = {row[1]: (row[2], row[3]) for row in definitions if isinstance(row[2], str) and isinstance(row[3], str)}
    distro = next((row[1] for row in schema if isinstance(row[1], str) and row[1]), reading.distro)
    for topic_id, name, type_name, encoding, *rest in topics:
        if topic_id in reading.channels or not all(isinstance(text, str) for text in (name, type_name, encoding)):
            continue
        stated = {"offered_qos_profiles": rest[0] if rest else "", "ros_distro": distro}
        metadata = {key: value for key, value in stated.items() if value and isinstance(value, str)}
        schema_encoding, text = by_type.get(type_name, ("", ""))
        if schema_encoding == "unknown":
            schema_encoding, text = "", ""
        channel_id = reading.channels[topic_id] = len(reading.channels)
        yield Channel(channel_id, name, encoding or "cdr", type_name, schema_encoding, text.encode(), metadata)


def _batches(
    rows: Iterable[Row], final_id: int, reading: _Reading, database: sqlite3.Connection | None
) -> Iterator[Piece]:
    builder, channels, last_id = BatchBuilder(), reading.channels, reading.last_id
    add, count, checked = builder.add, 0, False
    failure: Exception | None = None
    try:
        for row_id, topic_id, time_ns, data in rows:
            channel = channels.get(topic_id)
            if row_id != last_id + 1 or channel is None:
                if database is None:
                    if row_id > last_id + 1:
                        reading.gaps.append((last_id + 1, row_id - 1))
                elif not checked:
                    # Rows are also missing after a DELETE, which is no damage.
                    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                        raise _DamageError
                    checked = True
            if type(time_ns) is not int or type(data) is not bytes:
                raise _DamageError
            last_id = row_id
            if channel is None:
                reading.orphans += 1
                continue
            count += 1
            if add(channel, time_ns, data):
                reading.last_id = last_id
                yield builder.take(reading.progress(final_id))
    except (_DamageError, *REFUSALS) as error:
        failure = error
    reading.last_id = last_id
    reading.messages += count
    if (batch := builder.take(reading.progress(final_id))).sizes:
        yield batch
    if failure:
        raise failure
