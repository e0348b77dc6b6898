"""Reviews and notes. Every door checks and stores them here."""

from __future__ import annotations

import time

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Note, Review
from backtrail.store import Store

MAX_TEXT, MAX_TOPIC, MAX_NAME = 10_000, 1_000, 200
# A time further than this from the outcome is in another unit, or on another clock.
_FURTHEST_DAYS = 7
_FURTHEST_NS = _FURTHEST_DAYS * 86_400 * 10**9


def add_review(store: Store, given: Review) -> Incident:
    """Returns the incident as now stored."""
    incident = store.incident(given.incident_id)
    return store.add_review(incident, checked_review(incident, given))


def add_note(store: Store, given: Note) -> Incident:
    """Returns the incident as now stored."""
    incident = store.incident(given.incident_id)
    note = Note(
        time_ns=given.time_ns if given.HasField("time_ns") else incident.outcome.time_ns,
        text=_limited(given.text, "note", MAX_TEXT),
        author=_limited(given.author, "author's name", MAX_NAME),
        noted_ns=time.time_ns(),
    )
    if not note.text:
        raise UsageError(f"The note on {incident.id} is empty. Give its text.")
    _check_is_near(incident, note.time_ns, "The note's time")
    return store.add_note(incident, note)


def checked_review(incident: Incident, given: Review) -> Review:
    """The review as it is kept: timed now, and with an end to its span."""
    review = Review(
        incident_id=incident.id,
        verdict=given.verdict,
        topic=_limited(given.topic, "topic", MAX_TOPIC),
        reviewer=_limited(given.reviewer, "reviewer's name", MAX_NAME),
        reviewed_ns=time.time_ns(),
        note=_limited(given.note, "review's note", MAX_TEXT),
        outside_software=given.outside_software,
    )
    if review.verdict not in (STATUS_CONFIRMED, STATUS_EXCLUDED):
        raise UsageError(f"The review of {incident.id} has no verdict. Give confirmed or excluded.")
    if review.verdict == STATUS_EXCLUDED and (review.topic or review.outside_software):
        raise UsageError(f"The review of {incident.id} both excludes it and names its cause. Do one of the two.")
    if review.topic and review.outside_software:
        raise UsageError(f"The review of {incident.id} names both a topic and a cause outside the software. Give one.")
    if review.topic:
        review.time_ns, review.end_ns = _span(incident, review.topic, given.time_ns, given.end_ns)
    elif review.verdict == STATUS_CONFIRMED and not review.outside_software:
        raise UsageError(
            f"The review of {incident.id} confirms no cause. Give a topic and a time, or set outside_software."
        )
    return review


def _span(incident: Incident, topic: str, time_ns: int, end_ns: int) -> tuple[int, int]:
    _check_is_near(incident, time_ns, "The span's start")
    if end_ns == 0:
        same_start = (lead.end_ns for lead in incident.bindings if (lead.topic, lead.time_ns) == (topic, time_ns))
        end_ns = max(time_ns, next(same_start, time_ns))
    for verb, moment_ns in (("starts", time_ns), ("ends", end_ns)):
        if (late_ns := moment_ns - incident.outcome.time_ns) > 0:
            raise UsageError(
                f"The span {verb} {late_ns / 1e9:g} s after the outcome of {incident.id}, and a cause comes first. "
                f"Give a time up to the outcome's, which is {incident.outcome.time_ns} ns."
            )
    if end_ns < time_ns:
        raise UsageError(f"The span ends {(time_ns - end_ns) / 1e9:g} s before it starts. Swap its two times.")
    return time_ns, end_ns


def _check_is_near(incident: Incident, time_ns: int, what: str) -> None:
    if abs(time_ns - incident.outcome.time_ns) > _FURTHEST_NS:
        raise UsageError(
            f"{what}, {time_ns} ns, is over {_FURTHEST_DAYS} days from the outcome of {incident.id}, at "
            f"{incident.outcome.time_ns} ns. Give a time on the recording's clock."
        )


def _limited(text: str, what: str, most: int) -> str:
    text = text.strip()
    if len(text) > most:
        raise UsageError(f"The {what} has {len(text):,} characters, over the limit of {most:,}. Shorten it.")
    return text
