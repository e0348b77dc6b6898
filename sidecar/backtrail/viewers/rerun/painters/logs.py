"""Log lines, and diagnostics as log lines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.memory.account import printable
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.geometry import first, has
from backtrail.viewers.rerun.painters.painter import Painter

MAX_LINE = 2000
_NAMES = ("DEBUG", "INFO", "WARN", "ERROR", "CRITICAL")
_ROS = dict(zip((1, 2, 4, 8, 16, 10, 20, 30, 40, 50), _NAMES * 2, strict=True))
_FOXGLOVE = dict(enumerate(_NAMES, 1))
_SYSLOG = dict(enumerate(("CRITICAL", "CRITICAL", "CRITICAL", "ERROR", "WARN", "INFO", "INFO", "DEBUG")))
_DIAGNOSTIC = dict(enumerate(("INFO", "WARN", "ERROR", "ERROR")))
_COLORS = {"DEBUG": (130, 138, 150), "WARN": (240, 200, 120), "ERROR": (255, 130, 120), "CRITICAL": (255, 130, 120)}
_SPELLINGS = {"WARNING": "WARN", "FATAL": "CRITICAL"}


def write(canvas: Canvas, topic: str, lines: Sequence[tuple[int, str, str]]) -> None:
    """Each line is a time, a level and a text."""
    if lines:
        times_ns, levels, texts = zip(*lines, strict=True)
        paint = np.array([_COLORS.get(level, (200, 206, 216)) for level in levels], np.uint8)
        columns = rr.TextLog.columns(text=[printable(t[:MAX_LINE]) for t in texts], level=list(levels), color=paint)
        canvas.over(times_ns, canvas.entity("/logs", topic), columns)
        canvas.contents.has_log = True


class Log(Painter):
    def needs_each(self, message: Any) -> bool:
        return True

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        has_text = isinstance(first(message, "msg", "message", "text"), str)
        return has_text and first(message, "level", "severity") is not None and not has(message, "hardware_id")

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        lines = []
        for time_ns, message in zip(times_ns, messages, strict=True):
            level, name = first(message, "level", "severity"), first(message, "name")
            scale = _ROS if has(message, "msg") else _FOXGLOVE if has(message, "message") else _SYSLOG
            word = printable(level[:12]).upper() if isinstance(level, str) else scale.get(level, "INFO")
            text = str(first(message, "msg", "message", "text")).strip()
            lines.append((time_ns, _SPELLINGS.get(word, word), f"{name}: {text}" if name else text))
        write(self.canvas, self.topic, lines)


class Diagnostics(Painter):
    """A line each time that a part's level changes."""

    def __init__(self, canvas: Canvas, channel: Channel) -> None:
        super().__init__(canvas, channel)
        self._levels: dict[str, int] = {}

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        return schema_name.endswith("/DiagnosticArray")

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        lines = []
        for time_ns, message in zip(times_ns, messages, strict=True):
            for status in message.status:
                if self._levels.get(status.name, 0) != status.level and len(self._levels) < self.most:
                    self._levels[status.name] = status.level
                    lines.append((time_ns, _DIAGNOSTIC.get(status.level, "WARN"), f"{status.name}: {status.message}"))
        write(self.canvas, self.topic, lines)
