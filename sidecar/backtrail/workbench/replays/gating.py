"""Says whether a candidate policy may replace the baseline. It is a kind of job."""

from __future__ import annotations

import zlib
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.jobs import files
from backtrail.model.errors import PolicyMismatchError, ReplayError, UsageError
from backtrail.model.v1.gate_pb2 import Gate, GateRequest
from backtrail.replay import hashes, perturbations
from backtrail.replay.adapter import Adapter
from backtrail.replay.gating import judging, suites
from backtrail.store import Store
from backtrail.workbench import paths
from backtrail.workbench.background import jobs
from backtrail.workbench.paths import StrPath
from backtrail.workbench.replays import gate_cases, trials
from backtrail.workbench.replays.trials import Range

if TYPE_CHECKING:
    from backtrail.jobs.job import Job

_OF_A_NEW_SUITE = {
    "episodes": Range("--episodes", 200, 2, 5000),
    "size": Range("--size", 6.0, 0.01, 100),
    "known": Range("--known", 100, 1, 1000),
    "seed": Range("--seed", 1, 1, 2**32 - 1),
}
_OF_THE_TEST = {"alpha": Range("--alpha", 0.05, 1e-9, 0.2), "task_slack": Range("--task-slack", 0.1, 0, 0.5)}
RANGES = _OF_A_NEW_SUITE | _OF_THE_TEST
_MOST_SCANS = 20


def gate(
    candidate: str = "",
    *,
    baseline: str = "",
    embodiment: str = "",
    suite: str = "",
    export: StrPath | None = None,
    episodes: int | None = None,
    size: float | None = None,
    known: int | None = None,
    seed: int | None = None,
    alpha: float | None = None,
    task_slack: float | None = None,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Gate:
    """Rerolls both policies on one suite. `passed` is false unless the evidence is for the candidate.

    `export` writes the suite as a zip file; with no candidate that is all. `suite` is an earlier gate's id, whose
    held-out cases are then used.
    """
    numbers = trials.checked(
        RANGES, episodes=episodes, size=size, known=known, seed=seed, alpha=alpha, task_slack=task_slack
    )
    request = GateRequest(embodiment=embodiment, baseline=baseline, candidate=candidate, suite_id=suite, **numbers)
    if export is not None:
        paths.check_zip_output(paths.absolute(export), [], "suite")
    job = jobs.run(request, workspace=workspace, workers=workers, scheduler=scheduler)
    if export is not None:
        folder = files.folder_of(paths.workspace_folder(workspace), job.id)
        paths.write_whole_bytes(paths.absolute(export), files.pieces(files.named(folder, suites.FILE_NAME)))
    return job.result.gate


def check(store: Store, workspace: Path, request: GateRequest) -> None:
    """Fixes the test, which the job's row then holds before anything is rerolled."""
    if request.suite_id:
        _check_suite(store, request)
    adapter = trials.adapter_for(workspace, request.embodiment)
    request.embodiment, request.baseline = adapter.embodiment, request.baseline or adapter.policies[0].name
    _bind(adapter, request)
    if request.baseline_hash == request.candidate_hash:
        raise UsageError(f"The candidate {request.candidate} is the baseline, {request.baseline}. Name another.")
    if not request.suite_id:
        request.seed = request.seed or zlib.crc32((request.baseline_hash + request.candidate_hash).encode()) or 1
        _check_unseen(store, request)
    trials.settle(request, _OF_THE_TEST if request.suite_id else RANGES)


def _check_suite(store: Store, request: GateRequest) -> None:
    if given := [each.flag for name, each in _OF_A_NEW_SUITE.items() if getattr(request, name)]:
        raise UsageError(f"{given[0]} shapes a new suite, and does not go with --suite. Drop one.")
    if not request.candidate:
        raise UsageError("--suite tests a candidate on held-out cases. Name the candidate.")
    earlier = trials.stored(store, "gate", request.suite_id).result.gate
    if request.embodiment not in ("", earlier.request.embodiment):
        raise UsageError(f"The suite {earlier.id} is for {earlier.request.embodiment!r}. Drop --embodiment.")
    request.suite_id, request.embodiment = earlier.request.suite_id or earlier.id, earlier.request.embodiment
    request.baseline = request.baseline or earlier.request.baseline


def _check_unseen(store: Store, request: GateRequest) -> None:
    """A pipeline that pins --seed would else test a candidate on the episodes that it exported to train it."""
    for row in trials.finished(store, "gate", request.embodiment) if request.candidate else ():
        if row.request.gate.seed == request.seed and not row.request.gate.candidate:
            raise UsageError(
                f"The episodes of the seed {request.seed} were exported for training. Give --suite {row.id} for "
                "those that were held out, or another --seed."
            )


def _bind(adapter: Adapter, request: GateRequest) -> None:
    for side in ("baseline", "candidate") if request.candidate else ("baseline",):
        policy = trials.with_physics(adapter, getattr(request, side), "A gate")
        wanted, ours = getattr(request, f"{side}_hash"), hashes.policy_hash(policy)
        if wanted and not hashes.is_same_hash(wanted, ours):
            raise PolicyMismatchError(
                f"The gate was fixed for the {side} {wanted[:80]}, and {policy.name} is now {ours}. Start a new gate."
            )
        setattr(request, f"{side}_hash", ours)


def work(job: Job, request: GateRequest) -> Gate:
    adapter = trials.adapter_for(job.workspace, request.embodiment)
    _bind(adapter, request)
    job.rests_on(hashes.every_hash(adapter))
    made = _suite(job, adapter, request)
    paths.write_whole_bytes(job.folder / suites.FILE_NAME, [suites.archive(made)])
    if not request.candidate:
        return Gate(id=job.id, request=request, suite=made.suite)
    result = judging.judge(request, made.suite, judging.rerolled(adapter, request, made, job.map))
    # The files could have been replaced while the workers read them.
    _bind(adapter, request)
    result.id = job.id
    result.earlier_tries = _earlier_tries(job.store, request)
    return result


def _suite(job: Job, adapter: Adapter, request: GateRequest) -> suites.Cases:
    if request.suite_id:
        made = suites.held_out_of(files.folder_of(job.workspace, request.suite_id) / suites.FILE_NAME, adapter)
        if not made.arrays:
            raise ReplayError(f"The suite {request.suite_id} holds no case out. Compile one with more --episodes.")
        return made
    newest = islice(trials.finished(job.store, "scan", adapter.embodiment), _MOST_SCANS)
    scans = [trials.stored(job.store, "scan", row.id).result.scan for row in newest]
    spread = perturbations.unstated(adapter, scans[0].spreads) if scans else None
    made = suites.of_fresh_episodes(adapter, request, spread, job.map)
    gate_cases.add_known(job, adapter, scans, request.known, made)
    return made


def _earlier_tries(store: Store, request: GateRequest) -> int:
    """Of the same two policies, or of any on the same fresh episodes."""
    earlier = {row.id: row.request.gate for row in trials.finished(store, "gate", request.embodiment)}

    def episodes(of: GateRequest) -> int | str:
        return earlier.get(of.suite_id, of).seed or of.suite_id

    pair = request.baseline_hash, request.candidate_hash
    return sum(
        (each.baseline_hash, each.candidate_hash) == pair or episodes(each) == episodes(request)
        for each in earlier.values()
        if each.candidate
    )
