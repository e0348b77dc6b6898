"""What is alerted, and what is not."""

import pytest

from backtrail.model.v1 import incident_pb2 as contract
from outbox_rig import target

CONFIRMED = contract.Review(verdict=contract.STATUS_CONFIRMED, outside_software=True)
EXCLUDED = contract.Review(verdict=contract.STATUS_EXCLUDED)


def test_what_was_stored_before_the_target_stays_history_even_when_it_changes(rig, hook):
    rig.put(old := rig.failure(1), live=True)
    rig.configure(target(hook))
    rig.store.add_note(old, contract.Note(text="seen"))
    rig.put(rig.failure(2))
    rig.run()
    assert hook.ids() == [2]


def test_old_and_undated_recordings_page_nobody_but_a_live_robot_does_on_any_clock(rig, hook):
    rig.configure(target(hook))
    rig.put(rig.failure(1, at_s=-3700), rig.failure(2, outcome={"time_ns": 5}), rig.failure(3, at_s=-3500))
    rig.put(rig.failure(4, outcome={"time_ns": 5}), live=True)
    rig.run()
    assert sorted(hook.ids()) == [3, 4]


def test_a_target_that_comes_back_is_not_told_what_it_missed(rig, hook):
    rig.configure(target(hook))
    rig.configure("")
    rig.put(rig.failure(1), live=True)
    rig.configure(target(hook))
    rig.put(rig.failure(2), live=True)
    rig.run()
    assert hook.ids() == [2]


def test_a_rerun_does_not_alert_again_even_when_its_rule_gives_the_failure_a_new_id(rig, pagerduty):
    rig.configure(target(pagerduty))
    for found in ({}, {"repeats": 2}):
        rig.put(rig.failure(1, at_s=0, robot="r", **found), rules={"bump"})
        rig.run()
    rig.put(renamed := rig.failure(2, at_s=0.2, robot="r"), rules={"bump"})
    rig.run()
    assert (len(pagerduty.taken), len(pagerduty.open)) == (1, 1)
    rig.store.add_review(renamed, EXCLUDED)
    rig.run()
    assert not pagerduty.open


@pytest.mark.parametrize(
    ("filters", "alerted"),
    [
        ("", [1, 2, 3]),
        ("kinds = ['E-Stop', 'manual']", [2, 4]),
        ("statuses = 'trusted'", [3]),
        ("robots = ['amr-1', 'amr-2']\nkinds = 'collision'", [1]),
    ],
)
def test_filters_choose_by_kind_status_and_robot(rig, hook, filters, alerted):
    rig.configure(target(hook, filters))
    trusted, suggested = {"engine_status": contract.STATUS_TRUSTED}, {"outcome": {"suggested": True}}
    kinds = rig.failure(2, kind="e_stop"), rig.failure(4, kind="manual")
    rig.put(rig.failure(1), *kinds, rig.failure(3, **trusted), rig.failure(5, **suggested))
    rig.run()
    assert sorted(hook.ids()) == alerted


def test_a_late_review_alerts_a_target_that_waits_for_it_but_a_late_calibration_does_not(rig, hook):
    rig.configure(target(hook, "statuses = ['trusted', 'confirmed']"))
    rig.put(first := rig.failure(1), rig.failure(2, at_s=0))
    rig.run(86_400)
    rig.store.add_review(first, CONFIRMED)
    rig.put(rig.failure(2, at_s=0, engine_status=contract.STATUS_TRUSTED))
    rig.run()
    assert hook.ids() == [1]


def event(rig):
    return rig.failure(1, at_s=0, robot="r"), rig.failure(2, at_s=0.2, robot="r", kind="e_stop", outcome={"rule": "s"})


@pytest.mark.parametrize("order", [[(0, 1)], [(0,), (1,)], [(1,), (0,)]])
@pytest.mark.parametrize("filters", ["", "kinds = 'e_stop'"])
def test_one_event_is_one_alert_in_whatever_order_it_arrives(rig, pagerduty, order, filters):
    rig.configure(target(pagerduty, filters))
    both = event(rig)
    for arrival in order:
        rig.put(*(both[index] for index in arrival), live=True)
        rig.run()
    assert rig.store.incident(both[1].id).linked_to == both[0].id
    assert (len(pagerduty.taken), len(pagerduty.open)) == (1, 1)


def test_of_two_alerts_that_turn_out_to_be_one_event_only_one_stays_open(rig, pagerduty):
    rig.configure(target(pagerduty))
    first, second = event(rig)
    rig.put(first, rig.failure(2, at_s=600, robot="r"))
    rig.run()
    rig.put(second)
    rig.run()
    assert (pagerduty.pages, list(pagerduty.open)) == (2, [f"backtrail-{first.id}"])


def test_what_is_ruled_out_while_it_waits_is_never_sent(rig, hook):
    rig.configure(target(hook))
    hook.script = [(503, "", {"Retry-After": 100})]
    rig.put(rig.failure(1, at_s=0), second := rig.failure(2, at_s=1))
    rig.run()
    rig.store.add_review(second, EXCLUDED)
    rig.run(200)
    assert hook.ids() == [1]
