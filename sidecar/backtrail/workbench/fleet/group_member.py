"""A robot in a group. It tells the hub what it fires, asks what the others have, and decides whether to save."""

from __future__ import annotations

import logging
import math
import random
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from backtrail.fleet.clocks import Estimate, HubClock, RobotClock
from backtrail.model.errors import BacktrailError, ConfigError, UnavailableError, UsageError
from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.settings import FILE_NAME, Settings, load_settings
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest, GroupMember
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.wording import kind_word, one_line
from backtrail.store import Store, groups
from backtrail.workbench.fleet.firings import MAX_PARTS, REMEMBERED_NS
from backtrail.workbench.fleet.syncing import Dial, Line
from backtrail.workbench.fleet.uplink import LAST_WORD_S
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.live.dashcam import Dashcam
from backtrail.workbench.live.relaying import Relay
from backtrail.workbench.paths import storable

ASK_EVERY_S, READ_CLOCK_EVERY_S, SETTINGS_EVERY_S = 1.0, 0.2, 30.0
# While the hub is away. It is short, because the window is leaving the ring.
RETRY_S = 5.0
SAME_MOMENT_NS = 2 * 10**9
_HOUR_S = 3600


class Member:
    def __init__(self, store: Store, workspace: Path, robot: Robot, dashcam: Dashcam) -> None:
        self._store, self._workspace, self._dashcam = store, workspace, dashcam
        self._robot_id, self._tenant = robot.parsed.robot_id, robot.parsed.tenant_id
        self._settings, self._read_at, self._cursor, self._joined_at = Settings(), -math.inf, "", ""
        self._hub_clock, self._clock = HubClock(), RobotClock(round(REMEMBERED_NS / 1e9 / READ_CLOCK_EVERY_S))
        self._stopping, self._joined, self._threads = threading.Event(), threading.Event(), list[threading.Thread]()
        self._line: Line | None = None
        # The latest incidents of this run, and those that the group has yet to hear of.
        self._own: dict[str, Incident] = {}
        self._untold: deque[tuple[Incident, float]] = deque(maxlen=MAX_PARTS)
        self._unsent: list[GroupMember] = []
        self._fired_at, self._saved_at = deque[float](), deque[float]()
        self._held_back = ""
        self.problems: list[str] = []

    def start(self, dial: Dial) -> None:
        self._dial = dial
        for name, run in (("group", self._run), ("group-clock", self._keep_reading_clock)):
            self._threads.append(threading.Thread(target=run, name=name, daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopping.set()
        self._joined.set()
        if line := self._line:
            line.close()
        for thread in self._threads:
            thread.join(LAST_WORD_S)

    def _keep_reading_clock(self) -> None:
        """In a thread of its own, as the readings matter most while a call to the hub hangs."""
        self._joined.wait()
        if not self._stopping.is_set():
            with self._dashcam.relay() as relay:
                self._read_clock(relay)

    def _read_clock(self, relay: Relay) -> None:
        last_ns, jumps = 0, None
        while not self._stopping.wait(READ_CLOCK_EVERY_S):
            before_ns, robot_ns, after_ns = time.monotonic_ns(), self._dashcam.clock_ns(), time.monotonic_ns()
            # Until its first message the core goes by the wall. A step back is a jump, or a pause that has ended.
            if jumps is None or robot_ns < last_ns:
                counters = self._dashcam.status().counters
                if counters.clock_jumps != jumps:
                    self._clock.forget()
                    jumps, last_ns = counters.clock_jumps if counters.messages else None, 0
                    continue
            self._clock.see((before_ns + after_ns) // 2, robot_ns, robot_ns - relay.take().time_ns)
            last_ns = robot_ns

    def _run(self) -> None:
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            try:
                pause_s = self._take_turn()
                self.problems = [self._held_back] if self._held_back and self._settings.group else []
            except Exception as error:  # Whatever it is, this thread must outlive it, and status must say so.
                if not (isinstance(error, BacktrailError) or self._stopping.is_set()):
                    logging.getLogger(__name__).exception("Listening to the group failed")
                self.problems = [f"This robot does not hear its group, nor the group it. {storable(error)}"]
                self.problems *= self._joined.is_set()
                self._hang_up()
                pause_s = random.uniform(ASK_EVERY_S, RETRY_S)
        self._hang_up()

    def _hang_up(self) -> None:
        line, self._line = self._line, None
        if line:
            line.close()

    def _take_turn(self) -> float:
        """Returns the pause before the next."""
        if time.monotonic() - self._read_at >= SETTINGS_EVERY_S:
            self._read_settings()
        if not (group := self._settings.group):
            return SETTINGS_EVERY_S
        if not (self._settings.hub.address and self._robot_id):
            raise ConfigError(f"A group needs `address` under [hub] in {FILE_NAME}, and robot_id in robot.toml.")
        self._notice_own()
        self._line = self._line or self._dial(self._settings.hub)
        parts = self._unsent[:MAX_PARTS]
        request = ExchangeFiringsRequest(group=group.name, robot_id=self._robot_id, tenant_id=self._tenant, parts=parts)
        asked_ns = time.monotonic_ns()
        response = self._line.exchange_firings(request)
        self._hub_clock.see(asked_ns, response.hub_time_ns, time.monotonic_ns())
        del self._unsent[: len(parts)]
        self._notice_own()
        self._tell_own()
        for fired in () if self._unsent and len(parts) == MAX_PARTS else response.firings[:MAX_PARTS]:
            if part := self._answer(fired):
                self._keep(part)
        return READ_CLOCK_EVERY_S / 2 if self._unsent else ASK_EVERY_S

    def _read_settings(self) -> None:
        old, new = self._settings, load_settings(self._workspace)
        if new.group and (not old.group or old.group.name != new.group.name):
            # The hub may not have had the last of these before the sidecar stopped.
            self._unsent = groups.latest(self._store.database, new.group.name, MAX_PARTS // 2)
            self._cursor = self._joined_at = self._store.cursor()
            self._joined.set()
        if new.hub != old.hub or not new.group:
            self._hang_up()
        self._settings, self._read_at = new, time.monotonic()

    def _notice_own(self) -> None:
        while changes := self._store.changes(self._cursor):
            for change in changes:
                incident = change.incident
                if self._dashcam.has_found(incident) and self._store.is_added_since(incident, self._joined_at):
                    first = self._own.get(incident.linked_to)
                    is_told = incident.id in self._own or (first and incident.outcome.time_ns <= first.clip.end_ns)
                    self._remember(incident)
                    # A group's save sets off no other.
                    if not (is_told or incident.outcome.kind == GROUP_SAVE):
                        self._untold.append((incident, time.monotonic()))
            self._cursor = changes[-1].cursor

    def _remember(self, incident: Incident) -> None:
        self._own[incident.id] = incident
        if len(self._own) > 10 * MAX_PARTS:
            del self._own[next(iter(self._own))]

    def _tell_own(self) -> None:
        for _ in range(len(self._untold)):
            incident, noticed_at = self._untold.popleft()
            steady_ns = self._clock.when(incident.outcome.time_ns)
            if steady_ns is None or not (read := self._clock.at(steady_ns)):
                if time.monotonic() - noticed_at < RETRY_S:
                    self._untold.append((incident, noticed_at))
                else:
                    self._held_back = f"The group was not told of {incident.id}: its time could not be placed."
            elif not self._has_room(self._fired_at):
                self._held_back = f"The group was not told of {incident.id}. {self._limit()}"
            else:
                on_hub, part = self._hub_clock.on_hub(steady_ns), self._part(incident.id, read)
                part.incident_id, part.time_ns = incident.id, incident.outcome.time_ns
                part.hub_time_ns, part.kind = on_hub.time_ns, one_line(incident.outcome.kind, 60)
                part.uncertainty_ns += on_hub.uncertainty_ns + abs(read.time_ns - part.time_ns)
                self._keep(part)

    def _answer(self, fired: GroupMember) -> GroupMember | None:
        """None while the moment is not yet among the readings of its clock."""
        moment = self._hub_clock.from_hub(fired.hub_time_ns)
        late_ns = time.monotonic_ns() - moment.time_ns
        read = self._clock.at(moment.time_ns, moment.uncertainty_ns)
        if not read and late_ns < 10 * READ_CLOCK_EVERY_S * 1e9:
            return None
        part = self._part(fired.fired_id, read or Estimate(0, 0))
        part.hub_time_ns, part.heard_after_ns = fired.hub_time_ns, max(late_ns, 0)
        near = [each for each in self._own.values() if abs(each.outcome.time_ns - part.time_ns) <= SAME_MOMENT_NS]
        if not read or read.time_ns <= 0:
            part.problem = "It has nothing of that moment: it began to listen later, or its clock has jumped back."
        elif covering := next((each for each in near if each.clip.start_ns <= part.time_ns <= each.clip.end_ns), None):
            part.incident_id = covering.id
        elif not self._has_room(self._saved_at):
            part.problem = self._limit()
            self._held_back = f"Nothing was saved for the group's {one_line(fired.fired_id, 20)}. {self._limit()}"
        else:
            self._save(fired, part)
        return part

    def _save(self, fired: GroupMember, part: GroupMember) -> None:
        note = one_line(f"{fired.robot_id} fired: {kind_word(fired.kind)}, {fired.fired_id}", 500)
        try:
            self._remember(incident := self._dashcam.save_past(GROUP_SAVE, note, part.time_ns))
            part.incident_id = incident.id
        except (UsageError, UnavailableError) as error:
            part.problem = storable(error)

    def _part(self, fired_id: str, read: Estimate) -> GroupMember:
        return GroupMember(
            robot_id=self._robot_id,
            fired_id=fired_id,
            time_ns=max(read.time_ns, 0),
            uncertainty_ns=read.uncertainty_ns,
            clock_rate=read.rate,
            shared_frame=self._settings.group.shared_frame if self._settings.group else "",
        )

    def _keep(self, part: GroupMember) -> None:
        self._unsent.append(part)
        # A store that is failing must not keep the group from hearing.
        with suppress(BacktrailError), self._store.database.writing() as connection:
            groups.add(connection, self._tenant, self._settings.group.name if self._settings.group else "", part)

    def _has_room(self, times: deque[float]) -> bool:
        """Takes the room, if there is any."""
        while times and time.monotonic() - times[0] > _HOUR_S:
            times.popleft()
        if has_room := bool(self._settings.group and len(times) < self._settings.group.max_per_hour):
            times.append(time.monotonic())
            self._held_back = ""
        return has_room

    def _limit(self) -> str:
        return "It is at its limit, `max_per_hour` under [group]."
