"""Reads a file of outcomes that were reported from outside the recording."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.model.kinds import BUILT_IN, normal_kind
from backtrail.model.v1.incident_pb2 import ReportedOutcome
from backtrail.recordings import dates, numerals, times
from backtrail.recordings.tables import cells, clock, names
from backtrail.recordings.tables.delimited import Delimited
from backtrail.recordings.tables.names import TimeColumn
from backtrail.recordings.tables.sheets import Sheet, read_sheet
from backtrail.recordings.tables.text import quote
from backtrail.recordings.times import Moment

_IDS = ("decision_id", "tenant_id", "robot_id", "boot_id", "episode")
_FIELDS = ("kind", "note", "window", "x", "y", "z", "recording", "zone", *_IDS)
_COLUMNS = {name.replace("_", ""): name for name in _FIELDS}
_COLUMNS |= {"outcomekind": "kind", "notes": "note", "timezone": "zone", "tz": "zone"}
_COLUMNS |= {"episodeid": "episode", "episodeindex": "episode"}
_COLUMNS |= {spelling.format(axis): axis for axis in "xyz" for spelling in ("{}m", "position{}")}


@dataclass(frozen=True)
class Row:
    line: int
    moment: Moment
    outcome: ReportedOutcome
    """Its `time_ns` is unset: that takes `moment` and a recording."""
    recording: str
    """The name of the file or folder that the row belongs to; empty for any."""


def read_outcomes(path: Path, zone: str | None) -> list[Row]:
    """`zone` applies to clock times that have none in their text or their row."""
    sheet = read_sheet(path, _is_time, "outcomes")
    if not (sheet.records or sheet.csv):
        return []
    reader = _Reader(sheet, zone)
    return [reader.row(line, record) for line, record in sheet.records]


def _is_offset(name: str) -> bool:
    return names.split_unit(name)[0] == "offset" and "utc" not in name.lower()


def _is_time(name: str) -> bool:
    return _is_offset(name) or names.time_rank(name) is not None


def _field_of(name: str) -> str | None:
    return "window" if names.split_unit(name)[0] == "window" else _COLUMNS.get(names.key(name))


def _near_miss(name: str) -> str | None:
    key = names.key(name)
    if re.fullmatch(r"[xyz](?:mm|cm|km|in|ft)", key):
        return key[0]
    known = _COLUMNS | {"time": "time", "timestamp": "timestamp", "offset": "offset"}
    swapped = [other for other in known if len(other) > 3 and sorted(other) == sorted(key) and other[0] == key[0]]
    near = swapped or difflib.get_close_matches(key, [other for other in known if len(other) > 3], 1, 0.82)
    return known[near[0]] if near else None


class _Reader:
    def __init__(self, sheet: Sheet, zone: str | None) -> None:
        """Finds each column's meaning, and how the file writes numbers and dates."""
        self.path, self.zone, self._unit_ns, columns = sheet.path, zone, sheet.unit_ns, sheet.columns
        self._fields: dict[str, list[str]] = {}
        if sheet.csv:
            self._check_layout(sheet.csv)
        offsets = [TimeColumn((name,), 1, names.split_unit(name)[1]) for name in columns if _is_offset(name)]
        self._times = sorted(names.time_columns(columns) + offsets, key=lambda column: column.rank)
        timing = {name for column in self._times for name in column.names}
        for name in columns:
            if meaning := _field_of(name):
                self._fields.setdefault(meaning, []).append(name)
            elif name not in timing and (near := _near_miss(name)):
                unit = ", in metres" if near in "xyz" else ""
                raise InputError(
                    f"{self.path}: column {quote(name)} is not known. Name it {near!r} if it is that{unit}, "
                    "or give it a name unlike that to have it ignored."
                )
        for needed, present in (("time", self._times), ("kind", "kind" in self._fields)):
            if not present:
                raise InputError(
                    f"{self.path} has no {needed!r} column; its columns are {', '.join(map(quote, columns[:40]))}. "
                    "A file of outcomes needs a header with at least time and kind."
                )
        numeric = timing.union(*(self._fields.get(name, ()) for name in ("window", "x", "y", "z")))
        self._numbers, self._day_first = sheet.numbers(numeric), sheet.day_first(timing)

    def _check_layout(self, file: Delimited) -> None:
        """What a recording only warns of could drop or change an outcome here."""
        for written in file.repeated.values():
            if _field_of(written) or _is_time(written):
                raise InputError(f"{self.path}: more than one column is named {quote(written)}. Remove one.")
        for name, unit in file.units.items():
            if _field_of(name) in ("x", "y", "z") and names.key(unit) in ("mm", "cm", "km", "in", "ft"):
                raise InputError(f"{self.path}: column {quote(name)} is in {unit}. Give it in metres.")
        for line, row in file.titles if any(map(_is_time, file.names)) else ():
            if any(normal_kind(cell) in BUILT_IN for cell in row) and any(cell[:1].isdigit() for cell in row):
                raise InputError(f"{self.path}, line {line}: an outcome stands above the header. Move it below.")

    def row(self, line: int, record: Mapping[str, str]) -> Row:
        try:
            values = {meaning: self._sole(record, columns) for meaning, columns in self._fields.items()}
            texts = {meaning: text for meaning, (_, text) in values.items()}
            if not texts["kind"]:
                raise ValueError("it has no kind; give one such as e_stop or collision")
            kind = re.sub(r"\x1b\[[\d;]*m", "", texts["kind"]).strip()  # less a terminal's colours
            outcome = ReportedOutcome(kind=normal_kind(kind), note=texts.get("note", ""))
            for name in _IDS:
                setattr(outcome, name, _id(name, texts.get(name, "")))
            outcome.position.extend(self._position([values.get(axis, ("", "")) for axis in "xyz"]))
            if texts.get("window"):
                outcome.window_ns = self._window_ns(*values["window"])
            return Row(line, self._moment(record, texts.get("zone") or self.zone), outcome, texts.get("recording", ""))
        except ValueError as error:
            raise InputError(f"{self.path}, line {line}: {error}.") from None

    @staticmethod
    def _sole(record: Mapping[str, str], columns: Sequence[str]) -> tuple[str, str]:
        filled = [(name, record[name]) for name in columns if record.get(name, "").lower() not in cells.MISSING]
        if len({text for _, text in filled}) > 1:
            raise ValueError(f"{quote(filled[0][0])} and {quote(filled[1][0])} disagree; keep one of them")
        return filled[0] if filled else ("", "")

    def _position(self, axes: Sequence[tuple[str, str]]) -> list[float]:
        given = [(name, text) for name, text in axes if text]
        if given and not (axes[0][1] and axes[1][1]):
            lacking = "y" if axes[0][1] else "x"
            raise ValueError(f"the position has no number for {lacking}; give both x and y, or neither")
        numbers = [self._numbers[name].number(text) for name, text in given]
        for (name, text), number in zip(given, numbers, strict=True):
            if not number or numerals.LARGEST in number:
                raise ValueError(f"{quote(text)} in column {quote(name)} is not a number; give metres, such as 1.5")
        return [float(number) for number in numbers]

    def _window_ns(self, name: str, text: str) -> int:
        try:
            number = self._numbers[name].number(text)
            if window_ns := times.duration_of(number or text, self._unit_ns(name) or dates.SECOND_NS):
                return window_ns
            raise ValueError("it is zero; leave it empty for the default")
        except ValueError as error:
            raise ValueError(f"the window {quote(text)} cannot be read: {error}") from None

    def _moment(self, record: Mapping[str, str], zone: str | None) -> Moment:
        found: list[tuple[TimeColumn, Moment]] = []
        for column in self._times:
            halves = [record.get(name, "") for name in column.names]
            if not all(halves) and column.pair != "sec_nanosec":
                continue
            if column.pair == "date_time" and not re.fullmatch(r"\d{1,2}(?::\d\d.*| ?[ap]\.?m.*)", halves[1], re.I):
                continue
            text = clock.joined(column, [[half] for half in halves])[0]
            if not text or (found and column.rank > found[0][0].rank):
                continue
            try:
                found.append((column, self._read_time(column, text, zone)))
            except ValueError as error:
                raise ValueError(f"the time {quote(text)} cannot be read: {error}") from None
        if not found:
            raise ValueError("it has no time; give one, or remove the row")
        (first, moment), *others = found
        for column, other in others:
            if other.ns != moment.ns or (other.form == "offset") != (moment.form == "offset"):
                raise ValueError(f"{quote(str(first))} and {quote(str(column))} both give a time; keep one of them")
        return moment

    def _read_time(self, column: TimeColumn, text: str, zone: str | None) -> Moment:
        name = column.names[0]
        unit_ns = column.unit_ns or self._unit_ns(name)
        number = "" if column.pair or numerals.is_rounded_stamp(text) else self._numbers[name].number(text)
        if _is_offset(name):
            return Moment(text, "offset", times.duration_of(number or text, unit_ns or dates.SECOND_NS))
        if number and names.key(name) == "timens":
            return Moment(text, "recording_clock", times.duration_of(number, 1))
        if number and not unit_ns and text[0] != "+" and dates.SERIAL_DAYS[0] <= float(number) < dates.SERIAL_DAYS[1]:
            wall = datetime(1970, 1, 1) + timedelta(microseconds=dates.serial_wall_ns(number) // 1000)
            if column.says_date:
                return times.moment_of(wall.isoformat(), zone)
            if len(number.partition(".")[2]) > 3:
                raise ValueError(
                    f"it could be seconds from the start or a spreadsheet's date ({wall}); "
                    "name the column offset or datetime"
                )
        if "utc" in names.words(column.names[-1]):
            zone = "UTC"
        return times.moment_of(text if text[0] == "+" else number or text, zone, self._day_first, unit_ns)


def _id(name: str, text: str) -> str:
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", text):
        raise ValueError(f"a spreadsheet has rounded the {name} to {text}; give all of its digits")
    # pandas writes 17.0 in a column of whole numbers that has gaps.
    return re.sub(r"^(\d+)\.0$", r"\1", text)
