"""One guest's robot while it streams: a live core, which stops when the robot goes quiet or the token ends."""

from __future__ import annotations

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, UnavailableError, UsageError, WorkspaceError
from backtrail.model.v1.service_pb2 import PushRequest, PushResponse
from backtrail.store import Store
from backtrail.store import tokens as stored
from backtrail.workbench.access import purging, tokens
from backtrail.workbench.access.gatekeeper import Gatekeeper
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept.recovering import CLIPS
from backtrail.workbench.live.dashcam import Dashcam
from backtrail.workbench.live.studying import Student

IDLE_S = 120.0
MAX_CHANNEL_BYTES = 8 << 20
"""Of the schemas that one core holds, each counted as at least 4 KiB."""
_PROBLEMS_EVERY_S = 1.0


class GuestRobot:
    def __init__(
        self,
        robot: Robot,
        text: str,
        caller: Caller,
        store: Store,
        home: Path,
        gatekeeper: Gatekeeper,
        on_stored: Callable[[], None],
    ) -> None:
        """`text` is the config as the guest sent it, and `store` is the guest's own."""
        self.text, self._ending, self._lock = text, threading.Event(), threading.Lock()
        self._heard_at, self._looked_at = time.monotonic(), 0.0
        self._channels: dict[bytes, int] = {}
        self._told: set[str] = set()
        with ExitStack() as opened:
            try:
                opened.enter_context(purging.in_use(home))
                _check_standing(store, caller, home)
                for partial in (home / CLIPS).glob(".clip-*.partial"):
                    if time.time() - partial.lstat().st_mtime > IDLE_S:
                        partial.unlink()
            except OSError as error:
                raise WorkspaceError(
                    f"The hub cannot write a guest's files: {error.strerror}. Tell its owner."
                ) from None
            opened.enter_context(gatekeeper.holding(caller, lambda _reason: self._ending.set(), is_call=False))
            self._dashcam = Dashcam(robot, store, Student(robot, store, home, None, None), home, None, on_stored)
            opened.callback(self._dashcam.stop)
            self._dashcam.start()
            self._opened = opened.pop_all()
        self._thread = threading.Thread(target=self._run, name="guest", daemon=True)
        self._thread.start()

    @property
    def is_ending(self) -> bool:
        return self._ending.is_set()

    @property
    def has_stopped(self) -> bool:
        return not self._thread.is_alive()

    def end(self) -> None:
        self._ending.set()

    def stop(self) -> None:
        """Returns once its pending clips are written and everything is stored."""
        self.end()
        self._thread.join()

    def push(self, batch: PushRequest, charge: Callable[[], None]) -> PushResponse:
        """`charge` may shorten the batch. It runs only if the core will take the batch."""
        with self._lock:
            if self.is_ending:
                raise UnavailableError("The robot's core is stopping. Send the batch again.")
            self._heard_at = time.monotonic()
            channels = self._channels | {
                hashlib.sha256(each.SerializeToString()).digest(): max(each.ByteSize(), 4096) for each in batch.channels
            }
            if sum(channels.values()) > MAX_CHANNEL_BYTES:
                raise UsageError(f"A guest's robot may declare {MAX_CHANNEL_BYTES >> 20} MiB of channels. Send fewer.")
            charge()
            self._channels = channels
            return self._dashcam.push(batch)

    def new_problems(self) -> list[str]:
        """A guest has no status to look at, so each problem comes once with an acknowledgement."""
        with self._lock:
            if self.is_ending or time.monotonic() - self._looked_at < _PROBLEMS_EVERY_S:
                return []
            self._looked_at, status = time.monotonic(), self._dashcam.status()
            every = [*status.problems, *(f"{t.topic}: {problem}" for t in status.topics for problem in t.problems)]
            new = [problem for problem in every if problem not in self._told][: min(10, 200 - len(self._told))]
            self._told.update(new)
            return new

    def _run(self) -> None:
        while not self._ending.wait(max(0.0, self._heard_at + IDLE_S - time.monotonic())):
            with self._lock:
                if time.monotonic() - self._heard_at >= IDLE_S:
                    self._ending.set()
        # A batch that was charged for is taken first.
        with self._lock:
            pass
        self._opened.close()
        del self._dashcam


def _check_standing(store: Store, caller: Caller, home: Path) -> None:
    """Under the folder's lock: a purge that came before it has left no token, and one that comes later waits."""
    token = next(iter(stored.read(store.database, [caller.token_id])), None)
    if reason := tokens.ending(token):
        with suppress(OSError):
            home.rmdir()
        raise AccessError(reason)
