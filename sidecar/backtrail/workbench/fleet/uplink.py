"""A running sidecar's link to its hub. It sends in the background, and nothing on the robot waits for it."""

from __future__ import annotations

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from pathlib import Path

from backtrail.fleet import health
from backtrail.model.errors import BacktrailError, ConfigError
from backtrail.model.hub_settings import Hub
from backtrail.model.settings import load_settings
from backtrail.model.v1.hub_pb2 import Health
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.store import Store
from backtrail.workbench.fleet import syncing
from backtrail.workbench.fleet.syncing import Dial, Line, Outbox
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import storable
from backtrail.workbench.watching import Watchers

# How soon another process's writes are noticed.
POLL_S = 3.0
RETRY_S = (1.0, 60.0)
LAST_WORD_S = 3.0


class Uplink:
    def __init__(
        self, store: Store, watchers: Watchers, workspace: Path, robot: Robot, status: Callable[[], GetStatusResponse]
    ) -> None:
        self._watchers, self._workspace, self._status = watchers, workspace, status
        self._robot_id = robot.parsed.robot_id
        self._outbox = Outbox(store, workspace, self._robot_id, robot.parsed.tenant_id)
        self._bell, self._stopping = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._line: Line | None = None
        self._hub, self._heard_at = Hub(), -math.inf
        self._refused: list[str] = []
        self.problems: list[str] = []

    def start(self, dial: Dial) -> None:
        self._thread = threading.Thread(target=self._run, args=(dial,), name="uplink", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Gives the last incidents a moment to leave. What does not is sent after the next start."""
        self._stopping.set()
        self._bell.set()
        if self._thread:
            self._thread.join(LAST_WORD_S)
            while self._thread.is_alive():
                if line := self._line:
                    line.close()
                self._thread.join(0.1)

    def _run(self, dial: Dial) -> None:
        self._watchers.join(self._bell)
        pause_s = RETRY_S[0]
        while True:
            self._bell.clear()
            is_last = self._stopping.is_set()
            is_sent = self._try(dial, is_last)
            if is_last:
                return
            if is_sent:
                pause_s = RETRY_S[0]
                self._bell.wait(POLL_S)
            # At random, so that a fleet does not come back to its hub all at once.
            elif self._stopping.wait(random.uniform(pause_s / 2, pause_s)):
                return
            else:
                pause_s = min(2 * pause_s, RETRY_S[1])

    def _try(self, dial: Dial, is_last: bool) -> bool:
        try:
            self._send(dial, is_last)
        except Exception as error:  # Whatever it is, this thread must outlive it, and status must say so.
            if not isinstance(error, BacktrailError):
                logging.getLogger(__name__).exception("Sending to the hub failed")
            self._heard_at = -math.inf
            self.problems = [f"Incidents wait here until the hub takes them. {storable(error)}", *self._refused]
            return False
        return True

    def _send(self, dial: Dial, is_last: bool) -> None:
        if is_due := time.monotonic() - self._heard_at >= health.EVERY_S:
            self._hub, self._heard_at = load_settings(self._workspace).hub, time.monotonic()
        if not self._hub.address:
            self.problems = []
            return
        if not self._robot_id:
            raise ConfigError("A hub tells robots apart by their ids. Set robot_id in robot.toml, and start again.")
        if is_due or is_last or self._outbox.waiting():
            self._line = dial(self._hub)
            try:
                sent = self._outbox.drain(self._line, self._health)
            finally:
                self._line.close()
            self._refused = syncing.refusal_lines(sent.refused)
            self.problems = sent.problems + self._refused

    def _health(self) -> Health:
        status = self._status()
        # That it could not reach the hub is old news there, and so is what the hub told it.
        status.problems[:] = self._refused + [each for each in status.problems if each not in self.problems]
        found = health.of_status(status)
        found.stopped = self._stopping.is_set()
        return found
