"""What no incident from another workspace may have."""

from __future__ import annotations

import re

from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.wording import size

MAX_INCIDENT_BYTES = 3 << 20
ID = re.compile("[0-9a-f]{20}")
_ENGINES = (contract.STATUS_TRUSTED, contract.STATUS_NEEDS_REVIEW, contract.STATUS_UNATTRIBUTED)
_VERDICTS = (contract.STATUS_CONFIRMED, contract.STATUS_EXCLUDED)


def of_incident(incident: contract.Incident) -> str:
    """The end of a sentence, or nothing for a sound one."""
    if not (ID.fullmatch(incident.id) and incident.origin.fingerprint.isprintable()):
        return "is an incident with no id"
    # A status of confirmed can only come from a review.
    if incident.engine_status not in _ENGINES or any(review.verdict not in _VERDICTS for review in incident.reviews):
        return f"({incident.id}) has a status that no engine or review gives"
    if abs(incident.utc_offset_s) > 86_400:
        return f"({incident.id}) has a time zone that does not exist"
    if incident.ByteSize() > MAX_INCIDENT_BYTES:
        return f"({incident.id}) is over the limit of {size(MAX_INCIDENT_BYTES)}"
    return ""
