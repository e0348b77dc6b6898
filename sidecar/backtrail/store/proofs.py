"""Keeps a proof on its incident."""

from __future__ import annotations

from sqlalchemy import select

from backtrail.model import proofs
from backtrail.model.errors import NotFoundError
from backtrail.model.v1.incident_pb2 import Incident, Proof
from backtrail.store import links, runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database


def save(database: Database, incident: Incident, proof: Proof) -> Incident:
    """Returns the incident as now stored."""
    tenant, incident_id = key = runs.key_of(incident)
    query = select(tables.incidents.c.body).filter_by(tenant=tenant, id=incident_id, withdrawn=False)
    with database.writing() as connection:
        changes = Changes(connection)
        if (body := connection.scalar(query)) is None:
            raise NotFoundError(f"The incident {incident_id} has just gone. `backtrail list` shows the rest.")
        stored = Incident.FromString(body)
        proved = proofs.with_proof(stored, proofs.better(stored.proof, proof))
        runs.derive_status(proved)
        runs.rewrite(changes, proved)
        return links.relink(changes).get(key, proved)
