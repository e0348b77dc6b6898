import pytest

from scenes import NAN, odometry, only, ros, run, stream, table, times, twist, warnings


def preset(name, **settings):
    return table("outcomes", preset=name, **settings)


def driving(command, motion, end=20):
    return stream("/cmd_vel", command, 0, end, hz=5) + stream("/odom", motion, 0, end, hz=5)


def stops_at_4(time):
    return odometry(0.3 if time < 4 else 0)


@pytest.mark.parametrize(
    "command", [twist(0.3), twist(-0.3), ros("geometry_msgs/TwistStamped", twist={"linear": {"x": 0.3}})]
)
def test_a_robot_that_is_commanded_and_does_not_move_has_stalled(command):
    result = run(driving(command, stops_at_4), preset("stall"))
    assert (times(result), only(result).outcome.kind) == ([4], "stall")
    assert "speed(/cmd_vel) > 0.01" in only(result).outcome.condition


@pytest.mark.parametrize(
    "scene",
    [
        driving(twist(), odometry()),
        driving(twist(0.3), odometry(0.3)),
        driving(twist(turn=0.5), odometry(turn=0.5)),
        driving(twist(0.3), lambda time: odometry(0 if 4 <= time < 8.5 else 0.3)),
        driving(twist(0.3), odometry(NAN)),
        [(0, "/cmd_vel", twist(0.3)), *stream("/odom", odometry(), 0, 20)],
        [(0, "/odom", odometry()), *stream("/cmd_vel", twist(0.3), 0, 20)],
    ],
    ids=["parked", "driving", "turning on the spot", "a short halt", "NaN", "an old command", "old odometry"],
)
def test_none_of_these_is_a_stall(scene):
    assert times(run(scene, preset("stall"))) == []


def test_a_turn_that_does_not_happen_is_a_stall():
    assert len(run(driving(twist(turn=0.5), odometry()), preset("stall")).incidents) == 1


def test_every_key_of_an_outcome_applies_to_a_preset():
    scene = [(time, f"/r-1{topic}", payload) for time, topic, payload in driving(twist(0.3), stops_at_4, end=7)]
    text = preset("stall", topic="/r-1/cmd_vel", motion="/r-1/odom", for_="1s", outcome_kind="stuck", window="2s")
    incident = only(run(scene, text))
    assert (incident.outcome.kind, incident.window_ns) == ("stuck", 2 * 10**9)


def following(y, frame="map"):
    poses = [{"pose": {"position": {"x": x}}} for x in (0, 100)]

    def pose(time):
        place = {"pose": {"position": {"x": 50, "y": y(time)}}}
        return ros("geometry_msgs/PoseWithCovarianceStamped", header={"frame_id": frame}, pose=place)

    plan = ros("nav_msgs/Path", header={"frame_id": "map"}, poses=poses)
    return [(0, "/plan", plan), *stream("/amcl_pose", pose, 0, 10, hz=2)]


def test_a_pose_is_off_the_path_by_its_distance_from_the_line_and_not_from_the_waypoints():
    result = run(following(lambda time: 0.4 if time < 5 else 0.6), preset("path_deviation"))
    assert (times(result), only(result).outcome.kind) == ([5], "path_deviation")


def test_a_pose_in_another_frame_is_no_deviation_and_is_warned_of():
    result = run(following(lambda _: 9, frame="odom"), preset("path_deviation"))
    assert times(result) == []
    assert "two frames were not joined" in warnings(result)


@pytest.mark.parametrize(("charge", "expected"), [(0.19, [3]), (0.2, []), (0, []), (NAN, []), (55, [])])
def test_a_battery_is_low_under_a_fifth_unless_it_is_unmeasured(charge, expected):
    def state(time):
        return ros("sensor_msgs/BatteryState", percentage=0.5 if time < 3 else charge)

    assert times(run(stream("/battery_state", state, 0, 10, hz=1), preset("low_battery"))) == expected


def test_a_dropout_needs_the_topic_to_have_been_seen():
    scene = stream("/scan", {}, 5, 8) + stream("/other", {}, 0, 20)
    result = run(scene, preset("dropout", topic="/scan"))
    assert (times(result), only(result).outcome.kind, only(result).outcome.held_from_start) == ([8.9], "dropout", False)


def test_the_end_of_a_recording_is_no_dropout():
    assert times(run(stream("/scan", {}, 0, 8), preset("dropout", topic="/scan"))) == []


@pytest.mark.parametrize(
    ("test", "other", "expected"),
    [("differs", 0.5, [3]), ("differs", 0.9, []), ("idle", 0.5, []), ("idle", 0.1, [3])],
)
def test_two_fresh_topics_that_disagree_are_a_mismatch(test, other, expected):
    scene = stream("/b", lambda time: {"w": 1 if time < 3 else other}, 0, 9) + stream("/a", {"v": 1}, 0, 9)
    text = preset("compare", topic="/a", field="v", other_topic="/b", other_field="w", threshold=0.2, test=test)
    assert times(run(scene, text)) == expected


def test_a_stale_value_is_no_mismatch():
    scene = stream("/b", {"w": 1}, 0, 3) + stream("/a", lambda time: {"v": int(time < 3)}, 0, 9)
    text = preset("compare", topic="/a", field="v", other_topic="/b", other_field="w", threshold=0.2)
    assert times(run(scene, text)) == []


def test_a_finished_plan_is_not_held_against_the_robot_but_the_next_one_is():
    def plan(y):
        poses = [{"pose": {"position": {"x": x, "y": y}}} for x in (0, 2, 4)]
        return ros("nav_msgs/Path", poses=poses)

    def pose(time):
        position = {"x": min(time, 4), "y": max(time - 10, 0)}
        return ros("geometry_msgs/PoseWithCovarianceStamped", pose={"pose": {"position": position}})

    scene = [(0, "/plan", plan(0)), (20, "/plan", plan(-1)), *stream("/amcl_pose", pose, 0, 30)]
    assert times(run(scene, preset("path_deviation"))) == [20]


def test_a_stall_needs_only_the_forward_and_turning_axes():
    def moving(speed):
        return {"linear": {"x": speed}, "angular": {"z": 0}}

    scene = stream("/cmd_vel", moving(0.5), 0, 12) + stream("/odom", lambda time: moving(0.5 * (time < 3)), 0, 12)
    assert times(run(scene, preset("stall"))) == [3]
