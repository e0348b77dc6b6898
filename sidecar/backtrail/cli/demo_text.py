"""The demo's steps for a terminal, each with the command that repeats it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from backtrail.cli import memory_text, text
from backtrail.memory import account, figures, resolutions
from backtrail.model.v1 import curation_pb2 as curation
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import STRENGTH_STRONG
from backtrail.model.wording import printable, size
from backtrail.workbench.demo import demo_history
from backtrail.workbench.demo import demonstrating as demo
from backtrail.workbench.demo.demonstrating import Tour

INDENT = 3
MARGIN = " " * INDENT

Step = Iterator[str | list[str]]
"""A heading, then lines to print and the arguments of commands."""


def command_line(workspace: str | None, *arguments: str) -> str:
    return printable(shlex.join(["backtrail", *arguments, *(["--workspace", workspace] if workspace else [])]))


def numbered(steps: Iterable[Step], workspace: str | None) -> Iterator[str]:
    for number, (heading, *rest) in enumerate(steps, 1):
        yield from ("", f"{number}. {heading}")
        yield from (line if isinstance(line, str) else f"{MARGIN}$ {command_line(workspace, *line)}" for line in rest)


def lines(tour: Tour, workspace: str | None) -> Iterator[str]:
    command = partial(command_line, workspace)
    steps = (_attribute, _similar, _review, _resolve, _stats, _ask, _curate, _export, _uploads, _bundle)
    yield "The whole loop, on recordings of simulated warehouse robots. Each step gives the command that repeats it."
    yield from numbered((step(tour) for step in steps), workspace)
    collision, _, stall, *_ = map(_id, tour.today.events)
    tries = [
        (command("show", collision), "the collision, with all its leads"),
        (command("view", collision), f"the same in Rerun; for Foxglove, open {_path(tour, demo.CLIP)}"),
        (command("review", stall, "--outside"), "the stall was jammed wheels, and no decision's fault"),
        (command("list"), "the whole history"),
        (command("demo", "--live"), "the same shift, live, with the sidecar beside it"),
        (command("demo", "--replay"), "prove a cause in physics, and gate the next policy"),
    ]
    yield from ("", "The demo has not reviewed today's incidents. Try:", *text.columns(tries, MARGIN), "")
    yield "For your own recordings: backtrail attribute YOUR-RECORDING"
    yield "The demo's incidents count in this workspace's `stats`. Another --workspace starts without them."


def _id(incident: Incident) -> str:
    return incident.id[: text.SHORT_ID]


def _path(tour: Tour, name: str) -> str:
    return text.near(tour.folder / name)


def _said(sentence: str) -> list[str]:
    return text.wrapped(sentence, INDENT)


def _attribute(tour: Tour) -> Step:
    events = tour.today.events
    yield f"Attribute: {text.count(len(events), 'incident')} on today's shift, weighed against an uneventful one"
    told = [(_id(each), f"{account.summary(each)} [{account.status_word(each.status)}]") for each in events]
    yield from memory_text.facts(told, INDENT)
    yield from _said(f"Report: {_path(tour, demo.REPORT)}")
    yield ["attribute", _path(tour, demo.RECORDING), "--config", _path(tour, demo.CONFIG)]


def _similar(tour: Tour) -> Step:
    found, recordings = tour.similar, tour.history.recordings
    robots = text.count(len({each.robot_id for each in recordings}), "robot")
    yield f"Similar: has that collision happened before? The history has {len(recordings)} short runs of {robots}"
    strong = [_id(match.incident) for match in found.matches if match.strength == STRENGTH_STRONG]
    rows = [("this one", figures.seen(found.recurrence)), ("strong matches", ", ".join(strong) or "none")]
    rows += [("where", figures.place(each)) for each in found.pattern.places[:1]]
    if (fix := found.pattern.fix).fixed_ns:
        cause = f" ({fix.cause})" if fix.cause else ""
        rows.append(("the fix", f"{fix.fix}, {account.minute(fix.fixed_ns)}{cause}"))
    if tour.first_time.changes.changes:
        rows.append(("it began after", figures.changes_in_brief(tour.first_time.changes)))
    yield from memory_text.facts(rows, INDENT)
    yield from (["similar", each.incident_id[: text.SHORT_ID]] for each in (found, tour.first_time))


def _review(tour: Tour) -> Step:
    incidents = tour.history.incidents
    reviewed = [each for each in incidents if each.reviews]
    yield f"Review: {len(reviewed)} of the {len(incidents)} earlier incidents have a verdict; the rest name their goal"
    rows = [
        (_id(each), account.minute(each.outcome.time_ns), each.identity.robot_id, each.outcome.kind, _verdict(each))
        for each in reviewed
    ]
    yield from text.columns(rows, MARGIN)
    first = tour.history.of(demo_history.JUMP)[0]
    rank = demo_history.rank_of(first, demo_history.JUMP)
    yield ["review", _id(first), "--confirm", str(rank), "--reviewer", demo_history.AUTHOR]


def _verdict(incident: Incident) -> str:
    review = incident.reviews[-1]
    return " ".join(filter(None, (account.status_word(incident.status), review.topic, f"({review.reviewer})")))


def _resolve(tour: Tour) -> Step:
    yield "Resolve: what was done about them"
    told = [each for each in tour.history.incidents if not each.resolution.duplicate_of]
    rows = []
    for incident in told:
        done = incident.resolution
        repeats = sum(each.resolution.duplicate_of == incident.id for each in tour.history.incidents)
        more = f"; {text.count(repeats, 'duplicate')}" if repeats else ""
        rows.append((_id(incident), f"{resolutions.heading(done)}: {done.fix or done.cause}{more}"))
    yield from memory_text.facts(rows, INDENT)
    jump = demo_history.JUMP
    said = jump.resolution
    yield ["resolve", _id(tour.history.of(jump)[0]), "--fix", said["fix"], "--fixed-at", said["fixed_at"]]


def _stats(tour: Tour) -> Step:
    yield "Stats: the history in figures"
    yield from text.columns(figures.headlines(tour.stats), MARGIN)
    yield from _said(tour.stats.comparison.sentence)
    yield from _said(f"Page with charts: {_path(tour, demo.STATS)}")
    yield ["stats", "--report", _path(tour, demo.STATS)]


def _ask(tour: Tour) -> Step:
    yield "Ask: with no language model, it lists the best matches and sends nothing anywhere"
    best = tour.answer.matches[:1]
    yield from memory_text.facts([(_id(m.incident), resolutions.sentence(m.resolution)) for m in best], INDENT)
    yield ["ask", demo.QUESTION, "--no-model"]


def _curate(tour: Tour) -> Step:
    made = tour.slice
    failures = sum(pair.label == curation.LABEL_FAILURE for pair in made.pairs)
    waiting, near = (
        sum(each.omission == omission for each in made.left_out)
        for omission in (curation.OMISSION_NEEDS_REVIEW, curation.OMISSION_OVERLAPS_FAILURE)
    )
    yield "Curate: only confirmed and trusted (decision, outcome) pairs become training data"
    yield from _said(
        f"{text.count(failures, 'failure')} and {text.count(len(made.pairs) - failures, 'success')}. Left out: "
        f"{text.count(waiting, 'failure')} in need of review, and {text.count(near, 'success')} too near a failure."
    )
    yield ["curate", _path(tour, demo.SPEC)]


def _export(tour: Tour) -> Step:
    yield "Export: that slice as Parquet and as LeRobot v3, each split into train and eval"
    for made in tour.exports:
        frames = text.count(sum(episode.frames for episode in made.episodes), "frame")
        yield from _said(f"{text.near(Path(made.out))}: {text.count(len(made.episodes), 'episode')}, {frames}")
    yield ["export", tour.slice.id[: text.SHORT_ID], "--out", "dataset"]


def _uploads(tour: Tour) -> Step:
    plan = tour.uploads
    safety = sum(each.priority == curation.PRIORITY_SAFETY for each in plan.chosen)
    yield f"Uploads: what to pull from the robots first, within {demo.BUDGET}"
    yield from _said(
        f"{text.count(len(plan.chosen), 'payload')}, about {size(plan.chosen_bytes)}, with {safety} for safety events; "
        f"{plan.left_out_count} more did not fit."
    )
    yield ["uploads", "--max-bytes", demo.BUDGET]


def _bundle(tour: Tour) -> Step:
    yield "Bundle: today's collision in one file for a colleague"
    yield from _said(
        f"{_path(tour, demo.BUNDLE)}, {size(tour.bundle.size_bytes)}: its clip, report, config and evidence"
    )
    yield ["bundle", _id(tour.today.events[0]), "--out", _path(tour, demo.BUNDLE)]
