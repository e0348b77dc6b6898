"""Writes scripted runs as MCAP or ULog, with the message types of the stacks that the examples are for."""

import json
import struct
from dataclasses import dataclass
from functools import cache

import numpy as np
from mcap.writer import Writer
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START_NS = 1_770_000_000 * 10**9
HEADER, POINT = "std_msgs/Header header", "trajectory_msgs/JointTrajectoryPoint"
# The types that rosbags lacks. Those marked stop before their last fields, which no example reads.
DEFINITIONS = {
    "nav2_msgs/CollisionMonitorState": "uint8 action_type;string polygon_name",
    "nav2_msgs/BehaviorTreeStatusChange": (
        "builtin_interfaces/Time timestamp;string node_name;string previous_status;string current_status"
    ),
    "nav2_msgs/BehaviorTreeLog": "builtin_interfaces/Time timestamp;nav2_msgs/BehaviorTreeStatusChange[] event_log",
    "mavros_msgs/State": f"{HEADER};bool connected;bool armed;bool guided;string mode;uint8 system_status",
    "mavros_msgs/ExtendedState": f"{HEADER};uint8 vtol_state;uint8 landed_state",
    "mavros_msgs/StatusText": f"{HEADER};uint8 severity;string text",
    "mavros_msgs/PositionTarget": (
        f"{HEADER};uint8 coordinate_frame;uint16 type_mask;geometry_msgs/Point position;geometry_msgs/Vector3 velocity;"
        "geometry_msgs/Vector3 acceleration_or_force;float32 yaw;float32 yaw_rate"
    ),
    "moveit_msgs/ServoStatus": "int8 code;string message",
    "moveit_msgs/RobotTrajectory": (
        "trajectory_msgs/JointTrajectory joint_trajectory;"
        "trajectory_msgs/MultiDOFJointTrajectory multi_dof_joint_trajectory"
    ),
    "moveit_msgs/DisplayTrajectory": "string model_id;moveit_msgs/RobotTrajectory[] trajectory",  # shortened
    "control_msgs/JointTrajectoryControllerState": (  # shortened
        f"{HEADER};string[] joint_names;{POINT} reference;{POINT} feedback;{POINT} error;{POINT} output"
    ),
}


@dataclass
class Run:
    """Times are seconds. A value's key is a dotted path, and fields that are left out are zero."""

    # topic: (type, values), sent at 10 Hz. With no values, the topic has only its events.
    topics: dict
    # (time, topic, values) is one more message. (start, end, topic, values) changes a stream, or with None silences it.
    healthy: list
    # The same, only in the failing run, each after the names and times of the incidents that it must cause.
    faults: list

    def messages(self, failing):
        script = self.healthy + [step for _, *steps in self.faults if failing for step in steps]
        last_s = max(step[-3] for step in self.healthy + [step for _, *steps in self.faults for step in steps])
        for tick in range(round(last_s * 10) + 50):
            for topic, (_, values) in self.topics.items():
                for *span, _, change in (step for step in script if step[-2] == topic):
                    if len(span) == 1 and round(span[0] * 10) == tick:
                        yield START_NS + tick * 10**8, topic, change
                    elif len(span) == 2 and span[0] <= tick / 10 < span[1]:
                        values = None if change is None else values | change
                if values is not None:
                    yield START_NS + tick * 10**8, topic, values


@cache
def types():
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in DEFINITIONS.items():
        store.register(get_types_from_msg(fields.replace(";", "\n"), name.replace("/", "/msg/")))
    return store


def build(name, values):
    fields = dict(types().fielddefs[name][1])
    assert {key.partition(".")[0] for key in values} <= set(fields), f"{name} lacks one of {list(values)}"
    built = {}
    for field, (node, detail) in fields.items():
        if node == Nodetype.BASE:
            built[field] = values.get(field, "" if detail[0] == "string" else 0)
        elif node == Nodetype.NAME:
            inner = {key.partition(".")[2]: value for key, value in values.items() if key.startswith(f"{field}.")}
            built[field] = build(detail, inner)
        else:
            (element_node, element), length = detail
            items = values.get(field, [0] * length if node == Nodetype.ARRAY else [])
            if element_node == Nodetype.NAME:
                built[field] = [build(element, item) for item in items]
            else:
                built[field] = items if element[0] == "string" else np.array(items, element[0])
    return types().types[name](**built)


def write_mcap(path, run, failing):
    """As with rosbag2, a topic that never speaks still has its channel."""
    with path.open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start()
        names = {topic: name.replace("/", "/msg/") for topic, (name, _) in run.topics.items()}
        for topic, name in names.items():
            if name == "json":
                channels[topic] = writer.register_channel(topic, "json", 0)
            else:
                definition = types().generate_msgdef(name, ros_version=2)[0].encode()
                schema = writer.register_schema(name, "ros2msg", definition)
                channels[topic] = writer.register_channel(topic, "cdr", schema)
        for time_ns, topic, values in run.messages(failing):
            name = names[topic]
            data = json.dumps(values).encode() if name == "json" else types().serialize_cdr(build(name, values), name)
            writer.add_message(channels[topic], time_ns, bytes(data), time_ns)
        writer.finish()


def write_ulog(path, run, failing):
    """A topic's type is its list of fields."""

    def record(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    codes = {"bool": "?", "uint8_t": "B", "uint32_t": "I", "float": "f"}
    formats = {topic: fields for topic, (fields, _) in run.topics.items() if topic != "/log"}
    parts = [b"ULog\x01\x12\x35\x01", struct.pack("<Q", START_NS // 1000), record("B", bytes(40))]
    parts += [record("F", f"{topic[1:]}:uint64_t timestamp;{fields};".encode()) for topic, fields in formats.items()]
    parts += [record("A", struct.pack("<BH", 0, number) + topic[1:].encode()) for number, topic in enumerate(formats)]
    for time_ns, topic, values in run.messages(failing):
        if topic == "/log":
            parts.append(record("L", struct.pack("<cQ", b"%d" % values["level"], time_ns // 1000) + values["text"]))
        else:
            fields = [field.split() for field in formats[topic].split(";")]
            body = b"".join(struct.pack(f"<{codes[kind]}", values.get(name, 0)) for kind, name in fields)
            parts.append(record("D", struct.pack("<HQ", list(formats).index(topic), time_ns // 1000) + body))
    path.write_bytes(b"".join(parts))
