"""Counts and deletes a tenant's rows, in every table that there is."""

from __future__ import annotations

from sqlalchemy import Table, func, select

from backtrail.store import tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database


def count(database: Database, tenant: str) -> dict[str, int]:
    with database.reading() as connection:
        return {
            table.name: connection.execute(select(func.count()).where(table.c.tenant == tenant)).scalar_one()
            for table in _with_tenants()
        }


def delete(database: Database, tenant: str) -> dict[str, int]:
    """In one transaction. Returns how many rows went from each table."""
    with database.writing() as connection:
        Changes(connection)
        return {
            table.name: connection.execute(table.delete().where(table.c.tenant == tenant)).rowcount
            for table in _with_tenants()
        }


def _with_tenants() -> list[Table]:
    """Those that refer to others come first."""
    return [table for table in reversed(tables.metadata.sorted_tables) if "tenant" in table.c]
