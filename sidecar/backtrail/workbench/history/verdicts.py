"""A verdict or a note as a person words it, turned into the contract's message. It needs no store."""

from __future__ import annotations

import getpass
from collections.abc import Iterable

from backtrail.model.errors import UsageError
from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident, Note, Review
from backtrail.workbench.paths import storable

Time = str | int
"""Text as on the command line, or nanoseconds on the recording's clock."""

_DOUBTFUL = (contract.STATUS_NEEDS_REVIEW, contract.STATUS_UNATTRIBUTED)
# Of 256. The panel draws the same sample.
_SPOT_CHECKS = 51


def review_of(
    incident: Incident,
    *,
    confirm: int | None,
    topic: str | None,
    at: Time | None,
    until: Time | None,
    outside: bool,
    exclude: bool,
    note: str,
    reviewer: str | None,
    tz: str | None,
) -> Review:
    if [confirm is not None, topic is not None, outside, exclude].count(True) != 1:
        raise UsageError("A review takes one verdict. Give --confirm, --topic with --at, --outside or --exclude.")
    if topic is None and (at, until) != (None, None):
        raise UsageError("--at and --until go with --topic. Add that, or drop them.")
    review = Review(
        incident_id=incident.id,
        verdict=contract.STATUS_EXCLUDED if exclude else contract.STATUS_CONFIRMED,
        outside_software=outside,
        reviewer=signed(reviewer),
        note=storable(note),
    )
    if confirm is not None:
        if not 1 <= confirm <= len(incident.bindings):
            ranks = f"Give a rank from 1 to {len(incident.bindings)}, or name" if incident.bindings else "Name"
            raise UsageError(
                f"The incident {incident.id} has no lead {int(confirm)}. {ranks} the cause with --topic and --at."
            )
        lead = incident.bindings[confirm - 1]
        review.topic, review.time_ns, review.end_ns = lead.topic, lead.time_ns, lead.end_ns
    elif topic is not None:
        if at is None:
            raise UsageError("--topic needs the time at which it went wrong. Add one, as in --at -1.5s.")
        review.topic, review.time_ns = storable(topic), _time_ns(incident, at, tz)
        review.end_ns = 0 if until is None else _time_ns(incident, until, tz)
    return review


def note_of(incident: Incident, text: str, *, at: Time | None, author: str | None, tz: str | None) -> Note:
    time_ns = None if at is None else _time_ns(incident, at, tz)
    return Note(incident_id=incident.id, time_ns=time_ns, text=storable(text), author=signed(author))


def is_spot_check(incident: Incident) -> bool:
    """An id is a hash, so this is a fifth of the trusted incidents, drawn at random and the same each time."""
    return incident.status == contract.STATUS_TRUSTED and int(incident.id[-2:], 16) < _SPOT_CHECKS


def queue(incidents: Iterable[Incident]) -> list[Incident]:
    """Those that wait for a review, in the order given."""
    own = (incident for incident in incidents if incident.outcome.kind != GROUP_SAVE)
    return [incident for incident in own if incident.status in _DOUBTFUL or is_spot_check(incident)]


def _time_ns(incident: Incident, given: Time, tz: str | None) -> int:
    if isinstance(given, str):
        from backtrail.recordings.times import parse_moment

        given = parse_moment(given, tz, may_count_back=True).near(incident.origin.start_ns, incident.outcome.time_ns)
    if not isinstance(given, int) or abs(given) >= 1 << 63:
        raise UsageError(f"{given!r} is no time. Give text such as '-1.5s', or whole nanoseconds.")
    return given


def signed(given: str | None) -> str:
    try:
        return storable(getpass.getuser() if given is None else given)
    except (KeyError, OSError):  # a container's user may have no name
        return ""
