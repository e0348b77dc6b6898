//! The failure and the first leads as labelled markers, each where the robot then was.

use std::collections::VecDeque;

use backtrail_engine::{
    contract::{Incident, RefusalKind},
    frames::Tree,
    message::{Channel, SECOND_NS},
};
use serde_json::{Value, json};

use super::{
    panels::{SHOWN, stamp},
    transforms::Transforms,
};

/// Markers of a live run would otherwise pile up for ever.
const LIFE_NS: i64 = 300 * SECOND_NS;
const RED: [f64; 3] = [1.0, 0.42, 0.38];
const AMBER: [f64; 3] = [0.96, 0.72, 0.2];

#[derive(Default)]
struct Mark {
    id: String,
    time_ns: i64,
    label: String,
    /// From 1 for a lead, and 0 for the failure.
    rank: usize,
}

/// In time order. Where the robot was before `start_ns` is not known.
fn marks(incident: &Incident, start_ns: i64) -> Vec<Mark> {
    let mark = |rank, time_ns, label| Mark { id: format!("{}/{rank}", incident.id), time_ns, label, rank };
    // A marker on the map reads as blame.
    let is_outside = incident.refusal.as_ref().is_some_and(|refusal| refusal.kind() == RefusalKind::OutsideSoftware);
    let least = incident.bindings.first().map_or(0.0, |first| 0.1 * first.score);
    let leads = incident.bindings.iter().take(SHOWN).zip(1..).filter(|(lead, _)| !is_outside && lead.score >= least);
    let leads = leads.map(|(lead, rank)| mark(rank, lead.time_ns, format!("Lead {rank}: {}", lead.topic)));
    let failure =
        incident.outcome.iter().map(|it| mark(0, it.time_ns, format!("Failure: {}", it.kind.replace('_', " "))));
    let mut marks: Vec<_> = leads.chain(failure).filter(|mark| mark.time_ns >= start_ns).collect();
    marks.sort_by_key(|mark| mark.time_ns);
    marks
}

impl Mark {
    /// A ball, and a pole up to its label. The poles differ in height, so labels at one place stay apart.
    fn entity(&self, frame: &str, [x, y, z]: [f64; 3]) -> Value {
        let upright = json!({"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0});
        let pose = |up: f64| json!({"position": {"x": x, "y": y, "z": z + up}, "orientation": upright});
        let ([r, g, b], size) = if self.rank == 0 { (RED, 0.24) } else { (AMBER, 0.16) };
        let (color, height) = (json!({"r": r, "g": g, "b": b, "a": 1.0}), 0.9 + 0.6 * (SHOWN - self.rank) as f64);
        let ends = [0.0, height].map(|z| json!({"x": 0.0, "y": 0.0, "z": z}));
        json!({
            "timestamp": stamp(self.time_ns),
            "frame_id": frame,
            "id": self.id,
            "lifetime": stamp(LIFE_NS),
            "frame_locked": false,
            "spheres": [{"pose": pose(0.0), "size": {"x": size, "y": size, "z": size}, "color": color}],
            "lines": [{
                "type": 0, "pose": pose(0.0), "thickness": 1.5, "scale_invariant": true,
                "points": ends, "color": color, "colors": [], "indices": [],
            }],
            "texts": [{
                "pose": pose(height), "billboard": true, "font_size": 14.0, "scale_invariant": true,
                "color": color, "text": self.label,
            }],
            "metadata": [], "arrows": [], "cubes": [], "cylinders": [], "triangles": [], "models": [],
        })
    }
}

fn scene(entities: &[Value]) -> Vec<u8> {
    json!({"deletions": [], "entities": entities}).to_string().into_bytes()
}

/// A `foxglove.SceneUpdate` with every field that is ever used.
pub(super) fn example() -> Value {
    let deletion = json!({"timestamp": stamp(0), "type": 0, "id": ""});
    json!({"deletions": [deletion], "entities": [Mark::default().entity("", [0.0; 3])]})
}

/// For a live viewer, which has the transforms to place the robot's frame at each marker's time.
pub fn scene_on_frame(incident: &Incident, frame: &str) -> Vec<u8> {
    scene(&marks(incident, 0).iter().map(|mark| mark.entity(frame, [0.0; 3])).collect::<Vec<_>>())
}

/// Places markers in the world as a clip's transforms go by, since a viewer that seeks has no earlier ones.
pub(super) struct Placer {
    waiting: VecDeque<Mark>,
    placed: Vec<Value>,
    /// By channel.
    transforms: Vec<Option<Box<Transforms>>>,
    tree: Tree,
}

impl Placer {
    pub fn new(incident: &Incident, start_ns: i64, channels: &[Channel]) -> Self {
        let (waiting, transforms) = (marks(incident, start_ns).into(), channels.iter().map(Transforms::of).collect());
        Self { waiting, placed: Vec::new(), transforms, tree: Tree::default() }
    }

    pub fn see(&mut self, channel: usize, data: &[u8]) {
        if let Some(transforms) = self.transforms[channel].as_mut().filter(|_| !self.waiting.is_empty()) {
            for (child, parent, pose) in transforms.read(data) {
                self.tree.set(child, parent, pose);
            }
        }
    }

    /// When the next marker is due.
    pub fn due_ns(&self) -> Option<i64> {
        self.waiting.front().map(|mark| mark.time_ns)
    }

    /// A scene with that marker, if the robot's place is known. It repeats the earlier ones, for a viewer that seeks.
    pub fn place_next(&mut self) -> Option<Vec<u8>> {
        let mark = self.waiting.pop_front()?;
        let (root, position) = self.tree.place(self.tree.base()?)?;
        self.placed.push(mark.entity(root, position));
        Some(scene(&self.placed))
    }
}
