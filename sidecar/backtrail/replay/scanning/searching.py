"""Spends a budget of physics on the candidates, and sorts what it finds by the tier reached."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from backtrail.model.v1.incident_pb2 import TIER_PHYSICS_REROLL, TIER_POLICY_ONLY, Validation
from backtrail.model.v1.scan_pb2 import Scan, ScanRequest
from backtrail.replay import perturbations, preflight
from backtrail.replay.adapter import Adapter
from backtrail.replay.scanning.candidates import Candidates
from backtrail.replay.scanning.confirming import Trial, confirm
from backtrail.replay.scanning.guide import Guide
from backtrail.replay.units import Mapper, batches

_ROUNDS, _LEAST_ROUND, _TRIALS_A_UNIT = 20, 6, 3
_UNCONFIRMED = 20
# Above any near miss.
_FAILED = 1.5


def search(
    adapter: Adapter, given: Candidates, request: ScanRequest, mapper: Mapper, guide: Guide | None = None
) -> Scan:
    reaches = [preflight.reach(source.facts) for source in given.sources]
    best = max(reaches, key=lambda reach: reach.tier)
    scan = Scan(
        request=request,
        tier=best.tier,
        why_not_higher=best.why_not_higher,
        spreads=perturbations.stated(adapter, given.spread),
        recordings=len(given.sources),
        healthy_s=given.healthy_s,
        candidates=given.scores.size,
    )
    has_physics = np.array([reaches[at].tier >= TIER_PHYSICS_REROLL for at, _ in given.moments])
    _by_physics(adapter, given, scan, has_physics, mapper, guide or Guide(given.scores, given.states))
    scan.findings.sort(key=lambda finding: (-finding.tier, finding.failed_after_s))
    if scan.findings:
        scan.tier, scan.why_not_higher = scan.findings[0].tier, scan.findings[0].why_not_higher

    # What physics cannot try is ranked by the policy alone, which never sees a change of its own actions.
    actions = set(map(str, adapter.places["action"]))
    is_seen = np.array([change.target not in actions for change in given.changes])
    scores, neighbours = np.where(~has_physics[:, None] & is_seen, given.scores, -np.inf), given.neighbours()
    for _ in range(_UNCONFIRMED):
        moment, kind = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if np.isfinite(scores[moment, kind]):
            finding = given.finding(moment, kind)
            finding.tier, finding.why_not_higher = TIER_POLICY_ONLY, reaches[given.moments[moment][0]].why_not_higher
            scan.findings.append(finding)
            scores[neighbours[moment]] = -np.inf
    return scan


def _by_physics(
    adapter: Adapter, given: Candidates, scan: Scan, has_physics: np.ndarray, mapper: Mapper, guide: Guide
) -> None:
    is_open, neighbours = np.tile(has_physics[:, None], len(given.changes)), given.neighbours()
    budget, unmatched = scan.request.budget, dict[str, str]()
    # A try that fails costs a second run.
    while chosen := guide.choose(
        is_open, neighbours, min(max(_LEAST_ROUND, budget // _ROUNDS), (budget - scan.rerolls) // 2)
    ):
        trials = []
        for moment, kind in chosen:
            at, step = given.moments[moment]
            tape = given.sources[at].tape.between(step, step + given.steps)
            trials.append(Trial(adapter.path, given.sources[at].policy, tape, given.changes[kind].SerializeToString()))
        stage = f"confirming ({scan.rerolls:,} of {budget:,} runs spent)"
        results = [each for some in mapper(stage, confirm, batches(trials, _TRIALS_A_UNIT)) for each in some]
        for (moment, kind), tried in zip(chosen, results, strict=True):
            is_open[moment, kind] = False
            if tried.failed_after_s is None:
                scan.rerolls += 1
                guide.learn(moment, kind, max(0.0, 1 - tried.margin))
                continue
            scan.rerolls += 2
            is_open[neighbours[moment]] = False
            finding, validation = given.finding(moment, kind), Validation.FromString(tried.validation)
            if not validation.matched:
                unmatched[finding.fingerprint] = f"At {finding.offset_s:.2f} s of the recording: {validation.text}"
            if tried.fails_anyway:
                scan.failed_anyway += 1
                continue
            guide.learn(moment, kind, _FAILED)
            facts = given.sources[given.moments[moment][0]].facts
            reach = preflight.reach(replace(facts, validation=validation), [finding.change])
            finding.tier, finding.why_not_higher = reach.tier, reach.why_not_higher
            finding.failed_after_s = tried.failed_after_s
            scan.findings.append(finding)
    # A wrong model can match a calm second, so one rerun that leaves a recording counts against all of its findings.
    for finding in scan.findings:
        if finding.tier > TIER_PHYSICS_REROLL and finding.fingerprint in unmatched:
            finding.tier, finding.why_not_higher = TIER_PHYSICS_REROLL, unmatched[finding.fingerprint]
