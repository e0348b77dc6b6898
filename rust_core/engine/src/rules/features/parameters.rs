//! What an rcl_interfaces/ParameterEvent changed.

use std::fmt::Write;

use super::{Arguments, Request, Start};
use crate::{decode::Value, rules::fields::Use, words};

/// By `ParameterType`, from 1. The later types are lists.
const SCALARS: [&str; 4] = ["bool_value", "integer_value", "double_value", "string_value"];

/// `/controller_server max_vel_x = 1.2, use_sim_time = true`
pub fn parameter_change(given: &Arguments, ask: &mut Request) -> Start {
    let topic = given.topics[0];
    let node = ask.required(topic, &["node"], Use::Text);
    let mut changed = |field: &str| ask.required(topic, &[&format!("changed_parameters[:].{field}")], Use::Scalar);
    let (names, types) = (changed("name"), changed("value.type"));
    let scalars = SCALARS.map(|field| changed(&format!("value.{field}")));
    Box::new(move || {
        let mut text = String::new();
        Box::new(move |scope, _, value| {
            value.clear();
            scope.text(node, 0).unwrap_or_default().clone_into(&mut text);
            for index in 0..scope.values(names).len() {
                let kind = scope.number(types, index).unwrap_or(0.0) as usize;
                let set = match scalars.get(kind.wrapping_sub(1)).map(|&field| scope.values(field).get(index)) {
                    Some(Value::Integer(flag)) if kind == 1 => format!(" = {}", flag != 0),
                    Some(Value::Integer(number)) => format!(" = {number}"),
                    Some(Value::Float(number)) => format!(" = {}", words::number(number)),
                    Some(Value::Text(text)) => format!(" = {text}"),
                    _ => String::new(),
                };
                let name = scope.text(names, index).unwrap_or_default();
                // Writing to a String cannot fail.
                let _ = write!(text, "{} {name}{set}", if index == 0 { "" } else { "," });
            }
            if scope.text(names, 0).is_some() {
                value.push(Value::Text(text.trim_start()));
            }
        })
    })
}
