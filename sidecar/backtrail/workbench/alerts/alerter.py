"""A sidecar's alerts. Each target has a thread of its own, and backtrail.toml is read again when it changes."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.alert_settings import Target
from backtrail.model.errors import BacktrailError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.v1.alert_pb2 import AlertTarget, SendAlertsRequest, SendAlertsResponse
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.store import Store
from backtrail.workbench.kept import recovering
from backtrail.workbench.paths import storable
from backtrail.workbench.watching import POLL_S, Watchers

if TYPE_CHECKING:
    from backtrail.workbench.alerts.courier import Courier

FIGURES_EVERY_S = 60.0
_AFTER_A_FAULT_S = 5.0
# What a hanging target may add to a stop. Its message stays in the outbox.
_STOP_WAIT_S = 1.0


class Alerter:
    def __init__(self, store: Store, workspace: Path, watchers: Watchers) -> None:
        self._store, self._workspace, self._watchers = store, workspace, watchers
        self._rounds: dict[str, _Round] = {}
        self._origin = self._problem = ""
        self._stopping, self._reading = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._follow_file, name="alert-settings", daemon=True)
        self._stamp: str | None = None
        store.outbox.enrol([target.name for target in load_settings(workspace).alerts])

    def start(self, origin: str) -> None:
        """`origin` is where this sidecar's HTTP port is reached, for links."""
        self._origin = origin
        self._read_file()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.ident:
            self._thread.join()
        for each in self._rounds.values():
            each.finish()
        deadline = time.monotonic() + _STOP_WAIT_S
        for each in self._rounds.values():
            each.thread.join(max(0.0, deadline - time.monotonic()))

    def send(self, request: SendAlertsRequest) -> SendAlertsResponse:
        from backtrail.workbench.alerts.alerting import send_alerts

        # A broken file is the caller's error, and not a reason to test the settings from before it.
        load_settings(self._workspace)
        self._read_file()
        return SendAlertsResponse(targets=send_alerts([each.courier for each in self._rounds.values()], request))

    def describe(self, status: GetStatusResponse) -> None:
        status.alert_targets.extend(each.state() for each in self._rounds.values())
        status.problems.extend(f"Alerts to {t.name}: {t.problem}" for t in status.alert_targets if t.problem)
        status.problems.extend(filter(None, [self._problem]))

    def _follow_file(self) -> None:
        while not self._stopping.wait(2 * POLL_S):
            self._read_file()

    def _read_file(self) -> None:
        with self._reading:
            stamp = ""
            with suppress(OSError):
                stamp = recovering.stamp((self._workspace / FILE_NAME).stat())
            if self._stopping.is_set() or (stamp == self._stamp and not self._problem):
                return
            try:
                self._apply(load_settings(self._workspace).alerts)
                self._stamp, self._problem = stamp, ""
            except BacktrailError as error:
                self._problem = f"Alerts keep their earlier settings. {storable(error)}"

    def _apply(self, targets: tuple[Target, ...]) -> None:
        self._store.outbox.enrol([target.name for target in targets])
        for target in targets:
            with self._store.outbox.writing(target.name) as box:
                box.line.origin = self._origin
        kept = {name: each for name, each in self._rounds.items() if each.courier.target in targets}
        for name in self._rounds.keys() - kept.keys():
            self._rounds[name].finish()
        self._rounds = {t.name: kept.get(t.name) or _Round(self._store, t, self._watchers) for t in targets}


class _Round:
    """One courier's thread."""

    def __init__(self, store: Store, target: Target, watchers: Watchers) -> None:
        from backtrail.workbench.alerts.courier import Courier

        self.courier: Courier = Courier(store, target)
        self._watchers, self._bell, self._is_finishing = watchers, threading.Event(), False
        self._fault = self._figures_problem = ""
        self._figures_due = 0.0
        self.thread = threading.Thread(target=self._run, name=f"alerts-{target.name}", daemon=True)
        self.thread.start()

    def finish(self) -> None:
        self._is_finishing = True
        self._bell.set()

    def state(self) -> AlertTarget:
        try:
            state = self.courier.state(self._fault)
        except BacktrailError as error:
            return AlertTarget(name=self.courier.target.name, to=self.courier.target.to, problem=storable(error))
        state.problem = state.problem or self._figures_problem
        return state

    def _run(self) -> None:
        self._watchers.join(self._bell)
        is_checked = False
        while not self._is_finishing:
            self._bell.clear()
            try:
                if not is_checked and not self.courier.collect():
                    self.courier.check()
                    is_checked, self._fault = True, ""
                wait_s = self._step() if is_checked else 0.0
            except Exception as error:  # Whatever it is, this thread must outlive it, and status must say so.
                is_ours = isinstance(error, BacktrailError)
                self._fault = storable(error) if is_ours else f"{type(error).__name__}, which is a bug in Backtrail."
                is_checked, wait_s = False, _AFTER_A_FAULT_S
            if not self._is_finishing:
                self._bell.wait(wait_s)
        self._watchers.leave(self._bell)

    def _step(self) -> float:
        wait_s = self.courier.step()
        if wait_s is None and time.monotonic() >= self._figures_due:
            self._figures_problem, asked_s = self.courier.send_figures()
            self._figures_due = time.monotonic() + max(FIGURES_EVERY_S, asked_s)
        return POLL_S if wait_s is None else min(wait_s, POLL_S)
