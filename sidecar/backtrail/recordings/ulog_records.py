"""Walks the records of a ULog (https://docs.px4.io/main/en/dev_log/ulog_file_format.html) and notes where samples are.

pyulog parses the formats and the text. Its own walk holds the whole log in memory, and ends at damage without a word.
"""

from __future__ import annotations

import mmap
import re
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pyulog import ULog

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import Finding
from backtrail.recordings.findings import gap, loss, oddity, some
from backtrail.recordings.ulog_layout import Layout, layout_of

HEADER_BYTES = 16

_FRAME = struct.Struct("<HBH")
"""A record's size and type, and the subscription if it is a sample."""
_SAMPLE = ord("D")
_LEAST_BYTES = dict(zip(b"ABCFILMOPQRS", (4, 40, 11, 3, 2, 9, 3, 2, 2, 3, 2, 8), strict=True))
_LANDMARK = re.compile(rb"[ACDFLS]")
_WINDOW_BYTES = 16 << 20
_PARAMETER_TYPES = {"int32_t": struct.Struct("<i"), "float": struct.Struct("<f")}
_FAULT_KEY = "hardfault_plain"
_MOST_FAULT_BYTES = 4096


@dataclass
class Topic:
    name: str
    format: str
    layout: Layout
    offsets: array[int] = field(default_factory=lambda: array("q"))


def release(data: mmap.mmap) -> None:
    """Gives back the pages read so far, which would otherwise count as this process's memory."""
    if hasattr(mmap, "MADV_DONTNEED"):
        data.madvise(mmap.MADV_DONTNEED)


def section_ends(path: Path, first: bytes) -> list[int]:
    """Where data was appended, from the first bytes of a log."""
    flags = first[HEADER_BYTES + 3 : HEADER_BYTES + 43]
    if first[HEADER_BYTES + 2 : HEADER_BYTES + 3] != b"B" or len(flags) < 40:
        return []
    incompatible, *offsets = struct.unpack("<8x4Q", flags)
    if incompatible > 1:
        raise InputError(
            f"{path} sets ULog flags ({incompatible:#x}) that change the format in a way that Backtrail does not know. "
            "Update Backtrail, or copy the file again if it is damaged."
        )
    return sorted(offset for offset in offsets if offset > HEADER_BYTES) if incompatible else []


def _keyed(body: bytes) -> tuple[str, str, bytes]:
    """The type, name and value of a parameter or a piece of information."""
    kind, _, name = body[1 : 1 + body[0]].decode(errors="replace").partition(" ")
    return kind, name, body[1 + body[0] :]


class Records:
    def __init__(self, path: Path, data: mmap.mmap) -> None:
        self.topics: dict[str, Topic] = {}
        self.texts: list[tuple[int, int, int, str]] = []
        """Offset, time in microseconds, level and text."""
        self.parameters: dict[str, float] = {}
        """As they were before the first subscription."""
        self.changes: list[tuple[int, str, float, float | None]] = []
        """Offset, name, value and the value before."""
        self.faults: list[tuple[int, bytes]] = []
        """The offset and the beginning of each crash dump."""
        self._latest: dict[str, float] = {}
        self._path, self._data = path, data
        self._formats: dict[str, list[tuple[str, int, str]]] = {}
        self._layouts: dict[str, Layout] = {}
        self._subscriptions: dict[int, tuple[int, int, array[int]]] = {}
        """The least and greatest size of a record, and where its offset goes."""
        self._dropouts_ms: list[int] = []
        self._skipped: list[str] = []
        self._unknown: set[str] = set()
        self._findings: list[Finding] = []

        start, ends = HEADER_BYTES, section_ends(path, data[:64])
        for end in (end for end in ends if end < len(data)):
            # The logger was stopped in mid-record by the crash whose dump follows. The format provides for that.
            if (stop := self._walk(start, end)) < end and not self._is_cut(stop, end):
                self._skipped.append(f"{stop:,} to {end:,}")
            start = end
        if (stop := self._walk(start, len(data))) < len(data) or any(end > len(data) for end in ends):
            place = f"is cut short or unreadable from byte {stop:,} of {len(data):,}"
            self._findings.append(loss(path, f"{place}, and whatever was logged after that is lost."))

    def findings(self) -> Iterator[Finding]:
        yield from self._findings
        if self._skipped:
            yield loss(self._path, f"bytes {some(self._skipped)} are damaged, and any samples in them are lost.")
        if self._unknown:
            yield oddity(self._path, f"records of the unknown type {some(sorted(self._unknown))} were skipped.")
        if lengths := self._dropouts_ms:
            several = f"{len(lengths):,} dropouts, of {sum(lengths):,} ms in all and {max(lengths):,} ms at most"
            text = several if len(lengths) > 1 else f"1 dropout, of {lengths[0]:,} ms"
            yield gap(self._path, f"the logger had {text}. Log fewer topics, or use a faster card.")

    def _walk(self, at: int, end: int) -> int:
        """Returns where the last readable record ends."""
        data, subscriptions, unpack = self._data, self._subscriptions, _FRAME.unpack_from
        window_end = at
        while at + _FRAME.size <= end:
            if at >= window_end:
                release(data)
                window_end = at + _WINDOW_BYTES
            size, kind, subscription = unpack(data, at)
            following = at + 3 + size
            if following <= end:
                if kind == _SAMPLE:
                    known = subscriptions.get(subscription)
                    if known and known[0] <= size <= known[1]:
                        known[2].append(at + 5)
                        at = following
                        continue
                elif self._take(at, kind, following, end):
                    at = following
                    continue
            resumed = self._resume(at + 1, end)
            if resumed is None:
                break
            self._skipped.append(f"{at:,} to {resumed:,}")
            at = resumed
        return at

    def _take(self, at: int, kind: int, following: int, end: int) -> bool:
        """Reads a record other than a sample. Returns whether it made sense."""
        body = self._data[at + 3 : following]
        if kind not in _LEAST_BYTES:
            # Later versions may add types. One with the size and id of a sample is a damaged sample.
            known = self._subscriptions.get(int.from_bytes(body[:2], "little"))
            if not ord("A") <= kind <= ord("Z") or (known and known[0] <= len(body) <= known[1]):
                return False
            if following != end and self._after(following, end) is None:
                return False
            self._unknown.add(chr(kind))
            return True
        if self._after(at, end) is None:
            return False
        try:
            if kind == ord("F"):
                definition = ULog.MessageFormat(body, None)
                self._formats[definition.name] = definition.fields
            elif kind == ord("A"):
                self._subscribe(body[0], int.from_bytes(body[1:3], "little"), body[3:].decode())
            elif kind in b"LC":
                # pyulog's strictness is global state, so it is given valid text only.
                parse, text_at = (ULog.MessageLogging, 9) if kind == ord("L") else (ULog.MessageLoggingTagged, 11)
                logged = parse(body[:text_at] + body[text_at:].decode(errors="replace").encode(), None)
                self.texts.append((at, logged.timestamp, logged.log_level, logged.message))
            elif kind == ord("P"):
                self._parameter(at, *_keyed(body))
            elif kind == ord("M"):
                self._fault(at, bool(body[0]), *_keyed(body[1:]))
            elif kind == ord("O"):
                self._dropouts_ms.append(int.from_bytes(body, "little"))
        except (ValueError, IndexError):
            return False
        return True

    def _parameter(self, at: int, kind: str, name: str, data: bytes) -> None:
        if kind not in _PARAMETER_TYPES or len(data) != _PARAMETER_TYPES[kind].size:
            return
        (value,) = _PARAMETER_TYPES[kind].unpack(data)
        before, self._latest[name] = self._latest.get(name), value
        if not self._subscriptions:
            self.parameters[name] = value
        # The logger writes every unsaved parameter again whenever one changes.
        elif value != before:
            self.changes.append((at, name, value, before))

    def _fault(self, at: int, is_continued: bool, _kind: str, name: str, data: bytes) -> None:
        if name == _FAULT_KEY:
            at, earlier = self.faults.pop() if is_continued and self.faults else (at, b"")
            self.faults.append((at, (earlier + data)[:_MOST_FAULT_BYTES]))

    def _subscribe(self, instance: int, subscription: int, name: str) -> None:
        topic_name = f"/{name}/{instance}" if instance else f"/{name}"
        try:
            layout = layout_of(name, self._formats, self._layouts)
        except ValueError as error:
            self._findings.append(loss(self._path, f"the samples of {topic_name} are lost, because {error}."))
            self._subscriptions[subscription] = (2, 0xFFFF, array("q"))
            return
        topic = self.topics.setdefault(topic_name, Topic(topic_name, name, layout))
        self._subscriptions[subscription] = (layout.least_size + 2, layout.size + 2, topic.offsets)

    def _after(self, at: int, end: int) -> int | None:
        """Where the record at `at` would end, if its type and size are plausible."""
        if at + _FRAME.size > end:
            return None
        size, kind, subscription = _FRAME.unpack_from(self._data, at)
        if kind == _SAMPLE:
            least, most, _ = self._subscriptions.get(subscription, (1, 0, None))
        elif kind in b"ORS":
            least = most = _LEAST_BYTES[kind]
        else:
            least, most = _LEAST_BYTES.get(kind, 0x10000), 0xFFFF
        return int(at + 3 + size) if least <= size <= most else None

    def _is_cut(self, at: int, end: int) -> bool:
        return at + _FRAME.size > end or (self._after(at, end) or 0) > end

    def _resume(self, at: int, end: int) -> int | None:
        """The next place where three plausible records follow each other, or fewer reach the end."""
        while match := _LANDMARK.search(self._data, at + 2, end):
            start = match.start() - 2
            at, following = start + 1, self._after(start, end)
            # Only a sample's size can be checked exactly. A long record of another type is most likely chance.
            if following is None or (match[0] != b"D" and following - start > (4096 if match[0] == b"F" else 256)):
                continue
            for _ in range(2):
                if following is not None and following != end:
                    following = self._after(following, end)
            if following is not None and following <= end:
                return start
        return None
