"""Pairing, against streams whose one fault is known."""

import random

from hypothesis import given
from hypothesis import strategies as st

from backtrail.replay.programs.pairing import Pairing

PERIOD, TOLERANCE, COUNT = 20, 100, 200


def paired(recorded, produced, start=0):
    """Each is a list of (time, value)."""
    times = ([time for time, _ in side] for side in (recorded, produced))
    return Pairing(*times, lambda a, b: recorded[a][1] == produced[b][1], TOLERANCE).between(start, COUNT * PERIOD)


def streams(seed, is_constant=False, latency=(1, 8)):
    chance = random.Random(seed)
    produced = [(n * PERIOD, 0 if is_constant else n) for n in range(COUNT)]
    return [(time + chance.randint(*latency), value) for time, value in produced], produced


places = st.integers(30, COUNT - 30)


@given(st.integers(), st.sampled_from([(0, 0), (1, 8), (10, 19), (-2, 2)]), st.integers(0, 2000))
def test_the_same_outputs_agree_whatever_the_jitter_and_wherever_the_comparison_starts(seed, latency, start):
    found = paired(*streams(seed, latency=latency), start)
    assert (found.recorded, found.produced) == (None, None)
    assert found.agreed == COUNT - -(-start // PERIOD)


def test_a_recorder_that_stalls_and_catches_up_is_no_difference():
    recorded, produced = streams(0)
    recorded[50:54] = [(54 * PERIOD, value) for _, value in recorded[50:54]]
    assert paired(recorded, produced) == (COUNT, 0, None, None)


@given(st.integers(), places, st.booleans())
def test_a_missing_output_is_found_at_its_place_even_among_equal_ones(seed, place, is_constant):
    recorded, produced = streams(seed, is_constant)
    del produced[place]
    assert paired(recorded, produced) == (place, 0, place, None)


@given(st.integers(), places, st.booleans())
def test_an_extra_output_is_found_at_its_place_even_among_equal_ones(seed, place, is_constant):
    recorded, produced = streams(seed, is_constant)
    del recorded[place]
    assert paired(recorded, produced) == (place, 0, None, place)


@given(st.integers(), st.integers(0, COUNT - 1))
def test_a_changed_value_is_found_at_its_place(seed, place):
    recorded, produced = streams(seed)
    produced[place] = (produced[place][0], -1)
    assert paired(recorded, produced) == (place, 0, place, place)


@given(st.integers(), st.sampled_from([-1, 1]), st.integers(0, 2000))
def test_outputs_that_all_lead_or_lag_by_one_step_never_pass(seed, steps, start):
    recorded, produced = streams(seed)
    found = paired(recorded, [(time, value + steps) for time, value in produced], start)
    assert (found.recorded, found.produced) != (None, None)


def test_an_answer_to_an_input_before_the_start_and_one_cut_off_by_the_end_are_counted_and_not_compared():
    recorded, produced = streams(0)
    assert paired(recorded[:-1], produced[1:]) == (COUNT - 2, 2, None, None)


def test_a_program_that_says_nothing_misses_the_first_output_that_was_due():
    assert paired(streams(0)[0], []).recorded == TOLERANCE // PERIOD
