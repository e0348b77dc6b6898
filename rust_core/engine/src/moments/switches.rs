//! A switch that leaves its resting value: a flag, or a byte of a topic that cannot be decoded and is otherwise constant.

use super::{
    Cue, Kind, Probe, Scene,
    series::{among, rarity},
    topic::{COMMAND_WORDS, Topic, any_of, body_offset, words},
};
use crate::{
    decode::{self, Labels, Scalars},
    message::{Message, SECOND_NS},
    path::Path,
    words::number,
};

const ALARMING: [&str; 29] = [
    "bump",
    "bumped",
    "bumper",
    "bumpers",
    "collision",
    "collided",
    "crash",
    "crashed",
    "impact",
    "hit",
    "estop",
    "emergency",
    "protective",
    "fault",
    "faulted",
    "failsafe",
    "failure",
    "hazard",
    "cliff",
    "stall",
    "stalled",
    "stuck",
    "fell",
    "fallen",
    "dropped",
    "abort",
    "aborted",
    "aborting",
    "kill",
];
/// Beside an alarming word, these make it a setting or a tally.
const HARMLESS: [&str; 11] =
    ["custom", "monitor", "enable", "enabled", "count", "counter", "avoidance", "heartbeat", "time", "id", "seq"];
/// A larger message with no definition is no switch, unless its name says so.
const MOST_BYTES: usize = 96;
/// In a type with more fields, the topic's name does not speak for each.
const MOST_PLAIN_COLUMNS: usize = 12;
/// A column that changes more often is a measurement.
const MOST_CHANGES: usize = 400;
/// Changes this close are one event, as when a contact bounces.
const BOUNCE_NS: i64 = 3 * SECOND_NS / 2;
/// A topic that first speaks this late speaks only when something happens.
const LATE_NS: i64 = 3 * SECOND_NS;

pub fn is_alarming(words: &[String]) -> bool {
    let is_split = words.windows(2).any(|pair| pair[0] == "e" && pair[1] == "stop");
    (is_split || any_of(words, &ALARMING)) && !any_of(words, &HARMLESS)
}

struct Column {
    index: usize,
    name: String,
    is_alarming: bool,
    /// The first value, and each later one that differs.
    changes: Vec<(i64, f64)>,
}

struct Switches {
    topic: String,
    is_alarming: bool,
    /// Of an alarming flag. One among the many of a status message is often routine.
    flag_points: f64,
    /// None where the columns are bytes, from `offset` on.
    scalars: Option<(Scalars, Labels)>,
    offset: usize,
    columns: Vec<Column>,
    messages: usize,
    first_ns: Option<i64>,
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    let is_named = is_alarming(&topic.words);
    let column = |index, name, is_alarming| Column { index, name, is_alarming, changes: Vec::new() };
    // A list of bytes gets columns only when it is asked for by name.
    let only = if is_named && topic.type_name.ends_with("MultiArray") { vec![Path::of("data")] } else { Vec::new() };
    let scalars = topic.layout.as_ref().map(|layout| layout.scalars(&only));
    let is_plain =
        !only.is_empty() || scalars.as_ref().is_none_or(|scalars| scalars.columns().len() <= MOST_PLAIN_COLUMNS);
    let columns: Vec<_> = match &scalars {
        Some(scalars) => {
            let is_lone = scalars.columns().len() == 1 && !topic.says(&COMMAND_WORDS);
            let switch = |(index, own): (usize, &decode::Column)| {
                let own_words = words(&own.name);
                let is_flag = own.kind == decode::Kind::Bool;
                let is_alarming = (is_alarming(&own_words) && (is_flag || is_plain))
                    || (is_named && is_plain && !any_of(&own_words, &HARMLESS));
                let counts =
                    if is_alarming { is_flag || own.kind == decode::Kind::Integer } else { is_flag && is_lone };
                counts.then(|| column(index, own.name.clone(), is_alarming))
            };
            scalars.columns().iter().enumerate().filter_map(switch).collect()
        }
        None if is_named || topic.first_bytes <= MOST_BYTES => (0..topic.first_bytes.min(MOST_BYTES))
            .map(|index| column(index, format!("byte {index}"), is_named))
            .collect(),
        None => Vec::new(),
    };
    if columns.is_empty() && !(is_named && topic.type_name == "Empty") {
        return None;
    }
    let flag_points = if is_plain { 5.0 } else { 3.0 };
    let (scalars, offset) = (scalars.map(|scalars| (scalars, Labels::default())), body_offset(topic.channel));
    let topic = topic.name.to_owned();
    Some(Box::new(Switches {
        topic,
        is_alarming: is_named,
        flag_points,
        scalars,
        offset,
        columns,
        messages: 0,
        first_ns: None,
    }))
}

impl Switches {
    fn is_busy(&self, column: &Column) -> bool {
        let changes = column.changes.len();
        changes >= MOST_CHANGES
            || (changes > 8 && changes > self.messages / 3 && !(column.is_alarming && self.scalars.is_some()))
    }

    /// The columns that can be switches. Among bytes, those beside a busy one are the slow end of the same number.
    fn quiet(&self) -> Vec<&Column> {
        let quiet = self.columns.iter().filter(|column| !self.is_busy(column));
        if self.scalars.is_some() {
            return quiet.collect();
        }
        let busy: Vec<_> = self.columns.iter().filter(|column| self.is_busy(column)).map(|busy| busy.index).collect();
        // Only a header may be busy: a sequence number in ROS 1, and a stamp.
        let header_bytes = if busy.is_empty() {
            0
        } else if self.offset == 0 {
            12
        } else {
            8
        };
        let is_constant = busy.iter().all(|&index| index < header_bytes);
        let is_apart = |column: &&Column| busy.iter().all(|&index| index / 8 != column.index / 8);
        let quiet = quiet.filter(|column| column.index >= header_bytes);
        quiet.filter(|column| is_constant || (self.is_alarming && is_apart(column))).collect()
    }
}

impl Column {
    /// The times at which it left its resting value, each with that value and the new one.
    fn departures(&self, end_ns: i64, is_late: bool) -> Vec<(i64, f64, f64)> {
        let Some(&(_, first)) = self.changes.first() else { return Vec::new() };
        let ends_ns = self.changes.iter().skip(1).map(|&(time_ns, _)| time_ns).chain([end_ns]);
        let held: Vec<_> =
            self.changes.iter().zip(ends_ns).map(|(&(from_ns, value), to_ns)| (value, to_ns - from_ns)).collect();
        let total_ns = |wanted: f64| held.iter().filter(|(value, _)| *value == wanted).map(|(_, ns)| ns).sum::<i64>();
        let longest = held.iter().map(|&(value, _)| value).max_by_key(|&value| total_ns(value)).unwrap_or(first);
        // A bumper may stay pressed for most of the time, and may say nothing until it is.
        let is_event = self.is_alarming && is_late;
        let rest = if is_event || (self.is_alarming && (first == 0.0 || total_ns(0.0) > total_ns(longest) / 8)) {
            0.0
        } else {
            longest
        };
        let before =
            std::iter::once(if is_event { rest } else { f64::NAN }).chain(held.iter().map(|&(value, _)| value));
        let steps = self.changes.iter().zip(before).filter(|&(&(_, value), before)| before == rest && value != rest);
        steps.map(|(&(time_ns, value), _)| (time_ns, rest, value)).collect()
    }
}

impl Probe for Switches {
    fn read(&mut self, message: &Message) {
        let row = match &mut self.scalars {
            Some((scalars, labels)) => match scalars.read(message.data, labels) {
                Ok(row) => Some(row),
                Err(_) => return,
            },
            None => None,
        };
        self.messages += 1;
        self.first_ns.get_or_insert(message.time_ns);
        for column in self.columns.iter_mut().filter(|column| column.changes.len() < MOST_CHANGES) {
            let byte = || message.data.get(self.offset + column.index).map_or(0.0, |&byte| f64::from(byte));
            let value = row.map_or_else(byte, |row| row[column.index]);
            if !value.is_nan() && column.changes.last().is_none_or(|&(_, last)| last != value) {
                column.changes.push((message.time_ns, value));
            }
        }
    }

    fn cues(&self, scene: &Scene) -> Vec<Cue> {
        let topic = &self.topic;
        let late_ns = self.first_ns.filter(|first_ns| first_ns - scene.times_ns.start() > LATE_NS);
        // Without a definition, a few messages do not show which bytes are a stamp.
        if self.columns.is_empty() || (self.scalars.is_none() && self.messages < 10) {
            let text = format!("{topic} spoke, which it seldom does, and its name suggests a failure");
            let cue = |time_ns| Cue { kind: Kind::Switch, time_ns, points: 3.0, text };
            return late_ns.filter(|_| self.is_alarming).map(cue).into_iter().collect();
        }
        let (end_ns, is_late) = (*scene.times_ns.end(), late_ns.is_some() && self.scalars.is_some());
        let mut events = Vec::new();
        for column in self.quiet() {
            events.extend(column.departures(end_ns, is_late).into_iter().map(|departure| (departure, column)));
        }
        events.sort_by_key(|((time_ns, ..), column)| (*time_ns, !column.is_alarming));
        events.dedup_by(|later, first| later.0.0 - first.0.0 <= BOUNCE_NS);
        let others = events.len().saturating_sub(1);
        let cue = |(place, &((time_ns, rest, value), column)): (usize, &((i64, f64, f64), &Column))| {
            let change = format!("went from {} to {} ({})", number(rest), number(value), among(others));
            let (points, text) = match (self.scalars.is_some(), column.is_alarming) {
                (true, named) => {
                    (if named { self.flag_points } else { 1.0 }, format!("{topic}.{} {change}", column.name))
                }
                (false, true) => (5.0, format!("{topic}, whose type is not known, changed: {} {change}", column.name)),
                (false, false) => {
                    (1.8, format!("{topic}, which is otherwise constant, changed: {} {change}", column.name))
                }
            };
            // A bumper that is pressed often was still pressed, and the first time most likely led to the others.
            let share = if column.is_alarming {
                rarity(others).powf(0.4) * 0.97f64.powi(place.min(5) as i32)
            } else {
                rarity(others)
            };
            Cue { kind: Kind::Switch, time_ns, points: points * share, text }
        };
        events.iter().enumerate().map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        (self.is_alarming || self.columns.iter().any(|column| column.is_alarming)).then_some("bumpers and fault flags")
    }
}
