//! How far a robot is from its plan, and a plan from the one before. All is in the plane.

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
/// So many points of a new plan are held against the old one.
const COMPARED_POINTS: usize = 128;

type Point = [f64; 2];

/// The latest message of a topic of paths.
#[derive(Clone)]
struct Plan {
    xs: FieldId,
    ys: FieldId,
    frame: FieldId,
    points: Vec<Point>,
    /// The robot has reached its end, so it no longer says where the robot should be.
    is_done: bool,
}

fn frame<'a>(scope: &Scope<'a>, field: FieldId) -> Option<&'a str> {
    scope.text(field, 0).map(frames::bare).filter(|name| !name.is_empty())
}

fn distance(a: Point, b: Point) -> f64 {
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
    fn new(topic: usize, ask: &mut Request) -> Self {
        let [xs, ys, _] = ask.vector(topic, &["poses[:].pose.position", "poses[:].position"].map(Path::of));
        let frame = ask.optional(topic, &["header.frame_id", "frame_id"], Use::Text);
        Self { xs, ys, frame, points: Vec::new(), is_done: false }
    }

    fn note(&mut self, scope: &Scope, topic: usize) {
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

/// From a frame, through the transforms. Unknown until they lead from it up to the plan's frame.
pub fn cross_track(given: &Arguments, ask: &mut Request) -> Start {
    let (mut plan, tree, name) = (Plan::new(given.topics[0], ask), ask.tree(given.topics[1]), given.texts[0].clone());
    numeric(move |scope, topic| {
        plan.note(scope, topic);
        let tree = &scope.trees[tree];
        plan.miss(tree.place_in(tree.find(&name)?, frame(scope, plan.frame)?)?)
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
