"""Each robot's part in its group's events. A hub has them all, and a robot its own."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import Connection, Select, func, select

from backtrail.model.v1.group_pb2 import GroupMember
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import runs, tables
from backtrail.store.database import Database

_members = tables.group_members.c


def has_fired(part: GroupMember) -> bool:
    return part.incident_id == part.fired_id


def add(connection: Connection, tenant: str, group: str, part: GroupMember) -> None:
    """What a robot first said of a firing stands."""
    key = {"tenant": tenant, "fired_id": part.fired_id, "robot_id": part.robot_id}
    if connection.scalar(select(_members.name).filter_by(**key)) is None:
        row = {"name": group, "clip_id": part.incident_id, "has_fired": has_fired(part), "at_ns": part.hub_time_ns}
        connection.execute(tables.group_members.insert(), key | row | {"body": part.SerializeToString()})


def firing(connection: Connection, tenant: str, fired_id: str) -> tuple[str, GroupMember] | None:
    """With the name of its group."""
    query = select(_members.name, _members.body).filter_by(tenant=tenant, fired_id=fired_id, has_fired=True)
    row = connection.execute(query).first()
    return None if row is None else (row.name, GroupMember.FromString(row.body))


def count_fired(connection: Connection, tenant: str, group: str, robot_id: str, since_ns: int) -> int:
    query = _firings(tenant, group, since_ns).where(_members.robot_id == robot_id)
    return connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def unanswered(
    connection: Connection, tenant: str, group: str, robot_id: str, since_ns: int, most: int
) -> list[GroupMember]:
    own = tables.group_members.alias()
    answer = select(own.c.name).where(own.c.fired_id == _members.fired_id)
    answer = answer.where(own.c.robot_id == robot_id, own.c.tenant == tenant)
    query = _firings(tenant, group, since_ns).where(~answer.exists()).order_by(_members.at_ns).limit(most)
    return _parsed(connection.scalars(query))


def latest(database: Database, group: str, most: int) -> list[GroupMember]:
    """Oldest first."""
    query = select(_members.body).filter_by(name=group).order_by(_members.at_ns.desc()).limit(most)
    with database.reading() as connection:
        return _parsed(connection.scalars(query))[::-1]


def members(database: Database, incident: Incident) -> list[GroupMember]:
    """Of the event that it fired, or else of the first that it was saved for. The robot that fired comes first."""
    tenant, robot_id = runs.key_of(incident)[0], tables.storable(incident.identity.robot_id)
    with database.reading() as connection:
        for incident_id in filter(None, (incident.id, incident.linked_to, *(each.id for each in incident.linked[:8]))):
            own = select(_members.fired_id).filter_by(clip_id=incident_id, tenant=tenant, robot_id=robot_id)
            if fired_id := connection.scalar(own.order_by(_members.has_fired.desc(), _members.at_ns).limit(1)):
                query = select(_members.body).filter_by(fired_id=fired_id, tenant=tenant)
                return _parsed(connection.scalars(query.order_by(_members.has_fired.desc(), _members.robot_id)))
    return []


def forget_old(database: Database, before_ns: int) -> None:
    """Drops the old events of which no incident is left."""
    kin, incidents = tables.group_members.alias(), tables.incidents.c
    standing = select(kin.c.fired_id).where(incidents.id == kin.c.clip_id, ~incidents.deleted)
    with database.writing() as connection:
        connection.execute(
            tables.group_members.delete().where(_members.at_ns < before_ns, _members.fired_id.not_in(standing))
        )


def _firings(tenant: str, group: str, since_ns: int) -> Select[bytes]:
    return select(_members.body).filter_by(name=group, has_fired=True, tenant=tenant).where(_members.at_ns >= since_ns)


def _parsed(bodies: Iterable[bytes]) -> list[GroupMember]:
    return [GroupMember.FromString(body) for body in bodies]
