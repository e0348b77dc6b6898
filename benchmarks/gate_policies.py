"""What the gate says of a worse policy, a better one, an idle one, and many that are different but equally good."""

from __future__ import annotations

import argparse
import zlib
from itertools import permutations

import numpy as np

from backtrail.model.v1.gate_pb2 import CASE_KIND_FINDING, Gate, GateRequest, Suite, SuiteCase
from backtrail.replay.episodes import ADAPTER, BUILT_IN
from backtrail.replay.exact_tests import sign_test
from backtrail.replay.gating import cases, judging, suites
from backtrail.replay.perturbations import calm_spread
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import roll
from backtrail.replay.tape import Numbers, Run
from backtrail.replay.units import here
from backtrail.workbench import gating, trials

# In standard deviations of each action.
DITHER = {"carrier": 3.0, "trotter": 0.7}


def dithered(robot: Robot, spread: Numbers, salt: int) -> Act:
    """v1 with an error that is a hash of its input. Two salts fail in different places, and exactly as often."""
    policy, width = robot.policy("v1"), len(robot.places["action"])
    errors = np.random.default_rng(0).normal(size=(4096, width)) * DITHER[robot.adapter.embodiment] * spread[-width:]
    errors -= errors.mean(axis=0)
    return lambda vector: policy(vector) + errors[zlib.crc32(vector.tobytes(), salt) % len(errors)]


def idle(robot: Robot) -> Act:
    """It ignores its commands, and so takes no risks."""
    policy, width = robot.policy("steady"), len(robot.places["observation"])
    return lambda vector: policy(vector * (np.arange(len(vector)) < width))


def gated(robot: Robot, request: GateRequest, suite: Suite, baseline: list[Run], candidate: list[Run]) -> Gate:
    return judging.judge(request, suite, [cases.paired(robot, *pair) for pair in zip(baseline, candidate, strict=True)])


def measure(robot: Robot, options: argparse.Namespace) -> None:
    name, spread = robot.adapter.embodiment, calm_spread(robot, "v1")
    twins = {f"twin {salt}": dithered(robot, spread, salt) for salt in range(1, options.twins + 1)}
    policies = {each: robot.policy(each) for each in ("v1", "hasty", "steady")} | {"idle": idle(robot)} | twins
    rounds = []
    for seed in range(options.first_seed, options.first_seed + options.suites):
        request = GateRequest(episodes=options.episodes, seed=seed)
        trials.settle(request, gating.RANGES)
        made = suites.of_fresh_episodes(robot.adapter, request, spread, here)
        scripts = list(map(cases.unpacked, made.arrays))
        runs = {each: [roll(robot, policy, s, states=False) for s in scripts] for each, policy in policies.items()}
        rounds.append((made.suite, runs))
    for candidate in ("hasty", "steady", "idle"):
        gates = [gated(robot, request, suite, runs["v1"], runs[candidate]) for suite, runs in rounds]
        print(f"{name}, {candidate}: passes {sum(gate.passed for gate in gates)} of {len(gates)}")
        print(*(f"  {' '.join(gate.reasons)}" for gate in gates), sep="\n")

    passes, naive, differing = [], [], []
    for (suite, runs), (other, earlier) in zip(rounds, [*rounds[1:], rounds[0]], strict=True):
        for baseline, candidate in permutations(twins, 2):
            # As a scan's findings are: chosen because the baseline fails them.
            picked = [at for at, run in enumerate(earlier[baseline]) if run.failed_at is not None]
            known = [SuiteCase(kind=CASE_KIND_FINDING, episode=other.cases[at].episode) for at in picked]
            sides = (runs[side] + [earlier[side][at] for at in picked] for side in (baseline, candidate))
            gate = gated(robot, request, Suite(cases=[*suite.cases, *known]), *sides)
            mended = sum(earlier[candidate][at].failed_at is None for at in picked)
            passes.append(gate.passed)
            naive.append(sign_test(gate.wins + mended, gate.losses) <= request.alpha)
            differing.append(gate.wins + gate.losses)
    print(
        f"{name}, equally good: passes {sum(passes)} of {len(passes)} ({np.mean(passes):.1%}); two of them differ on "
        f"{np.mean(differing):.1f} episodes; counting wins on findings would pass {np.mean(naive):.1%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--suites", type=int, default=2, help="at least 2")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--twins", type=int, default=8)
    options = parser.parse_args()
    for folder in BUILT_IN.values():
        measure(load(folder / ADAPTER), options)


if __name__ == "__main__":
    main()
