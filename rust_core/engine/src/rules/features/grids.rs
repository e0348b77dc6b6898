//! How close a plan comes to what the map holds.

use super::{
    Arguments, Request, Start, numeric,
    paths::{Plan, distance, frame},
};
use crate::rules::fields::Use;

/// More room than this is all the same.
const AMPLE_M: f64 = 0.5;
/// A plan starts where the robot is, which is not the planner's choice.
const GIVEN_M: f64 = 0.6;
/// The share of 100 from which ROS's map servers call a cell occupied.
const OCCUPIED: i8 = 65;
/// Keeps the search small on a very fine map.
const MOST_CELLS_AROUND: f64 = 50.0;

/// The least distance from a Path to an occupied cell of an OccupancyGrid. Unknown across two frames.
pub fn clearance(given: &Arguments, ask: &mut Request) -> Start {
    let (mut plan, map) = (Plan::new(given.topics[0], ask), given.topics[1]);
    let (cells, map_frame) =
        (ask.required(map, &["data"], Use::Bytes), ask.optional(map, &["header.frame_id"], Use::Text));
    let names = [
        "resolution",
        "width",
        "origin.position.x",
        "origin.position.y",
        "origin.orientation.z",
        "origin.orientation.w",
    ];
    let info = names.map(|name| ask.required(map, &[&format!("info.{name}")], Use::Number));
    numeric(move |scope, topic| {
        plan.note(scope, topic);
        let [cell_m, width, left, bottom, k, w] = info.map(|field| scope.number(field, 0));
        let (cell_m, width) = (cell_m.filter(|cell_m| *cell_m > 0.0)?, width.filter(|width| *width >= 1.0)? as usize);
        let differ = frame(scope, map_frame).zip(frame(scope, plan.frame)).is_some_and(|(map, path)| map != path);
        let (cells, start) = (scope.values(cells).bytes.as_ref().filter(|_| !differ)?, *plan.points.first()?);
        let ((sin, cos), left, bottom) = ((2.0 * k?.atan2(w?)).sin_cos(), left?, bottom?);

        let mut nearest = (AMPLE_M / cell_m).min(MOST_CELLS_AROUND);
        for [x, y] in plan.points.iter().filter(|&&point| distance(point, start) >= GIVEN_M) {
            let (x, y) = ((x - left) / cell_m, (y - bottom) / cell_m);
            let (x, y) = (x * cos + y * sin - 0.5, y * cos - x * sin - 0.5);
            let around =
                |at: f64, count: usize| (at - nearest).ceil() as usize..((at + nearest + 1.0) as usize).min(count);
            let (rows, columns) = (around(y, cells.len() / width), around(x, width));
            for row in rows {
                for column in columns.clone().filter(|column| cells[row * width + column] as i8 >= OCCUPIED) {
                    nearest = nearest.min((column as f64 - x).hypot(row as f64 - y));
                }
            }
        }
        Some(nearest * cell_m)
    })
}
