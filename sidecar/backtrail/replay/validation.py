"""Whether the unchanged rerun is the recording, which is what earns the highest tier."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from backtrail.model.v1.incident_pb2 import Validation
from backtrail.replay import hashes, sampling
from backtrail.replay.adapter import Policy
from backtrail.replay.robot import Robot
from backtrail.replay.rolling import roll
from backtrail.replay.scripts import Offset, Script, Surveyed, as_recorded, survey
from backtrail.replay.tape import Run, Tape
from backtrail.replay.tidying import tidied

# A fault may own the rest of the steps.
_LEAST_AGREEMENT = 0.2
# Of an action's size. It allows for inference in low precision.
_ACTION_SLACK = 0.01
_FEWEST_MOVES = 20
_FAILURE_SLACK_S = 0.1


class Rerun(NamedTuple):
    tape: Tape
    """The part of the given one that could be used."""
    surveyed: Surveyed
    script: Script
    run: Run
    validation: Validation

    @property
    def recorded_failure(self) -> int | None:
        """The step at which the adapter's margin finds the recording to fail."""
        failing = np.flatnonzero(self.surveyed.margin <= 0)
        return int(failing[0]) if len(failing) else None


def rerun(robot: Robot, entry: Policy, tape: Tape, step: int) -> Rerun:
    """Reruns the unbroken part of `tape` around `step`, up to its first failure."""
    clock = tape.state[:, 0] if robot.is_whole(tape.state.shape[1]) else None
    at_ns = int(tape.time_ns[step])
    tape = sampling.unbroken(tape, step, clock, robot.adapter.period_s)
    policy = robot.policy(entry.name)
    tape = tidied(robot, policy, tape)
    surveyed = survey(robot, tape)
    # An earlier failure that the robot came back from is no part of this one.
    is_well, step = surveyed.margin > 0, tape.step_at(at_ns)
    if (recoveries := np.flatnonzero(is_well[1 : step + 1] & ~is_well[:step]) + 1).size:
        tape = tape.between(int(recoveries[-1]), len(tape))
        surveyed = Surveyed(*(rows[recoveries[-1] :] for rows in surveyed))
    script = as_recorded(robot, policy, tape, surveyed)
    run = roll(robot, policy, script)
    made = Rerun(tape, surveyed, script, run, Validation())
    made.validation.MergeFrom(_compared(robot, entry, made))
    return made


def _compared(robot: Robot, entry: Policy, made: Rerun) -> Validation:
    adapter, run, theirs = robot.adapter, made.run, made.recorded_failure
    steps = len(run) if theirs is None else min(len(run), theirs + 1)
    error = _largest_difference(robot, run, made.surveyed, steps)
    over = f"over {steps:,} decisions ({(steps - 1) * adapter.period_s:.3g} s)"
    allowed = f"the tolerance is {adapter.tolerance:g}"
    found = "exactly" if error == 0 else f"to within {error:.2g}"
    slack = max(2, round(_FAILURE_SLACK_S / adapter.period_s))
    ours = run.failed_at
    fails_alike = (
        ours == theirs or abs((len(made.tape) if ours is None else ours) - (theirs or len(made.tape))) <= slack
    )
    assert made.script.action and made.script.observation
    if steps < 3:
        doubt = "The recording holds too little before the failure to compare. Keep more of it."
    elif (disagreement := _policy_doubt(entry, made.script.action, steps)) or (
        disagreement := _observation_doubt(robot, made.script.observation, steps)
    ):
        doubt = disagreement
    elif not error <= adapter.tolerance:
        doubt = (
            f"The unchanged rerun left the recording by {error:.2g} {over}; {allowed}. "
            "The model may differ from the robot, or something unrecorded acted on it."
        )
    elif not fails_alike:
        doubt = "The unchanged rerun and the recording do not fail at the same time. Check the model and margin()."
    else:
        doubt = ""
    return Validation(
        matched=not doubt,
        error=error,
        tolerance=adapter.tolerance,
        text=doubt or f"The unchanged rerun matched the recording {found} {over}; {allowed}.",
        adapter_hash=hashes.adapter_hash(adapter, entry),
    )


def _largest_difference(robot: Robot, run: Run, surveyed: Surveyed, steps: int) -> float:
    """In the space of velocities, so that q and -q are one orientation."""
    model, largest = robot.model, 0.0
    apart = np.empty(model.nv)
    for ours, theirs in zip(np.ascontiguousarray(run.qpos[:steps]), surveyed.qpos, strict=False):
        if not np.array_equal(ours, theirs):
            robot.mujoco.mj_differentiatePos(model, apart, 1.0, ours, theirs)
            largest = max(largest, float(np.abs(apart).max(initial=0)))
    return largest


def is_other_policy(action: Offset, steps: int) -> bool:
    """It disagrees with the recording from the start, which a fault that set in later would not explain."""
    return all(_agreement(action, each) < _LEAST_AGREEMENT for each in (steps, max(steps // 8, 3)))


def _agreement(action: Offset, steps: int) -> float:
    recorded = action.recorded[:steps]
    slack = _ACTION_SLACK * (np.abs(recorded) + np.median(np.abs(recorded - np.median(recorded, axis=0)), axis=0))
    agrees = (np.abs(action.residual[:steps]) <= slack + 1e-12).all(axis=1)
    # At rest, every policy may give the same.
    moves = np.append(False, (recorded[1:] != recorded[:-1]).any(axis=1))
    return float((agrees[moves] if moves.sum() >= _FEWEST_MOVES else agrees).mean())


def _policy_doubt(entry: Policy, action: Offset, steps: int) -> str:
    """The rerun carries over whatever the policy does not explain, so it would match with any policy at all."""
    if (share := _agreement(action, steps)) >= _LEAST_AGREEMENT:
        return ""
    return (
        f"The policy {entry.name} gives the recorded action at only {share:.0%} of the decisions. It may not be the "
        "one that ran, the adapter's fields may be in another order, or the robot may smooth or limit its actions, "
        "which the adapter's policy must then do too. If the fault is older, widen the rule's window."
    )


def _observation_doubt(robot: Robot, observation: Offset, steps: int) -> str:
    """Likewise for observe(): a wrong sign or unit shows in the first third, before most faults."""
    computed, recorded = (rows[: max(3, steps // 3)] for rows in (observation.computed, observation.recorded))
    for place, ours, theirs in zip(robot.places["observation"], computed.T, recorded.T, strict=True):
        if len(ours) >= 20 and ours.std() > 1e-9 and theirs.std() > 1e-9:
            likeness = float(np.corrcoef(ours, theirs)[0, 1])
            slope = likeness * theirs.std() / ours.std()
            if abs(likeness) > 0.95 and not 0.5 < slope < 2:
                return (
                    f"The recorded {place} moves {slope:.3g} times as observe() does. Check its sign, unit and place."
                )
    return ""
