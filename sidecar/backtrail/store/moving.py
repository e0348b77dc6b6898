"""Moves a workspace's SQLite store into the empty database that it has come to name, row for row."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select
from sqlalchemy.exc import DBAPIError

from backtrail.model.errors import WorkspaceError
from backtrail.store import tables
from backtrail.store.sqlite import Sqlite

MOVED = ".moved"
# A command that is only passing has let go by then.
_WAIT_S = 2.0
_ROWS = 100


def copy(file: Path, target: Connection) -> None:
    """Makes the tables too. The file must be of today's revision."""
    tables.metadata.create_all(target, checkfirst=False)
    with closing(_batches(file)) as batches:
        for table, rows in batches:
            target.execute(table.insert(), rows)


def retire(file: Path) -> None:
    """Or else it would be taken for the store again, with the tokens that have been revoked since."""
    try:
        file.replace(f"{file}{MOVED}")
    except OSError as error:
        raise WorkspaceError(
            f"{file} is now in PostgreSQL, and cannot be renamed: {error.strerror}. Move it out of the workspace."
        ) from None


def _batches(file: Path) -> Generator[tuple[Table, list[dict[str, Any]]], None, None]:
    source = Sqlite(file, _WAIT_S)
    try:
        with source.engine.connect() as connection:
            # This fails while any other process has the file open, even an idle hub, whose next rows would be lost.
            connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE").all()
            source.begin_writing(connection)
            for table in tables.metadata.sorted_tables:
                for rows in connection.execute(select(table)).partitions(_ROWS):
                    yield table, [row._asdict() for row in rows]
    except DBAPIError as error:
        if "locked" in str(error.orig):
            raise WorkspaceError(
                f"{file} cannot move to PostgreSQL while another process uses it. Stop the hub, and try again."
            ) from None
        raise source.failure(error) from error
    finally:
        source.engine.dispose()
