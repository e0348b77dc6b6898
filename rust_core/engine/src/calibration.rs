//! Turns scores into confidences, and decides whether a lead with evidence is trusted.

use crate::{
    attribution::refusal,
    contract::{Calibration, Curve, Incident, Method, RefusalKind, Status},
};

/// The score from which a lead is trusted until reviews have set a threshold.
const TRUSTED_FROM: f64 = 0.9;

/// Restates all that a calibration decides, so it can replace an earlier one.
pub fn apply(incident: &mut Incident, calibration: Option<&Calibration>) {
    restate(incident, calibration);
    let is_suggested = incident.reported.as_ref().is_some_and(|reported| reported.suggested);
    if is_suggested && incident.engine_status() == Status::Trusted {
        let reason = "The first lead has strong evidence, but the moment is only suggested, and may be no failure.";
        incident.refusal = Some(refusal(RefusalKind::Suggested, reason.into()));
        incident.set_engine_status(Status::NeedsReview);
        if incident.reviews.is_empty() {
            incident.status = incident.engine_status;
        }
    }
}

fn restate(incident: &mut Incident, calibration: Option<&Calibration>) {
    let curve = |method: i32| calibration?.curves.iter().find(|curve| curve.method == method && is_usable(curve));
    incident.calibration_id = calibration.map(|calibration| calibration.id.clone()).unwrap_or_default();
    // Curves are fitted to first leads. A later lead has at most what those before it leave.
    let mut left: f64 = 1.0;
    for binding in &mut incident.bindings {
        (binding.confidence, binding.calibration_reviews) = match curve(binding.method) {
            Some(curve) => (probability(curve, binding.score).min(left), curve.reviews),
            None => (binding.score, 0),
        };
        left = (left - binding.confidence).clamp(0.0, binding.confidence);
    }

    let is_open = incident.refusal.as_ref().is_none_or(|refusal| refusal.kind() == RefusalKind::BelowThreshold);
    let Some(lead) = incident.bindings.first().filter(|lead| is_open && lead.method() == Method::Evidence) else {
        return;
    };
    let reviewed = curve(lead.method).and_then(|curve| curve.trusted_from);
    let (score, threshold) = (lead.score, reviewed.unwrap_or(TRUSTED_FROM));
    incident.refusal = (score < threshold).then(|| {
        let reason = if threshold > 1.0 {
            "The first lead has evidence, but reviews show no score that is safe to trust on this robot type.".into()
        } else {
            let source = if reviewed.is_some() { ", as set from reviews" } else { "" };
            let score = if threshold - score < 0.01 { "just".into() } else { format!("{score:.2},") };
            format!("The first lead has evidence, but its score is {score} under the {threshold:.2} that trust takes{source}.")
        };
        refusal(RefusalKind::BelowThreshold, reason)
    });
    incident.set_engine_status(if incident.refusal.is_some() { Status::NeedsReview } else { Status::Trusted });
    if incident.reviews.is_empty() {
        incident.status = incident.engine_status;
    }
}

fn is_usable(curve: &Curve) -> bool {
    !curve.scores.is_empty() && curve.scores.len() == curve.probabilities.len() && curve.reviews > 0
}

fn probability(Curve { scores, probabilities, .. }: &Curve, score: f64) -> f64 {
    let above = scores.partition_point(|&point| point <= score);
    let (low, high) = (above.saturating_sub(1), above.min(scores.len() - 1));
    let share = if low == high { 0.0 } else { (score - scores[low]) / (scores[high] - scores[low]) };
    let probability = probabilities[low] + share * (probabilities[high] - probabilities[low]);
    if probability.is_nan() { 0.0 } else { probability.clamp(0.0, 1.0) }
}
