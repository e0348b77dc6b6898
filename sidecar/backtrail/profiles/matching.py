"""Finds a profile's robots among some topics, and the topic that plays each part."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from backtrail.model.v1.recording_pb2 import Topic
from backtrail.profiles.files import Profile, Role

_WILDCARDS = {"**": ".*", "*": "[^/]*", "(": "(?:"}


@dataclass
class Match:
    """One robot that runs a stack, or a whole recording for a profile with no marks."""

    profile: Profile
    namespace: str
    """Such as `/robot1`, or empty."""
    silent: Collection[str]
    """The topics that are declared and have no message."""
    bound: dict[str, list[Topic]] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    """The expected roles that no topic fits."""
    is_alone: bool = True

    def claimed(self) -> set[str]:
        return {t.topic for role, topics in self.bound.items() if not self.profile.topics[role].shared for t in topics}


def match(profiles: Sequence[Profile], topics: Sequence[Topic], silent: Collection[str]) -> list[Match]:
    """A topic goes to the first profile that has a part for it, unless the part is shared. Stacks come first."""
    matches: list[Match] = []
    taken: set[str] = set()
    # No rule can spell a name with a backtick.
    topics = [topic for topic in topics if "`" not in topic.topic]
    for profile in sorted(profiles, key=lambda profile: not profile.marks):
        usable = sorted((t for t in topics if profile.only in ("", middleware(t))), key=lambda topic: topic.topic)
        found = _robots(profile, usable, silent, taken) if profile.marks else []
        if usable and not profile.marks:
            found = [_bind(Match(profile, "", silent), usable, taken)]
        matches += found
        taken.update(*(each.claimed() for each in found))
    return matches


def middleware(topic: Topic) -> str:
    if topic.encoding == "cdr":
        return "ros2"
    return "ros1" if topic.encoding == "ros1" and not topic.schema.startswith("px4/") else ""


def is_under(name: str, namespace: str) -> bool:
    return _rooted(name).startswith(f"{namespace}/")


def _robots(profile: Profile, topics: list[Topic], silent: Collection[str], taken: set[str]) -> list[Match]:
    marks: dict[str, set[str]] = {}
    for mark in profile.marks:
        role = profile.topics[mark]
        for topic in (t for t in topics if _has_type(t, role) and t.topic not in taken and t.topic not in silent):
            ends = (
                _pattern(name, anywhere=True).fullmatch(_rooted(topic.topic)) for name in role.names if name != "**"
            )
            if end := next(filter(None, ends), None):
                marks.setdefault(end[1], set()).add(mark)
    namespaces = sorted(namespace for namespace, seen in marks.items() if len(seen) >= profile.least_marks)
    robots, shared = [], [role for role in profile.topics.values() if role.shared]
    for namespace in namespaces:
        inner = [other for other in namespaces if is_under(other, namespace) and other not in ("", namespace)]
        # Only a shared topic may lie outside the namespace.
        near = (t for t in topics if is_under(t.topic, namespace) or any(_has_type(t, role) for role in shared))
        own = [topic for topic in near if not any(is_under(topic.topic, other) for other in inner)]
        robots.append(_bind(Match(profile, namespace, silent, is_alone=len(namespaces) == 1), own, taken))
    return robots


def _bind(found: Match, topics: list[Topic], taken: set[str]) -> Match:
    for name, role in found.profile.topics.items():
        typed = [topic for topic in topics if _has_type(topic, role)]
        free = [topic for topic in typed if role.shared or topic.topic not in taken]
        # A topic that spoke is better than one that was only declared.
        spoken = [] if role.each else _named(found, role, [t for t in free if t.topic not in found.silent])
        if chosen := spoken or _named(found, role, free):
            found.bound[name] = chosen
        elif role.expected and not _named(found, role, typed):
            found.absent.add(name)
    return found


def _named(found: Match, role: Role, topics: list[Topic]) -> list[Topic]:
    """Those that fit the first name that any does. Where one is wanted, a name that several fit chooses none."""
    anywhere = not found.profile.marks
    for namespace in (found.namespace, "") if role.shared else (found.namespace,):
        for name in role.names:
            pattern = _pattern(name, anywhere=anywhere)
            inside = (topic for topic in topics if is_under(topic.topic, namespace))
            fitting = [topic for topic in inside if pattern.fullmatch(_rooted(topic.topic), len(namespace))]
            if len(fitting) == 1 or (fitting and role.each):
                return fitting
    return []


def _has_type(topic: Topic, role: Role) -> bool:
    return _is_among(topic.schema, *role.types)


@lru_cache(maxsize=1 << 14)
def _is_among(schema: str, *types: str) -> bool:
    own = schema.replace("::", "/").replace("/msg/", "/")
    return any(fnmatchcase(own, kind.replace("/msg/", "/")) for kind in types)


def _rooted(name: str) -> str:
    return name if name.startswith("/") else f"/{name}"


@cache
def _pattern(name: str, *, anywhere: bool) -> re.Pattern[str]:
    body = re.sub(r"\*\*?|\(", lambda wildcard: _WILDCARDS[wildcard[0]], name.lstrip("/"))
    return re.compile(f"{'(.*?)' if anywhere else ''}/{body}")
