"""Resolutions. Every door checks and stores them here."""

from __future__ import annotations

import re
import time

from backtrail.memory import resolutions as words
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import UsageError
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import FailureClass, Incident, Resolution, ResolutionState
from backtrail.model.v1.memory_pb2 import ResolveRequest, ResolveResponse
from backtrail.store import Store, resolutions
from backtrail.workbench.history import inquiries
from backtrail.workbench.history.reviewing import MAX_NAME, MAX_TEXT, limited
from backtrail.workbench.history.verdicts import Time
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder

_RESOLVED, _DUPLICATE = contract.RESOLUTION_STATE_RESOLVED, contract.RESOLUTION_STATE_DUPLICATE
_LIMITS = {"cause": MAX_TEXT, "fix": MAX_TEXT, "ticket": 2_000, "fixed_in": MAX_NAME}
_FURTHEST_AHEAD_NS = 366 * 86_400 * 10**9


def resolve(
    incident_id: str,
    state: str | None = None,
    *,
    cause: str | None = None,
    fix: str | None = None,
    ticket: str | None = None,
    failure_class: str | None = None,
    duplicate_of: str | None = None,
    fixed_at: Time | None = None,
    fixed_in: str | None = None,
    author: str | None = None,
    tz: str | None = None,
    workspace: StrPath | None = None,
) -> Incident:
    """Records what was found and done. What is not given stays as it was, and empty text clears it.

    `state` is open, investigating, resolved, duplicate or wont_fix. A `fix` implies resolved.
    """
    request = inquiries.resolve_request(
        incident_id, state, cause, fix, ticket, failure_class, duplicate_of, fixed_at, fixed_in, author, tz
    )
    with open_store(workspace_folder(workspace)) as store:
        return add_resolution(store, request).incident


def first_of_event(store: Store, incident_id: str) -> Incident:
    incident = store.incident(incident_id)
    return store.incident(incident.linked_to) if incident.linked_to else incident


def add_resolution(store: Store, request: ResolveRequest) -> ResolveResponse:
    """One that changes nothing is not added, so sending it twice is harmless."""
    if request.state not in ResolutionState.values() or request.failure_class not in FailureClass.values():
        raise UsageError("The state or the failure class is not one that this release knows. Give its name.")
    incident = first_of_event(store, request.id)
    original = _original(store, incident, request.duplicate_of) if request.duplicate_of else ""
    stored = resolutions.append(store.database, incident, lambda now: _revised(now, request, original))
    return ResolveResponse(incident=stored, class_hint=words.class_hint(stored))


def _original(store: Store, incident: Incident, given: str) -> str:
    original = first_of_event(store, given)
    if original.id == incident.id:
        raise UsageError(f"{given} is the same event as {incident.id}. Name the other incident that it repeats.")
    if original.identity.tenant_id != incident.identity.tenant_id:
        raise UsageError(f"{original.id} is another tenant's. Name an incident of {incident.identity.tenant_id!r}.")
    return original.id


def _revised(incident: Incident, request: ResolveRequest, original: str) -> Resolution | None:
    old, new, now_ns = incident.resolution, Resolution(), time.time_ns()
    new.CopyFrom(old)
    new.incident_id, new.state = incident.id, _state(incident, request)
    if new.state != _RESOLVED:
        new.fixed_in = ""
    for name, most in _LIMITS.items():
        if request.HasField(name):
            setattr(new, name, limited(getattr(request, name), name.replace("fixed_in", "version"), most))
    if request.HasField("failure_class"):
        new.failure_class = request.failure_class
    _check_ticket(new.ticket)
    # Otherwise every other failure on that version would be flagged as a return.
    if request.fixed_in and new.fixed_in == incident.identity.policy_version != "":
        raise UsageError(
            f"{incident.id} itself happened on {new.fixed_in}. Give --fixed-in the first version that has the fix, "
            "or use --fixed-at if the version did not change."
        )

    new.duplicate_of = (original or old.duplicate_of) if new.state == _DUPLICATE else ""
    if new.state == _DUPLICATE and not new.duplicate_of:
        raise UsageError(f"A duplicate names the incident that it repeats. Add --duplicate-of ID to {incident.id}.")
    if request.fixed_ns and not YEAR_2000_NS <= request.fixed_ns <= now_ns + _FURTHEST_AHEAD_NS:
        raise UsageError("The time of the fix is before 2000, or over a year ahead. Give when it reached the robots.")
    new.fixed_ns = (request.fixed_ns or old.fixed_ns or now_ns) if new.state == _RESOLVED else 0
    if new == old:
        return None
    new.author, new.written_ns = limited(request.author, "author's name", MAX_NAME), now_ns
    return new


def _state(incident: Incident, request: ResolveRequest) -> ResolutionState:
    is_fixed = bool(request.fixed_ns or request.fixed_in)
    if not (request.state or request.duplicate_of or is_fixed or request.HasField("failure_class")) and not any(
        map(request.HasField, _LIMITS)
    ):
        raise UsageError(f"Nothing was said of {incident.id}. Give --state, --fix, --cause or --duplicate-of.")
    implied = _DUPLICATE if request.duplicate_of else _RESOLVED if is_fixed or request.fix.strip() else None
    state = request.state or implied or incident.resolution.state or contract.RESOLUTION_STATE_OPEN
    if request.duplicate_of and state != _DUPLICATE:
        raise UsageError(f"--duplicate-of does not go with the state {words.state_name(state)}. Drop one.")
    if is_fixed and state != _RESOLVED:
        raise UsageError(f"--fixed-at and --fixed-in go with the state resolved, not {words.state_name(state)}.")
    return state


def _check_ticket(ticket: str) -> None:
    """Pages and panels may show it as a link, which must not run anything."""
    is_other_scheme = re.match(r"(?!https?://)[a-z][\w+.-]*://|javascript:|data:|vbscript:", ticket, re.IGNORECASE)
    if is_other_scheme or not ticket.isprintable():
        raise UsageError(
            "A ticket is an http or https link, or a name such as NAV-142, on one line. Give one of these."
        )
