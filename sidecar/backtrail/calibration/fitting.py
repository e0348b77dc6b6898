"""One robot type's reviewed incidents, made into its calibration and the figures that back it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from backtrail.calibration import curves, threshold
from backtrail.calibration.labels import Label, label_of
from backtrail.model.v1.calibration_pb2 import Assessment, Calibration, CalibrationResult, Curve
from backtrail.model.v1.incident_pb2 import METHOD_EVIDENCE, Incident


def calibrated(embodiment: str, incidents: Iterable[Incident], max_error: float) -> CalibrationResult:
    # Ids are hashes, so their order is a shuffle that is the same on every run.
    labels = [label for incident in sorted(incidents, key=lambda each: each.id) if (label := label_of(incident))]
    result = CalibrationResult(calibration=Calibration(embodiment=embodiment))
    for method in sorted({label.method for label in labels}, reverse=True):
        assessment, curve = _of_method([label for label in labels if label.method == method], max_error)
        result.assessments.append(assessment)
        result.calibration.curves.extend([curve] if curve else [])
    return result


def _of_method(labels: Sequence[Label], max_error: float) -> tuple[Assessment, Curve | None]:
    method = labels[0].method
    _, scores, right, eligible = (np.array(column) for column in zip(*labels, strict=True))
    assessment = Assessment(
        method=method,
        reviews=len(labels),
        right=int(right.sum()),
        more_for_curve=max(curves.MIN_REVIEWS - len(labels), 0),
    )
    curve, floor = None, 0.0
    if not assessment.more_for_curve:
        knots, probabilities = curves.fit(scores, right)
        curve = Curve(method=method, scores=knots, probabilities=probabilities, reviews=len(labels))
        # The bound is on an average, in which many sure leads could carry some doubtful ones.
        least = max(0.5, 1 - 3 * max_error)
        floor = min(knots[probabilities >= least], default=1.0) if probabilities[0] < least else 0.0
        bins, assessment.calibration_error = curves.reliability(curves.held_out(scores, right), right)
        score_bins, assessment.score_error = curves.reliability(scores, right)
        assessment.bins.extend(bins)
        assessment.score_bins.extend(score_bins)
    if method == METHOD_EVIDENCE:
        chosen = threshold.choose(scores[eligible], right[eligible], max_error, floor)
        assessment.eligible, assessment.more_for_threshold = int(eligible.sum()), chosen.more_reviews
        assessment.bound_confidence = threshold.CONFIDENCE
        if curve and chosen.trusted_from is not None:
            curve.trusted_from, curve.error_bound = chosen.trusted_from, max_error
            trusted = eligible & (scores >= chosen.trusted_from)
            assessment.trusted, assessment.wrong_among_trusted = int(trusted.sum()), int((trusted & ~right).sum())
        elif chosen.trusted_from != threshold.NEVER:
            # A threshold is kept on a curve.
            assessment.more_for_threshold = max(chosen.more_reviews, assessment.more_for_curve)
    return assessment, curve
