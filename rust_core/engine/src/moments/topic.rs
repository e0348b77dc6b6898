//! What a probe may ask about a topic: the words of its names, and its fields.

use crate::{
    decode::{Layout, Plan, Value, Values},
    message::Channel,
    path::Path,
    rules::parse::field_name,
};

const BULKY: [&str; 6] = ["image", "video", "cloud", "grid", "marker", "costmap"];
/// A topic or field with one of these holds what was asked for, and not what happened.
pub const COMMAND_WORDS: [&str; 10] =
    ["cmd", "command", "commands", "setpoint", "desired", "target", "request", "reference", "goal", "teleop"];

/// In lower case, split at anything but letters, and where a capital follows a small letter.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub fn any_of(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

fn type_name(channel: &Channel) -> &str {
    channel.schema_name.rsplit(['/', '.']).next().unwrap_or_default()
}

pub fn is_bulky(channel: &Channel) -> bool {
    any_of(&words(type_name(channel)), &BULKY)
}

pub struct Topic<'a> {
    pub name: &'a str,
    /// Without its package.
    pub type_name: &'a str,
    /// Of its name, then of its type's.
    pub words: Vec<String>,
    pub layout: Option<Layout>,
    pub channel: &'a Channel,
    /// The first message, less CDR's four bytes of encapsulation.
    pub first_bytes: usize,
}

impl<'a> Topic<'a> {
    pub fn new(channel: &'a Channel, first: &[u8]) -> Self {
        let mut layout = Layout::new(channel).ok();
        layout.iter_mut().for_each(|layout| layout.learn(first));
        let (name, type_name) = (channel.topic.as_str(), type_name(channel));
        let words = [words(name), words(type_name)].concat();
        let first_bytes = first.len().saturating_sub(body_offset(channel));
        Self { name, type_name, words, layout, channel, first_bytes }
    }

    pub fn says(&self, wanted: &[&str]) -> bool {
        any_of(&self.words, wanted)
    }

    pub fn has(&self, path: &str) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.kind(&field_name(path)).is_ok())
    }

    /// A reader of these fields, if the type has the first `needed` of them.
    pub fn fields(&self, paths: &[impl AsRef<str>], needed: usize) -> Option<Fields> {
        let layout = self.layout.as_ref().filter(|_| paths[..needed].iter().all(|path| self.has(path.as_ref())))?;
        let paths: Vec<Path> = paths.iter().map(|path| field_name(path.as_ref())).collect();
        Some(Fields { plan: layout.plan(&paths), values: vec![Values::default(); paths.len()] })
    }
}

/// Where a message's own bytes start.
pub fn body_offset(channel: &Channel) -> usize {
    if channel.message_encoding == "cdr" { 4 } else { 0 }
}

pub struct Fields {
    plan: Plan,
    values: Vec<Values>,
}

impl Fields {
    /// False for a message that does not fit its type, which the engine reports where it matters.
    pub fn read(&mut self, data: &[u8]) -> bool {
        self.plan.read(data, &mut self.values).is_ok()
    }

    /// NaN for whatever is no number.
    pub fn numbers(&self, slot: usize) -> impl Iterator<Item = f64> {
        self.values[slot].iter().map(|value| match value {
            Value::Float(number) => number,
            Value::Integer(number) => number as f64,
            Value::Enum(number, _) => number as f64,
            _ => f64::NAN,
        })
    }

    pub fn number(&self, slot: usize) -> f64 {
        self.numbers(slot).next().unwrap_or(f64::NAN)
    }

    pub fn count(&self, slot: usize) -> usize {
        self.values[slot].len()
    }

    pub fn text(&self, slot: usize, index: usize) -> &str {
        match self.values[slot].get(index) {
            Value::Text(text) | Value::Enum(_, text) => text,
            _ => "",
        }
    }
}
