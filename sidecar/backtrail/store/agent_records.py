"""How a record of the agent's joins what is stored."""

from sqlalchemy import select

from backtrail.model.v1.agent_pb2 import AgentRecord
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import clip_files, links, runs, tables
from backtrail.store.changes import Changes
from backtrail.store.clip_files import ClipFile
from backtrail.store.database import Database
from backtrail.store.tables import storable


def save(database: Database, file: ClipFile, record: AgentRecord) -> None:
    tenant = storable(record.tenant_id)
    with database.writing() as connection:
        changes = Changes(connection)
        clip_files.note(connection, file._replace(tenant=tenant))
        if record.HasField("config"):
            runs.save_config(changes, tenant, record.config)
        if record.HasField("recording"):
            runs.save_recording(changes, tenant, record.recording, record.config.id, is_clip=False)
        if record.HasField("incident"):
            _save_incident(changes, record.incident, record.excerpt.SerializeToString())
        runs.save_successes(changes, None, record.successes, is_clip=False)
        links.relink(changes)


def _save_incident(changes: Changes, found: Incident, excerpt: bytes) -> None:
    columns, (tenant, incident_id) = tables.incidents.c, runs.key_of(found)
    query = select(columns.deleted, columns.body).filter_by(tenant=tenant, id=incident_id)
    old = changes.connection.execute(query).first()
    if old and old.deleted:
        return
    if not (old and found.clip.removed):
        runs.save_incidents(changes, None, [(found, excerpt)], is_clip=False, found_here=False)
        return
    # Long after it was found, its leads may have been calibrated again. Only the clip's going is news.
    stored = Incident.FromString(old.body)
    stored.repeats = max(stored.repeats, found.repeats)
    if not stored.clip.removed:
        stored.clip.CopyFrom(found.clip)
    runs.rewrite(changes, stored)
