//! Weighs one span, and says why. A new kind of evidence is a function added to [`KINDS`].
//!
//! All of these rest on the span and its timing alone, so none can make a lead trusted.

use std::collections::HashSet;

use super::{
    Past, Question, Track, before,
    spans::{Change, Span},
};
use crate::{history::History, topics::PAYLOAD_COLUMN, words};

const MOST_FIELDS: usize = 3;

pub struct Evidence {
    /// From 0 to 1, before the span's distance from the outcome is counted.
    pub weight: f64,
    /// Something happened when the span began, so its start is what is near or far.
    pub at_start: bool,
    pub reasons: Vec<String>,
    pub columns: Vec<usize>,
}

pub(super) struct Subject<'a> {
    pub past: &'a Past<'a>,
    pub track: &'a Track,
    pub span: &'a Span,
    pub question: &'a Question<'a>,
}

/// Distance can halve a weight, so the weakest of these (0.42) still outranks the strongest stream (0.2).
const KINDS: [fn(&Subject) -> Option<Evidence>; 2] = [change, fresh_start];

/// The weightiest evidence for a span, with the reasons of every kind that applies.
pub(super) fn weigh(subject: &Subject) -> Evidence {
    let found = KINDS.iter().filter_map(|kind| kind(subject)).reduce(|mut all, more| {
        all.weight = all.weight.max(more.weight);
        all.reasons.extend(more.reasons);
        all
    });
    found.unwrap_or_else(|| stream(subject))
}

fn change(Subject { track, span, question, .. }: &Subject) -> Option<Evidence> {
    let (history, first) = (&track.history, span.changes.first()?);
    // Of a list of messages, one element says what its neighbours would.
    let mut said = HashSet::new();
    let is_news = |change: &&Change| match history.names[change.column]
        .split_once('[')
        .zip(history.names[change.column].rsplit_once("]."))
    {
        Some(((list, index), (_, field))) => said.insert((list, index.starts_with('-'), field)),
        None => true,
    };
    let changes: Vec<_> = span.changes.iter().filter(is_news).take(MOST_FIELDS).collect();
    let reasons = changes.iter().map(|change| {
        let (column, start, last) = (change.column, change.rows.start, change.rows.end - 1);
        let (name, when) = (&history.names[column], before(question, history.time(start)));
        let [from, to] = [start - 1, last].map(|row| history.shown(column, history.held(row, column)));
        if name == PAYLOAD_COLUMN && from == to {
            format!("The message's bytes changed {when}; its fields cannot be decoded.")
        } else if last > start {
            let ramp = words::count(change.rows.len(), "message");
            format!("{name} went from {from} to {to} over {ramp}, starting {when}.")
        } else if from == to {
            let step = words::quantity(history.step(start, column), history.unit(column));
            format!("{name} moved by {step} from {from}, {when}.")
        } else {
            format!("{name} went from {from} to {to}, {when}.")
        }
    });
    Some(Evidence {
        weight: if first.is_mode { 0.68 } else { 0.45 + 0.2 * first.size },
        at_start: true,
        reasons: reasons.collect(),
        columns: changes.iter().map(|change| change.column).collect(),
    })
}

/// The topic's first message, or its first in a long while.
fn fresh_start(Subject { past, track, span, question }: &Subject) -> Option<Evidence> {
    let (history, row) = (&track.history, span.rows.start);
    let time_ns = history.time(row);
    let event = match span.after_silence_ns {
        _ if !span.changes.is_empty() => return None,
        Some(silence_ns) => format!("It ended a silence of {}", words::duration(silence_ns)),
        None if row > 0 || history.dropped_ns.is_some() => return None,
        None => {
            // A stream that was already running also has a first message: just after the recording starts.
            let period_ns = (history.time(span.rows.end - 1) - time_ns) / (span.rows.len() as i64 - 1).max(1);
            if span.rows.len() > 2 && time_ns - past.continuous_ns <= period_ns.saturating_mul(10) {
                return None;
            }
            "It was the topic's first message".into()
        }
    };
    let columns = telling_columns(history, &span.rows);
    let reason = format!("{event}, {}{}.", before(question, time_ns), values_at(history, row, &columns));
    // Saying the same thing again is less of an event than saying it for the first time.
    let weight = if span.after_silence_ns.is_some() { 0.42 } else { 0.5 };
    Some(Evidence { weight, at_start: true, reasons: vec![reason], columns })
}

/// Nothing happened: the topic held its values, or moved them smoothly.
fn stream(Subject { track, span, question, .. }: &Subject) -> Evidence {
    let (history, rows) = (&track.history, &span.rows);
    let mut columns = telling_columns(history, rows);
    let over =
        format!("over {} from {}", words::count(rows.len(), "message"), before(question, history.time(rows.start)));
    let moves = |column: &usize| (rows.start + 1..rows.end).any(|row| history.step(row, *column) != 0.0);
    let moving = columns.iter().any(moves);
    columns.retain(|column| !moving || moves(column));
    let mut reasons: Vec<_> = (columns.iter())
        .map(|&column| {
            let (name, (low, high)) = (&history.names[column], extent(history, column, rows));
            let last = history.shown(column, history.held(rows.end - 1, column));
            if !moving {
                format!("{name} stayed at {last} {over}.")
            } else if history.is_text(column) {
                format!("{name} kept changing {over}, and was last {last}.")
            } else {
                let (low, high) = (history.shown(column, low), history.shown(column, high));
                format!("{name} moved between {low} and {high} with no sudden change, {over}.")
            }
        })
        .collect();
    if reasons.is_empty() {
        reasons.push(format!("The topic was published with no change that can be seen, {over}."));
    }
    Evidence { weight: if moving { 0.2 } else { 0.15 }, at_start: false, reasons, columns }
}

/// The lowest and highest finite value; `low > high` when there is none.
pub(super) fn extent(history: &History, column: usize, rows: &std::ops::Range<usize>) -> (f64, f64) {
    let values = rows.clone().map(|row| history.value(row, column)).filter(|value| value.is_finite());
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// The few columns that say most about some rows: those that move furthest, then those that are set, then any.
pub(super) fn telling_columns(history: &History, rows: &std::ops::Range<usize>) -> Vec<usize> {
    let rate = |column: usize| {
        let (low, high) = extent(history, column, rows);
        let is_text = history.is_text(column);
        let is_set = if is_text {
            history.labels.text(high).is_some_and(|text| !text.is_empty())
        } else {
            high != 0.0 && !history.names[column].ends_with(".length")
        };
        let range = if is_text { f64::from(high > low) } else { high - low };
        (low <= high && history.names[column] != PAYLOAD_COLUMN).then_some((column, range, is_set))
    };
    let mut rated: Vec<_> = (0..history.names.len()).filter_map(rate).collect();
    rated.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.2.cmp(&a.2)));
    rated.retain(|&(column, range, _)| {
        range > 0.0 || history.names.len() == 1 || !history.names[column].ends_with(".length")
    });
    let telling = rated.iter().take_while(|(_, range, is_set)| *range > 0.0 || *is_set).count();
    rated.into_iter().take(telling.clamp(1, MOST_FIELDS)).map(|(column, ..)| column).collect()
}

/// `: linear.x was 0.3, angular.z was 0`, or nothing for no columns.
pub(super) fn values_at(history: &History, row: usize, columns: &[usize]) -> String {
    let said =
        |&column: &usize| format!("{} was {}", history.names[column], history.shown(column, history.held(row, column)));
    let values: Vec<_> = columns.iter().map(said).collect();
    if values.is_empty() { String::new() } else { format!(": {}", values.join(", ")) }
}

pub(super) fn names(history: &History, columns: &[usize]) -> Vec<String> {
    columns.iter().map(|&column| history.names[column].clone()).collect()
}
