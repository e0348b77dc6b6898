"""The weeks before the demo's shift: its recordings, attributed, and then reviewed and resolved as a team would."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.workbench.attribution.attributing import attribute
from backtrail.workbench.history.resolving import resolve
from backtrail.workbench.history.reviewing import review

FOLDER, AUTHOR = "history", "demo"
_SETUP = ("robot_id", "site", "policy_version")
"""What the name of each folder in FOLDER gives, joined by underscores."""


@dataclass(frozen=True)
class Problem:
    """What the simulation did, and so what a reviewer would find."""

    days: tuple[str, ...]
    """Each names a recording that has it."""
    topic: str
    """The lead to confirm. Empty where the outcome names its decision, and needs no review."""
    resolution: dict[str, str]
    """The arguments of `resolve` for the first. The others are its duplicates."""


JUMP = Problem(
    ("2026-02-12", "2026-02-16", "2026-02-19"),
    "/amcl_pose",
    {
        "cause": "the racks of aisle B look alike to the laser",
        "fix": "hung reflectors on the racks",
        "failure_class": "localisation",
        "ticket": "NAV-142",
        "fixed_at": "2026-02-20T10:00Z",
    },
)
HANG = Problem(
    ("2026-02-04",),
    "/cmd_vel",
    {
        "cause": "the controller hung, and the wheels kept to its last command",
        "fix": "the base now stops after 0.25 s without a command",
        "failure_class": "control",
        "ticket": "NAV-131",
        "fixed_at": "2026-02-05T16:30Z",
    },
)
PALLET = Problem(
    ("2026-02-06", "2026-02-17", "2026-02-24"),
    "",
    {
        "state": "investigating",
        "cause": "pallets are left in aisle C, which blocks it",
        "failure_class": "environment",
        "ticket": "OPS-31",
    },
)


@dataclass
class History:
    recordings: list[Recording]
    incidents: list[Incident]
    """Oldest first, with their reviews and resolutions."""

    def of(self, problem: Problem) -> list[Incident]:
        return [each for each in self.incidents if Path(each.recording).stem in problem.days]


def config_of(setup: Path) -> Path:
    return setup.with_name(f"{setup.name}.toml")


def write_config(setup: Path, text: str) -> None:
    for key, value in zip(_SETUP, setup.name.split("_"), strict=True):
        text = re.sub(f"(?m)^{key} = .*", f'{key} = "{value}"', text)
    config_of(setup).write_text(text, encoding="utf-8")


def build(shifts: dict[Path, list[Path]], baseline: str, workspace: Path) -> History:
    """`shifts` has each setup's recordings. What was reviewed or resolved before, by anyone, is left as it is."""
    found = [
        attribute(files, config=config_of(setup), baseline=baseline, workspace=workspace)
        for setup, files in shifts.items()
    ]
    history = History(
        sorted((each for result in found for each in result.recordings), key=lambda each: each.start_ns),
        sorted((each for result in found for each in result.events), key=lambda each: each.outcome.time_ns),
    )
    for problem in (JUMP, HANG, PALLET):
        incidents = history.of(problem)
        for incident in incidents:
            rank = rank_of(incident, problem)
            if rank and not incident.reviews:
                incident.CopyFrom(review(incident.id, confirm=rank, reviewer=AUTHOR, workspace=workspace))
            if not incident.HasField("resolution"):
                said = problem.resolution if incident is incidents[0] else {"duplicate_of": incidents[0].id}
                incident.CopyFrom(resolve(incident.id, **said, author=AUTHOR, workspace=workspace))
    return history


def rank_of(incident: Incident, problem: Problem) -> int | None:
    return next((rank for rank, lead in enumerate(incident.bindings, 1) if lead.topic == problem.topic), None)
