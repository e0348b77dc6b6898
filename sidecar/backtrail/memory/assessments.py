"""What a calibration found, in plain words."""

from __future__ import annotations

from backtrail.model.v1.calibration_pb2 import Assessment, CalibrationResult, Curve
from backtrail.model.v1.incident_pb2 import METHOD_EVIDENCE

NO_LABELS = "None of its confirmed incidents has a lead, so there is nothing to calibrate."


def heading(result: CalibrationResult) -> str:
    embodiment = result.calibration.embodiment
    name = f"Robot type {embodiment}" if embodiment else "Robots with no embodiment"
    return name if result.tenant_id in ("", "default") else f"{name}, of tenant {result.tenant_id}"


def curve_of(result: CalibrationResult, assessment: Assessment) -> Curve:
    """An empty one for a method that has none."""
    return next((curve for curve in result.calibration.curves if curve.method == assessment.method), Curve())


def sentences(result: CalibrationResult, assessment: Assessment) -> list[str]:
    said = [f"The first lead was right in {assessment.right:,} of {assessment.reviews:,} reviewed incidents."]
    if assessment.more_for_curve:
        said.append(f"Probabilities need {_more(assessment.more_for_curve)}. Until then these leads keep their scores.")
    else:
        said.append(
            f"On held-out reviews the probability is off by {assessment.calibration_error:.3f} on average; "
            f"the raw score would be off by {assessment.score_error:.3f}."
        )
    if assessment.method == METHOD_EVIDENCE:
        said.append(_trust(assessment, curve_of(result, assessment)))
    return said


def _trust(assessment: Assessment, curve: Curve) -> str:
    eligible = f"{assessment.eligible:,} reviewed incidents that could be trusted"
    bound = f"{curve.error_bound * 100:g}% are wrong, with {assessment.bound_confidence:.0%} confidence"
    if assessment.trusted:
        return (
            f"Trusted from score {curve.trusted_from:.3f}: at most {bound}. Of the {eligible}, "
            f"{assessment.trusted:,} reach it, with {assessment.wrong_among_trusted:,} wrong."
        )
    more = f"That needs about {_more(assessment.more_for_threshold)} like these."
    if not assessment.more_for_threshold:
        more = "Too many are wrong for more like these to change that."
    if curve.HasField("trusted_from"):
        return f"No lead is trusted by its evidence: the {eligible} give no score from which at most {bound}. {more}"
    return f"The {eligible} set no threshold, so the built-in one stays, which has no error bound. {more}"


def _more(reviews: int) -> str:
    return f"{reviews:,} more review{'' if reviews == 1 else 's'}"
