"""Carries the live core's incidents into the store, and keeps trying while the store cannot take them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from backtrail import _core
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import Store
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import storable

MAX_HELD = 5_000
"""Incidents, and successes, that wait in memory for a store that cannot be written."""
_WAIT_MS = 1_000
# How often the hours run are stored when nothing else is.
_RECORDING_EVERY_S = 60.0


class Announcer:
    def __init__(
        self,
        live: _core.Live,
        store: Store,
        robot: Robot,
        recording: Callable[[], Recording],
        on_stored: Callable[[], None],
    ) -> None:
        self._live, self._store, self._robot = live, store, robot
        self._recording, self._on_stored = recording, on_stored
        self._incidents: dict[str, tuple[Incident, bytes]] = {}
        self._successes: list[Success] = []
        self._thread = threading.Thread(target=self._run, name="announcer", daemon=True)
        self._stopping = False
        self._saved = threading.Condition()
        self.failures = self.dropped = 0
        self.problem = ""

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        if self._thread.ident:
            self._thread.join()
        self._take(0)
        self._save()

    def wait_for(self, find: Callable[[], Incident | None], timeout_s: float) -> Incident | None:
        """Looks after each write to the store, and gives up early when one fails."""
        failures = self.failures
        with self._saved:
            self._saved.wait_for(lambda: self.failures > failures or find(), timeout_s)
        return find()

    def _run(self) -> None:
        saved_at = time.monotonic()
        while not self._stopping:
            self._take(_WAIT_MS)
            if self._incidents or self._successes or self.problem or time.monotonic() - saved_at > _RECORDING_EVERY_S:
                self._save()
                saved_at = time.monotonic()

    def _take(self, timeout_ms: int) -> None:
        incidents, successes = self._live.updates(timeout_ms)
        for encoded, excerpt in incidents:
            incident = Incident.FromString(encoded)
            if incident.id in self._incidents or len(self._incidents) < MAX_HELD:
                self._incidents[incident.id] = (incident, excerpt)
            else:
                self.dropped += incident.clip.pending
        room = MAX_HELD - len(self._successes)
        self._successes += map(Success.FromString, successes[:room])
        self.dropped += len(successes[room:])

    def _save(self) -> None:
        recording = self._recording()
        if not (recording.messages or self._incidents or self._successes):
            return
        try:
            self._store.save_run(
                tenant=self._robot.parsed.tenant_id,
                recording=recording,
                config=self._robot.stored,
                incidents=list(self._incidents.values()),
                successes=self._successes,
                rules=(),
                is_clip=False,
            )
        except Exception as error:  # Whatever it is, this thread must outlive it, and status must say so.
            self.failures += 1
            self.problem = f"Incidents wait in memory, unannounced, until the store can be written. {storable(error)}"
        else:
            self._incidents, self._successes, self.problem = {}, [], ""
            self._on_stored()
        with self._saved:
            self._saved.notify_all()
