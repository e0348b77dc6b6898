"""Takes what guests stream to a hub, within their allowances."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, UnavailableError, UsageError
from backtrail.model.v1.service_pb2 import GuestPushRequest, GuestPushResponse, PushRequest, PushResponse
from backtrail.model.v1.token_pb2 import Token
from backtrail.model.wording import count, size
from backtrail.store import Store
from backtrail.store import tokens as stored
from backtrail.store.tokens import KnownRobot
from backtrail.workbench.access import allowances, guest_configs, tokens
from backtrail.workbench.access.gatekeeper import Gatekeeper
from backtrail.workbench.access.guest_robot import GuestRobot
from backtrail.workbench.kept import homes
from backtrail.workbench.kept.recovering import CLIPS
from backtrail.workbench.live.dashcam import MAX_OUTCOMES_A_BATCH

MAX_CORES = 32
MAX_BATCH = 5_000
MAX_OUTCOMES = 2_000
"""Incidents and successes that one guest may have stored."""
MAX_CLIP_BYTES = 500_000_000
BATCHES_PER_S = 50
_INCIDENT_BYTES = 512 << 10


class _Guest:
    """One token's batches take turns."""

    def __init__(self) -> None:
        self.turn, self.due = threading.Lock(), 0.0
        self.has_stored = True
        self.fullness = ""


class Guests:
    """Threads may share it."""

    def __init__(self, store: Store, workspace: Path, gatekeeper: Gatekeeper, on_stored: Callable[[], None]) -> None:
        self._store, self._workspace, self._gatekeeper, self._on_stored = store, workspace, gatekeeper, on_stored
        self._lock, self._is_stopping = threading.Lock(), False
        self._guests: dict[Caller, _Guest] = {}
        self._cores: dict[tuple[Caller, str], GuestRobot] = {}

    def stop(self) -> None:
        with self._lock:
            self._is_stopping = True
        for core in self._cores.values():
            core.end()
        for core in self._cores.values():
            core.stop()

    def push(self, caller: Caller, request: GuestPushRequest) -> GuestPushResponse:
        """With no robot, it only gives the incidents."""
        if caller.role != "guest" or caller.tenant is None:
            raise AccessError("Only a guest streams to a hub. `backtrail token create --role guest` makes a token.")
        _check(request)
        store, guest = self._store.of_tenant(caller.tenant), self._guests.setdefault(caller, _Guest())
        with guest.turn:
            guest.due = max(guest.due, time.monotonic() - 1) + 1 / BATCHES_PER_S
            time.sleep(max(0.0, guest.due - time.monotonic()))
            response = GuestPushResponse(cursor=store.cursor(request.cursor, from_start=True))
            token = next(iter(stored.read(store.database, [caller.token_id])), None)
            if token is None or tokens.ending(token):
                raise AccessError(tokens.ending(token))
            if request.robot_id:
                response.ack.CopyFrom(self._take(caller, guest, store, token, request))
        response.left.CopyFrom(allowances.left(token))
        _add_incidents(store, response)
        return response

    def _take(
        self, caller: Caller, guest: _Guest, store: Store, token: Token, request: GuestPushRequest
    ) -> PushResponse:
        """`token` is left as it now stands."""
        batch, given, robot_id = request.batch, allowances.items(request.batch), request.robot_id
        known = stored.known_robot(store.database, token.tenant_id, robot_id)
        if known is None and not allowances.left(token).robots:
            raise AccessError(f"This token is for {count(token.allowed.robots, 'robot')}. Use an id that it has used.")
        if known is None and not request.HasField("config"):
            raise UsageError(f"The hub has no robot.toml for {robot_id}. Send its text as `config`.")
        if guest.has_stored:
            guest.has_stored, guest.fullness = False, self._fullness(store, token)
        if _is_repeated(batch, known):
            ack = PushResponse(sequence=batch.sequence, duplicate=True)
        elif guest.fullness or allowances.is_spent(token):
            ack = PushResponse(sequence=batch.sequence, dropped=given)
        else:
            text = known.config if known and not request.HasField("config") else request.config
            core, notes = self._core(caller, guest, store, robot_id, text)
            is_numbered = batch.sender_id and batch.sequence
            last = (batch.sender_id, batch.sequence) if is_numbered or not known else known[1:]
            now = KnownRobot(text, *last)

            def spend(current: Token) -> None:
                current.used.robots += known is None
                allowances.spend(current, batch)

            ack = core.push(
                batch, lambda: token.CopyFrom(stored.charge(store.database, token.id, robot_id, now, spend))
            )
            ack.dropped += given - allowances.items(batch)
            ack.problems.extend([*notes, *core.new_problems()])
        if reason := guest.fullness or (allowances.is_spent(token) and _spent(token)):
            ack.problems.append(f"{reason} The rest is dropped. Ask the hub's owner for a new token.")
            # Or else their rules would take what the hub drops for the robots' own silence.
            for (owner, _), core in list(self._cores.items()):
                if owner == caller:
                    core.end()
        return ack

    def _core(
        self, caller: Caller, guest: _Guest, store: Store, robot_id: str, text: str
    ) -> tuple[GuestRobot, list[str]]:
        key, tenant = (caller, robot_id), store.tenant or ""
        running = self._cores.get(key)
        if running and running.text == text and not running.is_ending:
            return running, []
        robot, notes = guest_configs.confined(text, tenant, robot_id)
        if running:
            running.stop()

        def on_stored() -> None:
            guest.has_stored = True
            self._on_stored()

        with self._lock:
            if self._is_stopping:
                raise UnavailableError("The hub is stopping. Try again once it is back.")
            self._cores = {key: core for key, core in self._cores.items() if not core.has_stopped}
            if len(self._cores) >= MAX_CORES:
                raise UnavailableError(f"The hub runs {MAX_CORES} guests' robots, which is its limit. Try again later.")
            home = homes.home(self._workspace, tenant)
            core = self._cores[key] = GuestRobot(robot, text, caller, store, home, self._gatekeeper, on_stored)
        return core, notes

    def _fullness(self, store: Store, token: Token) -> str:
        """A few bytes can cause an incident, and a clip holds its window again for each."""
        if stored.outcomes(store.database, token.tenant_id) >= MAX_OUTCOMES:
            return f"A guest may have {MAX_OUTCOMES:,} incidents and successes."
        taken = 0
        with suppress(OSError), os.scandir(homes.home(self._workspace, token.tenant_id) / CLIPS) as entries:
            for entry in entries:
                with suppress(OSError):
                    taken += entry.stat().st_size
        return f"A guest may have {size(MAX_CLIP_BYTES)} of clips." if taken >= MAX_CLIP_BYTES else ""


def _check(request: GuestPushRequest) -> None:
    batch = request.batch
    is_poll = not (request.robot_id or request.HasField("config") or batch.ByteSize())
    if not is_poll and not re.fullmatch(r"[\w.:/-]{1,64}", request.robot_id):
        raise UsageError(f"{request.robot_id[:70]!r} is no robot_id. Give up to 64 letters, digits and . _ : / -.")
    if allowances.items(batch) > MAX_BATCH or len(batch.outcomes) > MAX_OUTCOMES_A_BATCH:
        raise UsageError(
            f"A batch may hold {MAX_BATCH:,} messages, {MAX_OUTCOMES_A_BATCH:,} of them outcomes. Split it."
        )
    if len(batch.sender_id) > 200 or not batch.sender_id.isprintable() or batch.sequence >= 1 << 63:
        raise UsageError("Give a sender_id of up to 200 printable characters, and a sequence that rises from 1.")


def _is_repeated(batch: PushRequest, known: KnownRobot | None) -> bool:
    return bool(
        known and batch.sender_id and batch.sender_id == known.sender_id and 0 < batch.sequence <= known.sequence
    )


def _spent(token: Token) -> str:
    budget = size(token.allowed.bytes) if allowances.left(token).messages else count(token.allowed.messages, "message")
    return f"The token's budget of {budget} is spent."


def _add_incidents(store: Store, response: GuestPushResponse) -> None:
    now, room = store.cursor(), _INCIDENT_BYTES
    changes = store.changes(response.cursor)
    for change in changes:
        if room < 0:
            break
        response.cursor, room = change.cursor, room - change.ByteSize()
        if not change.withdrawn:
            response.incidents.append(change.incident)
    if not changes:
        response.cursor = now
