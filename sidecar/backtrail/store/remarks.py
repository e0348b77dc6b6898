"""What people add to an incident: reviews and notes. Each is a row of its own, and a copy in the incident."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from sqlalchemy import Table

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Note, Review
from backtrail.store import runs, tables
from backtrail.store.changes import Changes

# Of one incident. It is sent whole on every change, and gRPC clients take 4 MiB by default.
MAX_BYTES = 1 << 20


def add_reviews(changes: Changes, stored: Incident, reviews: Iterable[Review]) -> None:
    first = len(stored.reviews)
    for review in reviews:
        if review.verdict not in (STATUS_CONFIRMED, STATUS_EXCLUDED):
            raise UsageError(f"The review of {stored.id} has no verdict. Give confirmed or excluded.")
        topic, time_ns = _standing(stored)
        added = stored.reviews.add()
        added.CopyFrom(review)
        added.incident_id, added.replaced_status = stored.id, stored.status
        added.replaced_topic, added.replaced_time_ns = topic, time_ns
        runs.derive_status(stored)
    _insert(changes, tables.reviews, stored, stored.reviews[first:])
    _rewrite(changes, stored)


def add_new_reviews(changes: Changes, stored: Incident, reviews: Sequence[Review]) -> int:
    """Leaves out those that it has had before, so that a second import cannot undo a later verdict."""
    had = set(map(_content, stored.reviews))
    fresh = [next(same) for content, same in groupby(reviews, _content) if content not in had]
    if fresh:
        add_reviews(changes, stored, fresh)
    return len(fresh)


def add_note(changes: Changes, stored: Incident, note: Note) -> None:
    stored.notes.append(note)
    stored.notes[-1].incident_id = stored.id
    _insert(changes, tables.notes, stored, stored.notes[-1:])
    _rewrite(changes, stored)


def restore(changes: Changes, found: Incident) -> None:
    """For an incident from a clip, whose first store is lost or is another machine's."""
    _insert(changes, tables.reviews, found, found.reviews)
    _insert(changes, tables.notes, found, found.notes)
    runs.derive_status(found)
    runs.rewrite(changes, found)


def _content(review: Review) -> tuple[object, ...]:
    span = review.topic, review.time_ns, review.end_ns
    return review.verdict, *span, review.outside_software, review.reviewer, review.note


def _standing(incident: Incident) -> tuple[str, int]:
    """What is blamed now. A confirmed cause outside the software has no topic."""
    if incident.status == STATUS_CONFIRMED and incident.reviews:
        return incident.reviews[-1].topic, incident.reviews[-1].time_ns
    return (incident.bindings[0].topic, incident.bindings[0].time_ns) if incident.bindings else ("", 0)


def _insert(changes: Changes, table: Table, incident: Incident, remarks: Iterable[Review | Note]) -> None:
    tenant, incident_id = runs.key_of(incident)
    bodies = (remark.SerializeToString(deterministic=True) for remark in remarks)
    changes.insert(table, [{"tenant": tenant, "incident_id": incident_id, "body": body} for body in bodies])


def _rewrite(changes: Changes, incident: Incident) -> None:
    if Incident(reviews=incident.reviews, notes=incident.notes).ByteSize() > MAX_BYTES:
        raise UsageError(
            f"The reviews and notes of {incident.id} would pass the limit of {MAX_BYTES >> 20} MiB, so this one was "
            "not added. Keep long text elsewhere, and link to it."
        )
    # A rerun may have withdrawn it while the person was looking, and what a person wrote is never hidden.
    runs.rewrite(changes, incident, withdrawn=False)
