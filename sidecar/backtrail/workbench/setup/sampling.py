"""Listens to a live robot for a few seconds, to learn what each topic is and what it would cost the ring."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from backtrail import _core
from backtrail.model.errors import InputError, UsageError
from backtrail.model.v1.recording_pb2 import Field, Recording, Topic
from backtrail.recordings.pieces import Channel
from backtrail.recordings.times import parse_duration
from backtrail.workbench.inputs import configs
from backtrail.workbench.paths import storable
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.setup.drafts import Draft
from backtrail.workbench.setup.inferring import infer

DEFAULT_LISTEN = "5s"
LISTEN_S = (1, 600)
# About a quarter of the default ring over the default window.
HEAVY_BYTES_PER_S = 1_000_000
# A bridge sends what is latched as soon as it is subscribed to, one message for each publisher.
_LATCHED_WITHIN_NS = 500_000_000

_RAW_IMAGES = {"Image", "RawImage", "DisparityImage"}
_BULKY = {*_RAW_IMAGES, "CompressedImage", "CompressedVideo", "PointCloud", "PointCloud2"}
_ROS_SCALAR = re.compile(r"bool|byte|char|u?int\d+|float\d+|w?string(<=\d+)?")
_JSON_TYPES = {"boolean": "bool", "integer": "number", "number": "number", "string": "text"}


@dataclass(frozen=True)
class Traffic:
    """One topic, as it was heard."""

    topic: Topic
    rate_hz: float
    """Zero unless it is a stream: for a silent topic, and for one that was sent once."""

    @property
    def name(self) -> str:
        return self.topic.topic

    @property
    def message_bytes(self) -> float:
        return self.topic.size_bytes / max(self.topic.count, 1)

    @property
    def bytes_per_s(self) -> float:
        return self.rate_hz * self.message_bytes

    @property
    def is_bulky(self) -> bool:
        """Whether its type is that of an image or a cloud."""
        return self._type in _BULKY

    @property
    def is_heavy(self) -> bool:
        # A silent camera or lidar may only be switched off for now.
        is_unmeasured = self.is_bulky and not self.topic.count
        return self._type in _RAW_IMAGES or is_unmeasured or self.bytes_per_s >= HEAVY_BYTES_PER_S

    @property
    def _type(self) -> str:
        return re.split(r"[/.]", self.topic.schema)[-1]


@dataclass(frozen=True)
class Sample:
    url: str
    """Empty for ROS 2 itself."""
    place: str
    listened_ns: int
    traffic: list[Traffic]
    """The busiest first."""
    problems: Sequence[str] = ()

    def inferred(self) -> Draft:
        topics = [each.topic for each in self.traffic if not each.is_bulky]
        return infer(Recording(topics=topics), "", feed="bridge" if self.url else "ros2")


def listen_ns(listen: str | None) -> int:
    length_ns = parse_duration(DEFAULT_LISTEN if listen is None else listen)
    if not LISTEN_S[0] <= length_ns / 1e9 <= LISTEN_S[1]:
        raise UsageError(f"--listen is {listen}. Give from {LISTEN_S[0]}s to {LISTEN_S[1] // 60}m.")
    return length_ns


def sample(bridge: str | None, length_ns: int, progress: Progress | None) -> Sample:
    """With no `bridge`, it listens to ROS 2 itself."""
    url = place = storable((bridge or "").strip())
    robot = configs.load(None)
    problems: list[str] = []
    channels: dict[str, Channel] = {}

    def complete(channel: Channel) -> Channel:
        channels[channel.topic] = robot.definitions.complete(channel)
        return channels[channel.topic]

    if bridge is None:
        from backtrail.workbench.setup.ros2_source import listen

        place, heard, problems = listen(length_ns, robot, complete, part(progress, 0, 1))
    else:
        heard = Recording.FromString(
            _core.sample_bridge(url, length_ns // 1_000_000, robot.parsed, complete, part(progress, 0, 1))
        )
    for topic in heard.empty_topics:
        if not topic.fields and topic.topic in channels:
            topic.fields.extend(_declared_fields(channels[topic.topic]))
    topics = [topic for topic in (*heard.topics, *heard.empty_topics) if not topic.topic.startswith("/backtrail/")]
    if not topics:
        raise InputError(f"The bridge at {url} offers no topic. Start the robot's software, or check its whitelist.")
    if heard.duration_ns < length_ns / 2:
        raise InputError(f"The bridge at {url} hung up before its topics were measured. Check its log, and try again.")
    traffic = [Traffic(topic, _rate_hz(topic, heard)) for topic in topics]
    traffic.sort(key=lambda each: (-each.bytes_per_s, -each.topic.size_bytes, each.name))
    return Sample(url, place, heard.duration_ns, traffic, problems)


def _rate_hz(topic: Topic, heard: Recording) -> float:
    is_once = topic.count < 2 or topic.end_ns - heard.start_ns < min(_LATCHED_WITHIN_NS, heard.duration_ns / 4)
    return 0.0 if is_once else topic.count / heard.duration_ns * 1e9


def _declared_fields(channel: Channel) -> list[Field]:
    """The fields of a flat type. Of any other there are none, since a rule guessed from only some could be wrong."""
    text = channel.schema.decode(errors="replace")
    if channel.schema_encoding in ("ros1msg", "ros2msg"):
        declared = list(_ros_fields(text))
    else:
        declared = _json_fields(text) if channel.schema_encoding == "jsonschema" else []
    is_flat = all(kind and name.isidentifier() and name.isascii() for name, kind in declared)
    return [Field(path=name, type=kind) for name, kind in declared] if is_flat else []


def _ros_fields(text: str) -> Iterator[tuple[str, str | None]]:
    for line in text.partition("\n===")[0].splitlines():
        words = line.partition("#")[0].split()
        if len(words) < 2:
            continue
        kind, name = words[:2]
        is_constant = "=" in "".join(words[1:3])
        if not is_constant and not kind.endswith("Header"):
            scalar = "bool" if kind == "bool" else "text" if "string" in kind else "number"
            yield name, scalar if _ROS_SCALAR.fullmatch(kind) else None


def _json_fields(text: str) -> list[tuple[str, str | None]]:
    try:
        return [(name, _JSON_TYPES.get(field["type"])) for name, field in json.loads(text)["properties"].items()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
