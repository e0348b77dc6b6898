"""What the gate says of a worse policy, a better one, an idle one, and many that are different but equally good."""

from __future__ import annotations

import argparse
import zlib
from collections import defaultdict
from itertools import permutations
from typing import NamedTuple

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
from backtrail.workbench.replays import gating, trials

# In standard deviations of each action. It takes this much for two twins to fail on different episodes.
DITHER = {"carrier": 10.0, "trotter": 0.7}
NAMED = ("hasty", "v1", "steady")
MIXED_PAIRS = 250
Runs = list[Run]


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


def mixed(runs: dict[str, Runs], rng: np.random.Generator) -> Runs:
    """Of a robot that runs one of the three named policies in each episode, by lot."""
    return [runs[NAMED[lot]][at] for at, lot in enumerate(rng.integers(len(NAMED), size=len(runs["v1"])))]


def gated(robot: Robot, request: GateRequest, suite: Suite, baseline: Runs, candidate: Runs) -> Gate:
    return judging.judge(request, suite, [cases.paired(robot, *pair) for pair in zip(baseline, candidate, strict=True)])


class Verdict(NamedTuple):
    passed: bool
    wins: int
    losses: int
    naive: bool
    """Whether it would pass the sign test if wins on findings counted."""


def verdict(robot: Robot, request: GateRequest, suite: Suite, baseline: Runs, candidate: Runs) -> Verdict:
    """Of the episodes past the request's, those that the baseline fails stand for a scan's findings."""
    fresh = request.episodes
    found = [at for at in range(fresh, len(baseline)) if baseline[at].failed_at is not None]
    known = [SuiteCase(kind=CASE_KIND_FINDING, episode=suite.cases[at].episode) for at in found]
    sides = (side[:fresh] + [side[at] for at in found] for side in (baseline, candidate))
    gate = gated(robot, request, Suite(cases=[*suite.cases[:fresh], *known]), *sides)
    mended = sum(candidate[at].failed_at is None for at in found)
    return Verdict(gate.passed, gate.wins, gate.losses, sign_test(gate.wins + mended, gate.losses) <= request.alpha)


def measure(robot: Robot, options: argparse.Namespace) -> dict[str, list[Verdict]]:
    spread, verdicts = calm_spread(robot, "v1"), defaultdict[str, list[Verdict]](list)
    for seed in range(options.first_seed, options.first_seed + options.suites):
        twins = {f"twin {at}": dithered(robot, spread, seed * options.twins + at) for at in range(options.twins)}
        policies = {each: robot.policy(each) for each in NAMED} | {"idle": idle(robot)} | twins
        request, rng = GateRequest(episodes=options.episodes * 3 // 2, seed=seed), np.random.default_rng(seed)
        trials.settle(request, gating.RANGES)
        made = suites.of_fresh_episodes(robot.adapter, request, spread, here)
        request.episodes, scripts = options.episodes, list(map(cases.unpacked, made.arrays))
        runs = {each: [roll(robot, policy, s, states=False) for s in scripts] for each, policy in policies.items()}
        pairs = {each: [(runs["v1"], runs[each])] for each in ("steady", "hasty", "idle")}
        pairs["equal: dithered"] = [(runs[one], runs[other]) for one, other in permutations(twins, 2)]
        pairs["equal: mixed"] = [(mixed(runs, rng), mixed(runs, rng)) for _ in range(MIXED_PAIRS)]
        for kind, some in pairs.items():
            verdicts[kind] += [verdict(robot, request, made.suite, *pair) for pair in some]
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=BUILT_IN, action="append")
    parser.add_argument("--first-seed", type=int, default=2000, help="lower ones were used to develop the gate")
    parser.add_argument("--suites", type=int, default=6)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--twins", type=int, default=8, help="dithered, for each suite")
    options = parser.parse_args()
    print("| robot | candidate | gates | passed | mean wins | mean losses | if wins on findings counted |")
    print("|" + " --- |" * 7)
    for name in options.robot or BUILT_IN:
        for kind, verdicts in measure(load(BUILT_IN[name] / ADAPTER), options).items():
            passed, wins, losses, naive = np.mean(verdicts, axis=0)
            print(
                f"| {name} | {kind} | {len(verdicts):,} | {round(passed * len(verdicts))} ({passed:.1%}) | "
                f"{wins:.1f} | {losses:.1f} | {f'{naive:.1%}' if kind.startswith('equal') else ''} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
