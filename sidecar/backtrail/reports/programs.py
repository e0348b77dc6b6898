"""A program's re-run in words. Nothing else in Backtrail is called deterministic."""

from __future__ import annotations

from collections.abc import Iterator

from backtrail.memory.account import clock, duration
from backtrail.model.program_settings import Program
from backtrail.model.v1 import program_pb2 as contract
from backtrail.model.v1.program_pb2 import OutputDifference, ProgramRun
from backtrail.model.wording import count, printable

_REPEATABILITY = {
    contract.REPEATABILITY_DETERMINISTIC: "deterministic: two runs in separate processes gave the same outputs",
    contract.REPEATABILITY_VARIES: "varies: two runs on the same inputs gave different outputs",
    contract.REPEATABILITY_APPROXIMATE: "approximate: on the robot, a graph's messages may meet in another order",
}


def tolerances(program: Program) -> str:
    parts = [f"numbers within {program.tolerance:g} (relative above 1)"]
    parts += [f"{name} within {amount:g}" for name, amount in program.tolerances.items()]
    parts += [f"times within {duration(program.time_tolerance)}"]
    ignored = f"; ignoring {', '.join(program.ignore)}" if program.ignore else ""
    return f"{program.name}: {', '.join(parts)}{ignored}"


def summary(run: ProgramRun) -> str:
    return "\n".join(map(printable, _lines(run)))


def _lines(run: ProgramRun) -> Iterator[str]:
    verdict = "matches" if run.matches else "differs from"
    yield f"{'The graph of ' if len(run.programs) > 1 else ''}{', '.join(run.programs)} {verdict} {run.recording}"
    if not run.matches:
        yield from _difference("first difference", run.first_difference, run.start_ns, ("recorded", "produced"))
    yield ""
    yield f"re-run      {_REPEATABILITY[run.repeatability]}"
    fed = [count(run.inputs, "message"), *([count(run.timer_firings, "timer firing")] if run.timer_firings else [])]
    yield f"fed         {' and '.join(fed)} over {duration(run.end_ns - run.start_ns)}"
    warm_up_ns = run.compared_from_ns - run.start_ns
    where = f"in the first {duration(warm_up_ns)} or at the end" if warm_up_ns > 1 else "at the ends"
    left_out = f"; {run.not_compared:,} {where} not compared" if run.not_compared else ""
    yield f"agreed      {count(run.agreed, 'output')}{left_out}"
    yield from (f"tolerances  {each}" for each in run.tolerances)
    yield from (f"note        {each}" for each in run.notes)
    yield from (f"lost        {each}" for each in run.lost)
    if run.HasField("between_runs"):
        yield from _difference("between the two runs", run.between_runs, run.start_ns, ("first", "second"))


def _difference(title: str, found: OutputDifference, start_ns: int, sides: tuple[str, str]) -> Iterator[str]:
    what = {
        contract.OUTPUT_DIFFERENCE_KIND_MISSING: f"a missing output on {found.topic}",
        contract.OUTPUT_DIFFERENCE_KIND_EXTRA: f"an extra output on {found.topic}",
    }.get(found.kind, f"{found.topic}.{found.field}")
    yield ""
    yield f"{title}: {what}, of {found.program}"
    yield f"  at        {clock(found.time_ns, start_ns)}"
    yield f"  {sides[0]:<10}{found.recorded or 'nothing'}"
    yield f"  {sides[1]:<10}{found.produced or 'nothing'}"
    if found.cause:
        yield f"  answering {found.cause} at {clock(found.cause_ns, start_ns)}"
