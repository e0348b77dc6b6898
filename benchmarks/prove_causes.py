"""How often the first lead is the injected cause, before and after `replay --leads`, on the built-in robots.

Backtrail is given the recordings, robot.toml and the adapter. What was injected stays in this process.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from injections import PUSH, Case, case, kinds_of, topic_of

import backtrail
from backtrail.model.proofs import is_proved
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.replay.changes import described
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, episode, record
from backtrail.replay.robot import Robot, load

# Less than the gap between a cause and a decoy on its topic.
EARLY_S = 0.2
HEALTHY_RUNS, HEALTHY_S = 4, 85
COLUMNS = ("failures", "first before", "first after", "proven", "wrong proofs", "cause cleared", "validated")


def is_cause(robot: Robot, known: Case, lead: pb.Binding) -> bool:
    """It is on the cause's topic, and starts while the cause acts."""
    since_s = (lead.time_ns - known.script.start_ns) / 1e9 - known.cause.after_s
    return lead.topic == topic_of(robot, known.cause) and -EARLY_S <= since_s <= (known.cause.for_s or np.inf) + 0.02


def scored(robot: Robot, known: Case, before: pb.Incident, after: pb.Incident) -> dict[str, bool]:
    proven = list(filter(is_proved, after.bindings))
    effects = {lead.repair.effect for lead in after.bindings if is_cause(robot, known, lead)}
    figures = (
        True,
        any(is_cause(robot, known, lead) for lead in before.bindings[:1]),
        any(is_cause(robot, known, lead) for lead in after.bindings[:1]),
        bool(proven),
        any(not is_cause(robot, known, lead) for lead in proven),
        effects == {pb.REPAIR_EFFECT_STILL_FAILS},
        after.proof.tier == pb.TIER_PHYSICS_VALIDATED,
    )
    return dict(zip(COLUMNS, figures, strict=True))


def measure(name: str, folder: Path, each: int, seed: int, explain: bool = False) -> dict[str, Counter[str]]:
    """By kind of cause."""
    robot, rng = load(BUILT_IN[name] / ADAPTER), np.random.default_rng(seed)
    runs, workspace, first = folder / "runs", folder / "workspace", 1000 * seed
    for number in range(HEALTHY_RUNS):
        record(runs / f"{number}.mcap", robot, episode(robot, first + number, HEALTHY_S))
    cases = {}
    for number, kind in enumerate(kinds_of(name) * each, HEALTHY_RUNS):
        known = cases[f"{number}.mcap"] = case(robot, kind, first + number, rng)
        record(runs / f"{number}.mcap", robot, known.script, [known.cause, *known.decoys])
    workspace.mkdir()
    (workspace / "backtrail.toml").write_text(f"[replay]\nadapters = ['{robot.adapter.path}']\n", encoding="utf-8")
    found = backtrail.attribute(runs, config=BUILT_IN[name] / CONFIG, workspace=workspace)
    incidents = {Path(incident.recording).name: incident for incident in reversed(found.incidents)}
    counts = {kind: Counter[str]() for kind in kinds_of(name)}
    for file, known in cases.items():
        before = incidents[file]
        after = backtrail.replay_incident(before.id, leads=True, workspace=workspace).incident
        score = scored(robot, known, before, after)
        counts[known.kind].update(column for column, holds in score.items() if holds)
        is_right = known.kind == PUSH or (score["first after"] and score["proven"])
        if explain and (score["wrong proofs"] or not is_right):
            _explain(f"{name} {file} {before.id[:8]}", known, after)
    return counts


def _explain(title: str, known: Case, after: pb.Incident) -> None:
    def seconds(time_ns: int) -> str:
        return f"{(time_ns - known.script.start_ns) / 1e9:.2f}"

    print(f"{title}: {known.kind}, failing at {seconds(after.outcome.time_ns)} s\n  {after.proof.finding}")
    for change in [known.cause, *known.decoys]:
        print(f"  {'cause' if change is known.cause else 'decoy'} {change.after_s:.2f}: {described(change)}")
    for lead in after.bindings[:4]:
        print(f"  lead {seconds(lead.time_ns)} to {seconds(lead.end_ns)}: {lead.topic}. {lead.repair.text}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=BUILT_IN, action="append")
    parser.add_argument("--each", type=int, default=8, help="failures of each kind, for each robot (default: 8)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--explain", action="store_true", help="print each miss and each wrong proof")
    parser.add_argument("--keep", type=Path, help="a new folder in which the recordings and workspaces stay")
    given = parser.parse_args()
    rows = [["robot", "cause", *COLUMNS], ["---"] * (2 + len(COLUMNS))]
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.robot or BUILT_IN:
            counts = measure(name, (given.keep or Path(scratch)) / name, given.each, given.seed, given.explain)
            pushes = counts.pop(PUSH)
            counts |= {"all in software": sum(counts.values(), Counter()), PUSH: pushes}
            rows += [[name, kind, *(str(count[column]) for column in COLUMNS)] for kind, count in counts.items()]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
