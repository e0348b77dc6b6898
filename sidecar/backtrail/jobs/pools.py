"""Where batches go: to Dask, or without it to plain threads. One process keeps one local pool for all its jobs."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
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


_lock = threading.Lock()
_pools: dict[int, Pool] = {}


def local_workers(settings: Jobs) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.workers or cores or 1


def check(settings: Jobs) -> None:
    if settings.scheduler:
        require("Work on a cluster", "hub", {"distributed": "distributed"})


@contextmanager
def pool(settings: Jobs, units: int) -> Iterator[Pool]:
    if settings.scheduler:
        from backtrail.jobs.clusters import Cluster

        with closing(Cluster.at(settings.scheduler)) as cluster:
            yield cluster
        return
    count = local_workers(settings)
    with _lock:
        # They start up while Dask is imported.
        workers.warm(min(count, units))
        if count not in _pools:
            _pools[count] = _local(count)
    yield _pools[count]


def _local(count: int) -> Pool:
    if find_spec("distributed") is None:
        return _Threads(count)
    from backtrail.jobs.clusters import Cluster

    made = Cluster.local(count)
    # After Dask's own, so that it runs before them.
    atexit.register(made.close)
    return made
