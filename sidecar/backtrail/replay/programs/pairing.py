"""Pairs one topic's recorded outputs with the produced ones, and finds the first that differs.

They pair by their order, so a recorder's jitter does no harm. Times say where the pairing starts, and whether
a difference is really an output too few or too many.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from statistics import median_low
from typing import NamedTuple

_PAIRS_FOR_LAG = 21


class Paired(NamedTuple):
    agreed: int
    not_compared: int
    recorded: int | None = None
    """With `produced`, the indexes of the first difference. A missing or an extra output has only one."""
    produced: int | None = None


@dataclass(frozen=True)
class Pairing:
    recorded_ns: Sequence[int]
    produced_ns: Sequence[int]
    is_same: Callable[[int, int], bool]
    """Whether the recorded and the produced output with these indexes have the same fields."""
    tolerance_ns: int

    def between(self, start_ns: int, end_ns: int) -> Paired:
        """Within the tolerance of either end, an output's other half may lie outside, so it may go unpaired."""
        recorded, produced = self.recorded_ns, self.produced_ns
        first_produced = bisect_left(produced, start_ns)
        due = bisect_left(recorded, start_ns + self.tolerance_ns + 1)
        first = min(self._partner(first_produced), due)
        skipped, pairs = first + first_produced, 0
        most = min(len(recorded) - first, len(produced) - first_produced)
        while pairs < most and self._agree(first + pairs, first_produced + pairs):
            pairs += 1
        at, produced_at = first + pairs, first_produced + pairs
        if at == len(recorded) and produced_at == len(produced):
            return Paired(pairs, skipped)

        lags = [recorded[first + n] - produced[first_produced + n] for n in range(min(pairs, _PAIRS_FOR_LAG))]
        lag_ns = median_low(lags) if lags else 0
        is_paired = pairs < most and abs(recorded[at] - produced[produced_at]) <= self.tolerance_ns
        is_missing = produced_at == len(produced) or (at < len(recorded) and recorded[at] < produced[produced_at])
        if is_paired:
            is_missing = self._fits_better(at, produced_at, (1, 0), lag_ns)
            if not is_missing and not self._fits_better(at, produced_at, (0, 1), lag_ns):
                return Paired(pairs, skipped, at, produced_at)
        # Among outputs that are all alike, the gap shows only later. Its place is where the times slipped.
        back, shift = 0, (1, 0) if is_missing else (0, 1)
        while back < pairs and self._fits_better(at - back - 1, produced_at - back - 1, shift, lag_ns):
            back += 1
        if is_missing:
            return Paired(pairs - back, skipped, recorded=at - back)
        if at == len(recorded) and produced[produced_at - back] >= end_ns - self.tolerance_ns:
            return Paired(pairs, skipped + len(produced) - produced_at)
        return Paired(pairs - back, skipped, produced=produced_at - back)

    def _partner(self, produced_at: int) -> int:
        """An output is recorded after its cause. Only where the two come almost together may a recorder swap them."""
        recorded, times_ns = self.recorded_ns, self.produced_ns[produced_at : produced_at + _PAIRS_FOR_LAG]
        if not times_ns:
            return len(recorded)
        after = bisect_left(recorded, times_ns[0])
        early_ns, late_ns = self._gaps(times_ns[0])
        usual_ns = median_low(min(self._gaps(time_ns)) for time_ns in times_ns)
        is_swapped = early_ns < late_ns and (8 * usual_ns < early_ns + late_ns or late_ns > self.tolerance_ns)
        return bisect_left(recorded, recorded[after - 1]) if is_swapped and early_ns <= self.tolerance_ns else after

    def _gaps(self, time_ns: int) -> tuple[float, float]:
        """To the recorded outputs before and after."""
        recorded, after = self.recorded_ns, bisect_left(self.recorded_ns, time_ns)
        early_ns = time_ns - recorded[after - 1] if after else inf
        return early_ns, recorded[after] - time_ns if after < len(recorded) else inf

    def _agree(self, at: int, produced_at: int) -> bool:
        is_in_time = abs(self.recorded_ns[at] - self.produced_ns[produced_at]) <= self.tolerance_ns
        return is_in_time and self.is_same(at, produced_at)

    def _fits_better(self, at: int, produced_at: int, shift: tuple[int, int], lag_ns: int) -> bool:
        other, other_produced = at + shift[0], produced_at + shift[1]
        if other >= len(self.recorded_ns) or other_produced >= len(self.produced_ns):
            return False
        now_ns = abs(self.recorded_ns[at] - self.produced_ns[produced_at] - lag_ns)
        shifted_ns = abs(self.recorded_ns[other] - self.produced_ns[other_produced] - lag_ns)
        return shifted_ns < now_ns and self._agree(other, other_produced)
