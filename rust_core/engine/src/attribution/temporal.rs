//! Leads from the window before the outcome.

use super::{
    Past, Question, Track,
    evidence::{self, Subject},
    spans,
};
use crate::contract::{Binding, Method};

const MOST_PER_TOPIC: usize = 3;

/// The best leads on one topic, and how many spans it has in all.
pub fn leads(past: &Past, track: &Track, question: &Question) -> (Vec<Binding>, usize) {
    let history = &track.history;
    let spans = spans::cut(history, history.between(question.time_ns - question.window_ns..question.time_ns));
    let mut leads: Vec<_> = (spans.iter())
        .map(|span| {
            let evidence = evidence::weigh(&Subject { past, track, span, question });
            let times_ns = [history.time(span.rows.start), history.time(span.rows.end - 1)];
            let delay_ns = question.time_ns - times_ns[usize::from(!evidence.at_start)];
            Binding {
                score: evidence.weight * (1.0 - 0.5 * delay_ns as f64 / question.window_ns as f64),
                reasons: evidence.reasons,
                fields: evidence::names(history, &evidence.columns),
                ..past.binding(track, Method::Temporal, times_ns, span.rows.len())
            }
        })
        .collect();
    leads.sort_by(|a, b| b.score.total_cmp(&a.score));
    leads.truncate(MOST_PER_TOPIC);
    (leads, spans.len())
}
