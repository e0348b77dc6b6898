"""What an export reads: the robot type's declaration, and for what it leaves open, a choice from the topics."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from backtrail import _core
from backtrail.curation.readings import STEPS_TOPIC, Want
from backtrail.model.v1.incident_pb2 import ROLE_DECISION
from backtrail.recordings.lerobot_cameras import Catalog

if TYPE_CHECKING:
    from backtrail._core import _Part

ACTION, STATE, CAMERA, DECISION = "action", "observation.state", "observation.images.", "decision."
FRAMES_TOPIC = "/frames"
_IMAGE_TYPE = re.compile(r"(^|[./])((Raw|Compressed)?Image|CompressedVideo)$")
# A slower signal would hold back the first frame of many pairs.
_SLOWEST_STATE_HZ = 0.9


class Offer(NamedTuple):
    """A topic that a source has."""

    schema: str
    rate_hz: float


@dataclass(frozen=True)
class Part:
    """What one topic gives to a feature."""

    name: str
    want: Want
    is_declared: bool = False
    max_age_ns: int | None = None
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    normalize: bool = False

    @property
    def is_optional(self) -> bool:
        """A decision that is not the action may come late or never, and is NaN until it does."""
        return not self.is_declared and self.name.startswith(DECISION)


@dataclass(frozen=True)
class Choice:
    fps: int | None
    actions: list[list[Part]]
    """The first of these that turns out to have numbers is the action."""
    numbers: list[Part]
    cameras: list[Part]
    notes: list[str]


def is_declared(config: _core.Config) -> bool:
    declared = config.robot_type
    return any(
        each is not None for each in (declared["fps"], declared["action"], declared["features"], declared["cameras"])
    )


def choose(config: _core.Config, offers: Sequence[Mapping[str, Offer]], catalog: Catalog | None) -> Choice:
    """`offers` has each source's topics. `catalog` is the first source's, if that is a LeRobot data set."""
    declared = config.robot_type
    everywhere = {topic: offer for topic, offer in offers[0].items() if all(topic in other for other in offers)}
    if catalog and ACTION in catalog.features:
        actions, numbers, cameras = _of_data_set(catalog)
    else:
        actions, numbers, cameras = *_of_streams(config, everywhere), list(_cameras(everywhere))
    named = {topic for topic, *_ in declared["streams"]}
    partial = {
        topic for each in offers for topic, offer in each.items() if topic in named or _IMAGE_TYPE.search(offer.schema)
    }
    notes = [
        f"{topic} is left out, since some sources lack it. A spec's `recordings` can pick those that have it."
        for topic in sorted(partial - {*everywhere})
    ]
    if declared["action"] is not None:
        actions = [[_declared(part) for part in declared["action"]]]
    if declared["features"] is not None:
        numbers = [_declared(part) for part in declared["features"]]
    if declared["cameras"] is not None:
        cameras = [Part(c["name"], Want(c["topic"], None), True, c["max_age_ns"]) for c in declared["cameras"]]
    fps = catalog and catalog.info.get("fps")
    own_fps = round(fps) if isinstance(fps, int | float) and 1 <= fps <= 1000 else None
    is_whole = None not in (declared["action"], declared["features"], declared["cameras"])
    return Choice(declared["fps"] or own_fps, actions, numbers, cameras, [] if is_whole else notes)


def _declared(part: _Part) -> Part:
    want = Want(part["topic"], tuple(part["fields"]))
    if not want.fields and rooted(want.topic) == STEPS_TOPIC:
        want = Want(STEPS_TOPIC, (ACTION,))
    return Part(part["name"], want, True, part["max_age_ns"], part["low"], part["high"], part["normalize"])


def rooted(topic: str) -> str:
    return f"/{topic.lstrip('/')}"


def _word(text: str) -> str:
    """It may become a folder's name."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("_.")[:100] or "unnamed"


def _of_data_set(catalog: Catalog) -> tuple[list[list[Part]], list[Part], list[Part]]:
    numbers, cameras = [], []
    for key, feature in catalog.features.items():
        if feature.get("dtype") in ("video", "image"):
            cameras.append(Part(_word(key), Want(key, None)))
        elif key.startswith(("observation.", "action.")):
            numbers.append(Part(_word(key), Want(FRAMES_TOPIC, (key,))))
    return [[Part(ACTION, Want(FRAMES_TOPIC, (ACTION,)))]], numbers, cameras


def _of_streams(config: _core.Config, offers: Mapping[str, Offer]) -> tuple[list[list[Part]], list[Part]]:
    decisions, numbers, upstream = [], [], set[str]()
    for topic, role, fields, inputs in config.robot_type["streams"]:
        if (topic := rooted(topic)) not in offers:
            continue
        if role == ROLE_DECISION:
            decisions.append(Want(topic, (ACTION,) if topic == STEPS_TOPIC else tuple(fields)))
            upstream.update(map(rooted, inputs))
        elif offers[topic].rate_hz >= _SLOWEST_STATE_HZ and not _IMAGE_TYPE.search(offers[topic].schema):
            numbers.append(Part(STATE, Want(topic, tuple(fields))))
    # The action is what reaches the motors: logged steps, else the fastest decision that no other follows from.
    decisions.sort(key=lambda want: (want.topic != STEPS_TOPIC, want.topic in upstream, -offers[want.topic].rate_hz))
    numbers += [Part(DECISION + _word(want.topic), want) for want in decisions]
    return [[Part(ACTION, want)] for want in decisions], numbers


def _cameras(offers: Mapping[str, Offer]) -> Iterator[Part]:
    names = set[str]()
    for topic in sorted(offers):
        is_repeat = topic.endswith("/compressed") and topic.removesuffix("/compressed") in offers
        name = CAMERA + _word(topic)
        if _IMAGE_TYPE.search(offers[topic].schema) and not is_repeat and name not in names:
            names.add(name)
            yield Part(name, Want(topic, None))
