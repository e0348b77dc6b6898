"""Outages, limits, storms and rivals."""

import json
import random
import threading
from email.utils import formatdate

import pytest

from backtrail.alerting import posting
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.store import Store
from backtrail.workbench.alerts.courier import Courier
from outbox_rig import SECOND, WORKSPACE, target
from stand_ins import Webhook

EXCLUDED = contract.Review(verdict=contract.STATUS_EXCLUDED)


def test_an_alert_survives_a_restart_and_an_hours_outage(rig, hook):
    rig.configure(target(hook))
    hook.script = [(503, "")] * 1000
    rig.put(rig.failure(1))
    rig.run(1800)
    rig.restart()
    rig.run(1800)
    state = rig.state()
    assert (state.waiting, state.sent, hook.taken) == (1, 0, [])
    assert "HTTP 503" in state.problem
    # Pauses double from 2 s to 5 minutes, and are shortened by at most a quarter.
    assert 19 <= len(hook.requests) <= 25
    hook.script = []
    rig.run(300)
    assert hook.ids() == [1]
    assert len({body for *_, body in hook.requests}) == 1
    assert (rig.state().waiting, rig.state().sent, rig.state().problem) == (0, 1, "")


def test_a_closed_port_is_tried_again(rig, hook):
    with Webhook() as gone:
        rig.configure(target(gone))
    rig.put(rig.failure(1))
    rig.run(5)
    assert "Connection refused" in rig.state().problem
    (WORKSPACE / "webhook.url").write_text(hook.url)
    rig.run()
    assert hook.ids() == [1]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured_also_across_a_restart(rig, hook, as_date):
    rig.configure(target(hook))
    hook.script = [(429, "", {"Retry-After": formatdate(rig.now / 1e9 + 900, usegmt=True) if as_date else 900})]
    rig.put(rig.failure(1))
    rig.run(10)
    rig.restart()
    rig.run(885)
    assert len(hook.requests) == 1
    rig.run(10)
    assert hook.ids() == [1]


@pytest.mark.parametrize("header", ["soon", "-5", "nan", "1e999", "Fri, 99 Dec 99999999999 00:00:00 GMT"])
def test_a_senseless_retry_after_does_not_stop_the_outbox(rig, hook, header):
    rig.configure(target(hook))
    hook.script = [(429, "", {"Retry-After": header})]
    rig.put(rig.failure(1))
    rig.run(86_500)
    assert hook.ids() == [1]


def test_a_clock_that_is_set_back_does_not_hold_an_alert(rig, hook):
    rig.configure(target(hook))
    hook.script = [(500, "")]
    rig.put(rig.failure(1), rig.failure(2))
    rig.run(1)
    rig.now = 100 * SECOND
    rig.run()
    assert sorted(hook.ids()) == [1, 2]


def test_slacks_one_message_a_second_is_never_passed(rig, slack):
    rig.configure(target(slack))
    rig.put(*map(rig.failure, range(1, 6)))
    rig.run()
    assert len(slack.requests) == len(slack.taken) == 5


def test_a_permanent_refusal_is_given_up_visibly_and_can_be_retried(rig, slack):
    rig.configure(target(slack))
    slack.script = [(410, "channel_is_archived")]
    rig.put(rig.failure(1))
    rig.run(3600)
    assert (len(slack.requests), rig.state().failed) == (1, 1)
    assert "HTTP 410 (channel_is_archived)" in rig.state().problem
    rig.put(rig.failure(2))
    rig.run()
    assert "1 incident was not alerted" in rig.state().problem
    rig.couriers[0].retry()
    rig.run()
    assert (len(slack.taken), rig.state().problem) == (2, "")


def test_a_refused_resolution_can_be_retried(rig, pagerduty):
    rig.configure(target(pagerduty))
    rig.put(first := rig.failure(1))
    rig.run()
    pagerduty.script = [(400, "")]
    rig.store.add_review(first, EXCLUDED)
    rig.run()
    assert pagerduty.open
    assert "--retry" in rig.state().problem
    rig.couriers[0].retry()
    rig.run()
    assert (pagerduty.pages, pagerduty.open) == (1, {})


def test_a_redirect_is_not_followed(rig, hook, slack):
    rig.configure(target(hook))
    hook.script = [(307, "", {"Location": slack.url})]
    rig.put(rig.failure(1))
    rig.run()
    assert (rig.state().failed, slack.requests) == (1, [])


def test_a_target_that_hangs_is_timed_out(rig, hook, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_S", 0.05)
    rig.configure(target(hook))
    hook.hangs = True
    rig.put(rig.failure(1))
    rig.run(1)
    assert rig.state().waiting == 1
    assert "no " in rig.state().problem


def test_a_storm_is_one_message(rig, slack):
    rig.configure(target(slack))
    rig.put(*(rig.failure(n, robot="amr-1", at_s=-60 * n, kind="stall" if n % 4 else "e_stop") for n in range(1, 41)))
    rig.run(3600)
    (message,) = slack.taken
    assert message["text"] == "40 incidents in a burst: stall (30), e-stop (10), on amr-1 (40)"
    assert "And 35 more" in json.dumps(message)


def test_a_storm_counts_a_stop_that_ended_in_an_impact_as_a_collision(rig, slack):
    rig.configure(target(slack))
    stops = [rig.failure(n, kind="e_stop", at_s=-2, outcome={"rule": "stop"}) for n in range(1, 9)]
    rig.put(*stops, rig.failure(9, robot="amr-1", at_s=-1))
    rig.run()
    assert slack.taken[0]["text"].startswith("8 incidents in a burst: e-stop (7), collision (1)")


def test_a_misspelt_kind_is_a_problem_until_an_incident_has_it(rig, slack):
    rig.configure(target(slack, "kinds = ['colision', 'e_stop', 'stall']"))
    assert rig.state().problem == "No incident has the kind 'colision'. Did you mean collision?"
    rig.put(rig.failure(1, kind="colision"))
    assert not rig.state().problem


def test_a_lasting_storm_is_one_pagerduty_alert_which_closes_with_its_last_incident(rig, pagerduty):
    rig.configure(target(pagerduty))
    failures = []
    for number in range(1, 36):
        failures.append(rig.failure(number))
        rig.put(failures[-1], live=True)
        rig.run(7)
    rig.run(120)
    assert (pagerduty.pages, rig.state().sent) == (5 + 1, 35)
    for failure in failures[:-1]:
        rig.store.add_review(failure, EXCLUDED)
    rig.run()
    assert len(pagerduty.open) == 1
    rig.store.add_review(failures[-1], EXCLUDED)
    rig.run()
    assert not pagerduty.open


def test_rivals_on_one_workspace_send_each_alert_once(rig, hook):
    rig.configure(target(hook))
    rig.put(*map(rig.failure, range(1, 5)))

    def rival():
        with Store.open(WORKSPACE, create=False) as store:
            courier = Courier(store, rig.couriers[0].target)
            while (wait_s := courier.step()) is not None:
                threading.Event().wait(min(wait_s, 0.01))

    threads = [threading.Thread(target=rival) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(hook.ids()) == [1, 2, 3, 4]


def test_a_message_whose_sender_died_is_taken_over_after_its_lease(rig, hook, monkeypatch):
    rig.configure(target(hook))
    rig.put(rig.failure(1))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(posting, "send", lambda *_: 1 / 0)
        rig.run()
    rig.restart()
    rig.couriers[0].retry()
    rig.run(20)
    assert not hook.requests
    rig.run(20)
    assert hook.ids() == [1]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_each_failure_is_counted_once_and_nothing_stays_open(rig, pagerduty, seed):
    dice, failures = random.Random(seed), []
    rig.configure(target(pagerduty))
    for _ in range(15):
        fresh = [rig.failure(len(failures) + n + 1) for n in range(dice.choice([0, 1, 1, 7]))]
        failures += fresh
        rig.put(*fresh, *dice.sample(failures, min(2, len(failures))), live=True)
        pagerduty.script += [(dice.choice([429, 500, 502]), "")] * dice.choice([0, 0, 3])
        if dice.random() < 0.2:
            rig.restart()
        rig.run(dice.choice([0, 1, 90]))
    rig.run(86_400)
    assert rig.state().sent == len(failures)
    rig.store.add_new_reviews([(failure, EXCLUDED) for failure in failures])
    rig.run(600)
    assert not pagerduty.open
