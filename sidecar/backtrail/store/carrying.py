"""The store's side of a bundle: reading records out, and merging them in."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, select

from backtrail.model import events
from backtrail.model.v1.bundle_pb2 import BundleRecord, ImportBundleResponse
from backtrail.model.v1.incident_pb2 import Incident, Note, Resolution, Review
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import baselines, calibrations, links, remarks, resolutions, runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database
from backtrail.store.tables import storable

_columns = tables.incidents.c
# Or else PostgreSQL's driver would hold the whole result.
_STREAMED = {"yield_per": runs.BATCH}
Remark = TypeVar("Remark", Review, Note, Resolution)


class Snapshot:
    """One consistent view. With no `ids`, of the whole store."""

    def __init__(self, connection: Connection, ids: Sequence[str] | None) -> None:
        self._connection, self._ids = connection, ids

    def incidents(self) -> Iterator[BundleRecord]:
        """Oldest first, each with its excerpt."""
        query = select(_columns.tenant, _columns.body, _columns.excerpt).where(~_columns.withdrawn)
        if self._ids is not None:
            query = query.where(_columns.id.in_(self._ids) | _columns.linked_to.in_(self._ids))
        for row in self._connection.execute(query.order_by(_columns.time_ns, _columns.id), execution_options=_STREAMED):
            record = BundleRecord(tenant_id=row.tenant)
            record.incident.MergeFromString(row.body)
            record.excerpt.MergeFromString(row.excerpt)
            yield record

    def context(self) -> Iterator[BundleRecord]:
        """The configs and recordings. With `ids` a recording has no hours, as its other incidents are absent."""
        chosen = None if self._ids is None else [record.incident for record in self.incidents()]
        configs = None if chosen is None else {(runs.key_of(each)[0], each.origin.config_id) for each in chosen}
        sources = None if chosen is None else {(runs.key_of(each)[0], each.origin.fingerprint) for each in chosen}
        yield from self._records(tables.configs, "config", configs)
        for record in self._records(tables.recordings, "recording", sources):
            if chosen is not None:
                record.recording.counted_from_ns = record.recording.end_ns + 1
            yield record

    def learning(self) -> Iterator[BundleRecord]:
        """Of a whole store: its successes, and the baselines and calibrations in force."""
        if self._ids is not None:
            return
        connection = self._connection
        yield from self._records(tables.successes, "success", None)
        latest = {(tenant, version.robot_type): version for tenant, version in baselines.versions(connection)}
        for (tenant, _), version in latest.items():
            yield BundleRecord(tenant_id=tenant, baseline=baselines.filled(connection, tenant, version))
        types = select(tables.calibrations.c.tenant, tables.calibrations.c.embodiment).distinct()
        for tenant, embodiment in connection.execute(types).all():
            yield BundleRecord(tenant_id=tenant, calibration=calibrations.latest(connection, tenant, embodiment))

    def _records(self, table: Table, field: str, keys: set[runs.Key] | None) -> Iterator[BundleRecord]:
        query = select(table.c.tenant, table.c.body)
        query = query.where(~table.c.withdrawn) if "withdrawn" in table.c else query
        key = table.c.id if "id" in table.c else table.c.fingerprint
        queries = [query] if keys is None else [query.where(table.c.tenant == t, key == k) for t, k in sorted(keys)]
        for row in (row for each in queries for row in self._connection.execute(each)):
            record = BundleRecord(tenant_id=row.tenant)
            getattr(record, field).MergeFromString(row.body)
            yield record


class Carrier:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def snapshot(self, first_ids: Sequence[str] | None) -> Iterator[Snapshot]:
        with self._database.reading() as connection:
            yield Snapshot(connection, first_ids)

    def merge(self, records: Sequence[BundleRecord], counts: ImportBundleResponse) -> None:
        """In one transaction. What is here already keeps the engine's fields, and gains what people wrote."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            for record in records:
                tenant = storable(record.tenant_id)
                if record.HasField("config"):
                    merge_config(changes, tenant, record.config)
                elif record.HasField("recording"):
                    _merge_recording(changes, tenant, record.recording)
            successes = [record.success for record in records if record.HasField("success")]
            runs.save_successes(changes, None, successes, is_clip=True)
            _merge_incidents(changes, [record for record in records if record.HasField("incident")], counts)
            links.relink(changes)


def unlinked(incident: Incident) -> Incident:
    """A copy with only what is its own."""
    own = Incident()
    own.CopyFrom(incident)
    events.detach(own)
    return own


def merge_config(changes: Changes, tenant: str, config: Config) -> None:
    if changes.connection.scalar(select(tables.configs.c.id).filter_by(tenant=tenant, id=config.id)) is None:
        runs.save_config(changes, tenant, config)


def _merge_recording(changes: Changes, tenant: str, recording: Recording) -> None:
    where = {"tenant": tenant, "fingerprint": recording.fingerprint}
    if (body := changes.connection.scalar(select(tables.recordings.c.body).filter_by(**where))) is not None:
        known = Recording.FromString(body)
        if counted_ns(recording) <= counted_ns(known):
            return
        recording.path = known.path
    recording.imported = True
    runs.save_recording(changes, tenant, recording, recording.config_id, recording.is_clip)


def counted_ns(recording: Recording) -> int:
    if not recording.HasField("counted_from_ns"):
        return recording.duration_ns
    return max(0, min(recording.duration_ns, recording.end_ns - recording.counted_from_ns))


def _merge_incidents(changes: Changes, records: Sequence[BundleRecord], counts: ImportBundleResponse) -> None:
    by_key = {runs.key_of(record.incident): record for record in records}
    query = select(_columns.tenant, _columns.id, _columns.body).where(~_columns.withdrawn)
    rows = changes.connection.execute(query.where(_columns.id.in_([key[1] for key in by_key])))
    stored = {(row.tenant, row.id): Incident.FromString(row.body) for row in rows}
    fresh = [(bare(r.incident), r.excerpt.SerializeToString()) for key, r in by_key.items() if key not in stored]
    saved, _, _ = runs.save_incidents(changes, None, fresh, is_clip=False, found_here=False)
    counts.added += len(fresh)
    counts.known += len(by_key) - len(fresh)
    stored |= {runs.key_of(incident): incident for incident in saved}
    for key, record in by_key.items():
        merge_remarks(changes, stored[key], record.incident, counts, _union)


def bare(incident: Incident) -> Incident:
    """A copy with no links, and nothing that people wrote."""
    own = unlinked(incident)
    for name in ("reviews", "notes", "resolution", "earlier_resolutions"):
        own.ClearField(name)
    return own


def merge_remarks(
    changes: Changes,
    stored: Incident,
    given: Incident,
    counts: ImportBundleResponse,
    union: Callable[..., tuple[list[Any], list[Any]]],
) -> None:
    if not (given.reviews or given.notes or given.HasField("resolution") or given.pinned):
        return
    own = unlinked(stored)
    new_reviews, reviews = union(own.reviews, given.reviews, lambda review: review.reviewed_ns)
    new_notes, notes = union(own.notes, given.notes, lambda note: note.noted_ns)
    new_resolutions, history = union(resolutions.history(own), resolutions.history(given), lambda r: r.written_ns)
    if not (new_reviews or new_notes or new_resolutions or given.pinned > stored.pinned):
        return
    merged = Incident(
        reviews=reviews, notes=notes, earlier_resolutions=history[:-1], resolution=history[-1] if history else None
    )
    if merged.ByteSize() > remarks.MAX_BYTES + resolutions.MAX_BYTES:
        counts.remarks.append(f"What people wrote on {stored.id} would pass its limit, and was left out.")
        return
    for name in ("reviews", "notes", "resolution", "earlier_resolutions"):
        stored.ClearField(name)
    stored.MergeFrom(merged)
    stored.pinned |= given.pinned
    runs.derive_status(stored)
    key = {"tenant": runs.key_of(stored)[0], "incident_id": stored.id}
    for table, new in ((tables.reviews, new_reviews), (tables.notes, new_notes), (tables.resolutions, new_resolutions)):
        changes.insert(table, [{**key, "body": each.SerializeToString(deterministic=True)} for each in new])
    runs.rewrite(changes, stored)
    counts.reviews += len(new_reviews)
    counts.notes += len(new_notes)
    counts.resolutions += len(new_resolutions)


def _union(
    ours: Sequence[Remark], theirs: Iterable[Remark], when: Callable[[Remark], int]
) -> tuple[list[Remark], list[Remark]]:
    """The new ones, and all in the order of their writing. So the later verdict wins, whichever way a bundle goes."""

    def content(remark: Remark) -> bytes:
        return remark.SerializeToString(deterministic=True)

    had = set(map(content, ours))
    new = [remark for encoded, remark in {content(each): each for each in theirs}.items() if encoded not in had]
    return new, list(heapq.merge(ours, new, key=lambda remark: (when(remark), content(remark))))
