"""What is carried over from a recording, and how its messages become rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.replay.adapter import Place
from backtrail.replay.faults import faults
from backtrail.replay.habits import usual_steps
from backtrail.replay.offsets import Carrier, Offset
from backtrail.replay.sampling import _decisions

PLACES, STEPS, PERIOD_S = [Place("/a", "x"), Place("/b", "x")], 200, 0.02
SPOILED = {
    "shifted": lambda rows, first, end: rows[first:end] + 0.8,
    "scaled": lambda rows, first, end: rows[first:end] * -1.5,
    "late": lambda rows, first, end: rows[first - 7 : end - 7],
    "frozen": lambda rows, first, _: rows[first - 1],
    "stuck": lambda *_: 3.0,
}


def waves(rng):
    return np.sin(np.arange(STEPS)[:, None] * rng.uniform(0.15, 0.3, 2) + rng.uniform(0, 6, 2))


def spoiled(form, truth, noise, first, end):
    rows = truth + noise
    rows[first:end, 0] = SPOILED[form](rows[:, 0].copy(), first, end)
    return rows


def carried(offset, now):
    carry = Carrier(offset, *now.shape)
    out = now + carry.residual
    for step in sorted(carry.steps):
        carry(step, now[step], out[step])
    return out


@given(st.sampled_from(sorted(SPOILED)), st.integers(0, 10**6), st.integers(30, 120), st.integers(30, 70))
def test_a_fault_is_found_and_acts_alike_on_another_run(form, seed, first, length):
    rng, end = np.random.default_rng(seed), first + length
    truth, noise = waves(rng), rng.uniform(-0.002, 0.002, (STEPS, 2))
    recorded = spoiled(form, truth, noise, first, end)
    (fault,) = faults(PLACES, truth, recorded, PERIOD_S)
    assert (fault.topic, fault.form) == ("/a", form)
    assert (fault.first, fault.end) == pytest.approx((first, end), abs=2)
    offset = Offset.with_faults(truth, recorded, [fault])
    assert np.array_equal(carried(offset, truth), recorded)
    other = waves(rng)
    apart = np.abs(carried(offset, other) - spoiled(form, other, noise, first, end)).max(axis=1)
    assert np.count_nonzero(apart > 0.02) <= 3
    assert carried(offset.cleared(0, STEPS, [0, 1]), other) == pytest.approx(other)


@pytest.mark.parametrize("form", SPOILED)
def test_a_fault_goes_on_past_the_end_of_a_recording(form):
    truth = waves(np.random.default_rng(1))
    recorded = spoiled(form, truth, 0, 100, STEPS)
    short = Offset.with_faults(truth[:150], recorded[:150], faults(PLACES, truth[:150], recorded[:150], PERIOD_S))
    assert carried(short.lasting(STEPS, 149), truth) == pytest.approx(recorded)


@pytest.mark.parametrize("first", [0, 4, 15, 30])
def test_an_offset_that_owns_nearly_every_step_is_not_taken_for_noise(first):
    rng = np.random.default_rng(first)
    truth = waves(rng)
    (fault,) = faults(
        PLACES, truth, spoiled("shifted", truth, rng.normal(0, 0.01, truth.shape), first, STEPS), PERIOD_S
    )
    assert (fault.topic, fault.form, fault.first, fault.end) == ("/a", "shifted", first, STEPS)
    assert fault.amount == pytest.approx(0.8, abs=0.01)


def test_noise_alone_is_seldom_a_fault():
    rng = np.random.default_rng(0)
    runs = ((truth := waves(rng), truth + rng.normal(0, 0.05, truth.shape)) for _ in range(200))
    assert sum(bool(faults(PLACES, *run, PERIOD_S)) for run in runs) <= 10


@given(st.integers(0, 10**6), st.floats(0.97, 1.03))
def test_rows_keep_in_step_with_a_clock_that_drifts_jitters_and_skips(seed, pace):
    rng, period_ns = np.random.default_rng(seed), 20_000_000
    stamps = (10**9 + period_ns * (pace * np.arange(500) + rng.uniform(-0.1, 0.1, 500))).astype(np.int64)
    is_sent = (np.arange(500) % 4 == 0) | (np.arange(500) == 499) | (rng.random(500) > 0.2)
    times = _decisions(stamps[is_sent], period_ns, 0, int(stamps[-1]))
    assert len(times) == 500
    assert np.array_equal(times[is_sent], stamps[is_sent])


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 6), st.integers(140, 150))
def test_a_sensor_that_is_always_slow_or_late_has_no_fault_and_stays_so_past_the_end(seed, every, lag, end):
    rng, steps = np.random.default_rng(seed), np.arange(STEPS)
    shown = np.maximum(steps - steps % every - lag, 0)
    truth, other = waves(rng), waves(rng)
    recorded = (truth + rng.uniform(-0.002, 0.002, truth.shape))[shown]
    usual = usual_steps(PLACES, truth[:end], recorded[:end], PERIOD_S, end)
    assert np.array_equal(usual[:, 0], shown[:end])
    assert not faults(PLACES, truth[:end], recorded[:end], PERIOD_S, usual)
    offset = Offset.with_faults(truth[:end], recorded[:end], [], usual).lasting(STEPS, end - 1)
    assert carried(offset, other) == pytest.approx(other[shown], abs=0.003)
