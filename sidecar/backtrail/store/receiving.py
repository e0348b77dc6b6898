"""A hub's side of a batch: a sender's rows replace the engine's fields, and only ever add to what people wrote."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, select

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.bundle_pb2 import ImportBundleResponse
from backtrail.model.v1.hub_pb2 import SyncRecord
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import carrying, links, runs, tables
from backtrail.store.carrying import Remark
from backtrail.store.changes import Changes

_incidents, _recordings = tables.incidents.c, tables.recordings.c
_OF_OTHER_ROBOT = "would change what another robot sent"


@dataclass
class Arrival:
    sender: str
    now_ns: int
    ahead_ns: int
    """Of the sender's clock."""
    only_robot: str
    """Empty when its token may speak for any."""
    problems: dict[int, str] = field(default_factory=dict)
    """By the record's place in its batch."""

    def may_change(self, index: int, robot_id: str) -> bool:
        if self.only_robot and robot_id != self.only_robot:
            self.problems[index] = _OF_OTHER_ROBOT
            return False
        return True


def merge(connection: Connection, records: Sequence[tuple[int, SyncRecord]], arrival: Arrival) -> None:
    """The records have been checked, and each comes with its place in the batch."""
    changes = Changes(connection)
    for index, record in records:
        if record.HasField("config"):
            carrying.merge_config(changes, record.tenant_id, record.config)
        elif record.HasField("recording"):
            _merge_recording(changes, index, record, arrival)
    for batch in runs.batches([each for each in records if each[1].HasField("incident")]):
        _merge_incidents(changes, batch, arrival)
    _relink(changes)


def _merge_recording(changes: Changes, index: int, record: SyncRecord, arrival: Arrival) -> None:
    recording, where = Recording(), {"tenant": record.tenant_id, "fingerprint": record.recording.fingerprint}
    recording.CopyFrom(record.recording)
    if (body := changes.connection.scalar(select(_recordings.body).filter_by(**where))) is not None:
        known = Recording.FromString(body)
        if not arrival.may_change(index, known.robot_id):
            return
        # The sender's retention takes no hours from the hub, which has kept their incidents.
        if recording.counted_from_ns <= known.end_ns + 1:
            if recording.HasField("counted_from_ns") and recording.end_ns <= known.end_ns:
                return
            recording.ClearField("counted_from_ns")
            if known.HasField("counted_from_ns"):
                recording.counted_from_ns = known.counted_from_ns
        if carrying.counted_ns(recording) < carrying.counted_ns(known):
            return
    recording.imported = True
    first_ns = arrival.now_ns - record.age_ns
    runs.save_recording(changes, record.tenant_id, recording, recording.config_id, recording.is_clip, first_ns)


def _merge_incidents(changes: Changes, records: Sequence[tuple[int, SyncRecord]], arrival: Arrival) -> None:
    query = select(*(_incidents[name] for name in ("tenant", "id", "robot_id", "withdrawn", "deleted", "body")))
    rows = changes.connection.execute(query.where(_incidents.id.in_([record.incident.id for _, record in records])))
    stored = {(row.tenant, row.id): row for row in rows}
    standing, gone = [], []
    for index, record in records:
        old = stored.get(runs.key_of(record.incident))
        # What the hub's own retention deleted stays deleted.
        if old and (old.deleted or not arrival.may_change(index, old.robot_id)):
            continue
        if not record.withdrawn:
            standing.append((index, record))
        elif old and not old.withdrawn and _may_withdraw(Incident.FromString(old.body), arrival.sender):
            gone.append({"tenant": old.tenant, "id": old.id, "withdrawn": True})
    changes.update(tables.incidents, gone)
    found = [(carrying.bare(r.incident), r.excerpt.SerializeToString()) for _, r in standing]
    first_ns = {runs.key_of(record.incident): arrival.now_ns - record.age_ns for _, record in standing}
    saved, _, _ = runs.save_incidents(changes, None, found, is_clip=False, found_here=False, first_ns=first_ns)
    for incident, (index, record) in zip(saved, standing, strict=True):
        counts = ImportBundleResponse()
        carrying.merge_remarks(changes, incident, record.incident, counts, partial(_union, arrival.ahead_ns))
        if counts.remarks:
            arrival.problems[index] = "has more reviews, notes and resolutions than fit beside the hub's"


def _may_withdraw(stored: Incident, sender: str) -> bool:
    own = carrying.unlinked(stored)
    return stored.sender == sender and not (own.reviews or own.notes or own.pinned or own.HasField("resolution"))


def _union(
    ahead_ns: int, ours: Sequence[Remark], theirs: Iterable[Remark], when: Callable[[Remark], int]
) -> tuple[list[Remark], list[Remark]]:
    """The new ones, and all. One goes behind the hub's only if it was written later by the hub's own clock."""
    merged, new, earliest = list(ours), [], 0
    for remark in theirs:
        if remark in merged:
            earliest = max(earliest, merged.index(remark) + 1)
            continue
        place = len(merged)
        while place > earliest and when(merged[place - 1]) > when(remark) - ahead_ns:
            place -= 1
        merged.insert(place, remark)
        new.append(remark)
        earliest = place + 1
    return new, merged


def _relink(changes: Changes) -> None:
    """Robot by robot, and only where one has incidents close together: the rest of a fleet cannot matter."""
    query = select(_incidents.robot_id, _incidents.tenant, _incidents.fingerprint, _incidents.time_ns)
    by_robot: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
    for robot_id, tenant, fingerprint, time_ns in changes.connection.execute(
        query.where(_incidents.change > changes.first)
    ).all():
        by_robot[robot_id if time_ns >= YEAR_2000_NS else ""].append((tenant, fingerprint, time_ns))
    for robot_id, moments in by_robot.items():
        crowded = _crowded(changes.connection, robot_id, moments) if robot_id else moments
        links.relink_around(changes, crowded, robot_id)


def _crowded(connection: Connection, robot_id: str, moments: list[tuple[str, str, int]]) -> list[tuple[str, str, int]]:
    reach_ns, own = links.REACH_NS, [time_ns for _, _, time_ns in moments]
    is_near = _incidents.time_ns.between(min(own) - reach_ns, min(max(own) + reach_ns, 2**63 - 1))
    # One with no robot_id may be any robot's.
    times = sorted(
        connection.scalars(select(_incidents.time_ns).where(_incidents.robot_id.in_([robot_id, ""]), is_near))
    )
    return [m for m in moments if bisect_right(times, m[2] + reach_ns) - bisect_left(times, m[2] - reach_ns) > 1]
