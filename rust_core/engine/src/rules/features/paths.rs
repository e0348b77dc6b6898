//! How far a robot is from its plan, and a plan from the one before. All is in the plane.

use std::f64::consts::FRAC_PI_2;

use super::{Arguments, Request, Start, numeric};
use crate::{
    frames,
    path::Path,
    rules::{
        eval::Scope,
        fields::{FieldId, Use},
    },
};

/// A little over the goal tolerance that Nav2 ships with.
const ARRIVED_M: f64 = 0.3;
/// Plans that end further apart are for different goals. It is the tolerance of Nav2's planners.
const SAME_GOAL_M: f64 = 0.5;
/// Within what Nav2's controllers look ahead.
const AHEAD_M: f64 = 0.8;
const CREEPING_M_S: f64 = 0.05;
/// So many points of a new plan are held against the old one.
const COMPARED_POINTS: usize = 128;

type Point = [f64; 2];

/// The latest message of a topic of paths.
#[derive(Clone)]
pub struct Plan {
    xs: FieldId,
    ys: FieldId,
    pub frame: FieldId,
    pub points: Vec<Point>,
    /// The robot has reached its end, so it no longer says where the robot should be.
    is_done: bool,
}

pub fn frame<'a>(scope: &Scope<'a>, field: FieldId) -> Option<&'a str> {
    scope.text(field, 0).map(frames::bare).filter(|name| !name.is_empty())
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// To the nearest segment.
fn distance_to(points: &[Point], [x, y]: Point) -> Option<f64> {
    let segments = points.iter().zip(points.iter().skip(1).chain(points.last()));
    let squares = segments.map(|(from, to)| {
        let ([fx, fy], [dx, dy]) = ([from[0] - x, from[1] - y], [to[0] - from[0], to[1] - from[1]]);
        let along = (-(fx * dx + fy * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        (fx + along * dx).powi(2) + (fy + along * dy).powi(2)
    });
    squares.reduce(f64::min).map(f64::sqrt)
}

impl Plan {
    pub fn new(topic: usize, ask: &mut Request) -> Self {
        let [xs, ys, _] = ask.vector(topic, &["poses[:].pose.position", "poses[:].position"].map(Path::of));
        let frame = ask.optional(topic, &["header.frame_id", "frame_id"], Use::Text);
        Self { xs, ys, frame, points: Vec::new(), is_done: false }
    }

    pub fn note(&mut self, scope: &Scope, topic: usize) {
        if topic == self.xs.topic {
            let point = |index| Some([scope.number(self.xs, index)?, scope.number(self.ys, index)?]);
            self.points.clear();
            self.points.extend((0..scope.values(self.xs).len()).filter_map(point));
            self.is_done = false;
        }
    }

    fn miss(&mut self, [x, y, _]: frames::Point) -> Option<f64> {
        let (start, end) = (*self.points.first()?, *self.points.last()?);
        let is_round_trip = self.points.len() > 2 && distance(start, end) < 2.0 * ARRIVED_M;
        self.is_done |= distance([x, y], end) < ARRIVED_M && !is_round_trip;
        if self.is_done { Some(0.0) } else { distance_to(&self.points, [x, y]) }
    }

    /// The place and heading of a frame, if the transforms lead from it up to the plan's.
    fn robot(&self, scope: &Scope, tree: usize, name: &str) -> Option<(frames::Point, f64)> {
        let tree = &scope.trees[tree];
        let (robot, above) = (tree.find(name)?, frame(scope, self.frame)?);
        Some((tree.place_in(robot, above)?, tree.heading_in(robot, above)))
    }
}

/// From a pose. Unknown across two frames.
pub fn off_path(given: &Arguments, ask: &mut Request) -> Start {
    let pose = ask.vector(given.topics[0], &["pose.pose.position", "pose.position", "position", ""].map(Path::of));
    let pose_frame = ask.optional(given.topics[0], &["header.frame_id"], Use::Text);
    let mut plan = Plan::new(given.topics[1], ask);
    numeric(move |scope, topic| {
        plan.note(scope, topic);
        let differ = frame(scope, pose_frame).zip(frame(scope, plan.frame)).is_some_and(|(pose, path)| pose != path);
        plan.miss(scope.position(&pose).filter(|_| !differ)?)
    })
}

pub fn cross_track(given: &Arguments, ask: &mut Request) -> Start {
    let (mut plan, tree, name) = (Plan::new(given.topics[0], ask), ask.tree(given.topics[1]), given.texts[0].clone());
    numeric(move |scope, topic| {
        plan.note(scope, topic);
        plan.miss(plan.robot(scope, tree, &name)?.0)
    })
}

/// How far from the plan a command's arc ends. A controller that follows its plan keeps this small wherever it takes
/// the robot to be, so it tells a bad controller from a bad estimate. Zero for a command that goes nowhere.
pub fn aim_error(given: &Arguments, ask: &mut Request) -> Start {
    let (mut plan, tree, name) = (Plan::new(given.topics[0], ask), ask.tree(given.topics[1]), given.texts[0].clone());
    let command = given.topics[2];
    let forward = ask.required(command, &["linear.x", "twist.linear.x"], Use::Number);
    let sideways = ask.optional(command, &["linear.y", "twist.linear.y"], Use::Number);
    let turning = ask.required(command, &["angular.z", "twist.angular.z"], Use::Number);
    numeric(move |scope, topic| {
        plan.note(scope, topic);
        let (place @ [x, y, _], heading) = (topic == command).then(|| plan.robot(scope, tree, &name))??;
        let (forward, sideways) = (scope.number(forward, 0)?, scope.number(sideways, 0).unwrap_or(0.0));
        let (speed, length_m) = (forward.hypot(sideways), AHEAD_M.min(distance([x, y], *plan.points.last()?)));
        plan.miss(place)?;
        if speed < CREEPING_M_S || plan.is_done {
            return Some(0.0);
        }
        // The chord of the arc points half way round it.
        let half = (scope.number(turning, 0)? / speed * length_m / 2.0).clamp(-FRAC_PI_2, FRAC_PI_2);
        let chord_m = if half == 0.0 { length_m } else { length_m * half.sin() / half };
        let (sin, cos) = (heading + sideways.atan2(forward) + half).sin_cos();
        distance_to(&plan.points, [x + chord_m * cos, y + chord_m * sin])
    })
}

/// The furthest that a plan strays from the one before. Unknown for the first plan to each goal.
pub fn plan_change(given: &Arguments, ask: &mut Request) -> Start {
    let (mut plan, mut old) = (Plan::new(given.topics[0], ask), Vec::new());
    numeric(move |scope, topic| {
        std::mem::swap(&mut old, &mut plan.points);
        plan.note(scope, topic);
        let is_same_goal = distance(*old.last()?, *plan.points.last()?) <= SAME_GOAL_M;
        let compared = plan.points.iter().step_by(plan.points.len().div_ceil(COMPARED_POINTS));
        compared.filter(|_| is_same_goal).filter_map(|&point| distance_to(&old, point)).reduce(f64::max)
    })
}
