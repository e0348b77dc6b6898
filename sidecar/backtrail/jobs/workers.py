"""What a Dask task or a plain thread does: it hands a few units to one of this process's worker processes.

A Dask worker never runs a unit itself. So a unit that hangs or crashes costs a cluster nothing, and the watchdog is
the same everywhere.
"""

from __future__ import annotations

import atexit
import pickle
import threading
import time
from dataclasses import dataclass, field

from backtrail import _core
from backtrail.jobs import unit
from backtrail.jobs.process import LostError, Process

MAX_KILLS = 3
BATCH_S = 1.0
"""What a batch should take. One that takes twice that gives back the rest of its items."""
_REMEMBERED = 1000

_lock = threading.Lock()
_idle: list[Process] = []
_abandoned: dict[str, threading.Event] = {}


@dataclass(frozen=True)
class Batch:
    token: str
    """The same for all the batches of one stage."""
    items: list[bytes]
    stuck_after_s: float
    version: str = _core.VERSION


@dataclass
class Done:
    results: list[bytes] = field(default_factory=list)
    """Of the first so many items."""
    error: tuple[str, str] | None = None
    """The type and text of what stopped the next item."""
    seconds: float = 0.0


def run_batch(pickled: bytes, function: bytes) -> bytes:
    """Bytes both ways, so that Dask has nothing to look into."""
    batch: Batch = pickle.loads(pickled)
    done = Done()
    if batch.version != _core.VERSION:
        text = f"A worker has Backtrail {_core.VERSION}, and the job {batch.version}. Install the same on both."
        done.error = "ConfigError", text
    else:
        _run(batch, function, done)
    return pickle.dumps(done)


def abandon(token: str) -> None:
    """Kills the workers that are on these batches, and skips those that have yet to start."""
    _flag(token).set()


def warm(count: int) -> None:
    """Starts workers ahead of their first unit."""
    with _lock:
        _idle[:0] = [Process() for _ in range(count - len(_idle))]


@atexit.register
def close_idle() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()


def _run(batch: Batch, function: bytes, done: Done) -> None:
    abandoned, process, kills = _flag(batch.token), None, 0
    while len(done.results) < len(batch.items) and done.seconds < 2 * BATCH_S:
        if done.error or abandoned.is_set():
            break
        process, started = process or _take(), time.monotonic()
        try:
            answer = process.call(function, batch.items[len(done.results)], batch.stuck_after_s, abandoned)
        except LostError as lost:
            process, kills = None, kills + 1
            if not lost.was_killed:
                done.error = "BacktrailError", str(lost)
            elif kills == MAX_KILLS:
                done.error = "BacktrailError", f"{lost}, {kills} times running. It may need more memory than there is."
            continue
        if answer[:1] == unit.ERROR:
            done.error = pickle.loads(answer[1:])
        else:
            done.results.append(answer[1:])
            done.seconds, kills = done.seconds + time.monotonic() - started, 0
    if process:
        with _lock:
            _idle.append(process)


def _take() -> Process:
    with _lock:
        # The last one used has the most loaded.
        while _idle and not _idle[-1].is_alive:
            _idle.pop().close()
        process = _idle.pop() if _idle else Process()
    process.follow()
    return process


def _flag(token: str) -> threading.Event:
    with _lock:
        flag = _abandoned[token] = _abandoned.pop(token, threading.Event())
        if len(_abandoned) > _REMEMBERED:
            del _abandoned[next(iter(_abandoned))]
        return flag
