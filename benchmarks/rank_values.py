"""How well an ensemble ranks actions against chance, and whether one that learned shuffled returns is switched off."""

from __future__ import annotations

import argparse

import numpy as np

from backtrail.model.v1.value_pb2 import DistillRequest
from backtrail.replay.episodes import ADAPTER, BUILT_IN
from backtrail.replay.robot import load
from backtrail.replay.units import here
from backtrail.replay.valuing.verdicts import distilled, measured
from backtrail.workbench.replays.distilling import RANGES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rollouts", type=int, default=RANGES["rollouts"].default)
    options = parser.parse_args()
    request, rng = DistillRequest(policy="v1", **vars(options)), np.random.default_rng(options.seed)
    print("| robot | trained on | picks the best | chance | p | variance explained | shown |\n|" + " --- |" * 7)
    for name, folder in BUILT_IN.items():
        training, judging = measured(load(folder / ADAPTER).adapter, request, here)
        shuffles = {
            "its rollouts": training.returns,
            "all returns shuffled": rng.permutation(training.returns.ravel()).reshape(training.returns.shape),
            "each decision's returns shuffled": rng.permuted(training.returns, axis=1),
        }
        for what, returns in shuffles.items():
            found = distilled(request, training._replace(returns=returns), judging, here).verdict
            print(
                f"| {name} | {what} | {found.picked_best / found.decisions:.0%} of {found.decisions} | "
                f"{found.chance:.0%} | {found.p_value:.2g} | {found.explained:.0%} | "
                f"{'yes' if found.passed else 'no'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
