"""Searches a robot type's history for decisions that were one perturbation from failure. It is a kind of job."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import BacktrailError, ReplayError, UsageError
from backtrail.model.v1.incident_pb2 import TIER_PLAYBACK
from backtrail.model.v1.scan_pb2 import Scan, ScanRequest
from backtrail.model.wording import count
from backtrail.replay import hashes, perturbations, preflight
from backtrail.replay.adapter import Adapter
from backtrail.replay.scanning.candidates import Source, ranked
from backtrail.replay.scanning.searching import search
from backtrail.store import Store, history
from backtrail.workbench.background import jobs
from backtrail.workbench.paths import StrPath
from backtrail.workbench.replays import scan_sources, trials
from backtrail.workbench.replays.trials import Range

if TYPE_CHECKING:
    from backtrail.jobs.job import Job

RANGES = {
    "budget": Range("--budget", 300, 2, 3000),
    "size": Range("--size", 1.5, 0.01, 100),
    "for_s": Range("--for, in seconds,", perturbations.FOR_S, 0.0001, 60),
    "horizon_s": Range("--horizon, in seconds,", 1.5, 0.001, 60),
    "history_s": Range("--history, in seconds,", 1800.0, 1, 14400),
}
_MOST_REASONS = 10


def scan(
    embodiment: str = "",
    *,
    policy: str = "",
    budget: int | None = None,
    size: float | None = None,
    for_s: float | None = None,
    horizon_s: float | None = None,
    history_s: float | None = None,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Scan:
    """Finds the decisions at which one field, offset by `size` standard deviations, makes the robot fail.

    `budget` is the most runs of physics.
    """
    numbers = trials.checked(RANGES, budget=budget, size=size, for_s=for_s, horizon_s=horizon_s, history_s=history_s)
    request = ScanRequest(embodiment=embodiment, policy=policy, **numbers)
    return jobs.run(request, workspace=workspace, workers=workers, scheduler=scheduler).result.scan


def check(store: Store, workspace: Path, request: ScanRequest) -> None:
    adapter = trials.adapter_for(workspace, request.embodiment)
    request.embodiment = adapter.embodiment
    trials.settle(request, RANGES)
    if request.policy and not adapter.policy(request.policy):
        raise UsageError(adapter.lacks_policy(request.policy))
    if request.for_s > request.horizon_s:
        raise UsageError(f"--for is longer than --horizon, which is {request.horizon_s:g} s. Lengthen that.")


def work(job: Job, request: ScanRequest) -> Scan:
    adapter = trials.adapter_for(job.workspace, request.embodiment)
    sources, left_out = _sources(job, adapter, request)
    if not sources:
        why = left_out[0] if left_out else "Attribute one, with that `embodiment` in robot.toml."
        raise ReplayError(f"The workspace has no recording of {adapter.embodiment!r} that can be scanned. {why}")
    job.rests_on(hashes.every_hash(adapter))
    result = search(adapter, ranked(adapter, sources, request, job.map), request, job.map)
    result.id = job.id
    result.left_out.extend(left_out)
    return result


def _sources(job: Job, adapter: Adapter, request: ScanRequest) -> tuple[list[Source], list[str]]:
    found = scan_sources.held(job.store, job.workspace, adapter, history.read(job.store.database))
    sources, refused, left_ns, unread_ns = [], defaultdict(list), round(request.history_s * 1e9), 0
    for done, each in enumerate(found):
        job.report("reading the history", done, len(found))
        start_ns = max(each.start_ns, each.end_ns - left_ns)
        unread_ns += start_ns - each.start_ns
        if not left_ns:
            continue
        try:
            facts = each.facts()
            if (reach := preflight.reach(facts)).tier == TIER_PLAYBACK:
                raise ReplayError(reach.why_not_higher)
            policy = preflight.recorded_policy(adapter, facts.identity).name
            if request.policy not in ("", policy):
                raise ReplayError(f"The policy that ran is {policy}.")
            tape = each.read(start_ns, each.end_ns)
        except BacktrailError as error:
            refused[str(error)].append(each.where.recording)
            continue
        if not tape.state.shape[1] and not isinstance(facts.topics, str):
            facts = replace(facts, topics=set(facts.topics) - {place.topic for place in adapter.state})
        sources.append(Source(tape, facts, policy, each.where, each.troubled))
        left_ns -= each.end_ns - start_ns
    left_out = [
        f"{names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}: {why}" for why, names in refused.items()
    ]
    if rest := left_out[_MOST_REASONS:]:
        left_out[_MOST_REASONS:] = [f"Others were left out for {count(len(rest), 'more reason')}."]
    if unread_ns:
        left_out.append(f"{unread_ns / 1e9:,.0f} s of older running were not read. A longer --history reads more.")
    return sources, left_out
