"""Watchers. Each reads the store from its own cursor, so a slow one holds nothing that another needs."""

from __future__ import annotations

import threading
from collections.abc import Iterator

from backtrail.model.errors import UnavailableError
from backtrail.model.v1.service_pb2 import WatchIncidentsRequest, WatchIncidentsResponse
from backtrail.store import Store

# How soon another process's writes are noticed.
POLL_S = 1.0


class Watchers:
    """All the watches of one sidecar."""

    def __init__(self) -> None:
        self.finished = False
        self._lock = threading.Lock()
        self._bells: set[threading.Event] = set()

    def wake(self) -> None:
        with self._lock:
            for bell in self._bells:
                bell.set()

    def finish(self) -> None:
        """Each watch gives what is stored by now, and ends."""
        self.finished = True
        self.wake()

    def join(self, bell: threading.Event) -> None:
        with self._lock:
            self._bells.add(bell)

    def leave(self, bell: threading.Event) -> None:
        with self._lock:
            self._bells.discard(bell)


class Watch:
    """Yields its first cursor, and then each change. It raises `UnavailableError` once the sidecar has stopped."""

    def __init__(self, watchers: Watchers, store: Store, request: WatchIncidentsRequest) -> None:
        self._watchers, self._store = watchers, store
        self._cursor = store.cursor(request.cursor, from_start=request.from_start)
        self._bell = threading.Event()
        self._closed = False

    def close(self) -> None:
        """Ends the iteration, from any thread."""
        self._closed = True
        self._bell.set()

    def __iter__(self) -> Iterator[WatchIncidentsResponse]:
        self._watchers.join(self._bell)
        try:
            yield WatchIncidentsResponse(cursor=self._cursor)
            while True:
                # Both come before the read, so that no commit falls between the read and the wait.
                self._bell.clear()
                is_last = self._watchers.finished
                if self._closed:
                    return
                now = self._store.tenant and self._store.cursor()
                if changes := self._store.changes(self._cursor):
                    self._cursor = changes[-1].cursor
                    yield from changes
                elif is_last:
                    raise UnavailableError("The sidecar has stopped. Watch again from the last cursor once it is back.")
                else:
                    # So that a quiet tenant does not go through the others' changes again.
                    self._cursor = now or self._cursor
                    self._bell.wait(POLL_S)
        finally:
            self._watchers.leave(self._bell)
