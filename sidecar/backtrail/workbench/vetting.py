"""Holds guessed rules against a recording's values, which can show that a name misled."""

from __future__ import annotations

from dataclasses import replace

from backtrail.recordings.pieces import Source
from backtrail.workbench.configs import Robot
from backtrail.workbench.drafts import Draft, Entry
from backtrail.workbench.progress import Progress
from backtrail.workbench.reading import read

_REPORTS_SPEED = " or ".join(f"twist.twist.{part} != 0" for part in ("linear.x", "linear.y", "angular.z"))
# A millimetre between two messages is more than a standing robot's wheels drift.
_MOVES = " or ".join(f"abs(pose.pose.position.{axis} - prev(pose.pose.position.{axis})) > 0.001" for axis in "xy")


def vet(draft: Draft, source: Source, progress: Progress) -> bool:
    """Turns the rules that the values speak against into suggestions, and says whether there were any."""
    probes = Draft("")
    for number, entry in enumerate(draft.entries):
        for question, (topic, when) in _questions(entry).items():
            probes.add("outcomes", topic=topic, outcome_kind=f"{question} {number}", when=when, cooldown="720h")
    if not probes.entries:
        return False
    reading = read(source, Robot(probes.text(), "the inferred config", None), progress)
    seen = {incident.outcome.kind for incident, _ in reading.incidents}
    doubts = len(draft.remarks)
    for number, entry in enumerate(draft.entries):
        settings = entry.settings
        if f"fraction {number}" in seen:
            doubt = f"{settings['topic']} has no rule for {', '.join(entry.switches)}: it holds a measurement."
        elif f"moves {number}" in seen and f"speed {number}" not in seen:
            doubt = f"{settings['topic']} has no stall rule: {settings['motion']} moves, but its twist is always zero."
        else:
            continue
        draft.remarks.append(doubt)
        draft.entries[number] = replace(entry, is_active=False, comment=doubt)
    return len(draft.remarks) > doubts


def _questions(entry: Entry) -> dict[str, tuple[str, str]]:
    """Each with the topic to ask, and the condition that answers yes."""
    if entry.is_active and entry.switches:
        return {"fraction": (str(entry.settings["topic"]), " or ".join(f"{path} % 1 != 0" for path in entry.switches))}
    if entry.is_active and entry.settings.get("preset") == "stall":
        motion = str(entry.settings["motion"])
        return {"speed": (motion, _REPORTS_SPEED), "moves": (motion, _MOVES)}
    return {}
