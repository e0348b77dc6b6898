"""What the latest review of an incident says of its first lead."""

from __future__ import annotations

from typing import NamedTuple

from backtrail.model import proofs
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident

# How far outside the confirmed span a lead may start and still be right.
TOLERANCE_NS = 250_000_000


class Label(NamedTuple):
    method: contract.Method
    score: float
    is_right: bool
    is_eligible: bool
    """Only the threshold could keep it from being trusted."""


def label_of(incident: Incident) -> Label | None:
    """None for an incident with no lead, or whose latest review names no cause."""
    # Calibration is of the engine's scores.
    incident = proofs.unproved(incident) if incident.HasField("proof") else incident
    if not (incident.bindings and incident.reviews):
        return None
    lead, review = incident.bindings[0], incident.reviews[-1]
    if review.verdict != contract.STATUS_CONFIRMED or not (review.topic or review.outside_software):
        return None
    is_in_span = review.time_ns - TOLERANCE_NS <= lead.time_ns <= max(review.time_ns, review.end_ns) + TOLERANCE_NS
    is_free = not incident.HasField("refusal") or incident.refusal.kind == contract.REFUSAL_KIND_BELOW_THRESHOLD
    return Label(
        lead.method,
        lead.score,
        is_right=lead.topic == review.topic and is_in_span,
        is_eligible=lead.method == contract.METHOD_EVIDENCE and is_free,
    )
