"""Which pattern an incident belongs to. That follows from the incident alone, so no order of arrival changes it."""

from __future__ import annotations

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

from backtrail.memory import account, evidence
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Incident, Outcome

LATE, FROZEN, RARE, UNEXPECTED = (
    contract.EVIDENCE_LATE,
    contract.EVIDENCE_FROZEN,
    contract.EVIDENCE_RARE_MODE,
    contract.EVIDENCE_UNEXPECTED_VALUE,
)
# A stream that stops or freezes is soon unexpected too, so the earlier of these says more.
_VERBS = {LATE: "was late or silent", FROZEN: "froze", RARE: "made a rare change", UNEXPECTED: "was not as expected"}
_ID_LENGTH = 12
# Under this score, a summary says that the cause is unknown.
_WEAK = 0.4
# A goal's id is new each time. A component's name is not.
_ONE_OFF = re.compile(r"[0-9a-f]{8}|\d{4}|\d+\W+\d+\W+\d+", re.IGNORECASE)
# Which way a robot was facing, and which point of a path or scan, is no part of what went wrong.
_ACCIDENTAL = re.compile(r"\[\d+\](?=\.)|\[\d{2,}\]|(?:^|\.)[xy]$")


class Cause(NamedTuple):
    """What is blamed: a review's choice, else the engine's. With no topic and not outside, nothing is."""

    topic: str = ""
    field: str = ""
    evidence: int = 0
    is_outside: bool = False
    time_ns: int = 0
    end_ns: int = 0

    @property
    def is_known(self) -> bool:
        return bool(self.topic) or self.is_outside


def is_confirmed(incident: Incident) -> bool:
    return incident.status == contract.STATUS_CONFIRMED and bool(incident.reviews)


def cause_of(incident: Incident) -> Cause:
    """A weak lead makes incidents alike, but names no pattern."""
    suspect = suspect_of(incident)
    is_weak = (
        suspect.topic and not (suspect.is_outside or is_confirmed(incident)) and incident.bindings[0].score < _WEAK
    )
    return Cause() if is_weak else suspect


def suspect_of(incident: Incident) -> Cause:
    if evidence.is_outside(incident):
        for link in incident.chain:
            if link.role == contract.ROLE_SIGNAL and link.part == contract.PART_ORIGIN:
                return Cause(link.topic, link.field, link.evidence, True, link.time_ns, link.end_ns)
        return Cause(is_outside=True)
    if is_confirmed(incident):
        review = incident.reviews[-1]
        for lead in incident.bindings:
            if lead.topic == review.topic and lead.time_ns <= review.end_ns and review.time_ns <= lead.end_ns:
                return lead_cause(lead)
        return Cause(review.topic, time_ns=review.time_ns, end_ns=review.end_ns)
    if incident.bindings:
        lead = incident.bindings[0]
        # Nearness alone blames nothing.
        if lead.method in (contract.METHOD_EXPLICIT, contract.METHOD_REPLAY) or (
            lead.evidence and lead.part != contract.PART_DECOY
        ):
            return lead_cause(lead)
    return Cause()


def lead_cause(lead: Binding) -> Cause:
    kinds = lead.evidence[:]
    kind = next((kind for kind in _VERBS if kind in kinds), 0)
    return Cause(lead.topic, lead.fields[0] if kind and lead.fields else "", kind, False, lead.time_ns, lead.end_ns)


def namespace(incident: Incident) -> str:
    """The start of this robot's topics that another robot's would not have, such as `/amr_07`. Often empty."""
    topic = incident.bindings[0].topic if incident.bindings else incident.outcome.topic
    return _namespace(incident.identity.robot_id, incident.outcome.topic, topic)


@lru_cache(maxsize=1024)
def _namespace(robot_id: str, outcome_topic: str, lead_topic: str) -> str:
    first = re.match(r"/[^/]+(?=/.)", lead_topic)
    if not first:
        return ""
    is_robots_name = re.sub(r"[\W_]", "", first[0].lower()) == re.sub(r"[\W_]", "", robot_id.lower())
    is_numbered = first[0][-1].isdigit() and outcome_topic.startswith(f"{first[0]}/")
    return first[0] if is_robots_name or is_numbered else ""


def bare(topic: str, prefix: str) -> str:
    return topic[len(prefix) :] if prefix and topic.startswith(f"{prefix}/") else topic


@lru_cache(maxsize=1024)
def family(field: str) -> str:
    return _ACCIDENTAL.sub("", field)


def outcome_of(incident: Incident) -> Outcome:
    """What its event goes by where it can have only one kind. A stop that ended in an impact is a collision."""
    if incident.outcome.kind != "collision":
        for other in incident.linked:
            if other.outcome.kind == "collision":
                return other.outcome
    return incident.outcome


def subject(incident: Incident) -> str:
    """Which component the outcome is about, if it names one."""
    key = outcome_of(incident).key
    return "" if not key or key.isdigit() or _ONE_OFF.search(key) else key


def _telling_field(cause: Cause) -> str:
    if cause.evidence in (LATE, FROZEN):
        return ""
    return re.sub(r"\[\d+\]", "", family(cause.field)) if cause.is_outside else family(cause.field)


def pattern_id(incident: Incident) -> str:
    return id_of(incident, cause_of(incident), namespace(incident))


def id_of(incident: Incident, cause: Cause, prefix: str) -> str:
    """Ids are public, so what goes into one must never change."""
    outcome = outcome_of(incident)
    basis = "outside" if cause.is_outside else "lead" if cause.topic else "outcome"
    topic = bare(cause.topic if cause.is_known else outcome.topic, prefix)
    what = (incident.identity.tenant_id, outcome.kind, subject(incident))
    return _hashed((*what, basis, topic, str(cause.evidence), _telling_field(cause)))


@lru_cache(maxsize=1024)
def _hashed(parts: tuple[str, ...]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:_ID_LENGTH]


def phrase(cause: Cause, prefix: str) -> str:
    """`/amcl_pose froze`. Empty when there is no topic."""
    field = _telling_field(cause)
    parts = (bare(cause.topic, prefix), "" if field == "data" else field, _VERBS.get(cause.evidence))  # type: ignore[call-overload]
    return " ".join(filter(None, parts))


def title(incident: Incident) -> str:
    """Of its pattern: `Collision after /amcl_pose froze`."""
    cause, prefix, outcome = cause_of(incident), namespace(incident), outcome_of(incident)
    what = account.kind_word(outcome.kind) + (f" ({name})" if (name := subject(incident)) else "")
    what = what[0].upper() + what[1:] if "_" not in what else what
    if cause.is_outside:
        return f"{what} from {evidence.OUTSIDE}{f': {phrase(cause, prefix)}' if cause.topic else ''}"
    if cause.topic:
        return f"{what} after {phrase(cause, prefix)}"
    topic = bare(outcome.topic, prefix)
    return f"{what}{f' on {topic}' if topic and not topic.startswith('/backtrail/') else ''}, cause unknown"
