//! The goal, plan or mode that was still in force, however long ago it was chosen.

use super::{Past, Question, Track, before, evidence, upstream};
use crate::contract::{Binding, Method};

/// Under any change within the window, and under a stream that ran through it.
const SCORE: f64 = 0.07;

pub fn lead(past: &Past, track: &Track, question: &Question) -> Option<Binding> {
    let history = &track.history;
    let row = history.first_at(question.time_ns).checked_sub(1).filter(|_| past.is_standing(track))?;
    let (time_ns, columns) = (history.time(row), evidence::telling_columns(history, &(row..row + 1)));
    let values = evidence::values_at(history, row, &columns);
    Some(Binding {
        score: SCORE,
        reasons: vec![format!("It was still in force, from {}{values}.", before(question, time_ns))],
        fields: evidence::names(history, &columns),
        ..past.binding(track, Method::Upstream, [time_ns; 2], 1)
    })
}

/// Whether it lies so far back that a plot or a clip should not be stretched to hold it.
pub fn is_remote(lead: &Binding, outcome_ns: i64) -> bool {
    lead.method() == Method::Upstream && lead.time_ns < outcome_ns - upstream::REACH_NS
}

/// Keeps the first `count` leads, and past them the best of each standing topic that has none among those.
pub fn truncate(leads: &mut Vec<Binding>, count: usize, is_standing: impl Fn(&str) -> bool) {
    for lead in leads.split_off(count.min(leads.len())) {
        if is_standing(&lead.topic) && leads.iter().all(|kept| kept.topic != lead.topic) {
            leads.push(lead);
        }
    }
}
