"""Errors as HTTP answers."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping

from starlette.responses import Response

from backtrail.model import errors

_CODES: tuple[tuple[type[errors.BacktrailError], int], ...] = (
    (errors.AccessError, 403),
    (errors.NotFoundError, 404),
    (errors.UnavailableError, 503),
    (errors.WorkspaceError, 500),
    (errors.BacktrailError, 400),
)
_MAX_CHARACTERS = 1000


class Refusal(errors.BacktrailError):
    """An error that only HTTP has."""

    def __init__(self, code: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.headers = dict(headers or {})


def error_body(code: int, message: str) -> bytes:
    if len(message) > _MAX_CHARACTERS:  # it quotes a huge value, and the way out is at its end
        message = f"{message[: _MAX_CHARACTERS // 2]}...{message[-_MAX_CHARACTERS // 2 :]}"
    return json.dumps({"code": code, "message": message}).encode() + b"\n"


def error_response(error: Exception) -> Response:
    code = next((code for kind, code in _CODES if isinstance(error, kind)), None)
    message = str(error)
    headers: dict[str, str] = {}
    if isinstance(error, Refusal):
        code, headers = error.code, error.headers
    elif code is None:
        logging.getLogger("backtrail").error("An HTTP request failed: %r", error)
        code, message = 500, f"The sidecar failed with {type(error).__name__}. This is a bug; its log has the cause."
    if code == 503:
        headers = {"Retry-After": "1"} | headers
    return Response(error_body(code, message), code, headers, "application/json")
