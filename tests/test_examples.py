import math
import re
import runpy
import sys
from pathlib import Path

import pytest

import backtrail
from backtrail import FindingKind, Method, Severity, Status
from example_runs import START_NS, Run, write_mcap, write_ulog

EXAMPLES = Path(__file__).parents[1] / "examples"
DEMO = Path(backtrail.__file__).parent / "demo_data"
GAP = FindingKind.FINDING_KIND_GAP


def goals(*statuses):
    return {"status_list": [{"goal_info.goal_id.uuid": [n + 1] * 16, "status": s} for n, s in enumerate(statuses)]}


def plan(end_x):
    return {"header.frame_id": "map", "poses": [{"pose.position.x": x} for x in (0, 5, end_x)]}


def levels(*each):
    return {"status": [{"level": level} for level in each]}


MOVING = {
    "/cmd_vel": ("geometry_msgs/Twist", {"linear.x": 0.5}),
    "/odom": ("nav_msgs/Odometry", {"twist.twist.linear.x": 0.5}),
    "/amcl_pose": ("geometry_msgs/PoseWithCovarianceStamped", {"header.frame_id": "map", "pose.pose.position.x": 2}),
    "/plan": ("nav_msgs/Path", None),
    "/scan": ("sensor_msgs/LaserScan", {"ranges": [3, math.nan, math.inf]}),
    "/rosout": ("rcl_interfaces/Log", None),
}
STILL = {"twist.twist.linear.x": 0}
NAVIGATE, MOVE = "/navigate_to_pose/_action/status", "/move_action/_action/status"

GROUND = Run(
    topics=MOVING
    | {
        "/goal_pose": ("geometry_msgs/PoseStamped", None),
        "/behavior_tree_log": ("nav2_msgs/BehaviorTreeLog", None),
        NAVIGATE: ("action_msgs/GoalStatusArray", None),
        "/collision_monitor_state": ("nav2_msgs/CollisionMonitorState", None),
        "/diagnostics_agg": ("diagnostic_msgs/DiagnosticArray", levels(0, 1)),
        "/battery_state": ("sensor_msgs/BatteryState", {"percentage": 0.8}),
    },
    healthy=[
        (0, NAVIGATE, goals(6)),  # latched, from before the recording
        (0, 3, "/diagnostics_agg", levels(3, 3)),
        (0, 7, "/battery_state", {"percentage": math.nan}),
        (0, 7, "/cmd_vel", {"linear.x": 0}),
        (0, 7, "/odom", STILL),
        (1, "/goal_pose", {"pose.position.x": 10}),
        (1, NAVIGATE, goals(6, 2)),
        (1, "/plan", plan(10)),
        (2, "/behavior_tree_log", {"event_log": [{"node_name": "GoalUpdated", "current_status": "FAILURE"}]}),
        (3, "/rosout", {"level": 30, "msg": "Control loop missed its desired rate"}),
        (4, NAVIGATE, goals(6, 2, 2)),  # a new goal replaces the last
        (4.1, NAVIGATE, goals(6, 6, 2)),
        (5, "/collision_monitor_state", {"action_type": 2, "polygon_name": "slow"}),
        (8, NAVIGATE, goals(6, 6, 4)),
        (9, 13, "/amcl_pose", {"pose.pose.position.y": 2}),  # driven by hand
        (14, NAVIGATE, goals(4, 2)),
    ],
    faults=[
        ([("off the plan", 15)], (15, 18, "/amcl_pose", {"pose.pose.position.y": 0.7})),
        ([("collision monitor stop", 19)], (19, "/collision_monitor_state", {"action_type": 1})),
        ([("stall", 20)], (20, 27, "/odom", STILL)),
        ([("no progress", 30)], (30, "/rosout", {"level": 40, "msg": "Failed to make progress"})),
        ([("goal aborted", 31)], (31, NAVIGATE, goals(4, 6))),
        ([("goal aborted", 34)], (32, NAVIGATE, goals(4, 6, 2)), (34, NAVIGATE, goals(4, 6, 6))),
        ([("diagnostic error", 35)], (35, 42, "/diagnostics_agg", levels(0, 2))),
        ([("lidar silent", 43.9)], (43, 45, "/scan", None)),
        ([("low battery", 46)], (46, 53, "/battery_state", {"percentage": 0.15})),
    ],
)

PX4 = Run(
    topics={
        "/vehicle_status": (
            "uint8_t arming_state;uint8_t nav_state;bool failsafe",
            {"arming_state": 2, "nav_state": 14},
        ),
        "/vehicle_land_detected": ("bool landed", {}),
        "/vehicle_command": ("uint32_t command;float param1", None),
        "/trajectory_setpoint": ("float yaw;float yawspeed", {"yawspeed": math.nan}),
        "/vehicle_local_position": ("float z;float vx;float vy;float vz;bool xy_valid", {"z": -5, "xy_valid": True}),
        "/battery_status": ("float remaining;uint8_t warning", {"remaining": 0.6}),
        "/failure_detector_status": (
            "bool fd_roll;bool fd_pitch;bool fd_alt;bool fd_ext;bool fd_arm_escs;bool fd_battery",
            {},
        ),
        "/actuator_armed": ("bool armed;bool manual_lockdown", {"armed": True}),
        "/log": ("", None),
    },
    healthy=[
        (0, 4, "/vehicle_status", {"arming_state": 1, "failsafe": True}),
        (0, 8, "/vehicle_land_detected", {"landed": True}),
        (1, 2, "/failure_detector_status", {"fd_roll": True}),  # carried to the field
        (1, 2, "/vehicle_local_position", {"xy_valid": False}),
        (2, "/log", {"level": 4, "text": b"[health_and_arming_checks] Preflight: GPS fix too low"}),
        (4, "/vehicle_command", {"command": 400, "param1": 1}),
        (5, 6, "/vehicle_status", {"nav_state": 2}),
        (6, 7, "/actuator_armed", {"manual_lockdown": True}),
        (9, 10, "/vehicle_status", {"nav_state": 5}),
        (9, 10, "/battery_status", {"warning": 1}),
    ],
    faults=[
        ([("position lost", 11)], (11, 12, "/vehicle_local_position", {"xy_valid": False})),
        ([("failsafe", 13)], (13, 14, "/vehicle_status", {"failsafe": True, "nav_state": 1})),
        ([("failsafe logged", 15)], (15, "/log", {"level": 4, "text": b"[failsafe] Failsafe activated\t"})),
        ([("pilot took over", 17)], (17, 18, "/vehicle_status", {"nav_state": 2})),
        ([("battery critical", 19)], (19, 20, "/battery_status", {"warning": 2})),
        ([("failure detector", 21)], (21, 22, "/failure_detector_status", {"fd_pitch": True})),
        ([("kill switch", 23)], (23, 24, "/actuator_armed", {"manual_lockdown": True})),
    ],
)

STATE, TEXT, POSE = "/mavros/state", "/mavros/statustext/recv", "/mavros/local_position/pose"
MAVROS = Run(
    topics={
        STATE: ("mavros_msgs/State", {"connected": True, "armed": True, "mode": "OFFBOARD", "system_status": 4}),
        "/mavros/extended_state": ("mavros_msgs/ExtendedState", {"landed_state": 2}),
        "/mavros/setpoint_raw/local": ("mavros_msgs/PositionTarget", {"position.z": 5}),
        POSE: ("geometry_msgs/PoseStamped", {"pose.position.z": 5}),
        "/mavros/battery": ("sensor_msgs/BatteryState", {"percentage": 0.7}),
        TEXT: ("mavros_msgs/StatusText", None),
    },
    healthy=[
        (0, 5, STATE, {"armed": False, "system_status": 5}),
        (1, 2, STATE, {"connected": False}),  # the autopilot reboots
        (1, 4, POSE, None),
        (0, 8, "/mavros/extended_state", {"landed_state": 1}),
        (0, 7, "/mavros/battery", {"percentage": -0.01}),
        (3, TEXT, {"severity": 2, "text": "Preflight Fail: no position"}),
        (6, 7, STATE, {"mode": "POSCTL"}),
        (8, TEXT, {"severity": 6, "text": "Takeoff detected"}),
        (9, 10, STATE, {"mode": "AUTO.LOITER"}),
    ],
    faults=[
        ([("pilot took over", 11)], (11, 12, STATE, {"mode": "POSCTL"})),
        ([("failsafe", 13)], (13, 14, STATE, {"mode": "ALTCTL", "system_status": 5})),
        ([("critical message", 15)], (15, TEXT, {"severity": 2, "text": "Compass fault"})),
        ([("position silent", 17.9)], (17, 19, POSE, None)),
        ([("low battery", 20)], (20, 27, "/mavros/battery", {"percentage": 0.1})),
        ([("link lost", 28)], (28, 30, STATE, {"connected": False, "armed": False})),
    ],
)

CONTROLLER, WRENCH = "/arm_controller/controller_state", "/force_torque_sensor_broadcaster/wrench"
ABORTED = {"level": 30, "name": "arm_controller", "msg": "Aborted due to state tolerance violation"}
ARM = Run(
    topics={
        "/display_planned_path": ("moveit_msgs/DisplayTrajectory", None),
        "/servo_node/delta_twist_cmds": ("geometry_msgs/TwistStamped", {"twist.linear.z": -0.1}),
        "/servo_node/status": ("moveit_msgs/ServoStatus", {}),
        CONTROLLER: (
            "control_msgs/JointTrajectoryControllerState",
            {"reference.positions": [0, 1], "error.positions": [0.01, -0.01]},
        ),
        MOVE: ("action_msgs/GoalStatusArray", None),
        WRENCH: ("geometry_msgs/WrenchStamped", {"wrench.force.z": -20}),
        "/joint_states": ("sensor_msgs/JointState", {"position": [0, 1]}),
        "/rosout": ("rcl_interfaces/Log", None),
    },
    healthy=[
        (0, MOVE, goals(6)),
        (0, "/rosout", {"level": 40, "name": "move_group", "msg": "No 3D sensor plugin(s) defined"}),
        (1, MOVE, goals(6, 2)),
        (2, "/display_planned_path", {"trajectory": [{"joint_trajectory.points": [{"positions": [0, 1]}]}]}),
        (3, 3.1, CONTROLLER, {"error.positions": [0.2, 0]}),
        (4, MOVE, goals(6, 4)),
        (5, 6, "/servo_node/status", {"code": 4}),
        (6, MOVE, goals(6, 4, 2)),
        (7, MOVE, goals(6, 4, 5)),
        (8, MOVE, goals(4, 5, 2)),
    ],
    faults=[
        ([("hard contact", 10)], (10, 11, WRENCH, {"wrench.force.y": -120})),
        ([("tracking error", 11)], (11, 12, CONTROLLER, {"error.positions": [0, -0.15]})),
        ([("trajectory aborted", 12)], (12, "/rosout", ABORTED)),
        ([("move aborted", 13)], (13, MOVE, goals(4, 5, 6))),
        ([("servo halted", 15)], (15, 16, "/servo_node/status", {"code": 5})),
        ([("driver silent", 17.4)], (17, 19, "/joint_states", None)),
    ],
)

DRIVER = {"level": 40, "name": "motor_driver", "msg": "bus off"}
COOKBOOK = Run(
    topics=MOVING
    | {
        "/estop": ("std_msgs/Bool", {}),
        "/bumper": ("std_msgs/Bool", {}),
        "/help": ("std_msgs/Empty", None),
        "/heartbeat": ("std_msgs/Empty", {}),
        "/mode": ("std_msgs/String", {"data": "auto"}),
        "/joy": ("sensor_msgs/Joy", {"axes": [0, 0], "buttons": [0] * 5}),
        "/joint_states": ("sensor_msgs/JointState", {"effort": [100, 1], "velocity": [1, 100]}),
        "/imu": ("sensor_msgs/Imu", {}),
        "/battery_state": ("sensor_msgs/BatteryState", {"percentage": 80}),
        "/brush/command": ("std_msgs/Float64", {"data": 300}),
        "/brush/speed": ("std_msgs/Float64", {"data": 280}),
        "/drive-unit": ("json", {"Fault Bits": 0x17, "Temp Left": 60, "Temp Right": 90, "loaded": False}),
        "/pick/request": ("json", None),
        "/pick/result": ("json", None),
        "/place": ("geometry_msgs/PoseStamped", None),
        "/fallen_box": ("geometry_msgs/PointStamped", None),
    },
    healthy=[
        (0, "/plan", plan(10)),
        (1, "/pick/request", {"request_id": "a"}),
        (2, "/pick/request", {"request_id": "b"}),
        (3, "/pick/result", {"request_id": "b", "ok": True}),
        (3, "/place", {"pose.position.x": 4, "pose.position.y": 1}),
        (4, "/place", {"pose.position.x": 9, "pose.position.y": 1}),
        (4, "/rosout", DRIVER | {"msg": "timeout, retrying"}),
        (4, 6, "/drive-unit", {"Temp Left": 90}),
        (4, 5, "/joy", {"axes": [0, 1]}),
        (4, 7, "/amcl_pose", {"pose.pose.position.y": 0.4}),
        (5, 9, "/mode", {"data": "docked"}),
        (5.5, 9, "/odom", STILL),
        (5.3, 8.8, "/cmd_vel", None),
        (6, 8, "/bumper", {"data": True}),
    ],
    faults=[
        ([("e-stop", 10)], (10, 13, "/estop", {"data": True})),
        ([("help button", 11), ("help button", 13)], (11, "/help", {}), (13, "/help", {})),
        ([("joystick takeover", 14)], (14, 15, "/joy", {"axes": [0, -1], "buttons": [0, 0, 0, 0, 1]})),
        ([("near miss", 15)], (15, 16, "/scan", {"ranges": [math.nan, 0.1, 3]})),
        ([("joint overload", 16)], (16, 17, "/joint_states", {"velocity": [-2, 1]})),
        ([("plan out of bounds", 17)], (17, "/plan", plan(60))),
        ([("driver error", 18), ("driver error", 22)], *((time, "/rosout", DRIVER) for time in (18, 19, 22))),
        ([("overcurrent bit", 23)], (23, 24, "/drive-unit", {"Fault Bits": 0x28})),
        ([("overheating", 24)], (24, 28, "/drive-unit", {"Temp Left": 75})),
        ([("localisation jump", 29)], (29, 29.5, "/amcl_pose", {"pose.pose.position.x": 4})),
        ([("left auto", 31)], (31, 32, "/mode", {"data": "manual"})),
        ([("bump at speed", 33)], (33, 34, "/bumper", {"data": True})),
        (
            [("cornering too fast", 35)],
            (34, 40, "/drive-unit", {"loaded": True}),
            (35, 35.5, "/odom", {"twist.twist.linear.x": 2, "twist.twist.angular.z": -1.5}),
        ),
        ([("wide with a load", 37)], (37, 38, "/amcl_pose", {"pose.pose.position.y": 0.4})),
        ([("controller hung", 39.4)], (39, 40, "/cmd_vel", None)),
        ([("stall", 41)], (41, 45, "/odom", STILL)),
        ([("off the plan", 46)], (46, 49, "/amcl_pose", {"pose.pose.position.y": 0.8})),
        ([("low battery", 47)], (47, 53, "/battery_state", {"percentage": 15})),
        ([("lidar silent", 50.4)], (50, 51, "/scan", None)),
        ([("wheel slip", 52)], (52, 54, "/odom", {"twist.twist.angular.z": 0.8})),
        ([("brush jammed", 55)], (55, 57, "/brush/speed", {"data": 0})),
        ([("pick failed", 58)], (58, "/pick/result", {"request_id": "a", "ok": False})),
        ([("box fell", 59)], (59, "/fallen_box", {"point.x": 4.1, "point.y": 1})),
    ],
)

RUNS = {"ground-robot": GROUND, "drone-px4": PX4, "drone-mavros": MAVROS, "arm-moveit2": ARM, "cookbook": COOKBOOK}
SUCCESSES = {"ground-robot": [("goal reached", 8)], "arm-moveit2": [("move done", 4)], "cookbook": [("pick done", 3)]}
CONFIGS = sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def attributed(name, failing):
    path, write = (Path("run.ulg"), write_ulog) if name == "drone-px4" else (Path("run.mcap"), write_mcap)
    write(path, RUNS[name], failing)
    return backtrail.attribute(path, config=EXAMPLES / f"{name}.toml", store=False)


def firings(found):
    return [(each.outcome.rule, (each.outcome.time_ns - START_NS) / 1e9) for each in found]


@pytest.mark.parametrize("name", CONFIGS)
def test_every_rule_fires_when_its_fault_happens(name):
    result = attributed(name, failing=True)
    assert sorted(firings(result.incidents)) == sorted(firing for due, *_ in RUNS[name].faults for firing in due)
    named = re.findall(r'^name = "(.*?)"', text := (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"), re.M)
    assert len(named) == text.count("[[outcomes]]")
    assert {rule for rule, _ in firings([*result.incidents, *result.successes])} == set(named)
    assert [finding.text for finding in result.recordings[0].findings if finding.kind != GAP] == []


@pytest.mark.parametrize("name", CONFIGS)
def test_a_healthy_run_has_only_successes(name):
    result = attributed(name, failing=False)
    assert result.complete
    assert firings(result.incidents) == []
    assert firings(s for s in result.successes if s.outcome.kind == "task_success") == SUCCESSES.get(name, [])


def test_the_cookbooks_ids_and_positions_pick_the_earlier_of_two_decisions():
    incidents = {incident.outcome.rule: incident for incident in attributed("cookbook", failing=True).incidents}

    def leads(rule, method):
        return [(b.topic, (b.time_ns - START_NS) / 1e9) for b in incidents[rule].bindings if b.method == method]

    assert leads("pick failed", Method.METHOD_EXPLICIT) == [("/pick/request", 1)]
    assert leads("box fell", Method.METHOD_SPATIAL) == [("/place", 3)]
    assert [rule for rule, incident in incidents.items() if incident.status == Status.STATUS_TRUSTED] == ["pick failed"]


@pytest.mark.parametrize("log", ["px4-offboard-land/sample.ulg", "px4-sitl-rtl/sample_px4_events.ulg"])
def test_the_px4_config_fits_real_clean_flights_and_finds_nothing(public, log):
    config = EXAMPLES / "drone-px4.toml"
    result = backtrail.attribute(public / log, config=config, store=False)
    assert (result.incidents, result.complete) == ([], True)
    (checked,) = backtrail.doctor(public / log, config=config)
    misfits = (
        FindingKind.FINDING_KIND_MISSING_TOPIC,
        FindingKind.FINDING_KIND_MISSING_FIELD,
        FindingKind.FINDING_KIND_RULE,
    )
    assert [f.text for f in checked.findings if f.severity != Severity.SEVERITY_WARNING or f.kind in misfits] == []


def run_from_python(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["from_python.py", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(EXAMPLES / "from_python.py"), run_name="__main__")
    return stopped.value.code


def test_the_python_example_prints_leads_and_cuts_a_clip_for_each_incident(monkeypatch, capsys):
    assert run_from_python(monkeypatch, DEMO / "warehouse.mcap", DEMO / "robot.toml") == 0
    assert "downstream_failure: trusted\n  /goal, " in capsys.readouterr().out
    assert len(list(Path().glob("*.mcap"))) == 4


def test_the_python_example_names_a_missing_recording(monkeypatch, capsys):
    assert run_from_python(monkeypatch, "absent.mcap", DEMO / "robot.toml") == 2
    assert "absent.mcap" in capsys.readouterr().err


def test_the_python_example_uses_only_public_names():
    used = re.findall(r"\bbacktrail\.(\w+)", (EXAMPLES / "from_python.py").read_text(encoding="utf-8"))
    assert used
    assert set(used) <= set(backtrail.__all__)
