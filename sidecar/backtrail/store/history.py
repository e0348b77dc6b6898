"""Every standing outcome and recording, as of one moment.

A guest's are left out: a purge could not take them back from a slice, a scan or a gate's suite.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select

from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import tables
from backtrail.store.database import Database


class History(NamedTuple):
    incidents: list[Incident]
    """Oldest first, the linked ones too."""
    successes: list[Success]
    recordings: dict[tuple[str, str], Recording]
    """By tenant and fingerprint."""


def read(database: Database) -> History:
    with database.reading() as connection:
        return _read(connection)


def _read(connection: Connection) -> History:
    incidents, successes = (
        connection.scalars(
            select(table.c.body).where(~table.c.withdrawn, _is_no_guests(table)).order_by(table.c.time_ns, table.c.id)
        ).all()
        for table in (tables.incidents, tables.successes)
    )
    columns = tables.recordings.c
    query = select(columns.tenant, columns.fingerprint, columns.body)
    recordings = connection.execute(query.where(_is_no_guests(tables.recordings)))
    return History(
        [Incident.FromString(body) for body in incidents],
        [Success.FromString(body) for body in successes],
        {(row.tenant, row.fingerprint): Recording.FromString(row.body) for row in recordings},
    )


def _is_no_guests(table: Table) -> ColumnElement[bool]:
    # Not LIKE, which ignores case in SQLite.
    return func.substr(table.c.tenant, 1, len(GUEST_PREFIX)) != GUEST_PREFIX
