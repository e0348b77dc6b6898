//! A steady topic that falls silent while the recording goes on, as when a driver dies or a cable is torn.

use super::{Cue, Kind, Probe, Scene, series::rarity, topic::COMMAND_WORDS, topic::Topic};
use crate::{
    message::{Message, SECOND_NS},
    words::duration,
};

const SHORTEST_NS: i64 = 2 * SECOND_NS;
/// A silence is this many of the topic's mean steps.
const STEPS: i64 = 20;
const FEWEST_MESSAGES: i64 = 30;
const MOST_GAPS: usize = 64;

#[derive(Default)]
struct Silences {
    topic: String,
    last_ns: Option<i64>,
    /// How many steps were short, and their sum.
    beats: i64,
    beating_ns: i64,
    /// The start and length of each longer one.
    gaps: Vec<(i64, i64)>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    // Commands, plans and logs pause whenever there is nothing to do.
    let is_sensor = topic.says(&["imu", "odom", "odometry", "scan", "joint", "gps", "gnss", "fix"]);
    let silences = Silences { topic: topic.name.to_owned(), ..Silences::default() };
    (is_sensor && !topic.says(&COMMAND_WORDS)).then(|| Box::new(silences) as _)
}

impl Probe for Silences {
    fn read(&mut self, message: &Message) {
        let Some(last_ns) = self.last_ns.replace(message.time_ns) else { return };
        match message.time_ns - last_ns {
            step_ns @ ..SHORTEST_NS => (self.beats, self.beating_ns) = (self.beats + 1, self.beating_ns + step_ns),
            step_ns if self.gaps.len() < MOST_GAPS => self.gaps.push((last_ns, step_ns)),
            _ => {}
        }
    }

    fn cues(&self, scene: &Scene) -> Vec<Cue> {
        let Some(last_ns) = self.last_ns.filter(|_| self.beats >= FEWEST_MESSAGES) else { return Vec::new() };
        let shortest_ns = SHORTEST_NS.max(STEPS * (self.beating_ns / self.beats));
        let all = self.gaps.iter().copied().chain([(last_ns, scene.times_ns.end() - last_ns)]);
        let gaps: Vec<_> = all.filter(|&(_, length_ns)| length_ns >= shortest_ns).collect();
        let cue = |&(time_ns, length_ns): &(i64, i64)| {
            let text = format!("{} fell silent for {}", self.topic, duration(length_ns));
            Cue { kind: Kind::Silence, time_ns, points: 1.7 * rarity(gaps.len() - 1), text }
        };
        gaps.iter().map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        None
    }
}
