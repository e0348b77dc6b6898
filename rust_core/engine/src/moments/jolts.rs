//! A jolt: an acceleration, a force or an effort that leaves its recent level far faster than it otherwise does.

use super::{
    Cue, Kind, Probe, Scene,
    series::{Sizes, cell, peaks, rarity, rough},
    topic::{COMMAND_WORDS, Topic, any_of, body_offset, words},
};
use crate::{
    decode::{self, Labels, Scalars},
    message::{Message, SECOND_NS},
    path::Path,
    words::seconds,
};

/// The recent level follows the values with this time constant.
const MEMORY_S: f64 = 0.3;
/// A slower topic would miss a jolt.
const LONGEST_STEP_S: f64 = 0.35;
const ACCELERATION: Unit = ("m/s²", 1.3);
const FEWEST_PEAKS: usize = 4;
const ACCELERATIONS: [&str; 3] = ["accel", "acceleration", "accelerometer"];
const NOT_MEASURED: [&str; 15] = [
    "angular",
    "bias",
    "var",
    "variance",
    "limit",
    "max",
    "min",
    "status",
    "offset",
    "innov",
    "innovation",
    "estimate",
    "noise",
    "dt",
    "clipping",
];

/// With the least change that could be a jolt, in that unit.
type Unit = (&'static str, f64);

enum Reader {
    Columns(Box<Scalars>, Labels, Vec<usize>),
    /// With no definition, an accelerometer's message of 12 or 24 bytes is taken for three numbers.
    Three {
        offset: usize,
        width: usize,
    },
}

struct Jolts {
    topic: String,
    quantity: &'static str,
    unit: Option<Unit>,
    reader: Reader,
    row: Vec<f64>,
    level: Vec<f64>,
    times_ns: Option<(i64, i64)>,
    messages: u32,
    /// The sum of the sizes of all rows, for a quantity whose unit is not known.
    total: f64,
    /// The largest change in each cell, at its own time.
    changes: Vec<(i64, f64)>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    if topic.says(&COMMAND_WORDS) || topic.says(&NOT_MEASURED) {
        return None;
    }
    let (quantity, unit, reader) = match topic.layout {
        Some(_) => columns(topic)?,
        None if topic.says(&ACCELERATIONS) && matches!(topic.first_bytes, 12 | 24) => {
            let reader = Reader::Three { offset: body_offset(topic.channel), width: topic.first_bytes / 3 };
            ("value (guessed from its bytes)", None, reader)
        }
        None => return None,
    };
    let (row, level, times_ns, changes) = Default::default();
    let topic = topic.name.to_owned();
    Some(Box::new(Jolts { topic, quantity, unit, reader, row, level, times_ns, messages: 0, total: 0.0, changes }))
}

fn columns(topic: &Topic) -> Option<(&'static str, Option<Unit>, Reader)> {
    // The first field that the type has is read. Those with a unit are the standard types'.
    let known = [
        ("linear_acceleration", "acceleration", Some(ACCELERATION)),
        ("accelerometer_m_s2", "acceleration", Some(ACCELERATION)),
        ("wrench.force", "force", Some(("N", 2.0))),
        ("force.x", "force", Some(("N", 2.0))),
        ("effort", "joint effort", None),
    ];
    let layout = topic.layout.as_ref()?;
    let (mut quantity, mut unit, mut only) = ("", None, Vec::new());
    if let Some((path, name, known_unit)) = known.into_iter().find(|(path, ..)| topic.has(path)) {
        (quantity, unit, only) = (name, known_unit, vec![Path::of(path.trim_end_matches(".x"))]);
    }
    if topic.says(&ACCELERATIONS) && topic.has("xyz") {
        unit = Some(ACCELERATION);
    }
    let scalars = layout.scalars(&only);
    let measured = |wanted: &[&str]| -> Vec<usize> {
        let fits = |column: &decode::Column| {
            let own = words(&column.name);
            column.kind == decode::Kind::Float
                && (!only.is_empty() || any_of(&own, wanted) || (topic.says(wanted) && own.len() == 1))
                && !any_of(&own, &NOT_MEASURED)
                && !any_of(&own, &COMMAND_WORDS)
                && !any_of(&own, &["temperature"])
        };
        scalars.columns().iter().enumerate().filter(|(_, column)| fits(column)).map(|(index, _)| index).collect()
    };
    let by_name = [("acceleration", &ACCELERATIONS[..]), ("force", &["force", "torque", "effort"])];
    let (name, chosen) =
        by_name.into_iter().map(|(name, wanted)| (name, measured(wanted))).find(|(_, chosen)| !chosen.is_empty())?;
    let quantity = if quantity.is_empty() { name } else { quantity };
    Some((quantity, unit, Reader::Columns(Box::new(scalars), Labels::default(), chosen)))
}

impl Reader {
    fn read(&mut self, data: &[u8], row: &mut Vec<f64>) -> Option<()> {
        row.clear();
        match self {
            Self::Columns(scalars, labels, chosen) => {
                let all = scalars.read(data, labels).ok()?;
                row.extend(chosen.iter().map(|&index| all[index]));
            }
            Self::Three { offset, width } => {
                let body = data.get(*offset..).filter(|body| body.len() == 3 * *width)?;
                match width {
                    4 => row.extend(body.as_chunks().0.iter().map(|&bytes| f64::from(f32::from_le_bytes(bytes)))),
                    _ => row.extend(body.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes))),
                }
                // Bytes that are no such numbers read as huge ones.
                row.iter().all(|value| value.abs() < 1e4).then_some(())?;
            }
        }
        Some(())
    }
}

impl Probe for Jolts {
    fn read(&mut self, message: &Message) {
        if self.reader.read(message.data, &mut self.row).is_none() {
            return;
        }
        let (_, last_ns) = self.times_ns.get_or_insert((message.time_ns, message.time_ns));
        let step_s = seconds(message.time_ns - std::mem::replace(last_ns, message.time_ns));
        self.level.resize(self.row.len(), f64::NAN);
        let (mut change, mut size, pull) = (0.0, 0.0, (step_s / MEMORY_S).min(0.5));
        for (level, &value) in self.level.iter_mut().zip(&self.row).filter(|(_, value)| value.abs() < 1e12) {
            if level.is_nan() || step_s > 1.0 {
                *level = value;
            }
            change += (value - *level).powi(2);
            size += value * value;
            *level += pull * (value - *level);
        }
        (self.messages, self.total) = (self.messages + 1, self.total + f64::sqrt(size));
        let change = (message.time_ns, f64::sqrt(change));
        match self.changes.last_mut().filter(|last| cell(last.0) == cell(message.time_ns)) {
            Some(last) if last.1 < change.1 => *last = change,
            Some(_) => {}
            None => self.changes.push(change),
        }
    }

    fn cues(&self, scene: &Scene) -> Vec<Cue> {
        let peaks = peaks(&self.changes, SECOND_NS / 2);
        if self.watches().is_none() || peaks.len() < FEWEST_PEAKS {
            return Vec::new();
        }
        // A few of the largest may all be failures, so the measure is the largest after those.
        let sizes = Sizes::of(peaks.iter().map(|&index| self.changes[index].1));
        let usual = sizes.nth(2 + peaks.len() / 16);
        let (unit, least) = self.unit.unwrap_or(("", 0.03 * self.total / f64::from(self.messages)));
        let most_points = if self.unit.is_some() { 6.0 } else { 3.5 };
        let cue = |index: usize| {
            let (time_ns, size) = self.changes[index];
            let ratio = size / usual.max(least);
            let points = (2.5 * (ratio / 1.3).log2()).min(most_points) * (0.5 + 0.5 * size / sizes.nth(0));
            let points = points * rarity(sizes.others(0.75 * size)).powf(0.6);
            let points =
                if scene.commands.iter().any(|command| command.sets_off(time_ns)) { points / 3.0 } else { points };
            let is_part = |other: &&(i64, f64)| time_ns - other.0 <= SECOND_NS / 2;
            let onset = self.changes[..=index].iter().rev().take_while(is_part).filter(|other| other.1 >= size / 2.0);
            let [size, usual] = [size, usual].map(|value| format!("{} {unit}", rough(value)).trim_end().to_owned());
            let (topic, quantity) = (&self.topic, self.quantity);
            let text =
                format!("a jolt on {topic}: its {quantity} jumped by {size}, where its usual peaks reach {usual}");
            Cue { kind: Kind::Jolt, time_ns: onset.last().map_or(time_ns, |first| first.0), points, text }
        };
        peaks.into_iter().filter(|&index| self.changes[index].1 > 1.3 * usual.max(least)).map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        let (first_ns, last_ns) = self.times_ns?;
        (self.total > 0.0 && seconds(last_ns - first_ns) < LONGEST_STEP_S * f64::from(self.messages)).then_some("jolts")
    }
}
