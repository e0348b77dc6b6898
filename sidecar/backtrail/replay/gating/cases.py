"""A case as plain arrays, which any simulator can take, and rerolling two policies on it. Workers run these."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from backtrail.model.errors import ReplayError
from backtrail.replay import perturbations, preflight
from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change, edits_of
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import Offset, Script, fresh, roll
from backtrail.replay.scripts import outlasting
from backtrail.replay.tape import Numbers, Run, Tape
from backtrail.replay.validation import rerun

# A robot that is about to fail earns little, which says nothing of how it does its task.
_FALLING_S = 1.0


class Fresh(NamedTuple):
    adapter: Path
    spread: Numbers
    size: float
    seeds: Sequence[int]


class Known(NamedTuple):
    adapter: Path
    policy: str
    tape: Tape
    change: bytes | None
    """A finding's, whose tape starts at its decision. None for an incident."""
    outcome_ns: int = 0


class Compiled(NamedTuple):
    arrays: bytes
    """Empty for an incident that physics does not repeat."""
    changes: Sequence[bytes]
    validation: bytes = b""
    start_ns: int = 0


class Pairs(NamedTuple):
    adapter: Path
    policies: tuple[str, str]
    cases: Sequence[bytes]


class Paired(NamedTuple):
    failed_s: tuple[float | None, float | None]
    rewards: tuple[float, float] | None
    """Over the steps at which both were well. None if there are none, or the adapter has no reward()."""


def measure_spread(given: tuple[Path, str]) -> Numbers:
    return perturbations.calm_spread(load(given[0]), given[1])


def compile_fresh(given: Fresh) -> list[Compiled]:
    robot, compiled = load(given.adapter), []
    for seed in given.seeds:
        script, rng = fresh(robot, seed), np.random.default_rng([seed, 2])
        changes = perturbations.drawn(robot.adapter, given.spread, given.size, len(script), rng)
        arrays = packed(robot.adapter, script.changed(changes))
        compiled.append(Compiled(arrays, [change.SerializeToString() for change in changes]))
    return compiled


def compile_known(given: Known) -> Compiled:
    robot, tape = load(given.adapter), given.tape
    step = 0 if given.change else tape.step_at(given.outcome_ns - robot.adapter.period)
    made = rerun(robot, preflight.named_policy(robot.adapter, given.policy), tape, step)
    if given.change:
        arrays = packed(robot.adapter, made.script.changed([Change.FromString(given.change)]))
    elif made.run.failed_at:
        arrays = packed(robot.adapter, outlasting(robot, made.script, made.run.failed_at))
    else:
        arrays = b""
    changes = [given.change] if given.change else []
    return Compiled(arrays, changes, made.validation.SerializeToString(), made.script.start_ns)


def packed(adapter: Adapter, script: Script) -> bytes:
    """An .npz archive. The script's changes, which must be additions, are folded into its arrays."""
    arrays: dict[str, Any] = {"state": script.state, "command": script.command.copy(), "parameters": script.parameters}
    for part in ("observation", "action"):
        offset = getattr(script, part) or Offset.of(np.zeros((len(script), len(adapter.places[part]))))
        source, gain = offset.forms
        arrays[f"{part}_offset"] = offset.recorded - gain * np.take_along_axis(offset.computed, source, axis=0)
        if (gain != 1).any() or (source != np.arange(len(script))[:, None]).any():
            arrays[f"{part}_source"], arrays[f"{part}_gain"] = source, gain
    if script.world is not None:
        arrays["world"] = script.world
    for edit in (edit for change in script.changes for edit in edits_of(adapter, change, len(script))):
        assert edit.how == "add"
        rows = arrays["command" if edit.part == "command" else f"{edit.part}_offset"]
        rows[edit.first : edit.end, edit.columns] += edit.amount
    out = io.BytesIO()
    np.savez_compressed(out, **arrays)
    return out.getvalue()


def unpacked(data: bytes) -> Script:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    observation, action = (
        Offset.of(arrays[f"{part}_offset"])._replace(
            source=arrays.get(f"{part}_source"), gain=arrays.get(f"{part}_gain")
        )
        for part in ("observation", "action")
    )
    return Script(arrays["state"], arrays["command"], arrays["parameters"], observation, action, arrays.get("world"))


def reroll(given: Pairs) -> list[Paired]:
    robot, results = load(given.adapter), []
    for script in map(unpacked, given.cases):
        if len(script.state) != robot.size(robot.whole):
            raise ReplayError(f"The suite's states do not fit {robot.adapter.model} as it is now. Compile a new suite.")
        runs = (roll(robot, robot.policy(name), script, states=False) for name in given.policies)
        results.append(paired(robot, *runs))
    return results


def paired(robot: Robot, first: Run, second: Run) -> Paired:
    period_s = robot.adapter.period_s
    well = min(_well_for(run, period_s) for run in (first, second))
    has_reward = well > 0 and robot.hook("reward") is not None
    rewards = (float(first.reward[:well].mean()), float(second.reward[:well].mean())) if has_reward else None
    return Paired((_failed_s(first, period_s), _failed_s(second, period_s)), rewards)


def _well_for(run: Run, period_s: float) -> int:
    return len(run) if run.failed_at is None else run.failed_at - round(_FALLING_S / period_s)


def _failed_s(run: Run, period_s: float) -> float | None:
    return None if run.failed_at is None else run.failed_at * period_s
