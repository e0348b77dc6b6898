"""What a simulated robot must provide, and how one run of it is recorded."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

# Topic, or None for the outside; shortest and longest seconds; smallest and largest size; whether of either sign.
Spec = tuple[str | None, float, float, float, float, bool]


@dataclass(frozen=True)
class Joints:
    """A sensor_msgs/JointState, which is stamped as it is written."""

    name: Sequence[str]
    position: Sequence[float] = ()
    velocity: Sequence[float] = ()
    effort: Sequence[float] = ()


Value = Sequence[float] | Joints | str | bool | int | float | tuple[Any, ...]
Builder = Callable[[float, str, Value], object]  # makes the ROS message from a time, a topic and a value


@dataclass(frozen=True)
class Upset:
    """A change to one decision topic, or to the world when `topic` is None."""

    topic: str | None
    kind: str
    start: float
    end: float
    size: float


@dataclass
class Run:
    """One run. Noise depends on the seed alone, so two runs differ only by their upsets."""

    seed: int
    upsets: Sequence[Upset]
    messages: list[tuple[float, str, Value]] = field(default_factory=list)
    failed_at: float | None = None
    is_void: bool = False  # it neither failed nor ran well, so it proves nothing
    struck: dict[Upset, tuple[float, float]] = field(default_factory=dict)  # see World.acted
    _noise: dict[str, random.Random] = field(default_factory=dict)

    @property
    def went_well(self) -> bool:
        return self.failed_at is None and not self.is_void

    def rng(self, name: str) -> random.Random:
        if name not in self._noise:
            self._noise[name] = random.Random(f"{self.seed}/{name}")
        return self._noise[name]

    def noise(self, name: str, sigma: float) -> float:
        return self.rng(name).gauss(0.0, sigma)

    def upset(self, kind: str, t: float) -> float:
        """The summed size of the upsets of this kind that are active at `t`."""
        size = 0.0
        for upset in self.upsets:  # much quicker than sum(), and every step of every run comes here
            if upset.kind == kind and upset.start <= t < upset.end:
                size += upset.size
        return size

    def say(self, t: float, topic: str, value: Value) -> None:
        self.messages.append((t, topic, value))

    def fail(self, t: float, topic: str) -> None:
        if self.failed_at is None:
            self.failed_at = t
            self.say(t, topic, True)

    def ticks(self, seconds: float, dt: float) -> Iterator[tuple[int, float]]:
        """Steps until the run is over, or until half a second after its failure."""
        for step in range(round(seconds / dt)):
            if self.failed_at is not None and step * dt > self.failed_at + 0.5:
                return
            yield step, step * dt


class World:
    """A robot in closed loop. Topic tables map a topic to its ROS 2 message type."""

    name: ClassVar[str]
    seconds: ClassVar[float] = 40.0
    window_s: ClassVar[float] = 8.0
    settled_s: ClassVar[float] = 14.0  # no cause starts earlier
    tail_s: ClassVar[float] = 0.0  # kept clear, so that no oddity seems harmless only because the run ended
    slack_s: ClassVar[float] = 0.3  # how far oddities may move a failure
    decisions: ClassVar[dict[str, str]]
    signals: ClassVar[dict[str, str]]
    outcome: ClassVar[tuple[str, str]]  # topic, kind
    inputs: ClassVar[dict[str, list[str]]] = {}  # what robot.toml declares
    configured: ClassVar[bool] = True  # whether there is a robot.toml at all
    also_on: ClassVar[dict[str, list[str]]] = {}  # other topics on which a decision's own node publishes it
    upsets: ClassVar[dict[str, Spec]]
    harmless: ClassVar[dict[str, Spec]] = {}  # drawn only as oddities and decoys

    def simulate(self, run: Run) -> None:
        raise NotImplementedError

    def acted(self, run: Run, upset: Upset) -> Upset | None:
        """The upset with the span in which it acted. A world whose upsets wait for their moment overrides this."""
        return upset

    def topic(self, name: str, seed: int) -> str:
        """A topic's name in the recordings of this seed."""
        return name

    def builder(self, run: Run, start_ns: int, seed: int) -> Builder | None:
        """For a world whose messages are more than their values."""
        return None

    def spec(self, kind: str) -> Spec:
        return self.upsets.get(kind) or self.harmless[kind]

    def draw(self, rng: random.Random, kind: str, start: float) -> Upset:
        topic, shortest, longest, low, high, signed = self.spec(kind)
        size = rng.uniform(low, high) * (rng.choice((-1, 1)) if signed else 1)
        return Upset(topic, kind, start, start + rng.uniform(shortest, longest), size)

    def run(self, seed: int, upsets: Sequence[Upset]) -> Run:
        run = Run(seed, upsets)
        self.simulate(run)
        return run


def clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
