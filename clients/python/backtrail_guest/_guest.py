"""A queue that the robot's code fills without waiting, and a thread that takes it to the hub."""

from __future__ import annotations

import base64
import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from ssl import SSLContext
from typing import Any

from backtrail_guest._link import GuestError, Link, Refused, Unavailable

# The hub takes frames of 256 KiB, and 1,000 outcomes in one.
_BATCH_BYTES, _BATCH_ITEMS = 250_000, 1000
_GATHER_S, _POLL_S, _RETRY_S = 0.05, 0.5, (0.25, 5.0)
# The hub forgets a robot's channels once it has been quiet for twice this.
_QUIET_S = 60.0
_MOST_PROBLEMS = 100


class Guest:
    """One robot's stream. It connects at once, so a wrong token or config raises `GuestError` here.

    Whatever is sent ends up counted in `accepted`, `dropped_here` or `dropped_by_hub`. Any thread may call it.
    """

    def __init__(
        self,
        url: str,
        token: str,
        robot_id: str,
        config: str = "",
        *,
        max_queue_bytes: int = 16 << 20,
        ssl: SSLContext | None = None,
    ) -> None:
        """`config` is the text of a robot.toml. Past `max_queue_bytes`, the oldest that waits is dropped."""
        self.accepted = self.dropped_here = self.dropped_by_hub = 0
        self.problems: list[str] = []
        self.left: dict[str, int] = {}
        """The robots, messages and bytes that the token still allows."""
        self._dial: Callable[[], Link] = lambda: Link(url, "/guest/push", token, ssl)
        self._robot_id, self._room = robot_id, max_queue_bytes
        self._sender_id, self._sequence, self._cursor = os.urandom(12).hex(), 0, ""
        self._queue: deque[tuple[str, str]] = deque()
        self._in_flight: list[tuple[str, str]] = []
        self._channels: dict[str, str] = {}
        self._declared: dict[str, str] = {}
        self._incidents: dict[str, dict[str, Any]] = {}
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._failure: GuestError | None = None
        self._sent_at = time.monotonic()
        self._link: Link | None = self._dial()
        try:
            self._call(json.dumps({"robot_id": robot_id, "config": config}))
        except BaseException:
            self._hang_up()
            raise
        self._thread = threading.Thread(target=self._run, name="backtrail-guest", daemon=True)
        self._thread.start()

    def __enter__(self) -> Guest:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def declare(
        self, topic: str, message_encoding: str, schema_name: str, schema_encoding: str = "", schema: bytes = b""
    ) -> None:
        """Comes before a topic's first bytes. A ROS type that the hub knows needs no schema."""
        names = {"message_encoding": message_encoding, "schema_name": schema_name, "schema_encoding": schema_encoding}
        channel = json.dumps({"topic": topic, **names, "schema": base64.b64encode(schema).decode()})
        if len(channel) > _BATCH_BYTES:
            raise GuestError(f"The schema of {topic} is over 180 kB, which is more than a frame holds. Use gRPC.")
        with self._changed:
            self._channels[topic] = channel

    def send(self, topic: str, message: Mapping[str, Any] | bytes, time_ns: int | None = None) -> None:
        """Queues fields as JSON, or the bytes of a declared topic. The time is by default now."""
        payload = {"data": base64.b64encode(message).decode()} if isinstance(message, bytes) else {}
        payload = payload or {"json": json.dumps(message, default=_plain)}
        self._put("messages", {"topic": topic, "log_time_ns": _time(time_ns), **payload})

    def report(self, kind: str, note: str = "", time_ns: int | None = None) -> None:
        """Queues an outcome that no rule finds, such as a takeover."""
        self._put("outcomes", {"kind": kind, "note": note, "time_ns": _time(time_ns)})

    def flush(self, timeout_s: float = 30.0) -> None:
        """Returns once the hub has acknowledged all that was queued."""
        with self._changed:
            is_done = self._changed.wait_for(lambda: self._failure or not (self._queue or self._in_flight), timeout_s)
            if self._failure:
                raise GuestError(str(self._failure))
            if not is_done:
                raise GuestError(" ".join([f"The hub has not taken it all in {timeout_s:g} s.", *self.problems[-1:]]))

    def wait_for_incidents(self, count: int = 1, timeout_s: float = 0.0) -> list[dict[str, Any]]:
        """This robot's incidents so far, oldest first, once there are `count` or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or len(self._incidents) >= count, timeout_s)
            return sorted(self._incidents.values(), key=lambda incident: int(incident["outcome"]["time_ns"]))

    def close(self, timeout_s: float = 10.0) -> None:
        """Flushes for at most so long. What is left then counts as dropped here."""
        try:
            self.flush(timeout_s)
        except GuestError as error:
            self._note(str(error))
        self._closing.set()
        self._hang_up()
        self._thread.join()

    def _put(self, field: str, item: dict[str, Any]) -> None:
        text = json.dumps(item)
        with self._changed:
            if self._failure or len(text) > _BATCH_BYTES:
                self.dropped_here += 1
                self._note(
                    str(self._failure or "A message of over 180 kB was dropped. Send smaller ones, or use gRPC.")
                )
                return
            self._queue.append((field, text))
            self._room -= len(text)
            while self._room < 0 and self._queue:
                self._room += len(self._queue.popleft()[1])
                self.dropped_here += 1
                self._note("The queue was full, so its oldest messages were dropped.")

    def _run(self) -> None:
        pause_s, failure = _GATHER_S, GuestError("This stream is closed. Make a new Guest.")
        try:
            while not self._closing.wait(pause_s):
                try:
                    self._step()
                    pause_s = 0.0 if len(self._queue) >= _BATCH_ITEMS else _GATHER_S
                except Unavailable as error:
                    self._note(str(error))
                    self._hang_up()
                    pause_s = min(max(2 * pause_s, _RETRY_S[0]), _RETRY_S[1])
        except GuestError as error:
            self._note(str(failure := error))
        finally:
            self._hang_up()
            with self._changed:
                self._failure = failure
                self.dropped_here += len(self._queue) + len(self._in_flight)
                self._queue.clear()
                self._in_flight = []
                self._changed.notify_all()

    def _step(self) -> None:
        with self._changed:
            if not self._in_flight and self._queue:
                self._sequence, room = self._sequence + 1, _BATCH_BYTES + 1
                while self._queue and len(self._in_flight) < _BATCH_ITEMS and len(self._queue[0][1]) < room:
                    self._in_flight.append(item := self._queue.popleft())
                    room, self._room = room - len(item[1]) - 1, self._room + len(item[1])
            channels = dict(self._channels)
        if not self._in_flight:
            if time.monotonic() - self._polled_at > _POLL_S:
                self._call(json.dumps({"cursor": self._cursor}))
            return
        if time.monotonic() - self._sent_at > _QUIET_S:
            self._declared = {}
        for topic, channel in channels.items():
            if self._declared.get(topic) != channel:
                self._push({"channels": [channel]}, 0)
                self._declared[topic] = channel
        fields = {name: [text for field, text in self._in_flight if field == name] for name in ("messages", "outcomes")}
        ack = self._push(fields, self._sequence)
        with self._changed:
            # Its first answer was lost, with the counts.
            dropped = 0 if ack.get("duplicate") else min(ack.get("dropped", len(self._in_flight)), len(self._in_flight))
            self.accepted += len(self._in_flight) - dropped
            self.dropped_by_hub += dropped
            self._in_flight = []
            self._changed.notify_all()

    def _push(self, fields: Mapping[str, list[str]], sequence: int) -> dict[str, Any]:
        """The acknowledgement, which is empty if the hub refuses the whole batch."""
        numbers = {"sender_id": self._sender_id, "sequence": sequence, "sender_dropped": self.dropped_here}
        # Each item is JSON already.
        lists = ",".join(f'"{name}":[{",".join(items)}]' for name, items in fields.items())
        head = json.dumps({"robot_id": self._robot_id, "cursor": self._cursor, "batch": numbers})
        try:
            ack = self._call(f"{head[:-2]},{lists}}}}}")
        except (Unavailable, Refused):
            raise
        except GuestError as error:
            self._note(str(error))
            return {}
        self._sent_at = time.monotonic()
        return ack

    def _call(self, request: str) -> dict[str, Any]:
        link = self._link = self._link or self._dial()
        answer = link.call(request)
        ack: dict[str, Any] = answer.get("ack") or {}
        with self._changed:
            self._cursor, self._polled_at = answer["cursor"], time.monotonic()
            self.left = {name: int(amount) for name, amount in answer["left"].items()}
            for incident in answer["incidents"]:
                if incident["identity"]["robot_id"] == self._robot_id:
                    self._incidents[incident["id"]] = incident
            for problem in ack.get("problems", ()):
                self._note(problem)
            self._changed.notify_all()
        return ack

    def _hang_up(self) -> None:
        link, self._link, self._declared = self._link, None, {}
        if link:
            link.close()

    def _note(self, problem: str) -> None:
        with self._changed:
            if problem not in self.problems:
                self.problems = [*self.problems, problem][-_MOST_PROBLEMS:]


def _time(time_ns: int | None) -> int:
    return time.time_ns() if time_ns is None else int(time_ns)


def _plain(value: object) -> object:
    """NumPy's arrays and numbers, and other mappings."""
    if isinstance(value, Mapping):
        return dict(value)
    if callable(as_list := getattr(value, "tolist", None)):
        return as_list()
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON. Give numbers, text, lists and dicts.")
