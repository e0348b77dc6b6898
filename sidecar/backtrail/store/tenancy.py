"""One tenant's part of the database. Each statement is narrowed on its way there, so no query can forget to be.

Wherever a statement reads a table, it reads `(SELECT * FROM table WHERE tenant = ...)`, which databases flatten.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import CompoundSelect, Connection, Delete, Insert, Select, Table, Update, event, literal, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.util import LRUCache

from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.errors import AccessError
from backtrail.store import tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database

_OPTION = "backtrail_tenant"
_NOT_FOR_TENANTS = "This call reads or writes what is no tenant's own, so only the owner's token may make it."


class TenantDatabase(Database):
    """It shares the connections of `whole`, which stays open until it is closed itself."""

    def __init__(self, whole: Database, tenant: str) -> None:
        self.whole, self.tenant = whole, tenant
        self.folder = whole.folder
        # The tenant is compiled into each statement, so the engine's own cache must not have them.
        self._compiled: LRUCache[Any, Any] = LRUCache(200)

    def size_bytes(self) -> int:
        return self.whole.size_bytes()

    def close(self) -> None:
        pass

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.whole.reading() as connection:
            yield self._narrowed(connection)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.whole.writing() as connection:
            self._narrowed(connection)
            if self.tenant.startswith(GUEST_PREFIX):
                # A purge takes the token with the rows, under this lock. So nothing is written after one.
                Changes(connection)
                if connection.scalar(select(tables.tokens.c.token_id).limit(1)) is None:
                    raise AccessError("This guest has been purged. Ask the hub's owner for a new token.")
            yield connection

    def _narrowed(self, connection: Connection) -> Connection:
        connection.execution_options(compiled_cache=self._compiled)
        event.listen(connection, "before_execute", self._narrow, retval=True)
        event.listen(connection, "before_cursor_execute", _refuse_plain_sql)
        return connection

    def _narrow(
        self, _connection: Connection, statement: Any, many: Any, one: Any, _options: object
    ) -> tuple[Any, Any, Any]:
        if isinstance(statement, Insert | Update | Delete):
            statement = self._narrow_write(statement, many or [one])
        elif not isinstance(statement, Select | CompoundSelect):
            raise AccessError(_NOT_FOR_TENANTS)
        return statement.execution_options(**{_OPTION: self.tenant}), many, one

    def _narrow_write(self, statement: Insert | Update | Delete, rows: Sequence[Mapping[str, Any]]) -> Any:
        table = statement.table
        if table is tables.counter and isinstance(statement, Update):
            return statement
        if "tenant" not in table.c:
            raise AccessError(_NOT_FOR_TENANTS)
        if isinstance(statement, Insert) and (statement.select is not None or statement._multi_values):
            raise AccessError(_NOT_FOR_TENANTS)
        written = [row["tenant"] for row in rows if "tenant" in row]
        for key, value in (getattr(statement, "_values", None) or {}).items():
            if getattr(key, "name", key) == "tenant":
                written.append(getattr(value, "value", None))
        if others := {each for each in written if each != self.tenant}:
            raise AccessError(
                f"This token is for the tenant {self.tenant!r}, and what was sent is of {str(others.pop())[:80]!r}. "
                "Use a token of that tenant, or change tenant_id in robot.toml."
            )
        return statement if isinstance(statement, Insert) else statement.where(table.c.tenant == self.tenant)


def whole_of(database: Database) -> Database:
    """For upkeep that serves every tenant, and gives the caller nothing."""
    return database.whole if isinstance(database, TenantDatabase) else database


def _refuse_plain_sql(_connection: object, _cursor: object, _text: str, _values: object, context: Any, _: bool) -> None:
    if context is not None and context.compiled is None:
        raise AccessError(_NOT_FOR_TENANTS)


@compiles(Table)
def _table(table: Table, compiler: SQLCompiler, **how: Any) -> str:
    name: str = compiler.visit_table(table, **how)  # type: ignore[no-untyped-call]
    options: Mapping[str, Any] = getattr(compiler.statement, "get_execution_options", dict)()
    tenant = options.get(_OPTION)
    if tenant is None or not how.get("asfrom") or how.get("iscrud") or table in (tables.counter, tables.indexed):
        return name
    if "tenant" not in table.c:
        raise AccessError(_NOT_FOR_TENANTS)
    # Adding nothing keeps SQLite, which has no statistics, from preferring an index that starts with the tenant.
    column = "tenant || ''" if compiler.dialect.name == "sqlite" else "tenant"
    rows = f"(SELECT * FROM {name} WHERE {column} = {compiler.process(literal(tenant))})"
    is_aliased = getattr(how.get("enclosing_alias"), "element", None) is table
    return rows if is_aliased else f"{rows} AS {name}"
