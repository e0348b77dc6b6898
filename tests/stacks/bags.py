"""Writes a stack's recordings as its own recorder would. The types are stated here, apart from the bundled layouts."""

import sqlite3
import struct
from contextlib import closing
from functools import cache
from pathlib import Path

from rosbags.interfaces import Nodetype
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ros_writers import insert, write_db3
from scenes import Raw, filled, in_order, ns

POINT, MULTI = "trajectory_msgs/JointTrajectoryPoint", "trajectory_msgs/MultiDOFJointTrajectoryPoint"
HUMBLE_PARTS = ("reference", "feedback", "error", "output", "desired", "actual")
TYPES = {
    "nav2_msgs/CollisionMonitorState": "uint8 action_type, string polygon_name",
    "control_msgs/JointTrajectoryControllerState": "std_msgs/Header header, string[] joint_names, "
    + "".join(f"{POINT} {part}, " for part in HUMBLE_PARTS)
    + "string[] multi_dof_joint_names, "
    + ", ".join(f"{MULTI} multi_dof_{part}" for part in HUMBLE_PARTS),
    "object_recognition_msgs/ObjectType": "string key, string db",
    "moveit_msgs/CollisionObject": "std_msgs/Header header, geometry_msgs/Pose pose, string id",
    "moveit_msgs/AttachedCollisionObject": "string link_name, CollisionObject object",
    "moveit_msgs/RobotState": "sensor_msgs/JointState joint_state, sensor_msgs/MultiDOFJointState multi_dof_joint_state"
    ", AttachedCollisionObject[] attached_collision_objects, bool is_diff",
    "moveit_msgs/RobotTrajectory": "trajectory_msgs/JointTrajectory joint_trajectory, "
    "trajectory_msgs/MultiDOFJointTrajectory multi_dof_joint_trajectory",
    "moveit_msgs/DisplayTrajectory": "string model_id, RobotTrajectory[] trajectory, RobotState trajectory_start",
    "mavros_msgs/State": "std_msgs/Header header, bool connected, bool armed, bool guided, bool manual_input, "
    "string mode, uint8 system_status",
    "mavros_msgs/StatusText": "std_msgs/Header header, uint8 severity, string text",
    "irobot_create_msgs/HazardDetection": "std_msgs/Header header, uint8 type",
    "irobot_create_msgs/HazardDetectionVector": "std_msgs/Header header, HazardDetection[] detections",
    "kobuki_ros_interfaces/BumperEvent": "uint8 bumper, uint8 state",
    "px4_msgs/TrajectorySetpoint": "uint64 timestamp, float32[3] position, float32[3] velocity, "
    "float32[3] acceleration, float32[3] jerk, float32 yaw, float32 yawspeed",
    # Of PX4 1.16. The 21 flags and ids that end it are zero in these recordings.
    "px4_msgs/VehicleStatus": "uint64 timestamp, uint64 armed_time, uint64 takeoff_time, uint8 arming_state, "
    "uint8 latest_arming_reason, uint8 latest_disarming_reason, uint64 nav_state_timestamp, "
    "uint8 nav_state_user_intention, uint8 nav_state, uint8 executor_in_charge, uint32 valid_nav_states_mask, "
    "uint32 can_set_nav_states_mask, uint16 failure_detector_status, uint8 hil_state, uint8 vehicle_type, "
    "bool failsafe, bool failsafe_and_user_took_over, uint8 failsafe_defer_state, uint8[21] rest",
}


@cache
def _store(is_ros1):
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    own = {name: fields for name, fields in TYPES.items() if not is_ros1 or name.startswith("mavros")}
    if is_ros1:
        own["tf2_msgs/TFMessage"] = "geometry_msgs/TransformStamped[] transforms"
    for name, fields in own.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name.replace("/", "/msg/")))
    return store


@cache
def _schema(name):
    return _store(False).generate_msgdef(name, ros_version=2)[0]


def ros2(short_name, **fields):
    name, store = short_name.replace("/", "/msg/"), _store(False)
    return Raw(bytes(store.serialize_cdr(filled(store, Nodetype.NAME, name, fields), name)), name, _schema(name))


def ros1(short_name, **fields):
    name, store = short_name.replace("/", "/msg/"), _store(True)
    return Raw(bytes(store.serialize_ros1(filled(store, Nodetype.NAME, name, fields), name)), name, encoding="ros1")


def humble_bag(scene, name="run", silent=()):
    """A db3 file, which carries no definitions. `silent` are topics and types with no message."""
    path = write_db3(Path(f"{name}/{name}_0.db3"), [], page_bytes=4096)
    types = {topic: payload.schema_name for _, topic, payload in scene} | dict(silent)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM topics")
        database.executemany("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '')", types.items())
        insert(database, [(topic, ns(time), payload.data) for time, topic, payload in in_order(scene)])
    return path


def noetic_bag(scene, name="run"):
    path, connections = Path(f"{name}.bag"), {}
    with Writer(path) as writer:
        for time, topic, payload in in_order(scene):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, payload.schema_name, typestore=_store(True))
            writer.write(connections[topic], ns(time), payload.data)
    return path


def flight_log(formats, samples, parameters, changes=(), name="run"):
    """`formats` gives each topic's fields and their struct codes. A sample is (seconds, topic, values)."""

    def record(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    def parameter(key, value):
        return record("P", bytes([len(key) + 6]) + f"float {key}".encode() + struct.pack("<f", value))

    content = b"ULog\x01\x12\x35\x01" + bytes(8)
    content += b"".join(record("F", f"{t}:uint64_t timestamp;{fields}".encode()) for t, (fields, _) in formats.items())
    content += b"".join(parameter(*pair) for pair in parameters.items())
    content += b"".join(record("A", struct.pack("<BH", 0, n) + topic.encode()) for n, topic in enumerate(formats))
    for time, topic, values in in_order([*samples, *((time, None, pair) for time, *pair in changes)]):
        if topic is None:
            content += parameter(*values)
        else:
            number, time_us = list(formats).index(topic), round((time + 10) * 1e6)
            content += record("D", struct.pack(f"<HQ{formats[topic][1]}", number, time_us, *values))
    Path(f"{name}.ulg").write_bytes(content)
    return Path(f"{name}.ulg")


def goals(*statuses):
    listed = [{"goal_info": {"goal_id": {"uuid": [n] * 16}}, "status": status} for n, status in enumerate(statuses, 1)]
    return ros2("action_msgs/GoalStatusArray", status_list=listed)


def actionlib_goals(*statuses):
    listed = [{"goal_id": {"id": f"/client-{n}"}, "status": status} for n, status in enumerate(statuses, 1)]
    return ros1("actionlib_msgs/GoalStatusArray", status_list=listed)


def logged(level, node, text):
    return ros2("rcl_interfaces/Log", level=level, name=node, msg=text)


def parameter_event(node, kind, name, value):
    """`kind` is new or changed."""
    named = [{"name": name, "value": {"type": 3, "double_value": value}}]
    return ros2("rcl_interfaces/ParameterEvent", node=node, **{f"{kind}_parameters": named})


def diagnostics(message=ros2, **levels):
    return message("diagnostic_msgs/DiagnosticArray", status=[{"name": n, "level": v} for n, v in levels.items()])
