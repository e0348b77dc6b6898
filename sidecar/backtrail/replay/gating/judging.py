"""The gate's one test, and the two conditions beside it."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence

from backtrail.model.v1.gate_pb2 import CASE_KIND_FRESH, CASE_KIND_INCIDENT, Gate, GateRequest, Suite, TaskReward
from backtrail.model.wording import count
from backtrail.replay.adapter import Adapter
from backtrail.replay.exact_tests import sign_test
from backtrail.replay.gating import cases
from backtrail.replay.gating.suites import Cases
from backtrail.replay.units import Mapper, batches

_CASES_A_UNIT = 4
_LEAST_REWARDED = 5
# Student's t at 95%, by degrees of freedom, rounded toward caution.
_T = ((30, 1.70), (15, 1.76), (8, 1.86), (4, 2.14))


def rerolled(adapter: Adapter, request: GateRequest, made: Cases, mapper: Mapper) -> list[cases.Paired]:
    policies = request.baseline, request.candidate
    units = [cases.Pairs(adapter.path, policies, some) for some in batches(made.arrays, _CASES_A_UNIT)]
    return [each for some in mapper("rerolling both policies", cases.reroll, units) for each in some]


def judge(request: GateRequest, suite: Suite, pairs: Sequence[cases.Paired]) -> Gate:
    gate = Gate(request=request, suite=suite, tier=min(case.tier for case in suite.cases))
    won, lost, returned = set(), set(), []
    fresh = {case.episode for case in suite.cases if case.kind == CASE_KIND_FRESH}
    rewards: dict[str, tuple[float, float]] = {}
    for case, pair in zip(suite.cases, pairs, strict=True):
        before, after = pair.failed_s
        is_regression = before is None and after is not None
        gate.results.add(name=case.name, baseline_failed_s=before, candidate_failed_s=after, regression=is_regression)
        if is_regression:
            lost.add(case.episode)
            returned += [case.incident_id] if case.kind == CASE_KIND_INCIDENT else []
        # The others were chosen because a policy failed them, so any different one would tend to win there.
        if case.kind == CASE_KIND_FRESH:
            won |= {case.episode} if before is not None and after is None else set()
            rewards |= {case.episode: pair.rewards} if pair.rewards else {}
    gate.wins, gate.losses, gate.p_value = len(won), len(lost), sign_test(len(won), len(lost))
    if len(rewards) >= _LEAST_REWARDED:
        gate.task.CopyFrom(_task(list(rewards.values())))
    gate.reasons.extend(_objections(gate, len(lost & fresh), returned))
    gate.passed = not gate.reasons
    if gate.passed:
        gate.reasons.extend([f"It fails less often: {_tally(gate)}.", f"It does the task: {_rewards(gate)}."])
    return gate


def _task(rewards: Sequence[tuple[float, float]]) -> TaskReward:
    differences = [after - before for before, after in rewards]
    t = next(value for freedom, value in _T if len(rewards) > freedom)
    return TaskReward(
        baseline=statistics.fmean(before for before, _ in rewards),
        candidate=statistics.fmean(after for _, after in rewards),
        least_difference=statistics.fmean(differences) - t * statistics.stdev(differences) / math.sqrt(len(rewards)),
        episodes=len(rewards),
    )


def _objections(gate: Gate, fresh_losses: int, returned: Sequence[str]) -> Iterator[str]:
    request, task = gate.request, gate.task
    # Only fresh episodes can show this, since on the others a loss counts and a win does not.
    if sign_test(fresh_losses, gate.wins) <= request.alpha:
        yield f"It fails more often: it won {gate.wins:,} of the fresh episodes, and lost {fresh_losses:,}."
    elif gate.p_value > request.alpha:
        yield f"There is too little evidence that it fails less often: {_tally(gate)}."
    if returned:
        yield f"It fails {count(len(returned), 'confirmed incident')} that the baseline gets through: {returned[0]}."
    allowed = -request.task_slack * abs(task.baseline)
    if not gate.HasField("task"):
        yield (
            "Nothing shows that it does the task. That takes reward() in the adapter's code, and "
            f"{_LEAST_REWARDED} fresh episodes in which both policies last over a second."
        )
    elif task.candidate - task.baseline < allowed:
        yield f"It does the task worse: {_rewards(gate)}."
    elif task.least_difference < allowed:
        yield f"There is too little evidence that it does the task as well: {_rewards(gate)}."


def _tally(gate: Gate) -> str:
    return (
        f"{count(gate.wins, 'episode')} won and {gate.losses:,} lost give p = {gate.p_value:.2g}, "
        f"where {gate.request.alpha:g} or less is needed"
    )


def _rewards(gate: Gate) -> str:
    return (
        f"its mean reward is {gate.task.candidate:.3g} against {gate.task.baseline:.3g}, "
        f"and it may lose {gate.request.task_slack:.0%}"
    )
