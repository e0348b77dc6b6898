"""Writing rows, each under a change number of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from backtrail.store.tables import counter

Values = Mapping[str, Any]


class Changes:
    """The writes of one transaction. Make it before reading the rows that will be changed."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # The row's lock makes writers take turns, so numbers become visible in order and a cursor misses none.
        self.last: int = connection.execute(select(counter.c.change).with_for_update()).scalar_one()
        self.first = self.last
        """The last number given out before this transaction."""

    def insert(self, table: Table, rows: Sequence[Values]) -> None:
        if rows:
            self.connection.execute(table.insert(), self._numbered(rows))

    def update(self, table: Table, rows: Sequence[Values]) -> None:
        """Each row holds its primary key and the columns to set, which are the same in all."""
        if not rows:
            return
        key = [column.name for column in table.primary_key]
        numbered = self._numbered(rows)
        for row in numbered:
            for name in key:
                row[f"key_{name}"] = row.pop(name)
        matches = (table.c[name] == bindparam(f"key_{name}") for name in key)
        self.connection.execute(table.update().where(*matches), numbered)

    def _numbered(self, rows: Sequence[Values]) -> list[dict[str, Any]]:
        numbered = [{**row, "change": number} for number, row in enumerate(rows, self.last + 1)]
        self.last += len(rows)
        self.connection.execute(counter.update(), {"change": self.last})
        return numbered
