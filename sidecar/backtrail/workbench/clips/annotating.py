"""An incident as messages on the viewer topics. The core makes them, so they are the same live and in a clip."""

from __future__ import annotations

from backtrail import _core
from backtrail.memory.account import summary
from backtrail.model.v1.incident_pb2 import Incident

# The plot's lines return to zero this long after the outcome.
_AFTER_NS = 10**8


def annotate(incident: Incident, base_frame: str | None = None) -> list[tuple[str, int, bytes]]:
    """Each one's topic, time and data. With the robot's frame, they include markers."""
    outcome_ns = incident.outcome.time_ns
    start_ns = min([outcome_ns - incident.window_ns, *(lead.time_ns for lead in incident.bindings)])
    return _core.annotate(incident.SerializeToString(), summary(incident), start_ns, outcome_ns + _AFTER_NS, base_frame)
