//! Where the robot was at an outcome.

use super::Engine;
use crate::{
    attribution::Track,
    contract::{Position, Role},
    history::History,
    message::SECOND_NS,
};

const FINEST_NS: i64 = SECOND_NS / 10;
/// An estimate of the pose and odometry, then what only a measurement can be taken for: a goal has the same fields.
const OF_ANY: [&str; 1] = ["pose.pose.position."];
const OF_SIGNALS: [&str; 2] = ["pose.position.", "position."];

/// Where the transforms have lately put the robot's base.
pub struct Trail {
    places: History,
    frame: String,
    due_ns: i64,
}

impl Trail {
    pub fn new(keep_ns: i64) -> Self {
        Self { places: History::of(["x", "y", "z"].map(String::from), keep_ns), frame: String::new(), due_ns: 0 }
    }

    pub fn clear(&mut self) {
        self.places.clear();
        self.due_ns = 0;
    }
}

fn position(history: &History, prefix: &str, time_ns: i64, frame: &str) -> Option<Position> {
    let row = history.first_at(time_ns + 1).checked_sub(1)?;
    let axis = |name| history.column(&format!("{prefix}{name}")).map(|column| history.held(row, column));
    let [x, y, z] = ["x", "y", "z"].map(|name| axis(name).filter(|value| value.is_finite()));
    Some(Position { x: x?, y: y?, z: z.unwrap_or(0.0), frame: frame.to_owned() })
}

impl Engine {
    #[inline]
    pub(super) fn note_place(&mut self, time_ns: i64) {
        // Two trees are two robots.
        let ([tree], true) = (&self.memory.trees[..], time_ns >= self.trail.due_ns) else { return };
        self.trail.due_ns = time_ns + FINEST_NS;
        if let Some((root, place)) = tree.base().and_then(|base| tree.place(base).filter(|(root, _)| *root != base)) {
            if root != self.trail.frame {
                self.trail.places.clear();
                root.clone_into(&mut self.trail.frame);
            }
            self.trail.places.push(time_ns, &place);
        }
    }

    /// By the transforms, or else by a pose among the decisions and signals, whose topic then stands for its frame.
    pub(super) fn whereabouts(&self, time_ns: i64) -> Option<Position> {
        let of = |track: &Track, prefixes: &[&str]| {
            prefixes.iter().find_map(|prefix| position(&track.history, prefix, time_ns, &self.topics[track.topic].name))
        };
        let streams = || self.tracks.iter().filter(|track| track.stream.is_some() && !self.past().is_standing(track));
        position(&self.trail.places, "", time_ns, &self.trail.frame)
            .or_else(|| streams().find_map(|track| of(track, &OF_ANY)))
            .or_else(|| streams().filter(|track| track.role == Role::Signal).find_map(|track| of(track, &OF_SIGNALS)))
    }
}
