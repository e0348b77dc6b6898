"""Leads, their scores and the refusals, as docs/attribution.md gives them."""

import json
import math
import random
import uuid
from functools import partial

import pytest
from pytest import approx

import scenes
from backtrail import Method, RefusalKind, Status
from scenes import Raw, decision, flag, only, ros, rule, seconds, stream, table, twist

FAULT = rule(topic="/fault")
# The cascade alone. test_evidence.py has what a baseline adds.
run = partial(scenes.run, baseline="none")


def fault(time, **fields):
    return [(0, "/other", {}), (time, "/fault", fields or flag(True))]


def leads(incident):
    return [(lead.topic, seconds(lead.time_ns)) for lead in incident.bindings]


def verdict(incident):
    refusal = RefusalKind.Name(incident.refusal.kind).removeprefix("REFUSAL_KIND_")
    assert incident.HasField("refusal") == bool(incident.refusal.reason)
    return Status.Name(incident.status).removeprefix("STATUS_"), refusal if incident.refusal.reason else None


def by_id(**settings):
    return decision("/step", id="id") + rule(topic="/fault", decision_id="cause", **settings)


STEPS = [(time, "/step", {"id": f"s{time}", "v": time}) for time in range(0, 200, 2)]


def test_a_named_decision_is_the_one_trusted_lead_however_long_ago():
    incident = only(run(STEPS + fault(151, cause="s4"), by_id()))
    (lead,) = incident.bindings
    assert (leads(incident), verdict(incident)) == ([("/step", 4)], ("TRUSTED", None))
    assert (lead.method, lead.score, lead.credit) == (Method.METHOD_EXPLICIT, 1, 1)


@pytest.mark.parametrize("cause", ["s12", "nobody"])
def test_an_id_from_the_future_or_from_nowhere_never_binds(cause):
    incident = only(run(STEPS + fault(11, cause=cause), by_id()))
    assert verdict(incident) == ("NEEDS_REVIEW", "FUTURE_OR_UNKNOWN_DECISION")
    assert {lead.method for lead in incident.bindings} == {Method.METHOD_TEMPORAL}


def test_an_id_made_while_for_was_running_is_still_from_the_future():
    incident = only(run(STEPS + fault(11, cause="s12"), by_id(when="cause", for_="3s")))
    assert verdict(incident)[1] == "FUTURE_OR_UNKNOWN_DECISION"
    assert all(lead.end_ns < incident.outcome.time_ns for lead in incident.bindings)


@pytest.mark.parametrize("cause", [0, ""])
def test_zero_and_empty_name_no_decision(cause):
    scene = [(9, "/step", {"id": cause}), *fault(10, cause=cause)]
    assert verdict(only(run(scene, by_id()))) == ("NEEDS_REVIEW", "NEARNESS_ONLY")


@pytest.mark.parametrize("order", [1, -1])
def test_a_decision_with_the_outcomes_own_stamp_binds_only_explicitly(order):
    scene = [(10, "/step", {"id": 7}), (10, "/fault", {"cause": 7})][::order]
    assert verdict(only(run(scene, by_id()))) == ("TRUSTED", None)
    assert verdict(only(run(scene, decision("/step") + FAULT))) == ("UNATTRIBUTED", "NO_CANDIDATE_IN_WINDOW")


def test_a_uuids_bytes_match_its_text_and_a_large_number_stays_exact():
    ids = [uuid.UUID(int=n + 10**30) for n in range(3)]
    steps = [(n, "/step", ros("acme/Step", uuid=list(ids[n].bytes), serial=2**60 + n)) for n in range(3)]
    for field, cause in (("uuid", str(ids[1]).upper()), ("serial", 2**60 + 1)):
        text = decision("/step", id=field) + rule(topic="/fault", decision_id="cause")
        assert leads(only(run(steps + fault(4, cause=cause), text))) == [("/step", 1)]


def test_an_id_on_two_topics_is_ambiguous_until_inputs_choose():
    scene = [(1, "/step", {"id": 7}), (2, "/plan", {"id": 7}), *fault(3, cause=7)]
    plan = decision("/plan", id="id")
    assert verdict(only(run(scene, plan + by_id()))) == ("NEEDS_REVIEW", "AMBIGUOUS_DECISION")
    chosen = only(run(scene, plan + by_id(inputs=["/step"])))
    assert (leads(chosen), verdict(chosen)) == ([("/step", 1)], ("TRUSTED", None))


def test_with_no_decision_topic_or_none_in_the_window_there_is_no_lead():
    scene = [(4.9, "/cmd", twist(1)), *fault(10), (11, "/cmd", twist(2))]
    assert verdict(only(run(scene, FAULT))) == ("UNATTRIBUTED", "NO_DECISION_TOPICS")
    incident = only(run(scene, decision("/cmd") + FAULT))
    assert (leads(incident), verdict(incident)) == ([], ("UNATTRIBUTED", "NO_CANDIDATE_IN_WINDOW"))
    assert "5.1 s before" in incident.refusal.reason
    assert leads(only(run(scene, decision("/cmd") + rule(topic="/fault", window="6s")))) == [("/cmd", 4.9)]


def test_a_signal_is_never_blamed():
    scene = stream("/odom", lambda time: twist(time > 9), 0, 10) + stream("/cmd", twist(1), 0, 10) + fault(10)
    assert leads(only(run(scene, decision("/cmd") + table("signals", topic="/odom") + FAULT))) == [("/cmd", 5)]


def test_identical_commands_are_one_lead_and_nearness_never_earns_trust():
    incident = only(run(stream("/cmd", twist(1), 0, 12, hz=40) + fault(10), decision("/cmd") + FAULT))
    (lead,) = incident.bindings
    assert (lead.messages, seconds(lead.time_ns), seconds(lead.end_ns)) == (200, 5, 9.975)
    assert verdict(incident) == ("NEEDS_REVIEW", "NEARNESS_ONLY")


@pytest.mark.parametrize("hz", [1, 10, 200])
def test_the_score_of_a_change_does_not_measure_the_loop_rate(hz):
    scene = stream("/cmd", lambda time: twist(time >= 8), 0, 10, hz) + fault(10)
    lead = only(run(scene, decision("/cmd") + FAULT)).bindings[0]
    assert (seconds(lead.time_ns), lead.score) == (8, approx(0.65 * (1 - 2 / 10)))
    assert (lead.reasons, lead.fields) == (["linear.x went from 0 to 1, 2 s before the outcome."], ["linear.x"])


@pytest.mark.parametrize(
    ("scene", "weight", "delay"),
    [
        (stream("/cmd", lambda time: {"mode": "dock" if time >= 38 else "go"}, 0, 40), 0.68, 2),
        (stream("/cmd", lambda time: flag(time >= 38), 0, 40), 0.68, 2),
        (stream("/cmd", lambda time: ros("acme/Step", mode=int(time >= 38)), 0, 40), 0.68, 2),
        (stream("/cmd", lambda time: twist(1 if time >= 38 else 0.5), 0, 40), 0.55, 2),
        (stream("/cmd", lambda time: twist(min(max(time - 37.9, 0), 1)), 0, 40), 0.55, 2),
        (stream("/cmd", twist(1), 38, 40), 0.5, 2),
        (stream("/cmd", twist(1), 0, 30) + stream("/cmd", twist(1), 38, 40), 0.42, 2),
        (stream("/cmd", lambda time: twist(math.sin(time)), 0, 40), 0.2, 0.1),
        (stream("/cmd", twist(1), 0, 40), 0.15, 0.1),
        (stream("/cmd", twist(1), 0, 40, hz=0.25), 0.15, 4),
    ],
    ids=["text", "boolean", "state", "step", "ramp", "first", "after silence", "smooth", "steady", "steady and slow"],
)
def test_each_kind_of_span_has_its_stated_weight(scene, weight, delay):
    lead = only(run(scene + fault(40), decision("/cmd") + FAULT)).bindings[0]
    assert lead.score == approx(weight * (1 - delay / 10))


def test_a_change_at_the_far_end_of_the_window_outranks_a_fast_noisy_stream():
    chance = random.Random(1)
    scene = stream("/cmd", lambda _: twist(chance.gauss(1, 0.1)), 0, 10, hz=100) + fault(10)
    scene += stream("/mode", lambda time: {"mode": "fast" if time >= 5.1 else "slow"}, 0, 10)
    assert leads(only(run(scene, decision("/cmd") + decision("/mode") + FAULT)))[:2] == [("/mode", 5.1), ("/cmd", 5)]


def test_stamps_counters_frames_and_covariances_are_no_change():
    def pose(time):
        header = {"stamp": {"sec": int(time)}, "frame_id": f"f{int(time)}"}
        return ros("geometry_msgs/PoseWithCovarianceStamped", header=header, pose={"covariance": [int(time)] * 36})

    scene = stream("/pose", pose, 0, 10) + stream("/cmd", lambda time: {"n": round(time * 10), "v": 1}, 0, 10)
    incident = only(run(scene + fault(10), decision("/pose") + decision("/cmd") + FAULT))
    assert sorted(leads(incident)) == [("/cmd", 5), ("/pose", 5)]


def test_a_decision_that_cannot_be_decoded_is_compared_by_its_bytes():
    scene = stream("/cmd", lambda time: Raw(bytes([0, 1, 0, 0, time >= 8]), "acme/msg/Secret"), 0, 10) + fault(10)
    assert leads(only(run(scene, decision("/cmd") + FAULT)))[0] == ("/cmd", 8)


def test_fields_narrow_what_counts_as_a_decision():
    scene = stream("/row", lambda time: {"action": int(time >= 7), "seen": int(time >= 9)}, 0, 10) + fault(10)
    text = decision("/row", fields=["action"]) + table("signals", topic="/row", fields=["seen"]) + FAULT
    assert leads(only(run(scene, text))) == [("/row", 7), ("/row", 5)]


def test_leads_are_capped_and_ranked_and_share_the_credit_by_score():
    topics = [f"/d{n}" for n in range(5)]
    scene = [message for topic in topics for message in stream(topic, lambda time: {"mode": f"m{int(time)}"}, 0, 12)]
    incident = only(run(scene + fault(10), "".join(map(decision, topics)) + FAULT))
    scores = [lead.score for lead in incident.bindings]
    assert (len(scores), scores) == (10, sorted(scores, reverse=True))
    assert [lead.credit for lead in incident.bindings] == approx([score / sum(scores) for score in scores])
    assert [lead.confidence for lead in incident.bindings] == scores
    assert "Only the strongest leads are kept, which leaves out 15 weaker ones." in incident.caveats
    assert leads(only(run(scene + fault(10), decision("/d0") + FAULT))) == [("/d0", 9), ("/d0", 8), ("/d0", 7)]


@pytest.mark.parametrize(("x", "time", "scores"), [(3.2, 100, [0.36]), (3.6, 100, []), (3.2, 311, [])])
def test_an_earlier_decision_at_the_same_place_is_a_spatial_lead(x, time, scores):
    scene = [(10, "/place", {"at": {"x": 3, "y": 4}}), *stream("/other", {}, 0, 320, hz=1)]
    text = decision("/place", position="at") + rule(topic="/fault", position="at")
    incident = only(run(scene + fault(time, at={"x": x, "y": 4}), text))
    assert [lead.score for lead in incident.bindings if lead.method == Method.METHOD_SPATIAL] == approx(scores)
    assert incident.status != Status.STATUS_TRUSTED


@pytest.mark.parametrize(("inputs", "time", "scores"), [(["/plan"], 25, [0.15]), (["/plan"], 41, []), ([], 25, [])])
def test_an_input_that_spoke_before_the_window_is_an_upstream_lead(inputs, time, scores):
    scene = [(10, "/plan", {"goal": "dock"}), *stream("/cmd", twist(1), 0, 45), *fault(time)]
    incident = only(run(scene, decision("/plan") + decision("/cmd", inputs=inputs) + FAULT))
    assert [lead.score for lead in incident.bindings if lead.method == Method.METHOD_UPSTREAM] == approx(scores)


def test_a_window_that_the_recording_cuts_short_is_said_to_be():
    incident = only(run(stream("/cmd", twist(1), 0, 3) + fault(2), decision("/cmd") + FAULT))
    assert incident.caveats == ["The recording starts 2 s before the outcome, so the 5 s window is cut short."]


def test_a_window_that_outgrows_the_history_is_said_to():
    wide = Raw(json.dumps({f"g{group}": [0] * 64 for group in range(4)}).encode(), encoding="json")
    text = decision("/cmd") + rule(topic="/fault", window="20s")
    incident = only(run(stream("/cmd", wide, 0, 20, 900) + fault(20), text))
    assert any("The history of /cmd reaches back only" in caveat for caveat in incident.caveats)


def test_nothing_after_the_outcome_changes_its_leads():
    def found(later):
        scene = stream("/cmd", lambda time: twist(time >= 8), 0, 10) + stream("/cmd", later, 10, 20) + fault(10)
        return only(run(scene, decision("/cmd") + FAULT)).bindings

    assert found(twist(1)) == found(lambda time: twist(100 * (time % 1)))


def test_an_empty_cell_is_no_change_and_hides_none():
    def row(time):
        is_own = round(time * 10) % 5 == 0
        return {"speed": (0.2 if time < 8 else 0.9) if is_own else None, "battery": None if is_own else 12.5}

    incident = only(run(stream("/cmd", row, 0, 10) + fault(10), decision("/cmd") + FAULT))
    assert leads(incident) == [("/cmd", 8), ("/cmd", 5)]
    assert incident.bindings[0].reasons == ["speed went from 0.2 to 0.9, 2 s before the outcome."]


def test_an_id_that_a_topic_has_used_twice_is_not_trusted():
    goals = [(time, "/goal", {"id": number}) for time, number in ((1, 7), (2, 8), (3, 7))]
    incident = only(
        run(goals + fault(4, goal=7), decision("/goal", id="id") + rule(topic="/fault", decision_id="goal"))
    )
    assert (leads(incident), verdict(incident)) == ([("/goal", 3)], ("NEEDS_REVIEW", "AMBIGUOUS_DECISION"))
