"""Sets what programs published against the recording, and against another run."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from backtrail.model.program_settings import Program
from backtrail.model.v1 import program_pb2 as contract
from backtrail.model.v1.program_pb2 import OutputDifference
from backtrail.model.wording import one_line
from backtrail.replay.programs.driving import Outcome, Produced, wired
from backtrail.replay.programs.fields import ABSENT, Judge, shown
from backtrail.replay.programs.pairing import Pairing
from backtrail.replay.programs.traffic import Traffic


class Comparison(NamedTuple):
    agreed: int
    not_compared: int
    first: OutputDifference | None


def unrecorded_wires(programs: Sequence[Program], traffic: Traffic) -> set[str]:
    """A graph may be recorded only at its edges."""
    return wired(programs) - set(traffic.topics)


def with_recording(programs: Sequence[Program], traffic: Traffic, outcome: Outcome, from_ns: int) -> Comparison:
    publishers = {topic: program for program in reversed(programs) for topic in program.outputs}
    found = [
        _one_topic(publishers[topic], topic, traffic, produced, from_ns)
        for topic, produced in outcome.outputs.items()
        if topic not in unrecorded_wires(programs, traffic)
    ]
    first = min((each.first for each in found if each.first), key=lambda each: each.time_ns, default=None)
    return Comparison(sum(each.agreed for each in found), sum(each.not_compared for each in found), first)


def _one_topic(program: Program, topic: str, traffic: Traffic, produced: list[Produced], from_ns: int) -> Comparison:
    judge = Judge(topic, program.tolerance, program.tolerances, program.ignore)
    recorded = [each for each in traffic.said[topic] if not traffic.is_carried(each)]
    paired = Pairing(
        [each.time_ns for each in recorded],
        [each.time_ns for each in produced],
        lambda at, produced_at: not judge.mismatch(traffic.message(recorded[at]), produced[produced_at].message),
        program.time_tolerance,
    ).between(from_ns + program.latency, traffic.end_ns)
    ours = None if paired.produced is None else produced[paired.produced]
    if paired.recorded is None:
        first = ours and _difference(judge, program, ours.cause_ns, ABSENT, ours)
    else:
        theirs = recorded[paired.recorded]
        first = _difference(judge, program, theirs.time_ns, traffic.message(theirs), ours)
    return Comparison(paired.agreed, paired.not_compared, first)


def between_runs(program: Program, first: Outcome, second: Outcome) -> OutputDifference | None:
    """With no tolerance and no warm-up. Only the ignored fields may differ."""
    found = []
    for topic in program.outputs:
        judge = Judge(topic, ignore=program.ignore)
        for one, other in zip_longest(first.outputs[topic], second.outputs[topic]):
            if one is None or (other is not None and other.time_ns < one.time_ns):
                found.append(_difference(judge, program, other.cause_ns, ABSENT, other))
            elif other is None or one.time_ns < other.time_ns:
                found.append(_difference(judge, program, one.cause_ns, one.message, None))
            elif judge.mismatch(one.message, other.message):
                found.append(_difference(judge, program, one.cause_ns, one.message, other))
            else:
                continue
            break
    return min(found, key=lambda each: each.time_ns, default=None)


def _difference(
    judge: Judge, program: Program, time_ns: int, theirs: object, ours: Produced | None
) -> OutputDifference:
    found = OutputDifference(program=program.name, topic=judge.topic, time_ns=time_ns)
    if ours is None:
        found.kind, found.recorded = contract.OUTPUT_DIFFERENCE_KIND_MISSING, shown(theirs)
        return found
    found.program, found.cause, found.cause_ns = ours.program, ours.cause, ours.cause_ns
    if theirs is ABSENT:
        found.kind, found.produced = contract.OUTPUT_DIFFERENCE_KIND_EXTRA, shown(ours.message)
    elif mismatch := judge.mismatch(theirs, ours.message):
        found.kind, found.field = contract.OUTPUT_DIFFERENCE_KIND_VALUE, one_line(mismatch.field, 200)
        found.recorded, found.produced = shown(mismatch.recorded), shown(mismatch.produced)
    return found
