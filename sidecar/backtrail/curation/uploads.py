"""Which payloads are worth pulling: what is wanted, in order, and how much of it fits a budget."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from backtrail.curation.failures import confirmed_span, events, strong_lead
from backtrail.curation.timeline import Clocks, Timeline
from backtrail.memory import patterns
from backtrail.memory.account import duration
from backtrail.model.kinds import GROUP_SAVE
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Identity, Incident, Origin
from backtrail.model.v1.service_pb2 import Step

LOW_CONFIDENCE = 0.3
ASSUMED_BYTES = 1_000_000
MOST_LISTED = 1000

Logged = tuple[Identity, Origin, Sequence[Step]]
"""Steps with pointers, and whose clock they are on."""


@dataclass
class Event:
    """A failure that is wanted. `incident` is the one whose clip and window stand for it."""

    incident: Incident
    priority: pb.Priority
    reason: str
    steps: dict[tuple[str, int], Step] = field(default_factory=dict)


def wanted_events(incidents: Sequence[Incident], safety_kinds: Collection[str], notes: list[str]) -> list[Event]:
    """Most wanted first, and of equals the newest."""
    wanted, seen, passed_over = [], Counter[str](), Counter[str]()
    for event in events(incidents):
        real = [each for each in event if each.status == STATUS_CONFIRMED]
        if event[0].status != STATUS_EXCLUDED:
            real = [e for e in event if e.status == STATUS_CONFIRMED or not (e.reviews or e.outcome.suggested)]
        if not real:
            passed_over["a review excluded" if event[0].status == STATUS_EXCLUDED else "are only suggested"] += 1
            continue
        first, pattern = real[0], patterns.pattern_id(real[0])
        if unsafe := next((each for each in real if each.outcome.kind in safety_kinds), None):
            wanted.append(Event(unsafe, pb.PRIORITY_SAFETY, f"A safety event: {unsafe.outcome.kind}."))
        elif first.outcome.kind == "manual":
            wanted.append(Event(first, pb.PRIORITY_FAILURE, "A person saved this moment."))
        elif first.outcome.kind == GROUP_SAVE:
            wanted.append(Event(first, pb.PRIORITY_FAILURE, "Another robot of its group fired."))
        elif seen[pattern]:
            reason = f"A failure like {seen[pattern]:,} before it: {patterns.title(first)}."
            wanted.append(Event(first, pb.PRIORITY_FAILURE, reason))
        else:
            wanted.append(Event(first, pb.PRIORITY_NEW_PATTERN, f"The first of its pattern: {patterns.title(first)}."))
        seen[pattern] += 1
    notes += [f"Not considered: {count:,} of the incidents, which {why}." for why, count in passed_over.items()]
    return sorted(wanted, key=lambda each: (each.priority, -each.incident.outcome.time_ns, each.incident.id))


def gather_steps(wanted: Sequence[Event], logs: Iterable[Logged], clocks: Clocks, low: float) -> list[tuple[str, Step]]:
    """Gives each event the steps of its window and cause. Returns those of low confidence, each with its robot."""
    windows = []
    for event in wanted:
        incident = event.incident
        spans = [(incident.outcome.time_ns - incident.window_ns, incident.outcome.time_ns)]
        if cause := confirmed_span(incident) or strong_lead(incident):
            spans.append((cause.time_ns, cause.end_ns))
        windows += [(clocks.span(incident.identity, incident.origin, *span), event) for span in spans]
    timeline, unsure = Timeline(windows), {}
    named = {event.incident.outcome.decision_id: event for event in reversed(wanted)}
    for identity, origin, given in logs:
        steps = sorted(given, key=lambda step: step.time_ns)
        times_ns = [step.time_ns for step in steps]
        whole = clocks.span(identity, origin, *(times_ns[:1] or [0]), *(times_ns[-1:] or [0]))
        for span, event in timeline.overlapping(whole):
            inside = steps[bisect_left(times_ns, span.start_ns) : bisect_right(times_ns, span.end_ns)]
            event.steps.update(((step.id, step.time_ns), _detached(step)) for step in inside)
        for step in steps:
            if step.id in named and step.id:
                named[step.id].steps[step.id, step.time_ns] = _detached(step)
            if step.confidence < low and step.HasField("confidence"):
                unsure[step.id, step.time_ns] = identity.robot_id, _detached(step)
    return sorted(unsure.values(), key=lambda each: (each[1].confidence, -each[1].time_ns))


def _detached(step: Step) -> Step:
    """A part of a message keeps all of that message in memory."""
    return Step(id=step.id, time_ns=step.time_ns, confidence=step.confidence, pointers=step.pointers)


def in_order(wanted: Sequence[Event], unsure: Sequence[tuple[str, Step]], low: float) -> Iterator[pb.Payload]:
    """In each priority the clips come first. Then events take turns, so that one cannot use up the budget."""
    for priority in (pb.PRIORITY_SAFETY, pb.PRIORITY_NEW_PATTERN, pb.PRIORITY_FAILURE):
        events_now = [event for event in wanted if event.priority == priority]
        for event in events_now:
            yield _payload(event, f"clip:{event.incident.id}", event.reason, event.incident.outcome.time_ns)
        turns = [(turn, at, step) for at, e in enumerate(events_now) for turn, step in enumerate(_nearest_first(e))]
        for _, at, step in sorted(turns, key=lambda each: each[:2]):
            event = events_now[at]
            ahead_ns = event.incident.outcome.time_ns - step.time_ns
            is_named = bool(step.id) and step.id == event.incident.outcome.decision_id
            place = "The outcome names this step." if is_named else f"This step came {duration(ahead_ns)} before it."
            for pointer in step.pointers:
                yield _payload(event, pointer, f"{event.reason} {place}", step.time_ns, step.id)
    for robot_id, step in unsure:
        shared = pb.Payload(
            priority=pb.PRIORITY_LOW_CONFIDENCE, step_id=step.id, robot_id=robot_id, time_ns=step.time_ns
        )
        for pointer in step.pointers:
            payload = pb.Payload(
                location=pointer, reason=f"The policy's confidence was {step.confidence:.3g}, under {low:g}."
            )
            payload.MergeFrom(shared)
            yield payload


def _nearest_first(event: Event) -> list[Step]:
    """To the cause where one is known, and else to the outcome."""
    incident = event.incident
    cause = confirmed_span(incident) or strong_lead(incident)
    focus_ns = cause.time_ns if cause else incident.outcome.time_ns
    return sorted(event.steps.values(), key=lambda s: (s.id != incident.outcome.decision_id, abs(s.time_ns - focus_ns)))


def _payload(event: Event, location: str, reason: str, time_ns: int, step_id: str = "") -> pb.Payload:
    incident = event.incident
    return pb.Payload(
        location=location,
        priority=event.priority,
        reason=reason,
        incident_id=incident.id,
        step_id=step_id,
        robot_id=incident.identity.robot_id,
        time_ns=time_ns,
    )


def within_budget(
    payloads: Iterable[pb.Payload], request: pb.PlanUploadsRequest, measure: Callable[[pb.Payload], bool]
) -> pb.PlanUploadsResponse:
    """`measure` fills in a size, and says whether the payload can still be had."""
    most_bytes = request.max_bytes if request.HasField("max_bytes") else float("inf")
    most_requests = request.max_requests if request.HasField("max_requests") else float("inf")
    pulled = {line.strip() for line in request.pulled}
    plan, seen, gone, before = pb.PlanUploadsResponse(), set[str](), [], 0
    for payload in payloads:
        if payload.location in seen:
            continue
        seen.add(payload.location)
        if payload.location.strip() in pulled:
            before += 1
            continue
        if not measure(payload):
            gone.append(payload.location)
            continue
        fits = plan.chosen_bytes + payload.size_bytes <= most_bytes and len(plan.chosen) < most_requests
        if fits or payload.priority == pb.PRIORITY_SAFETY:
            plan.chosen.append(payload)
            plan.chosen_bytes += payload.size_bytes
            plan.over_budget |= not fits
        else:
            plan.left_out.extend([payload][: MOST_LISTED - len(plan.left_out)])
            plan.left_out_count += 1
            plan.left_out_bytes += payload.size_bytes
    if before:
        plan.notes.append(f"Not considered: {before:,} of the payloads, which were pulled before.")
    if gone:
        plan.notes.append(f"Not considered: {len(gone):,} of the clips, which are gone. The first is {gone[0]}.")
    return plan
