//! What a rule saw, in words.

use super::{
    eval::{Scope, number},
    expr::Expr,
    fields::FieldId,
};
use crate::{
    decode::Value,
    path::{Path, Step},
    words,
};

/// The most values that one sentence names.
const MOST_DESCRIBED: usize = 6;

impl<'a> Scope<'a> {
    /// What a rule on `topic` sees, as in `left was 1, /odom.speed was 0.3 m/s`.
    pub fn describe(&self, expr: &'a Expr, topic: usize) -> String {
        let mut parts = Vec::new();
        self.describe_into(expr, topic, None, &mut parts);
        parts.truncate(MOST_DESCRIBED);
        parts.join(", ")
    }

    fn describe_into(&self, expr: &'a Expr, own: usize, element: Option<usize>, parts: &mut Vec<String>) {
        let element = match (element, self.elements(expr)) {
            (None, Some(count)) => match (0..count).find(|&element| self.truth_at(expr, element) == Some(true)) {
                None => return,
                found => found,
            },
            (element, _) => element,
        };
        let value = self.value(expr, element.unwrap_or(0));
        let part = match expr {
            Expr::Field { id, previous, written, .. } => {
                let span = self.span(*id, *previous).zip(element);
                let place = span.map(|((values, span), element)| values.element(span.start + element));
                self.field(*id, own, place, written).map(|(name, show)| {
                    format!("{name} {} {}", if *previous { "had been" } else { "was" }, show(value))
                })
            }
            Expr::OnlyBool(id) => {
                self.field(*id, own, None, &None).map(|(name, show)| format!("{name} was {}", show(value)))
            }
            Expr::Feature { text, definition, .. } => {
                Some(format!("{text} was {}", shown(value, |number| words::quantity(number, definition.unit))))
            }
            Expr::Silent { topic, threshold_ns } => {
                let topic = &self.topics[*topic];
                let silence_ns = topic.seen_ns.map(|seen_ns| self.now_ns - seen_ns).filter(|ns| ns >= threshold_ns);
                silence_ns.map(|ns| format!("{} had been silent for {}", topic.name, words::duration(ns)))
            }
            _ => None,
        };
        parts.extend(part.filter(|part| !parts.contains(part)));
        expr.children().iter().for_each(|child| self.describe_into(child, own, element, parts));
    }

    /// A field's name, and how to show its values. One with filters keeps them, as they say more than an index.
    fn field(
        &self,
        id: FieldId,
        own: usize,
        element: Option<usize>,
        written: &Option<String>,
    ) -> Option<(String, impl Fn(Value) -> String)> {
        let topic = &self.topics[id.topic];
        let (path, is_bool) = topic.paths[id.slot].as_ref()?;
        let single = path.depth() == 1;
        let steps = path.0.iter().map(|step| match (step, element) {
            (Step::Each, Some(element)) if single => Step::Index(element as i64),
            _ => step.clone(),
        });
        let path = Path(steps.collect()).to_string();
        let name = match written {
            Some(written) => written.clone(),
            None if id.topic == own => path.clone(),
            None => format!("{}.{}", topic.name, path.trim_start_matches('.')),
        };
        Some((name, move |value: Value| match value {
            Value::Integer(number) if *is_bool => (number != 0).to_string(),
            _ => shown(value, |number| topic.glossary.shown(&path, number)),
        }))
    }
}

fn shown(value: Value, quantity: impl Fn(f64) -> String) -> String {
    match value {
        Value::Text(text) => words::quoted(text),
        Value::Enum(_, name) => name.to_owned(),
        Value::Integer(number) if number.unsigned_abs() >= 10u128.pow(15) => number.to_string(),
        Value::List(length) => words::count(length, "element"),
        other => number(other).map_or("unknown".into(), quantity),
    }
}
