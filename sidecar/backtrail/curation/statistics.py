"""The statistics that LeRobot normalises by, gathered in bounded memory. What is not finite is not counted."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
# Past this many numbers, quantiles come from every second row, then every fourth, and so on.
_MOST_KEPT = 4_000_000


class Tally:
    def __init__(self) -> None:
        self._frames, self._rows, self._stride = 0, 0, 1
        self._kept: list[NDArray[np.float64]] = []
        self._kept_size = 0
        self._count: Any = 0
        self._mean: Any = 0.0
        self._squares: Any = 0.0
        self._min: Any = np.nan
        self._max: Any = np.nan

    def add(self, given: NDArray[Any], frames: int) -> None:
        """`given` has a row for each frame, or for a camera, for each sampled pixel."""
        rows = given.reshape(len(given), -1).astype(np.float64)
        rows[~np.isfinite(rows)] = np.nan
        count = np.isfinite(rows).sum(axis=0)
        mean = np.nansum(rows, axis=0) / np.maximum(count, 1)
        share, step = count / np.maximum(self._count + count, 1), mean - self._mean
        self._squares = self._squares + np.nansum((rows - mean) ** 2, axis=0) + step**2 * self._count * share
        self._mean, self._count = self._mean + step * share, self._count + count
        self._min, self._max = np.fmin(self._min, np.fmin.reduce(rows)), np.fmax(self._max, np.fmax.reduce(rows))
        self._kept.append(rows[-self._rows % self._stride :: self._stride].copy())
        self._kept_size += self._kept[-1].size
        self._frames, self._rows = self._frames + frames, self._rows + len(rows)
        if self._kept_size > _MOST_KEPT:
            self._kept, self._stride = [np.concatenate(self._kept)[::2].copy()], 2 * self._stride
            self._kept_size = self._kept[0].size

    def summary(self, *, is_camera: bool) -> dict[str, Any]:
        with warnings.catch_warnings():
            # For a number that was never set.
            warnings.simplefilter("ignore", RuntimeWarning)
            quantiles = np.nanquantile(np.concatenate(self._kept), list(_QUANTILES.values()), axis=0)
        figures = {"min": self._min, "max": self._max, "mean": self._mean}
        figures |= {"std": np.sqrt(self._squares / np.maximum(self._count, 1))}
        figures |= dict(zip(_QUANTILES, quantiles, strict=True))
        shape = (-1, 1, 1) if is_camera else (-1,)
        summary = {name: np.nan_to_num(values).reshape(shape).tolist() for name, values in figures.items()}
        return {**summary, "count": [self._frames]}
