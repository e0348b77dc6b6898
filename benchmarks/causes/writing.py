"""Writes a world as FOLDER/{runs/*.mcap, robot.toml, truth.jsonl}, in ROS 2's encodings."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from causes.proving import draw_case
from causes.world import Joints, Run, Value, World

EPOCH_NS = 1_780_000_000 * 10**9
ROS = get_typestore(Stores.ROS2_JAZZY)
TYPES: dict[str, Any] = ROS.types


def ros_message(type_name: str, value: Value, stamp_ns: int) -> object:
    make = TYPES[type_name]
    if isinstance(value, (str, bool, int, float)):
        return make(value)
    if isinstance(value, Joints):
        header = TYPES["std_msgs/msg/Header"](TYPES["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9)), "")
        columns = (np.array(column, np.float64) for column in (value.position, value.velocity, value.effort))
        return make(header, list(value.name), *columns)
    if type_name.endswith("MultiArray"):
        return make(TYPES["std_msgs/msg/MultiArrayLayout"]([], 0), np.array(value, np.float32))
    if type_name.endswith(("Twist", "Accel", "Wrench")):
        vector = TYPES["geometry_msgs/msg/Vector3"]
        return make(vector(*value[:3]), vector(*value[3:]))
    return make(*value)


def write_run(world: World, run: Run, start_ns: int, seed: int, path: Path) -> None:
    types = {**world.decisions, **world.signals, world.outcome[0]: "std_msgs/msg/Bool"}
    build = world.builder(run, start_ns, seed)
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(profile="ros2")
        schemas = {
            name: writer.register_schema(name, "ros2msg", ROS.generate_msgdef(name, ros_version=2)[0].encode())
            for name in sorted(set(types.values()))
        }
        channels = {
            topic: writer.register_channel(world.topic(topic, seed), "cdr", schemas[name])
            for topic, name in types.items()
        }
        for t, topic, value in sorted(run.messages, key=lambda message: message[0]):
            stamp = start_ns + round(t * 1e9)
            message = build(t, topic, value) if build else ros_message(types[topic], value, stamp)
            data = bytes(ROS.serialize_cdr(message, types[topic]))
            writer.add_message(channels[topic], stamp, data, stamp)
        writer.finish()


def robot_toml(world: World, seed: int) -> str:
    def table(name: str, topic: str) -> str:
        inputs = f"\ninputs = {json.dumps(world.inputs[topic])}" if world.inputs.get(topic) else ""
        return f'[[{name}]]\ntopic = "{topic}"{inputs}'

    tables = [f'robot_id = "{world.name}-{seed}"\nembodiment = "{world.name}"\npolicy_version = "v1"']
    tables += [table("decisions", topic) for topic in world.decisions]
    tables += [table("signals", topic) for topic in world.signals]
    topic, kind = world.outcome
    tables.append(f'{table("outcomes", topic)}\noutcome_kind = "{kind}"\nwindow = "{world.window_s:g}s"')
    return "\n\n".join(tables) + "\n"


def make(world: World, folder: Path, runs: int, seed: int) -> None:
    """truth.jsonl is written last, so a folder that has it is whole."""
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    if world.configured:
        (folder / "robot.toml").write_text(robot_toml(world, seed))
    apart_ns = math.ceil(world.seconds / 50) * 100 * 10**9
    truth = []
    for index in range(runs):
        case = draw_case(world, seed * 100_000 + index)
        run, cause, start_ns = case.run, case.cause, EPOCH_NS + index * apart_ns
        write_run(world, run, start_ns, seed, folder / "runs" / f"{index:04}.mcap")
        if cause and run.failed_at:
            truth.append(
                {
                    "run": f"{index:04}.mcap",
                    "outcome_ns": start_ns + round(run.failed_at * 1e9),
                    "kind": cause.kind,
                    "topic": cause.topic and world.topic(cause.topic, seed),
                    "also_on": [world.topic(name, seed) for name in world.also_on.get(cause.topic or "", ())],
                    "start_ns": start_ns + round(cause.start * 1e9),
                    "end_ns": start_ns + round(min(cause.end, run.failed_at) * 1e9),
                }
            )
    (folder / "truth.jsonl").write_text("".join(json.dumps(row) + "\n" for row in truth))
