"""`[robot_type]` in robot.toml, as the engine obeys it."""

import pytest

import backtrail
from backtrail.model.v1 import incident_pb2 as contract
from scenes import NAN, START_NS, decision, ns, only, rule, run, seconds, stream

COMMANDS = stream("/cmd", lambda time: {"speed": 0.2 if time < 8 else 0.9}, 0, 30)
JUDGE = '[robot_type.success]\ntopic = "/gripper"\nwhen = "width > 0.01"\n'
YES, NO, UNKNOWN = contract.JUDGEMENT_SUCCESS, contract.JUDGEMENT_NO_SUCCESS, contract.JUDGEMENT_UNKNOWN


def test_a_kinds_window_is_the_default_of_its_rules_and_reported_outcomes(tmp_path):
    rules = rule("hit", "/a", "collision") + rule("hit", "/b", "collision", window="1s") + rule("hit", "/c", "e_stop")
    text = '[robot_type.windows]\nCollision = "3s"\njam = "20s"\n' + decision("/cmd") + rules
    hits = [(10 + index, topic, {"hit": True}) for index, topic in enumerate(("/a", "/b", "/c"))]
    (tmp_path / "seen.csv").write_text("time,kind\n25s,jam\n26s,collision\n")
    incidents = run(COMMANDS + hits, text, outcomes="seen.csv").incidents
    assert [each.window_ns / 1e9 for each in incidents] == [3, 1, 5, 20, 3]
    assert seconds(incidents[3].bindings[0].time_ns) == 8


@pytest.mark.parametrize(
    ("declared", "kind", "start_ns", "binds"),
    [
        ("", "downstream_failure", START_NS, False),
        ('same_boot = ["e-stop"]', "e_stop", START_NS, False),
        ('same_boot = ["e-stop"]', "downstream_failure", START_NS, True),
        ("same_boot = []", "downstream_failure", 10**9, False),
    ],
)
def test_only_kinds_that_need_no_shared_boot_bind_across_boots_and_only_by_date(
    tmp_path, declared, kind, start_ns, binds
):
    (tmp_path / "seen.csv").write_text(f"time,kind,boot_id\n10s,{kind},later\n")
    text = f'boot_id = "first"\n[robot_type]\n{declared}\n' + decision("/cmd")
    incident = only(run(COMMANDS, text, outcomes="seen.csv", start_ns=start_ns))
    assert bool(incident.bindings) == binds
    assert (incident.refusal.kind == contract.REFUSAL_KIND_DIFFERENT_CLOCKS) != binds


def test_the_success_rule_judges_each_task_by_what_was_said_during_it():
    widths = [(4, 0.03), (11, 0.0), (18, NAN), (19.5, 0.03), (27.5, 0.03)]
    scene = [(time, "/gripper", {"width": width}) for time, width in widths]
    scene += [(time, "/done", {"n": 1}) for time in (5, 12, 19, 27)]
    text = JUDGE + decision("/cmd") + rule(topic="/done", outcome_kind="task_success")
    assert [each.judgement for each in run(COMMANDS + scene, text).successes] == [YES, NO, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize(("last", "judgement"), [({"width": 0.03}, YES), ({"width": 0}, NO), ({"force": 1}, UNKNOWN)])
def test_with_no_rule_for_tasks_a_recording_is_judged_as_one(last, judgement):
    scene = [*COMMANDS, (1, "/gripper", {"width": 0.05}), (20, "/gripper", last)]
    (success,) = run(scene, JUDGE + decision("/cmd")).successes
    assert (success.judgement, success.start_ns, success.outcome.time_ns) == (judgement, ns(0), ns(29.9))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[robot_type]\nfsp = 10", "line 2: unknown key `fsp`.*did you mean `fps`"),
        ("[robot_type]\nfps = 29.97", "line 2: `fps` must be a whole number"),
        ("[robot_type.windows]\ncollision = 2", "line 2: `collision` must be a duration"),
        ('[robot_type.windows]\nestop = "1s"\ne_stop = "2s"', "line 3: `e_stop` has two windows"),
        ('[robot_type.windows]\ncolision = "1s"', "did you mean `collision`"),
        ('[robot_type.success]\ntopic = "/a"\nwhen = "x >"', "line 3: in `when`"),
        ('[robot_type.action]\ntopic = "/a"\nlow = [0, 0]\nhigh = 1', "line 3: `low` has 2 numbers and `high` 1"),
        ('[robot_type.action]\ntopic = "/a"\nlow = 1\nhigh = 1', "line 3: `low` must be under `high`"),
        ('[robot_type.action]\ntopic = "/a"\nnormalize = true', "line 3: `normalize`.*give both"),
        ('[[robot_type.cameras]]\ntopic = "/a"\nname = "../up"', "line 3: `name` must be a letter"),
        ('[robot_type]\ncameras = [{topic = "/a", name = "x"}, {topic = "/b", name = "x"}]', "exported twice"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_line(text, said):
    with pytest.raises(backtrail.ConfigError, match=said):
        run(COMMANDS, text)
