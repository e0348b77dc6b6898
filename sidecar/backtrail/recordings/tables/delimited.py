"""Finds the delimiter and the header of a CSV file, and gives its rows as text."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from backtrail.model.errors import InputError
from backtrail.recordings import numerals
from backtrail.recordings.tables import names
from backtrail.recordings.tables.cells import MISSING
from backtrail.recordings.tables.text import Remarks, Text
from backtrail.recordings.times import UNITS_NS

HEADER_WITHIN_LINES = 200
MAX_LINES_IN_ROW = 200

Row = tuple[int, list[str]]
"""The line on which it starts, and its trimmed cells."""

_VALUE = re.compile(r"[-+\u2212(]?[.,]?\d|.*\d:\d\d")
_COMMENT = re.compile(r"#|//|```")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|average:?|mean:?", re.IGNORECASE)
_UNIT = re.compile(r"[\[(].*[\])]|m|mm|cm|kg|rad|deg|°C?|%|V|A|N|Nm|Hz|\w{1,3}/[sh]\S{0,2}|[Uu]nits?")
_TIME_FORMAT = re.compile(r"utc|iso|iso8601|units?|(?:yy|dd|hh|mm)[ymdhstz]+|float\d*|u?int\d*|double")


def _split(lines: Iterable[str], delimiter: str, lose: Callable[[int, str], None]) -> Iterator[Row]:
    """An unclosed quote costs its own line, and not those that follow."""
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()
    while entry := ahead.popleft() if ahead else next(numbered, None):
        number, line = entry
        if "\0" in line:
            if line[0] == "\0":
                lose(number, "it is filled with zero bytes, as after a loss of power")
                continue
            line = line.replace("\0", " ")
        if not line.isascii():
            line = unicodedata.normalize("NFC", line)
        if '"' not in line:
            cells = line.split(delimiter)
            if " " not in line and line.isprintable():  # nothing to trim
                yield number, cells
                continue
        elif line.startswith("# "):
            cells = line.replace('"', "").split(delimiter)
        else:
            try:
                cells = _split_quoted(line, delimiter, ahead, numbered)
            except csv.Error as error:
                too_large = "limit" in str(error)
                limit = f"a quoted cell is longer than {csv.field_size_limit():,} characters"
                lose(number, limit if too_large else "a quote is never closed")
                continue
        yield number, list(map(str.strip, cells))


def _split_quoted(
    line: str, delimiter: str, ahead: deque[tuple[int, str]], numbered: Iterator[tuple[int, str]]
) -> list[str]:
    reader = csv.reader((line, ""), delimiter=delimiter, skipinitialspace=True)
    cells = next(reader)
    if reader.line_num == 1:
        return cells

    def lines() -> Iterator[str]:
        yield line + "\n"
        for position in range(MAX_LINES_IN_ROW):
            if position == len(ahead):
                ahead.extend(islice(numbered, 1))
            if position < len(ahead):
                yield unicodedata.normalize("NFC", ahead[position][1].replace("\0", " ")) + "\n"

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    cells = next(reader)
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells


def _is_units(cells: Sequence[str], time_index: int) -> bool:
    if time_index >= len(cells) or any(numerals.readings(cell).point not in ("", "1") for cell in cells):
        return False
    unit = names.key(cells[time_index])
    if not unit:
        filled = [cell for cell in cells if cell]
        return any(map(_UNIT.fullmatch, filled)) or (bool(filled) and all(cell in ("-", "\u2013") for cell in filled))
    return unit in UNITS_NS or _TIME_FORMAT.fullmatch(unit) is not None


@dataclass
class _Header:
    delimiter: str
    line: int
    cells: list[str]
    time_index: int | None
    commented: bool
    has_data: bool = False

    @property
    def words(self) -> int:
        return len({cell for cell in self.cells if cell and not _VALUE.match(cell)})


def _find_header(lines: Sequence[str], delimiter: str, is_time: Callable[[str], bool]) -> _Header | None:
    """The fullest row that names a time and comes before the first value of that time."""
    best: _Header | None = None
    for line, cells in _split(lines, delimiter, lambda *_: None):
        if best and best.time_index is not None:
            if len(cells) > best.time_index and _VALUE.match(cells[best.time_index]) and not _COMMENT.match(cells[0]):
                best.has_data = len(cells) >= best.words
                if best.has_data:
                    break
            if _is_units(cells, best.time_index):
                continue
        commented = cells[0].startswith("#") and cells[0] != "#"
        if commented:  # numpy and several data sets write the header as a comment
            cells[0] = cells[0].lstrip("# ")
        named = (i for i, cell in enumerate(cells[: names.MAX_COLUMNS]) if not _VALUE.match(cell) and is_time(cell))
        row = _Header(delimiter, line, cells, next(named, None), commented)
        if not any(cells):
            continue
        if best is None or best.time_index is None:
            if best is None or row.time_index is not None or row.words > best.words:
                best = row
        elif row.time_index is not None and _fullness(row) >= _fullness(best):
            best = row
    return best


def _fullness(header: _Header) -> tuple[bool, int]:
    return not header.commented and header.words > 1, header.words


class Delimited:
    """`is_time` tells the name of a time column, by which the header is known from the titles above it."""

    def __init__(self, text: Text, is_time: Callable[[str], bool]) -> None:
        self.text = text
        lines, size = [], 0
        for line in islice(text.lines(Remarks(text.path)), HEADER_WITHIN_LINES):
            lines.append(line)
            if (size := size + len(line)) > 1 << 20:
                break
        stated = re.match(r'"?sep=(.)', text.head, re.IGNORECASE)
        delimiters = stated[1] if stated and stated[1] not in '"\r\0' else ",;\t|"
        found = [header for delimiter in delimiters if (header := _find_header(lines, delimiter, is_time))]
        if not found:
            raise InputError(f"{text.path} has no header. Start it with a row of column names.")
        header = max(found, key=lambda one: (one.time_index is not None, one.has_data, one.words, len(one.cells)))
        if len(header.cells) > names.MAX_COLUMNS:
            raise InputError(f"{text.path} has more than {names.MAX_COLUMNS:,} columns. Leave some out.")
        self._header = header
        self._time_index = header.time_index or 0
        self.delimiter = header.delimiter
        self.header_line = header.line
        self.names = _distinct(header.cells)
        self.unnamed = {name for name, cell in zip(self.names, header.cells, strict=True) if not cell}
        self.repeated = {name: cell for name, cell in zip(self.names, header.cells, strict=True) if name != cell != ""}
        """The name as written, for each column that needed a number to tell it from an earlier one."""
        rows = [row for row in _split(lines, self.delimiter, lambda *_: None) if any(row[1])]
        self.titles = [
            (line, cells)
            for line, cells in rows
            if line < header.line and not re.match(r"#|//|```|sep=", cells[0], re.IGNORECASE)
        ]
        below = next((row for row in rows if row[0] > header.line), (0, []))
        self._units_line, units = below if _is_units(below[1], self._time_index) else (0, [])
        self._units = units
        self.units_ns = {name: UNITS_NS.get(names.key(unit)) for name, unit in zip(self.names, units, strict=False)}
        """What a row of units says, for the columns that it gives a unit of time."""
        self.units = dict(zip(self.names, units, strict=False))

    def rows(self, remarks: Remarks, pad: bool = False) -> Iterator[Row]:
        """Each has a cell for every name. With `pad`, a row may leave out its last cells."""
        if self.titles:
            remarks.warn(f"the header is on line {self.header_line}; the text above it was skipped.")
        if self._units_line:
            remarks.warn(f"line {self._units_line} was read as a row of units.")
        for name, written in self.repeated.items():
            remarks.warn(f"more than one column is named {written!r}; a later one is the field {name!r}.", "repeats")
        width, time_index, header_line = len(self.names), self._time_index, self.header_line
        named_width = max(index for index, cell in enumerate(self._header.cells) if cell) + 1

        def lose(line: int, cause: str) -> None:
            if line > header_line:
                remarks.lose(line, cause)

        for line, cells in _split(self.text.lines(remarks), self.delimiter, lose):
            if line <= header_line:
                continue
            if len(cells) == width and cells[time_index][:1].isdigit() and cells[0][:1] not in "#/":
                yield line, cells
            elif not self._is_furniture(line, cells, remarks):
                if any(cells[width:]) or (len(cells) < named_width and not pad):
                    advice = "; put quotes around a cell that holds the delimiter" if len(cells) > width else ""
                    count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                    lose(line, f"it has {count} where the header has {named_width}{advice}")
                else:
                    yield line, (cells + [""] * width)[:width]

    def _is_furniture(self, line: int, cells: list[str], remarks: Remarks) -> bool:
        """Whether a row is blank, a comment, a total, or the header or its units again."""
        first = next((cell for cell in cells if cell), "")
        if not first or first == "\x1a" or cells == self._units:
            return True
        timed = len(cells) > self._time_index and _VALUE.match(cells[self._time_index]) is not None
        if _COMMENT.match(cells[0]) and cells[0].lower() not in MISSING and not re.fullmatch("##+", cells[0]):
            # A first cell such as "#12" or "#ff0000" may be data.
            is_data = (timed and cells[0][:2] != "# ") or (len(cells) > 1 and cells[0][1:].isdigit())
            return not (is_data and self._time_index)
        if timed:
            return False
        if _TOTAL.fullmatch(first):
            remarks.warn(f"line {line} was skipped as a row of totals.", "totals")
            return True
        filled = [cell.lower() for cell in cells if cell]
        header = [cell.lower() for cell in self._header.cells if cell]
        if filled != header and sorted(filled) == sorted(header):
            raise InputError(
                f"{self.text.path}, line {line}: the header comes again with its columns in another order. "
                "Split the file there."
            )
        return filled == header or any(cells == title for _, title in self.titles)


def _distinct(cells: Sequence[str]) -> list[str]:
    taken, seen, result = set(cells), set(), []
    for position, cell in enumerate(cells, 1):
        name = cell
        if not cell or cell in seen:
            name = f"{cell or 'column'}_{position}"
            while name in taken:
                name += "_"
        taken.add(name)
        seen.add(cell)
        result.append(name)
    return result
