"""A bound on a call's whole time. A socket's timeout bounds neither a name's look-up nor a dripping answer."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
_LOOK_UP_EVERY_S = 0.25


def started(call: Callable[[], T]) -> Future[T]:
    """On a thread that, unlike an executor's, does not keep the process from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="bounded", daemon=True).start()
    return future


def within(seconds: float, call: Callable[[], T], go_on: Callable[[], None] = lambda: None) -> T:
    """Raises TimeoutError, and leaves the call to its own timeouts. `go_on` may raise, to stop waiting sooner."""
    deadline, future = time.monotonic() + seconds, started(call)
    while not wait([future], max(0.0, min(deadline - time.monotonic(), _LOOK_UP_EVERY_S))).done:
        go_on()
        if time.monotonic() >= deadline:
            raise TimeoutError
    return future.result()
