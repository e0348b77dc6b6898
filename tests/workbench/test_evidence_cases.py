"""Evidence on scenes of a few lines each: precedents, ties, and data of an awkward shape or size."""

import math
import random

import pytest
from pytest import approx

import backtrail
import cart
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.workbench.printing import json_line
from cart import plus
from scenes import NAN, config, decision, only, rule, run, seconds, stream, table, twist, write


def is_held(incident, kind):
    return (incident.status, incident.refusal.kind) == (contract.STATUS_NEEDS_REVIEW, kind)


def lamps(**changes):
    """Two lamps that have nothing to do with each other. Each turns red at its times, for 2 s."""
    return [
        message
        for name, times in changes.items()
        for message in stream(
            f"/{name}",
            lambda now, times=times: {"is": "red" if any(0 <= now - t < 2 for t in times) else "ok"},
            0,
            900,
            2,
        )
    ]


def failures(*times):
    return [(time, "/a", {}) for time in times]


LAMPS = decision("/left") + decision("/right")
SWITCHES = table("signals", topic="/left_switch") + table("signals", topic="/right_switch")


def test_of_two_equally_rare_oddities_the_one_that_precedes_failures_leads():
    crashes = range(100, 900, 60)
    # The left lamp is red 3 s before each failure. The right one is as often red, and is nearer to the last.
    scene = lamps(left=[time - 3 for time in crashes], right=[*(time - 30 for time in crashes), crashes[-1] - 1])
    scene += failures(*crashes)
    lead = run(scene, LAMPS + rule()).incidents[-1].bindings[0]
    assert (lead.topic, seconds(lead.time_ns)) == ("/left", crashes[-1] - 3)
    assert contract.EVIDENCE_PRECEDES_FAILURES in lead.evidence


@pytest.mark.parametrize(
    "text",
    [
        "".join(decision(side, inputs=[f"{side}_switch"]) for side in ("/left", "/right")) + SWITCHES,
        LAMPS,
    ],
    ids=["declared inputs", "learned order"],
)
def test_two_leads_that_cannot_be_told_apart_are_both_held(text):
    scene = lamps(left=[798], right=[798], left_switch=[], right_switch=[])
    incident = only(run(scene + failures(800), text + rule()))
    assert {lead.topic for lead in incident.bindings[:2]} == {"/left", "/right"}
    assert is_held(incident, contract.REFUSAL_KIND_LEADS_TIED)


def test_a_routine_goal_with_a_fresh_id_is_not_trusted():
    goals = [(time, "/goal", {"id": f"g{time}"}) for time in range(0, 3000, 100)]
    scene = goals + stream("/cmd", {"v": 1}, 0, 3000, hz=1) + failures(2903)
    assert only(run(scene, decision("/goal") + decision("/cmd") + rule())).status == contract.STATUS_NEEDS_REVIEW


@pytest.mark.parametrize("topic", ["/left", "/right"])
def test_an_outcomes_declared_input_decides_between_two_such_leads(topic):
    incident = only(run(lamps(left=[798], right=[798]) + failures(800), LAMPS + rule(inputs=[topic])))
    assert incident.bindings[0].topic == topic


def test_a_robot_that_never_changes_has_no_evidence():
    incident = only(run(lamps(left=[], right=[]) + failures(800), LAMPS + rule()))
    assert is_held(incident, contract.REFUSAL_KIND_NEARNESS_ONLY)
    assert not incident.chain


def assert_finite(incident):
    assert all(0 <= lead.score <= 1 and 0 <= lead.credit <= 1 for lead in incident.bindings)
    assert not {"NaN", "nan"} & set(json_line(incident).replace('"', " ").split())


@pytest.mark.parametrize("wild", [NAN, math.inf, -1e308, 1e160, 5e-324])
def test_a_wild_value_is_a_lead_and_in_normal_running_hides_no_fault(wild):
    chance = random.Random(3)

    def command(now):
        value = 2 + math.sin(now) + chance.gauss(0, 0.01) + 3 * (148 <= now < 150)
        return twist(wild if now in (20, 71.3, 72) or 98 <= now < 100 else value)

    scene = stream("/cmd", command, 0, 151) + stream("/odom", lambda now: twist(wild * (now % 7 < 3)), 0, 151)
    first, last = run(scene + failures(100, 150), decision("/cmd") + table("signals", topic="/odom") + rule()).incidents
    for incident, start in ((first, 98), (last, 148)):
        assert_finite(incident)
        lead = incident.bindings[0]
        assert (lead.method, seconds(lead.time_ns)) == (contract.METHOD_EVIDENCE, approx(start, abs=0.15))


def test_a_topic_that_half_of_the_recordings_lack_is_no_evidence_where_it_is_absent():
    def record(seed, *arguments):
        scene = [message for message in cart.scene(seed, *arguments) if seed % 2 or message[1] != "/fan"]
        return write(scene, f"{seed}.mcap", start_ns=cart.start_ns(seed))

    paths = [record(seed, 91, [90], [("/fan" if seed % 2 else "/estimate", 88, 90, plus(2))]) for seed in range(4)]
    found = backtrail.attribute(paths, config=config(cart.settings()), store=False).incidents
    assert [incident.bindings[0].topic for incident in found] == ["/estimate", "/fan"] * 2
    assert "/fan" not in [link.topic for incident in found[::2] for link in incident.chain]


@pytest.fixture(scope="module")
def among_300(tmp_path_factory):
    """Each topic holds a level of its own, and one jumps by 200 times its noise."""
    chance, topics, folder = random.Random(5), [f"/cell{n}" for n in range(300)], tmp_path_factory.mktemp("cells")

    def level(n):
        return lambda now: {"v": n + chance.gauss(0, 0.02) + 4 * (n == 171 and now >= 118)}

    scene = [message for n, topic in enumerate(topics) for message in stream(topic, level(n), 0, 120, hz=1)]
    settings = config("".join(map(decision, topics)) + rule(), folder / "robot.toml")
    return only(backtrail.attribute(write(scene + failures(120), folder / "run.mcap"), config=settings, store=False))


def test_one_fault_among_300_topics_is_in_the_chain(among_300):
    assert_finite(among_300)
    assert ("/cell171", 118) in [(link.topic, seconds(link.time_ns)) for link in among_300.chain]


def test_one_fault_among_300_topics_is_the_first_lead(among_300):
    lead = among_300.bindings[0]
    assert (lead.topic, lead.method, seconds(lead.time_ns)) == ("/cell171", contract.METHOD_EVIDENCE, 118)


def test_a_cause_minutes_before_its_failure_is_found_among_sparse_events():
    chance, scene = random.Random(6), []
    for start in range(0, 7200, 40):
        recipe = "B7" if start == 7000 else "A1"
        scene += [(start, "/recipe", {"name": recipe}), (start + 1 + chance.random(), "/valve", {"open": True})]
        scene += [(start + 20 + chance.random(), "/valve", {"open": False})]
    incident = only(run(scene + failures(7190), decision("/recipe") + decision("/valve") + rule(window="300s")))
    lead = incident.bindings[0]
    assert (lead.topic, lead.method, seconds(lead.time_ns)) == ("/recipe", contract.METHOD_EVIDENCE, 7000)


def test_a_topic_that_normal_running_never_has_is_a_lead_when_it_speaks():
    scene = [*stream("/cmd", {"v": 1}, 0, 900, hz=2), (897, "/recovery", {"name": "spin"}), *failures(900)]
    lead = only(run(scene, decision("/cmd") + decision("/recovery") + rule())).bindings[0]
    assert (lead.topic, seconds(lead.time_ns), lead.evidence[0]) == ("/recovery", 897, contract.EVIDENCE_RARE_MODE)
    assert 'name was "spin"' in lead.reasons[0]


def test_a_machine_that_stalls_in_silence_is_blamed_on_the_change_that_never_came():
    chance, scene = random.Random(7), []
    for tick in range(0, 6000, 2):
        is_on = tick % 4 == 0
        scene += [(tick, "/request", {"on": is_on}), (tick + 0.2 + chance.random() / 10, "/valve", {"on": is_on})]
    text = table("signals", topic="/request") + decision("/valve", inputs=["/request"]) + rule(window="120s")
    lead = only(run([*scene, (6000, "/request", {"on": True}), *failures(6090)], text)).bindings[0]
    assert (lead.topic, lead.evidence[0]) == ("/valve", contract.EVIDENCE_LATE)
    assert seconds(lead.time_ns) == approx(6000.3, abs=0.1)


@pytest.mark.parametrize("column", ["action", "state"])
def test_the_columns_of_one_table_are_decisions_and_signals_apart(column):
    chance = random.Random(8)

    def row(now):
        values = {"action": math.sin(now) + chance.gauss(0, 0.01), "state": 2 + chance.gauss(0, 0.01)}
        return {**values, column: values[column] + (now >= 598)}

    text = decision("/rows", fields=["action"]) + table("signals", topic="/rows", fields=["state"]) + rule()
    incident = only(run(stream("/rows", row, 0, 600) + failures(600), text))
    assert (incident.chain[0].field, seconds(incident.chain[0].time_ns)) == (column, 598)
    assert (incident.status == contract.STATUS_TRUSTED) == (column == "action")
    assert (incident.refusal.kind == contract.REFUSAL_KIND_OUTSIDE_SOFTWARE) == (column == "state")
