"""Replays an incident's decision with a change, or repairs each of its leads. It is a kind of job."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model import proofs
from backtrail.model.errors import ReplayError, UsageError
from backtrail.model.v1.incident_pb2 import TIER_PLAYBACK, Incident, Proof
from backtrail.model.v1.replay_pb2 import Change, Replay, ReplayRequest
from backtrail.replay import hashes, preflight
from backtrail.replay.changes import MOST_CHANGES
from backtrail.replay.replaying import Order, run_order
from backtrail.store import Store
from backtrail.store import proofs as stored_proofs
from backtrail.workbench import adapters, paths
from backtrail.workbench.background import jobs
from backtrail.workbench.paths import StrPath
from backtrail.workbench.replays import tapes

if TYPE_CHECKING:
    from backtrail.jobs.job import Job

_SECOND_NS = 10**9
# How far back a tape reaches: past the earliest lead, so that it shows the robot when all was well, and at the most.
_LEAD_IN_NS, _LONGEST_NS = _SECOND_NS, 120 * _SECOND_NS
# A rule may fire before the adapter's margin is spent.
_AFTER_NS = 2 * _SECOND_NS


def replay_incident(
    incident_id: str,
    changes: Iterable[Change] = (),
    *,
    before_s: float | None = None,
    leads: bool = False,
    workspace: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Replay:
    """Runs the moment again with `changes`, from `before_s` before the outcome or else from the first lead.

    With `leads`, each lead is repaired in turn, and the incident keeps the proof.
    """
    request = ReplayRequest(incident_id=incident_id, changes=changes, before_s=before_s, leads=leads)
    return jobs.run(request, workspace=workspace, workers=workers, scheduler=scheduler).result.replay


def check(store: Store, workspace: Path, request: ReplayRequest) -> None:
    _cleared(store, workspace, store.incident(request.incident_id), request)


def work(job: Job, request: ReplayRequest) -> Replay:
    store, stored = job.store, job.store.incident(request.incident_id)
    facts, incident = _cleared(store, job.workspace, stored, request), proofs.unproved(stored)
    adapter, outcome_ns = facts.adapter, incident.outcome.time_ns
    assert adapter is not None
    decision_ns = stored.bindings[0].time_ns if stored.bindings else outcome_ns - incident.window_ns
    if request.HasField("before_s"):
        decision_ns = outcome_ns - round(request.before_s * _SECOND_NS)
    earliest_ns = min(outcome_ns - incident.window_ns, decision_ns, *(lead.time_ns for lead in incident.bindings))
    start_ns = max(earliest_ns - _LEAD_IN_NS, outcome_ns - _LONGEST_NS, 0)
    tape = tapes.tape_of(store, job.workspace, adapter, incident, start_ns, outcome_ns + _AFTER_NS)
    job.rests_on(hashes.every_hash(adapter))
    order = Order(
        adapter.path,
        frozenset(facts.topics),
        incident.SerializeToString(deterministic=True),
        store.excerpt(incident).SerializeToString(deterministic=True),
        tape,
        decision_ns,
        [change.SerializeToString() for change in request.changes],
        request.leads,
    )
    (result,) = job.map("repairing each lead" if request.leads else "rerunning", run_order, [order])
    replay = Replay.FromString(result.replay)
    job.folder.mkdir(parents=True, exist_ok=True)
    for name, data in result.files.items():
        paths.write_whole_bytes(out := job.folder / f"{name}.mcap", [data])
        getattr(replay, name).path = paths.storable(out)
    if request.leads:
        proof = Proof.FromString(result.proof)
        proof.proved_ns = time.time_ns()
        replay.incident.CopyFrom(stored_proofs.save(store.database, stored, proof))
    return replay


def _cleared(store: Store, workspace: Path, incident: Incident, request: ReplayRequest) -> preflight.Facts:
    """Refuses what no worker could do."""
    if request.leads and (request.changes or request.HasField("before_s")):
        raise UsageError("--leads chooses its own changes and times. Drop it, or drop those.")
    if len(request.changes) > MOST_CHANGES:
        raise UsageError(f"A replay takes at most {MOST_CHANGES} changes. Name whole topics, or give fewer.")
    if not 0 <= request.before_s * _SECOND_NS <= _LONGEST_NS:
        raise UsageError(f"The decision must lie from 0 to {_LONGEST_NS // _SECOND_NS} s before the outcome.")
    facts = adapters.facts_of(store, workspace, adapters.adapters_of(workspace), incident)
    reach = preflight.reach(facts, request.changes)
    if reach.tier == TIER_PLAYBACK:
        # The obstacle may be a change, such as a misspelt policy, and not the incident.
        if preflight.reach(facts).tier != TIER_PLAYBACK:
            raise ReplayError(reach.why_not_higher)
        raise ReplayError(
            f"{incident.id} can reach only playback, which `backtrail view` gives. {reach.why_not_higher}"
        )
    return facts
