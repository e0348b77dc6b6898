//! A departure in a few words, for a summary: `localisation jumped 0.6 m`.

use super::{
    oddity::{Detail, Oddity},
    reasons::length,
};
use crate::{
    baseline::{Normal, catalog::State, frame::Frame},
    contract::{FieldKind, Part, Role},
    words,
};

/// `is_sudden` is of the whole departure.
pub fn gist(normal: &Normal, frame: &Frame, oddity: &Oddity, part: Part, is_sudden: bool) -> String {
    let topic = &normal.catalog.topics[oddity.topic];
    let subject = if topic.name.is_empty() { frame.names[oddity.topic] } else { &topic.name };
    let Some((index, variable)) = oddity.variable.map(|index| (index, &normal.catalog.variables[index])) else {
        return match oddity.detail {
            Detail::Silence { since_s } => format!("{subject} fell silent for {}", length(oddity.end_s - since_s)),
            _ => {
                format!("{subject} changed{}", said(frame, oddity).map(|text| format!(" ({text})")).unwrap_or_default())
            }
        };
    };
    let field = &variable.name;
    let shown = |row: usize| match frame.state(index, row) {
        State::Text(text) if text.is_empty() => "nothing".to_owned(),
        state => state.shown(variable.kind, &variable.unit).trim_matches('"').to_owned(),
    };
    let now = || shown(frame.row_at(oddity.topic, oddity.start_s));
    let phrase = |row: usize| {
        let State::Number(bits) = frame.state(index, row) else { return None };
        Some(format!("{subject} {}", variable.definition?.phrase(f64::from_bits(bits), is_sudden)?))
    };
    let worded = match oddity.detail {
        Detail::Value { row, .. } | Detail::Beyond { row, .. } => phrase(row),
        Detail::Rare { .. } => phrase(frame.row_at(oddity.topic, oddity.start_s)),
        _ => None,
    };
    worded.unwrap_or_else(|| match oddity.detail {
        Detail::Value { .. } | Detail::Beyond { .. } if part == Part::Reaction => format!("{subject} reacted"),
        Detail::Value { .. } | Detail::Beyond { .. } if (part, topic.role) == (Part::Echo, Role::Decision) => {
            format!("{subject} followed it")
        }
        Detail::Value { row, expected, .. } => match frame.values[index][row] - expected {
            miss if miss.is_nan() => format!("{subject} lost its {field}"),
            miss if is_sudden && topic.role == Role::Decision && field.contains("position.") => {
                format!("{subject} jumped {}", words::rough(miss.abs(), &variable.unit))
            }
            miss => {
                let (size, side) = (words::rough(miss.abs(), &variable.unit), if miss > 0.0 { "high" } else { "low" });
                format!("{subject} had {field} {size} too {side}")
            }
        },
        Detail::Beyond { row, .. } => format!("{subject} took {field} to {}", shown(row)),
        Detail::Frozen { .. } => format!("{subject} froze for {}", length(oddity.end_s - oddity.start_s)),
        Detail::Overdue { .. } => format!("{subject} kept {field} at {} for too long", now()),
        Detail::Rare { from: None, .. } => format!("{subject} had {field} at {}", now()),
        _ if variable.kind == FieldKind::Text => format!("{subject} went to {}", now()),
        _ => format!("{subject} set {field} to {}", now()),
    })
}

/// The first text of a message on a topic that hardly ever has one.
pub fn said<'a>(frame: &Frame<'a>, oddity: &Oddity) -> Option<&'a str> {
    let field = frame.traces[oddity.topic]?.fields.iter().find(|field| field.kind() == FieldKind::Text)?;
    let value = field.values.get(frame.row_at(oddity.topic, oddity.start_s)).or(field.values.first())?;
    field.labels.get(*value as usize).map(String::as_str).filter(|text| !text.is_empty() && !value.is_nan())
}
