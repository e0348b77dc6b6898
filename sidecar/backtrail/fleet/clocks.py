"""Two clocks, each measured against this machine's steady one: the hub's, and that of the robot's messages.

No wall clock is read, so one that is wrong or takes a step does no harm.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from itertools import pairwise
from statistics import linear_regression
from typing import NamedTuple

# Two quartz clocks part by less than this share of the time that passes.
DRIFT = 1e-4
_NEAREST = 9
_QUIET_NS = 5 * 10**8
# Whatever the readings show, a message's way from the bridge is not timed better than this.
_LEAST_NS = 10**6


class Estimate(NamedTuple):
    time_ns: int
    uncertainty_ns: int
    rate: float | None = None


class _Trip(NamedTuple):
    middle_ns: int
    ahead_ns: int
    half_ns: int

    def uncertainty_ns(self, steady_ns: int) -> int:
        return self.half_ns + round(abs(steady_ns - self.middle_ns) * DRIFT)


class HubClock:
    """The hub read its clock at some moment of each call, so the shortest call says most, whatever the link."""

    def __init__(self) -> None:
        self._trips: deque[_Trip] = deque(maxlen=64)

    def __bool__(self) -> bool:
        return bool(self._trips)

    def see(self, asked_ns: int, hub_ns: int, answered_ns: int) -> None:
        middle_ns = (asked_ns + answered_ns) // 2
        new = _Trip(middle_ns, hub_ns - middle_ns, answered_ns - middle_ns)
        if any(abs(old.ahead_ns - new.ahead_ns) > old.uncertainty_ns(middle_ns) + new.half_ns for old in self._trips):
            # The hub has been started again, or this machine has slept.
            self._trips.clear()
        self._trips.append(new)

    def on_hub(self, steady_ns: int) -> Estimate:
        best = min(self._trips, key=lambda trip: trip.uncertainty_ns(steady_ns))
        return Estimate(steady_ns + best.ahead_ns, best.uncertainty_ns(steady_ns))

    def from_hub(self, hub_ns: int) -> Estimate:
        steady_ns = hub_ns - self._trips[-1].ahead_ns
        near = self.on_hub(steady_ns)
        return Estimate(steady_ns + hub_ns - near.time_ns, near.uncertainty_ns)


class _Reading(NamedTuple):
    steady_ns: int
    robot_ns: int
    doubt_ns: int = 0


class RobotClock:
    """Readings since it last jumped back. It may be simulated, and so run at any speed or stand still."""

    def __init__(self, most: int) -> None:
        self._readings: deque[_Reading] = deque(maxlen=most)

    def see(self, steady_ns: int, robot_ns: int, quiet_ns: int = 0) -> None:
        """For the last `quiet_ns` no message came, and the clock is only taken to have run. It may be paused."""
        self._readings.append(_Reading(steady_ns, robot_ns, quiet_ns if quiet_ns > _QUIET_NS else 0))

    def forget(self) -> None:
        self._readings.clear()

    def at(self, steady_ns: int, uncertainty_ns: int = 0) -> Estimate | None:
        """What it read then. None for a moment that its readings do not cover."""
        readings = list(self._readings)
        if len(readings) < 3 or not readings[0].steady_ns <= steady_ns <= readings[-1].steady_ns:
            return None
        first = max(min(bisect_left(readings, _Reading(steady_ns, 0)) - _NEAREST // 2, len(readings) - _NEAREST), 0)
        near = readings[first : first + _NEAREST]
        # Small numbers, which a float holds exactly.
        xs, ys = [each.steady_ns - steady_ns for each in near], [each.robot_ns - near[0].robot_ns for each in near]
        rate, middle = linear_regression(xs, ys)
        scatter = max(abs(y - middle - rate * x) for x, y in zip(xs, ys, strict=True)) + _LEAST_NS
        is_other = abs(rate - 1) > max(0.02, 4 * scatter / (xs[-1] - xs[0]))
        spread_ns = round(scatter + uncertainty_ns * max(rate, 1)) + max(each.doubt_ns for each in near)
        return Estimate(near[0].robot_ns + round(middle), spread_ns, round(rate, 2) if is_other else None)

    def when(self, robot_ns: int) -> int | None:
        """The steady time at which it last came to read that: in a pause it only seemed to. None if it never did."""
        for new, old in pairwise(reversed(list(self._readings))):
            if old.robot_ns < robot_ns <= new.robot_ns:
                share = robot_ns - old.robot_ns, new.robot_ns - old.robot_ns
                return old.steady_ns + (new.steady_ns - old.steady_ns) * share[0] // share[1]
        return None
