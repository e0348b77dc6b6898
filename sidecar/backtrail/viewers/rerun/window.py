"""Starts the Rerun viewer: on loopback only, and with its analytics off."""

from __future__ import annotations

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path

import psutil
import rerun as rr

from backtrail.model.errors import UsageError
from backtrail.viewers.rerun.canvas import SINCE_OUTCOME

_PATIENCE_S = 120


def has_display() -> bool:
    return sys.platform in ("darwin", "win32") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def environment() -> dict[str, str]:
    """Rerun sends no analytics when CI is set. Its only other switch would change the user's own settings."""
    return {**{name: value for name, value in os.environ.items() if name != "FORCE_RERUN_ANALYTICS"}, "CI": "1"}


def launcher() -> list[str]:
    """The viewer of this very SDK, whatever is on the PATH or in the current folder."""
    return [sys.executable, str(resources.files("rerun_cli") / "__main__.py")]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def opened(recording: Path, *flags: str) -> Iterator[tuple[subprocess.Popen[bytes], rr.Viewer | None]]:
    """A viewer on an .rrd, paused at the outcome, which a blueprint cannot do. Leaving the block closes it."""
    port = free_port()
    command = [*launcher(), "--bind", "127.0.0.1", "--port", str(port), "--hide-welcome-screen"]
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen([*command, *flags, str(recording)], env=environment(), stdout=said, stderr=said)
        try:
            yield process, _paused_at_outcome(process, port)
            if process.poll():
                said.seek(max(said.seek(0, os.SEEK_END) - 4000, 0))
                text = re.sub(r"\x1b\[[0-9;]*m", "", said.read().decode(errors="replace"))
                causes = [line for line in text.splitlines() if re.search("error|panic", line, re.IGNORECASE)]
                last = " ".join(causes[-1].split()).rstrip(".") if causes else f"it exited with {process.returncode}"
                raise UsageError(f"The Rerun viewer failed: {last}. Write a file with --save, and open it elsewhere.")
        finally:
            # The viewer is the child of the launcher.
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children() if process.poll() is None else ():
                    child.terminate()
            process.terminate()
            process.wait()


def follow(url: str) -> None:
    """Opens a window on a live stream. It stays when the stream ends."""
    command = [*launcher(), "--bind", "127.0.0.1", "--port", str(free_port()), "--hide-welcome-screen", url]
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, env=environment(), stdin=quiet, stdout=quiet, stderr=quiet)


def _paused_at_outcome(process: subprocess.Popen[bytes], port: int) -> rr.Viewer | None:
    deadline = time.monotonic() + _PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        # It refuses until it listens, and has no timeline until the file is loaded.
        with suppress(Exception):
            socket.create_connection(("127.0.0.1", port), 1).close()
            viewer = rr.Viewer.connect(f"rerun+http://127.0.0.1:{port}/relay")
            state = viewer.get_state()
            if state.views and not state.loading:
                viewer.set_time(SINCE_OUTCOME, duration=0, play_state="paused")
                return viewer
        time.sleep(0.2)
    return None
