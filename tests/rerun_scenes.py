"""Robots to draw, and reading an .rrd back with Rerun's own reader."""

import math
import uuid
from collections import defaultdict
from pathlib import Path

import numpy as np
from rerun.chunk import RrdReader

import backtrail
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.viewers.rerun import incident as drawing
from backtrail.workbench.clips import viewing
from scenes import STOP, config, decision, flag, ns, presses, ros, rule, stream, write

LINKS_M = (0.3, 0.42, 0.38, 0.1)
JOINTS = ("waist", "shoulder", "elbow", "wrist")
ARM = decision("/target") + decision("/task_state") + rule("force > 40", "/push", "collision", window="4s")


class Saved:
    """An .rrd's rows, by entity and component, and its blueprint's."""

    def __init__(self, path, contents=None, timeline="since_outcome"):
        reader, self.contents = RrdReader(str(path)), contents
        (recording,), self.blueprints = reader.recordings(), reader.blueprints()
        self.data, self.blueprint = _rows(reader, recording, timeline), _rows(reader, self.blueprints[-1])

    def rows(self, entity, component):
        """(seconds from the outcome, values), in time order."""
        return sorted(self.data[entity].get(component, []), key=lambda row: row[0] or 0)

    def at(self, entity, component, second=0.0):
        return [values for time, values in self.rows(entity, component) if time is None or time <= second + 1e-9][-1]

    def series(self, entity):
        return [(time, value) for time, (value,) in self.rows(entity, "Scalars:scalars")]

    def lane(self, entity):
        return [(time, state) for time, (state,) in self.rows(entity, "StateChange:state")]

    def placed(self, entity, points, second=0.0):
        """An entity's own points in its view, through each transform above them, by rotation matrix."""
        points = np.array(points, float)
        while entity:
            if self.rows(entity, "Transform3D:translation"):
                (shift,), (turn,) = (self.at(entity, f"Transform3D:{p}", second) for p in ("translation", "quaternion"))
                x, y, z, w = turn
                cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
                points = points @ (np.eye(3) + 2 * w * cross + 2 * cross @ cross).T + shift
            entity = entity.rpartition("/")[0]
        return points

    def text(self, entity="/account"):
        return self.at(entity, "TextDocument:text")[0].replace("\u00a0", " ")

    def first_screen(self):
        """The class and name of each view that shows with no click."""
        root = self.blueprint["/viewport"]["ViewportBlueprint:root_container"][0][1][0]
        (page, *_) = self._part(f"/container/{_uuid(root)}", "ContainerBlueprint:contents")
        return list(self._views(page))

    def _part(self, path, component):
        return self.blueprint["/" + path.lstrip("/")].get(component, [(None, [""])])[0][1]

    def _views(self, path):
        if "view/" in path:
            yield tuple(self._part(path, f"ViewBlueprint:{name}")[0] for name in ("class_identifier", "display_name"))
            return
        is_tabs = self._part(path, "ContainerBlueprint:container_kind") == [1]
        for child in self._part(path, "ContainerBlueprint:contents")[: 1 if is_tabs else None]:
            yield from self._views(child)


def _uuid(parts):
    return uuid.UUID(bytes=bytes(parts))


def _rows(reader, store, timeline=None):
    found = defaultdict(dict)
    for chunk in reader.stream(store=store):
        batch = chunk.to_record_batch()
        names = batch.schema.names
        has_time = timeline in names
        times = batch[timeline].cast("int64").to_numpy() / 1e9 if has_time else [None] * len(batch)
        for name in names:
            if ":" in name:
                # Pixels and cells stay in Arrow: as lists they would take seconds.
                is_heavy = name.endswith((":buffer", ":data", ":blob"))
                cells = (
                    [cell.values[0].values.to_numpy() for cell in batch[name] if cell.is_valid] if is_heavy else None
                )
                rows = zip(times, cells or batch[name].to_pylist(), strict=False)
                found[str(chunk.entity_path)].setdefault(name, []).extend(row for row in rows if row[1] is not None)
    return found


def draw(incident_id, edit=None, workspace=None):
    showing = viewing.from_workspace(incident_id, Path.cwd(), workspace=workspace)
    if edit:
        edit(showing.incident, showing.excerpt)
    return Saved("out.rrd", drawing.save(showing, Path("out.rrd").absolute()))


def drawn(scene, text=None, edit=None, **options):
    """With no config, an e-stop is added at 5 s."""
    path = write(scene if text else scene + presses(5), **options)
    return draw(backtrail.attribute(path, config=config(text or STOP)).incidents[0].id, edit)


def header(frame, second=None):
    sec, nanosec = divmod(ns(second), 10**9)
    return {"frame_id": frame, "stamp": {"sec": sec, "nanosec": nanosec}}


def xyz(x=0.0, y=0.0, z=0.0):
    return {"x": x, "y": y, "z": z}


def turn(angle=0.0, axis="z"):
    return xyz() | {axis: math.sin(angle / 2), "w": math.cos(angle / 2)}


def pose(x=0.0, y=0.0, yaw=0.0):
    return {"position": xyz(x, y), "orientation": turn(yaw)}


def link(parent, child, shift=(0, 0, 0), angle=0.0, axis="z", second=None):
    step = {"translation": xyz(*shift), "rotation": turn(angle, axis)}
    return {"header": header(parent, second), "child_frame_id": child, "transform": step}


def tf(*links):
    return ros("tf2_msgs/TFMessage", transforms=links)


def scan(frame, ranges, second=None):
    """Beams a quarter turn apart, from straight ahead."""
    fields = {"angle_increment": math.pi / 2, "range_min": 0.1, "range_max": 10, "ranges": ranges}
    return ros("sensor_msgs/LaserScan", header=header(frame, second), **fields)


def arm_target(time):
    """A sweep. From 6 s on the shoulder is asked to go too low."""
    return [0.22 * time - 1.0, 0.55 + 0.1 * math.sin(time) + (0.4 if time >= 6 else 0), 1.1 - 0.02 * time, 0.9]


def arm_angles(time):
    """The joints lag their target by half a second, and stop at 7.2 s."""
    return np.mean([arm_target(min(time, 7.2) - lag) for lag in np.linspace(0, 1, 21)], axis=0).tolist()


def arm_scene():
    def links(time):
        waist, *bends = arm_angles(time)
        frames = zip(JOINTS, JOINTS[1:], LINKS_M, bends, strict=False)
        return tf(link("base_link", "waist", angle=waist), *(link(a, b, (0, 0, m), q, "y") for a, b, m, q in frames))

    def joints(source):
        return lambda time: ros("sensor_msgs/JointState", name=JOINTS, position=source(time))

    states = [(0, "idle"), (1, "approach"), (5.2, "lower"), (7.4, "protective stop")]
    return [
        (0, "/tf_static", tf(link("wrist", "tool", (0, 0, LINKS_M[3])), link("base_link", "camera", (1, 1, 1)))),
        *stream("/tf", links, 0, 9, 20),
        *stream("/arm/measured", joints(arm_angles), 0, 9, 20),
        *stream("/target", joints(arm_target), 0, 9),
        *stream(
            "/push",
            lambda time: ros("acme/Push", force=3 + math.sin(9 * time) + 300 * min(max(time - 7, 0), 0.2)),
            0,
            9,
            20,
        ),
        *((time, "/task_state", ros("std_msgs/String", data=name)) for time, name in states),
        (0, "/gripper/closed", flag(True)),
    ]


def with_evidence(incident, excerpt):
    """For the demo's collision: a chain, parts and expected values, written by hand."""
    at = incident.outcome.time_ns
    steps = [
        ("/mode", "data", pb.ROLE_DECISION, pb.PART_DECOY, -4.6, -4.2, "data was rare, 4.6 s before the outcome."),
        ("/amcl_pose", "pose.pose.position.y", pb.ROLE_DECISION, pb.PART_ORIGIN, -1.846, -1.0, "y was 5.93, not 5.11."),
        ("/cmd_vel", "angular.z", pb.ROLE_DECISION, pb.PART_ECHO, -1.75, -0.9, "angular.z was -0.91, not 0.01."),
        ("/odom", "twist.twist.angular.z", pb.ROLE_SIGNAL, pb.PART_ECHO, -1.7, -0.8, "angular.z was -1.1, not 0."),
        ("/cmd_vel", "linear.x", pb.ROLE_DECISION, pb.PART_REACTION, -0.4, -0.1, "linear.x was 0.2, not 0.9."),
    ]
    del incident.bindings[:], incident.chain[:], excerpt.series[:]
    for topic, field, role, part, start, end, reason in steps:
        span = {"topic": topic, "part": part, "time_ns": at + round(start * 1e9), "end_ns": at + round(end * 1e9)}
        incident.chain.add(field=field, role=role, reason=reason, **span)
        if role == pb.ROLE_DECISION and part != pb.PART_DECOY:
            score = 0.9 / (len(incident.bindings) + 1)
            incident.bindings.add(
                fields=[field], reasons=[reason], method=pb.METHOD_EVIDENCE, score=score, confidence=score, **span
            )
    sample = {"offsets_s": [-5, -2.5, 0], "values": [5.1, 5.1, 5.4], "expected": [5.1, 5.11, 5.12], "tolerance": 0.08}
    excerpt.series.add(topic="/amcl_pose", field="pose.pose.position.y", role=pb.ROLE_DECISION, **sample)
