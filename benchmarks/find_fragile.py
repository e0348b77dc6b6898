"""The failures that `scan` finds, against random search with the same perturbations and budget of physics."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from itertools import product

import numpy as np

from backtrail.model.v1.incident_pb2 import Identity
from backtrail.model.v1.scan_pb2 import ScanFinding, ScanRequest
from backtrail.replay.episodes import ADAPTER, BUILT_IN, episode
from backtrail.replay.preflight import Facts
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import roll
from backtrail.replay.scanning.candidates import Source, ranked
from backtrail.replay.scanning.guide import Guide
from backtrail.replay.scanning.searching import search
from backtrail.replay.tape import Numbers
from backtrail.replay.units import here
from backtrail.workbench.replays import scanning, trials

EPISODES, EPISODE_S = 10, 20
WAYS = ("random", "random on the shortlist", "ranking alone", "scan")


class Unlearning(Guide):
    """Keeps to the order of its scores. Like the scan, it passes over the neighbours of what it has found."""

    def learn(self, moment: int, kind: int, nearness: float) -> None:
        pass

    def _doubt(self, tried: Numbers) -> Numbers:
        return np.zeros_like(tried)


def history(robot: Robot, seed: int) -> list[Source]:
    adapter, sources = robot.adapter, []
    facts = Facts(
        Identity(policy_version="v1"), adapter, {"/state", *(p.topic for s in robot.places.values() for p in s)}
    )
    for number in range(seed * EPISODES, (seed + 1) * EPISODES):
        run = roll(robot, robot.policy("v1"), episode(robot, number, EPISODE_S))
        if run.failed_at is None:
            sources.append(Source(run, facts, "v1", ScanFinding(fingerprint=str(number))))
    return sources


def findings(robot: Robot, request: ScanRequest, seed: int) -> dict[str, Sequence[ScanFinding]]:
    """By way of searching."""
    adapter, sources, rng = robot.adapter, history(robot, seed), np.random.default_rng(seed)
    shortlist, unlimited = ranked(adapter, sources, request, here), ScanRequest()
    # The shortlist grows with the budget, so this one has every healthy moment.
    unlimited.CopyFrom(request)
    unlimited.budget = sum(len(source.tape) for source in sources)
    everything = ranked(adapter, sources, unlimited, here)
    searches = (
        (everything, Unlearning(rng.random(everything.scores.shape), everything.states)),
        (shortlist, Unlearning(rng.random(shortlist.scores.shape), shortlist.states)),
        (shortlist, Unlearning(shortlist.scores, shortlist.states)),
        (shortlist, None),
    )
    found = (search(adapter, given, request, here, guide).findings for given, guide in searches)
    return dict(zip(WAYS, found, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=BUILT_IN, action="append")
    parser.add_argument("--first-seed", type=int, default=2000, help="lower ones were used to develop the scan")
    parser.add_argument("--histories", type=int, default=8)
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--size", type=float, action="append", help="(default: the scan's)")
    options = parser.parse_args()
    print(f"| robot | size | runs | {' | '.join(WAYS)} | times random | by history | fields: random, scan |")
    print("|" + " --- |" * 10)
    for name, size in product(options.robot or BUILT_IN, options.size or [None]):
        robot, request = load(BUILT_IN[name] / ADAPTER), ScanRequest(budget=options.budget, size=size)
        trials.settle(request, scanning.RANGES)
        found = [findings(robot, request, options.first_seed + at) for at in range(options.histories)]
        counts = np.array([[len(each[way]) for way in WAYS] for each in found])
        with np.errstate(divide="ignore", invalid="ignore"):
            times, by_history = counts[:, -1].sum() / counts[:, 0].sum(), counts[:, -1] / counts[:, 0]
        fields = (np.mean([len({f.change.target for f in each[way]}) for each in found]) for way in ("random", "scan"))
        print(
            f"| {name} | {request.size:g} | {options.histories * options.budget} | "
            f"{' | '.join(map(str, counts.sum(axis=0)))} | {times:.1f} | "
            f"{by_history.min():.1f} to {by_history.max():.1f} | {', '.join(f'{each:.1f}' for each in fields)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
