import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.calibration import curves
from backtrail.calibration.labels import label_of
from backtrail.model.v1 import incident_pb2 as contract
from reviewed import S, led


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=80))
def test_a_curve_rises_and_is_never_certain(reviews):
    scores, probabilities = curves.fit(*map(np.array, zip(*reviews, strict=True)))
    assert (np.diff(scores) > 0).all()
    assert (np.diff(probabilities) >= 0).all()
    assert 0 < probabilities[0] <= probabilities[-1] < 1


def test_equal_scores_give_laplaces_rule_of_succession():
    assert curves.fit(np.ones(38), np.arange(38) < 29)[1].tolist() == [30 / 40]


@pytest.mark.parametrize("truth", [lambda s: s**3, lambda s: 0.2 + 0.78 * (s > 0.3), lambda s: 0.6 + 0 * s])
def test_600_reviews_give_probabilities_that_hold_on_other_incidents(truth):
    rng = np.random.default_rng(2)
    seen, unseen = rng.beta(1.5, 0.7, 600), rng.beta(1.5, 0.7, 20_000)
    stated = np.interp(unseen, *curves.fit(seen, rng.random(600) < truth(seen)))
    assert np.abs(stated - truth(unseen)).mean() < 0.05 < np.abs(unseen - truth(unseen)).mean()


def test_a_held_out_probability_does_not_know_its_own_verdict():
    scores, right = np.linspace(0, 1, 50), np.arange(50) % 3 > 0
    flipped = right ^ (np.arange(50) == 7)
    before, after = curves.held_out(scores, right), curves.held_out(scores, flipped)
    assert before[7] == after[7]
    assert (before != after).any()


def test_the_calibration_error_weighs_each_bin_by_its_reviews():
    bins, error = curves.reliability(np.array([0.25, 0.9, 1.0, 0.95]), np.array([False, True, True, False]))
    assert [each.reviews for each in bins] == [1, 3]
    assert error == pytest.approx((0.25 + 0.85) / 4)


@pytest.mark.parametrize(
    ("topic", "start_s", "end_s", "is_right"),
    [("/plan", 0.25, 1, True), ("/plan", 0.26, 1, False), ("/plan", -2, -0.25, True), ("/plan", -2, -0.26, False)],
)
def test_a_lead_is_right_when_it_starts_within_a_quarter_second_of_the_span(topic, start_s, end_s, is_right):
    incident = led(1)
    start_ns, end_ns = (incident.bindings[0].time_ns + round(seconds * S) for seconds in (start_s, end_s))
    incident.reviews.add(verdict=contract.STATUS_CONFIRMED, topic=topic, time_ns=start_ns, end_ns=end_ns)
    assert label_of(incident).is_right == is_right


def test_only_the_latest_review_counts_and_an_exclusion_is_no_label():
    incident = led(1, refusal=contract.REFUSAL_KIND_LEADS_TIED)
    incident.reviews.add(verdict=contract.STATUS_CONFIRMED, topic="/plan", time_ns=incident.bindings[0].time_ns)
    assert label_of(incident) == (contract.METHOD_EVIDENCE, 0.9, True, False)
    incident.reviews.add(verdict=contract.STATUS_CONFIRMED, outside_software=True)
    assert not label_of(incident).is_right
    incident.reviews.add(verdict=contract.STATUS_EXCLUDED)
    assert label_of(incident) is None
