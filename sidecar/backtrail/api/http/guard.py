"""Decides who may call, before a route sees the request."""

from __future__ import annotations

import base64
import ipaddress
import re

from starlette.datastructures import Headers

from backtrail.api.http.refusals import Refusal
from backtrail.doors import admission
from backtrail.doors.access import Access
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError
from backtrail.workbench.access.gatekeeper import Gatekeeper

PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Range, If-Range, Cache-Control, Pragma",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}
_EXPOSED = b"Accept-Ranges, Content-Range, Content-Length, Content-Disposition, ETag, Last-Modified, Retry-After"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+?)\.?)(?::\d*)?")


def check_host(access: Access, headers: Headers) -> None:
    """A page whose own name has been pointed at 127.0.0.1 sends no Origin with a GET, but it does send that name."""
    host = headers.get("host")
    if not access.needs_token and host is not None and not _is_loopback(host):
        raise Refusal(
            403,
            f"With no token, the sidecar answers only as localhost, not as {host!r}. Call 127.0.0.1, or set a token.",
        )


def cors_headers(access: Access, headers: Headers) -> list[tuple[bytes, bytes]]:
    """What lets the calling page read the answer. Refuses a page that is not allowed."""
    origins = headers.getlist("origin")
    for origin in origins:
        if not access.allows_origin(origin):
            raise Refusal(403, f"Pages from {origin!r} may not call this sidecar. Add it to the allowed origins.")
    if not origins:
        return []
    return [
        (b"access-control-allow-origin", origins[0].encode("latin-1")),
        (b"access-control-expose-headers", _EXPOSED),
    ]


def is_preflight(method: str, headers: Headers) -> bool:
    return method == "OPTIONS" and "origin" in headers and "access-control-request-method" in headers


def identify(access: Access, gatekeeper: Gatekeeper, headers: Headers) -> Caller:
    try:
        return admission.identify(access, gatekeeper, _as_bearer(headers.get("authorization")))
    except AccessError as error:
        # Basic is the challenge that makes a browser ask.
        challenge = 'Basic realm="Backtrail: any name, and the token as the password", Bearer realm="Backtrail"'
        raise Refusal(401, str(error), {"WWW-Authenticate": challenge}) from None


def _as_bearer(authorization: str | None) -> str | None:
    scheme, _, credentials = (authorization or "").partition(" ")
    if scheme.lower() != "basic":
        return authorization
    try:
        return "Bearer " + base64.b64decode(credentials.strip(), validate=True).decode().partition(":")[2]
    except ValueError:
        return authorization


def _is_loopback(host: str) -> bool:
    if not (match := _HOST.fullmatch(host.lower())):
        return False
    name = match[1] or match[2]
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
