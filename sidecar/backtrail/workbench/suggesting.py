"""Which moments become suggested incidents, in which order, and in which words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from backtrail.model.v1.incident_pb2 import STATUS_EXCLUDED, Incident, ReportedOutcome
from backtrail.workbench.reading import Reading

MOST = 3
CLEAR, FAINTEST = 4.0, 2.0
"""The points from which a moment stands out, and under which it is not worth a word."""
# A few more are attributed, since a rule may turn out to have found some of them.
_SPARE = 2
# A moment at the span's edge keeps all but this share of its points.
_PRIOR = 0.15
_SAME_MOMENT_NS, _SAME_AS_RULE_NS = 1_500_000_000, 2_000_000_000


@dataclass(eq=False)
class Moment:
    clock: int
    """How many episodes and jumps back come before it."""
    time_ns: int
    points: float
    cues: list[str]
    outcome: ReportedOutcome = field(default_factory=ReportedOutcome)


@dataclass
class Found:
    """In one recording."""

    at_ns: int
    span_ns: tuple[int, int]
    episode: str
    moments: list[Moment]
    watched: list[str]
    is_all: bool
    """The span holds the whole recording."""
    attributed: list[Moment] = field(default_factory=list)
    stored: list[Incident] = field(default_factory=list)
    """What earlier runs suggested in the span."""

    def weight(self, moment: Moment) -> float:
        return moment.points * (1 - _PRIOR * abs(moment.time_ns - self.at_ns) / (self.span_ns[1] - self.at_ns))

    def holds(self, incident: Incident) -> bool:
        is_episode = not (self.episode and incident.origin.episode) or incident.origin.episode == self.episode
        return is_episode and self.span_ns[0] <= incident.outcome.time_ns <= self.span_ns[1]


class Suggestions:
    def __init__(self, template: ReportedOutcome, span: str, *, is_kind_given: bool) -> None:
        self._template, self._is_kind_given = template, is_kind_given
        self._span = span
        self.found: dict[str, Found] = {}
        """By the recording's path."""
        self._chosen: dict[str, Moment] = {}
        """By incident id, best first."""
        self._ruled_out = 0

    def prepare(self, found: Found, stored: Sequence[Incident]) -> None:
        """Picks the moments to attribute. One that an earlier run suggested keeps that time, and so its id."""
        found.stored = [incident for incident in stored if found.holds(incident)]
        for moment in sorted(found.moments, key=found.weight, reverse=True):
            if moment.points < FAINTEST or len(found.attributed) == MOST + _SPARE:
                continue
            outcome = moment.outcome
            outcome.CopyFrom(self._template)
            outcome.time_ns, outcome.suggested, outcome.note = moment.time_ns, True, _words(moment, "")
            near = [each for each in found.stored if abs(each.outcome.time_ns - moment.time_ns) <= _SAME_MOMENT_NS]
            if known := min(near, key=lambda each: abs(each.outcome.time_ns - moment.time_ns), default=None):
                if known.status == STATUS_EXCLUDED:
                    self._ruled_out += 1
                    continue
                outcome.time_ns = known.outcome.time_ns
                outcome.kind = outcome.kind if self._is_kind_given and not known.reviews else known.outcome.kind
            if all(other.outcome.time_ns != outcome.time_ns for other in found.attributed):
                found.attributed.append(moment)

    def choose(self, readings: Sequence[Reading]) -> list[Reading]:
        """Keeps the best few suggestions of all the recordings, and none that a rule has found."""
        candidates = []
        for reading in readings:
            found = self.found[reading.recording.path]
            moments = {moment.outcome.time_ns: moment for moment in found.attributed}
            fired = [incident for incident, _ in reading.incidents if not incident.reported.suggested]
            for incident, _ in reading.incidents:
                moment = moments.get(incident.outcome.time_ns) if incident.reported.suggested else None
                if moment and not any(_is_near(other, moment) for other in fired if found.holds(other)):
                    candidates.append((found.weight(moment), incident, moment))
        best = {incident.id: (incident, moment) for _, incident, moment in sorted(candidates, key=lambda c: -c[0])}
        for rank, (incident, moment) in enumerate(list(best.values())[:MOST], 1):
            self._chosen[incident.id] = moment
            place = f" {rank} of {min(len(best), MOST)}" if len(best) > 1 else ""
            incident.outcome.detail = incident.reported.note = _words(moment, place)
        return [self._narrowed(reading) for reading in readings]

    def _narrowed(self, reading: Reading) -> Reading:
        kept = [each for each in reading.incidents if not each[0].reported.suggested or each[0].id in self._chosen]
        stale = {incident.id for incident in self.found[reading.recording.path].stored} - self._chosen.keys()
        return replace(reading, incidents=kept, superseded=frozenset(stale))

    def arrange(self, incidents: Sequence[Incident]) -> list[Incident]:
        """Those of the span: what rules found, then the suggestions, each best first. An event stays together."""
        ranks = {incident_id: rank for rank, incident_id in enumerate(self._chosen)}
        places: dict[str, tuple[int, float, int]] = {}
        for incident in incidents:
            if (found := self.found.get(incident.recording)) is None or not found.holds(incident):
                continue
            points = max((moment.points for moment in found.moments if _is_near(incident, moment)), default=0.0)
            apart_ns = abs(incident.outcome.time_ns - found.at_ns)
            place = (
                (1, ranks[incident.id], 0) if incident.id in ranks else (0, -points * (points >= FAINTEST), apart_ns)
            )
            event = incident.linked_to or incident.id
            places[event] = min(place, places.get(event, place))
        shown = [incident for incident in incidents if (incident.linked_to or incident.id) in places]
        return sorted(shown, key=lambda each: (places[each.linked_to or each.id], bool(each.linked_to)))

    def verdict(self, events: Sequence[Incident]) -> str:
        """What stood out, in a sentence or two."""
        fired = sum(incident.id not in self._chosen for incident in events)
        clear = sum(moment.points >= CLEAR for moment in self._chosen.values())
        weak, other = len(self._chosen) - clear, " else" if fired else ""
        said = [f"Rules found {_count(fired, 'failure')} {self._span}."] if fired else []
        where = "" if fired else f" {self._span}"
        if clear:
            verb = "stands" if clear == 1 else "stand"
            weaker = f", and {_count(weak, 'weak one')}" if weak else ""
            said.append(f"{_count(clear, 'other moment' if fired else 'moment')} {verb} out{where}{weaker}.")
            said.append("A suggestion is no failure until you confirm it with `backtrail review`.")
        elif weak:
            odd = "1 moment is" if weak == 1 else f"{weak} moments are"
            said.append(f"Nothing{other} stands out{where}. {odd} a little odd, as in many healthy runs.")
        elif not fired:
            watched = sorted({kind for found in self.found.values() for kind in found.watched})
            seen = f"The topics can show {', '.join(watched)}." if watched else "No topic has a type that shows one."
            said.append(f"Nothing{where} stands out as a failure. {seen}")
            said.append("Try a longer --within, or give the exact time with --at alone.")
        if self._ruled_out:
            said.append(f"Left out: {_count(self._ruled_out, 'moment')} that a review ruled out.")
        return " ".join(said)


def _is_near(incident: Incident, moment: Moment) -> bool:
    return abs(incident.outcome.time_ns - moment.time_ns) <= _SAME_AS_RULE_NS


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _words(moment: Moment, place: str) -> str:
    opening = "Suggestion" if moment.points >= CLEAR else "Weak suggestion"
    return f"{opening}{place}: {'; '.join(moment.cues)}"
