"""What every call goes through: the token, a place among its kind, and a watch on clients that stall."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import grpc
from google.protobuf.message import DecodeError, Message

from backtrail.api.grpc.codes import abort
from backtrail.doors import admission, rights
from backtrail.doors.access import Access
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, BacktrailError, UnavailableError, UsageError
from backtrail.workbench import tenancy
from backtrail.workbench.sidecar import Sidecar

STALL_S = 30.0

# How many calls of each kind run at once. Each holds a thread, and no kind can take another's.
PLACES = {
    "watches": 32,
    "push streams": 32,
    "downloads": 8,
    "attributions": 2,
    "outbound calls": 4,
    "training calls": 2,
    "batches from robots": 32,
    "pieces of clips": 16,
    "calls from groups": 16,
    "probes": 16,
    "short calls": 32,
    "guest streams": 32,
    "revocations": 8,
}


@dataclass(frozen=True)
class Method:
    kind: str
    """A key of `PLACES`."""
    request: type[Message]
    answer: Callable[[Any, grpc.ServicerContext], Iterable[Message]]
    """Takes the request, or with `takes_stream` an iterator of them."""
    takes_stream: bool = False


class Stalls:
    """Cuts off each client that keeps its call waiting for too long."""

    def __init__(self, limit_s: float, count: Callable[[], None]) -> None:
        self._limit_s, self._count = limit_s, count
        self._since: dict[grpc.ServicerContext, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="grpc-stalls", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    @contextmanager
    def waiting_for(self, context: grpc.ServicerContext) -> Iterator[None]:
        self._since[context] = time.monotonic()
        try:
            yield
        finally:
            self._since.pop(context, None)

    def _run(self) -> None:
        while not self._stopped.wait(self._limit_s / 6):
            for context, since in self._since.copy().items():
                if time.monotonic() - since > self._limit_s and context.is_active():
                    self._since.pop(context, None)
                    self._count()
                    context.cancel()


class Calls(grpc.GenericRpcHandler):
    """Serves every method as a stream of bytes both ways, which is the same on the wire.

    So the token is checked before a request is read, and no thread waits for a client unwatched.
    """

    def __init__(
        self, sidecar: Sidecar, methods: Callable[[Sidecar], dict[str, Method]], access: Access, stalls: Stalls
    ) -> None:
        """`methods` is given the sidecar as a caller sees it."""
        self._sidecar, self._methods, self._access, self._stalls = sidecar, lru_cache(256)(methods), access, stalls
        self._lock = threading.Lock()
        self._revoking: WeakValueDictionary[Caller, grpc.ServicerContext] = WeakValueDictionary()
        self._seen_by = tenancy.views(sidecar)
        self._places = {kind: threading.Semaphore(most) for kind, most in PLACES.items()}

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler[Any, Any]:
        name = handler_call_details.method
        return grpc.stream_stream_rpc_method_handler(lambda requests, context: self._serve(name, requests, context))

    def _serve(self, name: str, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        with ExitStack() as held:
            try:
                method = self._admit(name, context, held)
            except BacktrailError as error:
                abort(context, error)
            try:
                parsed = (_parse(method.request, request) for request in requests)
                for response in method.answer(parsed if method.takes_stream else self._first(parsed, context), context):
                    with self._stalls.waiting_for(context):
                        yield response.SerializeToString()
            except BacktrailError as error:
                abort(context, error)
            except grpc.RpcError:
                # The client went away while its request was being read.
                return
            except Exception as error:
                logging.getLogger(__name__).exception("%s failed", name)
                failed = f"The sidecar failed with {type(error).__name__}. Its log has the details."
                abort(context, BacktrailError(failed))

    def _admit(self, name: str, context: grpc.ServicerContext, held: ExitStack) -> Method:
        headers, gatekeeper = (
            {key: str(value) for key, value in context.invocation_metadata()},
            self._sidecar.gatekeeper,
        )
        try:
            caller = admission.identify(self._access, gatekeeper, headers.get("authorization"))
        except AccessError as error:
            abort(context, error, grpc.StatusCode.UNAUTHENTICATED)
        if "origin" in headers and not self._access.allows_origin(headers["origin"]):
            raise AccessError("Pages from this origin may not call the sidecar. See --allow-origin.")
        method = self._methods(self._seen_by(caller)).get(name)
        if method is None:
            abort(context, UsageError(f"The sidecar has no method {name}."), grpc.StatusCode.UNIMPLEMENTED)
        rights.check(caller, name.rpartition("/")[2])
        # A revocation waits for its place, and is not cut by what it does.
        is_revocation = method.kind == "revocations"
        if is_revocation:
            # So a token holds one place at most, and a client that stalls cannot hold up another's revocation.
            with self._lock:
                earlier, self._revoking[caller] = self._revoking.get(caller), context
            if earlier:
                earlier.cancel()
        else:
            held.enter_context(gatekeeper.holding(caller, lambda _reason: context.cancel()))
        if not self._places[method.kind].acquire(blocking=is_revocation):
            busy = f"The sidecar already has {PLACES[method.kind]} {method.kind}, which is its limit. Try again later."
            raise UnavailableError(busy)
        held.callback(self._places[method.kind].release)
        return method

    def _first(self, requests: Iterator[Message], context: grpc.ServicerContext) -> Message:
        with self._stalls.waiting_for(context):
            for request in requests:
                return request
        raise UsageError("The call has no request. Send one message.")


def _parse(kind: type[Message], data: bytes) -> Message:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise UsageError(f"The request is no {kind.DESCRIPTOR.full_name}. Check the client's proto files.") from None
