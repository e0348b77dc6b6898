"""Outcomes and steps that arrive after their time."""

import socket
import time

import pytest

import backtrail
from backtrail.model.v1.incident_pb2 import METHOD_EXPLICIT, STATUS_TRUSTED
from live.bridges import sent
from live.rig import BUMPS, assert_whole, driving, missing, settings
from scenes import ns
from served import eventually


def test_a_late_outcome_gets_its_own_window_or_says_that_it_is_gone(serve, sdk):
    # A sidecar that learns remembers for longer.
    sidecar, messages = serve(BUMPS + settings(), sdk, "--baseline=none"), sent(driving(0, 150))
    sidecar.hear(sdk, messages)
    first = sidecar.client.report("dropped_box", time_ns=ns(105))
    assert sidecar.client.report("dropped_box", time_ns=ns(105)).id == first.id
    sidecar.client.report("dropped_box", time_ns=ns(20))

    forgotten, late = sidecar.finished(2)
    assert (late.id, late.clip.start_ns, late.clip.end_ns, missing(late)) == (first.id, ns(95), ns(106), "")
    assert late.bindings
    assert all(binding.topic == "/cmd" and binding.end_ns < ns(105) for binding in late.bindings)
    assert_whole(late, messages)
    assert late.id in [again.id for again in backtrail.attribute(late.clip.path, store=False).incidents]
    assert not forgotten.bindings
    assert "no longer in memory" in forgotten.refusal.reason
    assert "too late for its whole window" in missing(forgotten)


@pytest.mark.parametrize("step_time", [3, 5.5], ids=["before the last message", "after the last message"])
def test_a_step_that_arrives_after_the_outcome_naming_it_is_bound(serve, step_time):
    sidecar = serve(BUMPS + settings(after="600s"))
    sidecar.push(driving(0, 5))
    incident = sidecar.client.report("slip", time_ns=ns(6), decision_id="step-7")
    assert incident.status != STATUS_TRUSTED

    sidecar.client.push(steps=[backtrail.Step(id="step-7", time_ns=ns(step_time), policy_version="v9")])
    eventually(lambda: sidecar.client.get(incident.id).status == STATUS_TRUSTED)
    assert sidecar.counters.incidents == 1
    (bound,) = sidecar.terminate()
    assert (bound.bindings[0].method, bound.bindings[0].time_ns) == (METHOD_EXPLICIT, ns(step_time))
    assert bound.identity.policy_version == "v9"
    (again,) = backtrail.attribute(bound.clip.path, store=False).incidents
    assert (again.id, again.status) == (bound.id, STATUS_TRUSTED)


def test_beside_a_bridge_a_late_step_is_bound_and_one_from_after_the_outcome_is_not(serve, sdk):
    sidecar = serve(BUMPS + settings(), sdk)
    sidecar.hear(sdk, sent(driving(0, 10)))
    slip = sidecar.client.report("slip", time_ns=ns(6), decision_id="early")
    jam = sidecar.client.report("jam", time_ns=ns(6), decision_id="later")
    sidecar.client.push(steps=[backtrail.Step(id="later", time_ns=ns(7))])
    sidecar.client.push(steps=[backtrail.Step(id="early", time_ns=ns(5))])
    statuses = {incident.id: incident.status == STATUS_TRUSTED for incident in sidecar.terminate()}
    assert statuses == {slip.id: True, jam.id: False}


def steps_at(start_ns, name):
    return [backtrail.Step(id=f"{name}-{index}", time_ns=start_ns + index * 10**8) for index in range(10)]


@pytest.mark.parametrize("bridge", [(), ("--bridge=ws://127.0.0.1:{port}",)], ids=["alone", "bridge down"])
@pytest.mark.parametrize("outage_s", [8, 600, 3 * 86_400])
def test_steps_that_waited_out_an_outage_do_not_set_the_clock_back(serve, outage_s, bridge):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        flags = [flag.format(port=unheard.getsockname()[1]) for flag in bridge]
        sidecar = serve(settings(after="0s"), None, *flags)
        now_ns = time.time_ns()
        fresh = steps_at(now_ns - 10**9, "fresh")
        sidecar.client.push(steps=steps_at(now_ns - outage_s * 10**9, "waited"))
        sidecar.client.push(steps=fresh)
        incident = sidecar.client.report("slip", time_ns=now_ns, decision_id="fresh-7")
    assert (incident.outcome.time_ns, incident.status) == (now_ns, STATUS_TRUSTED)
    assert incident.bindings[0].time_ns == fresh[7].time_ns


@pytest.mark.parametrize("ago_s", [0, 100, 400])
def test_an_outcome_long_after_the_last_step_that_waited_keeps_its_time_and_has_no_lead(serve, ago_s):
    sidecar = serve(settings(after="0s"))
    now_ns = time.time_ns()
    sidecar.client.push(steps=steps_at(now_ns - 600 * 10**9, "waited"))
    incident = sidecar.client.report("slip", time_ns=now_ns - ago_s * 10**9)
    assert (incident.outcome.time_ns, list(incident.bindings)) == (now_ns - ago_s * 10**9, [])


def test_a_wall_time_is_moved_onto_the_clock_of_simulated_steps(serve):
    sidecar = serve(settings(after="0s"))
    sidecar.client.push(steps=steps_at(30 * 10**9, "simulated"))
    incident = sidecar.client.report("slip", time_ns=time.time_ns(), decision_id="simulated-7")
    assert 30.9e9 <= incident.outcome.time_ns < 100e9
    assert incident.status == STATUS_TRUSTED
