"""Runs the HTTP door on a thread of its own."""

from __future__ import annotations

import asyncio
import socket
import ssl
import threading

from backtrail.api.access import Access, Address
from backtrail.api.http.app import App
from backtrail.api.http.connections import Connections, Limits
from backtrail.model.errors import UsageError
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
    tls = _tls(access)
    app = App(sidecar, access)
    listener = _listen(address)
    connections = Connections(listener, tls, app, limits or Limits(), sidecar.count_stalled_client)
    return RunningHttp(Address(address.host, listener.getsockname()[1]), app, connections)


def _listen(address: Address) -> socket.socket:
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        # IPv4 first, so that `localhost` also answers at 127.0.0.1.
        family, _, _, _, place = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(place, family=family, backlog=256, dualstack_ipv6=place[0] == "::")
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UsageError(f"Cannot listen for HTTP on {address}: {cause}. Give --http another address.") from None
    listener.setblocking(False)
    return listener


def _tls(access: Access) -> ssl.SSLContext | None:
    if access.tls_cert is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        # With no password, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(access.tls_cert, access.tls_key, password="")
    except OSError as error:
        raise UsageError(
            f"Cannot use {access.tls_cert} and {access.tls_key} for TLS: {error.strerror}. "
            "Give a PEM certificate and its unencrypted key."
        ) from None
    return context
