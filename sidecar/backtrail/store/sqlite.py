"""The store as a SQLite file in the workspace."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from backtrail.model.errors import BacktrailError, WorkspaceError

ELSEWHERE = "pass --workspace with another folder"
DAMAGED = "Restore it from a backup, or move it aside and run `backtrail attribute` again (it holds the reviews)."
# By SQLite's message, since Python 3.10 does not give its error codes.
_WAYS_OUT = {
    "locked": f"Another process is holding it. Wait for that to finish and try again, or {ELSEWHERE}.",
    "readonly": f"It is read-only. Make the file and its folder writable, or {ELSEWHERE}.",
    "unable to open": f"Check that you may read and write the file and its folder, or {ELSEWHERE}.",
    "disk is full": f"Free some space and try again, or {ELSEWHERE}.",
    "disk I/O error": f"Check that the disk is local and not full, or {ELSEWHERE}.",
}


class Sqlite:
    def __init__(self, path: Path, lock_wait_s: float) -> None:
        self.name, self._path, self._lock_wait_s = str(path), path, lock_wait_s
        url = URL.create("sqlite", database=str(path.absolute()))
        # With no cap on connections, a reader never queues behind writers that are waiting for the lock.
        self.engine = create_engine(url, connect_args={"timeout": lock_wait_s}, max_overflow=-1)
        event.listen(self.engine, "connect", _configure)

    def may_exist(self) -> bool:
        return self._path.exists()

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_writing(self, connection: Connection) -> None:
        # A transaction that starts as a reader fails, without waiting, if another writes first.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def table_names(self, connection: Connection) -> list[str]:
        return list(connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars())

    def prepare(self, connection: Connection) -> None:
        # When two processes switch at once, SQLite refuses one of them without waiting.
        deadline = time.monotonic() + self._lock_wait_s
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                return
            except OperationalError as error:
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def size_bytes(self, _connection: Connection) -> int:
        total = 0
        for suffix in ("", "-wal"):
            with suppress(OSError):
                total += Path(f"{self._path}{suffix}").stat().st_size
        return total

    def failure(self, error: DBAPIError) -> BacktrailError:
        cause = str(error.orig)
        way_out = next((way for sign, way in _WAYS_OUT.items() if sign in cause), f"It is damaged. {DAMAGED}")
        return WorkspaceError(f"Cannot use the store {self.name}: {cause}. {way_out}")


def _configure(connection: Any, _record: object) -> None:
    # The driver's own BEGIN leaves out reads and CREATE, so `begin_reading` and `begin_writing` send theirs.
    connection.isolation_level = None
    # A failure is just when a robot loses power, so what was announced must already be on the disk.
    connection.execute("PRAGMA synchronous = FULL")
