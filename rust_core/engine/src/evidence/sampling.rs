//! What slowly sampled decisions cannot show about their order, as in a table's columns or a flight log.

use super::reasons::{later, length};
use crate::{
    baseline::{Normal, frame::Frame, stats::size_at},
    contract::Role,
};

const FEWEST_SAMPLES: usize = 6;
/// A jump is this many times the largest earlier step.
const JUMP: f64 = 3.0;
/// The slow gaps between samples are at most this many usual ones. Otherwise it changes on events.
const UNEVEN: f64 = 2.5;

/// Names a decision that may have jumped before `topic` departed at `start_s`, and been sampled only afterwards.
pub fn seen_late(normal: &Normal, frame: &Frame, topic: usize, start_s: f64) -> Option<String> {
    let catalog = &normal.catalog;
    // Declared inputs settle the order between topics, and cannot name a column.
    let is_open = |other: usize| {
        frame.names[other] == frame.names[topic]
            || [topic, other].iter().all(|&each| catalog.topics[each].inputs.is_empty())
    };
    let mut beside = catalog.variables.iter().zip(&frame.values).filter(|(variable, _)| {
        variable.is_quantity() && catalog.topics[variable.topic].role == Role::Decision && is_open(variable.topic)
    });
    beside.find_map(|(variable, values)| {
        let (period_s, jump_s) = next_jump(&frame.times_s[variable.topic], values, start_s)?;
        (period_s > 1.5 * catalog.topics[topic].period_s).then(|| {
            format!(
                "On {}, {} is sampled only every {}, and jumped in its next sample, {}. It may have been first.",
                frame.names[variable.topic],
                variable.name,
                length(period_s),
                later(jump_s - start_s)
            )
        })
    })
}

/// The period of evenly sampled values, and the time of their first sample after `start_s` if that is a jump.
fn next_jump(times_s: &[f64], values: &[f64], start_s: f64) -> Option<(f64, f64)> {
    let set: Vec<_> = times_s.iter().zip(values).filter(|(_, value)| value.is_finite()).collect();
    let steps: Vec<_> =
        set.windows(2).map(|pair| (*pair[1].0, (pair[1].1 - pair[0].1).abs())).filter(|step| step.1 > 0.0).collect();
    let (earlier, rest) = steps.split_at(steps.partition_point(|step| step.0 <= start_s));
    let &(jump_s, jump) = rest.first().filter(|_| earlier.len() >= FEWEST_SAMPLES)?;
    let gap_s = |share: f64| size_at(earlier.windows(2).map(|pair| pair[1].0 - pair[0].0), share);
    let (usual_s, slow_s) = (gap_s(0.5), gap_s(0.9));
    let is_due = slow_s <= UNEVEN * usual_s && jump_s - start_s <= slow_s;
    (is_due && earlier.iter().all(|step| jump > JUMP * step.1)).then_some((usual_s, jump_s))
}
