"""Runs programs on a recording's traffic, and gives the verdict."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence

from backtrail.model.errors import ReplayError
from backtrail.model.program_settings import Program
from backtrail.model.v1 import program_pb2 as contract
from backtrail.model.v1.program_pb2 import OutputDifference, ProgramRun
from backtrail.replay.programs import comparing
from backtrail.replay.programs.driving import Outcome, drive, first_state, wired
from backtrail.replay.programs.traffic import Traffic

_SECOND_NS = 10**9
_MOST_NAMED = 5


def topics_of(programs: Sequence[Program]) -> list[str]:
    named = [(*it.inputs, *it.outputs, it.state, *(timer.follows for timer in it.timers)) for it in programs]
    return sorted({topic for topics in named for topic in topics if topic})


def check(programs: Sequence[Program], traffic: Traffic) -> ProgramRun:
    run = ProgramRun(programs=[it.name for it in programs], start_ns=traffic.start_ns, end_ns=traffic.end_ns)
    _check_fit(programs, traffic)
    run.compared_from_ns = from_ns = max(_settled_ns(program, traffic) for program in programs)
    outcome = drive(programs, traffic, seed=1)
    compared = comparing.with_recording(programs, traffic, outcome, from_ns)
    run.repeatability = contract.REPEATABILITY_APPROXIMATE
    if len(programs) == 1:
        again = drive(programs, traffic, seed=2)
        run.repeatability = contract.REPEATABILITY_DETERMINISTIC
        if varied := comparing.between_runs(programs[0], outcome, again):
            run.repeatability = contract.REPEATABILITY_VARIES
            run.between_runs.CopyFrom(varied)
            compared = compared if compared.first else comparing.with_recording(programs, traffic, again, from_ns)
    if not compared.first and not compared.agreed:
        raise ReplayError(
            f"{traffic.path} has no output to compare from {(from_ns - traffic.start_ns) / 1e9:g} s on, so the run "
            "would prove nothing. Shorten `warm_up`, or use a longer recording."
        )
    run.matches, run.agreed, run.not_compared = not compared.first, compared.agreed, compared.not_compared
    run.inputs, run.timer_firings = outcome.inputs, outcome.timer_firings
    run.notes.extend(_notes(programs, traffic, outcome))
    run.lost.extend(traffic.lost)
    if compared.first:
        run.first_difference.CopyFrom(compared.first)
        run.notes.extend(_about_warm_up(programs, traffic, outcome, from_ns, compared.first))
    return run


def _check_fit(programs: Sequence[Program], traffic: Traffic) -> None:
    """A slip in a topic's name must not pass for a program that has nothing to say."""
    for program in programs:
        needed = [("state", program.state), *(("follows", timer.follows) for timer in program.timers)]
        if not any(traffic.said[topic] for each in programs for topic in each.outputs):
            needed.append(("outputs", program.outputs[0]))
        if program.inputs and not any(traffic.said[topic] or topic in wired(programs) for topic in program.inputs):
            needed.append(("inputs", program.inputs[0]))
        for key, topic in needed:
            if topic and not (first_state(program, traffic) if key == "state" else traffic.said[topic]):
                raise ReplayError(
                    f"{traffic.path} has no message on {topic}, which {program.name} names in `{key}`."
                    f"{_nearest(topic, traffic)} Correct backtrail.toml, or record that topic."
                )


def _nearest(topic: str, traffic: Traffic) -> str:
    close = [] if topic in traffic.topics else difflib.get_close_matches(topic, traffic.topics, 1)
    return f" The nearest is {close[0]}." if close else ""


def _settled_ns(program: Program, traffic: Traffic) -> int:
    """From when the program's state can be taken for the robot's."""
    known_ns = [state.time_ns + 1 for state in first_state(program, traffic)]
    cut_ns = [] if traffic.cut_ns is None else [traffic.cut_ns + 1]
    return max(traffic.start_ns + program.warm_up, *known_ns, *cut_ns, traffic.start_ns)


def _notes(programs: Sequence[Program], traffic: Traffic, outcome: Outcome) -> Iterator[str]:
    unrecorded = comparing.unrecorded_wires(programs, traffic)
    for topic in topics_of(programs):
        if topic in unrecorded:
            yield f"{topic} is not recorded, so it is passed between the programs and not compared."
        elif not traffic.said[topic]:
            yield f"The recording has no message on {topic}.{_nearest(topic, traffic)}"
    if undeclared := sorted(outcome.undeclared):
        more = ", and more" if len(undeclared) > _MOST_NAMED else ""
        yield f"Published but not in `outputs`, and so not compared: {', '.join(undeclared[:_MOST_NAMED])}{more}."


def _about_warm_up(
    programs: Sequence[Program], traffic: Traffic, outcome: Outcome, from_ns: int, first: OutputDifference
) -> Iterator[str]:
    """A difference at once may only mean that the robot's program was already running."""
    if first.time_ns > from_ns + _SECOND_NS or all(program.state for program in programs):
        return
    warm_up_ns = _SECOND_NS // 4
    while warm_up_ns <= (traffic.end_ns - traffic.start_ns) // 2:
        if traffic.start_ns + warm_up_ns > first.time_ns:
            later = comparing.with_recording(programs, traffic, outcome, traffic.start_ns + warm_up_ns)
            if later.agreed and not later.first:
                yield (
                    f"Every output after the first {warm_up_ns / 1e9:g} s agrees. If the program was already running "
                    f'when the recording began, set warm_up = "{warm_up_ns / 1e9:g}s".'
                )
                return
        warm_up_ns *= 2
    if traffic.cut_ns is not None:
        yield (
            "It differs from the start, and a clip begins in the middle of a run. If the program keeps state, "
            "give it `state` or `warm_up`, or use the whole recording."
        )
