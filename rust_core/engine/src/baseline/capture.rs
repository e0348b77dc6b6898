//! Copies some seconds of the scalar history into a [`Stretch`].

use std::ops::Range;

use prost::Message as _;

use crate::{
    attribution::{Past, Track},
    contract::{FieldKind, Role, Stretch, Trace, TraceField},
    decode::{Kind, hash},
    history::History,
    message::{MAX_TIME_NS, SECOND_NS},
};

/// Messages closer than this are left out, unless a mode changes in them.
const FINEST_NS: i64 = 15_000_000;
/// Enough to know the value in force, and since when.
const EARLIER_ROWS: usize = 2;
const MOST_MOVING_OF_DECISION: usize = 64;
const MOST_MOVING_OF_SIGNAL: usize = 32;
/// How many of a topic's rows go into a key.
const KEYED_ROWS: usize = 16;
/// The lowest bits of a key are from all of its content.
const CONTENT_BITS: u32 = 28;

/// How much is kept from before a window, for the predictions at its start.
pub fn lead_in_ns(window_ns: i64) -> i64 {
    window_ns.clamp(5 * SECOND_NS, 30 * SECOND_NS)
}

/// The length of a stretch of normal running.
pub fn tile_ns(window_ns: i64) -> i64 {
    window_ns.saturating_mul(2).clamp(20 * SECOND_NS, 1200 * SECOND_NS)
}

fn streams<'a>(past: &Past<'a>) -> impl Iterator<Item = &'a Track> {
    past.tracks.iter().filter(|track| track.role != Role::Outcome)
}

/// The upper bits of a stretch's key, which are enough to turn it down and far cheaper than [`stretch`].
pub fn key(past: &Past, times_ns: &Range<i64>, failure: &str) -> u64 {
    let mut traces = Vec::new();
    for Track { topic, history, .. } in streams(past) {
        let rows = history.between(times_ns.clone());
        let mut bytes = past.names[*topic].as_bytes().to_vec();
        bytes.extend((rows.len() as u64).to_le_bytes());
        for row in rows.clone().rev().step_by(rows.len() / KEYED_ROWS + 1) {
            bytes.extend(history.time(row).to_le_bytes());
            let values = (0..history.names.len()).map(|column| history.value(row, column));
            bytes.extend(values.filter(|value| !value.is_nan()).flat_map(f64::to_le_bytes));
        }
        traces.extend((!rows.is_empty()).then(|| hash(&bytes)));
    }
    traces.sort_unstable();
    let words = traces.into_iter().chain([times_ns.start as u64, times_ns.end as u64, hash(failure.as_bytes())]);
    hash(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>()) << 12 >> CONTENT_BITS << CONTENT_BITS
}

/// The whole key, equal for the same messages in any file or stream.
pub fn sealed(key: u64, stretch: &Stretch) -> u64 {
    let content = stretch.traces.iter().fold(0u64, |sum, trace| sum.wrapping_add(hash(&trace.encode_to_vec())));
    key | content & ((1 << CONTENT_BITS) - 1)
}

/// It starts later where a history no longer reaches back. Its key and labels are the caller's to fill in.
pub fn stretch(past: &Past, times_ns: Range<i64>) -> Stretch {
    let dropped = streams(past).filter_map(|track| Some(track.history.dropped_ns? + 1));
    let start_ns = dropped.fold(times_ns.start, i64::max).min(times_ns.end);
    let traces = streams(past).filter_map(|track| trace(past, track, start_ns..times_ns.end));
    Stretch { start_ns, end_ns: times_ns.end, traces: traces.collect(), ..Stretch::default() }
}

fn trace(past: &Past, track: &Track, times_ns: Range<i64>) -> Option<Trace> {
    let history = &track.history;
    let rows = thinned(history, history.between(times_ns.clone()));
    rows.first()?;
    let mut last_ns = times_ns.start;
    let steps_ns = rows.iter().map(|&row| history.time(row) - std::mem::replace(&mut last_ns, history.time(row)));
    let steps_ns = steps_ns.collect();
    let mut fields: Vec<_> = (0..history.names.len()).map(|column| field(history, column, &rows)).collect();

    // Chosen by name alone, so that every stretch keeps the same ones.
    let most = if track.role == Role::Decision { MOST_MOVING_OF_DECISION } else { MOST_MOVING_OF_SIGNAL };
    let rank = |field: &TraceField| (field.name.contains('['), hash(field.name.as_bytes()));
    let mut moving: Vec<_> = fields.iter().filter(|field| field.values.len() > 1).map(rank).collect();
    moving.sort_unstable();
    fields.retain(|field| moving.get(most).is_none_or(|&first_left_out| rank(field) < first_left_out));
    Some(Trace {
        topic: past.names[track.topic].to_owned(),
        steps_ns,
        fields,
        selection: past.stream(track)?.selection(),
    })
}

fn thinned(history: &History, rows: Range<usize>) -> Vec<usize> {
    let is_mode = |&column: &usize| history.is_text(column) || history.kinds[column] == Kind::Bool;
    let modes: Vec<_> = (0..history.names.len()).filter(is_mode).collect();
    let mut kept: Vec<_> = (rows.start.saturating_sub(EARLIER_ROWS)..rows.start).collect();
    let (mut due_ns, mut spare) = (i64::MIN, 0);
    for row in rows.clone() {
        let time_ns = history.time(row);
        // The last of a burst is what stays in force.
        let ends_burst = row + 1 == rows.end || history.time(row + 1) - time_ns > 2 * FINEST_NS;
        if time_ns >= due_ns || ends_burst {
            (due_ns, spare) = (time_ns + FINEST_NS, 2);
        } else if spare > 0 && modes.iter().any(|&column| history.step(row, column) != 0.0) {
            spare -= 1;
        } else {
            continue;
        }
        kept.push(row);
    }
    kept
}

fn field(history: &History, column: usize, rows: &[usize]) -> TraceField {
    let mut values = Vec::with_capacity(rows.len());
    let (mut held, mut next) = (history.held(rows[0], column), rows[0]);
    for &row in rows {
        let given = if history.is_sparse { next } else { row }..row + 1;
        let latest = given.rev().map(|row| history.value(row, column)).find(|value| !value.is_nan());
        (held, next) = (latest.unwrap_or(if history.is_sparse { held } else { f64::NAN }), row + 1);
        values.push(held);
    }
    if values.iter().all(|value| value.to_bits() == values[0].to_bits()) {
        values = vec![values[0]];
    }
    let kind = match history.kinds[column] {
        Kind::Text | Kind::Enum => FieldKind::Text,
        Kind::Bool => FieldKind::Flag,
        Kind::Integer => FieldKind::WholeNumber,
        _ => FieldKind::Number,
    };
    let mut labels = Vec::new();
    if kind == FieldKind::Text {
        let mut indexes = std::collections::HashMap::new();
        for value in values.iter_mut().filter(|value| !value.is_nan()) {
            let code = *value;
            *value = *indexes.entry(code.to_bits()).or_insert_with(|| {
                labels.push(history.labels.text(code).map_or_else(|| format!("#{:x}", code as u64), str::to_owned));
                (labels.len() - 1) as f64
            });
        }
    }
    TraceField { name: history.names[column].clone(), kind: kind.into(), values, labels }
}

/// Whether a stretch from a file has the shape that [`stretch`] gives, on which all that reads one relies.
pub fn is_whole(stretch: &Stretch) -> bool {
    let is_time = |time_ns: i64| (-MAX_TIME_NS..=MAX_TIME_NS).contains(&time_ns);
    let is_trace = |Trace { steps_ns, fields, .. }: &Trace| {
        let mut times_ns = steps_ns.iter();
        let last_ns =
            times_ns.try_fold(stretch.start_ns, |time_ns, &step| time_ns.checked_add(step).filter(|&t| is_time(t)));
        last_ns.is_some_and(|last_ns| last_ns <= stretch.end_ns)
            && steps_ns.get(1..).is_some_and(|steps| steps.iter().all(|&step| step >= 0))
            && fields.iter().all(|field| [1, steps_ns.len()].contains(&field.values.len()))
    };
    (0..=stretch.end_ns).contains(&stretch.start_ns)
        && is_time(stretch.end_ns)
        && (0..=MAX_TIME_NS).contains(&stretch.window_ns)
        && stretch.traces.iter().all(is_trace)
}
