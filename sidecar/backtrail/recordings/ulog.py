"""PX4's ULog: samples become ROS 1 messages, merged by time."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backtrail.model.errors import InputError
from backtrail.recordings import fingerprint, magic
from backtrail.recordings.findings import loss, oddity, some
from backtrail.recordings.pieces import BATCH_BYTES, Batch, Channel, Piece, ReadOptions, Source
from backtrail.recordings.ulog_layout import type_name
from backtrail.recordings.ulog_notes import Note, note_topics
from backtrail.recordings.ulog_records import HEADER_BYTES, Records, release, section_ends

Numbers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_MAX_TIME_US = (2**63 - 1) // 1000


@dataclass
class _Stream:
    """The samples of one channel, in the order of the file."""

    offsets: Numbers
    times_us: Numbers
    size: int
    """Of a message, at most."""
    encode: Callable[[Numbers], tuple[Bytes, Numbers]]


def open_ulog(path: Path, options: ReadOptions) -> Source:
    first = magic.head(path)
    if len(first) < HEADER_BYTES:
        raise InputError(f"{path} is cut short inside its header, before any message. Copy it again.")
    section_ends(path, first)
    return Source(path, "ulog", fingerprint.of_files([path]), partial(_pieces, path), zero_is_a_time=False)


def _pieces(path: Path) -> Iterator[Piece]:
    with path.open("rb") as file:
        # Not closed here, since arrays may still point into it: it goes with the last of them.
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    records, content = Records(path, data), np.frombuffer(data, np.uint8)
    streams: list[_Stream] = []
    for topic in records.topics.values():
        layout, offsets = topic.layout, np.frombuffer(topic.offsets, np.int64)
        yield Channel(len(streams), topic.name, "ros1", type_name(topic.format), "ros1msg", layout.schema())
        times_us = np.zeros(len(offsets), np.int64)
        if layout.timestamp_at is not None and len(offsets):
            times_us = _integers_at(data, offsets + layout.timestamp_at)
        streams.append(_Stream(offsets, times_us, len(layout.columns), partial(layout.encode, content)))
    for channel, notes in note_topics(records):
        yield replace(channel, id=len(streams))
        streams.append(_note_stream(notes, streams))

    impossible = 0
    for stream in streams:
        possible = (stream.times_us >= 0) & (stream.times_us <= _MAX_TIME_US)
        if not possible.all():
            impossible += int((~possible).sum())
            stream.offsets, stream.times_us = stream.offsets[possible], stream.times_us[possible]
    for batch in _batches(streams):
        release(data)
        yield batch

    yield from records.findings()
    if impossible:
        yield loss(path, f"{impossible:,} samples have a damaged time, past the year 2262, and are left out.")
    if untimed := [t.name for t in records.topics.values() if t.layout.timestamp_at is None and t.offsets]:
        yield oddity(path, f"{some(untimed)} has no field `uint64_t timestamp`, so its samples count as unstamped.")


def _integers_at(data: mmap.mmap, offsets: Numbers) -> Numbers:
    """The 64-bit integers at ascending offsets, read 16 MiB of the file at a time."""
    at_every_byte: Numbers = np.ndarray((len(data) - 7,), "<i8", data, strides=(1,))
    parts = []
    for part in np.split(offsets, np.flatnonzero(np.diff(offsets >> 24)) + 1):
        parts.append(at_every_byte[part])
        release(data)
    return np.concatenate(parts)


def _note_stream(notes: list[Note], streams: list[_Stream]) -> _Stream:
    messages = {note.offset: note.message for note in notes}

    def encode(offsets: Numbers) -> tuple[Bytes, Numbers]:
        chosen = [messages[offset] for offset in offsets.tolist()]
        return np.frombuffer(b"".join(chosen), np.uint8), np.array([len(message) for message in chosen], np.int64)

    offsets = np.array(list(messages), np.int64)
    if any(note.time_us is None for note in notes):
        times_us = _logged_by(offsets, streams)
    else:
        times_us = np.array([note.time_us for note in notes], np.uint64).view(np.int64)
    return _Stream(offsets, times_us, max(map(len, messages.values()), default=0), encode)


def _logged_by(offsets: Numbers, streams: list[_Stream]) -> Numbers:
    """The time that the logger had reached at each offset, by its busiest topic: another's stamp may be far ahead."""
    clock = max(streams, key=lambda stream: int(np.count_nonzero(stream.times_us)), default=None)
    if clock is None or not len(clock.offsets):
        return np.zeros(len(offsets), np.int64)
    return clock.times_us[np.maximum(np.searchsorted(clock.offsets, offsets) - 1, 0)]


def _places(stream: _Stream, streams: list[_Stream]) -> Numbers:
    """The time at which each sample is merged: its own, where that keeps the topic in order."""
    places = stream.times_us.copy()
    unstamped = places == 0
    if unstamped.any():
        # These go where the logger wrote them, by the clock of the busiest topic, and never past a stamped one.
        clock = max(streams, key=lambda other: int(np.count_nonzero(other.times_us)))
        before = np.searchsorted(clock.offsets, stream.offsets[unstamped]) - 1
        places[unstamped] = _MAX_TIME_US
        ceiling = np.minimum.accumulate(places[::-1])[::-1][unstamped]
        places[unstamped] = np.minimum(clock.times_us[np.maximum(before, 0)], ceiling)
    # One stamp far ahead must not drag the rest of its topic to the end.
    spikes = np.flatnonzero((places[1:-1] > places[2:]) & (places[:-2] <= places[2:])) + 1
    places[spikes] = places[spikes - 1]
    return np.maximum.accumulate(places)


def _batches(streams: list[_Stream]) -> Iterator[Batch]:
    offsets = np.concatenate([stream.offsets for stream in streams])
    order = np.lexsort((offsets, np.concatenate([_places(stream, streams) for stream in streams])))
    times_us = np.concatenate([stream.times_us for stream in streams])
    all_channels = np.repeat(np.arange(len(streams), dtype=np.uint32), [len(stream.offsets) for stream in streams])
    weights = np.array([stream.size + 16 for stream in streams])[all_channels[order]]
    ends = np.flatnonzero(np.diff(np.cumsum(weights) // BATCH_BYTES)) + 1
    done = 0
    for rows in np.split(order, ends) if len(order) else []:
        channels, sizes, parts = all_channels[rows], np.zeros(len(rows), np.int64), []
        for channel in np.unique(channels).tolist():
            where = np.flatnonzero(channels == channel)
            payloads, sizes[where] = streams[channel].encode(offsets[rows[where]])
            parts.append((where, payloads))
        starts, out = np.cumsum(sizes) - sizes, np.empty(sizes.sum(), np.uint8)
        for where, payloads in parts:
            own = sizes[where]
            out[np.repeat(starts[where] - (np.cumsum(own) - own), own) + np.arange(len(payloads))] = payloads
        done += len(rows)
        columns = channels.tobytes(), (times_us[rows] * 1000).tobytes(), sizes.astype(np.uint32).tobytes()
        yield Batch(*columns, out.tobytes(), done / len(order))
