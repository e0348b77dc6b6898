"""Packs the next rows of a workspace's outbox for its hub."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from backtrail.bundles import scrubbing
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.hub_pb2 import SyncRecord
from backtrail.model.wording import size
from backtrail.store import carrying, runs, sending
from backtrail.store.sending import Unsent

if TYPE_CHECKING:
    from sqlalchemy import Connection

MOST_ROWS = 256
# A batch ends once it is past this, so that a poor radio link still gets some through.
FULL_BYTES = 1 << 20
# An incident, its recording and two configs must fit in the 16 MiB of one call.
MAX_RECORD_BYTES = 3_500_000


@dataclass
class Batch:
    reached: int
    """The change number of its last row."""
    records: list[SyncRecord] = field(default_factory=list)
    keys: list[runs.Key] = field(default_factory=list)
    """Of each record."""
    unfit: dict[runs.Key, str] = field(default_factory=dict)
    """The rows that cannot be sent, and why."""
    size_bytes: int = 0


def next_batch(connection: Connection, after: int, most: int, now_ns: int) -> Batch:
    batch, packed = Batch(after), set[tuple[str, str, str]]()

    def pack(row: Unsent) -> None:
        packed.add((row.table, row.tenant, row.key))
        try:
            record = _record(row, now_ns)
        except DecodeError:
            batch.unfit[row.tenant, row.key] = "is damaged in this workspace's store"
            return
        if (length := record.ByteSize()) > MAX_RECORD_BYTES:
            batch.unfit[row.tenant, row.key] = f"is over the limit of {size(MAX_RECORD_BYTES)}"
            return
        # A live run's recording changes after its incidents, and the hub needs it to link and count them.
        for table, key in _context(record):
            if (table, row.tenant, key) not in packed:
                packed.add((table, row.tenant, key))
                if needed := sending.later(connection, table, (row.tenant, key), after):
                    pack(needed)
        batch.records.append(record)
        batch.keys.append((row.tenant, row.key))
        batch.size_bytes += length

    for row in islice(sending.unsent(connection, after, most), most):
        if (row.table, row.tenant, row.key) not in packed:
            pack(row)
        batch.reached = row.change
        if batch.size_bytes >= FULL_BYTES:
            break
    return batch


def _context(record: SyncRecord) -> list[tuple[str, str]]:
    origin = record.incident.origin
    named = ("configs", record.recording.config_id or origin.config_id), ("recordings", origin.fingerprint)
    return [(table, key) for table, key in named if key]


def _record(row: Unsent, now_ns: int) -> SyncRecord:
    # A robot that boots in 1970 and then learns the date has not kept the row for decades.
    age_ns = max(now_ns - row.stored_ns, 0) if row.stored_ns >= YEAR_2000_NS else 0
    record = SyncRecord(tenant_id=row.tenant, age_ns=age_ns, withdrawn=row.withdrawn)
    if row.table == "configs":
        record.config.MergeFromString(row.body)
        scrubbing.scrub_config(record.config)
    elif row.table == "recordings":
        record.recording.MergeFromString(row.body)
        scrubbing.scrub_recording(record.recording)
    else:
        record.incident.MergeFromString(row.body)
        incident, clip_path = carrying.unlinked(record.incident), record.incident.clip.path
        scrubbing.scrub_incident(incident)
        incident.clip.path = clip_path
        record.incident.CopyFrom(incident)
        if not row.withdrawn:
            record.excerpt.MergeFromString(row.excerpt)
    return record
