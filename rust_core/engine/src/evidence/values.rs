//! Evidence: a quantity departs from what its inputs and its own past predict.

use std::ops::Range;

use super::oddity::{Detail, Oddity};
use crate::baseline::{
    Normal,
    features::Features,
    frame::Frame,
    predictor::{Prediction, Predictor},
    quantities::{Quantity, View},
    stats::size_at,
};

/// In spreads. A slow topic has fewer chances to be off by luck.
const ODD: f64 = 4.0;
const ODD_OF_SLOW: f64 = 3.2;
/// So far off in one step is a jump, however much further it goes.
const JUMP: f64 = 12.0;
/// A value that is never unset and now is counts as this far off.
const UNSET: f64 = 100.0;
/// Odd messages this close, or within two periods, are one oddity.
const JOINED_S: f64 = 0.3;
/// An oddity starts where it reaches this share of its peak, so that noise just before does not date it.
const ONSET: f64 = 0.12;
/// So many messages before that, if this far off, were already part of it.
const RISING_ROWS: usize = 6;
const RISING: f64 = 3.5;

/// One prediction of one quantity, held against what came.
pub struct Comparison {
    variable: usize,
    view: View,
    pub prediction: Prediction,
    /// In spreads; zero where nothing can be said.
    off: Vec<f64>,
}

pub fn features<'a>(normal: &'a Normal, frame: &'a Frame, topic: usize) -> Features<'a> {
    Features::new(&normal.catalog, frame, topic, normal.quantities[topic].horizon_s, frame.times_s[topic].clone())
}

fn odd_from(normal: &Normal, topic: usize) -> f64 {
    if normal.catalog.topics[topic].period_s > 0.5 { ODD_OF_SLOW } else { ODD }
}

pub fn compare(
    normal: &Normal,
    frame: &Frame,
    quantity: &Quantity,
    (view, predictor): &(View, Predictor),
    features: &mut Features,
) -> Comparison {
    let (variable, mut prediction) = (quantity.variable, predictor.predict(features, quantity.is_dense));
    let topic = normal.catalog.variables[variable].topic;
    let (times_s, longest_gap_s) = (&frame.times_s[topic], normal.catalog.topics[topic].longest_gap_s);
    let off = frame.values[variable].iter().enumerate().map(|(row, actual)| {
        if row > 0 && times_s[row] - times_s[row - 1] > longest_gap_s && *view == View::Next {
            prediction.expected[row] = f64::NAN;
        }
        ((actual - prediction.expected[row]) / prediction.spread[row]).abs()
    });
    let mut off: Vec<_> = off.collect();
    // On another floor, or with another load, the whole stretch may fit worse.
    let known = off.iter().filter(|off| off.is_finite()).count();
    let widening = if known >= 20 { (size_at(off.iter().copied(), 0.4) / 0.7).max(1.0) } else { 1.0 };
    prediction.spread.iter_mut().for_each(|spread| *spread *= widening);
    for (row, off) in off.iter_mut().enumerate() {
        let is_unset =
            quantity.is_always_set && frame.values[variable][row].is_nan() && prediction.expected[row].is_finite();
        *off = if is_unset && *view == View::Next {
            UNSET
        } else if off.is_finite() {
            *off / widening
        } else {
            0.0
        };
    }
    Comparison { variable, view: *view, prediction, off }
}

pub fn unexpected(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let mut oddities = Vec::new();
    for (topic, quantities) in normal.quantities.iter().enumerate().filter(|(_, of)| !of.each.is_empty()) {
        let mut features = features(normal, frame, topic);
        let present = quantities.each.iter().filter(|quantity| !frame.values[quantity.variable].is_empty());
        let views = present.flat_map(|quantity| quantity.views.iter().map(move |view| (quantity, view)));
        let (alone, informed): (Vec<_>, Vec<_>) = views
            .map(|(quantity, view)| compare(normal, frame, quantity, view, &mut features))
            .partition(|comparison| comparison.view == View::Alone);
        oddities.extend(runs(normal, frame, topic, &informed));
        oddities.extend(runs(normal, frame, topic, &alone));
    }
    oddities
}

fn runs(normal: &Normal, frame: &Frame, topic: usize, comparisons: &[Comparison]) -> Vec<Oddity> {
    let (times_s, of) = (&frame.times_s[topic], &normal.catalog.topics[topic]);
    let mut worst = vec![0.0; times_s.len()];
    for comparison in comparisons {
        worst.iter_mut().zip(&comparison.off).for_each(|(worst, &off)| *worst = off.max(*worst));
    }
    let (odd_from, is_slow) =
        (odd_from(normal, topic), !of.is_steady || of.period_s > normal.quantities[topic].horizon_s);
    let joined_s = if is_slow { JOINED_S } else { JOINED_S.max(2.5 * of.period_s) };
    let odd: Vec<_> = (0..worst.len()).filter(|&row| worst[row] >= odd_from && times_s[row] >= frame.start_s).collect();
    let oddities = odd.chunk_by(|&a, &b| times_s[b] - times_s[a] <= joined_s).filter_map(|run| {
        let peak = run.iter().map(|&row| worst[row]).fold(0.0, f64::max);
        let rows = *run.iter().find(|&&row| worst[row] >= ONSET * peak)?..run[run.len() - 1] + 1;
        // One wild message counts for less than many that are clearly off.
        let energy: f64 = run.iter().map(|&row| worst[row].powi(2) / (1.0 + worst[row] / JUMP)).sum();
        let (comparison, row) = telling(comparisons, rows.start..rows.end.min(rows.start + 12))?;
        let rising = worst[..rows.start]
            .iter()
            .rev()
            .take(if is_slow { 0 } else { RISING_ROWS })
            .take_while(|&&off| off >= RISING)
            .count();
        let Prediction { expected, spread } = &comparison.prediction;
        // A decision that is not repeated stays in force until the next.
        let end_s = match times_s.get(rows.end) {
            Some(&next_s) if is_slow => next_s,
            None if is_slow || -times_s[rows.end - 1] <= of.longest_gap_s => 0.0,
            _ => times_s[rows.end - 1],
        };
        Some(Oddity {
            topic,
            variable: Some(comparison.variable),
            start_s: times_s[rows.start],
            end_s,
            strength: energy.ln(),
            is_sudden: is_slow || is_sudden(frame, comparisons, comparison.variable, &rows),
            is_explained: comparison.view == View::Alone,
            detail: Detail::Value {
                view: comparison.view,
                row,
                expected: expected[row],
                tolerance: odd_from * spread[row],
                onset_s: times_s[rows.start - rising],
                is_ramp: !is_slow && is_ramp(frame, comparisons, comparison.variable, &rows),
            },
        })
    });
    let mut joined = Vec::<Oddity>::new();
    for oddity in oddities {
        match joined.last_mut().filter(|last| is_undone_by(normal, frame, last, &oddity)) {
            Some(last) => {
                (last.end_s, last.strength) = (oddity.start_s, (last.strength.exp() + oddity.strength.exp()).ln())
            }
            None => joined.push(oddity),
        }
    }
    if let Some(last) = joined.last_mut().filter(|last| stays(frame, last)) {
        last.end_s = 0.0;
    }
    joined
}

/// Whether it is a wide jump that the next messages keep. A prediction soon takes it in, but it is still in force.
fn stays(frame: &Frame, oddity: &Oddity) -> bool {
    let (&Detail::Value { view: View::Next, row, expected, tolerance, .. }, Some(variable)) =
        (&oddity.detail, oddity.variable)
    else {
        return false;
    };
    let (values, after) = (&frame.values[variable], frame.row_at(oddity.topic, oddity.end_s) + 1);
    let jump = values[row] - expected;
    jump.abs() >= JUMP / ODD * tolerance
        && values.get(after).is_some_and(|later| (0.6..1.6).contains(&((later - expected) / jump)))
}

/// Whether one jump takes back another, so that the value was off all the time between them.
fn is_undone_by(normal: &Normal, frame: &Frame, first: &Oddity, second: &Oddity) -> bool {
    let miss = |oddity: &Oddity| match (&oddity.detail, oddity.variable) {
        (&Detail::Value { row, expected, .. }, Some(variable)) if !oddity.is_explained => {
            frame.values[variable][row] - expected
        }
        _ => f64::NAN,
    };
    first.variable == second.variable
        && (first.is_sudden || second.is_sudden)
        && second.start_s - first.end_s < 1.5 * normal.quantities[first.topic].horizon_s
        && (0.5..2.0).contains(&(-miss(second) / miss(first)))
}

/// The comparison that shows some rows best, and its first row that is far off. Later predictions have taken the fault in.
fn telling(comparisons: &[Comparison], mut rows: Range<usize>) -> Option<(&Comparison, usize)> {
    let energy = |comparison: &Comparison| comparison.off[rows.clone()].iter().map(|off| off * off).sum::<f64>();
    let furthest = comparisons.iter().max_by(|a, b| energy(a).total_cmp(&energy(b)))?;
    let peak = furthest.off[rows.clone()].iter().copied().fold(0.0, f64::max);
    let row = rows.find(|&row| furthest.off[row] >= peak.min((0.3 * peak).max(ODD)))?;
    // On a plot, a prediction from the last message hugs the fault.
    let is_steadier = |other: &&Comparison| {
        other.variable == furthest.variable
            && other.view == View::Ahead
            && other.off[row] >= ODD.max(0.3 * furthest.off[row])
    };
    Some((comparisons.iter().find(is_steadier).filter(|_| furthest.view == View::Next).unwrap_or(furthest), row))
}

/// Whether one of its first two messages took the variable most of the way.
fn is_sudden(frame: &Frame, comparisons: &[Comparison], variable: usize, rows: &Range<usize>) -> bool {
    let own = || comparisons.iter().filter(|comparison| comparison.variable == variable);
    let miss = |of: &Comparison, row: usize| (frame.values[variable][row] - of.prediction.expected[row]).abs();
    let first = |count: usize| rows.start..rows.end.min(rows.start + count);
    let Some(next) = own().find(|comparison| comparison.view == View::Next) else { return false };
    let furthest = own()
        .flat_map(|of| first(6).filter(|&row| of.off[row] >= ODD).map(move |row| miss(of, row)))
        .fold(0.0, f64::max);
    first(2).any(|row| next.off[row] >= JUMP || (next.off[row] >= ODD && miss(next, row) >= 0.5 * furthest))
}

/// Whether it built up over several messages, as what is measured of a moving body does.
fn is_ramp(frame: &Frame, comparisons: &[Comparison], variable: usize, rows: &Range<usize>) -> bool {
    let ahead = comparisons.iter().find(|comparison| comparison.variable == variable && comparison.view == View::Ahead);
    ahead.is_some_and(|ahead| {
        let first = rows.start.saturating_sub(1)..rows.end.min(rows.start + 7);
        let misses: Vec<_> = first.map(|row| frame.values[variable][row] - ahead.prediction.expected[row]).collect();
        let steepest = misses.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        steepest < 0.5 * misses.iter().map(|miss| miss.abs()).fold(0.0, f64::max)
    })
}
