"""Finds the first field in which two messages differ."""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backtrail.model.wording import one_line
from backtrail.replay.programs.values import NOT_FINITE

ABSENT: Any = object()
_INDEX = re.compile(r"\[\d+\]")
_MOST_SHOWN = 120


class Mismatch(NamedTuple):
    field: str
    recorded: Any
    produced: Any


@dataclass(frozen=True)
class Judge:
    """For one topic. A name in `tolerances` or `ignore` is a path without indexes, its end, or `/topic.path`."""

    topic: str
    tolerance: float = 0.0
    tolerances: Mapping[str, float] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    _rules: dict[str, tuple[bool, float | None]] = field(default_factory=dict)

    def mismatch(self, recorded: Any, produced: Any, path: str = "", own: float | None = None) -> Mismatch | None:
        """`own` is the tolerance that a field above this one was given."""
        if produced == recorded:
            return None
        is_ignored, named = self._rule(_INDEX.sub("", path))
        if is_ignored:
            return None
        own = own if named is None else named
        if isinstance(recorded, dict) and (isinstance(produced, dict) or produced is ABSENT):
            given = {} if produced is ABSENT else produced
            names = [*recorded, *(name for name in given if name not in recorded)]
            parts = [(recorded.get(n, ABSENT), given.get(n, ABSENT), f"{path}.{n}" if path else n) for n in names]
        elif isinstance(recorded, list | bytes) and (items := _items(recorded, produced)) is not None:
            parts = [(a, b, f"{path}[{n}]") for n, (a, b) in enumerate(zip(recorded, items, strict=False)) if a != b]
            shorter = min(len(recorded), len(items))
            if len(recorded) != len(items):
                last = [side[shorter] if len(side) > shorter else ABSENT for side in (recorded, items)]
                return self._first(parts, own) or Mismatch(f"{path}[{shorter}]", *last)
        else:
            return None if self._is_close(recorded, produced, own) else Mismatch(path, recorded, produced)
        return self._first(parts, own)

    def _first(self, parts: list[tuple[Any, Any, str]], own: float | None) -> Mismatch | None:
        return next(filter(None, (self.mismatch(*part, own) for part in parts)), None)

    def _rule(self, path: str) -> tuple[bool, float | None]:
        if path not in self._rules:
            named = [name for name in self.tolerances if self._is_named(name, path)]
            tolerance = self.tolerances[max(named, key=len)] if named else None
            self._rules[path] = (any(self._is_named(name, path) for name in self.ignore), tolerance)
        return self._rules[path]

    def _is_named(self, name: str, path: str) -> bool:
        if name.startswith("/"):
            return name == f"{self.topic}.{path}".rstrip(".")
        return f".{path}".endswith(f".{name}")

    def _is_close(self, recorded: Any, produced: Any, own: float | None) -> bool:
        if produced is ABSENT:
            # As in ROS and protobuf, a field that is not set is zero or empty.
            return recorded is not ABSENT and not recorded
        recorded, produced = (NOT_FINITE.get(it, it) if isinstance(it, str) else it for it in (recorded, produced))
        if not isinstance(recorded, int | float) or not isinstance(produced, int | float):
            return False
        try:
            if not (math.isfinite(recorded) and math.isfinite(produced)):
                return recorded == produced or (math.isnan(recorded) and math.isnan(produced))
        except OverflowError:
            return False
        if own is not None:
            return abs(recorded - produced) <= own
        if isinstance(recorded, int):
            # A count or a stamp is exact. But JSON writes the float 1.0 as 1.
            return isinstance(produced, float) and abs(recorded - produced) <= self.tolerance
        return abs(recorded - produced) <= self.tolerance * max(1.0, abs(recorded))


def _items(recorded: list[Any] | bytes, produced: Any) -> list[Any] | bytes | None:
    if produced is ABSENT:
        # An array of fixed length, such as a covariance, is zeros when it is not set.
        is_zeros = all(isinstance(item, int | float) and not item for item in recorded)
        return recorded if is_zeros else None
    if isinstance(produced, str) and isinstance(recorded, bytes):
        try:
            return base64.b64decode(produced, validate=True)
        except ValueError:
            return None
    return produced if isinstance(produced, list | bytes) else None


def shown(value: Any) -> str:
    if value is ABSENT:
        return ""
    return one_line(json.dumps(value, default=lambda data: f"{len(data):,} bytes", ensure_ascii=False), _MOST_SHOWN)
