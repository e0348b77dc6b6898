"""The workspace's database: finding it, making it, its transactions, and its failures in a user's words.

What is particular to one kind of database is in sqlite.py and postgres.py.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError
from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError, NoResultFound
from sqlalchemy.exc import TimeoutError as NoConnectionFree

from backtrail.model import settings
from backtrail.model.errors import UnavailableError, WorkspaceError
from backtrail.model.typed_text import read_settings
from backtrail.store import links, moving, tables
from backtrail.store.changes import Changes
from backtrail.store.sqlite import DAMAGED, ELSEWHERE, Sqlite

if TYPE_CHECKING:
    from backtrail.store.postgres import Postgres

FILE_NAME = "backtrail.db"
# How long a writer waits for another. Saving 100,000 incidents takes a few seconds.
LOCK_WAIT_S = 60.0


class Database:
    """An open, up-to-date store. Threads may share it."""

    def __init__(self, folder: Path, *, create: bool, kind: Sqlite | None = None) -> None:
        self.folder = folder
        self._kind = kind or _kind_of(folder)
        try:
            self._prepare_folder(create)
            self._prepare_tables(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._kind.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. It never waits for a writer."""
        with self._connection() as connection:
            self._kind.begin_reading(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is kept only if the block ends without an error. Writers take turns."""
        with self._connection() as connection:
            self._kind.begin_writing(connection)
            yield connection
            connection.commit()

    def size_bytes(self) -> int:
        with self._connection() as connection:
            return self._kind.size_bytes(connection)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._kind.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise self._kind.failure(error) from error
        except NoConnectionFree:
            raise UnavailableError(f"The store {self._kind.name} is too busy to answer. Try again later.") from None
        except (DecodeError, NoResultFound) as error:
            raise WorkspaceError(f"The store {self._kind.name} has a damaged or missing row. {DAMAGED}") from error

    def _prepare_folder(self, create: bool) -> None:
        try:
            if self.folder.exists() and not self.folder.is_dir():
                raise WorkspaceError(f"The workspace {self.folder} is a file, not a folder. Move it, or {ELSEWHERE}.")
            if not create and not self._kind.may_exist():
                raise self._absent()
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use the workspace {self.folder}: {error.strerror}. Fix that, or {ELSEWHERE}."
            ) from error

    def _prepare_tables(self, create: bool) -> None:
        with self.reading() as connection:
            revision = self._revision(connection)
        if revision == tables.REVISIONS[-1]:
            return
        if revision is None and self._move_in():
            return
        if revision is None and not create:
            raise self._absent()
        with self._connection() as connection:
            self._kind.prepare(connection)
        with self.writing() as connection:
            # Another process may have done the work while this one waited.
            revision = self._revision(connection)
            if revision is None:
                create_tables(connection)
            elif revision != tables.REVISIONS[-1]:
                from backtrail.store.migrations import upgrade

                upgrade(connection)
                if revision == tables.REVISIONS[0]:
                    links.catch_up(Changes(connection))

    def _move_in(self) -> bool:
        """Gives an empty PostgreSQL database the workspace's earlier store, if it has one."""
        file = self.folder / FILE_NAME
        if isinstance(self._kind, Sqlite):
            return False
        with self.writing() as connection:
            # Another process may have done the work while this one waited.
            if self._revision(connection) is not None:
                return True
            if not os.path.isfile(file):  # noqa: PTH113 (Path's raises without permission)
                return False
            Database(self.folder, create=True, kind=Sqlite(file, LOCK_WAIT_S)).close()
            moving.copy(file, connection)
        moving.retire(file)
        return True

    def _revision(self, connection: Connection) -> str | None:
        """None for a database with no tables, and "" for one that is before the first migration."""
        names, name = self._kind.table_names(connection), self._kind.name
        if not names:
            return None
        if tables.version.name not in names:
            raise WorkspaceError(f"{name} is some other program's database. Move it, or {ELSEWHERE}.")
        revision: str = connection.scalar(select(tables.version.c.version_num)) or ""
        if revision and revision not in tables.REVISIONS:
            raise WorkspaceError(
                f"The store {name} was written by a newer release of Backtrail (its revision is {revision!r}; "
                f"this release knows up to {tables.REVISIONS[-1]!r}). Upgrade Backtrail, or {ELSEWHERE}."
            )
        return revision

    def _absent(self) -> WorkspaceError:
        return WorkspaceError(
            f"There is no store in {self.folder}. Run `backtrail attribute RECORDING` first, "
            "or pass --workspace with the folder that has one."
        )


def create_tables(connection: Connection) -> None:
    """Makes in an empty database what the migrations would, without the cost of importing Alembic."""
    tables.metadata.create_all(connection, checkfirst=False)
    connection.execute(tables.version.insert(), {"version_num": tables.REVISIONS[-1]})
    connection.execute(tables.counter.insert(), {"change": 0, "store_id": os.urandom(8).hex()})


def url_of(folder: Path) -> str:
    """`database` under [hub], or nothing. Other workspaces do not pay for checking their whole backtrail.toml."""
    path = folder / settings.FILE_NAME
    if not (os.path.isfile(path) and "database" in read_settings(path)):  # noqa: PTH113 (Path's raises without permission)
        return ""
    named = settings.load_settings(folder).hub.database or ""
    return named if isinstance(named, str) else named.reveal()


def _kind_of(folder: Path) -> Sqlite | Postgres:
    if url := url_of(folder):
        from backtrail.store.postgres import Postgres

        return Postgres(url, LOCK_WAIT_S)
    return Sqlite(folder / FILE_NAME, LOCK_WAIT_S)
