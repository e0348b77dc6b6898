//! A body that tips over: its up direction leaves the one that it usually has.

use super::{
    Cue, Kind, Probe, Scene,
    series::{cell, quantile, ramp, rarity, rough},
    topic::{COMMAND_WORDS, Fields, Topic},
};
use crate::message::Message;

/// In degrees. A drone leans this far only in a hard manoeuvre.
const TIPPED: f64 = 40.0;

struct Tilts {
    topic: String,
    /// w, x, y and z.
    fields: Fields,
    /// The world's z axis as the body sees it, which does not depend on the heading.
    ups: Vec<(i64, [f64; 3])>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    let of_imu = || topic.fields(&["w", "x", "y", "z"].map(|part| format!("orientation.{part}")), 4);
    let of_px4 = || topic.fields(&["q[0]", "q[1]", "q[2]", "q[3]"], 4).filter(|_| topic.says(&["attitude"]));
    let fields = topic.has("linear_acceleration").then(of_imu).flatten().or_else(of_px4)?;
    let tilts = Tilts { topic: topic.name.to_owned(), fields, ups: Vec::new() };
    (!topic.says(&COMMAND_WORDS)).then(|| Box::new(tilts) as _)
}

impl Probe for Tilts {
    fn read(&mut self, message: &Message) {
        let is_new = self.ups.last().is_none_or(|(time_ns, _)| cell(*time_ns) != cell(message.time_ns));
        if is_new && self.fields.read(message.data) {
            let [w, x, y, z] = [0, 1, 2, 3].map(|slot| self.fields.number(slot));
            if (w * w + x * x + y * y + z * z - 1.0).abs() < 0.05 {
                let up = [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)];
                self.ups.push((message.time_ns, up));
            }
        }
    }

    fn cues(&self, _: &Scene) -> Vec<Cue> {
        // From the first part only, since a body may lie on its side for the rest.
        let early = &self.ups[..self.ups.len().div_ceil(4)];
        let usual = [0, 1, 2].map(|axis| quantile(early.iter().map(|(_, up)| up[axis]), 0.5));
        let norm = usual.iter().map(|part| part * part).sum::<f64>().sqrt();
        let tilt = |up: &[f64; 3]| {
            ((0..3).map(|axis| up[axis] * usual[axis]).sum::<f64>() / norm).clamp(-1.0, 1.0).acos().to_degrees()
        };
        let tilts: Vec<_> = self.ups.iter().map(|(time_ns, up)| (*time_ns, tilt(up))).collect();
        let leans = tilts.chunk_by(|a, b| (a.1 > TIPPED / 2.0) == (b.1 > TIPPED / 2.0));
        let fall = |lean: &[(i64, f64)]| {
            Some((lean.iter().find(|(_, tilt)| *tilt > TIPPED)?.0, lean.iter().map(|at| at.1).fold(0.0, f64::max)))
        };
        let falls: Vec<_> = leans.filter_map(fall).collect();
        let cue = |&(time_ns, most): &(i64, f64)| {
            let others = falls.iter().filter(|other| other.1 >= 0.7 * most).count() - 1;
            let text = format!("{} tipped {}° from upright", self.topic, rough(most));
            Cue { kind: Kind::Tilt, time_ns, points: (1.5 + 3.5 * ramp(most, TIPPED, 85.0)) * rarity(others), text }
        };
        falls.iter().take(1000).map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        (!self.ups.is_empty()).then_some("falls")
    }
}
