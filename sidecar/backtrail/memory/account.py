"""An incident in plain words, from fixed templates. Every surface takes its wording from here."""

from backtrail.memory import evidence
from backtrail.model import tiers
from backtrail.model.events import TWIN_NS
from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.proofs import is_proved
from backtrail.model.summary import summary as summary
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident, Outcome, Review
from backtrail.model.wording import is_aborted_goal, sentence, wall_time
from backtrail.model.wording import is_date as is_date
from backtrail.model.wording import kind_word as kind_word
from backtrail.model.wording import printable as printable

_SECOND_NS = 10**9
_SETTLED_BY_REVIEW = (
    contract.REFUSAL_KIND_NEARNESS_ONLY,
    contract.REFUSAL_KIND_OUTSIDE_SOFTWARE,
    contract.REFUSAL_KIND_LEADS_TIED,
    contract.REFUSAL_KIND_BELOW_THRESHOLD,
    contract.REFUSAL_KIND_SUGGESTED,
)
_LINKS_IN_BRIEF = 6


def clock(time_ns: int, start_ns: int, utc_offset_s: int = 0) -> str:
    """A time, with its offset from the recording's start: `2025-09-24 00:27:26.239 UTC (+31.2 s)`."""
    if is_date(time_ns):
        hours, minutes = divmod(abs(utc_offset_s) // 60, 60)
        zone = f"{'+' if utc_offset_s > 0 else '-'}{hours:02}:{minutes:02}" if utc_offset_s else "UTC"
        time = f"{wall_time(time_ns, utc_offset_s).isoformat(' ', 'milliseconds')} {zone}"
    else:
        time = f"{time_ns / _SECOND_NS:.3f} s on the recording's clock"
    if is_date(time_ns) != is_date(start_ns):
        # The clock was set or reset midway, and the offset would be decades.
        return time
    return f"{time} ({(time_ns - start_ns) / _SECOND_NS:+.1f} s)"


def minute(unix_ns: int) -> str:
    """`2025-09-24 00:27 UTC`. Empty for a time from a clock that was never set."""
    return f"{wall_time(unix_ns, 0):%Y-%m-%d %H:%M} UTC" if is_date(unix_ns) else ""


def duration(length_ns: int) -> str:
    """A length of time, as exact as a reader needs: `40 ms`, `1.25 s`, `3 min 20 s`, `2 h 5 min`."""
    seconds = length_ns / _SECOND_NS
    if 0 < seconds < 0.1:
        return f"{seconds * 1000:.3g} ms" if seconds >= 1e-6 else f"{length_ns} ns"
    if seconds < 120:
        return f"{seconds:.3g} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{} h {} min".format(*divmod(round(seconds / 60), 60))


def span(time_ns: int, end_ns: int, outcome_ns: int) -> str:
    """Where a span lies: `from 1.2 s to 40 ms before the outcome`."""
    start, end = duration(outcome_ns - time_ns), duration(outcome_ns - max(time_ns, end_ns))
    if time_ns >= outcome_ns:
        return "at the time of the outcome"
    if end_ns >= outcome_ns:
        return f"from {start} before the outcome up to it"
    return f"{start} before the outcome" if start == end else f"from {start} to {end} before the outcome"


def status_word(status: int) -> str:
    return _enum_word(contract.Status, "STATUS_", status)


def method_word(method: int) -> str:
    return _enum_word(contract.Method, "METHOD_", method)


def title(incident: Incident) -> str:
    """What happened and where: `Collision on /bumper`."""
    return _title(incident.outcome)


def _title(outcome: Outcome) -> str:
    if outcome.kind == GROUP_SAVE:
        return "Saved for its group"
    kind = "goal aborted" if is_aborted_goal(outcome) else kind_word(outcome.kind)
    if kind.replace(" ", "").replace("-", "").isalpha():
        kind = kind[0].upper() + kind[1:]
    if _is_reported(outcome):
        return f"{kind} ({'suggested' if outcome.suggested else 'reported'})"
    return f"{kind} on {printable(outcome.topic)}" if outcome.topic else kind


def account(incident: Incident) -> str:
    """A short paragraph that says no more than the evidence does."""
    sentences = [
        *_happening(incident),
        *_event(incident),
        *([outside(incident)] if evidence.is_outside(incident) else [*_first_lead(incident), *_trust(incident)]),
        f"The chain is {links}"
        if (links := chain(incident)) and not (incident.reviews or incident.proof.repairs)
        else "",
        *proof(incident),
        *_thin_baseline(incident),
        *_verdict(incident),
        *_resolution(incident),
        *_repeats(incident),
        "The condition already held when it could first be checked, so it may have begun earlier."
        if incident.outcome.held_from_start
        else "",
        *incident.caveats,
    ]
    return printable(" ".join(sentence(text) for text in sentences if text.strip()))


def proof(incident: Incident) -> list[str]:
    if not incident.HasField("proof"):
        return []
    is_said = [is_proved(lead) for lead in incident.bindings[:2]] in ([True], [True, False])
    return [
        f"Its leads were replayed at {tiers.explained(incident.proof.tier)}",
        incident.proof.finding * (not is_said),
    ]


def outside(incident: Incident) -> str:
    """Why no decision is blamed."""
    is_engines = incident.refusal.kind == contract.REFUSAL_KIND_OUTSIDE_SOFTWARE
    lies = "lies" if incident.status == contract.STATUS_CONFIRMED else "appears to lie"
    reason = sentence(incident.refusal.reason) if is_engines and incident.refusal.reason else ""
    return f"The cause {lies} {evidence.OUTSIDE}, so no decision is blamed. {reason}".strip()


def chain(incident: Incident) -> str:
    """`/plan (origin), then /cmd_vel (echo), with a decoy on /mode`. Empty when there is too little to tell."""
    names = [(link.topic, evidence.part_word(link.part)) for link in incident.chain]
    links = [f"{topic} ({part})" if part else topic for topic, part in dict.fromkeys(names) if part != "decoy"]
    if len(links) > _LINKS_IN_BRIEF:
        links[_LINKS_IN_BRIEF - 1 :] = [f"{len(links) - _LINKS_IN_BRIEF + 1} more"]
    decoys = [topic for topic, part in dict.fromkeys(names) if part == "decoy"]
    aside = ""
    if decoys:
        aside = f", with a decoy on {decoys[0]}" if len(decoys) == 1 else f", with decoys on {len(decoys)} topics"
    return ", then ".join(links) + aside if links and len(links) + len(decoys) > 1 else ""


def baseline(incident: Incident) -> str:
    """Its id, and what it rests on. Empty when there was none."""
    if not incident.HasField("baseline"):
        return ""
    return f"{incident.baseline.id}, from {_learned_from(incident)}{' (thin)' if incident.baseline.thin else ''}"


def _learned_from(incident: Incident) -> str:
    seconds, recordings = incident.baseline.seconds, incident.baseline.recordings
    length = duration(round(seconds * _SECOND_NS) if 0 < seconds < 1e12 else 0)
    return f"{length} of normal running in {recordings:,} recording{'' if recordings == 1 else 's'}"


def _thin_baseline(incident: Incident) -> list[str]:
    is_said = incident.refusal.kind == contract.REFUSAL_KIND_THIN_BASELINE
    is_said = is_said or (bool(incident.bindings) and incident.bindings[0].method == contract.METHOD_REPLAY)
    return [f"The baseline is thin: {_learned_from(incident)}"] if incident.baseline.thin and not is_said else []


def _happening(incident: Incident) -> list[str]:
    outcome = incident.outcome
    opening = f"{title(incident)} at {when(incident)}"
    if not outcome.detail:
        return [opening]
    if incident.reported.suggested:
        return [opening, outcome.detail]
    return [opening, f"{'The report says' if _is_reported(outcome) else 'The rule saw'}: {outcome.detail}"]


def linked(incident: Incident) -> list[tuple[str, str]]:
    """The id of each other incident of its event, with words such as `Stall on /odom, 2 s later`."""
    told, seen = [], [incident.outcome]
    for other in incident.linked:
        outcome, after_ns = other.outcome, other.outcome.time_ns - incident.outcome.time_ns
        where = (
            f"{duration(abs(after_ns))} {'later' if after_ns > 0 else 'earlier'}" if after_ns else "at the same time"
        )
        same = (each for each in seen if (each.rule, each.key) == (outcome.rule, outcome.key))
        is_twin = (abs(outcome.time_ns - each.time_ns) <= TWIN_NS for each in same)
        told.append((other.id, f"{_title(outcome)}, {'seen again in another recording' if any(is_twin) else where}"))
        seen.append(outcome)
    return told


def _event(incident: Incident) -> list[str]:
    if incident.linked_to:
        return [f"It is part of the event that {incident.linked_to} stands for"]
    others = [words for _, words in linked(incident)]
    if len(others) > _LINKS_IN_BRIEF:
        others[_LINKS_IN_BRIEF - 1 :] = [f"{len(others) - _LINKS_IN_BRIEF + 1} more"]
    return [f"The same event also brought: {'; '.join(others)}"] if others else []


def _resolution(incident: Incident) -> list[str]:
    resolution = incident.resolution
    said = (("The cause was recorded as", resolution.cause), ("The fix was recorded as", resolution.fix))
    return [f"{label}: {' '.join(text.split())}" for label, text in said if text.strip()]


def _first_lead(incident: Incident) -> list[str]:
    if not incident.bindings:
        return []
    lead, count = incident.bindings[0], len(incident.bindings)
    opening = (
        f"The {'only lead' if count == 1 else f'first of {count} leads'} is {lead.topic}, "
        f"{span(lead.time_ns, lead.end_ns, incident.outcome.time_ns)} "
        f"({evidence.part_word(lead.part) or method_word(lead.method)}, {evidence.confidence(lead, bare=True)})"
    )
    return [f"{opening}: {lead.reasons[0]}" if lead.reasons else opening]


def _trust(incident: Incident) -> list[str]:
    refusal = incident.refusal
    if not incident.bindings:
        return ["There is no lead", refusal.reason]
    if incident.reviews:
        # A person's verdict stands in for the engine's, unless the refusal tells of a fault in the evidence.
        return [] if refusal.kind in _SETTLED_BY_REVIEW else [refusal.reason]
    if incident.engine_status == contract.STATUS_TRUSTED:
        if incident.bindings[0].method == contract.METHOD_EXPLICIT:
            return ["The outcome names this decision by its id, so the lead is trusted"]
        return ["This lead is trusted"]
    if refusal.kind == contract.REFUSAL_KIND_NEARNESS_ONLY and not incident.chain:
        return ["Nearness in time or place is the only evidence, so this needs review"]
    return ["No lead is trusted, so this needs review", refusal.reason]


def _verdict(incident: Incident) -> list[str]:
    if not incident.reviews:
        return []
    review = incident.reviews[-1]
    who = f"A review by {review.reviewer}" if review.reviewer else "A review"
    said = f"{who} {verdict(incident, review)}"
    return [f"{said}: {' '.join(review.note.split())}" if review.note else said]


def verdict(incident: Incident, review: Review) -> str:
    """What a review did: `ruled this incident out`."""
    if review.verdict == contract.STATUS_EXCLUDED:
        return "ruled this incident out"
    if review.topic:
        # The review's own span: after a rerun it need not be the first lead.
        return f"confirmed {review.topic}, {span(review.time_ns, review.end_ns, incident.outcome.time_ns)}"
    return "confirmed a cause outside the software" if review.outside_software else "confirmed this incident"


def _repeats(incident: Incident) -> list[str]:
    if not incident.repeats:
        return []
    times = "once more" if incident.repeats == 1 else f"{incident.repeats:,} more times"
    return [f"The rule fired {times} within its cooldown"]


def when(incident: Incident) -> str:
    time = clock(incident.outcome.time_ns, incident.origin.start_ns, incident.utc_offset_s)
    return f"{time} in episode {incident.origin.episode}" if incident.origin.episode else time


def _is_reported(outcome: Outcome) -> bool:
    return outcome.rule.startswith("reported:")


def _enum_word(enum: type[contract.Status] | type[contract.Method], prefix: str, value: int) -> str:
    # A newer release may have stored a value that this one does not know.
    if not value or value not in enum.values():
        return "unknown"
    return enum.Name(value).removeprefix(prefix).lower().replace("_", " ")
