"""Scripted recordings and configs for black-box tests. Python's mcap and rosbags write them, not Backtrail.

A scene is a list of (seconds, topic, payload). A dict is written as JSON, and what `ros` returns as CDR.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import backtrail

START_NS = 1_760_000_000 * 10**9  # 2025-10-09 08:53:20 UTC
NAN = float("nan")
OWN_TYPES = {
    "acme/msg/Bump": "uint8 left\nuint8 right",
    "acme/msg/Step": "uint8[16] uuid\nuint64 serial\nuint8 mode\nfloat64 speed",
    "acme/msg/Push": "float64 force\nfloat64 depth",
    "nav2_msgs/msg/CollisionMonitorState": "uint8 action_type\nstring polygon_name",
}
STOP = """
[[decisions]]
topic = "/cmd"

[[outcomes]]
topic = "/estop"
outcome_kind = "e_stop"
"""


class Raw(NamedTuple):
    data: bytes
    schema_name: str = ""
    schema: str = ""
    encoding: str = "cdr"


@cache
def _types():
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in OWN_TYPES.items():
        store.register(get_types_from_msg(text, name))
    return store


def filled(store, kind, detail, given):
    if kind == Nodetype.NAME:
        fields = store.fielddefs[detail][1]
        assert set(given or {}) <= {name for name, _ in fields}
        return store.types[detail](**{name: filled(store, *shape, (given or {}).get(name)) for name, shape in fields})
    if kind == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    element, length = detail
    items = [filled(store, *element, item) for item in given or [None] * (length if kind == Nodetype.ARRAY else 0)]
    return np.array(items, element[1][0]) if element[0] == Nodetype.BASE and element[1][0] != "string" else items


@cache
def _schema(name):
    return _types().generate_msgdef(name, ros_version=2)[0]


def ros(short_name, **fields):
    """Nested messages are dicts, and what is left out is zero."""
    name = short_name.replace("/", "/msg/")
    return Raw(bytes(_types().serialize_cdr(filled(_types(), Nodetype.NAME, name, fields), name)), name, _schema(name))


def flag(is_set):
    return ros("std_msgs/Bool", data=is_set)


def twist(speed=0.0, turn=0.0):
    return ros("geometry_msgs/Twist", linear={"x": speed}, angular={"z": turn})


def odometry(speed=0.0, turn=0.0):
    return ros("nav_msgs/Odometry", twist={"twist": {"linear": {"x": speed}, "angular": {"z": turn}}})


def transforms(*children):
    return ros(
        "tf2_msgs/TFMessage", transforms=[{"header": {"frame_id": "odom"}, "child_frame_id": c} for c in children]
    )


def stream(topic, payload, start, end, hz=10):
    """From `start` to just before `end`. `payload` may be a function of the time."""
    times = (round(start + n / hz, 9) for n in range(round((end - start) * hz)))
    return [(time, topic, payload(time) if callable(payload) else payload) for time in times]


def series(topic, payloads, step=1):
    return [(n * step, topic, payload) for n, payload in enumerate(payloads)]


def presses(*times):
    """An e-stop that is released at first, and pressed for 0.1 s at each time."""
    edges = [edge for time in times for edge in ((time, True), (time + 0.1, False))]
    return [(time, "/estop", flag(is_set)) for time, is_set in [(0, False), *edges]]


def stop_scene(*times, end=20):
    """For the config STOP. The command steps from 0.2 to 0.9 at 8 s."""
    return stream("/cmd", lambda time: twist(0.2 if time < 8 else 0.9), 0, end) + presses(*times)


def in_order(scene):
    return sorted(scene, key=lambda message: message[0])


def ns(seconds, start_ns=START_NS):
    """None is a stamp of zero."""
    return 0 if seconds is None else start_ns + round(seconds * 10**9)


def seconds(time_ns, start_ns=START_NS):
    return round((time_ns - start_ns) / 10**9, 6)


def write(scene, path="run.mcap", *, start_ns=START_NS, sort=True, skew_ns=0, latched=(), chunk_size=1 << 20):
    """`skew_ns` is added to the publish times."""
    path, channels = Path(path), {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=chunk_size, compression=CompressionType.ZSTD)
        writer.start()
        for time, topic, payload in in_order(scene) if sort else scene:
            raw = payload if isinstance(payload, Raw) else Raw(json.dumps(payload).encode(), encoding="json")
            if topic not in channels:
                schema = raw.schema_name and writer.register_schema(raw.schema_name, "ros2msg", raw.schema.encode())
                metadata = {"offered_qos_profiles": "- durability: 1"} if topic in latched else {}
                channels[topic] = writer.register_channel(topic, raw.encoding, schema or 0, metadata)
            writer.add_message(channels[topic], ns(time, start_ns), raw.data, ns(time, start_ns) + skew_ns)
        writer.finish()
    return path


def cut_short(path, share):
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(len(content) * share)])
    return path


def config(text, path="robot.toml"):
    Path(path).write_text(text)
    return Path(path)


def table(heading, **settings):
    """One TOML table. `for_` stands for the key `for`."""
    lines = (f"{key.rstrip('_')} = {json.dumps(value)}\n" for key, value in settings.items() if value is not None)
    return f"[[{heading}]]\n{''.join(lines)}"


def rule(when=None, topic="/a", outcome_kind="fault", cooldown="0s", **settings):
    return table("outcomes", topic=topic, outcome_kind=outcome_kind, when=when, cooldown=cooldown, **settings)


def decision(topic, **settings):
    return table("decisions", topic=topic, **settings)


def run(scene, text, *, start_ns=START_NS, sort=True, store=False, **options):
    config(text)
    return backtrail.attribute(write(scene, start_ns=start_ns, sort=sort), store=store, **options)


def times(result, start_ns=START_NS):
    return [seconds(incident.outcome.time_ns, start_ns) for incident in result.incidents]


def only(result):
    (incident,) = result.incidents
    return incident


def warnings(result):
    return "\n".join(finding.text for recording in result.recordings for finding in recording.findings)


def messages_of(path):
    """(schema, channel, message) by Python's mcap, in the written order, with CRCs checked."""
    with Path(path).open("rb") as file:
        return list(make_reader(file, validate_crcs=True).iter_messages(log_time_order=False))
