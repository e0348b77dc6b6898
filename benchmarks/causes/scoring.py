"""Scores incidents, as `attribute --out` writes them, against truth.jsonl."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

TOLERANCE_NS = 250_000_000
Row = dict[str, Any]


def read_jsonl(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def names_cause(binding: Row, cause: Row) -> bool:
    """A binding is right when it names the faulty topic, and starts within 0.25 s of the fault's span.

    The span is when the fault acted in the messages. Where one node publishes the same fault on two topics, as a
    localiser does with its pose and with map to odom on /tf, the truth has the second in `also_on` and either is right.
    """
    in_span = cause["start_ns"] - TOLERANCE_NS <= int(binding["time_ns"]) <= cause["end_ns"] + TOLERANCE_NS
    return bool(binding["topic"] in (cause["topic"], *cause.get("also_on", ())) and in_span)


def calibration_error(confidence: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error over ten equal bins; it needs about 600 failures to be steady."""
    stated = np.array(confidence, float)
    bins = np.minimum(stated * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, stated - np.array(right))).sum() / len(bins))


def score(truth: Sequence[Row], incidents: Sequence[Row]) -> dict[str, float]:
    """A share of no failures is 0."""
    by_time = {int(incident["outcome"]["time_ns"]): incident for incident in incidents}
    rows, confidence = [], []
    for cause in truth:
        incident = by_time.get(cause["outcome_ns"], {})
        hits = [names_cause(binding, cause) for binding in incident.get("bindings", [])[:3]]
        is_trusted = incident.get("status", "").lower().removeprefix("status_") == "trusted"
        rows.append((cause["topic"] is not None, hits[:1] == [True], any(hits), is_trusted, bool(incident)))
        confidence.append(incident["bindings"][0]["confidence"] if hits else 0.0)
    inside, first, top3, trusted, found = np.array(rows).T

    def share(part: Any, whole: Any) -> float:
        return float((part & whole).sum() / max(1, whole.sum()))

    return {
        "found": float(found.mean()),
        "top1": share(first, inside),
        "top3": share(top3, inside),
        "trusted_share": share(trusted & first, inside),
        "wrong_among_trusted": share(~first, trusted),
        "outside_causes_trusted": share(trusted, ~inside),
        "calibration_error": calibration_error(confidence, first),
    }
