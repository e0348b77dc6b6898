"""A client's channel to one sidecar. Its calls raise only `BacktrailError`."""

from __future__ import annotations

import re
import ssl
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import Message

from backtrail.api.grpc.codes import SIDECAR, Peer, error_of
from backtrail.doors.access import Address
from backtrail.model.errors import BacktrailError, UsageError

USUAL_PORT = 50051
# An attribution of many recordings comes back as one message.
MAX_RESPONSE_BYTES = 1 << 30

Response = TypeVar("Response", bound=Message)


class Connection:
    def __init__(self, server: str, token: str | None, tls_ca: Path | None, peer: Peer = SIDECAR) -> None:
        address, scheme = parse_server(server)
        if tls_ca and scheme == "grpc":
            raise UsageError(f"{server} has no TLS, so a certificate makes no sense. Write grpcs://{address}.")
        options = [
            ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
            ("grpc.enable_http_proxy", int(not address.is_loopback)),
            # A watch notices a sidecar that has vanished within a minute, and one that is back within seconds.
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.ping_timeout_ms", 20_000),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 2000),
            # Or else a new client would inherit an older one's wait to reconnect.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        self._error_of, target = partial(error_of, server=str(address), peer=peer), f"dns:///{address}"
        if scheme == "grpcs" or tls_ca:
            self._channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(_authority(tls_ca)), options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._closed = False

    @property
    def closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def call(self, method: str, request: Message, response: type[Response], timeout_s: float | None) -> Response:
        """One request and one response, which is also a push of one batch."""
        try:
            answer: Response = self._start(self._channel.unary_unary, method, request, response, timeout_s)
        except grpc.RpcError as failure:
            raise self._error_of(failure) from None
        return answer

    def send(self, method: str, requests: Iterator[Message], response: type[Response]) -> Response:
        """Many requests and one response."""
        if self._closed:
            raise UsageError("This client is closed. Make a new one.")
        name = f"/backtrail.v1.BacktrailService/{method}"
        stub: Any = self._channel.stream_unary(name, response_deserializer=response.FromString)
        try:
            answer: Response = stub((each.SerializeToString() for each in requests), metadata=self._metadata)
        except grpc.RpcError as failure:
            raise self._error_of(failure) from None
        return answer

    def stream(self, method: str, request: Message, response: type[Response]) -> Stream[Response]:
        return Stream(self._start(self._channel.unary_stream, method, request, response, None), self._error_of)

    def _start(
        self, shape: Any, method: str, request: Message, response: type[Message], timeout_s: float | None
    ) -> Any:
        try:
            stub = shape(f"/backtrail.v1.BacktrailService/{method}", response_deserializer=response.FromString)
            return stub(request.SerializeToString(), timeout=timeout_s, metadata=self._metadata)
        except ValueError:
            if self._closed:
                raise UsageError("This client is closed. Make a new one.") from None
            raise


class Stream(Generic[Response]):
    def __init__(self, call: Any, error_of: Callable[[grpc.RpcError], BacktrailError]) -> None:
        self._call, self._error_of = call, error_of

    def __iter__(self) -> Iterator[Response]:
        return self

    def __next__(self) -> Response:
        try:
            response: Response = next(self._call)
        except grpc.RpcError as failure:
            raise self._error_of(failure) from None
        return response

    def cancel(self) -> None:
        self._call.cancel()


def parse_server(server: str) -> tuple[Address, str]:
    """The address, and the scheme if there is one."""
    scheme, _, place = server.strip().lower().removesuffix("/").rpartition("://")
    try:
        if scheme in ("", "grpc", "grpcs"):
            return Address.parse(place if re.search(r":[0-9]*$", place) else f"{place}:{USUAL_PORT}"), scheme
    except UsageError:
        pass
    raise UsageError(f"{server!r} names no sidecar. Give its gRPC port as HOST:PORT, or grpcs://HOST:PORT for TLS.")


def _authority(file: Path | None) -> bytes | None:
    if file is None:
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        return file.read_bytes()
    except ssl.SSLError:
        raise UsageError(f"{file} holds no certificate. Give a PEM file.") from None
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
