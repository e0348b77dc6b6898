"""What looks odd and is no fault, and faults that are easy to miss or to pin on a follower."""

import math
import random

import pytest

import backtrail
from backtrail.model.v1 import incident_pb2 as contract
from scenes import config, decision, odometry, only, ros, rule, run, seconds, stream, table, twist, write

END = 600
FAILURE = [(END, "/a", {})]


def noisy(topic, value, hz=10, seed=0, end=END):
    chance = random.Random(seed)
    return stream(topic, lambda now: {"v": value(now) + chance.gauss(0, 0.01)}, 0, end, hz)


def evidence(incident):
    return [lead.topic for lead in incident.bindings if lead.method == contract.METHOD_EVIDENCE and lead.score > 0.3]


def test_a_hole_in_the_recording_is_blamed_on_no_topic():
    scene = noisy("/cmd", math.sin, 20) + noisy("/limit", lambda _: 1, 2) + noisy("/speed", math.cos, 20, seed=1)
    kept = [message for message in scene if not END - 3 < message[0] < END - 1.9]
    incident = only(
        run(kept + FAILURE, decision("/cmd") + decision("/limit") + table("signals", topic="/speed") + rule())
    )
    assert (evidence(incident), incident.refusal.kind) == ([], contract.REFUSAL_KIND_NEARNESS_ONLY)


def test_a_fault_beside_a_hole_leads_and_is_not_trusted():
    scene = noisy("/cmd", lambda now: 3 * (now >= END - 1), 20) + noisy("/speed", math.cos, 20, seed=1)
    kept = [message for message in scene if not END - 4.5 < message[0] < END - 3.5]
    incident = only(run(kept + FAILURE, decision("/cmd") + table("signals", topic="/speed") + rule()))
    assert (evidence(incident), incident.status) == (["/cmd"], contract.STATUS_NEEDS_REVIEW)
    assert any("Every stream is missing for 1 s" in caveat for caveat in incident.caveats)


@pytest.mark.parametrize("turn", [math.tau, 360])
def test_a_heading_that_wraps_for_the_first_time_is_no_jump(turn):
    chance = random.Random(2)

    def heading(now):
        share = 0.5 + 0.001 * (now - END + 1) + chance.gauss(0, 0.00001)
        return {"yaw": ((share + 0.5) % 1 - 0.5) * turn}

    assert evidence(only(run(stream("/pose", heading, 0, END) + FAILURE, decision("/pose") + rule()))) == []


def test_a_command_at_its_usual_limit_is_not_frozen():
    chance = random.Random(3)
    scene = stream("/cmd", lambda now: {"w": min(0.4, math.cos(now - END + 0.5) / 2 + chance.gauss(0, 0.01))}, 0, END)
    assert evidence(only(run(scene + FAILURE, decision("/cmd") + rule()))) == []


def test_an_input_that_is_reported_slowly_leads_the_follower_that_shows_it_first():
    def limit(now):
        return 0.8 + 0.1 * math.sin(now / 9) + (now >= END - 2.3)

    scene = noisy("/cmd", limit, 20) + noisy("/limit", limit, 2, seed=1) + FAILURE
    incident = only(run(scene, decision("/cmd", inputs=["/limit"]) + decision("/limit") + rule()))
    assert (incident.bindings[0].topic, seconds(incident.bindings[0].time_ns)) == ("/limit", END - 2)


def test_nothing_is_trusted_on_a_job_that_the_baseline_lacks(tmp_path):
    def job(name, programme, odd_at):
        scene = stream("/programme", {"name": programme}, 0, END, 1)
        scene += stream("/tool", lambda now: {"name": "T7" if now >= odd_at else "T1"}, 0, END, 1)
        return write(scene + FAILURE, tmp_path / name)

    settings = config(decision("/programme") + decision("/tool") + rule())
    pin = only(backtrail.attribute(job("normal.mcap", "P1", END), config=settings)).baseline.id
    same, other = (
        only(backtrail.attribute(job(f"{name}.mcap", name, END - 2), config=settings, baseline=pin, store=False))
        for name in ("P1", "P2")
    )
    assert (same.status, other.status) == (contract.STATUS_TRUSTED, contract.STATUS_NEEDS_REVIEW)
    assert any("unlike its baseline" in caveat for caveat in other.caveats)


def test_each_rule_of_a_kind_follows_its_own_inputs():
    scene = [*noisy("/left", lambda now: now >= END - 3), *noisy("/right", lambda now: now >= END - 2, seed=1)]
    text = decision("/left") + decision("/right")
    for side in ("left", "right"):
        scene.append((END, f"/{side}_alarm", {}))
        text += table("outcomes", topic=f"/{side}_alarm", outcome_kind="alarm", inputs=[f"/{side}"])
    leads = {incident.outcome.topic: incident.bindings[0].topic for incident in run(scene, text).incidents}
    assert leads == {"/left_alarm": "/left", "/right_alarm": "/right"}


def test_a_step_that_never_fires_is_told_from_one_that_is_idle():
    # The valve opens when the request ends, and shuts by itself: both are off while it waits, and while it idles.
    chance, scene = random.Random(4), []
    for start in range(0, 1200, 10):
        scene += [(start, "/request", {"on": True}), (start + 2, "/request", {"on": False})]
        opens = start + 2.2 + chance.random() / 10
        scene += [(opens, "/valve", {"on": True}), (opens + 1, "/valve", {"on": False})] * (start < 1190)
    text = table("signals", topic="/request") + decision("/valve", inputs=["/request"]) + rule()
    lead = only(run([*scene, (1196, "/a", {})], text)).bindings[0]
    assert (lead.topic, lead.evidence[0]) == ("/valve", contract.EVIDENCE_LATE)


def first_lead(scene, text):
    lead = only(run(scene + FAILURE, text + rule())).bindings[0]
    assert lead.method == contract.METHOD_EVIDENCE
    return lead


def test_a_setting_that_leaves_its_range_by_ordinary_steps_is_a_lead():
    chance, speed, scene = random.Random(5), 0.5, []
    for tick in range(END * 5):
        if tick % 20 == 0:
            wish = chance.uniform(0.3, 0.8)
        speed += max(-0.2, min(0.2, (2.0 if tick >= (END - 3) * 5 else wish) - speed))
        scene.append((tick / 5, "/speed", {"v": speed}))
    reasons = first_lead(scene, decision("/speed")).reasons
    assert any(reason.startswith("v reached 2, ") for reason in reasons)


def test_an_offset_shows_on_a_value_that_alternates():
    lead = first_lead(noisy("/step", lambda now: (-1) ** round(4 * now) + 0.3 * (now >= END - 1), 4), decision("/step"))
    assert seconds(lead.time_ns) == END - 1


def test_one_skipped_message_of_a_slow_and_regular_topic_is_late():
    scene = [message for message in noisy("/step", math.sin, 2) if message[0] != END - 1.5]
    lead = first_lead(scene, decision("/step"))
    assert (seconds(lead.time_ns), lead.evidence[0]) == (END - 1.5, contract.EVIDENCE_LATE)


def test_a_fast_toggle_that_overstays_is_late():
    scene = [(tick / 2 + 0.4 * (tick >= 2 * END - 3), "/stance", {"foot": tick % 2}) for tick in range(2 * END)]
    lead = first_lead(scene, decision("/stance"))
    assert (seconds(lead.time_ns), lead.evidence[0]) == (END - 1.5, contract.EVIDENCE_LATE)


@pytest.mark.parametrize(("bumped", "is_trusted"), [("/a", False), ("/b", True)])
def test_one_robots_fault_is_not_trusted_as_the_cause_of_anothers_collision(bumped, is_trusted):
    chance, scene = random.Random(1), []
    for robot in ("/a", "/b"):

        def speed(time, robot=robot):
            return (9 if robot == "/b" and 898 < time < 900 else 0.3) + chance.gauss(0, 0.01)

        def bumper(time, robot=robot):
            return ros("std_msgs/Bool", data=robot == bumped and time >= 900)

        scene += stream(f"{robot}/cmd_vel", lambda time: twist(speed(time)), 0, 902, hz=5)
        scene += stream(f"{robot}/odom", lambda time: odometry(speed(time - 0.2)), 0, 902, hz=5)
        scene += stream(f"{robot}/bumper", bumper, 0, 902, hz=1)
    incident = only(backtrail.attribute(write(scene)))
    assert (incident.status == contract.STATUS_TRUSTED) == is_trusted
    assert any("Nothing leads from /b/cmd_vel" in caveat for caveat in incident.caveats) != is_trusted


def servo_log(*, rows_a_sample, from_row=11_952, answers_at_once=False):
    """A table at 20 Hz, in which `target` jumps, `command` follows it, and `speed` follows that."""
    chance, scene, speed, command, sample = random.Random(1), [], 0.5, 0.5, 0.5
    for row in range(20 * END):
        now, earlier = row / 20, command
        target = 0.5 + 0.2 * math.sin(now / 3) + 0.1 * math.sin(now / 1.1) + 2 * (row >= from_row)
        command = target + chance.gauss(0, 0.01)
        speed += 0.3 * ((command if answers_at_once else earlier) - speed)
        sample = sample if row % rows_a_sample else target + chance.gauss(0, 0.005)
        scene.append((now, "/rows", {"target": sample, "command": command, "speed": speed + chance.gauss(0, 0.01)}))
    return scene + FAILURE


def servo_config(*groups):
    decisions = "".join(decision("/rows", fields=group) for group in groups)
    return decisions + table("signals", topic="/rows", fields=["speed"]) + rule()


@pytest.mark.parametrize("groups", [[["target", "command"]], [["target"], ["command"]]])
def test_a_follower_is_not_trusted_while_a_slower_column_has_yet_to_show_its_jump(groups):
    incident = only(run(servo_log(rows_a_sample=10), servo_config(*groups)))
    assert incident.status == contract.STATUS_NEEDS_REVIEW
    assert any("target is sampled only every 0.5 s, and jumped in its next sample" in c for c in incident.caveats)


@pytest.mark.parametrize("inputs", [None, ["/target"]])
def test_a_follower_is_not_trusted_over_a_slower_topic_unless_inputs_settle_the_order(inputs):
    rows = servo_log(rows_a_sample=10)[:-1]
    scene = [(now, "/target", {"v": row["target"]}) for now, _, row in rows[::10]]
    scene += [(now + 0.001, "/command", {"v": row["command"]}) for now, _, row in rows]
    incident = only(run(scene + FAILURE, decision("/target") + decision("/command", inputs=inputs) + rule()))
    expected = ("/target", contract.STATUS_TRUSTED) if inputs else ("/command", contract.STATUS_NEEDS_REVIEW)
    assert (incident.bindings[0].topic, incident.status) == expected


@pytest.mark.parametrize(("rows_a_sample", "from_row"), [(1, 11_952), (10, 11_950)])
def test_a_column_whose_jump_is_seen_at_once_is_trusted(rows_a_sample, from_row):
    incident = only(run(servo_log(rows_a_sample=rows_a_sample, from_row=from_row), servo_config(["target", "command"])))
    assert (incident.status, seconds(incident.bindings[0].time_ns)) == (contract.STATUS_TRUSTED, from_row / 20)


def test_a_signal_that_departs_in_the_same_row_as_a_decision_is_not_said_to_clear_it():
    incident = only(run(servo_log(rows_a_sample=10, answers_at_once=True), servo_config(["target"], ["command"])))
    assert incident.refusal.kind == contract.REFUSAL_KIND_OUTSIDE_SOFTWARE
    assert "command departed in the same row" in incident.refusal.reason
