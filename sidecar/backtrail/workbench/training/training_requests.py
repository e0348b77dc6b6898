"""Python's and the command line's arguments as requests, for a workspace and a sidecar alike."""

from __future__ import annotations

import os
from collections.abc import Iterable

from backtrail.model.errors import UsageError
from backtrail.model.toml_values import size_bytes
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.workbench.paths import StrPath, storable

_FORMATS = {"lerobot": pb.EXPORT_FORMAT_LEROBOT, "parquet": pb.EXPORT_FORMAT_PARQUET}


def export_request(
    slice_id: str, out: StrPath, format: str, video: bool, allow_outdated: bool, skip_missing: bool
) -> pb.ExportSliceRequest:
    if format.strip().lower() not in _FORMATS:
        raise UsageError(f"{format!r} is no format. Give one of {', '.join(_FORMATS)}.")
    return pb.ExportSliceRequest(
        id=storable(slice_id),
        out=storable(os.fspath(out)),
        format=_FORMATS[format.strip().lower()],
        no_video=not video,
        allow_outdated=allow_outdated,
        skip_missing=skip_missing,
    )


def uploads_request(
    max_bytes: int | str | None,
    max_requests: int | None,
    safety: Iterable[str],
    low_confidence: float | None,
    assumed_bytes: int | str | None,
    pulled: Iterable[str],
) -> pb.PlanUploadsRequest:
    if max_requests is not None and not 0 <= max_requests < 2**32:
        raise UsageError(f"The budget is {max_requests:,} requests. Give a number from 0 to 4 billion.")
    return pb.PlanUploadsRequest(
        max_bytes=_bytes(max_bytes, "budget"),
        max_requests=max_requests,
        safety_kinds=map(storable, [safety] if isinstance(safety, str) else safety),
        low_confidence=low_confidence,
        assumed_bytes=_bytes(assumed_bytes, "assumed size"),
        pulled=map(storable, [pulled] if isinstance(pulled, str) else pulled),
    )


def _bytes(given: int | str | None, what: str) -> int | None:
    text = str(given).strip()
    try:
        return None if given is None else int(text) if text.isdecimal() and len(text) < 19 else size_bytes(text)
    except ValueError as error:
        raise UsageError(f"The {what} {text[:40]!r} {error}, or a number of bytes.") from None
