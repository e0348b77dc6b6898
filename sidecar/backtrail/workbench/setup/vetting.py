"""Holds guessed rules against a recording's values, which can show that a name misled."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from backtrail.model.kinds import is_failure
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Detector, Recording
from backtrail.recordings.pieces import Source
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.reading import Reading, read
from backtrail.workbench.progress import Progress
from backtrail.workbench.setup.drafts import Draft, Entry, Setting

Question = tuple[str, str]
"""The topic to ask, and the condition that answers yes."""

_REPORTS_SPEED = " or ".join(f"twist.twist.{part} != 0" for part in ("linear.x", "linear.y", "angular.z"))
# A millimetre between two messages is more than a standing robot's wheels drift.
_MOVES = " or ".join(f"abs(pose.pose.position.{axis} - prev(pose.pose.position.{axis})) > 0.001" for axis in "xy")


def answered(questions: Collection[Question], source: Source, robot: Robot | None, progress: Progress) -> set[Question]:
    """Those whose condition was ever true. `robot` lends its definitions. With no question, nothing is read."""
    if not questions:
        return set()
    asked, probes = sorted(questions), Draft("")
    for number, (topic, when) in enumerate(asked):
        probes.add("outcomes", topic=topic, outcome_kind=f"probe {number}", when=when, key="", cooldown="720h")
    prober = Robot(probes.text(), "the inferred config", None)
    prober.definitions = robot.definitions if robot else prober.definitions
    seen = {incident.outcome.kind for incident, _ in read(source, prober, progress).incidents}
    return {question for number, question in enumerate(asked) if f"probe {number}" in seen}


def is_doubted(draft: Draft, reading: Reading) -> bool:
    """Whether a rule fired that `vet` could speak against."""
    outcomes = [incident.outcome for incident, _ in reading.incidents] + [each.outcome for each in reading.successes]
    fired = {(outcome.topic.lstrip("/"), outcome.kind) for outcome in outcomes}
    doubted = (entry.settings for entry in draft.entries if _questions(entry))
    return any((rule["topic"].lstrip("/"), _kind(rule)) in fired for rule in doubted)


def vet(draft: Draft, source: Source, progress: Progress) -> bool:
    """Turns the rules that the values speak against into suggestions, and says whether there were any."""
    true = answered({q for entry in draft.entries for q in _questions(entry).values()}, source, None, progress)
    doubts = len(draft.remarks)
    for number, entry in enumerate(draft.entries):
        settings, seen = entry.settings, {name for name, question in _questions(entry).items() if question in true}
        if "fraction" in seen:
            doubt = f"{settings['topic']} has no rule for {', '.join(entry.switches)}: it holds a measurement."
            _set_aside(draft, number, f"{settings['topic']} holds a measurement", doubt)
        elif seen == {"moves"}:
            doubt = f"{settings['topic']} has no stall rule: {settings['motion']} moves, but its twist is always zero."
            _set_aside(draft, number, f"the twist of {settings['motion']} is always zero", doubt)
    return len(draft.remarks) > doubts


def drop_misfits(draft: Draft, recording: Recording) -> bool:
    """A type may have a known name and other fields. What was guessed of such a topic goes, since no one wrote it."""
    unfit = (recording_pb2.FINDING_KIND_MISSING_FIELD, recording_pb2.FINDING_KIND_UNDECODED)
    errors = (f for f in recording.findings if f.kind in unfit and f.severity == recording_pb2.SEVERITY_ERROR)
    doubts = len(draft.remarks)
    for topic in dict.fromkeys(finding.topic for finding in errors):
        doubt = f"{topic} is left out, because its fields are not those that its type usually has."
        uses = re.compile(rf"{re.escape(topic)}(?![\w/])")
        for number, entry in enumerate(draft.entries):
            if entry.is_active and uses.search(str({**entry.settings, "inputs": "", "name": ""})):
                _set_aside(draft, number, f"{topic} has unusual fields", doubt)
    return len(draft.remarks) > doubts


def _set_aside(draft: Draft, number: int, obstacle: str, doubt: str) -> None:
    entry = draft.entries[number]
    draft.entries[number] = replace(entry, is_active=False, comment=doubt)
    draft.remarks += [doubt] if doubt not in draft.remarks else []
    if entry.table == "outcomes" and is_failure(kind := _kind(entry.settings)):
        name, remedy = entry.settings.get("name", kind), "Write its rule yourself; `backtrail init` gives a start."
        topic = entry.settings["topic"]
        draft.blind.append(Detector(name=name, outcome_kind=kind, topic=topic, obstacle=obstacle, remedy=remedy))


def _kind(rule: Mapping[str, Setting]) -> str:
    return str(rule.get("outcome_kind") or rule["preset"])


def _questions(entry: Entry) -> dict[str, Question]:
    if entry.is_active and entry.switches:
        return {"fraction": (str(entry.settings["topic"]), " or ".join(f"{path} % 1 != 0" for path in entry.switches))}
    if entry.is_active and entry.settings.get("preset") == "stall":
        motion = str(entry.settings["motion"])
        return {"speed": (motion, _REPORTS_SPEED), "moves": (motion, _MOVES)}
    return {}
