"""What only a hub does: taking robots' batches, and listing the robots."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from sqlalchemy.exc import DataError, IntegrityError

from backtrail.fleet import admitting, health
from backtrail.memory import hours, traits
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, BacktrailError, ConfigError, UsageError, WorkspaceError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.v1.hub_pb2 import (
    ListRobotsRequest,
    ListRobotsResponse,
    Robot,
    SyncRecord,
    SyncRequest,
    SyncResponse,
)
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.store import Store, carrying, receiving, senders, tallies
from backtrail.store.feed import MAX_PAGE, MAX_PAGE_BYTES
from backtrail.store.receiving import Arrival
from backtrail.store.scope import Scope
from backtrail.workbench import indexing
from backtrail.workbench.paths import StrPath, storable, workspace_folder

MAX_RECORDS = 1000
_ONE_PERIOD = hours.Calendar(period_ns=1 << 63)

_Numbered = Sequence[tuple[int, SyncRecord]]


class Intake:
    """What a hub's batches share: their turn at the store, and its failure, which is the owner's to hear of."""

    def __init__(self) -> None:
        self._turn, self._lacks_rows = threading.Lock(), False
        self.problems: list[str] = []

    @contextmanager
    def turn(self, *, has_rows: bool) -> Iterator[None]:
        # The database's own queue is not fair, and holds a connection for each that waits.
        with self._turn:
            try:
                yield
            except WorkspaceError as error:
                self._lacks_rows |= has_rows
                self.problems = [f"What robots send cannot be stored, and waits on them. {storable(error)}"]
                raise
            # A full disk may still have room for a robot's health.
            if has_rows or not self._lacks_rows:
                self._lacks_rows, self.problems = False, []


def check_settings(workspace: Path) -> None:
    if load_settings(workspace).hub.address:
        raise ConfigError(
            f"{workspace / FILE_NAME} names a hub's `address`, so this is a robot's workspace. "
            "Pass --workspace with a folder of the hub's own."
        )


def take(store: Store, request: SyncRequest, intake: Intake, caller: Caller) -> SyncResponse:
    """Whose the rows are is the caller's to say. Only the hub's owner may send anyone's."""
    now_ns, tenant, only_robot = time.time_ns(), caller.tenant, caller.robot_id
    _check(request, only_robot)
    ahead_ns = request.sent_ns - now_ns if 0 < request.sent_ns < admitting.LATEST_NS else 0
    name = only_robot or request.sender
    if request.receipt:
        with store.database.reading() as connection:
            known = senders.holder(connection, tenant, request.receipt)
        if known is None:
            return SyncResponse()
        # `sync` on a robot's workspace is still that robot.
        name = name if request.HasField("health") else only_robot or known.name
    arrival = Arrival(name, now_ns, ahead_ns, only_robot)
    records = _admitted(request.records, arrival, tenant)
    with intake.turn(has_rows=bool(records)):
        try:
            response = _commit(store, request, records, arrival, tenant)
        except Exception as error:
            if not (records and _is_poison(error)):
                raise
            _merge_singly(store, records, arrival)
            response = _commit(store, request, [], arrival, tenant)
    for index, problem in sorted(arrival.problems.items()):
        response.refused.add(index=index, problem=problem)
    return response


def _check(request: SyncRequest, only_robot: str) -> None:
    if not (request.sender and admitting.is_name(request.sender) and admitting.is_name(request.tenant_id)):
        raise UsageError(f"A sender needs a name: one line of up to {admitting.MAX_NAME_BYTES} bytes. Set robot_id.")
    if len(request.records) > MAX_RECORDS:
        raise UsageError(f"A batch may hold at most {MAX_RECORDS:,} records. Split it.")
    if request.health.ByteSize() > health.MAX_BYTES:
        raise UsageError(f"A robot's health may take at most {health.MAX_BYTES >> 10} KiB. Send less.")
    if only_robot and request.HasField("health") and request.sender != only_robot:
        raise AccessError(f"This token is for the robot {only_robot}, and not {request.sender}. Give it its own.")


def _admitted(records: Sequence[SyncRecord], arrival: Arrival, tenant: str | None) -> _Numbered:
    """Of two records of one incident, the later stays."""
    admitted: dict[object, tuple[int, SyncRecord]] = {}
    for index, record in enumerate(records):
        if fault := admitting.admit(record, arrival.sender, tenant, arrival.only_robot) or _unreadable(record):
            arrival.problems[index] = fault
        else:
            admitted[(record.tenant_id, record.incident.id) if record.incident.id else index] = index, record
    return list(admitted.values())


def _unreadable(record: SyncRecord) -> str:
    """The index takes rows in order, so one that it could not read would stop it for the whole fleet."""
    try:
        if record.HasField("incident"):
            traits.describe(carrying.bare(record.incident))
    except Exception:
        return "holds values that no engine gives"
    return ""


def _commit(
    store: Store, request: SyncRequest, records: _Numbered, arrival: Arrival, tenant: str | None
) -> SyncResponse:
    """The rows and their receipt are one transaction, so a backup has both or neither."""
    own_tenant = request.tenant_id if tenant is None else tenant
    with store.database.writing() as connection:
        if not request.receipt:
            sender = senders.enrol(connection, own_tenant, arrival.sender, arrival.now_ns)
        elif holder := senders.holder(connection, tenant, request.receipt):
            sender = holder
        else:
            return SyncResponse()
        if records:
            receiving.merge(connection, records, arrival)
        response = SyncResponse(receipt=request.receipt)
        if request.records or not request.receipt:
            sender = sender.with_next_receipt(request.receipt)
            response.receipt = sender.receipt
        if request.HasField("health"):
            sender = replace(sender, tenant=own_tenant, name=arrival.sender, health=request.health.SerializeToString())
            sender = replace(sender, last_ns=arrival.now_ns, ahead_ns=arrival.ahead_ns)
        elif sender.health is None:
            sender = replace(sender, last_ns=arrival.now_ns)
        senders.save(connection, sender)
        if request.HasField("health"):
            others = (each for each in senders.robots(connection, sender.name) if each.tenant == own_tenant)
            response.problems.extend(health.robot(list(others), arrival.now_ns).problems)
    return response


def _merge_singly(store: Store, records: _Numbered, arrival: Arrival) -> None:
    for index, record in records:
        try:
            with store.database.writing() as connection:
                receiving.merge(connection, [(index, record)], arrival)
        except Exception as error:
            if not _is_poison(error):
                raise
            logging.getLogger(__name__).exception("A record from %s was refused", arrival.sender)
            arrival.problems[index] = "could not be stored, and the hub's log says why"


def _is_poison(error: Exception) -> bool:
    """Whether a row caused it. A store that is down, full or busy must never cost a row."""
    if isinstance(error, WorkspaceError):
        return isinstance(error.__cause__, DataError | IntegrityError)
    return not isinstance(error, BacktrailError | MemoryError | OSError)


def list_robots(store: Store, request: ListRobotsRequest) -> ListRobotsResponse:
    name, is_given, tenant = request.page_token.partition("\n")
    if request.page_token and not is_given:
        raise UsageError("The page token is not one that a hub gave. Pass `next_page_token` on unchanged.")
    with store.database.reading() as connection:
        found = senders.robots(connection, request.robot_id, (name, tenant) if is_given else None)
    response, room, now_ns = ListRobotsResponse(), MAX_PAGE_BYTES, time.time_ns()
    for _, same in groupby(found, lambda each: (each.name, each.tenant)):
        robot = health.robot(list(same), now_ns)
        room -= robot.ByteSize()
        if len(response.robots) == MAX_PAGE or room < 0:
            response.next_page_token = f"{response.robots[-1].robot_id}\n{response.robots[-1].tenant_id}"
            break
        response.robots.append(robot)
    _add_hours(store, response.robots, request.robot_id)
    return response


def _add_hours(store: Store, found: Sequence[Robot], robot_id: str) -> None:
    if by_key := {(robot.tenant_id, robot.robot_id): robot for robot in found}:
        with indexing.history(store) as connection:
            for key, spans in groupby(tallies.spans(connection, Scope(robot_id=robot_id)), lambda span: span[:2]):
                if robot := by_key.get(tuple(key)):
                    robot.hours = sum(hours.running(spans, (0, 0), _ONE_PERIOD).hours.values())


def robots(robot_id: str = "", *, workspace: StrPath | None = None) -> list[Robot]:
    """Those that send to the hub whose workspace this is, by id."""
    with Store.open(workspace_folder(workspace), create=False) as store:
        found = _robots(store, robot_id)
        _add_hours(store, found, robot_id)
        return found


def describe(store: Store, status: GetStatusResponse) -> None:
    """A hub has no ring, and is not well while its fleet is not."""
    status.ClearField("ring")
    try:
        status.problems.extend(health.of_fleet(_robots(store), time.time_ns()))
    except BacktrailError as error:
        status.problems.append(storable(error))


def _robots(store: Store, robot_id: str = "") -> list[Robot]:
    with store.database.reading() as connection:
        found = groupby(senders.robots(connection, robot_id), lambda each: (each.name, each.tenant))
        return [health.robot(list(same), time.time_ns()) for _, same in found]
