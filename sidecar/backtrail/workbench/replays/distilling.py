"""Distils a policy's ensemble from rollouts, and stores it with its verdict. It is a kind of job."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import PolicyMismatchError
from backtrail.model.v1.value_pb2 import DistillRequest, Ensemble
from backtrail.replay import hashes
from backtrail.replay.valuing import verdicts
from backtrail.store import Store
from backtrail.workbench.background import jobs
from backtrail.workbench.paths import StrPath
from backtrail.workbench.replays import trials
from backtrail.workbench.replays.trials import Range

if TYPE_CHECKING:
    from backtrail.jobs.job import Job

RANGES = {"rollouts": Range("--rollouts", 6000, 80, 1_000_000), "seed": Range("--seed", 1, 1, 2**32 - 1)}
_WHAT = "Distilling"


def distill(
    policy: str = "",
    *,
    embodiment: str = "",
    rollouts: int | None = None,
    seed: int | None = None,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Ensemble:
    """Makes what `value` reads. It is switched on only if `verdict.passed`."""
    numbers = trials.checked(RANGES, rollouts=rollouts, seed=seed)
    request = DistillRequest(embodiment=embodiment, policy=policy, **numbers)
    return jobs.run(request, workspace=workspace, workers=workers, scheduler=scheduler).result.distill


def check(store: Store, workspace: Path, request: DistillRequest) -> None:
    adapter = trials.adapter_for(workspace, request.embodiment)
    request.embodiment, request.policy = adapter.embodiment, trials.with_physics(adapter, request.policy, _WHAT).name
    trials.settle(request, RANGES)


def work(job: Job, request: DistillRequest) -> Ensemble:
    adapter = trials.adapter_for(job.workspace, request.embodiment)
    policy = trials.with_physics(adapter, request.policy, _WHAT)
    job.rests_on(adapter_hash := hashes.adapter_hash(adapter, policy))
    ensemble = verdicts.distilled(request, *verdicts.measured(adapter, request, job.map), job.map)
    if hashes.adapter_hash(adapter, policy) != adapter_hash:
        raise PolicyMismatchError(f"The files of {adapter.path} changed during the rollouts. Distil it again.")
    ensemble.id, ensemble.policy_hash, ensemble.adapter_hash = job.id, hashes.policy_hash(policy), adapter_hash
    return ensemble
