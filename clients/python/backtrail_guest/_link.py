"""One WebSocket to a hub, on which each request is answered in turn."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ssl import SSLCertVerificationError, SSLContext
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import connect

_ANSWER_S = 90.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class GuestError(Exception):
    """The message says what went wrong, and the way out."""


class Unavailable(GuestError):
    """The same request may work later."""


class Refused(GuestError):
    """The token is of no use."""


class Link:
    def __init__(self, url: str, path: str, token: str, ssl: SSLContext | None) -> None:
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in ("ws", "wss") and parts.hostname and parts.port != 0 and not parts.query
        except ValueError:
            is_url = False
        if not is_url or (ssl and parts.scheme == "ws"):
            raise GuestError("That is no hub's URL. Give its viewer port as wss://HOST:8766, or ws:// with no TLS.")
        if not re.fullmatch("[!-~]+", token.strip()):
            raise GuestError("That is no token. Give the one word that `backtrail token create` printed.")
        self._url, self._opened = url.rstrip("/"), ExitStack()
        with self._translated():
            connection = connect(
                self._url + path,
                ssl=ssl,
                additional_headers={"Authorization": f"Bearer {token.strip()}"},
                proxy=None if parts.hostname in _LOOPBACK else True,
                max_size=64 << 20,
                close_timeout=1,
            )
            self._socket = self._opened.enter_context(connection)

    def close(self) -> None:
        self._opened.close()

    def call(self, request: str) -> dict[str, Any]:
        with self._translated():
            self._socket.send(request)
            answer: dict[str, Any] = json.loads(self._socket.recv(_ANSWER_S))
        if "error" in answer:
            raise (Unavailable if answer["retry"] else GuestError)(answer["error"])
        return answer

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            status, said = (
                error.response.status_code,
                bytes(error.response.body or b"").decode(errors="replace").strip(),
            )
            if status in (401, 403):
                raise Refused(said[:500]) from None
            raise Unavailable(f"{self._url} answered {status}. Check that it is a hub's viewer port.") from None
        except SSLCertVerificationError as error:
            raise Refused(f"{self._url} is not trusted: {error.verify_message}. Give `ssl` its authority.") from None
        except (OSError, TimeoutError, WebSocketException) as error:
            if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code == CloseCode.POLICY_VIOLATION:
                raise Refused(error.rcvd.reason) from None
            raise Unavailable(f"No hub answers at {self._url} ({error}). Check its viewer port's address.") from None


def revoke(url: str, token: str, *, purge: bool = False, ssl: SSLContext | None = None) -> dict[str, Any]:
    """Gives up the token. With `purge` the hub removes all that was sent, and `receipt` has the counts."""
    link = Link(url, "/guest/revoke", token, ssl)
    try:
        return link.call(json.dumps({"purge": purge}))
    finally:
        link.close()
