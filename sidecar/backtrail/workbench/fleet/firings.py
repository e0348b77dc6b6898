"""A hub's side of a group: it keeps what each robot says, and tells each what the others have fired."""

from __future__ import annotations

import math
import re
import time

from sqlalchemy import Connection

from backtrail.fleet import admitting
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, UsageError
from backtrail.model.group_settings import MOST_PER_HOUR
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest, ExchangeFiringsResponse, GroupMember
from backtrail.model.wording import one_line
from backtrail.store import Store, groups

MAX_PARTS = 100
REMEMBERED_NS = 600 * 10**9
_HOUR_NS = 3600 * 10**9
_UNIX_AT_ZERO_NS = time.time_ns() - time.monotonic_ns()


def hub_time_ns() -> int:
    """It takes no step, since robots place each other's firings by it."""
    return _UNIX_AT_ZERO_NS + time.monotonic_ns()


def exchange(store: Store, caller: Caller, request: ExchangeFiringsRequest) -> ExchangeFiringsResponse:
    _check(request, caller)
    tenant = request.tenant_id if caller.tenant is None else caller.tenant
    if request.parts:
        with store.database.writing() as connection:
            for part in request.parts:
                part.robot_id, part.problem = request.robot_id, one_line(part.problem, 500)
                if _is_taken(connection, tenant, request.group, part):
                    groups.add(connection, tenant, request.group, part)
    with store.database.reading() as connection:
        since_ns = hub_time_ns() - REMEMBERED_NS
        fired = groups.unanswered(connection, tenant, request.group, request.robot_id, since_ns, MAX_PARTS)
    return ExchangeFiringsResponse(firings=fired, hub_time_ns=hub_time_ns())


def _is_taken(connection: Connection, tenant: str, group: str, part: GroupMember) -> bool:
    known = groups.firing(connection, tenant, part.fired_id)
    if not groups.has_fired(part):
        if known:
            part.hub_time_ns, part.kind = known[1].hub_time_ns, known[1].kind
        return bool(known and known[0] == group)
    now_ns = hub_time_ns()
    # One from the future would be offered for ever.
    if known or part.hub_time_ns > now_ns + REMEMBERED_NS:
        return False
    return groups.count_fired(connection, tenant, group, part.robot_id, now_ns - _HOUR_NS) < MOST_PER_HOUR


def _check(request: ExchangeFiringsRequest, caller: Caller) -> None:
    names = [request.group, request.robot_id, request.tenant_id]
    names += [name for part in request.parts for name in (part.shared_frame, part.kind)]
    if not (request.group and request.robot_id and all(map(admitting.is_name, names))):
        raise UsageError(f"A group and a robot need names: each one line of up to {admitting.MAX_NAME_BYTES} bytes.")
    if caller.robot_id not in ("", request.robot_id):
        raise AccessError(f"This token is for the robot {caller.robot_id}, not {request.robot_id}. Give it its own.")
    if len(request.parts) > MAX_PARTS:
        raise UsageError(f"A call may hold at most {MAX_PARTS} parts. Split it.")
    for part in request.parts:
        times = (part.time_ns, part.hub_time_ns, part.uncertainty_ns, part.heard_after_ns)
        if not re.fullmatch("[0-9a-f]{20} ([0-9a-f]{20})?", f"{part.fired_id} {part.incident_id}"):
            raise UsageError("A part names incidents by their whole ids.")
        if not (all(0 <= each < admitting.LATEST_NS for each in times) and math.isfinite(part.clock_rate)):
            raise UsageError("A part's times must be from 0 to the year 2115, and its clock's rate a number.")
