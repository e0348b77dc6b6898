"""What a kind of job's `work` is given."""

from __future__ import annotations

import hashlib
import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from backtrail import _core
from backtrail.jobs import pools
from backtrail.jobs.dealing import UnitError, deal
from backtrail.jobs.journal import KEY_BYTES, Journal
from backtrail.model.job_settings import Jobs
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store import jobs as rows

if TYPE_CHECKING:
    from backtrail.store import Store

Item = TypeVar("Item")
Result = TypeVar("Result")
Watcher = Callable[[pb.Job], None]
"""Called with the job's row as it gets on."""

DEFAULT_TENANT = "default"
_LOOK_EVERY_S, _WRITE_EVERY_S = 0.25, 1.0


class CancelledError(BaseException):
    """Not an `Exception`, so that work which catches its own errors lets it pass."""


class Job:
    def __init__(
        self,
        row: pb.Job,
        store: Store,
        workspace: Path,
        folder: Path,
        journal: Journal,
        settings: Jobs,
        watcher: Watcher | None,
    ) -> None:
        self.id, self.tenant, self.request = row.id, row.tenant_id or DEFAULT_TENANT, row.request
        self.store, self.workspace = store, workspace
        self.folder = folder
        """The job's own, for the files that it gives."""
        self._row, self._journal, self._settings, self._watcher = row, journal, settings, watcher
        self._basis = hashlib.sha256(_core.VERSION.encode())
        self._looked = self._written = 0.0

    def rests_on(self, facts: str) -> None:
        """Names what results depend on beside their items, such as a hash. A resume reuses none if it differs."""
        self._basis.update(f"{facts}\0".encode(errors="backslashreplace"))

    def map(self, stage: str, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function(item)` for each, in worker processes.

        `function` is pickled, and reaches each worker once. So what all items share is best held by a `partial`.
        """
        return list(self.each(stage, function, items))

    def each(
        self, stage: str, function: Callable[[Item], Result], items: Iterable[Item], *, patience: int = 1
    ) -> Iterator[Result]:
        """As `map`, but the results are read from the disk one at a time. `patience` multiplies `stuck_after`."""
        sent, basis = pickle.dumps(function), self._basis.copy()
        basis.update(f"{stage}\0".encode() + sent)
        keys, left = [], {}
        for item in items:
            pickled, digest = pickle.dumps(item), basis.copy()
            digest.update(pickled)
            keys.append(key := digest.digest()[:KEY_BYTES])
            if key not in self._journal:
                left[key] = pickled
        counts = Counter(keys)
        self.report(stage, len(keys) - sum(counts[key] for key in left), len(keys))

        def finish(key: bytes, result: bytes) -> None:
            self._journal.add(key, result)
            self._row.units_done += counts[key]

        if left:
            try:
                with pools.pool(self._settings, len(left)) as pool:
                    deal(pool, sent, left, patience * self._settings.stuck_after / 1e9, finish, self.go_on)
            except UnitError as failed:
                place = f"Unit {keys.index(failed.key) + 1:,} of {len(keys):,} of {stage!r} failed. "
                raise type(failed.error)(f"{place * (len(keys) > 1)}{failed.error}") from None
        return (pickle.loads(self._journal[key]) for key in keys)

    def report(self, stage: str, done: int, units: int) -> None:
        """For progress that is made outside `map`."""
        self._row.stage, self._row.units_done, self._row.units = stage, done, units
        self.go_on()

    def go_on(self, _share: float = 0.0) -> None:
        """Stops the work here if the job was cancelled. Call it now and then during long work outside `map`."""
        if self._watcher:
            self._watcher(self._row)
        if (now := time.monotonic()) - self._looked < _LOOK_EVERY_S:
            return
        self._looked = now
        if rows.is_cancelling(self.store.database, self._row):
            raise CancelledError
        if now - self._written >= _WRITE_EVERY_S:
            self._written = now
            rows.save_progress(self.store.database, self._row)
