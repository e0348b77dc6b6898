"""Works out what a column of a CSV file holds, and writes its cells as JSON."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from json.encoder import encode_basestring
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.recordings import numerals
from backtrail.recordings.tables import names
from backtrail.recordings.tables.text import quote

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "#nv", "#n/d", "#div/0!", "#value!"}
MISSING |= {"#ref!", "#name?", "#num!", "#null!", "#wert!", "#zahl!", "#valeur!"}
_PLACEHOLDERS = {"none", "nil", "-", "--", "\u2013", "\u2014", "?"}
"""Missing among numbers, but meant as written among words."""

_TRUE = ("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина")
_FALSE = ("false", "falsch", "faux", "falso", "onwaar", "fałsz", "ложь")
_BOOLEANS = dict.fromkeys(_TRUE, "true") | dict.fromkeys(_FALSE, "false")

# Whole columns are matched at once, a cell to a line, which is many times faster than a cell at a time.
_NOT_JSON_NUMBER = re.compile(r"\n(?!(?:-?(?:0|[1-9]\d{0,39})(?:\.\d{1,40})?(?:[eE][-+]?\d\d?)?)?\n|\Z)", re.ASCII)
_EITHER_MARK = re.compile(r"\n(-?[1-9]\d{0,2}\.\d{3}(?:[eE].*)?)(?=\n)")
_ONLY_DECIMAL = re.compile(r"\.(?!\d{3}(?!\d))|\n-?(?:0|\d{4,})\.")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")


def _joined_numbers(cells: Sequence[str], mark: str) -> str | None:
    """The cells, each between line feeds, if all are empty or JSON numbers but for their decimal mark."""
    joined = "\n" + "\n".join(cells) + "\n"
    if mark == ",":
        if "." in joined:
            return None
        joined = joined.replace(",", ".")
    return None if _NOT_JSON_NUMBER.search(joined) or joined.count("\n") != len(cells) + 1 else joined


def plain_numbers(cells: Sequence[str], mark: str) -> Sequence[str] | None:
    """The cells as JSON numbers, if each is empty or needs no more than its decimal mark changed."""
    if (joined := _joined_numbers(cells, mark)) is None:
        return None
    return cells if mark == "." else joined[1:-1].split("\n")


@dataclass
class Column:
    """Is shown every cell with `survey`, then `settle`d, and can then write them."""

    name: str
    numbers: int = 0
    booleans: int = 0
    texts: int = 0
    placeholders: int = 0
    marks: Counter[str] = field(default_factory=Counter)
    """How many numbers can be read only with a decimal point, and only with a decimal comma."""
    first_text: tuple[int, str] | None = None
    first_ambiguous: tuple[int, str] | None = None
    zero_padded: bool = False
    mark: str = "."

    def survey(self, cells: Sequence[str], lines: Sequence[int], delimiter: str) -> None:
        for mark in ".,":
            if (joined := _joined_numbers(cells, mark)) is not None:
                count = len(cells) - cells.count("")
                self.numbers += count
                if "." not in joined:
                    return
                if _ONLY_DECIMAL.search(joined):
                    self.marks[mark] += count
                elif not self.first_ambiguous and (either := _EITHER_MARK.search(joined)):
                    cell = either[1].replace(".", mark)
                    self.first_ambiguous = lines[cells.index(cell)], cell
                return
        for cell, count in Counter(cells).items():
            lower = cell.lower()
            point, comma = numerals.readings(cell)
            if lower in MISSING:
                continue
            if lower in _PLACEHOLDERS:
                self.placeholders += count
            elif lower in _BOOLEANS:
                self.booleans += count
            elif not (point or comma) or (delimiter == "," and _ADDRESS.fullmatch(cell)):
                self.texts += count
                self.first_text = self.first_text or (lines[cells.index(cell)], cell)
            else:
                self.numbers += count
                self.zero_padded |= cell.isdigit() and cell != point
                if not (point and comma):
                    self.marks["." if point else ","] += count
                elif point != comma:
                    self.first_ambiguous = self.first_ambiguous or (lines[cells.index(cell)], cell)

    @property
    def is_empty(self) -> bool:
        return not (self.numbers or self.booleans or self.texts or self.placeholders)

    @property
    def is_text(self) -> bool:
        if names.is_id(self.name) and (self.texts or self.zero_padded):
            return True
        values = self.numbers + self.booleans
        return self.texts > values or (self.placeholders > 0 and not values)

    @property
    def types(self) -> list[str]:
        if self.is_text:
            return ["string"]
        counts = {"number": self.numbers, "boolean": self.booleans, "string": self.texts}
        return [name for name, count in counts.items() if count] or ["number"]

    def number(self, cell: str) -> str:
        """The cell as a JSON number; empty if it is none."""
        point, comma = numerals.readings(cell)
        return (point or comma) if self.mark == "." else (comma or point)

    def as_json(self, cells: Sequence[str]) -> Sequence[str]:
        if self.is_text:
            tokens = {cell: "null" if cell.lower() in MISSING else encode_basestring(cell) for cell in set(cells)}
        elif (numbers := plain_numbers(cells, self.mark)) is not None:
            return [number or "null" for number in numbers] if "" in numbers else numbers
        else:
            tokens = {cell: self._value(cell) for cell in set(cells)}
        return [tokens[cell] for cell in cells]

    def _value(self, cell: str) -> str:
        lower = cell.lower()
        if lower in MISSING or lower in _PLACEHOLDERS:
            return "null"
        return _BOOLEANS.get(lower) or self.number(cell) or encode_basestring(cell)


def _prevailing(marks: Counter[str]) -> str:
    return next((mark for mark, other in (".,", ",.") if marks[mark] > 4 * marks[other]), "")


def settle(path: Path, columns: Collection[Column], delimiter: str) -> None:
    """Gives each column its decimal mark: by its own numbers, else by those of the whole file."""
    of_file = _prevailing(sum((column.marks for column in columns if not column.is_text), Counter[str]()))
    for column in columns:
        column.mark = _prevailing(column.marks) or of_file
        if not column.mark and column.first_ambiguous and not column.is_text:
            line, cell = column.first_ambiguous
            # Semicolons are the sign of a locale in which 1.234 may be a thousand and more.
            if "," in cell or delimiter == ";":
                point, comma = numerals.readings(cell)
                decimal, whole = (comma, point) if "," in cell else (point, comma)
                raise InputError(
                    f"{path}, line {line}: {quote(cell)} in column {quote(column.name)} could mean {decimal} or "
                    f"{whole}, and no other number settles it. Write it as {decimal}0 or {whole}."
                )
        column.mark = column.mark or "."
