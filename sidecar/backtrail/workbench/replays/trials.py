"""What scans, gates and distilling share: choosing the adapter, settling a request's numbers, and earlier results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.message import Message

from backtrail.model import tiers
from backtrail.model.errors import BacktrailError, NotFoundError, ReplayError, UsageError
from backtrail.model.v1.incident_pb2 import TIER_PHYSICS_REROLL, Identity
from backtrail.model.v1.job_pb2 import JOB_STATE_DONE, Job
from backtrail.replay import preflight
from backtrail.replay.adapter import Adapter, Place, Policy
from backtrail.store import Store
from backtrail.store import jobs as rows
from backtrail.workbench.adapters import adapters_of


class Range(NamedTuple):
    flag: str
    default: float
    least: float
    most: float


def settle(request: Message, ranges: Mapping[str, Range]) -> None:
    """Fills in the defaults, so that the job's row says what was run."""
    given = {field.name: value for field, value in request.ListFields()}
    for name, allowed in ranges.items():
        value = given.get(name, allowed.default)
        check_range(value, allowed)
        setattr(request, name, value)


def checked(ranges: Mapping[str, Range], **given: float | None) -> dict[str, Any]:
    """A caller's numbers, before they go into a request, where zero would mean the default."""
    for name, value in given.items():
        if value is not None:
            check_range(value, ranges[name])
    return {name: value for name, value in given.items() if value is not None}


def check_range(value: float, allowed: Range) -> None:
    if not allowed.least <= value <= allowed.most:
        raise UsageError(f"{allowed.flag} is {value:,}. Give {allowed.least:,} to {allowed.most:,}.")


def adapter_for(workspace: Path, embodiment: str) -> Adapter:
    known = adapters_of(workspace)
    if not known:
        raise ReplayError(
            f"{workspace} has no adapter, so it reaches only playback. Name one under [replay] in its backtrail.toml."
        )
    if embodiment in known or (not embodiment and len(known) == 1):
        return known[embodiment or next(iter(known))]
    problem = f"There is no adapter for {embodiment[:80]!r}" if embodiment else "There are several adapters"
    raise UsageError(f"{problem}. Give --embodiment one of {', '.join(sorted(known))}.")


def with_physics(adapter: Adapter, name: str, what: str) -> Policy:
    """The policy of that name, or else the adapter's first, if the resolver lets its fresh episodes reach physics."""
    try:
        policy = preflight.named_policy(adapter, name or adapter.policies[0].name)
    except BacktrailError as error:
        raise UsageError(str(error)) from None
    # A fresh episode has every topic, and a state of its own.
    topics = {place.topic for places in adapter.places.values() for place in places}
    fresh = replace(adapter, state=(Place(adapter.actions[0].topic, ""),))
    reach = preflight.reach(preflight.Facts(Identity(policy_version=policy.name), fresh, topics))
    if reach.tier < TIER_PHYSICS_REROLL:
        raise ReplayError(
            f"{what} needs physics, and this reaches only {tiers.name(reach.tier)}. {reach.why_not_higher}"
        )
    return policy


def finished(store: Store, kind: str, embodiment: str) -> Iterator[Job]:
    """Newest first, and without their results."""
    for row in rows.newest(store.database, None, kind=kind):
        if row.state == JOB_STATE_DONE and embodiment in ("", getattr(row.request, kind).embodiment):
            yield row


def stored(store: Store, kind: str, job_id: str, embodiment: str = "") -> Job:
    """With its result. Without an id, the newest."""
    if not job_id and not (job_id := next((row.id for row in finished(store, kind, embodiment)), "")):
        raise NotFoundError(f"The workspace has no finished {kind}. Run `backtrail {kind}`.")
    return of_kind(rows.find(store.database, job_id), kind)


def of_kind(row: Job, kind: str) -> Job:
    if row.result.WhichOneof("kind") != kind:
        raise NotFoundError(f"The job {row.id} is no finished {kind}. `backtrail jobs` lists them.")
    return row
