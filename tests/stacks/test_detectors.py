"""Each run says what it looked for and what it could not, and `doctor` doubts thresholds in the wrong units."""

import json
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from live.bridges import free_port
from scenes import Raw, config, flag, odometry, presses, ros, rule, series, stream, table, twist, write
from served import SERVE, eventually, process, serving
from stacks import runs
from stacks.bags import humble_bag
from steady_bridge import CDR, Offer, bridge


def blind(holder):
    return {each.name: f"{each.obstacle}. {each.remedy}" for each in holder.detectors if not each.active}


def active(holder):
    return [each.name for each in holder.detectors if each.active]


def half_blind():
    scene = [message for message in runs.nav2(False) if "_action" not in message[1] and message[1] != "/rosout"]
    return humble_bag([*scene, (1, "/bump", Raw(CDR + b"\0", "acme_msgs/msg/Bump"))])


def test_each_blind_detector_has_the_flag_or_the_definition_that_it_lacks():
    (recording,) = backtrail.attribute(half_blind(), store=False).recordings
    assert {"stall", "collision monitor stop"} <= set(active(recording))
    assert "--include-hidden-topics" in blind(recording)["goal aborted"]
    assert "/rosout is not recorded" in blind(recording)["no progress"]
    assert "acme_msgs/msg/Bump.msg" in blind(recording)["collision"]
    assert backtrail.doctor(recording.path)[0].detectors == recording.detectors


def test_the_text_the_report_the_json_and_the_written_config_all_say_so(capsys):
    path = str(half_blind())
    assert main(["attribute", path, "--no-store", "--report", "report.md"]) == 0
    said = capsys.readouterr().out
    assert said.splitlines()[-1].endswith("detectors could not run.")
    assert len(said.splitlines()) <= 10
    assert "some detectors could not run" in Path("report.md").read_text()
    assert main(["doctor", path, "--json"]) == 0
    detectors = json.loads(capsys.readouterr().out)["detectors"]
    remedies = " ".join(each["remedy"] for each in detectors if not each["active"])
    for text in (said, remedies, backtrail.init(path), Path("report.md").read_text().replace("\\", "")):
        assert "--include-hidden-topics" in text


def test_a_silent_bumper_is_watched_and_silent_odometry_is_not():
    silent = {"/bumper": "std_msgs/msg/Bool", "/odom": "nav_msgs/msg/Odometry"}
    scene = [message for message in runs.nav2(False) if message[1] != "/odom"]
    (recording,) = backtrail.attribute(humble_bag(scene, silent=silent), store=False).recordings
    assert "collision on /bumper" in active(recording)
    assert "/odom has no message" in blind(recording)["stall"]


def test_a_configs_rule_is_blind_in_the_recordings_that_lack_a_topic_of_it(capsys):
    config(rule("data and /mode.data", "/estop", "e_stop", name="stop") + rule(None, "/estop", "task_success"))
    write([*presses(1), (0, "/mode", flag(False))], "logs/whole.mcap")
    write(presses(2), "logs/without.mcap")
    whole, without = backtrail.attribute("logs", store=False).recordings
    assert (active(whole), blind(whole), active(without)) == (["stop"], {}, [])
    main(["attribute", "logs", "--no-store"])
    assert "Blind to: stop in 1 of 2 recordings (/mode is not recorded)" in capsys.readouterr().out


def test_a_rule_that_was_never_decided_is_not_active():
    config(rule("data > 1", name="hot"))
    (recording,) = backtrail.doctor(write(series("/a", [ros("std_msgs/Float32", data=float("nan"))] * 2)))
    assert "never decided" in blind(recording)["hot"]


NAV2 = (
    Offer("/amr/odom", "nav_msgs/msg/Odometry", 720, 20),
    Offer("/amr/cmd_vel", "geometry_msgs/msg/Twist"),
    Offer("/amr/plan", "nav_msgs/msg/Path"),
    Offer("/amr/bumper", "std_msgs/msg/Bool", 5, 10),
)


def test_a_sidecar_with_no_config_infers_one_and_says_what_it_cannot_see():
    with (
        bridge(*NAV2) as robot,
        process(*SERVE, "--bridge", robot.url) as child,
        backtrail.Client(child.stdout.readline().split()[1]) as client,
    ):
        assert "Nav2 under /amr" in next(line for line in child.stdout if line.startswith("note: "))
        assert "stall (/amr)" in next(line for line in child.stdout if line.startswith("rules: "))
        assert next(line for line in child.stdout if "include_hidden:=true" in line).startswith("blind to: ")
        eventually(lambda: any(t.topic == "/amr/bumper" and t.messages for t in client.status().topics))
        assert {"stall (/amr)", "collision on /amr/bumper"} <= set(active(client.status()))
        robot.send("/amr/bumper", CDR + b"\1")
        assert eventually(client.list_incidents)[0].outcome.kind == "collision"


def test_a_sidecar_whose_bridge_is_down_is_blind():
    url = f"ws://127.0.0.1:{free_port()}"
    with serving(bridge=url) as (_, client):
        assert "init --bridge" in blind(client.status())["every failure"]
    with serving(bridge=url, config=config(rule(name="hot"))) as (_, client):
        assert "the bridge has not been heard" in blind(client.status())["hot"]


def battery(charge):
    return ros("sensor_msgs/BatteryState", percentage=charge)


@pytest.mark.parametrize(
    ("payload", "settings", "said"),
    [
        (battery(80), {"preset": "low_battery"}, "runs from 0 to 100 here. Use 20"),
        (battery(0.8), {"preset": "low_battery", "threshold": 20}, "runs from 0 to 1 here. Use 0.2"),
        (battery(80), {"when": "present and percentage <= 0.15"}, "Use 15"),
        ({"tilt": -0.2}, {"when": "abs(tilt) > 45"}, "If you mean degrees, use 0.785"),
        ({"yaw": 170}, {"when": "(yaw > 1.5)"}, "If you mean radians, use 85.9"),
        (odometry(0.4), {"when": "speed(/a) > 1500"}, "times smaller"),
        (ros("sensor_msgs/LaserScan", ranges=[1, 3]), {"when": "ranges[:] < 20"}, "always holds"),
        ({"volts": 24000}, {"when": "volts < 22"}, "times larger"),
        (battery(0.8), {"preset": "low_battery"}, None),
        (battery(80), {"preset": "low_battery", "threshold": 20}, None),
        (battery(80), {"when": "percentage / 100 < 0.2"}, None),
        ({"tilt_deg": 2}, {"when": "tilt_deg > 45"}, None),
        ({"errors": 0, "force": 0.4}, {"when": "errors > 5000 or force > 80"}, None),
        ({"text": "x"}, {"when": 'contains(text, "and yaw > 90 or") and silent(/a) > 60'}, None),
        (twist(0.3), {"when": "linear.x > 0.01"}, None),
    ],
)
def test_doctor_warns_of_a_threshold_that_does_not_fit_the_values(payload, settings, said):
    config(table("outcomes", topic="/a", outcome_kind="fault", **settings))
    (recording,) = backtrail.doctor(write(stream("/a", payload, 0, 1)))
    warnings = [finding.text for finding in recording.findings if " compares " in finding.text]
    assert (active(recording), [said in text for text in warnings]) == (["fault on /a"], [True] if said else [])


def test_doctor_finds_the_real_battery_that_counts_to_100(public):
    config(table("outcomes", preset="low_battery", topic="/battery"))
    (recording,) = backtrail.doctor(public / "tb3-nav-modes/rosbag_demo.bag")
    assert any("Use 20" in finding.text for finding in recording.findings)
