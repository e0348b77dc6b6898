//! Numbers that the rule language works out from whole messages, such as `speed(/odom)`.

use super::{
    eval::{Scope, number},
    fields::{Field, FieldId, Use, Wanted},
};
use crate::{
    decode::Value,
    path::{Path, Step},
};

/// A little over the goal tolerance that Nav2 ships with.
const ARRIVED_M: f64 = 0.3;

#[derive(Debug)]
pub struct Feature {
    /// As written, for sentences.
    pub text: String,
    pub fields: Vec<FieldId>,
    pub compute: fn(&[FieldId], &Scope) -> Option<f64>,
}

pub struct Definition {
    pub name: &'static str,
    /// Its arguments are topics, as many as here.
    pub example: &'static [&'static str],
    pub fields: fn(&[usize], &mut Request) -> Vec<FieldId>,
    pub compute: fn(&[FieldId], &Scope) -> Option<f64>,
}

pub const FEATURES: &[Definition] = &[
    Definition {
        name: "speed",
        example: &["/odom"],
        fields: |topics, ask| ask.twist(topics[0], "linear", ["x", "y", "z"]),
        compute: norm,
    },
    Definition {
        name: "turn_rate",
        example: &["/odom"],
        fields: |topics, ask| ask.twist(topics[0], "angular", ["z", "x", "y"]),
        compute: norm,
    },
    Definition { name: "off_path", example: &["/amcl_pose", "/plan"], fields: pose_and_path, compute: off_path },
];

/// Asks for fields on behalf of one line of the config.
pub struct Request<'a> {
    pub wanted: &'a mut Wanted,
    pub line: usize,
}

impl Request<'_> {
    fn field(&mut self, topic: usize, spellings: Vec<Path>, usage: Use, optional: bool) -> FieldId {
        self.wanted.add(topic, Field { spellings, usage, optional, line: self.line })
    }

    /// The x, y and optional z under the first of `roots` that the type has.
    pub fn vector(&mut self, topic: usize, roots: &[Path]) -> [FieldId; 3] {
        ["x", "y", "z"]
            .map(|axis| self.field(topic, roots.iter().map(|root| root.join(axis)).collect(), Use::Number, axis == "z"))
    }

    /// Part of the twist in a Twist, a TwistStamped or an Odometry. A table may have only the first of `axes`.
    fn twist(&mut self, topic: usize, part: &str, axes: [&str; 3]) -> Vec<FieldId> {
        let spellings = |axis| ["", "twist", "twist.twist"].map(|root| Path::of(root).join(part).join(axis)).to_vec();
        axes.map(|axis| self.field(topic, spellings(axis), Use::Number, axis != axes[0])).to_vec()
    }
}

fn norm(fields: &[FieldId], scope: &Scope) -> Option<f64> {
    let [main, second, third] = [0, 1, 2].map(|axis| number(scope.values(fields[axis]).get(0)));
    Some((main?.powi(2) + second.unwrap_or(0.0).powi(2) + third.unwrap_or(0.0).powi(2)).sqrt())
}

fn pose_and_path(topics: &[usize], ask: &mut Request) -> Vec<FieldId> {
    let poses = Path::of("poses").with(Step::Each);
    let mut fields =
        ask.vector(topics[0], &["pose.pose.position", "pose.position", "position", ""].map(Path::of)).to_vec();
    fields.extend(ask.vector(topics[1], &[poses.join("pose.position"), poses.join("position")]));
    fields.extend(topics.iter().map(|&topic| ask.field(topic, vec![Path::of("header.frame_id")], Use::Text, true)));
    fields
}

/// Metres from the pose to the nearest segment of the path, in the plane. Unknown across two frames,
/// and zero once the pose has reached the end: a finished plan no longer says where the robot should be.
fn off_path(fields: &[FieldId], scope: &Scope) -> Option<f64> {
    let frame = |field| match scope.values(field).get(0) {
        Value::Text(name) => Some(name.trim_start_matches('/')).filter(|name| !name.is_empty()),
        _ => None,
    };
    if frame(fields[6]).zip(frame(fields[7])).is_some_and(|(pose, path)| pose != path) {
        return None;
    }
    let [x, y, _] = scope.position(&[fields[0], fields[1], fields[2]])?;
    let (xs, ys) = (scope.values(fields[3]), scope.values(fields[4]));
    let mut points = (0..xs.len()).filter_map(|i| Some((number(xs.get(i))? - x, number(ys.get(i))? - y)));
    let start = points.next()?;
    let mut from = start;
    let mut nearest = from.0 * from.0 + from.1 * from.1;
    for to in points {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let along = (-(from.0 * dx + from.1 * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        nearest = nearest.min((from.0 + along * dx).powi(2) + (from.1 + along * dy).powi(2));
        from = to;
    }
    let plan = &scope.topics[fields[3].topic];
    let is_round_trip = xs.len() > 2 && (from.0 - start.0).hypot(from.1 - start.1) < 2.0 * ARRIVED_M;
    if from.0.hypot(from.1) < ARRIVED_M && !is_round_trip {
        plan.completed.set(plan.decoded);
    }
    Some(if plan.completed.get() == plan.decoded { 0.0 } else { nearest.sqrt() })
}
