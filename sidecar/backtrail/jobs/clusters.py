"""All that touches Dask."""

from __future__ import annotations

import logging
import uuid
import warnings
from contextlib import suppress
from typing import Any

import dask.config
from distributed import Client, Scheduler, SpecCluster, Worker
from distributed.comm import inproc

from backtrail.jobs import workers
from backtrail.model.errors import UnavailableError

_CONNECT_S = 10
_SMALL_BYTES = 1 << 14
# The local cluster only waits on pipes, so it need not watch itself.
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "24h",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class _Scheduler(Scheduler):
    def start_http_server(self, *_arguments: Any, **_options: Any) -> None:
        """Dask opens this port even with no dashboard."""


class _Worker(Worker):
    def start_http_server(self, *_arguments: Any, **_options: Any) -> None:
        """As for the scheduler."""


class Cluster:
    def __init__(self, client: Any, own: Any = None, slots: int = 0) -> None:
        self._client, self._own, self._slots = client, own, slots

    @classmethod
    def local(cls, slots: int) -> Cluster:
        """Its parts talk in memory. A scheduler's port, even on loopback, would run any local user's code."""
        # Otherwise Dask looks for a route to the internet, only to name itself.
        inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
        shared = {"protocol": "inproc://", "dashboard": False, "dashboard_address": None}
        with dask.config.set(_QUIET):
            own = SpecCluster(
                scheduler={"cls": _Scheduler, "options": shared},
                workers={0: {"cls": _Worker, "options": {**shared, "nthreads": slots, "memory_limit": 0}}},
                silence_logs=logging.CRITICAL,
            )
            return cls(Client(own, set_as_default=False), own, slots)

    @classmethod
    def at(cls, address: str) -> Cluster:
        try:
            return cls(Client(address, timeout=_CONNECT_S, set_as_default=False))
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            raise UnavailableError(
                f"No Dask scheduler answers at {address} ({error}). Start one, or check the address."
            ) from None

    def slots(self) -> int:
        return self._slots or sum(self._client.nthreads().values())

    def share(self, function: bytes) -> Any:
        """As a task's result, which unlike scattered data outlives the worker that held it."""
        if len(function) < _SMALL_BYTES:
            return function
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, function, key=_key())

    def submit(self, batch: bytes, function: Any) -> Any:
        return self._client.submit(workers.run_batch, batch, function, key=_key())

    def abandon(self, token: str) -> None:
        if self._own:
            workers.abandon(token)
        elif self._client.status == "running":
            # Where this does not arrive, the watchdog ends the unit.
            with suppress(Exception):
                self._client.run(workers.abandon, token, on_error="ignore", callback_timeout=_CONNECT_S)

    def close(self) -> None:
        for part in filter(None, (self._client, self._own)):
            with suppress(Exception):
                part.close(timeout=_CONNECT_S)


def _key() -> str:
    return f"backtrail-{uuid.uuid4().hex}"
