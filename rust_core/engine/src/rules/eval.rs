//! Evaluates a condition in three-valued logic: `None` is unknown.

use std::{cmp::Ordering, ops::Range};

use super::{
    expr::{Arithmetic, Comparison, Expr},
    fields::{FieldId, Place},
};
use crate::{
    decode::{Kind, Value, Values},
    frames::Tree,
    topics::Latest,
    words,
};

/// The latest values of every topic and feature, at one moment.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub topics: &'a [Latest],
    pub features: &'a [Values],
    pub trees: &'a [Tree],
    pub now_ns: i64,
    pub element: Option<Element>,
}

/// Narrows a topic to one key.
#[derive(Clone, Copy)]
pub struct Element {
    pub topic: usize,
    /// Its place in the lists of the latest message. None where the whole message has the key.
    pub latest: Option<usize>,
    /// None where the previous message lacks the key.
    pub previous: Option<usize>,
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

pub fn compare(comparison: Comparison, left: Value, right: Value) -> Option<bool> {
    order(left, right).map(|order| match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    })
}

/// The number that a text starts with, as in `71.5 C`.
fn leading_number(text: &str) -> Option<f64> {
    let text = text.trim_start();
    let digits = &text[..text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(text.len())];
    digits.trim_end_matches(['e', 'E']).parse().ok()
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

    pub fn number(&self, field: FieldId, index: usize) -> Option<f64> {
        number(self.values(field).get(index))
    }

    /// Those that are known.
    pub fn numbers(&self, field: FieldId) -> impl Iterator<Item = f64> + use<'a> {
        self.values(field).iter().filter_map(number)
    }

    pub fn text(&self, field: FieldId, index: usize) -> Option<&'a str> {
        text(self.values(field).get(index))
    }

    /// A missing z is zero.
    pub fn position(&self, place: &Place) -> Option<[f64; 3]> {
        let [x, y, z] = place.map(|field| self.number(field, 0));
        Some([x?, y?, z.unwrap_or(0.0)])
    }

    /// `None` until the topic has had such a message.
    pub(super) fn read(&self, field: FieldId, previous: bool) -> Option<&'a Values> {
        let topic = &self.topics[field.topic];
        let (values, needed) = if previous { (&topic.previous, 2) } else { (&topic.values, 1) };
        (topic.decoded >= needed).then(|| &values[field.slot])
    }

    /// The values that a field with `[:]` ranges over: all, or those of the key's element.
    pub(super) fn span(&self, field: FieldId, previous: bool) -> Option<(&'a Values, Range<usize>)> {
        let values = self.read(field, previous)?;
        let span = match self.element.filter(|element| element.topic == field.topic) {
            Some(Element { latest: Some(_), previous: place, .. }) if previous => values.within(place?),
            Some(Element { latest: Some(place), .. }) => values.within(place),
            _ => 0..values.len(),
        };
        Some((values, span))
    }

    /// How many elements an expression ranges over, if it has a `[:]`. Several lists go in step.
    pub(super) fn elements(&self, expr: &Expr) -> Option<usize> {
        match expr {
            // Where nothing passes a filter, the message may be about something else. That is one unknown value.
            Expr::Field { id, previous, each: true, written } => {
                Some(self.span(*id, *previous).map_or(1, |(_, span)| span.len().max(usize::from(written.is_some()))))
            }
            Expr::Not(_) | Expr::And(_) | Expr::Or(_) => None,
            _ => expr.children().iter().filter_map(|child| self.elements(child)).min(),
        }
    }

    /// Of an expression that ranges over a list, the first value that is known.
    pub fn first(&self, expr: &'a Expr) -> Value<'a> {
        if expr.kind() == Kind::Bool {
            return self.truth(expr).map_or(Value::Unknown, |truth| Value::Integer(truth.into()));
        }
        let mut values = (0..self.elements(expr).unwrap_or(1)).map(|element| self.value(expr, element));
        values.find(|value| *value != Value::Unknown).unwrap_or(Value::Unknown)
    }

    pub(super) fn value(&self, expr: &'a Expr, element: usize) -> Value<'a> {
        let truth = |truth: Option<bool>| truth.map(|truth| Value::Integer(truth.into()));
        let value = match expr {
            Expr::Integer(number) => Some(Value::Integer(*number)),
            Expr::Float(number) => Some(Value::Float(*number)),
            Expr::Text(text) => Some(Value::Text(text)),
            Expr::Field { id, previous, each: true, .. } => {
                self.span(*id, *previous).and_then(|(values, mut span)| Some(values.get(span.nth(element)?)))
            }
            Expr::Field { id, previous, .. } => {
                let is_anothers = |of: Element| of.topic == id.topic && of.latest.is_none() && of.previous.is_none();
                let values = self.read(*id, *previous).filter(|_| !*previous || !self.element.is_some_and(is_anothers));
                values.map(|values| values.get(0))
            }
            Expr::OnlyBool(id) if self.topics[id.topic].paths[id.slot].is_some() => Some(self.values(*id).get(0)),
            Expr::OnlyBool(_) => Some(Value::Integer(1)),
            Expr::Silent { topic, .. } => {
                self.topics[*topic].seen_ns.map(|seen_ns| Value::Float(words::seconds(self.now_ns - seen_ns)))
            }
            Expr::Feature { index, .. } => Some(self.features[*index].get(0)),
            Expr::Lately { index, within_ns, .. } => truth(Some(match self.features[*index].get(0) {
                Value::Integer(time_ns) => (0..=*within_ns).contains(&(self.now_ns - time_ns as i64)),
                _ => false,
            })),
            Expr::Number(inner) => text(self.value(inner, element)).and_then(leading_number).map(Value::Float),
            Expr::Abs(inner) => match self.value(inner, element) {
                Value::Integer(number) => Some(Value::Integer(number.saturating_abs())),
                other => number(other).map(|number| Value::Float(number.abs())),
            },
            Expr::Arithmetic(operator, pair) => {
                calculate(*operator, self.value(&pair[0], element), self.value(&pair[1], element))
            }
            Expr::Compare(comparison, pair) => {
                truth(compare(*comparison, self.value(&pair[0], element), self.value(&pair[1], element)))
            }
            Expr::Contains(pair) => {
                let texts = text(self.value(&pair[0], element)).zip(text(self.value(&pair[1], element)));
                truth(texts.map(|(whole, part)| whole.contains(part)))
            }
            Expr::Not(_) | Expr::And(_) | Expr::Or(_) => truth(self.truth(expr)),
        };
        value.unwrap_or(Value::Unknown)
    }

    pub(super) fn truth_at(&self, expr: &'a Expr, element: usize) -> Option<bool> {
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
}
