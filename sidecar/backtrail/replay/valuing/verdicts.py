"""Distils an ensemble, and judges it against physics on episodes that it has not seen."""

from __future__ import annotations

import numpy as np

from backtrail.model.v1.value_pb2 import DistillRequest, Ensemble, ValueVerdict
from backtrail.replay.adapter import Adapter
from backtrail.replay.exact_tests import at_least
from backtrail.replay.gating.cases import measure_spread
from backtrail.replay.units import Mapper, batches
from backtrail.replay.valuing import rollouts
from backtrail.replay.valuing.networks import Networks, fitted
from backtrail.replay.valuing.rollouts import Rollouts

_ALPHA, _LEAST_LIFT, _LEAST_EXPLAINED = 0.001, 1.5, 0.25
_EPISODES_A_UNIT = 3
_PERCENTILES = (5, 25, 50, 75, 95)


def measured(adapter: Adapter, request: DistillRequest, mapper: Mapper) -> tuple[Rollouts, Rollouts]:
    """To train on, and to judge by. They share no episode."""
    (spread,) = mapper("measuring each field", measure_spread, [(adapter.path, request.policy)])
    episodes = request.rollouts // (rollouts.ACTIONS * rollouts.DECISIONS_AN_EPISODE)
    seeds, kept = np.random.default_rng(request.seed).integers(2**32, 2**63, episodes).tolist(), max(1, episodes // 4)

    def of(stage: str, some: list[int]) -> Rollouts:
        units = [rollouts.Episodes(adapter.path, request.policy, spread, s) for s in batches(some, _EPISODES_A_UNIT)]
        return Rollouts.joined(mapper(stage, rollouts.measure, units))

    return of("rolling out to train on", seeds[kept:]), of("rolling out to judge by", seeds[:kept])


def distilled(request: DistillRequest, training: Rollouts, judging: Rollouts, mapper: Mapper) -> Ensemble:
    (weights,) = mapper("training", train, [(training, request.seed)])
    return Ensemble(
        request=request,
        verdict=verdict(Networks.from_bytes(weights), judging),
        distribution=np.percentile(np.concatenate([training.returns, judging.returns]), _PERCENTILES).tolist(),
        horizon_s=rollouts.HORIZON_S,
        weights=weights,
    )


def train(given: tuple[Rollouts, int]) -> bytes:
    return fitted(*given[0], given[1]).to_bytes()


def verdict(networks: Networks, judging: Rollouts) -> ValueVerdict:
    inputs, returns = judging
    estimates = networks.estimates(inputs.reshape(returns.size, -1)).mean(axis=0).reshape(returns.shape)
    best, second = np.sort(returns, axis=1).T[:-3:-1]
    # With two best actions, guessing would do better than `chance`.
    is_clear = best > second
    found = ValueVerdict(
        decisions=int(is_clear.sum()),
        picked_best=int((is_clear & (estimates.argmax(axis=1) == returns.argmax(axis=1))).sum()),
        chance=1 / rollouts.ACTIONS,
        explained=1 - float(((estimates - returns) ** 2).mean() / returns.var()) if returns.var() > 0 else 0,
    )
    found.p_value = at_least(found.picked_best, found.decisions, found.chance)
    accuracy = found.picked_best / max(found.decisions, 1)
    if found.p_value > _ALPHA or accuracy < _LEAST_LIFT * found.chance:
        doubt = f" It must reach {_LEAST_LIFT * found.chance:.0%}, with p at most {_ALPHA:g}."
    elif not found.explained >= _LEAST_EXPLAINED:
        doubt = f" It must explain {_LEAST_EXPLAINED:.0%}."
    else:
        doubt = ""
    found.passed = not doubt
    found.text = (
        f"It picked the best of {rollouts.ACTIONS} actions at {found.picked_best:,} of {found.decisions:,} held-out "
        f"decisions: {accuracy:.0%}, where chance is {found.chance:.0%} (p = {found.p_value:.2g}). "
        f"It explains {max(found.explained, 0):.0%} of the variance of their returns.{doubt}"
    )
    return found
