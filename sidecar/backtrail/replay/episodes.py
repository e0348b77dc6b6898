"""Fresh episodes as a robot would record them: with noisy sensors, and with whatever goes wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change, columns_of
from backtrail.replay.hashes import policy_hash
from backtrail.replay.robot import Robot
from backtrail.replay.rolling import Offset, Script, fresh, roll
from backtrail.replay.tape import Run
from backtrail.replay.writing import write_run

BUILT_IN = {name: Path(__file__).parents[1] / "demo_data" / "robots" / name for name in ("carrier", "trotter")}
ADAPTER, CONFIG = "adapter.toml", "robot.toml"
NOISE = {"/attitude": 0.003, "/gyro": 0.02, "/odometry": 0.01, "/velocity": 0.01}
"""The standard deviation of the built-in robots' sensors."""
LINGER = 10
"""Steps that a recording goes on for after a failure."""
START_NS = 1_772_438_400 * 10**9  # 2026-03-02 08:00 UTC
_APART_NS = 600 * 10**9


def episode(robot: Robot, seed: int, seconds: float = 0, noise: Mapping[str, float] = NOISE) -> Script:
    """Each seed has a time of its own, so that incidents of two episodes never share an id."""
    script = fresh(robot, seed, round(seconds / robot.adapter.period_s))
    spread = np.zeros(len(robot.places["observation"]))
    for topic in noise.keys() & {stream.topic for stream in robot.adapter.observations}:
        spread[columns_of(robot.adapter, topic)["observation"]] = noise[topic]
    drawn = np.random.default_rng([seed, 1]).normal(size=(len(script), len(spread))) * spread
    return replace(script, observation=Offset.of(drawn), start_ns=START_NS + seed * _APART_NS)


def record(
    path: Path, robot: Robot, script: Script, changes: Iterable[Change] = (), policy: str = "", *, bodies: bool = False
) -> Run:
    """The file says nothing of the changes. `policy` is the adapter's first by default."""
    run = roll(robot, robot.policy(policy or robot.adapter.policies[0].name), script.changed(changes), linger=LINGER)
    write_run(path, robot, run, bodies=bodies)
    return run


def config_for(adapter: Adapter, policy: str = "") -> str:
    """The robot.toml beside an adapter, bound to one of its policies."""
    entry = next(each for each in adapter.policies if policy in ("", each.name))
    text = adapter.path.with_name(CONFIG).read_text(encoding="utf-8")
    for key, value in (("policy_version", entry.name), ("model_hash", policy_hash(entry))):
        text = re.sub(f"(?m)^{key} = .*", f'{key} = "{value}"', text)
    return text
