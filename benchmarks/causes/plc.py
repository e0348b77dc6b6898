"""Runs a plant whose variables are published only when they change, and forces faults on them."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from causes.world import Run, Upset

Scalar = bool | int | float | str
# A program yields seconds to sleep, or a variable to wait for until it is true.
Program = Generator[float | str, None, None]


@dataclass(frozen=True)
class Variable:
    """With a `rule`, it follows its inputs after a delay that varies by 5%. Without, a program writes it."""

    topic: str
    initial: Scalar
    inputs: Sequence[str] = ()
    rule: Callable[..., Scalar] | None = None
    rise_s: float = 0.02
    fall_s: float = 0.02


@dataclass(frozen=True)
class Force:
    """An upset waits for its `cue`, a variable and its new value, and up to `within_s` more. Then it holds `topic`."""

    topic: str
    cue: tuple[str, Scalar]
    value: Callable[[Any, float], Scalar]  # of the right value and the upset's size
    within_s: float = 0.0


class Plc:
    def __init__(self, run: Run, variables: Iterable[Variable], forces: Mapping[str, Force]) -> None:
        self.run, self.forces, self.now = run, forces, 0.0
        self.values: dict[str, Any] = {}
        self._followers: dict[str, list[Variable]] = defaultdict(list)
        for variable in variables:
            self.values[variable.topic] = variable.initial
            run.say(0.0, variable.topic, variable.initial)
            for source in variable.inputs if variable.rule else ():
                self._followers[source].append(variable)
        self._right = dict(self.values)  # what each would be, were it not forced
        self._heading = dict(self.values)
        self._changes: dict[str, int] = defaultdict(int)
        self._armed = list(run.upsets)
        self._held: dict[str, Upset] = {}
        self._wrong: set[str] = set()
        self._waiting: dict[str, list[Program]] = defaultdict(list)
        self._queue: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    def after(self, seconds: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._queue, (self.now + seconds, next(self._order), action))

    def play(self, programs: Iterable[Program], seconds: float, alarm: str) -> None:
        for program in programs:
            self._resume(program)
        while self._queue and self._queue[0][0] < seconds:
            self.now, _, action = heapq.heappop(self._queue)
            action()
            if self.values[alarm] and self.run.failed_at is None:
                self.run.failed_at, seconds = self.now, self.now + 2

    def write(self, topic: str, value: Scalar) -> None:
        if self._right[topic] == value:
            return
        self._right[topic] = value
        for upset in [u for u in self._armed if u.start <= self.now and self.forces[u.kind].cue == (topic, value)]:
            self._armed.remove(upset)
            if within_s := self.forces[upset.kind].within_s:
                self.after(self.run.rng(upset.kind).uniform(0.1, 1) * within_s, partial(self._hold, upset))
            else:
                self._hold(upset)
        self._publish(topic)

    def _hold(self, upset: Upset) -> None:
        topic = self.forces[upset.kind].topic
        if topic not in self._held:
            self._held[topic] = upset
            self.after(upset.end - upset.start, partial(self._release, topic))
            self._publish(topic)

    def _release(self, topic: str) -> None:
        self._note(self._held.pop(topic), topic, wrong=False)
        self._publish(topic)

    def _note(self, upset: Upset, topic: str, wrong: bool) -> None:
        """Keeps the span from the first wrong value to the end of the last."""
        if wrong:
            self._wrong.add(topic)
            self.run.struck[upset] = (self.run.struck.get(upset, (self.now,))[0], float("inf"))
        elif topic in self._wrong:
            self._wrong.remove(topic)
            self.run.struck[upset] = (self.run.struck[upset][0], self.now)

    def _publish(self, topic: str) -> None:
        value = self._right[topic]
        if upset := self._held.get(topic):
            value = self.forces[upset.kind].value(value, upset.size)
            self._note(upset, topic, wrong=value != self._right[topic])
        if value == self.values[topic]:
            return
        self.values[topic] = value
        self.run.say(self.now, topic, value)
        for follower in self._followers[topic]:
            self._follow(follower)
        for program in self._waiting.pop(topic, ()) if value else ():
            self.after(0.02, partial(self._resume, program))

    def _follow(self, variable: Variable) -> None:
        assert variable.rule
        topic, value = variable.topic, variable.rule(*(self.values[source] for source in variable.inputs))
        if value != self._heading[topic]:
            self._heading[topic] = value
            self._changes[topic] += 1
            delay = (variable.rise_s if value else variable.fall_s) * (1 + self.run.noise(topic, 0.05))
            self.after(delay, partial(self._arrive, topic, value, self._changes[topic]))

    def _arrive(self, topic: str, value: Scalar, change: int) -> None:
        if change == self._changes[topic]:  # else its inputs turned back on the way
            self.write(topic, value)

    def _resume(self, program: Program) -> None:
        wish = next(program)
        if isinstance(wish, str) and not self.values[wish]:
            self._waiting[wish].append(program)
        else:
            self.after(0.02 if isinstance(wish, str) else wish, partial(self._resume, program))
