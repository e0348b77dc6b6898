"""The time index of a db3 file. It has none by topic, so what was published earlier is found by a scan."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backtrail.recordings import db3, db3_pages, indexes
from backtrail.recordings.indexes import Reader, Search, UnindexedError
from backtrail.recordings.pieces import BatchBuilder, Piece

ROWS_BEFORE, ROWS_AT_START = 300_000, 20_000
"""How many rows are scanned, unless the search is exhaustive: those before the stretch, and the recording's first."""
# The rows whose times show whether the clock runs forward.
_SAMPLES = 256
_MOST_CUMULATIVE = 5000


class Db3Index:
    def __init__(self, path: Path, distro: str) -> None:
        self._path = path
        if db3.write_ahead_log(path):
            raise UnindexedError(f"{path.name} was not closed, and its last messages are in the -wal file beside it")
        with path.open("rb") as file:
            if db3_pages.Pages(file).is_cut:
                raise UnindexedError(f"{path.name} is cut short")
        with self._opened() as database:
            plan = database.execute("EXPLAIN QUERY PLAN SELECT rowid FROM messages WHERE timestamp > 0").fetchall()
            if not any("INDEX" in step[-1] for step in plan):
                raise UnindexedError(f"{path.name} has no index of its messages' times")
            self._channels = db3.channels_by_topic_id(database, distro)
            first, last, earliest_ns, latest_ns = (
                database.execute(f"SELECT {end} FROM messages").fetchone()[0]
                for end in ("min(rowid)", "max(rowid)", "min(timestamp)", "max(timestamp)")
            )
            self._rows: tuple[int, int] = (first or 1, last or 0)
            self.times_ns: tuple[int, int] | None = None
            if first is not None:
                rows = sorted({first + (last - first) * step // _SAMPLES for step in range(_SAMPLES + 1)})
                query = "SELECT timestamp FROM messages WHERE rowid >= ? ORDER BY rowid LIMIT 1"
                sampled = [database.execute(query, (row,)).fetchone()[0] for row in rows]
                # The earliest must be at the start and the latest at the end, or the clock went back between samples.
                stretches = [(earliest_ns, sampled[0]), *((each, each) for each in sampled), (sampled[-1], latest_ns)]
                self.times_ns = indexes.times_of(path, [*stretches, (sampled[-1], sampled[-1])])
                indexes.times_of(path, [(sampled[0], sampled[0]), (earliest_ns, earliest_ns)])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with db3.connect(self._path) as database:
                yield database
        except (*db3.REFUSALS, TypeError, KeyError):
            raise UnindexedError(f"{self._path.name} is damaged") from None

    def plan(self, search: Search, *, is_first: bool) -> tuple[Reader, int]:
        (first, last), (earliest_ns, _) = self._rows, self.times_ns or (0, 0)
        with self._opened() as database:
            query = "SELECT min(rowid), max(rowid) FROM messages WHERE timestamp BETWEEN ? AND ?"
            start, end = database.execute(query, (search.start_ns, search.end_ns)).fetchone()
            if start is None:
                query = "SELECT rowid FROM messages WHERE timestamp < ? ORDER BY timestamp DESC LIMIT 1"
                (end,) = database.execute(query, (search.start_ns,)).fetchone() or (first - 1,)
                start = end + 1
            earlier = self._earlier(database, search, start, is_first) if earliest_ns < search.start_ns else []
        ranges = [*((row, row) for row in sorted(earlier)), (start, end)]

        def read(before: float, after: float) -> Iterator[Piece]:
            yield from self._channels.values()
            builder, numbers = BatchBuilder(), {key: channel.id for key, channel in self._channels.items()}
            query = "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
            with self._opened() as database:
                for rows in ranges:
                    for row, topic_id, time_ns, data in database.execute(query, rows):
                        if builder.add(numbers[topic_id], time_ns, data):
                            yield builder.take(before + (after - before) * max(0, row - start) / (end - start + 2))
            yield builder.take(after)

        return read, self._path.stat().st_size * (end - start + 1) // max(1, last - first + 1)

    def _earlier(self, database: sqlite3.Connection, search: Search, start: int, is_first: bool) -> list[int]:
        """The rows before `start` that hold a topic's last message, or a static transform."""
        first = self._rows[0]
        reach = start - first if search.is_exhaustive else min(start - first, ROWS_BEFORE - search.rows_scanned)
        search.rows_scanned += reach
        head_end = min(start - reach, first + ROWS_AT_START) if is_first else first
        found = self._scan(database, search, start - reach, start)
        search.is_cut_short |= head_end < start - reach and bool(self._missing(search))
        return found + self._scan(database, search, first, head_end)

    def _missing(self, search: Search) -> set[int]:
        return {key for key, channel in self._channels.items() if channel.topic not in search.found}

    def _scan(self, database: sqlite3.Connection, search: Search, start: int, end: int) -> list[int]:
        """One pass, backward, that stops at each message that is wanted."""
        static = {key for key, channel in self._channels.items() if indexes.is_cumulative(channel.topic)}
        rows: list[int] = []
        statics = 0
        while start < end:
            is_enough = not search.is_exhaustive and statics >= _MOST_CUMULATIVE
            if not (wanted := self._missing(search) | (set() if is_enough else static)):
                break
            query = (
                f"SELECT rowid, topic_id FROM messages WHERE rowid >= ? AND rowid < ? AND +topic_id IN "
                f"({', '.join(str(int(key)) for key in wanted)}) ORDER BY rowid DESC LIMIT 1"
            )
            if (hit := database.execute(query, (start, end)).fetchone()) is None:
                break
            end, statics = hit[0], statics + (hit[1] in static)
            rows.append(end)
            search.found.add(self._channels[hit[1]].topic)
        return rows
