"""What people add to an incident: reviews and notes. Each is a row of its own, and a copy in the incident."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from sqlalchemy import Table, select

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Note, Review
from backtrail.store import resolutions, runs, tables
from backtrail.store.changes import Changes, Values

# Of one incident. It is sent whole on every change, and gRPC clients take 4 MiB by default.
MAX_BYTES = 1 << 20

_Written = tuple[Incident, Sequence[Review | Note]]


def add_review(changes: Changes, stored: Incident, review: Review) -> None:
    _save(changes, tables.reviews, [(stored, [_appended(stored, review)])])


def add_new_reviews(changes: Changes, reviews: Iterable[tuple[Incident, Review]]) -> int:
    """Leaves out those that an incident has had before, so that a second import cannot undo a later verdict."""
    given: dict[runs.Key, list[Review]] = defaultdict(list)
    for incident, review in reviews:
        given[runs.key_of(incident)].append(review)
    columns, count = tables.incidents.c, 0
    for batch in runs.batches(sorted({incident_id for _, incident_id in given})):
        written: list[_Written] = []
        for body in changes.connection.scalars(select(columns.body).where(columns.id.in_(batch))).all():
            stored = Incident.FromString(body)
            had = set(map(_content, stored.reviews))
            distinct = groupby(given[runs.key_of(stored)], _content)
            if fresh := [_appended(stored, next(same)) for content, same in distinct if content not in had]:
                written.append((stored, fresh))
                count += len(fresh)
        _save(changes, tables.reviews, written)
    return count


def add_note(changes: Changes, stored: Incident, note: Note) -> None:
    stored.notes.append(note)
    stored.notes[-1].incident_id = stored.id
    _save(changes, tables.notes, [(stored, stored.notes[-1:])])


def restore(changes: Changes, found: Incident) -> None:
    """For an incident from a clip, whose first store is lost or is another machine's."""
    # It may carry those of incidents that were linked under it there.
    for remarks in (found.reviews, found.notes):
        for remark in remarks:
            remark.incident_id = found.id
    del found.linked[:]
    found.linked_to = ""
    changes.insert(tables.reviews, _rows([(found, found.reviews)]))
    changes.insert(tables.notes, _rows([(found, found.notes)]))
    resolutions.restore(changes, found)
    runs.derive_status(found)
    runs.rewrite(changes, found)


def _appended(stored: Incident, review: Review) -> Review:
    if review.verdict not in (STATUS_CONFIRMED, STATUS_EXCLUDED):
        raise UsageError(f"The review of {stored.id} has no verdict. Give confirmed or excluded.")
    topic, time_ns = _standing(stored)
    stored.reviews.append(review)
    added = stored.reviews[-1]
    added.incident_id, added.replaced_status = stored.id, stored.status
    added.replaced_topic, added.replaced_time_ns = topic, time_ns
    added.linked_ids[:] = [other.id for other in stored.linked]
    runs.derive_status(stored)
    return added


def _content(review: Review) -> tuple[object, ...]:
    span = review.topic, review.time_ns, review.end_ns
    return review.verdict, *span, review.outside_software, review.reviewer, review.note


def _standing(incident: Incident) -> tuple[str, int]:
    """What is blamed now. A confirmed cause outside the software has no topic."""
    if incident.status == STATUS_CONFIRMED and incident.reviews:
        return incident.reviews[-1].topic, incident.reviews[-1].time_ns
    return (incident.bindings[0].topic, incident.bindings[0].time_ns) if incident.bindings else ("", 0)


def _rows(written: Sequence[_Written]) -> list[Values]:
    return [
        {"tenant": runs.key_of(to)[0], "incident_id": to.id, "body": remark.SerializeToString(deterministic=True)}
        for to, remarks in written
        for remark in remarks
    ]


def _save(changes: Changes, table: Table, written: Sequence[_Written]) -> None:
    for incident, _ in written:
        if Incident(reviews=incident.reviews, notes=incident.notes).ByteSize() > MAX_BYTES:
            raise UsageError(
                f"The reviews and notes of {incident.id} would pass the limit of {MAX_BYTES >> 20} MiB, so nothing "
                "was added. Keep long text elsewhere, and link to it."
            )
    changes.insert(table, _rows(written))
    # A rerun may have withdrawn one while the person was looking, and what a person wrote is never hidden.
    changes.update(tables.incidents, [{**runs.revised_row(incident), "withdrawn": False} for incident, _ in written])
