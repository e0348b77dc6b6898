"""Plays a recording in a loop through foxglove-sdk, the server inside foxglove_bridge, in a process of its own."""

from __future__ import annotations

import itertools
import multiprocessing
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import foxglove
from mcap.reader import make_reader


class Player:
    def __init__(self, pipe: Connection, port: int) -> None:
        self._pipe, self.url = pipe, f"ws://127.0.0.1:{port}"

    def start(self, seconds: float, speed: float) -> tuple[float, int]:
        """Plays the next `seconds` of robot time. Returns when it began, by `time.monotonic`, and the first stamp."""
        self._pipe.send((seconds, speed))
        began: tuple[float, int] = self._pipe.recv()
        return began

    def is_playing(self) -> bool:
        return not self._pipe.poll()

    def finish(self) -> tuple[int, int, float]:
        """The messages and bytes sent, and the seconds that it took."""
        sent: tuple[int, int, float] = self._pipe.recv()
        return sent


def _play(path: Path, length_s: int, port: int, pipe: Connection) -> None:
    channels, messages = {}, []
    with path.open("rb") as file:
        for stored, channel, message in make_reader(file).iter_messages():
            if channel.id not in channels and stored:
                schema = foxglove.Schema(name=stored.name, encoding=stored.encoding, data=stored.data)
                channels[channel.id] = foxglove.Channel(channel.topic, schema=schema, message_encoding="cdr")
            messages.append((message.log_time, channels[channel.id], message.data))
    shifts = itertools.count(0, length_s * 10**9)
    endless = ((time_ns + shift_ns, channel, data) for shift_ns in shifts for time_ns, channel, data in messages)
    server = foxglove.start_server(host="127.0.0.1", port=port)
    pipe.send(None)
    time_ns, outlet, data = next(endless)
    while lot := pipe.recv():
        seconds, speed = lot
        began, first_ns, count, size = time.monotonic(), time_ns, 0, 0
        pipe.send((began, first_ns))
        while (offset_s := (time_ns - first_ns) / 1e9) < seconds:
            if (early_s := began + offset_s / speed - time.monotonic()) > 0:
                time.sleep(early_s)
            outlet.log(data, log_time=time_ns)
            count, size = count + 1, size + len(data)
            time_ns, outlet, data = next(endless)
        pipe.send((count, size, time.monotonic() - began))
    server.stop()


@contextmanager
def playing(path: Path, length_s: int) -> Iterator[Player]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_play, args=(path, length_s, port, theirs), daemon=True
    )
    process.start()
    ours.recv()
    try:
        yield Player(ours, port)
    finally:
        process.kill()
