"""What a reader says about a file that it could read, wholly or in part."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Finding

MAX_PLACES = 5


def loss(path: Path, text: str) -> Finding:
    return Finding(kind=recording_pb2.FINDING_KIND_DAMAGE, severity=recording_pb2.SEVERITY_LOSS, text=_at(path, text))


def oddity(path: Path, text: str) -> Finding:
    kind = recording_pb2.FINDING_KIND_FORMAT
    return Finding(kind=kind, severity=recording_pb2.SEVERITY_WARNING, text=_at(path, text))


def gap(path: Path, text: str) -> Finding:
    return Finding(kind=recording_pb2.FINDING_KIND_GAP, severity=recording_pb2.SEVERITY_WARNING, text=_at(path, text))


def some(places: Sequence[str]) -> str:
    """The first few, so that a shredded file does not bury the report."""
    more = len(places) - MAX_PLACES
    return ", ".join(places[:MAX_PLACES]) + (f" and {more:,} more" if more > 0 else "")


def _at(path: Path, text: str) -> str:
    # A file name need not be UTF-8, and a protobuf string must be.
    return f"{path}: {text}".encode(errors="backslashreplace").decode()
