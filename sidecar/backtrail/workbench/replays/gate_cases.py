"""The cases that the history gives a suite: the findings of scans, and confirmed incidents."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from backtrail.model import tiers
from backtrail.model.errors import BacktrailError, ReplayError
from backtrail.model.v1.gate_pb2 import CASE_KIND_FINDING, CASE_KIND_INCIDENT, SuiteCase
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, TIER_PHYSICS_REROLL, Validation
from backtrail.model.v1.scan_pb2 import Scan, ScanFinding
from backtrail.model.wording import SHORT_ID
from backtrail.replay import preflight
from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change
from backtrail.replay.gating import cases, suites
from backtrail.replay.scanning.candidates import APART_NS
from backtrail.store import history
from backtrail.workbench import adapters
from backtrail.workbench.replays import scan_sources, tapes

if TYPE_CHECKING:
    from backtrail.jobs.job import Job

_SECOND_NS = 10**9
_LONGEST_NS = 30 * _SECOND_NS


class _Wanted(NamedTuple):
    case: SuiteCase
    facts: preflight.Facts
    unit: cases.Known


def add_known(job: Job, adapter: Adapter, scans: Sequence[Scan], most: int, made: suites.Cases) -> None:
    """The newest `most` of each kind."""
    known, problems = history.read(job.store.database), list[str]()
    wanted = [*_findings(job, adapter, known, scans, most, problems), *_incidents(job, adapter, known, most, problems)]
    compiled = job.map("compiling the history's cases", cases.compile_known, [each.unit for each in wanted])
    for (case, facts, _), result in zip(wanted, compiled, strict=True):
        if not result.arrays:
            problems.append(f"{case.name}: Its rerun does not fail by the adapter's margin(), so it can test nothing.")
            continue
        reached = preflight.reach(replace(facts, validation=Validation.FromString(result.validation))).tier
        # A finding is never higher here than in its scan, which saw more of the recording.
        case.tier = min(case.tier or reached, reached)
        case.time_ns, case.held_out = result.start_ns, suites.is_held_out(case.episode)
        made.add(case, result)
    made.suite.left_out.extend(dict.fromkeys(problems))


def _policy(adapter: Adapter, facts: preflight.Facts, changes: Sequence[Change] = ()) -> str:
    if (reach := preflight.reach(facts, changes)).tier < TIER_PHYSICS_REROLL:
        raise ReplayError(f"It reaches only {tiers.name(reach.tier)}. {reach.why_not_higher}")
    return preflight.recorded_policy(adapter, facts.identity).name


def _distinct(scans: Sequence[Scan]) -> list[tuple[ScanFinding, int]]:
    """Each with the length of its run. A later scan finds the same moments again."""
    found, seen = [], defaultdict[str, list[int]](list)
    for scan in scans:
        for finding in filter(lambda finding: finding.tier >= TIER_PHYSICS_REROLL, scan.findings):
            if all(abs(finding.time_ns - time_ns) >= APART_NS for time_ns in seen[finding.fingerprint]):
                seen[finding.fingerprint].append(finding.time_ns)
                found.append((finding, round(scan.request.horizon_s * _SECOND_NS)))
    return found


def _findings(
    job: Job, adapter: Adapter, known: history.History, scans: Sequence[Scan], most: int, problems: list[str]
) -> Iterator[_Wanted]:
    found = _distinct(scans)
    if len(found) > most:
        problems.append(f"{len(found) - most:,} more findings are past --known, which is {most:,}.")
    held = scan_sources.held(job.store, job.workspace, adapter, known)
    facts_of = cache(lambda at: held[at].facts())
    for number, (finding, horizon_ns) in enumerate(found[:most], 1):
        job.report("reading the findings", number, len(found[:most]))
        has_it = (
            at
            for at, each in enumerate(held)
            if each.where.fingerprint == finding.fingerprint and each.start_ns <= finding.time_ns < each.end_ns
        )
        try:
            if (at := next(has_it, None)) is None:
                raise ReplayError("It is no longer there.")
            policy = _policy(adapter, facts_of(at), [finding.change])
            # Half a second more, so that a failure which is only put off still shows.
            tape = held[at].read(finding.time_ns, finding.time_ns + horizon_ns + _SECOND_NS // 2)
        except BacktrailError as error:
            problems.append(f"Findings in {finding.recording}: {error}")
            continue
        case = SuiteCase(name=f"finding-{number}", kind=CASE_KIND_FINDING, episode=finding.fingerprint)
        case.recording, case.tier = finding.recording, finding.tier
        yield _Wanted(case, facts_of(at), cases.Known(adapter.path, policy, tape, finding.change.SerializeToString()))


def _incidents(job: Job, adapter: Adapter, known: history.History, most: int, problems: list[str]) -> Iterator[_Wanted]:
    confirmed = [
        each
        for each in reversed(known.incidents)
        if each.status == STATUS_CONFIRMED and each.identity.embodiment == adapter.embodiment and not each.linked_to
    ]
    if len(confirmed) > most:
        problems.append(f"{len(confirmed) - most:,} older confirmed incidents are past --known, which is {most:,}.")
    for done, incident in enumerate(confirmed[:most]):
        job.report("reading the incidents", done, len(confirmed[:most]))
        name, outcome_ns = f"incident-{incident.id[:SHORT_ID]}", incident.outcome.time_ns
        blamed = [review.time_ns for review in incident.reviews[-1:] if review.topic]
        start_ns = max(min([outcome_ns - incident.window_ns, *blamed]) - _SECOND_NS, outcome_ns - _LONGEST_NS, 0)
        try:
            facts = adapters.facts_of(job.store, job.workspace, {adapter.embodiment: adapter}, incident)
            policy = _policy(adapter, facts)
            tape = tapes.tape_of(job.store, job.workspace, adapter, incident, start_ns, outcome_ns + 2 * _SECOND_NS)
            if not tape.state.shape[1]:
                raise ReplayError("The recording has no saved state at that time.")
        except BacktrailError as error:
            problems.append(f"{name}: {error}")
            continue
        case = SuiteCase(name=name, kind=CASE_KIND_INCIDENT, episode=scan_sources.episode_of(incident))
        case.recording, case.incident_id = incident.recording, incident.id
        yield _Wanted(case, facts, cases.Known(adapter.path, policy, tape, None, outcome_ns))
