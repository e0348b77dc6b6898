//! What a range sensor sees.

use super::{Arguments, Request, Start, numeric};
use crate::rules::fields::Use;

/// The least range within the sensor's limits, or its upper limit when it sees nothing.
pub fn nearest_obstacle(given: &Arguments, ask: &mut Request) -> Start {
    let topic = given.topics[0];
    let ranges = ask.required(topic, &["ranges[:]", "range"], Use::Number);
    let least = ask.optional(topic, &["range_min", "min_range"], Use::Number);
    let most = ask.optional(topic, &["range_max", "max_range"], Use::Number);
    numeric(move |scope, _| {
        let least_m = scope.number(least, 0).unwrap_or(0.0);
        let most_m = scope.number(most, 0).filter(|most_m| *most_m > least_m && most_m.is_finite());
        // Minus infinity means too close to measure. Many drivers give zero for no echo.
        let valid = scope.numbers(ranges).filter_map(|range_m| match range_m {
            f64::NEG_INFINITY => Some(least_m),
            _ => (range_m > 0.0 && range_m >= least_m && range_m.is_finite()).then_some(range_m),
        });
        valid.chain(most_m.filter(|_| !scope.values(ranges).is_empty())).reduce(f64::min)
    })
}
