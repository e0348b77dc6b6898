"""Incidents a few at a time: pages by outcome time, and changes by cursor."""

import re

from sqlalchemy import ColumnElement, Connection, FromClause, and_, bindparam, exists, func, literal, select, tuple_

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Incident, Status
from backtrail.model.v1.service_pb2 import ListIncidentsRequest, ListIncidentsResponse, WatchIncidentsResponse
from backtrail.store import scope, tables
from backtrail.store.tables import storable

USUAL_PAGE, MAX_PAGE = 100, 1000
# A page ends early past this, to stay under the 4 MiB that gRPC clients take by default.
MAX_PAGE_BYTES = 3 << 20
CHANGES_AT_ONCE = 64

_CURSOR = re.compile(r"([0-9a-f]{16})-([0-9]{1,18})")
# The first page's cursor, then the time, id and tenant (in hex) of the last incident given.
_PAGE_TOKEN = re.compile(r"([0-9a-f]{16}-[0-9]{1,18})\.(-?[0-9]{1,19})\.([0-9a-f]+)\.((?:[0-9a-f]{2})*)")
# Built once, as every watcher runs it every second.
_CHANGES = (
    select(tables.incidents.c.change, tables.incidents.c.withdrawn, tables.incidents.c.body)
    .where(tables.incidents.c.change > bindparam("after"))
    .order_by(tables.incidents.c.change)
    .limit(CHANGES_AT_ONCE)
)


def matching(
    kind: str | None, status: int | None, robot_id: str | None, recording: str | None, with_linked: bool = False
) -> list[ColumnElement[bool]]:
    """Without `with_linked`, each event's first. It matches a kind, robot or recording if any of the event does."""
    columns = tables.incidents.c
    conditions: list[ColumnElement[bool]] = [~columns.withdrawn]
    if status is not None:
        conditions.append(columns.status == status)
    own = _described(tables.incidents, kind, robot_id, recording)
    if with_linked:
        return conditions + own
    if own:
        other = tables.incidents.alias("other")
        # Adding nothing keeps SQLite from searching all of the tenant's incidents for each one.
        is_under = other.c.linked_to == columns.id, other.c.tenant.concat("") == columns.tenant, ~other.c.withdrawn
        is_like = _described(other, kind, None, recording)
        if robot_id is not None:
            # Or all of the robot's.
            is_like.append(other.c.robot_id.concat("") == storable(robot_id))
        conditions.append(and_(*own) | exists().where(*is_under, *is_like))
    return [*conditions, columns.linked_to == ""]


def _described(
    table: FromClause, kind: str | None, robot_id: str | None, recording: str | None
) -> list[ColumnElement[bool]]:
    columns, conditions = table.c, []
    if kind is not None:
        conditions.append(columns.kind == storable(kind))
    if robot_id is not None:
        conditions.append(columns.robot_id == storable(robot_id))
    if recording:
        # LIKE ignores case in SQLite and not in PostgreSQL; this is the same in both.
        conditions.append(func.replace(columns.recording, storable(recording), "") != columns.recording)
    return conditions


def page(connection: Connection, request: ListIncidentsRequest) -> ListIncidentsResponse:
    if request.status not in Status.values():
        raise UsageError(f"{request.status} is no status. Give one of {', '.join(Status.keys()[1:])}.")
    columns = tables.incidents.c
    key = (columns.time_ns, columns.id, columns.tenant)
    conditions = matching(
        request.kind or None, request.status or None, request.robot_id or None, request.recording, request.with_linked
    )
    conditions += scope.listed(connection, request)
    if request.since_ns:
        conditions.append(columns.time_ns >= request.since_ns)
    if request.until_ns:
        conditions.append(columns.time_ns < request.until_ns)
    if request.page_token:
        token = _PAGE_TOKEN.fullmatch(request.page_token)
        if not token or abs(int(token[2])) >= 1 << 63:
            raise UsageError("The page token is not one that a sidecar gave. Pass `next_page_token` on unchanged.")
        cursor, tenant = token[1], storable(bytes.fromhex(token[4]).decode(errors="replace"))
        conditions.append(tuple_(*key) < tuple_(literal(int(token[2])), literal(token[3]), literal(tenant)))
    else:
        cursor = beginning(connection, "", from_start=False)

    size = min(request.page_size or USUAL_PAGE, MAX_PAGE)
    query = select(*key, columns.body).where(*conditions).order_by(*(column.desc() for column in key)).limit(size + 1)
    response, last, room = ListIncidentsResponse(cursor=cursor), None, MAX_PAGE_BYTES
    with connection.execute(query) as rows:
        for row in rows:
            room -= len(row.body)
            if last and (len(response.incidents) == size or room < 0):
                response.next_page_token = f"{cursor}.{last.time_ns}.{last.id}.{last.tenant.encode().hex()}"
                break
            response.incidents.add().ParseFromString(row.body)
            last = row
    return response


def beginning(connection: Connection, given: str, from_start: bool) -> str:
    now = connection.execute(select(tables.counter)).one()
    if not given:
        return f"{now.store_id}-{0 if from_start else now.change}"
    store_id, change = _parts(given)
    return given if store_id == now.store_id and change <= now.change else f"{now.store_id}-0"


def changes(connection: Connection, cursor: str) -> list[WatchIncidentsResponse]:
    store_id, change = _parts(cursor)
    return [
        WatchIncidentsResponse(
            incident=Incident.FromString(row.body), cursor=f"{store_id}-{row.change}", withdrawn=row.withdrawn
        )
        for row in connection.execute(_CHANGES, {"after": change})
    ]


def changed_since(connection: Connection, cursor: str) -> dict[str, tuple[Incident, bool]]:
    columns, change = tables.incidents.c, _parts(cursor)[1]
    rows = connection.execute(select(columns.id, columns.added_after, columns.body).where(columns.change > change))
    return {row.id: (Incident.FromString(row.body), row.added_after >= change) for row in rows}


def is_added_since(connection: Connection, key: tuple[str, str], cursor: str) -> bool:
    columns = tables.incidents.c
    is_new = select(columns.added_after >= _parts(cursor)[1]).where(columns.tenant == key[0], columns.id == key[1])
    return bool(connection.scalar(is_new))


def _parts(cursor: str) -> tuple[str, int]:
    match = _CURSOR.fullmatch(cursor)
    if not match:
        raise UsageError(f"{cursor[:60]!r} is no cursor. Give one from an earlier response, or none.")
    return match[1], int(match[2])
