"""`demo --replay`: two simulated robots record and fall, and go through attribute, replay, scan and gate."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from backtrail.model.extras import require
from backtrail.model.v1.gate_pb2 import Gate
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.scan_pb2 import Scan
from backtrail.replay.episodes import CONFIG
from backtrail.workbench.attribution.attributing import attribute
from backtrail.workbench.demo import demo_falls
from backtrail.workbench.paths import StrPath, workspace_folder
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.replays.gating import gate
from backtrail.workbench.replays.replaying import replay_incident
from backtrail.workbench.replays.scanning import scan

CANDIDATES = ("hasty", "steady")
# Less than the commands' defaults, so that it all takes under a minute.
BUDGET, EPISODES = 150, 120


@dataclass(frozen=True)
class Leg:
    """What each step gave for one robot."""

    name: str
    folder: Path
    incidents: list[Incident]
    """With their proofs."""
    scan: Scan
    gates: list[Gate]


def tour(workspace: StrPath | None, progress: Progress | None = None) -> list[Leg]:
    require("`demo --replay`", "sim", {"mujoco": "mujoco", "onnxruntime": "onnxruntime"})
    home = workspace_folder(workspace)
    folders = demo_falls.set_up(home)
    return [
        _leg(name, folder, home, part(progress, number, len(folders)))
        for number, (name, folder) in enumerate(folders.items())
    ]


def _leg(name: str, folder: Path, home: Path, progress: Progress) -> Leg:
    demo_falls.record_runs(name, folder)
    found = attribute(folder / demo_falls.RUNS, config=folder / CONFIG, workspace=home)
    progress(0.2)
    incidents = [replay_incident(each.id, leads=True, workspace=home).incident for each in found.events]
    progress(0.4)
    scanned = scan(name, budget=BUDGET, workspace=home)
    gates = []
    for number, candidate in enumerate(CANDIDATES):
        progress(0.6 + 0.4 * number / len(CANDIDATES))
        gates.append(gate(candidate, embodiment=name, episodes=EPISODES, workspace=home))
    return Leg(name, folder, incidents, scanned, gates)
