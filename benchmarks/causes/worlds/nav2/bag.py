"""Turns the brief values that a run keeps into whole ROS messages, which only a run that is written needs."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np
from rosbags.typesys import get_types_from_msg

from causes.world import Run, Value
from causes.worlds.nav2.warehouse import BEAMS, BORDER_M, LASER_AHEAD_M, SOLIDS, cells, clearances, ranges, route
from causes.writing import ROS, TYPES

MONITOR_STATE = "nav2_msgs/msg/CollisionMonitorState"
ACTIONS = "".join(
    f"uint8 {name}={i}\n" for i, name in enumerate(("DO_NOTHING", "STOP", "SLOWDOWN", "APPROACH", "LIMIT"))
)
ROS.register(get_types_from_msg(f"{ACTIONS}uint8 action_type\nstring polygon_name", MONITOR_STATE))

Header, Time = TYPES["std_msgs/msg/Header"], TYPES["builtin_interfaces/msg/Time"]
Point, Vector, Quaternion, Pose, PoseStamped, Twist = (
    TYPES[f"geometry_msgs/msg/{name}"] for name in ("Point", "Vector3", "Quaternion", "Pose", "PoseStamped", "Twist")
)
MOUNTS = (("laser", LASER_AHEAD_M, 0.25), ("imu_link", 0.0, 0.1))


def ros(name: str, *fields: object) -> Any:
    return TYPES[name.replace("/", "/msg/")](*fields)


def turned(yaw: float) -> Any:
    yaw = math.remainder(yaw, math.tau)
    return Quaternion(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def pose(at: complex, yaw: float) -> Any:
    return Pose(Point(at.real, at.imag, 0.0), turned(yaw))


def twist(v: float, w: float) -> Any:
    return Twist(Vector(v, 0.0, 0.0), Vector(0.0, 0.0, w))


def planar(x: float, y: float, yaw: float) -> Any:
    return np.diag([x, y, 0, 0, 0, yaw]).ravel()


ODOM_COVARIANCE, IMU_COVARIANCE = planar(0.001, 0.001, 0.01), np.eye(3).ravel()


class Bag:
    """Called with each message in the order of time. Each method is named for the last word of its topic."""

    def __init__(self, run: Run, start_ns: int, namespace: str) -> None:
        self.start_ns, self.namespace, self.seed = start_ns, namespace, run.seed
        self.rng, self.t, self.scanned_at = np.random.default_rng([run.seed, 1]), 0.0, 0.0
        self.gyro_bias = self.rng.normal(0, 0.001)

    def __call__(self, t: float, topic: str, value: Value) -> object:
        self.t = t
        if not isinstance(value, tuple):
            return ros("std_msgs/Bool", value)
        return twist(*value) if topic.startswith("/cmd_vel") else getattr(self, topic.rpartition("/")[2])(*value)

    def time(self, t: float) -> Any:
        return Time(*divmod(self.start_ns + round(t * 1e9), 10**9))

    def header(self, frame: str, t: float | None = None) -> Any:
        return Header(self.time(self.t - 0.001 if t is None else t), frame)

    def transform(self, header: Any, child: str, at: complex, z: float, yaw: float) -> Any:
        moved = ros("geometry_msgs/Transform", Vector(at.real, at.imag, z), turned(yaw))
        return ros("geometry_msgs/TransformStamped", header, child, moved)

    def tf(self, parent: str, child: str, at: complex, yaw: float) -> Any:
        # AMCL dates its transform ahead, by its transform_tolerance.
        header = self.header(parent, self.scanned_at + 1.0 if parent == "map" else None)
        return ros("tf2_msgs/TFMessage", [self.transform(header, child, at, 0.0, yaw)])

    def tf_static(self) -> Any:
        header = self.header("base_link", -60.0)
        return ros("tf2_msgs/TFMessage", [self.transform(header, name, x, z, 0.0) for name, x, z in MOUNTS])

    def map(self) -> Any:
        centres = cells(0.05) + (0.025 + 0.025j)
        is_solid = clearances(centres, SOLIDS) == 0
        is_hidden = clearances(centres, [(x0 + 0.1, y0 + 0.1, x1 - 0.1, y1 - 0.1) for x0, y0, x1, y1 in SOLIDS]) == 0
        grid = np.where(is_hidden, -1, 100 * is_solid).astype(np.int8)
        origin = pose(complex(-BORDER_M, -BORDER_M), 0.0)
        info = ros("nav_msgs/MapMetaData", self.time(-60.0), 0.05, grid.shape[1], grid.shape[0], origin)
        return ros("nav_msgs/OccupancyGrid", self.header("map", -60.0), info, grid.ravel())

    def amcl_pose(self, at: complex, yaw: float, variance: float) -> Any:
        x, y, turn = variance * self.rng.lognormal(0, 0.1, 3)
        covariance = planar(x, y, 0.5 * turn)
        covariance[[1, 6]] = variance * self.rng.normal(0, 0.1)
        estimate = ros("geometry_msgs/PoseWithCovariance", pose(at, yaw), covariance)
        return ros("geometry_msgs/PoseWithCovarianceStamped", self.header("map", self.scanned_at), estimate)

    def goal_pose(self, at: complex, yaw: float) -> Any:
        return PoseStamped(self.header("map"), pose(at, yaw))

    def plan(self, start: complex, station: int, missing: int | None, goal_yaw: float) -> Any:
        """As NavFn's: only the last pose has a heading."""
        header, ahead, (*way, goal) = self.header("map"), turned(0.0), route(start, station, missing)
        poses = [PoseStamped(header, Pose(Point(at.real, at.imag, 0.0), ahead)) for at in way]
        return ros("nav_msgs/Path", header, [*poses, PoseStamped(header, pose(goal, goal_yaw))])

    def odom(self, at: complex, yaw: float, v: float, w: float) -> Any:
        dv, dw = self.rng.normal(size=2) * (abs(v) + abs(w) > 0.005)  # encoders at rest have no noise
        place = ros("geometry_msgs/PoseWithCovariance", pose(at, yaw), ODOM_COVARIANCE)
        speed = ros("geometry_msgs/TwistWithCovariance", twist(v + 0.004 * dv, w + 0.01 * dw), ODOM_COVARIANCE)
        return ros("nav_msgs/Odometry", self.header("odom"), "base_link", place, speed)

    def imu(self, accel: complex, w: float, yaw: float, v: float) -> Any:
        n = (self.rng.normal(size=6) * (1 + 3 * abs(v))).tolist()  # it rattles as it rolls
        rate = Vector(0.002 * n[0], 0.002 * n[1], w + self.gyro_bias + 0.002 * n[2])
        force = Vector(accel.real + 0.03 * n[3], accel.imag + 0.03 * n[4], 9.81 + 0.04 * n[5])
        fields = (turned(yaw + self.gyro_bias * self.t), 0.0025 * IMU_COVARIANCE, rate, 4e-5 * IMU_COVARIANCE)
        return ros("sensor_msgs/Imu", self.header("imu_link"), *fields, force, 0.01 * IMU_COVARIANCE)

    def scan(self, at: complex, yaw: float, others: Any) -> Any:
        self.scanned_at, apart = self.t - 0.005, math.tau / len(BEAMS)
        seen = ranges(at, cmath.rect(1, yaw), others) + self.rng.normal(0, 0.01, len(BEAMS))
        seen[(seen > 12) | (self.rng.random(len(BEAMS)) < 0.005)] = np.inf
        limits = (-math.pi, math.pi - apart, apart, 0.0, 0.1, 0.05, 12.0)
        header = self.header("laser", self.scanned_at)
        return ros("sensor_msgs/LaserScan", header, *limits, seen.round(3).astype("f4"), np.empty(0, "f4"))

    def collision_monitor_state(self, action: int, polygon: str) -> Any:
        return TYPES[MONITOR_STATE](action, polygon)

    def status(self, *goals: tuple[float, int]) -> Any:
        statuses = []
        for index, (accepted_at, status) in enumerate(goals):
            uuid = np.random.default_rng([self.seed, 2, index]).integers(256, size=16, dtype=np.uint8)
            info = ros("action_msgs/GoalInfo", ros("unique_identifier_msgs/UUID", uuid), self.time(accepted_at))
            statuses.append(ros("action_msgs/GoalStatus", info, status))
        return ros("action_msgs/GoalStatusArray", statuses)

    def node(self, name: str) -> str:
        return f"/{name}" if name == "rosbag2_recorder" else f"{self.namespace}/{name}"

    def rosout(self, level: int, node: str, text: str) -> Any:
        logger = self.node(node)[1:].replace("/", ".")
        return ros("rcl_interfaces/Log", self.time(self.t - 0.0003), level, logger, text, "", "", 0)

    def parameter_events(self, node: str, name: str, value: float) -> Any:
        """A number is a change. A flag is a new parameter, such as the recorder declares as it starts."""
        is_flag = isinstance(value, bool)
        scalars = (1, value, 0, 0.0, "") if is_flag else (3, False, 0, value, "")
        arrays = (np.empty(0, kind) for kind in ("u1", "?", "i8", "f8"))
        named = [ros("rcl_interfaces/Parameter", name, ros("rcl_interfaces/ParameterValue", *scalars, *arrays, []))]
        new, changed = (named, []) if is_flag else ([], named)
        return ros("rcl_interfaces/ParameterEvent", self.time(self.t - 0.0003), self.node(node), new, changed, [])
