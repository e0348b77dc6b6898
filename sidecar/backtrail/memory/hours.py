"""Robot-hours. Time that two recordings of one robot share counts once, for the one that began first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from backtrail.memory.intervals import Spread
from backtrail.model.clocks import HOUR_NS

NO_PERIOD = -1
_MOST_PERIODS = 48
_PERIODS_NS = [minutes * 60 * 10**9 for minutes in (1, 10, 60, 360, 1440, 7 * 1440, 28 * 1440, 91 * 1440, 364 * 1440)]
# So that weeks begin on a Monday.
_FIRST_MONDAY_NS = 4 * 24 * HOUR_NS


@dataclass(frozen=True)
class Calendar:
    """Equal periods that cover some dates."""

    origin_ns: int = 0
    period_ns: int = HOUR_NS
    periods: int = 0

    @classmethod
    def covering(cls, first_ns: int, last_ns: int) -> Calendar:
        fitting = (each for each in _PERIODS_NS if last_ns - first_ns < each * _MOST_PERIODS)
        period_ns = next(fitting, _PERIODS_NS[-1])
        origin_ns = first_ns - (first_ns - _FIRST_MONDAY_NS) % period_ns
        return cls(origin_ns, period_ns, (last_ns - origin_ns) // period_ns + 1)


@dataclass
class Running:
    hours: dict[tuple[str, str, str], float] = field(default_factory=lambda: defaultdict(float))
    """By robot, site and policy version."""
    by_period: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    spreads: dict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))
    """By policy version."""
    starts_ns: dict[str, int] = field(default_factory=dict)
    """Of each policy version."""
    shared_hours: float = 0.0
    blind_hours: float = 0.0
    runs: int = 0


def running(spans: Iterable[Sequence[Any]], bounds_ns: tuple[int, int], calendar: Calendar) -> Running:
    """`spans` are those of `tallies.spans`."""
    found, (since_ns, until_ns) = Running(), bounds_ns
    origin_ns, period_ns = calendar.origin_ns, calendar.period_ns
    robot, covered_ns = None, 0
    for tenant, robot_id, site, version, is_blind, start_ns, end_ns, duration_ns in spans:
        if robot != (tenant, robot_id):
            robot, covered_ns = (tenant, robot_id), since_ns
        hours = duration_ns / HOUR_NS
        if end_ns > start_ns:
            # A run with gaps is taken to be evenly thin.
            hours_a_ns = hours / (end_ns - start_ns)
            if end_ns > until_ns > 0:
                end_ns = until_ns
            from_ns = start_ns
            if covered_ns > start_ns:
                from_ns = min(covered_ns, end_ns)
                found.shared_hours += (from_ns - max(start_ns, since_ns)) * hours_a_ns
            hours = (end_ns - from_ns) * hours_a_ns
            while from_ns < end_ns:
                period = (from_ns - origin_ns) // period_ns
                covered_ns = min(end_ns, origin_ns + (period + 1) * period_ns)
                found.by_period[period] += (covered_ns - from_ns) * hours_a_ns
                from_ns = covered_ns
        else:
            found.by_period[NO_PERIOD] += hours
        found.hours[robot_id, site, version] += hours
        found.spreads[version].add_run(hours)
        if is_blind:
            found.blind_hours += hours
        found.runs += 1
        if start_ns <= found.starts_ns.get(version, start_ns):
            found.starts_ns[version] = start_ns
    return found
