"""How a replay result was obtained, in the words that every surface uses."""

from backtrail.model.v1.incident_pb2 import (
    REPAIR_EFFECT_REMOVES_FAILURE,
    REPAIR_EFFECT_STILL_FAILS,
    TIER_PHYSICS_REROLL,
    TIER_PHYSICS_VALIDATED,
    TIER_PLAYBACK,
    TIER_POLICY_ONLY,
    Incident,
    Repair,
    Tier,
)

MEANINGS: dict[int, str] = {
    TIER_PLAYBACK: "the recording, as it was",
    TIER_POLICY_ONLY: "what the policy would have chosen",
    TIER_PHYSICS_REROLL: "the change ran in closed-loop MuJoCo",
    TIER_PHYSICS_VALIDATED: "the change ran in closed-loop MuJoCo, and the unchanged rerun matched the recording",
}


def name(tier: int) -> str:
    """Such as `policy_only`. A tier of a later release is not guessed at."""
    return Tier.Name(tier).removeprefix("TIER_").lower() if tier in MEANINGS else "no tier"


def explained(tier: int) -> str:
    return f"{name(tier)} ({MEANINGS[tier]})" if tier in MEANINGS else name(tier)


def badge(incident: Incident) -> str:
    """For a list. A tier alone would read as if the lead beside it were proved. Empty when there is only playback."""
    if not incident.HasField("proof"):
        return f"can reach {name(incident.reach.tier)}" if incident.reach.tier > TIER_PLAYBACK else ""
    is_proved = bool(incident.bindings) and is_clear(incident.bindings[0].repair)
    return f"{'proved' if is_proved else 'nothing proved'} at {name(incident.proof.tier)}"


def finding(repair: Repair) -> str:
    """Beside one lead. A narrow repair is inconclusive, as is any at policy_only."""
    if repair.tier not in MEANINGS:
        return "not replayed"
    otherwise = "changes nothing" if repair.effect == REPAIR_EFFECT_STILL_FAILS else "inconclusive"
    return f"{'proved' if is_clear(repair) else otherwise} at {name(repair.tier)}"


def is_clear(repair: Repair) -> bool:
    return repair.effect == REPAIR_EFFECT_REMOVES_FAILURE and not repair.narrow


def earned(incident: Incident) -> int:
    return incident.proof.tier or TIER_PLAYBACK
