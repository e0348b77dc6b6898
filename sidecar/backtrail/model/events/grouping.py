"""Gathers firings into events, in time order, so the order in which they arrived cannot matter."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from backtrail.model.events.firings import Firing, Sighting, agree, firings
from backtrail.model.kinds import SAVES
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Review

_SECOND_NS = 10**9
LONGEST_NS = 90 * _SECOND_NS
"""From an event's first firing to its last."""
_PROMPT_NS = 5 * _SECOND_NS
# Software gives up only after a timeout, and Nav2's is 10 s or more.
_PATIENT_NS = 20 * _SECOND_NS
_GIVES_UP = re.compile(r"abort|time_?out|error|fail|stuck|progress|_action/status", re.IGNORECASE)
# A robot that has come this far since was not held up by what happened there.
_DROVE_ON_M = 3.0
# A stall is timed at the first still sample, which may be logged before the bumper or button that stopped the robot.
_REPORTED_WITHIN_NS = _SECOND_NS // 2
_STOPS = ("collision", "e_stop", "protective_stop")
CASCADING = "error_logged"
"""The kind whose firings may be linked to each other: one failure makes several nodes complain at once."""
_CASCADE_NS = 2 * _SECOND_NS


class _Event:
    __slots__ = ("facts", "first", "last", "review", "rules", "sightings")

    def __init__(self, first: Firing) -> None:
        self.first = self.last = first.first
        self.sightings: list[Sighting] = []
        self.rules: set[str] = set()
        self.facts: dict[str, str] = {}
        self.review: Review | None = None
        self.add(first)

    def add(self, firing: Firing) -> None:
        self.last = firing.first
        self.sightings += firing.sightings
        self.rules.update(each.rule for each in firing.sightings)
        self.facts.update(firing.facts)
        if firing.review and (self.review is None or firing.review.reviewed_ns > self.review.reviewed_ns):
            self.review = firing.review

    def is_open_to(self, firing: Firing) -> bool:
        """Whether the two are of one robot and clock, and no person has told them apart."""
        return agree(self.facts, firing.facts) and self._has_one_verdict(firing)

    def takes(self, firing: Firing) -> bool:
        is_new = not any(each.rule in self.rules for each in firing.sightings) or self._is_cascade(firing.first)
        return is_new and _follows(firing.first, self.last)

    def _is_cascade(self, later: Sighting) -> bool:
        outcome = later.incident.outcome
        same = [each for each in self.sightings if each.rule == later.rule]
        is_prompt = outcome.kind == CASCADING and same and later.time_ns - same[0].time_ns <= _CASCADE_NS
        return bool(is_prompt) and all(each.incident.outcome.key != outcome.key for each in same)

    def _has_one_verdict(self, firing: Firing) -> bool:
        ours, theirs = self.review, firing.review
        was_shown = ours and any(each.id in ours.linked_ids for each in firing.sightings)
        if ours and was_shown and (theirs is None or theirs.reviewed_ns <= ours.reviewed_ns):
            return True
        if theirs is None:
            # An exclusion hides only what its reviewer saw.
            return ours is None or ours.verdict != STATUS_EXCLUDED
        if ours is None:
            return theirs.verdict == STATUS_CONFIRMED and theirs.time_ns <= self.first.time_ns
        is_same = (ours.verdict, ours.topic) == (theirs.verdict, theirs.topic)
        overlaps = max(ours.time_ns, theirs.time_ns) <= min(ours.end_ns, theirs.end_ns) + _SECOND_NS
        return is_same and overlaps and theirs.time_ns <= self.first.time_ns


def grouped(sightings: Sequence[Sighting], settled_before_ns: int | None = None) -> list[list[Sighting]]:
    """Each event's sightings, with the one that stands for it first.

    Firings before `settled_before_ns` keep the links that they have. So a store need not read its whole past: nothing
    here depends on more than the last `LONGEST_NS`.
    """
    events: dict[tuple[str, str], _Event] = {}
    # By robot and by recording, oldest first.
    recent: dict[tuple[str, ...], list[_Event]] = defaultdict(list)
    for firing in _stops_first(firings(sightings)):
        first, places = firing.first, _places(firing)
        is_alone = _stands_alone(firing)
        if settled_before_ns is not None and first.time_ns < settled_before_ns:
            event = events.get((first.tenant, first.incident.linked_to))
            if event is None and first.incident.linked_to:
                continue
        else:
            event = None if is_alone else _event_for(firing, [each for place in places for each in recent[place]])
        if event:
            event.add(firing)
        else:
            event = events[first.tenant, first.id] = _Event(firing)
        for place in () if is_alone else places:
            kept = [each for each in recent[place] if _outlasts(each, event, first.time_ns)]
            recent[place] = [*kept, event]
    return [event.sightings for event in events.values()]


def _stops_first(ordered: list[Firing]) -> list[Firing]:
    """Moves a stall behind what stopped the robot, so that an impact is not told and counted as a stall."""
    for number in reversed(range(len(ordered))):
        stall = ordered[number]
        for later in range(number + 1, len(ordered)) if stall.first.incident.outcome.kind == "stall" else ():
            stop = ordered[later]
            if stop.first.time_ns - stall.first.time_ns > _REPORTED_WITHIN_NS:
                break
            is_ours = agree(stall.facts, stop.facts) and _places(stall) & _places(stop)
            if stop.first.incident.outcome.kind in _STOPS and is_ours and not _stands_alone(stop):
                ordered.insert(later, ordered.pop(number))
                break
    return ordered


def _places(firing: Firing) -> set[tuple[str, ...]]:
    clock = firing.first.tenant, firing.facts["clock"]
    places: set[tuple[str, ...]] = {(*clock, "source", each.source) for each in firing.sightings}
    return places | {(*clock, "robot", each.robot) for each in firing.sightings if each.robot}


def _stands_alone(firing: Firing) -> bool:
    """A person asked for it, nobody knows that it is a failure, or nobody knows when it began."""
    incident = firing.first.incident
    outcome = incident.outcome
    is_standing = outcome.held_from_start and outcome.time_ns - incident.origin.start_ns < _SECOND_NS
    is_confirmed = firing.review is not None and firing.review.verdict == STATUS_CONFIRMED
    return outcome.kind in SAVES or is_standing or (outcome.suggested and not is_confirmed)


def _outlasts(old: _Event, new: _Event, now_ns: int) -> bool:
    """An event is over when the rule that began it begins another."""
    if old is new or now_ns - old.first.time_ns > LONGEST_NS:
        return False
    is_just_begun = new.last is new.first
    return not (is_just_begun and old.first.rule == new.first.rule and agree(old.first.facts, new.first.facts))


def _event_for(firing: Firing, recent: list[_Event]) -> _Event | None:
    earliest_ns = firing.first.time_ns - LONGEST_NS
    candidates = [event for event in recent if event.first.time_ns >= earliest_ns and event.is_open_to(firing)]
    if not candidates:
        return None
    candidates.sort(key=lambda event: (event.first.time_ns, event.first.id), reverse=True)
    latest = candidates[0]
    # Errors that go on being logged begin events of their own, which must not take the abort from the stall.
    earlier = (event for event in candidates if latest.first.rule in event.rules and event is not latest)
    return next((event for event in (*earlier, latest) if event.takes(firing)), None)


def _follows(later: Sighting, earlier: Sighting) -> bool:
    incident, gap_ns = later.incident, later.time_ns - earlier.time_ns
    outcome = incident.outcome
    if outcome.kind == "collision":
        return gap_ns <= min(incident.window_ns, _PROMPT_NS)
    reach_ns = incident.window_ns
    if gap_ns > reach_ns and _GIVES_UP.search(f"{outcome.kind} {outcome.rule} {outcome.topic}"):
        reach_ns = _PATIENT_NS
    if gap_ns > reach_ns:
        return False
    return gap_ns <= _PROMPT_NS or outcome.kind == "failsafe" or not _is_elsewhere(incident, earlier.incident)


def _is_elsewhere(one: Incident, other: Incident) -> bool:
    if not (one.HasField("position") and other.HasField("position")) or one.position.frame != other.position.frame:
        return False
    return math.hypot(one.position.x - other.position.x, one.position.y - other.position.y) > _DROVE_ON_M
