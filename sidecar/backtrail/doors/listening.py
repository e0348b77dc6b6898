"""A door's socket and its TLS."""

from __future__ import annotations

import socket
import ssl

from backtrail.doors.access import Access, Address
from backtrail.model.errors import UsageError


def listen(address: Address, door: str, flag: str) -> socket.socket:
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        # IPv4 first, so that `localhost` also answers at 127.0.0.1.
        family, _, _, _, place = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(place, family=family, backlog=256, dualstack_ipv6=place[0] == "::")
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UsageError(f"Cannot listen for {door} on {address}: {cause}. Give {flag} another address.") from None
    listener.setblocking(False)
    return listener


def tls_context(access: Access) -> ssl.SSLContext | None:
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
