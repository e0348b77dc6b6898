//! Evaluates a condition in three-valued logic: `None` is unknown.

use std::cmp::Ordering;

use super::{
    expr::{Arithmetic, Comparison, Expr},
    fields::{FieldId, Place},
};
use crate::{
    decode::{Value, Values},
    path::{Path, Step},
    topics::Latest,
    words,
};

/// The most values that one sentence names.
const MOST_DESCRIBED: usize = 6;

/// The latest values of every topic, at one moment.
pub struct Scope<'a> {
    pub topics: &'a [Latest],
    pub now_ns: i64,
}

pub fn number(value: Value) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(number as f64),
        Value::Enum(number, _) => Some(number as f64),
        Value::Float(number) if !number.is_nan() => Some(number),
        _ => None,
    }
}

fn text(value: Value<'_>) -> Option<&str> {
    match value {
        Value::Text(text) | Value::Enum(_, text) => Some(text),
        _ => None,
    }
}

/// A float32 that was set to 0.1 holds 0.10000000149, and is still not over 0.1.
fn is_float32_of(stored: f64, decimal: f64) -> bool {
    let narrow = decimal as f32;
    stored != decimal
        && stored == f64::from(narrow)
        && stored.fract() != 0.0
        && narrow.to_string().parse() == Ok(decimal)
}

/// Integers stay exact, since ids and stamps do not fit a float.
fn order(left: Value, right: Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(&right)),
        (Value::Text(_), _) | (_, Value::Text(_)) => Some(text(left)?.cmp(text(right)?)),
        (Value::Float(left), Value::Float(right)) if is_float32_of(left, right) || is_float32_of(right, left) => {
            Some(Ordering::Equal)
        }
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

fn calculate(operator: Arithmetic, left: Value, right: Value) -> Option<Value<'static>> {
    if let (Value::Integer(left), Value::Integer(right)) = (left, right) {
        let exact = match operator {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Remainder => left.checked_rem(right),
            Arithmetic::Divide => None,
        };
        if let Some(exact) = exact {
            return Some(Value::Integer(exact));
        }
    }
    let (left, right) = (number(left)?, number(right)?);
    Some(Value::Float(match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide | Arithmetic::Remainder if right == 0.0 => return None,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => left % right,
    }))
}

impl<'a> Scope<'a> {
    pub fn values(&self, field: FieldId) -> &'a Values {
        &self.topics[field.topic].values[field.slot]
    }

    /// A missing z is zero.
    pub fn position(&self, place: &Place) -> Option<[f64; 3]> {
        let [x, y, z] = place.map(|field| number(self.values(field).get(0)));
        Some([x?, y?, z.unwrap_or(0.0)])
    }

    /// `None` until the topic has had such a message.
    fn read(&self, field: FieldId, previous: bool) -> Option<&'a Values> {
        let topic = &self.topics[field.topic];
        let (values, needed) = if previous { (&topic.previous, 2) } else { (&topic.values, 1) };
        (topic.decoded >= needed).then(|| &values[field.slot])
    }

    /// How many elements an expression ranges over, if it has a `[:]`. Several lists go in step.
    fn elements(&self, expr: &Expr) -> Option<usize> {
        match expr {
            Expr::Field { id, previous, each: true } => Some(self.read(*id, *previous).map_or(1, Values::len)),
            Expr::Not(_) | Expr::And(_) | Expr::Or(_) => None,
            _ => expr.children().iter().filter_map(|child| self.elements(child)).min(),
        }
    }

    fn value(&self, expr: &'a Expr, element: usize) -> Value<'a> {
        let truth = |truth: Option<bool>| truth.map(|truth| Value::Integer(truth.into()));
        let value = match expr {
            Expr::Integer(number) => Some(Value::Integer(*number)),
            Expr::Float(number) => Some(Value::Float(*number)),
            Expr::Text(text) => Some(Value::Text(text)),
            Expr::Field { id, previous, each } => {
                self.read(*id, *previous).map(|values| values.get(if *each { element } else { 0 }))
            }
            Expr::OnlyBool(id) if self.topics[id.topic].paths[id.slot].is_some() => Some(self.values(*id).get(0)),
            Expr::OnlyBool(_) => Some(Value::Integer(1)),
            Expr::Silent { topic, .. } => {
                self.topics[*topic].seen_ns.map(|seen_ns| Value::Float(words::seconds(self.now_ns - seen_ns)))
            }
            Expr::Feature(feature) => (feature.compute)(&feature.fields, self).map(Value::Float),
            Expr::Abs(inner) => match self.value(inner, element) {
                Value::Integer(number) => Some(Value::Integer(number.saturating_abs())),
                other => number(other).map(|number| Value::Float(number.abs())),
            },
            Expr::Arithmetic(operator, pair) => {
                calculate(*operator, self.value(&pair[0], element), self.value(&pair[1], element))
            }
            Expr::Compare(comparison, pair) => truth(
                order(self.value(&pair[0], element), self.value(&pair[1], element)).map(|order| match comparison {
                    Comparison::Equal => order.is_eq(),
                    Comparison::NotEqual => order.is_ne(),
                    Comparison::Less => order.is_lt(),
                    Comparison::LessOrEqual => order.is_le(),
                    Comparison::Greater => order.is_gt(),
                    Comparison::GreaterOrEqual => order.is_ge(),
                }),
            ),
            Expr::Contains(pair) => {
                let texts = text(self.value(&pair[0], element)).zip(text(self.value(&pair[1], element)));
                truth(texts.map(|(whole, part)| whole.contains(part)))
            }
            Expr::Not(_) | Expr::And(_) | Expr::Or(_) => truth(self.truth(expr)),
        };
        value.unwrap_or(Value::Unknown)
    }

    fn truth_at(&self, expr: &'a Expr, element: usize) -> Option<bool> {
        match self.value(expr, element) {
            Value::Text(text) => Some(!text.is_empty()),
            Value::List(length) => Some(length > 0),
            other => number(other).map(|number| number != 0.0),
        }
    }

    pub fn truth(&self, expr: &'a Expr) -> Option<bool> {
        match expr {
            Expr::Not(inner) => self.truth(inner).map(|truth| !truth),
            Expr::And(parts) => self.settle(parts, false),
            Expr::Or(parts) => self.settle(parts, true),
            _ => match self.elements(expr) {
                None => self.truth_at(expr, 0),
                Some(0) => Some(false),
                // Unknown elements are passed over, or one NaN in every scan would keep a rule from ever resetting.
                Some(count) => (0..count).filter_map(|element| self.truth_at(expr, element)).max(),
            },
        }
    }

    /// `decisive` is the truth that settles the whole: false for `and`, true for `or`.
    fn settle(&self, parts: &'a [Expr], decisive: bool) -> Option<bool> {
        let mut result = Some(!decisive);
        for part in parts {
            match self.truth(part) {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    /// What a rule on `topic` sees, as in `left was 1, /odom.speed was 0.3`.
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
        let shown = |is_bool| match self.value(expr, element.unwrap_or(0)) {
            Value::Text(text) => words::quoted(text),
            Value::Enum(_, name) => name.to_owned(),
            Value::Integer(number) if is_bool => (number != 0).to_string(),
            Value::Integer(number) => number.to_string(),
            Value::List(length) => words::count(length, "element"),
            other => number(other).map_or("unknown".into(), words::number),
        };
        let field = |id: &FieldId, verb: &str| {
            let topic = &self.topics[id.topic];
            let (path, is_bool) = topic.paths[id.slot].as_ref()?;
            let single = path.0.iter().filter(|step| **step == Step::Each).count() == 1;
            let steps = path.0.iter().map(|step| match (step, element) {
                (Step::Each, Some(element)) if single => Step::Index(element as i64),
                _ => step.clone(),
            });
            let path = Path(steps.collect()).to_string();
            let name = if id.topic == own { path } else { format!("{}.{}", topic.name, path.trim_start_matches('.')) };
            Some(format!("{name} {verb} {}", shown(*is_bool)))
        };
        let part = match expr {
            Expr::Field { id, previous, .. } => field(id, if *previous { "had been" } else { "was" }),
            Expr::OnlyBool(id) => field(id, "was"),
            Expr::Feature(feature) => Some(format!("{} was {}", feature.text, shown(false))),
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
}
