//! What an rcl_interfaces/ParameterEvent changed.

use super::{Arguments, Request, Start};
use crate::{
    decode::Value,
    parameters::{FIELDS, listed},
    rules::fields::Use,
};

/// `/controller_server max_vel_x = 1.2, use_sim_time = true`
pub fn parameter_change(given: &Arguments, ask: &mut Request) -> Start {
    let topic = given.topics[0];
    let node = ask.required(topic, &["node"], Use::Text);
    let fields = FIELDS.map(|field| ask.required(topic, &[&format!("changed_parameters[:].{field}")], Use::Scalar));
    Box::new(move || {
        Box::new(move |scope, _, value| {
            let changes = listed(fields.map(|field| scope.values(field)));
            let changes: Vec<_> =
                changes.map(|(name, set)| set.map_or(name.to_owned(), |set| format!("{name} = {set}"))).collect();
            value.clear();
            if !changes.is_empty() {
                let text = format!("{} {}", scope.text(node, 0).unwrap_or_default(), changes.join(", "));
                value.push(Value::Text(text.trim_start()));
            }
        })
    })
}
