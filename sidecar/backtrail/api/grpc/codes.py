"""Backtrail's errors as gRPC statuses, and back."""

from __future__ import annotations

from typing import NoReturn

import grpc
from grpc import StatusCode

from backtrail.model import errors
from backtrail.model.errors import BacktrailError

# Trailing metadata that names the error's type, as several types share a code.
TYPE_KEY = "backtrail-error"
# Clients refuse over 8 KiB of metadata, and a byte of the message may be sent as three.
MAX_MESSAGE_BYTES = 2400

_CODES: dict[type[BacktrailError], StatusCode] = {
    errors.UsageError: StatusCode.INVALID_ARGUMENT,
    errors.ConfigError: StatusCode.FAILED_PRECONDITION,
    errors.PolicyMismatchError: StatusCode.FAILED_PRECONDITION,
    errors.ReplayError: StatusCode.FAILED_PRECONDITION,
    errors.InputError: StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: StatusCode.NOT_FOUND,
    errors.AccessError: StatusCode.PERMISSION_DENIED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.WorkspaceError: StatusCode.INTERNAL,
    BacktrailError: StatusCode.INTERNAL,
}


def abort(context: grpc.ServicerContext, error: BacktrailError, code: StatusCode | None = None) -> NoReturn:
    kind = next(kind for kind in _CODES if isinstance(error, kind))
    message = str(error).encode(errors="backslashreplace")
    if len(message) > MAX_MESSAGE_BYTES:
        # The way out is at the end.
        message = message[: MAX_MESSAGE_BYTES - 400] + b" ... " + message[-395:]
    context.set_trailing_metadata(((TYPE_KEY, kind.__name__),))
    context.abort(code or _CODES[kind], message.decode(errors="ignore"))


def error_of(failure: grpc.RpcError, server: str) -> BacktrailError:
    """The sidecar's own error, or else what went wrong on the way to it."""
    code, details = failure.code(), failure.details() or ""
    named = next((value for key, value in failure.trailing_metadata() or () if key == TYPE_KEY), None)  # type: ignore[misc,has-type]
    for kind in _CODES:
        if kind.__name__ == named:
            return kind(details)
    if code == StatusCode.DEADLINE_EXCEEDED:
        return errors.UnavailableError(f"The sidecar at {server} did not answer in time. Try again.")
    if code in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED):
        return errors.UnavailableError(
            f"No sidecar answers at {server} ({details.rpartition('last error: ')[2]}). Start `backtrail serve`, or "
            "check that this is its gRPC port, and that it is given as grpcs:// with --tls-ca if it has TLS."
        )
    if code == StatusCode.RESOURCE_EXHAUSTED:
        return errors.UsageError(
            f"A message to or from {server} is too large: {details}. Send or ask for less at once."
        )
    if code == StatusCode.UNIMPLEMENTED:
        return errors.UsageError(f"The server at {server} is no sidecar, or an older one. Check the address.")
    return BacktrailError(f"The call to {server} failed with {code.name}: {details}")
