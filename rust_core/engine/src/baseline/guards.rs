//! Learns the thresholds at which modes change, such as the range under which a brake comes on.

use super::{
    catalog::Catalog,
    frame::Frame,
    modes::Timeline,
    stats::{quantile, sorted},
};

const FEWEST_CHANGES: usize = 6;
const MOST_CHANGES: usize = 200;
const VALUES_OF_EACH: usize = 1000;
/// A threshold says something when the quantity is past it for less than this share of the time.
const SELDOM: f64 = 0.2;

/// A mode changes from one state to another when a quantity is past a threshold.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub from: u8,
    pub to: u8,
    pub variable: usize,
    pub threshold: f64,
    pub is_above: bool,
    /// From the threshold to the quantity's median.
    reach: f64,
}

impl Guard {
    /// How far short of the threshold a value is: 0 at it, and 1 at the median.
    pub fn shortfall(&self, value: f64) -> f64 {
        (value - self.threshold) / self.reach
    }
}

/// By variable: an even sample of a quantity's values, ascending.
pub fn usual_values(catalog: &Catalog, frames: &[Frame]) -> Vec<Vec<f64>> {
    let sampled = |variable: usize| {
        let all = || frames.iter().flat_map(|frame| &frame.values[variable]);
        sorted(all().step_by(all().count() / VALUES_OF_EACH + 1).copied().filter(|value| value.is_finite()).collect())
    };
    let variables = catalog.variables.iter().enumerate();
    variables.map(|(index, variable)| if variable.is_quantity() { sampled(index) } else { Vec::new() }).collect()
}

/// The value that a mode's change at this time could have answered.
pub fn value_before(catalog: &Catalog, frame: &Frame, variable: usize, mode: usize, time_s: f64) -> Option<f64> {
    let (source, target) = (catalog.variables[variable].topic, catalog.variables[mode].topic);
    let is_earlier = |&their_s: &f64| their_s < time_s || (their_s == time_s && catalog.comes_first(source, target));
    let row = frame.times_s[source].partition_point(is_earlier).checked_sub(1)?;
    frame.values[variable].get(row).copied().filter(|value| value.is_finite())
}

pub fn learn(
    catalog: &Catalog,
    frames: &[Frame],
    timelines: &[Vec<Timeline>],
    usual: &[Vec<f64>],
    mode: usize,
) -> Vec<Guard> {
    let mut changes = Vec::new();
    for (frame, timelines) in frames.iter().zip(timelines) {
        let pairs = timelines[mode].windows(2).filter(|pair| pair[1].0 >= frame.start_s);
        changes.extend(pairs.map(|pair| ((pair[0].1, pair[1].1), frame, pair[1].0)));
    }
    changes.sort_by_key(|change| change.0);
    let (topic, declared) = (catalog.variables[mode].topic, &catalog.topics[catalog.variables[mode].topic].inputs);
    let is_input = |variable: &usize| {
        let source = catalog.variables[*variable].topic;
        !usual[*variable].is_empty() && source != topic && (declared.is_empty() || declared.contains(&source))
    };
    let guards =
        changes.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() >= FEWEST_CHANGES).filter_map(|alike| {
            let ((from, to), alike) = (alike[0].0, &alike[..alike.len().min(MOST_CHANGES)]);
            let each = (0..usual.len()).filter(is_input).flat_map(|variable| {
                let then = sorted(
                    alike
                        .iter()
                        .filter_map(|change| value_before(catalog, change.1, variable, mode, change.2))
                        .collect(),
                );
                [false, true].map(|is_above| {
                    // Some changes are faults, or have another reason.
                    let (threshold, usual) = (quantile(&then, if is_above { 0.2 } else { 0.8 }), &usual[variable]);
                    let past = if is_above {
                        usual.len() - usual.partition_point(|&v| v < threshold)
                    } else {
                        usual.partition_point(|&v| v <= threshold)
                    };
                    let share = if 2 * then.len() > alike.len() { past as f64 / usual.len() as f64 } else { 1.0 };
                    (share, Guard { from, to, variable, threshold, is_above, reach: quantile(usual, 0.5) - threshold })
                })
            });
            each.filter(|(share, guard)| *share < SELDOM && guard.reach != 0.0)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|best| best.1)
        });
    guards.collect()
}
