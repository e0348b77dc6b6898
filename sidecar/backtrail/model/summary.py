"""An incident in one line. The store keeps it in the incident, so every surface gives the same one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.proofs import is_proved
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Departure, Incident, Outcome, Review
from backtrail.model.wording import is_aborted_goal, is_date, is_outside, kind_word, printable, wall_time

_MOST_STEPS, _MOST_OUTCOMES, _LONGEST_NAME = 4, 4, 80
# How far outside a confirmed span a departure may lie and still be what the reviewer meant.
_SLACK_NS = 250_000_000
# Scores. A rival lowers the first lead's.
_WORTH_TELLING, _WORTH_TELLING_TIED = 0.5, 0.4
_FOLLOWED = " followed it"
_DID = {
    contract.EVIDENCE_LATE: "was late or missing",
    contract.EVIDENCE_FROZEN: "froze",
    contract.EVIDENCE_RARE_MODE: "took a rare value",
}
_ID = re.compile(r"[-0-9a-fA-F\[\], ]*")


def summary(incident: Incident) -> str:
    """`02:13:41, localisation jumped 0.6 m, the plan moved, the controller followed it, impact`.

    Only a trusted or confirmed cause is told as fact. The time is that of the words that follow it.
    """
    time_ns, said = _told(incident)
    return printable(f"{time_of_day(incident, time_ns)}, {said}")


def time_of_day(incident: Incident, time_ns: int) -> str:
    if not is_date(time_ns):
        episode = f" in episode {_cut(incident.origin.episode)}" if incident.origin.episode else ""
        return f"{time_ns / 1e9:.1f} s{episode}"
    time = wall_time(time_ns, incident.utc_offset_s).time().isoformat("seconds")
    return time if incident.HasField("utc_offset_s") else f"{time} UTC"


def outcome_words(outcome: Outcome) -> str:
    """`impact`, or `diagnostic error (lidar)`. A goal's id means nothing to a reader, and is left out."""
    words = "impact" if outcome.kind == "collision" else _cut(kind_word(outcome.kind)).replace("_", " ")
    if is_aborted_goal(outcome):
        return "goal aborted"
    if outcome.kind == GROUP_SAVE:
        return f"saved for its group ({_cut(outcome.detail.rpartition(', ')[0] or outcome.detail)})"
    if outcome.kind == "manual":
        return f"saved by hand ({_cut(outcome.detail)})" if outcome.detail else "saved by hand"
    return words if _ID.fullmatch(outcome.key) else f"{words} ({_cut(outcome.key)})"


def gist(departure: Departure) -> str:
    if departure.gist:
        return _cut(departure.gist)
    if departure.part == contract.PART_ECHO and departure.role == contract.ROLE_DECISION:
        return f"{_cut(departure.topic)}{_FOLLOWED}"
    name = _cut(f"{departure.topic} {departure.field}".strip())
    return f"{name} {_DID.get(departure.evidence, 'left its normal range')}"


def possible_cause(incident: Incident) -> str:
    """Empty when its first lead is weak, is only near the outcome, or follows from something else."""
    lead = incident.bindings[0] if incident.bindings else None
    if lead is None or (lead.part != contract.PART_ORIGIN and (lead.part or lead.method != contract.METHOD_EVIDENCE)):
        return ""
    is_tied = incident.refusal.kind == contract.REFUSAL_KIND_LEADS_TIED
    is_weak = lead.repair.effect == contract.REPAIR_EFFECT_STILL_FAILS or lead.score < (
        _WORTH_TELLING_TIED if is_tied else _WORTH_TELLING
    )
    return "" if is_weak or is_outside(incident) else _story(incident, lead.topic, lead.time_ns, lead.end_ns)


def _told(incident: Incident) -> tuple[int, str]:
    outcome_ns, ending = incident.outcome.time_ns, _ending(incident)
    review = incident.reviews[-1] if incident.reviews else None
    if review and review.verdict == contract.STATUS_EXCLUDED:
        return outcome_ns, f"{ending}; ruled out by a review"
    if review and review.topic:
        start_ns, steps = _confirmed(incident, review)
        return start_ns, f"{steps}, {ending} (confirmed)"
    if review:
        return outcome_ns, f"{ending}; the cause is outside the software (confirmed)"
    if incident.outcome.suggested:
        ending = "perhaps a failure" if ending == "failure" else f"perhaps a failure ({ending})"
    if incident.outcome.kind == GROUP_SAVE:
        return outcome_ns, ending
    if is_outside(incident):
        first = next((link for link in incident.chain if link.part == contract.PART_ORIGIN), None)
        return outcome_ns, f"{ending}; no decision explains it{f' ({gist(first)})' if first else ''}"
    lead = incident.bindings[0] if incident.bindings else None
    if lead and incident.engine_status == contract.STATUS_TRUSTED and not incident.outcome.suggested:
        if lead.method == contract.METHOD_EXPLICIT:
            decision = _cut(incident.outcome.decision_id)
            return lead.time_ns, f"decision {decision} on {_cut(lead.topic)}, named by the {ending}"
        return lead.time_ns, f"{_story(incident, lead.topic, lead.time_ns, lead.end_ns)}, {ending}"
    # An abort looks further back than the stall before it, and may have seen what the stall could not.
    own = possible_cause(incident)
    is_tried = incident.refusal.kind == contract.REFUSAL_KIND_REPAIR_CHANGES_NOTHING
    cause = own or next(filter(None, (other.possible_cause for other in incident.linked if not is_tried)), "")
    if not cause:
        return outcome_ns, f"{ending}; cause unknown"
    if own and incident.refusal.kind == contract.REFUSAL_KIND_LEADS_TIED and len(incident.bindings) > 1:
        tied = (_story(incident, each.topic, each.time_ns, each.end_ns, most=1) for each in incident.bindings[:2])
        return outcome_ns, f"{ending}; possible causes: {', or '.join(dict.fromkeys(tied))}"
    return outcome_ns, f"{ending}; possible cause: {cause}"


def _confirmed(incident: Incident, review: Review) -> tuple[int, str]:
    is_known = _departure(incident.chain, review.topic, review.time_ns, review.end_ns)
    if not (is_known or _proved(incident, review.topic, review.time_ns)):
        return review.time_ns, f"{_cut(review.topic)} went wrong"
    return review.time_ns, _story(incident, review.topic, review.time_ns, review.end_ns)


def _story(incident: Incident, topic: str, time_ns: int, end_ns: int, most: int = _MOST_STEPS) -> str:
    """A cause, and the decisions that followed from it. Decoys and reactions are no part of that."""
    if proved := _proved(incident, topic, time_ns):
        return proved
    cause = _departure(incident.chain, topic, time_ns, end_ns)
    if cause is None:
        return f"{_cut(topic)} departed from normal"
    if cause.part != contract.PART_ORIGIN:
        # A review overruled the engine, and this one's gist speaks of an origin that is no longer told.
        return gist(Departure(topic=cause.topic, field=cause.field, evidence=cause.evidence))
    steps = {topic: gist(cause)}
    # With two origins, the chain does not say which of them an echo follows.
    if all(link.topic == topic for link in incident.chain if link.part == contract.PART_ORIGIN):
        for link in incident.chain:
            if link.part == contract.PART_ECHO and link.role != contract.ROLE_SIGNAL and link.end_ns >= cause.time_ns:
                steps.setdefault(link.topic, gist(link))
    told: list[str] = []
    for follows, alike in groupby(list(dict.fromkeys(steps.values()))[:most], lambda step: step.endswith(_FOLLOWED)):
        names = [step.removesuffix(_FOLLOWED) for step in alike]
        told += [" and ".join(names) + _FOLLOWED] if follows else names
    return ", ".join(told)


def _proved(incident: Incident, topic: str, time_ns: int) -> str:
    """A replay knows what was wrong more exactly than the chain does."""
    leads = (lead for lead in incident.bindings if lead.topic == topic and abs(lead.time_ns - time_ns) <= _SLACK_NS)
    return next((_cut(lead.repair.gist) for lead in leads if is_proved(lead)), "")


def _departure(chain: Sequence[Departure], topic: str, time_ns: int, end_ns: int) -> Departure | None:
    start_ns, end_ns = time_ns - _SLACK_NS, max(time_ns, end_ns) + _SLACK_NS
    near = [link for link in chain if link.topic == topic and link.time_ns <= end_ns and link.end_ns >= start_ns]
    return min(near, key=lambda link: link.part != contract.PART_ORIGIN, default=None)


def _ending(incident: Incident) -> str:
    outcomes = (incident.outcome, *(other.outcome for other in incident.linked))
    first, *later = dict.fromkeys(map(outcome_words, outcomes))
    if len(later) >= _MOST_OUTCOMES:
        later[_MOST_OUTCOMES - 2 :] = [f"{len(later) - _MOST_OUTCOMES + 2} more"]
    return f"{first}, then {', '.join(later)}" if later else first


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"
