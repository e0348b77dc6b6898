"""Every version of each robot type's baseline. Versions share their stretches, so each costs only what is new."""

from __future__ import annotations

from sqlalchemy import Connection, select

from backtrail.model.v1.baseline_pb2 import Baseline, Stretch
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.tables import storable


def versions(connection: Connection, id_prefix: str = "") -> list[tuple[str, Baseline]]:
    """Each with its tenant, oldest first. Their stretches have only keys and fingerprints."""
    columns = tables.baselines.c
    query = select(columns.tenant, columns.body).where(columns.id.startswith(storable(id_prefix), autoescape=True))
    return [(row.tenant, Baseline.FromString(row.body)) for row in connection.execute(query.order_by(columns.change))]


def latest(connection: Connection, tenant: str, robot_type: str) -> Baseline | None:
    """As in `versions`."""
    columns = tables.baselines.c
    query = select(columns.body).filter_by(tenant=storable(tenant), robot_type=storable(robot_type))
    body = connection.scalar(query.order_by(columns.change.desc()).limit(1))
    return None if body is None else Baseline.FromString(body)


def filled(connection: Connection, tenant: str, version: Baseline) -> Baseline:
    columns, by_key = tables.stretches.c, {_key(stretch): stretch for stretch in version.stretches}
    query, keys = select(columns.key, columns.body).where(columns.tenant == storable(tenant)), list(by_key)
    for start in range(0, len(keys), runs.BATCH):
        for row in connection.execute(query.where(columns.key.in_(keys[start : start + runs.BATCH]))):
            by_key[row.key].MergeFromString(row.body)
    return version


def save(changes: Changes, tenant: str, baseline: Baseline) -> None:
    """It comes into force. Its stretches are left with only their keys and fingerprints."""
    tenant, connection = storable(tenant), changes.connection
    known = set(connection.scalars(select(tables.stretches.c.key).filter_by(tenant=tenant)))
    rows = []
    for stretch in baseline.stretches:
        stub = Stretch(key=stretch.key, fingerprint=stretch.fingerprint)
        if _key(stretch) not in known:
            stretch.ClearField("fingerprint")
            rows.append({"tenant": tenant, "key": _key(stretch), "body": stretch.SerializeToString()})
        stretch.CopyFrom(stub)
    changes.insert(tables.stretches, rows)
    key = {"tenant": tenant, "robot_type": storable(baseline.robot_type), "id": baseline.summary.id}
    is_known = connection.scalar(select(tables.baselines.c.id).filter_by(**key))
    (changes.update if is_known else changes.insert)(tables.baselines, [{**key, "body": baseline.SerializeToString()}])


def _key(stretch: Stretch) -> str:
    return f"{stretch.key:016x}"
