"""What a recording holds. The blueprint is fitted to it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from backtrail.viewers.rerun.geometry import Vector

FEW_SAMPLES = 30


@dataclass
class Line:
    entity: str
    low: float = math.inf
    high: float = -math.inf
    samples: int = 0
    last: float = math.nan
    near: tuple[float, float] | None = None
    """The lowest and highest on the first screen."""


@dataclass
class Chart:
    title: str
    lines: dict[str, Line] = field(default_factory=dict)
    marks: list[str] = field(default_factory=list)

    def shown(self) -> list[Line]:
        """Fields that never change would only crowd out those that do."""
        known = [line for line in self.lines.values() if line.low <= line.high]
        return ([line for line in known if line.low < line.high] or known)[:12]

    def varies(self) -> bool:
        return any(line.low < line.high for line in self.lines.values())

    def limits(self) -> tuple[float, float]:
        """With room above for the leads' bars."""
        ranges = [line.near or (line.low, line.high) for line in self.shown()] or [(0.0, 0.0)]
        low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
        if high - low <= 1e-9 * abs(high):
            return low - (abs(high) or 1.0), high + (abs(high) or 1.0)
        return low - 0.1 * (high - low), high + 0.25 * (high - low)


@dataclass
class Lane:
    topic: str
    changes_ns: list[int] = field(default_factory=list)
    is_text: bool = False
    is_mode: bool = False
    """Whether its name says so."""


@dataclass
class Contents:
    spaces: dict[str, str] = field(default_factory=dict)
    """The root entity of each 3D view, with its frame."""
    cameras: dict[str, str] = field(default_factory=dict)
    """Each entity, with its title."""
    stills: dict[str, str] = field(default_factory=dict)
    """The same for each camera's last picture before the outcome."""
    has_log: bool = False
    has_map: bool = False
    topics: dict[str, Chart] = field(default_factory=dict)
    joints: dict[str, dict[str, Chart]] = field(default_factory=dict)
    """By quantity, then by joint."""
    motion: list[Chart] = field(default_factory=list)
    """A drone's height and tilt."""
    evidence: list[Chart] = field(default_factory=list)
    """The fields that the incident rests on, most telling first."""
    lanes: dict[str, Lane] = field(default_factory=dict)
    """By entity."""
    key_lanes: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    """The decisions and signals of the config."""
    robot: str = "ground_robot"
    """Which blueprint."""
    eye: tuple[Vector, Vector] | None = None
    """Where the 3D view looks from, and at."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Each topic that is not drawn, with the reason."""
    notes: dict[str, None] = field(default_factory=dict)

    def key_charts(self) -> list[Chart]:
        """The evidence, then the topics that the config names and the evidence does not; or else any."""
        told = {chart.title.partition("  ")[0] for chart in self.evidence}
        names = [name for name in self.named if name in self.topics and name not in told]
        # A goal that is sent once a minute makes a poor chart.
        names.sort(key=lambda name: max(line.samples for line in self.topics[name].lines.values()) < FEW_SAMPLES)
        charts = [*self.evidence, *(self.topics[name] for name in names if self.topics[name].varies())]
        return charts or sorted(self.topics.values(), key=lambda chart: not chart.varies())
