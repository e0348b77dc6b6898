"""Incidents as the engine words them when it has evidence, and reviews whose truth is known."""

import hashlib
import math
import random

from backtrail.model.v1 import incident_pb2 as contract
from store.stored import incident

S = 10**9
START = 1_780_000_000 * S


def chance(score):
    """That a first lead with this score is right. The score itself is far from it."""
    return 0.995 if score > 0.45 else 0.1 + score


def led(number, score=0.9, *, embodiment="amr", method=contract.METHOD_EVIDENCE, refusal=None, **fields):
    """Its outcome is `number` minutes after START, and its lead runs from 2 s to 1 s before that."""
    time_ns = START + number * 60 * S
    lead = {"topic": "/plan", "time_ns": time_ns - 2 * S, "end_ns": time_ns - S, "method": method}
    made = incident(
        time_ns,
        id=hashlib.sha256(f"{embodiment}{number}".encode()).hexdigest()[:20],
        bindings=[{**lead, "score": score, "confidence": score, "credit": 1}],
        origin={"start_ns": time_ns - 30 * S},
        **fields,
    )
    made.identity.embodiment = embodiment
    made.refusal.kind = refusal or contract.REFUSAL_KIND_BELOW_THRESHOLD
    return made


def fleet(count, seed, embodiment="amr"):
    """Incidents, and a row of a file of reviews for each."""
    rng = random.Random(seed)
    incidents = [led(number, rng.random() ** 0.7, embodiment=embodiment) for number in range(count)]
    return incidents, [
        {
            "id": each.id,
            "topic": "/plan" if rng.random() < chance(each.bindings[0].score) else rng.choice(["/pose", None]),
            "start_ns": each.bindings[0].time_ns,
        }
        for each in incidents
    ]


def explained(number=0, *, outside=False, reviews=0):
    """With its excerpt. A plan jumps 3 s before a collision, the command follows, and a brake answers."""
    made = led(number, 0.93)
    made.outcome.topic, made.window_ns = "/bumper", 8 * S
    made.clip.start_ns, made.clip.end_ns = made.outcome.time_ns - 60 * S, made.outcome.time_ns + 5 * S
    made.baseline.MergeFrom(contract.BaselineSummary(id="5be1c0de", recordings=200, seconds=5400))
    del made.bindings[:]
    value, mode = contract.EVIDENCE_UNEXPECTED_VALUE, contract.EVIDENCE_RARE_MODE
    links = [
        ("/mode", "data", -6.5, -6, contract.PART_DECOY, mode, 0.05, "data was 'docking', which is rare."),
        ("/plan", "y", -3, -1, contract.PART_ORIGIN, value, 0.93, "y was 0.9 where 0.3 was expected."),
        ("/cmd_vel", "angular.z", -2.8, -1, contract.PART_ECHO, value, 0.31, "angular.z rose with /plan."),
        ("/brake", "", -0.5, 0, contract.PART_REACTION, mode, 0.1, "It came on once /range had fallen."),
    ]
    for topic, field, start_s, end_s, part, evidence, score, reason in links:
        times = {"time_ns": made.outcome.time_ns + int(start_s * S), "end_ns": made.outcome.time_ns + int(end_s * S)}
        shared = {"topic": topic, "part": part, **times}
        role = contract.ROLE_SIGNAL if outside and topic == "/plan" else contract.ROLE_DECISION
        made.chain.add(**shared, field=field, role=role, evidence=evidence, reason=reason)
        if role == contract.ROLE_DECISION:
            figures = {"score": score, "confidence": score - 0.02 * bool(reviews), "credit": score / 1.39}
            figures |= {"calibration_reviews": reviews, "method": contract.METHOD_EVIDENCE}
            made.bindings.add(**shared, **figures, evidence=[evidence], reasons=[reason], fields=[field])
    made.bindings.sort(key=lambda lead: -lead.score)
    if outside:
        made.refusal.kind = contract.REFUSAL_KIND_OUTSIDE_SOFTWARE
        made.refusal.reason = "The first departure is in the signal /plan, and no decision explains it."
    else:
        made.ClearField("refusal")
        made.status = made.engine_status = contract.STATUS_TRUSTED
    offsets = [tenth / 10 for tenth in range(-80, 1)]
    excerpt = contract.Excerpt()
    for link in made.chain[1:3]:
        expected = [0.3 + 0.1 * math.sin((offset + 2) * 1.5) for offset in offsets]
        lifts = [
            0.5 + 0.1 * (offset == -2) if -3 <= offset <= -1 else 0.02 * math.sin(9 * offset) for offset in offsets
        ]
        values = map(sum, zip(expected, lifts, strict=True))
        excerpt.series.add(topic=link.topic, field=link.field, role=link.role, offsets_s=offsets, values=values)
        excerpt.series[-1].MergeFrom(contract.Series(expected=expected, tolerance=0.05))
    return made, excerpt
