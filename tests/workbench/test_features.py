"""Features, in rules and as evidence; names, units, standing decisions and the incident's place."""

import math
import random
import re

import pytest

import backtrail
from scenes import NAN, Raw, decision, only, presses, ros, rule, run, series, stream, table, twist, warnings

INF = float("inf")
ESTOP = rule(topic="/estop", outcome_kind="e_stop")


def link(parent, child, x=0.0, y=0.0, yaw=0.0):
    pose = {"translation": {"x": x, "y": y}, "rotation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}
    return {"header": {"frame_id": parent}, "child_frame_id": child, "transform": pose}


def tf(*links):
    return ros("tf2_msgs/TFMessage", transforms=list(links))


def path(*points, frame="map"):
    poses = [{"pose": {"position": {"x": x, "y": y}}} for x, y in points]
    return ros("nav_msgs/Path", header={"frame_id": frame}, poses=poses)


def values(feature, scene, topic="/a"):
    """What the feature was at each message where it was known, as the incidents word it."""
    result = run(scene, rule(f"{feature} >= 0", topic=topic, fire="each"))
    return [incident.outcome.detail.removeprefix(f"{feature} was ") for incident in result.incidents]


def test_a_jump_is_how_far_the_robot_moved_on_the_map():
    # The second update turns odom by a quarter about the robot, which stands 10 m out.
    updates = [(0, 0, 0), (0.6, 0, 0), (10.6, -10, math.pi / 2)]
    messages = [tf(link("odom", "base_link", 10)), *(tf(link("map", "odom", *update)) for update in updates)]
    scene = series("/a", [*messages, tf(link("odom", "base_link", 11))])
    moved, turned = values('jump(/a, "map", "odom")', scene)
    assert moved == "0.6 m"
    assert float(turned.removesuffix(" m")) < 1e-9
    assert values('turn_jump(/a, "map", "odom")', scene) == ["0 rad", "1.571 rad"]


def test_frames_may_have_a_namespace_and_two_robots_do_not_mix():
    both = [tf(link("/map", "r1/odom", x), link("/map", "r2/odom", 50 - 2 * x)) for x in (0, 1)]
    assert values('jump(/a, "map", "odom")', series("/a", both)) == ["1 m"]
    assert values('jump(/a, "map", "r2/odom")', series("/a", both)) == ["2 m"]


def test_cross_track_goes_through_moving_and_static_transforms():
    scene = [
        (0, "/tf_static", tf(link("base_footprint", "base_link", 0.5))),
        (0.5, "/plan", path((0, 0), (10, 0))),
        (1, "/tf", tf(link("odom", "base_footprint", 2, 0))),
        (2, "/tf", tf(link("map", "odom", 3, -1, math.pi / 2))),
        (3, "/tf", tf(link("odom", "base_footprint", 0.5, -7))),
        (4, "/tf", tf(link("odom", "base_footprint", 5, -7))),
    ]
    assert values('cross_track(/plan, /tf, "base_link")', scene, "/tf") == ["1.5 m", "0 m", "0 m"]


def test_a_missing_static_topic_is_no_fault():
    scene = [(0, "/plan", path((0, 0), (9, 0))), (1, "/tf", tf(link("map", "base_footprint", 2, 1)))]
    result = run(scene, rule('cross_track(/plan, /tf, "base_link") > 0.5', topic="/tf"))
    assert (len(result.incidents), warnings(result)) == (1, "")


def test_plan_change_ignores_progress_and_new_goals():
    plans = [((0, 0), (9, 0)), ((2, 0), (9, 0)), ((3, 0), (5, 1.5), (9, 0)), ((3, 0), (0, 9)), ()]
    assert values("plan_change(/a)", series("/a", [path(*points) for points in plans])) == ["0 m", "1.5 m"]


def test_drift_adds_up_a_creep_and_cancels_noise():
    creep = [tf(link("map", "odom", x)) for x in (0, 0.25, 0, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5)]
    expected = [f"{net} m" for net in (0.25, 0, 0.25, 0.5, 0.5, 0.25, 0.5, 0.25, 0)]
    assert values('drift(/a, "map", "odom")', series("/a", creep)) == expected


def test_aim_error_is_where_the_commanded_arc_ends():
    # The robot is 0.5 m left of the plan. A quarter circle of radius r to the right ends r further right.
    radius = 0.8 / (math.pi / 2)
    scene = [(0, "/plan", path((0, 0), (9, 0))), (0.5, "/tf", tf(link("map", "base_link", 1, 0.5)))]
    scene += [(n, "/a", command) for n, command in enumerate([twist(1), twist(1, -1 / radius), twist(0, 1)], 1)]
    assert values('aim_error(/plan, /tf, /a, "base_link")', scene) == ["0.5 m", f"{radius - 0.5:.4g} m", "0 m"]


def test_clearance_is_from_the_plan_to_the_nearest_occupied_cell():
    cells = [-1] * 200
    cells[4 * 20 + 12] = 100  # Its centre is at (2.125, 3.125).
    origin = {"position": {"x": -1.0, "y": 2.0}, "orientation": {"w": 1.0}}
    grid = ros("nav_msgs/OccupancyGrid", info={"resolution": 0.25, "width": 20, "origin": origin}, data=cells)
    plans = [((0, 3), (2.125, 3)), ((0, 0), (-50, 1e30)), ((2.125, 3.125), (2.125, 3.5), (9, 9))]
    scene = [(0, "/map", grid), *((n, "/a", path(*points)) for n, points in enumerate(plans, 1))]
    assert values("clearance(/a, /map)", scene) == ["0.125 m", "0.5 m", "0.5 m"]


def test_uncertainty_is_along_the_widest_direction():
    def pose(xx, xy, yy):
        covariance = [0.0] * 36
        covariance[0], covariance[1], covariance[6], covariance[7] = xx, xy, xy, yy
        return ros("geometry_msgs/PoseWithCovarianceStamped", pose={"covariance": covariance})

    assert values("uncertainty(/a)", series("/a", [pose(0.04, 0, 0.25), pose(2, 2, 2), pose(-1, 0, 0)])) == [
        "0.5 m",
        "2 m",
    ]


def test_the_nearest_obstacle_passes_over_what_is_no_echo():
    scans = [[3, 0, NAN, 0.05, 1.25, INF], [INF, 0, 99], [-INF, 2], []]
    scene = series("/a", [ros("sensor_msgs/LaserScan", range_min=0.125, range_max=8, ranges=scan) for scan in scans])
    assert values("nearest_obstacle(/a)", scene) == ["1.25 m", "8 m", "0.125 m"]


def test_tracking_error_matches_joints_by_name():
    command = ros("trajectory_msgs/JointTrajectory", joint_names=["b", "a"], points=[{"positions": [1.0, 2.0]}])
    state = ros("sensor_msgs/JointState", name=["a", "finger", "b"], position=[1.75, 9.0, 1.5])
    assert values("tracking_error(/a, /b)", [(0, "/b", command), (1, "/a", state)]) == ["0.5"]
    assert values("tracking_error(/a)", series("/a", [{"error": {"positions": [0.1, -0.3]}}])) == ["0.3"]


def test_a_parameter_change_is_a_lead_and_a_declaration_is_none():
    speed = {"name": "max_vel_x", "value": {"type": 3, "double_value": 1.2}}
    changed = [speed, {"name": "careful", "value": {"type": 1}}]
    events = [
        (8, "/p", ros("rcl_interfaces/ParameterEvent", node="/controller", changed_parameters=changed)),
        (9, "/p", ros("rcl_interfaces/ParameterEvent", node="/rviz", new_parameters=[speed])),
    ]
    text = decision("/p") + 'features = { change = "parameter_change(/p)" }\n' + ESTOP
    result = run(events + presses(10), text)
    (lead,) = only(result).bindings
    expected = {"/controller max_vel_x": "1.2", "/controller careful": "false", "/rviz max_vel_x": "1.2"}
    assert result.recordings[0].parameters == expected
    assert '2 s before the outcome: change was "/controller max_vel_x = 1.2, careful = false"' in lead.reasons[0]


def test_reasons_use_names_and_units():
    scene = stream("/status", lambda time: {"nav_state": 5 if time >= 8 else 99}, 0, 11)
    scene += stream("/cmd", lambda time: twist(0.2 if time < 9 else 0.9), 0, 11)
    text = decision("/status") + 'names = { nav_state = { 5 = "AUTO_RTL" } }\n'
    text += decision("/cmd") + 'units = { linear = "m/s", angular.z = "rad/s" }\n'
    reasons = [lead.reasons[0] for lead in only(run(scene + presses(10), text + ESTOP)).bindings]
    assert "nav_state went from 99 to AUTO_RTL, 2 s before the outcome." in reasons
    assert "linear.x went from 0.2 m/s to 0.9 m/s, 1 s before the outcome." in reasons


@pytest.mark.parametrize(
    ("definition", "shown"),
    [
        ("uint8 MODE_OFF=0\nuint8 MODE_AUTO=1\nuint8 mode\nuint8 state", "mode was AUTO, state was 1"),
        ("uint8 OFF=0\nuint8 ON = 1 # at last\nuint8 mode\nuint8 count", "mode was ON, count was 1"),
        ("uint8 OFF=0\nuint8 ON=1\nuint8 mode\nuint8 state", "mode was 1, state was 1"),
        ("uint8 A=1\nuint8 B=1\nuint8 C=2\nuint8 mode\nuint8 count", "mode was 1, count was 1"),
        ("uint8 COUNT_MIN=1\nuint8 COUNT_MAX=9\nuint8 mode\nuint8 count", "mode was 1, count was 1"),
    ],
)
def test_constants_name_values_only_where_it_is_plain_whose_they_are(definition, shown):
    scene = [(0, "/a", Raw(bytes([0, 1, 0, 0, 1, 1]), "acme/msg/Thing", definition))]
    assert only(run(scene, rule(f"mode and {definition.split()[-1]}"))).outcome.detail == shown


def test_a_goal_in_force_is_a_lead_however_old_and_however_many_others():
    busy = [f"/busy{n}" for n in range(5)]
    scene = [message for topic in busy for message in stream(topic, lambda time: {"mode": f"m{time}"}, 295, 300, hz=1)]
    scene += [(1, "/goal", {"x": 4.5}), *stream("/tick", {}, 0, 300, hz=1), *presses(300)]
    others = "".join(map(decision, busy)) + ESTOP
    incident = only(run(scene, decision("/goal", standing=True) + others))
    assert incident.bindings[-1].topic == "/goal"
    assert incident.bindings[-1].reasons == ["It was still in force, from 299 s before the outcome: x was 4.5."]
    assert "raise `before`" not in "".join(incident.clip.missing)
    assert "/goal" not in [lead.topic for lead in only(run(scene, decision("/goal") + others)).bindings]


def test_a_feature_is_evidence_and_places_the_incident():
    chance, correction = random.Random(1), [0.0]

    def localised(time):
        correction[0] += chance.gauss(0, 0.005) + 0.6 * (time == 58)
        return tf(link("map", "odom", 0, correction[0]))

    scene = stream("/tf", localised, 0, 61, hz=5) + stream("/tf", lambda t: tf(link("odom", "base_link", t)), 0.05, 61)
    text = decision("/tf", name="localisation") + """features = { jump = 'jump(/tf, "map", "odom")' }\n"""
    incident = only(run(scene + presses(60), text + ESTOP))
    assert re.match(
        r"jump was 0\.[56]\d* m, 2 s before the outcome, where .* m was expected", incident.bindings[0].reasons[0]
    )
    assert re.fullmatch(r"localisation jumped 0\.(59|6|61) m", incident.chain[0].gist)
    assert incident.position.frame == "map"
    assert (incident.position.x, incident.position.y) == pytest.approx((60, 0.6), abs=0.25)


@pytest.mark.parametrize("start", [55, 40], ids=["no baseline", "a thin one"])
def test_a_wide_jump_comes_first_in_a_short_recording_and_is_not_trusted(start):
    scene = stream("/tf", lambda time: tf(link("map", "odom", 0.6 * (time >= 57))), start, 61)
    scene += stream("/mode", lambda time: {"mode": "slow" if time > 59.5 else "fast"}, start, 61)
    text = decision("/tf", name="localisation") + """features = { jump = 'jump(/tf, "map", "odom")' }\n"""
    incident = only(run([*scene, *presses(60)[1:]], text + decision("/mode") + ESTOP))
    assert incident.summary.endswith("e-stop; possible cause: localisation jumped 0.6 m")
    assert incident.status == backtrail.Status.STATUS_NEEDS_REVIEW


def test_the_followers_of_a_wide_jump_are_told_with_no_baseline():
    scene = stream("/tf", lambda time: tf(link("map", "odom", 0, 0.6 * (time >= 57))), 55, 61)
    scene += stream("/plan", lambda time: path((0, 0.6 * (time > 57)), (9, 0)), 55.1, 61, hz=1)
    scene += stream("/cmd", lambda time: twist(0.5, -0.8 * (time > 57.1)), 55, 61)
    text = decision("/tf", name="localisation") + """features = { jump = 'jump(/tf, "map", "odom")' }\n"""
    text += decision("/plan", name="the plan", inputs=["/tf"]) + 'features = { change = "plan_change(/plan)" }\n'
    text += decision("/cmd", name="the controller", inputs=["/tf", "/plan"])
    summary = only(run([*scene, *presses(60)[1:]], text + ESTOP)).summary
    assert summary.endswith("localisation jumped 0.6 m, the plan moved 0.6 m, the controller followed it")


@pytest.mark.parametrize(
    ("kind", "told"), [("failsafe", "/setpoint fell silent for 1.6 s"), ("e_stop", "cause unknown")]
)
def test_a_stream_that_stopped_is_suspect_before_a_failsafe(kind, told):
    scene = [*stream("/setpoint", {"z": 5}, 55, 58.5), *stream("/tick", {}, 55, 61), *presses(60)[1:]]
    assert only(run(scene, decision("/setpoint") + rule(topic="/estop", outcome_kind=kind))).summary.endswith(told)


def test_without_transforms_a_pose_places_the_incident_and_a_goal_does_not():
    odometry = stream("/odom", lambda time: ros("nav_msgs/Odometry", pose={"pose": {"position": {"x": time}}}), 0, 9)
    scene = [(1, "/goal", ros("geometry_msgs/PoseStamped", pose={"position": {"x": 99.0}})), *odometry, *presses(4)]
    assert not only(run(scene, decision("/goal") + ESTOP)).HasField("position")
    position = only(run(scene, decision("/goal") + table("signals", topic="/odom") + ESTOP)).position
    assert (position.x, position.frame) == (4, "/odom")


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("features = { j = 'jump(/a, map, odom)' }", r'write it as jump\(/tf, "map", "odom"\)'),
        ("features = { j = 'speed(/a, /b)' }", r"write it as speed\(/odom\)"),
        ("features = { j = 'nearest_obstacle(/a)' }", r"has no field `ranges\[:\]`"),
        ("features = { j = 'parameter_change(/a) > 1' }", "is text"),
        ("features = ['speed(/a)']", "must be a table of texts"),
        ("names = { mode = { idle = 'IDLE' } }", "does not end in a whole number"),
        ("standing = 'yes'", "must be true or false"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, told):
    with pytest.raises(backtrail.ConfigError, match=rf"(?s)line 3.*{told}"):
        run(series("/a", [twist()]), f"{decision('/a')}{line}")
