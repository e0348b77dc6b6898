//! The built-in detectors. Each reads a few keys of its `[[outcomes]]` table and writes a `when`.

mod compare;
mod dropout;
mod low_battery;
mod path_deviation;
mod stall;

use crate::{
    config::{ConfigError, table::Table},
    message::SECOND_NS,
    path::{backticked, is_name_char},
    words,
};

pub struct Preset<'a> {
    pub topic: &'a str,
    pub kind: &'a str,
    pub when: String,
    pub for_ns: i64,
    pub cooldown_ns: i64,
}

pub type Expand = for<'a> fn(&Table<'a>) -> Result<Preset<'a>, ConfigError>;

pub const PRESETS: &[(&str, Expand)] = &[
    ("stall", stall::expand),
    ("path_deviation", path_deviation::expand),
    ("low_battery", low_battery::expand),
    ("dropout", dropout::expand),
    ("compare", compare::expand),
];

/// A topic as the rule language spells it.
fn spelled(topic: &str) -> String {
    let name = topic.trim_start_matches('/');
    if name.chars().all(|c| is_name_char(c) || c == '/') { format!("/{name}") } else { backticked(&format!("/{name}")) }
}

/// Both topics are still being published: a stale value is a dropout, not a disagreement.
fn both_fresh(table: &Table, first: &str, second: &str) -> Result<String, ConfigError> {
    let stale_s = words::seconds(table.duration("stale")?.unwrap_or(SECOND_NS));
    Ok(format!("silent({first}) <= {stale_s} and silent({second}) <= {stale_s}"))
}
