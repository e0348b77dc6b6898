"""A workspace's outbox for its hub: every row whose change number the hub has not acknowledged."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, literal, select

from backtrail.store import runs, tables, uploads

_incidents, _refusals = tables.incidents.c, tables.hub_refusals.c


class Link(NamedTuple):
    change: int = 0
    """The hub has every row up to this change number, but for those that it refused."""
    receipt: str = ""


class Unsent(NamedTuple):
    change: int
    table: str
    tenant: str
    key: str
    body: bytes
    stored_ns: int = 0
    withdrawn: bool = False
    excerpt: bytes = b""


def _rows(table: Table, key: str, *more: str) -> Select[Any]:
    place = table.c.change, literal(table.name).label("table"), table.c.tenant, table.c[key].label("key")
    return select(*place, *(table.c[name] for name in ("body", *more)))


_ROWS = {
    "configs": _rows(tables.configs, "id"),
    "recordings": _rows(tables.recordings, "fingerprint", "stored_ns"),
    # What retention deletes here, the hub keeps.
    "incidents": _rows(tables.incidents, "id", "stored_ns", "withdrawn", "excerpt").where(~_incidents.deleted),
}


def link(connection: Connection) -> Link:
    return Link(*connection.execute(select(tables.hub_link)).first() or ())


def unsent(connection: Connection, after: int, most: int) -> Iterator[Unsent]:
    """In the order of their changes. Only the first `most` are sure to have no gap."""
    streams = []
    for query in _ROWS.values():
        change = query.selected_columns.change
        streams.append(connection.execute(query.where(change > after).order_by(change).limit(most)).all())
    return (Unsent(**row._mapping) for row in heapq.merge(*streams, key=lambda row: row.change))


def later(connection: Connection, table: str, key: runs.Key, after: int) -> Unsent | None:
    """That row, if its turn comes after that change number."""
    change, _, tenant, name, *_ = _ROWS[table].selected_columns
    row = connection.execute(_ROWS[table].where(tenant == key[0], name == key[1], change > after)).first()
    return None if row is None else Unsent(**row._mapping)


def waiting(connection: Connection, after: int) -> int:
    counts = (select(func.count()).select_from(table).where(*is_unsent) for table, is_unsent in _waiting(after))
    return sum(connection.scalar(query) or 0 for query in counts)


def waiting_since_ns(connection: Connection) -> int | None:
    """When the oldest row that the hub lacks was first stored."""
    queries = (select(func.min(table.c.stored_ns)).where(*of) for table, of in _waiting(link(connection).change))
    return min((found for found in map(connection.scalar, queries) if found is not None), default=None)


def _waiting(after: int) -> list[tuple[Table, list[ColumnElement[bool]]]]:
    return [
        (tables.incidents, [_incidents.change > after, ~_incidents.deleted]),
        (tables.recordings, [tables.recordings.c.change > after]),
    ]


def refusals(connection: Connection) -> dict[runs.Key, str]:
    rows = connection.execute(select(tables.hub_refusals).order_by(_refusals.key))
    return {(row.tenant, row.key): row.problem for row in rows}


def acknowledge(connection: Connection, reached: Link, problems: Mapping[runs.Key, str]) -> None:
    """`problems` has every row of the batch, with no text for those that were taken."""
    connection.execute(tables.hub_link.delete())
    connection.execute(tables.hub_link.insert(), reached._asdict())
    if problems and connection.scalar(select(_refusals.key).limit(1)) is not None:
        gone = tables.hub_refusals.delete().filter_by(tenant=bindparam("owner"), key=bindparam("name"))
        connection.execute(gone, [{"owner": tenant, "name": key} for tenant, key in problems])
    if refused := [{"tenant": t, "key": k, "problem": tables.storable(p)} for (t, k), p in problems.items() if p]:
        connection.execute(tables.hub_refusals.insert(), refused)


def start_over(connection: Connection) -> None:
    connection.execute(tables.hub_link.delete())
    connection.execute(tables.hub_refusals.delete())
    uploads.offer_again(connection)
