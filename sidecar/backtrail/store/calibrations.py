"""Each robot type's calibrations, and restating its incidents under a new one."""

from __future__ import annotations

from collections.abc import Callable

from sqlalchemy import Connection, select

from backtrail.model import proofs
from backtrail.model.v1.calibration_pb2 import Calibration
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.tables import storable


def latest(connection: Connection, tenant: str, embodiment: str) -> Calibration | None:
    columns = tables.calibrations.c
    query = select(columns.body).where(columns.tenant == storable(tenant), columns.embodiment == storable(embodiment))
    body = connection.scalar(query.order_by(columns.change.desc()).limit(1))
    return None if body is None else Calibration.FromString(body)


def save(changes: Changes, tenant: str, calibration: Calibration) -> None:
    if latest(changes.connection, tenant, calibration.embodiment) == calibration:
        return
    columns, key = tables.calibrations.c, {"tenant": storable(tenant), "id": calibration.id}
    if changes.connection.scalar(select(columns.id).filter_by(**key)):
        # An earlier version comes back in force by its new change number.
        changes.update(tables.calibrations, [key])
    else:
        body = calibration.SerializeToString(deterministic=True)
        changes.insert(tables.calibrations, [{**key, "embodiment": storable(calibration.embodiment), "body": body}])


def restate(changes: Changes, tenant: str, embodiment: str, restated: Callable[[bytes], bytes]) -> int:
    """Returns how many incidents changed."""
    columns, changed, last_id = tables.incidents.c, 0, ""
    query = select(columns.id, columns.body).where(columns.tenant == storable(tenant), ~columns.withdrawn)
    query = query.order_by(columns.id).limit(runs.BATCH)
    while rows := changes.connection.execute(query.where(columns.id > last_id)).all():
        updates, last_id = [], rows[-1].id
        for row in rows:
            old = Incident.FromString(row.body)
            if old.identity.embodiment == embodiment:
                plain = proofs.unproved(old).SerializeToString() if old.HasField("proof") else row.body
                new = proofs.with_proof(Incident.FromString(restated(plain)), old.proof)
                runs.derive_status(new)
                updates += [runs.revised_row(new)] if new != old else []
        changes.update(tables.incidents, updates)
        changed += len(updates)
    return changed
