//! The `[clip]` table: the window, and what the ring keeps.

use super::{ConfigError, owned, table::Table};
use crate::message::same_topic;
use crate::{message::SECOND_NS, words};

const LEAST_MEMORY_BYTES: u64 = 100_000;

#[derive(Debug)]
pub struct ClipSettings {
    pub before_ns: i64,
    pub after_ns: i64,
    pub max_memory_bytes: u64,
    /// Empty for all.
    pub topics: Vec<String>,
    pub exclude: Vec<String>,
    limits: Vec<(String, Limit)>,
}

/// What the ring takes of one topic.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub period_ns: i64,
    pub max_bytes: u64,
}

const NO_LIMIT: Limit = Limit { period_ns: 0, max_bytes: u64::MAX };

impl Default for ClipSettings {
    fn default() -> Self {
        let (topics, exclude, limits) = Default::default();
        Self {
            before_ns: 60 * SECOND_NS,
            after_ns: 5 * SECOND_NS,
            max_memory_bytes: 256_000_000,
            topics,
            exclude,
            limits,
        }
    }
}

impl ClipSettings {
    pub(super) fn read(table: &Table) -> Result<Self, ConfigError> {
        let default = Self::default();
        let settings = Self {
            before_ns: table.duration("before")?.unwrap_or(default.before_ns),
            after_ns: table.duration("after")?.unwrap_or(default.after_ns),
            max_memory_bytes: table.bytes("max_memory")?.unwrap_or(default.max_memory_bytes),
            topics: owned(table.texts("topics")?),
            exclude: owned(table.texts("exclude")?),
            limits: limits(&table.tables("limits")?)?,
        };
        if settings.max_memory_bytes < LEAST_MEMORY_BYTES {
            return Err(table.error("max_memory", "`max_memory` must be at least \"100kB\""));
        }
        table.finish().map(|()| settings)
    }

    /// `topics` does not narrow out what is latched or is Backtrail's own; `exclude` does.
    pub fn keeps(&self, topic: &str, is_latched: bool) -> bool {
        let listed = |topics: &[String]| topics.iter().any(|name| same_topic(name, topic));
        let is_wanted =
            self.topics.is_empty() || is_latched || topic.starts_with("/backtrail/") || listed(&self.topics);
        is_wanted && !listed(&self.exclude)
    }

    /// A sentence for each topic named here that is not among `known`, and so is probably misspelt.
    pub fn unknown_topics(&self, known: &[&str]) -> Vec<String> {
        let named = self.topics.iter().chain(&self.exclude).chain(self.limits.iter().map(|(name, _)| name));
        let unknown = named.filter(|name| !known.iter().any(|topic| same_topic(topic, name)));
        let sentences = unknown.filter_map(|name| {
            let nearest = words::nearest(name, known.iter().copied())?;
            Some(format!("[clip] names {name}, and there is no such topic. The nearest is {nearest}."))
        });
        sentences.collect()
    }

    pub fn limit(&self, topic: &str) -> Limit {
        self.limits.iter().find(|(name, _)| same_topic(name, topic)).map_or(NO_LIMIT, |(_, limit)| *limit)
    }
}

fn limits(tables: &[Table]) -> Result<Vec<(String, Limit)>, ConfigError> {
    let mut limits: Vec<(String, Limit)> = Vec::new();
    for table in tables {
        let (topic, limit) = limit(table)?;
        if limits.iter().any(|(known, _)| same_topic(known, &topic)) {
            return Err(table.error("topic", "this topic has a limit already; put `max_rate` and `max_size` in one"));
        }
        limits.push((topic, limit));
    }
    Ok(limits)
}

fn limit(table: &Table) -> Result<(String, Limit), ConfigError> {
    let topic = table.required("topic", "/camera/image")?;
    let (rate_hz, max_bytes) = (table.number("max_rate")?, table.bytes("max_size")?);
    table.finish()?;
    if rate_hz.is_some_and(|rate_hz| rate_hz < 1e-3) || (rate_hz.is_none() && max_bytes.is_none()) {
        return Err(table.error("max_rate", "a limit needs `max_rate` in messages a second, above zero, or `max_size`"));
    }
    let period_ns = rate_hz.map_or(0, |rate_hz| (SECOND_NS as f64 / rate_hz) as i64);
    Ok((topic.to_owned(), Limit { period_ns, max_bytes: max_bytes.unwrap_or(NO_LIMIT.max_bytes) }))
}
