"""Sorts an incident's possible causes into confirmed, hypothesis and excluded. Only a person can confirm."""

from __future__ import annotations

from backtrail.bundles.clips import Ranges
from backtrail.calibration.labels import TOLERANCE_NS
from backtrail.memory import evidence
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.bundle_pb2 import BundledEvidence, Claim
from backtrail.model.v1.incident_pb2 import Binding, Departure, Incident, Review

_RULED_OUT = {
    contract.PART_ECHO: "The engine found that it follows from an earlier departure.",
    contract.PART_REACTION: "The engine found that it answers the danger.",
    contract.PART_DECOY: "The engine found that it had died out, or is common in good runs.",
}


def sorted_evidence(incident: Incident, review: Review | None, ranges: Ranges) -> BundledEvidence:
    """`review` is the latest of its event."""
    found = BundledEvidence(incident_id=incident.id, ranges=ranges.whole())

    def claim(span: Binding | Departure | Review, basis: str, *reasons: str) -> Claim:
        within = ranges.within(span.topic, span.time_ns, span.end_ns)
        return Claim(
            topic=span.topic, time_ns=span.time_ns, end_ns=span.end_ns, basis=basis, reasons=reasons, range=within
        )

    leads, who = list(incident.bindings), f"A review by {review.reviewer}" if review and review.reviewer else "A review"
    if review and review.verdict == contract.STATUS_CONFIRMED:
        same = [lead for lead in leads if _is_meant(lead, review)]
        what = "this span" if review.topic else "a cause outside the software"
        found.confirmed.append(claim(review, f"{who} confirmed {what}.", *(r for lead in same for r in lead.reasons)))
        found.excluded.extend(claim(e, f"{who} confirmed another cause.", *e.reasons) for e in leads if e not in same)
    elif review:
        found.excluded.extend(claim(lead, f"{who} ruled the incident out.", *lead.reasons) for lead in leads)
    elif evidence.is_outside(incident):
        basis = "The engine puts the cause outside the software. Nobody has reviewed it."
        found.hypothesis.append(Claim(basis=basis, reasons=[incident.refusal.reason]))
        found.excluded.extend(claim(lead, "The engine blames no decision.", *lead.reasons) for lead in leads)
    else:
        for rank, lead in enumerate(leads, 1):
            is_trusted = rank == 1 and incident.engine_status == contract.STATUS_TRUSTED
            basis = f"Lead {rank}, {evidence.confidence(lead)}{', trusted' * is_trusted}. Nobody has reviewed it."
            kept = found.excluded if lead.part in _RULED_OUT else found.hypothesis
            kept.append(claim(lead, _RULED_OUT.get(lead.part, basis), *lead.reasons))
    told = [*found.confirmed, *found.hypothesis, *found.excluded]
    for link in incident.chain:
        if link.part in _RULED_OUT and link.role != contract.ROLE_SIGNAL and not any(_is_meant(link, c) for c in told):
            found.excluded.append(claim(link, _RULED_OUT[link.part], link.reason))
    return found


def _is_meant(lead: Binding | Departure, span: Review | Claim) -> bool:
    start_ns, end_ns = span.time_ns - TOLERANCE_NS, max(span.time_ns, span.end_ns) + TOLERANCE_NS
    return lead.topic == span.topic and start_ns <= lead.time_ns <= end_ns
