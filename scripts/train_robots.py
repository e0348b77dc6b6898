"""Writes the policies of the robots in sidecar/backtrail/demo_data/robots.

    .venv/bin/python scripts/train_robots.py [carrier] [trotter]

It takes three CPU minutes. A robot's three policies have one form. The gains of `v1` and `hasty` are written here.
Those of `steady` are searched for from `v1`, to earn reward and stay up among pushes, loads, bad sensors and delays.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnx

from backtrail.replay import perturbations
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, config_for
from backtrail.replay.loading import load_callable
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import Script, fresh, roll
from backtrail.replay.tape import Numbers

ROUNDS, CANDIDATES, ELITE, EPISODES, STEPS = 12, 24, 5, 12, 150
CALM_WORTH, LARGEST_GLITCH = 3, 12


@dataclass(frozen=True)
class Form:
    v1: dict[str, float]
    hasty: dict[str, float]
    """Where it differs from v1."""
    push_n: float
    caution: float
    """What staying up is worth beside following the commands."""
    calm_episodes: int
    """In a round, with no disturbance. Among rough ones alone, a gait that stamps on the spot earns most."""
    glitched_episodes: int
    """In a round, with brief errors in single fields, as a gate's episodes have."""
    policy: Callable[[dict[str, float]], Act]
    save: Callable[[dict[str, float], str], object]


def carrier_matrix(gains: dict[str, float]) -> Numbers:
    """From pitch, pitch rate, yaw rate, speed and the two commands to the two torques."""
    both = np.array([gains["pitch"], gains["pitch_rate"], 0, gains["speed"], -gains["command"], 0])
    apart = np.array([0, 0, gains["yaw_rate"], 0, 0, -gains["turn"]])
    return np.column_stack([both + apart, both - apart])


def save_carrier(gains: dict[str, float], name: str) -> None:
    make, single = onnx.helper, onnx.TensorProto.FLOAT
    graph = make.make_graph(
        [make.make_node("MatMul", ["inputs", "weights"], ["torques"])],
        "carrier",
        [make.make_tensor_value_info("inputs", single, [1, 6])],
        [make.make_tensor_value_info("torques", single, [1, 2])],
        [onnx.numpy_helper.from_array(carrier_matrix(gains).astype(np.float32), "weights")],
    )
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 13)])
    onnx.save(model, BUILT_IN["carrier"] / f"{name}.onnx")


FORMS = {
    "carrier": Form(
        {"pitch": 11, "pitch_rate": 1.7, "speed": 3, "command": 3, "yaw_rate": 0.5, "turn": 0.5},
        {"pitch": 10, "pitch_rate": 1.45},
        150,
        3,
        0,
        0,
        lambda gains: carrier_matrix(gains).T.dot,
        save_carrier,
    ),
    "trotter": Form(
        {
            "step": 0.1,
            "lift": 0.07,
            "offset": -0.02,
            "splay": 0.02,
            "steer": 0.3,
            "catch_forward": 0.1,
            "catch_left": 0.15,
        }
        | {"catch_pitch": 0.1, "catch_roll": 0.2, "level_pitch": 0.2, "level_roll": 0.2}
        | {"damp_pitch": 0.02, "damp_roll": 0.02},
        {"catch_left": 0.08, "splay": 0.0},
        60,
        1,
        4,
        12,
        load_callable(BUILT_IN["trotter"] / "policy.py", "Trot"),
        lambda gains, name: (BUILT_IN["trotter"] / f"{name}.json").write_text(json.dumps(gains, indent=2) + "\n"),
    ),
}


def trial(robot: Robot, form: Form, roughness: float, rng: np.random.Generator) -> Script:
    """A fresh episode with a push, a load and a tilted sensor, and at its roughest with late actions too."""
    push, after_s = rng.normal(0, 0.7 * roughness * form.push_n, 2), rng.uniform(0.6, 1.6)
    changes = [
        Change(target="push.x", add=push[0], after_s=after_s, for_s=0.2),
        Change(target="push.y", add=push[1] * (robot.adapter.embodiment == "trotter"), after_s=after_s, for_s=0.2),
        Change(target="payload", set=rng.uniform(0, 3 * roughness)),
        Change(target="/attitude", add=rng.normal(0, 0.08 * roughness), after_s=rng.uniform(0, 2)),
    ]
    if rng.random() < roughness - 0.5:
        changes.append(Change(target="delay", set=0.02 * rng.integers(1, 4)))
    return fresh(robot, int(rng.integers(2**32)), STEPS).changed(changes)


def train(robot: Robot, form: Form) -> dict[str, float]:
    """A cross-entropy search."""

    def gains(values: Numbers) -> dict[str, float]:
        return dict(zip(form.v1, values.round(4).tolist(), strict=True))

    def earned(values: Numbers, rough: list[Script], calm: list[Script]) -> float:
        run_of = partial(roll, robot, form.policy(gains(values)), states=False)
        worth = sum(r.reward.sum() / STEPS + form.caution * max(0, r.margin.min()) ** 0.25 for r in map(run_of, rough))
        return float(worth + CALM_WORTH * sum(run.reward.sum() / STEPS for run in map(run_of, calm)))

    def glitched() -> Script:
        changes = perturbations.drawn(robot.adapter, usual, LARGEST_GLITCH, STEPS, rng)
        return fresh(robot, int(rng.integers(2**32)), STEPS).changed(changes)

    rng, usual = np.random.default_rng(0), perturbations.calm_spread(robot, "v1")
    mean = np.array(list(form.v1.values()), np.float64)
    spread = floor = 0.4 * np.abs(mean) + 0.01
    for _ in range(ROUNDS):
        rough = [trial(robot, form, 1, rng) for _ in range(EPISODES)]
        rough += [glitched() for _ in range(form.glitched_episodes)]
        calm = [trial(robot, form, 0, rng) for _ in range(form.calm_episodes)]
        tried = rng.normal(mean, spread, (CANDIDATES, len(mean)))
        elite = tried[np.argsort([-earned(values, rough, calm) for values in tried])[:ELITE]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.1 * floor
    return gains(mean)


def main() -> None:
    for body in sys.argv[1:] or FORMS:
        robot, form = load(BUILT_IN[body] / ADAPTER), FORMS[body]
        for name, gains in {"v1": form.v1, "hasty": form.v1 | form.hasty, "steady": train(robot, form)}.items():
            form.save(gains, name)
            rng, falls = np.random.default_rng(1), []
            for level in (0, 0.5, 1):
                runs = [roll(robot, form.policy(gains), trial(robot, form, level, rng)) for _ in range(100)]
                falls.append(f"{sum(run.failed_at is not None for run in runs)} at roughness {level:g}")
            print(f"{body} {name}: of 100 episodes, it falls in {', '.join(falls)}\n  {gains}", flush=True)
        (BUILT_IN[body] / CONFIG).write_text(config_for(robot.adapter), encoding="utf-8")


if __name__ == "__main__":
    main()
