"""Reviews and notes. Every door checks and stores them here."""

from __future__ import annotations

import time
from difflib import get_close_matches

from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Note, Review
from backtrail.store import Store
from backtrail.workbench.history import verdicts
from backtrail.workbench.history.browsing import list_incidents
from backtrail.workbench.history.verdicts import Time
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder

MAX_TEXT, MAX_TOPIC, MAX_NAME = 10_000, 1_000, 200
# A time further than this from the outcome is in another unit, or on another clock.
_FURTHEST_DAYS = 7
_FURTHEST_NS = _FURTHEST_DAYS * 86_400 * 10**9


def review(
    incident_id: str,
    *,
    confirm: int | None = None,
    topic: str | None = None,
    at: Time | None = None,
    until: Time | None = None,
    outside: bool = False,
    exclude: bool = False,
    note: str = "",
    reviewer: str | None = None,
    tz: str | None = None,
    workspace: StrPath | None = None,
) -> Incident:
    """Gives one verdict: `confirm` a lead by its rank from 1, name a `topic` and a time, `outside` or `exclude`.

    A time is text, such as "-1.5s" before the outcome, or nanoseconds on the recording's clock.
    """
    with open_store(workspace_folder(workspace)) as store:
        given = verdicts.review_of(
            store.incident(incident_id),
            confirm=confirm,
            topic=topic,
            at=at,
            until=until,
            outside=outside,
            exclude=exclude,
            note=note,
            reviewer=reviewer,
            tz=tz,
        )
        return add_review(store, given)


def note(
    incident_id: str,
    text: str,
    *,
    at: Time | None = None,
    author: str | None = None,
    tz: str | None = None,
    workspace: StrPath | None = None,
) -> Incident:
    """Writes a note on a moment of an incident, by default its outcome."""
    with open_store(workspace_folder(workspace)) as store:
        return add_note(store, verdicts.note_of(store.incident(incident_id), text, at=at, author=author, tz=tz))


def review_queue(*, workspace: StrPath | None = None) -> list[Incident]:
    """What waits for a review, oldest first: the doubtful incidents, and a random fifth of the trusted ones."""
    return verdicts.queue(list_incidents(workspace=workspace))


def add_review(store: Store, given: Review) -> Incident:
    """Returns the incident as now stored."""
    incident = store.incident(given.incident_id)
    return store.add_review(incident, checked_review(store, incident, given))


def add_note(store: Store, given: Note) -> Incident:
    """Returns the incident as now stored."""
    incident = store.incident(given.incident_id)
    note = Note(
        time_ns=given.time_ns if given.HasField("time_ns") else incident.outcome.time_ns,
        text=limited(given.text, "note", MAX_TEXT),
        author=limited(given.author, "author's name", MAX_NAME),
        noted_ns=time.time_ns(),
    )
    if not note.text:
        raise UsageError(f"The note on {incident.id} is empty. Give its text.")
    _check_is_near(incident, note.time_ns, "The note's time")
    return store.add_note(incident, note)


def checked_review(store: Store, incident: Incident, given: Review) -> Review:
    """The review as it is kept: timed now, and with an end to its span."""
    review = Review(
        incident_id=incident.id,
        verdict=given.verdict,
        topic=limited(given.topic, "topic", MAX_TOPIC),
        reviewer=limited(given.reviewer, "reviewer's name", MAX_NAME),
        reviewed_ns=time.time_ns(),
        note=limited(given.note, "review's note", MAX_TEXT),
        outside_software=given.outside_software,
    )
    if review.verdict not in (STATUS_CONFIRMED, STATUS_EXCLUDED):
        raise UsageError(f"The review of {incident.id} has no verdict. Give confirmed or excluded.")
    if review.verdict == STATUS_EXCLUDED and (review.topic or review.outside_software):
        raise UsageError(f"The review of {incident.id} both excludes it and names its cause. Do one of the two.")
    if review.topic and review.outside_software:
        raise UsageError(f"The review of {incident.id} names both a topic and a cause outside the software. Give one.")
    if review.topic:
        _check_spelling(store, incident, review.topic)
        review.time_ns, review.end_ns = _span(incident, review.topic, given.time_ns, given.end_ns)
    elif review.verdict == STATUS_CONFIRMED and not review.outside_software:
        raise UsageError(
            f"The review of {incident.id} confirms no cause. Give a topic and a time, or set outside_software."
        )
    return review


def _check_spelling(store: Store, incident: Incident, topic: str) -> None:
    """A cause may be on a topic that was not recorded. A near miss of one that was would be a false label."""
    if any(lead.topic == topic for lead in incident.bindings):
        return
    try:
        recording = store.recording(incident.identity.tenant_id, incident.origin.fingerprint)
    except NotFoundError:
        return
    known = [each.topic for each in (*recording.topics, *recording.empty_topics)]
    by_lower_case = {name.lower(): name for name in known}
    if topic not in known and (near := get_close_matches(topic.lower(), by_lower_case, 1, 0.8)):
        raise UsageError(
            f"The recording of {incident.id} has no topic {topic!r}. Write {by_lower_case[near[0]]!r}, if it is that."
        )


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


def limited(text: str, what: str, most: int) -> str:
    text = text.strip()
    if len(text) > most:
        raise UsageError(f"The {what} has {len(text):,} characters, over the limit of {most:,}. Shorten it.")
    return text
