//! A lead from before the window, on a topic that the outcome or another decision follows from.

use super::{
    Past, Question, Track,
    evidence::{self, Subject},
    spans,
};
use crate::{
    contract::{Binding, Method},
    message::SECOND_NS,
};

pub const REACH_NS: i64 = 30 * SECOND_NS;
const WEIGHT: f64 = 0.3;

/// The topic's last span, which was still in force when the window began.
pub fn lead(past: &Past, track: &Track, question: &Question) -> Option<Binding> {
    let follower = past.config.streams.iter().find(|stream| stream.inputs.contains(&track.topic));
    let follower = match follower {
        _ if question.inputs.contains(&track.topic) => "The outcome",
        Some(stream) => past.names[stream.topic],
        None => return None,
    };
    let history = &track.history;
    let span = spans::cut(history, history.between(question.time_ns - REACH_NS + 1..question.time_ns)).pop()?;
    let mut evidence = evidence::weigh(&Subject { past, track, span: &span, question });
    evidence.reasons.push(format!("{follower} follows from this topic, and this was its last decision."));
    let times_ns = [history.time(span.rows.start), history.time(span.rows.end - 1)];
    Some(Binding {
        score: WEIGHT * (1.0 - (question.time_ns - times_ns[1]) as f64 / REACH_NS as f64),
        reasons: evidence.reasons,
        fields: evidence::names(history, &evidence.columns),
        ..past.binding(track, Method::Upstream, times_ns, span.rows.len())
    })
}
