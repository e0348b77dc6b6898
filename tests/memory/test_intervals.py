import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.memory import hours, intervals


# Garwood's exact limits, from tables of the chi-squared distribution.
@pytest.mark.parametrize(("count", "low", "high"), [(0, 0, 3.689), (5, 1.623, 11.668), (100, 81.364, 121.627)])
def test_a_rate_has_the_poisson_interval(count, low, high):
    found = intervals.rate(count, 2.0)
    assert (found.low, found.high) == pytest.approx((low / 2, high / 2), rel=0.01)


@pytest.mark.parametrize(("bursts_an_hour", "burst"), [(0.03, 1), (1, 1), (0.3, 6)])
def test_intervals_hold_the_truth_about_as_often_as_they_say(bursts_an_hour, burst):
    rng, held = np.random.default_rng(1), []
    for _ in range(300):
        spreads = [intervals.Spread(), intervals.Spread()]
        for spread, times in zip(spreads, (1, 2), strict=True):
            counts = burst * rng.poisson(times * bursts_an_hour, 100)
            spread.add_run(100.0)
            spread.count, spread.product, spread.count_squared = counts.sum(), counts.sum(), (counts**2).sum()
        rate = intervals.rate(spreads[0].count, 100, spreads[0].dispersion())
        ratio = intervals.ratio(*((each.count, 100) for each in spreads), max(each.dispersion() for each in spreads))
        high = ratio.high if ratio.HasField("high") else math.inf
        held.append((rate.low <= bursts_an_hour * burst <= rate.high, ratio.low <= 2 <= high))
    assert all(share >= 0.93 for share in np.mean(held, axis=0))
    assert burst == 1 or all(share < 0.995 for share in np.mean(held, axis=0))


def test_a_medians_interval_holds_it_at_least_95_times_in_100():
    for n in range(6, 200):
        found = intervals.median(range(n))
        below = sum(math.comb(n, k) for k in range(int(found.low) + 1)) / 2**n
        assert 0.95 <= 1 - 2 * below < 0.998


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 60), st.integers(1, 20))), st.integers(0, 30))
def test_hours_are_those_in_which_a_robot_was_recorded_at_all(runs, since):
    until, unit = since + 25, 3600 * 10**9
    spans = [
        ("", robot, "", "", "", start * unit, (start + length) * unit, length * unit)
        for robot, start, length in sorted(runs)
        if start + length > since and start < until
    ]
    found = hours.running(spans, (since * unit, until * unit), hours.Calendar.covering(0, 100 * unit))
    recorded = {(robot, hour) for robot, start, length in runs for hour in range(start, start + length)}
    expected = sum(since <= hour < until for _, hour in recorded)
    assert (sum(found.hours.values()), sum(found.by_period.values())) == pytest.approx((expected, expected))
