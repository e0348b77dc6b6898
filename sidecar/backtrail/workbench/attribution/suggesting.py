"""Which moments become suggested incidents, in which order, and in which words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from backtrail.model.v1.incident_pb2 import STATUS_EXCLUDED, Incident, ReportedOutcome
from backtrail.model.wording import count
from backtrail.workbench.inputs.reading import Reading

MOST = 3
CLEAR, FAINTEST = 4.0, 2.0
"""The points from which a moment stands out, and under which it is not worth a word."""
# A few more are attributed, since a rule may turn out to have found some of them.
_SPARE = 2
_RULE_BONUS = 0.5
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

    def weight(self, points: float, time_ns: int) -> float:
        return points * (1 - _PRIOR * abs(time_ns - self.at_ns) / (self.span_ns[1] - self.at_ns))

    def beside(self, incident: Incident) -> Moment | None:
        near = (moment for moment in self.moments if _is_near(incident, moment) and moment.points >= FAINTEST)
        return max(near, key=lambda moment: moment.points, default=None)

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
        self._weights: dict[str, tuple[float, Moment | None]] = {}
        """By event."""
        self._ruled_out = 0

    def prepare(self, found: Found, stored: Sequence[Incident]) -> None:
        """Picks the moments to attribute. One that an earlier run suggested keeps that time, and so its id."""
        found.stored = [incident for incident in stored if found.holds(incident)]
        for moment in sorted(found.moments, key=lambda each: found.weight(each.points, each.time_ns), reverse=True):
            if moment.points < FAINTEST or len(found.attributed) == MOST + _SPARE:
                continue
            outcome = moment.outcome
            outcome.CopyFrom(self._template)
            outcome.time_ns, outcome.suggested, outcome.note = moment.time_ns, True, _words(moment, "")
            outcome.weak = moment.points < CLEAR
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
                    candidates.append((found.weight(moment.points, moment.time_ns), incident, moment))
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
        for incident in incidents:
            if (found := self.found.get(incident.recording)) and found.holds(incident):
                moment = self._chosen.get(incident.id) or found.beside(incident)
                points = moment.points if moment else 0.0
                if incident.id not in self._chosen:
                    # Its own flag is often among the cues, so the two do not add up.
                    is_asked = self._is_kind_given and incident.outcome.kind == self._template.kind
                    points = max(points, CLEAR) + (CLEAR if is_asked else _RULE_BONUS)
                weight, event = found.weight(points, (moment or incident.outcome).time_ns), _event(incident)
                if weight > self._weights.get(event, (0.0, None))[0]:
                    self._weights[event] = weight, moment

        def place(incident: Incident) -> tuple[bool, float, str, bool]:
            event = _event(incident)
            return event in self._chosen, -self._weights[event][0], event, bool(incident.linked_to)

        return sorted((incident for incident in incidents if _event(incident) in self._weights), key=place)

    def best(self, events: Sequence[Incident]) -> Incident | None:
        """A plain impact is likelier what the person means than a routine stop that a rule found minutes away."""
        return max(events, key=lambda incident: self._weights[_event(incident)][0], default=None)

    def verdict(self, events: Sequence[Incident]) -> str:
        """What stood out, in a sentence or two."""
        fired = sum(incident.id not in self._chosen for incident in events)
        clear = sum(moment.points >= CLEAR for moment in self._chosen.values())
        weak, other = len(self._chosen) - clear, " else" if fired else ""
        said = [f"Rules found {count(fired, 'failure')} {self._span}."] if fired else []
        where = "" if fired else f" {self._span}"
        if clear:
            verb = "stands" if clear == 1 else "stand"
            weaker = f", and {count(weak, 'weak one')}" if weak else ""
            said.append(f"{count(clear, 'other moment' if fired else 'moment')} {verb} out{where}{weaker}.")
            said.append("A suggestion is no failure until you confirm it with `backtrail review`.")
        elif weak:
            odd = "1 moment is" if weak == 1 else f"{weak} moments are"
            said.append(f"Nothing{other} stands out{where}. {odd} a little odd, as in many healthy runs.")
        elif not fired:
            watched = sorted({kind for found in self.found.values() for kind in found.watched})
            seen = f"The topics can show {', '.join(watched)}." if watched else "No topic has a type that shows one."
            said.append(f"Nothing{where} stands out as a failure. {seen}")
            is_more = watched and not all(found.is_all for found in self.found.values())
            said.append(f"{'Try a longer --within, or give' if is_more else 'Give'} the exact time with --at alone.")
        if (best := self.best(events)) and fired:
            moment = None if best.id in self._chosen else self._weights[_event(best)][1]
            news = [cue for cue in moment.cues if not cue.startswith(best.outcome.topic)] if moment else []
            cues = f", which comes with this: {'; '.join(news)}" if news else ""
            said += [f"The likeliest is {best.id}{cues}."] if cues or len(events) > 1 else []
        if self._ruled_out:
            said.append(f"Left out: {count(self._ruled_out, 'moment')} that a review ruled out.")
        return " ".join(said)


def _event(incident: Incident) -> str:
    return incident.linked_to or incident.id


def _is_near(incident: Incident, moment: Moment) -> bool:
    return abs(incident.outcome.time_ns - moment.time_ns) <= _SAME_AS_RULE_NS


def _words(moment: Moment, place: str) -> str:
    opening = "Suggestion" if moment.points >= CLEAR else "Weak suggestion"
    return f"{opening}{place}: {'; '.join(moment.cues)}"
