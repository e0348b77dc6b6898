"""Gives programs their inputs and timers one at a time, on the recorded clock, and collects what they publish."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from backtrail.model.errors import ReplayError
from backtrail.model.program_settings import Program, Timer
from backtrail.model.wording import one_line, size
from backtrail.replay.programs.child import Child
from backtrail.replay.programs.traffic import Recorded, Traffic

MAX_EVENTS = 5_000_000
MAX_OUTPUT_BYTES = 500_000_000
MAX_RELAYS = 1000
"""The longest chain of programs answering programs at one instant."""


class Produced(NamedTuple):
    time_ns: int
    """When it would have been recorded: its cause's time and the program's latency."""
    message: Any
    program: str
    cause: str
    cause_ns: int


@dataclass
class Outcome:
    outputs: dict[str, list[Produced]]
    inputs: int = 0
    timer_firings: int = 0
    undeclared: set[str] = field(default_factory=set)


class _Event(NamedTuple):
    time_ns: int
    type: str
    program: int
    name: str
    message: Any = None
    relays: int = 0


def wired(programs: Sequence[Program]) -> set[str]:
    """The topics that go from one program to another, in place of the recorded ones."""
    if len(programs) == 1:
        return set()
    return {topic for it in programs for topic in it.outputs} & {topic for it in programs for topic in it.inputs}


def drive(programs: Sequence[Program], traffic: Traffic, seed: int) -> Outcome:
    outcome = Outcome({topic: [] for program in programs for topic in program.outputs})
    queue = _Queue(programs, traffic)
    with ExitStack() as running:
        children = [running.enter_context(Child(program, seed)) for program in programs]
        for event in queue:
            program, child = programs[event.program], children[event.program]
            outcome.inputs += event.type in ("message", "state")
            outcome.timer_firings += event.type == "timer"
            for topic, message in child.ask(_line(event, program, traffic), _doing(event, traffic)):
                if topic not in program.outputs:
                    outcome.undeclared.add(one_line(topic, 80))
                    continue
                time_ns = event.time_ns + program.latency
                outcome.outputs[topic].append(Produced(time_ns, message, program.name, event.name, event.time_ns))
                queue.relay(event, topic, message, time_ns)
            if child.answered_bytes > MAX_OUTPUT_BYTES:
                raise ReplayError(
                    f"The outputs of {program.name} passed the limit of {size(MAX_OUTPUT_BYTES)} "
                    f"{traffic.when(event.time_ns)}. Use a shorter recording, such as a clip."
                )
        for child in children:
            child.finish()
    for produced in outcome.outputs.values():
        produced.sort(key=lambda each: each.time_ns)
    return outcome


def _line(event: _Event, program: Program, traffic: Traffic) -> dict[str, Any]:
    line = {"type": event.type, "time_ns": event.time_ns}
    if event.type == "start":
        return line | {"parameters": program.parameters}
    if event.type == "timer":
        return line | {"name": event.name}
    message = traffic.message(event.message) if isinstance(event.message, Recorded) else event.message
    return line | {"topic": event.name, "message": message}


def _doing(event: _Event, traffic: Traffic) -> str:
    what = f"the timer {event.name}" if event.type == "timer" else event.name
    return "at its start" if event.type == "start" else f"on {what} {traffic.when(event.time_ns)}"


class _Queue:
    """At one instant, what programs have just published comes first, then recorded messages, then timers."""

    def __init__(self, programs: Sequence[Program], traffic: Traffic) -> None:
        self._programs, self._traffic, self._wired = programs, traffic, wired(programs)
        self._relayed: list[tuple[int, int, _Event]] = []
        self._numbers = count()

    def __iter__(self) -> Iterator[_Event]:
        for index in range(len(self._programs)):
            yield _Event(self._traffic.start_ns, "start", index, "start")
        timers = [
            [_Event(time_ns, "timer", index, timer.name) for time_ns in self._firings(program, timer)]
            for index, program in enumerate(self._programs)
            for timer in program.timers
        ]
        for event in heapq.merge(self._recorded(), *timers, key=lambda event: event.time_ns):
            yield from self._due(event.time_ns)
            yield event
        yield from self._due(self._traffic.end_ns)

    def relay(self, cause: _Event, topic: str, message: Any, time_ns: int) -> None:
        relays = cause.relays + 1 if time_ns == cause.time_ns else 0
        for index, program in enumerate(self._programs):
            if topic in self._wired and topic in program.inputs:
                number = next(self._numbers)
                if relays > MAX_RELAYS or number > MAX_EVENTS or len(self._relayed) > MAX_EVENTS // 50:
                    raise ReplayError(
                        f"The programs answer one another without end on {topic} {self._traffic.when(time_ns)}. "
                        "Give one of the loop a `latency`, or drive it by a timer."
                    )
                event = _Event(time_ns, "message", index, topic, message, relays)
                heapq.heappush(self._relayed, (time_ns, number, event))

    def _due(self, time_ns: int) -> Iterator[_Event]:
        while self._relayed and self._relayed[0][0] <= time_ns:
            yield heapq.heappop(self._relayed)[2]

    def _recorded(self) -> Iterator[_Event]:
        said, given = self._traffic.said, []
        for index, program in enumerate(self._programs):
            given += [(each, index, "message") for topic in set(program.inputs) - self._wired for each in said[topic]]
            given += [(state, index, "state") for state in first_state(program, self._traffic)]
        self._check(len(given), "recorded inputs")
        return (_Event(each.time_ns, kind, index, each.topic, each) for each, index, kind in sorted(given))

    def _firings(self, program: Program, timer: Timer) -> Sequence[int]:
        traffic = self._traffic
        led_by = [each for each in traffic.said[timer.follows or program.outputs[0]] if not traffic.is_carried(each)]
        times_ns = [each.time_ns - program.latency for each in led_by]
        if timer.period is None:
            return [time_ns for time_ns in times_ns if time_ns >= traffic.start_ns]
        phase_ns = (times_ns[0] - traffic.start_ns) % timer.period if times_ns else 0
        firings = range(traffic.start_ns + phase_ns, traffic.end_ns + 1, timer.period)
        self._check(len(firings), f"firings of the timer {timer.name}")
        return firings

    def _check(self, number: int, what: str) -> None:
        if number > MAX_EVENTS:
            raise ReplayError(
                f"{self._traffic.path} makes {number:,} {what}, over the limit of {MAX_EVENTS:,}. "
                "Use a shorter recording, such as a clip."
            )


def first_state(program: Program, traffic: Traffic) -> list[Recorded]:
    """One message or none. One that a clip carried in is older than its stamp, and so of no use."""
    return [each for each in traffic.said.get(program.state or "", []) if not traffic.is_carried(each)][:1]
