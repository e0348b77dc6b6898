"""The closed loop: observe, decide, act, and step the physics."""

from __future__ import annotations

import numpy as np

from backtrail.model.errors import BacktrailError, ReplayError
from backtrail.replay.editing import Edits
from backtrail.replay.offsets import Carrier
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot
from backtrail.replay.scripts import Offset, Script, as_recorded, check_width, fresh
from backtrail.replay.tape import Run

__all__ = ["Offset", "Script", "as_recorded", "fresh", "roll"]


def roll(
    robot: Robot, policy: Act, script: Script, *, states: bool = True, rewards: bool = True, linger: int = 0
) -> Run:
    """Runs until `linger` steps after the first failure. `states` and `rewards` say whether to keep those."""
    mujoco, data, code, steps, substeps = robot.mujoco, robot.data, robot.code, len(script), robot.substeps
    model, whole, width = robot.model, robot.whole, len(robot.places["observation"])
    mujoco.mj_resetData(model, data)
    mujoco.mj_setState(model, data, np.ascontiguousarray(script.state), whole)

    edits = Edits(robot, script.changes, steps)
    parameters, world = edits.editor("parameters").applied(script.parameters), edits.world(script.world)
    policies, edit_observation, edit_action = (
        edits.policies(policy),
        edits.editor("observation"),
        edits.editor("action"),
    )
    retuned = {0, *(np.flatnonzero((parameters[1:] != parameters[:-1]).any(axis=1)) + 1).tolist()}
    # Forces that act() sets itself are overwritten by it again.
    outside = set() if world is None else {0, *(np.flatnonzero((world[1:] != world[:-1]).any(axis=1)) + 1).tolist()}
    vectors = np.hstack([np.empty((steps, width)), edits.editor("command").applied(script.command)])
    observations, commands = vectors[:, :width], vectors[:, width:]
    actions = np.empty((steps, len(robot.places["action"])))
    saved = np.empty((steps, robot.size(whole) if states else 0))
    margins: list[float] = []
    earned: list[float] = []

    # Looked up once: the loop's own cost is what benchmarks/reroll.py measures.
    forward, advance, get_state = mujoco.mj_forward, mujoco.mj_step, mujoco.mj_getState
    observe, act, margin_of, reward = code.observe, code.act, code.margin, robot.hook("reward") if rewards else None
    carry_observation, carry_action = Carrier(script.observation, steps, width), Carrier(script.action, *actions.shape)
    carried_observations, carried_actions, add = carry_observation.steps, carry_action.steps, np.add
    altered_actions = (
        carried_actions | edit_action.steps | {*np.flatnonzero(carry_action.residual.any(axis=1)).tolist()}
    )
    rows = zip(vectors, observations, carry_observation.residual, strict=True)
    edited_observations = edit_observation.steps
    named: dict[str, float] = {}
    last, step, clock_s, least_s = steps - 1, 0, data.time, robot.adapter.period_s / 2
    unstable = data.warning.number
    try:
        for step, (vector, observation, residual) in enumerate(rows):
            if step in retuned:
                model, named = robot.model_with(parameters[step]), robot.named(parameters[step])
            if step in outside and world is not None:
                mujoco.mj_setState(model, data, world[step], robot.world)
            if states:
                get_state(model, data, saved[step], whole)
            forward(model, data)
            margins.append(margin := margin_of(model, data))
            if not margin > 0:
                last = min(last, step + linger)
            if reward:
                earned.append(reward(model, data, commands[step]))
            observed = observe(model, data)
            if not step:
                check_width(robot, np.size(observed), width)
            if step in carried_observations:
                carry_observation(step, observed, observation)
            else:
                add(observed, residual, observation)
            if step in edited_observations:
                edit_observation(step, observation)
            # A copy, since the owner's code may work in place.
            action = policies[step](vector.copy())
            if step in altered_actions:
                action, chosen = np.empty_like(action), action
                if step in carried_actions:
                    carry_action(step, chosen, action)
                else:
                    add(chosen, carry_action.residual[step], action)
                if step in edit_action.steps:
                    edit_action(step, action)
            actions[step] = action
            if step == last:
                break
            act(model, data, action, named)
            advance(model, data, substeps)
            # MuJoCo answers a divergence by starting again from time zero.
            clock_s, before_s = data.time, clock_s
            if clock_s < before_s + least_s:
                break
        kept = len(margins)
        margin_array = np.array(margins, np.float64).reshape(kept)
        reward_array = np.array(earned, np.float64).reshape(kept) if reward else np.minimum(margin_array, 1) * rewards
    except BacktrailError as error:
        raise type(error)(f"{_when(robot, step)}: {error}") from None
    except (Exception, SystemExit) as error:
        raise ReplayError(f"{_when(robot, step)}: {robot.blame(error)}") from None
    if step != last or any(unstable[int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{kind}"))] for kind in _BAD):
        raise ReplayError(
            f"{_when(robot, step)}: The simulation of {robot.adapter.model} diverged: a value became NaN or huge. "
            "Try a smaller change or timestep, and check what act() sets."
        )
    if np.isnan(margin_array).any() or not np.isfinite(reward_array).all():
        raise ReplayError(f"{_when(robot, step)}: margin() or reward() in {robot.adapter.code} gave NaN. Mend it.")
    return Run(
        script.start_ns + np.arange(kept, dtype=np.int64) * robot.adapter.period,
        saved[:kept],
        observations[:kept],
        commands[:kept],
        actions[:kept],
        parameters[:kept],
        qpos=saved[:kept, 1 : 1 + model.nq],
        margin=margin_array,
        reward=reward_array,
    )


_BAD = ("QPOS", "QVEL", "QACC", "CTRL")


def _when(robot: Robot, step: int) -> str:
    return f"At step {step}, {step * robot.adapter.period_s:g} s into the run"
