"""The store in a PostgreSQL database, for a hub. Only a workspace that names one imports this."""

from __future__ import annotations

from typing import Any

from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from backtrail.model import extras
from backtrail.model.errors import BacktrailError, ConfigError, WorkspaceError
from backtrail.model.hub_settings import DATABASE_SCHEMES

# Well under PostgreSQL's usual limit of 100, which the commands on the hub's workspace share.
_KEPT_CONNECTIONS, _MORE_CONNECTIONS = 10, 30
_DEFAULTS = {"connect_timeout": "10", "application_name": "backtrail", "keepalives_idle": "30"}
_LOCK = "SELECT pg_advisory_xact_lock(hashtext('backtrail'), hashtext(current_schema()))"
_TABLES = "FROM pg_class WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))"
_CHECK = "Check that PostgreSQL is running, and `database` under [hub] in backtrail.toml."
# By the start of the SQLSTATE.
_WAYS_OUT = {
    "55P03": "Another process is holding it. Wait for that to finish and try again.",
    "42501": "Give its user the right to make and change tables, as by making it the database's owner.",
    "25006": "It is read-only. Name the primary server, and not a replica.",
    "53": "The server is out of disk, memory or connections. Free some, and try again.",
}


class Postgres:
    """Writers take turns, as on SQLite: so change numbers become visible in order, and no query needs other care."""

    def __init__(self, url: str, lock_wait_s: float) -> None:
        extras.require("PostgreSQL", "hub", {"psycopg": "psycopg[binary]"})
        self._settings: dict[str, Any] = _DEFAULTS | _parsed(url) | {"client_encoding": "UTF8"}
        self._lock_wait_ms = round(lock_wait_s * 1000)
        place = ":".join(filter(None, map(self._settings.get, ("host", "port")))) or "this machine"
        self.name = f"{self._settings.get('dbname', 'of its user')} in PostgreSQL on {place}"
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=_MORE_CONNECTIONS,
            pool_timeout=lock_wait_s,
            # So that the first call after the server's restart does not fail.
            pool_pre_ping=True,
        )

    def _connect(self) -> Any:
        import psycopg

        # A plan that was kept from when the tables were empty would walk them whole once they are not.
        connection = psycopg.connect(prepare_threshold=None, **self._settings)
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise WorkspaceError(f"The database {self.name} holds {encoding} text. Make it with `createdb -E UTF8`.")
        # Compiling a query takes longer than any of ours runs.
        connection.execute(f"SET lock_timeout = {self._lock_wait_ms}; SET jit = off")
        connection.commit()
        return connection

    def may_exist(self) -> bool:
        return True

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def begin_writing(self, connection: Connection) -> None:
        # Each statement must see what the writer before it left, and one whose machine died must let go.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL idle_in_transaction_session_timeout = '5min'; {_LOCK}"
        )

    def table_names(self, connection: Connection) -> list[str]:
        return list(connection.exec_driver_sql(f"SELECT relname {_TABLES}").scalars())

    def prepare(self, _connection: Connection) -> None:
        """The server is its owner's to set up."""

    def size_bytes(self, connection: Connection) -> int:
        return int(connection.exec_driver_sql(f"SELECT sum(pg_total_relation_size(oid)) {_TABLES}").scalar() or 0)

    def failure(self, error: DBAPIError) -> BacktrailError:
        state, cause = getattr(error.orig, "sqlstate", None) or "", str(error.orig).partition("\n")[0].rstrip(". ")
        way_out = next((way for start, way in _WAYS_OUT.items() if state.startswith(start)), _CHECK)
        return WorkspaceError(f"Cannot use the store {self.name}: {cause}. {way_out}")


def _parsed(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        # With a bare @ or / in the password, part of it would be taken for the host, and errors name that.
        if url.startswith(DATABASE_SCHEMES):
            settings = conninfo_to_dict(url)
            if not any("@" in str(settings.get(key, "")) for key in ("host", "port", "dbname")):
                return settings
    except (ProgrammingError, UnicodeError):
        pass
    raise ConfigError(
        "`database` under [hub] in backtrail.toml is no PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/NAME, "
        "with any @, / or % in the password percent-encoded."
    )
