//! Reads a robot's transforms, to say where one of its frames is now.

use std::collections::HashMap;

use backtrail_engine::{
    decode::{Layout, Plan, Value, Values},
    message::Channel,
    rules::parse::field_name,
};

/// Past either, transforms are taken to be damaged.
const MOST_FRAMES: usize = 10_000;
const MOST_DEPTH: usize = 100;
const NUMBERS: [&str; 7] =
    ["translation.x", "translation.y", "translation.z", "rotation.x", "rotation.y", "rotation.z", "rotation.w"];

/// A child frame's place in its parent: x, y and z, then a quaternion with w last.
type Pose = [f64; 7];

/// Reads one channel of transforms, ROS's or Foxglove's.
pub(crate) struct Transforms {
    plan: Plan,
    /// The child, the parent, and [`NUMBERS`].
    fields: [Values; 9],
}

impl Transforms {
    pub fn of(channel: &Channel) -> Option<Box<Self>> {
        let (list, parent, pose) = match channel.schema_name.rsplit(['/', '.']).next()? {
            "TFMessage" | "tfMessage" => ("transforms[:].", "header.frame_id", "transform."),
            "FrameTransforms" => ("transforms[:].", "parent_frame_id", ""),
            "FrameTransform" => ("", "parent_frame_id", ""),
            _ => return None,
        };
        let names = ["child_frame_id", parent].map(|name| format!("{list}{name}"));
        let paths = names.into_iter().chain(NUMBERS.map(|name| format!("{list}{pose}{name}")));
        let paths: Vec<_> = paths.map(|path| field_name(&path)).collect();
        Some(Box::new(Self { plan: Layout::new(channel).ok()?.plan(&paths), fields: Default::default() }))
    }

    /// Each transform's child, parent and pose. One that is incomplete or not finite is left out.
    pub fn read(&mut self, data: &[u8]) -> impl Iterator<Item = (&str, &str, Pose)> {
        self.plan.read(data, &mut self.fields).ok();
        let [children, parents, numbers @ ..] = &self.fields;
        (0..children.len()).filter_map(move |index| {
            let (Value::Text(child), Value::Text(parent)) = (children.get(index), parents.get(index)) else {
                return None;
            };
            let pose = numbers.each_ref().map(|values| match values.get(index) {
                Value::Float(number) => number,
                Value::Integer(number) => number as f64,
                _ => f64::NAN,
            });
            let is_finite = pose.iter().all(|number| number.is_finite());
            is_finite.then(|| (child.trim_start_matches('/'), parent.trim_start_matches('/'), pose))
        })
    }
}

/// The latest transform of each frame.
#[derive(Default)]
pub(super) struct Tree(HashMap<String, (String, Pose)>);

impl Tree {
    pub fn set(&mut self, child: &str, parent: &str, pose: Pose) {
        if let Some(link) = self.0.get_mut(child) {
            parent.clone_into(&mut link.0);
            link.1 = pose;
        } else if self.0.len() < MOST_FRAMES {
            self.0.insert(child.to_owned(), (parent.to_owned(), pose));
        }
    }

    /// The root above a frame, and the frame's origin in it. None in a loop.
    pub fn place<'a>(&'a self, mut frame: &'a str) -> Option<(&'a str, [f64; 3])> {
        let mut point = [0.0; 3];
        for _ in 0..MOST_DEPTH {
            let Some((parent, pose)) = self.0.get(frame) else { return Some((frame, point)) };
            (frame, point) = (parent, moved(pose, point));
        }
        None
    }
}

fn moved(&[x, y, z, i, j, k, w]: &Pose, point: [f64; 3]) -> [f64; 3] {
    let cross = |[a, b, c]: [f64; 3]| [j * c - k * b, k * a - i * c, i * b - j * a];
    let (once, twice) = (cross(point), cross(cross(point)));
    std::array::from_fn(|axis| [x, y, z][axis] + point[axis] + 2.0 * (w * once[axis] + twice[axis]))
}
