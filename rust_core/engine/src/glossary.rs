//! The units of a topic's fields, and the names of their values.

use std::collections::BTreeMap;

use crate::words;

pub type Names = BTreeMap<i64, String>;

/// Each entry is for a field and all under it. `[:]` stands for any index, and the longest entry that fits counts.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    pub units: Vec<(String, String)>,
    pub names: Vec<(String, Names)>,
}

fn covers(entry: &str, field: &str) -> bool {
    match entry.split_once("[:]") {
        None => field
            .strip_prefix(entry)
            .is_some_and(|rest| rest.is_empty() || (rest.starts_with(['.', '[']) && !rest.ends_with(".length"))),
        Some((list, inside)) => {
            let element = field.strip_prefix(list).and_then(|rest| rest.strip_prefix('[')?.split_once(']'));
            element.is_some_and(|(_, rest)| covers(inside, rest))
        }
    }
}

fn entry<'a, T>(entries: &'a [(String, T)], field: &str) -> Option<&'a T> {
    let fitting = entries.iter().filter(|(entry, _)| covers(entry, field));
    fitting.max_by_key(|(entry, _)| entry.len() - entry.matches("[:]").count()).map(|(_, meaning)| meaning)
}

impl Glossary {
    /// Empty when it has none.
    pub fn unit(&self, field: &str) -> &str {
        entry(&self.units, field).map_or("", String::as_str)
    }

    pub fn names(&self, field: &str) -> Option<&Names> {
        entry(&self.names, field)
    }

    /// `AUTO_RTL`, `0.6 m`, or the bare number.
    pub fn shown(&self, field: &str, value: f64) -> String {
        let name = self.names(field).and_then(|names| name(names, value));
        name.map_or_else(|| words::quantity(value, self.unit(field)), str::to_owned)
    }
}

pub fn name(names: &Names, value: f64) -> Option<&str> {
    names.get(&(value as i64)).filter(|_| value.fract() == 0.0).map(String::as_str)
}
