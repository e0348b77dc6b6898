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

pub fn gist(normal: &Normal, frame: &Frame, oddity: &Oddity, part: Part) -> String {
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
    // A distance needs no field's name.
    let is_distance = variable.unit == "m" && !topic.name.is_empty() && topic.role == Role::Decision;
    match oddity.detail {
        Detail::Value { row, expected, .. } => {
            let miss = frame.values[index][row] - expected;
            let size = words::rough(miss.abs(), &variable.unit);
            match (part, topic.role) {
                _ if miss.is_nan() => format!("{subject} lost its {field}"),
                (Part::Echo, Role::Decision) if is_distance => format!("{subject} moved {size}"),
                (Part::Echo, Role::Decision) => format!("{subject} followed it"),
                (Part::Reaction, _) => format!("{subject} reacted"),
                _ if is_distance => format!("{subject} {} {size}", if oddity.is_sudden { "jumped" } else { "drifted" }),
                _ => format!("{subject} had {field} {size} too {}", if miss > 0.0 { "high" } else { "low" }),
            }
        }
        Detail::Beyond { row, .. } => format!("{subject} took {field} to {}", shown(row)),
        Detail::Frozen { .. } => format!("{subject} froze for {}", length(oddity.end_s - oddity.start_s)),
        Detail::Overdue { .. } => format!("{subject} kept {field} at {} for too long", now()),
        Detail::Rare { from: None, .. } => format!("{subject} had {field} at {}", now()),
        _ if variable.kind == FieldKind::Text => format!("{subject} went to {}", now()),
        _ => format!("{subject} set {field} to {}", now()),
    }
}

/// The first text of a message on a topic that hardly ever has one.
fn said<'a>(frame: &Frame<'a>, oddity: &Oddity) -> Option<&'a str> {
    let field = frame.traces[oddity.topic]?.fields.iter().find(|field| field.kind() == FieldKind::Text)?;
    let value = field.values.get(frame.row_at(oddity.topic, oddity.start_s)).or(field.values.first())?;
    field.labels.get(*value as usize).map(String::as_str).filter(|text| !text.is_empty() && !value.is_nan())
}
