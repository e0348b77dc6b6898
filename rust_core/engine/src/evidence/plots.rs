//! The numbers behind an oddity: what came, beside what was expected.

use super::{
    oddity::{Detail, Oddity},
    values,
};
use crate::{
    baseline::{Normal, catalog::State, frame::Frame, quantities::View},
    contract::{Excerpt, Role, Series},
    words,
};

const MOST_SERIES: usize = 16;
const BUCKETS: usize = 80;

/// Gives each oddity's field a series with its expected values, in place of any that it had.
pub fn add<'a>(excerpt: &mut Excerpt, normal: &Normal, frame: &Frame, oddities: impl Iterator<Item = &'a Oddity>) {
    let is_same = |a: &Series, b: &Series| a.topic == b.topic && a.field == b.field;
    let (mut chosen, rest): (Vec<_>, Vec<_>) =
        excerpt.series.drain(..).partition(|series| series.role() == Role::Outcome);
    let oddities: Vec<_> = oddities.collect();
    let window_s = words::seconds(frame.stretch.window_ns);
    let from_s = oddities.iter().map(|oddity| oddity.start_s - 0.1 * window_s).fold(-window_s, f64::min);
    let drawn = oddities.iter().filter_map(|oddity| series(normal, frame, oddity, from_s));
    for series in drawn.chain(rest) {
        if chosen.len() < MOST_SERIES && !chosen.iter().any(|known| is_same(known, &series)) {
            chosen.push(series);
        }
    }
    chosen.sort_by_key(|series| (series.role() != Role::Outcome, series.role));
    excerpt.series = chosen;
}

fn series(normal: &Normal, frame: &Frame, oddity: &Oddity, from_s: f64) -> Option<Series> {
    let (index, topic) = (oddity.variable.or_else(|| normal.catalog.quantities(oddity.topic).next())?, oddity.topic);
    let (variable, times_s) = (&normal.catalog.variables[index], &frame.times_s[topic]);
    let rows = frame.row_at(topic, from_s)..frame.values[index].len();
    let (name, role) = (frame.names[topic].into(), normal.catalog.topics[topic].role.into());
    let mut series =
        Series { topic: name, field: variable.name.clone(), role, unit: variable.unit.clone(), ..Series::default() };
    if !variable.is_quantity() {
        let changes =
            rows.clone().filter(|&row| row == rows.start || frame.state(index, row) != frame.state(index, row - 1));
        let mut moments_s: Vec<_> =
            changes.map(|row| times_s[row]).chain([oddity.start_s, oddity.end_s, 0.0]).collect();
        moments_s.sort_by(f64::total_cmp);
        moments_s.dedup();
        let due = match oddity.detail {
            Detail::Overdue { to, .. } => Some(to),
            Detail::OutOfTurn { from, .. } | Detail::Early { from, .. } => Some(from),
            Detail::Rare { from: Some(from), .. } if from == 0 || variable.states.len() <= 2 => Some(from),
            Detail::Unprovoked { guard, .. } => Some(guard.from),
            _ => None,
        };
        let due = due.and_then(|state| variable.states.get(usize::from(state)));
        for &time_s in &moments_s[moments_s.len().saturating_sub(3 * BUCKETS)..] {
            let actual = frame.state(index, frame.row_at(topic, time_s));
            let is_inside = time_s >= oddity.start_s && (time_s < oddity.end_s || oddity.end_s == 0.0);
            let (value, expected) = (number(&mut series, &actual), due.filter(|_| is_inside).unwrap_or(&actual));
            let expected = number(&mut series, expected);
            series.offsets_s.push(time_s as f32);
            series.values.push(value);
            series.expected.push(expected);
        }
        return Some(series);
    }

    let values = Some(&frame.values[index]).filter(|values| !values.is_empty())?;
    let (mut expected, mut named) = (Vec::new(), None);
    if let Detail::Value { view, row, tolerance, .. } = oddity.detail {
        let quantity = normal.quantities[topic].each.iter().find(|quantity| quantity.variable == index)?;
        let features = &mut values::features(normal, frame, topic);
        let mut predicted = |view: View| {
            let known = quantity.views.iter().find(|known| known.0 == view)?;
            Some(values::compare(normal, frame, quantity, known, features).prediction.expected)
        };
        (expected, named, series.tolerance) = (predicted(view)?, Some(row), tolerance);
        // After a jump, a prediction from the last message has taken the fault in.
        if let Some(ahead) = (view == View::Next).then(|| predicted(View::Ahead)).flatten() {
            let horizon_s = normal.quantities[topic].horizon_s;
            let after = row + 1..frame.row_at(topic, times_s[row] + horizon_s).max(row) + 1;
            expected[after.clone()].copy_from_slice(&ahead[after]);
        }
    }
    if let Detail::Beyond { row, low, high } = oddity.detail {
        (expected, named, series.tolerance) = (vec![(low + high) / 2.0; values.len()], Some(row), (high - low) / 2.0);
    }
    let mut kept: Vec<_> = named.into_iter().chain([rows.start, rows.end - 1]).collect();
    for bucket in rows.clone().collect::<Vec<_>>().chunks(rows.len().div_ceil(BUCKETS)) {
        let order = |a: &&usize, b: &&usize| values[**a].total_cmp(&values[**b]);
        kept.extend(bucket.iter().min_by(order).into_iter().chain(bucket.iter().max_by(order)));
    }
    kept.sort_unstable();
    kept.dedup();
    series.offsets_s = kept.iter().map(|&row| times_s[row] as f32).collect();
    series.values = kept.iter().map(|&row| values[row]).collect();
    series.expected = kept.iter().filter_map(|&row| expected.get(row).copied()).collect();
    Some(series)
}

fn number(series: &mut Series, state: &State) -> f64 {
    match state {
        State::Number(bits) => f64::from_bits(*bits),
        State::Text(text) => crate::attribution::excerpt::label(series, text),
    }
}
