"""How alike two incidents are by what the robot did. It reads only the two, so a growing history never changes it."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from backtrail.memory import account, patterns, shapes, wording
from backtrail.memory.patterns import Cause
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.model.v1.incident_pb2 import Excerpt, Incident

Bag = dict[object, float]

# Under this, two incidents have nothing in common that is worth showing.
LEAST = 0.1
_STRONG, _MODERATE = 0.7, 0.45
_WEIGHTS = {
    "shape": 0.37,
    "chain": 0.15,
    "sureness": 0.12,
    "cause": 0.1,
    "outcome": 0.1,
    "leads": 0.08,
    "timing": 0.05,
    "words": 0.03,
}
# A decoy may be the true cause, misjudged.
_DECOY_WEIGHT = 0.4
_MOST_NAMED = 3


class Signature(NamedTuple):
    pattern_id: str
    is_blamed: bool
    """Its pattern names a cause."""
    cause: Cause
    cause_phrase: str
    lead_s: float
    """From the cause's start to the outcome."""
    sureness: float
    """The first lead's score, or 1 after a review. A faint oddity is unlike a plain fault on the same topic."""
    kind: str
    outcome_topic: str
    bags: dict[str, Bag]
    """Each of length 1, or empty."""
    departed: list[str]
    shapes: dict[tuple[str, str], shapes.Shape]


def signature(incident: Incident, excerpt: Excerpt) -> Signature:
    cause, prefix, outcome = patterns.suspect_of(incident), patterns.namespace(incident), incident.outcome
    bags: dict[str, Bag] = {name: defaultdict(float) for name in ("cause", "leads", "chain", "outcome", "words")}
    _add(bags["cause"], cause, prefix, 1.0)
    if patterns.is_confirmed(incident):
        _add(bags["leads"], cause, prefix, 1.0)
    else:
        for lead in incident.bindings:
            if lead.evidence:
                _add(bags["leads"], patterns.lead_cause(lead), prefix, lead.credit)
    links = [link for link in incident.chain if link.part != contract.PART_DECOY]
    for link in incident.chain:
        weight = _DECOY_WEIGHT if link.part == contract.PART_DECOY else 1.0
        _add(bags["chain"], Cause(link.topic, link.field, link.evidence), prefix, weight)
    outcomes = [outcome.kind, (outcome.kind, patterns.bare(outcome.topic, prefix), patterns.subject(incident))]
    bags["outcome"] = dict.fromkeys([*outcomes, *(other.outcome.kind for other in incident.linked)], 1.0)
    said = " ".join([outcome.detail, *(note.text for note in incident.notes), incident.resolution.cause])
    bags["words"] = {term: 1.0 for term in wording.terms(said) if not term.isdigit()}
    window_s = incident.window_ns / 1e9
    drawn = (
        ((patterns.bare(series.topic, prefix), series.field), shapes.shape(series, window_s))
        for series in excerpt.series
        if len(series.values) > 1
    )
    return Signature(
        patterns.pattern_id(incident),
        bool(patterns.cause_of(incident).topic),
        cause,
        patterns.phrase(cause, prefix),
        max(outcome.time_ns - cause.time_ns, 0) / 1e9,
        1.0 if patterns.is_confirmed(incident) else next((lead.score for lead in incident.bindings), 0.0),
        outcome.kind,
        patterns.bare(outcome.topic, prefix),
        {name: _unit(bag) for name, bag in bags.items()},
        list(dict.fromkeys(patterns.bare(link.topic, prefix) for link in links)),
        {name: shape for name, shape in drawn if shape},
    )


def _add(bag: Bag, cause: Cause, prefix: str, weight: float) -> None:
    if cause.is_known:
        topic = (cause.is_outside, patterns.bare(cause.topic, prefix))
        how = (*topic, cause.evidence)
        field = "" if cause.evidence in (patterns.LATE, patterns.FROZEN) else cause.field
        for token, share in ((topic, 0.7), (how, 1), ((*how, patterns.family(field)), 1), ((*how, "", field), 0.5)):
            bag[token] += weight * share


def _unit(bag: Bag) -> Bag:
    length = math.hypot(*bag.values())
    return {token: weight / length for token, weight in bag.items()} if length else {}


def _series_likeness(one: Signature, other: Signature) -> dict[tuple[str, str], float]:
    return {
        name: shapes.likeness(shape, other.shapes[name]) for name, shape in one.shapes.items() if name in other.shapes
    }


def facets(one: Signature, other: Signature) -> dict[str, float]:
    """Each from 0 to 1. What neither incident has is left out."""
    found = {
        name: sum(weight * other.bags[name].get(token, 0.0) for token, weight in bag.items())
        for name, bag in one.bags.items()
        if bag or other.bags[name]
    }
    if one.shapes or other.shapes:
        alike = _series_likeness(one, other)
        weights = [(name, shapes.weight(shape)) for each in (one, other) for name, shape in each.shapes.items()]
        found["shape"] = sum(weight * alike.get(name, 0.0) for name, weight in weights) / sum(w for _, w in weights)
    if "cause" in found:
        found["sureness"] = (1 - abs(one.sureness - other.sureness)) * found["cause"]
    if one.cause.topic and other.cause.topic:
        shorter, longer = sorted((one.lead_s + 0.1, other.lead_s + 0.1))
        found["timing"] = shorter / longer * found["cause"]
    return found


def similarity(one: Signature, other: Signature) -> float:
    found = facets(one, other)
    # That neither has a cause is weak agreement, and not full.
    missing = sum(weight for name, weight in _WEIGHTS.items() if name not in found)
    return min(sum(_WEIGHTS[name] * value for name, value in found.items()) / (1 - missing / 2), 1.0)


def strength(one: Signature, other: Signature, value: float) -> memory.Strength:
    if value >= _STRONG and one.pattern_id == other.pattern_id and one.is_blamed:
        return memory.STRENGTH_STRONG
    return memory.STRENGTH_MODERATE if value >= _MODERATE else memory.STRENGTH_WEAK


def explained(one: Signature, other: Signature) -> tuple[list[str], list[str]]:
    """What `other` has in common with `one`, and how it differs."""
    found, same, different = facets(one, other), [], []
    if (one.cause_phrase, one.cause.is_outside) == (other.cause_phrase, other.cause.is_outside):
        if other.cause.topic:
            leads = (account.duration(round(each.lead_s * 1e9)) for each in (other, one))
            same.append("same {}: {}, {} before the outcome (here {})".format(_noun(other), other.cause_phrase, *leads))
        else:
            same += ["both from outside the software"] if other.cause.is_outside else []
            different += [] if other.cause.is_outside else ["neither has a lead with evidence"]
    elif other.cause.is_known:
        different.append(": ".join(filter(None, (f"another {_noun(other)}", other.cause_phrase))))
    else:
        different.append("it has no lead with evidence")
    if shared := [topic for topic in one.departed if topic in other.departed]:
        same += (
            []
            if len(shared) == 1 and other.cause_phrase.startswith(shared[0])
            else [f"{_some(shared)} departed in both"]
        )
    alike = sorted(_series_likeness(one, other).items(), key=lambda pair: -pair[1])
    # That the outcome's own field moved goes without saying.
    telling = (name for name, value in alike if value > 0.8 and any(one.shapes[name]) and name[0] != one.outcome_topic)
    if names := [" ".join(name) for name in telling]:
        same.append(f"{_some(names)} moved alike")
    if one.kind == other.kind:
        same.append(f"same outcome: {account.kind_word(one.kind)}")
    else:
        different.append(f"another outcome: {account.kind_word(other.kind)}")
    if not same and found.get("words"):
        same.append("some of the same words")
    return same or ["some of the same topics"], different


def _noun(signature: Signature) -> str:
    return "departure outside the software" if signature.cause.is_outside else "lead"


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
