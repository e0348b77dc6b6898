"""Decides who may connect, before the handshake is answered."""

from __future__ import annotations

from http import HTTPStatus
from urllib.parse import unquote

from websockets.http11 import Request

from backtrail.doors import admission
from backtrail.doors.access import Access
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, BacktrailError
from backtrail.workbench.access.gatekeeper import Gatekeeper

Refusal = tuple[HTTPStatus, str]


def identify(access: Access, gatekeeper: Gatekeeper, request: Request) -> Caller | Refusal:
    for origin in request.headers.get_all("Origin"):
        if not _allows(access, origin):
            return HTTPStatus.FORBIDDEN, f"Pages from {origin!r} may not connect. Name the site with --allow-origin."
    # A browser cannot set a WebSocket's headers, so the token may be in the URL. A plus there is no space.
    pairs = (pair.partition("=") for pair in request.path.partition("?")[2].split("&"))
    given = [f"Bearer {unquote(value)}" for name, _, value in pairs if name == "token"]
    given += request.headers.get_all("Authorization")
    try:
        return admission.identify(access, gatekeeper, given[0] if given else None)
    except AccessError as error:
        missing = "This sidecar needs its token. End the URL with /?token=TOKEN."
        return HTTPStatus.UNAUTHORIZED, str(error) if given else missing
    except BacktrailError as error:
        return HTTPStatus.SERVICE_UNAVAILABLE, str(error)


def _allows(access: Access, origin: str) -> bool:
    """Desktop viewers are pages loaded from a file. No site can claim that, but any can claim `null`."""
    return origin == "file://" or (origin == "null" and access.needs_token) or access.allows_origin(origin)
