//! How fast a body moves, and how unsure its place is.

use super::{Arguments, Request, Start, numeric};
use crate::{path::Path, rules::fields::Use};

pub fn speed(given: &Arguments, ask: &mut Request) -> Start {
    twist(given.topics[0], ask, "linear", ["x", "y", "z"])
}

pub fn turn_rate(given: &Arguments, ask: &mut Request) -> Start {
    twist(given.topics[0], ask, "angular", ["z", "x", "y"])
}

/// The size of part of the twist in a Twist, a TwistStamped or an Odometry. A table may have only the first of `axes`.
fn twist(topic: usize, ask: &mut Request, part: &str, axes: [&str; 3]) -> Start {
    let spellings = |axis| ["", "twist", "twist.twist"].map(|root| Path::of(root).join(part).join(axis)).to_vec();
    let fields = axes.map(|axis| ask.field(topic, spellings(axis), Use::Number, axis != axes[0]));
    numeric(move |scope, _| {
        let [main, second, third] = fields.map(|field| scope.number(field, 0));
        Some((main?.powi(2) + second.unwrap_or(0.0).powi(2) + third.unwrap_or(0.0).powi(2)).sqrt())
    })
}

/// The standard deviation of a position in the plane, along the direction in which it is widest.
pub fn uncertainty(given: &Arguments, ask: &mut Request) -> Start {
    let spellings = ["pose.covariance[:]", "covariance[:]", "position_covariance[:]"];
    let field = ask.required(given.topics[0], &spellings, Use::Number);
    numeric(move |scope, _| {
        let side = scope.values(field).len().isqrt();
        let [xx, xy, yy] = [0, 1, side + 1].map(|index| scope.number(field, index));
        // ROS marks an unknown covariance with -1.
        let (xx, yy) = (xx.filter(|xx| *xx >= 0.0)?, yy?);
        Some(((xx + yy) / 2.0 + ((xx - yy) / 2.0).hypot(xy?)).sqrt())
    })
}
