"""Incidents as the engine words them when it has evidence, and reviews whose truth is known."""

import hashlib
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
