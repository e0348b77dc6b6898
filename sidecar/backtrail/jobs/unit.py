"""Inside a worker process: one unit after another, until the process that made it goes."""

from __future__ import annotations

import faulthandler
import fcntl
import os
import pickle
import resource
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

from backtrail.model import errors

# The first byte of what a worker sends.
PULSE, RESULT, ERROR = b"p", b"r", b"e"
_PULSE_EVERY_S = 0.25

_channel: Connection | None = None
_sending = threading.Lock()
_pulsed = 0.0


def pulse(_share: float = 0.0) -> None:
    """Tells the watchdog that a long unit is getting somewhere. It is cheap, and does nothing outside a worker."""
    global _pulsed
    if time.monotonic() - _pulsed > _PULSE_EVERY_S:
        _pulsed = time.monotonic()
        _send(PULSE)


def _send(message: bytes) -> None:
    with _sending:
        if _channel:
            _channel.send_bytes(message)


def cause(error: BaseException) -> str:
    if isinstance(error, errors.BacktrailError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def serve(descriptors: str) -> None:
    global _channel
    channel, lifeline, traces = map(int, descriptors.split(","))
    for descriptor in (channel, lifeline, traces):
        os.set_inheritable(descriptor, False)
    _die_with(lifeline)
    # The watchdog aborts a stuck worker to learn where it is, which should leave no core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable(traces, all_threads=False)
    _channel = Connection(channel)
    function = b""
    try:
        while True:
            surroundings, new, item = _channel.recv()
            answer = _answer(surroundings, function := new or function, item)
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            _send(answer)
    except (EOFError, OSError):
        os._exit(0)


def _answer(surroundings: tuple[str, dict[str, str], list[str]] | None, function: bytes, item: bytes) -> bytes:
    try:
        if surroundings:
            folder, environment, sys.path[:] = surroundings
            os.chdir(folder)
            if environment != dict(os.environ):
                os.environ.clear()
                os.environ.update(environment)
        return RESULT + pickle.dumps(_loaded(function)(pickle.loads(item)))
    except BaseException as error:
        # As text, since unpickling a user's own error would load their code into the driver.
        return ERROR + pickle.dumps((errors.type_name(error), cause(error)))


@lru_cache(1)
def _loaded(function: bytes) -> Any:
    """Once, so that it can keep what it works out from one unit to the next."""
    loaded = pickle.loads(function)
    _send(PULSE)
    return loaded


def _die_with(lifeline: int) -> None:
    """Only the parent holds the pipe's other end, which closes however the parent ends."""
    if hasattr(fcntl, "F_SETSIG"):
        # The kernel does the killing, so it also works while C code holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def wait() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, daemon=True).start()
