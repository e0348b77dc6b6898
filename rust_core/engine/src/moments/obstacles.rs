//! An obstacle at contact range: the nearest range closes, and bottoms out nearer than it otherwise gets.

use super::{
    Cue, Kind, Probe, Scene,
    series::{Sizes, among, cell, peaks, quantile, ramp, rarity, rough},
    topic::{COMMAND_WORDS, Fields, Topic},
};
use crate::message::{Message, SECOND_NS};

const SECTORS: usize = 24;
/// In metres from the sensor: where a range starts to count, and where any robot is about to touch.
const FAR_M: f64 = 1.1;
const CONTACT_M: f64 = 0.33;
/// A sector that is nearly always this near, and this steady, sees the robot's own body or the floor.
const BODY_M: f64 = 0.8;
const BODY_SPREAD_M: f64 = 0.06;
/// In messages, which bounds the work for a robot that is parked by a wall.
const LONGEST_STAY: usize = 3000;
const APPROACH_NS: i64 = 3 * SECOND_NS;

struct Obstacles {
    topic: String,
    /// The ranges, then the least and the greatest that are valid.
    fields: Fields,
    /// The first message of each cell.
    rows: Vec<(i64, [f32; SECTORS])>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    let is_named = topic.says(&["range", "ranges", "radar", "sonar", "ultrasonic", "proximity", "clearance"]);
    if topic.says(&COMMAND_WORDS) || topic.says(&["cliff", "down", "downward", "ground", "altitude", "height"]) {
        return None;
    }
    let fields = (topic.fields(&["ranges[:]", "range_min", "range_max"], 1))
        .or_else(|| topic.fields(&["range", "min_range", "max_range"], 2))
        .or_else(|| topic.fields(&["data[:]", "-", "-"], 1).filter(|_| is_named))
        .or_else(|| topic.fields(&["data", "-", "-"], 1).filter(|_| is_named))?;
    Some(Box::new(Obstacles { topic: topic.name.to_owned(), fields, rows: Vec::new() }))
}

impl Obstacles {
    fn nearest(&self) -> Vec<(i64, f64)> {
        let is_free = |&sector: &usize| {
            let ranges = || self.rows.iter().map(|(_, row)| f64::from(row[sector]).min(1e3));
            let (low, high) = (quantile(ranges(), 0.1), quantile(ranges(), 0.9));
            // The least of a robot that mostly stands is as steady, so it must hold at the very top too.
            !(high < BODY_M && high - low < BODY_SPREAD_M && quantile(ranges(), 0.98) < high + BODY_SPREAD_M)
        };
        let free: Vec<_> = (0..SECTORS).filter(is_free).collect();
        let least = |row: &[f32; SECTORS]| free.iter().map(|&sector| f64::from(row[sector])).fold(1e3, f64::min);
        // One message alone may be a speck of dust.
        let middle =
            |rows: &[(i64, [f32; SECTORS])]| (rows[1].0, quantile(rows.iter().map(|(_, row)| least(row)), 0.5));
        self.rows.windows(3).map(middle).collect()
    }
}

impl Probe for Obstacles {
    fn read(&mut self, message: &Message) {
        let is_new = self.rows.last().is_none_or(|(time_ns, _)| cell(*time_ns) != cell(message.time_ns));
        if !is_new || !self.fields.read(message.data) {
            return;
        }
        let (count, least, most) = (self.fields.count(0), self.fields.number(1).max(0.0), self.fields.number(2));
        let most = if most > least { most } else { f64::INFINITY };
        // Where a sector has several beams, one alone does not count.
        let mut two = [[f32::INFINITY; 2]; SECTORS];
        for (beam, range) in self.fields.numbers(0).enumerate().filter(|(_, range)| *range > 0.0) {
            if (least..most).contains(&range) {
                let ([first, second], range) = (&mut two[beam * SECTORS / count], range as f32);
                (*first, *second) = (first.min(range), second.min(first.max(range)));
            }
        }
        self.rows.push((message.time_ns, two.map(|two| two[usize::from(count >= 4 * SECTORS)])));
    }

    fn cues(&self, _: &Scene) -> Vec<Cue> {
        let nearest = self.nearest();
        let closeness: Vec<_> = nearest.iter().map(|&(time_ns, range)| (time_ns, -range)).collect();
        let mut arrivals: Vec<(i64, f64, f64)> = Vec::new();
        for index in peaks(&closeness, 2 * SECOND_NS).into_iter().filter(|&index| nearest[index].1 < FAR_M) {
            // It arrived when it first came about this near, however long it then stayed.
            let range = nearest[index].1;
            let stay = nearest[..index]
                .iter()
                .rev()
                .take(LONGEST_STAY)
                .take_while(|other| other.1 <= 1.06 * range + 0.015)
                .count();
            let time_ns = nearest[index - stay].0;
            let approach = nearest[..index - stay].iter().rev().take_while(|other| time_ns - other.0 <= APPROACH_NS);
            let from = approach.map(|other| other.1).fold(0.0, f64::max);
            if from >= range + 0.05 && arrivals.last().is_none_or(|last| time_ns - last.0 > SECOND_NS) {
                arrivals.push((time_ns, range, from));
            }
        }
        let usual = quantile(nearest.iter().map(|&(_, range)| range), 0.6);
        let sizes = Sizes::of(arrivals.iter().map(|&(_, range, _)| -range));
        let cue = |&(time_ns, range, from): &(i64, f64, f64)| {
            let others = sizes.others(-1.15 * range);
            let stands_out = ramp(range / usual, 1.1, 0.6) * ramp(from - range, 0.0, 0.15);
            let points = 2.4 * ramp(range, FAR_M, CONTACT_M) * stands_out * rarity(others);
            let usually = if usual < 1e3 { format!("usually {} m", rough(usual)) } else { "usually none".into() };
            let (topic, range, among) = (&self.topic, rough(range), among(others));
            let text = format!("the nearest obstacle on {topic} closed to {range} m ({usually}; {among} so near)");
            Cue { kind: Kind::Obstacle, time_ns, points, text }
        };
        arrivals.iter().map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        Some("near obstacles")
    }
}
