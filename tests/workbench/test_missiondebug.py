from pathlib import Path

import pytest

import backtrail
from scenes import flag, ns, odometry, ros, seconds, series, stream, times, twist, write

AGENT = """
robot_id: amr-7
buffer_seconds: 10
output_dir: /var/sessions
topics:
  - {name: /cmd_vel, type: geometry_msgs/msg/Twist}
  - {name: /odom, type: nav_msgs/msg/Odometry}
anomaly:
  stall_duration_seconds: 2
  path_deviation: {pose_topic: /pose, threshold_meters: 1.5}
  battery_low: {topic: /battery, threshold: 0.3}
  topic_dropout:
    - {topic: /scan, silence_seconds: 0.5}
  compare_rules:
    - name: slip
      a: {topic: /cmd_vel, field: linear.x}
      b: {topic: /odom, field: twist.twist.linear.x}
      op: diverge_gt
      threshold: 0.4
"""


def converted(text):
    Path("agent.yaml").write_text(text)
    return backtrail.init(from_file="agent.yaml", out="robot.toml")


def one_rule(test, name="mine"):
    return f"anomaly:\n  rules:\n    - name: {name}\n      topic: /a\n      field: data\n      {test}\n"


def test_every_detector_is_carried_over_and_fires():
    assert "output_dir" in converted(AGENT)
    scene = stream("/cmd_vel", twist(1), 0, 30) + stream("/scan", {}, 0, 3)
    scene += stream("/odom", lambda time: odometry(1 if time < 12 else 0.5 if time < 25 else 0), 0, 30)
    scene += stream("/battery", lambda time: ros("sensor_msgs/BatteryState", percentage=0.25 + (time < 6)), 0, 30, 1)
    scene += [(0, "/plan", ros("nav_msgs/Path", poses=[{}]))]
    scene += stream("/pose", lambda time: ros("geometry_msgs/Pose", position={"x": 1 + (time >= 8)}), 0, 30, 1)
    incidents = backtrail.attribute(write(scene), store=False).incidents
    found = {incident.outcome.kind: round(seconds(incident.outcome.time_ns)) for incident in incidents}
    assert found == {"dropout": 3, "low_battery": 6, "path_deviation": 8, "slip": 12, "stall": 25}
    stall = incidents[-1]
    assert (stall.identity.robot_id, stall.bindings[0].topic, stall.clip.start_ns) == ("amr-7", "/cmd_vel", ns(15))


NUMBERS = [ros("std_msgs/Float64", data=value) for value in (1, 2, 3)]
TEXTS = [ros("std_msgs/String", data=text) for text in ("off", 'it\'s "on"\\', "on")]


@pytest.mark.parametrize(
    ("test", "payloads", "expected"),
    [
        ("equals: 2", NUMBERS, [1]),
        ("not_equals: 1.0", NUMBERS, [1]),
        ("gt: 2", NUMBERS, [2]),
        ("gte: 2", NUMBERS, [1]),
        ("lt: 2", NUMBERS[::-1], [2]),
        ("lte: 2", NUMBERS[::-1], [1]),
        ("gt: 1\n      duration_seconds: 1.5", NUMBERS, []),
        ("equals: true", [flag(False), flag(True), flag(False), flag(True)], [1]),
        ("equals: yes", [flag(False), flag(True)], [1]),
        ('equals: "on"', TEXTS, [2]),
        ('equals: it\'s "on"\\', TEXTS, [1]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_keeps_its_meaning_and_its_thirty_second_cooldown(test, payloads, expected):
    converted(one_rule(test))
    assert times(backtrail.attribute(write(series("/a", payloads)), store=False)) == expected


def test_a_rule_named_like_a_success_is_still_a_failure():
    converted(one_rule("equals: false", name="heartbeat"))
    assert times(backtrail.attribute(write(series("/a", [flag(True), flag(False)])), store=False)) == [1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (one_rule("equal: 1"), "line 6: .*did you mean `equals`"),
        (one_rule("gt: high"), "line 6: .*must be a number"),
        (one_rule("gt: 1\n      lt: 2"), "line 3: .*exactly one of"),
        (AGENT.replace("diverge_gt", "differs"), "line 18: .*diverge_gt"),
        ("anomaly:\n\trules: []", "line 2: not valid YAML"),
        ("name: something else", "no MissionDebug config"),
        ("- a list", "must be a mapping"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_its_line_and_writes_nothing(text, said):
    with pytest.raises(backtrail.ConfigError, match=said):
        converted(text)
    assert not Path("robot.toml").exists()
