"""All that a run is given from outside its loop."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from backtrail.model.errors import ReplayError
from backtrail.replay.changes import Change, edits_of
from backtrail.replay.faults import faults
from backtrail.replay.habits import usual_steps
from backtrail.replay.offsets import Offset as Offset
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot
from backtrail.replay.tape import Numbers, Tape
from backtrail.replay.tidying import tidied

# How long a run goes on past the recorded failure, and for how much of that its faults and pushes do.
_SETTLE_S, _HOLD_S = 2.0, 0.5


@dataclass(frozen=True)
class Script:
    """The arrays have one row a step, and `command` says how many steps there are."""

    state: Numbers
    """The first one, as mjSTATE_INTEGRATION."""
    command: Numbers
    parameters: Numbers
    observation: Offset | None = None
    action: Offset | None = None
    world: Numbers | None = None
    """Pushes and moved bodies."""
    changes: tuple[Change, ...] = ()
    start_ns: int = 0

    def __len__(self) -> int:
        return len(self.command)

    def changed(self, changes: Iterable[Change]) -> Script:
        return replace(self, changes=(*self.changes, *changes))

    def lasting(self, steps: int, held_from: int | None = None) -> Script:
        """Cut short, or made longer by holding the last row. With `held_from`, that row is the last."""
        last = min(steps, len(self)) - 1 if held_from is None else held_from
        rows = np.minimum(np.arange(steps), last)
        observation, action = (each and each.lasting(steps, last) for each in (self.observation, self.action))
        return replace(
            self,
            command=self.command[rows],
            parameters=self.parameters[rows],
            observation=observation,
            action=action,
            world=None if self.world is None else self.world[rows],
        )


class Surveyed(NamedTuple):
    """What the adapter makes of each recorded state."""

    state: Numbers
    """As mjSTATE_INTEGRATION."""
    observation: Numbers
    qpos: Numbers
    margin: Numbers
    world: Numbers


def fresh(robot: Robot, seed: int, steps: int | None = None) -> Script:
    adapter, rng = robot.adapter, np.random.default_rng(seed)
    steps = steps or adapter.episode // adapter.period
    model, width = robot.model_with(robot.defaults), len(robot.places["command"])
    robot.mujoco.mj_resetData(model, robot.data)
    if reset := robot.hook("reset"):
        robot.call(reset, model, robot.data, rng)
    command = np.zeros((steps, width))
    if (commands := robot.hook("commands")) and width:
        given = robot.call(lambda: np.asarray(commands(rng, steps), np.float64))
        if given.size != command.size:
            raise ReplayError(f"commands() in {adapter.code} gave the shape {given.shape}, and not {command.shape}.")
        command = given.reshape(command.shape)
    return Script(robot.saved(robot.whole), command, np.tile(robot.defaults, (steps, 1)))


def as_recorded(robot: Robot, policy: Act, tape: Tape, surveyed: Surveyed | None = None) -> Script:
    """Whatever the recording differs by from observe() and the policy is carried over, noise and faults alike."""
    if surveyed is None:
        tape = tidied(robot, policy, tape)
    seen = surveyed or survey(robot, tape)
    end = int(np.append(seen.margin <= 0, True).argmax()) + 1
    return Script(
        seen.state[0],
        tape.command,
        tape.parameters,
        offset_of(robot, "observation", seen.observation, tape.observation, end),
        offset_of(robot, "action", chosen(policy, tape), tape.action, end),
        seen.world if (seen.world != seen.world[0]).any() else None,
        start_ns=int(tape.time_ns[0]),
    )


def offset_of(robot: Robot, part: str, computed: Numbers, recorded: Numbers, end: int | None = None) -> Offset:
    """Faults are looked for up to `end`, since after a failure nothing is as it should be."""
    places, period_s = robot.places[part], robot.adapter.period_s
    usual = usual_steps(places, computed, recorded, period_s, len(recorded[:end])) if part == "observation" else None
    found = faults(places, computed[:end], recorded[:end], period_s, None if usual is None else usual[:end])
    return Offset.with_faults(computed, recorded, found, usual)


def outlasting(robot: Robot, script: Script, last: int, changes: Iterable[Change] = ()) -> Script:
    """Goes on past the failure at the step `last`, so that one which is only put off still shows.

    A fault lasts as long as one of `changes` that may be meant to cancel it, which would else become a fault itself.
    """
    settle, hold = (max(round(s / robot.adapter.period_s), 5) for s in (_SETTLE_S, _HOLD_S))
    steps = last + 1 + settle
    longer = script.lasting(steps, last)
    edits = [e for change in changes for e in edits_of(robot.adapter, change, steps) if e.how in ("add", "scale")]

    def end_of(part: str, column: int | None = None) -> int:
        touching = (e for e in edits if e.part == part and (column is None or column in e.columns) and e.end > last)
        return max((edit.end for edit in touching), default=last + hold)

    offsets = {"observation": longer.observation, "action": longer.action}
    for part, offset in offsets.items():
        ends = np.array([end_of(part, column) for column in range(len(robot.places[part]))])
        for end in set(ends.tolist()):
            offsets[part] = offset = offset and offset.cleared(end, steps, np.flatnonzero(ends == end).tolist())
    if longer.world is not None:
        # Forces come first in it. Moved bodies stay where they are.
        forces = robot.model.nv + 6 * robot.model.nbody
        longer.world[end_of("push") :, :forces] = np.median(longer.world[: last + 1, :forces], axis=0)
    return replace(longer, observation=offsets["observation"], action=offsets["action"])


def chosen(policy: Act, tape: Tape) -> Numbers:
    """What the policy does with each recorded observation."""
    return np.array([policy(vector).copy() for vector in np.hstack([tape.observation, tape.command])])


def survey(robot: Robot, tape: Tape) -> Surveyed:
    mujoco, data, code, width = robot.mujoco, robot.data, robot.code, len(robot.places["observation"])
    is_whole, rows = robot.is_whole(tape.state.shape[1]), []
    mujoco.mj_resetData(robot.model, data)
    for step, state in enumerate(tape.state):
        model = robot.model_with(tape.parameters[step])
        if not is_whole:
            # What such a state lacks, and observe() may read.
            data.time = step * robot.adapter.period_s
            if step:
                robot.call(code.act, model, data, tape.action[step - 1].copy(), robot.named(tape.parameters[step - 1]))
        robot.restore(model, state)
        whole, world = robot.saved(robot.whole), robot.saved(robot.world)
        robot.call(mujoco.mj_forward, model, data)
        observed = robot.call(lambda m: np.array(code.observe(m, data), np.float64).ravel(), model)
        check_width(robot, len(observed), width)
        rows.append(
            (whole, observed, data.qpos.copy(), robot.call(lambda m: float(code.margin(m, data)), model), world)
        )
    return Surveyed(*map(np.array, zip(*rows, strict=True)))


def check_width(robot: Robot, given: int, wanted: int) -> None:
    if given != wanted:
        raise ReplayError(
            f"observe() in {robot.adapter.code} gave {given} numbers, and the observations of {robot.adapter.path} "
            f"have {wanted} fields. Make them agree."
        )
