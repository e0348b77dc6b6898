"""The port's URL, and links that open a viewer on it."""

from __future__ import annotations

import socket
from urllib.parse import urlencode

from backtrail.doors.access import Access, Address


def reachable(address: Address) -> Address:
    """A listener on every interface goes by the machine's name."""
    return Address(socket.gethostname(), address.port) if address.host in ("0.0.0.0", "::") else address


def port_url(address: Address, access: Access) -> str:
    """With the word TOKEN where the token goes: what is printed ends up in logs."""
    return f"ws{'s' if access.tls_cert else ''}://{reachable(address)}{'/?token=TOKEN' if access.needs_token else ''}"


def viewer_links(address: Address, access: Access) -> dict[str, str]:
    """By viewer. A web link would send the token to its site, so with a token Foxglove's opens the desktop app."""
    query = urlencode({"ds": "foxglove-websocket", "ds.url": port_url(address, access)}, safe=":/")
    foxglove = "foxglove://open" if access.needs_token else "https://app.foxglove.dev/~/view"
    return {"Foxglove": f"{foxglove}?{query}", "Lichtblick": f"lichtblick://open?{query}"}
