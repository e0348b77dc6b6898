"""One worker process, seen from outside, with its watchdog."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from backtrail.jobs import unit

# Not multiprocessing's start, which would run the user's script again.
_START = "import sys; sys.path[:] = sys.argv[2:]; from backtrail.jobs.unit import serve; serve(sys.argv[1])"
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT)
_LOOK_EVERY_S, _START_S = 0.1, 60.0


class LostError(Exception):
    """The process has ended without an answer."""

    def __init__(self, text: str, *, was_killed: bool = False) -> None:
        super().__init__(text)
        self.was_killed = was_killed
        """By someone else, so the unit may be blameless."""


class Process:
    def __init__(self) -> None:
        self._channel, theirs = Pipe()
        lifeline, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        self._traces = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._surroundings: object = None
        self._function = b""
        files = [theirs.fileno(), lifeline, self._traces.fileno()]
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-c", _START, ",".join(map(str, files)), *_path()],
                stdin=subprocess.DEVNULL,
                # What a policy prints must not end up among the results.
                stdout=2,
                pass_fds=files,
                env=os.environ | _ONE_THREAD,
                # Ctrl-C is for the driver, and one signal to the group also ends what a unit started.
                start_new_session=True,
            )
        finally:
            theirs.close()
            os.close(lifeline)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def follow(self) -> None:
        """A worker outlives a job, so before its next unit it takes this process's folder, variables and path."""
        try:
            folder = str(Path.cwd())
        except FileNotFoundError:
            folder = "/"
        self._surroundings = folder, dict(os.environ) | _ONE_THREAD, _path()

    def call(self, function: bytes, item: bytes, stuck_after_s: float, abandoned: threading.Event) -> bytes:
        """The worker's answer. After `LostError`, the process has been closed."""
        surroundings, self._surroundings = self._surroundings, None
        is_new, self._function = function != self._function, function
        try:
            self._channel.send((surroundings, function if is_new else None, item))
            # Starting up and importing are not the unit's doing.
            heard = time.monotonic() + (_START_S if is_new else 0)
            while not abandoned.is_set():
                if self._channel.poll(_LOOK_EVERY_S):
                    if (answer := self._channel.recv_bytes()) != unit.PULSE:
                        return answer
                    heard = time.monotonic()
                elif not self.is_alive:
                    raise EOFError
                elif time.monotonic() - heard > stuck_after_s:
                    self._child.send_signal(signal.SIGABRT)
                    raise LostError(
                        f"It was stuck for {stuck_after_s:g} s{self._end()}, so its worker was killed. If it is only "
                        "slow, raise `stuck_after` under [jobs] in backtrail.toml."
                    )
        except (EOFError, OSError):
            place, code = self._end(), self._child.returncode
            if code in _FROM_OUTSIDE:
                raise LostError(f"Its worker was killed by {signal.Signals(-code).name}", was_killed=True) from None
            how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
            raise LostError(f"Its worker {how}{place}.") from None
        self.close()
        raise LostError("It was abandoned.")

    def close(self) -> None:
        if not self._lifeline.closed:
            with suppress(ProcessLookupError, PermissionError):
                if self._child.returncode is None:
                    os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            for file in (self._channel, self._lifeline, self._traces):
                file.close()

    def _end(self) -> str:
        """Closes a dying process, and says where it was."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(2)
        self._traces.seek(0)
        found = re.search(r'File "(.*)", line (\d+) in (.*)', self._traces.read(1 << 16).decode(errors="replace"))
        self.close()
        return f" in {found[3]} ({found[1]}, line {found[2]})" if found else ""


def _path() -> list[str]:
    return [str(entry) for entry in sys.path]
