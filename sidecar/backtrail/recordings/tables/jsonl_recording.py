"""A JSON Lines file as a recording. An object is passed on as written wherever it can be."""

from __future__ import annotations

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from backtrail.model.errors import InputError
from backtrail.recordings.pieces import ReadOptions, Source
from backtrail.recordings.tables import cells, clock, names, objects, source
from backtrail.recordings.tables.objects import Object
from backtrail.recordings.tables.text import Remarks, Text, quote


def _finite(token: str) -> float | None:
    value = float(token)
    return None if math.isnan(value) else max(-sys.float_info.max, min(value, sys.float_info.max))


_DECODER = json.JSONDecoder(parse_constant=_finite)
_CLAMPING_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)
_HUGE = re.compile(r"[eE]\+?\d{3}")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,19})(?:\.\d{1,40})?(?:[eE][-+]?\d\d?)?", re.ASCII)


def _strings(members: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    for name, value in members.items():
        if isinstance(value, dict):
            yield from _strings(value, (*path, name))
        elif isinstance(value, str):
            yield (*path, name), value


def _unquote(members: Any, path: tuple[str, ...]) -> None:
    for name in path[:-1]:
        members = members.get(name) if isinstance(members, dict) else None
    if isinstance(members, dict) and isinstance(text := members.get(path[-1]), str):
        if _NUMBER.fullmatch(text):
            members[path[-1]] = json.loads(text)
        elif text.lower() in cells.MISSING:
            members[path[-1]] = None


def open_jsonl(path: Path, options: ReadOptions) -> Source:
    return _Recording(Text(path)).survey(options.clock_column).source()


class _Recording:
    def __init__(self, text: Text) -> None:
        self._text, self._path = text, text.path
        self._default_topic = source.default_topic(text.path)
        self._ids: dict[str, int] = {}
        self._keys: set[str] = set()
        self._topic_keys: list[str] = []
        self._renames = False
        self._quoted: list[tuple[str, ...]] = []
        """The paths of the members whose numbers stand in quotes."""

    def _chunks(self, remarks: Remarks) -> Iterator[list[Object]]:
        return source.chunks(objects.objects(self._text, remarks), self._text)

    def _topic(self, members: dict[str, Any]) -> str:
        for key in self._topic_keys:
            if (topic := members.get(key)) is not None:
                return str(topic).strip().encode(errors="replace").decode() or self._default_topic
        return self._default_topic

    def _times(self, chunk: Sequence[Object]) -> tuple[Sequence[str], list[int]]:
        column = self._clock.column
        halves = [[objects.cell(members, name) for _, members, _ in chunk] for name in column.names]
        return clock.joined(column, halves), [line for line, _, _ in chunk]

    def survey(self, clock_column: str | None) -> source.Table:
        remarks, rows = Remarks(self._path), 0
        first = next(source.chunks(islice(objects.objects(self._text, remarks), clock.SAMPLE_ROWS), self._text), [])
        if not first:
            return source.Table(self._text, "jsonl", 0, [], None, remarks, self._read)
        columns = list(dict.fromkeys(name for _, members, _ in first for name in objects.flatten(members)))
        self._clock = clock.choose(
            self._path, columns, lambda name: [objects.cell(members, name) for _, members, _ in first], clock_column
        )
        for chunk in self._chunks(remarks):
            rows += len(chunk)
            self._clock.survey(*self._times(chunk))
            self._note_keys(chunk)
            for _, members, _ in chunk:
                self._ids.setdefault(self._topic(members), len(self._ids) + 1)
            source.check_topics(self._path, len(self._ids))
        cells.settle(self._path, [self._clock.numbers], ",")
        self._clock.settle(remarks)
        self._find_quoted_numbers(first, remarks)
        bookkeeping = source.bookkeeping(self._clock, columns)
        channels = [source.channel(id_, topic, {"type": "object"}, bookkeeping) for topic, id_ in self._ids.items()]
        return source.Table(self._text, "jsonl", rows, channels, self._clock, remarks, self._read)

    def _note_keys(self, chunk: Sequence[Object]) -> None:
        new = sorted(set[str]().union(*(members for _, members, _ in chunk)) - self._keys)
        self._keys.update(new)
        if len(self._keys) > names.MAX_COLUMNS:
            raise InputError(f"{self._path} has more than {names.MAX_COLUMNS:,} different keys. Leave some out.")
        self._topic_keys += [key for key in new if source.topic_column([key])]
        self._renames |= any("." in key or key != key.strip() for key in new)

    def _find_quoted_numbers(self, first: Sequence[Object], remarks: Remarks) -> None:
        numeric: dict[tuple[str, ...], bool] = {}
        for _, _, written in first:
            for path, text in _strings(_DECODER.decode(written)):
                if text.lower() not in cells.MISSING:
                    numeric[path] = numeric.get(path, True) and _NUMBER.fullmatch(text) is not None
        kept = {*self._clock.column.names, *self._topic_keys}
        self._quoted = [
            path for path in numeric if numeric[path] and ".".join(path) not in kept and not names.is_id(path[-1])
        ]
        if self._quoted:
            listed = ", ".join(quote(".".join(path)) for path in self._quoted[:10])
            remarks.warn(f"numbers in quotes were read as numbers, as in {listed}.")

    def _payload(self, written: str) -> str:
        huge = _HUGE.search(written)
        beyond_json = huge or "NaN" in written or "Infinity" in written or "\\ud" in written
        if beyond_json or self._topic_keys or self._renames or self._quoted:
            members = (_CLAMPING_DECODER if huge else _DECODER).decode(written)
            for path in self._quoted:
                _unquote(members, path)
            if self._topic_keys:
                members = {key: value for key, value in members.items() if value is not None}
                for key in self._topic_keys:
                    members.pop(key, None)
            if self._renames:
                members = names.nest({key.strip(): value for key, value in members.items()})
            written = _ENCODER.encode(members)
        return written if written.isascii() else unicodedata.normalize("NFC", written)

    def _read(self, remarks: Remarks) -> Iterator[source.Messages]:
        for chunk in self._chunks(remarks):
            channels = [self._ids.get(self._topic(members), 0) for _, members, _ in chunk]
            if 0 in channels:
                raise source.changed(self._path)
            times_ns = self._clock.times_ns(*self._times(chunk), remarks)
            yield source.Messages(channels, times_ns, [self._payload(written) for _, _, written in chunk])
