//! A lead from before the window, made at the place of the outcome.

use super::{Past, Question, Track, before};
use crate::{
    contract::{Binding, Method},
    message::SECOND_NS,
    words,
};

pub const REACH_NS: i64 = 300 * SECOND_NS;
const RADIUS_M: f64 = 0.5;
const WEIGHT: f64 = 0.6;

/// The closest earlier visit. One that runs on into the window is how the robot got here, and is temporal.
pub fn lead(past: &Past, track: &Track, question: &Question) -> Option<Binding> {
    let (position, (_, places)) = (question.position?, track.places.as_ref()?);
    let distance_m = |row| (0..3).map(|axis| (places.value(row, axis) - position[axis]).powi(2)).sum::<f64>().sqrt();
    let rows: Vec<_> = places.between(question.time_ns - REACH_NS..question.time_ns).collect();
    let visits = rows.split(|&row| distance_m(row) >= RADIUS_M).filter_map(|visit| {
        let (&first, &last) = visit.first().zip(visit.last())?;
        let closest = *visit.iter().min_by(|&&a, &&b| distance_m(a).total_cmp(&distance_m(b)))?;
        (places.time(last) < question.time_ns - question.window_ns).then_some((first, last, closest))
    });
    let (first, last, closest) = visits.rev().min_by(|a, b| distance_m(a.2).total_cmp(&distance_m(b.2)))?;
    let [x, y] = [0, 1].map(|axis| words::number(places.value(closest, axis)));
    let (distance, when) = (words::number(distance_m(closest)), before(question, places.time(closest)));
    Some(Binding {
        score: WEIGHT * (1.0 - distance_m(closest) / RADIUS_M),
        reasons: vec![format!("Its position was x {x}, y {y}, {distance} m from the outcome's, {when}.")],
        ..past.binding(track, Method::Spatial, [places.time(first), places.time(last)], last - first + 1)
    })
}
