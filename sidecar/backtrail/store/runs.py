"""Saving what one run found in one recording, on top of what earlier runs and people left."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Table, exists, select

from backtrail.model import proofs
from backtrail.model.summary import summary
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, Incident, Success
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import tables
from backtrail.store.changes import Changes, Values
from backtrail.store.tables import storable

# Rows a statement. It bounds memory, and is under the 999 parameters of older SQLite.
BATCH = 500

Key = tuple[str, str]
T = TypeVar("T")


class Saved(NamedTuple):
    """The counts are of incidents. One that was withdrawn and is found again counts as added."""

    incidents: list[Incident]
    added: int
    changed: int
    withdrawn: int


def key_of(found: Incident | Success) -> Key:
    return storable(found.identity.tenant_id), found.id


def derive_status(incident: Incident) -> None:
    incident.status = incident.reviews[-1].verdict if incident.reviews else incident.engine_status
    if incident.reported.suggested:
        incident.outcome.suggested = incident.status != STATUS_CONFIRMED


def save_recording(
    changes: Changes, tenant: str, recording: Recording, config_id: str, is_clip: bool, first_ns: int = 0
) -> None:
    """A file that is read again has all its incidents again, and so its hours. A live run keeps what it has lost."""
    stored = Recording(config_id=config_id, is_clip=is_clip)
    stored.MergeFrom(recording)
    columns, key = tables.recordings.c, {"tenant": tenant, "fingerprint": recording.fingerprint}
    old = changes.connection.execute(select(columns.stored_ns, columns.retired, columns.body).filter_by(**key)).first()
    goes_on = old and recording.format == "live" and not recording.imported
    if old and goes_on and (before := Recording.FromString(old.body)).HasField("counted_from_ns"):
        stored.counted_from_ns = before.counted_from_ns
    row = {
        **key,
        "robot_id": storable(recording.robot_id),
        "duration_ns": recording.duration_ns,
        "stored_ns": old.stored_ns if old and (goes_on or not old.retired) else first_ns or time.time_ns(),
        "retired": stored.HasField("counted_from_ns") and stored.counted_from_ns > stored.end_ns,
        "body": stored.SerializeToString(deterministic=True),
    }
    _put(changes, tables.recordings, row)
    if old and old.retired and not (row["retired"] or goes_on):
        recount(changes, (tenant, recording.fingerprint))


def recount(changes: Changes, recording: Key, *conditions: ColumnElement[bool]) -> None:
    """Whether its incidents count in rates has changed. A new change number has them indexed again."""
    query = select(tables.incidents.c.id).filter_by(tenant=recording[0], fingerprint=recording[1], withdrawn=False)
    ids = changes.connection.scalars(query.where(*conditions)).all()
    changes.update(tables.incidents, [{"tenant": recording[0], "id": each} for each in ids])


def save_config(changes: Changes, tenant: str, config: Config) -> None:
    row = {"tenant": tenant, "id": config.id, "body": config.SerializeToString(deterministic=True)}
    _put(changes, tables.configs, row)


def save_incidents(
    changes: Changes,
    fingerprint: str | None,
    found: Sequence[tuple[Incident, bytes]],
    *,
    is_clip: bool,
    found_here: bool,
    first_ns: Mapping[Key, int] | None = None,
) -> tuple[list[Incident], int, int]:
    """The incidents as they now stand, and how many were added and changed. Of two with one id, the first stays.

    `first_ns` has when another workspace first stored each.
    """
    merged: dict[Key, Incident] = {}
    added = changed = 0
    for batch in batches(found):
        stored = _stored(changes, tables.incidents, [incident.id for incident, _ in batch])
        inserts, updates = [], []
        for incident, excerpt in batch:
            key = key_of(incident)
            if key in merged:
                continue
            old = stored.get(key)
            new = merged[key] = _merge(incident, Incident.FromString(old["body"]) if old else Incident(), is_clip)
            row = {**_row(new, fingerprint), "found_here": found_here}
            row.update(status=new.status, clip_pending=new.clip.pending, linked_to=new.linked_to)
            row.update(recording=storable(new.recording), excerpt=excerpt)
            stored_ns = first_ns[key] if first_ns else time.time_ns()
            row.update(deleted=False, stored_ns=old["stored_ns"] if old and not old["deleted"] else stored_ns)
            if old is None:
                inserts.append({**row, "added_after": changes.last})
                added += 1
            elif not is_clip and _differs(row, old):
                updates.append(row)
                added += old["withdrawn"]
                changed += not old["withdrawn"]
        changes.insert(tables.incidents, inserts)
        changes.update(tables.incidents, updates)
    return [merged[key_of(incident)] for incident, _ in found], added, changed


def save_successes(changes: Changes, fingerprint: str | None, found: Sequence[Success], *, is_clip: bool) -> None:
    seen: set[Key] = set()
    for batch in batches(found):
        stored = _stored(changes, tables.successes, [success.id for success in batch])
        inserts, updates = [], []
        for success in batch:
            key = key_of(success)
            if key in seen:
                continue
            seen.add(key)
            row = _row(success, fingerprint)
            if key not in stored:
                inserts.append(row)
            elif not is_clip and _differs(row, stored[key]):
                updates.append(row)
        changes.insert(tables.successes, inserts)
        changes.update(tables.successes, updates)


def withdraw(
    changes: Changes, table: Table, tenant: str, fingerprint: str, rules: Collection[str], found_ids: Collection[str]
) -> int:
    """Hides the recording's rows that `rules` no longer find, if no one wrote on them. Returns how many."""
    untouched = (
        ~exists().where(remarks.c.incident_id == table.c.id, remarks.c.tenant == table.c.tenant)
        for remarks in (tables.reviews, tables.notes, tables.resolutions)
    )
    standing = select(table.c.id, table.c.rule).where(
        table.c.tenant == tenant, table.c.fingerprint == fingerprint, ~table.c.withdrawn, *untouched
    )
    names = {storable(rule) for rule in rules}
    gone = [
        {"tenant": tenant, "id": row.id, "withdrawn": True}
        for row in changes.connection.execute(standing)
        if row.rule in names and row.id not in found_ids
    ]
    changes.update(table, gone)
    return len(gone)


def rewrite(changes: Changes, incident: Incident) -> None:
    changes.update(tables.incidents, [revised_row(incident)])


def revised_row(incident: Incident) -> Values:
    tenant, incident_id = key_of(incident)
    incident.summary = summary(incident)
    body = incident.SerializeToString(deterministic=True)
    row = {"tenant": tenant, "id": incident_id, "status": incident.status, "body": body}
    return {**row, "clip_pending": incident.clip.pending, "linked_to": incident.linked_to}


def _merge(found: Incident, stored: Incident, is_clip: bool) -> Incident:
    incident = Incident()
    incident.CopyFrom(found)
    if stored.HasField("proof"):
        incident = proofs.with_proof(incident, proofs.better(stored.proof, found.proof))
    incident.ClearField("reach")
    del incident.reviews[:], incident.notes[:], incident.linked[:]
    incident.linked.extend(stored.linked)
    incident.linked_to, incident.pinned = stored.linked_to, stored.pinned
    if stored.HasField("utc_offset_s") and not found.HasField("utc_offset_s"):
        incident.utc_offset_s = stored.utc_offset_s
    incident.reviews.extend(stored.reviews)
    incident.notes.extend(stored.notes)
    incident.ClearField("resolution")
    incident.ClearField("earlier_resolutions")
    if stored.HasField("resolution"):
        incident.MergeFrom(Incident(resolution=stored.resolution, earlier_resolutions=stored.earlier_resolutions))
    derive_status(incident)
    incident.summary = summary(incident)
    same_window = (stored.clip.start_ns, stored.clip.end_ns) == (found.clip.start_ns, found.clip.end_ns)
    incident.ClearField("upload")
    if same_window and stored.HasField("upload"):
        incident.upload.CopyFrom(stored.upload)
    # A live incident is stored again when its rule repeats, with the clip that it once had.
    if same_window and not is_clip and (stored.clip.removed or (stored.clip.path and not found.clip.path)):
        # Whole, because `missing` describes the file that was cut.
        incident.clip.CopyFrom(stored.clip)
    return incident


def _row(found: Incident | Success, fingerprint: str | None) -> dict[str, Any]:
    """With no `fingerprint`, it is that of its origin."""
    return {
        "tenant": storable(found.identity.tenant_id),
        "id": found.id,
        "withdrawn": False,
        "fingerprint": storable(found.origin.fingerprint) if fingerprint is None else fingerprint,
        "rule": storable(found.outcome.rule),
        "kind": storable(found.outcome.kind),
        "robot_id": storable(found.identity.robot_id),
        "time_ns": found.outcome.time_ns,
        "body": found.SerializeToString(deterministic=True),
    }


def _put(changes: Changes, table: Table, row: Values) -> None:
    body = changes.connection.scalar(select(table.c.body).where(*(key == row[key.name] for key in table.primary_key)))
    if body is None:
        changes.insert(table, [row])
    elif body != row["body"]:
        changes.update(table, [row])


def _stored(changes: Changes, table: Table, ids: list[str]) -> dict[Key, Values]:
    rows = changes.connection.execute(select(table).where(table.c.id.in_(ids)))
    return {(row.tenant, row.id): row._asdict() for row in rows}


def _differs(row: Values, stored: Values) -> bool:
    return any(stored[name] != value for name, value in row.items())


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
