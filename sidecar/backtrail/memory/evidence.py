"""The evidence in words: a lead's standing, the chain's links, the baseline, and expected against actual."""

from __future__ import annotations

import math
from typing import NamedTuple

from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Departure, Incident, Series
from backtrail.model.wording import is_outside as is_outside

_EVIDENCE = {
    contract.EVIDENCE_UNEXPECTED_VALUE: "unexpected value",
    contract.EVIDENCE_LATE: "late or missing",
    contract.EVIDENCE_FROZEN: "frozen",
    contract.EVIDENCE_RARE_MODE: "rare mode",
    contract.EVIDENCE_PRECEDES_FAILURES: "common before this failure",
}
_PARTS = {
    contract.PART_ORIGIN: "origin",
    contract.PART_ECHO: "echo",
    contract.PART_REACTION: "reaction",
    contract.PART_DECOY: "decoy",
}
PART_MEANINGS = {
    "origin": "nothing earlier explains it",
    "echo": "it follows from an earlier departure",
    "reaction": "it answers the danger",
    "decoy": "it had died out, or is common in good runs",
}
_DOUBTS = {
    contract.REFUSAL_KIND_SUGGESTED: "only suggested",
    contract.REFUSAL_KIND_NEARNESS_ONLY: "nearness only",
    contract.REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION: "unknown decision",
    contract.REFUSAL_KIND_AMBIGUOUS_DECISION: "ambiguous decision",
    contract.REFUSAL_KIND_DIFFERENT_CLOCKS: "different clocks",
    contract.REFUSAL_KIND_OUTSIDE_SOFTWARE: "no decision explains it",
    contract.REFUSAL_KIND_LEADS_TIED: "leads tied",
    contract.REFUSAL_KIND_BELOW_THRESHOLD: "under the threshold",
    contract.REFUSAL_KIND_THIN_BASELINE: "thin baseline",
    contract.REFUSAL_KIND_REPAIR_CHANGES_NOTHING: "repair changes nothing",
    contract.REFUSAL_KIND_REPLAY_NOT_VALIDATED: "replay not validated",
}
OUTSIDE = "outside the software"


class Comparison(NamedTuple):
    """One sample of a series beside what the baseline expected of it."""

    offset_s: float
    actual: float
    expected: float

    @property
    def gap(self) -> float:
        return abs(self.actual - self.expected)


def blamed(incident: Incident) -> tuple[str, str]:
    """For a table: the topic, which is empty when there is none, and on what grounds."""
    if is_outside(incident):
        return "", OUTSIDE
    lead = incident.bindings[0] if incident.bindings else None
    named = incident.reviews[-1].topic if incident.reviews else ""
    if named and not (lead and lead.topic == named):
        return named, "named by a review"
    return (lead.topic, ", ".join(filter(None, (part_word(lead.part), confidence(lead))))) if lead else ("", "")


def leads_heading(incident: Incident) -> str:
    return "Decisions before it (none is blamed)" if is_outside(incident) else "Leads"


def doubt(incident: Incident) -> str:
    """Why no lead is trusted, in a few words."""
    return _DOUBTS.get(incident.refusal.kind, "needs review" if incident.bindings else "no lead")


def figure(lead: Binding) -> tuple[str, str]:
    """What its confidence is, and its value: `score`, `0.82`, or `probability`, `0.91 (from 240 reviews)`."""
    if not (reviews := lead.calibration_reviews):
        return "score", f"{lead.score:.2f}"
    value = "under 0.01" if lead.confidence < 0.005 else f"{min(lead.confidence, 0.99):.2f}"
    return "probability", f"{value} (from {reviews:,} review{'' if reviews == 1 else 's'})"


def confidence(lead: Binding, *, bare: bool = False) -> str:
    """`bare` is for text that is in brackets itself."""
    text = " ".join(figure(lead))
    return text.replace("(", "").replace(")", "") if bare else text


def part_word(part: contract.Part) -> str:
    """Empty when there is none, or a newer release named it."""
    return _PARTS.get(part, "")


def evidence_words(*kinds: contract.Evidence) -> str:
    return ", ".join(_EVIDENCE[kind] for kind in kinds if kind in _EVIDENCE)


def grounds(lead: Binding) -> str:
    """Its part and its evidence: `origin: unexpected value, frozen`. Empty for a lead that has neither."""
    return ": ".join(filter(None, (part_word(lead.part), evidence_words(*lead.evidence))))


def nature(departure: Departure) -> str:
    """`signal, unexpected value`."""
    role = {contract.ROLE_DECISION: "decision", contract.ROLE_SIGNAL: "signal"}.get(departure.role)
    return ", ".join(filter(None, (role, evidence_words(departure.evidence))))


def comparisons(series: Series) -> list[Comparison]:
    """The samples for which both numbers are known."""
    samples = map(Comparison, series.offsets_s, series.values, series.expected)
    return [sample for sample in samples if all(map(math.isfinite, sample))]


def tolerance(series: Series) -> float:
    return series.tolerance if 0 < series.tolerance < math.inf and not series.labels else 0.0


def contrast(series: Series, sample: Comparison) -> str:
    """`0.9 where 0.3 ± 0.05 was expected`."""
    reach = tolerance(series)
    # Enough digits to tell the two apart, also where both are large.
    size = max(abs(sample.actual), abs(sample.expected))
    digits = 2 + math.ceil(min(math.log10(size / sample.gap), 14)) if 0 < sample.gap < size / 10 else 3
    actual, expected = (
        repr(series.labels[int(value)]) if 0 <= value < len(series.labels) else _rounded(value, digits)
        for value in (sample.actual, sample.expected)
    )
    return f"{actual} where {expected}{f' ± {reach:.2g}' if reach else ''} was expected"


def _rounded(value: float, digits: int) -> str:
    text = f"{value:.{digits}g}"
    # The largest numbers round up to infinity.
    return f"{float(text):.15g}" if abs(value) < 1e300 else text
