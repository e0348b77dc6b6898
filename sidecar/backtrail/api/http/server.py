"""Runs the HTTP door on a thread of its own."""

from __future__ import annotations

import asyncio
import threading

from backtrail.api.http.app import App
from backtrail.api.http.connections import Connections, Limits
from backtrail.doors.access import Access, Address
from backtrail.doors.listening import listen, tls_context
from backtrail.workbench.sidecar import Sidecar


class RunningHttp:
    def __init__(self, address: Address, app: App, connections: Connections) -> None:
        self.address = address
        self._app = app
        self._connections = connections
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="backtrail-http", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Gives the requests in hand a second, then cuts every connection."""
        if self._loop.is_closed():
            return
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._app.close()
        self._loop.close()

    def _run(self) -> None:
        self._loop.run_until_complete(self._connections.serve_until(self._stopping))


def start_http(sidecar: Sidecar, address: Address, access: Access, limits: Limits | None = None) -> RunningHttp:
    """Listens by the time that it returns. The result's `address` has the real port."""
    access.check_listener(address)
    tls = tls_context(access)
    app = App(sidecar, access)
    listener = listen(address, "HTTP", "--http")
    connections = Connections(listener, tls, app, limits or Limits(), sidecar.count_stalled_client)
    return RunningHttp(Address(address.host, listener.getsockname()[1]), app, connections)
