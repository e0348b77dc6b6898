"""Failures of the built-in robots whose cause is known, among decoys that are known to be harmless."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from backtrail.replay.changes import Change
from backtrail.replay.episodes import episode
from backtrail.replay.robot import Robot
from backtrail.replay.rolling import Script, roll

_T = TypeVar("_T")
Rng = np.random.Generator

PUSH = "outside push"
SECONDS = 8
# For each field, an error of about the size that fells the robot if it lasts.
SIZES = {
    "carrier": {"/attitude.pitch": 0.25, "/gyro.pitch_rate": 1.5, "/gyro.yaw_rate": 6, "/odometry.speed": 1.2}
    | {"/command.speed": 2, "/command.turn": 6, "/torque.left": 5, "/torque.right": 5, "push.x": 130},
    "trotter": {"/attitude.roll": 0.4, "/attitude.pitch": 0.7, "/gyro.roll_rate": 6, "/gyro.yaw_rate": 10}
    | {"/velocity.forward": 1.5, "/velocity.left": 0.6, "/gait.sin": 1, "/command.speed": 2, "/command.turn": 5}
    | {f"/joint_targets.angle[{joint}]": 0.8 for joint in range(12)}
    | {"push.x": 120, "push.y": 50},
}


@dataclass(frozen=True)
class Case:
    kind: str
    script: Script
    cause: Change
    decoys: list[Change]


def topic_of(robot: Robot, change: Change) -> str:
    """Where a recording shows it. A push shows nowhere."""
    if change.target == "delay":
        return robot.adapter.actions[0].topic
    recorded = {each.name: each.recorded.topic for each in robot.adapter.parameters if each.recorded}
    return recorded.get(change.target) or (change.target.partition(".")[0] if change.target[0] == "/" else "")


def _one(rng: Rng, choices: list[_T]) -> _T:
    return choices[rng.integers(len(choices))]


def _offset(robot: Robot, rng: Rng, fields: list[str], least: float, most: float) -> Change:
    sizes = SIZES[robot.adapter.embodiment]
    field = _one(rng, [each for each in fields if each in sizes])
    return Change(target=field, add=_one(rng, [-1, 1]) * rng.uniform(least, most) * sizes[field])


def _fields(robot: Robot, part: str) -> list[str]:
    return list(map(str, robot.places[part]))


def _topic_or_field(robot: Robot, rng: Rng, part: str) -> str:
    place = _one(rng, robot.places[part])
    return _one(rng, [place.topic, str(place)])


def _parameter(robot: Robot, rng: Rng, least: float, most: float) -> Change:
    name = _one(rng, [each.name for each in robot.adapter.parameters if each.recorded])
    return Change(target=name, scale=np.exp(rng.uniform(np.log(least), np.log(most))))


def _late(robot: Robot, rng: Rng) -> Change:
    return Change(target=_one(rng, robot.places["observation"]).topic, delay_s=0.02 * rng.integers(2, 16))


KINDS: dict[str, Callable[[Robot, Rng], Change]] = {
    "biased observation": lambda robot, rng: _offset(robot, rng, _fields(robot, "observation"), 0.5, 2),
    "frozen observation": lambda robot, rng: Change(target=_topic_or_field(robot, rng, "observation"), hold=True),
    "late observation": _late,
    "bad action": lambda robot, rng: _offset(robot, rng, _fields(robot, "action"), 0.5, 2),
    "stuck action": lambda robot, rng: Change(target=_topic_or_field(robot, rng, "action"), hold=True),
    "action delay": lambda _, rng: Change(target="delay", set=0.02 * rng.integers(2, 16)),
    "wrong parameter": lambda robot, rng: _parameter(robot, rng, 0.03, 6),
    "out-of-range command": lambda robot, rng: _offset(robot, rng, _fields(robot, "command"), 1, 2.5),
    PUSH: lambda robot, rng: _offset(robot, rng, ["push.x", "push.y"], 0.8, 2),
}


def kinds_of(name: str) -> list[str]:
    """The trotter stays up with any one observation 0.3 s late."""
    return [kind for kind in KINDS if (name, kind) != ("trotter", "late observation")]


def _decoy(robot: Robot, rng: Rng, cause: Change, failed_s: float) -> Change:
    """A spike that may be louder than the cause, or a small fault that lasts; at any time, or nearer the failure."""
    fields = [each for part in ("observation", "command", "action") for each in _fields(robot, part)]
    topic = topic_of(robot, cause)
    if topic and rng.random() < 0.3:
        topic_fields = [each for each in fields if each.startswith(f"{topic}.")]
    else:
        other = _one(rng, sorted({each.partition(".")[0] for each in fields} - {topic} | {"parameters"}))
        topic_fields = [each for each in fields if each.startswith(f"{other}.")]
    if not topic_fields:
        decoy, lasts_s = _parameter(robot, rng, 0.7, 1.4), rng.uniform(0.3, 3)
    elif (style := rng.random()) < 0.4:
        decoy, lasts_s = _offset(robot, rng, topic_fields, 1, 3), 0.02 * rng.integers(1, 4)
    elif style < 0.8:
        decoy, lasts_s = _offset(robot, rng, topic_fields, 0.1, 0.4), rng.uniform(0.2, 2)
    else:
        decoy, lasts_s = Change(target=_one(rng, topic_fields), hold=True), rng.uniform(0.1, 0.6)
    if topic_of(robot, decoy) == topic:
        decoy.for_s = min(lasts_s, 0.8)
        decoy.after_s = cause.after_s - decoy.for_s - rng.uniform(0.4, 1.5)
    else:
        decoy.for_s = lasts_s
        decoy.after_s = rng.uniform(_one(rng, [cause.after_s, max(0.5, failed_s - 3)]), failed_s) - 0.05
    return decoy


def case(robot: Robot, kind: str, seed: int, rng: Rng) -> Case:
    """Drawn until the robot fails with the cause alone and with any one decoy left out, and not without the cause."""
    script, policy = episode(robot, seed, SECONDS), robot.policy(robot.adapter.policies[0].name)

    def failed_s(*changes: Change) -> float:
        run = roll(robot, policy, script.changed(changes), states=False, rewards=False)
        return (run.failed_at or 0) * robot.adapter.period_s

    for _ in range(300):
        cause = KINDS[kind](robot, rng)
        cause.after_s = 0.02 * rng.integers(160, 230)
        cause.for_s = 0.2 if kind == PUSH else _one(rng, [0, rng.uniform(0.2, 1.5)])
        if not (alone_s := failed_s(cause)):
            continue
        for _ in range(5):
            decoys = [_decoy(robot, rng, cause, alone_s) for _ in range(rng.integers(1, 4))]
            if (
                not failed_s(*decoys)
                and failed_s(cause, *decoys) > max(each.after_s for each in [cause, *decoys])
                and all(failed_s(cause, *decoys[:at], *decoys[at + 1 :]) for at in range(len(decoys)))
            ):
                return Case(kind, script, cause, decoys)
    raise SystemExit(f"No {kind} fells the {robot.adapter.embodiment} in episode {seed}.")
