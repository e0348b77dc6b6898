"""A stretch of a robot's running, one row a decision."""

from __future__ import annotations

import io
from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
_T = TypeVar("_T", bound="Tape")


@dataclass(frozen=True)
class Tape:
    time_ns: NDArray[np.int64]
    state: Numbers
    """Before the decision. It has no columns when the recording has no saved state."""
    observation: Numbers
    command: Numbers
    action: Numbers
    parameters: Numbers

    def __len__(self) -> int:
        return len(self.time_ns)

    def between(self: _T, first: int, end: int) -> _T:
        cut = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{name: rows[first:end] for name, rows in cut.items() if isinstance(rows, np.ndarray)})

    def step_at(self, time_ns: int) -> int:
        """The nearest one."""
        return int(np.abs(self.time_ns - time_ns).argmin())

    def to_bytes(self) -> bytes:
        out = io.BytesIO()
        np.savez_compressed(out, **{each.name: getattr(self, each.name) for each in fields(Tape)})
        return out.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> Tape:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return Tape(**{each.name: arrays[each.name] for each in fields(Tape)})


@dataclass(frozen=True)
class Run(Tape):
    """A tape that physics made. What `roll` was told not to keep has no columns, or is zero."""

    qpos: Numbers
    margin: Numbers
    reward: Numbers

    @property
    def failed_at(self) -> int | None:
        failing = np.flatnonzero(self.margin <= 0)
        return int(failing[0]) if len(failing) else None
