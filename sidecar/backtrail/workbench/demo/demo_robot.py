"""The demo's robot: the bundled recording, played as if it were happening now, behind a real Foxglove server."""

from __future__ import annotations

import dataclasses
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import resources
from typing import Any

from rosbags.highlevel import AnyReader

from backtrail.model.errors import UnavailableError, UsageError
from backtrail.workbench.demo.demonstrating import RECORDING

try:
    import foxglove
    from foxglove.websocket import ServerListener
except ImportError as error:
    raise UsageError(f"The live demo's robot needs foxglove-sdk ({error}). Run: pip install foxglove-sdk") from None

_SUBSCRIBE_WAIT_S = 30.0


class _Subscriptions(ServerListener):
    def __init__(self, expected: int) -> None:
        self._topics: set[str] = set()
        self._expected = expected
        self.complete = threading.Event()

    def on_subscribe(self, client: Any, channel: Any) -> None:
        self._topics.add(channel.topic)
        if len(self._topics) == self._expected:
            self.complete.set()


class DemoRobot:
    """Its bridge listens on a free loopback port until the end of its `with`."""

    def __init__(self) -> None:
        # The server logs an error for a client that merely hangs up, as the sidecar does at the end.
        logging.getLogger("foxglove").setLevel(logging.CRITICAL)
        with ExitStack() as opened:
            # Not the workspace's copy, which another demo may rewrite meanwhile.
            recording = opened.enter_context(resources.as_file(resources.files("backtrail") / "demo_data" / RECORDING))
            self._reader = opened.enter_context(AnyReader([recording]))
            # Its channels close when it is collected.
            self._context = foxglove.Context()
            self._channels = {
                each.id: foxglove.Channel(
                    each.topic,
                    schema=foxglove.Schema(name=each.msgtype, encoding="ros2msg", data=each.msgdef.data.encode()),
                    message_encoding="cdr",
                    context=self._context,
                )
                for each in self._reader.connections
            }
            self._subscriptions = _Subscriptions(len(self._channels))
            server = foxglove.start_server(
                host="127.0.0.1",
                port=0,
                context=self._context,
                server_listener=self._subscriptions,
                # With room for the whole recording, no speed makes the server drop a message.
                message_backlog_size=self._reader.message_count,
            )
            opened.callback(server.stop)
            self._opened = opened.pop_all()
        self.url = f"ws://127.0.0.1:{server.port}"
        self.length_s: float = self._reader.duration / 1e9
        self.sent = 0

    def __enter__(self) -> DemoRobot:
        return self

    def __exit__(self, *_error: object) -> None:
        self._opened.close()

    def play(self, speed: float) -> Iterator[float]:
        """Once every topic is subscribed to, sends each message when it is due, and yields its second of the shift."""
        if not self._subscriptions.complete.wait(_SUBSCRIBE_WAIT_S):
            raise UnavailableError(f"The sidecar did not subscribe to {self.url}. Check that loopback is open.")
        reader, began, first_ns = self._reader, time.monotonic(), self._reader.start_time
        shift_ns = time.time_ns() - first_ns
        for connection, time_ns, data in reader.messages():
            # Viewers place scans and transforms by the stamps inside them, so those move too.
            if "builtin_interfaces/Time" in connection.msgdef.data:
                message = reader.deserialize(data, connection.msgtype)
                _restamp(message, shift_ns)
                data = bytes(reader.typestore.serialize_cdr(message, connection.msgtype))
            second = (time_ns - first_ns) / 1e9
            time.sleep(max(0.0, began + second / speed - time.monotonic()))
            self._channels[connection.id].log(data, log_time=time_ns + shift_ns)
            self.sent += 1
            yield second


def _restamp(value: Any, shift_ns: int) -> None:
    if isinstance(value, list):
        for item in value:
            _restamp(item, shift_ns)
    elif getattr(value, "__msgtype__", "") == "builtin_interfaces/msg/Time":
        value.sec, value.nanosec = divmod(value.sec * 10**9 + value.nanosec + shift_ns, 10**9)
    elif dataclasses.is_dataclass(value):
        _restamp(list(vars(value).values()), shift_ns)
