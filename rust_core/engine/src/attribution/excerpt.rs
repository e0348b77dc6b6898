//! Picks a bounded sample of the window's numbers, to plot and to remember.

use std::ops::Range;

use super::{Past, Question, earliest_ns, evidence::extent};
use crate::{
    contract::{Binding, Excerpt, Role, Series},
    history::History,
    message::SECOND_NS,
    topics::PAYLOAD_COLUMN,
    words,
};

const MOST_SERIES: usize = 12;
/// Each role's share of the series. Signals may also take what the others leave.
const MOST_OF_RULE: usize = 3;
const MOST_OF_LEADS: usize = 5;
const MOST_PER_SIGNAL: usize = 3;

/// `watched` has each history that the rule reads, with its topic, and the names of the columns that it reads.
pub fn take(
    past: &Past,
    question: &Question,
    fired_ns: i64,
    watched: &[(usize, &History, Vec<usize>)],
    bindings: &[Binding],
) -> Excerpt {
    let start_ns = earliest_ns(bindings, question.time_ns).min(question.time_ns - question.window_ns);
    let rows = |history: &History| {
        let rows = history.between(start_ns..fired_ns + 1);
        rows.start.saturating_sub(1)..rows.end
    };
    let mut chosen: Vec<(usize, &History, usize, Role)> = Vec::new();
    let mut choose = |most: usize, role: Role, candidates: Vec<(usize, _, usize)>| {
        let limit = MOST_SERIES.min(chosen.len() + most);
        for (topic, history, column) in candidates {
            let name = |history: &History, column: usize| history.names[column].clone();
            let new = !chosen.iter().any(|old| old.0 == topic && name(old.1, old.2) == name(history, column));
            if new && chosen.len() < limit && !rows(history).is_empty() && name(history, column) != PAYLOAD_COLUMN {
                chosen.push((topic, history, column, role));
            }
        }
    };

    let mut of_rule: Vec<_> = watched
        .iter()
        .flat_map(|(topic, history, columns)| columns.iter().map(|&column| (*topic, *history, column)))
        .collect();
    of_rule.sort_by_key(|&(_, history, column)| abruptness(history, column, rows(history)) == 0.0);
    choose(MOST_OF_RULE, Role::Outcome, of_rule);

    let mut of_leads: Vec<(usize, (usize, &History, usize))> = Vec::new();
    for binding in bindings {
        for track in past.decisions().filter(|track| past.names[track.topic] == binding.topic) {
            for column in binding.fields.iter().filter_map(|field| track.history.column(field)) {
                let rank = of_leads.iter().filter(|(_, (topic, ..))| *topic == track.topic).count();
                of_leads.push((rank, (track.topic, &track.history, column)));
            }
        }
    }
    choose(MOST_OF_LEADS, Role::Decision, by_turns(of_leads));

    let of_signals = past.tracks.iter().filter(|track| track.role == Role::Signal).flat_map(|track| {
        let history = &track.history;
        let rated = (0..history.names.len()).map(|column| (abruptness(history, column, rows(history)), column));
        let mut rated: Vec<_> = rated.collect();
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        // That a signal stood still is worth one lane.
        rated.truncate(rated.iter().filter(|(abruptness, _)| *abruptness > 0.0).count().max(1));
        rated
            .into_iter()
            .take(MOST_PER_SIGNAL)
            .enumerate()
            .map(move |(rank, (_, column))| (rank, (track.topic, history, column)))
    });
    choose(MOST_SERIES, Role::Signal, by_turns(of_signals.collect()));

    // A bucket for each 50 ms gives a short window fewer points, which keeps a storm of incidents small.
    let buckets = ((fired_ns - start_ns) / (SECOND_NS / 20)).clamp(16, 60) as usize;
    let series = chosen.into_iter().map(|(topic, history, column, role)| {
        let mut series = Series {
            topic: past.names[topic].into(),
            field: history.names[column].clone(),
            role: role.into(),
            unit: history.unit(column).into(),
            ..Series::default()
        };
        for row in thin(history, column, rows(history), buckets) {
            let value = history.held(row, column);
            series.offsets_s.push(words::seconds(history.time(row) - question.time_ns) as f32);
            let value = if history.is_text(column) && !value.is_nan() {
                label(&mut series, history.labels.text(value).unwrap_or("…"))
            } else {
                value
            };
            series.values.push(value);
        }
        series
    });
    Excerpt { series: series.collect() }
}

/// Everyone's first choice, then everyone's second.
fn by_turns<T>(mut ranked: Vec<(usize, T)>) -> Vec<T> {
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

/// The largest step as a share of all steps: 1 for a single jump, near 0 for noise, 0 for a constant.
fn abruptness(history: &History, column: usize, rows: Range<usize>) -> f64 {
    let steps = (rows.start + 1..rows.end).map(|row| history.step(row, column).abs()).filter(|step| step.is_finite());
    let (largest, total) = steps.fold((0.0, 0.0), |(largest, total), step| (step.max(largest), total + step));
    if total > 0.0 { largest / total } else { 0.0 }
}

/// The number that stands for a text in a series.
pub fn label(series: &mut Series, text: &str) -> f64 {
    series.labels.iter().position(|label| label == text).unwrap_or_else(|| {
        series.labels.push(text.to_owned());
        series.labels.len() - 1
    }) as f64
}

/// The ends, and both sides of each change; or, where those are too many, each bucket's lowest and highest.
fn thin(history: &History, column: usize, rows: Range<usize>, buckets: usize) -> Vec<usize> {
    let moved = |row: usize| history.step(row, column) != 0.0;
    let edges = rows.clone().filter(|&row| row == rows.start || row + 1 == rows.end || moved(row) || moved(row + 1));
    let edges: Vec<_> = edges.take(2 * buckets + 1).collect();
    if edges.len() <= 2 * buckets {
        return edges;
    }
    let mut kept = vec![rows.start];
    for bucket in 0..buckets {
        let part = rows.start + bucket * rows.len() / buckets..rows.start + (bucket + 1) * rows.len() / buckets;
        let (low, high) = extent(history, column, &part);
        let mut found = [low, high]
            .map(|value| part.clone().find(|&row| history.value(row, column) == value).unwrap_or(part.start));
        found.sort_unstable();
        kept.extend(found);
    }
    kept.push(rows.end - 1);
    kept.dedup();
    kept
}
