"""What a proof does to an incident's leads and status. It can be taken off, so a rerun or a calibration keeps it."""

from __future__ import annotations

from collections.abc import Sequence

from backtrail.model import tiers
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Departure, Incident, Proof, Refusal, Repair
from backtrail.model.wording import is_outside

# How far apart a lead and a repair may lie and still be of one span.
SLACK_NS = 250_000_000
# By tier: the score of a lead whose repair clearly removes the failure, and what is left of one that changes nothing.
_SCORES: dict[int, tuple[float, float]] = {
    contract.TIER_PHYSICS_VALIDATED: (0.99, 0.1),
    contract.TIER_PHYSICS_REROLL: (0.75, 0.5),
}
_SUSPECT_SCORE = 0.3


def is_proved(lead: Binding) -> bool:
    return tiers.is_clear(lead.repair)


def better(old: Proof, new: Proof) -> Proof:
    """The later one, but a machine with no physics does not undo what one with physics found."""
    return max(new, old, key=lambda proof: (proof.tier in _SCORES, proof.proved_ns))


def unproved(incident: Incident) -> Incident:
    """A copy as the engine left it."""
    plain = Incident()
    plain.CopyFrom(incident)
    if incident.proof.unproved_status:
        del plain.bindings[:], plain.chain[:]
        plain.chain.extend(incident.proof.unproved_chain)
        plain.bindings.extend(incident.proof.unproved_bindings)
        plain.engine_status = incident.proof.unproved_status
        _refuse(plain, incident.proof.unproved_refusal)
    plain.ClearField("proof")
    return plain


def with_proof(incident: Incident, proof: Proof) -> Incident:
    """A copy. The caller derives `status`."""
    proved = unproved(incident)
    if not proof.tier:
        return proved
    proved.proof.CopyFrom(proof)
    del proved.proof.unproved_bindings[:], proved.proof.unproved_chain[:]
    proved.proof.unproved_chain.extend(proved.chain)
    proved.proof.unproved_bindings.extend(proved.bindings)
    proved.proof.unproved_status = proved.engine_status or contract.STATUS_UNATTRIBUTED
    proved.proof.unproved_refusal.CopyFrom(proved.refusal)
    leads = _repaired(proved, [each for each in proof.repairs if proof.tier in _SCORES or not each.effect])
    if proof.tier in _SCORES and any(lead.repair.effect or lead.repair.gist for lead in leads):
        was_first, is_ranked = leads[0], bool(proved.bindings)
        leads = _ranked(leads, proof.tier)
        _judge(proved, leads, was_first if is_ranked else None)
        del proved.chain[:]
        proved.chain.extend(_chain(proved.proof, leads))
    del proved.bindings[:]
    proved.bindings.extend(leads)
    return proved


def _is_suspect(repair: Repair) -> bool:
    """Something was wrong, and physics neither proved nor cleared it."""
    is_open = repair.effect != contract.REPAIR_EFFECT_STILL_FAILS and not tiers.is_clear(repair)
    return is_open and bool(repair.gist) and repair.tier in _SCORES


def _repaired(incident: Incident, repairs: Sequence[Repair]) -> list[Binding]:
    """The leads, each with its repair, and a new one for a clear repair that no lead points at."""
    leads = [Binding.FromString(lead.SerializeToString()) for lead in incident.bindings]
    for repair in filter(tiers.is_clear, repairs):
        free = [each for each in leads if not each.HasField("repair") and _overlap(each, repair) >= 0]
        if not free:
            leads += (free := [Binding(topic=repair.topic, incident_id=incident.id)])
        lead = free[min((abs(each.time_ns - repair.time_ns), at) for at, each in enumerate(free))[1]]
        if lead.method != contract.METHOD_EXPLICIT:
            lead.time_ns, lead.end_ns = (
                min(each, incident.outcome.time_ns) for each in (repair.time_ns, repair.end_ns)
            )
            lead.fields[:] = list(dict.fromkeys([*repair.fields, *lead.fields]))
            lead.method = contract.METHOD_REPLAY
        lead.repair.CopyFrom(repair)
    for lead in leads:
        if not lead.HasField("repair") and (near := [each for each in repairs if _overlap(lead, each) >= 0]):
            best = max(near, key=lambda each: (each.time_ns == lead.time_ns, _overlap(lead, each)))
            # A second lead on a span that is already proved adds nothing, and takes nothing away.
            if not tiers.is_clear(best):
                lead.repair.CopyFrom(best)
    for repair in filter(_is_suspect, repairs):
        if not any(lead.repair == repair for lead in leads):
            start_ns, end_ns = (min(each, incident.outcome.time_ns) for each in (repair.time_ns, repair.end_ns))
            leads.append(lead := Binding(topic=repair.topic, time_ns=start_ns, end_ns=end_ns, repair=repair))
            lead.method, lead.incident_id, lead.fields[:] = contract.METHOD_REPLAY, incident.id, repair.fields
    for lead in filter(lambda lead: lead.repair.text, leads):
        tier = f" ({tiers.name(lead.repair.tier)})" if lead.repair.tier else ""
        lead.reasons.insert(0, f"Replay{tier}: {lead.repair.text}")
    return leads


def _overlap(lead: Binding | Departure, repair: Repair) -> int:
    if lead.topic.removeprefix("/") != repair.topic.removeprefix("/"):
        return -1
    return min(max(lead.time_ns, lead.end_ns), repair.end_ns) - max(lead.time_ns, repair.time_ns) + SLACK_NS


def _ranked(leads: list[Binding], tier: int) -> list[Binding]:
    proved_score, left = _SCORES[tier]
    proved = [lead for lead in leads if is_proved(lead)]
    # What the adapter reads may only pass on what went wrong in a topic that it does not.
    first = leads[0].repair
    is_passed_on = leads[0].part == contract.PART_ORIGIN and not (first.effect or first.gist or first.fields)
    is_passed_on = is_passed_on and bool(proved) and all(lead.part == contract.PART_ECHO for lead in proved)
    for lead in leads:
        score = lead.score
        if is_proved(lead) and is_passed_on:
            score = min(max(score, 0.9 * leads[0].score), leads[0].score)
        elif is_proved(lead):
            score, lead.part = max(proved_score / len(proved), score if len(proved) == 1 else 0), contract.PART_ORIGIN
        elif lead.method == contract.METHOD_EXPLICIT:
            continue
        elif lead.repair.effect == contract.REPAIR_EFFECT_STILL_FAILS:
            score *= left
            if lead.part == contract.PART_ORIGIN and tier == contract.TIER_PHYSICS_VALIDATED:
                lead.part = contract.PART_DECOY
        elif proved and not is_passed_on:
            score *= 0.5 / len(proved)
        elif _is_suspect(lead.repair) and not proved:
            score = max(score, _SUSPECT_SCORE)
        if score != lead.score:
            # No review has calibrated this number.
            lead.score, lead.confidence, lead.calibration_reviews = score, score, 0
    ranked = sorted(leads, key=lambda lead: (-lead.score, -lead.repair.margin if is_proved(lead) else 0))
    total = sum(lead.score for lead in ranked)
    for lead in ranked:
        lead.credit = lead.score / total if total else 1 / len(ranked)
    return ranked


def _chain(proof: Proof, leads: Sequence[Binding]) -> list[Departure]:
    """What the engine took to follow from an origin that the proof has cleared is left out."""
    chain = [Departure.FromString(link.SerializeToString()) for link in proof.unproved_chain]
    causes = [lead for lead in leads if is_proved(lead)] if is_proved(leads[0]) else []
    if not causes and proof.tier != contract.TIER_PHYSICS_VALIDATED:
        return chain
    kept = []
    for link in chain:
        repairs = [each for each in proof.repairs if _overlap(link, each) >= 0]
        is_later = any(link.time_ns >= lead.time_ns for lead in causes)
        if any(map(tiers.is_clear, repairs)):
            if not causes:
                kept.append(link)
        elif any(each.effect == contract.REPAIR_EFFECT_STILL_FAILS for each in repairs) and (
            link.part == contract.PART_ORIGIN or any(each.gist for each in repairs)
        ):
            link.part = contract.PART_DECOY
            kept.append(link)
        elif link.part == contract.PART_DECOY or not causes or (link.part != contract.PART_ORIGIN and is_later):
            kept.append(link)
    for lead in causes:
        link = Departure(topic=lead.topic, time_ns=lead.time_ns, end_ns=lead.end_ns, part=contract.PART_ORIGIN)
        link.role, link.gist, link.reason = contract.ROLE_DECISION, lead.repair.gist, next(iter(lead.reasons), "")
        link.field, link.evidence = next(iter(lead.fields), ""), next(iter(lead.evidence), link.evidence)
        kept.insert(0, link)
    return sorted(kept, key=lambda link: link.time_ns)


def _judge(incident: Incident, leads: Sequence[Binding], was_first: Binding | None) -> None:
    """Only a validated rerun can give trust. One that is not can still cast doubt."""
    first, proved = leads[0], [lead for lead in leads if is_proved(lead)]
    is_validated = incident.proof.tier == contract.TIER_PHYSICS_VALIDATED
    was_trusted = incident.engine_status == contract.STATUS_TRUSTED and first is was_first
    if first.method == contract.METHOD_EXPLICIT:
        return
    if is_proved(first):
        if len(proved) > 1:
            kind, reason = contract.REFUSAL_KIND_LEADS_TIED, "The repair of more than one lead removes the failure."
        elif incident.reported.suggested:
            kind, reason = contract.REFUSAL_KIND_SUGGESTED, "The moment is only suggested, and may be no failure."
        elif is_validated or was_trusted:
            kind, reason = contract.REFUSAL_KIND_UNSPECIFIED, ""
        else:
            kind = contract.REFUSAL_KIND_REPLAY_NOT_VALIDATED
            reason = "The first lead's repair removes the failure, but the rerun is not validated."
    elif was_first is None:
        kind, reason = contract.REFUSAL_KIND_BELOW_THRESHOLD, "A replay found these leads, and proved none."
    elif is_outside(incident) or was_first.repair.effect != contract.REPAIR_EFFECT_STILL_FAILS:
        return
    else:
        kind = contract.REFUSAL_KIND_REPAIR_CHANGES_NOTHING
        reason = f"With {was_first.topic} repaired, the robot still fails."
    _refuse(incident, Refusal(kind=kind, reason=reason))
    incident.engine_status = contract.STATUS_NEEDS_REVIEW if kind else contract.STATUS_TRUSTED


def _refuse(incident: Incident, refusal: Refusal) -> None:
    incident.ClearField("refusal")
    if refusal.kind or refusal.reason:
        incident.refusal.CopyFrom(refusal)
