"""Where batches go: to Dask, or without it to plain threads. One process keeps one pool for all its jobs."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import Any, Protocol

from backtrail.jobs import workers
from backtrail.model.extras import require
from backtrail.model.job_settings import Jobs


class Pending(Protocol):
    def add_done_callback(self, call: Callable[[Any], object], /) -> None: ...
    def result(self) -> bytes: ...


class Pool(Protocol):
    def slots(self) -> int:
        """How many units can run at once."""

    def share(self, function: bytes) -> Any:
        """What `submit` takes in its place, so that it is not sent with every batch."""

    def submit(self, batch: bytes, function: Any) -> Pending: ...
    def abandon(self, token: str) -> None: ...
    def close(self) -> None: ...
    def is_open(self) -> bool: ...


class _Threads:
    def __init__(self, count: int) -> None:
        self._count, self._threads = count, ThreadPoolExecutor(count, "job")

    def slots(self) -> int:
        return self._count

    def share(self, function: bytes) -> bytes:
        return function

    def submit(self, batch: bytes, function: bytes) -> Pending:
        return self._threads.submit(workers.run_batch, batch, function)

    def abandon(self, token: str) -> None:
        workers.abandon(token)

    def close(self) -> None:
        self._threads.shutdown()

    def is_open(self) -> bool:
        return True


_lock = threading.Lock()
_pools: dict[str | int, Pool] = {}


def local_workers(settings: Jobs) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.workers or cores or 1


def check(settings: Jobs) -> None:
    if settings.scheduler:
        require("Work on a cluster", "hub", {"distributed": "distributed"})


def pool(settings: Jobs, units: int) -> Pool:
    key = settings.scheduler or local_workers(settings)
    with _lock:
        if key in _pools and not _pools[key].is_open():
            _pools.pop(key).close()
        if key not in _pools:
            _pools[key] = _made(key, units)
        return _pools[key]


def _made(key: str | int, units: int) -> Pool:
    if isinstance(key, int):
        # They start up while Dask is imported.
        workers.warm(min(key, units))
        if find_spec("distributed") is None:
            return _Threads(key)
    from backtrail.jobs.clusters import Cluster

    made = Cluster.local(key) if isinstance(key, int) else Cluster.at(key)
    # After Dask's own, so that it runs before them.
    atexit.register(made.close)
    return made
