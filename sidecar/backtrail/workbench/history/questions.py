"""A sidecar's questions. Each costs money or cores, so only a few run at once."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from backtrail.model.deadlines import started
from backtrail.model.errors import UnavailableError
from backtrail.model.v1.ask_pb2 import AskRequest, AskResponse
from backtrail.store import Store

AT_ONCE = 2
_POLL_WAIT_S = 0.5
# An answer that nobody comes back for in this time is dropped.
_KEPT_S = 30.0


class Questions:
    def __init__(self, store: Store, workspace: Path, go_on: Callable[[], None]) -> None:
        self._store, self._workspace, self._go_on = store, workspace, go_on
        self._places, self._lock = threading.Semaphore(AT_ONCE), threading.Lock()
        self._polled: dict[bytes, tuple[Future[AskResponse], float]] = {}

    def ask(self, request: AskRequest) -> AskResponse:
        from backtrail.workbench.history.asking import answer

        if not self._places.acquire(blocking=False):
            raise UnavailableError(f"The sidecar is answering {AT_ONCE} questions already. Try again shortly.")
        try:
            return answer(self._store, self._workspace, request, self._go_on)
        finally:
            self._places.release()

    def poll(self, request: AskRequest) -> AskResponse:
        """For a viewer, whose other calls wait behind this one."""
        key, now = request.SerializeToString(), time.monotonic()
        with self._lock:
            self._polled = {k: v for k, v in self._polled.items() if not v[0].done() or now - v[1] < _KEPT_S}
            future = self._polled[key][0] if key in self._polled else started(lambda: self.ask(request))
            self._polled[key] = future, now
        if not wait([future], _POLL_WAIT_S).done:
            return AskResponse(pending=True)
        with self._lock:
            self._polled.pop(key, None)
        return future.result()
