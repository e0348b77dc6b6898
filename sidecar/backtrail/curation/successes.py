"""Which successes become pairs: the proven ones that no failure comes near, each once."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from backtrail.curation.failures import confirmed_span, frames_end_ns, strong_lead
from backtrail.curation.pairs import Decision, left_out, pair
from backtrail.curation.spec import Spec
from backtrail.curation.timeline import Clocks, Span, Timeline
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Recording

_USUAL_WINDOW_NS = 5 * 10**9
_UNREAD = "It ends with a clip or a part, and a failure may have followed. Attribute the whole recording."
_UNPROVEN = (
    "It names no decision, and only nearness ties it to one. Give its rule a `decision_id`, "
    "or the robot type a success rule."
)


def sort_successes(
    successes: Sequence[Success],
    incidents: Sequence[Incident],
    spec: Spec,
    clocks: Clocks,
    runs: Mapping[str, Recording],
) -> Iterator[pb.Pair | pb.LeftOut]:
    """`incidents` are all that are known, whatever their status or the spec. `runs` is by fingerprint."""
    failures = Timeline((span, each) for each in incidents for span in _tainted(each, spec, clocks))
    reach_ns = max([_USUAL_WINDOW_NS, *(each.window_ns for each in incidents)])
    proven = []
    for success in successes:
        span = clocks.span(success.identity, success.origin, success.start_ns, success.outcome.time_ns)
        failure = next((incident for _, incident in failures.overlapping(span)), None)
        if objection := spec.objection(success):
            yield left_out(success, pb.OMISSION_NOT_IN_SPEC, objection)
        elif success.judgement == contract.JUDGEMENT_NO_SUCCESS:
            yield left_out(success, pb.OMISSION_NO_SUCCESS, "The robot type's success rule says that it is none.")
        elif failure or success.overlaps_failure:
            what = f"the window of {failure.id} ({failure.outcome.kind})" if failure else "a failure that still held"
            yield left_out(success, pb.OMISSION_OVERLAPS_FAILURE, f"It overlaps {what}.")
        elif _read_until_ns(success, runs) < success.outcome.time_ns + reach_ns:
            yield left_out(success, pb.OMISSION_UNPROVEN_SUCCESS, _UNREAD)
        elif isinstance(made := _pair(success, spec), pb.Pair):
            proven.append((span, made))
        else:
            yield made
    yield from _each_once(proven, {key for key, run in runs.items() if run.format == "live"})


def _read_until_ns(success: Success, runs: Mapping[str, Recording]) -> float:
    """Where reading stopped although the robot went on, as it does at the end of a clip or of a part."""
    run, time_ns = runs.get(success.origin.fingerprint), success.outcome.time_ns
    if run is None or not success.origin.cut_from:
        return float("inf")
    return next((part.end_ns for part in run.parts if part.start_ns <= time_ns <= part.end_ns), run.end_ns)


def _tainted(incident: Incident, spec: Spec, clocks: Clocks) -> Iterator[Span]:
    """Its window, and what followed from a cause that may lie before that."""
    time_ns = incident.outcome.time_ns
    # When the repeats came is not kept, so they are taken to last as long as the clip.
    end_ns = max(time_ns, incident.clip.end_ns) if incident.repeats else time_ns
    yield clocks.span(incident.identity, incident.origin, time_ns - incident.window_ns, end_ns)
    if cause := confirmed_span(incident) or strong_lead(incident):
        end_ns = max(cause.end_ns, frames_end_ns(cause, time_ns, spec))
        yield clocks.span(incident.identity, incident.origin, cause.time_ns, end_ns)


def _pair(success: Success, spec: Spec) -> pb.Pair | pb.LeftOut:
    start_ns, end_ns = max(success.start_ns, 0), success.outcome.time_ns
    if success.outcome.kind == "heartbeat":
        if not success.bindings:
            return left_out(success, pb.OMISSION_NO_DECISION, "No decision was made during these heartbeats.")
        return pair(success, Decision(pb.BASIS_HEARTBEATS, "", start_ns, end_ns), start_ns, end_ns)
    if success.judgement == contract.JUDGEMENT_UNKNOWN:
        return left_out(success, pb.OMISSION_UNPROVEN_SUCCESS, "The robot type's success rule cannot tell.")
    if success.engine_status == contract.STATUS_TRUSTED and success.bindings:
        lead = success.bindings[0]
        decision = Decision(pb.BASIS_DECISION_ID, lead.topic, lead.time_ns, max(lead.time_ns, lead.end_ns))
        return pair(success, decision, start_ns, frames_end_ns(decision, end_ns, spec))
    if success.judgement != contract.JUDGEMENT_SUCCESS:
        return left_out(success, pb.OMISSION_UNPROVEN_SUCCESS, _UNPROVEN)
    return pair(success, Decision(pb.BASIS_SUCCESS_RULE, "", start_ns, end_ns), start_ns, end_ns)


def _each_once(proven: list[tuple[Span, pb.Pair]], live: Collection[str]) -> Iterator[pb.Pair | pb.LeftOut]:
    """Of copies, a recording's is kept before a clip's or a live run's, since it can be exported whole."""

    def rank(entry: tuple[Span, pb.Pair]) -> tuple[bool, bool, int, str]:
        span, made = entry
        return made.origin.fingerprint in live, bool(made.origin.cut_from), span.start_ns - span.end_ns, made.id

    timeline, kept = Timeline(proven), set[str]()
    for span, made in sorted(proven, key=rank):
        copies = (
            other for its, other in timeline.overlapping(span) if other.id in kept and _same(span, made, its, other)
        )
        if copy := next(copies, None):
            yield left_out(made, pb.OMISSION_SAME_EVENT, f"{copy.id} is the same success, from another run or rule.")
        else:
            kept.add(made.id)
            yield made


def _same(span: Span, made: pb.Pair, other_span: Span, other: pb.Pair) -> bool:
    shared_ns = min(span.end_ns, other_span.end_ns) - max(span.start_ns, other_span.start_ns)
    is_found_apart = (made.origin.fingerprint, made.outcome.rule) != (other.origin.fingerprint, other.outcome.rule)
    return is_found_apart and made.outcome.kind == other.outcome.kind and 2 * shared_ns >= span.end_ns - span.start_ns
