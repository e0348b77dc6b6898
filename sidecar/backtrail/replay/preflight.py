"""Which tier a decision can reach, and why not a higher one. Lists, badges and execution all ask here."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from backtrail.model import extras
from backtrail.model.errors import BacktrailError
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Identity, Reach, Validation
from backtrail.replay import hashes
from backtrail.replay.adapter import Adapter, Policy
from backtrail.replay.changes import Change, edits_of

_SEEN_BY_POLICY = {"observation", "command", "policy"}


@dataclass(frozen=True)
class Facts:
    """What is known of a decision without running anything."""

    identity: Identity
    adapter: Adapter | None
    topics: Collection[str] | str
    """Those that its recording or clip has, or else why neither can be read."""
    validation: Validation | None = None
    embodiments: Collection[str] = ()
    """Those that have an adapter."""


def reach(facts: Facts, changes: Sequence[Change] = ()) -> Reach:
    """Raises `UsageError` for a change that the adapter does not know."""
    adapter = facts.adapter
    if adapter is None:
        kind = (
            f"the robot type {facts.identity.embodiment!r}"
            if facts.identity.embodiment
            else "a robot with no `embodiment`"
        )
        way = "Name one under [replay] in backtrail.toml"
        if facts.embodiments:
            kind += f", only for {', '.join(map(repr, facts.embodiments))}"
            way += ", or set `embodiment` in robot.toml and attribute again"
        return _only(contract.TIER_PLAYBACK, f"There is no adapter for {kind}. {way}.")
    parts = {edit.part for change in changes for edit in edits_of(adapter, change, 1)}
    try:
        policy = recorded_policy(adapter, facts.identity)
        for change in changes:
            if change.HasField("policy"):
                _check_runs(named_policy(adapter, change.policy))
        _check_runs(policy)
        _check_topics(adapter, facts.topics)
    except BacktrailError as error:
        return _only(contract.TIER_PLAYBACK, str(error))
    if obstacle := _obstacle_to_physics(adapter, facts.topics):
        if parts <= _SEEN_BY_POLICY:
            return _only(contract.TIER_POLICY_ONLY, obstacle)
        return _only(
            contract.TIER_PLAYBACK, f"The policy never sees this change, so only physics can try it. {obstacle}"
        )
    validation = facts.validation
    if validation is None or validation.adapter_hash != hashes.adapter_hash(adapter, policy):
        return _only(contract.TIER_PHYSICS_REROLL, "The unchanged rerun has yet to be compared with the recording.")
    if not validation.matched:
        return _only(contract.TIER_PHYSICS_REROLL, validation.text)
    return Reach(tier=contract.TIER_PHYSICS_VALIDATED)


def recorded_policy(adapter: Adapter, identity: Identity) -> Policy:
    """By its hash where the recording gives one, else by its name, else the only one."""
    named = adapter.policy(identity.policy_version)
    if identity.model_hash:
        at_hand = [each for each in adapter.policies if each is named or each.source.path.is_file()]
        for policy in sorted(at_hand, key=lambda each: each is not named):
            if hashes.is_same_hash(identity.model_hash, hashes.policy_hash(policy)):
                return policy
        ours = f"; {named.name} there has {hashes.policy_hash(named)}" if named else ""
        raise BacktrailError(
            f"No policy of {adapter.path} has the recorded hash {identity.model_hash[:80]}{ours}. "
            "Add the file that was running, under [[policies]]."
        )
    if not identity.policy_version and len(adapter.policies) == 1:
        return adapter.policies[0]
    if not identity.policy_version:
        raise BacktrailError("The recording does not say which policy ran. Set policy_version in robot.toml.")
    return named_policy(adapter, identity.policy_version)


def named_policy(adapter: Adapter, name: str) -> Policy:
    if policy := adapter.policy(name):
        return policy
    raise BacktrailError(adapter.lacks_policy(name))


def _check_runs(policy: Policy) -> None:
    hashes.policy_hash(policy)
    if not policy.source.function:
        extras.require("An ONNX policy", "sim", {"onnxruntime": "onnxruntime"})


def _check_topics(adapter: Adapter, topics: Collection[str] | str) -> None:
    if isinstance(topics, str):
        raise BacktrailError(topics)
    streams = (*adapter.observations, *adapter.commands, *adapter.actions)
    if absent := [*dict.fromkeys(stream.topic for stream in streams if stream.topic not in topics)]:
        raise BacktrailError(
            f"The recording lacks {', '.join(absent)}. Record it, or mend the topics in {adapter.path}."
        )


def _obstacle_to_physics(adapter: Adapter, topics: Collection[str]) -> str:
    for key, path, what in (("model", adapter.model, "an MJCF file"), ("code", adapter.code, "a Python file")):
        if path is None:
            return f"{adapter.path} names no `{key}`. Add {what}."
        if not path.is_file():
            return f"{path}, the adapter's {key}, is not there. Copy it there, or mend the path."
    if not adapter.state:
        return f"{adapter.path} names no `state`. Say where the recording has the robot's positions and velocities."
    if absent := [place.topic for place in adapter.state if place.topic not in topics]:
        return f"The recording has no saved state on {absent[0]}. Record it at every decision."
    try:
        extras.require("Physics", "sim", {"mujoco": "mujoco"})
    except BacktrailError as error:
        return str(error)
    return ""


def _only(tier: contract.Tier, why: str) -> Reach:
    return Reach(tier=tier, why_not_higher=why)
