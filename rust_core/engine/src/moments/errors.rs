//! A burst of errors: in a log, or in diagnostics. One that keeps coming back is part of normal running.

use std::collections::BTreeMap;

use super::{
    Cue, Kind, Probe, Scene,
    series::rarity,
    switches::is_alarming,
    topic::{Fields, Topic, words},
};
use crate::{
    message::{Message, SECOND_NS},
    words::quoted,
};

/// A text that comes again within this continues its burst.
const PAUSE_NS: i64 = 6 * SECOND_NS;
/// A burst's size is its messages in this long.
const OPENING_NS: i64 = 2 * SECOND_NS;
const MOST_TEXTS: usize = 2000;
const MOST_BURSTS: usize = 1000;

#[derive(Clone, Copy)]
enum Scale {
    /// The least level of a warning and of an error.
    Rising(f64, f64),
    /// As in syslog and ULog, where 3 is an error.
    Falling,
}

struct Burst {
    time_ns: i64,
    last_ns: i64,
    messages: u32,
    is_error: bool,
    text: String,
}

struct Errors {
    topic: String,
    /// Levels, texts, and for diagnostics the components' names.
    fields: Fields,
    scale: Scale,
    is_diagnostics: bool,
    /// By the text without its digits, or by component.
    bursts: BTreeMap<(String, bool), Vec<Burst>>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    let is_ros1 = topic.channel.message_encoding == "ros1";
    let diagnostics = topic.fields(&["status[:].level", "status[:].message", "status[:].name"], 3);
    let is_diagnostics = diagnostics.is_some();
    let of_log = |text: &str, scale| Some((topic.fields(&["level", text, "-"], 2)?, scale));
    let (fields, scale) = (diagnostics.map(|fields| (fields, Scale::Rising(2.0, 2.0))))
        .or_else(|| of_log("msg", if is_ros1 { Scale::Rising(4.0, 8.0) } else { Scale::Rising(30.0, 40.0) }))
        .or_else(|| of_log("message", Scale::Rising(3.0, 4.0)))
        .or_else(|| of_log("text", Scale::Falling))
        .or_else(|| Some((topic.fields(&["severity", "text", "-"], 2)?, Scale::Falling)))?;
    Some(Box::new(Errors { topic: topic.name.to_owned(), fields, scale, is_diagnostics, bursts: BTreeMap::new() }))
}

impl Probe for Errors {
    fn read(&mut self, message: &Message) {
        if !self.fields.read(message.data) {
            return;
        }
        let time_ns = message.time_ns;
        for (index, level) in self.fields.numbers(0).enumerate() {
            let (is_told, is_error) = match self.scale {
                Scale::Rising(warning, error) => (level >= warning, level >= error),
                Scale::Falling => (level <= 4.0, level <= 3.0),
            };
            if !is_told {
                continue;
            }
            let (text, name) = (self.fields.text(1, index), self.fields.text(2, index));
            let gist = if self.is_diagnostics { name } else { text }.chars().filter(|letter| !letter.is_numeric());
            let key = (gist.filter(|letter| !"-.".contains(*letter)).take(60).collect(), is_error);
            if self.bursts.len() >= MOST_TEXTS && !self.bursts.contains_key(&key) {
                continue;
            }
            let bursts = self.bursts.entry(key).or_default();
            if let Some(burst) = bursts.last_mut().filter(|burst| time_ns - burst.last_ns <= PAUSE_NS) {
                burst.last_ns = time_ns;
                burst.messages += u32::from(time_ns - burst.time_ns <= OPENING_NS && !self.is_diagnostics);
            } else if bursts.len() < MOST_BURSTS {
                let text = quoted(if self.is_diagnostics { format!("{name}: {text}") } else { text.to_owned() }.trim());
                bursts.push(Burst { time_ns, last_ns: time_ns, messages: 1, is_error, text });
            }
        }
    }

    fn cues(&self, scene: &Scene) -> Vec<Cue> {
        let mut cues = Vec::new();
        for bursts in self.bursts.values() {
            // What is there from the start began earlier, or is the noise of starting up.
            for burst in bursts.iter().filter(|burst| burst.time_ns - scene.times_ns.start() > OPENING_NS) {
                let (noun, points) = if burst.is_error { ("error", 2.5) } else { ("warning", 1.0) };
                let size = (0.4 * f64::from(burst.messages).log2()).min(1.5);
                let meaning = if is_alarming(&words(&burst.text)) { 1.5 } else { 0.0 };
                let (topic, text) = (&self.topic, &burst.text);
                let text = match burst.messages {
                    1 => format!("{topic} has the {noun} {text}"),
                    many => format!("{topic} has {many} {noun}s in 2 s, the first {text}"),
                };
                let points = (points + size + meaning) * rarity(bursts.len() - 1);
                cues.push(Cue { kind: Kind::Errors, time_ns: burst.time_ns, points, text });
            }
        }
        cues
    }

    fn watches(&self) -> Option<&'static str> {
        Some("logged errors")
    }
}
