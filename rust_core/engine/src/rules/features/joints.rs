//! How far an arm's joints are from where they were told to be.

use super::{Arguments, Request, Start, numeric};
use crate::{decode::Value, rules::fields::Use};

/// The largest error of any joint: as a controller states it, or between a state and a command.
pub fn tracking_error(given: &Arguments, ask: &mut Request) -> Start {
    let [state, command] = given.topics[..] else {
        let errors = ask.required(given.topics[0], &["error.positions[:]", "feedback.error.positions[:]"], Use::Number);
        return numeric(move |scope, _| scope.numbers(errors).map(f64::abs).reduce(f64::max));
    };
    let [(names, actual), (commanded_names, commanded)] = [state, command].map(|topic| {
        let positions = ["position[:]", "positions[:]", "points[-1].positions[:]", "data[:]"];
        (ask.optional(topic, &["name[:]", "joint_names[:]"], Use::Text), ask.required(topic, &positions, Use::Number))
    });
    numeric(move |scope, _| {
        let errors = (0..scope.values(commanded).len()).filter_map(|joint| {
            let ours = match (scope.values(commanded_names).get(joint), scope.values(names).get(0)) {
                (name @ Value::Text(_), Value::Text(_)) => scope.values(names).iter().position(|ours| ours == name)?,
                // With no names, only lists of one length can be taken to be in one order.
                _ => (scope.values(actual).len() == scope.values(commanded).len()).then_some(joint)?,
            };
            Some((scope.number(actual, ours)? - scope.number(commanded, joint)?).abs())
        });
        errors.reduce(f64::max)
    })
}
