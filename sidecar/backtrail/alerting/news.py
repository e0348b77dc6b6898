"""Which incidents a target is owed, as they and their links change."""

from __future__ import annotations

from backtrail.model import demo
from backtrail.model.alert_settings import Target
from backtrail.model.kinds import SAVES
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.store.outbox import FAILED, HELD, OVER, SENT, TOLD, WAITING, Entry, Seen

_SETTLED = (contract.RESOLUTION_STATE_RESOLVED, contract.RESOLUTION_STATE_DUPLICATE, contract.RESOLUTION_STATE_WONT_FIX)


def entry_after(seen: Seen, target: Target, now_ns: int) -> Entry | None:
    """What the outbox should now hold for an incident that changed. None for history, which is never alerted."""
    entry, incident = seen.entry, seen.incident
    is_open = not (
        seen.is_withdrawn
        or incident.linked_to
        or incident.status == contract.STATUS_EXCLUDED
        or incident.resolution.state in _SETTLED
    )
    if entry is None or entry.state not in TOLD:
        # An event that was told under another incident's name is not told again, and keeps that alert.
        entry = next((other for other in seen.kin if other.state in TOLD), entry or next(iter(seen.kin), None))
    if entry is None:
        is_recent = abs(now_ns - incident.outcome.time_ns) <= target.max_age and not demo.is_bundled(incident)
        # A robot's clock may have no date, and a hub is also sent backlogs.
        is_just_found = incident.sender and incident.recording == "live" and now_ns - seen.stored_ns <= target.max_age
        if not (seen.is_after_enrolment and (seen.is_live or is_recent or is_just_found)):
            return None
        entry = Entry(HELD, now_ns)
    if entry.state in (SENT, OVER):
        return entry._replace(state=SENT if is_open else OVER)
    if entry.state in TOLD:
        return entry
    if not (is_open and _is_wanted(incident, target)):
        return entry._replace(state=HELD)
    is_owed = any(other.state in (WAITING, FAILED) for other in seen.kin)
    if entry.state == HELD and (
        is_owed or now_ns - entry.noticed_ns <= target.max_age or _is_awaited(incident, target)
    ):
        return entry._replace(state=WAITING)
    return entry


def _is_wanted(incident: contract.Incident, target: Target) -> bool:
    kinds = {incident.outcome.kind, *(other.outcome.kind for other in incident.linked)}
    return (
        # Whoever saved a clip knows of it already.
        bool(kinds & set(target.kinds) if target.kinds else kinds - SAVES)
        and (not target.statuses or incident.status in target.statuses)
        and (not target.robots or incident.identity.robot_id in target.robots)
        and (not incident.outcome.suggested or incident.status == contract.STATUS_CONFIRMED)
    )


def _is_awaited(incident: contract.Incident, target: Target) -> bool:
    """A review may come days later. Any other late change, such as a new calibration, pages nobody."""
    return incident.status == contract.STATUS_CONFIRMED and incident.status in target.statuses
