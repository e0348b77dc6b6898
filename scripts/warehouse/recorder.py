"""ROS 2 messages, and the file that they go into."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from mcap.writer import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from warehouse.floor import Pose, tidy

# Standard ROS has no plain topic for a goal with an id, so these two stand for a fleet's own package.
OWN_TYPES = {
    "warehouse_msgs/msg/Goal": "std_msgs/Header header\nuint32 id\nstring station\ngeometry_msgs/Pose pose",
    "warehouse_msgs/msg/Result": "std_msgs/Header header\nuint32 goal_id\nbool success\nstring message",
}
LATCHED = {"/tf_static", "/amcl_pose", "/mode", "/map", "/footprint"}
QOS = (
    "- history: keep_last\n  depth: 1\n  reliability: reliable\n  durability: {}\n"
    "  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n    sec: 0\n    nsec: 0\n  liveliness: automatic\n"
    "  liveliness_lease_duration:\n    sec: 0\n    nsec: 0\n  avoid_ros_namespace_conventions: false"
)


class Recorder:
    """Builds ROS 2 messages and writes them as rosbag2 does."""

    def __init__(self, writer: Writer, start_ns: int, only: Collection[str] | None = None) -> None:
        self.writer, self.only = writer, only
        self.start_ns = self.now_ns = start_ns
        self.types = get_typestore(Stores.ROS2_JAZZY)
        for name, text in OWN_TYPES.items():
            self.types.register(get_types_from_msg(text, name))
        self.channels: dict[str, int] = {}

    def new(self, name: str, *values: Any) -> Any:
        return self.types.types[name.replace("/", "/msg/")](*values)

    def header(self, frame: str) -> Any:
        return self.new("std_msgs/Header", self.new("builtin_interfaces/Time", *divmod(self.now_ns, 10**9)), frame)

    def placed(self, pose: Pose, z: float = 0.0, kind: str = "Pose", place: str = "Point") -> Any:
        turn = self.new("geometry_msgs/Quaternion", 0, 0, *(tidy(f(pose.yaw / 2), 5) for f in (math.sin, math.cos)))
        return self.new(f"geometry_msgs/{kind}", self.new(f"geometry_msgs/{place}", *map(tidy, (*pose[:2], z))), turn)

    def uncertain(self, pose: Pose, variance: float) -> Any:
        covariance = np.diag([variance, variance, 0, 0, 0, variance / 4]).ravel()
        return self.new("geometry_msgs/PoseWithCovariance", self.placed(pose), covariance)

    def twist(self, speed: float, turn: float) -> Any:
        parts = (self.new("geometry_msgs/Vector3", *part) for part in ((tidy(speed), 0, 0), (0, 0, tidy(turn))))
        return self.new("geometry_msgs/Twist", *parts)

    def transform(self, topic: str, parent: str, child: str, pose: Pose, z: float = 0.0) -> None:
        step = self.placed(pose, z, "Transform", "Vector3")
        stamped = self.new("geometry_msgs/TransformStamped", self.header(parent), child, step)
        self.publish(topic, self.new("tf2_msgs/TFMessage", [stamped]))

    def keeps(self, topic: str) -> bool:
        return self.only is None or topic in self.only

    def publish(self, topic: str, message: Any) -> int:
        """Returns the message's log time. The next one comes a little later, as at a real recorder."""
        time_ns, self.now_ns = self.now_ns, self.now_ns + 1_000_000
        if not self.keeps(topic):
            return time_ns
        name = message.__msgtype__
        if topic not in self.channels:
            definition, _ = self.types.generate_msgdef(name, ros_version=2)
            schema = self.writer.register_schema(name, "ros2msg", definition.encode())
            qos = QOS.format("transient_local" if topic in LATCHED else "volatile")
            self.channels[topic] = self.writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": qos})
        data = bytes(self.types.serialize_cdr(message, name, little_endian=True))
        self.writer.add_message(self.channels[topic], time_ns, data, time_ns)
        return time_ns

    def show(self, topic: str, name: str, *values: Any) -> None:
        """Publishes what is only for a viewer. It takes no time, so that it moves no incident."""
        self.now_ns = self.publish(topic, self.new(name, *values))

    def say(self, level: int, node: str, text: str) -> None:
        self.show("/rosout", "rcl_interfaces/Log", self.header("").stamp, level, node, text, "", "", 0)

    def parameters(self, node: str, values: dict[str, int]) -> None:
        """What a node announces when it starts."""
        empty = [np.zeros(0, kind) for kind in (np.uint8, bool, np.int64, np.float64)]
        typed = {
            n: self.new("rcl_interfaces/ParameterValue", 2, False, v, 0, "", *empty, []) for n, v in values.items()
        }
        new = [self.new("rcl_interfaces/Parameter", *each) for each in typed.items()]
        self.show("/parameter_events", "rcl_interfaces/ParameterEvent", self.header("").stamp, node, new, [], [])
