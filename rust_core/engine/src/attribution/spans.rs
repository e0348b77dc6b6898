//! Cuts the messages of one decision topic into spans: a new one starts wherever the decision changed.

use std::ops::Range;

use super::evidence::extent;
use crate::{
    decode::Kind,
    history::{EARLIER_ROWS, History},
    message::SECOND_NS,
};

/// With fewer steps than this there is no telling noise from change, so every step counts.
const ENOUGH_STEPS: usize = 8;
/// A step is a jump at this many times the upper quartile of the steps: 4.6 sigma of Gaussian noise.
const JUMP_FACTOR: f64 = 5.0;
/// A value that has repeated this often is at rest, and any step from it is a change.
const REST_ROWS: usize = 4;

/// A lone step smaller than this, both outright and as a share of the value, is rounding.
const ROUNDING: f64 = 1e-3;

/// One column moving from one value to another, at once or in a ramp.
#[derive(Clone, Debug)]
pub struct Change {
    pub column: usize,
    /// From the first changed row to the last. The old value is in the row before.
    pub rows: Range<usize>,
    /// From 0 to 1: how large and how sudden it is, beside the rest of the window.
    pub size: f64,
    /// It is a switch between named or numbered states.
    pub is_mode: bool,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub rows: Range<usize>,
    /// Empty when it merely goes on from before. Most telling first.
    pub changes: Vec<Change>,
    /// The silence that it ends, if that was long for this topic.
    pub after_silence_ns: Option<i64>,
}

/// The spans of `rows`. It looks at a few earlier rows, and none later.
pub fn cut(history: &History, rows: Range<usize>) -> Vec<Span> {
    if rows.is_empty() {
        return Vec::new();
    }
    let stepped = rows.start.max(1)..rows.end;
    let mut changes: Vec<_> = (0..history.names.len()).flat_map(|column| changes(history, column, &stepped)).collect();
    let telling = |change: &Change| match change.is_mode {
        true if names_a_choice(&history.names[change.column]) => 3.0,
        true => 2.0,
        false => change.size,
    };
    changes.sort_by(|a, b| a.rows.start.cmp(&b.rows.start).then(telling(b).total_cmp(&telling(a))));
    let mut changes = changes.into_iter().peekable();

    let gap = |row: usize| history.time(row) - history.time(row - 1);
    let paced = if rows.len() > 1 { rows.clone() } else { rows.start.saturating_sub(EARLIER_ROWS)..rows.start };
    let mut gaps: Vec<_> = paced.skip(1).map(gap).collect();
    let middle = gaps.len() / 2;
    let usual_gap_ns = if gaps.is_empty() { 0 } else { *gaps.select_nth_unstable(middle).1 };
    let long_silence_ns = usual_gap_ns.saturating_mul(10).max(SECOND_NS);

    let mut spans: Vec<Span> = Vec::new();
    for row in rows {
        let here: Vec<_> = std::iter::from_fn(|| changes.next_if(|change| change.rows.start == row)).collect();
        let after_silence_ns = (row > 0).then(|| gap(row)).filter(|&gap_ns| gap_ns > long_silence_ns);
        match spans.last_mut() {
            Some(span) if here.is_empty() && after_silence_ns.is_none() => span.rows.end = row + 1,
            _ => spans.push(Span { rows: row..row + 1, changes: here, after_silence_ns }),
        }
    }
    spans
}

/// Of several fields that switch at once, such a one says best what was chosen.
pub fn names_a_choice(field: &str) -> bool {
    ["mode", "state", "command", "action", "status"].iter().any(|word| field.ends_with(word))
}

fn changes(history: &History, column: usize, rows: &Range<usize>) -> Vec<Change> {
    let step = |row| history.step(row, column);
    let mut sizes: Vec<_> = rows.clone().map(|row| step(row).abs()).filter(|&size| size > 0.0).collect();
    let (moves, kind) = (sizes.len(), history.kinds[column]);
    let named = history.is_text(column) || matches!(kind, Kind::Bool);
    let restless = 2 * moves > rows.len();
    let is_counter = !named
        && !names_a_choice(&history.names[column])
        && moves >= 3
        && moves == rows.len()
        && rows.clone().all(|row| step(row) == step(rows.start));
    if moves == 0 || is_counter || (named && restless && moves > 2 * ENOUGH_STEPS) {
        return Vec::new();
    }
    let jump = if named || moves < ENOUGH_STEPS {
        0.0
    } else {
        JUMP_FACTOR * *sizes.select_nth_unstable_by(moves * 3 / 4, f64::total_cmp).1
    };
    let is_mode =
        named || (matches!(kind, Kind::Integer) && moves < ENOUGH_STEPS && !history.names[column].ends_with(".length"));
    let (low, high) = extent(history, column, &(rows.start - 1..rows.end));
    // Where the usual step is known, a position far from its origin does not make its jumps look small.
    let scale = if jump > 0.0 { high - low } else { low.abs().max(high.abs()) }.max(f64::MIN_POSITIVE);
    // Messages far apart are separate choices, even when they go the same way.
    let can_ramp = |row: usize| !is_mode && history.time(row) - history.time(row - 1) <= SECOND_NS / 4;

    let mut changes = Vec::new();
    let (mut row, mut rested) = (rows.start, 0);
    while row < rows.end {
        let first = step(row);
        let mut end = row + 1;
        if first.abs() > jump || (first != 0.0 && rested >= REST_ROWS) {
            let goes_on = |next: f64| {
                first.is_finite() && next / first >= 0.25 && (jump == 0.0 || next.abs() <= jump.max(4.0 * first.abs()))
            };
            while end < rows.end && can_ramp(end) && goes_on(step(end)) {
                end += 1;
            }
            let distance = (history.value(end - 1, column) - history.held(row - 1, column)).abs();
            let suddenness = (first.abs() / distance).clamp(0.5, 1.0);
            let size = if named || !distance.is_finite() { 1.0 } else { (distance / scale).min(1.0) * suddenness };
            let is_rounding = !named && distance < ROUNDING * history.value(row, column).abs().clamp(ROUNDING, 1.0);
            changes.extend((!is_rounding).then_some(Change { column, rows: row..end, size, is_mode }));
        }
        let is_empty = history.is_sparse && history.value(row, column).is_nan();
        rested = if first == 0.0 { rested + usize::from(!is_empty) } else { 0 };
        row = end;
    }
    changes
}
