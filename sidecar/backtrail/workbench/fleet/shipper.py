"""Uploads in a running sidecar. They have a thread of their own, so that no incident waits behind a clip."""

from __future__ import annotations

import logging
import random
import threading
import time
from pathlib import Path

from backtrail.model.errors import BacktrailError, UnavailableError
from backtrail.model.settings import Settings, load_settings
from backtrail.store import Store
from backtrail.workbench.fleet.shipping import Shipment
from backtrail.workbench.fleet.syncing import Dial
from backtrail.workbench.fleet.uplink import LAST_WORD_S, RETRY_S
from backtrail.workbench.paths import storable
from backtrail.workbench.watching import Watchers

# How soon a change to backtrail.toml, another process's clip, or room in the budget is noticed.
LOOK_EVERY_S = 30.0
REST_S = 1.0


class Shipper:
    def __init__(self, store: Store, workspace: Path, watchers: Watchers) -> None:
        self._store, self._workspace, self._watchers = store, workspace, watchers
        self._bell, self._stopping = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self.problems: list[str] = []

    def start(self, dial: Dial) -> None:
        self._shipment = Shipment(self._store, self._workspace, dial, self._go_on)
        self._thread = threading.Thread(target=self._run, name="uploads", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """The clip in hand is resumed after the next start. A bucket that hangs is not waited for."""
        self._stopping.set()
        self._bell.set()
        if self._thread:
            if line := self._shipment.line:
                line.close()
            self._thread.join(LAST_WORD_S)

    def _go_on(self) -> None:
        if self._stopping.is_set():
            raise UnavailableError("The sidecar is stopping.")
        # An owner who opts out stops the clip in hand too.
        if time.monotonic() - self._read_at > LOOK_EVERY_S and self._settings.uploads != self._read().uploads:
            raise UnavailableError("[uploads] has changed.")

    def _read(self) -> Settings:
        self._settings, self._read_at = load_settings(self._workspace), time.monotonic()
        return self._settings

    def _run(self) -> None:
        self._watchers.join(self._bell)
        pause_s = RETRY_S[0]
        while not self._stopping.is_set():
            self._bell.clear()
            try:
                shipped = self._shipment.drain(self._read())
            except Exception as error:  # Whatever it is, this thread must outlive it, and status must say so.
                if not (isinstance(error, BacktrailError) or self._stopping.is_set()):
                    logging.getLogger(__name__).exception("Uploading failed")
                self.problems = [f"Clips wait here until they can be uploaded. {storable(error)}"]
                self._stopping.wait(random.uniform(pause_s / 2, pause_s))
                pause_s = min(2 * pause_s, RETRY_S[1])
                continue
            self.problems = shipped.problems
            pause_s = min(2 * pause_s, RETRY_S[1]) if shipped.must_retry else RETRY_S[0]
            if not self._settings.uploads.to:
                self._stopping.wait(LOOK_EVERY_S)
            elif not self._stopping.wait(REST_S):
                self._bell.wait(pause_s - REST_S if shipped.must_retry else LOOK_EVERY_S)
