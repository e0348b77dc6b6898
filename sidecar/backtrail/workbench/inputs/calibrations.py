"""Which calibration is in force, and the files that pin one. It loads neither the store nor numpy."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import ConfigError
from backtrail.model.v1.calibration_pb2 import Calibration, Curve
from backtrail.workbench import paths
from backtrail.workbench.paths import StrPath
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.store import Store

_WAY_OUT = "Give a file that `backtrail calibrate --out` wrote."


def in_force(store: Store | None, tenant: str, embodiment: str, choice: StrPath | None) -> Calibration | None:
    """`choice` is None for the workspace's latest, "none", or a file that `calibrate --out` wrote."""
    if choice is None:
        found = store.calibration(tenant, embodiment) if store else None
    else:
        found = None if os.fspath(choice) == "none" else _pinned(paths.absolute(choice), embodiment)
    return found if found and found.curves else None


def content_id(calibration: Calibration) -> str:
    content = Calibration(embodiment=calibration.embodiment, curves=calibration.curves)
    return hashlib.sha256(content.SerializeToString(deterministic=True)).hexdigest()[:16]


def write(out: Path, calibrations: Iterable[Calibration]) -> None:
    paths.write_whole(out, (f"{json_line(calibration)}\n" for calibration in calibrations))


def _pinned(path: Path, embodiment: str) -> Calibration:
    held = _read(path)
    fitting = [calibration for calibration in held if calibration.embodiment == embodiment]
    if len(fitting) > 1:
        raise ConfigError(f"{path} has {len(fitting)} calibrations for the robot type {embodiment!r}. Keep one.")
    if not fitting:
        raise ConfigError(
            f"{path} has no calibration for the robot type {embodiment!r}, only for "
            f"{', '.join(repr(each.embodiment) for each in held[:10])}. Check `embodiment` in the config."
        )
    return fitting[0]


def _read(path: Path) -> list[Calibration]:
    import json

    from google.protobuf import json_format

    rest, held = paths.read_settings(path).strip(), []
    while rest:
        try:
            # Object by object, so that a file may have been pretty-printed.
            document, end = json.JSONDecoder().raw_decode(rest)
            if not (isinstance(document, dict) and document):
                raise ValueError("it holds something other than objects with fields")
            calibration = json_format.ParseDict(document, Calibration())
        except (ValueError, TypeError, OverflowError, RecursionError, json_format.ParseError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")[:200]
            raise ConfigError(f"{path} is no calibration: {cause}. {_WAY_OUT}") from None
        if not is_sound(calibration):
            raise ConfigError(
                f"{path}: a curve of the robot type {calibration.embodiment!r} is damaged. Each needs a method of its "
                f"own, its number of reviews, and rising scores, each with a probability from 0 to 1. {_WAY_OUT}"
            )
        # An edited file must not pass for the calibration that it was.
        calibration.id = content_id(calibration)
        held.append(calibration)
        rest = rest[end:].lstrip()
    if not held:
        raise ConfigError(f"{path} is empty. {_WAY_OUT}")
    return held


def is_sound(calibration: Calibration) -> bool:
    methods = {curve.method for curve in calibration.curves}
    return len(methods) == len(calibration.curves) and all(map(_is_sound, calibration.curves))


def _is_sound(curve: Curve) -> bool:
    return (
        bool(curve.method and curve.reviews)
        and len(curve.scores) == len(curve.probabilities) > 0
        and all(0 <= number <= 1 for number in (*curve.scores, *curve.probabilities))
        and all(low < high for low, high in pairwise(curve.scores))
        and curve.trusted_from >= 0
    )
