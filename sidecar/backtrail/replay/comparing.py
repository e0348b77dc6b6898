"""Two runs of one moment, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backtrail.model.v1.replay_pb2 import ReplayDifference, ReplayRun
from backtrail.replay.changes import Change
from backtrail.replay.editing import Edits
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot
from backtrail.replay.tape import Run, Tape

_MOST_DIFFERENCES = 12
# Of a field's range. The same policy in another precision differs by less.
_ROUNDING = 1e-5


def as_chosen(robot: Robot, policy: Act, tape: Tape, changes: Sequence[Change]) -> Tape:
    """The tape with what the policy would have chosen at each recorded moment. Nothing follows from that choice."""
    edits = Edits(robot, changes, len(tape))
    observation, command = (edits.editor(part).applied(getattr(tape, part)) for part in ("observation", "command"))
    vectors = np.hstack([observation, command])
    action = np.array([act(vector).copy() for act, vector in zip(edits.policies(policy), vectors, strict=True)])
    return replace(tape, state=tape.state[:, :0], observation=observation, command=command, action=action)


def summed_up(run: Tape, first: int) -> ReplayRun:
    if not isinstance(run, Run):
        return ReplayRun()
    failed_at, margin = run.failed_at, float(run.margin[min(first, len(run) - 1) :].min())
    failed_ns = None if failed_at is None else int(run.time_ns[failed_at])
    return ReplayRun(failed=failed_at is not None, failed_ns=failed_ns, margin=margin)


def differences(robot: Robot, unchanged: Tape, changed: Tape) -> list[ReplayDifference]:
    """Up to the first failure of either, after which everything differs."""
    failures = (run.failed_at for run in (unchanged, changed) if isinstance(run, Run))
    steps, found = min(len(unchanged), len(changed), *(at + 1 for at in failures if at is not None)), []
    for part, places in robot.places.items():
        for place, ours, theirs in zip(
            places, *(getattr(run, part)[:steps].T for run in (unchanged, changed)), strict=True
        ):
            apart, extent = np.abs(ours - theirs), np.ptp(np.concatenate([ours, theirs]))
            if (differs := apart > _ROUNDING * extent).any():
                worst, first = int(apart.argmax()), int(differs.argmax())
                difference = ReplayDifference(
                    topic=place.topic,
                    field=place.field,
                    first_ns=int(unchanged.time_ns[first]),
                    time_ns=int(unchanged.time_ns[worst]),
                    unchanged=ours[worst],
                    changed=theirs[worst],
                )
                found.append((apart[worst] / extent, difference))
    return [difference for _, difference in sorted(found, key=lambda each: -each[0])[:_MOST_DIFFERENCES]]


def physics_finding(unchanged: ReplayRun, changed: ReplayRun | None, what: str, decision_ns: int) -> str:
    def fate(run: ReplayRun) -> str:
        if not run.failed:
            return f"does not fail (least margin {run.margin:.2f})"
        # Finer than that is the recorder's jitter.
        if not (after_s := round((run.failed_ns - decision_ns) / 1e9, 3)):
            return "fails at the decision"
        return f"fails {abs(after_s):.3g} s {'before' if after_s < 0 else 'after'} the decision"

    return f"Unchanged, the robot {fate(unchanged)}." + (f" With {what}, it {fate(changed)}." if changed else "")


def policy_finding(robot: Robot, found: Sequence[ReplayDifference], what: str) -> str:
    actions = set(robot.places["action"])
    worst = next((each for each in found if (each.topic, each.field) in actions), None)
    chosen = "the same actions"
    if worst:
        chosen = f"{worst.changed:.3g} in place of {worst.unchanged:.3g} for {worst.topic} {worst.field}, at the most"
    return f"{what}, the policy would have chosen {chosen}. What the robot would then have done is not known."
