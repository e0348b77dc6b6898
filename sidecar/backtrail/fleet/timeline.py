"""The clips of one event on one timeline, which is the clock of the robot that fired."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.v1.group_pb2 import GroupMember
from backtrail.model.v1.incident_pb2 import Incident

_SECOND_NS = 10**9
LATE_NS = 5 * _SECOND_NS


@dataclass
class Side:
    """One robot's."""

    part: GroupMember
    prefix: str
    ahead_ns: int
    """Of its clock, over that of the robot that fired."""
    uncertainty_ns: int
    trouble: str
    """Why there is no clip."""
    incident: Incident | None = None
    clip: Path | None = None
    config_text: str = ""


def sides(members: Sequence[GroupMember]) -> list[Side]:
    """The first of `members` fired."""
    fired, found = members[0], list[Side]()
    for part in members:
        plain = prefix = re.sub(r"[^\w-]+", "_", part.robot_id, flags=re.ASCII)[:64]
        while any(side.prefix == prefix for side in found):
            prefix = f"{plain}-{len(found) + 1}" if prefix == plain else f"{prefix}_"
        uncertainty_ns = 0 if part is fired else part.uncertainty_ns + fired.uncertainty_ns
        found.append(Side(part, prefix, part.time_ns - fired.time_ns, uncertainty_ns, part.problem))
    return found


def clock_words(side: Side, fired: Side) -> str:
    if side is fired:
        words = "It fired, and the timeline is its clock."
    else:
        way = "behind" if side.ahead_ns < 0 else "ahead of"
        # Rounded up, so that it never claims more than was measured.
        offset, doubt_ms = abs(side.ahead_ns) / _SECOND_NS, -(-side.uncertainty_ns // 10**6)
        words = f"Its clock was {offset:,.3f} s {way} {fired.part.robot_id}'s, ± {doubt_ms:,} ms."
    if side.part.HasField("clock_rate"):
        words += f" It ran at {side.part.clock_rate:g} times the wall's speed, so the offset holds only at the firing."
    return words


def remarks(side: Side, fired: Side) -> Iterator[str]:
    """How it is placed, and what is missing from it."""
    if side.part.incident_id:
        yield clock_words(side, fired)
    if side.part.heard_after_ns > LATE_NS:
        yield f"It heard {side.part.heard_after_ns / _SECOND_NS:,.0f} s late."
    if side.trouble:
        yield f"It has no clip here. {side.trouble}"
    elif side.incident:
        own, asked = side.incident.clip, fired.incident and fired.incident.clip
        if asked and (short_ns := own.start_ns - side.ahead_ns - asked.start_ns) > _SECOND_NS:
            yield f"Its clip starts {short_ns / _SECOND_NS:,.1f} s after {fired.part.robot_id}'s."
        if asked and (short_ns := asked.end_ns - own.end_ns + side.ahead_ns) > _SECOND_NS:
            yield f"Its clip ends {short_ns / _SECOND_NS:,.1f} s before {fired.part.robot_id}'s."
        yield from own.missing
