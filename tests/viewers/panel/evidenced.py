"""An incident with every kind of evidence that the panel shows, written by hand."""

import math

from backtrail.model.v1.incident_pb2 import Excerpt
from scenes import START_NS
from store.stored import incident

OUTCOME_NS = START_NS + 20_652_000_001


def at(seconds):
    return OUTCOME_NS + round(seconds * 1e9)


def _departure(topic, field, part, start, end, reason, role="ROLE_DECISION"):
    span = {"time_ns": at(start), "end_ns": at(end)}
    return {"topic": topic, "field": field, "role": role, "part": f"PART_{part}", "reason": reason, **span}


def _lead(departure, confidence, reviews):
    named = {name: departure[name] for name in ("topic", "time_ns", "end_ns", "part")}
    return named | {
        "method": "METHOD_EVIDENCE",
        "evidence": ["EVIDENCE_UNEXPECTED_VALUE"],
        "score": 0.5 if reviews else confidence,
        "confidence": confidence,
        "calibration_reviews": reviews,
        "fields": [departure["field"]],
        "reasons": [departure["reason"]],
    }


def evidenced(number, *, reviews=0, **fields):
    decoy = _departure("/plan", "length", "DECOY", -4.4, -3.9, "length was 31 where 12 was expected, and it died out.")
    origin = _departure("/pose", "y", "ORIGIN", -1.85, -0.1, "y was 5.93 where 5.11 was expected, 1.85 s before.")
    echo = _departure("/cmd", "turn", "ECHO", -1.7, -0.9, "turn was -0.91, as it follows from /pose.")
    signal = _departure("/odom", "rate", "ECHO", -1.5, -0.6, "rate followed /cmd to -0.88.", "ROLE_SIGNAL")
    brake = _departure("/brake", "data", "REACTION", -0.3, -0.05, "data became 1 as /scan showed the rack.")
    defaults = {
        "outcome": {"kind": "collision", "topic": "/bumper", "rule": "bump", "time_ns": OUTCOME_NS, "detail": "hit"},
        "status": "STATUS_TRUSTED",
        "engine_status": "STATUS_TRUSTED",
        "window_ns": 5 * 10**9,
        "clip": {"start_ns": at(-20), "end_ns": at(5)},
        "bindings": [_lead(origin, 0.93, reviews), _lead(echo, 0.21, reviews)],
        "chain": [decoy, origin, echo, signal, brake],
        "baseline": {"id": "b1", "recordings": 12, "seconds": 1260},
    }
    return incident(number, **defaults | fields)


def _series(topic, field, expected, fault, role="ROLE_DECISION"):
    offsets = [step / 10 for step in range(-50, 1)]
    values = [expected(offset) + fault(offset) + 0.02 * math.sin(offset * 37) for offset in offsets]
    curves = {"offsets_s": offsets, "values": values, "expected": [*map(expected, offsets)], "tolerance": 0.1}
    return {"topic": topic, "field": field, "role": role, **curves}


EXCERPT = Excerpt(
    series=[
        _series("/pose", "y", lambda t: 5.2 + t / 20, lambda t: 0.82 * (t > -1.85)) | {"unit": "m"},
        _series("/cmd", "turn", lambda t: -0.9 * (-1.7 < t < -0.9), lambda _: 0),
        _series("/odom", "rate", lambda t: -0.88 * math.exp(-((t + 1.1) ** 2) * 6), lambda _: 0, "ROLE_SIGNAL"),
        {
            "topic": "/mode",
            "field": "data",
            "role": "ROLE_DECISION",
            "offsets_s": [-9, -3.2],
            "values": [0, 1],
            "labels": ["idle", "navigating"],
        },
    ]
)
