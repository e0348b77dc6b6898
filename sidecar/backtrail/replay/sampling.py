"""From the messages of a recording to one row a decision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backtrail.model.errors import ReplayError
from backtrail.replay.adapter import MOST_STEPS, Adapter, Place
from backtrail.replay.tape import Numbers, Tape

Times = NDArray[np.int64]
# A longer pause in the actions is a robot that was not running.
_LONGEST_PAUSE_NS = 10 * 10**9
_MOST_STALE = 10


class Samples(NamedTuple):
    times_ns: Times
    values: Numbers


def sampled(
    adapter: Adapter, name: str, said: Mapping[Place, Samples], state: Sequence[Samples], start_ns: int, end_ns: int
) -> Tape:
    """Each row has what was in force at its decision. It starts when every part has spoken. `name` is for errors."""
    places = adapter.places
    needed = [said[place] for part in ("observation", "command", "action") for place in places[part]]
    first_ns = max(start_ns, *(int(each.times_ns[0]) for each in (*needed, *state)))
    last_ns = max(int(each.times_ns[-1]) for each in (*needed, *state))
    times = _decisions(said[places["action"][0]].times_ns, adapter.period, first_ns, min(end_ns, last_ns))
    if state and len(times) > 2 * _MOST_STALE:
        # A rerun starts from the first state, so that must not be one which is held from an earlier decision.
        stamps, opening = state[0].times_ns, times[:_MOST_STALE]
        ages = opening - stamps[np.searchsorted(stamps, opening + _slack(stamps, times, adapter.period), "right") - 1]
        times = times[np.argmax(ages < adapter.period) :]
    if len(times) < 2:
        raise ReplayError(f"{name} has fewer than two decisions on {places['action'][0].topic} at that time.")

    def held(samples: Samples, default: float = np.nan, slack_ns: int | None = None) -> Numbers:
        if slack_ns is None:
            slack_ns = _slack(samples.times_ns, times, adapter.period)
        at = np.searchsorted(samples.times_ns, times + slack_ns, side="right") - 1
        return np.where(at < 0, default, samples.values[at])

    def joined(columns: Sequence[Numbers]) -> Numbers:
        return np.stack(columns, axis=1) if columns else np.empty((len(times), 0))

    parameters = [
        held(said[each.recorded], each.default)
        if each.recorded and each.recorded in said
        else np.full(len(times), each.default)
        for each in adapter.parameters
    ]
    return Tape(
        times,
        joined([held(each) for each in state]),
        joined([held(said[place]) for place in places["observation"]]),
        joined([held(said[place]) for place in places["command"]]),
        # A decision's other topics may follow the first by a moment.
        joined([held(said[place], slack_ns=adapter.period // 4) for place in places["action"]]),
        joined(parameters),
    )


def _slack(stamps: Times, decisions: Times, period_ns: int) -> int:
    """A topic that races with the action to the recorder belongs to that decision, on whichever side it lands."""
    stamps = stamps[(stamps >= decisions[0]) & (stamps <= decisions[-1])]
    after = stamps - decisions[np.searchsorted(decisions, stamps + period_ns // 2, side="right") - 1]
    is_near = np.abs(after) <= period_ns // 4
    is_racing = len(stamps) and is_near.mean() > 0.9 and (after[is_near] <= 0).mean() > 0.02 and (after > 0).any()
    return period_ns // 4 if is_racing else 0


def _decisions(actions_ns: Times, period_ns: int, first_ns: int, last_ns: int) -> Times:
    """One a period. Each takes the time of its action, so that the rows keep in step with a clock that drifts."""
    stamps = actions_ns[actions_ns >= first_ns].tolist()
    times: list[int] = []
    at, due_ns = 0, stamps[0] if stamps else last_ns + 1
    while due_ns <= last_ns + period_ns // 2 and len(times) < MOST_STEPS:
        while at + 1 < len(stamps) and abs(stamps[at + 1] - due_ns) <= abs(stamps[at] - due_ns):
            at += 1
        if abs(stamps[at] - due_ns) < period_ns // 2:
            due_ns = stamps[at]
        elif stamps[at] < due_ns - _LONGEST_PAUSE_NS or stamps[at] > due_ns + _LONGEST_PAUSE_NS:
            break
        times.append(due_ns)
        due_ns += period_ns
    return np.array(times, np.int64)


def unbroken(tape: Tape, step: int, clock: Numbers | None, period_s: float) -> Tape:
    """The part around `step` with no unknown number, and in which a simulator's `clock` was not reset or skipped."""
    numbers = np.hstack([tape.state, tape.observation, tape.command, tape.action, tape.parameters])
    is_bad = np.asarray(~np.isfinite(numbers).all(axis=1))
    if is_bad[step]:
        if not (earlier := np.flatnonzero(~is_bad[:step])).size:
            raise ReplayError("The adapter's fields are NaN or absent in every message. Check their names.")
        step = int(earlier[-1])
    starts, ends = np.flatnonzero(is_bad) + 1, np.flatnonzero(is_bad)
    if clock is not None:
        ticks = np.diff(clock) / period_s
        # A state that was lost on the way holds for a step or two, and then catches up.
        resets = np.flatnonzero((ticks < 0) | (ticks > 10)) + 1
        starts, ends = np.concatenate([starts, resets]), np.concatenate([ends, resets])
    return tape.between(int(starts[starts <= step].max(initial=0)), int(ends[ends > step].min(initial=len(tape))))
