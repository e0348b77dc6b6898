"""`[group]` in a robot's backtrail.toml: the robots with which it saves each other's events."""

from __future__ import annotations

from dataclasses import dataclass

from backtrail.model.toml_values import KeyValueError, Section

MOST_PER_HOUR = 360


@dataclass(frozen=True)
class Group(Section):
    name: str
    max_per_hour: int = 30
    shared_frame: str = ""

    def __post_init__(self) -> None:
        for key in ("name", "shared_frame"):
            if not getattr(self, key).isprintable() or len(getattr(self, key).encode()) > 256:
                raise KeyValueError(key, f"`{key}` must be one line of up to 256 bytes")
        if not self.name:
            raise KeyValueError("name", '`name` is empty. Give every robot of the group the same, such as "aisle-4"')
        if not 1 <= self.max_per_hour <= MOST_PER_HOUR:
            raise KeyValueError("max_per_hour", f"`max_per_hour` must be from 1 to {MOST_PER_HOUR}")
