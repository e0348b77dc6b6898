"""What the index keeps of an incident. This runs for each one stored, so it reads no excerpt."""

from __future__ import annotations

import math
import zlib

from backtrail.memory import patterns, wording
from backtrail.model.kinds import SAVES
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store.indexing import Traits

_SURE = (contract.STATUS_TRUSTED, contract.STATUS_CONFIRMED)
# Metres. Further than any map reaches, and small enough to square.
_FURTHEST = 1e8


def left_out(incident: Incident) -> str:
    """Why it is not counted as a failure. Empty when it is."""
    if incident.linked_to:
        return "linked"
    if incident.status == contract.STATUS_EXCLUDED:
        return "excluded"
    if incident.outcome.kind in SAVES:
        return incident.outcome.kind
    return "suggested" if incident.outcome.suggested and incident.status != contract.STATUS_CONFIRMED else ""


def describe(incident: Incident) -> Traits:
    cause, prefix = patterns.cause_of(incident), patterns.namespace(incident)
    departed = {patterns.bare(link.topic, prefix) for link in incident.chain if link.part != contract.PART_DECOY}
    return Traits(
        pattern=patterns.id_of(incident, cause, prefix),
        left_out=left_out(incident),
        topic=patterns.bare(patterns.suspect_of(incident).topic, prefix),
        course=zlib.crc32(" ".join([incident.outcome.kind, *sorted(departed)]).encode()),
        is_trusted=incident.status in _SURE,
        frame=_frame(incident),
        words=wording.of_incident(incident, cause),
    )


def _frame(incident: Incident) -> str | None:
    position = incident.position
    if not incident.HasField("position") or not math.hypot(position.x, position.y, position.z) < _FURTHEST:
        return None
    frame = position.frame.lstrip("/")
    # Odometry and a local frame start wherever the robot was switched on, so they hold for one run alone.
    is_per_run = any(word in frame.lower() for word in ("odom", "local"))
    return f"{frame}\n{incident.origin.fingerprint}" if is_per_run else frame
