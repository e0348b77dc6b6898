"""Retention in a running sidecar: it answers callers, and sweeps by itself."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

from backtrail.model.errors import BacktrailError
from backtrail.model.settings import load_settings
from backtrail.model.v1 import retention_pb2 as api
from backtrail.store import Store
from backtrail.workbench import retention
from backtrail.workbench.kept import copies, recovering
from backtrail.workbench.paths import storable

CHECK_EVERY_S = 5.0
"""For the cap, which costs one listing of the folder while it is not passed."""
AGES_EVERY_S = 600.0
SPARE_S = 10.0
# With very many clips, checks are spaced out to stay under this share of a core.
_SHARE = 0.005


class Sweeper:
    def __init__(
        self,
        store: Store,
        workspace: Path,
        clip_file: Callable[[str], Path],
        go_on: Callable[[], None],
        on_change: Callable[[], None],
    ) -> None:
        self._store, self._workspace, self._clip_file = store, workspace, clip_file
        self._go_on, self._on_change = go_on, on_change
        self._limits = load_settings(workspace).retention
        self._turn = threading.Lock()
        self._aged_at = -math.inf
        self.problems: list[str] = []

    def disk_use(self, _request: api.GetDiskUseRequest) -> api.GetDiskUseResponse:
        limits = load_settings(self._workspace).retention
        return api.GetDiskUseResponse(use=retention.use_of(self._store, self._workspace, limits))

    def sweep(self, request: api.SweepRequest, spare_s: float = 0.0) -> api.SweepResponse:
        with self._turn:
            if not spare_s:
                self._limits = load_settings(self._workspace).retention
            response = retention.swept(
                self._store,
                self._workspace,
                self._limits,
                dry_run=request.dry_run,
                spare_ns=round(spare_s * 1e9),
                go_on=self._go_on,
            )
        self._on_change()
        return response

    def pin(self, request: api.PinRequest) -> api.PinResponse:
        incident = retention.pinned(self._store, request.id, not request.unpin, lambda each: self._clip_file(each.id))
        self._on_change()
        return api.PinResponse(incident=incident)

    def run(self, stopping: threading.Event) -> None:
        pause_s = CHECK_EVERY_S
        while not stopping.wait(pause_s):
            started = time.thread_time()
            self.problems = [storable(problem) for problem in self._check() if not stopping.is_set()]
            pause_s = min(max(CHECK_EVERY_S, (time.thread_time() - started) / _SHARE), 12 * CHECK_EVERY_S)

    def _check(self) -> list[str]:
        problems, had = [], self._limits
        try:
            self._limits = load_settings(self._workspace).retention
        except BacktrailError as error:
            problems.append(f"{error} Until then, retention keeps its earlier limits.")
        limits, files = self._limits, recovering.listing(self._workspace)
        in_clips = sum(
            facts.st_size for path, facts in files.items() if path.parent == self._workspace / recovering.CLIPS
        )
        in_clips += sum(facts.st_size for facts in copies.listing(self._workspace).values())
        is_due = limits != had or time.monotonic() - self._aged_at > AGES_EVERY_S
        if is_due or 0 < limits.max_disk < in_clips:
            try:
                problems += self.sweep(api.SweepRequest(), SPARE_S).problems
                self._aged_at = time.monotonic()
            except (BacktrailError, OSError) as error:
                problems.append(f"The workspace could not be swept. {error}")
        return problems
