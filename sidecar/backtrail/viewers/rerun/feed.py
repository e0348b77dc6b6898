"""`serve --rerun`, in the sidecar. It only hands bytes to a process of low priority, which does the drawing."""

from __future__ import annotations

import json
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from backtrail.doors.access import Address
from backtrail.model.errors import BacktrailError, UsageError
from backtrail.model.v1.viewer_pb2 import CatchUpRequest
from backtrail.recordings.pieces import Channel
from backtrail.viewers import rerun
from backtrail.workbench.live.relaying import Relay, Relayed
from backtrail.workbench.sidecar import Sidecar

TICK_S, TOPICS_EVERY_S = 0.25, 1.0
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from backtrail.viewers.rerun.live import main; main()"
)


class Parcel(NamedTuple):
    """What one tick brought."""

    time_ns: int
    """The robot's latest stamp."""
    channels: dict[int, Channel]
    """Those not sent before."""
    messages: list[tuple[int, int, bytes]]
    """A channel's id, a time and the payload."""
    incidents: list[bytes]
    dropped: int


def address_of(given: str) -> Address:
    rerun.require()
    address = Address.parse(given)
    if not address.is_loopback:
        raise UsageError(
            f"Rerun's port takes no token, so it cannot listen on {address}. "
            "Give a loopback address, and reach it from elsewhere with `ssh -L`."
        )
    return address


@contextmanager
def streaming(sidecar: Sidecar, address: Address | None, say: Callable[[str], None]) -> Iterator[None]:
    """With no address, it does nothing."""
    if not address:
        yield
        return
    with Feed(sidecar, address, say) as feed:
        say(f"rerun: {feed.url} (open it with: rerun {feed.url}; this port takes no token)")
        yield


class Feed:
    """While the drawing lags, the feed's thread waits on a pipe, and its relay drops the oldest messages."""

    def __init__(self, sidecar: Sidecar, address: Address, say: Callable[[str], None]) -> None:
        self._sidecar, self._say, self._stopping = sidecar, say, threading.Event()
        self._sent: set[int] = set()
        self._wanted: set[str] = set()
        # In a session of its own, Ctrl-C reaches only the sidecar. It ends when its input does.
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, json.dumps(sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._pipe = self.process.stdin
        answer = ""
        with suppress(OSError), self.process.stdout as answers:
            self._send((address.host, address.port, sidecar.robot.stored.text))
            answer = answers.readline().decode().strip()
        self.url = answer if (is_up := answer.startswith("rerun+")) else ""
        self._thread = threading.Thread(target=self._run, name="rerun", daemon=True)
        if not is_up:
            self._end()
            raise UsageError(
                f"Rerun cannot listen on {address}: {answer or 'it did not start'}. Give --rerun another port."
            )
        self._thread.start()

    def __enter__(self) -> Feed:
        return self

    def __exit__(self, *_error: object) -> None:
        self._stopping.set()
        # This also frees a thread that waits on the pipe.
        self.process.kill()
        self._thread.join()
        self._end()

    def _end(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self._pipe.close()

    def _send(self, what: object) -> None:
        pickle.dump(what, self._pipe, pickle.HIGHEST_PROTOCOL)
        self._pipe.flush()

    def _run(self) -> None:
        cursor, next_look = self._sidecar.first_cursor, 0.0
        try:
            with self._sidecar.relay() as relay:
                while not self._stopping.wait(TICK_S):
                    batch, incidents = relay.take(), []
                    messages = batch.messages
                    if batch.has_new_channels or time.monotonic() > next_look:
                        next_look = time.monotonic() + TOPICS_EVERY_S
                        messages = self._follow_topics(relay) + messages
                    # A failing store is the status's to tell of.
                    with suppress(BacktrailError):
                        caught = self._sidecar.catch_up(CatchUpRequest(cursor=cursor))
                        cursor, incidents = caught.cursor, list(filter(self._sidecar.is_from_robot, caught.incidents))
                    new = {each.channel.id: each.channel for each in messages if each.channel.id not in self._sent}
                    self._sent |= new.keys()
                    plain = [(channel.id, time_ns, data) for channel, time_ns, data in messages]
                    self._send(
                        Parcel(
                            batch.time_ns, new, plain, [each.SerializeToString() for each in incidents], batch.dropped
                        )
                    )
        except (OSError, BacktrailError):
            if not (self._stopping.is_set() or self._sidecar.stopping.is_set()):
                self._say("problem: the stream to Rerun has ended. Everything else goes on; restart to get it back.")

    def _follow_topics(self, relay: Relay) -> list[Relayed]:
        """Asks only for what the sidecar hears anyway, and returns what was latched on the new topics."""
        heard = {each.topic for each in self._sidecar.status().topics if each.subscribed or each.messages}
        new = (heard & relay.channels.keys()) - self._wanted
        self._wanted |= new
        relay.want(self._wanted)
        return [message for topic in sorted(new) for message in relay.latched(topic)]
