"""The two things that can become of an outcome."""

from __future__ import annotations

from typing import NamedTuple

from backtrail.model.kinds import is_failure
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import Incident, Success


class Decision(NamedTuple):
    basis: pb.Basis
    topic: str
    time_ns: int
    end_ns: int


def pair(found: Incident | Success, decision: Decision, start_ns: int, end_ns: int) -> pb.Pair:
    return pb.Pair(
        id=found.id,
        label=pb.LABEL_FAILURE if is_failure(found.outcome.kind) else pb.LABEL_SUCCESS,
        basis=decision.basis,
        outcome=found.outcome,
        topic=decision.topic,
        decision_ns=decision.time_ns,
        decision_end_ns=decision.end_ns,
        start_ns=start_ns,
        end_ns=end_ns,
        recording=found.recording,
        identity=found.identity,
        origin=found.origin,
    )


def left_out(found: Incident | Success | pb.Pair, omission: pb.Omission, reason: str) -> pb.LeftOut:
    return pb.LeftOut(id=found.id, kind=found.outcome.kind, omission=omission, reason=reason)
