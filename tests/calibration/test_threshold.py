import math

import numpy as np
import pytest

from backtrail.calibration.threshold import NEVER, choose


def ranked(count, wrong=()):
    """Scores that fall from 1, and which of them are right."""
    return np.linspace(1, 0.5, count), ~np.isin(np.arange(count), list(wrong))


@pytest.mark.parametrize(("bound", "fewest"), [(0.05, 59), (0.1, 29), (0.01, 299)])
def test_without_an_error_it_takes_as_many_reviews_as_a_zero_failure_test(bound, fewest):
    assert choose(*ranked(fewest), bound) == (0.5, 0)
    for count in (0, 1, 20, fewest - 1):
        assert choose(*ranked(count), bound) == (None, fewest - count)


def test_a_chosen_threshold_passes_the_exact_binomial_test():
    rng, chosen = np.random.default_rng(0), 0
    for _ in range(60):
        scores = rng.random(rng.integers(60, 700)).round(rng.integers(1, 4))
        right = rng.random(len(scores)) > 0.2 * (1 - scores) ** 3
        trusted_from, _ = choose(scores, right, 0.05)
        if trusted_from not in (None, NEVER):
            count, wrong = int((scores >= trusted_from).sum()), int((~right[scores >= trusted_from]).sum())
            assert sum(math.comb(count, k) * 0.05**k * 0.95 ** (count - k) for k in range(wrong + 1)) <= 0.05
            chosen += 1
    assert chosen > 30


def test_the_bound_is_broken_in_under_one_draw_of_twenty():
    """With an error rate of 0.15 (1 - score), the scores from t on have 0.075 (1 - t), which is 5% at a third."""
    rng = np.random.default_rng(1)
    draws = (rng.random(1000) for _ in range(400))
    chosen = [choose(scores, rng.random(1000) > 0.15 * (1 - scores), 0.05).trusted_from for scores in draws]
    assert np.mean(np.array(chosen) < 1 / 3) <= 0.05
    assert np.median(chosen) < 0.8


def test_one_error_among_the_very_best_does_not_end_the_search():
    assert choose(*ranked(400, wrong=[0]), 0.05).trusted_from == 0.5


def test_when_only_the_best_quarter_is_good_it_is_still_trusted():
    scores, right = ranked(1000, wrong=range(250, 1000, 2))
    assert 200 <= (scores >= choose(scores, right, 0.05).trusted_from).sum() <= 260


def test_a_threshold_cannot_split_equal_scores():
    assert choose(np.ones(300), np.arange(300) < 250, 0.05) == (NEVER, 0)


def test_reviews_that_show_the_bound_cannot_be_met_trust_nothing():
    assert choose(*ranked(600, wrong=range(0, 600, 10)), 0.05) == (NEVER, 0)
    assert choose(*ranked(40, wrong=range(0, 40, 3)), 0.05) == (NEVER, 0)


def test_a_few_good_reviews_with_an_error_ask_for_more():
    trusted_from, more = choose(*ranked(70, wrong=[3]), 0.05)
    assert trusted_from is None
    # One error needs 93 reviews, two 124 and three 153.
    assert 93 <= 70 + more <= 160


def test_sure_leads_do_not_carry_a_stretch_that_is_known_to_be_wrong():
    scores, right = ranked(1000, wrong=range(975, 1000))
    assert choose(scores, right, 0.05).trusted_from == 0.5
    assert scores[975] < choose(scores, right, 0.05, floor=scores[974]).trusted_from < scores[940]
