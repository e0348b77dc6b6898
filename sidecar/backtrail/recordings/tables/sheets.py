"""A small CSV or JSON Lines file that a person keeps, read whole. No row of it may be lost."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.recordings import dates, numerals
from backtrail.recordings.tables import cells, names, objects
from backtrail.recordings.tables.delimited import Delimited
from backtrail.recordings.tables.text import Remarks, Text

MAX_ROWS = 100_000

Record = tuple[int, dict[str, str]]
"""Its line, and its cells by column."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[str]
    records: list[Record]
    csv: Delimited | None = None

    def unit_ns(self, name: str) -> int | None:
        return names.split_unit(name)[1] or (self.csv.units_ns.get(name) if self.csv else None)

    def numbers(self, numeric: Collection[str]) -> dict[str, cells.Column]:
        """How each of these columns writes its numbers."""
        delimiter, found = self.csv.delimiter if self.csv else ",", {}
        for name in (name for name in self.columns if name in numeric):
            filled = [(line, row[name]) for line, row in self.records if any(numerals.readings(row.get(name, "")))]
            found[name] = column = cells.Column(name)
            column.survey([cell for _, cell in filled], [line for line, _ in filled], delimiter)
        cells.settle(self.path, found.values(), delimiter)
        return found

    def day_first(self, timing: Collection[str]) -> bool | None:
        """None where the dates of these columns do not settle it."""
        orders = dates.day_orders(record.get(name, "") for _, record in self.records for name in timing)
        return orders.pop() if len(orders) == 1 else None


def read_sheet(path: Path, marks_header: Callable[[str], bool], noun: str, *, null: str = "") -> Sheet:
    """`noun` is what the rows are, for errors. `null` is the text that JSON's null becomes."""
    text, remarks = Text(path), Remarks(path)
    if not objects.is_json(text):
        file = Delimited(text, marks_header)
        found = ((line, dict(zip(file.names, row, strict=True))) for line, row in file.rows(remarks, pad=True))
        return Sheet(path, file.names, _all(path, found, remarks, noun), file)
    found = ((line, _texts(members, null)) for line, members, _ in objects.objects(text, remarks))
    records = _all(path, found, remarks, noun)
    columns = list(dict.fromkeys(name for _, record in records for name in record))
    if len(columns) > names.MAX_COLUMNS:
        raise InputError(f"{path} has more than {names.MAX_COLUMNS:,} different keys. Leave some out.")
    return Sheet(path, columns, records)


def _texts(members: Mapping[str, object], null: str) -> dict[str, str]:
    flat = objects.flatten(members)
    if isinstance(position := flat.get("position"), list):
        flat |= dict(zip("xyz", position, strict=False))
    texts = {name: null if value is None else str(value).strip() for name, value in flat.items()}
    return {name: unicodedata.normalize("NFC", text.encode(errors="replace").decode()) for name, text in texts.items()}


def _all(path: Path, found: Iterable[Record], remarks: Remarks, noun: str) -> list[Record]:
    records = list(islice(found, MAX_ROWS + 1))
    if remarks.lost:
        raise InputError(f"{path}, {remarks.first_loss()}. Correct or remove that row.")
    if len(records) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} {noun}. Split it.")
    return records
