"""Backtrail's errors as gRPC statuses, and back."""

from __future__ import annotations

from typing import NamedTuple, NoReturn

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


class Peer(NamedTuple):
    """What a client takes its server for, in the words of its errors."""

    noun: str
    command: str
    authority: str
    """Where its user names a certificate."""


SIDECAR = Peer("sidecar", "serve", "--tls-ca")
HUB = Peer("hub", "hub", "`tls_ca` under [hub]")


def abort(context: grpc.ServicerContext, error: BacktrailError, code: StatusCode | None = None) -> NoReturn:
    kind = next(kind for kind in _CODES if isinstance(error, kind))
    message = str(error).encode(errors="backslashreplace")
    if len(message) > MAX_MESSAGE_BYTES:
        # The way out is at the end.
        message = message[: MAX_MESSAGE_BYTES - 400] + b" ... " + message[-395:]
    context.set_trailing_metadata(((TYPE_KEY, kind.__name__),))
    context.abort(code or _CODES[kind], message.decode(errors="ignore"))


def error_of(failure: grpc.RpcError, server: str, peer: Peer) -> BacktrailError:
    """The server's own error, or else what went wrong on the way to it."""
    code, details = failure.code(), failure.details() or ""
    named = next((value for key, value in failure.trailing_metadata() or () if key == TYPE_KEY), None)  # type: ignore[misc,has-type]
    for kind in _CODES:
        if kind.__name__ == named:
            return kind(details)
    if code == StatusCode.DEADLINE_EXCEEDED:
        return errors.UnavailableError(f"The {peer.noun} at {server} did not answer in time. Try again.")
    if code in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED):
        return errors.UnavailableError(_unreached(server, details.rpartition("last error: ")[2], peer))
    if code == StatusCode.RESOURCE_EXHAUSTED:
        return errors.UsageError(
            f"A message to or from {server} is too large: {details}. Send or ask for less at once."
        )
    if code == StatusCode.UNIMPLEMENTED:
        return errors.UsageError(f"The server at {server} is no {peer.noun}, or an older one. Check the address.")
    return BacktrailError(f"The call to {server} failed with {code.name}: {details}")


def _unreached(server: str, cause: str, peer: Peer) -> str:
    if "Hostname Verification" in cause:
        return f"The certificate of {server} is for another name. Reach it by the name that it was made for."
    if doubt := cause.partition("CERTIFICATE_VERIFY_FAILED")[2].removesuffix(": OK").strip(": "):
        return (
            f"The certificate of {server} is not trusted ({doubt}). "
            f"Give it or its authority's as {peer.authority}, and check this machine's date."
        )
    return (
        f"No {peer.noun} answers at {server} ({cause}). Start `backtrail {peer.command}`, or check that this is its "
        f"gRPC port, and that it is given as grpcs:// with {peer.authority} if it has TLS."
    )
