"""Builds a slice from the history, and says how the history has since parted from it."""

from __future__ import annotations

from collections.abc import Iterator

from backtrail.curation import manifests
from backtrail.curation.failures import sort_failures
from backtrail.curation.spec import Spec, parse_spec
from backtrail.curation.splits import Groups, Runs
from backtrail.curation.successes import sort_successes
from backtrail.curation.timeline import Clocks
from backtrail.model import demo
from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.errors import ConfigError
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.store.history import History


def build(
    history: History, spec_text: str, spec_name: str, groups: Groups, tenant: str = ""
) -> tuple[pb.Slice, Groups]:
    """The slice, and `groups` with the runs that are new. `tenant` is that of a slice that is built again."""
    spec = parse_spec(spec_text, spec_name)
    tenant = tenant or _tenant(history, spec, spec_name)
    incidents = [each for each in history.incidents if each.identity.tenant_id == tenant]
    successes = [each for each in history.successes if each.identity.tenant_id == tenant]
    recordings = [recording for (owner, _), recording in history.recordings.items() if owner == tenant]
    outcomes: list[Incident | Success] = [*incidents, *successes]
    clocks = Clocks(outcomes)
    runs_read = {recording.fingerprint: recording for recording in recordings}
    judged = [*sort_failures(incidents, spec), *sort_successes(successes, history.incidents, spec, clocks, runs_read)]

    runs = Runs(outcomes, recordings, tenant, clocks)
    groups = runs.grown(groups)
    assigned = list(runs.assign((each for each in judged if isinstance(each, pb.Pair)), groups, spec.split))
    times_ns = {each.id: each.outcome.time_ns for each in outcomes}
    ordered = sorted(assigned + [e for e in judged if isinstance(e, pb.LeftOut)], key=lambda e: (times_ns[e.id], e.id))
    made = pb.Slice(
        format_version=manifests.FORMAT_VERSION,
        spec=spec_text,
        tenant_id=tenant,
        pairs=(each for each in ordered if isinstance(each, pb.Pair)),
        left_out=(each for each in ordered if isinstance(each, pb.LeftOut)),
    )
    made.id = manifests.id_of(made)
    return made, groups


def _tenant(history: History, spec: Spec, spec_name: str) -> str:
    known = sorted({each.identity.tenant_id for found in (history.incidents, history.successes) for each in found})
    if spec.tenant.startswith(GUEST_PREFIX):
        raise ConfigError("A guest's data enters no slice, since a purge could not take it back. Name another tenant.")
    if known and spec.tenant not in ("", *known):
        raise ConfigError(f"{spec_name} has the tenant {spec.tenant!r}, and the workspace has {', '.join(known[:10])}.")
    # Beside real data, the demo's is taken only when it is asked for.
    known = [tenant for tenant in known if tenant != demo.TENANT] or known
    if spec.tenant or len(known) <= 1:
        return spec.tenant or "".join(known)
    raise ConfigError(
        f"The workspace holds the tenants {', '.join(known[:10])}, and a slice never mixes them. "
        f'Put tenant = "{known[0]}" in {spec_name}.'
    )


def compare(old: pb.Slice, new: pb.Slice) -> pb.CheckSliceResponse:
    known = {each.id for found in (old.pairs, old.left_out) for each in found}
    added = sum(pair.id not in known for pair in new.pairs)
    return pb.CheckSliceResponse(id=old.id, changes=_changes(old, new), new_pairs=added)


def _changes(old: pb.Slice, new: pb.Slice) -> Iterator[str]:
    pairs, reasons = {pair.id: pair for pair in new.pairs}, {each.id: each.reason for each in new.left_out}
    for pair in old.pairs:
        name, now = f"{pair.id} ({pair.outcome.kind})", pairs.get(pair.id)
        if now is None:
            yield f"{name} is now left out. {reasons.get(pair.id, 'A rerun no longer finds it, or it was deleted.')}"
        elif _decision(now) != _decision(pair):
            by = "a review" if now.basis == pb.BASIS_REVIEW else "a rerun"
            yield f"{name} has another decision after {by}: a span of {now.topic or 'every topic'}."
        elif manifests.substance(now) != manifests.substance(pair):
            yield f"{name} has another span, split, task or policy version after a rerun."
    for each in old.left_out:
        if now := pairs.get(each.id):
            yield f"{each.id} ({each.kind}) would now enter{', after a review' * (now.basis == pb.BASIS_REVIEW)}."


def _decision(pair: pb.Pair) -> tuple[str, int, int]:
    return pair.topic, pair.decision_ns, pair.decision_end_ns
