"""Reads a file of reviews."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Review
from backtrail.recordings import dates, numerals, times
from backtrail.recordings.tables import cells, names
from backtrail.recordings.tables.sheets import Sheet, read_sheet
from backtrail.recordings.tables.text import quote
from backtrail.recordings.times import Moment

_TEXTS = {"incidentid": "id", "incident": "id", "id": "id", "robotid": "robot", "robot": "robot", "notes": "note"}
_TEXTS |= {name: name for name in ("verdict", "topic", "reviewer", "note")} | {"outsidesoftware": "outside"}
# By a name less its unit.
_TIMES = {f"{meaning}{suffix}": meaning for meaning in ("outcome", "start", "end") for suffix in ("", "time")}
_VERDICTS = {"confirm": "confirmed", "exclude": "excluded", "outsidesoftware": "outside", "": "confirmed"}
_VERDICTS |= {"outsidethesoftware": "outside"} | {word: word for word in ("confirmed", "excluded", "outside")}
# A shorter start of an id could be a row's number, and would match some incident by chance.
_ID = re.compile(r"[0-9a-f]{8,20}")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Row:
    line: int
    review: Review
    """Its span is unset, as that takes the incident. Its `incident_id` may be the start of one, or empty."""
    robot_id: str
    outcome: Moment | None
    start: Moment | None
    end: Moment | None


def read_reviews(path: Path, zone: str | None) -> tuple[list[Row], list[str]]:
    """The rows, and the names of the columns that were ignored. `zone` is for clock times that have none."""
    sheet = read_sheet(path, lambda name: _meaning(name) in ("id", "outcome"), "reviews", null="null")
    if not sheet.records:
        raise InputError(f"{path} holds no review. Give a row for each, below a header.")
    reader = _Reader(sheet, zone)
    return [reader.row(line, record) for line, record in sheet.records], reader.ignored


def _meaning(name: str) -> str | None:
    stem, unit_ns = names.split_unit(name)
    if stem == "time":
        # The contract's own name for a span's start. A bare `time` could be any of the three.
        return "start" if unit_ns == 1 else None
    return _TEXTS.get(names.key(name)) or _TIMES.get(stem)


class _Reader:
    def __init__(self, sheet: Sheet, zone: str | None) -> None:
        self._sheet, self._zone = sheet, zone
        self._columns: dict[str, list[str]] = {}
        self.ignored: list[str] = []
        has_own_id = any(names.key(name) == "incidentid" for name in sheet.columns)
        for name in sheet.columns:
            if (meaning := _meaning(name)) and not (has_own_id and names.key(name) == "id"):
                self._columns.setdefault(meaning, []).append(name)
            elif not (sheet.csv and name in sheet.csv.unnamed):
                self.ignored.append(name)
        self._check_columns()
        timing = [name for meaning in ("outcome", "start", "end") for name in self._columns.get(meaning, ())]
        self._numbers, self._day_first = sheet.numbers(timing), sheet.day_first(timing)

    def _check_columns(self) -> None:
        sheet = self._sheet
        for written in filter(_meaning, sheet.csv.repeated.values() if sheet.csv else ()):
            raise InputError(f"{sheet.path}: more than one column is named {quote(written)}. Remove one.")
        for name in self.ignored:
            # To ignore one of these would change what a row says.
            near = difflib.get_close_matches(names.split_unit(name)[0], ("verdict", "topic", "start", "end"), 1, 0.8)
            if near and near[0] not in self._columns:
                raise InputError(
                    f"{sheet.path}: column {quote(name)} is not known. Name it {near[0]!r} if it is that, "
                    "or give it a name unlike that to have it ignored."
                )
        for needed, words in (({"id", "outcome"}, "incident_id or outcome_time"), ({"verdict", "topic"}, "topic")):
            if not needed & self._columns.keys():
                raise InputError(
                    f"{sheet.path} has no {words} column; its columns are {', '.join(map(quote, sheet.columns[:40]))}. "
                    "A file of reviews needs a header such as: incident_id, verdict, topic, start."
                )

    def row(self, line: int, record: Mapping[str, str]) -> Row:
        try:
            review = self._review(record)
            outcome = self._moment(record, "outcome")
            if outcome and outcome.form not in ("unix", "recording_clock"):
                raise ValueError(
                    f"the outcome's time {quote(outcome.text)} has no date; give one, or use outcome_ns or incident_id"
                )
            given_id = self._cell(record, "id")[1]
            if _ID.fullmatch(given_id.lower()):
                review.incident_id = given_id.lower()
            elif not outcome:
                found = f"{quote(given_id)} is no incident's id" if given_id else "it names no incident"
                raise ValueError(f"{found}; give at least 8 characters of one, or the outcome's time")
            start, end = (self._moment(record, edge) if review.topic else None for edge in ("start", "end"))
            if review.topic and not start:
                raise ValueError(f"it does not say when {quote(review.topic)} went wrong; give a start, such as -1.5s")
            return Row(line, review, self._cell(record, "robot")[1], outcome, start, end)
        except ValueError as error:
            raise InputError(f"{self._sheet.path}, line {line}: {error}.") from None

    def _review(self, record: Mapping[str, str]) -> Review:
        word, topic, outside, reviewer, note = (
            self._cell(record, meaning)[1] for meaning in ("verdict", "topic", "outside", "reviewer", "note")
        )
        verdict = _VERDICTS.get(names.key(word).removeprefix("status")) if names.key(word) or not word else None
        if verdict is None:
            raise ValueError(f"{quote(word)} is no verdict; give confirmed, outside or excluded")
        if verdict == "excluded":
            return Review(verdict=STATUS_EXCLUDED, reviewer=reviewer, note=note)
        is_null = any(record.get(name, "").lower() == "null" for name in self._columns.get("topic", ()))
        is_outside = verdict == "outside" or outside.lower() in ("true", "1", "yes") or (is_null and not topic)
        if is_outside == bool(topic):
            raise ValueError(
                f"it names both {quote(topic)} and a cause outside the software; keep one"
                if topic
                else "it names no cause; give a topic and a start, or the verdict outside or excluded"
            )
        return Review(verdict=STATUS_CONFIRMED, topic=topic, outside_software=is_outside, reviewer=reviewer, note=note)

    def _cell(self, record: Mapping[str, str], meaning: str) -> tuple[str, str]:
        """Its column and its text, both empty when the row has none."""
        texts = ((name, _COLOUR.sub("", record.get(name, ""))) for name in self._columns.get(meaning, ()))
        blank = ("",) if meaning == "note" else ("", "-", "\u2013", "\u2014")
        filled = [(name, text) for name, text in texts if text.lower() not in cells.MISSING and text not in blank]
        if len({text for _, text in filled}) > 1:
            raise ValueError(f"{quote(filled[0][0])} and {quote(filled[1][0])} disagree; keep one of them")
        return filled[0] if filled else ("", "")

    def _moment(self, record: Mapping[str, str], meaning: str) -> Moment | None:
        name, text = self._cell(record, meaning)
        if not text:
            return None
        unit_ns = self._sheet.unit_ns(name)
        number = "" if numerals.is_rounded_stamp(text) or text[0] == "+" else self._numbers[name].number(text)
        zone = "UTC" if "utc" in names.words(name) else self._zone
        try:
            if back := times.counted_back(number or text, unit_ns or dates.SECOND_NS):
                return back
            if number and unit_ns == 1:
                return Moment(text, "recording_clock", times.duration_of(number, 1))
            return times.moment_of(number or text, zone, self._day_first, unit_ns)
        except ValueError as error:
            raise ValueError(f"the time {quote(text)} in column {quote(name)} cannot be read: {error}") from None
