"""`[[programs]]` in backtrail.toml, which is the only place that can name a program to run again."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from backtrail.model.toml_values import Duration, KeyValueError, Read, Section, Several, relative_path

_MS_NS = 10**6


class Entry(NamedTuple):
    """How to start a program: `name` in a Python file, or else `words` as a command. Either runs in `folder`."""

    folder: Path
    file: Path | None = None
    name: str = ""
    words: tuple[str, ...] = ()


def _source(value: object, folder: Path) -> Entry:
    found = re.fullmatch(r"(.+\.py):(\w+)", value.strip()) if isinstance(value, str) else None
    if not found:
        raise ValueError('must be a Python file and a name in it, such as "follower.py:Follower"')
    return Entry(folder, relative_path(found[1], folder), found[2])


def _command(value: object, folder: Path) -> Entry:
    if not isinstance(value, list) or not value or not all(isinstance(w, str) and "\0" not in w for w in value):
        raise ValueError('must be a list of the executable and its arguments, such as ["./follower", "--replay"]')
    return Entry(folder, words=tuple(value))


def _topic(value: object, _folder: Path) -> str:
    if not isinstance(value, str) or not value.strip(" /"):
        raise ValueError('must be a topic in quotes, such as "/cmd_vel"')
    return "/" + value.strip().lstrip("/")


def _dotted(value: object, folder: Path) -> object:
    """To TOML, `angular.z` with no quotes is a table in a table."""
    if not isinstance(value, dict):
        return value
    flat: dict[str, object] = {}
    for key, each in value.items():
        inner = _dotted(each, folder)
        flat |= {f"{key}.{rest}": leaf for rest, leaf in inner.items()} if isinstance(inner, dict) else {key: inner}
    return flat


Topic = Annotated[str, Read(_topic)]


@dataclass(frozen=True)
class Timer(Section):
    name: str
    period: Duration | None = None
    follows: Topic | None = None
    """Alone, it fires the timer at each recorded message. With `period`, its first message sets the phase."""

    def __post_init__(self) -> None:
        if self.period is None and self.follows is None:
            raise KeyValueError("name", 'a timer needs `period`, or `follows = "/topic"` to fire when the robot\'s did')
        if self.period is not None and self.period < _MS_NS // 10:
            raise KeyValueError("period", "`period` must be at least 100us")


@dataclass(frozen=True)
class Program(Section):
    name: str
    outputs: Several[Topic]
    inputs: Several[Topic] = ()
    source: Annotated[Entry | None, Read(_source)] = None
    command: Annotated[Entry | None, Read(_command)] = None
    parameters: dict[str, Any] = field(default_factory=dict)
    timers: Several[Timer] = ()
    state: Topic | None = None
    warm_up: Duration = 0
    latency: Duration = 0
    timeout: Duration = 10_000 * _MS_NS
    time_tolerance: Duration = 100 * _MS_NS
    tolerance: float = 1e-6
    tolerances: Annotated[dict[str, float], Read(_dotted, True)] = field(default_factory=dict)
    ignore: Several[str] = ("header.stamp", "header.seq")

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise KeyValueError("name", "`name` is empty. Give the name that --program is to take")
        if (self.source is None) == (self.command is None):
            raise KeyValueError("name", "a program needs either `source`, for Python, or `command`")
        if not self.outputs:
            raise KeyValueError("outputs", "`outputs` is empty. Name the topics that the program publishes")
        if not self.inputs and not self.timers:
            raise KeyValueError("name", "a program needs `inputs` or `timers`, or nothing would drive it")
        if not 0 < self.timeout <= 3_600_000 * _MS_NS:
            raise KeyValueError("timeout", "`timeout` must be over 0, and at most 1h")
        if min([self.tolerance, *self.tolerances.values()]) < 0:
            raise KeyValueError("tolerance" if self.tolerance < 0 else "tolerances", "a tolerance cannot be negative")

    @property
    def entry(self) -> Entry:
        entry = self.source or self.command
        assert entry is not None
        return entry


def check_programs(programs: tuple[Program, ...]) -> None:
    for place, program in enumerate(programs):
        if any(earlier.name == program.name for earlier in programs[:place]):
            raise KeyValueError(("programs", place, "name"), "two programs have this name. Give each its own")
