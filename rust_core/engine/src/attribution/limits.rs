//! A feature past what is sound on any robot, such as a localiser's jump of half a metre. It needs no baseline.

use super::{Past, Question, Track, before};
use crate::{
    contract::{Binding, Departure, Evidence, Method, Part, Role},
    rules::{expr::Expr, features::Definition},
    words,
};

/// Above any change that is merely near the outcome.
const SCORE: f64 = 0.7;

/// The first of the window: what follows may be its effect.
pub fn lead(past: &Past, question: &Question) -> Option<(Binding, Departure)> {
    let of_track = |track| {
        let features = past.stream(track).into_iter().flat_map(|stream| &stream.features);
        features.filter_map(move |(name, expr)| match expr {
            Expr::Feature { definition, .. } => excess(past, track, name, definition, question),
            _ => None,
        })
    };
    let may_reach = |track: &&Track| question.inputs.is_empty() || question.inputs.contains(&track.topic);
    past.decisions().filter(may_reach).flat_map(of_track).min_by_key(|(lead, _)| lead.time_ns)
}

fn excess(
    past: &Past,
    track: &Track,
    field: &str,
    definition: &Definition,
    question: &Question,
) -> Option<(Binding, Departure)> {
    let (history, sound) = (&track.history, &definition.sound);
    let (column, rows) =
        (history.column(field)?, history.between(question.time_ns - question.window_ns..question.time_ns));
    let beyond =
        |row: usize| (history.value(row, column) - sound.end()).max(sound.start() - history.value(row, column));
    let first = rows.clone().find(|&row| beyond(row) > 0.0)?;
    let rows = first..(first..rows.end).find(|&row| beyond(row) <= 0.0).unwrap_or(rows.end);
    let worst = rows
        .clone()
        .filter(|&row| beyond(row) > 0.0)
        .max_by(|&a, &b| beyond(a).total_cmp(&beyond(b)).then(b.cmp(&a)))?;

    let (value, unit) = (history.value(worst, column), definition.unit);
    let (side, limit) = if value > *sound.end() { ("over", sound.end()) } else { ("under", sound.start()) };
    let (value_shown, when, limit) =
        (history.shown(column, value), before(question, history.time(worst)), words::quantity(*limit, unit));
    let reason = format!("{field} reached {value_shown}, {when}; {side} {limit} is seldom right on any robot.");
    let times_ns = [history.time(rows.start), history.time(rows.end - 1)];
    let lead = Binding {
        score: SCORE,
        reasons: vec![reason.clone()],
        fields: vec![field.to_owned()],
        part: Part::Origin.into(),
        ..past.binding(track, Method::Temporal, times_ns, rows.len())
    };
    let name = past.stream(track).map(|stream| &stream.name).filter(|name| !name.is_empty()).unwrap_or(&lead.topic);
    let departure = Departure {
        topic: lead.topic.clone(),
        field: field.to_owned(),
        role: Role::Decision.into(),
        part: lead.part,
        time_ns: lead.time_ns,
        end_ns: lead.end_ns,
        evidence: Evidence::UnexpectedValue.into(),
        reason,
        gist: format!("{name} {}", definition.phrase(value, false)?),
    };
    Some((lead, departure))
}
