"""How a replay result was obtained, in the words that every surface uses."""

from backtrail.model.v1.incident_pb2 import (
    TIER_PHYSICS_REROLL,
    TIER_PHYSICS_VALIDATED,
    TIER_PLAYBACK,
    TIER_POLICY_ONLY,
    Incident,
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


def earned(incident: Incident) -> int:
    return incident.proof.tier or TIER_PLAYBACK
