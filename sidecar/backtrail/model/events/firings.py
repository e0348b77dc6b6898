"""One firing of a rule, however many recordings saw it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.events.namespaces import Namespaces
from backtrail.model.v1.incident_pb2 import Incident, Review

TWIN_NS = 250_000_000
"""How far apart two recorders may log one message."""
_OF_ROBOT = re.compile(r" \((/[\w/]+)\)$")


@dataclass(slots=True, eq=False)
class Sighting:
    """An incident, with what grouping reads most copied out of the message."""

    incident: Incident
    id: str
    time_ns: int
    tenant: str
    robot: str
    source: str
    rule: str
    facts: dict[str, str]
    """Those that are known. Sightings that disagree on one are never linked."""

    @property
    def is_live(self) -> bool:
        recording = self.incident.recording
        return recording == "live" or ("://" in recording and not recording.startswith("s3://"))


def sighting(incident: Incident, namespaces: Namespaces) -> Sighting:
    identity, origin, outcome, reported = incident.identity, incident.origin, incident.outcome, incident.reported
    source, time_ns, robot = origin.fingerprint, outcome.time_ns, reported.robot_id or identity.robot_id
    # Robots may share a log, and then the name of an inferred rule says whose it is.
    robot_named = _OF_ROBOT.search(outcome.rule) if outcome.topic == "/rosout" else None
    facts = {
        "tenant": f"={reported.tenant_id or identity.tenant_id}",
        "robot": robot,
        "namespace": namespaces.of(f"{robot_named[1]}/" if robot_named else outcome.topic),
        "boot": reported.boot_id or identity.boot_id,
        "clock": f"{origin.episode}/{source if time_ns < YEAR_2000_NS else ''}",
        f"jumps in {source}": str(origin.clock_jumps),
        "episode": identity.episode_id,
        "decision": outcome.decision_id,
    }
    known = {name: value for name, value in facts.items() if value}
    # A second goal of an action is another failure, whichever rule saw it.
    is_goal = outcome.key and outcome.topic.endswith("/_action/status")
    rule = f"{outcome.kind} on {outcome.topic}" if is_goal else outcome.rule
    return Sighting(incident, incident.id, time_ns, identity.tenant_id, robot, source, rule, known)


def agree(ours: dict[str, str], theirs: dict[str, str]) -> bool:
    return ours == theirs or all(ours.get(name, value) == value for name, value in theirs.items())


class Firing:
    """The live sighting stands for it if there is one: that was announced first, and its clip cannot be cut again."""

    __slots__ = ("facts", "first", "review", "sightings")

    def __init__(self, sightings: list[Sighting]) -> None:
        self.first, self.sightings, self.facts = sightings[0], sightings, sightings[0].facts
        if len(sightings) > 1:
            sightings.sort(key=lambda each: (not each.is_live, not each.robot, each.time_ns, each.id))
            self.first = sightings[0]
            self.facts = {name: value for each in sightings for name, value in each.facts.items()}
        self.review: Review | None = None
        for each in sightings:
            own = [review for review in each.incident.reviews if review.incident_id in ("", each.id)]
            if own and (self.review is None or own[-1].reviewed_ns >= self.review.reviewed_ns):
                self.review = own[-1]


def firings(sightings: Sequence[Sighting]) -> list[Firing]:
    """Oldest first. The nearest pairs are joined first, so a fast rule's firings pair off one to one."""
    groups = {each: [each] for each in sightings}
    pairs = list(_pairs(sightings))
    doubtful = _doubtful(pairs)
    for one, other in sorted(pairs, key=lambda pair: (pair[1].time_ns - pair[0].time_ns, pair[0].id, pair[1].id)):
        ours, theirs = groups[one], groups[other]
        if ours is theirs or (not (one.robot and other.robot) and (one in doubtful or other in doubtful)):
            continue
        if all(_may_be_one(a, b) for a in ours for b in theirs):
            ours += theirs
            groups.update(dict.fromkeys(theirs, ours))
    found = [Firing(group) for group in {id(group): group for group in groups.values()}.values()]
    return sorted(found, key=lambda firing: (firing.first.time_ns, firing.first.id, firing.first.tenant))


def _pairs(sightings: Sequence[Sighting]) -> Iterator[tuple[Sighting, Sighting]]:
    if len({(each.source, each.robot) for each in sightings}) < 2:
        return
    recent: dict[tuple[str, ...], list[Sighting]] = defaultdict(list)
    for later in sorted(sightings, key=lambda each: (each.time_ns, each.id)):
        outcome = later.incident.outcome
        near = recent[later.facts["clock"], outcome.topic, outcome.key]
        near[:] = [each for each in near if later.time_ns - each.time_ns <= TWIN_NS]
        yield from ((each, later) for each in near if _may_be_one(each, later) and _is_one_robot(each, later))
        near.append(later)


def _may_be_one(one: Sighting, other: Sighting) -> bool:
    # An inferred config names its rules in its own way.
    return (
        (one.source, one.robot) != (other.source, other.robot)
        and abs(one.time_ns - other.time_ns) <= TWIN_NS
        and (one.rule == other.rule or one.incident.outcome.kind == other.incident.outcome.kind)
        and one.incident.outcome.suggested == other.incident.outcome.suggested
        and agree(one.facts, other.facts)
    )


def _is_one_robot(one: Sighting, other: Sighting) -> bool:
    """Two bags with no robot_id may be of two robots that one button stopped."""
    return bool(one.robot and other.robot) or one.is_live != other.is_live or one.time_ns == other.time_ns


def _doubtful(pairs: Sequence[tuple[Sighting, Sighting]]) -> set[Sighting]:
    """Those that could be paired, for want of a robot_id, with more than one robot."""
    robots: dict[Sighting, set[str]] = defaultdict(set)
    for one, other in pairs:
        if not (one.robot and other.robot):
            robots[one].add(other.robot or f"in {other.source}")
            robots[other].add(one.robot or f"in {one.source}")
    return {each for each, found in robots.items() if len(found) > 1}
