"""How the demo's simulated incidents are told from a user's own."""

from backtrail.model.v1.incident_pb2 import Incident

TENANT = "demo"
_END_NS = 1_772_496_000 * 10**9  # 2026-03-03 00:00 UTC


def is_bundled(incident: Incident) -> bool:
    """The time counts too, so that a user who keeps the tenant in a copy of the config is still alerted."""
    return incident.identity.tenant_id == TENANT and incident.outcome.time_ns < _END_NS
