"""The gRPC listener."""

from __future__ import annotations

import errno
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2

from backtrail.api.grpc import calls, methods
from backtrail.doors.access import Access, Address
from backtrail.model.errors import UsageError
from backtrail.workbench.sidecar import Sidecar

MAX_REQUEST_BYTES = 16 << 20
# How long calls in progress may go on once the server is told to stop.
GRACE_S = 2.0
# These only turn calls away, which is quick.
_SPARE_THREADS = 8

_OPTIONS = (
    # Or else a second sidecar would share the port, and get half of the calls.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # A peer that has vanished gives its places back within a minute.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)


class GrpcServer:
    """Listens from the moment that it is made. `address` has the real port."""

    def __init__(self, sidecar: Sidecar, address: Address, access: Access) -> None:
        access.check_listener(address)
        credentials = _credentials(access.tls_cert, access.tls_key) if access.tls_cert and access.tls_key else None
        _check_free(address)
        self._threads = ThreadPoolExecutor(sum(calls.PLACES.values()) + _SPARE_THREADS, "grpc")
        self._server = grpc.server(self._threads, options=_OPTIONS)
        try:
            if credentials:
                port = self._server.add_secure_port(str(address), credentials)
            else:
                port = self._server.add_insecure_port(str(address))
        except RuntimeError:
            key = ", and that the key is RSA or ECDSA P-256" if credentials else ""
            raise UsageError(f"gRPC cannot listen on {address}. Check that the address is free{key}.") from None
        self.address = Address(address.host, port)
        self._health = health.HealthServicer()
        self._health.set(methods.SERVICE, health_pb2.HealthCheckResponse.SERVING)
        self._stalls = calls.Stalls(calls.STALL_S, sidecar.count_stalled_client)
        standard = methods.health_methods(self._health) | methods.reflection_methods()
        handler = calls.Calls(sidecar, lambda seen: methods.sidecar_methods(seen) | standard, access, self._stalls)
        self._server.add_generic_rpc_handlers([handler])
        self._server.start()

    def announce_stop(self) -> None:
        """Health says NOT_SERVING from now on."""
        self._health.enter_graceful_shutdown()

    def stop(self) -> None:
        self.announce_stop()
        self._server.stop(GRACE_S).wait()
        self._stalls.stop()
        self._threads.shutdown()


def _check_free(address: Address) -> None:
    """gRPC does not say why it cannot bind, and is content with one of a name's addresses."""
    try:
        places = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        for family, kind, _, _, place in places:
            try:
                with socket.socket(family, kind) as probe:
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    probe.bind(place)
            except OSError as error:
                if len(places) == 1 or error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                    raise
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is no host name"
        raise UsageError(f"gRPC cannot listen on {address}: {cause}. Give another address with --grpc.") from None


def _credentials(cert: Path, key: Path) -> grpc.ServerCredentials:
    try:
        pair = key.read_bytes(), cert.read_bytes()
        # gRPC would only say that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise UsageError(
            f"{cert} and {key} are not a certificate and its key. Give PEM files with no password."
        ) from None
    except OSError as error:
        raise UsageError(
            f"{error.filename} cannot be read: {error.strerror}. Check --tls-cert and --tls-key."
        ) from None
    return grpc.ssl_server_credentials([pair])
