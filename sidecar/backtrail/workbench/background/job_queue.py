"""A sidecar's jobs, driven in turn by a process of its own, so that the sidecar loads neither Dask nor any work."""

from __future__ import annotations

import os
import pickle
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import BacktrailError, named
from backtrail.model.job_states import UNENDED
from backtrail.model.v1 import job_pb2 as pb
from backtrail.store import Store
from backtrail.store import jobs as rows

if TYPE_CHECKING:
    from backtrail.jobs.process import Process

IDLE_S, RETRY_S = 60.0, 2.0
MAX_KILLS = 3
# Of the driver itself, which is heard from several times a second while its units run.
STUCK_AFTER_S = 1800.0
_NICENESS = 10


class JobQueue:
    def __init__(self, store: Store, workspace: Path, changed: Callable[[], None]) -> None:
        self._store, self._workspace, self._changed = store, workspace, changed
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="jobs", daemon=True)
        self._driver: Process | None = None
        self._kills = Counter[str]()

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """A job that is running stays in the queue, for the next start."""
        self._stopping.set()
        self._woken.set()
        if self._thread.ident:
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                if waiting := rows.served(self._store.database):
                    self._drive(waiting[0])
                    continue
            except (BacktrailError, OSError):
                # The store or the machine is in trouble, which the next caller will be told.
                self._stopping.wait(RETRY_S)
                continue
            if not self._woken.wait(IDLE_S if self._driver else None):
                self._let_go()
        self._let_go()

    def _let_go(self) -> None:
        if self._driver:
            self._driver.close()
        self._driver = None

    def _drive(self, row: pb.Job) -> None:
        from backtrail.jobs import driving, files, unit
        from backtrail.jobs.process import LostError, Process

        if files.is_driven(self._workspace, row.id):
            # By the driver of a sidecar that was killed, for a moment longer.
            self._stopping.wait(RETRY_S)
            return
        if not (self._driver and self._driver.is_alive):
            self._let_go()
        self._driver = self._driver or Process()
        item = pickle.dumps((self._workspace, row.id))
        error = None
        try:
            self._driver.follow()
            answer = self._driver.call(pickle.dumps(drive), item, STUCK_AFTER_S, self._stopping)
            error = named(*pickle.loads(answer[1:])) if answer[:1] == unit.ERROR else None
        except LostError as lost:
            self._driver = None
            self._kills[row.id] += 1
            if not self._stopping.is_set() and not (lost.was_killed and self._kills[row.id] < MAX_KILLS):
                del self._kills[row.id]
                error = BacktrailError(f"The job's driver was lost. {str(lost).rstrip('.')}.")

        def fail(stored: pb.Job) -> None:
            if stored.served and stored.state in UNENDED:
                driving.end(stored, pb.JOB_STATE_FAILED, error)

        if error:
            rows.change(self._store.database, row, fail)
        self._changed()


def drive(given: tuple[Path, str]) -> None:
    """Runs in the driver's process."""
    from backtrail.jobs import driving, files, unit
    from backtrail.workbench.background import jobs

    workspace, job_id = given
    # The robot needs the cores more. Workers inherit this.
    with suppress(OSError):
        os.nice(max(0, _NICENESS - os.nice(0)))

    def claim(stored: pb.Job) -> None:
        if stored.cancelling:
            driving.end(stored, pb.JOB_STATE_CANCELLED)
        elif stored.served and stored.state == pb.JOB_STATE_QUEUED:
            stored.state = pb.JOB_STATE_RUNNING

    with Store.open(workspace, create=False) as whole:
        row = rows.find(whole.database, job_id)
        with files.holding(workspace, row):
            row = rows.change(whole.database, row, claim)
            if row.served and row.state == pb.JOB_STATE_RUNNING:
                driving.drive(whole, workspace, row, jobs.work, jobs.settings_of(workspace), lambda _: unit.pulse())
