"""Takes a recorder's doings out of a tape: topics that it logged a step apart, and messages that it lost.

A row is changed only where the policy or the physics then explains the recording, and did not before.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from backtrail.model.errors import ReplayError
from backtrail.replay.adapter import Place, by_topic
from backtrail.replay.faults import spans
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot
from backtrail.replay.tape import Numbers, Tape

# How many rows of a tape's first third a pairing is judged by, and the share of the error that a better one leaves.
_PROBES, _BETTER = 9, 0.1
# Of a number's size. Less is float32's rounding.
_ROUNDING = 1e-5
# More messages in a row than this were not lost by a recorder.
_MOST_LOST = 10
_LONGEST_LAG = 100


def tidied(robot: Robot, policy: Act, tape: Tape) -> Tape:
    """It has the same rows, which must all be finite."""
    if len(tape) < 6:
        return tape
    places, width = [*robot.places["observation"], *robot.places["command"]], tape.observation.shape[1]
    vectors = _paired_inputs(policy, np.hstack([tape.observation, tape.command]), tape.action, by_topic(places))
    tape = replace(tape, observation=vectors[:, :width], command=vectors[:, width:], action=tape.action.copy())
    # A state of the owner's own kind cannot be made again from physics.
    physics = _Physics(robot, tape) if tape.state.shape[1] and not robot.hook("restore") else None
    if physics:
        physics.pair()
        physics.fill(policy, vectors)
        tape = replace(tape, state=physics.states)
    _fill_inputs(policy, vectors, tape.action, places, physics)
    return tape


def _probes(steps: int) -> list[int]:
    return sorted({*np.linspace(1, max(steps // 3, 2), _PROBES).astype(int).tolist()})


def _shifted(rows: Numbers, by: int) -> Numbers:
    return rows[np.clip(np.arange(len(rows)) + by, 0, len(rows) - 1)]


def _repeats(rows: Numbers) -> NDArray[np.bool_]:
    """The rows that say again what the one before did, for so short a time that a message may be missing."""
    is_same = np.append(False, (rows[1:] == rows[:-1]).all(axis=1))
    for first, end in spans(is_same, 0):
        is_same[first:end] = end - first <= _MOST_LOST and end < len(rows)
    return is_same


def _paired_inputs(policy: Act, vectors: Numbers, actions: Numbers, topics: dict[str, list[int]]) -> Numbers:
    """A topic that is logged just after the action may be what the policy saw, or what it sees next."""
    probes, owners = _probes(len(vectors)), list(topics.values())

    def paired(shifts: Sequence[int]) -> Numbers:
        rows = vectors.copy()
        for columns, by in zip(owners, shifts, strict=True):
            rows[:, columns] = _shifted(vectors[:, columns], by)
        return rows

    def error(shifts: Sequence[int]) -> float:
        rows = paired(shifts)
        return float(np.quantile([np.abs(policy(rows[at].copy()) - actions[at]).max() for at in probes], 0.75))

    best = [0] * len(owners)
    if (plain := error(best)) <= _ROUNDING * np.abs(actions[probes]).max():
        return vectors
    best = min(([by] * len(owners) for by in (0, 1, -1)), key=error)
    for at in [*range(len(owners))] * 2:
        best = min(([*best[:at], by, *best[at + 1 :]] for by in (0, 1, -1)), key=error)
    return paired(best) if error(best) < _BETTER * plain else vectors


class _Physics:
    """Steps from one recorded state to the next."""

    def __init__(self, robot: Robot, tape: Tape) -> None:
        self._robot, self._tape, self.states = robot, tape, tape.state.copy()
        self._is_whole = robot.is_whole(tape.state.shape[1])
        nq, nv = robot.model.nq, robot.model.nv
        self._speeds = slice(nq + self._is_whole, nq + nv + self._is_whole)

    def pair(self) -> None:
        """A state that is logged just after the action may be the one that it was chosen in."""
        later, probes = _shifted(self.states, 1), _probes(len(self.states))

        def error(states: Numbers) -> float:
            return float(np.median([self._miss(states, at, self._tape.action[at]) for at in probes]))

        plain = error(self.states)
        if (
            plain > _ROUNDING * np.abs(self.states[probes, self._speeds]).max(initial=0)
            and error(later) < _BETTER * plain
        ):
            self.states = later

    def fill(self, policy: Act, vectors: Numbers) -> None:
        actions, lacks_state = self._tape.action, _repeats(self.states)
        topics = [(own, _repeats(actions[:, own])) for own in by_topic(self._robot.places["action"]).values()]
        chosen: dict[int, Numbers] = {}

        def choice(at: int) -> Numbers:
            return chosen[at] if at in chosen else chosen.setdefault(at, policy(vectors[at].copy()).copy())

        for at in np.flatnonzero(np.any([lacks_state, *(lacks for _, lacks in topics)], axis=0)).tolist():
            if lacks_state[at]:
                self.states[at] = self._after(self.states, at - 1, actions[at - 1])
            if (own := [c for columns, lacks in topics if lacks[at] for c in columns]) and not lacks_state[at + 1]:
                self._fill_action(at, own, choice)

    def observed(self, at: int) -> Numbers:
        robot, model = self._robot, self._put(self.states, at)
        return np.array(robot.call(robot.code.observe, model, robot.data), np.float64).ravel()

    def _fill_action(self, at: int, own: list[int], choice: Callable[[int], Numbers]) -> None:
        """The next state tells an action that the recorder lost from one that the robot never got."""
        actions = self._tape.action
        if np.allclose(choice(at)[own], actions[at, own], _ROUNDING, 0):
            return
        held = self._miss(self.states, at, actions[at])
        rounding = _ROUNDING * np.abs(self.states[at, self._speeds]).max(initial=0)
        # Where a motor is at its limit, physics cannot tell. Then the policy is taken at its word, as it just was.
        if held <= rounding and not np.allclose(choice(at - 1), actions[at - 1], _ROUNDING, 0):
            return
        lag = min(range(min(at, _LONGEST_LAG)), key=lambda lag: np.abs(choice(at - 1 - lag) - actions[at - 1]).max())
        guesses = np.tile(actions[at], (3, 1))
        guesses[:, own] = np.array([choice(at), choice(at) + actions[at - 1] - choice(at - 1), choice(at - lag)])[
            :, own
        ]
        misses = [self._miss(self.states, at, guess) for guess in guesses]
        if min(misses) <= max(_BETTER * held, min(held, rounding)):
            actions[at] = guesses[np.argmin(misses)]

    def _miss(self, states: Numbers, at: int, action: Numbers) -> float:
        return float(np.abs(self._after(states, at, action) - states[at + 1])[self._speeds].max(initial=0))

    def _put(self, states: Numbers, at: int) -> object:
        robot, tape = self._robot, self._tape
        model = robot.model_with(tape.parameters[at])
        robot.mujoco.mj_resetData(model, robot.data)
        robot.data.time = at * robot.adapter.period_s
        robot.restore(model, states[at])
        if at and not self._is_whole:
            robot.call(
                robot.code.act, model, robot.data, tape.action[at - 1].copy(), robot.named(tape.parameters[at - 1])
            )
        robot.call(robot.mujoco.mj_forward, model, robot.data)
        return model

    def _after(self, states: Numbers, at: int, action: Numbers) -> Numbers:
        robot, data, model = self._robot, self._robot.data, self._put(states, at)
        robot.call(robot.code.act, model, data, action.copy(), robot.named(self._tape.parameters[at]))
        robot.call(robot.mujoco.mj_step, model, data, robot.substeps)
        return robot.saved(robot.whole) if self._is_whole else np.concatenate([data.qpos, data.qvel])


def _fill_inputs(
    policy: Act, vectors: Numbers, actions: Numbers, places: Sequence[Place], physics: _Physics | None
) -> None:
    """Where the policy acted on a message that the recording lacks, the action says much of what it held."""
    topics = [(own, _repeats(vectors[:, own])) for own in by_topic(places).values()]
    logged, slack = vectors.copy(), 10 * _ROUNDING * (np.abs(actions) + np.median(np.abs(actions), axis=0)) + 1e-12

    def error(vector: Numbers, at: int) -> Numbers:
        return np.asarray((policy(vector.copy()) - actions[at]) / slack[at])

    def guesses(at: int) -> Iterator[tuple[Numbers, list[int], Numbers]]:
        seen = [physics.observed(each) for each in (at - 1, at)] if physics else []
        for own in (own for own, lacks in topics if lacks[at]):
            reach = np.ptp(logged[max(at - _MOST_LOST, 0) : at + _MOST_LOST + 1, own], axis=0)
            moved = (logged[at + 1] - vectors[at - 1]) / 2
            if seen and len(seen[0]) > max(own):
                moved = seen[1] - seen[0]
            for step in (0, moved[own]):
                (guess := vectors[at].copy())[own] = vectors[at - 1, own] + step
                yield guess, own, reach

    for at in np.flatnonzero(np.any([lacks for _, lacks in topics], axis=0)).tolist():
        if np.abs(error(vectors[at], at)).max() <= 1 or np.abs(error(vectors[at - 1], at - 1)).max() > 1:
            continue
        # A policy may refuse a guess, such as half of a mode.
        with suppress(ReplayError):
            for guess, own, reach in sorted(guesses(at), key=lambda each: np.abs(error(each[0], at)).max())[:2]:
                if (found := _solved(partial(error, at=at), guess, own, reach)) is not None:
                    vectors[at] = found
                    break


def _solved(error: Callable[[Numbers], Numbers], guess: Numbers, own: list[int], reach: Numbers) -> Numbers | None:
    """The least change of these columns that leaves no error, if it is less than they moved by about then."""
    vector, nudges = guess.copy(), np.zeros((len(own), len(guess)))
    nudges[np.arange(len(own)), own] = 0.01 * reach
    for _ in range(4):
        if np.abs(left := error(vector)).max() <= 1:
            return vector
        slopes = np.array([error(vector + nudge) - left for nudge in nudges]).T
        vector -= np.linalg.lstsq(slopes, left, rcond=1e-4)[0] @ nudges
        if (np.abs(vector - guess)[own] > reach).any():
            break
    return None
