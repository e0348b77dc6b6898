"""The failures that `scan` finds, against random search over the same candidates with the same budget of physics."""

from __future__ import annotations

import argparse
import time
from collections import defaultdict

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
from backtrail.workbench import scanning, trials

EPISODES, EPISODE_S = 10, 20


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000, help="seeds under 100 were used to develop the scan")
    parser.add_argument("--histories", type=int, default=5)
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--size", type=float)
    options = parser.parse_args()
    request = ScanRequest(budget=options.budget, size=options.size)
    trials.settle(request, scanning.RANGES)
    print("| robot | runs | random | ranking alone | scan | times random | fields: random, scan | ranking's time |")
    print("|" + " --- |" * 8)
    for name, folder in BUILT_IN.items():
        robot, found = load(folder / ADAPTER), defaultdict[str, list[ScanFinding]](list)
        ranking_s = whole_s = 0.0
        for seed in range(options.first_seed, options.first_seed + options.histories):
            sources, began = history(robot, seed), time.process_time()
            given = ranked(robot.adapter, sources, request, here)
            ranking_s += time.process_time() - began
            found["scan"] += search(robot.adapter, given, request, here).findings
            whole_s += time.process_time() - began
            lots = np.random.default_rng(seed).random(given.scores.shape)
            for way, scores in (("random", lots), ("ranking", given.scores)):
                found[way] += search(robot.adapter, given, request, here, Unlearning(scores, given.states)).findings
        by_lot, by_ranking, by_scan = (len(found[way]) for way in ("random", "ranking", "scan"))
        times = f"{by_scan / by_lot:.1f}" if by_lot else "random found none"
        fields = ", ".join(str(len({each.change.target for each in found[way]})) for way in ("random", "scan"))
        print(
            f"| {name} | {options.histories * options.budget} | {by_lot} | {by_ranking} | {by_scan} | {times} | "
            f"{fields} | {ranking_s / whole_s:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
