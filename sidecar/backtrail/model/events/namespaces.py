"""Which robot a topic belongs to, in a recording that holds several."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from backtrail.model.v1.recording_pb2 import Recording

ROOT = "/"
_DEEPEST = 3
# A robot has one of each of these.
_BODY = re.compile(r"(^|/)(cmd_vel|odom|joint_states|tf|vehicle_status\w*|amcl_pose|mavros/state)$")
# What one robot has several of.
_PART = re.compile(r"(controller|costmap|server|broadcaster)$")
_NUMBERED = re.compile(r"/[^/]*\d(?=/)")


class Namespaces:
    """Two prefixes are two robots when the same topic, of a body or with a role, lies under both."""

    def __init__(self, recording: Recording | None = None) -> None:
        under: dict[str, set[str]] = defaultdict(set)
        for topic in (*recording.topics, *recording.empty_topics) if recording else ():
            for prefix, rest in _splits(topic.topic):
                if (topic.role or _BODY.search(rest)) and not _PART.search(prefix) and not _is_action(prefix, rest):
                    under[rest].add(prefix)
        shared: dict[str, list[str]] = defaultdict(list)
        has_rival = False
        for rest, prefixes in under.items():
            named = prefixes - {ROOT}
            has_rival |= len(named) > 1 and bool(_BODY.search(rest))
            for prefix in named if len(prefixes) > 1 else ():
                shared[prefix].append(rest if len(named) > 1 else "")
        # A driver often repeats one topic of the root, as /base/odom does /odom.
        self._robots = {prefix for prefix, rests in shared.items() if any(rests) or len(rests) > 1}
        is_whole = any(len(rests) > 1 for rests in shared.values())
        has_root_robot = any(rests.count("") > 1 for rests in shared.values())
        self._rest = ROOT if (has_rival and is_whole) or has_root_robot else ""

    def named(self, topic: str) -> str:
        """The robot's prefix, where the recording shows it to be one. Otherwise empty."""
        return next((prefix for prefix, _ in _splits(topic) if prefix in self._robots), "") if self._robots else ""

    def of(self, topic: str) -> str:
        """Empty for a topic that may be any robot's."""
        if topic.startswith("/backtrail/"):
            return ""
        if known := self.named(topic):
            return known
        numbered = _NUMBERED.match(topic)
        return numbered[0] if numbered else self._rest


def _is_action(prefix: str, rest: str) -> bool:
    """Each of a robot's actions has a status topic of its own."""
    return rest.startswith("_action") or prefix.endswith("/_action")


def _splits(topic: str) -> Iterator[tuple[str, str]]:
    parts = topic.strip("/").split("/")
    for depth in range(min(len(parts), _DEEPEST + 1)):
        yield ROOT + "/".join(parts[:depth]), "/".join(parts[depth:])
