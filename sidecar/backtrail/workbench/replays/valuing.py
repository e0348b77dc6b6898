"""The q_proxy_return of an incident's decisions, while its ensemble's verdict stands. It runs no adapter's code."""

from __future__ import annotations

from pathlib import Path

from backtrail.model.errors import BacktrailError, PolicyMismatchError, ReplayError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.job_pb2 import JOB_STATE_DONE
from backtrail.model.v1.value_pb2 import Ensemble, GetValueRequest, GetValueResponse, ValueEstimate
from backtrail.store import Store
from backtrail.store import jobs as rows
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder

MOST_DECISIONS = 2000
_LONGEST_NS = 120 * 10**9


def value(incident_id: str, *, workspace: StrPath | None = None) -> ValueEstimate:
    """Empty but for `why_not_shown`, unless a verdict against physics passes.

    Raises `PolicyMismatchError` if the robot type's ensembles were all distilled from other policies.
    """
    folder = workspace_folder(workspace)
    with open_store(folder) as store:
        return estimate(store, folder, store.incident(incident_id))


def answer(store: Store, workspace: Path, request: GetValueRequest) -> GetValueResponse:
    return GetValueResponse(value=estimate(store, workspace, store.incident(request.incident_id)))


def estimate(store: Store, workspace: Path, incident: Incident) -> ValueEstimate:
    found, embodiment = ValueEstimate(incident_id=incident.id), incident.identity.embodiment
    jobs = rows.newest(store.database, None, kind="distill")
    ids = [job.id for job in jobs if job.state == JOB_STATE_DONE and job.request.distill.embodiment == embodiment]
    if not ids:
        found.why_not_shown = "Its robot type has no ensemble. `backtrail value --distill` makes one."
        return found
    try:
        _fill(store, workspace, incident, ids, found)
    except PolicyMismatchError:
        raise
    except BacktrailError as error:
        found.why_not_shown = str(error)
    return found


def _fill(store: Store, workspace: Path, incident: Incident, ids: list[str], found: ValueEstimate) -> None:
    # Every `show` comes as far as here, and most workspaces have no ensemble.
    import numpy as np

    from backtrail.replay import hashes, perturbations, preflight
    from backtrail.replay.valuing.networks import Networks
    from backtrail.workbench.replays import tapes, trials

    identity = incident.identity
    adapter = trials.adapter_for(workspace, identity.embodiment)
    ran = identity.model_hash or hashes.policy_hash(preflight.recorded_policy(adapter, identity))
    ensembles = (rows.find(store.database, job_id).result.distill for job_id in ids)
    # The newest, so that a later verdict which fails switches it off.
    ensemble = next((each for each in ensembles if hashes.is_same_hash(ran, each.policy_hash)), None)
    if ensemble is None:
        raise _mismatch(rows.find(store.database, ids[0]).result.distill, ran)
    found.ensemble.CopyFrom(ensemble)
    found.ensemble.ClearField("weights")
    if not ensemble.verdict.passed:
        raise ReplayError(f"Its ensemble failed the check against physics. {ensemble.verdict.text}")
    if hashes.adapter_hash(adapter, preflight.recorded_policy(adapter, identity)) != ensemble.adapter_hash:
        raise ReplayError("The adapter, its code or its model has changed since the verdict. Distil it again.")
    outcome_ns = incident.outcome.time_ns
    start_ns = max(0, outcome_ns - min(incident.window_ns, _LONGEST_NS))
    tape = tapes.tape_of(store, workspace, adapter, incident, start_ns, outcome_ns)
    inputs = perturbations.columns(tape)
    kept = np.flatnonzero(np.isfinite(inputs).all(axis=1) & (tape.time_ns <= outcome_ns))
    if not len(kept):
        raise ReplayError("The adapter's fields are NaN or absent at every decision of the window.")
    kept = kept[:: -(-len(kept) // MOST_DECISIONS)]
    estimates = Networks.from_bytes(ensemble.weights).estimates(inputs[kept])
    found.offsets_s.extend((tape.time_ns[kept] - outcome_ns) / 1e9)
    found.q_proxy_return.extend(estimates.mean(axis=0))
    found.disagreement.extend(estimates.std(axis=0))


def _mismatch(newest: Ensemble, ran: str) -> PolicyMismatchError:
    return PolicyMismatchError(
        f"The ensemble {newest.id} is bound to the policy {newest.request.policy} ({newest.policy_hash}), and this "
        f"incident ran {ran[:80]}. Distil that policy with `backtrail value --distill --policy NAME`."
    )
