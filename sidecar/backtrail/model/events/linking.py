"""Writes an event's links into its incidents."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence

from backtrail.model.events.firings import Sighting, sighting
from backtrail.model.events.grouping import CASCADING, grouped
from backtrail.model.events.namespaces import Namespaces
from backtrail.model.summary import possible_cause, summary
from backtrail.model.v1.incident_pb2 import Incident, LinkedIncident, Note, Review
from backtrail.model.v1.recording_pb2 import Recording


def firsts(incidents: Iterable[Incident]) -> list[Incident]:
    """One incident for each event. One whose first is not among them stands for itself."""
    given = list(incidents)
    ids = {incident.id for incident in given}
    return [incident for incident in given if incident.linked_to not in ids]


def link(incidents: Sequence[Incident], recordings: Iterable[Recording]) -> None:
    """Links them among themselves, in place."""
    namespaces, unknown = {each.fingerprint: Namespaces(each) for each in recordings}, Namespaces()
    sources = {(each.outcome.rule, each.origin.fingerprint, each.identity.robot_id) for each in incidents}
    if len(sources) > 1 or any(each.outcome.kind == CASCADING for each in incidents):
        for event in grouped([sighting(each, namespaces.get(each.origin.fingerprint, unknown)) for each in incidents]):
            linked(event)
    for incident in incidents:
        incident.summary = summary(incident)


def linked(event: Sequence[Sighting]) -> list[Incident]:
    """Returns those that it changed. The first carries what people wrote on any of them, so none of that is hidden."""
    first, *others = (each.incident for each in event)
    if not (others or first.linked_to or first.linked):
        return []
    others.sort(key=lambda other: (other.outcome.time_ns, other.id))
    changed = [other for other in others if _set(other, first.id, [])]
    return [first, *changed] if _set(first, "", others) else changed


def detach(incident: Incident) -> None:
    """Leaves it with no links, and with only what was written on it."""
    _set(incident, "", [])


def _own_reviews(incident: Incident) -> list[Review]:
    """Those that were written on it, and not on one linked under it."""
    return [review for review in incident.reviews if review.incident_id in ("", incident.id)]


def _own_notes(incident: Incident) -> list[Note]:
    return [note for note in incident.notes if note.incident_id in ("", incident.id)]


def _in_brief(other: Incident, first: Incident) -> LinkedIncident:
    is_earlier = other.bindings and other.bindings[0].time_ns <= first.outcome.time_ns
    cause = possible_cause(other) if is_earlier else ""
    return LinkedIncident(id=other.id, outcome=other.outcome, possible_cause=cause)


def _set(incident: Incident, linked_to: str, others: Sequence[Incident]) -> bool:
    written = [each for each in (*others, incident) if each.reviews or each.notes]
    # Merged and not sorted, since a reviewer's clock can run backwards.
    wanted = Incident(
        linked=[_in_brief(other, incident) for other in others],
        reviews=heapq.merge(*map(_own_reviews, written), key=lambda review: review.reviewed_ns),
        notes=heapq.merge(*map(_own_notes, written), key=lambda note: note.noted_ns),
    )
    # Its own resolution, else that of one which was resolved before it was linked.
    resolved = (each.resolution for each in (incident, *others) if each.resolution.incident_id == each.id)
    if resolution := next(resolved, None):
        wanted.resolution.CopyFrom(resolution)
    had = incident.linked_to, incident.linked, incident.reviews, incident.notes, incident.resolution
    if had == (linked_to, wanted.linked, wanted.reviews, wanted.notes, wanted.resolution):
        return False
    incident.ClearField("resolution")
    del incident.linked[:], incident.reviews[:], incident.notes[:]
    incident.MergeFrom(wanted)
    incident.linked_to = linked_to
    incident.status = incident.reviews[-1].verdict if incident.reviews else incident.engine_status
    return True
