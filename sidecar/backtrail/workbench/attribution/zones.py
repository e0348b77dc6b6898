"""The time zone in which an incident's times are shown."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, tzinfo

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.wording import is_date


def zone_named(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    from backtrail.recordings.dates import parse_zone

    try:
        return parse_zone(name).rules
    except ValueError as error:
        raise UsageError(f"Cannot read --tz: {error}.") from None


def localize(incidents: Iterable[Incident], zone: tzinfo | None) -> None:
    """The offset is kept and not the zone's name, so that a reader needs no table of zones."""
    for incident in incidents if zone else ():
        if is_date(incident.outcome.time_ns):
            offset = datetime.fromtimestamp(incident.outcome.time_ns // 10**9, zone).utcoffset()
            incident.utc_offset_s = round(offset.total_seconds()) if offset else 0
