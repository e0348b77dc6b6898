"""Forty seconds of each stack. A clean run has what could be taken for a failure; a failing one has a cause at 25 s."""

import math
import random
from functools import cache

from scenes import stream
from stacks.bags import actionlib_goals, diagnostics, flight_log, goals, logged, parameter_event, ros1, ros2

END, CAUSE = 40, 25


def noise(time, size):
    return random.Random(f"{time}{size}").gauss(0, size)


def transform(message, parent, child, x, y=0.0):
    pose = {"translation": {"x": x, "y": y}, "rotation": {"w": 1}}
    link = {"header": {"frame_id": parent}, "child_frame_id": child, "transform": pose}
    return message("tf2_msgs/TFMessage", transforms=[link])


def driving(message, topics, jump_m, frames=""):
    """Along a straight plan. After a jump of the localisation it plans again, steers back, and meets a rack at 28 s."""
    odom, base = f"{frames}odom", f"{frames}base_link"

    def shift(time):
        return jump_m * (time >= CAUSE)

    def command(time, lag):
        is_stopped = jump_m and time >= 28
        turn = -0.8 * shift(time - 0.4 - lag) + noise(round(time - lag, 1), 0.01)
        return {"linear": {"x": 0.0 if is_stopped else 0.3}, "angular": {"z": 0.0 if is_stopped else turn}}

    def odometry(time):
        pose = {"pose": {"position": {"x": 0.3 * time}, "orientation": {"w": 1}}}
        fields = {"header": {"frame_id": odom}, "child_frame_id": base, "pose": pose}
        return message("nav_msgs/Odometry", **fields, twist={"twist": command(time, 0.15)})

    def plan(time):
        points = [{"x": 0.3 * time + (20 - 0.3 * time) * n / 4, "y": shift(time) * (1 - n / 4)} for n in range(5)]
        return message("nav_msgs/Path", header={"frame_id": "map"}, poses=[{"pose": {"position": p}} for p in points])

    scene = stream(topics["tf"], lambda t: transform(message, "map", odom, noise(t, 0.004), shift(t)), 0, END, 5)
    scene += stream(topics["tf"], lambda t: transform(message, odom, base, 0.3 * t), 0.01, END, 5)
    scene += stream(topics["plan"], plan, 0.2, END, 1) + stream(topics["odom"], odometry, 0.05, END)
    for lag, (topic, kind) in enumerate(topics["commands"].items(), 2):
        fields = (
            (lambda t, lag=lag: command(t, lag / 100)) if kind == "Twist" else lambda t: {"twist": command(t, 0.02)}
        )
        scene += stream(topic, lambda t, k=kind, f=fields: message(f"geometry_msgs/{k}", **f(t)), lag / 100, END)
    return scene


@cache
def nav2(fails, namespace="", twist="Twist", shared_tf=False):
    commands = {f"{namespace}/{name}": twist for name in ("cmd_vel_nav", "cmd_vel_smoothed", "cmd_vel")}
    topics = {name: f"{namespace}/{name}" for name in ("tf", "plan", "odom")} | {"commands": commands}
    frames = f"{namespace[1:]}/" if shared_tf else ""
    scene = driving(ros2, topics | ({"tf": "/tf"} if shared_tf else {}), 0.6 * fails, frames)
    status, monitor = f"{namespace}/navigate_to_pose/_action/status", f"{namespace}/collision_monitor_state"
    # An abort from before the recording, a goal that replaces another, and a cancelled one.
    lists = {0.1: (6,), 1: (6, 2), 8: (6, 2, 2), 8.01: (6, 6, 2), 14: (6, 6, 5), 15: (6, 6, 5, 2)}
    lists[28.5 if fails else 39] = (6, 6, 5, 6 if fails else 4)
    scene += [(time, status, goals(*statuses)) for time, statuses in lists.items()]
    scene += [(time, f"{namespace}/follow_path/_action/status", goals(2, 6)) for time in (9, 19)]
    actions = {10: 2, 11: 0} | ({28: 1} if fails else {})
    scene += [(time, monitor, ros2("nav2_msgs/CollisionMonitorState", action_type=a)) for time, a in actions.items()]
    scene += [(1, "/rosout", logged(40, "amcl", "Couldn't transform from laser to base_link"))]
    scene += [(12, "/rosout", logged(30, "controller_server", "Control loop missed its desired rate of 20.0000Hz"))]
    return scene + [(28.5, "/rosout", logged(40, "bt_navigator", "Goal failed"))] * fails


def move_base(fails):
    topics = {"tf": "/tf", "plan": "/move_base/NavfnROS/plan", "odom": "/odom", "commands": {"/cmd_vel": "Twist"}}
    scene = driving(ros1, topics, 0.6 * fails)
    scene += stream("/move_base/status", lambda t: actionlib_goals(2, 4 if fails and t >= 29 else 1), 0, END, 2)
    patience = ros1("dynamic_reconfigure/Config", doubles=[{"name": "controller_patience", "value": 3.0}])
    scene += [(0, "/move_base/parameter_updates", patience)]
    return [*scene, (12, "/rosout", ros1("rosgraph_msgs/Log", level=4, name="/move_base", msg="Clearing costmap"))]


def moveit2(fails):
    """It picks and places every 5 s. The failing plan goes four times as far in the same time."""
    # Plans are few, so it takes longer to see what is usual of them.
    end = END if fails else 5 * END

    def reach(time):
        return 4 if fails and time >= CAUSE else 1

    def state(time):
        angle = reach(time) * 0.25 * (1 - math.cos(min(time, 27 if fails else end) * math.tau / 5))
        error = 0.02 * angle * reach(time) + noise(time, 0.0005)
        parts = {"reference": angle, "feedback": angle - error, "error": error}
        points = {part: {"positions": [value, 0.3]} for part, value in parts.items()}
        return ros2("control_msgs/JointTrajectoryControllerState", joint_names=["shoulder", "elbow"], **points)

    def plan(time):
        points = [{"positions": [0.0, 0.3]}, {"positions": [0.5 * reach(time + 0.2) + noise(time, 0.01), 0.3]}]
        return ros2("moveit_msgs/DisplayTrajectory", trajectory=[{"joint_trajectory": {"points": points}}])

    scene = stream("/arm_controller/controller_state", state, 0, end, 5)
    scene += stream("/display_planned_path", plan, 4.9, 29.9 if fails else end, 0.2)
    for topic in ("/move_action", "/arm_controller/follow_joint_trajectory"):
        lists = {5: (2,), 9: (5,), 25: (5, 2), 27: (5, 6 if fails else 2)}
        scene += [(time, f"{topic}/_action/status", goals(*statuses)) for time, statuses in lists.items()]
    return [*scene, (7, "/rosout", logged(40, "moveit.ros.occupancy_map_monitor", "No 3D sensor plugin(s) defined"))]


def px4_over_ros2(fails):
    """The setpoints stop, and a second later PX4 leaves offboard mode. In the clean run the operator calls it home."""

    def status(time):
        is_lost = fails and time >= CAUSE + 1
        mode = 5 if is_lost or time >= 35 else 14
        return ros2("px4_msgs/VehicleStatus", arming_state=2 if time > 2 else 1, nav_state=mode, failsafe=is_lost)

    def setpoint(time):
        return ros2("px4_msgs/TrajectorySetpoint", position=[math.sin(time / 3), 0, -2], velocity=[math.nan] * 3)

    scene = stream("/px4_1/fmu/out/vehicle_status_v1", status, 0, END, 2)
    return scene + stream("/px4_1/fmu/in/trajectory_setpoint", setpoint, 0, CAUSE if fails else END)


def px4_log(fails):
    """A gain is raised in flight, and the vehicle rolls past the failure detector's limit."""
    flags = ("fd_roll", "fd_pitch", "fd_alt", "fd_ext", "fd_arm_escs", "fd_battery", "fd_motor")
    formats = {
        "vehicle_status": ("uint8_t arming_state;uint8_t nav_state;bool failsafe;", "BB?"),
        "failure_detector_status": ("".join(f"bool {flag};" for flag in flags), "7?"),
        "failsafe_flags": ("bool manual_control_signal_lost;", "?"),
        "vehicle_attitude": ("float[4] q;", "4f"),
    }

    def attitude(time):
        roll = noise(time, 0.01) + fails * max(0, time - CAUSE) * 0.3 * math.sin(9 * time)
        return math.cos(roll / 2), math.sin(roll / 2), 0, 0

    end = 29 if fails else END
    samples = stream("vehicle_status", lambda t: (2, 3 if t < 12 else 2, False), 0, end, 2)
    samples += stream("failure_detector_status", lambda t: (fails and t >= 28, *[False] * 6), 0, end, 2)
    samples += stream("failsafe_flags", (True,), 0, end, 2) + stream("vehicle_attitude", attitude, 0, end, 20)
    parameters, changes = {"COM_DL_LOSS_T": 30, "MC_ROLLRATE_P": 0.15}, [(CAUSE, "MC_ROLLRATE_P", 0.6)] * fails
    return flight_log(formats, samples, parameters, changes, "failing" if fails else "clean")


def mavros(fails, message):
    """The position from motion capture jumps, and the autopilot reports a critical state."""

    def state(time):
        mode, status = "OFFBOARD" if time < 35 else "POSCTL", 5 if fails and time >= 27 else 4
        return message("mavros_msgs/State", connected=True, armed=time > 8, mode=mode, system_status=status)

    def pose(time, jump):
        return message("geometry_msgs/PoseStamped", pose={"position": {"x": jump + noise(time, 0.003), "z": 2}})

    scene = stream("/uav1/mavros/state", state, 0, END, 1)
    scene += stream("/uav1/mavros/setpoint_position/local", lambda t: pose(0, 0), 0, END)
    scene += stream("/uav1/mavros/vision_pose/pose", lambda t: pose(t, 3 * (fails and t >= CAUSE)), 0, END)
    return [*scene, (7, "/uav1/mavros/statustext/recv", message("mavros_msgs/StatusText", severity=2, text="PreArm"))]


def plain(fails, message):
    """A parameter is changed (in ROS 1, a mode), and then the motors report an error. The GPS has one all along."""

    def levels(time):
        return diagnostics(message, gps=2, lidar=2 * (time == 10), motors=2 * (fails and time >= 28))

    scene = stream("/diagnostics", levels, 0, END, 1)
    scene += stream("/cmd_vel", lambda t: message("geometry_msgs/Twist", linear={"x": 0.3 + noise(t, 0.01)}), 0, END)
    scene += stream("/estop", message("std_msgs/Bool", data=True), 0.5, 6, 2)
    if message is ros1:
        scene += [(time, "/drive_mode", ros1("std_msgs/String", data="eco")) for time in (1, 11)]
        scene += [(CAUSE, "/drive_mode", ros1("std_msgs/String", data="boost"))] * fails
        scene += stream("/dock/status", actionlib_goals(3, 2, 8), 6, END, 1)
        return [*scene, (15, "/rosout", ros1("rosgraph_msgs/Log", level=4, name="/motors", msg="Warm"))]
    scene += [(0.2, "/parameter_events", parameter_event("/motors", "new", "current_limit", 5.0))]
    scene += [(CAUSE, "/parameter_events", parameter_event("/motors", "changed", "current_limit", 50.0))] * fails
    scene += [(time, "/dock/_action/status", goals(status)) for time, status in ((6, 2), (9, 5))]
    return [*scene, (1, "/rosout", logged(40, "lidar", "No device yet")), (15, "/rosout", logged(30, "motors", "Warm"))]
