//! A robot's transforms: where each of its frames is now, and which of them moves with it.

use std::collections::HashMap;

/// Past either, transforms are taken to be damaged.
const MOST_FRAMES: usize = 10_000;
const MOST_DEPTH: usize = 100;
/// Best first. Each may follow a namespace, as in `robot1/base_link`.
const BASE_NAMES: [&str; 5] = ["base_link", "base_footprint", "base", "body", "pelvis"];

/// The fields of a transform, in the order of a [`Pose`].
pub const POSE_FIELDS: [&str; 7] =
    ["translation.x", "translation.y", "translation.z", "rotation.x", "rotation.y", "rotation.z", "rotation.w"];

/// A child frame's place in its parent: x, y and z, then a quaternion with w last.
pub type Pose = [f64; 7];
pub type Point = [f64; 3];

/// ROS 1 frames may start with a slash, which means nothing.
pub fn bare(frame: &str) -> &str {
    frame.trim_start_matches('/')
}

/// Whether a frame has this name, in any namespace.
pub fn is_named(frame: &str, name: &str) -> bool {
    frame.strip_suffix(bare(name)).is_some_and(|namespace| namespace.is_empty() || namespace.ends_with('/'))
}

/// Finds the frame that moves with the robot, by its usual names.
#[derive(Default)]
pub struct BaseFrame {
    /// Its place in [`BASE_NAMES`], and its whole name.
    best: Option<(usize, String)>,
    /// Two robots' frames fit equally well, and the wrong one would mislead.
    is_ambiguous: bool,
}

impl BaseFrame {
    pub fn name(&self) -> Option<&str> {
        self.best.as_ref().filter(|_| !self.is_ambiguous).map(|(_, name)| name.as_str())
    }

    fn rank(name: &str) -> Option<usize> {
        BASE_NAMES.iter().position(|usual| is_named(name, usual))
    }

    pub fn consider(&mut self, name: &str) {
        let Some(rank) = Self::rank(name) else { return };
        match &self.best {
            Some((best, known)) if rank >= *best => self.is_ambiguous |= rank == *best && known != name,
            _ => *self = Self { best: Some((rank, name.to_owned())), is_ambiguous: false },
        }
    }
}

/// The latest transform of each frame.
#[derive(Default)]
pub struct Tree {
    links: HashMap<String, (String, Pose)>,
    base: BaseFrame,
}

impl Tree {
    pub fn set(&mut self, child: &str, parent: &str, pose: Pose) {
        if let Some(link) = self.links.get_mut(child) {
            parent.clone_into(&mut link.0);
            link.1 = pose;
        } else if self.links.len() < MOST_FRAMES {
            self.links.insert(child.to_owned(), (parent.to_owned(), pose));
            self.base.consider(child);
            self.base.consider(parent);
        }
    }

    pub fn base(&self) -> Option<&str> {
        self.base.name()
    }

    /// The one frame with this name. A usual name for the robot's base stands for whichever of them it has.
    pub fn find(&self, name: &str) -> Option<&str> {
        if let Some((frame, _)) = self.links.get_key_value(bare(name)) {
            return Some(frame);
        }
        let mut named = self.links.keys().filter(|frame| is_named(frame, name));
        match (named.next(), named.next()) {
            (Some(frame), None) => Some(frame),
            _ => self.base().filter(|_| BASE_NAMES.contains(&bare(name))),
        }
    }

    /// A frame's origin in each frame from itself up to its root.
    fn climb<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = (&'a str, Point)> {
        let up = |&(frame, point): &(&'a str, Point)| {
            self.links.get(frame).map(|(parent, pose)| (parent.as_str(), moved(pose, point)))
        };
        std::iter::successors(Some((frame, [0.0; 3])), up).take(MOST_DEPTH)
    }

    /// The root above a frame, and the frame's origin in it. None in a loop.
    pub fn place<'a>(&'a self, frame: &'a str) -> Option<(&'a str, Point)> {
        self.climb(frame).last().filter(|(root, _)| !self.links.contains_key(*root))
    }

    /// A frame's origin in one that lies above it.
    pub fn place_in(&self, frame: &str, above: &str) -> Option<Point> {
        self.climb(frame).find(|(name, _)| *name == above).map(|(_, point)| point)
    }

    /// Which way a frame's x axis points in one that lies above it, if all are level.
    pub fn heading_in(&self, frame: &str, above: &str) -> f64 {
        let below = self.climb(frame).take_while(|(name, _)| *name != above);
        below.filter_map(|(name, _)| self.links.get(name)).map(|(_, pose)| yaw(pose)).sum()
    }

    /// The robot's base in one of the frames above it. With several robots, that tells which is meant.
    pub fn base_in(&self, above: &str) -> Option<Point> {
        let bases = self.links.keys().filter_map(|frame| Some((BaseFrame::rank(frame)?, frame)));
        let placed = bases.filter_map(|base| Some((base, self.place_in(base.1, above)?)));
        placed.min_by_key(|(base, _)| *base).map(|(_, point)| point)
    }
}

pub fn moved(&[x, y, z, i, j, k, w]: &Pose, point: Point) -> Point {
    let cross = |[a, b, c]: Point| [j * c - k * b, k * a - i * c, i * b - j * a];
    let (once, twice) = (cross(point), cross(cross(point)));
    std::array::from_fn(|axis| [x, y, z][axis] + point[axis] + 2.0 * (w * once[axis] + twice[axis]))
}

/// About z.
fn yaw(&[_, _, _, i, j, k, w]: &Pose) -> f64 {
    (2.0 * (w * k + i * j)).atan2(1.0 - 2.0 * (j * j + k * k))
}

/// The angle between two poses' rotations, from 0 to pi.
pub fn turn(from: &Pose, to: &Pose) -> f64 {
    let dot = |a: &Pose, b: &Pose| (3..7).map(|axis| a[axis] * b[axis]).sum::<f64>();
    2.0 * (dot(from, to).abs() / (dot(from, from) * dot(to, to)).sqrt()).clamp(0.0, 1.0).acos()
}
