"""What a recording's observations or actions differ by from the adapter's, in a form that a changed run can carry."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backtrail.replay.faults import Fault
from backtrail.replay.tape import Numbers


class Offset(NamedTuple):
    """A run uses `(now - computed)[source] * gain + recorded`, which is the recording bit for bit until it departs."""

    computed: Numbers
    recorded: Numbers
    source: NDArray[np.intp] | None = None
    """For each value, the step that it follows from: an earlier one where it was late or frozen."""
    gain: Numbers | None = None
    usual: NDArray[np.intp] | None = None
    """What `source` is with no fault: earlier too for a sensor that is always slow or late."""

    @classmethod
    def of(cls, noise: Numbers) -> Offset:
        return cls(np.zeros_like(noise), noise)

    @classmethod
    def with_faults(
        cls, computed: Numbers, recorded: Numbers, found: Iterable[Fault], usual: NDArray[np.intp] | None = None
    ) -> Offset:
        """A sensor that was frozen stays frozen when the robot moves otherwise, and a late one stays late."""
        source, gain = _plain(recorded)
        usual = source if usual is None else usual
        source = usual.copy()
        for fault in found:
            steps, columns = np.arange(fault.first, fault.end)[:, None], fault.columns
            if fault.form in ("late", "frozen"):
                earlier = steps - int(fault.amount) if fault.form == "late" else fault.first - 1
                source[steps, columns] = usual[np.maximum(earlier, 0), columns]
            elif fault.form in ("scaled", "stuck"):
                gain[steps, columns] = fault.amount if fault.form == "scaled" else 0
        return cls(computed, recorded, source, gain, usual)

    @property
    def residual(self) -> Numbers:
        return self.recorded - self.computed

    @property
    def forms(self) -> tuple[NDArray[np.intp], Numbers]:
        return _plain(self.recorded) if self.source is None or self.gain is None else (self.source, self.gain)

    @property
    def habits(self) -> NDArray[np.intp]:
        return _plain(self.recorded)[0] if self.usual is None else self.usual

    def cleared(self, first: int, end: int, columns: Sequence[int], *, of_habits: bool = False) -> Offset:
        """With these values as the adapter computes them, though as slow and late as they always are."""
        recorded, (source, gain) = self.recorded.copy(), (each.copy() for each in self.forms)
        steps = np.arange(max(first, 0), min(end, len(recorded)))[:, None]
        at = steps, list(columns)
        due = steps if of_habits else self.habits[at]
        recorded[at], source[at], gain[at] = self.computed[due, at[1]], due, 1
        return Offset(self.computed, recorded, source.astype(np.intp), gain.astype(np.float64), self.usual)

    def lasting(self, steps: int, last: int) -> Offset:
        """Whatever was wrong at the step `last` goes on in the same way."""
        rows = np.minimum(np.arange(steps), last)
        source, gain = self.forms
        usual, columns = self.habits, np.arange(self.recorded.shape[1])
        # The last step of the message before, and then how many steps one lasts.
        before = np.maximum((usual[: last + 1] == usual[last]).argmax(axis=0) - 1, 0)
        gap = np.maximum(usual[last] - usual[before, columns], 1)
        is_frozen = (source[last] == source[before, columns]) & (source[last] != usual[last])
        rest = self.recorded[last] - gain[last] * self.computed[source[last], columns]
        computed, recorded, source, gain = self.computed[rows], self.recorded[rows], source[rows], gain[rows]
        later = np.arange(last + 1, steps)
        usual, ahead = usual[rows], (later[:, None] - np.minimum(before + 1, last)) // gap * gap
        ahead = np.minimum(ahead, later[:, None] - usual[later])
        usual[later] += ahead
        source[later] += np.where(is_frozen, 0, ahead)
        recorded[later] = gain[later] * computed[source[later], columns] + rest
        return Offset(computed, recorded, source, gain, usual)


class Carrier:
    """Applies an offset during one run. At most steps, adding a row of `residual` is all that it takes."""

    def __init__(self, offset: Offset | None, steps: int, width: int) -> None:
        self._offset = offset = offset or Offset.of(np.zeros((steps, width)))
        self._source, self._gain = offset.forms
        self._departures, self._columns = np.empty_like(offset.recorded), np.arange(width)
        self.residual = offset.residual
        is_formed = ((self._source != np.arange(steps)[:, None]) | (self._gain != 1)).any(axis=1)
        is_rounded = (offset.computed + self.residual != offset.recorded).any(axis=1)
        self.steps = {*np.flatnonzero(is_formed | is_rounded).tolist(), *np.unique(self._source[is_formed]).tolist()}
        """The others, for which it must be called in order."""

    def __call__(self, step: int, now: Numbers, out: Numbers) -> None:
        np.subtract(now, self._offset.computed[step], self._departures[step])
        departure = self._departures[self._source[step], self._columns] * self._gain[step]
        np.add(departure, self._offset.recorded[step], out)


def _plain(like: Numbers) -> tuple[NDArray[np.intp], Numbers]:
    return np.repeat(np.arange(len(like), dtype=np.intp)[:, None], like.shape[1], axis=1), np.ones(like.shape)
