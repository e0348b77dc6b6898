//! Moments that only look odd: holes in the recording, and angles that wrap around.

use std::f64::consts::{PI, TAU};

use super::oddity::{Detail, Oddity};
use crate::baseline::{Normal, frame::Frame};

/// A prediction looks back this many horizons.
const LOOK_BACK: f64 = 1.3;

/// The times for which every stream was silent, although at least two were due.
pub fn holes(normal: &Normal, frame: &Frame) -> Vec<(f64, f64)> {
    let streams =
        || normal.catalog.topics.iter().zip(&frame.times_s).filter(|(of, times_s)| of.is_steady && !times_s.is_empty());
    let mut limits_s: Vec<_> = streams().map(|(of, _)| of.longest_gap_s).collect();
    limits_s.sort_by(f64::total_cmp);
    let Some(&limit_s) = limits_s.get(1) else { return Vec::new() };
    let mut times_s: Vec<_> = streams().flat_map(|(_, times_s)| times_s).copied().chain([0.0]).collect();
    times_s.sort_by(f64::total_cmp);
    let gaps = times_s.windows(2).map(|pair| (pair[0], pair[1]));
    gaps.filter(|&(from_s, to_s)| to_s - from_s > limit_s && to_s > frame.start_s).collect()
}

/// Whether two values in a row lie either side of the seam of an angle, or of a quaternion's sign.
fn wraps(name: &str, a: f64, b: f64) -> bool {
    let (low, high) = (a.min(b), a.max(b));
    let spans = |from: f64, to: f64, slack: f64| {
        let slack = slack * (to - from);
        (from - 0.1 * slack..from + slack).contains(&low) && (to - slack..=to + 0.1 * slack).contains(&high)
    };
    high - low > 1.9
        && ([(-PI, PI), (0.0, TAU), (-180.0, 180.0), (0.0, 360.0)].iter().any(|&(from, to)| spans(from, to, 0.05))
            || (spans(-1.0, 1.0, 0.01) && ["orientation", "rotation", "q"].iter().any(|word| name.contains(word))))
}

pub fn leave_out(normal: &Normal, frame: &Frame, oddities: &mut Vec<Oddity>) {
    let after_s = |oddity: &Oddity| LOOK_BACK * normal.quantities[oddity.topic].horizon_s;
    for (from_s, to_s) in holes(normal, frame) {
        oddities.retain(|oddity| match oddity.detail {
            Detail::Silence { since_s } => {
                let heard_s = (from_s - since_s).max(0.0) + (oddity.end_s - to_s).max(0.0);
                since_s >= to_s || oddity.end_s <= from_s || heard_s > normal.catalog.topics[oddity.topic].longest_gap_s
            }
            Detail::Overdue { since_s, .. } => since_s > to_s || oddity.start_s < from_s,
            _ => !(from_s..to_s + after_s(oddity)).contains(&oddity.start_s) || oddity.start_s == from_s,
        });
    }
    for (variable, values) in normal.catalog.variables.iter().zip(&frame.values).filter(|pair| pair.0.is_quantity()) {
        for row in (1..values.len()).filter(|&row| wraps(&variable.name, values[row - 1], values[row])) {
            let time_s = frame.times_s[variable.topic][row];
            oddities.retain(|oddity| {
                let reads_it = oddity.topic == variable.topic || normal.inputs[oddity.topic].contains(&variable.topic);
                !(reads_it
                    && matches!(oddity.detail, Detail::Value { .. })
                    && (time_s..time_s + after_s(oddity)).contains(&oddity.start_s))
            });
        }
    }
}
