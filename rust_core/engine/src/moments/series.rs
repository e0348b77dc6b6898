//! Numbers by tenths of a second, and how one event compares with the others.

use crate::message::SECOND_NS;

/// Cells lie on one grid, so that a wider or narrower reading gives a moment the same time.
pub const CELL_NS: i64 = SECOND_NS / 10;

pub fn cell(time_ns: i64) -> i64 {
    time_ns.div_euclid(CELL_NS)
}

/// NaN when there is no finite value.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((last as f64 * share).round() as usize, f64::total_cmp).1
}

/// 0 at `from`, 1 at `to`, and level beyond both.
pub fn ramp(value: f64, from: f64, to: f64) -> f64 {
    let share = (value - from) / (to - from);
    if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
}

/// What is left of a cue's points when the like happens at `others` other times.
pub fn rarity(others: usize) -> f64 {
    1.0 / (1.0 + others as f64 / 2.0).powf(0.75)
}

/// Sizes of events, for counting those at least as large as one.
pub struct Sizes(Vec<f64>);

impl Sizes {
    pub fn of(sizes: impl Iterator<Item = f64>) -> Self {
        let mut sizes: Vec<_> = sizes.collect();
        sizes.sort_by(|a, b| b.total_cmp(a));
        Self(sizes)
    }

    /// How many reach `least`, besides the one that is being judged.
    pub fn others(&self, least: f64) -> usize {
        self.0.partition_point(|&size| size >= least).saturating_sub(1)
    }

    /// The largest is number 0. Past the end it is the smallest.
    pub fn nth(&self, place: usize) -> f64 {
        self.0.get(place).or(self.0.last()).copied().unwrap_or(0.0)
    }
}

/// The indexes of the events that are the largest within `reach_ns`. Of equals, the first. Times ascend.
pub fn peaks(events: &[(i64, f64)], reach_ns: i64) -> Vec<usize> {
    let is_peak = |&index: &usize| {
        let (time_ns, size) = events[index];
        let is_near = |other: &&(i64, f64)| (other.0 - time_ns).abs() <= reach_ns;
        events[..index].iter().rev().take_while(is_near).all(|other| other.1 < size)
            && events[index + 1..].iter().take_while(is_near).all(|other| other.1 <= size)
    };
    (0..events.len()).filter(is_peak).collect()
}

/// Two or three digits, which is all that a cue is good for.
pub fn rough(value: f64) -> String {
    let step = 10f64.powf((value.abs().max(1e-3).log10().floor() - 1.0).min(0.0));
    crate::words::number((value / step).round() * step)
}

/// `the only one`, or `one of 4`.
pub fn among(others: usize) -> String {
    if others == 0 { "the only time".into() } else { format!("one of {} times", others + 1) }
}
