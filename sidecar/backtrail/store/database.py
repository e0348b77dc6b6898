"""The workspace's SQLite file: making it, its transactions, and its failures in a user's words.

Everything that is particular to SQLite is in this file.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from sqlalchemy import URL, Connection, create_engine, event, select
from sqlalchemy.exc import DBAPIError, NoResultFound, OperationalError

from backtrail.model.errors import WorkspaceError
from backtrail.store import links, tables
from backtrail.store.changes import Changes

FILE_NAME = "backtrail.db"
# How long a writer waits for another. Saving 100,000 incidents takes a few seconds.
LOCK_WAIT_S = 60.0

_ELSEWHERE = "pass --workspace with another folder"
_DAMAGED = "Restore it from a backup, or move it aside and run `backtrail attribute` again (it holds the reviews)."
# By SQLite's message, since Python 3.10 does not give its error codes.
_WAYS_OUT = {
    "locked": f"Another process is holding it. Wait for that to finish and try again, or {_ELSEWHERE}.",
    "readonly": f"It is read-only. Make the file and its folder writable, or {_ELSEWHERE}.",
    "unable to open": f"Check that you may read and write the file and its folder, or {_ELSEWHERE}.",
    "disk is full": f"Free some space and try again, or {_ELSEWHERE}.",
    "disk I/O error": f"Check that the disk is local and not full, or {_ELSEWHERE}.",
}


class Database:
    """An open, up-to-date store. Threads may share it."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self._prepare_folder(create)
        url = URL.create("sqlite", database=str(self.path.absolute()))
        # With no cap on connections, a reader never queues behind writers that are waiting for the lock.
        self._engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_S}, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)
        try:
            self._prepare_tables(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. It never waits for a writer."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is kept only if the block ends without an error."""
        with self._connection() as connection:
            # A transaction that starts as a reader fails, without waiting, if another writes first.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig)
            way_out = next((way for sign, way in _WAYS_OUT.items() if sign in cause), f"It is damaged. {_DAMAGED}")
            raise WorkspaceError(f"Cannot use the store {self.path}: {cause}. {way_out}") from error
        except (DecodeError, NoResultFound) as error:
            raise WorkspaceError(f"The store {self.path} has a damaged or missing row. {_DAMAGED}") from error

    def _prepare_folder(self, create: bool) -> None:
        try:
            if self.folder.exists() and not self.folder.is_dir():
                raise WorkspaceError(f"The workspace {self.folder} is a file, not a folder. Move it, or {_ELSEWHERE}.")
            if not create and not self.path.exists():
                raise self._absent()
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use the workspace {self.folder}: {error.strerror}. Fix that, or {_ELSEWHERE}."
            ) from error

    def _prepare_tables(self, create: bool) -> None:
        with self.reading() as connection:
            revision = self._revision(connection)
        if revision == tables.REVISIONS[-1]:
            return
        if revision is None and not create:
            raise self._absent()
        self._switch_to_wal()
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

    def _revision(self, connection: Connection) -> str | None:
        """None for a file with no tables, and "" for one that is before the first migration."""
        names = connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars().all()
        if not names:
            return None
        if tables.version.name not in names:
            raise WorkspaceError(f"{self.path} is some other program's database. Move it, or {_ELSEWHERE}.")
        revision: str = connection.scalar(select(tables.version.c.version_num)) or ""
        if revision and revision not in tables.REVISIONS:
            raise WorkspaceError(
                f"The store {self.path} was written by a newer release of Backtrail (its revision is {revision!r}; "
                f"this release knows up to {tables.REVISIONS[-1]!r}). Upgrade Backtrail, or {_ELSEWHERE}."
            )
        return revision

    def _switch_to_wal(self) -> None:
        # When two processes switch at once, SQLite refuses one of them without waiting.
        deadline = time.monotonic() + LOCK_WAIT_S
        with self._connection() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                    return
                except OperationalError as error:
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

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


def _configure(connection: Any, _record: object) -> None:
    # The driver's own BEGIN leaves out reads and CREATE, so `reading` and `writing` send theirs.
    connection.isolation_level = None
    # A failure is just when a robot loses power, so what was announced must already be on the disk.
    connection.execute("PRAGMA synchronous = FULL")
