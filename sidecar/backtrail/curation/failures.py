"""Which failures become pairs: one for each event, and only on a person's word or the engine's trust."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from backtrail.curation.pairs import Decision, left_out, pair
from backtrail.curation.spec import Spec
from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident

_STRONG = {
    contract.METHOD_EXPLICIT: pb.BASIS_DECISION_ID,
    contract.METHOD_EVIDENCE: pb.BASIS_EVIDENCE,
    contract.METHOD_REPLAY: pb.BASIS_EVIDENCE,
}
# As for calibration: spans of one topic that come this close name the same cause.
_SAME_CAUSE_NS = 250_000_000


def events(incidents: Sequence[Incident]) -> list[list[Incident]]:
    """The incidents of each event, with its first one first."""
    grouped: defaultdict[str, list[Incident]] = defaultdict(list)
    for incident in sorted(incidents, key=lambda each: (bool(each.linked_to), each.outcome.time_ns, each.id)):
        grouped[incident.linked_to or incident.id].append(incident)
    return list(grouped.values())


def strong_lead(incident: Incident) -> Decision | None:
    """The first lead, if more than nearness speaks for it. It need not be trusted."""
    lead = incident.bindings[0] if incident.bindings else None
    if lead is None or lead.method not in _STRONG:
        return None
    return Decision(_STRONG[lead.method], lead.topic, lead.time_ns, max(lead.time_ns, lead.end_ns))


def confirmed_span(incident: Incident) -> Decision | None:
    if incident.status != contract.STATUS_CONFIRMED or not incident.reviews or not incident.reviews[-1].topic:
        return None
    review = incident.reviews[-1]
    return Decision(pb.BASIS_REVIEW, review.topic, review.time_ns, max(review.time_ns, review.end_ns))


def frames_end_ns(decision: Decision, outcome_ns: int, spec: Spec) -> int:
    """An outcome may come days after its decision, and what lies between is about something else."""
    return min(outcome_ns, decision.time_ns + spec.frames.longest)


def sort_failures(incidents: Sequence[Incident], spec: Spec) -> Iterator[pb.Pair | pb.LeftOut]:
    for event in events(incidents):
        verdicts = [_verdict(incident, spec) for incident in event]
        veto = _veto(event)
        usable = [
            (each, verdict) for each, verdict in zip(event, verdicts, strict=True) if isinstance(verdict, Decision)
        ]
        # Once a person has named the event's cause, the engine's leads no longer count, whatever the spec picks.
        reviewed = next((each for each in event if confirmed_span(each)), None)
        chosen = next((each for each, verdict in usable if not reviewed or verdict.basis == pb.BASIS_REVIEW), reviewed)
        for incident, verdict in zip(event, verdicts, strict=True):
            if isinstance(verdict, Decision) and veto:
                yield left_out(incident, *veto)
            elif isinstance(verdict, Decision) and incident is chosen:
                end_ns = frames_end_ns(verdict, incident.outcome.time_ns, spec)
                yield pair(incident, verdict, max(verdict.time_ns - spec.frames.before, 0), end_ns)
            elif isinstance(verdict, pb.LeftOut) and (not chosen or verdict.omission != pb.OMISSION_NEEDS_REVIEW):
                yield verdict
            elif chosen:
                yield left_out(incident, pb.OMISSION_SAME_EVENT, f"{chosen.id} stands for its event.")


def _verdict(incident: Incident, spec: Spec) -> Decision | pb.LeftOut:
    """Of one incident by itself."""
    if objection := spec.objection(incident):
        return left_out(incident, pb.OMISSION_NOT_IN_SPEC, objection)
    if incident.status == contract.STATUS_EXCLUDED:
        return left_out(incident, pb.OMISSION_EXCLUDED, "A review excluded it.")
    if confirmed := confirmed_span(incident):
        return confirmed
    if incident.reviews:
        return left_out(incident, pb.OMISSION_OUTSIDE_SOFTWARE, "A review put its cause outside the software.")
    lead = strong_lead(incident)
    if incident.outcome.suggested:
        doubt = "It is only a moment that looks like a failure."
    elif incident.outcome.kind == GROUP_SAVE:
        doubt = "It was saved because another robot fired, and may be no failure."
    elif incident.outcome.kind == "manual":
        doubt = "It was saved by hand, and may be no failure."
    elif incident.status != contract.STATUS_TRUSTED or lead is None:
        doubt = incident.refusal.reason or "None of its leads is trusted."
    elif spec.reviewed_only:
        doubt = "It is trusted, and the spec takes only reviewed failures."
    else:
        return lead
    return left_out(incident, pb.OMISSION_NEEDS_REVIEW, doubt)


def _veto(event: Sequence[Incident]) -> tuple[pb.Omission, str] | None:
    """What a review of one incident says against the others of its event."""
    confirmed = [(each, span) for each in event if (span := confirmed_span(each))]
    outside = next(
        (each for each in event if each.status == contract.STATUS_CONFIRMED and not confirmed_span(each)), None
    )
    if confirmed:
        first, cause = confirmed[0]
        if other := outside or next((each for each, span in confirmed if not _agree(cause, span)), None):
            return pb.OMISSION_REVIEWS_DISAGREE, f"{first.id} and {other.id} are one event, with different causes."
    elif outside:
        return pb.OMISSION_OUTSIDE_SOFTWARE, f"A review of {outside.id}, of the same event, found an outside cause."
    elif event[0].status == contract.STATUS_EXCLUDED:
        return pb.OMISSION_EXCLUDED, f"A review excluded {event[0].id}, which stands for its event."
    return None


def _agree(first: Decision, second: Decision) -> bool:
    gap_ns = max(first.time_ns, second.time_ns) - min(first.end_ns, second.end_ns)
    return first.topic == second.topic and gap_ns <= _SAME_CAUSE_NS
