"""Dealing one stage's units to a pool, in batches that are long enough to hide Dask's cost for each task."""

from __future__ import annotations

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from backtrail.jobs.pools import Pending, Pool
from backtrail.jobs.workers import BATCH_S, Batch, Done
from backtrail.model.errors import BacktrailError, UnavailableError, named

_MAX_BATCH, _MAX_BATCH_BYTES = 1000, 4 << 20
_TICK_S, _COUNT_SLOTS_EVERY_S = 0.1, 2.0


class UnitError(Exception):
    def __init__(self, key: bytes, error: BacktrailError) -> None:
        self.key, self.error = key, error


def deal(
    pool: Pool,
    function: bytes,
    items: dict[bytes, bytes],
    stuck_after_s: float,
    finish: Callable[[bytes, bytes], None],
    tick: Callable[[], None],
) -> None:
    """Calls `finish` with each key and its result. When a unit fails, or either callback raises, the rest stop."""
    token, waiting = os.urandom(8).hex(), deque(items)
    out: dict[Pending, list[bytes]] = {}
    back: SimpleQueue[Pending] = SimpleQueue()
    slots, size = _Slots(pool, stuck_after_s), 1
    with _reaching():
        shared = pool.share(function)
    try:
        while waiting or out:
            # One more a slot than can run, so that no worker waits for its next.
            while waiting and len(out) < 2 * slots.count:
                # Smaller toward the end, so that all finish together.
                keys = _taken(waiting, items, min(size, len(waiting) // (2 * slots.count)))
                with _reaching():
                    pending = pool.submit(pickle.dumps(Batch(token, [items[k] for k in keys], stuck_after_s)), shared)
                    out[pending] = keys
                    pending.add_done_callback(back.put)
            try:
                pending = back.get(timeout=_TICK_S)
            except Empty:
                pass
            else:
                with _reaching():
                    done: Done = pickle.loads(pending.result())
                keys = out.pop(pending)
                for key, result in zip(keys, done.results, strict=False):
                    finish(key, result)
                if done.error:
                    raise UnitError(keys[len(done.results)], named(*done.error))
                waiting.extendleft(reversed(keys[len(done.results) :]))
                size = max(1, min(int(BATCH_S * len(done.results) / max(done.seconds, 1e-6)), 4 * size, _MAX_BATCH))
            tick()
            slots.refresh()
    finally:
        if out:
            pool.abandon(token)


def _taken(waiting: deque[bytes], items: dict[bytes, bytes], most: int) -> list[bytes]:
    keys = [waiting.popleft()]
    room = _MAX_BATCH_BYTES - len(items[keys[0]])
    while len(keys) < most and (room := room - len(items[waiting[0]])) > 0:
        keys.append(waiting.popleft())
    return keys


class _Slots:
    """A cluster grows and shrinks, and one with no workers would keep a job waiting for ever."""

    def __init__(self, pool: Pool, patience_s: float) -> None:
        self._pool, self._patience_s = pool, patience_s
        self._seen, self._counted, self.count = time.monotonic(), -_COUNT_SLOTS_EVERY_S, 0
        self.refresh()

    def refresh(self) -> None:
        if (now := time.monotonic()) - self._counted < _COUNT_SLOTS_EVERY_S:
            return
        with _reaching():
            self.count, self._counted = self._pool.slots(), now
        if self.count:
            self._seen = now
        elif now - self._seen > self._patience_s:
            raise UnavailableError(f"The Dask cluster has had no workers for {self._patience_s:g} s. Start some.")


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UnavailableError(
            f"The workers cannot be used ({type(error).__name__}: {error}). On a cluster, check that its scheduler "
            "and workers are up, and have this release of Backtrail."
        ) from error
