"""A CSV file as a recording. One pass surveys the columns, and each later one writes the messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from backtrail.recordings.pieces import Channel, ReadOptions, Source
from backtrail.recordings.tables import cells, clock, names, source
from backtrail.recordings.tables.delimited import Delimited, Row
from backtrail.recordings.tables.text import Remarks, Text, quote

LISTED_STRAYS = 5


def open_csv(path: Path, options: ReadOptions) -> Source:
    wanted = options.clock_column

    def is_time(name: str) -> bool:
        return names.time_rank(name) is not None or (wanted is not None and names.key(name) == names.key(wanted) != "")

    return _Recording(Delimited(Text(path), is_time), wanted).survey().source()


@dataclass
class _Topic:
    id: int
    columns: dict[str, cells.Column]
    template: str = ""
    order: Sequence[str] = ()


class _Recording:
    def __init__(self, file: Delimited, clock_column: str | None) -> None:
        self._file, self._path = file, file.text.path
        self._positions = {name: position for position, name in enumerate(file.names)}
        self._topic_column = source.topic_column(file.names)
        self._default_topic = source.default_topic(self._path)
        self._topics: dict[str, _Topic] = {}
        first = next(source.chunks(islice(file.rows(Remarks(self._path)), clock.SAMPLE_ROWS), file.text), [])

        def sample(name: str) -> list[str]:
            return [row[self._positions[name]] for _, row in first]

        self._clock = clock.choose(self._path, file.names, sample, clock_column, file.delimiter, file.units_ns)

    def _times(self, chunk: Sequence[Row]) -> tuple[Sequence[str], list[int]]:
        positions = [self._positions[name] for name in self._clock.column.names]
        halves = [[row[position] for _, row in chunk] for position in positions]
        return clock.joined(self._clock.column, halves), [line for line, _ in chunk]

    def _topic(self, name: str) -> _Topic:
        if name not in self._topics:
            source.check_topics(self._path, len(self._topics) + 1)
            self._topics[name] = _Topic(len(self._topics) + 1, {})
        return self._topics[name]

    def _by_topic(self, chunk: Sequence[Row]) -> Iterator[tuple[_Topic, Sequence[int], dict[str, Sequence[str]]]]:
        """Each topic's places in the chunk, and its cells there by column."""
        places: dict[str, list[int]] = {}
        if self._topic_column is None:
            places[self._default_topic] = list(range(len(chunk)))
        else:
            position = self._positions[self._topic_column]
            for place, (_, row) in enumerate(chunk):
                places.setdefault(row[position] or self._default_topic, []).append(place)
        for name, own in places.items():
            columns = zip(*[chunk[place][1] for place in own], strict=True)
            yield self._topic(name), own, dict(zip(self._file.names, columns, strict=True))

    def survey(self) -> source.Table:
        file, remarks, rows = self._file, Remarks(self._path), 0
        if self._topic_column is None:
            named = (name for name in file.names if name not in file.unnamed)
            self._topic(self._default_topic).columns = {name: cells.Column(name) for name in named}
        for chunk in source.chunks(file.rows(remarks), file.text):
            rows += len(chunk)
            texts, lines = self._times(chunk)
            self._clock.survey(texts, lines)
            for topic, places, columns in self._by_topic(chunk):
                own_lines = [lines[place] for place in places]
                for name, column in columns.items():
                    if name != self._topic_column and any(column):
                        topic.columns.setdefault(name, cells.Column(name)).survey(column, own_lines, file.delimiter)
        every = [column for topic in self._topics.values() for column in topic.columns.values()]
        cells.settle(self._path, [*every, self._clock.numbers], file.delimiter)
        self._clock.settle(remarks)
        self._warn_of_strays(every, remarks)
        bookkeeping = source.bookkeeping(self._clock, file.names)
        bookkeeping += file.unnamed & {file.names[0]}  # the index, as pandas writes it
        channels = [self._channel(name, topic, bookkeeping) for name, topic in self._topics.items()]
        return source.Table(file.text, "csv", rows, channels, self._clock, remarks, self._read)

    def _warn_of_strays(self, columns: Sequence[cells.Column], remarks: Remarks) -> None:
        mixed = [
            (column, column.first_text)
            for column in columns
            if column.first_text and not column.is_text and column.name not in self._clock.column.names
        ]
        for column, (line, cell) in mixed[:LISTED_STRAYS]:
            others = f" and {column.texts - 1} more" if column.texts > 1 else ""
            remarks.warn(
                f"column {quote(column.name)} holds {column.types[0]}s, except {quote(cell)} on line {line}{others}. "
                "Such cells stay text; correct or empty them if they are mistakes."
            )
        if len(mixed) > LISTED_STRAYS:
            remarks.warn(f"{len(mixed) - LISTED_STRAYS} more columns have text among their values.")

    def _channel(self, name: str, topic: _Topic, bookkeeping: Sequence[str]) -> Channel:
        fields = {}
        for field in self._file.names:
            column = topic.columns.get(field)
            if column and not (column.is_empty and self._topic_column):
                fields[field] = {"type": column.types[0] if len(column.types) == 1 else column.types}
        topic.template, topic.order = names.template(list(fields))
        return source.channel(topic.id, name, names.schema(fields), (one for one in bookkeeping if one in fields))

    def _read(self, remarks: Remarks) -> Iterator[source.Messages]:
        for chunk in source.chunks(self._file.rows(remarks), self._file.text):
            channels, payloads = [0] * len(chunk), ["{}"] * len(chunk)
            times_ns = self._clock.times_ns(*self._times(chunk), remarks)
            for topic, places, columns in self._by_topic(chunk):
                if not topic.template:
                    raise source.changed(self._path)
                values = [topic.columns[name].as_json(columns[name]) for name in topic.order]
                for place, row in zip(places, zip(*values, strict=True), strict=False):
                    channels[place], payloads[place] = topic.id, topic.template % row
            yield source.Messages(channels, times_ns, payloads)
