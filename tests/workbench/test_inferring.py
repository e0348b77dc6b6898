"""`init` from a recording, and `attribute` with no config."""

import re
import struct
from pathlib import Path

import pytest

import backtrail
from scenes import Raw, flag, odometry, only, presses, ros, series, stream, times, twist, write


def kinds(result):
    return [incident.outcome.kind for incident in result.incidents]


def ground_robot():
    scene = stream("/cmd_vel", twist(0.3), 0, 30) + stream("/odom", lambda time: odometry(time < 20), 0, 30)
    scene += stream("/bumper", lambda time: ros("acme/Bump", right=int(time == 15)), 0, 30)
    return write(scene + presses(10) + stream("/scan", ros("sensor_msgs/LaserScan"), 0, 5))


def test_attribute_infers_what_init_writes_and_says_so():
    inferred = backtrail.attribute(ground_robot())
    assert (kinds(inferred), times(inferred)) == (["e_stop", "collision", "stall"], [10, 15, 20])
    assert {lead.topic for incident in inferred.incidents for lead in incident.bindings} == {"/cmd_vel"}
    assert "a config was inferred" in inferred.notes[0]

    assert backtrail.init("run.mcap", out="robot.toml") == Path("robot.toml").read_text()
    written = backtrail.attribute("run.mcap")
    assert (len(written.incidents), written.added, written.notes) == (3, 0, [])


def test_what_init_only_suggests_works_once_uncommented():
    Path("msgs").mkdir()
    Path("robot.toml").write_text(re.sub(r"^# (?=\[\[|\w+ = )", "", backtrail.init(ground_robot()), flags=re.MULTILINE))
    assert kinds(backtrail.attribute("run.mcap", store=False))[0] == "dropout"


def test_init_replaces_a_file_only_when_forced():
    Path("robot.toml").write_text("mine")
    with pytest.raises(backtrail.UsageError, match="--force"):
        backtrail.init(out="robot.toml")
    assert Path("robot.toml").read_text() == "mine"
    backtrail.init(out="robot.toml", force=True)
    assert backtrail.attribute(ground_robot(), store=False).complete


@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        ("/estop_ok", flag(True)),
        ("/collision_avoidance/enabled", flag(True)),
        ("/allow_takeover", flag(True)),
        ("/estop/reset", ros("std_msgs/Empty")),
        ("/estop/heartbeat", ros("std_msgs/Empty")),
        ("/bumper/voltage", ros("std_msgs/Float32", data=3.3)),
        ("/collision_radius", ros("std_msgs/Float32", data=0.3)),
        ("/bumper", ros("acme/Push", force=0.02)),
        ("/collision_monitor_state", ros("nav2_msgs/CollisionMonitorState", action_type=2)),
        ("/fault", ros("std_msgs/String", data="none")),
        ("/bumper", Raw(b"\0\1\0\0\0", "acme/msg/Secret")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_topic_gets_no_rule_and_is_named(topic, payload):
    result = backtrail.attribute(write(series(topic, [payload] * 3)), store=False)
    assert result.incidents == []
    assert re.search(f"{topic} .* has no rule", result.notes[0])


@pytest.mark.parametrize("topic", ["/robot-1/EmergencyStop", "/bumper/front_left", "/e_stop_pressed", "estop"])
def test_a_plain_switch_gets_a_rule(topic):
    assert times(backtrail.attribute(write(series(topic, [flag(False), flag(True)])), store=False)) == [1]


@pytest.mark.parametrize(
    "header",
    [
        "t,cmd_speed,speed,estop,collision_radius",
        "t,Command (m/s),Speed `raw`,E-Stop,time_to_collision",
        "__time,/cmd_vel/linear/x,/odom/pose.x,/estop/data,/fault/threshold",
        "t,action.0,observation.x,flags.e_stop,max_fault",
    ],
)
def test_a_tables_columns_are_sorted_into_decisions_signals_and_outcomes(header):
    Path("log.csv").write_text(f"{header}\n1,0,0,0,2\n2,0.5,0,0,2\n3,0.5,7,0,2\n4,0.5,7,1,2\n")
    incident = only(backtrail.attribute("log.csv", store=False))
    assert (incident.outcome.kind, incident.outcome.time_ns) == ("e_stop", 4 * 10**9)
    assert incident.bindings[0].time_ns == 2 * 10**9


def test_json_lines_with_topics_are_sorted_by_name():
    rows = ['"topic": "/cmd", "v": 1', '"topic": "/estop", "data": false', '"topic": "/estop", "data": true']
    Path("log.jsonl").write_text("".join(f'{{"t": {n}, {row}}}\n' for n, row in enumerate(rows, 1)))
    incident = only(backtrail.attribute("log.jsonl", store=False))
    assert (incident.outcome.time_ns, incident.bindings[0].topic) == (3 * 10**9, "/cmd")


def test_a_px4_failsafe_counts_only_while_armed():
    def record(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    layout = b"vehicle_status:uint64_t timestamp;uint8_t arming_state;uint8_t nav_state;bool failsafe;"
    states = [(1, 2, True), (1, 2, False), (2, 2, False), (2, 14, False), (2, 5, True)]
    samples = b"".join(record("D", struct.pack("<HQBB?", 0, n * 10**6, *state)) for n, state in enumerate(states, 1))
    start = b"ULog\x01\x12\x35\x01" + bytes(8) + record("F", layout) + record("A", b"\0\0\0vehicle_status")
    Path("flight.ulg").write_bytes(start + samples)
    incident = only(backtrail.attribute("flight.ulg", store=False))
    assert (incident.outcome.kind, incident.outcome.time_ns) == ("failsafe", 5 * 10**9)
    assert incident.bindings[0].reasons[0].startswith("nav_state went from POSCTL to OFFBOARD")


@pytest.mark.parametrize(
    "path",
    [
        "neato-clean/drive_square",
        "tb3-gazebo-clock/rosbag",
        "tb3-nav-modes/rosbag_demo.bag",
        "px4-dropouts/sample.ulg",
        "px4-offboard-land/sample.ulg",
        "px4-sitl-rtl/sample_px4_events.ulg",
        "lerobot-v2/robot_sim.PickNPlace",
        "lerobot-v3/v30_apple_storage",
        "csv-motor/motor_data.csv",
        "mcap-json-logs/example_logs.mcap",
        "mcap-data-tamer/test_sample_0_7.mcap",
        "db3-empty/empty_bag",
    ],
)
def test_no_incident_is_invented_in_a_clean_public_recording(public, path):
    result = backtrail.attribute(public / path, store=False)
    assert (result.incidents, result.complete) == ([], True)


def test_the_real_hard_fault_is_found_with_no_config(public):
    incident = only(backtrail.attribute(public / "px4-appended/sample_appended_multiple.ulg", store=False))
    assert (incident.outcome.kind, round(incident.outcome.time_ns / 1e9, 1)) == ("hard_fault", 21.9)
    assert "running task: hardfault_log" in incident.outcome.detail


def test_the_real_bump_is_found_with_no_config_once_its_type_is_installed(public, monkeypatch):
    Path("share").symlink_to(public / "msgs")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(Path.cwd()))
    incident = only(backtrail.attribute(public / "neato-wall-bump/wall_follow_with_marker", store=False))
    assert (incident.outcome.kind, incident.outcome.time_ns) == ("collision", 1758673646238627124)
    assert backtrail.attribute(public / "neato-clean/drive_square", store=False).incidents == []


@pytest.mark.parametrize(("speed", "found"), [(0.3, []), (0, ["stall"])])
def test_odometry_without_a_twist_is_a_stall_only_where_its_pose_stands_still(speed, found):
    poses = stream(
        "/odom", lambda time: ros("nav_msgs/Odometry", pose={"pose": {"position": {"x": speed * time}}}), 0, 9
    )
    write(stream("/cmd_vel", twist(0.3), 0, 9) + poses)
    inferred = backtrail.attribute("run.mcap", store=False)
    assert (kinds(inferred), "has no stall rule" in inferred.notes[0]) == (found, not found)
    backtrail.init("run.mcap", out="robot.toml")
    assert kinds(backtrail.attribute("run.mcap", store=False)) == found


@pytest.mark.parametrize(("values", "found"), [([0, 0.02, 3], []), ([0, 1, 0], [1]), ([0, 0, 2], [2])])
def test_a_number_is_a_switch_only_while_it_is_whole(values, found):
    write(series("/bumper", [ros("std_msgs/Float32", data=value) for value in values]))
    Path("log.csv").write_text("time_s,collision\n" + "".join(f"{n},{value}\n" for n, value in enumerate(values)))
    assert times(backtrail.attribute("run.mcap", store=False)) == found
    assert times(backtrail.attribute("log.csv", store=False), 0) == found


@pytest.mark.parametrize(
    ("scene", "found"),
    [
        (series("/safety/estop", [{"reason": "force"}, {"reason": "obstacle"}], step=5), ["e_stop"] * 2),
        (stream("/cmd_vel", twist(0.3), 0, 9) + stream("/base/odom", odometry(), 0, 9), ["stall"]),
    ],
    ids=["events", "odometry elsewhere"],
)
def test_a_likely_rule_is_suggested_ready_to_uncomment(scene, found):
    result = backtrail.attribute(write(scene), store=False)
    assert (result.incidents, result.unsearched) == ([], 1)
    suggested = backtrail.init("run.mcap").partition("# Outcomes")[2]
    Path("robot.toml").write_text("#" + re.sub(r"^# (?=\[\[|\w+ = )", "", suggested, flags=re.MULTILINE))
    assert kinds(backtrail.attribute("run.mcap", store=False)) == found


def test_notes_say_which_recordings_had_no_rule_and_the_report_repeats_them():
    write(presses(1), "logs/watched.mcap")
    write(stream("/cmd_vel", twist(0.3), 0, 1), "logs/blind.mcap")
    result = backtrail.attribute("logs", store=False, report="report.md")
    assert result.unsearched == 1
    assert [note.split(":")[0] for note in result.notes[1:]] == ["blind.mcap", "watched.mcap"]
    assert "no failure can be found" in Path("report.md").read_text()


def test_a_bumper_that_is_an_array_of_bytes_gets_a_rule():
    states = [ros("std_msgs/Int8MultiArray", data=data) for data in ([0, 0], [0, 1], [0, 0])]
    assert times(backtrail.attribute(write(series("/bump", states)), store=False)) == [1]


def test_init_goes_by_the_recording_of_a_folder_that_shows_the_most():
    write([], "logs/1.mcap")
    Path("logs/2.mcap").touch()
    write(presses(4), "logs/3.mcap")
    assert "2.mcap is empty" in backtrail.init("logs", out="robot.toml").replace("\n# ", " ")
    assert times(backtrail.attribute("logs/3.mcap", store=False)) == [4]
