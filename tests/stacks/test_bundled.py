"""Each bundled profile, with no config: a failing run gives its incident and its cause, and a clean one gives none."""

from pathlib import Path

import pytest

import backtrail
from backtrail.profiles import files
from backtrail.workbench.inputs.baselines import list_baselines
from backtrail.workbench.setup.stacks import checked
from scenes import START_NS, only, ros, series, stream, times, twist, write
from stacks import runs
from stacks.bags import diagnostics, flight_log, goals, humble_bag, logged, noetic_bag, parameter_event, ros1, ros2


def mcap(scene, name):
    return write(scene, f"{name}.mcap")


def made(writer, scene, *options):
    return lambda fails: writer(scene(fails, *options), "failing" if fails else "clean")


# What writes a run; the rules that fire in the failing one; the topic of the cause; and what the reason says of it.
CASES = {
    "Nav2 on Humble": (made(humble_bag, runs.nav2), ["collision monitor stop", "goal aborted"], "/tf", "0.6"),
    "Nav2 on Kilted": (
        made(mcap, runs.nav2, "/amr", "TwistStamped"),
        ["collision monitor stop (/amr)", "goal aborted (/amr)"],
        "/amr/tf",
        "0.6",
    ),
    "move_base": (made(noetic_bag, runs.move_base), ["goal aborted"], "/tf", "0.6"),
    "MoveIt 2": (
        made(humble_bag, runs.moveit2),
        ["move aborted", "trajectory aborted on /arm_controller/follow_joint_trajectory/_action/status"],
        "/display_planned_path",
        "positions[0]",
    ),
    "PX4 log": (runs.px4_log, ["failure detector"], "/parameter_changes", "MC_ROLLRATE_P = 0.6 (was 0.15)"),
    "PX4 on ROS 2": (
        made(humble_bag, runs.px4_over_ros2),
        ["failsafe (/px4_1)"],
        "/px4_1/fmu/in/trajectory_setpoint",
        "",
    ),
    "mavros on ROS 1": (
        made(noetic_bag, runs.mavros, ros1),
        ["failsafe (/uav1/mavros)"],
        "/uav1/mavros/vision_pose/pose",
        "x",
    ),
    "mavros on ROS 2": (
        made(humble_bag, runs.mavros, ros2),
        ["failsafe (/uav1/mavros)"],
        "/uav1/mavros/vision_pose/pose",
        "x",
    ),
    "ROS 1": (made(noetic_bag, runs.plain, ros1), ["diagnostic error on /diagnostics"], "/drive_mode", "boost"),
    "ROS 2": (
        made(humble_bag, runs.plain, ros2),
        ["diagnostic error on /diagnostics"],
        "/parameter_events",
        "current_limit = 50",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_failing_run_gives_its_incident_and_cause_and_a_clean_one_none(name):
    record, rules, cause, said = CASES[name]
    clean = backtrail.attribute(record(False), store=False)
    assert (clean.incidents, clean.complete) == ([], True)
    assert not [f.text for f in clean.recordings[0].findings if "inferred config" in f.text or "Rules and" in f.text]

    failing = backtrail.attribute([clean.recordings[0].path, record(True)], store=False)
    assert sorted(incident.outcome.rule for incident in failing.incidents) == rules
    (event,) = failing.events
    start_ns = 10**10 if name == "PX4 log" else START_NS
    lead = event.bindings[0]
    assert (lead.topic, (lead.time_ns - start_ns) / 1e9) == (cause, pytest.approx(runs.CAUSE, abs=0.3))
    assert said in lead.reasons[0]


@pytest.mark.parametrize("path", sorted(Path(files.__file__).parent.glob("*.toml")), ids=lambda path: path.stem)
def test_a_bundled_profile_passes_the_checks_of_a_users(path):
    assert checked(path) == files.bundled()[path.stem]


@pytest.mark.parametrize("shared_tf", [False, True])
def test_two_robots_in_one_bag_are_kept_apart(shared_tf):
    scene = runs.nav2(False, "/r1", "Twist", shared_tf) + runs.nav2(True, "/r2", "Twist", shared_tf)
    result = backtrail.attribute(write(scene), store=False)
    assert [i.outcome.rule for i in result.incidents] == ["collision monitor stop (/r2)", "goal aborted (/r2)"]
    assert "Nav2 under /r1, Nav2 under /r2" in result.notes[0]
    leads = result.events[0].bindings
    assert not any(lead.topic.startswith("/r1") for lead in leads[:4])
    assert any(lead.topic.endswith("/tf") and "0.6" in lead.reasons[0] for lead in leads)


def test_what_init_writes_for_a_stack_finds_the_same_incidents():
    path = write(runs.nav2(True, "/amr", "TwistStamped"))
    inferred = backtrail.attribute(path, store=False)
    backtrail.init(path, out="robot.toml")
    written = backtrail.attribute(path, store=False)
    assert [(i.id, i.bindings) for i in written.incidents] == [(i.id, i.bindings) for i in inferred.incidents]
    assert written.notes == []


def test_without_hidden_topics_nav2s_log_tells_of_the_abort():
    scene = [message for message in runs.nav2(True) if "_action" not in message[1] and "monitor" not in message[1]]
    incident = only(backtrail.attribute(write(scene), store=False))
    assert (incident.outcome.rule, incident.outcome.topic) == ("goal aborted", "/rosout")


def test_a_topic_that_only_a_failure_brings_does_not_part_the_baseline():
    extra = [(26, "/speed_limit", ros("std_msgs/Bool")), (26, "/recovery/goal", twist()), (27, "/crash/pose", twist())]
    quiet = [message for message in runs.nav2(False) if "monitor" not in message[1]]
    backtrail.attribute([write(quiet, "a.mcap"), write(runs.nav2(True) + extra, "b.mcap")])
    (baseline,) = list_baselines()
    assert baseline.summary.recordings == 2


@pytest.mark.parametrize("writer", [humble_bag, mcap])
@pytest.mark.parametrize(("allowance", "window_s"), [(None, 15), (25.0, 30)])
def test_the_window_outlasts_the_timeout_that_was_logged(writer, allowance, window_s):
    scene = [*runs.nav2(False), (35, "/rosout", logged(40, "controller_server", "Failed to make progress"))]
    declared = parameter_event("/controller_server", "new", "progress_checker.movement_time_allowance", allowance)
    scene += [(0.5, "/parameter_events", declared)] * bool(allowance)
    incident = only(backtrail.attribute(writer(scene, "run"), store=False))
    assert (incident.outcome.kind, incident.window_ns) == ("no_progress", window_s * 10**9)


def test_other_stacks_timeouts_are_read_too():
    assert 'window = "35s"' in backtrail.init(runs.px4_log(False))
    assert only(backtrail.attribute(noetic_bag(runs.move_base(True)), store=False)).window_ns == 10 * 10**9


def test_a_reconfigured_speed_limit_is_a_decision_of_move_base():
    def limit(value):
        return ros1("dynamic_reconfigure/Config", doubles=[{"name": n, "value": value} for n in ("a", "max_vel_x")])

    scene = runs.move_base(True) + series("/move_base/DWAPlannerROS/parameter_updates", [limit(0.3), limit(2)], 24)
    leads = only(backtrail.attribute(noetic_bag(scene), store=False)).bindings
    assert any("max_vel_x went from 0.3 to 2" in lead.reasons[0] for lead in leads)


def test_each_aborted_goal_and_each_failing_part_is_an_incident():
    scene = [(t, "/dock/_action/status", goals(*s)) for t, s in {0: (2,), 10: (6,), 15: (6, 2), 30: (6, 6)}.items()]
    scene += stream("/diagnostics", lambda t: diagnostics(lidar=2 * (t >= 50), motors=3 * (t >= 70)), 0, 80, 1)
    result = backtrail.attribute(write(scene), store=False)
    assert (times(result), [i.outcome.key for i in result.incidents][2:]) == ([10, 30, 50, 70], ["lidar", "motors"])


def test_an_error_counts_after_the_start_unless_a_viewer_logs_it():
    lines = [(0, 20, "lidar"), (2, 40, "lidar"), (3, 40, "gps"), (10, 40, "rviz2"), (20, 40, "gps"), (60, 50, "arm")]
    result = backtrail.attribute(write([(t, "/rosout", logged(n, node, "x")) for t, n, node in lines]), store=False)
    assert times(result) == [20, 60]


def test_a_flag_in_a_flight_log_held_from_the_start_although_older_samples_come_before_it():
    formats = {"vehicle_status": ("uint8_t arming_state;bool failsafe;", "B?"), "home_position": ("float z;", "f")}
    samples = [(0, "home_position", (0,)), *stream("vehicle_status", lambda time: (2, time != 95), 90, 100, 1)]
    assert times(backtrail.attribute(flight_log(formats, samples, {}), store=False), 10**10) == [96]


def test_ros1_has_its_own_log_levels():
    scene = series("/rosout", [ros1("rosgraph_msgs/Log", level=level, name="/a") for level in (2, 4, 8)], step=10)
    assert times(backtrail.attribute(noetic_bag(scene), store=False)) == [20]


@pytest.mark.parametrize(
    ("topic", "released", "pressed"),
    [
        ("/events/bumper", {"state": 0}, {"state": 1}),
        ("/tb4/hazard_detection", {"detections": [{"type": 0}]}, {"detections": [{"type": 0}, {"type": 1}]}),
        ("/tb4/hazard_detection", {"detections": []}, {"detections": [{"type": 1}]}),
    ],
)
def test_common_bumpers_are_read_without_their_definitions(topic, released, pressed):
    kind = "kobuki_ros_interfaces/BumperEvent" if "state" in pressed else "irobot_create_msgs/HazardDetectionVector"
    scene = series(topic, [ros2(kind, **fields) for fields in (released, pressed) * 2], step=10)
    assert times(backtrail.attribute(humble_bag(scene), store=False)) == [10, 30]


def test_a_person_who_drives_while_the_controller_does_takes_over():
    scene = runs.nav2(False) + stream("/cmd_vel_joy", lambda time: twist(-0.2 * (time >= 20)), 0, 30)
    assert times(backtrail.attribute(write(scene), store=False)) == [20]


@pytest.mark.parametrize("writer", [humble_bag, mcap])
@pytest.mark.parametrize(("charges", "threshold"), [((0.9, 0.5, 0.15), "0.2"), ((90, 50, 15), "20.0")])
def test_a_batterys_scale_is_taken_from_its_values(writer, charges, threshold):
    scene = stream("/battery", lambda t: ros("sensor_msgs/BatteryState", percentage=charges[int(t // 10)]), 0, 30, 1)
    path = writer(scene, "run")
    assert times(backtrail.attribute(path, store=False)) == [20]
    assert f"threshold = {threshold}\n" in backtrail.init(path)


def test_a_type_with_a_known_name_and_other_fields_is_left_out_and_named():
    odd = ros("std_msgs/Int8", data=6)._replace(schema_name="action_msgs/msg/GoalStatusArray")
    result = backtrail.attribute(write(series("/dock/_action/status", [odd] * 2)), store=False)
    assert (result.incidents, result.complete) == ([], True)
    assert any(not d.active and "unusual fields" in d.obstacle for d in result.recordings[0].detectors)


@pytest.mark.parametrize("action", ["dock", "navigate_to_pose"])
def test_an_older_goal_that_aborts_beside_a_newer_one_is_an_incident_and_a_replaced_one_is_not(action):
    lists = {0: (2,), 5: (2, 2), 5.1: (6, 2), 8: (6, 2, 2), 15: (6, 2, 6), 22: (6, 6, 6), 30: (6, 6, 6, 2)}
    scene = [(t, f"/{action}/_action/status", goals(*statuses)) for t, statuses in lists.items()]
    result = backtrail.attribute(write(scene + stream("/cmd_vel", lambda t: twist(0.3), 0, 31, 2)), store=False)
    assert (times(result), len(result.events)) == ([15, 22], 2)


def test_an_aborted_goal_of_ros1_is_told_without_its_id():
    (event,) = backtrail.attribute(noetic_bag(runs.move_base(True)), store=False).events
    assert ", goal aborted; " in event.summary


def test_a_localisers_jump_is_seen_among_too_few_topics_for_a_stack():
    scene = [message for message in runs.nav2(True) if message[1] in ("/tf", "/odom", "/cmd_vel")]
    scene += stream("/bumper", lambda t: ros2("std_msgs/Bool", data=t >= 28), 0, 40, 2)
    (event,) = backtrail.attribute(write(scene), store=False).events
    assert "impact; possible cause: localisation jumped 0.6 m" in event.summary


def test_a_latched_flag_that_the_recorder_finds_late_was_set_from_the_start():
    flags = [(t, "/estop", ros2("std_msgs/Bool", data=is_set)) for t, is_set in {0.8: True, 6: False, 9: True}.items()]
    result = backtrail.attribute(write(flags + stream("/cmd_vel", lambda t: twist(0.3), 0, 10, 2)), store=False)
    assert times(result) == [9]


def test_a_missing_topic_of_px4_is_named_as_ros2_would_have_it():
    scene = [message for message in runs.px4_over_ros2(False) if "battery" not in message[1]]
    detectors = backtrail.attribute(humble_bag(scene), store=False).recordings[0].detectors
    assert "/px4_1/fmu/out/battery_status is not recorded" in [detector.obstacle for detector in detectors]


def test_a_log_that_two_robots_share_does_not_blame_one_for_the_other():
    scene = [m for m in runs.nav2(False, "/r1") + runs.nav2(True, "/r2") if not m[1].endswith(("/status", "/rosout"))]
    scene += [
        (t, "/rosout", logged(40, f"{robot}.bt_navigator", "Goal failed")) for t, robot in ((29, "r2"), (30, "r1"))
    ]
    second, first = backtrail.attribute(write(scene), store=False).events
    assert "then goal aborted; possible cause: localisation (/r2)" in second.summary
    assert (first.outcome.rule, first.summary.endswith("cause unknown")) == ("goal aborted (/r1)", True)


def test_a_suggestion_looks_as_far_back_as_the_stacks_own_rules():
    def imu(time):
        return ros2("sensor_msgs/Imu", linear_acceleration={"x": runs.noise(time, 0.05) - 9 * (time == 32), "z": 9.8})

    scene = [m for m in runs.nav2(True) if m[1] in ("/tf", "/odom", "/plan", "/cmd_vel")] + stream("/imu", imu, 0, 40)
    best = backtrail.attribute(write(scene), at="30s", within="1m", store=False).best
    assert (best.outcome.time_ns - START_NS) / 1e9 == pytest.approx(32, abs=0.2)
    assert "possible cause: localisation jumped 0.6 m" in best.summary
